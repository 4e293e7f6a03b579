"""The functions by which the worker reads at an address in an image."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache

import pybde

from contrail.evidence.carving import Range
from contrail.evidence.image_addresses import (
    DiskFile,
    InnerDisk,
    Layer,
    Partition,
    ShadowCopy,
    Unlocked,
    VolumeAddress,
)
from contrail.evidence.images import containers, file_systems, shadows, streams
from contrail.evidence.images.containers import Container
from contrail.evidence.images.file_systems import (
    Allocation,
    ApfsFiles,
    DirectoryEntry,
    FileSystemInfo,
    HfsFiles,
    Run,
    SleuthKitFiles,
)
from contrail.evidence.images.segments import ImageFolder
from contrail.evidence.images.streams import ByteStream
from contrail.evidence.images.worker import LIBRARY_ERRORS, passwords, refused

_RECOVERY_PASSWORD = re.compile(r"(?:\d{6}[- ]?){8}")
_unlocked_by: dict[Layer, str] = {}
"""Trying a password takes most of a second."""


def open_layer(layer: Layer) -> ByteStream:
    """With handles of its own, so that each thread can have one."""
    match layer:
        case Partition():
            return open_layer(layer.below).part(layer.start, layer.size)
        case Unlocked():
            keys = ["", *passwords]
            if _unlocked_by.get(layer.below) not in keys and working_key(layer.below, keys)[0] is None:
                raise refused("it lies in a BitLocker volume that is locked")
            volume = _bitlocker(open_layer(layer.below), _unlocked_by[layer.below])
            return streams.of_library(volume, volume.get_size())
        case ShadowCopy():
            return shadows.open_copy(open_layer(layer.below), layer.number)
    return _disk(layer)[0]


def _disk(layer: DiskFile | InnerDisk) -> tuple[ByteStream, Container]:
    if isinstance(layer, InnerDisk):
        return containers.decode(_open_volume(layer.volume).content(layer.record), "", ImageFolder())
    folder, name = os.path.split(layer.location)
    return containers.decode(streams.of_file(layer.location), name, ImageFolder("" if layer.alone else folder))


def _bitlocker(stream: ByteStream, key: str) -> "pybde.volume":
    volume = pybde.volume()
    if _RECOVERY_PASSWORD.fullmatch(key.strip()):
        volume.set_recovery_password("-".join(re.findall(r"\d{6}", key)))
    elif key:
        volume.set_password(key)
    volume.open_file_object(stream)
    return volume


def _open_volume(volume: VolumeAddress) -> SleuthKitFiles | ApfsFiles | HfsFiles:
    stream = open_layer(volume.layer)
    if volume.apfs is not None:
        return ApfsFiles(stream, volume.apfs)
    return HfsFiles(stream) if stream.read_at(1024, 4) in HfsFiles.SIGNATURES else SleuthKitFiles(stream)


_stream = lru_cache(4)(open_layer)
_files = lru_cache(2)(_open_volume)


@lru_cache(1)
def _block_places(layer: ShadowCopy) -> shadows.BlockPlaces:
    return shadows.BlockPlaces(open_layer(layer.below), layer.number)


def container(disk: DiskFile | InnerDisk) -> Container:
    return _disk(disk)[1]


def read(layer: Layer, offset: int, length: int) -> bytes:
    return _stream(layer).read_at(offset, length)


def read_held(layer: Layer, offset: int, length: int, unlocked: Sequence[Unlocked] = ()) -> tuple[bytes, list[Range]]:
    """The bytes, decrypted where they lie in those volumes, and the holes in them."""
    grain = max(length // 16, streams.SECTOR)
    stored, holes = _stream(layer).read_held(offset, length, grain)
    data = bytearray(stored)
    for volume in unlocked:
        start = volume.below.start
        first, last = max(offset, start), min(offset + len(data), start + min(volume.below.size, _stream(volume).size))
        if first < last:
            data[first - offset : last - offset], more = _stream(volume).read_held(first - start, last - first, grain)
            holes += [(start + begin, start + end) for begin, end in more]
    return bytes(data), holes


def partitions(disk: Layer) -> list[tuple[int, int]]:
    return file_systems.partitions(_stream(disk))


def working_key(layer: Layer, keys: Sequence[str]) -> tuple[int | None, str]:
    """Which key unlocks a BitLocker volume, and how the volume describes itself."""
    about = ""
    for number, key in enumerate(keys):
        try:
            volume = _bitlocker(open_layer(layer), key)
            about = volume.description or ""
            if not volume.is_locked():
                _unlocked_by[layer] = key
                return number, about
        except LIBRARY_ERRORS:
            if not key:  # So the key is not at fault.
                raise refused("its BitLocker structures are damaged, or of a kind that is not known") from None
    return None, about


def shadow_copies(layer: Layer) -> list[datetime]:
    return shadows.times(open_layer(layer))


def apfs_volumes(layer: Layer) -> list[tuple[str, bool]]:
    return file_systems.apfs_volumes(open_layer(layer))


def file_system(volume: VolumeAddress) -> FileSystemInfo:
    return _files(volume).info


def entries(volume: VolumeAddress, folder: int) -> list[DirectoryEntry]:
    return _files(volume).entries(folder)


def link_target(volume: VolumeAddress, record: int) -> str:
    return _files(volume).target(record)


def read_file(volume: VolumeAddress, record: int, offset: int, length: int) -> bytes:
    return _files(volume).content(record).read_at(offset, length)


def runs(volume: VolumeAddress, record: int) -> list[Run]:
    """A shadow copy's are where its blocks are kept in the volume that it is a copy of."""
    found = _files(volume).runs(record)
    return _block_places(volume.layer).of(found) if isinstance(volume.layer, ShadowCopy) else found


def deleted_files(volume: VolumeAddress, wanted: re.Pattern[str]) -> Iterator[Allocation | None]:
    """With None now and then as a sign of life."""
    return (one for number, one in enumerate(_files(volume).deleted_files(wanted)) if one or number % 256 == 0)


def allocations(volume: VolumeAddress, ranges: Sequence[tuple[int, int]]) -> Iterator[Allocation | None]:
    """Those that touch the ranges, which are sorted and apart, and None now and then as a sign of life."""
    ends = [end for _, end in ranges]

    def touches(run: Run) -> bool:
        at = bisect_right(ends, run[2])
        return at < len(ends) and ranges[at][0] < run[2] + run[1]

    for number, one in enumerate(_files(volume).allocations()):
        if one and any(map(touches, one.runs)):
            yield one
        elif number % 4096 == 0:
            yield None
