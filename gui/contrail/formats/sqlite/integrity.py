"""Integrity checks of a b-tree's pages, after `PRAGMA integrity_check`, and the cells that a damaged page still holds.

Every byte from the start of a page's cell content to its end is in one cell, one freeblock or a counted fragment.
"""

import re
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from itertools import pairwise
from operator import itemgetter, lt

from msgspec import Struct
from msgspec.structs import replace

from contrail.formats.sqlite.btree import INDEX_LEAF, MAX_DEPTH, TABLE_INTERIOR, TABLE_LEAF, BTreePage, Cell, read_page
from contrail.formats.sqlite.header import HEADER_SIZE
from contrail.formats.sqlite.pager import PageImage, Pager
from contrail.formats.sqlite.record import MalformedRecordError, signed, varint

_LEAST_CELL = 4
_NOT_ZERO = re.compile(rb"[^\0]")
_start, _rowid, _end = itemgetter(0), itemgetter(1), itemgetter(5)
ALL_ROWIDS = (-(2**63) - 1, 2**63)


class LinkedPage(Struct, gc=False):
    """A page of a tree, as its parent leads to it."""

    page: BTreePage
    rowids: tuple[int, int]
    """The parent allows those above the first, up to the second."""
    readable: bool = True
    """Otherwise its header is lost, and it stands as a leaf that lists no cell."""


def walk(pager: Pager, root: int, index: bool, name: str) -> Iterator[LinkedPage | None]:
    """The pages that hold the rows of one tree, and None where some may be missing, which is also reported."""
    seen: MutableMapping[int, None] = pager.scratch.mapping()
    stack = [(root, pager.at(1, pager.now), ALL_ROWIDS, 0)]
    while stack and pager.follow(True):
        number, parent, rowids, depth = stack.pop()
        image = pager.at(number, pager.now)
        if image is None or number in seen or depth > MAX_DEPTH:
            if parent and image:
                fault = "is linked twice" if number in seen else f"lies more than {MAX_DEPTH} levels deep"
                pager.report_page(parent, f"page {number} of table {name} {fault}")
            elif parent:
                pager.report_missing_link(parent, f"page {number} of table {name} is missing")
            yield None
            continue
        seen[number] = None
        page = read_page(pager, image)
        if page is None or page.is_index != index:
            if number > 1 or pager.header:
                pager.report_page(image, f"it is not a valid page of table {name}")
            yield LinkedPage(_without_header(pager, image, index), rowids, readable=False)
        elif page.kind != TABLE_INTERIOR:
            yield LinkedPage(page, rowids)
            if not page.is_leaf and not is_sound_page(page, pager.usable):
                yield LinkedPage(_without_header(pager, image, index), rowids, readable=False)
            stack += [(child, image, rowids, depth + 1) for child in reversed(page.children())]
        else:
            cells = list(_interior_cells(page))
            if is_consistent(page, cells, pager.usable) and in_range(cells, rowids):
                ranges = list(pairwise([rowids[0], *map(_rowid, cells), rowids[1]]))
            else:
                pager.report_page(image, f"its links to the pages of table {name} disagree with its content")
                ranges = [rowids] * (len(page.pointers) + 1)
                yield LinkedPage(_without_header(pager, image, index), rowids, readable=False)
            children = zip(page.children(), ranges, strict=True)
            stack += reversed([(child, image, span, depth + 1) for child, span in children])
    if stack:
        yield None


def _without_header(pager: Pager, image: PageImage, index: bool) -> BTreePage:
    start = HEADER_SIZE if image.number == 1 else 0
    kind = INDEX_LEAF if index else TABLE_LEAF
    return BTreePage(image, pager.read(image), kind, (), gap_start=start, gap_end=start, first_freeblock=0, right=0)


def _interior_cells(page: BTreePage) -> Iterator[Cell]:
    for at in page.pointers:
        with suppress(MalformedRecordError):
            key, end = varint(page.data, at + 4)
            yield at, signed(key), 0, end, end, end


