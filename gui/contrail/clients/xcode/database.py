"""`xcode/<hash of login>/conversations/<hash of workspace>.db`: the tables `Conversation` and `Turn`."""

import re
from collections.abc import Iterator, MutableMapping
from datetime import datetime
from itertools import chain, count

from msgspec import Struct
from msgspec.structs import replace

from contrail.clients.shared.areas import Area
from contrail.clients.shared.damage_limit import DamageLimit
from contrail.clients.shared.database import NamedRow
from contrail.clients.shared.reader import Artefact, Reader, Record, databases
from contrail.clients.shared.rows import read_rows, row_text, text_in, time_in
from contrail.clients.shared.transcript_parts import TranscriptParts
from contrail.clients.shared.unshown import unshown
from contrail.clients.xcode.turns import TurnRow
from contrail.formats.json_document import load
from contrail.formats.json_salvage import salvage
from contrail.model.basis import Basis
from contrail.model.origin import Origin, Origins, Problem, ProblemKind, Status, distinct
from contrail.model.records import Mention, SessionInfo
from contrail.model.times import EPOCH
from contrail.model.transcript import Removal
from contrail.model.values import UUID, as_dict, differ_by_one
from contrail.scratch import Groups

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
    """A row of `Turn`, without its content."""

    number: int
    rowid: int | None
    role: str | None
    status: Status
    order: int
    whole: bool
    created: datetime | None
    updated: datetime | None

    @property
    def live(self) -> bool:
        return self.status is Status.LIVE


def _decode(data: bytes) -> tuple[object, bool]:
    """What is intact, and whether that is all."""
    try:
        return (value := load(data)), isinstance(value, dict)
    except ValueError:
        return salvage(data).value, False


