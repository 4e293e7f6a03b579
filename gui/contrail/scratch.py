"""Tables for whatever grows with a file or a session. These are in memory; the indexer's are on disk."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from typing import Any, Generic, Protocol, TypeVar

K = TypeVar("K")
V = TypeVar("V")
Rank = tuple[float, float]
_NO_GROUP: tuple[list[Rank], list[Any]] = ([], [])


class Appendable(Protocol[V]):
    """As much of a list as is needed to read it again and again."""

    def append(self, value: V, /) -> None: ...

    def extend(self, values: Iterable[V], /) -> None: ...

    def __iter__(self) -> Iterator[V]: ...

    def __len__(self) -> int: ...


class Groups(Generic[K, V]):
    """Values filed under keys. A key's values must not be changed while they are read."""

    def __init__(self) -> None:
        self._groups: dict[K, tuple[list[Rank], list[V]]] = {}

    def add(self, key: K, value: V, rank: Rank = (0, 0)) -> None:
        ranks, values = self._groups.get(key) or self._groups.setdefault(key, ([], []))
        ranks.insert(at := bisect_right(ranks, rank), rank)
        values.insert(at, value)

    def remove(self, key: K, rank: Rank) -> None:
        """The value of this rank, which must be the only one. The key stays."""
        ranks, values = self._groups[key]
        at = bisect_right(ranks, rank) - 1
        del ranks[at], values[at]

    def of(self, key: K) -> Iterator[V]:
        """By rank, and then as they were added."""
        return iter(self._groups.get(key, _NO_GROUP)[1])

    def since(self, key: K, rank: Rank) -> Iterator[V]:
        """The same, from the last value whose rank is not above this one, or else from the first."""
        ranks, values = self._groups.get(key, _NO_GROUP)
        return map(values.__getitem__, range(max(0, bisect_right(ranks, rank) - 1), len(values)))

    def __contains__(self, key: K) -> bool:
        return key in self._groups

    def __iter__(self) -> Iterator[K]:
        """The keys, as they were first used."""
        return iter(self._groups)


class Scratch:
    """Makes tables. A value that is read from one may be a copy, and keys are the same only if their `repr` is."""

    def mapping(self) -> MutableMapping[Any, Any]:
        return {}

    def groups(self) -> Groups[Any, Any]:
        return Groups()

    def appendable(self) -> Appendable[Any]:
        return []

    def sorted(self, values: Iterable[V], rank: Callable[[V], Rank]) -> Iterable[V]:
        return sorted(values, key=rank)


IN_MEMORY = Scratch()
