"""What a client declares so that its records can be brought back from a disk image's free space."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Protocol

from msgspec import Struct, field
from stringzilla import Str

from contrail.evidence.files import EvidenceFile

CARVED = "carved"
"""The area of carved files."""
Range = tuple[int, int]
"""A start and an end."""
Finder = Callable[[bytes], Iterable[int]]
"""Gives, in order, offsets in a block near which a record may lie. It sees every block, and must pickle."""
_STRIDE, _SECTOR, _MAX_MARK = 4096, 512, 32


def size_of(piece: Range | bytes) -> int:
    return len(piece) if isinstance(piece, bytes) else piece[1] - piece[0]


class DeletedFile(Struct, frozen=True):
    """What a deleted directory entry says of a file, up to the first cluster that a live file has taken."""

    path: str
    pieces: list[Range | bytes]
    """Ranges of the disk. In an NTFS record, the last two bytes of each sector are kept elsewhere."""
    ordered: bool
    """The record gives their order. FAT forgets it, and then they are a guess."""
    whole: bool = True
    """They are as long as the file was."""


class DiskSpace(Protocol):
    """A disk without the artefacts that were read as files."""

    size: int

    def deleted(self, carver: str) -> list[DeletedFile]:
        """Those whose paths the carver asks for."""

    def finds(self, carver: str) -> list[Range]:
        """The stretches in which the carver's `find` saw something, in order."""

    def read(self, start: int, end: int) -> bytes:
        """With zeros for the artefacts' bytes, and for those that are unreadable."""

    def boundaries(self, start: int, end: int) -> range:
        """The offsets from `start` to before `end` at which a cluster can begin."""

    def successor(self, boundary: int) -> int | None:
        """Where the file went on whose cluster ends here, if a file record still says. It may be out of date."""

    def at_limit(self, words: str) -> None:
        """Report that some of what was found is not carved."""


class CarvedFile(Struct):
    """Records of one file, in the order in which they were written."""

    name: str
    """Below the area, for its reader to claim."""
    pieces: list[Range | bytes] = field(default_factory=list)
    """Ranges of the disk, and any separators that were lost."""
    unconfirmed: list[int] = field(default_factory=list)
    """The offsets in it at which text may be lacking or foreign."""
    sessions: set[str] = field(default_factory=set)
    """The ids of those that it is of."""
    folder: str | None = None
    """Its working folder, which can show whose it was."""
    former: str | None = None
    """Its path in its volume, if a deleted entry gives that."""
    size: int = 0

    def add(self, piece: Range | bytes) -> None:
        self.pieces.append(piece)
        self.size += size_of(piece)

    def add_line(self, space: DiskSpace, pieces: Sequence[Range], unconfirmed: Iterable[int] = ()) -> None:
        self.unconfirmed += (self.size + at for at in unconfirmed)
        for piece in pieces:
            self.add(piece)
        if space.read(pieces[-1][1] - 1, pieces[-1][1]) != b"\n":
            self.add(b"\n")


class Carver(Struct, frozen=True):
    name: str
    find: Finder | None
    rebuild: Callable[[DiskSpace, Sequence[EvidenceFile]], Iterable[CarvedFile]]
    """It is also given the files of the disk's homes."""
    paths: str = ""
    """A pattern for the end of the path of a deleted entry that it wants, in any case. One that gives nothing is a gap,
    if it lies in a folder of Copilot's."""
    caveat: str = ""
    """For the statement of coverage, a sentence on what of its client's it cannot bring back."""
    rank: int = 0
    """Below zero, it runs early, and later carvers do not see what it has carved."""


def any_of(*marks: bytes) -> Finder:
    return partial(_find_marks, marks)


def _find_marks(marks: Sequence[bytes], block: bytes) -> list[int]:
    return sorted(at for mark in marks for at in offsets_of(mark, block, _STRIDE))


def marks_around(core: bytes, marks: re.Pattern[bytes]) -> Finder:
    """For short marks that all have one `core`, at the cost of a search for one."""
    return partial(_find_around, core, marks)


def _find_around(core: bytes, marks: re.Pattern[bytes], block: bytes) -> list[int]:
    cores = offsets_of(core, block, _STRIDE)
    return [at for at in cores if marks.search(block, max(at - _MAX_MARK, 0), at + _STRIDE + _MAX_MARK)]


def opens_with(first_bytes: bytes, opening: re.Pattern[bytes]) -> Finder:
    """For the start of a file, which is that of a sector. It costs a fraction of a search for a mark."""
    return partial(_find_openings, first_bytes, opening)


def _find_openings(first_bytes: bytes, opening: re.Pattern[bytes], block: bytes) -> list[int]:
    firsts, found = block[::_SECTOR], []
    for byte in first_bytes:
        at = -1
        while (at := firsts.find(byte, at + 1)) >= 0:
            if opening.match(block, at * _SECTOR):
                found.append(at * _SECTOR)
    return sorted(found)


def offsets_of(mark: bytes, block: bytes, stride: int) -> Iterator[int]:
    """The first in each stretch of `stride` bytes. It is several times as quick as `bytes.find`."""
    text = Str(block)
    at = text.find(mark)
    while at >= 0:
        yield at
        at = text.find(mark, at - at % stride + stride)


def recorded_line(space: DiskSpace, start: int, longest: int) -> tuple[Range, ...] | None:
    """The line that starts here, if it lies in one cluster or a file record says in which order its clusters came."""
    pieces: list[Range] = []
    at: int | None = start
    while at is not None and longest > 0:
        border = space.boundaries(at + 1, at + 2**26)[0]
        feed = space.read(at, border).find(b"\n")
        end = border if feed < 0 else at + feed + 1
        pieces.append((pieces.pop()[0] if pieces and pieces[-1][1] == at else at, end))
        if feed >= 0:
            return tuple(pieces)
        longest -= end - at
        at = space.successor(border)
    return None


def text_lines(space: DiskSpace, carver: str, longest: int) -> Iterator[tuple[int, bytes]]:
    """The offset and bytes of every line that touches a find. A zero ends a line too, and is left out."""
    done = 0
    for start, end in space.finds(carver):
        at, held = max(_line_start(space, start, max(done, start - longest)), done), b""
        while at + len(held) < end or held:
            if not (block := space.read(at + len(held), at + len(held) + 2**16)) or len(held) > longest:
                block = b"\0"
            *lines, held = (held + block).split(b"\n") if b"\n" in block else (held + block,)
            for line in lines:
                yield from _between_zeros(at, line + b"\n")
                at += len(line) + 1
            if (zero := held.rfind(b"\0", max(len(held) - len(block), 0))) >= 0:
                yield from _between_zeros(at, held[:zero])
                at, held = at + zero + 1, held[zero + 1 :]
            if at >= end:
                break
        done = at


def _line_start(space: DiskSpace, offset: int, lowest: int) -> int:
    while offset > lowest:
        begin = max(offset - 2**14, lowest)
        block = space.read(begin, offset)
        if (found := max(block.rfind(b"\n"), block.rfind(b"\0"))) >= 0:
            return begin + found + 1
        offset = begin
    return offset


def _between_zeros(at: int, data: bytes) -> Iterator[tuple[int, bytes]]:
    while rest := data.lstrip(b"\0"):
        at += len(data) - len(rest)
        line, _, data = rest.partition(b"\0")
        yield at, line
        at += len(line) + 1
