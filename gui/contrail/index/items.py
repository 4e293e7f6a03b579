"""Keeps each transcript item in two places: its texts alone, for search to scan, and the item less its longest."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any

from msgspec.msgpack import Decoder
from msgspec.structs import replace

from contrail.clients.shared.events import Counters
from contrail.index.layout import NO_TEXTS, TranscriptLayout
from contrail.index.schema import ITEM
from contrail.index.shards import Shards, ShardWriter
from contrail.index.texts import texts_of
from contrail.model.transcript import Item, ItemKind
from contrail.model.values import leaves

END = b"\xff"
"""Follows each text. UTF-8 never holds this byte, so no match runs from one text into the next."""
_BOOKKEEPING = ItemKind.BOOKKEEPING
_FIRST_COUNTER = NO_TEXTS - 1
_counters = lru_cache(4)(Decoder(Counters).decode)


def put_items(items: Collection[Item], writer: ShardWriter, searched: ShardWriter) -> tuple[list[int], list[int]]:
    """The pointers to the items, and to their texts."""
    return writer.put_all(list(map(_lean, items))), searched.put_bytes(list(map(joined, map(_texts, items))))


def put_counters(counters: Counters, writer: ShardWriter) -> tuple[range, range]:
    """The same for items that share one record. Each has a pointer into it, and its place there instead of texts."""
    pointer, size = writer.put(counters), len(counters.lines)
    return range(pointer, pointer + size), range(_FIRST_COUNTER, _FIRST_COUNTER - size, -1)


def event_ids(shards: Shards, layout: TranscriptLayout) -> Iterator[str | None]:
    for pointer, texts in zip(layout.pointers, layout.texts, strict=True):
        yield (get_item(shards, pointer, texts) if texts < NO_TEXTS else shards.get(pointer, ITEM)).event_id


def get_item(shards: Shards, pointer: int, texts: int) -> Item:
    """An item as it was, given the two numbers from `put_items` or `put_counters`."""
    if (place := _FIRST_COUNTER - texts) >= 0:
        return _counters(shards.bytes_at(pointer - place)).item(place)
    item = shards.get(pointer, ITEM)
    if call := item.call:
        return item if call.output is None else replace(item, call=replace(call, output=_first_text(shards, texts)))
    return replace(item, text=_first_text(shards, texts)) if item.kind is _BOOKKEEPING and texts != NO_TEXTS else item


class LayoutItems(Sequence[Item]):
    """A transcript's items, each read when it is asked for."""

    def __init__(self, shards: Shards, layout: TranscriptLayout) -> None:
        self._shards, self._pointers, self._texts = shards, layout.pointers, layout.texts

    def __len__(self) -> int:
        return len(self._pointers)

    def __getitem__(self, position: Any) -> Any:
        return get_item(self._shards, self._pointers[position], self._texts[position])


def joined(texts: list[str]) -> bytes:
    try:
        return END.join([*map(str.encode, texts), b""])
    except UnicodeEncodeError:
        return END.join([*(text.encode("utf-8", "backslashreplace") for text in texts), b""])


def _lean(item: Item) -> Item:
    """Less the first of its texts, if no list shows that."""
    if call := item.call:
        return replace(item, call=replace(call, output="")) if call.output else item
    return replace(item, text="") if item.kind is _BOOKKEEPING else item


def _first_text(shards: Shards, texts: int) -> str:
    return shards.bytes_at(texts).partition(END)[0].decode()


def _texts(item: Item) -> list[str]:
    """What `texts_of` gives, but quicker, and with the output first."""
    texts = [item.text, item.label]
    if call := item.call:
        texts[:0] = call.output or "", call.diff, call.refusal, *_strings(call.arguments)
        if call.advice or call.sandbox or call.proposal:
            texts += call.sandbox_reason, call.advice
            texts += _strings(call.proposal and call.proposal.arguments)
    if item.attachments or item.checkpoint or item.sent:
        texts += (text for _, text in texts_of(replace(item, call=None, text="", label="")))
    return texts


def _strings(arguments: object) -> list[str]:
    strings = []
    for value in arguments.values() if isinstance(arguments, dict) else (arguments,):
        if isinstance(value, str):
            strings.append(value)
        elif isinstance(value, (dict, list, tuple)):
            strings += (leaf for _, leaf in leaves(value) if isinstance(leaf, str))
    return strings
