"""`session-state/<id>/events.jsonl` and the flat `<id>.jsonl`: the transcript. Unknown types are kept."""

import hashlib
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Annotated, Any, Generic, TypedDict, TypeVar

import msgspec
from msgspec import Meta, Struct

from contrail.evidence.files import Area, EvidenceFile
from contrail.formats import jsonl
from contrail.formats.damage import Damage
from contrail.model.origin import Origin, Problem
from contrail.model.records import Client, Event, Record, SessionInfo, Store
from contrail.model.times import parse_time
from contrail.model.values import UUID, as_dict, as_text, tame
from contrail.readers.legacy import legacy_events
from contrail.readers.reader import Artefact, Reader, each

T = TypeVar("T")
MAX_PROBLEMS = 200
"""Per log. Further damage is counted, and its fragments stay in the transcript."""


class _Usual(Struct, Generic[T], rename="camel", forbid_unknown_fields=True, gc=False):
    """An event as Copilot writes nearly all of them. Decoding to this is quicker than to a dictionary."""

    type: Annotated[str, Meta(min_length=1)]
    data: T
    id: str
    timestamp: str
    parent_id: str | None = None
    agent_id: str | None = None


class _Tokens(TypedDict, total=False):
    model: Any
    inputTokens: Any
    outputTokens: Any


class _UsageRecord(TypedDict, total=False):
    """All that is used of some sixty figures."""

    usage: _Tokens
    parentToolCallId: Any


_USAGE = "session.usage_record"
_USAGE_START = b'{"type":"%s"' % _USAGE.encode()
_decode_usual = msgspec.json.Decoder(_Usual[dict[str, Any]]).decode
_decode_usage = msgspec.json.Decoder(_Usual[_UsageRecord]).decode


def _decode(raw: bytes) -> Any:
    try:
        # What a decoder skips, it does not check for bad UTF-8.
        if raw.startswith(_USAGE_START) and raw.isascii() and (usage := _decode_usage(raw)).type == _USAGE:
            return usage
        return _decode_usual(raw)
    except msgspec.ValidationError:
        return msgspec.json.decode(raw)


def is_event(value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(value.get("type"), str) and ("data" in value or "timestamp" in value)
    return isinstance(value, _Usual)


def read_log(artefact: Artefact) -> Iterator[Record]:
    file = artefact.file
    with file.open() as stream:
        decoded = jsonl.lines(stream, is_event, _decode)
        first = list(islice(decoded, 1))
        yield _session(file, first[0] if first else None)
        yield from _records(file, chain(first, decoded))
    if not first:
        yield file.damage("the log is empty")


def repaired_lines(file: EvidenceFile) -> Iterator[bytes]:
    """Every whole event as one valid line; unchanged where it was valid."""
    with file.open() as stream:
        for line in jsonl.lines(stream, is_event):
            if isinstance(line, jsonl.Line) and is_event(line.value):
                yield (line.raw.strip() if line.strict else msgspec.json.encode(line.value)) + b"\n"


def _session(file: EvidenceFile, first: jsonl.Line | Damage | None) -> SessionInfo:
    *_, folder, name = f"/{file.name}".split("/")
    session_id = folder if name.lower() == "events.jsonl" else name.rpartition(".")[0]
    value = first.value if isinstance(first, jsonl.Line) else None
    start = value.data if isinstance(value, _Usual) else as_dict(as_dict(value).get("data"))
    if not file.path.endswith(file.name) and not re.fullmatch(UUID, session_id):
        session_id = as_text(start.get("sessionId")) or session_id  # Opened alone, so its place says nothing.
    copy = file.area is Area.VSCODE
    return SessionInfo(
        session_id,
        Store.CHAT_COPY if copy else Store.LOG,
        (file.named(),),
        client=Client.VSCODE if copy or "vscodeVersion" in start else None,
    )


def _records(file: EvidenceFile, decoded: Iterator[jsonl.Line | Damage]) -> Iterator[Event | Problem]:
    source, path, sha256 = file.source, file.path, hashlib.sha256
    problems = 0
    for line in decoded:
        if not (isinstance(line, jsonl.Line) and (type(value := line.value) is _Usual or (value := _unusual(value)))):
            problem, fragment = _damaged(file, line)
            if (problems := problems + 1) <= MAX_PROBLEMS:
                yield problem
            if fragment:
                yield _fragment(problem.origin, fragment)
            continue
        raw = line.raw
        origin = Origin(source, path, line.start, len(raw), sha256(raw).hexdigest(), f"line {line.number}")
        if not line.strict:
            raw = msgspec.json.encode(tame(line.value))
        time = parse_time(value.timestamp)
        yield Event(value.type, value.data, value.id or None, time, value.agent_id or None, origin, raw)
        if value.type == "session.import_legacy":
            yield from legacy_events(as_dict(value.data.get("legacySession")), origin)
    if problems > MAX_PROBLEMS:
        yield file.damage(f"{problems - MAX_PROBLEMS:,} more places are damaged")


def _unusual(value: object) -> _Usual[dict[str, Any]] | None:
    """An event that lacks a member, or has one of another type."""
    if not isinstance(value, dict) or not (kind := as_text(value.get("type"))):
        return None
    data = value.get("data")
    if not isinstance(data, dict):
        data = {} if data is None else {"data": data}
    event_id, time = as_text(value.get("id")) or "", as_text(value.get("timestamp")) or ""
    return _Usual(kind, data, event_id, time, agent_id=as_text(value.get("agentId")))


def _damaged(file: EvidenceFile, place: jsonl.Line | Damage) -> tuple[Problem, bytes]:
    """What is wrong at a place that holds no event, and the bytes there that are worth showing."""
    if isinstance(place, jsonl.Line | jsonl.Fragment):
        reason = place.reason if isinstance(place, Damage) else f"line {place.number} is JSON, but not an event"
        return file.damage(reason, file.origin(place.start, place.raw, f"line {place.number}")), place.raw
    origin = Origin(file.source, file.path, place.start, place.end - place.start, None, "damaged bytes")
    return file.damage(place.reason, origin), b""


def _fragment(origin: Origin, raw: bytes) -> Event:
    data = {"text": raw.replace(b"\0", b"").decode("utf-8", "backslashreplace")}
    return Event("", data, None, None, None, origin, msgspec.json.encode(data))


READERS = (
    Reader(
        "Event logs",
        each(Area.COPILOT, r"(?i)session-state/[^/]+(/events)?\.jsonl"),
        read_log,
        "Collect .copilot/session-state, with no limit on file size.",
    ),
)
