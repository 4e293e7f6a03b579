"""H2's MVStore, format 3, as far as a store of serialised Java objects needs it.

See https://h2database.com/html/mvstore.html#fileFormat. A save appends a chunk with the pages that changed, and a
chunk's space is reused some time after nothing refers to it. So a file holds values that its maps no longer have.
"""

import re
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from itertools import chain, pairwise
from mmap import mmap
from typing import Any, TypeVar

from msgspec import Struct

from contrail.formats.damage import MAX_DAMAGE, Damage

T = TypeVar("T")
BLOCK = 4096
FORMAT = "3"
_FOOTER, _MAX_LINE = 128, 1024
_LINE = re.compile(rb"\w+:[\w.-]+(?:,\w+:[\w.-]+)+(?= *\n)")
_CHUNK_KEY = re.compile(r"chunk\.[0-9a-f]+")
_LAYOUT = re.compile(r"(?:meta\.id|root\.[0-9a-f]+)=[0-9a-f]{1,16}")
_SERIALISED, JAVA = 19, b"\xac\xed\x00\x05"
_INNER, _COMPRESSED = 1, 2
_PAGE_START = struct.Struct(">iH")

Buffer = bytes | mmap
_NewTable = Callable[[], MutableMapping[Any, Any]]
_Item = Callable[[bytes, int], tuple[T, int]]


class UnsupportedError(Exception):
    """The file may be sound, in a form that is not decoded here. The message can follow "it is"."""


class Compressed(Damage, frozen=True):
    """A page that may be sound, and is not decoded."""


class Span(Struct, frozen=True, order=True, gc=False):
    start: int
    end: int


class Snapshot(Struct):
    """What the maps held after the newest save that the file has whole."""

    values: MutableMapping[Span, str]
    """Each serialised value, with the name of its map."""
    damage: list[Damage]
    """If there is any, a value that is not among `values` may still be current."""


class _DamageError(Exception):
    def __init__(self, start: int, end: int, reason: str, kind: type[Damage] = Damage) -> None:
        self.damage = kind(start, end, reason)


class _Chunk(Struct, frozen=True):
    id: int
    version: int
    start: int
    end: int
    root: int
    whole: bool


def snapshot(data: Buffer, wanted: Callable[[str], bool], table: _NewTable = dict) -> Snapshot:
    """The values of the maps whose names are `wanted`. `table` makes whatever grows with the file.

    Raises `UnsupportedError`.
    """
    header = _checked(data, 0, b"H:") or _checked(data, BLOCK, b"H:")
    if data[:9] == b"H2encrypt":
        raise UnsupportedError("an encrypted MVStore file")
    if header and header.get("format") != FORMAT:
        raise UnsupportedError(f"an MVStore file of format {header.get('format', 'unknown')}")
    found = Snapshot(table(), [])
    if not header:
        found.damage.append(Damage(0, min(len(data), 2 * BLOCK), "it has no sound MVStore header"))
    chunks: MutableMapping[int, _Chunk] = table()
    best: dict[bool, _Chunk] = {}
    for chunk in _chunks(data):
        chunks[chunk.id] = max(chunks.get(chunk.id, chunk), chunk, key=_precedence)
        best[chunk.whole] = max(best.get(chunk.whole, chunk), chunk, key=_precedence)
    newest, cut = best.get(True), best.get(False)
    saved = newest.version if newest else 0
    if cut and cut.version > saved:
        found.damage.append(Damage(cut.start, min(cut.end, len(data)), f"its save {cut.version} is not whole"))
    elif (named := _number(header.get("version"))) > saved:
        reason = f"its header names save {named}, which the file does not have"
        found.damage.append(Damage(0, min(len(data), BLOCK), reason))
    elif header and (len(data) % BLOCK or len(data) < 2 * BLOCK):
        found.damage.append(Damage(len(data) - len(data) % BLOCK, len(data), "it is cut short"))
    if newest:
        _Maps(data, chunks, found, table).read(newest, wanted)
    return found


def serialised(data: Buffer) -> Iterator[Span]:
    """Every serialised key and value whose start is in the file, whether or not a map still has it, in order."""
    return serialised_at(_starts(data), lambda start, end: data[start:end], len(data))


def _starts(data: Buffer) -> Iterator[int]:
    start = -1
    while (start := data.find(JAVA, start + 1)) >= 0:
        yield start


