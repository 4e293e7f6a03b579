"""A transcript while a copy is laid over it. It holds numbers, not items, so that it can be of any length."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Protocol

from contrail.model.transcript import Item


class ItemStore(Protocol):
    def put(self, item: Item) -> int: ...

    def get(self, number: int) -> Item: ...


class Merge:
    def __init__(self, log: Sequence[Item], store: ItemStore) -> None:
        self.log = log
        """As it was."""
        self._store = store
        self._changed: dict[int, int] = {}
        self._added: defaultdict[int, list[int]] = defaultdict(list)

    def __getitem__(self, slot: int) -> Item:
        return self._store.get(self._changed[slot]) if slot in self._changed else self.log[slot]

    def __setitem__(self, slot: int, item: Item) -> None:
        self._changed[slot] = self._store.put(item)

    def add(self, after: int, items: Iterable[Item]) -> None:
        """After a slot, and what was added there before. The start is after -1."""
        self._added[after] += map(self._store.put, items)

    def slots_by(self, key: Callable[[Item], Hashable]) -> dict[int, list[int]]:
        """By the hash of a key, the slots that have it, with the first last."""
        slots: dict[int, list[int]] = {}
        for slot, item in enumerate(self.log):
            slots.setdefault(hash(key(item)), []).append(slot)
        for same in slots.values():
            same.reverse()
        return slots

    def items(self) -> Iterator[Item]:
        for slot in range(-1, len(self.log)):
            if slot >= 0:
                yield self[slot]
            yield from map(self._store.get, self._added.get(slot, ()))

    def positions(self) -> list[int]:
        """Where each slot of the log now is."""
        positions, at = [], 0
        for slot in range(len(self.log)):
            at += len(self._added.get(slot - 1, ()))
            positions.append(slot + at)
        return positions
