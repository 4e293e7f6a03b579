"""Stand-ins for a missing parent disk or extent, without which the libraries will not read the rest.

A library cannot say which sectors it took from where. So every sector of a stand-in is a random mark, by which
`without_marks` knows it again.
"""

import os
import struct
from collections.abc import Iterator
from uuid import UUID

from contrail.evidence.carving import Range
from contrail.evidence.images.streams import SECTOR, ByteStream, IncompleteError, joined, of_bytes

_MARK = os.urandom(SECTOR)
_RUNS = (_MARK * 128, _MARK)
_GRAIN_SECTORS, _TABLE_ENTRIES = 128, 512


def marked(size: int) -> ByteStream:
    return _repeated(_MARK, size)


def vhd(size: int, identifier: str) -> ByteStream:
    """A fixed VHD, by "Virtual Hard Disk Image Format Specification". libvhdi takes it as a VHDX's parent."""
    footer = struct.pack(">8sIIq16xQQ4xI4x16s428x", b"conectix", 2, 0x10000, -1, size, size, 2, UUID(identifier).bytes)
    return joined([marked(size), of_bytes(footer[:64] + (~sum(footer) % 2**32).to_bytes(4) + footer[68:])])


def vmdk_descriptor(size: int, identifier: int) -> ByteStream:
    """Of a disk with one flat extent."""
    return of_bytes(
        f'# Disk DescriptorFile\nversion=1\nCID={identifier:08x}\nparentCID=ffffffff\ncreateType="monolithicFlat"\n\n'
        f'# Extent description\nRW {size // SECTOR} FLAT "missing" 0\n\n# The Disk Data Base\n#DDB\n'.encode()
    )


def sparse_extent(size: int) -> ByteStream:
    """By VMware's "Virtual Disk Format 5.0": a header, one grain, one table that leads to it, and a directory."""
    grain, table = _GRAIN_SECTORS, 2 * _GRAIN_SECTORS
    directory = table + 4 * _TABLE_ENTRIES // SECTOR
    layout = size // SECTOR, _GRAIN_SECTORS, _TABLE_ENTRIES, directory, grain
    header = struct.pack("<4sIIQQ16xI8xQQx4s", b"KDMV", 1, 1, *layout, b"\n \r\n")
    return joined(
        [
            of_bytes(header.ljust(grain * SECTOR, b"\0")),
            marked(_GRAIN_SECTORS * SECTOR),
            _repeated(struct.pack("<I", grain), 4 * _TABLE_ENTRIES),
            _repeated(struct.pack("<I", table), size // (_GRAIN_SECTORS * _TABLE_ENTRIES * SECTOR) * 4 + SECTOR),
        ]
    )


def without_marks(disk: ByteStream, words: str) -> ByteStream:
    """A disk that refuses, with these words, to give what came from a stand-in."""

    def read_at(offset: int, length: int) -> bytes:
        lead = offset % SECTOR
        sectors = disk.read_at(offset - lead, lead + length + -(lead + length) % SECTOR)
        holes = [(max(start - lead, 0), min(end - lead, length)) for start, end in _marks_in(sectors)]
        if holes:
            raise IncompleteError(words, sectors[lead : lead + length], holes)
        return sectors[lead : lead + length]

    return ByteStream(read_at, disk.size)


def _marks_in(data: bytes) -> Iterator[Range]:
    end = 0
    while (start := data.find(_MARK, end)) >= 0:
        end = start
        for run in _RUNS:
            while data.startswith(run, end):
                end += len(run)
        yield start, end


def _repeated(unit: bytes, size: int) -> ByteStream:
    def read_at(offset: int, length: int) -> bytes:
        lead = offset % len(unit)
        return (unit * -(-(lead + length) // len(unit)))[lead : lead + length]

    return ByteStream(read_at, size)
