"""Replaces known secrets, and pieces of them, in whatever is shown or exported."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import re2

from contrail.model.text import MASK_CLOSE, MASK_OPEN
from contrail.secrets.forms import (
    IGNORED,
    PIECE,
    base64_spellings,
    flatten,
    ignored_ends,
    is_commonplace,
    is_plain_word,
    spellings,
    stands_alone,
)
from contrail.secrets.labels import is_key, key_body, private_parts, public_prefix
from contrail.secrets.locator import Locator
from contrail.secrets.neighbours import is_password_at
from contrail.secrets.normalising import disguises_in, plainer_views
from contrail.secrets.patterns import alternatives, any_of, detector, options, utf8
from contrail.secrets.pieces import Form, Piece, PieceIndex
from contrail.secrets.view import View
from contrail.secrets.wrapping import breaks_in, joined

Span = tuple[int, int, int]
"""Start, end, and the index of the secret."""

_MIN_START = 5
_MAX_START = 64
_MIN_HEADER = 16
_MAX_STRAY = 2
_ELLIPSES = (b"...", utf8("…"))
_CONTINUATION = bytes(range(0x80, 0xC0))
_KEPT = re2.compile(b"[^" + b"".join(b"\\x%02x" % byte for byte in IGNORED) + b"]", options(raw=True))


class Masker:
    """Built from (value, label) pairs. Its answers never change afterwards, so threads can share it."""

    def __init__(self, secrets: Sequence[tuple[str, str]], words: Collection[str] = ()) -> None:
        """`words` are the values that are also ordinary words, and are masked only where they are passwords."""
        self._values = [value for value, _ in secrets]
        self._words = {index for index, value in enumerate(self._values) if value in words}
        self._masks = [f"{MASK_OPEN}{label}{MASK_CLOSE}" for _, label in secrets]
        self._exact = {utf8(value): index for index, value in enumerate(self._values)}
        self._cut_starts: dict[bytes, int] = {}
        self._short: dict[bytes, int] = {}
        forms = [form for index, value in enumerate(self._values) for form in _forms(value, index)]
        for form in forms:
            if 0 < len(form.flat) < PIECE and not form.start_only:
                self._short.setdefault(form.flat, form.secret)
        for index, value in enumerate(self._values):
            for start in _cut_starts(value):
                self._cut_starts.setdefault(start, index)
        self._cut_tails = {start[-_MIN_START:] for start in self._cut_starts}
        self._pieces = PieceIndex(form for form in forms if len(form.flat) >= PIECE)
        self._short_pattern = any_of(self._short)
        self._detect_short = detector([alternatives(self._short)]) if self._short else None

    def mask(self, text: str) -> str:
        spans = self.spans(text)
        if not spans:
            return text
        parts: list[str] = []
        done = 0
        for start, end, index in spans:
            parts += (text[done:start], self._masks[index])
            done = end
        return "".join((*parts, text[done:]))

    def spans(self, text: str) -> list[Span]:
        """Where secrets stand in the text: sorted, and not overlapping."""
        if not self._values:
            return []
        data = utf8(text)
        spans = self._find(data)
        return _in_characters(data, spans) if spans and len(data) != len(text) else spans

    def byte_spans(self, data: bytes) -> list[Span]:
        """The same for bytes, in which a secret may be UTF-8 or UTF-16 of either byte order."""
        data = bytes(data)
        return _disjoint([_with_nuls(data, span) for span in self._find(data)]) if self._values else []

    def value(self, index: int) -> str:
        return self._values[index]

    def locate(self, block: bytes) -> list[tuple[int, int]]:
        """The offset and the secret's index for each place where a value, or its start, stands as plain UTF-8."""
        return self._locator.locate(block)

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self._values)

    def _find(self, data: bytes) -> list[Span]:
        spans, promising = self._find_plain(data)
        if len(data) <= PIECE or not ((disguises := disguises_in(data)) or promising):
            return spans
        for view, escaped in plainer_views(data, disguises):
            found, promising = self._find_plain(view.data) if view.data is not data else ([], promising)
            spans += _in_original(view, found)
            # The values are known here, so a doubtful break can be joined: a wrong join finds nothing.
            if promising and not escaped and (whole := joined(view, breaks_in(view.data))) is not view:
                spans += _in_original(whole, self._find_plain(whole.data)[0])
        return _disjoint(spans)

    def _find_plain(self, data: bytes) -> tuple[list[Span], bool]:
        """The spans, and whether there may be a further part of a secret, even one too short to mask."""
        flat = flatten(data)
        spans: list[Span] = []
        if promising := self._pieces.may_hold(flat):
            pieces = list(self._pieces.find(flat))
            spans += self._long_spans(data, pieces)
            promising = not pieces or self._pieces.may_hold_more(flat, pieces)
        if self._detect_short and self._detect_short(flat):
            spans += self._short_spans(data, flat)
        if data[-_MIN_START:] in self._cut_tails or b"..." in data or _ELLIPSES[1] in data:
            spans += self._cut_spans(data)
        if self._words:
            spans = [span for span in spans if span[2] not in self._words or is_password_at(data, *span[:2])]
        return _disjoint([self._with_ends(data, span) for span in spans]) if spans else spans, promising

    def _with_ends(self, data: bytes, span: Span) -> Span:
        """Take in the bytes at the ends of a secret that comparison skips."""
        start, end, index = span
        ends = _ends_of(self._values[index])
        before = max((len(lead) for lead, _ in ends if data.endswith(lead, 0, start)), default=0)
        after = max((len(trail) for _, trail in ends if data.startswith(trail, end)), default=0)
        return start - before, end + after, index

    def _long_spans(self, data: bytes, pieces: list[Piece]) -> Iterator[Span]:
        cursor = _Cursor(data)
        for piece in pieces:
            start, end = cursor.span(piece)
            if not piece.whole:
                start, end = _without_strays(data, start, end)
            yield start, end, self._exact.get(data[start:end], piece.secret)

    def _short_spans(self, data: bytes, flat: bytes) -> Iterator[Span]:
        cursor = _Cursor(data)
        for found in self._short_pattern.finditer(flat):
            index = self._short[found[0]]
            start, end = cursor.span(Piece(found.start(), found.end(), index, True))
            if not is_commonplace(self._values[index]) or (
                stands_alone(data, start, end) and b" " not in data[start:end]
            ):
                yield start, end, self._exact.get(data[start:end], index)

    def _cut_spans(self, data: bytes) -> Iterator[Span]:
        for end in _cuts(data):
            if data[max(end - _MIN_START, 0) : end] not in self._cut_tails:
                continue
            for start in range(max(end - _MAX_START, 0), end - _MIN_START + 1):
                if (index := self._cut_starts.get(data[start:end])) is not None:
                    yield start, end, index
                    break


