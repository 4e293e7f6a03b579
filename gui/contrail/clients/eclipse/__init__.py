"""GitHub Copilot for Eclipse, which keeps its chats in each workspace."""

from contrail.clients.eclipse import carved, chat, chat_list
from contrail.clients.eclipse.folders import AREA, CARVED_STORE, NAME, STORES, TRANSCRIPTS
from contrail.clients.shared.agent_rounds import TOOLS
from contrail.clients.shared.partitions import reading as partitions
from contrail.clients.shared.partitions.carved import carving
from contrail.clients.shared.partitions.folders import part
from contrail.clients.spec import ClientSpec
from contrail.model.client import Testing

_CARVER, _CARVED = carving("Carved Eclipse transcripts", "eclipse", NAME)
CLIENT = ClientSpec(
    name=NAME,
    areas=(AREA,),
    area_parts=(part("eclipse"),),
    readers=(
        chat.READER,
        chat_list.READER,
        partitions.reader("Eclipse transcripts", "eclipse", NAME),
        carved.READER,
        _CARVED,
    ),
    carvers=(carved.CARVER, _CARVER),
    stores=STORES,
    other_stores=(partitions.STORE, partitions.COPIES, CARVED_STORE, partitions.CARVED_STORE),
    transcripts=TRANSCRIPTS,
    tools=TOOLS,
    tested={Testing.REAL: (chat.READER.label, chat_list.READER.label), Testing.IMITATION: (carved.READER.label,)},
    untested=(
        "Eclipse's only real test file is one published chat from Linux, with no failed or cancelled call. "
        "Its chats do not store a tool call's command, arguments or output."
    ),
)
