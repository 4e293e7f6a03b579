"""Scans the stored bytes of a case's records, without decoding them."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import TYPE_CHECKING

from contrail.case.index.reader import Index
from contrail.case.index.rows import ref_to
from contrail.case.index.shards import Find
from contrail.case.views import Ref, RefKind, Scope

if TYPE_CHECKING:
    from contrail.case.contents import Contents

Sifted = tuple[int, int, int, list[tuple[Ref, bytes]]]
"""The numbers of a source, a home and a session, then refs, each with an item's texts or another record's bytes."""
_Row = tuple[int, int, int, int]
_EXTENTS_AT_ONCE = 32
_BYTES_AT_ONCE = 2**15
_ITEM = RefKind.ITEM


def sift(contents: "Contents", scope: Scope, find: Find, check: Callable[[], None]) -> Iterator[Sifted]:
    """The items, then the other records, in which `find` reports an offset. `check` is called often."""
    for view in contents.sessions(scope):
        yield from _items(contents.indexes[view.ref.source], view.ref.id, find, check)
    for index, where in contents.scoped(scope):
        yield from _records(index, where, find, check)


def _items(index: Index, key: int, find: Find, check: Callable[[], None]) -> Iterator[Sifted]:
    """In the transcript's order, unless the session is so large that its first hits should not wait for the rest."""
    stored, source = index.sessions[key], index.source
    positions: dict[int, int] = {}
    for start in range(0, len(stored.extents), _EXTENTS_AT_ONCE):
        check()
        if found := index.shards.sift(stored.extents[start : start + _EXTENTS_AT_ONCE], find):
            positions = positions or dict(zip(index.layout(key).texts, count(), strict=False))
            placed = sorted([(positions[pointer], data) for pointer, data in found if pointer in positions])
            yield source, stored.home, key, [(Ref(_ITEM, source, key, position), data) for position, data in placed]


def _records(index: Index, where: str, find: Find, check: Callable[[], None]) -> Iterator[Sifted]:
    """Most of these are small, so they are first tried together."""
    rows = index.stream(f"SELECT pointer, home, session, type FROM records WHERE {where}")
    while held := _some(index, rows):
        check()
        if find(b"".join(held.values()), 0) >= 0:
            for (pointer, home, key, kind), data in held.items():
                if find(data, 0) >= 0:
                    yield index.source, home, key, [(ref_to(index.source, key, kind, -1, pointer), data)]


def _some(index: Index, rows: Iterator[_Row]) -> dict[_Row, bytes]:
    held, size, bytes_at = {}, 0, index.shards.bytes_at
    for row in rows:
        held[row] = data = bytes_at(row[0])
        if (size := size + len(data)) >= _BYTES_AT_ONCE:
            break
    return held
