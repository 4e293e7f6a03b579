"""Finds the deleted chats of which a file system has the name, and carving gave nothing."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from contrail.evidence.carving import CarvedFile
from contrail.evidence.disk import FileKind
from contrail.evidence.files import EvidenceFile
from contrail.evidence.gaps import gaps
from contrail.evidence.images.scan import extend, overlapping
from contrail.evidence.images.space import DeletedEntry, ScannedSpace
from contrail.evidence.single_file import SIDECARS
from contrail.evidence.tree import Absence, FileNode, IsEvidence
from contrail.model.origin import Origin, Problem
from contrail.model.values import UUID

_SESSION = re.compile(rf"/({UUID})(?=[/.]|\Z)")
_REASON = "is named by a deleted directory entry, but Contrail carved nothing that it could tie to it"
_ADVICE = "It may be overwritten, trimmed, damaged or of a kind that is not carved. Try another tool, or a backup."


def unrecovered(
    space: ScannedSpace,
    carved: Mapping[str, Sequence[CarvedFile]],
    live: Iterable[EvidenceFile],
    is_evidence: IsEvidence,
) -> Iterator[tuple[str, DeletedEntry]]:
    """Each with its carver. Not those that saving a file anew, or closing a database, leaves behind."""
    named = {carver: list(space.entries(carver)) for carver in carved}
    done = {_stem(file.path) for file in live}
    done.update(_stem(entry.path) for carver, files in carved.items() for entry in _tied(named[carver], files))
    for carver in carved:
        entries = (one for one in named[carver] if is_evidence(one.former.split("/")))
        lost = {_stem(one.path): one for one in entries if not one.path.endswith(SIDECARS)}
        yield from ((carver, lost[stem]) for stem in sorted(lost.keys() - done))
        done.update(lost)


def as_gaps(source: int, entries: Iterable[DeletedEntry]) -> Iterator[Problem]:
    return gaps(source, (_node(source, entry) for entry in entries))


def _tied(entries: Iterable[DeletedEntry], files: Sequence[CarvedFile]) -> Iterator[DeletedEntry]:
    """A file that was found by its content stands for the entry of its session or, failing an id, of its clusters."""
    formers, unnamed = {file.former for file in files}, [file for file in files if not file.former]
    sessions = {session for file in unnamed for session in file.sessions}
    pieces = extend([], sorted(piece for file in unnamed for piece in file.pieces if not isinstance(piece, bytes)))
    for entry in entries:
        ids = _SESSION.findall(entry.former)
        in_clusters = not ids and any(any(overlapping(pieces, *run)) for run in entry.runs)
        if entry.former in formers or in_clusters or not sessions.isdisjoint(ids):
            yield entry


def _stem(path: str) -> str:
    """VS Code replaces a chat's `.json` by a `.jsonl`."""
    return path.lower().removesuffix(".json").removesuffix(".jsonl")


def _node(source: int, entry: DeletedEntry) -> FileNode:
    node = FileNode(entry.path.rpartition("/")[2], entry.path, FileKind.FILE)
    node.absence = Absence(_REASON, _ADVICE, Origin(source, entry.path, None, None, None, entry.where))
    return node
