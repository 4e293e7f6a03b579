"""Finds pieces of secrets in flattened text, at a speed that does not depend on how many secrets there are.

Every piece of 12 bytes holds an 8-byte word that starts at a multiple of four. So the text is read as machine
words, twice, and looked up in the set of all the secrets' words. Only a word that is there costs any more work.
"""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, compress, count
from typing import NamedTuple

import stringzilla

from contrail.secrets.forms import PIECE, shared_start
from contrail.secrets.patterns import alternatives, detector

_WORD = 8
_STRIDE = 4
_CHUNK, _DETECTED_CHUNK = 1 << 14, 1 << 9
_STEP = 64
_FEW = 40_000
"""Bytes of secrets, in all their forms."""


class Form(NamedTuple):
    flat: bytes
    secret: int
    public: int = 0
    """How many of its first bytes give nothing away, or may stand in innocent text by chance."""
    start_only: bool = False
    """It is found only by a piece that holds its start, which saves memory."""


class Piece(NamedTuple):
    start: int
    end: int
    secret: int
    whole: bool


class PieceIndex:
    def __init__(self, forms: Iterable[Form]) -> None:
        self._whole: dict[bytes, Form] = {}
        for form in forms:
            self._whole.setdefault(form.flat, form)
        self._sorted = sorted(self._whole)
        self._longest = max(map(len, self._sorted), default=0)
        self._forms = [form for form in self._whole.values() if not form.start_only]
        self._starts = [0, *accumulate(len(form.flat) + 1 for form in self._forms)]
        parts = [form.flat for form in self._forms]
        parts += {form.flat[:PIECE] for form in self._whole.values() if form.start_only}
        indexed = b"\0".join(parts)  # Flattened text holds no NUL, so no piece spans two forms.
        self._pool = indexed[: self._starts[-1]]
        self._words: dict[int, int] = {}
        """Where each word first stands in the pool, or beyond it."""
        view = memoryview(indexed)
        for chunk in reversed(range(0, len(indexed), _CHUNK)):
            columns = (zip(count(chunk + at, _WORD), _words(view, chunk + at, _CHUNK)) for at in range(_WORD))
            self._words.update((word, place) for place, word in sorted(chain(*columns), reverse=True))
        self._detect = _detector(parts) if 0 < len(indexed) <= _FEW else None
        self._alone: dict[bytes, bool] = {}

    def find(self, flat: bytes) -> Iterator[Piece]:
        """In order, and not overlapping."""
        done = 0
        for position in self._known_words(flat):
            for start in range(max(position - _STRIDE + 1, done - PIECE + 1, 0), position + 1):
                if piece := self._piece_at(flat, start, done):
                    yield piece
                    done = piece.end
                    break

    def may_hold(self, flat: bytes) -> bool:
        """A quick test that never says no wrongly."""
        if len(flat) < PIECE or not self._whole:
            return False
        if self._detect:
            return self._detect(flat) is not None
        view = memoryview(flat)
        return not all(self._words.keys().isdisjoint(_words(view, at, len(flat))) for at in (0, _STRIDE))

    def may_hold_more(self, flat: bytes, pieces: list[Piece]) -> bool:
        """The same for the text around these pieces of it. It says yes if any of them could be longer."""
        if not all(piece.whole and self._is_in_no_other(flat[piece.start : piece.end]) for piece in pieces):
            return True
        edges = [0, *chain.from_iterable(piece[:2] for piece in pieces), len(flat)]
        rest = (flat[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        return self.may_hold(bytes(PIECE).join(rest))

    def _is_in_no_other(self, form: bytes) -> bool:
        if (known := self._alone.get(form)) is None:
            following = self._sorted[(at := bisect_right(self._sorted, form)) : at + 1]
            others = stringzilla.count(self._pool, form) > (not self._whole[form].start_only)
            known = self._alone[form] = not (others or any(other.startswith(form) for other in following))
        return known

    def _known_words(self, flat: bytes) -> Iterator[int]:
        view, size = memoryview(flat), _DETECTED_CHUNK if self._detect else _CHUNK
        for chunk in range(0, len(flat), size):
            if self._detect and not self._detect(flat[max(chunk - PIECE, 0) : chunk + size + PIECE]):
                continue
            found: list[int] = []
            for offset in (chunk, chunk + _STRIDE):
                words = _words(view, offset, size)
                if not self._words.keys().isdisjoint(words):
                    found += compress(range(offset, offset + size, _WORD), map(self._words.__contains__, words))
            yield from sorted(found)

    def _piece_at(self, flat: bytes, start: int, done: int) -> Piece | None:
        """The longest run from `start` that any one form holds."""
        if self._first_place(flat, start) is None or self._first_place(flat, start + PIECE - _WORD) is None:
            return None
        form, into, length = self._from_a_start(flat[start : start + self._longest])
        end, place = start + max(length + 1, PIECE), self._first_place(flat, start) or 0
        while end <= len(flat) and (last := self._first_place(flat, end - _WORD)) is not None:
            place = stringzilla.find(self._pool, flat[start:end], max(place, last - (end - _WORD - start)))
            if place < 0:
                break
            length = end - start + self._run(flat, end, place + end - start)
            number = bisect_right(self._starts, place) - 1
            form, into, end = self._forms[number], place - self._starts[number], start + length + 1
        whole = self._whole.get(flat[start : start + length])
        if length < PIECE or (not whole and into + length <= form.public):
            return None
        return Piece(max(start, done), start + length, (whole or form).secret, whole is not None)

    def _first_place(self, flat: bytes, at: int) -> int | None:
        return self._words.get(int.from_bytes(flat[at : at + _WORD], sys.byteorder))

    def _from_a_start(self, text: bytes) -> tuple[Form, int, int]:
        """The form whose start agrees with the text for longest, 0, and for how long."""
        after = bisect_left(self._sorted, text)
        best = max(self._sorted[max(after - 1, 0) : after + 1], key=lambda flat: shared_start(flat, text))
        return self._whole[best], 0, shared_start(best, text)

    def _run(self, flat: bytes, at: int, place: int) -> int:
        length = 0
        while True:
            ours, theirs = flat[at + length : at + length + _STEP], self._pool[place + length : place + length + _STEP]
            if ours != theirs or len(ours) < _STEP:
                return length + shared_start(ours, theirs)
            length += _STEP


def _words(view: memoryview, offset: int, limit: int) -> memoryview:
    part = view[offset : offset + limit]
    return part[: len(part) & -_WORD].cast("Q")


def _detector(parts: list[bytes]) -> Callable[[bytes], object]:
    """For a few secrets re2 is faster still. Every piece holds one of the words that start at each fifth byte."""
    step = PIECE - _WORD + 1
    words = {part[at : at + _WORD] for part in parts for at in range(0, len(part) - _WORD + 1, step)}
    return detector([alternatives(words)])
