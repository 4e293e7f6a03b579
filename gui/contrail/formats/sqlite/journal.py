"""The rollback journal (file format, section 3)."""

import struct
from collections.abc import Iterator

from msgspec import Struct, field

from contrail.formats.damage import Damage
from contrail.formats.sqlite.header import PAGE_SIZES
from contrail.formats.sqlite.results import Buffer
from contrail.scratch import Appendable, Scratch

_MAGIC = bytes.fromhex("d9d505f920a163d7")
_HEADER = struct.Struct(">8sIIIII")
_MAX_PAGE = 2**24
"""A larger page number is taken as a sign that the bytes are not a record."""


class JournalRecord(Struct, frozen=True, gc=False):
    """A record of the rollback journal: a page as it was before a transaction changed it."""

    index: int
    """Counted from 1."""
    offset: int
    page: int
    nonce: int
    """The checksum less the page's share of it. The records of one transaction have the same."""


class Journal(Struct):
    """The records of a rollback journal, by transaction."""

    hot: Appendable[JournalRecord]
    """The pages that SQLite would put back, because their transaction never finished."""
    older: Appendable[JournalRecord]
    """What is left of other transactions, the most recent first."""
    pages_before: int = 0
    damage: list[Damage] = field(default_factory=list)


def journal_page_size(data: Buffer) -> int | None:
    size = int.from_bytes(data[24:28])
    return size if data[:8] == _MAGIC and size in PAGE_SIZES else None


def read_journal(data: Buffer, page_size: int, scratch: Scratch) -> Journal:
    """A finished transaction leaves the header zeroed, and its records in place if the file is kept."""
    journal = Journal(scratch.appendable(), scratch.appendable())
    if len(data) < _HEADER.size:
        return journal
    magic, _, _, pages_before, sector, _ = _HEADER.unpack_from(data)
    if journal_page_size(data) == page_size and sector in PAGE_SIZES:
        journal.pages_before = pages_before
        at = _read_hot(data, page_size, sector, journal)
    else:
        if any(magic):
            journal.damage.append(Damage(0, _HEADER.size, "the rollback journal's header is not valid"))
        at = next((size for size in PAGE_SIZES if _record(data, size, page_size, 0)), len(data))
    journal.older.extend(_read_rest(data, at, page_size, len(journal.hot)))
    return journal


def _record(data: Buffer, at: int, page_size: int, count: int) -> JournalRecord | None:
    page, end = int.from_bytes(data[at : at + 4]), at + 4 + page_size
    if not 0 < page < _MAX_PAGE or end + 4 > len(data):
        return None
    share = sum(data[at + 4 + page_size % 200 : end : 200])
    return JournalRecord(count + 1, at + 4, page, (int.from_bytes(data[end : end + 4]) - share) & 0xFFFFFFFF)


def _read_hot(data: Buffer, page_size: int, sector: int, journal: Journal) -> int:
    """Read the segments that SQLite would play back, and return the offset after them."""
    at = header = 0
    while header + sector <= len(data) and data[header : header + 8] == _MAGIC:
        _, count, nonce, *_ = _HEADER.unpack_from(data, header)
        at = header + sector
        for _ in range(count):
            record = _record(data, at, page_size, len(journal.hot))
            if record is None or record.nonce != nonce:
                if count != 0xFFFFFFFF:  # Which stands for "as many as there are".
                    reason = f"journal record {len(journal.hot) + 1} is cut short or fails its checksum"
                    journal.damage.append(Damage(at, min(len(data), at + page_size + 8), reason))
                return at
            journal.hot.append(record)
            at += page_size + 8
        header = -(-at // sector) * sector
    return at


def _read_rest(data: Buffer, at: int, page_size: int, count: int) -> Iterator[JournalRecord]:
    """Records follow one another, or start at a sector boundary after a further header."""
    sector = PAGE_SIZES[0]
    while at < len(data):
        if record := _record(data, at, page_size, count):
            yield record
            at, count = at + page_size + 8, record.index
        else:
            at = (at // sector + 1) * sector
