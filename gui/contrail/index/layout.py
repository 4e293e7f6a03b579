"""The order of a transcript's items, and where each is kept."""

import heapq
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, islice
from typing import Any

from msgspec import Struct
from msgspec.msgpack import Decoder
from msgspec.structs import replace

from contrail.index.shards import span_at

Find = Callable[[bytes, int], int]
"""Given a block and where to start, the next offset that is of interest, or -1."""
NO_TEXTS = -1
"""In place of a pointer to texts. `items.put_counters` gives lower numbers, which also mean none."""
_SORTED_AT_ONCE = 2**14


def in_order(places: Iterable[int], key: Callable[[int], Any]) -> "array[int]":
    """By their keys. One sort of them all would take ten times the memory of its result."""
    runs, rest = [], iter(places)
    while run := sorted(islice(rest, _SORTED_AT_ONCE), key=key):
        runs.append(array("q", run))
    return runs[0] if len(runs) == 1 else array("q", heapq.merge(*runs, key=key))


class TranscriptLayout(Struct, array_like=True):
    """By position: the pointer to the item, the pointer to its texts, and its kind.

    The join changes it in place, since a long log has millions of positions.
    """

    packed: bytearray
    packed_texts: bytearray
    codes: bytes
    ascending: tuple[bytes, bytes] = (b"", b"")
    """The pointers to texts in ascending order, and the position of each."""
    numbers: bytes = b""
    """Those that the messages have in an export, which may hold only some of them."""

    @property
    def pointers(self) -> "memoryview[int]":
        return memoryview(self.packed).cast("q")

    @property
    def texts(self) -> Sequence[int]:
        return memoryview(self.packed_texts).cast("q")

    def with_order(self) -> "TranscriptLayout":
        """Prepared for `holders`."""
        texts = self.texts
        order = in_order(compress(range(len(texts)), map(NO_TEXTS.__lt__, texts)), texts.__getitem__)
        return replace(self, ascending=(array("q", map(texts.__getitem__, order)).tobytes(), order.tobytes()))

    def holders(self, block: bytes, first: int, find: Find, hit: int) -> list[tuple[int, int, int]]:
        """The items in whose texts `find` reports an offset: the position of each, and its texts' start and end.

        `first` is the pointer to the block, and `hit` is what `find` reported from its start.
        """
        pointers, positions = (memoryview(packed).cast("q") for packed in self.ascending)
        held, size, number = [], len(block), bisect_left(pointers, first)
        lowest, last = number, bisect_left(pointers, first + size)
        while 0 <= hit < size:
            number = bisect_right(pointers, first + hit, number, last)
            start, end = span_at(block, pointers[number - 1] - first) if number > lowest else (0, 0)
            if start <= hit < end:
                held.append((positions[number - 1], start, end))
            elif hit < start:  # It is in the record's length.
                end = start
            else:  # These texts are not searched.
                end = pointers[number] - first if number < last else size
            hit = find(block, end) if end < size else -1
        return held


LAYOUT = Decoder(TranscriptLayout)
