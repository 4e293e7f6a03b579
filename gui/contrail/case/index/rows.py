"""Between the rows of an index and the terms of a case."""

import sqlite3
from typing import Any

from contrail.case.index.schema import COMMON, LISTS, Type, micros
from contrail.case.views import Period, Ref, RefKind

_ROWS_AT_ONCE = 50


def insert_rows(database: sqlite3.Connection, name: str, values: list[Any]) -> None:
    """Add to a list, given the values of one row after another. Many rows to a statement take less time."""
    width = len(f"{COMMON}, {LISTS[name]}".split(","))
    row = f"({','.join('?' * width)})"
    done = 0
    for rows in (_ROWS_AT_ONCE, 1):
        step = rows * width
        starts = range(done, len(values) - step + 1, step)
        database.executemany(
            f"INSERT INTO {name} VALUES {','.join([row] * rows)}", (values[at : at + step] for at in starts)
        )
        done += len(starts) * step


def ref_to(source: int, session: int, kind: int, position: int, pointer: int) -> Ref:
    """The ref of what a row of the index lists."""
    if kind == Type.ITEM:
        return Ref(RefKind.ITEM, source, session, position)
    return Ref(Type(kind).ref_kind, source, pointer)


def in_period(period: Period) -> str:
    """The SQL condition for a period."""
    bounds = [f"time {sign} {micros(moment)}" for sign, moment in zip((">=", "<="), period, strict=True) if moment]
    return " AND ".join(bounds) or "1"
