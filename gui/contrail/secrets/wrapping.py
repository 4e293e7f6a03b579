"""Finds where a generated value may go on after a line's end, a string literal's end or a truncation notice."""

import re
import string
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import re2

from contrail.secrets.forms import is_plain_word
from contrail.secrets.hex_dumps import is_row
from contrail.secrets.patterns import options
from contrail.secrets.plausible import is_wordy
from contrail.secrets.view import Edit, View

_MIN_PART = 8
_LONG_PART = 16
_FULL_LINE = 60
_SAMPLE = 120
_MAX_PREFIX = 240
_SWITCH = r"(?:[0-9][A-Za-z]|[a-z][A-Z][A-Z0-9]|[A-Z][a-z][A-Z])"
"""Words and identifiers seldom change between digits, capitals and small letters in these ways."""
_REACH = 160

_DOTS = r"(?:\.{3}|\xe2\x80\xa6)"
_LEFT_OUT = r"(?i:truncat|omitted|elided|snip|skipp|more |hidden)"
NOTICE = re.compile(
    rf"[\[<(](?:\.{{3}}|[^\]>)\n]{{0,60}}?{_LEFT_OUT}[^\]>)\n]{{0,160}})[\]>)]"
    rf"|{_DOTS}(?:[ 0-9,]{{0,20}}(?:[a-z]{{1,12}} ){{0,3}}{_LEFT_OUT}[ a-z0-9,]{{0,60}}{_DOTS})?"
    r"|(?m:^)[-=* ]{0,20}(?:\w{1,12} ){0,3}(?i:truncated|omitted)[\w ,.]{0,60}[-=* ]{0,20}(?=[\r\n])".encode()
)
"""Says that text was left out here."""
_BREAK = re.compile(rb"""[\r\n]+|["'] ?[+.&] ?["']|""" + NOTICE.pattern)
_HAS_SWITCH = re.compile(_SWITCH.encode())
_NOT_ALNUM = bytes(set(range(256)) - set((string.ascii_letters + string.digits).encode()))
_SYMBOLS = re.compile(rb"[_+/=.~%:;!#&*@?()-]*")
_TAIL = re.compile(rb"[A-Za-z0-9_+/.~%-]*")
_DECORATION = re.compile(rb"""(?:[\s"'`>|]|\xe2\x94[\x80-\xbf]|(?:[#*;+.&,]+|//+|--|REM) |[+.&,bru](?=["']))*""")
_HEAD = re.compile(rb"([A-Za-z0-9_+/.~%:;!#&*@?$=-][A-Za-z0-9_+/.~%-]*)(=[\"']?[^=\s\"']|: |\()?")
_PREFIX_PART = re.compile(rb"[0-9]+|[A-Za-z]+|\S")
_CONSTANT = re.compile(rb"[A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+|0x[0-9A-Fa-f]+[UL]*")
_QUOTE = re.compile(rb"[\"']")
_BLANK_LINE = re.compile(rb"\n[ \t\r]*\n")


class Break(NamedTuple):
    """The bytes that stand between two parts of what may be one value."""

    start: int
    end: int
    part_end: int
    """Where the second part ends."""
    sure: bool
    """The layout and the second part both say that it continues the first."""
    gap: bool
    """Some of the value was left out."""


class _Line(NamedTuple):
    text: bytes
    end: int
    """Of its last character that a value can hold."""
    tail: bytes
    wrapped_at: int
    """The width of the line that it continues, or 0."""


def joined(view: View, breaks: Iterable[Break]) -> View:
    return view.edited(Edit(one.start, one.end) for one in breaks)


def breaks_in(data: bytes) -> Iterator[Break]:
    """Only those near generated text, since each line costs a step."""
    start = stop = 0
    for found in _generated_text().finditer(data):
        if found.start() - _REACH > stop:
            yield from _breaks_between(data, start, stop)
            start = data.rfind(b"\n", stop, found.start() - _REACH) + 1 or stop
        if found.end() + _REACH > stop:
            stop = data.find(b"\n", found.end() + _REACH) + 1 or len(data)
    yield from _breaks_between(data, start, stop)


