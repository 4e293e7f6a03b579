"""JSON Lines (jsonlines.org), with recovery of whole values from damaged stretches."""

import re
from collections.abc import Callable, Iterator
from io import SEEK_CUR, BytesIO
from itertools import filterfalse
from typing import Any, BinaryIO, TypeVar

import msgspec
from msgspec import Struct

from contrail.formats.damage import Damage
from contrail.formats.json_document import LENIENT, encodable
from contrail.formats.json_salvage import RecordShape, salvage
from contrail.formats.text import WIDE, encoding_of

T = TypeVar("T")
MAX_LINE = 256 * 2**20
MAX_STRETCH = 16 * 2**20
"""Consecutive bad lines are put together up to this size, in case they are one value."""
MAX_CONTAINERS, _CONTAINER_BYTES = 500_000, 16
"""A line is not decoded if it has more objects and arrays than this, and they average fewer bytes than that."""
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_BATCH, _BATCH_END = 2**16, 2**24
_HEAD, _HEAD_OF_ARRAY = 16, 256
_EFFORT = 64
"""How many times over a damaged stretch may be scanned."""
_RUNS = re.compile(rb'(?P<binary>(?:(?:[^\0{]++|\{(?!\s*+"))*+\0++){16,}+)|\0+|[^\0]+')
"""Many runs of NULs with no object between them, as another file's clusters have, are one place, not thousands."""
_ARRAY = re.compile(r"[ \t\r\n]*\[[ \t\r\n]*\{")
_OBJECT = re.compile(r'\{\s*"')
_INSIDE_A_VALUE = re.compile(r"[ \t]*[,\]}]")
_decode = msgspec.json.Decoder().decode


class JsonLine(Struct, gc=False):
    """One value, and the bytes that hold it."""

    start: int
    end: int
    number: int
    value: Any
    raw: bytes
    strict: bool = True
    """`raw` is valid JSON in UTF-8."""


class Fragment(Damage, frozen=True):
    """Damaged bytes that may still be worth reading."""

    number: int
    raw: bytes


Wanted = Callable[[Any], bool]


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)


def sound_lines(stream: BinaryIO, decode: Callable[[list[bytes]], T]) -> Iterator[tuple[bytes, list[bytes], T]]:
    """Batches of valid UTF-8, each with its lines and what `decode` makes of them. This is quicker than `lines`.

    It ends before the first batch that `decode` refuses, and leaves the stream there for `lines`.
    """
    while block := stream.read(_BATCH):
        block += stream.readline(_BATCH_END)
        raws = BytesIO(block).readlines()
        try:
            if len(raws[-1]) >= _BATCH_END or _is_crowded(raws[-1]):
                raise ValueError
            for raw in filterfalse(bytes.isascii, raws):
                raw.decode()  # What a JSON decoder skips, it does not check.
            decoded = decode(raws)
        except (ValueError, RecursionError):
            stream.seek(-len(block), SEEK_CUR)
            return
        yield block, raws, decoded


def lines(stream: BinaryIO, wanted: Wanted = _is_object, number: int = 0) -> Iterator[JsonLine | Damage]:
    """Decode a stream, of which `number` lines were read already.

    `wanted` tells a whole record from a piece of one, which matters only around damage.
    """
    begin = stream.tell()
    head = b"" if begin else stream.read(_HEAD_OF_ARRAY)
    codec, mark = encoding_of(head[:_HEAD])
    data = head + stream.read(MAX_LINE) if _ARRAY.match(head[mark:].decode(codec, "replace")) else b""
    if 0 < len(data) <= MAX_LINE and not _is_crowded(data):
        yield from _elements(data, codec if codec in WIDE else "utf-8", mark, wanted)
        return
    end = stream.seek(begin + mark)
    if codec in WIDE:
        yield from _wide_lines(stream, codec)
        return
    bad, bad_start, bad_number = bytearray(), 0, 0
    while raw := stream.readline(MAX_LINE):
        start, end, number = end, end + len(raw), number + 1
        if len(raw) == MAX_LINE and not raw.endswith(b"\n"):
            end += _skip_line(stream)
            yield from _salvage(bytes(bad), bad_start, bad_number, wanted)
            bad.clear()
            yield _too_long(start, end, number)
            continue
        if _is_crowded(raw):
            yield from _salvage(bytes(bad), bad_start, bad_number, wanted)
            bad.clear()
            reason = f"line {number} has more than {MAX_CONTAINERS:,} tiny objects and arrays, so it is kept as text"
            yield Fragment(start, end, reason, number, raw)
            continue
        if bad and len(bad) <= MAX_STRETCH and not raw.rstrip().endswith(b"}"):
            bad += raw  # Only an object ends a damaged stretch.
            continue
        try:
            line: JsonLine | None = JsonLine(start, end, number, _decode(raw), raw)
        except (ValueError, RecursionError):
            line = _lenient(start, end, number, raw, "utf-8")
        if line is not None and not bad:
            yield line
            continue
        whole = line is not None and wanted(line.value)
        if bad and (whole or len(bad) > MAX_STRETCH):
            yield from _salvage(bytes(bad), bad_start, bad_number, wanted)
            bad.clear()
        if whole and line:
            yield line
        elif bad or not raw.isspace():
            if not bad:
                bad_start, bad_number = start, number
            bad += raw
    yield from _salvage(bytes(bad), bad_start, bad_number, wanted)


