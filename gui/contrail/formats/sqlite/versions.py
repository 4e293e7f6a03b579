"""Row versions: the copies of a table's rows, grouped by their values, each group with its status."""

from collections.abc import Callable, Iterable, Iterator, MutableMapping
from enum import IntEnum
from itertools import islice
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import replace

from contrail.formats.sqlite.history import Period, joined
from contrail.formats.sqlite.layout import Decoded, TableLayout
from contrail.formats.sqlite.pager import ImageId, PageImage, Pager
from contrail.formats.sqlite.results import CARVED, DELETED, SUPERSEDED, ByteRange, DecodedRow, RowCopy, Value
from contrail.scratch import Groups, Rank

_CARVED_ORDER = -(2**31)
_OPENING = 12
"""The characters of a fragment that go into its lookup key."""
_MAX_ALIKE, _MAX_MASKS = 200, 256
Settled = MutableMapping[tuple[ImageId, int], None]
"""The cells of uncertain table that proved to be copies of some table's rows: each one's page and start."""


class CopyLocation(IntEnum):
    """The kind of place where a copy of a cell lies, from the one that proves most to the one that proves least."""

    IN_TREE = 0
    EARLIER = 1
    UNCOMMITTED = 2
    NONE = 3


class CopyPlace(Struct, frozen=True, gc=False):
    """A place in which copies of cells lie: what they have in common."""

    image: PageImage
    where: str
    location: CopyLocation
    period: Period | None = None
    overflow: tuple[ByteRange, ...] = ()
    chain: int = 0
    """The id of the chain that `overflow` is of."""
    tentative: bool = False


CellCopy = tuple[CopyPlace, int, int]
"""A copy of a cell, with its start and end in the page."""


class RecordVersion(Struct, frozen=True, gc=False):
    """One version of a record."""

    number: int
    rowid: int | None
    values: tuple[Value, ...]
    lost: tuple[int, ...]
    fragments: dict[int, str]


Mask = tuple[int, tuple[int, ...], bool, int | None]
"""What is known of a version: its width, its lost columns, whether its rowid counts, and a fragment's column."""
Pick = Callable[[tuple[Value, ...]], object]
Taken = tuple[Rank, tuple[int, ...], int]
"""Of a version that a row accounts for: how incomplete it is, its lost columns and its number."""


