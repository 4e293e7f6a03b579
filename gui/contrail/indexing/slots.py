"""Collects one transcript's items in a worker's shards."""

from array import array
from collections.abc import Callable, MutableMapping, Sequence

from msgspec import Struct

from contrail.clients.shared.carved import CarvedMarks
from contrail.clients.shared.events import Counters
from contrail.index.items import put_counters, put_items
from contrail.index.layout import NO_TEXTS, TranscriptLayout
from contrail.index.schema import KIND_CODES
from contrail.index.shards import Extent
from contrail.indexing.worker import WorkerContext
from contrail.model.transcript import Item, ItemKind
from contrail.scratch import Scratch

_UNLISTED = ItemKind.BOOKKEEPING
_MERGED = 10_000
_PROMPT, _BOOKKEEPING = KIND_CODES[ItemKind.PROMPT], KIND_CODES[ItemKind.BOOKKEEPING]


class StoredLog(Struct, array_like=True):
    """A transcript as one store has it."""

    store: str
    rank: int
    layout: TranscriptLayout
    extents: list[Extent]
    fork_point: int
    merged_events: Sequence[int]
    """The pointers to the parts of `TranscriptBuilder.merged_events`. Few sessions need them."""

    @property
    def precedence(self) -> tuple[bool, int, int]:
        return _PROMPT not in self.layout.codes, self.rank, -len(self.layout.codes)


class Slots:
    def __init__(self, worker: WorkerContext) -> None:
        self._worker = worker
        self._pointers, self._texts = array("q"), array("q")
        self._codes = bytearray()
        self._events: list[int] = []

    def extend(self, items: list[Item]) -> None:
        self.put(dict(enumerate(items, len(self._codes))))

    def put(self, made: dict[int, Item]) -> None:
        worker, pointers, texts, codes = self._worker, self._pointers, self._texts, self._codes
        self._reach(max(made, default=-1))
        listed = {slot: item for slot, item in made.items() if item.text or item.kind is not _UNLISTED}
        others = [slot for slot in made if slot not in listed]  # They are neither searched nor joined.
        for slot, pointer in zip(others, worker.other.put_all([made[slot] for slot in others]), strict=True):
            pointers[slot] = pointer
        written = put_items(listed.values(), worker.items, worker.searched)
        for (slot, item), pointer, text in zip(listed.items(), *written, strict=True):
            pointers[slot], texts[slot], codes[slot] = pointer, text, KIND_CODES[item.kind]

    def put_counters(self, slots: list[int], counters: Counters) -> None:
        if slots:
            self._reach(slots[-1])
            pointers, texts = self._pointers, self._texts
            for slot, pointer, text in zip(slots, *put_counters(counters, self._worker.other), strict=True):
                pointers[slot], texts[slot] = pointer, text

    def take_events(self, merged: dict[str, int]) -> None:
        """Store them and empty the dictionary, once there are so many."""
        if len(merged) >= _MERGED:
            self._events.append(self._worker.other.put(merged))
            merged.clear()

    def _reach(self, slot: int) -> None:
        new = max(slot + 1 - len(self._codes), 0)
        self._pointers += array("q", [0]) * new
        self._texts += array("q", [NO_TEXTS]) * new
        self._codes += bytes([_BOOKKEEPING]) * new

    def store(self, store: str, rank: int, fork_point: int = 0, merged: dict[str, int] | None = None) -> int:
        layout = TranscriptLayout(_taken(self._pointers), _taken(self._texts), bytes(self._codes))
        extents = self._worker.searched.flush()
        self._events += [self._worker.other.put(merged)] if merged else []
        return self._worker.other.put(StoredLog(store, rank, layout, extents, fork_point, self._events))


def _taken(column: "array[int]") -> bytearray:
    packed = bytearray(column)
    del column[:]
    return packed


class CarvedSlots(Slots):
    """The items wait in a table until all are there, since marking needs them in order, and adds others."""

    def __init__(
        self, worker: WorkerContext, marks: CarvedMarks, scratch: Scratch, scan: Callable[[Item], object]
    ) -> None:
        """`scan` is given the broken lines."""
        super().__init__(worker)
        self._marks, self._scan, self._size = marks, scan, 0
        self._waiting: MutableMapping[int, Item] = scratch.mapping()

    def extend(self, items: list[Item]) -> None:
        self.put(dict(enumerate(items, self._size)))

    def put(self, made: dict[int, Item]) -> None:
        self._waiting.update(made)
        self._size = max(self._size, max(made, default=-1) + 1)

    def take_events(self, merged: dict[str, int]) -> None:
        """Their slots are not final."""

    def store(self, store: str, rank: int, fork_point: int = 0, merged: dict[str, int] | None = None) -> int:
        moved = array("q")
        for slot, item in self._marks.applied(filter(None, map(self._waiting.get, range(self._size)))):
            moved.extend(() if slot is None else [len(self._codes)])
            super().put({len(self._codes): item})
            if item.kind is ItemKind.FRAGMENT:
                self._scan(item)
        merged = {event: moved[slot] for event, slot in (merged or {}).items() if slot < len(moved)}
        fork_point = moved[fork_point] if 0 < fork_point < len(moved) else 0
        return super().store(self._marks.store, rank, fork_point, merged)
