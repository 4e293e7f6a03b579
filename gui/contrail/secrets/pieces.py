"""Finds pieces of secrets in flattened text, at a speed that does not depend on how many secrets there are.

Every piece of 12 bytes holds an 8-byte word that starts at a multiple of four. So the text is read as machine
words, twice, and looked up in the set of all the secrets' words. Only a word that is there costs any more work.
"""

import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, compress
from typing import NamedTuple

import stringzilla

from contrail.secrets.forms import PIECE, shared_start
from contrail.secrets.patterns import alternatives, detector

_WORD = 8
_STRIDE = 4
_CHUNK = 1 << 14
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
        self._forms = list(self._whole.values())
        self._starts = [0, *accumulate(len(form.flat) + 1 for form in self._forms)]
        self._pool = b"\0".join(self._whole)  # Flattened text holds no NUL, so no piece spans two forms.
        self._words: set[int] = set()
        parts = [form.flat[:PIECE] if form.start_only else form.flat for form in self._forms]
        indexed = b"\0".join(parts)
        for offset in range(_WORD):
            self._words.update(_words(memoryview(indexed), offset, len(indexed)))
        self._detect = _detector(parts) if 0 < len(indexed) <= _FEW else None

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
        if len(flat) < PIECE or not self._pool:
            return False
        if self._detect:
            return self._detect(flat) is not None
        view = memoryview(flat)
        return len(flat) > _CHUNK or not all(self._words.isdisjoint(_words(view, at, _CHUNK)) for at in (0, _STRIDE))

    def _known_words(self, flat: bytes) -> Iterator[int]:
        view = memoryview(flat)
        for chunk in range(0, len(flat), _CHUNK):
            if self._detect and not self._detect(flat[max(chunk - PIECE, 0) : chunk + _CHUNK + PIECE]):
                continue
            found: list[int] = []
            for offset in (chunk, chunk + _STRIDE):
                words = _words(view, offset, _CHUNK)
                if not self._words.isdisjoint(words):
                    found += compress(range(offset, offset + _CHUNK, _WORD), map(self._words.__contains__, words))
            yield from sorted(found)

    def _piece_at(self, flat: bytes, start: int, done: int) -> Piece | None:
        """The longest run from `start` that any one form holds."""
        end = start + PIECE
        if not all(int.from_bytes(flat[at : at + _WORD], sys.byteorder) in self._words for at in (start, end - _WORD)):
            return None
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


def _detector(parts: list[bytes]) -> Callable[[bytes], object]:
    """For a few secrets re2 is faster still. Every piece holds one of the words that start at each fifth byte."""
    step = PIECE - _WORD + 1
    words = {part[at : at + _WORD] for part in parts for at in range(0, len(part) - _WORD + 1, step)}
    return detector([alternatives(words)])