def _elements(data: bytes, codec: str, at: int, wanted: Wanted) -> Iterator[JsonLine | Damage]:
    """A log that was saved as one array, as `jq -s` and `ConvertTo-Json` do."""
    salvaged = salvage(data, RecordShape((), wanted))
    number, reported = 1, salvaged.sound
    for record in [*(one for one in salvaged.records if one.whole), None]:
        gap = data[at : record.start if record else len(data)]
        between = gap.decode(codec, "replace")
        if not salvaged.sound and between.strip(" \t\r\n,[]"):
            reported = True
            if codec in WIDE:
                yield Fragment(at, at + len(gap), f"line {number} is cut short or is not valid JSON", number, gap)
            else:
                yield from _salvage(gap, at, number, wanted)
        number += between.count("\n")
        if record:
            raw = data[record.start : record.end]
            yield JsonLine(record.start, record.end, number, record.value, raw, strict=False)
            at, number = record.end, number + raw.decode(codec, "replace").count("\n")
    if not reported:
        yield Damage(at, len(data), "the array that holds the log is cut short or is not valid JSON")


def _is_crowded(raw: bytes) -> bool:
    """Decoded, an empty object takes 25 times its size. Brackets inside strings take nothing."""
    if len(raw) < 2 * MAX_CONTAINERS:
        return False
    limit = max(MAX_CONTAINERS, len(raw) // _CONTAINER_BYTES)
    return _brackets(raw) > limit and _brackets(_STRING.sub(b"", raw)) > limit


def _brackets(raw: bytes) -> int:
    return raw.count(b"{") + raw.count(b"[")


def _skip_line(stream: BinaryIO) -> int:
    skipped = 0
    while piece := stream.readline(2**20):
        skipped += len(piece)
        if piece.endswith(b"\n"):
            break
    return skipped


def _lenient(start: int, end: int, number: int, raw: bytes, codec: str) -> JsonLine | None:
    if codec == "utf-8" and b"\0" in raw:
        return None
    try:
        return JsonLine(start, end, number, encodable(LENIENT.decode(raw.decode(codec))), raw, strict=False)
    except (ValueError, RecursionError):
        return None


def _too_long(start: int, end: int, number: int) -> Damage:
    return Damage(start, end, f"line {number} is longer than the limit of {MAX_LINE:,} bytes")


def _wide_lines(stream: BinaryIO, codec: str) -> Iterator[JsonLine | Damage]:
    """A log that an editor or a shell saved as UTF-16 or UTF-32, where a line feed's byte is in other letters too."""
    feed = "\n".encode(codec)
    start = end = stream.tell()
    number, pieces = 1, bytearray()
    while (piece := stream.readline(2**20)) or start < end:
        piece += stream.read(-len(piece) % len(feed))
        end += len(piece)
        if end - start <= MAX_LINE:
            pieces += piece
        if piece and not piece.endswith(feed):
            continue
        if end - start > MAX_LINE:
            yield _too_long(start, end, number)
        elif not (raw := bytes(pieces)).decode(codec, "replace").isspace():
            reason = f"line {number} is not valid JSON"
            yield _lenient(start, end, number, raw, codec) or Fragment(start, end, reason, number, raw)
        start, number, pieces = end, number + 1, bytearray()


def _salvage(data: bytes, offset: int, number: int, wanted: Wanted) -> Iterator[JsonLine | Damage]:
    for run in _RUNS.finditer(data):
        start = offset + run.start()
        if run["binary"]:
            yield Fragment(start, offset + run.end(), f"line {number} has binary data with NUL bytes", number, run[0])
        elif run[0][0] == 0:
            yield Damage(start, start + len(run[0]), f"line {number} has a run of {len(run[0]):,} NUL bytes")
        else:
            yield from _pick_values(run[0], start, number, wanted, sound=len(run[0]) < len(data))
        number += run[0].count(b"\n")


def _pick_values(data: bytes, at: int, number: int, wanted: Wanted, sound: bool) -> Iterator[JsonLine | Damage]:
    """Split into whole values and fragments. If `sound`, a single clean value is no further damage."""
    text = data.decode("utf-8", "surrogateescape")
    done = 0
    for begin, stop, value in [*_whole_values(text, wanted), (len(text), len(text), None)]:
        before = text[done:begin].encode("utf-8", "surrogateescape")
        if before.strip():
            yield Fragment(at, at + len(before), f"line {number} is cut short or is not valid JSON", number, before)
        at, number = at + len(before), number + before.count(b"\n")
        if value is None:
            return
        raw = text[begin:stop].encode("utf-8", "surrogateescape")
        if flaw := _flaw(raw) or ("" if sound or before.strip() else "lacks a line end between two values"):
            yield Damage(at, at + len(raw), f"line {number} {flaw}; the value was recovered")
        yield JsonLine(at, at + len(raw), number, value, raw, strict=False)
        at, number, done = at + len(raw), number + raw.count(b"\n"), stop


def _flaw(raw: bytes) -> str:
    if b"\n" in raw:
        return "begins a value that runs over several lines"
    try:
        raw.decode()
    except UnicodeDecodeError:
        return "is not valid UTF-8"
    return ""


def _whole_values(text: str, wanted: Wanted) -> Iterator[tuple[int, int, Any]]:
    at, budget = 0, _EFFORT * len(text) + 2**20
    while budget > 0 and (match := _OBJECT.search(text, at)):
        try:
            value, stop = LENIENT.raw_decode(text, match.start())
            if wanted(value) and not _INSIDE_A_VALUE.match(text, stop):
                yield match.start(), stop, encodable(value)
            at = stop
        except (ValueError, RecursionError) as error:
            budget -= getattr(error, "pos", len(text))  # Making the error counts the lines before it.
            at = match.start() + 1
