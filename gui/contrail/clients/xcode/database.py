"""`xcode/<hash of login>/conversations/<hash of workspace>.db`: the tables `Conversation` and `Turn`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from datetime import datetime
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from contrail.clients.shared.areas import Area
from contrail.clients.shared.database import NamedRow
from contrail.clients.shared.reader import Artefact, Reader, Record, databases
from contrail.clients.shared.rows import read_rows, row_text, text_in, time_in
from contrail.clients.shared.transcript_parts import TranscriptParts
from contrail.clients.shared.unshown import unshown
from contrail.clients.xcode.turns import TurnRow
from contrail.formats.json_document import load
from contrail.formats.json_salvage import salvage
from contrail.model.basis import Basis
from contrail.model.origin import Origin, Problem, ProblemKind, Status, distinct
from contrail.model.records import Mention, SessionInfo
from contrail.model.times import EPOCH
from contrail.model.transcript import Removal
from contrail.model.values import UUID, as_dict

NAME, STORE, CARVED_STORE = "Xcode", "Xcode database", "Carved Xcode database"
_ID = re.compile(UUID, re.IGNORECASE)
_TIMES = "data BLOB NOT NULL, createdAt REAL, updatedAt REAL"
_TABLES = {
    "Conversation": (
        f"id TEXT NOT NULL PRIMARY KEY, title TEXT, isSelected INTEGER NOT NULL, CLSConversationID TEXT, {_TIMES}"
    ),
    "Turn": (
        "rowID INTEGER PRIMARY KEY, id TEXT NOT NULL, conversationID TEXT NOT NULL, CLSTurnID TEXT, "
        f"role TEXT NOT NULL, {_TIMES}"
    ),
}
"""For when the schema is lost."""
_GONE = Removal(Basis.INFERRED, "no longer in the chat", "only a deleted row of the database has it")
_MAY_BE_DAMAGE = "the database is damaged, so this row need not have been deleted"


class _Version(Struct):
    """A row of `Turn`. Its content is read again when it is wanted, so that no database is in memory whole."""

    row: NamedRow
    content: Callable[[], bytes]
    whole: bool
    created: datetime | None
    updated: datetime | None

    @property
    def live(self) -> bool:
        return self.row.status is Status.LIVE

    def decoded(self) -> TurnRow:
        row, data = self.row, self.content()
        value, _ = _decode(data)
        remains = None if self.whole else data.decode("utf-8", "replace")
        origins = copy(row).origins  # A row keeps those that it is asked for.
        return TurnRow(row.text("role"), as_dict(value), remains, self.created, row.status, origins)


def _decode(data: bytes) -> tuple[object, bool]:
    """What is intact, and whether that is all."""
    try:
        return (value := load(data)), isinstance(value, dict)
    except ValueError:
        return salvage(data).value, False


class _Chats:
    def __init__(self, artefact: Artefact) -> None:
        self._file = artefact.file
        self.damaged = artefact.database != artefact.file.name
        self._infos: defaultdict[str, list[SessionInfo]] = defaultdict(list)
        self._turns: defaultdict[str, dict[object, list[_Version]]] = defaultdict(dict)
        """By chat and by turn, each version that survives. A reply's row is rewritten as the reply grows."""
        self._live: dict[object, tuple[str, str]] = {}
        """The ids of a live turn's chat and of the turn: by the latter, and by its chat, role and time."""

    def conversation(self, row: NamedRow) -> Iterator[Record]:
        session_id = _id_in(row, "id")
        yield from row_text(row, session_id, skip=("id", "title") if session_id else ())
        if session_id:
            created, updated = time_in(row, "createdAt"), time_in(row, "updatedAt")
            info = SessionInfo(session_id, STORE, row.origins, row.status, row.order, row.text("title") or None, NAME)
            self._infos[session_id].append(replace(info, created=created, updated=updated))

    def turn(self, row: NamedRow) -> Iterator[Record]:
        session_id, stored = _id_in(row, "conversationID"), row.get("data")
        if not session_id:
            yield from row_text(row, None)
            return
        data = stored if isinstance(stored, bytes) else (text_in(row, "data") or "").encode()
        whole = _decode(data)[1] and "data" not in row.lost
        content = row.set_aside("data") if isinstance(stored, bytes) else lambda: data
        turn = _Version(row, content, whole, time_in(row, "createdAt"), time_in(row, "updatedAt"))
        if turn.live and not whole:
            yield self._file.damage("the content of a turn is not a whole JSON object", row.origins[0])
        own = row.text("id")
        ids, place = (session_id, own), (session_id, row.text("role"), turn.created)
        if own and turn.live:
            self._live[own] = self._live[place] = session_id, own
        elif own and (live := self._live.get(own) or self._live.get(place)) and _misspelt(live, (session_id, own)):
            ids = live
            yield self._file.damage("two versions of one turn have different ids", row.origins[0])
        self._turns[ids[0]].setdefault(ids[1] or turn.created or row, []).append(turn)

    def records(self) -> Iterator[Record]:
        for session_id in {**self._infos, **self._turns}:
            infos, turns = self._infos[session_id], _in_order(list(self._turns.pop(session_id, {}).values()))
            live, gone = ([turn.row for turn, *_ in turns if turn.live is wanted] for wanted in (True, False))
            listed = any(info.status is Status.LIVE for info in infos)
            parts = TranscriptParts(session_id, STORE, 1)
            for versions in turns:
                yield from self._turn(session_id, versions, parts, chat_remains=listed or bool(live))
            yield parts.end()
            if not listed and (live or self.damaged):  # A row that damage has cut off is not one that was deleted.
                origins = live[0].origins if live else (self._file.named("the damaged file"),)
                infos.append(SessionInfo(session_id, STORE, origins, client=NAME))
            elif not infos:
                infos.append(SessionInfo(session_id, STORE, gone[0].origins, gone[0].status, client=NAME))
            if gone:
                yield Mention(session_id, STORE, gone[0].origins, text="row", count=len(gone), status=gone[0].status)
            yield from (replace(info, model=parts.model) for info in infos)

    def _turn(
        self, session_id: str, versions: list[_Version], parts: TranscriptParts, *, chat_remains: bool
    ) -> Iterator[Record]:
        turn = versions[0].decoded()
        own, copies = list(turn.items()), list[Origin]()
        for version in chain([turn], (one.decoded() for one in versions[1:])):
            yield from unshown(version.rest(), own, version.origins, session_id, version.status)
            yield from version.versions(session_id)
            if version is not turn and version.data == turn.data:
                copies += version.origins
        own = [replace(item, origins=distinct((*item.origins, *copies))) for item in own] if copies else own
        if turn.status is not Status.LIVE and self.damaged:
            own = [replace(item, note="; ".join(filter(None, (item.note, _MAY_BE_DAMAGE)))) for item in own]
        elif turn.status is not Status.LIVE and chat_remains:
            own = [replace(item, removal=_GONE) for item in own]
        yield from parts.add(own)


