"""The events of a log, on their way to becoming a transcript."""

from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from typing import Annotated, Any, Generic, TypedDict, TypeVar

import stringzilla
from msgspec import Meta, Struct

from contrail.evidence.files import EvidenceFile
from contrail.model.origin import Origin
from contrail.model.times import parse_time
from contrail.model.transcript import Item, ItemKind

T = TypeVar("T")
_Name = Annotated[str, Meta(min_length=1)]


class Event(Struct, gc=False):
    """One event of the session that the last `SessionInfo` before it names. `raw` is its JSON text.

    Damaged bytes come as an event with an empty type, and their text under the key `text`.
    """

    type: str
    data: dict[str, Any]
    """For the `COMMON` types, it may hold only the members of `CommonData`."""
    id: str | None
    time: datetime | None
    agent_id: str | None
    origin: Origin
    raw: bytes


class UsualEvent(Struct, Generic[T], rename="camel", gc=False):
    """An event as Copilot writes nearly all of them. Decoding to this is quicker than to a dictionary."""

    type: _Name
    data: T
    id: _Name
    timestamp: str
    agent_id: _Name | None = None


class Block(Struct, gc=False):
    """Whole lines of a log."""

    file: EvidenceFile
    offset: int
    first_line: int
    raw: bytes

    def cite(self, start: int, end: int) -> Origin:
        """One of its lines."""
        number = self.first_line + self.raw.count(b"\n", 0, start)
        return self.file.origin(self.offset + start, self.raw[start:end], f"line {number}")


class Counters(Struct, array_like=True, gc=False):
    """Some of a block's `COUNTERS`. They are half of all events and seldom shown, so they become items only then."""

    source: int
    file: str
    lines: list[tuple[str, str, str, int, int, bytes, int]]
    """Type, id, timestamp, offset, length, SHA-256 and line number."""

    def item(self, index: int) -> Item:
        kind, event_id, timestamp, offset, length, digest, number = self.lines[index]
        origin = Origin(self.source, self.file, offset, length, digest.hex(), f"line {number}")
        return Item(ItemKind.BOOKKEEPING, parse_time(timestamp), "", (origin,), kind, event_id)


class Events:
    """A block with an event on each line. They are quicker to handle together."""

    def __init__(self, block: Block, raws: list[bytes], values: list[UsualEvent[Any]]) -> None:
        self.block, self.values, self._raws = block, values, raws
        self._starts = list(accumulate(map(len, raws), initial=block.offset))
        self._digests = list(map(stringzilla.sha256, raws))  # For short texts, hashlib takes a fifth longer.

    @property
    def events(self) -> list[Event]:
        return list(map(self.event_at, range(len(self.values))))

    def event_at(self, at: int) -> Event:
        value, raw, block = self.values[at], self._raws[at], self.block
        file, where = block.file, f"line {block.first_line + at}"
        origin = Origin(file.source, file.path, self._starts[at], len(raw), self._digests[at].hex(), where)
        if file.in_image:
            origin = file.in_image.cite(origin)
        return Event(value.type, value.data, value.id, parse_time(value.timestamp), value.agent_id, origin, raw)

    def counters_at(self, places: Sequence[int]) -> Counters:
        values, raws, starts, digests, block = self.values, self._raws, self._starts, self._digests, self.block
        first = block.first_line
        lines = [
            ((value := values[at]).type, value.id, value.timestamp, starts[at], len(raws[at]), digests[at], first + at)
            for at in places
        ]
        return Counters(block.file.source, block.file.path, lines)


COUNTERS = frozenset(
    {
        "assistant.turn_start",
        "assistant.turn_end",
        "session.usage_record",
        "session.usage_checkpoint",
        "session.truncation",
    }
)
"""Bookkeeping that holds only ids and numbers."""
COMMON = COUNTERS | {
    "system.message",
    "user.message",
    "assistant.message",
    "tool.execution_start",
    "tool.execution_complete",
}
"""The types of nine events in ten. Decoding what a transcript does not use of them would take much of the time."""


class _Tokens(TypedDict, total=False):
    model: Any
    inputTokens: Any
    outputTokens: Any


class _Request(TypedDict, total=False):
    toolCallId: Any
    name: Any
    mcpServerName: Any
    arguments: Any


class CommonData(TypedDict, total=False):
    """Every member that a transcript takes from the data of the `COMMON` types."""

    model: Any
    content: Any
    toolRequests: list[_Request] | None
    toolCallId: Any
    toolName: Any
    arguments: Any
    success: Any
    result: Any
    usage: _Tokens | None
    error: Any
    shellExecution: Any
    fileEdits: Any
    isUserRequested: Any
    mcpServerName: Any
    parentToolCallId: Any
    reasoningText: Any
    transformedContent: Any
    attachments: Any
    delivery: Any
    source: Any
    isAutopilotContinuation: Any
    serverTools: Any