class _Chats:
    def __init__(self, artefact: Artefact) -> None:
        self._file, self._damage = artefact.file, DamageLimit(artefact.file)
        self.damaged = artefact.database != artefact.file.name
        self._scratch = scratch = artefact.scratch
        self._numbers = count()
        self._contents: MutableMapping[int, tuple[bytes, Origins]] = scratch.mapping()
        """By a version's number."""
        self._infos: Groups[str, SessionInfo] = scratch.groups()
        self._turns: Groups[str, object] = scratch.groups()
        self._versions: Groups[tuple[str, object], _Version] = scratch.groups()
        """By chat and turn, each version that survives. A reply's row is rewritten as the reply grows."""
        self._live: MutableMapping[object, tuple[str, str]] = scratch.mapping()
        """The ids of a live turn's chat and of the turn: by the latter, and by its chat, role and time."""

    def conversation(self, row: NamedRow) -> Iterator[Record]:
        session_id = _id_in(row, "id")
        yield from row_text(row, session_id, skip=("id", "title") if session_id else ())
        if session_id:
            created, updated = time_in(row, "createdAt"), time_in(row, "updatedAt")
            info = SessionInfo(session_id, STORE, row.origins, row.status, row.order, row.text("title") or None, NAME)
            self._infos.add(session_id, replace(info, created=created, updated=updated))

    def turn(self, row: NamedRow) -> Iterator[Record]:
        session_id, stored = _id_in(row, "conversationID"), row.get("data")
        if not session_id:
            yield from row_text(row, None)
            return
        data = stored if isinstance(stored, bytes) else (text_in(row, "data") or "").encode()
        whole = _decode(data)[1] and "data" not in row.lost
        number, times = next(self._numbers), (time_in(row, "createdAt"), time_in(row, "updatedAt"))
        turn = _Version(number, row.row.rowid, row.text("role"), row.status, row.order, whole, *times)
        self._contents[number] = data, row.origins
        if turn.live and not whole:
            yield from self._damaged(row, "the content of a turn is not a whole JSON object")
        own = row.text("id")
        ids, place = (session_id, own), (session_id, row.text("role"), turn.created)
        if own and turn.live:
            self._live[own] = self._live[place] = session_id, own
        elif (
            own
            and (live := self._live.get(own) or self._live.get(place))
            and differ_by_one("".join(live), session_id + own)
        ):
            ids = live
            yield from self._damaged(row, "two versions of one turn have different ids")
        key = ids[0], ids[1] or turn.created or number
        if not next(self._versions.of(key), None):
            self._turns.add(*key)
        self._versions.add(key, turn)

    def _damaged(self, row: NamedRow, fault: str) -> list[Problem]:
        return self._damage.listed(self._file.damage(fault, row.origins[0]))

    def records(self) -> Iterator[Record]:
        yield from self._damage.rest()
        for session_id in chain(self._infos, (one for one in self._turns if not any(self._infos.of(one)))):
            yield from self._chat(session_id)

    def _chat(self, session_id: str) -> Iterator[Record]:
        infos, turns = list(self._infos.of(session_id)), self._in_order(session_id)
        listed = any(info.status is Status.LIVE for info in infos)
        live, gone = (next((one for one, *_ in turns.of(None) if one.live is kind), None) for kind in (True, False))
        parts, lost = TranscriptParts(session_id, STORE, 1), 0
        for versions in turns.of(None):
            lost += not versions[0].live
            yield from self._turn(session_id, versions, parts, chat_remains=listed or bool(live))
        yield parts.end()
        if not listed and (live or self.damaged):  # A row that damage has cut off is not one that was deleted.
            origins = self._origins(live) if live else (self._file.named("the damaged file"),)
            infos.append(SessionInfo(session_id, STORE, origins, client=NAME))
        elif gone and not infos:
            infos.append(SessionInfo(session_id, STORE, self._origins(gone), gone.status, client=NAME))
        if gone:
            yield Mention(session_id, STORE, self._origins(gone), text="row", count=lost, status=gone.status)
        yield from (replace(info, model=parts.model) for info in infos)

    def _in_order(self, session_id: str) -> Groups[None, list[_Version]]:
        """A deleted row can have lost its number, and then times give the order."""
        numbered = all(best.rowid is not None for best, *_ in self._best_first(session_id))
        turns: Groups[None, list[_Version]] = self._scratch.groups()
        for versions in self._best_first(session_id):
            time = 0 if numbered else (versions[0].created or EPOCH).timestamp()
            turns.add(None, versions, (time, versions[0].rowid or 0))
        return turns

    def _best_first(self, session_id: str) -> Iterator[list[_Version]]:
        for turn in self._turns.of(session_id):
            versions = self._versions.of((session_id, turn))
            yield sorted(versions, key=lambda one: (one.live, one.whole, one.updated or EPOCH, one.order), reverse=True)

    def _origins(self, version: _Version) -> Origins:
        return self._contents[version.number][1]

    def _decoded(self, version: _Version) -> TurnRow:
        data, origins = self._contents[version.number]
        remains = None if version.whole else data.decode("utf-8", "replace")
        return TurnRow(version.role, as_dict(_decode(data)[0]), remains, version.created, version.status, origins)

    def _turn(
        self, session_id: str, versions: list[_Version], parts: TranscriptParts, *, chat_remains: bool
    ) -> Iterator[Record]:
        turn = self._decoded(versions[0])
        own, copies = list(turn.items()), list[Origin]()
        for version in chain([turn], map(self._decoded, versions[1:])):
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


def _id_in(row: NamedRow, column: str) -> str | None:
    """A carved id must be well formed, or damage would invent a chat."""
    value = row.text(column)
    return value if value and (row.status is not Status.CARVED or _ID.fullmatch(value)) else None


def read_database(artefact: Artefact) -> Iterator[Record]:
    chats = _Chats(artefact)
    meanings = {"Conversation": chats.conversation, "Turn": chats.turn}
    for record in read_rows(artefact, meanings, finish=chats.records, expected=_TABLES, forgetful=True):
        chats.damaged |= isinstance(record, Problem) and record.kind is ProblemKind.DAMAGE
        yield record


READER = Reader("Xcode chats", databases(Area.PLUGINS, r"xcode/[^/]+/conversations/[^/]+"), read_database)
