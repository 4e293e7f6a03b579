"""Gives readers the rows of a SQLite file by column name, with their origins."""

import mmap
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from msgspec import Struct

from contrail.clients.shared.reader import Artefact
from contrail.evidence.files import EvidenceFile
from contrail.formats.sqlite import Buffer, ByteRange, Database, DecodedRow, Part, TableSchema, Value
from contrail.model.origin import Origin, Origins, Problem, Status
from contrail.model.records import Text
from contrail.scratch import IN_MEMORY, Scratch

MAP_FROM = 4 * 2**20
"""Smaller files are read whole."""
FORGET_FROM = 128 * 2**20
_REGION = 2 * 2**20
"""Linux can map this much for one byte that is read."""
_REGIONS_KEPT, _FEW_REGIONS = 32, 3
SQLITE_HEADER = b"SQLite format 3\0"
_WAL_HEADERS = (b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
_NOTHING = frozenset[str]()
_STATUSES = {status.value: status for status in Status}


class NamedRow(Struct, eq=False, gc=False):
    """One version of one row. Ask for its origins while the database is open."""

    _store: "StoreFile"
    _places: dict[str, int]
    row: DecodedRow
    table: str | None
    status: Status
    order: int
    _origins: Origins | None = None

    @property
    def columns(self) -> Collection[str]:
        return self._places

    @property
    def lost(self) -> frozenset[str]:
        lost = self.row.lost
        return frozenset(name for name, place in self._places.items() if place in lost) if lost else _NOTHING

    def get(self, column: str) -> Value:
        """None if the column is absent or its value is lost."""
        place = self._places.get(column)
        return None if place is None else self.row.values[place]

    def text(self, column: str) -> str | None:
        """The value, if it is a text."""
        place = self._places.get(column)
        return value if place is not None and type(value := self.row.values[place]) is str else None

    def fragment(self, column: str) -> str | None:
        """The surviving start of a lost text."""
        return self.row.fragments.get(self._places.get(column, -1))

    def items(self) -> list[tuple[str, Value]]:
        return list(zip(self._places, self.row.values, strict=True))

    @property
    def origins(self) -> Origins:
        """Each copy's cell, followed by its overflow pieces. The best copy is first."""
        if self._origins is None:
            self._origins = tuple(self._cite())
        return self._origins

    def _cite(self) -> list[Origin]:
        row, cite = self.row, self._store.cite
        name = f"table {row.table}" if row.table is not None else "table unknown"
        if row.rowid is not None:
            name = f"{name}, row {row.rowid}"
        history = _history(row)
        origins: list[Origin] = []
        cited: set[ByteRange] = set()
        for copy in row.copies:
            cell, *pieces = copy.spans
            origins.append(cite(cell, f"{copy.where}, {name}{history}"))
            for number, span in enumerate(pieces, 1) if pieces else ():
                if span not in cited:  # Copies of a cell share its overflow pages.
                    cited.add(span)
                    origins.append(cite(span, f"overflow piece {number} of {copy.where}, {name}"))
        return origins


class StoreFile:
    """An open database."""

    def __init__(
        self,
        files: dict[Part, EvidenceFile],
        data: dict[Part, Buffer],
        expected: Mapping[str, str] | None = None,
        scratch: Scratch = IN_MEMORY,
    ) -> None:
        self._files = files
        self._data = data
        main, wal, journal = (data.get(part, b"") for part in Part)
        self._database = Database(main, wal, journal, expected, scratch)

    @property
    def tables(self) -> dict[str, TableSchema]:
        return self._database.tables

    @property
    def facts(self) -> list[tuple[str, str]]:
        return self._database.facts

    def rows(self, tables: Collection[str] | None = None, unwanted: Collection[str] = ()) -> Iterator[NamedRow]:
        """Every version of every row, table by table. Rows of no known table come only when no tables are named."""
        table: str | None = None
        places: dict[str, int] = {}
        for row in self._database.rows(tables, unwanted):
            if row.table != table or len(row.values) != len(places):
                table, places = row.table, self._places(row)
            yield NamedRow(self, places, row, row.table, _STATUSES[row.status], row.order)

    def free_text(self) -> Iterator[Text]:
        """Readable text in free space that belongs to no row."""
        for span, text in self._database.free_text():
            yield Text("free space", text, (self.cite(span, "free space"),), status=Status.CARVED)

    def problems(self) -> Iterator[Problem]:
        """Call this last: damage is found as the rows are read."""
        for part, damage in self._database.damage:
            if part not in self._files:
                continue
            span = ByteRange(part, damage.start, damage.end - damage.start)
            origin = self.cite(span, f"bytes {damage.start:,} to {damage.end:,}") if span.length else None
            yield self._files[part].damage(damage.reason, origin)
        if Part.MAIN not in self._files:
            log = self._files[Part.WAL]
            yield log.gap(
                "the database of this write-ahead log is missing, so only the pages in the log were read",
                f"Collect {log.name.removesuffix('-wal')} together with the log, without opening either.",
            )
        elif self._database.wal_mode and Part.WAL not in self._files and not self.tables:
            file = self._files[Part.MAIN]
            yield file.gap(
                "the database has no tables, and its write-ahead log, which would hold them, was not collected",
                f"Collect {file.name}-wal together with the database, without opening either.",
            )

    def read(self, span: ByteRange) -> bytes:
        return self._data[span.part][span.offset : span.offset + span.length]

    def cite(self, span: ByteRange, where: str) -> Origin:
        return self._files[span.part].origin(span.offset, self.read(span), where)

    def _places(self, row: DecodedRow) -> dict[str, int]:
        """A value that no definition names is called by its position."""
        names = self.tables[row.table].columns if row.table in self.tables else ()
        places: dict[str, int] = {}
        for place in range(len(row.values)):
            name = names[place] if place < len(names) else f"column {place + 1}"
            while name in places:
                name += "'"
            places[name] = place
        return places


def is_database(artefact: Artefact) -> bool:
    """For a file whose name leaves it in doubt."""
    if artefact.companions:
        return True
    with artefact.file.open() as stream:
        head = stream.read(len(SQLITE_HEADER))
    return head == SQLITE_HEADER if artefact.database == artefact.file.name else head.startswith(_WAL_HEADERS)


@contextmanager
def open_database(
    artefact: Artefact, expected: Mapping[str, str] | None = None, *, forgetful: bool = False
) -> Iterator[StoreFile]:
    """Open a database with its sidecars. Maps are closed on leaving, because Windows cannot delete a mapped file.

    A large `forgetful` one is decoded with its tables on disk, which takes up to twice as long.
    """
    found = {Part.MAIN: artefact.file, Part.WAL: artefact.sidecar("-wal"), Part.JOURNAL: artefact.sidecar("-journal")}
    if artefact.database != artefact.file.name:
        found = {Part.WAL: artefact.file}
    files = {part: file for part, file in found.items() if file}
    with ExitStack() as stack:
        data = {part: load_file(file, stack, forgetful=forgetful) for part, file in files.items()}
        on_disk = forgetful and any(file.size >= MAP_FROM for file in files.values())
        yield StoreFile(files, data, expected, artefact.scratch if on_disk else IN_MEMORY)


class _ForgetfulMap(mmap.mmap):
    """Gives its pages back now and then, so that a huge database does not stay in memory as it is read."""

    regions: set[int]
    limit: int

    def __getitem__(self, where: Any) -> Any:
        found = super().__getitem__(where)
        self.regions.add(((where.start or 0) if type(where) is slice else where) // _REGION)
        is_large = type(found) is bytes and len(found) > _REGION
        if (is_large or len(self.regions) > self.limit) and (advice := getattr(mmap, "MADV_DONTNEED", None)):
            self.regions.clear()
            self.madvise(advice)  # Windows has no such call, and trims a process by itself.
        return found


def load_file(file: EvidenceFile, stack: ExitStack, *, forgetful: bool = False) -> Buffer:
    """A large file is mapped until `stack` closes. A `forgetful` map is slower, and keeps little in memory."""
    if file.size < MAP_FROM:
        return file.read()
    with file.open() as stream:
        try:
            if not forgetful and file.size < FORGET_FROM:
                return stack.enter_context(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
            mapped = _ForgetfulMap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            mapped.regions, mapped.limit = set(), _FEW_REGIONS if forgetful else _REGIONS_KEPT
            return stack.enter_context(mapped)
        except (OSError, ValueError):  # Some mounted images cannot be mapped.
            return file.read()


def _history(row: DecodedRow) -> str:
    if row.written is None and row.removed is None:
        return ""
    events = [f"written in commit {row.written}"] if row.written is not None else []
    if row.removed is not None:
        events.append(f"gone in commit {row.removed}")
    return "; " + ", ".join(events)
