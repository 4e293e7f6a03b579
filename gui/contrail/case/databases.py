"""Any SQLite file of the case, row version by row version."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from contrail.case.contents import Contents
from contrail.case.table import EVERY_ROW, Cell, Column, ColumnKind, Query, Row, Table, list_table
from contrail.case.tones import STATUS_TONES, STATUSES
from contrail.case.views import Ref, RefKind
from contrail.model.origin import ContrailError, Origins, Problem, Status

if TYPE_CHECKING:
    from contrail.formats.sqlite import Row as DecodedRow

UNKNOWN_TABLE = "(table unknown)"
_KEPT_OPEN = 3
_BLOB_SHOWN = 48


class RowVersion(Struct, gc=False):
    table: str | None
    status: Status
    row: "DecodedRow"
    columns: tuple[str, ...]
    origins: Origins

    @property
    def lost(self) -> list[str]:
        return [self.columns[number] for number in self.row.lost]


class RowDump(Struct):
    """A row as `contrail-cli sqlite` prints it."""

    table: str | None
    status: Status
    values: Sequence[object]
    lost: tuple[int, ...]
    origins: Origins


def _versions(contents: Contents, file: Ref, about: list[tuple[str, str]], empty: list[str]) -> Iterator[RowVersion]:
    """Every row version. The file's facts and damage are added to `about`, and its tables' names to `empty`."""
    from contrail.readers.database import open_database
    from contrail.readers.reader import Artefact

    main = contents.stored_file(file).file
    wanted = (main.path + "-wal", main.path + "-journal")
    sidecars = [stored.file for stored in contents.indexes[file.source].files.values() if stored.file.path in wanted]
    try:
        with open_database(Artefact(main, {sidecar.name: sidecar for sidecar in sidecars})) as opened:
            for named in opened.rows():
                table, size = opened.tables.get(named.table or ""), len(named.row.values)
                columns = (
                    table.columns
                    if table and len(table.columns) == size
                    else tuple(f"value {n + 1}" for n in range(size))
                )
                yield RowVersion(named.table, named.status, named.row, columns, named.origins)
            problems: list[Problem] = list(opened.problems())
            about += [*opened.facts, *((problem.kind.capitalize(), problem.message) for problem in problems)]
            empty += opened.tables
    except OSError as error:
        raise ContrailError(f"{contents.file(file).path} cannot be read now: {error.strerror}.") from error


def dump_rows(contents: Contents, file: Ref) -> Iterator[RowDump]:
    """Streams. In a blob, the bytes of a secret are written as `xx`."""
    for version in _versions(contents, file, [], []):
        values = [
            {"hex": _hex(contents, value)} if isinstance(value, bytes) else contents.masking.all(value)
            for value in version.row.values
        ]
        name, origins = contents.masking.all((version.table, version.origins))
        yield RowDump(name, version.status, values, version.row.lost, origins)


def _hex(contents: Contents, blob: bytes) -> str:
    text = blob.hex()
    for start, end, _ in contents.masking.byte_spans(blob):
        text = text[: 2 * start] + "xx" * (end - start) + text[2 * end :]
    return text


def _as_text(blob: bytes) -> str | None:
    """A blob that is plainly text, as WebKit's values are."""
    for codec in ("utf-8", "utf-16-le"):
        try:
            text = blob.decode(codec)
        except UnicodeDecodeError:
            continue
        sample = "".join(text[:200].split())
        if sample.isprintable() and 2 * sum(character.isascii() for character in sample) > len(sample):
            return text
    return None


