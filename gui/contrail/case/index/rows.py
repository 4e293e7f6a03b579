"""Between the rows of an index and the terms of a case."""

import sqlite3
from pathlib import Path
from typing import Any

from contrail.case.index.schema import COMMON, LIST_TABLES, LISTS, Type, micros
from contrail.case.views import Period, Ref, RefKind
from contrail.model.values import tame

_SETTINGS = "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"
_ROWS_AT_ONCE = 50


def connect_for_writing(path: Path) -> sqlite3.Connection:
    """A new database with empty lists. It has no journal, since an index that fails is thrown away."""
    database = sqlite3.connect(path, isolation_level=None)
    database.executescript(f"{_SETTINGS} BEGIN; {LIST_TABLES}")
    return database


def insert_rows(database: sqlite3.Connection, name: str, values: list[Any]) -> None:
    """Add to a list, given the values of one row after another. Many rows to a statement take less time.

    So do plain texts and numbers: a member of an enum takes twenty times as long.
    """
    width = len(f"{COMMON}, {LISTS[name]}".split(","))
    row = f"({','.join('?' * width)})"
    done = 0
    for rows in (_ROWS_AT_ONCE, 1):
        step, sql = rows * width, f"INSERT INTO {name} VALUES {','.join([row] * rows)}"
        while len(some := values[done : done + step]) == step:
            try:
                database.execute(sql, some)
            except (UnicodeEncodeError, OverflowError):
                database.execute(sql, tame(some))
            done += step


def move_rows(path: Path, database: sqlite3.Connection) -> None:
    """Add the lists of another database to this one's, and remove its file."""
    database.commit()
    database.execute("ATTACH ? AS part", [str(path)])
    for name in LISTS:
        database.execute(f"INSERT INTO main.{name} SELECT * FROM part.{name}")
    database.execute("DETACH part")
    database.execute("BEGIN")
    path.unlink()


def ref_to(source: int, session: int, kind: int, position: int, pointer: int) -> Ref:
    """The ref of what a row of the index lists."""
    if kind == Type.ITEM:
        return Ref(RefKind.ITEM, source, session, position)
    return Ref(Type(kind).ref_kind, source, pointer)


def in_period(period: Period) -> str:
    """The SQL condition for a period."""
    bounds = [f"time {sign} {micros(moment)}" for sign, moment in zip((">=", "<="), period, strict=True) if moment]
    return " AND ".join(bounds) or "1"
