"""Sorts a store's documents into chats and turns, and notices where their ids show damage.

A page has no checksum. One changed byte in an id would make a document's other versions look like a deleted chat, so
versions are tied by Nitrite's own `_id` too, and nothing is called removed where the two disagree.
"""

from collections.abc import Callable, Iterator, MutableMapping
from functools import partial
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from contrail.clients.jetbrains.nitrite import NitriteStore, Version
from contrail.model.values import as_dict, as_int, as_list, as_text, differ_by_one
from contrail.scratch import Groups, Scratch

_AGE = ("_modified", "_revision")
_UUID_LENGTH = 36


class Place(Struct, frozen=True):
    """Where one version of a chat's record or of a turn is."""

    version: Version
    age: tuple[int, ...]
    """Higher is newer."""
    embedded: int | None = None
    """For a turn, its index in the chat's own record, where older plugins keep it."""

    @property
    def current(self) -> bool:
        return self.version.collection is not None


_TurnKey = tuple[int, str | None]
"""When a turn was created, and its id."""


class Chat(Struct):
    id: str
    records: list[Place]
    turns: Callable[[], Iterator[list[Place]]]
    """The versions of each, with the oldest turn first."""
    differing: Iterator[Version]
    """Copies that are unlike a better one of the same save. They show damage, and no earlier version."""


class _Entry(Struct):
    place: Place
    chat: str
    save: object
    """What its copies from one save share."""
    turn: _TurnKey | None = None
    embedded: list[_TurnKey] = field(default_factory=list)


def chat_of(document: dict[str, Any]) -> tuple[str, bool] | None:
    """Its chat's id, and whether it is a turn. Its members show that, since no collection has an old document."""
    if chat := as_text(document.get("sessionId")):
        return (chat, True) if "request" in document or "response" in document else None
    chat = as_text(document.get("id"))
    return (chat, False) if chat and "name" in document and "createdAt" in document else None


def _turn_key(turn: dict[str, Any]) -> _TurnKey:
    return as_int(turn.get("createdAt")) or 0, as_text(turn.get("id")) or as_text(turn.get("_id"))


class Grouping:
    def __init__(self, store: NitriteStore, scratch: Scratch) -> None:
        self._store = store
        self._documents: Groups[tuple[bool, object], _Entry] = scratch.groups()
        """The versions of each, by whether it is a turn and by its `_id`."""
        self._strange: MutableMapping[object, Version] = scratch.mapping()
        """The current documents that are neither, by `_id`."""
        self._named: MutableMapping[str, int] = scratch.mapping()
        """How many versions name each chat."""
        self._chats: MutableMapping[str, Version | None] = scratch.mapping()
        """For one without a record, its first turn."""
        self._halves: MutableMapping[tuple[int, str], str] = scratch.mapping()
        """The ids of the other chats, by their even and by their odd characters."""
        self._records: Groups[str, Place] = scratch.groups()
        self._differing: Groups[str, Version] = scratch.groups()
        self._turns: Groups[str, tuple[int, str]] = scratch.groups()
        self._places: Groups[tuple[str, tuple[int, str]], Place] = scratch.groups()
        """The versions of a chat's turn."""

    def add(self, version: Version, document: dict[str, Any]) -> bool:
        """Whether it is a chat or a turn."""
        own, current = as_text(document.get("_id")), version.collection is not None
        if not (named := chat_of(document)):
            if own and current:
                self._strange[own] = version
            elif version.collection and version.collection.endswith(("Session", "Turn")):
                self._store.report("a document has no id", version)
            return False
        saved = tuple(as_int(document.get(key)) or 0 for key in _AGE)
        age = (current and self._store.has_last_save, *saved, current, version.span.start)
        save = (*saved, version.span.end - version.span.start) if all(saved) else version.span
        entry = _Entry(Place(version, age), named[0], save, _turn_key(document) if named[1] else None)
        entry.embedded = [] if named[1] else [_turn_key(as_dict(one)) for one in as_list(document.get("turns"))]
        self._documents.add((named[1], own or version.span.start), entry)
        self._named[entry.chat] = self._named.get(entry.chat, 0) + 1
        return True

    def sort(self) -> None:
        """Damage is added to the store's problems."""
        for key in self._documents:
            every = sorted(self._documents.of(key), key=lambda entry: entry.place.age, reverse=True)
            chat, saves = max((entry.chat for entry in every), key=self._named.__getitem__), dict[object, _Entry]()
            for one in every:
                if saves.setdefault(one.save, one) is not one:
                    self._differing.add(chat, one.place.version)
            self._check(every, len(saves), self._strange.get(key[1]))
            self._file(chat, list(saves.values()))
        for chat, turn in self._chats.items():
            if turn and self._is_misspelt(chat):
                self._store.report("a turn names a chat whose id differs from another's by one character", turn)

    def chats(self) -> Iterator[Chat]:
        """Ask after `sort`."""
        for chat in self._chats:
            yield Chat(chat, list(self._records.of(chat)), partial(self._turns_of, chat), self._differing.of(chat))

    def _turns_of(self, chat: str) -> Iterator[list[Place]]:
        return (list(self._places.of((chat, turn))) for turn in self._turns.of(chat))

    def _file(self, chat: str, entries: list[_Entry]) -> None:
        if turn := entries[0].turn:
            self._chats.setdefault(chat, entries[0].place.version)
            for entry in entries:
                self._file_turn(chat, (turn[0], turn[1] or ""), entry.place)
            return
        self._chats[chat] = None
        self._halves.update(((half, chat[half::2]), chat) for half in (0, 1))
        for entry in entries:
            self._records.add(chat, entry.place)
            for at, key in enumerate(entry.embedded):
                created, name = _as_newest(key, entries[0].embedded[at : at + 1])
                self._file_turn(chat, (created, name or str(at)), replace(entry.place, embedded=at))

    def _file_turn(self, chat: str, turn: tuple[int, str], place: Place) -> None:
        if not next(self._places.of((chat, turn)), None):
            self._turns.add(chat, turn, (turn[0], 0))
        self._places.add((chat, turn), place)

    def _is_misspelt(self, chat: str) -> bool:
        alike = (self._halves.get((half, chat[half::2]), "") for half in (0, 1))
        return any(len(chat) == len(one) == _UUID_LENGTH and differ_by_one(chat, one) for one in alike)

    def _check(self, entries: list[_Entry], saves: int, strange: Version | None) -> None:
        if other := next((entry for entry in entries if entry.chat != entries[0].chat), None):
            self._store.report("two versions of one document name different chats", other.place.version)
        elif saves < len(entries):
            self._store.report("two copies of one save of a document differ", entries[0].place.version)
        elif strange and not any(entry.place.current for entry in entries):
            self._store.report("a document lacks members that its earlier versions have", strange)


def _as_newest(key: _TurnKey, newest: list[_TurnKey]) -> _TurnKey:
    """An embedded turn has no `_id`. It is the one that now has its place, if it shares that one's time or id."""
    return next((one for one in newest if any(own and own == other for own, other in zip(key, one, strict=True))), key)
