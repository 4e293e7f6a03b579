"""Every version of every row of one table: from its live pages, its old pages and its orphans."""

from collections.abc import Iterable, Iterator, MutableMapping
from contextlib import suppress

from msgspec.structs import replace

from contrail.formats.sqlite.btree import TABLE_INTERIOR, BTreePage, Cell, OverflowChain, chain_at, read_page
from contrail.formats.sqlite.carved_cell import CarvedCell
from contrail.formats.sqlite.history import TreePage
from contrail.formats.sqlite.layout import Decoded, LostRanges
from contrail.formats.sqlite.live import LiveRows, decode_cell, overflow_of
from contrail.formats.sqlite.overflow import OverflowPages, OverflowPointer
from contrail.formats.sqlite.page_scan import Orphan, carved_pointer, listed_pointer
from contrail.formats.sqlite.pager import CommitState, PageImage, Pager
from contrail.formats.sqlite.record import MalformedRecordError
from contrail.formats.sqlite.results import DecodedRow
from contrail.formats.sqlite.signatures import TableSignature
from contrail.formats.sqlite.versions import CopyLocation, CopyPlace, RowVersions, Settled

_LOCATIONS = {CommitState.EARLIER: CopyLocation.EARLIER, CommitState.UNCOMMITTED: CopyLocation.UNCOMMITTED}


