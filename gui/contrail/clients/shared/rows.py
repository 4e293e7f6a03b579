"""What the readers of SQLite files share: giving rows a meaning table by table, and keeping the rest as text."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime

from contrail.clients.shared.database import NamedRow, open_database
from contrail.clients.shared.reader import Artefact, Record
from contrail.formats.sqlite import Value
from contrail.formats.sqlite.fulltext import is_internal
from contrail.model.origin import Status
from contrail.model.records import Fact, Mention, Text, Topic
from contrail.model.times import TimeMeaning, from_epoch, parse_time
from contrail.model.values import UUID

Meaning = Callable[[NamedRow], Iterable[Record]]
_UUID = re.compile(UUID)
_CARVED = Status.CARVED
_MIN_TEXT = 8
_ID_OR_TIME = re.compile(rf"{UUID}|\d{{4}}-\d\d-\d\d[T ][\d:.]+Z?")


def read_rows(
    artefact: Artefact,
    meanings: Mapping[str, Meaning],
    *,
    store: str | None = None,
    session_id: str | None = None,
    finish: Callable[[], Iterable[Record]] = tuple,
    other: Meaning | None = None,
    older: bool = False,
    expected: Mapping[str, str] | None = None,
    forgetful: bool = False,
) -> Iterator[Record]:
    """Every version of every row, the text in free space, and the damage.

    `finish` comes last, with what depends on several rows, which it can still cite. `other` is the meaning of tables
    that have none of their own. An `older` copy of a store has no live rows: what was live in it is superseded.
    `expected` has the columns of tables, for when the schema is lost.
    """
    with open_database(artefact, expected, forgetful=forgetful) as database:
        internal = {name for name, table in database.tables.items() if is_internal(name, table.columns)}
        for row in database.rows(unwanted=internal):
            if older and row.status is Status.LIVE:
                row.status = Status.SUPERSEDED
            if meaning := meanings.get(row.table or "", other):
                yield from meaning(row)
            elif row.table not in internal:
                yield from _as_text(row, store, session_id)
        yield from database.free_text()
        yield from database.problems()
        yield from finish()


def session_in(row: NamedRow, column: str = "session_id") -> str | None:
    """A row's session id. A carved one must be well formed, or damage would invent a session."""
    value = row.text(column)
    if not value or value.startswith("pending-session"):
        return None
    return value if row.status is not _CARVED or _UUID.fullmatch(value) else None


def time_in(row: NamedRow, column: str) -> datetime | None:
    """A number is a time only if it is a recent one, in seconds or milliseconds."""
    value = row.get(column)
    if not isinstance(value, (int, float)):
        return parse_time(value)
    return next((from_epoch(value, scale) for scale in (1, 1000) if 10**9 <= value / scale < 10**10), None)


def _readable(value: Value) -> str | None:
    """SQLite lets any column hold any type. A blob counts if it is UTF-8 text."""
    if not isinstance(value, bytes):
        return None if value is None else str(value)
    try:
        return None if b"\0" in value else value.decode()
    except UnicodeDecodeError:
        return None


def text_in(row: NamedRow, column: str) -> str | None:
    """A value as text, or what is left of its start."""
    value = row.get(column)
    return (value if type(value) is str else _readable(value)) or row.fragment(column)


def fields_of(row: NamedRow, columns: Iterable[str] | None = None) -> tuple[tuple[str, str], ...]:
    names = [name for name, _ in row.items()] if columns is None else columns
    fields = tuple((name, text) for name in names if (text := text_in(row, name)))
    return (*fields, ("Partly overwritten", "lost: " + ", ".join(sorted(row.lost)))) if row.lost else fields


def row_fact(
    row: NamedRow,
    topic: Topic,
    kind: str,
    text: str,
    store: str | None,
    *,
    session_id: str | None,
    time: str,
    columns: Iterable[str] | None = None,
) -> Fact:
    """A row as a fact, dated by the column `time`, with `columns` (by default all) as its fields."""
    fields, moment = fields_of(row, columns), time_in(row, time)
    meaning = TimeMeaning.of_field(f"{row.table}.{time}")
    return Fact(
        topic,
        kind,
        text,
        row.origins,
        store=store,
        session_id=session_id,
        fields=fields,
        time=moment,
        time_meaning=meaning,
        status=row.status,
    )


def row_text(row: NamedRow, session_id: str | None, skip: Collection[str] = ()) -> Iterator[Text]:
    """The texts of a row, for search and secret finding."""
    names = [name for name, value in row.items() if name not in skip and not isinstance(value, int | float)]
    kept = {name: text for name in names if (text := text_in(row, name)) and len(text) >= _MIN_TEXT}
    if not all(_ID_OR_TIME.fullmatch(text) for text in kept.values()):
        lines = [f"{name}: {text}" for name, text in kept.items()]
        yield Text(f"row of {row.table or 'an unknown table'}", "\n".join(lines), row.origins, session_id, row.status)


def _as_text(row: NamedRow, store: str | None, session_id: str | None) -> Iterator[Record]:
    named = session_in(row)
    if named and store:
        yield Mention(named, store, row.origins, text="row", status=row.status)
    yield from row_text(row, session_id or named)
