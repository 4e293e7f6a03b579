"""`session-state/<id>/events.jsonl` and the flat `<id>.jsonl`: the transcript. Unknown types are kept."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import msgspec

from contrail.clients.shared.areas import Area
from contrail.clients.shared.damage_limit import DamageLimit
from contrail.clients.shared.event_log.legacy import legacy_events
from contrail.clients.shared.events import COMMON, Block, CommonData, Event, Events, UsualEvent
from contrail.clients.shared.reader import Artefact, Reader, Record, each
from contrail.evidence.files import EvidenceFile
from contrail.formats import jsonl
from contrail.formats.damage import Damage
from contrail.model.client import Client, Store
from contrail.model.origin import Origin, Problem
from contrail.model.records import SessionInfo
from contrail.model.times import parse_time
from contrail.model.values import UUID, as_dict, as_text, sanitise

_BACKUP = (
    rf"(?i)session-state/(?![^/]+/events\.jsonl$|.*[.-](?:lock|hold|gz|zip|xz|bz2|zst|7z|swp)$)(?:{UUID}\.jsonl[^/]+"
    r"|[^/]+/(?:copy of )?events(?:[^/]*\.jsonl[^/]*|\.(?:bak|old|orig|backup)[^/]*))"
)
"""Such as `events.jsonl.bak`, `events.jsonl~` and `events - Copy.jsonl`."""
_IMPORT = "session.import_legacy"
_COMMON_STARTS = frozenset(f'{{"type":"{kind}","data":'.encode()[:22] for kind in COMMON)
_decode_whole = msgspec.json.Decoder(UsualEvent[dict[str, Any]]).decode
_decode_common = msgspec.json.Decoder(UsualEvent[CommonData]).decode


def _decode(raws: list[bytes]) -> list[UsualEvent[Any]]:
    return [
        value if raw[:22] in _COMMON_STARTS and (value := _decode_common(raw)).type in COMMON else _uncommon(raw)
        for raw in raws
    ]


def _uncommon(raw: bytes) -> UsualEvent[Any]:
    if (value := _decode_whole(raw)).type == _IMPORT:
        raise ValueError("it stands for many events")
    return value


def is_event(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("type"), str) and ("data" in value or "timestamp" in value)


def read_log(artefact: Artefact, store: str = Store.LOG) -> Iterator[Record]:
    """Usual events are decoded in batches. From the first batch that holds anything else, it goes line by line."""
    file, number, offset = artefact.file, 0, 0
    with file.open() as stream:
        for block, raws, values in jsonl.sound_lines(stream, _decode):
            if not number:
                yield _session(file, store, values[0].data)
            yield Events(Block(file, offset, number + 1, block), raws, values)
            number, offset = number + len(raws), stream.tell()
        decoded = jsonl.lines(stream, is_event, number)
        first = list(islice(decoded, 1))
        if not number:
            value = first[0].value if first and isinstance(first[0], jsonl.JsonLine) else None
            yield _session(file, store, as_dict(as_dict(value).get("data")))
        yield from _records(file, chain(first, decoded))
    if not (first or number):
        yield file.damage("the log is empty")


def whole_events(file: EvidenceFile) -> Iterator[Event | Problem]:
    """With every member of their data, for a log whose events are not the CLI's."""
    if not file.size:
        yield file.damage("the log is empty")
    with file.open() as stream:
        yield from _records(file, jsonl.lines(stream, is_event))


def repaired_lines(file: EvidenceFile) -> Iterator[bytes]:
    """Every whole event as one valid line; unchanged where it was valid."""
    with file.open() as stream:
        for line in jsonl.lines(stream, is_event):
            if isinstance(line, jsonl.JsonLine) and is_event(line.value):
                yield (line.raw.strip() if line.strict else msgspec.json.encode(line.value)) + b"\n"


def _session(file: EvidenceFile, store: str, start: dict[str, Any]) -> SessionInfo:
    """`start` is the data of the log's first event."""
    *_, folder, name = f"/{file.name}".split("/")
    session_id = folder if name.lower() == "events.jsonl" else name.rpartition(".")[0]
    if store == Store.LOG_COPY:
        session_id = name.partition(".")[0] if folder.lower() == "session-state" else folder
    if not file.path.endswith(file.name) and not re.fullmatch(UUID, session_id):
        session_id = as_text(start.get("sessionId")) or session_id  # Opened alone, so its place says nothing.
    return SessionInfo(
        session_id,
        store,
        (file.named(),),
        client=Client.VSCODE if "vscodeVersion" in start else None,
        has_events=True,
    )


def _records(file: EvidenceFile, decoded: Iterator[jsonl.JsonLine | Damage]) -> Iterator[Event | Problem]:
    damage = DamageLimit(file)
    for line in decoded:
        if isinstance(line, jsonl.JsonLine) and (kind := as_text(as_dict(line.value).get("type"))):
            yield (event := _event(file, line, kind))
            if kind == _IMPORT:
                yield from legacy_events(as_dict(event.data.get("legacySession")), event.origin)
            continue
        problem, fragment = _damaged(file, line)
        yield from damage.listed(problem)
        if fragment:
            yield _fragment(problem.origin, fragment)
    yield from damage.rest()


def _event(file: EvidenceFile, line: jsonl.JsonLine, kind: str) -> Event:
    """Any other member may be missing, or of another type."""
    value, origin = line.value, file.origin(line.start, line.raw, f"line {line.number}")
    data = value.get("data")
    if not isinstance(data, dict):
        data = {} if data is None else {"data": data}
    time, raw = parse_time(value.get("timestamp")), line.raw if line.strict else msgspec.json.encode(sanitise(value))
    return Event(
        kind, data, as_text(value.get("id")), time, agent_id=as_text(value.get("agentId")), origin=origin, raw=raw
    )


def _damaged(file: EvidenceFile, place: jsonl.JsonLine | Damage) -> tuple[Problem, bytes]:
    """What is wrong at a place that holds no event, and the bytes there that are worth showing."""
    if isinstance(place, jsonl.JsonLine | jsonl.Fragment):
        reason = place.reason if isinstance(place, Damage) else f"line {place.number} is JSON, but not an event"
        return file.damage(reason, file.origin(place.start, place.raw, f"line {place.number}")), place.raw
    origin = file.span(place.start, place.end - place.start, "damaged bytes")
    return file.damage(place.reason, origin), b""


def _fragment(origin: Origin, raw: bytes) -> Event:
    data = {"text": raw.replace(b"\0", b"").decode("utf-8", "backslashreplace")}
    return Event("", data, None, None, agent_id=None, origin=origin, raw=msgspec.json.encode(data))


def _read_backup(artefact: Artefact) -> Iterator[Record]:
    return read_log(artefact, Store.LOG_COPY)


READERS = (
    Reader(
        "Event logs",
        each(Area.COPILOT, r"(?i)session-state/[^/]+(/events)?\.jsonl"),
        read_log,
        "Collect .copilot/session-state, with no limit on file size.",
        repair=repaired_lines,
    ),
    Reader("Backup copies of event logs", each(Area.COPILOT, _BACKUP), _read_backup),
)
