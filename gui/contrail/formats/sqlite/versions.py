"""Row versions: the copies of a table's rows, grouped by their values, each group with its status."""

from collections.abc import Callable, Iterable, Iterator, MutableMapping
from enum import IntEnum
from hashlib import sha512
from operator import itemgetter
from typing import TypeGuard

from msgspec import Struct, field
from msgspec.structs import replace

from contrail.formats.sqlite.history import Period, joined
from contrail.formats.sqlite.layout import Decoded, TableLayout
from contrail.formats.sqlite.pager import PageImage
from contrail.formats.sqlite.results import CARVED, DELETED, SUPERSEDED, ByteRange, DecodedRow, RowCopy, Value

_CARVED_ORDER = -(2**31)
_OPENING = 12
"""The characters of a fragment that go into its lookup key."""
_MAX_ALIKE, _MAX_MASKS = 200, 256
_DIGEST = sha512().digest_size
Blobs = MutableMapping[bytes, bytes]
"""A table in which long blobs wait, by their digests, until their rows are given."""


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
    tentative: bool = False


CellCopy = tuple[CopyPlace, int, int]
"""A copy of a cell, with its start and end in the page."""


class RecordVersion(Struct, eq=False, gc=False):
    """One version of a record, with all its copies."""

    rowid: int | None
    values: tuple[Value, ...]
    lost: tuple[int, ...]
    fragments: dict[int, str]
    occurrences: list[CellCopy] = field(default_factory=list)
    absorbed: bool = False


Mask = tuple[int, tuple[int, ...], bool, int | None]
"""What is known of a version: its width, its lost columns, whether its rowid counts, and a fragment's column."""


