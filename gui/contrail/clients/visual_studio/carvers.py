"""What is carved from a disk image, and who reads it. The modules that do so are imported when something is found."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from contrail.clients.shared.carved_files.candidates import Candidate
from contrail.clients.shared.carved_files.formats import BINNED, CarvedFormat, Checked, always
from contrail.clients.shared.reader import Artefact, Reader, Record, each
from contrail.clients.visual_studio.folders import snapshot_session
from contrail.clients.visual_studio.readers import CHAT_READER, snapshots_in
from contrail.clients.visual_studio.stores import CARVED_CHAT, CARVED_LINES
from contrail.evidence.carving import CARVED, CarvedFile, Carver, DiskSpace, marks_around
from contrail.evidence.files import EvidenceFile, Home
from contrail.model.values import UUID

_KEY = re.compile(rb"[\0-\x7f][\xa1-\xbf][A-Z][a-z]")
_CHATS = CarvedFormat(
    folder="visual-studio-chats",
    area=r"\.vs|VSGitHubCopilot",
    paths=rf"/(?:{UUID}|{BINNED})",
    opening=re.compile(rb"\x01(?:[\x81-\x8f]|\xde\0.)[\xa1-\xbf].{0,2000}?\xabTimeCreated", re.DOTALL),
    first_bytes=b"\x01",
    structure=_KEY,
)
_SNAPSHOTS = CarvedFormat(
    folder="visual-studio-snapshots",
    area=r"\.vs",
    paths=r"/\.vs/CopilotSnapshots/[0-9a-f]{32}/.+",
    opening=re.compile(rb"[\x82-\x84]\xa9SessionId.{0,500}?\xb1CorrelationStates", re.DOTALL),
    first_bytes=b"\x82\x83\x84",
    structure=_KEY,
)
_LINES = marks_around(b"copilot", re.compile(rb'"vs-copilot"|\\copilot-chat\\'))
_CAVEAT = (
    "Visual Studio’s copies of edited files, and most lines of its log, have nothing that marks them as Copilot’s, so "
    "they are found only while a directory still names them."
)


def _check_chat(candidate: Candidate) -> Checked | None:
    from contrail.clients.visual_studio.carved import check

    return check(candidate)


def _check_snapshot(candidate: Candidate) -> Checked | None:
    from contrail.clients.visual_studio.carved_snapshots import check

    return check(candidate)


def _claim_snapshots(home: Home) -> Iterator[Artefact]:
    """Those of one chat are read together, and with its live ones."""
    found = defaultdict(list)
    for file in home.matching(CARVED, rf"(?s){_SNAPSHOTS.folder}/.+"):
        found[snapshot_session(_SNAPSHOTS.restored(file)[0].name)].append(file)
    for (_, chat), live in snapshots_in(home).items() if found else ():
        if chat in found:
            found[chat] += live
    return (Artefact(first, {file.path: file for file in others}) for first, *others in found.values())


def _read_snapshots(artefact: Artefact) -> Iterator[Record]:
    from contrail.clients.visual_studio.carved_snapshots import read_snapshots

    files = (artefact.file, *artefact.companions.values())
    carved = [_SNAPSHOTS.restored(file)[:2] for file in files if file.area == CARVED]
    return read_snapshots(carved, [file for file in files if file.area != CARVED])


def _rebuild_lines(space: DiskSpace, files: Sequence[EvidenceFile]) -> Iterator[CarvedFile]:
    from contrail.clients.visual_studio.carved_lines import rebuild

    return rebuild(space)


def _read_lines(artefact: Artefact) -> Iterator[Record]:
    from contrail.clients.visual_studio.carved_lines import read_lines

    return read_lines(artefact)


CARVERS = (
    _CHATS.carver(always(_check_chat)),
    _SNAPSHOTS.carver(always(_check_snapshot), caveat=_CAVEAT),
    Carver(
        CARVED_LINES, _LINES, _rebuild_lines, r"/VSGitHubCopilotLogs/.+\.(?:log|jsonl)|_VSGitHubCopilot_traces\.jsonl"
    ),
)
READERS = (
    _CHATS.reader("Carved Visual Studio chats", CARVED_CHAT.name, CHAT_READER.read),
    Reader("Carved Visual Studio edit snapshots", _claim_snapshots, _read_snapshots),
    Reader("Carved Visual Studio traces and logs", each(CARVED, rf"{CARVED_LINES}/.+"), _read_lines),
)
