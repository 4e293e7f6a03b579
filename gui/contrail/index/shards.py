"""Append-only files of records, mostly MessagePack. Their strings are plain UTF-8, so search can scan them."""

import struct
import threading
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from contrail.model.values import sanitise

T = TypeVar("T")
Extent = tuple[int, int]
"""A run of whole records: the pointer to the first, and the length in bytes."""

_SHARD_SHIFT = 40
"""A pointer holds a shard and an offset."""
_OFFSET_MASK = (1 << _SHARD_SHIFT) - 1
_LENGTH = struct.Struct("<I")
_HEAD = _LENGTH.size
_BLOCK = 2**18
_JOINED = 2**22
"""A larger block is written piece by piece, so that its last record is not held twice."""
_FIRST_WINDOW, _WINDOW = 2**12, 2**16
_UNENCODABLE = (OverflowError, UnicodeEncodeError, RecursionError)


def _path(folder: Path, shard: int) -> Path:
    return folder / f"shard-{shard}"


def span_at(block: bytes, at: int) -> tuple[int, int]:
    """The start and end of the bytes of the record at an offset."""
    return at + _HEAD, at + _HEAD + _LENGTH.unpack_from(block, at)[0]


class ShardWriter:
    def __init__(self, folder: Path, shard: int) -> None:
        self._file = _path(folder, shard).open("xb", buffering=0)
        self._start = self._end = shard << _SHARD_SHIFT
        self._pieces: list[bytes] = []
        self._extents: list[Extent] = []
        self._encode = msgspec.msgpack.Encoder().encode

    def put(self, record: object) -> int:
        """Append a record, and give the pointer to it."""
        return self._append(self._encode_any(record))

    def put_all(self, records: Collection[object]) -> list[int]:
        try:
            return self.put_bytes(list(map(self._encode, records)))
        except _UNENCODABLE:
            return self.put_bytes(list(map(self._encode_any, records)))

    def put_bytes(self, encoded: list[bytes]) -> list[int]:
        sizes = list(map(len, encoded))
        pointers = list(accumulate(map(_HEAD.__add__, sizes), initial=self._end))
        pieces = chain.from_iterable(zip(map(_LENGTH.pack, sizes), encoded, strict=True))
        done = 0
        while (full := bisect_left(pointers, self._start + _BLOCK, done)) < len(pointers):
            self._pieces += islice(pieces, 2 * (full - done))
            self._write(pointers[done := full])
        self._pieces += pieces
        self._end = pointers.pop()
        return pointers

    def flush(self) -> list[Extent]:
        """Make everything readable, and give the extents written since the last flush."""
        self._write(self._end)
        extents, self._extents = self._extents, []
        return extents

    def close(self) -> None:
        self._file.close()

    def _append(self, data: bytes) -> int:
        pointer = self._end
        self._pieces += _LENGTH.pack(len(data)), data
        self._end += len(data) + _HEAD
        if self._end - self._start >= _BLOCK:
            self._write(self._end)
        return pointer

    def _encode_any(self, record: object) -> bytes:
        try:
            return self._encode(record)
        except _UNENCODABLE:
            plain = sanitise(msgspec.to_builtins(record, builtin_types=(bytes,)))
            return self._encode(msgspec.convert(plain, type(record)))

    def _write(self, end: int) -> None:
        if self._pieces:
            for piece in self._pieces if end - self._start > _JOINED else [b"".join(self._pieces)]:
                view = memoryview(piece)
                while view:
                    view = view[self._file.write(view) :]
            self._extents.append((self._start, end - self._start))
            self._start = end
            self._pieces.clear()


class Shards:
    """Reads the shards of one folder, from any thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[int, BinaryIO] = {}
        self._lock = threading.Lock()
        self._window = 0, b""

    def get(self, pointer: int, decoder: msgspec.msgpack.Decoder[T]) -> T:
        return decoder.decode(self.bytes_at(pointer))

    def each(self, pointers: Iterable[int], decoder: msgspec.msgpack.Decoder[T]) -> Iterator[T]:
        """`get` for many records, most of which follow one another closely."""
        decode, unpack = decoder.decode, _LENGTH.unpack_from
        start, size, window = 0, 0, memoryview(b"")
        for pointer in pointers:
            at = pointer - start + _HEAD
            if not _HEAD <= at <= size:
                start, at, window = pointer, _HEAD, memoryview(self._window_at(pointer, at, size))
                size = len(window)
            end = at + unpack(window, at - _HEAD)[0]
            yield decode(window[at:end] if end <= size else self.block((pointer + _HEAD, end - at)))

    def bytes_at(self, pointer: int) -> bytes:
        """Records are mostly read in order, so what follows one is kept."""
        start, window = self._window
        at = pointer - start + _HEAD
        if not _HEAD <= at <= len(window):
            at, window = _HEAD, self._window_at(pointer, at, len(window))
            self._window = pointer, window
        (length,) = _LENGTH.unpack_from(window, at - _HEAD)
        return window[at : at + length] if at + length <= len(window) else self.block((pointer + _HEAD, length))

    def block(self, extent: Extent) -> bytes:
        with self._lock:
            return self._seek(extent[0]).read(extent[1])

    def close(self) -> None:
        with self._lock:
            while self._files:
                self._files.popitem()[1].close()

    def _window_at(self, pointer: int, at: int, size: int) -> bytes:
        """Windows grow while each begins soon after the last, which had this `size` and in which it would be `at`."""
        return self.block((pointer, min(4 * size, _WINDOW) if 0 < at < 4 * size else _FIRST_WINDOW))

    def _seek(self, pointer: int) -> BinaryIO:
        shard = pointer >> _SHARD_SHIFT
        file = self._files.get(shard) or self._files.setdefault(shard, _path(self._folder, shard).open("rb", 512))
        file.seek(pointer & _OFFSET_MASK)
        return file
