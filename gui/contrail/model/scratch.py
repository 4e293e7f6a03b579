"""Tables for whatever grows with a file or a session. These are in memory; the indexer's are on disk."""

from collections.abc import Callable, Iterable, Iterator, MutableMapping
from operator import itemgetter
from typing import Any, Generic, Protocol, TypeVar

K = TypeVar("K")
V = TypeVar("V")
Rank = tuple[float, float]


class Appendable(Protocol[V]):
    """As much of a list as is needed to read it again and again."""

    def append(self, value: V, /) -> None: ...

    def __iter__(self) -> Iterator[V]: ...

    def __len__(self) -> int: ...


class Groups(Generic[K, V]):
    """Values filed under keys."""

    def __init__(self) -> None:
        self._groups: dict[K, list[tuple[Rank, V]]] = {}

    def add(self, key: K, value: V, rank: Rank = (0, 0)) -> None:
        self._groups.setdefault(key, []).append((rank, value))

    def of(self, key: K) -> Iterator[V]:
        """By rank, and then as they were added."""
        return (value for _, value in sorted(self._groups.get(key, ()), key=itemgetter(0)))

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
