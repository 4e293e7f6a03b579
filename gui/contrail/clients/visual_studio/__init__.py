"""Copilot Chat in Visual Studio 2022 and 2026."""

from contrail.clients.spec import ClientSpec
from contrail.clients.visual_studio import carvers
from contrail.clients.visual_studio.folders import AREAS, TRANSCRIPTS
from contrail.clients.visual_studio.readers import CHAT_READER, LOG_READER, OTHER_FILES, SNAPSHOT_READER, TRACE_READER
from contrail.clients.visual_studio.stores import (
    CARVED_CHAT,
    CARVED_LOG,
    CARVED_SNAPSHOTS,
    CARVED_TRACES,
    NAME,
    STORES,
    TOOLS,
)
from contrail.model.client import Testing

_READERS = (CHAT_READER, SNAPSHOT_READER, TRACE_READER, LOG_READER, *carvers.READERS)
CLIENT = ClientSpec(
    name=NAME,
    areas=AREAS,
    readers=(*_READERS, OTHER_FILES),
    carvers=carvers.CARVERS,
    stores=STORES,
    other_stores=(CARVED_CHAT, CARVED_SNAPSHOTS, CARVED_TRACES, CARVED_LOG),
    transcripts=TRANSCRIPTS,
    scattered=True,
    tools=TOOLS,
    tested={Testing.IMITATION: tuple(one.label for one in _READERS)},
    untested=(
        "Visual Studio wrote none of the test files as they stand. Its chats give no time for any message, so a "
        "message is undated unless a trace dates it. They do not say who approved a call, or that a chat was deleted."
    ),
)