class TableRecovery:
    """The recovery of one table's rows from its present pages, its old pages and its orphans."""

    def __init__(self, pager: Pager, table: TableSignature, settled: Settled) -> None:
        self._pager, self._table, self._layout, self._settled = pager, table, table.layout, settled
        self._known: MutableMapping[object, int] = pager.scratch.mapping()
        """A version's number by the bytes of its cell, so that each is decoded once however many pages hold it."""
        self._chains: MutableMapping[tuple[int, int], tuple[OverflowChain, int, int]] = pager.scratch.mapping()
        self.live = LiveRows(pager, table)
        self._versions = RowVersions(pager, table.layout, table.tree.unknown_until, settled)
        for tree_page in table.tree.tree_pages if pager.now else ():
            self._add_tree_page(tree_page)

    def rows(self, schema_complete: bool = True) -> Iterator[DecodedRow]:
        live, self._known = self.live, {}
        return self._versions.rows(live, lambda: live.complete and (schema_complete or bool(self._layout.root)))

    def add_orphans(self, orphans: Iterable[Orphan], overflow: OverflowPages) -> None:
        for orphan in orphans:
            if orphan.cell is None:
                self._add_page(orphan, overflow)
            elif not self._is_settled(orphan.image, orphan.cell.start):
                self._add_cell(orphan, orphan.cell, overflow)

    def _is_settled(self, image: PageImage, start: int) -> bool:
        """A cell that a known table has taken is not also a row of no table."""
        return self._layout.name is None and (image.id, start) in self._settled

    def _signature(self, orphan: Orphan) -> TableSignature | None:
        return None if orphan.tentative or self._layout.name is None else self._table

    def _cells(self, image: PageImage) -> Iterator[tuple[BTreePage, Cell]]:
        page = read_page(self._pager, image)
        if page and page.kind != TABLE_INTERIOR:
            yield from ((page, cell) for cell in page.cells(self._pager.usable)[0])

    def _version(
        self, page: BTreePage, cell: Cell, chain: OverflowChain | None = None, holes: LostRanges = ()
    ) -> int | None:
        raw = page.data[cell[0] : cell[-1]]
        key = (raw, chain.id) if chain else raw
        if not (version := self._known.get(key)):
            with suppress(MalformedRecordError):
                overflow = chain.read(self._pager) if chain else b""
                decoded = decode_cell(self._pager, self._layout, page, cell, overflow, holes)
                version = self._known[key] = self._versions.add(cell[1], decoded)
        return version

    def _add_tree_page(self, tree_page: TreePage) -> None:
        image, current = tree_page.image, tree_page.end > self._pager.now
        source = CopyPlace(image, image.where, CopyLocation.IN_TREE, (tree_page.start, tree_page.end))
        for page, cell in self._cells(image):
            if cell[-1] > cell[-2]:
                self._add_long(tree_page, page, cell)
            elif not current and (version := self._version(page, cell)):
                self._versions.add_copy(version, source, cell[0], cell[-1])

    def _add_long(self, tree_page: TreePage, page: BTreePage, cell: Cell) -> None:
        """An update of the same size rewrites only the overflow pages that change, so one cell can be many versions."""
        pager, time, link = self._pager, tree_page.start, overflow_of(page, cell)
        while time < tree_page.end:
            chain, since, until = self._chains.get(link, (None, 0, 0))
            if chain is None or not since <= time < until:
                chain, until = chain_at(pager, *link, time)
                self._chains[link] = chain, time, until
            until = min(until, tree_page.end)
            if until <= pager.now and (version := self._version(page, cell, chain)):
                source = CopyPlace(page.image, page.image.where, CopyLocation.IN_TREE, (time, until))
                self._versions.add_copy(version, _with_chain(source, chain), cell[0], cell[-1])
            time = until

    def _add_page(self, orphan: Orphan, overflow: OverflowPages) -> None:
        plain = self._source(orphan, _LOCATIONS.get(orphan.image.commit_state, CopyLocation.NONE))
        for page, cell in self._cells(orphan.image):
            if not self._is_settled(orphan.image, cell[0]):
                chain, holes = _inferred(overflow, listed_pointer(page, cell, self._signature(orphan)))
                if version := self._version(page, cell, chain, holes):
                    self._versions.add_copy(version, _with_inferred(plain, chain), cell[0], cell[-1])

    def _add_cell(self, orphan: Orphan, cell: CarvedCell, overflow: OverflowPages) -> None:
        data = self._pager.read(orphan.image)
        chain, holes = _inferred(overflow, carved_pointer(orphan.image, data, cell, self._signature(orphan)))
        local = cell.local(data)
        key = (cell.rowid, cell.plan.serials, cell.first_lost, local, chain and chain.id)
        if not (version := self._known.get(key)):
            body = local + chain.read(self._pager) if chain else local
            decoded = self._decode(cell, body, [(start + len(local), end + len(local)) for start, end in holes])
            version = self._known[key] = self._versions.add(cell.rowid, decoded)
        source = self._source(orphan, CopyLocation.NONE, ", end overwritten" * (cell.kept < cell.end))
        self._versions.add_copy(version, _with_inferred(source, chain), cell.start, cell.kept)

    def _decode(self, cell: CarvedCell, body: bytes, holes: LostRanges) -> Decoded:
        values, lost, fragments = self._layout.decode(cell.plan, body, cell.rowid, self._pager.encoding, holes)
        if not cell.first_lost:
            return values, lost, fragments
        column = self._layout.stored[0] if self._layout.stored else 0
        if isinstance(text := values[column], str) and text:
            fragments[column] = text
        return (*values[:column], None, *values[column + 1 :]), tuple(sorted({column, *lost})), fragments

    def _source(self, orphan: Orphan, location: CopyLocation, note: str = "") -> CopyPlace:
        where = f"{orphan.image.where}, {orphan.place}" if orphan.place else orphan.image.where
        if orphan.inferred and self._layout.name is not None:
            note += ", table inferred"
        return CopyPlace(orphan.image, where + note, location, tentative=orphan.tentative)


def _inferred(overflow: OverflowPages, pointer: OverflowPointer | None) -> tuple[OverflowChain | None, LostRanges]:
    return overflow.chain(pointer) if pointer else (None, ())


def _with_chain(source: CopyPlace, chain: OverflowChain) -> CopyPlace:
    return replace(source, overflow=chain.spans, chain=chain.id) if chain.pieces else source


def _with_inferred(source: CopyPlace, chain: OverflowChain | None) -> CopyPlace:
    """Nothing proves that an inferred chain is the cell's own, wherever the cell lies."""
    if chain is None or not chain.pieces:
        return source
    location = source.location if source.location is CopyLocation.UNCOMMITTED else CopyLocation.NONE
    return replace(_with_chain(source, chain), where=f"{source.where}, overflow pages inferred", location=location)
