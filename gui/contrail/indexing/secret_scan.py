"""Finds secret values in everything that readers yield, a block at a time."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import accumulate

import msgspec
from msgspec import Struct

from contrail.clients.shared.events import Block, Event
from contrail.index.schema import Listed
from contrail.index.shards import ShardWriter
from contrail.index.texts import place_of, texts_of
from contrail.model.origin import Origin, Origins, Status
from contrail.model.records import Credential, Fact, Mention, Preview, SessionInfo, Trace, Turn
from contrail.model.roles import Place, Role
from contrail.model.times import parse_time
from contrail.model.transcript import Checkpoint, Item
from contrail.model.values import as_dict, sanitise
from contrail.secrets import Match, Scanner

AT_ONCE = 4 * 2**20
"""So many bytes wait to be scanned. The rules' tables fill the processor's cache, and other work drives them out."""
_JOINED = 2**17
_HOLDER = 1000
"""About the memory that a record takes, apart from its texts."""


class SecretHit(Struct, array_like=True):
    """A value, and the bytes that it was found in."""

    match: Match
    place: Place
    origins: Origins
    session_id: str | None
    time: datetime | None
    status: Status


HIT = msgspec.msgpack.Decoder(SecretHit)


class _Logged(Struct, gc=False):
    """An event without its decoded data, which is dear to hold and seldom needed again."""

    type: str
    origin: Origin
    time: datetime | None
    session_id: str


_Holder = _Logged | tuple[Trace | Item, str | None]
_Waiting = tuple[Block, str] | list[tuple[bytes, _Holder]]


class SecretScanner:
    def __init__(self, scanner: Scanner, tick: Callable[[int], None], shard: ShardWriter) -> None:
        """`tick` gets the size of the events that it is given."""
        self.hits = array("q")
        """Their pointers in the `shard`."""
        self.disguised_in: set[str | None] = set()
        """The sessions with a hit that does not stand there as it is."""
        self.waiting = 0
        """The bytes that `flush` has still to scan."""
        self._scanner = scanner
        self._tick = tick
        self._shard = shard
        self._queue: list[_Waiting] = []
        self._suspects: list[tuple[_Waiting, list[int]]] = []
        self._last: list[tuple[bytes, _Holder]] = []
        self._room = 0
        """In that list, which is scanned as one text."""

    def event(self, event: Event, session_id: str) -> None:
        self._tick(len(event.raw))
        self._add(event.raw, _Logged(event.type, event.origin, event.time, session_id))

    def block(self, block: Block, session_id: str) -> None:
        self._tick(len(block.raw))
        self._queue.append((block, session_id))
        self._room = 0
        self._wait(len(block.raw))

    def record(self, record: Trace | Item, session_id: str | None) -> int:
        """Gives about the memory that the record takes."""
        if type(record) is Mention:
            return _HOLDER
        content = _content(record)
        try:
            raw = msgspec.json.encode(content)
        except (UnicodeEncodeError, RecursionError):
            raw = msgspec.json.encode(sanitise(content))
        self._add(raw, (record, session_id))
        return len(raw) + _HOLDER

    def credential(self, found: Credential) -> None:
        if match := self._scanner.by_place(found.value, found.kind, found.name):
            self._keep(
                SecretHit(
                    match,
                    Place(Role.STORED_CREDENTIAL, "stored credential"),
                    found.origins,
                    None,
                    found.time,
                    found.status,
                )
            )

    def prefilter(self) -> None:
        """The first half of `flush`. Examining suspects between texts would drive its tables out of the cache."""
        queue, self._queue, self._room = self._queue, [], 0
        for entry in queue:
            text = entry[0].raw if isinstance(entry, tuple) else b"\n".join([raw for raw, _ in entry])
            if offsets := self._scanner.suspects(text):
                self._suspects.append((entry, offsets))

    def flush(self) -> None:
        self.prefilter()
        suspects, self._suspects, self.waiting = self._suspects, [], 0
        for entry, offsets in suspects:
            if isinstance(entry, tuple):
                self._scan_block(*entry, offsets)
            else:
                for number in _holders(offsets, (len(raw) + 1 for raw, _ in entry)):
                    raw, holder = entry[number]
                    self._keep(*(_hit(match, holder) for match in self._scanner.find_in(_decoded(raw))))

    def _keep(self, *hits: SecretHit) -> None:
        self.hits.extend(map(self._shard.put, hits))
        self.disguised_in.update(hit.session_id for hit in hits if not hit.match.verbatim)

    def _add(self, raw: bytes, holder: _Holder) -> None:
        if self._room <= 0:
            self._room, self._last = _JOINED, []
            self._queue.append(self._last)
        self._last.append((raw, holder))
        self._room -= len(raw)
        self._wait(len(raw) + _HOLDER)

    def _wait(self, size: int) -> None:
        self.waiting += size
        if self.waiting >= AT_ONCE:
            self.flush()

    def _scan_block(self, block: Block, session_id: str, offsets: list[int]) -> None:
        raw, end = block.raw, 0
        for offset in offsets:
            if offset < end:
                continue
            start, end = raw.rfind(b"\n", 0, offset) + 1, raw.find(b"\n", offset) + 1 or len(raw)
            if matches := self._scanner.find_in(value := _decoded(raw[start:end])):
                kind, time = as_dict(value).get("type", ""), parse_time(as_dict(value).get("timestamp"))
                logged = _Logged(kind, block.cite(start, end), time, session_id)
                self._keep(*(_hit(match, logged) for match in matches))


def _holders(offsets: list[int], sizes: Iterable[int]) -> Iterable[int]:
    """The numbers of the consecutive pieces that hold the offsets."""
    ends = list(accumulate(sizes))
    return dict.fromkeys(min(bisect_right(ends, offset), len(ends) - 1) for offset in offsets)


def _decoded(raw: bytes) -> object:
    try:
        return msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        return raw.decode(errors="replace")  # The scanner sees through JSON escapes.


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


def _hit(match: Match, holder: _Holder) -> SecretHit:
    if isinstance(holder, _Logged):
        place = Place(Role.OTHER, f"{holder.type or 'damaged'} event")
        return SecretHit(match, place, (holder.origin,), holder.session_id, holder.time, Status.LIVE)
    record, session_id = holder
    match record:
        case SessionInfo():
            return SecretHit(
                match, Place(Role.QUOTES_PROMPT, "session title"), record.origins, session_id, None, record.status
            )
        case Checkpoint() | Mention():
            return SecretHit(
                match, Place(Role.CHECKPOINT, "checkpoint"), record.origins, session_id, record.time, Status.LIVE
            )
        case Turn() | Preview():
            return SecretHit(
                match,
                Place(Role.OTHER, f"row of {record.store}"),
                record.origins,
                session_id,
                record.time,
                record.status,
            )
    return SecretHit(match, place_of(record), record.origins, session_id, record.time, record.status)
