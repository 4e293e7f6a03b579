"""The sign-in files of Copilot's language server, which most editors' plugins share. They hold no chat."""

from contrail.clients.shared import plugin_folder
from contrail.clients.sign_in import auth_database, carved, folders, json_files
from contrail.clients.spec import ClientSpec

CLIENT = ClientSpec(
    name="Editor sign-in",
    areas=(plugin_folder.AREA,),
    area_parts=(folders.PART,),
    readers=(json_files.ACCOUNTS, auth_database.READER, json_files.VERSIONS, carved.READER),
    carvers=(carved.CARVER,),
    stores=(),
    untested="An editor's sign-in shows that an account was set up, not that it was used to chat.",
)
