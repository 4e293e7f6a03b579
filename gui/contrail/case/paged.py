"""Tables over the lists of an index: filtered and sorted in SQL, and decoded and masked a page at a time."""

import heapq
from array import array
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from msgspec import Struct

from contrail.case.contents import Contents
from contrail.case.index.reader import Index
from contrail.case.index.rows import in_period, ref_to
from contrail.case.index.schema import Listed, Type
from contrail.case.table import ANYTHING, Cell, Column, ColumnKind, Query, Row, Table
from contrail.case.views import Ref, RefKind, Scope, Tone

SESSION_NAME = "coalesce((SELECT name FROM sessions WHERE key = session), '')"
_SOURCE_SHIFT = 40
_SHORT, _LONG = 240, 30_000


class Line(Struct):
    """One row of a list, with its record."""

    source: int
    record: Listed
    stored: dict[str, Any]


class Field(Struct, frozen=True):
    column: Column
    sql: str | Callable[[Index], str]
    cell: Callable[[Contents, Line], Cell] | None = None
    """By default, the stored value of `sql`. A text that the index has cut must come from the record instead."""

    def expression(self, index: Index) -> str:
        return self.sql if isinstance(self.sql, str) else self.sql(index)


class Paged(Struct, frozen=True):
    list: str
    fields: tuple[Field, ...]
    order: tuple[str, ...]
    tone: Callable[[Listed], Tone]
    condition: str = "1"


def paged_table(contents: Contents, paged: Paged, scope: Scope, query: Query) -> Table:
    scoped = [(index, f"{where} AND {paged.condition}") for index, where in contents.scoped(scope)]
    streams = [_matching(index, paged, where, query, keyed=len(scoped) > 1) for index, where in scoped]
    ordered = streams[0] if len(streams) == 1 else heapq.merge(*streams, key=_merge_key, reverse=query.descending)
    ids = array("q", (row[0] for row in ordered))
    total = len(ids)
    if query.filters or query.text or any(query.period):
        total = sum(index.query(f"SELECT count(*) FROM {paged.list} WHERE {where}")[0][0] for index, where in scoped)

    def rows(limit: int, start: int, end: int) -> list[Row]:
        return [_row(contents, paged, limit, *divmod(packed, 1 << _SOURCE_SHIFT)) for packed in ids[start:end]]

    def find(ref: Ref) -> int | None:
        if ref.source not in contents.indexes or ref.kind.name not in Type.__members__:
            return None
        test = (
            f"session = {ref.id:d} AND position = {ref.position:d}"
            if ref.kind is RefKind.ITEM
            else f"pointer = {ref.id:d}"
        )
        found = contents.indexes[ref.source].query(
            f"SELECT {ref.source << _SOURCE_SHIFT} + rowid FROM {paged.list} WHERE {test}"
        )
        return next((ids.index(packed) for (packed,) in found if packed in ids), None)

    columns = tuple(field.column for field in paged.fields)
    return Table(columns, len(ids), total, partial(rows, _SHORT), find, partial(rows, _LONG))


def _merge_key(row: tuple[Any, ...]) -> tuple[tuple[int, Any], ...]:
    """As SQLite orders values: nulls, numbers, then texts."""
    return tuple(
        (0, 0) if value is None else (2, value.lower()) if isinstance(value, str) else (1, value) for value in row[1:]
    )


def _matching(index: Index, paged: Paged, where: str, query: Query, *, keyed: bool) -> Iterator[tuple[Any, ...]]:
    fields = {field.column.title: field for field in paged.fields}
    conditions, parameters = [where, in_period(query.period)], []
    for title, wanted in query.filters:
        expression = fields[title].expression(index)
        if wanted == ANYTHING:
            conditions.append(f"coalesce({expression}, '') != ''")
        elif fields[title].column.choices or fields[title].column.kind is ColumnKind.NUMBER:
            conditions.append(f"CAST({expression} AS TEXT) = ? COLLATE NOCASE")
            parameters.append(wanted)
        else:
            conditions.append(_contains(fields[title], index, wanted))
            parameters.append(wanted.casefold())
    if query.text:
        texts = [field for field in paged.fields if field.column.kind is not ColumnKind.TIME]
        conditions.append("(" + " OR ".join(_contains(field, index, query.text) for field in texts) + ")")
        parameters += [query.text.casefold()] * len(texts)
    keys = list(paged.order)
    if field := fields.get(query.sort or ""):
        numeric = field.column.kind in (ColumnKind.TIME, ColumnKind.NUMBER)
        keys.insert(0, field.expression(index) + ("" if numeric else " COLLATE NOCASE"))
    keys = list(dict.fromkeys(keys))
    order = ", ".join(key + " DESC" * query.descending for key in (*keys, "rowid"))
    selected = ", ".join([f"{index.source << _SOURCE_SHIFT} + rowid", *(keys if keyed else ())])
    return index.stream(
        f"SELECT {selected} FROM {paged.list} WHERE {' AND '.join(conditions)} ORDER BY {order}", parameters
    )


def _contains(field: Field, index: Index, wanted: str) -> str:
    expression = field.expression(index)
    if field.column.kind is ColumnKind.TIME:
        expression = f"strftime('%Y-%m-%d %H:%M:%f', {expression} / 1e6, 'unixepoch')"
    return f"instr({'lower' if wanted.isascii() else 'folded'}({expression}), ?) > 0"


def _row(contents: Contents, paged: Paged, limit: int, source: int, rowid: int) -> Row:
    index = contents.indexes[source]
    with index.connection() as connection:
        cursor = connection.execute(f"SELECT * FROM {paged.list} WHERE rowid = ?", [rowid])
        stored = dict(zip((column[0] for column in cursor.description), cursor.fetchall()[0], strict=True))
    entry = Line(source, index.record(stored["pointer"]), stored)
    values = (field.cell(contents, entry) if field.cell else stored[field.expression(index)] for field in paged.fields)
    cells = tuple(contents.masking.line(value, limit) if isinstance(value, str) else value for value in values)
    ref = ref_to(source, stored["session"], stored["type"], stored["position"], stored["pointer"])
    return Row(ref, cells, paged.tone(entry.record))
