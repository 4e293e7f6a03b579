"""Copilot Chat in IntelliJ IDEA and the other JetBrains IDEs."""

from collections.abc import Iterator, Sequence

from contrail.clients.jetbrains.folders import PART
from contrail.clients.jetbrains.stores import CARVED_CHATS, CARVED_FOLDER, CHATS, CHUNK, NAME
from contrail.clients.shared import plugin_folder
from contrail.clients.shared.agent_rounds import TOOLS
from contrail.clients.shared.areas import Area
from contrail.clients.shared.other_files import read_as
from contrail.clients.shared.partitions import reading as partitions
from contrail.clients.shared.partitions.carved import carving
from contrail.clients.shared.partitions.folders import part
from contrail.clients.shared.reader import Artefact, Reader, Record, each
from contrail.clients.shared.unread import unread
from contrail.clients.spec import ClientSpec
from contrail.evidence.carving import CARVED, CarvedFile, Carver, DiskSpace, opens_with
from contrail.evidence.files import EvidenceFile
from contrail.model.client import Testing
from contrail.model.records import Topic
from contrail.model.roles import Role


def _read_store(artefact: Artefact) -> Iterator[Record]:
    from contrail.clients.jetbrains.chats import read_store  # Only evidence that has a store pays for the Java parser.

    return read_store(artefact)


def _rebuild(space: DiskSpace, files: Sequence[EvidenceFile]) -> Iterator[CarvedFile]:
    from contrail.clients.jetbrains.carved import rebuild

    return rebuild(space)


def _read_carved(artefact: Artefact) -> Iterator[Record]:
    from contrail.clients.jetbrains.carved import read_documents

    return read_documents(artefact)


def _read_settings(artefact: Artefact) -> Iterator[Record]:
    if artefact.file.name.endswith(".md"):
        return read_as(artefact, Topic.SETTINGS, "instructions", role=Role.INSTRUCTIONS)
    return read_as(artefact, Topic.MCP, "MCP settings of the plugin for JetBrains")


_STORES = Reader(
    "JetBrains chat stores",
    each(Area.PLUGINS, r"(?is).*-nitrite\.db[^/]*"),
    _read_store,
    "If a JetBrains IDE was used, collect github-copilot from AppData/Local, AppData/Roaming or .config.",
)
_TRANSCRIPTS = partitions.reader("JetBrains transcripts", "jb", NAME)
_CARVED = Reader("Carved JetBrains chats", each(CARVED, rf"{CARVED_FOLDER}/.+"), _read_carved)
_PARTITIONS, _CARVED_TRANSCRIPTS = carving("Carved JetBrains transcripts", "jb", NAME, unnamed=True)
CLIENT = ClientSpec(
    name=NAME,
    areas=(plugin_folder.AREA,),
    area_parts=(PART, part("jb", unnamed=True)),
    readers=(
        _STORES,
        _TRANSCRIPTS,
        _CARVED,
        _CARVED_TRANSCRIPTS,
        Reader("JetBrains settings", each(Area.PLUGINS, r"(?s)intellij/(?:mcp\.json|.+\.md)"), _read_settings),
        unread(
            "JetBrains Xodus stores",
            each(Area.PLUGINS, r"(?is)(?!.*-nitrite\.db[^/]*$).*\.xd"),
            "an Xodus store of an older plugin for JetBrains",
            "Search it for text, or open a copy with an Xodus browser.",
        ),
        unread(
            "Other JetBrains stores",
            each(Area.PLUGINS, r"(?i)[^/]+/[^/]+-sessions/[^/]+/(?![^/]*-nitrite\.db)[^/]+\.db"),
            "a store of the plugin for JetBrains of an unknown kind",
        ),
    ),
    carvers=(Carver(CARVED_FOLDER, opens_with(b"c", CHUNK), _rebuild, r"-nitrite\.db[^/]*"), _PARTITIONS),
    stores=(CHATS,),
    other_stores=(partitions.STORE, partitions.COPIES, CARVED_CHATS, partitions.CARVED_STORE),
    transcripts=partitions.place("jb"),
    tools=TOOLS,
    tested={Testing.IMITATION: (_STORES.label, _CARVED.label), Testing.SOURCE: (_TRANSCRIPTS.label,)},
    untested="The only real JetBrains chat that was tested has one turn and no tool call.",
)