class RowVersions:
    """The copies of one table's rows that are not its live cells."""

    def __init__(self, layout: TableLayout, now: int, unknown_until: int, blobs: Blobs | None) -> None:
        self._layout, self._blobs = layout, blobs
        self._now = now
        self._unknown_until = unknown_until
        self._all: list[RecordVersion] = []
        self._index: dict[Mask, tuple[Callable[[tuple[Value, ...]], object], dict[object, list[RecordVersion]]]] = {}
        self._keys: dict[object, bool] = {}
        self.settled: set[tuple[PageImage, int]] = set()
        """The cells of uncertain table that proved to be copies of this table's rows."""

    def add(self, rowid: int | None, decoded: Decoded) -> RecordVersion:
        version = RecordVersion(rowid, *decoded)
        if self._blobs is not None:
            version.values = tuple(map(_digested, values := version.values))
            self._blobs.update(
                (digest, blob)
                for digest, blob in zip(version.values, values, strict=True)
                if _is_long(digest) and _is_long(blob)
            )
        self._all.append(version)
        return version

    def rows(self, live: Iterable[DecodedRow], complete: Callable[[], bool]) -> Iterator[DecodedRow]:
        """The live rows with their stale copies, then every other version. `complete` is asked after the first."""
        if not self._all:
            yield from live
            return
        self._build_index()
        for row in live:
            if row.key in self._keys:
                self._keys[row.key] = True
            copies = self._absorb(
                row if self._blobs is None else replace(row, values=tuple(map(_digested, row.values)))
            )
            yield self._with_copies(row, copies) if copies else row
        provable = complete()
        for version in sorted(self._all, key=_incompleteness):
            if not version.absorbed and not all(source.tentative for source, _, _ in version.occurrences):
                version.absorbed = True
                yield self._row(version, [version, *self._absorb(version)], provable)

    def _key(self, version: RecordVersion) -> object:
        return self._layout.identify(self._values(version), version.rowid, version.lost)

    def _values(self, version: RecordVersion) -> tuple[Value, ...]:
        if (blobs := self._blobs) is None:
            return version.values
        return tuple(blobs[value] if _is_long(value) else value for value in version.values)

    def _build_index(self) -> None:
        """File each version under the values that it still has, so that a fuller row finds it in one step per mask."""
        for version in self._all:
            key = self._key(version)
            self._keys[key] = False
            by_rowid = version.rowid is not None and not isinstance(key, tuple)
            opening = next((column for column, text in version.fragments.items() if len(text) >= _OPENING), None)
            mask = len(version.values), version.lost, by_rowid, opening
            if mask not in self._index:
                if len(self._index) >= _MAX_MASKS and version.lost:
                    continue
                known = [column for column in range(len(version.values)) if column not in version.lost]
                self._index[mask] = (itemgetter(*known) if known else len), {}
            pick, filed = self._index[mask]
            filed.setdefault(_lookup(version, mask, pick), []).append(version)
        self._keys.pop(None, None)

    def _absorb(self, row: DecodedRow | RecordVersion) -> list[RecordVersion]:
        """Take the versions that say nothing which this row does not."""
        taken: list[RecordVersion] = []
        for mask, (pick, filed) in self._index.items():
            if mask[0] != len(row.values) or not (alike := filed.get(_lookup(row, mask, pick))):
                continue
            if any(column not in mask[1] for column in row.lost):
                continue
            limit = _MAX_ALIKE if alike[0].fragments else len(alike)
            for version in alike[:limit]:
                if not version.absorbed and all(_text(row, c).startswith(t) for c, t in version.fragments.items()):
                    version.absorbed = True
                    taken.append(version)
            alike[:limit] = [version for version in alike[:limit] if not version.absorbed]
        return taken

    def _copies(self, versions: list[RecordVersion]) -> tuple[list[CopyPlace], list[RowCopy]]:
        ranked = [(_incompleteness(version), *occurrence) for version in versions for occurrence in version.occurrences]
        ranked.sort(key=lambda entry: (entry[0], entry[1].location, -entry[1].image.time))
        copies: dict[tuple[ByteRange, int], RowCopy] = {}
        for _, source, start, end in ranked:
            cell = source.image.span(start, end)
            copies.setdefault((cell, id(source.overflow)), RowCopy((cell, *source.overflow), source.where))
            if source.tentative:
                self.settled.add((source.image, start))
        return [entry[1] for entry in ranked], list(copies.values())

    def _with_copies(self, row: DecodedRow, versions: list[RecordVersion]) -> DecodedRow:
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

    def _row(self, version: RecordVersion, versions: list[RecordVersion], provable: bool) -> DecodedRow:
        sources, copies = self._copies(versions)
        equals = (other for other in versions if other.lost == version.lost)
        location = min(source.location for other in equals for source, _, _ in other.occurrences)
        key = self._key(version)
        if location > CopyLocation.EARLIER or self._layout.name is None or key is None:
            status = CARVED
        elif self._keys[key]:
            status = SUPERSEDED
        else:
            status = DELETED if provable else CARVED
        written, removed = self._commits(sources)
        order = self._order(location, [source for source in sources if source.location is location])
        name, rowid, values, lost = self._layout.name, version.rowid, self._values(version), version.lost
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


def _is_long(value: Value) -> TypeGuard[bytes]:
    return type(value) is bytes and len(value) >= _DIGEST


def _digested(value: Value) -> Value:
    return sha512(value).digest() if _is_long(value) else value


def _incompleteness(version: RecordVersion) -> tuple[int, int, bool]:
    return len(version.lost), -sum(map(len, version.fragments.values())), version.rowid is None


def _text(row: DecodedRow | RecordVersion, column: int) -> str:
    value = row.values[column]
    return value if isinstance(value, str) else row.fragments.get(column, "")


def _lookup(row: DecodedRow | RecordVersion, mask: Mask, pick: Callable[[tuple[Value, ...]], object]) -> object:
    _, _, by_rowid, opening = mask
    return pick(row.values), by_rowid and row.rowid, opening is not None and _text(row, opening)[:_OPENING]
