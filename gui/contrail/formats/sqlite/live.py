"""The rows that SQLite itself would return, and those that damage to their page hides from it."""

from collections.abc import Iterator, MutableMapping
from functools import partial

from msgspec.structs import replace

from contrail.formats.sqlite.btree import (
    INDEX_INTERIOR,
    TABLE_INTERIOR,
    BTreePage,
    Cell,
    OverflowChain,
    chain_at,
    page_kind,
)
from contrail.formats.sqlite.carved_cell import MAX_FRAGMENT, check_texts
from contrail.formats.sqlite.integrity import (
    LinkedPage,
    cells_between,
    in_range,
    is_consistent,
    listed_cells,
    pointed_cells,
    unlisted_ranges,
    walk,
)
from contrail.formats.sqlite.layout import Decoded, LostRanges, TableLayout
from contrail.formats.sqlite.pager import ImageId, Pager
from contrail.formats.sqlite.record import DecodingPlan, MalformedRecordError, plan_for, read_header
from contrail.formats.sqlite.results import CARVED, LIVE, ByteRange, DecodedRow, RowCopy
from contrail.formats.sqlite.signatures import TableSignature, classes

_LEAST_TEXT = 6
"""The characters of clean text that confirm a cell on a page whose header is lost."""


def decode_cell(
    pager: Pager, layout: TableLayout, page: BTreePage, cell: Cell, overflow: bytes, holes: LostRanges = ()
) -> Decoded:
    """Decode a cell that its page points to. `holes` are ranges of `overflow`."""
    _, rowid, size, start, local_end, _ = cell
    payload = page.data[start:local_end] + overflow
    plan, body = read_header(payload, 0, size)
    shift = local_end - start - body
    return layout.decode(plan, payload[body:], rowid, pager.encoding, [(a + shift, b + shift) for a, b in holes])


def overflow_of(page: BTreePage, cell: Cell) -> tuple[int, int]:
    """The first overflow page of a cell, and the number of bytes in its chain."""
    _, _, size, start, local_end, end = cell
    return int.from_bytes(page.data[local_end:end]), size - (local_end - start)


