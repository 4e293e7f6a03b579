"""Runs of bytes in the one form that all the image libraries take and give."""

import errno
import os
import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, BinaryIO

from contrail.evidence.carving import Range
from contrail.evidence.disk import open_regular
from contrail.evidence.images.worker import LIBRARY_ERRORS, UNREADABLE, refused

ReadAt = Callable[[int, int], bytes]
"""Given an offset and a length."""
SECTOR = 512


class IncompleteError(OSError):
    """A read of which it is known exactly which bytes are missing. `holes` are counted from its start."""

    def __init__(self, words: str, data: bytes, holes: list[Range]) -> None:
        super().__init__(errno.EIO, words)
        self.data, self.holes = data, holes


class ByteStream:
    """A file object over a function that reads at an offset."""

    def __init__(self, read_at: ReadAt, size: int) -> None:
        self._read_at, self.size, self._position = read_at, size, 0

    def read_at(self, offset: int, length: int) -> bytes:
        """Shorter only at the end. Bytes that are not to be had are an OSError, and never zeros."""
        length = min(length, self.size - offset)
        data = self._read_at(offset, length) if length > 0 else b""
        if len(data) < length:
            raise refused(UNREADABLE)
        return data

    def read_held(self, offset: int, length: int, grain: int) -> tuple[bytes, list[Range]]:
        """What is to be had, tried `grain` bytes at a time; and the holes, in which the zeros are not the image's."""
        end = min(offset + length, self.size)
        try:
            return self.read_at(offset, length), []
        except IncompleteError as error:
            view, done, parts = memoryview(error.data), 0, list[bytes | memoryview]()
            for first, last in error.holes:
                parts += view[done:first], bytes(last - first)
                done = last
            data = b"".join(filter(None, [*parts, view[done:]]))
            return data, [(offset + first, offset + last) for first, last in error.holes]
        except LIBRARY_ERRORS:
            if end - offset <= grain:
                return bytes(end - offset), [(offset, end)]
        pieces = [self.read_held(at, min(grain, end - at), grain) for at in range(offset, end, grain)]
        return b"".join(piece for piece, _ in pieces), [hole for _, holes in pieces for hole in holes]

    def read(self, length: int = -1) -> bytes:
        data = self.read_at(self._position, self.size if length < 0 else length)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def get_size(self) -> int:
        return self.size

    def part(self, start: int, size: int) -> "ByteStream":
        return ByteStream(lambda offset, length: self.read_at(start + offset, length), size)


def of_library(handle: Any, size: int, *needed: object) -> ByteStream:
    """It keeps alive whatever else is `needed`: the libraries hold no reference to a parent, a volume or a segment."""
    alive = handle, needed
    return ByteStream(lambda offset, length: alive[0].read_buffer_at_offset(length, offset), size)


def of_bytes(data: bytes) -> ByteStream:
    return ByteStream(lambda offset, length: data[offset : offset + length], len(data))


def missing(size: int) -> ByteStream:
    return ByteStream(lambda offset, length: b"", size)


@lru_cache(32)
def _opened(location: str, thread: int) -> BinaryIO:
    """An image can have more segments than a process may have open files."""
    return open_regular(location)


def of_file(location: str) -> ByteStream:
    def read_at(offset: int, length: int) -> bytes:
        stream = _opened(location, threading.get_ident())
        stream.seek(offset)
        return stream.read(length)

    return ByteStream(read_at, _opened(location, threading.get_ident()).seek(0, os.SEEK_END))


def joined(parts: Sequence[ByteStream]) -> ByteStream:
    starts = list(accumulate((part.size for part in parts), initial=0))

    def read_at(offset: int, length: int) -> bytes:
        pieces, end = [], offset + length
        while offset < end:
            number = bisect_right(starts, offset) - 1
            pieces.append(parts[number].read_at(offset - starts[number], end - offset))
            offset += len(pieces[-1])
        return b"".join(pieces)

    return ByteStream(read_at, starts[-1])