class RowVersions:
    """The copies of one table's rows that are not its live cells."""

    def __init__(self, pager: Pager, layout: TableLayout, unknown_until: int, settled: Settled) -> None:
        self._layout, self._now, self._unknown_until, self._settled = layout, pager.now, unknown_until, settled
        self._scratch = scratch = pager.scratch
        self._count = 0
        self._waiting: MutableMapping[int, RecordVersion] = scratch.mapping()
        """By number, the versions that no row has accounted for yet."""
        self._occurrences: Groups[int, CellCopy] = scratch.groups()
        self._index: dict[Mask, tuple[Pick, Groups[object, tuple[int, bool]]]] = {}
        """Each version's number, and whether it has fragments."""
        self._keys: MutableMapping[object, bool] = scratch.mapping()
        """Whether a live row has it."""

    def add(self, rowid: int | None, decoded: Decoded) -> int:
        """The version's number, from 1."""
        self._count += 1
        self._waiting[self._count] = RecordVersion(self._count, rowid, *decoded)
        return self._count

    def add_copy(self, version: int, place: CopyPlace, start: int, end: int) -> None:
        self._occurrences.add(version, (place, start, end))

    def rows(self, live: Iterable[DecodedRow], complete: Callable[[], bool]) -> Iterator[DecodedRow]:
        """The live rows with their stale copies, then every other version. `complete` is asked after the first."""
        if not self._count:
            yield from live
            return
        self._build_index()
        for row in live:
            if row.key in self._keys:
                self._keys[row.key] = True
            copies = self._absorb(row)
            yield self._with_copies(row, copies) if copies else row
        provable = complete()
        for _, _, number in self._scratch.sorted(map(_taken, self._waiting.values()), itemgetter(0)):
            if number in self._waiting and not all(place.tentative for place, _, _ in self._occurrences.of(number)):
                version = self._waiting.pop(number)
                yield self._row(version, [_taken(version), *self._absorb(version)], provable)

    def _key(self, version: RecordVersion) -> object:
        return self._layout.identify(version.values, version.rowid, version.lost)

    def _build_index(self) -> None:
        """File each version under the values that it still has, so that a fuller row finds it in one step per mask."""
        for version in self._waiting.values():
            if (key := self._key(version)) is not None:
                self._keys[key] = False
            by_rowid = version.rowid is not None and not isinstance(key, tuple)
            opening = next((column for column, text in version.fragments.items() if len(text) >= _OPENING), None)
            mask = len(version.values), version.lost, by_rowid, opening
            if mask not in self._index:
                if len(self._index) >= _MAX_MASKS and version.lost:
                    continue
                known = [column for column in range(len(version.values)) if column not in version.lost]
                self._index[mask] = (itemgetter(*known) if known else len), self._scratch.groups()
            pick, filed = self._index[mask]
            filed.add(_lookup(version, mask, pick), (version.number, bool(version.fragments)), (version.number, 0))

    def _absorb(self, row: DecodedRow | RecordVersion) -> list[Taken]:
        """Take the versions that say nothing which this row does not."""
        taken: list[Taken] = []
        for mask, (pick, filed) in self._index.items():
            if mask[0] != len(row.values) or (key := _lookup(row, mask, pick)) not in filed:
                continue
            if any(column not in mask[1] for column in row.lost):
                continue
            has_fragments = any(one for _, one in islice(filed.of(key), 1))
            alike = [number for number, _ in islice(filed.of(key), _MAX_ALIKE if has_fragments else None)]
            for version in filter(None, map(self._waiting.get, alike)):
                if all(_text(row, column).startswith(text) for column, text in version.fragments.items()):
                    del self._waiting[version.number]
                    taken.append(_taken(version))
            for number in reversed(alike):
                if number not in self._waiting:
                    filed.remove(key, (number, 0))
        return taken

    def _copies(self, versions: list[Taken]) -> tuple[list[CopyPlace], list[RowCopy]]:
        ranked = [(rank, *occurrence) for rank, _, number in versions for occurrence in self._occurrences.of(number)]
        ranked.sort(key=lambda entry: (entry[0], entry[1].location, -entry[1].image.time))
        copies: dict[tuple[ByteRange, int], RowCopy] = {}
        for _, source, start, end in ranked:
            cell = source.image.span(start, end)
            copies.setdefault((cell, source.chain), RowCopy((cell, *source.overflow), source.where))
            if source.tentative:
                self._settled[source.image.id, start] = None
        return [entry[1] for entry in ranked], list(copies.values())

    def _with_copies(self, row: DecodedRow, versions: list[Taken]) -> DecodedRow:
        sources, copies = self._copies(versions)
        written = row.written
        if written is not None:
            written, _ = self._commits(sources, (written, self._now + 1))
        others = (copy for copy in copies if copy.spans != row.copies[0].spans)
        return replace(row, copies=(*row.copies, *others), written=written)

    def _commits(self, sources: list[CopyPlace], *more: Period) -> tuple[int | None, int | None]:
        """The start and end of the last unbroken period in which a version was in the table."""
        periods = joined([*more, *(source.period for source in sources if source.period)])
        if not periods:
            return None, None
        start, end = periods[-1]
        return (start if start > self._unknown_until else None), (
            end if self._unknown_until <= end <= self._now else None
        )

    def _row(self, version: RecordVersion, versions: list[Taken], provable: bool) -> DecodedRow:
        sources, copies = self._copies(versions)
        equals = (number for _, lost, number in versions if lost == version.lost)
        location = min(source.location for number in equals for source, _, _ in self._occurrences.of(number))
        key = self._key(version)
        if location > CopyLocation.EARLIER or self._layout.name is None or key is None:
            status = CARVED
        elif self._keys[key]:
            status = SUPERSEDED
        else:
            status = DELETED if provable else CARVED
        written, removed = self._commits(sources)
        order = self._order(location, [source for source in sources if source.location is location])
        name, rowid, values, lost = self._layout.name, version.rowid, version.values, version.lost
        key = None if name is None else key
        return DecodedRow(
            name,
            rowid,
            values,
            lost,
            status=status,
            copies=tuple(copies),
            order=order,
            written=written,
            removed=removed,
            key=key,
            fragments=version.fragments,
        )

    def _order(self, location: CopyLocation, sources: list[CopyPlace]) -> int:
        if location is CopyLocation.UNCOMMITTED:
            return self._now + 1
        if location is CopyLocation.NONE:  # It was dead by then, and was never seen alive.
            return _CARVED_ORDER + min(source.image.time for source in sources)
        return max(source.period[1] - 1 if source.period else source.image.time for source in sources)


def _taken(version: RecordVersion) -> Taken:
    """The fullest has the fewest lost columns, then the longest fragments, then a rowid."""
    missing = (version.rowid is None) - 2 * sum(map(len, version.fragments.values()))
    return (len(version.lost), missing), version.lost, version.number


def _text(row: DecodedRow | RecordVersion, column: int) -> str:
    value = row.values[column]
    return value if isinstance(value, str) else row.fragments.get(column, "")


def _lookup(row: DecodedRow | RecordVersion, mask: Mask, pick: Pick) -> object:
    _, _, by_rowid, opening = mask
    return pick(row.values), by_rowid and row.rowid, opening is not None and _text(row, opening)[:_OPENING]