class LiveRows:
    """The rows in a table's present b-tree. Each row's `written` is the commit since which its copy has stood."""

    def __init__(self, pager: Pager, table: TableSignature) -> None:
        self._pager = pager
        self._layout, self._admits, tree = table.layout, table.admits, table.tree
        self._since: MutableMapping[ImageId, int] = pager.scratch.mapping()
        self._since.update((one.image.id, one.start) for one in tree.tree_pages if one.end > pager.now > 0)
        self._unknown_until = tree.unknown_until
        self.complete = True
        """No page or cell of the table was unreadable, so a row that was not given does not exist."""

    def __iter__(self) -> Iterator[DecodedRow]:
        """Rows that were carved from damaged pages come last, but for those that are stale copies of live ones."""
        carved: MutableMapping[object, DecodedRow] = self._pager.scratch.mapping()
        for row in self._walk():
            if row.status == LIVE:
                yield row
            else:
                carved.setdefault((row.rowid, row.values), row)
        for row in self._walk(search=False) if carved else ():
            if row.status == LIVE:
                carved.pop((row.rowid, row.values), None)
        yield from carved.values()

    def _walk(self, *, search: bool = True) -> Iterator[DecodedRow]:
        pager, layout = self._pager, self._layout
        for linked in walk(pager, layout.root, layout.without_rowid, str(layout.name)) if layout.root else ():
            if linked and linked.readable and (page := linked.page).image.id not in pager.shared:
                cells = page.cells(pager.usable)[0]
                sound = is_consistent(page, cells, pager.usable) and in_range(cells, linked.rowids)
                if sound and len(rows := list(self._rows(page, cells))) == len(cells):
                    yield from rows
                    continue
            self.complete = False
            if linked:
                yield from self._damaged_rows(linked, search=search)

    def _damaged_rows(self, linked: LinkedPage, *, search: bool) -> Iterator[DecodedRow]:
        """A row is live only if the page lists it and can be this table's."""
        pager, page = self._pager, linked.page
        shared = page.image.id in pager.shared
        listed = listed_cells(page, pager.usable, partial(self._fits if shared else self._is_record, page))
        if len(listed) > 1 and not any(in_range([cell], linked.rowids) for cell in listed):
            yield from self._carved(page, [cell for cell in listed if self._fits(page, cell)], "table inferred")
        else:
            yield from self._rows(page, listed)
        if not search or shared:
            return
        unlisted = self._unlisted(linked, listed)
        yield from self._carved(page, unlisted, "not listed by its damaged page")
        if linked.readable:
            name = self._layout.name
            pager.unlisted.extend((page.image, *span) for span in unlisted_ranges(page, listed + unlisted))
            reason = f"its count, order or places of rows of table {name} disagree with its content"
            if bad := len(page.pointers) - len(listed):
                reason = f"{bad:,} of its {len(page.pointers):,} rows of table {name} cannot be read"
            pager.report_page(page.image, reason + f"; rows carved from it: {len(unlisted):,}" * bool(unlisted))

    def _unlisted(self, linked: LinkedPage, listed: list[Cell]) -> list[Cell]:
        pager, page = self._pager, linked.page
        found = [] if linked.readable else pointed_cells(page, pager.usable, partial(self._fits, page))
        if not linked.readable and page_kind(pager, page.image) in (TABLE_INTERIOR, INDEX_INTERIOR):
            return found  # Links have overwritten the ends of any cells that it had as a leaf.
        for start, end in list(unlisted_ranges(page, listed + found)):
            if pager.may_search(end - start):
                found += cells_between(page, start, end, pager.usable, partial(self._is_unlisted_row, linked, end))
        return found

    def _carved(self, page: BTreePage, cells: list[Cell], note: str) -> Iterator[DecodedRow]:
        for row in self._rows(page, cells):
            copies = tuple(RowCopy(copy.spans, f"{copy.where}, {note}") for copy in row.copies)
            yield replace(row, status=CARVED, copies=copies, written=None, order=0)

    def _header(self, page: BTreePage, cell: Cell) -> tuple[DecodingPlan, int] | None:
        try:
            return read_header(page.data, cell[3], cell[2])
        except MalformedRecordError:
            return None

    def _is_record(self, page: BTreePage, cell: Cell) -> bool:
        return self._header(page, cell) is not None

    def _fits(self, page: BTreePage, cell: Cell) -> bool:
        header = self._header(page, cell)
        return header is not None and self._admits(classes(header[0].serials))

    def _is_unlisted_row(self, linked: LinkedPage, end: int, cell: Cell) -> bool:
        """Where a page's header is lost, so is the proof that these bytes were not free, and then overwritten."""
        page = linked.page
        if not (header := self._header(page, cell)) or not self._fits(page, cell):
            return False
        body = page.data[header[1] : cell[4]]
        clean, characters = check_texts(header[0], body, self._pager.encoding)
        followed = end - cell[-1] <= MAX_FRAGMENT or any(
            self._fits(page, other) for other in replace(page, pointers=(cell[-1],)).cells(self._pager.usable)[0]
        )
        if linked.readable and followed:
            return True
        return clean == len(body) and (followed or characters >= _LEAST_TEXT)

    def _rows(self, page: BTreePage, cells: list[Cell]) -> Iterator[DecodedRow]:
        """A cell that is no record is left out."""
        pager, layout, image, data = self._pager, self._layout, page.image, page.data
        name, part, base, where = layout.name, image.part, image.offset, image.where
        encoding, order, keyed = pager.encoding, pager.now + 2, layout.keyed
        since = self._since.get(image.id, 0)
        written = since if since > self._unknown_until else None
        for cell in cells:
            at, rowid, size, start, local_end, end = cell
            try:
                if end > local_end:
                    yield self._long_row(page, cell, since)
                    continue
                body = start + data[start]
                plan = plan_for(data[start + 1 : body]) if data[start] < 0x80 else None
                if plan is None or body + plan.size != end:
                    plan, body = read_header(data, start, size)
            except (MalformedRecordError, IndexError):
                continue
            values = layout.arrange(plan.decode(data, body, encoding), rowid)
            copies = (RowCopy((ByteRange(part, base + at, end - at),), where),)
            key = layout.identify(values, rowid) if keyed else rowid
            yield DecodedRow(
                name, rowid, values, (), status=LIVE, copies=copies, order=order, written=written, removed=None, key=key
            )

    def _long_row(self, page: BTreePage, cell: Cell, since: int) -> DecodedRow:
        pager, layout, rowid = self._pager, self._layout, cell[1]
        chain, _ = chain_at(pager, *overflow_of(page, cell), pager.now)
        values, lost, fragments = decode_cell(pager, layout, page, cell, chain.read(pager))
        if not chain.whole:
            pager.report_missing_link(
                page.image, f"the overflow pages of a row of table {layout.name} are missing or broken"
            )
        since = max(since, _last_written(chain))
        copies = (RowCopy((page.image.span(cell[0], cell[-1]), *chain.spans), page.image.where),)
        written = since if since > self._unknown_until else None
        key = layout.identify(values, rowid, lost)
        return DecodedRow(
            layout.name,
            rowid,
            values,
            lost,
            status=LIVE,
            copies=copies,
            order=pager.now + 2,
            written=written,
            removed=None,
            key=key,
            fragments=fragments,
        )


def _last_written(chain: OverflowChain) -> int:
    return max((image.time for image, _ in chain.pieces), default=0)
