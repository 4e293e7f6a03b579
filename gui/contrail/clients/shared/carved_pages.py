"""Pages of `session-store.db` that lie loose on a disk: of a deleted database, or of its deleted write-ahead log."""

import re
import struct
from collections.abc import Iterator, Sequence
from hashlib import blake2b

from msgspec import structs

from contrail.clients.shared.reader import Artefact, Reader, Record, each
from contrail.clients.shared.session_store import read_store
from contrail.evidence.carving import CARVED, CarvedFile, Carver, DiskSpace, offsets_of
from contrail.evidence.files import EvidenceFile
from contrail.model.origin import Problem
from contrail.model.records import Turn
from contrail.model.values import UUID

_CARVER = "session-store.db"
_PAGE, _LEAF = 4096, 13
_MAX_PAGES = 50_000
_EDITOR_CUTS = (1000, 5000)
_ID = UUID.encode()
_MARKS = (b"\0U\x01", b"\0U\x08", b"\0U\x09")
"""In the header of a row of `turns`: no stored id, a text of 36 bytes, and the turn's number."""
_TURN = re.compile(rb"\0U(?=[\x01\x08\x09].{3,7}?(%s))" % _ID, re.DOTALL)


def _find(block: bytes) -> list[int]:
    return sorted(at for mark in _MARKS for at in offsets_of(mark, block, 1) if _TURN.match(block, at))


def _rebuild(space: DiskSpace, files: Sequence[EvidenceFile]) -> Iterator[CarvedFile]:
    carved: dict[str, CarvedFile] = {}
    seen: set[bytes] = set()
    for start, page in _pages(space):
        if len(seen) >= _MAX_PAGES:
            space.at_limit(f"it has more than {_MAX_PAGES:,} loose database pages")
            break
        if (digest := blake2b(page, digest_size=12).digest()) not in seen:
            seen.add(digest)
            ids = [one.decode() for one in _TURN.findall(page)]
            file = carved.setdefault(ids[0], CarvedFile(f"session-store/{ids[0]}.pages"))
            file.add((start, start + _PAGE))
            file.sessions.update(ids)
    yield from carved.values()


def _pages(space: DiskSpace) -> Iterator[tuple[int, bytes]]:
    done = 0
    for start, end in space.finds(_CARVER):
        for at in range(start, end, 2**20):
            for row in _TURN.finditer(space.read(at, min(at + 2**20, end) + 64)):
                if at + row.start() >= done and (found := _page_with(space, at + row.start())):
                    done = found[0] + _PAGE
                    yield found


def _page_with(space: DiskSpace, row: int) -> tuple[int, bytes] | None:
    """The leaf whose cell pointers lead to this row. In a write-ahead log, pages are aligned only to 8 bytes."""
    lowest = max(row - row % 8 - _PAGE + 8, 0)
    around = space.read(lowest, row + _PAGE)
    for at in range(0, row - lowest, 8):
        if around[at] != _LEAF or len(page := around[at : at + _PAGE]) < _PAGE:
            continue
        cells, content = struct.unpack_from(">HH", page, 3)
        if cells and 8 + 2 * cells <= content < _PAGE:
            pointers, inside = struct.unpack_from(f">{cells}H", page, 8), row - lowest - at
            if all(content <= one < _PAGE for one in pointers) and any(2 < inside - one < 14 for one in pointers):
                return (lowest + at, page) if _TURN.search(page) else None
    return None


def _read(artefact: Artefact) -> Iterator[Record]:
    """A page can lie in two clusters, so a row is whole only if it ends in its time. VS Code's store cuts texts."""
    for record in read_store(artefact):
        if isinstance(record, Turn):
            prompt_cut = record.prompt_cut or not record.time or len(record.prompt or "") == _EDITOR_CUTS[0]
            reply_cut = record.reply_cut or not record.time or len(record.reply or "") == _EDITOR_CUTS[1]
            yield structs.replace(record, prompt_cut=prompt_cut, reply_cut=reply_cut)
        elif not isinstance(record, Problem):  # They have no header.
            yield record


STORE_PAGES = Carver(_CARVER, _find, _rebuild, r"/(?:session-store|data)\.db")
READERS = (Reader("Carved session-store.db pages", each(CARVED, r"session-store/.+"), _read),)
