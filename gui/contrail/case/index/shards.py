"""Append-only files of MessagePack records. Their strings are plain UTF-8, so search scans them as they are."""

import struct
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from contrail.model.values import tame

T = TypeVar("T")
Extent = tuple[int, int]
"""A run of whole records: the pointer to the first, and the length in bytes."""

_SHARD_SHIFT = 42
_OFFSET_MASK = (1 << _SHARD_SHIFT) - 1
_LENGTH = struct.Struct("<I")
_HEAD = _LENGTH.size
_BLOCK = 2**18
_WINDOW = 2**15
_UNENCODABLE = (OverflowError, UnicodeEncodeError, RecursionError)


def _path(folder: Path, shard: int) -> Path:
    return folder / f"shard-{shard}"


class ShardWriter:
    def __init__(self, folder: Path, shard: int) -> None:
        self._file = _path(folder, shard).open("xb", buffering=0)
        self._start = self._end = shard << _SHARD_SHIFT
        self._pieces: list[bytes] = []
        self._extents: list[Extent] = []
        self._encode = msgspec.msgpack.Encoder().encode

    def put(self, record: object) -> int:
        """Append a record, and give the pointer to it."""
        pointer, data = self._end, self._encode_any(record)
        self._pieces += _LENGTH.pack(len(data)), data
        self._end += len(data) + _HEAD
        if self._end - self._start >= _BLOCK:
            self._write(self._end)
        return pointer

    def put_all(self, records: Sequence[object]) -> list[int]:
        try:
            encoded = list(map(self._encode, records))
        except _UNENCODABLE:
            encoded = list(map(self._encode_any, records))
        pointers, pieces, end = [], self._pieces, self._end
        for data in encoded:
            pointers.append(end)
            pieces.append(_LENGTH.pack(size := len(data)))
            pieces.append(data)
            end += size + _HEAD
            if end - self._start >= _BLOCK:
                self._write(end)
        self._end = end
        return pointers

    def flush(self) -> list[Extent]:
        """Make everything readable, and give the extents written since the last flush."""
        self._write(self._end)
        extents, self._extents = self._extents, []
        return extents

    def close(self) -> None:
        self._file.close()

    def _encode_any(self, record: object) -> bytes:
        try:
            return self._encode(record)
        except _UNENCODABLE:
            plain = tame(msgspec.to_builtins(record, builtin_types=(bytes,)))
            return self._encode(msgspec.convert(plain, type(record)))

    def _write(self, end: int) -> None:
        if self._pieces:
            view = memoryview(b"".join(self._pieces))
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

    def bytes_at(self, pointer: int) -> bytes:
        """Records are mostly read in order, so what follows one is kept."""
        start, window = self._window
        at = pointer - start + _HEAD
        if not _HEAD <= at <= len(window):
            at, window = _HEAD, self.block((pointer, _WINDOW))
            self._window = pointer, window
        (length,) = _LENGTH.unpack_from(window, at - _HEAD)
        return window[at : at + length] if at + length <= len(window) else self.block((pointer + _HEAD, length))

    def block(self, extent: Extent) -> bytes:
        with self._lock:
            return self._seek(extent[0]).read(extent[1])

    def sift(self, extents: Iterable[Extent], find: Callable[[bytes, int], int]) -> Iterator[tuple[int, bytes]]:
        """Each record in which `find`, given a block and where to start, reports an offset: its pointer and bytes."""
        unpack = _LENGTH.unpack_from
        for extent in extents:
            block, start = self.block(extent), 0
            while start < len(block) and 0 <= (hit := find(block, start)) < len(block):
                while (end := start + _HEAD + unpack(block, start)[0]) <= hit:
                    start = end
                yield extent[0] + start, block[start + _HEAD : end]
                start = end

    def close(self) -> None:
        with self._lock:
            while self._files:
                self._files.popitem()[1].close()

    def _seek(self, pointer: int) -> BinaryIO:
        shard = pointer >> _SHARD_SHIFT
        file = self._files.get(shard) or self._files.setdefault(shard, _path(self._folder, shard).open("rb", 512))
        file.seek(pointer & _OFFSET_MASK)
        return file
