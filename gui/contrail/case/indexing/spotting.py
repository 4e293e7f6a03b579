"""Finds secret values in everything that readers yield, a block at a time."""

from bisect import bisect_right
from datetime import datetime
from itertools import accumulate

import msgspec
from msgspec import Struct

from contrail.case.index.schema import Listed
from contrail.case.index.texts import kind_of, texts_of
from contrail.model.origin import Origins, Status
from contrail.model.records import Credential, Event, Fact, Mention, Preview, SessionInfo, Trace, Turn
from contrail.model.transcript import Checkpoint, Item
from contrail.model.values import tame
from contrail.secrets import Match, Scanner

_BLOCK = 2**20


class Spot(Struct, array_like=True):
    """A value, and the bytes that it was found in."""

    match: Match
    place: str
    origins: Origins
    session_id: str | None
    time: datetime | None
    status: Status


class Spotter:
    def __init__(self, scanner: Scanner) -> None:
        self.spots: list[Spot] = []
        self._scanner = scanner
        self._raws: list[bytes] = []
        self._waiting: list[tuple[object, Event | Trace | Item, str | None]] = []
        self._size = 0

    def event(self, event: Event, session_id: str) -> bool:
        """True when a block was scanned."""
        self._raws.append(event.raw)
        self._waiting.append((event.data, event, session_id))
        self._size += len(event.raw)
        return self._size >= _BLOCK and self.flush()

    def record(self, record: Trace | Item, session_id: str | None) -> None:
        if isinstance(record, Mention):
            return
        content = _content(record)
        try:
            raw = msgspec.json.encode(content)
        except (UnicodeEncodeError, RecursionError):
            raw = msgspec.json.encode(content := tame(content))
        self._raws.append(raw)
        self._waiting.append((content, record, session_id))
        self._size += len(raw)
        if self._size >= _BLOCK:
            self.flush()

    def credential(self, found: Credential) -> None:
        if match := self._scanner.by_place(found.value, found.kind, found.name):
            self.spots.append(Spot(match, "stored credential", found.origins, None, found.time, found.status))

    def flush(self) -> bool:
        if offsets := self._scanner.suspects(b"\n".join(self._raws)):
            ends = list(accumulate(len(raw) + 1 for raw in self._raws))
            for number in dict.fromkeys(min(bisect_right(ends, offset), len(ends) - 1) for offset in offsets):
                content, record, session_id = self._waiting[number]
                self.spots += [_spot(match, record, session_id) for match in self._scanner.find_in(content)]
        self._raws, self._waiting, self._size = [], [], 0
        return True


def _content(record: Trace | Item) -> object:
    match record:
        case Turn():
            return record.prompt, record.reply
        case Preview():
            return record.text
        case SessionInfo():
            return record.title, record.cwd, record.repository, record.branch
        case Checkpoint():
            return [(change.text, change.diff) for change in record.changed or ()]
        case Fact():
            return [record.text, *({name: value} for name, value in record.fields)]
        case Mention():
            return None
    listed: Listed = record
    arguments = record.call.arguments if isinstance(record, Item) and record.call else None
    return [arguments, *(text for _, text in texts_of(listed))]


def _spot(match: Match, record: Event | Trace | Item, session_id: str | None) -> Spot:
    match record:
        case Event():
            return Spot(
                match, f"{record.type or 'damaged'} event", (record.origin,), session_id, record.time, Status.LIVE
            )
        case SessionInfo():
            return Spot(match, "session title", record.origins, session_id, None, record.status)
        case Checkpoint() | Mention():
            return Spot(match, "checkpoint", record.origins, session_id, record.time, Status.LIVE)
        case Turn() | Preview():
            return Spot(match, f"row of {record.store}", record.origins, session_id, record.time, record.status)
    return Spot(match, kind_of(record), record.origins, session_id, record.time, record.status)
