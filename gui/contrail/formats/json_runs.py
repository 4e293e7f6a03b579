"""Finds the runs of sound records in a JSON file of any size, damaged or not. It holds one record at a time.

What is left without them is small, and is read as any document is.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import SEEK_END
from itertools import islice
from typing import Any, BinaryIO

from msgspec import Struct

from contrail.formats.json_document import leading_value
from contrail.formats.text import WIDE, encoding_of

MAX_RECORD = 512 * 2**20
MAX_CUTS = 20_000
_KEPT = 2
"""Of a run's records, to show where it belongs. Damage just before the first can hide that one."""
_EFFORT = 16
"""How many times over the file may be decoded in vain."""
_BLOCK, _LEAST_WINDOW = 2**16, 2**10
_ZEROS = 4096
"""So many of a run of NUL bytes are kept."""
_NEXT = re.compile(rb'\{[ \t\r\n]{0,256}+"|\0{%d}' % _ZEROS)
_NOT_ZERO = re.compile(rb"[^\0]")
_COMMA = re.compile(rb"[ \t\r\n]*+,[ \t\r\n]*+(?=\{)")
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


class Cut(Struct, frozen=True, gc=False):
    """Bytes that can be left out: records, each after its comma, or else NUL bytes."""

    start: int
    end: int
    has_records: bool


class Runs:
    """It gives offsets in bytes. Within, positions count code units, so that every encoding is scanned as UTF-8 is."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.codec = codec if (codec := encoding_of(self.read(0, 4096))[0]) in WIDE else "utf-8"
        self._width = len(" ".encode(self.codec))
        self._size = stream.seek(0, SEEK_END) // self._width
        self._effort, self._window = _EFFORT * self._size + 2**24, _LEAST_WINDOW

    def cuts(self, fits: Callable[[Any], bool], *, in_object: bool) -> list[Cut]:
        """A run begins with an object that `fits`. `in_object` is whether the whole document is one."""
        return list(islice(self._cuts(fits, self._units(0, _BLOCK).find(b"{") + 1 if in_object else 0), MAX_CUTS))

    def records(self, cut: Cut) -> Iterator[tuple[int, bytes]]:
        """The offset and the bytes of each."""
        width = self._width
        for start, end in self._following(cut.start // width, cut.end // width):
            yield start * width, self.read(start * width, (end - start) * width)

    def read(self, start: int, length: int) -> bytes:
        self._stream.seek(start)
        return self._stream.read(length)

    def _units(self, start: int, length: int) -> bytes:
        """One byte for each. In UTF-16 and UTF-32, those that are not ASCII become question marks."""
        data = self.read(start * self._width, length * self._width)
        if self._width == 1:
            return data
        text = data.decode(self.codec, "replace")
        return (_TWO_UNITS.sub("??", text) if len(text) < len(data) // self._width else text).encode("ascii", "replace")

    def _following(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The start and end of each object that follows a comma, up to the first that is not sound."""
        while start < end and (comma := _COMMA.match(self._units(start, _LEAST_WINDOW))):
            if not (found := self._object(start := start + comma.end())):
                return
            yield start, (start := start + found[0])

    def _cuts(self, fits: Callable[[Any], bool], at: int) -> Iterator[Cut]:
        while self._effort > 0 and (start := self._find(_NEXT, at)) < self._size:
            self._window = _LEAST_WINDOW
            if self._units(start, 1) == b"\0":
                at = self._find(_NOT_ZERO, start)
                yield Cut((start + _ZEROS) * self._width, at * self._width, has_records=False)
            elif found := self._object(start):
                kept = at = start + found[0]
                for number, (_, end) in enumerate(self._following(at, self._size) if fits(found[1]) else (), 2):
                    at, kept = end, end if number <= _KEPT else kept
                if kept < at:
                    yield Cut(kept * self._width, at * self._width, has_records=True)
            else:
                at = start + 1

    def _find(self, pattern: re.Pattern[bytes], at: int) -> int:
        length = _ZEROS
        while block := self._units(at, length + _ZEROS):
            if (match := pattern.search(block)) and match.start() < length:
                return at + match.start()
            at, length = at + length, _BLOCK
        return self._size

    def _object(self, start: int) -> tuple[int, Any] | None:
        """Its length, and its value as `leading_value` gives it."""
        data = self._units(start, self._window)
        with suppress(ValueError, RecursionError):
            while not (found := leading_value(data, self._window)) and self._window < MAX_RECORD:
                self._window = min(2 * self._window, MAX_RECORD)
                data = self._units(start, self._window)
            if found:
                value, length = found
                self._window = max(length + length // 4, self._window // 2, _LEAST_WINDOW)
                return length, value
        self._effort -= len(data)
        return None
