"""Checks that the formats of several clients share."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from contrail.clients.shared.carved_files.candidates import MAX_SIZE, Candidate
from contrail.formats.json_document import leading_value
from contrail.formats.sqlite.header import HEADER_SIZE, MAGIC, read_header

DATABASE_STARTS = b"S7"
_WAL_MAGIC = rb"\x37\x7f\x06[\x82\x83]"
_WAL_HEADER, _FRAME_HEADER = 32, 24
_WINDOW = 2**14
_FIRST, _NEXT = re.compile(rb"[ \t\r\n]*+(?=\{)"), re.compile(rb"[ \t\r\n]*+,[ \t\r\n]*+(?=\{)")


def whole_json(candidate: Candidate, start: int, *, after: bytes = b"", most: int = MAX_SIZE) -> tuple[Any, int] | None:
    """The value that begins at an offset, or that begins with `after` and goes on there; and its end."""
    size = _WINDOW
    with suppress(ValueError, RecursionError):
        while size <= most:
            data = after + candidate.read(start, start + size)
            if found := leading_value(data, len(after) + size):
                return msgspec.json.decode(data[: found[1]]), start + found[1] - len(after)
            size *= 2
    return None


def leading_objects(candidate: Candidate, at: int) -> Iterator[tuple[dict[str, Any], int]]:
    """Each object of the array whose bracket ends at an offset, and its end, up to the first that is not sound."""
    before = _FIRST
    while (gap := before.match(candidate.read(at, at + _WINDOW))) and (found := whole_json(candidate, at + gap.end())):
        yield found
        before, at = _NEXT, found[1]


def database_opening(column: bytes) -> bytes:
    """A pattern for a SQLite file, or its write-ahead log, whose first pages define a column."""
    return rb"(?:%s|%s)(?:.{0,20000}?%s|.{0,20000}\Z)" % (re.escape(MAGIC), _WAL_MAGIC, column)


def database_length(candidate: Candidate, column: bytes) -> tuple[int, str] | None:
    """By its header or, of a write-ahead log, by its frames' salts; and what its name ends in."""
    head = candidate.read(0, 2**15)
    if column not in head:
        return None
    if header := read_header(head[:HEADER_SIZE]):
        return min((header.pages or 0) * header.page_size or candidate.size, candidate.size), ".db"
    if not re.match(_WAL_MAGIC, head):
        return None
    length, step = _WAL_HEADER, _FRAME_HEADER + max(int.from_bytes(head[8:12]), 512)
    while length + step <= candidate.size and candidate.read(length + 8, length + 16) == head[16:24]:
        length += step
    return length, ".db-wal"
