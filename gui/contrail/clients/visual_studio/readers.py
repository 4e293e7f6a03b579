"""Which files each reader takes. A reader's module is imported when its first file is read."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from contrail.clients.shared.reader import Artefact, Reader, Record, each
from contrail.clients.shared.unread import unread
from contrail.clients.visual_studio.folders import CHAT_FILE, CHATS, LOGS, PROFILE, TRACE_FILE, snapshot_session
from contrail.evidence.files import EvidenceFile, Home


def snapshots_in(home: Home) -> dict[tuple[str, str | None], list[EvidenceFile]]:
    """By the `.vs` folder and the chat."""
    found = defaultdict(list)
    for file in home.matching(CHATS, r"(?i)CopilotSnapshots/[0-9a-f]{32}/.+"):
        found[file.root, snapshot_session(file.name)].append(file)
    return found


def _together(files: list[EvidenceFile]) -> Artefact:
    return Artefact(files[0], {file.name: file for file in files[1:]})


def _claim_chats(home: Home) -> Iterator[Artefact]:
    chats = [*home.matching(CHATS, CHAT_FILE), *home.matching(PROFILE, CHAT_FILE)]
    snapshots = snapshots_in(home) if chats else {}
    for file in chats:
        yield _together([file, *snapshots.get((file.root, file.name.rpartition("/")[2].lower()), ())])


def _claim_snapshots(home: Home) -> Iterator[Artefact]:
    return map(_together, snapshots_in(home).values())


def _claim_traces(home: Home) -> Iterator[Artefact]:
    if files := list(home.matching(LOGS, TRACE_FILE)):
        yield Artefact(files[0], {file.path: file for file in files[1:]})


def _claim_rest(home: Home) -> Iterator[Artefact]:
    return (Artefact(file) for file in home.files if file.area in (CHATS, PROFILE, LOGS))


def _read_chat(artefact: Artefact) -> Iterator[Record]:
    from contrail.clients.visual_studio.chat import read_chat

    return read_chat(artefact)


def _read_snapshots(artefact: Artefact) -> Iterator[Record]:
    from contrail.clients.visual_studio.snapshots import read_snapshots

    return read_snapshots(artefact)


def _read_traces(artefact: Artefact) -> Iterator[Record]:
    from contrail.clients.visual_studio.traces import read_traces

    return read_traces(artefact)


def _read_log(artefact: Artefact) -> Iterator[Record]:
    from contrail.clients.visual_studio.logs import read_log

    return read_log(artefact)


CHAT_READER = Reader(
    "Visual Studio chats",
    _claim_chats,
    _read_chat,
    "If Visual Studio was used, collect each solution's .vs folder, from every drive.",
)
SNAPSHOT_READER = Reader("Visual Studio edit snapshots", _claim_snapshots, _read_snapshots)
TRACE_READER = Reader("Visual Studio traces", _claim_traces, _read_traces)
LOG_READER = Reader("Visual Studio logs", each(LOGS, r"(?i).*\.(?:log|txt)"), _read_log)
OTHER_FILES = replace(
    unread("Other Visual Studio files", _claim_rest, "of an unknown kind"),
    takes_the_rest=True,
)
