"""Consecutive MessagePack values (msgpack.org), with their offsets, and with whole values found again after damage."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from io import SEEK_END
from typing import Any, BinaryIO

import msgpack
from msgspec import Struct

from contrail.formats.damage import Damage

MAX_VALUE = 128 * 2**20
MAX_CONTAINERS = 1_000_000
"""Arrays, maps and extensions in one value. One byte can ask for a hundred of memory."""
MAX_DAMAGED = 200
_EFFORT = 16
"""How many times over a stream may be read in search of whole values."""
_FIRST_READ, _BLOCK, _OVERLAP = 2**12, 2**20, 64
_FAULTS = (ValueError, msgpack.UnpackException)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_STRING_HEAD = re.compile(rb"(?s)[\xd9\xc4][\0-\x7f]|[\xda\xc5][\0-\x7f].|[\xdb\xc6]\0...")
_NOT_TEXT = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ufffd]+")


class Packed(Struct, gc=False):
    """One value, and the bytes that hold it."""

    start: int
    value: Any
    raw: bytes


class Decoder:
    """Its limit on containers covers all that it decodes, so one serves a value and those nested in it as bytes."""

    def __init__(self) -> None:
        self._left = MAX_CONTAINERS

    def decode(self, raw: bytes) -> Any:
        """A map with a key that is not text is a list of pairs. Raises ValueError."""
        try:
            walker = _walker(raw)
            walker.skip()  # Decoding would set memory aside for whatever length an array claims.
            return msgpack.unpackb(
                raw, strict_map_key=False, list_hook=self._count, object_pairs_hook=self._map, ext_hook=self._extension
            )
        except _FAULTS as error:
            limited = f"it has more than {MAX_CONTAINERS:,} arrays and maps"
            raise ValueError(limited if self._left < 0 else "it is not valid MessagePack") from error

    def _count(self, value: Any) -> Any:
        self._left -= 1
        if self._left < 0:
            raise ValueError
        return value

    def _map(self, pairs: list[tuple[Any, Any]]) -> Any:
        self._count(pairs)
        if all(type(key) is str for key, _ in pairs):
            return dict(pairs)
        return [self._count(list(pair)) for pair in pairs]

    def _extension(self, code: int, data: bytes) -> Any:
        return self._count({f"extension {code}": data})


def values(stream: BinaryIO, wanted: Callable[[Packed], bool], opening: re.Pattern[bytes]) -> Iterator[Packed | Damage]:
    """Each value that is `wanted`. Any other is damage, up to the next place that matches `opening`."""
    size, at = stream.seek(0, SEEK_END), 0
    effort, damaged = _EFFORT * size + _BLOCK, 0
    while at < size:
        try:
            raw = _next_value(stream, at)
            found = Packed(at, Decoder().decode(raw), raw)
            if not wanted(found):
                raise ValueError("it is not a record of this file")
        except ValueError as error:
            reason = str(error)
        else:
            yield found
            at += len(raw)
            continue
        effort, damaged = effort - (stream.tell() - at), damaged + 1
        if effort < 0 or damaged > MAX_DAMAGED:
            yield Damage(at, size, "there is too much damage to look for more records")
            return
        end = _find(stream, opening, at + 1) or size
        yield Damage(at, end, reason)
        at = end


def leading_values(read: Callable[[int, int], bytes], start: int) -> Iterator[tuple[Any, int]]:
    """Each value and its end, up to the first that is not sound. `read` gives the bytes between two offsets."""
    size = _FIRST_READ
    with suppress(*_FAULTS):
        while raw := read(start, start + size):
            walker = _walker(raw)
            try:
                walker.skip()
            except msgpack.OutOfData:
                if len(raw) < size or size >= MAX_VALUE:
                    return
                size *= 2
                continue
            yield Decoder().decode(raw[: walker.tell()]), start + walker.tell()
            start, size = start + walker.tell(), _FIRST_READ


def spans(raw: bytes, path: Sequence[int | str]) -> Iterator[tuple[int, int]]:
    """The start and end of each element of the array at `path`, as far as the bytes go."""
    walker = _walker(raw)
    with suppress(*_FAULTS):
        for step in path:
            if not (_enter_array(walker, step) if isinstance(step, int) else _enter_map(walker, raw, step)):
                return
        for _ in range(walker.read_array_header()):
            start = walker.tell()
            walker.skip()
            yield start, walker.tell()


def moment(value: object) -> datetime | None:
    """A timestamp. .NET writes the first or the last of all times where it has none."""
    if not isinstance(value, msgpack.Timestamp) or not 0 < value.seconds < 2**37:
        return None
    return _EPOCH + timedelta(seconds=value.seconds, microseconds=value.nanoseconds // 1000)


def readable(raw: bytes) -> str:
    """The text in bytes that cannot be decoded. A string's length is left out, since it can look like a letter."""
    return _NOT_TEXT.sub("\n", _STRING_HEAD.sub(b"\n", raw).decode("utf-8", "replace")).strip()


def _walker(raw: bytes) -> Any:
    walker = msgpack.Unpacker(max_buffer_size=MAX_VALUE)
    walker.feed(raw)
    return walker


def _enter_array(walker: Any, index: int) -> bool:
    if walker.read_array_header() <= index:
        return False
    for _ in range(index):
        walker.skip()
    return True


def _enter_map(walker: Any, raw: bytes, key: str) -> bool:
    packed = msgpack.packb(key)
    for _ in range(walker.read_map_header()):
        start = walker.tell()
        walker.skip()
        if raw.startswith(packed, start):
            return True
        walker.skip()
    return False


def _next_value(stream: BinaryIO, start: int) -> bytes:
    stream.seek(start)
    walker, raw = _walker(b""), bytearray()
    while block := stream.read(min(max(len(raw), _FIRST_READ), MAX_VALUE - len(raw))):
        raw += block
        walker.feed(block)
        try:
            walker.skip()
        except msgpack.OutOfData:
            continue
        except _FAULTS as error:
            raise ValueError("it is not valid MessagePack") from error
        return bytes(memoryview(raw)[: walker.tell()])
    raise ValueError(f"it has more than {MAX_VALUE:,} bytes" if len(raw) == MAX_VALUE else "it is cut short")


def _find(stream: BinaryIO, opening: re.Pattern[bytes], start: int) -> int | None:
    while True:
        stream.seek(start)
        block = stream.read(_BLOCK + _OVERLAP)
        if match := opening.search(block):
            return start + match.start()
        if len(block) <= _BLOCK:
            return None
        start += _BLOCK
