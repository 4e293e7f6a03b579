"""`copilot-*-nitrite.db`: the chats of one project, with every version of them that is still in the file."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from hashlib import sha256
from typing import Any

from msgspec.structs import replace

from contrail.clients.jetbrains.grouping import Chat, Grouping, Place
from contrail.clients.jetbrains.history import TurnHistory
from contrail.clients.jetbrains.nitrite import NitriteStore
from contrail.clients.jetbrains.stores import CHATS, NAME, OTHER_FORMS
from contrail.clients.jetbrains.turns import Turn
from contrail.clients.shared.damage_limit import DamageLimit
from contrail.clients.shared.database import load_file
from contrail.clients.shared.reader import Artefact, Record
from contrail.clients.shared.transcript_parts import TranscriptParts
from contrail.formats.mvstore import UnsupportedError
from contrail.model.basis import Basis
from contrail.model.origin import Origins, Status
from contrail.model.records import Fact, Mention, SessionInfo, Text, Topic
from contrail.model.roles import Role
from contrail.model.text import count
from contrail.model.times import TimeMeaning, from_epoch
from contrail.model.transcript import Author, Item, ItemKind, Removal
from contrail.model.values import as_dict, as_list, as_text, flatten

_KNOWN = ("NtSelectedModel", "NtAgentWorkingSetItem")
"""Collections that hold no conversation. Their documents are only kept as text."""
_RANK = 0
_TITLED_BY = {"copilot": Author.PROGRAM, "user": Author.USER}
_GONE = Removal(Basis.INFERRED, "removed from the chat", "only an earlier save of the store has it")
_UNPLACED = "the store is damaged, so it is not known whether the chat still had this turn"
_MARKED = TimeMeaning("when the turn was marked as deleted")


def read_store(artefact: Artefact, *, loose: bool = False) -> Iterator[Record]:
    file = artefact.file
    with ExitStack() as stack:
        try:
            store = NitriteStore(file, load_file(file, stack, forgetful=True), artefact.scratch, loose=loose)
        except UnsupportedError as error:
            gap = file.gap(f"it is {error}, which Contrail does not read, so it was only hashed")
            yield replace(gap, unexamined=OTHER_FORMS)
            return
        grouping = Grouping(store, artefact.scratch)
        unknown: Counter[str] = Counter()
        for version, document in store.versions():
            if grouping.add(version, document):
                continue
            status = store.status(current=version.collection is not None, survives=True)
            chat_id = as_text(document.get("sessionId"))
            yield Text("record of a chat store", flatten(document), store.origins(version), chat_id, status)
            if version.collection and not version.collection.endswith(_KNOWN):
                unknown[version.collection.rpartition(".")[2]] += 1
        grouping.sort()
        yield from store.problems
        for name, number in unknown.most_common(20):
            yield file.gap(f"it has {count(number, 'record')} of an unknown kind ({name[:80]}), kept only as text")
        damage = DamageLimit(file)
        for chat in grouping.chats():
            yield from _ChatReader(store, chat, damage).records()
        yield from damage.rest()
        yield from store.loose_text()


def _newest_first(places: list[Place]) -> list[Place]:
    return sorted(places, key=lambda place: place.age, reverse=True)


class _ChatReader:
    def __init__(self, store: NitriteStore, chat: Chat, damage: DamageLimit) -> None:
        self._store, self._chat, self._damage = store, chat, damage
        places = chat.records or (place for versions in chat.turns() for place in versions)
        self._newest = max(places, key=lambda place: place.age)
        self._gone = not (self._newest.current or store.problems or store.loose)
        self._with_turns: dict[int, list[Any]] = {}
        """By offset, the turns of the records that embed them."""
        self._embedded: dict[bytes, Any] = {}
        """Each of those once, since every save of a record repeats its turns."""

    def records(self) -> Iterator[Record]:
        parts = TranscriptParts(self._chat.id, CHATS.name, _RANK)
        for places in self._chat.turns():
            yield from self._turn(_newest_first(places), parts)
        for version in self._chat.differing:
            text, origins = flatten(self._store.document(version)), self._store.origins(version)
            yield Text("differing copy of a document", text, origins, self._chat.id, Status.CARVED)
        if not parts.empty:
            yield parts.end()
        info = SessionInfo(self._chat.id, CHATS.name, self._origins(self._newest), client=NAME, model=parts.model)
        info = replace(info, status=Status.DELETED if self._gone else Status.LIVE, used=self._gone and not parts.empty)
        if not self._chat.records:
            yield info
        for order, place in enumerate(reversed(_newest_first(self._chat.records))):
            status = info.status if place is self._newest else Status.SUPERSEDED
            yield from self._record(replace(info, origins=self._origins(place), status=status, order=order), place)

    def _record(self, info: SessionInfo, place: Place) -> Iterator[Record]:
        document = self._store.document(place.version)
        name, origins = document.get("name"), info.origins
        created, updated = (from_epoch(document.get(key), 1000) for key in ("createdAt", "modifiedAt"))
        other = as_text(document.get("conversationId"))
        other = None if other == info.session_id else other
        unlisted = self._gone or self._store.loose
        untouched = (
            unlisted and not any(self._chat.turns()) and updated == created
        )  # Its title is the plugin's default.
        yield replace(
            info,
            title=None if untouched else as_text(as_dict(name).get("value") or name),
            titled_by=_TITLED_BY.get(as_text(as_dict(name).get("source")) or ""),
            repository=as_text(document.get("projectName")),
            created=created,
            updated=updated,
            other_id=other,
        )
        base = Fact(Topic.SESSION, "", "", origins, session_id=info.session_id, status=info.status)
        rest = {key: value for key, value in document.items() if key not in ("turns", "input")}
        yield Text("record of a chat", flatten(rest), origins, info.session_id, info.status)
        if draft := flatten(document.get("input")):
            yield replace(base, topic=Topic.DRAFTS, kind="text in the input box", text=draft, role=Role.DRAFT)
        if place is not self._newest:
            return
        if login := as_text(document.get("user")):
            yield Fact(Topic.ACCOUNTS, "account", login, origins, fields=(("Named by", "a JetBrains chat"),))
        if other:
            meaning = (("Meaning", "The id under which the language server, or the CLI, keeps this chat."),)
            yield replace(base, kind="conversation id", text=other, fields=meaning)
            yield Mention(other, CHATS.name, origins, text="mention", status=info.status)

    def _turn(self, places: list[Place], parts: TranscriptParts) -> Iterator[Record]:
        """The newest version's items, and what only earlier versions have."""
        newest, *earlier = places
        document, origins, chat_id = self._document(newest), self._origins(newest), self._chat.id
        turn = Turn(document, origins, self._store.status(current=newest.current, survives=False))
        items = [self._placed(item) for item in turn.items()]
        broken = any(item.kind is ItemKind.FRAGMENT for item in items)
        history = TurnHistory(items, sound=not broken and "request" in document and "response" in document)
        yield from turn.facts(CHATS.name, chat_id)
        if broken:
            fault = "a turn's contents are not valid JSON, and were kept as text"
            yield from self._damage.listed(self._store.file.damage(fault, origins[0]))
        if time := from_epoch(document.get("deletedAt"), 1000):
            text = next((item.text for item in history.items if item.kind is ItemKind.PROMPT), "")
            marked = Fact(Topic.SESSION, "turn marked as deleted", text, origins, None, chat_id, role=Role.REWIND)
            yield replace(marked, time=time, time_meaning=_MARKED)
        for place in earlier:
            old = Turn(self._document(place), self._origins(place), Status.SUPERSEDED)
            if text := history.add(list(old.items())):
                yield Text("earlier version of a turn", text, self._origins(place), chat_id, Status.SUPERSEDED)
        yield from parts.add(history.joined())

    def _origins(self, place: Place) -> Origins:
        return self._store.origins(place.version)

    def _document(self, place: Place) -> dict[str, Any]:
        if place.embedded is None:
            return self._store.document(place.version)
        if (start := place.version.span.start) not in self._with_turns:
            turns = as_list(self._store.document(place.version).get("turns"))
            self._with_turns[start] = [self._embedded.setdefault(sha256(ascii(t).encode()).digest(), t) for t in turns]
        return as_dict(self._with_turns[start][place.embedded])

    def _placed(self, item: Item) -> Item:
        if item.status is Status.CARVED:
            return replace(item, note="; ".join(filter(None, (item.note, _UNPLACED))))
        if item.status is Status.DELETED and not self._gone:
            return replace(item, removal=item.removal or _GONE)
        return item
