"""Makes the rows by which panes sort and filter records."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from contrail.index.schema import COLUMNS, LIST_TABLES, LISTS, Listed, RecordType, micros
from contrail.index.texts import headline, kind_of, meaning_of, status_of
from contrail.model.action import Action, ActionKind
from contrail.model.labels import plain_outcome, time_meaning
from contrail.model.records import Fact, Text, WebEntry
from contrail.model.transcript import Item
from contrail.model.values import sanitise

SHOWN = 240
"""How much of a text a list shows, and so how much of it a filter sees."""
_COMMAND = 4000
_CHUNK = 5000
_SETTINGS = "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"
_ROWS_AT_ONCE = 50
_ITEM, _WRITE = int(RecordType.ITEM), ActionKind.WRITE
_TYPES = {Item: RecordType.ITEM, Fact: RecordType.FACT, WebEntry: RecordType.WEB, Text: RecordType.TEXT}


def type_of(record: Listed) -> RecordType:
    return _TYPES[type(record)]


def _words(item: Item, *, of_deleted: bool) -> tuple[str, str, str, str]:
    return headline(item)[0], kind_of(item), time_meaning(item.time_meaning), status_of(item, of_deleted=of_deleted)


class ListWriter:
    """Writes rows to a database of its own, in chunks, so that no step holds them all."""

    def __init__(self, path: Path, home: int) -> None:
        self._database = connect_for_writing(path)
        self.home = home
        self._words: dict[object, tuple[str, str, str, str]] = {}
        """`_words`, by all that it reads of an item."""
        self._rows: defaultdict[str, list[Any]] = defaultdict(list)
        """For each list, the values of its rows, one row after another."""

    def item(
        self, session: int, position: int, pointer: int, item: Item, action: Action | None, *, deleted: bool
    ) -> None:
        rows, call = self._rows, item.call
        common = (self.home, session, _ITEM, position, pointer, micros(item.time))
        if item.time:
            traits = item.kind, item.label, item.role, item.removal, bool(item.text), item.status, item.time_meaning
            key = (*traits, deleted, item.author, call and (call.tool, call.outcome, call.outcome_basis, call.stopped))
            lead, kind, meaning, status = self._words.get(key) or self._words.setdefault(
                key, _words(item, of_deleted=deleted)
            )
            rows["timeline"] += (*common, kind, lead + item.text[:SHOWN], meaning, status)
        if action and call:
            flags = ", ".join([flag.name for flag in action.flags]) if action.flags else ""
            target, refusal = action.target[:_COMMAND], call.refusal[:SHOWN]
            outcome, decider = plain_outcome(call), call.decided_by and str(call.decided_by)
            rows["actions"] += (*common, str(action.kind), target, outcome, call.exit_code, decider, flags, refusal)
            if action.kind is _WRITE:
                for path in action.paths:
                    rows["changes"] += (*common, path, call.tool, outcome)
        elif item.checkpoint:
            for change in item.checkpoint.changed or ():
                rows["changes"] += (*common, change.path, f"checkpoint: {change.change}", "")
        if len(rows["timeline"]) >= _CHUNK or len(rows["actions"]) >= _CHUNK:
            self._spill()

    def about_item(self, name: str, session: int, position: int, pointer: int, item: Item, own: Sequence[Any]) -> None:
        """A row of another list, given its own columns."""
        self._rows[name] += (self.home, session, _ITEM, position, pointer, micros(item.time), *own)
        if len(self._rows[name]) >= _CHUNK:
            self._spill()

    def record(self, session: int, pointer: int, record: Fact | WebEntry | Text, *, deleted: bool) -> None:
        status = status_of(record, of_deleted=deleted)
        common = (self.home, session, type_of(record), -1, pointer, micros(record.time))
        own: tuple[object, ...]
        if isinstance(record, Fact):
            own = (
                record.topic,
                record.kind,
                headline(record)[1][:SHOWN],
                status,
                record.remnant,
                "",
                record.role,
            )
            if record.path:
                self._rows["changes"] += (*common, record.path, record.kind, "")
        elif isinstance(record, WebEntry):
            own = (record.store, record.key, (record.value or "")[:SHOWN], record.status, False, record.origin, "")
        else:
            own = ("", record.label, "", record.status, False, "", record.role)
        self._rows["records"] += common + own
        if record.time and not isinstance(record, Text):
            lead, text = headline(record)
            self._rows["timeline"] += (
                *common,
                kind_of(record),
                lead + text[:SHOWN],
                time_meaning(meaning_of(record)),
                status,
            )
        if len(self._rows["records"]) >= _CHUNK:
            self._spill()

    def finish(self) -> None:
        self._spill()
        self._database.commit()

    def close(self) -> None:
        self._database.close()

    def _spill(self) -> None:
        for name, values in self._rows.items():
            insert_rows(self._database, name, values)
        self._rows.clear()


def connect_for_writing(path: Path) -> sqlite3.Connection:
    """A new database with empty lists. It has no journal, since an index that fails is thrown away."""
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript(f"{_SETTINGS} BEGIN; {LIST_TABLES}")
    return database


def insert_rows(database: sqlite3.Connection, name: str, values: list[Any]) -> None:
    """Add to a list, given the values of one row after another. Many rows to a statement take less time.

    So do plain texts and numbers: a member of an enum takes twenty times as long.
    """
    width = len(COLUMNS[name])
    row = f"({','.join('?' * width)})"
    done = 0
    for rows in (_ROWS_AT_ONCE, 1):
        step, sql = rows * width, f"INSERT INTO {name} VALUES {','.join([row] * rows)}"
        while len(some := values[done : done + step]) == step:
            try:
                database.execute(sql, some)
            except (UnicodeEncodeError, OverflowError):
                database.execute(sql, sanitise(some))
            done += step


def move_rows(path: Path, database: sqlite3.Connection) -> None:
    """Add the lists of another database to this one's, and remove its file."""
    database.commit()
    database.execute("ATTACH CAST(? AS TEXT) AS part", [os.fsencode(path)])  # The name need not be valid Unicode.
    for name in LISTS:
        database.execute(f"INSERT INTO main.{name} SELECT * FROM part.{name}")
    database.execute("DETACH part")
    database.execute("BEGIN")
    with suppress(OSError):  # A virus scanner may have it open.
        path.unlink()
