"""Finds the runs of sound records in a JSON file of any size, damaged or not. It holds one record at a time.

What is left without them is small, and is read as any document is.
"""

import json
import re
from collections.abc import Callable, Iterator
from io import SEEK_END
from itertools import islice
from typing import Any, BinaryIO

from msgspec import Struct

MAX_RECORD = 512 * 2**20
MAX_CUTS = 20_000
_KEPT = 2
"""Of a run's records, to show where it belongs. Damage just before the first can hide that one."""
_EFFORT = 16
"""How many times over the file may be decoded in vain."""
_BLOCK, _LEAST_WINDOW, _LONGEST_TOKEN = 2**16, 2**10, 16
_ZEROS = 4096
"""So many of a run of NUL bytes are kept."""
_NEXT = re.compile(rb'\{[ \t\r\n]{0,256}+"|\0{%d}' % _ZEROS)
_NOT_ZERO = re.compile(rb"[^\0]")
_COMMA = re.compile(rb"[ \t\r\n]*+,[ \t\r\n]*+(?=\{)")
_STRICT = json.JSONDecoder()


class Cut(Struct, frozen=True, gc=False):
    """Bytes that can be left out: records, each after its comma, or else NUL bytes."""

    start: int
    end: int
    has_records: bool


class Runs:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._size = stream, stream.seek(0, SEEK_END)
        self._effort, self._window = _EFFORT * self._size + 2**24, _LEAST_WINDOW

    def cuts(self, fits: Callable[[Any], bool], *, in_object: bool) -> list[Cut]:
        """A run begins with an object that `fits`. `in_object` is whether the whole document is one."""
        return list(islice(self._cuts(fits, self.read(0, _BLOCK).find(b"{") + 1 if in_object else 0), MAX_CUTS))

    def records(self, start: int, end: int) -> Iterator[tuple[int, bytes]]:
        """The offset and the bytes of each object that follows a comma, up to the first that is not sound."""
        while start < end and (comma := _COMMA.match(self.read(start, _LEAST_WINDOW))):
            if not (found := self._object(start := start + comma.end())):
                return
            yield start, found[0]
            start += len(found[0])

    def read(self, start: int, length: int) -> bytes:
        self._stream.seek(start)
        return self._stream.read(length)

    def _cuts(self, fits: Callable[[Any], bool], at: int) -> Iterator[Cut]:
        while self._effort > 0 and (start := self._find(_NEXT, at)) < self._size:
            self._window = _LEAST_WINDOW
            if self.read(start, 1) == b"\0":
                at = self._find(_NOT_ZERO, start)
                yield Cut(start + _ZEROS, at, has_records=False)
            elif found := self._object(start):
                kept = at = start + len(found[0])
                for number, (offset, raw) in enumerate(self.records(at, self._size) if fits(found[1]) else (), 2):
                    at = offset + len(raw)
                    kept = at if number <= _KEPT else kept
                if kept < at:
                    yield Cut(kept, at, has_records=True)
            else:
                at = start + 1

    def _find(self, pattern: re.Pattern[bytes], at: int) -> int:
        length = _ZEROS
        while block := self.read(at, length + _ZEROS):
            if (match := pattern.search(block)) and match.start() < length:
                return at + match.start()
            at, length = at + length, _BLOCK
        return self._size

    def _object(self, start: int) -> tuple[bytes, Any] | None:
        """Its bytes, and its value with texts read as Latin-1, so that positions are offsets."""
        while True:
            data = self.read(start, self._window)
            try:
                value, length = _STRICT.raw_decode(data.decode("latin-1") + "\0")  # An open string fails at the end.
                (raw := data[:length]).decode()
            except (ValueError, RecursionError) as error:
                ran_out = isinstance(error, json.JSONDecodeError) and error.pos > self._window - _LONGEST_TOKEN
                if ran_out and self._window < MAX_RECORD:
                    self._window = min(2 * self._window, MAX_RECORD)
                    continue
                self._effort -= len(data)
                return None
            self._window = max(length + length // 4, self._window // 2, _LEAST_WINDOW)
            return raw, value
