"""B-tree pages, their cells and overflow chains, and the freelist (file format, sections 1.5 to 1.7)."""

import struct
from collections.abc import Iterator

from msgspec import Struct

from contrail.formats.sqlite.header import HEADER_SIZE
from contrail.formats.sqlite.pager import Image, Pager
from contrail.formats.sqlite.record import MAX_PAYLOAD, MalformedError, signed, varint

INDEX_INTERIOR, TABLE_INTERIOR, INDEX_LEAF, TABLE_LEAF = 2, 5, 10, 13
MAX_DEPTH = 20
"""SQLite's own limit."""
_PAGE_HEADER = struct.Struct(">BHHH")

Cell = tuple[int | None, int, int, int, int]
"""The rowid, the payload's size, where the payload starts, where its local part ends, and where the cell ends."""


class Page(Struct, gc=False):
    image: Image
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

    def cell(self, at: int, usable: int) -> Cell:
        """The cell at a pointer, on any page but a table's interior page."""
        data = self.data
        if not self.gap_start <= at <= len(data) - 4:
            raise MalformedError("a cell lies outside its page")
        size, at = varint(data, at + 4 if self.kind == INDEX_INTERIOR else at)
        rowid = None
        if self.kind == TABLE_LEAF:
            rowid, at = varint(data, at)
            rowid = signed(rowid)
        local = local_size(size, usable, rowid is None)
        end = at + local if local == size else at + local + 4
        if end > len(data) or size > MAX_PAYLOAD:
            raise MalformedError("a cell runs past the end of its page")
        return rowid, size, at, at + local, end


def local_size(size: int, usable: int, index: bool) -> int:
    """How much of a payload stays in its cell."""
    most = (usable - 12) * 64 // 255 - 23 if index else usable - 35
    if size <= most:
        return size
    least = (usable - 12) * 32 // 255 - 23
    local = least + (size - least) % (usable - 4)
    return local if local <= most else least


def read_page(pager: Pager, image: Image) -> Page | None:
    """The image as a b-tree page, if it is one."""
    data = pager.read(image)
    start = HEADER_SIZE if image.number == 1 else 0
    if len(data) < start + 12 or data[start] not in (INDEX_INTERIOR, TABLE_INTERIOR, INDEX_LEAF, TABLE_LEAF):
        return None
    kind, freeblock, count, content = _PAGE_HEADER.unpack_from(data, start)
    first = start + (8 if kind >= INDEX_LEAF else 12)
    gap_start, gap_end = first + 2 * count, content or 65536
    if gap_start > min(gap_end, len(data)) or gap_end > pager.usable:
        return None
    right = 0 if kind >= INDEX_LEAF else int.from_bytes(data[start + 8 : start + 12])
    pointers = struct.unpack_from(f">{count}H", data, first)
    return Page(image, data, kind, pointers, gap_start, min(gap_end, len(data)), freeblock, right)


def walk(pager: Pager, root: int, index: bool, name: str) -> Iterator[Page]:
    """The pages that hold the live rows of one tree. Damage is reported, and the rest of the tree is still read."""
    seen: set[int] = set()
    stack = [(root, pager.at(1, pager.now))]
    while stack:
        number, parent = stack.pop()
        image = pager.at(number, pager.now)
        if image is None or number in seen:
            if parent:
                fault = "is linked twice" if image else "is missing"
                pager.report_page(parent, f"page {number} of table {name} {fault}")
            continue
        seen.add(number)
        page = read_page(pager, image)
        if page is None or page.is_index != index:
            if number > 1 or pager.header:
                pager.report_page(image, f"it is not a valid page of table {name}")
            continue
        if page.kind != TABLE_INTERIOR:
            yield page
        stack += [(child, image) for child in reversed(page.children())]


class Chain(Struct, gc=False):
    """The part of a payload that lies on overflow pages, as far as it could be followed."""

    images: list[Image]
    data: bytes
    whole: bool


def read_chain(pager: Pager, first: int, length: int, time: int) -> Chain:
    """Follow a chain through the pages as they were after a commit."""
    images: dict[Image, None] = {}
    pieces, number = [], first
    while length > 0 and (image := pager.at(number, time)) and image not in images:
        data = pager.read(image)
        number, piece = int.from_bytes(data[:4]), data[4 : 4 + length]
        if len(piece) < min(length, pager.usable - 4) or (number == 0) != (len(piece) == length):
            break  # Only the last page has no successor, so this is not a page of the chain.
        images[image] = None
        pieces.append(piece)
        length -= len(piece)
    return Chain(list(images), b"".join(pieces), length == 0)


def read_freelist(pager: Pager, time: int) -> dict[Image, int]:
    """The free pages after a commit, each with the number of bytes that the list has overwritten at its start."""
    free: dict[Image, int] = {}
    header = pager.header_at(time)
    number = header.first_trunk if header else 0
    while number:
        image = pager.at(number, time)
        data = pager.read(image) if image else b""
        count = int.from_bytes(data[4:8])
        if image is None or image in free or 8 + 4 * count > len(data):
            if time == pager.now and (first := pager.at(1, time)):
                pager.report_page(image or first, f"the list of free pages is broken at page {number}")
            break
        free[image] = 8 + 4 * count
        for leaf in struct.unpack_from(f">{count}I", data, 8):
            if found := pager.at(leaf, time):
                free.setdefault(found, 0)
        number = int.from_bytes(data[:4])
    return free
