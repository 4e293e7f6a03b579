"""B-tree pages, their cells and overflow chains, and the freelist (file format, sections 1.5 to 1.7)."""

import struct
from collections.abc import Callable, Iterator, MutableMapping
from itertools import count

from msgspec import Struct

from contrail.formats.sqlite.header import HEADER_SIZE
from contrail.formats.sqlite.pager import ImageId, PageImage, Pager
from contrail.formats.sqlite.record import MAX_PAYLOAD, MalformedRecordError, signed, varint

INDEX_INTERIOR, TABLE_INTERIOR, INDEX_LEAF, TABLE_LEAF = 2, 5, 10, 13
MAX_DEPTH = 20
"""SQLite's own limit."""
_PAGE_HEADER = struct.Struct(">BHHH")
_CHAINS = count(1)

GAP, FREEBLOCK = "unallocated gap", "freeblock"

Cell = tuple[int, int | None, int, int, int, int]
"""Where it starts, its rowid, the payload's size, where the payload starts and leaves the page, and where it ends."""


Link = tuple[PageImage, int, bool]
"""An overflow page, the number of the next, and whether that number is read from the page or only inferred."""


class BTreePage(Struct, gc=False):
    """A b-tree page: its header, its cell pointers and its bytes."""

    image: PageImage
    data: bytes
    kind: int
    pointers: tuple[int, ...]
    gap_start: int
    gap_end: int
    """The unallocated gap lies between the cell pointers and the cells."""
    first_freeblock: int
    right: int
    """The last child of an interior page."""

    @property
    def is_leaf(self) -> bool:
        return self.kind >= INDEX_LEAF

    @property
    def is_index(self) -> bool:
        return self.kind in (INDEX_INTERIOR, INDEX_LEAF)

    @property
    def fragmented(self) -> int:
        """The free bytes that lie between cells in groups too small for a freeblock."""
        at = 7 + HEADER_SIZE * (self.image.number == 1)
        return int.from_bytes(self.data[at : at + 1])

    def children(self) -> list[int]:
        data = self.data
        return [] if self.is_leaf else [*(int.from_bytes(data[at : at + 4]) for at in self.pointers), self.right]

    def freeblocks(self) -> Iterator[tuple[int, int]]:
        """Each block lies after the one before, which bounds the walk."""
        at, floor = self.first_freeblock, self.gap_end
        while floor <= at <= len(self.data) - 4:
            following, size = struct.unpack_from(">HH", self.data, at)
            if size < 4 or at + size > len(self.data):
                return
            yield at, at + size
            at, floor = following, at + size

    def free_regions(self) -> list[tuple[int, int, str]]:
        return [(self.gap_start, self.gap_end, GAP), *((start, end, FREEBLOCK) for start, end in self.freeblocks())]

    def cells(self, usable: int) -> tuple[list[Cell], int]:
        """The cells of any page but a table's interior page, and the number that are not valid."""
        data, floor, table = self.data, self.gap_start, self.kind == TABLE_LEAF
        skip = 4 if self.kind == INDEX_INTERIOR else 0
        most, room, length = most_local(usable, not table), len(data), len(data)
        cells: list[Cell] = []
        rowid = None
        for at in self.pointers:
            try:
                start = at + skip + 1
                if (size := data[start - 1]) >= 0x80:
                    size, start = (size - 0x80 << 7) + data[start], start + 1
                    if data[start - 1] >= 0x80:  # Sizes of three bytes are rare enough for a call.
                        size, start = varint(data, start - 2)
                if table:
                    rowid, start = varint(data, start)
                    if rowid >> 63:
                        rowid = signed(rowid)
            except (IndexError, MalformedRecordError):
                continue
            local_end = end = start + size
            if size > most:
                local_end = start + local_size(size, usable, not table)
                end = local_end + 4
            if at >= floor and end <= length and size <= MAX_PAYLOAD and end - at <= room:
                room -= end - at  # Cells that overlap cannot make a page hold more than its size.
                cells.append((at, rowid, size, start, local_end, end))
        return cells, len(self.pointers) - len(cells)


def most_local(usable: int, index: bool) -> int:
    """The largest payload that needs no overflow page."""
    return (usable - 12) * 64 // 255 - 23 if index else usable - 35


