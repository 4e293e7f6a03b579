"""One database with its write-ahead log and journal."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from contrail.formats.damage import Damage
from contrail.formats.sqlite.catalogue import MASTER, Catalogue
from contrail.formats.sqlite.freetext import free_text
from contrail.formats.sqlite.layout import TableLayout
from contrail.formats.sqlite.page_scan import PageScan
from contrail.formats.sqlite.pager import Pager
from contrail.formats.sqlite.recovery import TableRecovery
from contrail.formats.sqlite.results import Buffer, ByteRange, DecodedRow, Part, TableSchema
from contrail.formats.sqlite.signatures import TableSignature
from contrail.formats.sqlite.versions import Settled
from contrail.scratch import IN_MEMORY, Scratch


class Database:
    """A database with its log and journal. It reads whatever the bytes allow, and never raises because of them."""

    def __init__(
        self,
        main: Buffer,
        wal: Buffer | None = None,
        journal: Buffer | None = None,
        expected: Mapping[str, str] | None = None,
        scratch: Scratch = IN_MEMORY,
    ) -> None:
        """`expected` has the usual columns of some tables, as in SQL. They stand in for definitions that are lost.

        `main` can also be loose pages of a database, one after another in any order. If `scratch` is on disk, memory
        holds only the schema, and one row or one page with its copies.
        """
        self._pager = Pager(main, b"" if wal is None else wal, b"" if journal is None else journal, scratch)
        self._catalogue = Catalogue(self._pager, expected or {})
        self.damage: list[tuple[Part, Damage]] = self._pager.damage
        """It grows as rows are read."""
        self.wal_mode = bool(self._pager.header and self._pager.header.wal_mode)
        self.tables = {
            name: self._describe(name, signature.layout) for name, signature in self._catalogue.tables.items()
        }
        """Live tables, then dropped ones. Virtual tables have no rows of their own, and are left out."""

    @property
    def facts(self) -> list[tuple[str, str]]:
        """What the header, the log and the journal say of themselves."""
        pager = self._pager
        facts = pager.header.facts() if pager.header else [("Header", "not valid")]
        if len(pager.files[Part.WAL]):
            facts += [
                ("WAL commits", f"{pager.now:,}"),
                ("WAL frames in those commits", f"{len(pager.wal.committed):,}"),
                ("WAL frames not applied", f"{len(pager.wal.unapplied):,}"),
                (
                    "WAL frames with an older salt",
                    f"{sum(1 for use in pager.wal.older for _ in pager.wal.older.of(use)):,}",
                ),
                ("WAL checkpoint sequence", f"{pager.wal.checkpoints:,}"),
            ]
        if len(pager.files[Part.JOURNAL]):
            facts += [
                ("Journal pages rolled back", f"{len(pager.journal.hot):,}"),
                ("Journal pages of other transactions", f"{len(pager.journal.older):,}"),
            ]
        return facts

    def rows(self, tables: Collection[str] | None = None, unwanted: Collection[str] = ()) -> Iterator[DecodedRow]:
        """Every version of every row, table by table, the live rows of each first.

        Rows of no known table come last, and only if `tables` is None. Those of `sqlite_master` come only by name.
        An `unwanted` table is passed over, unless its rows are needed to account for cells of uncertain table.
        """
        pager, catalogue = self._pager, self._catalogue
        settled: Settled = pager.scratch.mapping()
        pager.allow()
        for name, signature in {MASTER: catalogue.master, **catalogue.tables}.items():
            if name != MASTER if tables is None else name in tables:
                scan = self._scan
                if name in unwanted and not any(orphan.tentative for orphan in scan.orphans(signature)):
                    continue
                recovery = TableRecovery(pager, signature, settled)
                recovery.add_orphans(scan.orphans(signature), scan.overflow)
                yield from recovery.rows(catalogue.complete)
        if tables is None:
            recovery = TableRecovery(pager, TableSignature(pager, TableLayout(None, None)), settled)
            recovery.add_orphans(self._scan.orphans(None), self._scan.overflow)
            yield from recovery.rows()

    def free_text(self) -> Iterator[tuple[ByteRange, str]]:
        """Runs of readable text in free space and old frames that no row of a known table explains."""
        scan = self._scan
        self._pager.allow()
        return free_text(self._pager, scan)

    @cached_property
    def _scan(self) -> PageScan:
        self._pager.allow()
        scan = PageScan(self._pager, self._catalogue.signatures(), self._pager.images())
        if self._catalogue.complete:
            scan.report_page_use()
        return scan

    def _describe(self, name: str, layout: TableLayout) -> TableSchema:
        columns = tuple(column.name for column in layout.columns)
        return TableSchema(name, columns, layout.sql, not layout.root and self._catalogue.complete)
