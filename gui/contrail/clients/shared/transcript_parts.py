"""Hands a long transcript on in parts, so that no reader holds it whole."""

from collections.abc import Iterable, Iterator

from contrail.model.records import Transcript
from contrail.model.transcript import Item

PART = 2**20
"""A part ends when its items cite this many bytes."""
MAX_WAITING = 1000
"""In a longer transcript, a call's result is looked for among this many later items."""


class OpenCalls:
    """Holds a reader's items while a call among them may still get its result."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self._open: dict[str | None, int] = {}
        """The places of the calls that have no result yet."""

    def settled(self) -> list[Item]:
        """Takes the items out, unless they must wait."""
        if self._open and len(self.items) < MAX_WAITING:
            return []
        items, self.items, self._open = self.items, [], {}
        return items


class TranscriptParts:
    def __init__(self, session_id: str, store: str, rank: int) -> None:
        self._names = session_id, store, rank
        self._items: list[Item] = []
        self._size = 0
        self.model: str | None = None
        """The last that answered."""
        self.empty = True

    def add(self, items: Iterable[Item]) -> Iterator[Transcript]:
        for item in items:
            if self._size >= PART:
                yield Transcript(*self._names, self._items, more=True)
                self._items, self._size = [], 0
            self._items.append(item)
            self._size += sum(origin.length or 0 for origin in item.origins)
            self.empty = False
            if item.model and not item.removed:
                self.model = item.model

    def end(self) -> Transcript:
        return Transcript(*self._names, self._items)