def _misspelt(ids: tuple[str, str], others: tuple[str, str]) -> bool:
    """Random ids never differ by only one character."""
    return sum(map(str.__ne__, "".join(ids), "".join(others))) == 1


def _id_in(row: NamedRow, column: str) -> str | None:
    """A carved id must be well formed, or damage would invent a chat."""
    value = row.text(column)
    return value if value and (row.status is not Status.CARVED or _ID.fullmatch(value)) else None


def _in_order(turns: list[list[_Version]]) -> list[list[_Version]]:
    """Each with its best version first. A deleted row can have lost its number, and then times give the order."""
    for versions in turns:
        versions.sort(key=lambda one: (one.live, one.whole, one.updated or EPOCH, one.row.order), reverse=True)
    if all(best.row.row.rowid is not None for best, *_ in turns):
        return sorted(turns, key=lambda versions: versions[0].row.row.rowid or 0)
    return sorted(turns, key=lambda versions: (versions[0].created or EPOCH, versions[0].row.row.rowid or 0))


def read_database(artefact: Artefact) -> Iterator[Record]:
    chats = _Chats(artefact)
    meanings = {"Conversation": chats.conversation, "Turn": chats.turn}
    for record in read_rows(artefact, meanings, finish=chats.records, expected=_TABLES, forgetful=True):
        chats.damaged |= isinstance(record, Problem) and record.kind is ProblemKind.DAMAGE
        yield record


READER = Reader("Xcode chats", databases(Area.PLUGINS, r"xcode/[^/]+/conversations/[^/]+"), read_database)
