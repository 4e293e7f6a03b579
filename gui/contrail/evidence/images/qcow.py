"""QCOW2, by QEMU's docs/interop/qcow2.txt. libqcow gives zeros, and no error, for half of all compressed clusters."""

import struct
import zlib
from functools import lru_cache

from contrail.evidence.images.streams import ByteStream
from contrail.evidence.images.worker import UNREADABLE, refused

_HEADER = struct.Struct(">4xIQIIQIIQ24xQ")
_OFFSET = 2**56 - 2**9
_COMPRESSED, _ZEROS = 2**62, 1
_HARMLESS_FEATURES = 0b11
"""Dirty and corrupt, which are about counts of references."""
_LONGEST_NAME = 1023


class Qcow:
    def __init__(self, stream: ByteStream) -> None:
        header = _HEADER.unpack(stream.read_at(0, _HEADER.size).ljust(_HEADER.size, b"\0"))
        version, name_at, name_size, self._bits, self.size, cipher, self._tables, self._top, features = header
        if version not in (2, 3) or (version == 3 and features & ~_HARMLESS_FEATURES):
            raise refused("it is of version 1, or has zstd, subclusters or a data file. Convert it with qemu-img")
        if cipher:
            raise refused("it is an encrypted QCOW2 image")
        if not 9 <= self._bits <= 21:
            raise ValueError
        self.parent_name = stream.read_at(name_at, min(name_size, _LONGEST_NAME)).decode(errors="replace")
        self._stream, self._parent = stream, ByteStream(lambda at, length: b"", 0)
        self._cluster, self._stored = lru_cache(8)(self._read_cluster), lru_cache(8)(self._read_stored)

    def set_parent(self, parent: ByteStream) -> None:
        self._parent = parent

    def read_at(self, offset: int, length: int) -> bytes:
        first, inside = divmod(offset, 1 << self._bits)
        clusters = map(self._cluster, range(first, (offset + length - 1 >> self._bits) + 1))
        return b"".join(clusters)[inside : inside + length]

    def _read_cluster(self, number: int) -> bytes:
        size = 1 << self._bits
        table, slot = divmod(number, size // 8)
        table_at = self._entry(self._top, table) & _OFFSET if table < self._tables else 0
        entry = self._entry(table_at, slot) if table_at else 0
        if entry & _COMPRESSED:
            return self._inflated(entry)
        if entry & _ZEROS:
            return bytes(size)
        if entry & _OFFSET:
            return _whole(self._stream.read_at(entry & _OFFSET, size), size)
        return self._parent.read_at(number * size, size).ljust(size, b"\0")

    def _entry(self, table: int, slot: int) -> int:
        sector, inside = divmod(table + slot * 8, 512)
        return int.from_bytes(_whole(self._stored(sector)[inside : inside + 8], 8))

    def _read_stored(self, sector: int) -> bytes:
        return self._stream.read_at(sector * 512, 512)

    def _inflated(self, entry: int) -> bytes:
        sectors, offset = divmod(entry % _COMPRESSED, 1 << 70 - self._bits)
        try:
            data = zlib.decompressobj(-15).decompress(
                self._stream.read_at(offset, (sectors + 1) * 512), 1 << self._bits
            )
        except zlib.error:
            raise refused(UNREADABLE) from None
        return _whole(data, 1 << self._bits)


def _whole(data: bytes, size: int) -> bytes:
    if len(data) < size:
        raise refused(UNREADABLE)
    return data
