"""One pass over every page image, which finds the cells that are in no tree and gives each a table."""

from collections.abc import Iterable, Iterator, MutableMapping
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from contrail.formats.sqlite.btree import (
    INDEX_INTERIOR,
    INDEX_LEAF,
    TABLE_INTERIOR,
    BTreePage,
    Cell,
    page_kind,
    read_page,
)
from contrail.formats.sqlite.carve import CellCarver
from contrail.formats.sqlite.carved_cell import CarvedCell
from contrail.formats.sqlite.integrity import is_sound_page
from contrail.formats.sqlite.live import overflow_of
from contrail.formats.sqlite.overflow import OverflowPages, OverflowPointer
from contrail.formats.sqlite.pager import CommitState, ImageId, PageImage, Pager
from contrail.formats.sqlite.record import MalformedRecordError, read_header
from contrail.formats.sqlite.signatures import TableSignature, TableSignatures, sample
from contrail.scratch import Appendable, Groups

_LEAST_REGION = 6
_CACHED_REGIONS = 4096


class Orphan(Struct, gc=False):
    """An orphan: a page that is in no b-tree but still points to its cells, or one cell in free space."""

    image: PageImage
    place: str
    """Empty for a page that is not known to be free."""
    cell: CarvedCell | None
    inferred: bool
    """Its table was chosen by the look of its values alone."""
    tentative: bool = False
    """It could belong to other tables too, so it counts here only as a copy of a known row."""