def has_generated_text(data: bytes, known: Iterable[tuple[int, int]]) -> bool:
    """Apart from the `known` ranges, which ascend."""
    edges = [0, *chain.from_iterable(known), len(data)]
    return any(_generated_text().search(data[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True))


@cache
def _generated_text() -> Any:
    source = f"(?:{_SWITCH}[!-~]*{_SWITCH}|{_SWITCH}[!-~]{{8}}|[A-Z0-9]{{12}})[!-~]*"
    return re2.compile(source.encode(), options(raw=True))


def _breaks_between(data: bytes, first: int, stop: int) -> Iterator[Break]:
    before: _Line | None = None
    for start, end in _lines(data, first, stop):
        text = data[start:end].rstrip()
        if not (words := text.rstrip(_NOT_ALNUM)):
            continue
        found = None
        if before and (len(before.text) >= _FULL_LINE or _HAS_SWITCH.search(before.tail + text[:_MAX_PREFIX])):
            found = _break(data, before, start, text)
        if found:
            yield found
        last = _end_of(_SYMBOLS, text, len(words))
        tail = text[max(last - 2 * _LONG_PART, 0) : last]
        tail = tail[len(tail) - _end_of(_TAIL, tail[::-1], 0) :]
        before = _Line(text, start + last, tail, len(before.text) if before and found and found.sure else 0)


def content_start(model: bytes, line: bytes) -> int:
    """The end of the line's quotes, comment signs, and any prefix that it shares with the model but for numbers."""
    cut, after_number = 0, False
    parts = (_PREFIX_PART.finditer(text, 0, _MAX_PREFIX) for text in (model, line))
    for theirs, ours in zip(*parts, strict=False):
        part, end = ours[0], ours.end()
        if part != theirs[0] and not (part + theirs[0]).isdigit() and {part, theirs[0]} != {b":", b"-"}:
            break
        spaced = line[end : end + 1].isspace() and model[theirs.end() : theirs.end() + 1].isspace()
        closes = part in b":|]>" or not part.isascii() or (part == b"-" and after_number)
        if spaced or closes or line[:end].lstrip() in (b"+", b"-", b"#", b"//"):
            cut = end
        after_number = part.isdigit()
    return _end_of(_DECORATION, line, cut)


def looks_generated(part: bytes) -> bool:
    head = part[:_SAMPLE]
    return bool(_HAS_SWITCH.search(head)) and (is_surely_generated(head) or not is_wordy(head.decode("latin-1")))


def is_surely_generated(part: bytes) -> bool:
    return len(_HAS_SWITCH.findall(part, 0, _SAMPLE)) > 2 + len(part[:_SAMPLE]) // 20


def _lines(data: bytes, start: int, stop: int) -> Iterator[tuple[int, int]]:
    for found in _BREAK.finditer(data, start, stop):
        yield start, found.start()
        start = found.end()
    yield start, stop


def _break(data: bytes, before: _Line, start: int, text: bytes) -> Break | None:
    head = _HEAD.match(text, content_start(before.text, text))
    if not head:
        return None
    generated = any(map(looks_generated, (before.tail, head[1], before.tail[-_MIN_PART:] + head[1])))
    if not generated and not _FULL_LINE <= len(before.text) >= len(text) - 2:
        return None
    if is_row(before.text[:_MAX_PREFIX]):
        return None
    between = data[before.end : start + head.start()]
    if NOTICE.search(between):
        sure = bool(before.tail) and len(head[1]) >= _MIN_PART and looks_generated(head[1]) and not head[2]
        return Break(before.end, start + head.start(), start + head.end(1), sure, gap=True)
    quotes = len(_QUOTE.findall(between))
    if not quotes and _BLANK_LINE.search(between):
        return None
    continued = (quotes > 1 and b"," not in between) or between.startswith((b"\\\n", b"\\\r"))
    sure = generated and (continued or not quotes) and _continues(before, head, continued=continued)
    return Break(before.end, start + head.start(), start + head.end(1), sure, gap=False)


def _continues(before: _Line, head: re.Match[bytes], *, continued: bool) -> bool:
    """`continued` is whether the first line says so itself, as a string literal can."""
    tail, part, width = before.tail, head[1], len(before.text)
    if not continued and (width + 1 < head.end(1) or width + 1 < min(before.wrapped_at, _FULL_LINE)):
        return False
    in_step = width == before.wrapped_at
    if (head[2] and not in_step and not looks_generated(part)) or _CONSTANT.fullmatch(part):
        return False  # It is the name of the next value.
    evident = continued or width >= _FULL_LINE or in_step or width == len(head.string)
    if len(part) < _MIN_PART:
        word = part.decode().rstrip(".")
        is_word = is_plain_word(word) and not continued and (not in_step or len(word) > 3)
        return evident and looks_generated(tail) and not is_word
    if len(part) >= _LONG_PART and _is_hex(part) and len(tail) >= _LONG_PART and not _is_hex(tail[-4:]):
        return False  # A hash follows a value of another alphabet.
    return (evident or looks_generated(tail)) and (looks_generated(part) or not is_wordy(part[:_SAMPLE].decode()))


def _is_hex(part: bytes) -> bool:
    return not part.strip(b"0123456789abcdef-_.")


def _end_of(pattern: re.Pattern[bytes], text: bytes, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