class DatabaseView:
    def __init__(self, contents: Contents, file: Ref) -> None:
        self._contents = contents
        self._file = file
        about: list[tuple[str, str]] = []
        names: list[str] = []
        self.rows = list(_versions(contents, file, about, names))
        """Unmasked: for this package only."""
        self._by_table: defaultdict[str, list[int]] = defaultdict(list, {contents.mask(name): [] for name in names})
        for number, version in enumerate(self.rows):
            self._by_table[contents.mask(version.table or UNKNOWN_TABLE)].append(number)
        self.facts = contents.masking.all(tuple(about))
        live = {
            name: sum(self.rows[n].status is Status.LIVE for n in numbers) for name, numbers in self._by_table.items()
        }
        self.tables = tuple(
            (name, live[name], len(numbers) - live[name]) for name, numbers in sorted(self._by_table.items())
        )
        """Each table's name, its live rows and its other versions."""
        self._shown: tuple[list[int], list[Column], list[Row]] | None = None

    def table(self, name: str, query: Query = EVERY_ROW) -> Table:
        numbers = self._by_table.get(name, [])
        if (shown := self._shown) is None or shown[0] is not numbers:
            shown = self._shown = (numbers, *self._lay_out(numbers))
        return list_table(shown[1], shown[2], query)

    def history(self, row: Ref) -> Table:
        key = self.rows[row.position].row.key
        numbers = [
            n
            for n in self._by_table[self.table_of(row)]
            if n == row.position or (key is not None and self.rows[n].row.key == key)
        ]
        return list_table(
            *self._lay_out(sorted(numbers, key=lambda n: (self.rows[n].status is Status.LIVE, self.rows[n].row.order)))
        )

    def table_of(self, row: Ref) -> str:
        return self._contents.mask(self.rows[row.position].table or UNKNOWN_TABLE)

    def text_of(self, number: int) -> str:
        version = self.rows[number]
        return "\n".join(
            f"{column}: {self._value(version, at, whole=True)}" for at, column in enumerate(version.columns)
        )

    def _lay_out(self, numbers: list[int]) -> tuple[list[Column], list[Row]]:
        own = max((self.rows[number].columns for number in numbers), key=len, default=())
        rows = [self._row(number, len(own)) for number in numbers]
        columns = [
            Column("Status", choices=STATUSES),
            Column("Written", ColumnKind.NUMBER),
            Column("Removed", ColumnKind.NUMBER),
        ]
        for at, name in enumerate(own, len(columns)):
            texts = [len(cell) for row in rows[:200] if isinstance(cell := row.cells[at], str)]
            title = self._contents.masking.line(name, 60)
            title += " (column)" * any(title == column.title for column in columns)
            columns.append(Column(title, ColumnKind.NAME if max(texts, default=0) > 16 else ColumnKind.WORD))
        return columns, rows

    def _row(self, number: int, width: int) -> Row:
        version = self.rows[number]
        values = (self._value(version, at) for at in range(len(version.columns)))
        cells: list[Cell] = [
            self._contents.masking.line(value) if isinstance(value, str) else value for value in values
        ]
        cells += [None] * (width - len(cells))
        ref = Ref(RefKind.ROW, self._file.source, self._file.id, number)
        return Row(
            ref, (version.status.value, version.row.written, version.row.removed, *cells), STATUS_TONES[version.status]
        )

    def _value(self, version: RowVersion, at: int, *, whole: bool = False) -> str | int | float | None:
        value = version.row.values[at]
        if at in version.row.lost:
            start = version.row.fragments.get(at)
            return f"(partly lost) {start}…" if start else "(lost)"
        if not isinstance(value, bytes):
            return "NULL" if value is None and whole else value
        return (
            _as_text(value) or f"[{len(value):,} bytes] {_hex(self._contents, value)[: None if whole else _BLOB_SHOWN]}"
        )


def database(contents: Contents, file: Ref) -> DatabaseView:
    """The database of a file's or a row's ref."""
    key = Ref(RefKind.FILE, file.source, file.id)
    view = contents.databases.get(key) or DatabaseView(contents, key)
    contents.databases = dict(
        [*(entry for entry in contents.databases.items() if entry[0] != key), (key, view)][-_KEPT_OPEN:]
    )
    return view
