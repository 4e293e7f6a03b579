"""Copilot Chat in Visual Studio 2022 and 2026."""

from contrail.clients.spec import ClientSpec
from contrail.clients.visual_studio.folders import AREAS, TRANSCRIPTS
from contrail.clients.visual_studio.readers import (
    CARVED_READER,
    CARVER,
    CHAT_READER,
    LOG_READER,
    OTHER_FILES,
    SNAPSHOT_READER,
    TRACE_READER,
)
from contrail.clients.visual_studio.stores import CARVED_CHAT, NAME, STORES, TOOLS
from contrail.model.client import Testing

_READERS = (CHAT_READER, SNAPSHOT_READER, TRACE_READER, LOG_READER, CARVED_READER)
CLIENT = ClientSpec(
    name=NAME,
    areas=AREAS,
    readers=(*_READERS, OTHER_FILES),
    carvers=(CARVER,),
    stores=STORES,
    other_stores=(CARVED_CHAT,),
    transcripts=TRANSCRIPTS,
    scattered=True,
    tools=TOOLS,
    tested={Testing.IMITATION: tuple(one.label for one in _READERS)},
    untested=(
        "Visual Studio wrote none of the test files as they stand. Its chats give no time for any message, so a "
        "message is undated unless a trace dates it. They do not say who approved a call, or that a chat was deleted."
    ),
)
