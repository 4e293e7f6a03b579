"""Cells whose first four bytes were overwritten by the header of a free block.

Those bytes held the payload's size, the rowid and the record header's size, one byte each at least. What else they
took depends on how long the three were, so each case is tried and must explain the bytes that follow.
"""

from collections.abc import Iterator

from contrail.formats.sqlite.btree import local_size
from contrail.formats.sqlite.record import (
    FIRST_BLOB,
    MalformedError,
    Plan,
    encode_varint,
    plan_for,
    size_of,
    varint,
    varint_length,
)
from contrail.formats.sqlite.remains import MAX_FRAGMENT, Edges, Remains, check_texts
from contrail.formats.sqlite.shapes import Shape, classes

LOST = 4
_LEAST_TEXT = 8
"""The characters of clean text that vouch for a cell whose end meets no edge."""
_MAX_SHORT = 127
_NUMBERS = {1: 1, 2: 2, 3: 3, 4: 4, 6: 5, 8: 6}
"""The serial type of an integer, by its size."""


class Headless:
    """The readings of the bytes after one free block's header."""

    def __init__(self, data: bytes, at: int, edges: Edges, usable: int, encoding: str) -> None:
        self._data = data
        self._at = at
        self._edges = edges
        self._usable = usable
        self._encoding = encoding
        self._limit = min(edges.after(at + LOST), at + int.from_bytes(data[at + 2 : at + LOST]))
        self._serials: list[int] = []
        self._ends = [at + LOST]

    def best(self, shapes: list[Shape], owner: Shape | None) -> Remains | None:
        """A cell that is cut short, or unlike the known rows, is accepted only for the table that has the page."""
        found: list[tuple[tuple[int, ...], Remains]] = []
        for shape in shapes:
            for certainty, remains in self._readings(shape):
                remains.shape = shape
                if rank := self._rank(remains, shape, certainty, shape is owner):
                    found.append((rank, remains))
        if not found:
            return None
        top, best = max(found, key=lambda entry: entry[0])
        tied = [remains for rank, remains in found if rank == top]
        if any(other.plan.serials != best.plan.serials for other in tied):
            return None
        if len(tied) > 1:
            best.shape, best.rivals = None, tuple(other.shape for other in tied if other.shape)
        return best

    def _rank(self, remains: Remains, shape: Shape, certainty: int, owned: bool) -> tuple[int, ...] | None:
        plan = remains.plan
        if not shape.admits(classes(plan.serials)) or remains.body > self._limit:
            return None
        body = self._data[remains.body : min(remains.local_end, self._limit)]
        clean, characters = check_texts(plan, body, self._encoding)
        slack = self._limit - remains.end
        whole = 0 <= slack <= MAX_FRAGMENT and clean == len(body)
        score, aligned = shape.score(plan.serials), shape.aligned(plan, body[:clean])
        if whole:
            accepted = any(body) and aligned is not False and (owned or aligned or (not slack and score >= 0))
            accepted &= owned or len(plan.serials) > 2 or characters >= _LEAST_TEXT
        else:
            vouched = aligned or (aligned is None and score >= 0 and (certainty > 1 or _has_numbers(plan)))
            accepted = bool(vouched) and characters >= _LEAST_TEXT and (owned or bool(aligned) or certainty > 1)
        return (whole, bool(aligned), not slack, certainty, owned, score) if accepted else None

    def _readings(self, shape: Shape) -> Iterator[tuple[int, Remains]]:
        """Each with how much of the record header confirms it: 2 all, 1 all but its size, 0 less."""
        rowid = 0 if shape.layout.without_rowid else 1
        if remains := self._with_header_size(shape, rowid):
            yield 2, remains
        for width in shape.widths:
            if self._read_types(width) and (remains := self._cell(self._types(0, width), width, shape)):
                lead = varint_length(remains.plan.size + remains.body - self._at - LOST + 1)
                if lead <= 2 if rowid else lead == 3:
                    yield 1, remains
            if self._read_types(width - 1):
                for remains in self._without_first(shape, width, rowid):
                    yield 0, remains

    def _with_header_size(self, shape: Shape, rowid: int) -> Remains | None:
        """The size and the rowid took four bytes or more. The end of a longer rowid comes first."""
        data, first = self._data, self._at + LOST
        try:
            for at in (first, varint(data, first)[1]) if rowid else ():
                length, types = varint(data, at)
                if min(shape.widths) < length <= 4 * shape.width + 2 and at + length <= self._limit:
                    plan = _plan(data[types : at + length])
                    if plan and len(plan.serials) in shape.widths:
                        return self._placed(plan, at + length, length, shape)
        except MalformedError:
            pass
        return None

    def _without_first(self, shape: Shape, width: int, rowid: int) -> Iterator[Remains]:
        """The first byte of the first serial type is lost too."""
        rest = self._types(0, width - 1)
        if shape.layout.alias == 0:
            guesses = [(b"\0" + rest, width - 1, False)]
        elif 0 in shape.fixed:
            first = encode_varint(shape.fixed[0])
            count = width + len(first) - 2
            known = self._read_types(count) and self._types(0, count).startswith(first[1:])
            guesses = [(first[:1] + self._types(0, count), count, False)] if known else []
        else:
            guesses = []
        if shape.layout.alias != 0 and (guess := self._first_by_length(shape, width)):
            guesses += [guess] if not guesses or guess[0] != guesses[0][0] else []
        for types, count, lost in guesses:
            remains = self._cell(types, count, shape)
            if remains and varint_length(remains.plan.size + len(types) + 1) == 2 - rowid:
                remains.first_lost = lost
                if not lost or self._length_is_sure(remains, shape):
                    yield remains

    def _first_by_length(self, shape: Shape, width: int) -> tuple[bytes, int, bool] | None:
        """The first value takes the bytes that the others leave over."""
        spare = self._limit - self._ends[width - 1] - sum(map(size_of, self._serials[: width - 1]))
        if not 0 <= spare <= _MAX_SHORT:
            return None
        rest, seen = self._types(0, width - 1), shape.seen[0]
        numbers = [serial for serial in seen if serial < FIRST_BLOB and 0 <= spare - size_of(serial) <= MAX_FRAGMENT]
        if len(numbers) == 1 and size_of(numbers[0]) == spare and len(seen) == 1 and spare:
            return bytes(numbers) + rest, width - 1, False
        if numbers and all(size_of(serial) != spare for serial in numbers):
            return (bytes(numbers) + rest, width - 1, True) if len(numbers) == 1 else None
        options = [
            FIRST_BLOB + 1 + 2 * spare,
            _NUMBERS.get(spare, 8 if not spare else _MAX_SHORT + 1),
            FIRST_BLOB + 2 * spare,
        ]
        options = [serial for serial in options if serial <= _MAX_SHORT and classes([serial]) in shape.allowed[0]]
        first = min(options, key=lambda serial: classes([serial]) not in classes(list(seen)), default=None)
        return None if first is None else (bytes([first]) + rest, width - 1, True)

    def _length_is_sure(self, remains: Remains, shape: Shape) -> bool:
        """A block that was shortened by a new cell also ends at an edge, and a text can be of any length."""
        if remains.plan.serials[0] < FIRST_BLOB or remains.end == self._usable:
            return True
        return bool(shape.aligned(remains.plan, self._data[remains.body : remains.local_end]))

    def _read_types(self, count: int) -> bool:
        """Read on until `count` serial types are known, if the bytes allow it."""
        while len(self._serials) < count and self._ends[-1] < self._limit:
            try:
                serial, end = varint(self._data, self._ends[-1])
            except MalformedError:
                break
            if serial in (10, 11) or end - self._ends[-1] > 5 or self._data[self._ends[-1]] == 0x80:
                break
            self._serials.append(serial)
            self._ends.append(end)
        return len(self._serials) >= count

    def _types(self, start: int, end: int) -> bytes:
        return self._data[self._ends[start] : self._ends[end]]

    def _cell(self, types: bytes, count: int, shape: Shape) -> Remains | None:
        """The cell whose body follows the first `count` surviving serial types."""
        plan = _plan(types)
        return self._placed(plan, self._ends[count], len(types) + 1, shape) if plan else None

    def _placed(self, plan: Plan, body: int, header: int, shape: Shape) -> Remains:
        size = header + plan.size
        local = local_size(size, self._usable, shape.layout.without_rowid)
        local_end = body - header + local
        return Remains(self._at, None, plan, body, local_end, local_end + 4 * (local < size), self._limit)


def _plan(types: bytes) -> Plan | None:
    try:
        return plan_for(types)
    except MalformedError:
        return None


def _has_numbers(plan: Plan) -> bool:
    """A header of texts alone reads as well one byte further on."""
    return any(0 < serial < FIRST_BLOB for serial in plan.serials)
