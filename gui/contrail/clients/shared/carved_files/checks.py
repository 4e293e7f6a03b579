"""Checks that the formats of several clients share."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from contrail.clients.shared.carved_files.candidates import Candidate
from contrail.formats.json_document import LENIENT, object_spans
from contrail.formats.sqlite.header import HEADER_SIZE, MAGIC, read_header

DATABASE_STARTS = b"S7"
_WAL_MAGIC = rb"\x37\x7f\x06[\x82\x83]"
_WAL_HEADER, _FRAME_HEADER = 32, 24


def whole_json(text: bytes) -> tuple[Any, int] | None:
    """The document with which the bytes begin, and its length."""
    try:
        _, length = LENIENT.raw_decode(text.decode("latin-1"))
        return msgspec.json.decode(text[:length]), length
    except (ValueError, RecursionError):
        return None


def leading_objects(text: bytes, key: str | None = None) -> Iterator[tuple[Any, int]]:
    """Each object of an array, or of a member's array, and its end, up to the first that is not sound."""
    done = 0
    for start, end in object_spans(text, key):
        if (done and text[done:start].strip() != b",") or not (whole := whole_json(text[start:end])):
            return
        yield whole[0], (done := end)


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
