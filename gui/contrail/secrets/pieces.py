"""Finds pieces of secrets in flattened text, at a speed that does not depend on how many secrets there are.

Every piece of 12 bytes holds an 8-byte word that starts at a multiple of four. So the text is read as machine
words, twice, and looked up in the set of all the secrets' words. Only a word that is there costs any more work.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, compress
from typing import NamedTuple

import stringzilla

from contrail.secrets.forms import PIECE, shared_start

_WORD = 8
_STRIDE = 4
_CHUNK = 1 << 14
_STEP = 64


class Form(NamedTuple):
    flat: bytes
    secret: int
    public: int = 0
    """How many of its first bytes give nothing away."""
    ends_only: bool = False
    """It is found only by a piece that holds its start or its end, which saves memory."""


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
        self._forms = list(self._whole.values())
        self._starts = [0, *accumulate(len(form.flat) + 1 for form in self._forms)]
        self._pool = b"\0".join(self._whole)  # Flattened text holds no NUL, so no piece spans two forms.
        self._words: set[int] = set()
        indexed = b"\0".join(part for form in self._forms for part in _indexed_parts(form))
        for offset in range(_WORD):
            self._words.update(_words(memoryview(indexed), offset, len(indexed)))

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
        """A quick test for a short text. A long one always may."""
        size = len(flat)
        if size < PIECE or size > _CHUNK:
            return size >= PIECE
        view, clear = memoryview(flat), self._words.isdisjoint
        return not (clear(view[: size & -_WORD].cast("Q")) and clear(view[4 : 4 + (size - 4 & -_WORD)].cast("Q")))

    def _known_words(self, flat: bytes) -> Iterator[int]:
        view = memoryview(flat)
        for chunk in range(0, len(flat), _CHUNK):
            found: list[int] = []
            for offset in (chunk, chunk + _STRIDE):
                words = _words(view, offset, _CHUNK)
                if not self._words.isdisjoint(words):
                    found += compress(range(offset, offset + _CHUNK, _WORD), map(self._words.__contains__, words))
            yield from sorted(found)

    def _piece_at(self, flat: bytes, start: int, done: int) -> Piece | None:
        """The longest run from `start` that any one form holds."""
        end = start + PIECE
        place = -1
        while end <= len(flat) and (found := stringzilla.find(self._pool, flat[start:end], place + 1)) >= 0:
            place = found
            end += self._run(flat, end, place + end - start) + 1
        if place < 0:
            return None
        end -= 1
        number = bisect_right(self._starts, place) - 1
        whole = self._whole.get(flat[start:end])
        form = whole or self._forms[number]
        if not whole and place + end - start - self._starts[number] <= form.public:
            return None
        return Piece(max(start, done), end, form.secret, whole is not None)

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


def _indexed_parts(form: Form) -> tuple[bytes, ...]:
    return (form.flat[:PIECE], form.flat[-PIECE:]) if form.ends_only else (form.flat,)