class _Cursor:
    """Turns ascending offsets in flattened bytes into offsets in the original."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = self._flat_at = 0

    def span(self, piece: Piece) -> tuple[int, int]:
        return self._after(piece.start + 1) - 1, self._after(piece.end)

    def _after(self, kept: int) -> int:
        while (wanted := kept - self._flat_at) > 0:
            gained = len(flatten(self._data[self._at : self._at + wanted]))
            self._flat_at += gained
            self._at = self._at + wanted if gained else _KEPT.search(self._data, self._at).start()
        return self._at


def _in_original(view: View, spans: list[Span]) -> Iterator[Span]:
    return ((*view.origin(start, end), index) for start, end, index in spans)


def _forms(value: str, index: int) -> Iterator[Form]:
    body = key_body(value)
    public = len(public_prefix(value)) + _MAX_STRAY
    parts = private_parts(value)
    for spelling in spellings(body):
        yield Form(flatten(spelling), index, public, start_only=bool(parts))
    yield from (Form(utf8(part), index) for part in parts)
    for spelling in base64_spellings(body):
        yield Form(flatten(spelling), index, public * 4 // 3, start_only=True)


def _ends_of(value: str) -> set[tuple[bytes, bytes]]:
    if value.isascii() and value[0].isalnum() and value[-1] not in ' "\\':
        return set()
    return set() if is_key(value) else {ignored_ends(spelling) for spelling in spellings(value)}


def _cut_starts(value: str) -> list[bytes]:
    """The starts that are too short to be pieces, and unlike anything that innocent text ends with."""
    body = key_body(value)
    public = len(public_prefix(value))
    if not public:
        starts = (body[:length] for length in range(_MIN_START, min(PIECE, len(body))))
        return [utf8(start) for start in starts if not is_plain_word(start.strip("_-. "))]
    # A JWT's header is innocent, but one that breaks off is the start of a token that was cut.
    header = value.find(".")
    lengths = range(max(_MIN_START, min(public + 1, _MIN_HEADER)), max(PIECE, public + _MAX_STRAY + 1))
    return [utf8(value[:length]) for length in lengths if length <= _MAX_START and length not in (header, header + 1)]


def _cuts(data: bytes) -> Iterator[int]:
    yield len(data)
    for ellipsis in _ELLIPSES:
        at = data.find(ellipsis)
        while at >= 0:
            yield at
            at = data.find(ellipsis, at + len(ellipsis))


def _without_strays(data: bytes, start: int, end: int) -> tuple[int, int]:
    """Give back a letter or two of a neighbouring word that continue a piece by chance."""
    if end - start > PIECE:
        head, tail = data[start : start + _MAX_STRAY + 1], data[end - _MAX_STRAY - 1 : end]
        if b" " in head and data[start - 1 : start].isalpha():
            start += head.rindex(b" ") + 1
        if b" " in tail and data[end : end + 1].isalpha():
            end -= len(tail) - tail.index(b" ")
    return start, end


def _with_nuls(data: bytes, span: Span) -> Span:
    """In UTF-16, take in the other half of the first or last character."""
    start, end, index = span
    if data[start + 1 : start + 2] != b"\0":
        return span
    return start - (data[start - 1 : start] == b"\0"), end + (data[end : end + 1] == b"\0"), index


def _disjoint(spans: list[Span]) -> list[Span]:
    kept: list[Span] = []
    done = 0
    for start, end, index in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > max(start, done):
            kept.append((max(start, done), end, index))
            done = end
    return kept


def _in_characters(data: bytes, spans: list[Span]) -> list[Span]:
    """Spans of UTF-8 as spans of whole characters."""
    converted = []
    at = characters = 0
    for start, end, index in spans:
        first = characters + len(data[at : start + 1].translate(None, _CONTINUATION)) - 1
        characters += len(data[at:end].translate(None, _CONTINUATION))
        at = end
        converted.append((first, characters, index))
    return _disjoint(converted)
