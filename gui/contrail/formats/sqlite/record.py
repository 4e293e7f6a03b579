"""Varints and records (file format, section 2.1)."""

import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct

from contrail.formats.sqlite.results import Value

MAX_COLUMNS = 2000
"""SQLite's default limit."""
MAX_PAYLOAD = 1_000_000_000
"""SQLite's default limit."""

NULL, FLOAT, FIRST_BLOB = 0, 7, 12
_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)
_SHORT_SIZES = bytes([*_SIZES, 0, 0, *((serial - FIRST_BLOB) >> 1 for serial in range(FIRST_BLOB, 256))])
_CODES = ("0s", "b", "h", "3s", "i", "6s", "q", "d", "0s", "0s")
_CONSTANTS = {0: None, 8: 0, 9: 1}
_CACHED_HEADER = 31
"""Any text reads as a longer header, and its plan is large."""


class MalformedRecordError(ValueError):
    """Bytes are not the structure that they were read as. It never leaves this package."""


def varint(data: bytes, at: int) -> tuple[int, int]:
    """The unsigned value at `at`, and the offset after it."""
    try:
        value = data[at]
        if value < 0x80:
            return value, at + 1
        if (second := data[at + 1]) < 0x80:
            return (value & 0x7F) << 7 | second, at + 2
        value = (value & 0x7F) << 7 | second & 0x7F
        for position in range(at + 2, at + 8):
            byte = data[position]
            value = value << 7 | byte & 0x7F
            if byte < 0x80:
                return value, position + 1
        return value << 8 | data[at + 8], at + 9
    except IndexError:
        raise MalformedRecordError("a number runs past the end of its page") from None


def varint_length(value: int) -> int:
    return min(9, (value.bit_length() + 6) // 7 or 1)


def encode_varint(value: int) -> bytes:
    """For values of up to 56 bits."""
    groups = [value & 0x7F]
    while value := value >> 7:
        groups.append(value & 0x7F | 0x80)
    return bytes(reversed(groups))


def signed(value: int) -> int:
    return value - (1 << 64) if value >> 63 else value


def size_of(serial: int) -> int:
    return (serial - FIRST_BLOB) >> 1 if serial >= FIRST_BLOB else _SIZES[serial]


def is_text(serial: int) -> bool:
    return serial > FIRST_BLOB and serial & 1 == 1


class DecodingPlan(Struct, frozen=True, gc=False):
    """A plan for decoding the body of every record that has one list of serial types."""

    serials: tuple[int, ...]
    size: int
    layout: struct.Struct
    texts: tuple[int, ...]
    constants: tuple[tuple[int, int | None], ...]
    odd_integers: tuple[int, ...]
    """Those of three and six bytes, which `struct` lacks."""
    floats: tuple[int, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        """`layout` cannot be pickled."""
        return plan_for, (b"".join(map(encode_varint, self.serials)),)

    def extents(self) -> Iterator[tuple[int, int, int]]:
        """Each value's serial type, and its start and end in the body."""
        end = 0
        for serial in self.serials:
            start, end = end, end + size_of(serial)
            yield serial, start, end

    def decode(self, data: bytes, at: int, encoding: str) -> list[Value]:
        values: list[Any] = list(self.layout.unpack_from(data, at))
        plain = encoding == "utf-8"
        for index in self.texts:
            try:  # Without arguments, decoding takes half the time.
                values[index] = values[index].decode() if plain else values[index].decode(encoding)
            except UnicodeDecodeError:
                values[index] = values[index].decode(encoding, "replace")
        for index, constant in self.constants:
            values[index] = constant
        for index in self.odd_integers:
            values[index] = int.from_bytes(values[index], signed=True)
        for index in self.floats:
            if values[index] != values[index]:
                values[index] = None  # SQLite reads NaN as NULL.
        return values


@lru_cache(maxsize=8192)
def plan_for(types: bytes) -> DecodingPlan:
    """The plan for a record header, given without its leading size."""
    serials: list[int] = []
    codes, texts, constants, odd_integers, floats = [">"], [], [], [], []
    size = serial = 0
    for byte in types:
        if byte >= 0x80:
            serial = (serial | byte & 0x7F) << 7
            if serial > 2 * MAX_PAYLOAD:
                raise MalformedRecordError("a value is longer than SQLite allows")
            continue
        serial |= byte
        if serial >= FIRST_BLOB:
            length = (serial - FIRST_BLOB) >> 1
            codes.append(f"{length}s")
            size += length
            if serial & 1:
                texts.append(len(serials))
        elif serial >= len(_SIZES):
            raise MalformedRecordError("a record has a reserved serial type")
        else:
            codes.append(_CODES[serial])
            size += _SIZES[serial]
            if serial in _CONSTANTS:
                constants.append((len(serials), _CONSTANTS[serial]))
            elif serial in (3, 5):
                odd_integers.append(len(serials))
            elif serial == FLOAT:
                floats.append(len(serials))
        serials.append(serial)
        serial = 0
    if not types or types[-1] >= 0x80 or len(serials) > MAX_COLUMNS or size > MAX_PAYLOAD:
        raise MalformedRecordError("a record's header is not valid")
    layout = struct.Struct("".join(codes))
    return DecodingPlan(
        tuple(serials),
        size,
        layout,
        tuple(texts),
        constants=tuple(constants),
        odd_integers=tuple(odd_integers),
        floats=tuple(floats),
    )


def read_header(data: bytes, at: int, size: int) -> tuple[DecodingPlan, int]:
    """The plan of the record of `size` bytes that starts at `at`, and the offset of its body."""
    length, types = varint(data, at)
    if length > 3 * MAX_COLUMNS or at + length > len(data):
        raise MalformedRecordError("a record's header is cut short")
    plan = (plan_for if length <= _CACHED_HEADER else plan_for.__wrapped__)(data[types : at + length])
    if length + plan.size != size:
        raise MalformedRecordError("a record's header and size disagree")
    return plan, at + length


def decode_value(serial: int, data: bytes, encoding: str) -> Value:
    if serial >= FIRST_BLOB:
        return data.decode(encoding, "replace") if serial & 1 else data
    return plan_for(bytes([serial])).decode(data, 0, encoding)[0]


def body_size(types: bytes) -> int:
    """The size of the body that a record header describes. Quicker than a plan, for bytes that may be no header."""
    if types.isascii():
        return sum(types.translate(_SHORT_SIZES))
    size = serial = 0
    for byte in types:
        if byte >= 0x80:
            serial = (serial | byte & 0x7F) << 7
        else:
            size += ((serial | byte) - FIRST_BLOB) >> 1 if serial else _SHORT_SIZES[byte]
            serial = 0
    return size if size <= MAX_PAYLOAD else 0
