"""A transcript while a copy is laid over it. It holds numbers, not items, so that it can be of any length."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableMapping, Sequence
from itertools import accumulate
from typing import Protocol

from contrail.model.transcript import Item
from contrail.scratch import IN_MEMORY, Groups, Scratch

_NONE = -1


class ItemStore(Protocol):
    def put(self, item: Item) -> int: ...

    def get(self, number: int) -> Item: ...


class Merge:
    def __init__(self, log: Sequence[Item], store: ItemStore, scratch: Scratch = IN_MEMORY) -> None:
        self.log = log
        """As it was."""
        self.scratch, self._store = scratch, store
        self._changed = array("q", [_NONE]) * len(log)
        self._added: Groups[int, int] = scratch.groups()
        self._before = array("i", [0]) * (len(log) + 1)
        """How many items were added just before each slot, and at the end."""

    def __getitem__(self, slot: int) -> Item:
        return self.log[slot] if self._changed[slot] == _NONE else self._store.get(self._changed[slot])

    def __setitem__(self, slot: int, item: Item) -> None:
        self._changed[slot] = self._store.put(item)

    def add(self, after: int, items: Iterable[Item]) -> None:
        """After a slot, and what was added there before. The start is after -1."""
        for item in items:
            self._added.add(after, self._store.put(item))
            self._before[after + 1] += 1

    def slots_by(self, key: Callable[[Item], Hashable]) -> Callable[[Hashable], int | None]:
        """Given a key, it gives the first slot that has it and was not given before."""
        first: MutableMapping[int, int] = self.scratch.mapping()
        following = array("q", (hash(key(item)) for item in self.log))
        for slot in reversed(range(len(following))):
            own = following[slot]
            following[slot], first[own] = first.get(own, _NONE), slot

        def take(wanted: Hashable) -> int | None:
            if (slot := first.get(own := hash(wanted), _NONE)) == _NONE:
                return None
            first[own] = following[slot]
            return slot

        return take

    def items(self) -> Iterator[Item]:
        for slot, added in enumerate(self._before):
            if added:
                yield from map(self._store.get, self._added.of(slot - 1))
            if slot < len(self.log):
                yield self[slot]

    def positions(self) -> Sequence[int]:
        """Where each slot of the log now is."""
        return array("i", (slot + added for slot, added in enumerate(accumulate(self._before[:-1]))))
