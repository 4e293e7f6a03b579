"""The tables of a database, live and dropped, from every surviving version of its schema."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, MutableMapping

from msgspec.structs import replace

from contrail.formats.sqlite.btree import MAX_DEPTH, TABLE_INTERIOR, read_freelist, read_page
from contrail.formats.sqlite.history import Period, joined, trace
from contrail.formats.sqlite.integrity import walk
from contrail.formats.sqlite.layout import TableLayout
from contrail.formats.sqlite.page_scan import PageScan
from contrail.formats.sqlite.pager import ImageId, PageImage, Pager
from contrail.formats.sqlite.record import FIRST_BLOB
from contrail.formats.sqlite.recovery import TableRecovery
from contrail.formats.sqlite.results import CARVED, LIVE, DecodedRow
from contrail.formats.sqlite.schema import Definition, parse_table
from contrail.formats.sqlite.signatures import TableSignature, TableSignatures, classes, sample

MASTER = "sqlite_master"
MASTER_SQL = (
    f"CREATE TABLE {MASTER}(type TEXT NOT NULL, name TEXT NOT NULL, tbl_name TEXT NOT NULL, rootpage INT, sql TEXT)"
)
MAX_TABLES = 5000


class Catalogue:
    """The schema: every table's definition, signature and pages."""

    def __init__(self, pager: Pager, expected: Mapping[str, str]) -> None:
        self._pager = pager
        self.master = TableSignature(pager, TableLayout(MASTER, parse_table(MASTER_SQL), MASTER_SQL, 1))
        trace(pager, self.master.tree, 1, (0, pager.now + 1), False)
        self.master.fixed[0] = FIRST_BLOB + 1 + 2 * len("table".encode(pager.encoding))
        self.tables: dict[str, TableSignature] = {}
        self._periods: defaultdict[tuple[TableSignature, int], list[Period]] = defaultdict(list)
        self._free = read_freelist(pager, pager.now)
        recovery = self._recover_schema()
        rows = list(recovery.rows())
        self.complete = recovery.live.complete
        """The whole live schema was read, so a table that it lacks was dropped."""
        indexes = (row.values[3] for row in rows if row.status == LIVE and row.values[0] == "index")
        self._index_roots = [root for root in indexes if isinstance(root, int)]
        for row in sorted(rows, key=self._precedence):
            self._add(row)
        for name in () if self.complete else [name for name in expected if name not in self.tables]:
            sql = f"CREATE TABLE {name} ({expected[name]})"
            signature = self._create(TableLayout(name, parse_table(sql), sql))
            signature.least_width = signature.width
        for (signature, root), periods in self._periods.items():
            for period in joined(periods):
                trace(pager, signature.tree, root, period, signature.layout.without_rowid)

    def signatures(self) -> TableSignatures:
        pager = self._pager
        roots = filter(None, (pager.at(root, pager.now) for root in self._index_roots))
        pages = filter(None, (read_page(pager, image) for image in roots))
        entries = {classes(plan.serials) for page in pages for plan, _ in sample(pager, page, 8)}
        return TableSignatures([self.master, *self.tables.values()], entries)

    def _precedence(self, row: DecodedRow) -> tuple[bool, int, int, int]:
        """The newest definition first. Of carved ones, a later table has a higher rowid and a wider one more text."""
        if self.complete or row.status != CARVED:
            return row.status != LIVE, -row.order, 0, 0
        return True, 2**62, -(row.rowid or 0), -len(str(row.values[-1]))

    def _still_stands(self, row: DecodedRow, name: str, root: int, definition: Definition) -> bool:
        """Whether a definition that damage cut off from the schema is that of the rows under its root page.

        A definition that was deleted has lost its rowid to a freeblock's header.
        """
        pager, image = self._pager, self._pager.at(root, self._pager.now)
        if self.complete or pager.loose or row.status != CARVED or row.rowid is None or name in self.tables:
            return False
        if image is None or image.id in self._free or any(one.layout.root == root for one in self.tables.values()):
            return False
        page = read_page(pager, image)
        for _ in range(MAX_DEPTH):
            if page and page.kind == TABLE_INTERIOR:
                page = read_page(pager, child) if (child := pager.at(page.right, pager.now)) else None
        admits = TableSignature(pager, TableLayout(name, definition)).admits
        if page is None or page.is_index != definition.without_rowid:
            return False
        return all(admits(classes(plan.serials)) for plan, _ in sample(pager, page, 8))

    def _recover_schema(self) -> TableRecovery:
        scan = PageScan(self._pager, TableSignatures([self.master]), self._schema_pages())
        recovery = TableRecovery(self._pager, self.master, self._pager.scratch.mapping())
        recovery.add_orphans(scan.orphans(self.master), scan.overflow)
        return recovery

    def _schema_pages(self) -> Iterator[PageImage]:
        """The pages that may hold a definition: in a sound file, no other table's live pages do."""
        pager, tree = self._pager, self.master.tree
        mark = "CREATE TABLE".encode(pager.encoding)
        own: MutableMapping[ImageId, None] = pager.scratch.mapping()
        own.update((one.image.id, None) for one in tree.tree_pages)
        missing = sum(linked is None for linked in walk(pager, 1, False, MASTER))
        sound = not missing and not pager.damage and tree.unknown_until <= pager.now
        for image in pager.images():
            in_use = sound and image.id not in own and image.id not in self._free and pager.is_present(image)
            if not in_use and mark in pager.read(image):
                yield image

    def _add(self, row: DecodedRow) -> None:
        match row.values:
            case ("table", str(name), _, int(root), str(sql)) if root > 0 and name != MASTER:
                pass
            case _:
                return
        live, definition = row.status == LIVE, parse_table(sql)
        if definition and self._still_stands(row, name, root, definition):
            live, row = True, replace(row, status=LIVE)
        if definition is None and live:
            self._report(f"the definition of table {name} cannot be read, so its columns have no names")
        if len(self.tables) >= MAX_TABLES:
            self._report(f"it has more than {MAX_TABLES:,} tables, and the others are not read by name")
        elif definition or live:
            signature = None if live or definition is None else self._successor(name, root, definition)
            signature = signature or self._create(
                TableLayout(self._free_name(name), definition, sql, root if live else 0)
            )
            signature.earlier_widths.add(len(definition.columns) if definition else 0)
            signature.former_root = signature.former_root or root
            if period := self._period(row):
                self._periods[signature, root].append(period)

    def _create(self, layout: TableLayout) -> TableSignature:
        signature = self.tables[str(layout.name)] = TableSignature(self._pager, layout)
        return signature

    def _free_name(self, name: str) -> str:
        """A table that was dropped and made again with other columns keeps its old rows apart."""
        free, count = name, 0
        while free in self.tables:
            count += 1
            free = f"{name} (earlier)" if count == 1 else f"{name} (earlier {count})"
        return free

    def _successor(self, name: str, root: int, old: Definition) -> TableSignature | None:
        """The table that an older definition became by ALTER TABLE, which leaves the rows as they are."""
        for signature in self.tables.values():
            new = signature.layout.definition
            named, rooted = str(signature.layout.name).partition(" (earlier")[0] == name, signature.former_root == root
            if new is None or not (named or rooted) or (new.key, new.without_rowid) != (old.key, old.without_rowid):
                continue
            kept = new.columns[: len(old.columns)]
            if tuple(column.name for column in kept) == old.names:
                return signature
            if named and rooted and [column.type for column in kept] == [column.type for column in old.columns]:
                return signature
        return None

    def _period(self, row: DecodedRow) -> Period | None:
        if row.status == LIVE or row.removed is not None:
            return row.written or 0, row.removed or self._pager.now + 1
        return None

    def _report(self, reason: str) -> None:
        if first := self._pager.at(1, self._pager.now):
            self._pager.report_page(first, reason)
