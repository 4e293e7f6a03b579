"""Scans the stored bytes of a case's records, without decoding them."""

from collections.abc import Callable, Iterator

from contrail.index.layout import Find
from contrail.index.reader import Index
from contrail.index.shards import Extent
from contrail.query.indexes import CaseIndexes, ref_to
from contrail.query.views import Ref, RefKind, Scope

Scanned = tuple[int, int, int, list[tuple[Ref, bytes]]]
"""The numbers of a source, a home and a session, then refs, each with an item's texts or another record's bytes."""
_Row = tuple[int, int, int, int]
_EXTENTS_AT_ONCE = 32
_BYTES_AT_ONCE = 2**15
_ITEM = RefKind.ITEM


def scan_records(
    indexes: CaseIndexes, scope: Scope, find: Find, check: Callable[[], None], *, texts: bool
) -> Iterator[Scanned]:
    """The items, then the other records, in which `find` reports an offset. `check` is called often.

    Without `texts`, those of items are left empty.
    """
    for session, only in _sessions(indexes, scope):
        index, key = indexes[session.source], session.id
        source, stored = index.source, index.sessions[key]
        # Items come in the transcript's order, unless it is so large that its first should not wait for the rest.
        for start in range(0, len(stored.extents), _EXTENTS_AT_ONCE):
            check()
            found = _items(index, key, stored.extents[start : start + _EXTENTS_AT_ONCE], find, texts=texts)
            if found := found if only is None else [one for one in found if one[0] in only]:
                yield source, stored.home, key, [(Ref(_ITEM, source, key, position), data) for position, data in found]
    for index, where in indexes.scoped(scope):
        yield from _records(index, where, find, check)


def _sessions(indexes: CaseIndexes, scope: Scope) -> Iterator[tuple[Ref, set[int] | None]]:
    """Those of the scope, whole; then their other copies, each with the positions of the words that only it has."""
    yield from ((session, None) for session in indexes.sessions(scope))
    if indexes.counts_once(scope):
        own = indexes.copies.unrepeated
        for session in sorted({*own.items, *own.reworded} & indexes.copies.counted_as.keys()):
            yield session, own.items.get(session, set()) | own.reworded.get(session, set())


def _items(index: Index, key: int, extents: list[Extent], find: Find, *, texts: bool) -> list[tuple[int, bytes]]:
    found = []
    for extent in extents:
        block = index.shards.block(extent)
        if (hit := find(block, 0)) >= 0:
            held = index.layout(key).holders(block, extent[0], find, hit)
            found += [(position, block[start:end] if texts else b"") for position, start, end in held]
    return sorted(found)


def _records(index: Index, where: str, find: Find, check: Callable[[], None]) -> Iterator[Scanned]:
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