def is_consistent(page: BTreePage, cells: list[Cell], usable: int) -> bool:
    """Whether `cells` are all that the page lists, are in order, and fill it together with its free space."""
    pointers = page.pointers
    if len(cells) != len(pointers) or min(pointers, default=usable) < page.gap_end:
        return False
    if page.is_index:
        distinct = len(set(pointers)) == len(pointers)
    else:
        rowids = list(map(_rowid, cells))
        distinct = all(map(lt, rowids, rowids[1:]))
    free, link = page.fragmented, page.first_freeblock
    for start, end in page.freeblocks():
        free, link = free + end - start, int.from_bytes(page.data[start : start + 2])
    if link:
        return False
    room = usable - page.gap_end - free
    if not distinct or sum(map(_end, cells)) - sum(pointers) == room:
        return distinct
    return sum(max(cell[-1] - cell[0], _LEAST_CELL) for cell in cells) == room


def is_sound_page(page: BTreePage, usable: int) -> bool:
    """The same for a page by itself, without reading its records."""
    cells = list(_interior_cells(page)) if page.kind == TABLE_INTERIOR else page.cells(usable)[0]
    return is_consistent(page, cells, usable)


def in_range(cells: list[Cell], rowids: tuple[int, int]) -> bool:
    """For cells that are in order."""
    return all(cell[1] is None or rowids[0] < cell[1] <= rowids[1] for cell in (*cells[:1], *cells[-1:]))


def listed_cells(page: BTreePage, usable: int, is_row: Callable[[Cell], bool]) -> list[Cell]:
    """The rows that an inconsistent page points to, each once, but for those in its free space.

    A count that is too high takes in stale pointers, which lead to rows that were moved or deleted.
    """
    cells = [cell for at in dict.fromkeys(page.pointers) if (cell := _cell_at(page, at, usable)) and is_row(cell)]
    if is_consistent(replace(page, gap_end=min(map(_start, cells), default=0)), cells, usable):
        return cells  # Only the start of the content is wrong.
    kept: set[Cell] = set()
    free, reached = page.free_regions(), 0
    for cell in sorted(cells):
        if cell[0] >= reached and not any(start <= cell[0] < end for start, end, _ in free):
            kept.add(cell)
            reached = cell[-1]
    return [cell for cell in cells if cell in kept]


def unlisted_ranges(page: BTreePage, cells: list[Cell]) -> Iterator[tuple[int, int]]:
    """The parts of a page's content that are in none of `cells` and in no freeblock."""
    at = page.gap_end
    for start, end in sorted([*((cell[0], cell[-1]) for cell in cells), *page.freeblocks(), (len(page.data),) * 2]):
        if start - at >= _LEAST_CELL:
            yield at, start
        at = max(at, end)


def cells_between(page: BTreePage, start: int, end: int, usable: int, is_row: Callable[[Cell], bool]) -> Iterator[Cell]:
    """The intact cells in a range, found by trying each offset that the cell before does not cover."""
    while found := _NOT_ZERO.search(page.data, start, end):
        at = max(start, found.start() - 4 * (not page.is_leaf))
        cell = _cell_at(page, at, usable)
        if cell and cell[-1] <= end and is_row(cell):
            yield cell
            start = cell[-1]
        else:
            start = at + 1


def pointed_cells(page: BTreePage, usable: int, is_row: Callable[[Cell], bool]) -> list[Cell]:
    """The cells of a leaf whose header is lost, for as long as what would be its pointers lead to rows."""
    cells: dict[int, Cell] = {}
    room = usable
    for place in range(page.gap_start + 8, len(page.data) - 1, 2):
        at = int.from_bytes(page.data[place : place + 2])
        if at <= place or at in cells or not (cell := _cell_at(page, at, usable)) or not is_row(cell):
            break
        if (room := room - (cell[-1] - at)) < 0:
            break
        cells[at] = cell
    return list(cells.values())


def _cell_at(page: BTreePage, at: int, usable: int) -> Cell | None:
    return next(iter(replace(page, pointers=(at,), gap_start=0).cells(usable)[0]), None)
