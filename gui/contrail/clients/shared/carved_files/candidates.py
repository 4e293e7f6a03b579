"""The bytes of a disk that may be one deleted file."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise, takewhile

from contrail.evidence.carving import CarvedFile, DiskSpace, Range, size_of
from contrail.model.text import show_size

MAX_SIZE = 64 * 2**20
_STEP, _SECTOR, _LONGEST_MATCH = 2**16, 512, 2**11
_NOT_TEXT, _LINE_FEED = re.compile(rb"[\0-\x08\x0e-\x1f]"), re.compile(rb"\n")


class Candidate:
    """Offsets are the file's."""

    def __init__(
        self,
        space: DiskSpace,
        pieces: Sequence[Range | bytes],
        path: str | None = None,
        *,
        ordered: bool = False,
        whole: bool = False,
    ) -> None:
        self._space, self._pieces = space, pieces
        self._starts = list(accumulate(map(size_of, pieces), initial=0))
        self.start = next(piece[0] for piece in pieces if not isinstance(piece, bytes))
        """In the disk."""
        self.size = min(self._starts[-1], MAX_SIZE)
        self.too_large = self._starts[-1] > MAX_SIZE
        self.path = path
        """The one that a deleted entry gives it."""
        self.ordered = ordered
        """A file record gives the order of its clusters. Otherwise they are only neighbours."""
        self.whole = whole and not self.too_large
        """It is as long as its entry says that the file was."""

    def _parts(self, start: int, end: int) -> Iterator[tuple[int, Range | bytes]]:
        for number in range(bisect_right(self._starts, start) - 1, len(self._pieces)):
            at, piece = self._starts[number], self._pieces[number]
            first, last = max(start - at, 0), min(end, self.size, self._starts[number + 1]) - at
            if last <= first:
                return
            yield at + first, piece[first:last] if isinstance(piece, bytes) else (piece[0] + first, piece[0] + last)

    def read(self, start: int, end: int) -> bytes:
        return b"".join(one if isinstance(one, bytes) else self._space.read(*one) for _, one in self._parts(start, end))

    def text_length(self) -> int:
        """Up to the first byte that text does not have."""
        return next((at for at, _ in self.matches(_NOT_TEXT, self.size)), self.size)

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """The offset and the bytes of each line of that text."""
        start, length = 0, self.text_length()
        for end in chain((at + 1 for at, _ in self.matches(_LINE_FEED, length)), [length]):
            if start < end:
                yield start, self.read(start, end)
            start = end

    def matches(self, pattern: re.Pattern[bytes], end: int) -> Iterator[tuple[int, re.Match[bytes]]]:
        """Each before `end`, with its offset. None may be longer than `_LONGEST_MATCH`."""
        start = 0
        while start < end:
            block, done = self.read(start, min(start + _STEP + _LONGEST_MATCH, end)), _STEP
            for match in takewhile(lambda match: match.start() < _STEP, pattern.finditer(block)):
                done = max(match.end(), _STEP)
                yield start + match.start(), match
            start += done

    def borders(self, start: int, end: int) -> list[int]:
        """Where a cluster begins, between two offsets."""
        ranges = ((at, piece) for at, piece in self._parts(start, end) if not isinstance(piece, bytes))
        every = (at + border - piece[0] for at, piece in ranges for border in self._space.boundaries(*piece))
        return [border for border in every if border > start]

    def offset_in_disk(self, at: int) -> int | None:
        return next((piece[0] for _, piece in self._parts(at, at + 1) if not isinstance(piece, bytes)), None)

    def add_to(self, file: CarvedFile, start: int, end: int, structure: re.Pattern[bytes]) -> None:
        """A record may be out of date, so it vouches only for a cluster that has some of the format's `structure`."""
        for border, following in pairwise([*self.borders(start, end), end]):
            if not (self.ordered and structure.search(self.read(border - 1, following))):
                file.unconfirmed.append(file.size + border - start)
        for _, piece in self._parts(start, end):
            file.add(piece)


def candidates(space: DiskSpace, carver: str, opening: re.Pattern[bytes] | None) -> Iterator[Candidate]:
    """The deleted entries; then each other cluster that has the `opening`, with those after it, up to the next."""
    done: set[int] = set()
    for file in space.deleted(carver):
        found = Candidate(space, file.pieces, file.path, ordered=file.ordered, whole=file.whole)
        if found.too_large:
            space.at_limit(f"the deleted {found.path} is larger than {show_size(MAX_SIZE)}")
        yield found
        for piece in file.pieces:
            done.update(
                () if isinstance(piece, bytes) else space.boundaries(piece[0], min(piece[1], piece[0] + found.size))
            )
    starts = [start for span in space.finds(carver) if opening for start in _openings(space, span, opening)]
    for start, end in pairwise([*starts, 2**63]):
        if start not in done:
            yield Candidate(space, [(start, min(end, start + MAX_SIZE, space.size))])


def _openings(space: DiskSpace, span: Range, opening: re.Pattern[bytes]) -> Iterator[int]:
    for start in range(*span, _STEP):
        block = space.read(start, start + 2 * _STEP)
        sectors = range(start + -start % _SECTOR, min(start + _STEP, span[1]), _SECTOR)
        yield from (at for at in sectors if opening.match(block, at - start) and space.boundaries(at, at + 1))
