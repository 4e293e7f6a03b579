"""The decoder's results: rows, their copies and tables."""

from enum import StrEnum
from mmap import mmap

from msgspec import Struct, field

Buffer = bytes | mmap
Value = int | float | str | bytes | None

LIVE, SUPERSEDED, DELETED, CARVED = "live", "superseded", "deleted", "carved"


class Part(StrEnum):
    """The files that make up one database."""

    MAIN = "main"
    WAL = "wal"
    JOURNAL = "journal"


class ByteRange(Struct, frozen=True, gc=False):
    """A range of bytes in one of a database's files."""

    part: Part
    offset: int
    length: int


class RowCopy(Struct, frozen=True, gc=False):
    """One place that holds a row: the cell first, then its overflow pieces."""

    spans: tuple[ByteRange, ...]
    where: str


class DecodedRow(Struct, frozen=True, gc=False):
    """One version of one row, however many copies of it survive."""

    table: str | None
    rowid: int | None
    values: tuple[Value, ...]
    """In column order, with a rowid alias filled in. None where lost."""
    lost: tuple[int, ...]
    status: str
    copies: tuple[RowCopy, ...]
    """The best copy is first."""
    order: int
    """Higher for the newer versions of a row."""
    written: int | None
    """The WAL commit that wrote this version, counted from 1."""
    removed: int | None
    """The WAL commit that deleted or replaced it."""
    key: object
    """Shared by the versions of one row: the declared primary key, or else the rowid. None if lost."""
    fragments: dict[int, str] = field(default_factory=dict)
    """The surviving start of each lost text, by column."""


class TableSchema(Struct, frozen=True):
    """A table's name and definition."""

    name: str
    columns: tuple[str, ...]
    """The stored columns: a virtual generated column is left out."""
    sql: str
    dropped: bool
