"""What libewf lacks for an E01's chunks: a quick inflater, and a way into a segment that is cut short.

It follows libewf's "Expert Witness Compression Format (EWF)".
"""

import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import deflate

from contrail.evidence.images.streams import ByteStream, joined, of_bytes

_LARGEST_CHUNK = 2**20
_FIRST_SECTION, _DESCRIPTOR, _TABLE_HEAD, _SUM = 13, 76, 24, 4
_COMPRESSED = 2**31
_MAX_ENTRIES = 2**22
_GEOMETRY = (b"volume", b"disk", b"data")
_REPEATED = 256
"""A chunk that is stored in fewer bytes is mostly the same as the last such one: zeros."""
_DAMAGED = (ValueError, OSError, struct.error)
_Bytes = bytes | bytearray | memoryview


class _Table(NamedTuple):
    first: int
    """The number of its first chunk."""
    entries: int
    segment: ByteStream
    offset: int
    base: int


class EwfChunks:
    """Inflates with libdeflate, and leaves all that is damaged or unusual to the library."""

    def __init__(
        self, first: Sequence[ByteStream], last: Sequence[ByteStream], chunk_size: int, library: ByteStream
    ) -> None:
        """The `first` segments begin the disk, and are the library's. The `last` end it, after a gap."""
        self._first, self._last, self._size, self._library = first, last, chunk_size, library
        self._entries, self._inflate_repeated = lru_cache(2)(_entries), lru_cache(2)(self._inflate)

    def read_at(self, offset: int, length: int) -> bytes:
        if 0 < self._size <= _LARGEST_CHUNK:
            first, inside = divmod(offset, self._size)
            with suppress(*_DAMAGED, deflate.DeflateError):
                return b"".join(self._chunks(first, -(-(offset + length) // self._size)))[inside : inside + length]
        return self._library.read_at(offset, length)

    @cached_property
    def _tables(self) -> list[_Table]:
        """As far as the sections are sound, since each table's place depends on all before it."""
        tables, later = list[_Table](), list[_Table]()
        with suppress(*_DAMAGED):
            tables.extend(_tables_in(self._first))
        with suppress(*_DAMAGED):
            later = list(_tables_in(self._last))
        start = -(-self._library.size // self._size) - sum(table.entries for table in later)
        if start >= sum(table.entries for table in tables):
            tables += [table._replace(first=start + table.first) for table in later]
        return tables

    def _chunks(self, number: int, end: int) -> Iterator[_Bytes]:
        while number < end:
            before = bisect_right(self._tables, number, key=attrgetter("first"))
            if not before or number - (table := self._tables[before - 1]).first >= table.entries:
                raise ValueError
            entries = self._entries(table)[number - table.first : end - table.first + 1]
            places = [entry % _COMPRESSED for entry in entries]
            if not 0 < places[-1] - places[0] <= 2 * self._size * len(places):
                raise ValueError
            stored = memoryview(table.segment.read_at(table.base + places[0], places[-1] - places[0]))
            for entry, (start, stop) in zip(entries, pairwise(places), strict=False):
                piece = stored[start - places[0] : stop - places[0]]
                if not entry & _COMPRESSED:
                    chunk: _Bytes = _checked(piece)
                else:
                    chunk = self._inflate_repeated(bytes(piece)) if len(piece) < _REPEATED else self._inflate(piece)
                if len(chunk) not in (self._size, self._library.size - number * self._size):
                    raise ValueError
                yield chunk
                number += 1

    def _inflate(self, stored: bytes | memoryview) -> bytearray:
        return deflate.zlib_decompress(stored, self._size)


def geometry(segment: ByteStream) -> tuple[int, int]:
    """The size of a chunk and of the disk, which every segment repeats."""
    for kind, at, _ in _sections(segment):
        if kind in _GEOMETRY:
            return _sizes(segment, at)
    raise ValueError


def closed_off(segment: ByteStream) -> ByteStream:
    """A cut segment up to its last whole section or chunk, with the table and the ending that it has lost."""
    end, chunk_size, untabled = _FIRST_SECTION, 2**15, False
    with suppress(*_DAMAGED):
        for kind, at, following in _sections(segment):
            if kind == b"sectors":
                end, untabled = at, True
            elif following <= segment.size:
                end, untabled = following, False
            if kind in _GEOMETRY:
                chunk_size = _sizes(segment, at)[0]
    parts = [segment.part(0, end)]
    if untabled and (entries := list(_whole_chunks(segment, end + _DESCRIPTOR, min(chunk_size, _LARGEST_CHUNK))))[1:]:
        size, table_at = entries[-1], end + _DESCRIPTOR + entries.pop()
        table = _summed(struct.pack("<I4xQ4x", len(entries), end)) + _summed(
            struct.pack(f"<{len(entries)}I", *(entry + _DESCRIPTOR for entry in entries))
        )
        parts += [_descriptor(b"sectors", end, size), segment.part(end + _DESCRIPTOR, size)]
        parts += [_descriptor(b"table", table_at, len(table)), of_bytes(table)]
        end = table_at + _DESCRIPTOR + len(table)
    return joined([*parts, of_bytes(_summed(struct.pack("<16sQ48x", b"next", end)))])


def _whole_chunks(segment: ByteStream, start: int, size: int) -> Iterator[int]:
    """Their entries, counted from `start`, and then where the last ends."""
    at = 0
    with suppress(ValueError):
        while at < _COMPRESSED - 4 * _LARGEST_CHUNK:
            stored, inflater, length = segment.read_at(start + at, size + 1024), zlib.decompressobj(), 0
            with suppress(zlib.error):
                if len(inflater.decompress(stored, size + 1)) == size and inflater.eof:
                    length = len(stored) - len(inflater.unused_data)
            if not length and (not size or len(_checked(stored[: size + _SUM])) < size):
                break
            yield at | _COMPRESSED * bool(length)
            at += length or size + _SUM
    yield at


def _descriptor(kind: bytes, at: int, size: int) -> ByteStream:
    return of_bytes(_summed(struct.pack("<16sQQ40x", kind, at + _DESCRIPTOR + size, _DESCRIPTOR + size)))


def _sections(segment: ByteStream) -> Iterator[tuple[bytes, int, int]]:
    """The kind, start and end of each."""
    at = _FIRST_SECTION
    while True:
        kind, following = struct.unpack_from("<16sQ", _checked(segment.read_at(at, _DESCRIPTOR)))
        if (kind := kind.rstrip(b"\0")) in (b"next", b"done"):
            return
        if following <= at:
            raise ValueError
        yield kind, at, following
        at = following


def _sizes(segment: ByteStream, section: int) -> tuple[int, int]:
    in_chunk, sector, in_disk = struct.unpack("<IIQ", segment.read_at(section + _DESCRIPTOR + 8, 16))
    return in_chunk * sector, in_disk * sector


def _tables_in(segments: Sequence[ByteStream]) -> Iterator[_Table]:
    first = 0
    for segment in segments:
        for at in (at for kind, at, _ in _sections(segment) if kind == b"table"):
            entries, base = struct.unpack_from("<I4xQ", _checked(segment.read_at(at + _DESCRIPTOR, _TABLE_HEAD)))
            yield _Table(first, entries, segment, at, base)
            first += entries


def _entries(table: _Table) -> tuple[int, ...]:
    """With one more, for where the last chunk ends: at the table itself."""
    if table.entries > _MAX_ENTRIES or not 0 < table.offset - table.base < _COMPRESSED:
        raise ValueError
    stored = table.segment.read_at(table.offset + _DESCRIPTOR + _TABLE_HEAD, 4 * table.entries + _SUM)
    return *struct.unpack(f"<{table.entries}I", _checked(stored)), table.offset - table.base


def _summed(data: bytes) -> bytes:
    return data + deflate.adler32(data).to_bytes(_SUM, "little")


def _checked(stored: bytes | memoryview) -> bytes | memoryview:
    if deflate.adler32(body := stored[:-_SUM]) != int.from_bytes(stored[-_SUM:], "little"):
        raise ValueError
    return body
