"""VS Code's object mutation log: a snapshot, then sets, pushes and deletes.

Replaying it keeps which entry wrote each value, and hands back every value that an entry displaces.
See src/vs/workbench/contrib/chat/common/model/objectMutationLog.ts in https://github.com/microsoft/vscode.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Generic, TypeVar

from msgspec import Struct, field

SNAPSHOT, SET, PUSH, DELETE = range(4)
MAX_PATH = 32
MAX_PADDING = 100_000
"""How many missing array elements, in all, a log may skip over."""

Source = TypeVar("Source")
Key = str | int


class BadEntryError(Exception):
    """An entry cannot be applied. The state is as good as before."""


class Traced(Struct, Generic[Source]):
    """A JSON value and what wrote it. `below` has the members that something else wrote, or wrote into."""

    value: Any
    source: Source
    below: "dict[Key, Traced[Source]]" = field(default_factory=dict)

    def __getitem__(self, key: Key) -> "Traced[Source]":
        """A member, whose value is None if there is none."""
        return self.below.get(key) or Traced(_member(self.value, key), self.source)

    def elements(self) -> "list[Traced[Source]]":
        return [self[index] for index in range(len(self.value))] if isinstance(self.value, list) else []

    def pieces(self, name: str = "") -> Iterator[tuple[str, Any, Source]]:
        """The largest parts that each have one source, with the name of the member that they are or lie in."""
        if not self.below:
            yield name, self.value, self.source
            return
        for key in self.value if isinstance(self.value, dict) else range(len(self.value)):
            yield from self[key].pieces(key if isinstance(key, str) else name)


class Displaced(Struct, Generic[Source]):
    path: tuple[Key, ...]
    old: Traced[Source]
    by: Source


def is_entry(value: Any) -> bool:
    return isinstance(value, dict) and type(value.get("kind")) is int and ("k" in value or "v" in value)


class Replay(Generic[Source]):
    def __init__(self, start: Traced[Source]) -> None:
        self.state = start
        self.skipped = 0
        """How many array elements were missing before one that an entry wrote. They are None in the state."""

    def apply(self, entry: Any, source: Source) -> list[Displaced[Source]]:
        if not is_entry(entry):
            raise BadEntryError("is JSON, but not a change to the chat")
        kind, path = entry["kind"], entry.get("k")
        if kind == SNAPSHOT:
            if not isinstance(entry.get("v"), dict):
                raise BadEntryError("is a snapshot that holds no object")
            old, self.state = self.state, Traced(entry["v"], source)
            return [Displaced((), old, source)]
        if kind not in (SET, PUSH, DELETE):
            raise BadEntryError("is a change of an unknown kind")
        if not isinstance(path, list) or len(path) > MAX_PATH or not all(map(_is_key, path)):
            raise BadEntryError("has no usable path")
        if kind == PUSH:
            return self._push(tuple(path), entry.get("v", []), entry.get("i"), source)
        return self._set(tuple(path), entry.get("v") if kind == SET else None, source) if path else []

    def _set(self, path: tuple[Key, ...], value: Any, source: Source) -> list[Displaced[Source]]:
        parent = self._parent(path, source)
        old = parent[path[-1]]
        self._put(parent, path[-1], value, source)
        return [] if old.value is None else [Displaced(path, old, source)]

    def _push(self, path: tuple[Key, ...], items: Any, cut: Any, source: Source) -> list[Displaced[Source]]:
        if not path or not isinstance(items, list) or not (cut is None or (type(cut) is int and cut >= 0)):
            raise BadEntryError("is a push without a usable array or index")
        array = self._container(self._parent(path, source), path[-1], list, source)
        cut = len(array.value) if cut is None else cut
        self._pad(array.value, cut)
        displaced = [Displaced((*path, index), array[index], source) for index in range(cut, len(array.value))]
        for index in range(cut, len(array.value)):
            array.below.pop(index, None)
        array.value[cut:] = items
        array.below.update((index, Traced(item, source)) for index, item in enumerate(items, cut))
        return displaced

    def _parent(self, path: tuple[Key, ...], source: Source) -> Traced[Source]:
        node = self.state
        if not isinstance(path[0], str):
            raise BadEntryError("has a path that does not fit the state")
        for key, following in pairwise(path):
            node = self._container(node, key, dict if isinstance(following, str) else list, source)
        return node

    def _container(self, parent: Traced[Source], key: Key, kind: type, source: Source) -> Traced[Source]:
        if parent[key].value is None:
            self._put(parent, key, kind(), source)
        if not isinstance(parent[key].value, kind):
            raise BadEntryError("has a path that does not fit the state")
        return parent.below.setdefault(key, parent[key])

    def _put(self, parent: Traced[Source], key: Key, value: Any, source: Source) -> None:
        if isinstance(key, int):
            self._pad(parent.value, key)
            parent.value[key : key + 1] = [value]
        elif value is None:
            parent.value.pop(key, None)
            parent.below.pop(key, None)
            return
        else:
            parent.value[key] = value
        parent.below[key] = Traced(value, source)

    def _pad(self, array: list[Any], length: int) -> None:
        missing = max(length - len(array), 0)
        if self.skipped + missing > MAX_PADDING:
            raise BadEntryError("points far past the end of an array")
        self.skipped += missing
        array += [None] * missing


def _is_key(key: Any) -> bool:
    return isinstance(key, str) or (type(key) is int and key >= 0)


def _member(value: Any, key: Key) -> Any:
    if isinstance(value, dict):
        return value.get(key)
    return value[key] if isinstance(value, list) and isinstance(key, int) and key < len(value) else None
