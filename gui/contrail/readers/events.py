"""`session-state/<id>/events.jsonl` and the flat `<id>.jsonl`: the transcript. Unknown types are kept."""

import hashlib
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import msgspec

from contrail.evidence.files import Area, EvidenceFile
from contrail.formats import jsonl
from contrail.formats.damage import Damage
from contrail.model.origin import Origin, Problem
from contrail.model.records import Client, Event, Record, SessionInfo, Store
from contrail.model.times import parse_time
from contrail.model.values import UUID, as_dict, as_text, tame
from contrail.readers.legacy import legacy_events
from contrail.readers.reader import Artefact, Reader, each

MAX_PROBLEMS = 200
"""Per log. Further damage is counted, and its fragments stay in the transcript."""


def is_event(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("type"), str) and ("data" in value or "timestamp" in value)


def read_log(artefact: Artefact) -> Iterator[Record]:
    file = artefact.file
    with file.open() as stream:
        decoded = jsonl.lines(stream, is_event)
        first = list(islice(decoded, 1))
        yield _session(file, first[0] if first else None)
        problems = 0
        for record in _records(file, chain(first, decoded)):
            if type(record) is Problem and (problems := problems + 1) > MAX_PROBLEMS:
                continue
            yield record
    if problems > MAX_PROBLEMS:
        yield file.damage(f"{problems - MAX_PROBLEMS:,} more places are damaged")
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
    start = as_dict(as_dict(first.value).get("data")) if isinstance(first, jsonl.Line) else {}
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
    for line in decoded:
        if not isinstance(line, jsonl.Line):
            yield from _damaged(file, line)
            continue
        value, raw = line.value, line.raw
        origin = Origin(source, path, line.start, len(raw), sha256(raw).hexdigest(), f"line {line.number}")
        if type(value) is not dict or type(kind := value.get("type")) is not str or not kind:
            yield file.damage(f"line {line.number} is JSON, but not an event", origin)
            yield _fragment(origin, raw)
            continue
        data = value.get("data")
        if type(data) is not dict:
            data = {} if data is None else {"data": data}
        if not line.strict:
            raw = msgspec.json.encode(tame(value))
        time = parse_time(value.get("timestamp"))
        event = Event(kind, data, as_text(value.get("id")), time, as_text(value.get("agentId")), origin, raw)
        yield event
        if kind == "session.import_legacy":
            yield from legacy_events(as_dict(data.get("legacySession")), origin)


def _damaged(file: EvidenceFile, damage: Damage) -> Iterator[Event | Problem]:
    if isinstance(damage, jsonl.Fragment):
        origin = file.origin(damage.start, damage.raw, f"line {damage.number}")
        yield file.damage(damage.reason, origin)
        yield _fragment(origin, damage.raw)
    else:
        origin = Origin(file.source, file.path, damage.start, damage.end - damage.start, None, "damaged bytes")
        yield file.damage(damage.reason, origin)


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
