"""A scanned disk as carvers see it, and what its file systems say of each place."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache

from msgspec import Struct

from contrail.evidence.carving import DeletedFile, Range, size_of
from contrail.evidence.disk import cause
from contrail.evidence.images import layers
from contrail.evidence.images.file_systems import Allocation
from contrail.evidence.images.nodes import OpenVolume
from contrail.evidence.images.scan import GRAIN, extend, overlapping
from contrail.evidence.images.volumes import OpenDisk, Region
from contrail.evidence.tree import printable
from contrail.model.origin import ProblemKind

_SECTOR, _PAGE = 512, 4096
_NEAR = 2**18
"""How far around a find the owners of clusters are looked up."""
_MAX_DELETED, _MAX_DELETED_SIZE = 100_000, 65 * 2**20
UNALLOCATED, UNPARTITIONED, NOT_KNOWN = "unallocated", "unpartitioned space", "allocation not known"


class DeletedEntry(Struct, frozen=True):
    """A deleted file's name, whether or not any of its content is left."""

    path: str
    """Below the source."""
    former: str
    """In its volume."""
    where: str
    runs: list[Range]
    """Of the disk."""


def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?is)(?:{pattern})\Z")


def _resident_pieces(start: int, content: bytes) -> Iterator[Range | bytes]:
    """An NTFS record has a number in place of the last two bytes of each sector."""
    at, end = start, start + len(content)
    for number in range(start - start % _SECTOR + _SECTOR - 2, end, _SECTOR):
        yield from [(at, number)] * (at < number)
        yield content[max(number, start) - start : number + 2 - start]
        at = number + 2
    yield from [(at, end)] * (at < end)


