"""Writes the rows of an index's lists."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from contrail.case.index.schema import COLUMNS, LIST_TABLES, LISTS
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
    width = len(COLUMNS[name])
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
    database.execute("ATTACH CAST(? AS TEXT) AS part", [os.fsencode(path)])  # The name need not be valid Unicode.
    for name in LISTS:
        database.execute(f"INSERT INTO main.{name} SELECT * FROM part.{name}")
    database.execute("DETACH part")
    database.execute("BEGIN")
    with suppress(OSError):  # A virus scanner may have it open.
        path.unlink()
