"""Sorts a store's documents into chats and turns, and notices where their ids show damage.

A page has no checksum. One changed byte in an id would make a document's other versions look like a deleted chat, so
versions are tied by Nitrite's own `_id` too, and nothing is called removed where the two disagree.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from contrail.clients.jetbrains.nitrite import NitriteStore, Version
from contrail.model.values import as_dict, as_int, as_list, as_text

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
    records: list[Place] = field(default_factory=list)
    turns: dict[tuple[int, str], list[Place]] = field(default_factory=dict)
    differing: list[Version] = field(default_factory=list)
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
    def __init__(self, store: NitriteStore) -> None:
        self._store = store
        self._documents: defaultdict[tuple[bool, object], list[_Entry]] = defaultdict(list)
        """The versions of each, by whether it is a turn and by its `_id`."""
        self._strange: dict[object, Version] = {}
        """The current documents that are neither, by `_id`."""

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
        self._documents[named[1], own or version.span.start].append(entry)
        return True

    def chats(self) -> list[Chat]:
        """Damage is added to the store's problems."""
        named = Counter(entry.chat for entries in self._documents.values() for entry in entries)
        chats: dict[str, Chat] = {}
        for (_, own), every in self._documents.items():
            every.sort(key=lambda entry: entry.place.age, reverse=True)
            chat_id = max((entry.chat for entry in every), key=named.__getitem__)
            chat, saves = chats.setdefault(chat_id, Chat(chat_id)), dict[object, _Entry]()
            chat.differing += [one.place.version for one in every if saves.setdefault(one.save, one) is not one]
            entries = list(saves.values())
            self._check(every, len(entries), self._strange.get(own))
            if turn := entries[0].turn:
                chat.turns.setdefault((turn[0], turn[1] or ""), []).extend(entry.place for entry in entries)
                continue
            chat.records += (entry.place for entry in entries)
            for entry in entries:
                for at, key in enumerate(entry.embedded):
                    created, name = _as_newest(key, entries[0].embedded[at : at + 1])
                    chat.turns.setdefault((created, name or str(at)), []).append(replace(entry.place, embedded=at))
        for chat in _misspelt(chats):
            [place, *_], *_ = chat.turns.values()
            self._store.report("a turn names a chat whose id differs from another's by one character", place.version)
        return list(chats.values())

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


def _misspelt(chats: dict[str, Chat]) -> Iterator[Chat]:
    """Those without a record whose id is all but another's, as a random id never is."""
    halves = {(half, name[half::2]): name for name, chat in chats.items() if chat.records for half in (0, 1)}
    for name, chat in chats.items():
        alike = (halves.get((half, name[half::2]), "") for half in (0, 1) if not chat.records)
        if any(len(name) == len(one) == _UUID_LENGTH and sum(map(str.__ne__, name, one)) == 1 for one in alike):
            yield chat
