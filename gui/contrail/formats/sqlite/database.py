"""One database with its write-ahead log and journal."""

from collections.abc import Collection, Iterator

from contrail.formats.sqlite.layout import Layout
from contrail.formats.sqlite.live import live_rows
from contrail.formats.sqlite.pager import Pager
from contrail.formats.sqlite.results import Buffer, Row, Span, Table
from contrail.formats.sqlite.schema import parse_table

_MASTER = "CREATE TABLE sqlite_master(type text, name text, tbl_name text, rootpage int, sql text)"


class Database:
    def __init__(self, main: Buffer, wal: Buffer | None = None, journal: Buffer | None = None) -> None:
        self._pager = Pager(main, wal or b"", journal or b"")
        self.damage = self._pager.damage
        self.facts = self._pager.header.facts() if self._pager.header else []
        self.wal_mode = bool(self._pager.header and self._pager.header.wal_mode)
        self._layouts = []
        self.tables: dict[str, Table] = {}
        for row in live_rows(self._pager, Layout("sqlite_master", parse_table(_MASTER), _MASTER, 1)):
            match row.values:
                case ("table", str(name), _, int(root), str(sql)) if root and (definition := parse_table(sql)):
                    self._layouts.append(Layout(name, definition, sql, root))
                    self.tables[name] = Table(name, definition.names, sql, False)

    def rows(self, tables: Collection[str] | None = None) -> Iterator[Row]:
        for layout in self._layouts:
            if tables is None or layout.name in tables:
                yield from live_rows(self._pager, layout)

    def free_text(self) -> Iterator[tuple[Span, str]]:
        return iter(())