def serialised_at(starts: Iterable[int], read: Callable[[int, int], bytes], size: int) -> Iterator[Span]:
    """The same, given each place of `JAVA`.

    No Java string can hold those bytes. So each ends before the next, even if its length says otherwise.
    """
    for start, following in pairwise(chain(starts, [size])):
        before = read(max(start - 6, 0), start)
        for tag in range(len(before) - 2, -1, -1):
            if before[tag] == _SERIALISED and before[-1] < 0x80 <= min(before[tag + 1 : -1], default=0x80):
                yield Span(start, min(start + _varint(before, tag + 1)[0], following))
                break


def prefix_length(span: Span) -> int:
    """Of the tag and the length that stand before a serialised value."""
    return 1 + -(-max((span.end - span.start).bit_length(), 1) // 7)


def chunk_length(head: bytes) -> int:
    """As the chunk that begins with these bytes states it."""
    return _number(_fields(head, 0, b"chunk:")[0].get("len")) * BLOCK


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (data[at] & 0x7F) << shift
        at += 1
        if data[at - 1] < 0x80:
            return value, at
    raise ValueError


def _number(text: str | None) -> int:
    return int(text, 16) if text and re.fullmatch("[0-9a-f]{1,16}", text) else 0


def _fields(data: Buffer, start: int, prefix: bytes) -> tuple[dict[str, str], bytes]:
    """A line such as `chunk:1,len:5`."""
    if data[start : start + len(prefix)] != prefix or not (line := _LINE.match(data[start : start + _MAX_LINE])):
        return {}, b""
    return dict(pair.split(":") for pair in line[0].decode().split(",")), line[0]


def _checked(data: Buffer, start: int, prefix: bytes) -> dict[str, str]:
    fields, line = _fields(data, start, prefix)
    return fields if fields and _number(fields.get("fletcher")) == fletcher(line.rpartition(b",")[0]) else {}


def fletcher(line: bytes) -> int:
    """Fletcher-32 over big-endian words, with both sums starting at 0xFFFF."""
    low = high = 0xFFFF
    for (word,) in struct.iter_unpack(">H", line + b"\0" * (len(line) % 2)):
        low += word
        high += low
    return (high % 0xFFFF or 0xFFFF) << 16 | (low % 0xFFFF or 0xFFFF)


def check_value(*numbers: int) -> int:
    """What a page stores of its chunk's id, its offset and its length."""
    value = 0
    for number in numbers:
        value ^= number >> 16 ^ number
    return value & 0xFFFF


def _chunks(data: Buffer) -> Iterator[_Chunk]:
    for start in range(2 * BLOCK, len(data), BLOCK):
        head, _ = _fields(data, start, b"chunk:")
        if (blocks := _number(head.get("len"))) and "root" in head:
            end = start + blocks * BLOCK
            foot = _checked(data, end - _FOOTER, b"chunk:") if end <= len(data) else {}
            whole = bool(foot) and all(foot.get(key) == head.get(key) for key in ("chunk", "version"))
            yield _Chunk(_number(head["chunk"]), _number(head.get("version")), start, end, _number(head["root"]), whole)


def _precedence(chunk: _Chunk) -> tuple[bool, int]:
    return chunk.whole, chunk.version


def _text(page: bytes, at: int) -> tuple[str, int]:
    """A count of characters, each of one to three bytes."""
    length, start = _varint(page, at)
    at = start
    for _ in range(length):
        at += 1 if page[at] < 0x80 else 2 if page[at] < 0xE0 else 3
    return page[start:at].decode("utf-8", "replace"), at


def _object(page: bytes, at: int) -> tuple[Span, int]:
    length, start = _varint(page, at + 1)
    if page[at] != _SERIALISED:
        raise ValueError
    return Span(start, start + length), start + length


def _contents(start: int, page: bytes, item: _Item[T]) -> tuple[tuple[int, ...], list[T], list[T]]:
    """An inner page's children, or a leaf's keys and values."""
    with suppress(ValueError, IndexError, OverflowError, struct.error):
        at = _PAGE_START.size
        for _ in ("page number", "map id", "key count"):
            count, at = _varint(page, at)
        if page[at] & _COMPRESSED:
            raise _DamageError(start, start + len(page), f"the page at byte {start:,} is compressed", Compressed)
        if page[at] & _INNER:
            return struct.unpack_from(f">{count + 1}Q", page, at + 1), [], []
        items, at = [], at + 1
        for _ in range(2 * count):
            value, at = item(page, at)
            items.append(value)
        if at == len(page):
            return (), items[:count], items[count:]
    raise _DamageError(start, start + len(page), f"the page at byte {start:,} is damaged")


def _lists_agree(layout: dict[str, str], meta: dict[str, str]) -> bool:
    """A page has no checksum, and a map whose root is lost would pass for one that was emptied."""
    named = {f"map.{map_id}" for key, map_id in meta.items() if key.startswith("name.")}
    spelt = all(_LAYOUT.fullmatch(f"{key}={value}") for key, value in layout.items())
    return spelt and "meta.id" in layout and named == {key for key in meta if key.startswith("map.")}


class _Maps:
    def __init__(self, data: Buffer, chunks: Mapping[int, _Chunk], found: Snapshot, table: _NewTable) -> None:
        self._data, self._chunks, self._found, self._table = data, chunks, found, table
        self._unread = len(data)
        """Sound pages do not overlap and have one parent, so together they are smaller than the file."""

    def read(self, newest: _Chunk, wanted: Callable[[str], bool]) -> None:
        layout = self._texts(newest.root, newest)
        meta = self._texts(_number(layout.get(f"root.{layout.get('meta.id')}")), newest)
        if not (self._found.damage or _lists_agree(layout, meta)):
            self._found.damage.append(Damage(newest.start, newest.end, "its list of maps is damaged"))
        for key, map_id in meta.items():
            if key.startswith("name.") and wanted(name := key.removeprefix("name.")):
                for start, _, values in self._leaves(_number(layout.pop(f"root.{map_id}", None)), newest, _object):
                    self._found.values.update((Span(start + one.start, start + one.end), name) for one in values)

    def _texts(self, root: int, newest: _Chunk) -> dict[str, str]:
        """Without the entries for chunks that are well formed. There is one for each, and none is needed."""
        texts: dict[str, str] = {}
        last: list[str] = []
        for start, keys, values in self._leaves(root, newest, _text):
            in_order = all(one < other for one, other in pairwise([*last, *keys]))
            if not in_order and not self._found.damage:
                self._found.damage.append(Damage(start, start + _PAGE_START.size, "its list of maps is out of order"))
            texts.update(pair for pair in zip(keys, values, strict=True) if not _CHUNK_KEY.fullmatch(pair[0]))
            last = keys[-1:] or last
        return texts

    def _leaves(self, root: int, newest: _Chunk, item: _Item[T]) -> Iterator[tuple[int, list[T], list[T]]]:
        """The offset, keys and values of each leaf of a tree. A map that is empty has no root."""
        pending, seen = [(root, newest.start)] if root else [], self._table()
        while pending and self._unread >= 0:
            position, parent = pending.pop()
            try:
                if position in seen:
                    raise _DamageError(parent, parent + _PAGE_START.size, "its pages form a loop")
                seen[position] = None
                start, page = self._page(position, parent)
                children, keys, values = _contents(start, page, item)
            except _DamageError as error:
                if len(self._found.damage) < MAX_DAMAGE:
                    self._found.damage.append(error.damage)
                continue
            pending += [(child, start) for child in reversed(children)]
            yield start, keys, values

    def _page(self, position: int, parent: int) -> tuple[int, bytes]:
        chunk_id, offset = position >> 38, position >> 6 & 0xFFFFFFFF
        chunk = self._chunks.get(chunk_id)
        if chunk is None or (start := chunk.start + offset) + _PAGE_START.size > min(chunk.end, len(self._data)):
            raise _DamageError(parent, parent + _PAGE_START.size, f"a page of chunk {chunk_id} is missing")
        length, check = _PAGE_START.unpack(self._data[start : start + _PAGE_START.size])
        fits = _PAGE_START.size < length <= min(chunk.end, len(self._data)) - start
        if not fits or check != check_value(chunk_id, offset, length):
            raise _DamageError(start, start + _PAGE_START.size, f"the page at byte {start:,} is damaged")
        self._unread -= length
        if self._unread < 0:
            raise _DamageError(start, start + length, "its pages overlap")
        return start, self._data[start : start + length]