class PageScan:
    """A scan of every page image, which holds the orphans of each table and the free space that is left."""

    def __init__(self, pager: Pager, signatures: TableSignatures, images: Iterable[PageImage]) -> None:
        self._pager, scratch = pager, pager.scratch
        self.signatures = signatures
        self._carver = CellCarver(pager, self.signatures)
        self._carved: dict[tuple[int, bytes, TableSignature | None], list[CarvedCell]] = {}
        self._tables = (None, *signatures.all)
        self._numbers = {table: number for number, table in enumerate(self._tables)}
        """A table stands as its number in all that follows, so that they can be kept on disk."""
        self._in_tree: MutableMapping[ImageId, int] = scratch.mapping()
        self._assigned: MutableMapping[ImageId, int] = scratch.mapping()
        self._hints: MutableMapping[int, int] = scratch.mapping()
        self._hints.update((table.former_root, self._numbers[table]) for table in signatures.all)
        for table in signatures.all:
            for one in table.tree.tree_pages:
                self._in_tree[one.image.id] = self._hints[one.image.number] = self._numbers[table]
        self.overflow = OverflowPages(pager, signatures.all)
        self._orphans: Groups[int, Orphan] = scratch.groups()
        self._unlinked: Appendable[PageImage] = scratch.appendable()
        """The pages of rows that are neither in a tree nor free."""
        self.explained: Groups[ImageId, tuple[int, int]] = scratch.groups()
        """The ranges of free space that rows of known tables account for."""
        self.text_ranges: Appendable[tuple[PageImage, tuple[int, int] | None]] = scratch.appendable()
        """Where text may lie that is no row's: a range of a page, or None for what may be an overflow page."""
        for image in images:
            if image.commit_state is not CommitState.CHECKPOINTED:
                self._scan(image)

    def orphans(self, table: TableSignature | None) -> Iterator[Orphan]:
        return self._orphans.of(self._numbers[table])

    def owner(self, image: PageImage) -> TableSignature | None:
        return self._tables[self._assigned.get(image.id) or self._in_tree.get(image.id, 0)]

    def report_page_use(self) -> None:
        """Report the present pages that two tables share, and the pages of rows that no table and no freelist has."""
        pager = self._pager
        names: MutableMapping[ImageId, str | None] = pager.scratch.mapping()
        for table in self.signatures.all:
            for present in (one.image for one in table.tree.tree_pages if one.end > pager.now):
                if (other := names.setdefault(present.id, table.layout.name)) != table.layout.name:
                    pager.shared[present.id] = None
                    pager.report_page(present, f"it is in both table {other} and table {table.layout.name}")
        count = pager.wal.pages or (pager.header and pager.header.pages) or pager.main_pages
        unused = (
            image
            for image in self._unlinked
            if image.number <= count and pager.is_present(image)
            if (page := read_page(pager, image)) and is_sound_page(page, pager.usable)
        )
        if first := next(unused, None):
            more = f", as are {others:,} more" if (others := sum(1 for _ in unused)) else ""
            pager.report_missing_link(
                first, f"it holds rows, but is in no table and not in the list of free pages{more}"
            )

    def _scan(self, image: PageImage) -> None:
        pager, listed = self._pager, self.overflow.free.get(image.id)
        page = None if listed or image.commit_state is CommitState.CORRUPT else read_page(pager, image)
        if page is None:
            if taken := self.overflow.overwritten(image) or self.overflow.former_trunk(image):
                self._scan_trunk(image, taken)
            else:
                self.text_ranges.append((image, None))
            return
        owner = self.owner(image) or self._assign_table(page, "" if listed is None else "free page")
        if owner is None and not page.is_index:
            self.text_ranges.append((image, (page.gap_start, pager.usable)))
        for region in page.free_regions():
            if self._carve(image, page.data, region, page, owner) and owner:
                self.text_ranges.append((image, region[:2]))

    def _scan_trunk(self, image: PageImage, taken: int) -> None:
        """After its list, a trunk still holds what the page held before."""
        pager = self._pager
        before = pager.at(image.number, image.time - 1) if image.time > 0 else None
        if before and (former := self.owner(before)):
            self._assigned[image.id] = self._numbers[former]
        owner = self.owner(image)
        self._carve(image, pager.read(image), (taken, pager.usable, "freelist trunk"), None, owner or self._hint(image))
        if owner or before is None or page_kind(pager, before) not in (INDEX_LEAF, INDEX_INTERIOR):
            self.text_ranges.append((image, (taken, pager.usable)))

    def _hint(self, image: PageImage) -> TableSignature | None:
        """A table that has or had some version of the page."""
        return self._tables[self._hints.get(image.number, 0)]

    def _assign_table(self, page: BTreePage, place: str) -> TableSignature | None:
        """Find the table of a page that is in no tree."""
        image, hint = page.image, self._hint(page.image)
        if hint and hint.layout.without_rowid != page.is_index:
            hint = None
        if page.is_index and hint is None:
            return None  # An index entry cannot be told from the row of a table without rowids.
        records = [plan.serials for plan, _ in sample(self._pager, page, 4)]
        if not records:
            return hint
        signature, able = self.signatures.choose(records, page.is_index, hint)
        if signature is None and page.is_index:
            return None
        self._add(Orphan(image, place, None, signature is not hint), signature, () if signature else able)
        if not place:
            self._unlinked.append(image)
        if signature:
            self._assigned[image.id] = self._numbers[signature]
        for cell in [] if page.kind == TABLE_INTERIOR else page.cells(self._pager.usable)[0]:
            self._register(listed_pointer(page, cell, signature))
        return signature

    def _carve(
        self,
        image: PageImage,
        data: bytes,
        region: tuple[int, int, str],
        page: BTreePage | None,
        owner: TableSignature | None,
    ) -> bool:
        """Whether the region holds anything but zeros."""
        start, end, place = region[0], min(region[1], len(data)), region[2]
        if data[start:end] == bytes(max(0, end - start)):
            return False
        content = data[start:end].lstrip(b"\0")
        if len(content) < _LEAST_REGION:
            return False
        key = end, sha256(content).digest(), owner
        if key not in self._carved:  # The versions of a page in the log share most of their free space.
            if len(self._carved) >= _CACHED_REGIONS:
                self._carved.clear()
            start = max(start, end - len(content) - 3)
            self._carved[key] = self._carver.carve(data, (start, end), page, owner)
        for cell in self._carved[key]:
            inferred = image.id not in self._in_tree or cell.signature is not owner
            orphan = Orphan(image, place, replace(cell, signature=None, candidates=()), inferred)
            self._add(orphan, cell.signature, cell.candidates)
            self._register(carved_pointer(image, data, cell, cell.signature))
            if cell.signature:
                self.explained.add(image.id, (cell.start, cell.kept))
        return True

    def _add(self, orphan: Orphan, table: TableSignature | None, candidates: Iterable[TableSignature]) -> None:
        self._orphans.add(self._numbers[table], orphan)
        for candidate in candidates:
            self._orphans.add(self._numbers[candidate], replace(orphan, tentative=True))

    def _register(self, pointer: OverflowPointer | None) -> None:
        if pointer:
            self.overflow.register(pointer)


def listed_pointer(page: BTreePage, cell: Cell, signature: TableSignature | None) -> OverflowPointer | None:
    _, _, size, start, local_end, end = cell
    if end == local_end:
        return None
    try:
        plan, body = read_header(page.data[start:local_end], 0, size)
    except MalformedRecordError:
        return None
    return OverflowPointer(
        page.image, *overflow_of(page, cell), page.data[start + body : local_end], plan, signature, True
    )


def carved_pointer(
    image: PageImage, data: bytes, cell: CarvedCell, signature: TableSignature | None
) -> OverflowPointer | None:
    link = cell.overflow(data)
    return OverflowPointer(image, *link, cell.local(data), cell.plan, signature, False) if link else None