class _Owners:
    """Which files have, or had, the clusters near the finds in one volume. Offsets are the volume's."""

    def __init__(self, volume: OpenVolume, near: list[Range], deleted: Iterable[Allocation]) -> None:
        self._volume, self._near, self.fault = volume, near, volume.lost
        self._runs: dict[int, list[tuple[int, int, int, Allocation]]] = {}
        for file in deleted:
            if file.resident:
                self._add(file)
        try:
            for one in () if volume.lost else volume.access.worker.each(layers.allocations, volume.address, near):
                volume.access.progress(f"Looking up whose clusters were carved in {volume.name}", 0, 0)
                if one:
                    self._add(one)
        except OSError as error:
            self.fault = cause(error)

    def _add(self, file: Allocation) -> None:
        for at, length, offset in file.runs:
            for start, end in overlapping(self._near, offset, offset + length):
                for grain in range(start // _NEAR, (end - 1) // _NEAR + 1):
                    self._runs.setdefault(grain, []).append((offset, offset + length, at, file))

    def successor(self, boundary: int) -> int | None:
        """Only a log's record counts: the pages of a page file, for one, are in no order."""
        file, inside = self._holder(boundary - 1)
        if file is None or not file.path.lower().endswith(".jsonl") or inside + 1 >= file.size:
            return None
        return next((offset + inside + 1 - at for at, size, offset in file.runs if at <= inside + 1 < at + size), None)

    def is_free(self, offset: int) -> bool:
        return (file := self._holder(offset)[0]) is None or file.deleted

    def _holder(self, offset: int, former: str | None = None) -> tuple[Allocation | None, int]:
        """The file that has a byte or, failing any, had it; and where in it. Of those, one of the `former` path."""
        runs = self._runs.get(offset // _NEAR, ())
        holding = [(file, at + offset - start) for start, end, at, file in runs if start <= offset < end]
        holding.sort(key=lambda pair: (not pair[0].resident, pair[0].deleted, printable(pair[0].path) != former))
        return holding[0] if holding else (None, 0)

    def words(self, offset: int, former: str | None) -> tuple[str, bool]:
        """What a byte lies in, and whether that is a file that still exists."""
        file, inside = self._holder(offset, former)
        if file is None:
            return NOT_KNOWN if self.fault or not any(
                overlapping(self._near, offset, offset + 1)
            ) else UNALLOCATED, False
        name = f"{printable(file.path)} ({self._volume.info.record_name} {file.record})"
        if file.deleted:
            return f"{NOT_KNOWN if self.fault else UNALLOCATED}, once of the deleted {name}", False
        return (f"slack of {name}", False) if inside >= file.size else (f"inside {name}", True)


class ScannedSpace:
    """Offsets are the decoded disk's. In an unlocked volume, the bytes are the decrypted ones."""

    def __init__(
        self, disk: OpenDisk, finds: dict[str, list[Range]], taken: Iterable[Range], paths: Mapping[str, str]
    ) -> None:
        """`paths` has, by carver, the pattern for the deleted entries that it wants."""
        self.size, self._paths = disk.container.size, paths
        self._disk, self._taken = disk, extend([], sorted(taken))
        self._finds = {name: list(self._untaken(extend([], sorted(found)))) for name, found in finds.items()}
        self._regions = sorted(disk.regions, key=lambda region: region.start)
        self._owners: dict[int, _Owners] = {}
        self._wanted: dict[str, list[DeletedFile]] = {}
        """By carver."""
        self._grain = lru_cache(256)(self._read_grain)
        self._holes: dict[int, list[Range]] = {}
        """By grain, of those that were read."""
        self._limits: set[str] = set()

    def finds(self, carver: str) -> list[Range]:
        return self._finds.get(carver, [])

    def deleted(self, carver: str) -> list[DeletedFile]:
        if carver not in self._wanted:
            self._wanted[carver] = list(self._with_content(carver))
        return self._wanted[carver]

    def entries(self, carver: str) -> Iterator[DeletedEntry]:
        for region, volume, file in self._asked_for(carver):
            runs = [(region.start + offset, region.start + offset + length) for _, length, offset in file.runs]
            where = f"a deleted entry in {region.name} ({volume.info.record_name} {file.record})"
            yield DeletedEntry(volume.path + printable(file.path), printable(file.path), where, runs)

    def _asked_for(self, carver: str) -> Iterator[tuple[Region, OpenVolume, Allocation]]:
        wanted = _ending(self._paths.get(carver, "(?!)"))
        for region in self._regions:
            for file in self._deleted.get(region.start, ()):
                if region.volume and wanted.search(file.path):
                    yield region, region.volume, file

    def _with_content(self, carver: str) -> Iterator[DeletedFile]:
        for region, volume, file in self._asked_for(carver):
            if file.runs and (pieces := list(self._left_of(file, region, self._owners_in(region, volume)))):
                ordered, whole = "FAT" not in volume.info.name, sum(map(size_of, pieces)) == file.size
                yield DeletedFile(printable(file.path), pieces, ordered, whole)

    def take(self, ranges: Iterable[Range]) -> None:
        """From now on, these read as zeros."""
        self._taken = extend([], sorted((*self._taken, *ranges)))
        self._grain.cache_clear()

    def _left_of(self, file: Allocation, region: Region, owners: _Owners) -> Iterator[Range | bytes]:
        """Its pieces, up to the first cluster that it lacks or that a live file has."""
        done = 0
        for at, length, offset in file.runs:
            start, end = region.start + offset, region.start + offset + min(length, file.size - at)
            if at != done or at >= min(file.size, _MAX_DELETED_SIZE):
                return
            if file.resident:
                yield from _resident_pieces(start, file.resident)
                return
            clusters = self.boundaries(start, min(end, start + _MAX_DELETED_SIZE))
            taken = next((one for one in clusters if not owners.is_free(one - region.start)), None)
            yield from [(start, taken or end)] * (taken != start)
            if taken:
                return
            done += length

    @cached_property
    def _deleted(self) -> dict[int, list[Allocation]]:
        """By the start of their region."""
        found: dict[int, list[Allocation]] = {}
        wanted, access = _ending("|".join(self._paths.values())), self._disk.access
        for region in self._regions if self._paths else ():
            if (volume := region.volume) and not volume.lost:
                files = found[region.start] = []
                try:
                    for one in access.worker.each(layers.deleted_files, volume.address, wanted):
                        access.progress(f"Looking for deleted files in {volume.name}", 0, 0)
                        files += [one] if one and len(files) <= _MAX_DELETED else []
                except OSError as error:
                    self.at_limit(f"the deleted files of {volume.name} were not all listed ({cause(error)})")
                if len(files) > _MAX_DELETED:
                    self.at_limit(f"{volume.name} has more than {_MAX_DELETED:,} deleted files that could be chats")
        return found

    def read(self, start: int, end: int) -> bytes:
        end = min(end, self._disk.container.size)
        grains = b"".join(map(self._grain, range(start - start % GRAIN, end, GRAIN)))
        return grains[start % GRAIN : start % GRAIN + max(end - start, 0)]

    def is_held(self, start: int, end: int) -> bool:
        """Whether the image has all these bytes."""
        grains = range(start - start % GRAIN, end, GRAIN)
        for grain in grains:
            if grain not in self._holes:
                self._grain(grain)
        return not any(a < end and start < b for grain in grains for a, b in self._holes[grain])

    def boundaries(self, start: int, end: int) -> range:
        region = self._region(start)
        base, cluster = 0, _SECTOR
        if region and region.volume:
            base, cluster = region.start + region.volume.info.first_cluster, max(region.volume.info.cluster, _SECTOR)
        elif region and region.start:
            base, cluster = region.start, _PAGE
        return range(start + (base - start) % cluster, end, cluster)

    def successor(self, boundary: int) -> int | None:
        if (region := self._region(boundary - 1)) is None or region.volume is None:
            return None
        following = self._owners_in(region, region.volume).successor(boundary - region.start)
        return None if following is None else region.start + following

    def at_limit(self, words: str) -> None:
        if words not in self._limits:
            self._limits.add(words)
            self._disk.report(ProblemKind.GAP, f"Not all of {self._disk.name} was carved: {words}.")

    def is_unlisted(self, offset: int) -> bool:
        """Whether a byte lies in a volume whose files were not all listed."""
        if (region := self._region(offset)) is None:
            return False
        if region.volume and region.volume.incomplete and self._owners_in(region, region.volume).fault:
            return True
        return not any(volume.start == region.start and not volume.lost for volume in self._disk.live_volumes)

    def words(self, offset: int, former: str | None = None) -> tuple[str, bool]:
        """What a byte lies in, and whether that is a file that still exists."""
        if (region := self._region(offset)) is None:
            return UNPARTITIONED, False
        if region.volume is None:
            return f"{region.name}, {NOT_KNOWN}", False
        words, live = self._owners_in(region, region.volume).words(offset - region.start, former)
        return f"{region.name}, {words}", live

    def _owners_in(self, region: Region, volume: OpenVolume) -> _Owners:
        if region.start not in self._owners:
            inside = overlapping(self._near, region.start, region.start + region.size)
            near = [(a - region.start, b - region.start) for a, b in inside]
            self._owners[region.start] = _Owners(volume, near, self._deleted.get(region.start, ()))
        return self._owners[region.start]

    @cached_property
    def _near(self) -> list[Range]:
        near = [(a - _NEAR, b + _NEAR) for found in self._finds.values() for a, b in found]
        for start, files in self._deleted.items():
            runs = (run for file in files for run in file.runs if run[0] < _MAX_DELETED_SIZE)
            near += ((start + at, start + at + min(length, _MAX_DELETED_SIZE)) for _, length, at in runs)
        return extend([], sorted(near))

    def _region(self, offset: int) -> Region | None:
        at = bisect_left(self._regions, offset + 1, key=lambda region: region.start) - 1
        return self._regions[at] if at >= 0 and offset < self._regions[at].start + self._regions[at].size else None

    def _untaken(self, ranges: list[Range]) -> Iterator[Range]:
        for start, end in ranges:
            for first, last in overlapping(self._taken, start, end):
                if start < first:
                    yield start, first
                start = last
            if start < end:
                yield start, end

    def _read_grain(self, start: int) -> bytes:
        disk = self._disk
        disk.access.progress(f"Carving {disk.name}", start, disk.container.size)
        length = min(GRAIN, disk.container.size - start)
        try:
            held, holes = disk.access.worker.call(layers.read_held, disk.layer, start, length, disk.address.unlocked)
        except OSError as error:
            self.at_limit(f"bytes beside a find cannot be read ({cause(error)})")
            held, holes = bytes(length), [(start, start + length)]
        self._holes[start] = holes
        data = bytearray(held)
        for first, last in overlapping(self._taken, start, start + len(data)):
            data[first - start : last - start] = bytes(last - first)
        return bytes(data)
