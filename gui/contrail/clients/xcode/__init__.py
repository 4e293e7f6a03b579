"""GitHub Copilot for Xcode, which has a database of chats for each account and workspace."""

from contrail.clients.shared import plugin_folder
from contrail.clients.shared.agent_rounds import TOOLS
from contrail.clients.spec import ClientSpec
from contrail.clients.xcode import carved, folders
from contrail.clients.xcode.database import CARVED_STORE, NAME, READER, STORE
from contrail.model.client import StoreSpec

CLIENT = ClientSpec(
    name=NAME,
    areas=(plugin_folder.AREA,),
    area_parts=(folders.PART,),
    readers=(READER, carved.READER),
    carvers=(carved.CARVER,),
    stores=(StoreSpec(STORE, "The workspace’s database of chats", primary=True, in_rows=True),),
    other_stores=(StoreSpec(CARVED_STORE, "That database, as carved from the disk", carved_from=(STORE,)),),
    tools=TOOLS,
    untested="How much of a deleted Xcode chat the SQLite of macOS leaves in its database is not known.",
)
