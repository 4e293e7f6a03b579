"""What the readers of SQLite files share: giving rows a meaning table by table, and keeping the rest as text."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime

from contrail.model.origin import Status
from contrail.model.records import Fact, Mention, Record, Store, Text, Topic
from contrail.model.times import from_epoch, parse_time
from contrail.model.values import UUID
from contrail.readers.database import NamedRow, open_database
from contrail.readers.reader import Artefact

Meaning = Callable[[NamedRow], Iterable[Record]]
_UUID = re.compile(UUID)
_FULL_TEXT_INTERNALS = ("_data", "_idx", "_docsize", "_config")
_MIN_TEXT = 8
_ID_OR_TIME = re.compile(rf"{UUID}|\d{{4}}-\d\d-\d\d[T ][\d:.]+Z?")


def read_rows(
    artefact: Artefact,
    meanings: Mapping[str, Meaning],
    *,
    store: Store | None = None,
    session_id: str | None = None,
    finish: Callable[[], Iterable[Record]] = tuple,
) -> Iterator[Record]:
    """Every version of every row, the text in free space, and the damage.

    `finish` gives what depends on several rows, while they can still be cited.
    """
    with open_database(artefact) as database:
        indexes = [name for name, table in database.tables.items() if "VIRTUAL TABLE" in table.sql.upper()]
        internal = {name + suffix for name in indexes for suffix in _FULL_TEXT_INTERNALS}
        for row in database.rows():
            if meaning := meanings.get(row.table or ""):
                yield from meaning(row)
            elif row.table not in internal:
                yield from _as_text(row, store, session_id)
        yield from finish()
        yield from database.free_text()
        yield from database.problems()


def session_in(row: NamedRow, column: str = "session_id") -> str | None:
    """A row's session id. A carved one must be well formed, or damage would invent a session."""
    value = row.text(column)
    return value if value and (row.status is not Status.CARVED or _UUID.fullmatch(value)) else None


def time_in(row: NamedRow, column: str) -> datetime | None:
    value = row.get(column)
    return parse_time(value) or from_epoch(value, 1000)


def text_in(row: NamedRow, column: str) -> str | None:
    """A text, or what is left of its start."""
    return row.text(column) or row.fragment(column)


def fields_of(row: NamedRow, columns: Iterable[str] | None = None) -> tuple[tuple[str, str], ...]:
    values = row.items() if columns is None else ((column, row.get(column)) for column in columns)
    fields = tuple((name, str(value)) for name, value in values if isinstance(value, str | int | float) and value != "")
    return (*fields, ("Partly overwritten", "lost: " + ", ".join(sorted(row.lost)))) if row.lost else fields


def row_fact(
    row: NamedRow,
    topic: Topic,
    kind: str,
    text: str,
    store: Store | None,
    session_id: str | None,
    time: str,
    columns: Iterable[str] | None = None,
) -> Fact:
    """A row as a fact, dated by the column `time`, with `columns` (by default all) as its fields."""
    fields, moment = fields_of(row, columns), time_in(row, time)
    return Fact(topic, kind, text, row.origins, store, session_id, fields, moment, f"{row.table}.{time}", row.status)


def row_text(row: NamedRow, session_id: str | None, skip: Collection[str] = ()) -> Iterator[Text]:
    """The texts of a row, for search and secret finding."""
    texts = [(name, value or row.fragment(name)) for name, value in row.items() if name not in skip]
    kept = {name: text for name, text in texts if isinstance(text, str) and len(text) >= _MIN_TEXT}
    if not all(_ID_OR_TIME.fullmatch(text) for text in kept.values()):
        lines = [f"{name}: {text}" for name, text in kept.items()]
        yield Text(f"row of {row.table or 'an unknown table'}", "\n".join(lines), row.origins, session_id, row.status)


def _as_text(row: NamedRow, store: Store | None, session_id: str | None) -> Iterator[Record]:
    named = session_in(row)
    if named and store:
        yield Mention(named, store, row.origins, text="row")
    yield from row_text(row, session_id or named)
