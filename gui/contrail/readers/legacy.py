"""`history-session-state/*.json`: a whole session as one document, from before Copilot CLI 0.0.342."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from contrail.evidence.files import Area
from contrail.formats import json_document
from contrail.model.origin import Origin
from contrail.model.records import Client, Event, Record, SessionInfo, Store, Text
from contrail.model.times import from_epoch, parse_time
from contrail.model.values import as_dict, as_list, as_text, flatten, tame
from contrail.readers.documents import Document, with_document
from contrail.readers.reader import Reader, each

_MESSAGES = {"user": "user.message", "copilot": "assistant.message", "assistant": "assistant.message"}
_NOTICES = {"info": "session.info", "error": "session.error"}


def legacy_events(document: dict[str, Any], whole: Origin, origins: Sequence[Origin] = ()) -> Iterator[Event]:
    """The document as the events that a later version would have logged. `origins` cites each timeline entry."""
    timeline = as_list(document.get("timeline"))
    for number, entry in enumerate(map(as_dict, timeline or as_list(document.get("chatMessages")))):
        origin = origins[number] if number < len(origins) else whole
        time = parse_time(entry.get("timestamp")) or from_epoch(entry.get("timestamp"), 1000)
        for kind, data in _from_timeline(entry) if timeline else _from_message(entry):
            data = tame(data)
            yield Event(kind, data, as_text(entry.get("id")), time, None, origin, msgspec.json.encode(data))


def _from_timeline(entry: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    kind = str(entry.get("type"))
    call = {"toolCallId": entry.get("callId"), "toolName": entry.get("name"), "arguments": entry.get("arguments")}
    if kind in _MESSAGES:
        yield _MESSAGES[kind], {"content": entry.get("text")}
    elif kind in _NOTICES:
        yield _NOTICES[kind], {"message": entry.get("text")}
    elif kind == "tool_call_requested":
        yield "tool.execution_start", call
    elif kind == "tool_call_completed":
        result = as_dict(entry.get("result"))
        if result.get("type") == "success":
            yield "tool.execution_complete", call | {"success": True, "result": {"content": result.get("log")}}
        else:
            error = {"code": result.get("type"), "message": result.get("log")}
            yield "tool.execution_complete", call | {"success": False, "error": error}
    else:
        yield f"legacy.{kind}", entry


def _from_message(message: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Without a timeline there is only the untimed copy in OpenAI's form, which records no outcomes."""
    content, role = message.get("content"), str(message.get("role"))
    text = as_text(content) or "".join(as_text(as_dict(part).get("text")) or "" for part in as_list(content))
    if role == "user" and text.rstrip().endswith("</reminder>"):
        text = text.rpartition("<reminder>")[0].rstrip()
    if role not in _MESSAGES:
        yield f"legacy.{role}", message
        return
    requests = []
    for call in map(as_dict, as_list(message.get("tool_calls"))):
        function = as_dict(call.get("function"))
        arguments = function.get("arguments")
        with suppress(ValueError):
            arguments = json_document.load(as_text(arguments) or "")
        requests.append({"toolCallId": call.get("id"), "name": function.get("name"), "arguments": arguments})
    yield _MESSAGES[role], {"content": text, "toolRequests": requests}


def _read(document: Document) -> Iterator[Record]:
    value = as_dict(document.value)
    stem = document.file.name.rpartition("/")[2].removesuffix(".json")
    session_id = as_text(value.get("sessionId")) or re.sub(r"^session_|_\d+$", "", stem)
    yield SessionInfo(
        session_id,
        Store.LOG,
        document.origins,
        client=Client.CLI,
        model=as_text(value.get("selectedModel")),
        created=parse_time(value.get("startTime")),
    )
    yield from legacy_events(value, document.origins[0], document.elements("timeline"))
    if value.get("timeline") and (messages := flatten(value.get("chatMessages"))):
        yield Text("messages as sent to the model", messages, document.origins, session_id)


READERS = (
    Reader(
        "Legacy session documents",
        each(Area.COPILOT, r"history-session-state/[^/]+\.json"),
        with_document(_read, as_text=False),
    ),
)