def local_size(size: int, usable: int, index: bool) -> int:
    """How much of a payload stays in its cell."""
    most = most_local(usable, index)
    if size <= most:
        return size
    least = (usable - 12) * 32 // 255 - 23
    local = least + (size - least) % (usable - 4)
    return local if local <= most else least


def read_page(pager: Pager, image: PageImage) -> BTreePage | None:
    """The image as a b-tree page, if it is one."""
    data = pager.read(image)
    start = HEADER_SIZE if image.number == 1 else 0
    if len(data) < start + 12 or data[start] not in (INDEX_INTERIOR, TABLE_INTERIOR, INDEX_LEAF, TABLE_LEAF):
        return None
    kind, freeblock, cells, content = _PAGE_HEADER.unpack_from(data, start)
    first = start + (8 if kind >= INDEX_LEAF else 12)
    gap_start, gap_end = first + 2 * cells, content or 65536
    if gap_start > min(gap_end, len(data)) or gap_end > pager.usable:
        return None
    right = 0 if kind >= INDEX_LEAF else int.from_bytes(data[start + 8 : start + 12])
    pointers = struct.unpack_from(f">{cells}H", data, first)
    return BTreePage(
        image,
        data,
        kind,
        pointers,
        gap_start=gap_start,
        gap_end=min(gap_end, len(data)),
        first_freeblock=freeblock,
        right=right,
    )


def page_kind(pager: Pager, image: PageImage) -> int:
    start = HEADER_SIZE if image.number == 1 else 0
    return int.from_bytes(pager.peek(image, start, start + 1))


class OverflowChain:
    """An overflow chain: the part of a payload that lies on overflow pages, as far as it could be followed."""

    def __init__(self, pieces: list[tuple[PageImage, int]], whole: bool) -> None:
        self.pieces = pieces
        """Each page, and the number of bytes that it holds."""
        self.whole = whole
        self.id = next(_CHAINS)
        """Shared only with copies of this object."""
        self.spans = tuple(image.span(4, 4 + length) for image, length in pieces)

    def read(self, pager: Pager) -> bytes:
        return b"".join(pager.peek(image, 4, 4 + length) for image, length in self.pieces)


def follow_chain(
    pager: Pager, first: int, length: int, find: Callable[[int], Link | None], live: bool
) -> OverflowChain:
    """Follow a chain of `length` bytes. `find` chooses among the images of a page."""
    pieces: dict[ImageId, tuple[PageImage, int]] = {}
    number = first
    while length > 0 and pager.follow(live) and (found := find(number)):
        image, number, sure = found
        size = min(length, pager.usable - 4)
        cut_short = image.offset + 4 + size > len(pager.files[image.part])
        if image.id in pieces or cut_short or (sure and (number == 0) != (size == length)):
            break  # Only the last page has no successor, so this is not a page of the chain.
        pieces[image.id] = image, size
        length -= size
    return OverflowChain(list(pieces.values()), length == 0)


def linked(pager: Pager, image: PageImage | None) -> Link | None:
    return (image, int.from_bytes(pager.peek(image, 0, 4)), True) if image else None


def chain_at(pager: Pager, first: int, length: int, time: int) -> tuple[OverflowChain, int]:
    """A chain as it was after a commit, and the commit that next wrote one of its pages."""
    changes = [pager.now + 1]

    def find(number: int) -> Link | None:
        changes.append(pager.next_change(number, time))
        return linked(pager, pager.at(number, time))

    return follow_chain(pager, first, length, find, time == pager.now), min(changes)


def read_freelist(pager: Pager, time: int) -> MutableMapping[ImageId, int]:
    """The free pages after a commit, each with the number of bytes that the list has overwritten at its start."""
    free: MutableMapping[ImageId, int] = pager.scratch.mapping()
    header = pager.header_at(time)
    number = header.first_trunk if header else 0
    while number:
        image = pager.at(number, time)
        data = pager.read(image) if image else b""
        leaves = int.from_bytes(data[4:8])
        if image is None or image.id in free or 8 + 4 * leaves > len(data):
            if time == pager.now and (first := pager.at(1, time)):
                report = pager.report_page if image else pager.report_missing_link
                report(image or first, f"the list of free pages is broken at page {number}")
            break
        free[image.id] = 8 + 4 * leaves
        for leaf in struct.unpack_from(f">{leaves}I", data, 8):
            if found := pager.at(leaf, time):
                free.setdefault(found.id, 0)
        number = int.from_bytes(data[:4])
    return free
