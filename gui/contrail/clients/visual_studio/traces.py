"""`VSGitHubCopilotLogs/traces`: telemetry with the times that a chat lacks. One chat's spans lie in many files."""

from collections import Counter
from collections.abc import Iterator, MutableMapping
from datetime import datetime
from hashlib import blake2b
from typing import Any

from msgspec.structs import replace

from contrail.clients.shared.damage_limit import DamageLimit
from contrail.clients.shared.reader import Artefact, Record
from contrail.clients.visual_studio.calls import asked_call, headline, traced_call
from contrail.clients.visual_studio.spans import Located, Span, number, spans_in
from contrail.clients.visual_studio.stores import NAME, TRACES
from contrail.evidence.files import EvidenceFile
from contrail.formats import jsonl
from contrail.formats.damage import Damage
from contrail.formats.json_document import parsed
from contrail.formats.text import decode_text
from contrail.model.basis import Basis
from contrail.model.origin import Origin
from contrail.model.records import SessionInfo, Text, Transcript
from contrail.model.roles import Role
from contrail.model.times import EPOCH, TimeMeaning, TimeRelation
from contrail.model.transcript import BY_AGENT, BY_PROGRAM, Authorship, Item, ItemKind
from contrail.model.usage import Usage
from contrail.model.values import as_dict, as_list, as_text, flatten
from contrail.scratch import Groups, Scratch

_RANK = 20
_OPERATION, _CALL_ID, _MODEL = "gen_ai.operation.name", "gen_ai.tool.call.id", "gen_ai.request.model"
_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_ARGUMENTS, _RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
_SHOWN = {"execute_tool": (_ARGUMENTS, _RESULT), "chat": (_INPUT, _OUTPUT)}
_OFFERED = ("gen_ai.tool.definitions", "gen_ai.tool.description")
_MIN_LEFTOVER = 8
_CALL_BEGAN = TimeMeaning("when the traces show that the call began")
_AGENT_BEGAN = TimeMeaning("when the traces show that the agent began on the request")
_SENT = TimeMeaning("when a request that holds it was sent to the model", TimeRelation.NO_LATER_THAN)
_ANSWERED = TimeMeaning("when the model's answer ended")
_USER_ROLE = Authorship(None, Basis.UNKNOWN, grounds="a trace has what the user typed and what the editor added alike")


class _Surveyed:
    """What the first pass remembers."""

    def __init__(self, scratch: Scratch) -> None:
        self.versions: dict[str, str | None] = {}
        """Of each chat."""
        self.spans: Groups[str, Located] = scratch.groups()
        """By chat, in order of time."""
        self.executed: MutableMapping[tuple[str, str | None], None] = scratch.mapping()
        """The chat and the id of each call that has a span."""
        self.kept: MutableMapping[bytes, None] = scratch.mapping()


def read_traces(artefact: Artefact) -> Iterator[Record]:
    """First it notes where each span lies; then it reads each chat's, one at a time."""
    surveyed = _Surveyed(artefact.scratch)
    files = {file.path: file for file in (artefact.file, *artefact.companions.values())}
    for file in files.values():
        try:
            yield from _survey(file, surveyed)
        except OSError as error:
            yield file.gap(f"it could not be read: {error.strerror}")
    for session_id in surveyed.versions:
        yield from _Chat(session_id, surveyed, artefact.scratch).read(files)


def _digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16).digest()


def _survey(file: EvidenceFile, surveyed: _Surveyed) -> Iterator[Record]:
    damage, foreign = DamageLimit(file), False
    with file.open() as stream:
        for line in jsonl.lines(stream, lambda value: "resourceSpans" in as_dict(value)):
            if isinstance(line, Damage):
                origin = file.span(line.start, line.end - line.start, "damaged bytes")
                if isinstance(line, jsonl.Fragment):
                    origin = file.origin(line.start, line.raw, f"line {line.number}")
                    yield Text("damaged file", decode_text(line.raw), (origin,))
                yield from damage.listed(file.damage(line.reason, origin))
                continue
            found = list(spans_in(file, line))
            if not found and (text := flatten(line.value)):
                foreign = True
                yield Text("trace", text, (file.origin(line.start, line.raw, f"line {line.number}"),))
            for span, located, version in found:
                if session_id := span.text("gen_ai.conversation.id"):
                    since = (span.start or EPOCH) - EPOCH
                    surveyed.spans.add(session_id, located, (since.days, since.seconds * 10**6 + since.microseconds))
                    surveyed.versions[session_id] = version or surveyed.versions.get(session_id)
                    if _operation(span) == "execute_tool" and (call := span.text(_CALL_ID)) is not None:
                        surveyed.executed[session_id, call] = None
                yield from _leftovers(span, located.origin, session_id, surveyed.kept)
    yield from damage.rest()
    if foreign:
        yield file.gap("it has lines without spans, which were kept as text")


def _operation(span: Span) -> str:
    return span.text(_OPERATION) or (as_text(span.fields.get("name")) or "").partition(" ")[0]


def _leftovers(span: Span, origin: Origin, session_id: str | None, kept: MutableMapping[bytes, None]) -> Iterator[Text]:
    """What no item shows, once, for search and secret finding. Ids are left out."""
    shown = (*_OFFERED, *(_SHOWN.get(_operation(span), ()) if session_id else ()))
    rest = span.attributes | {key: span.fields.get(key) for key in ("status", "events")}
    lines = []
    for key, value in rest.items():
        if key in shown or key.endswith((".id", "_id", ".genai")) or len(flatten(value)) < _MIN_LEFTOVER:
            continue
        if (digest := _digest(f"{session_id} {(text := flatten({key: parsed(value)}))}")) not in kept:
            kept[digest] = None
            lines.append(text)
    if lines:
        yield Text("trace", "\n".join(lines), (origin,), session_id)


class _Chat:
    def __init__(self, session_id: str, surveyed: _Surveyed, scratch: Scratch) -> None:
        self._id, self._surveyed = session_id, surveyed
        self._spans: MutableMapping[bytes, None] = scratch.mapping()
        self._said: MutableMapping[bytes, int] = scratch.mapping()
        """How often each message is in the conversation. Every request to the model repeats the earlier ones."""
        self._usage: dict[str, Usage[tuple[Origin, datetime | None]]] = {}

    def read(self, files: dict[str, EvidenceFile]) -> Iterator[Record]:
        spans, version = self._surveyed.spans, self._surveyed.versions[self._id]
        cited = (next(spans.of(self._id)).origin,)
        info = SessionInfo(self._id, TRACES, cited, client=NAME, version=version, used=True)
        for located in spans.of(self._id):
            span = located.read(files[located.origin.file])
            if (digest := _digest(flatten(span.fields))) in self._spans:
                continue
            self._spans[digest] = None
            updated = max(filter(None, (info.updated, span.start, span.end)), default=None)
            info = replace(info, updated=updated, model=span.text(_MODEL) or info.model)
            yield Transcript(self._id, TRACES, _RANK, list(self._items(span, located.origin)), more=True)
        yield Transcript(self._id, TRACES, _RANK, [])
        yield info
        for model, usage in self._usage.items():
            yield usage.fact(model, (usage.first[0], usage.last[0]), TRACES, self._id, usage.last[1])

    def _items(self, span: Span, origin: Origin) -> Iterator[Item]:
        model = span.text("gen_ai.response.model") or span.text(_MODEL)
        item = Item(ItemKind.NOTICE, span.start, "", (origin,), model=model)
        match _operation(span):
            case "execute_tool":
                call = asked_call(span.text(_CALL_ID), span.text("gen_ai.tool.name"), span.attributes.get(_ARGUMENTS))
                call = traced_call(call, span.attributes.get(_RESULT), erred=span.erred)
                if span.start and span.end and span.end >= span.start:
                    call = replace(call, seconds=(span.end - span.start).total_seconds())
                yield replace(item, kind=ItemKind.TOOL_CALL, text=headline(call), call=call, time_meaning=_CALL_BEGAN)
            case "invoke_agent":
                named = {"Mode": span.text("copilot_chat.mode"), "Started by": span.text("copilot_chat.initiator_type")}
                request = span.text("copilot_chat.root_request_id")
                text, label = flatten(named), "The agent began on a request"
                yield replace(item, text=text, label=label, event_id=request, time_meaning=_AGENT_BEGAN)
            case "chat":
                self._count(span, origin, model or "unnamed model")
                times: Counter[bytes] = Counter()
                yield from self._messages(span.attributes.get(_INPUT), replace(item, time_meaning=_SENT), times)
                answer = replace(item, time=span.end, time_meaning=_ANSWERED)
                yield from self._messages(span.attributes.get(_OUTPUT), answer, times)
            case _:
                name = as_text(span.fields.get("name")) or "Unnamed span"
                yield replace(item, kind=ItemKind.UNKNOWN, text=name, label="Span")

    def _count(self, span: Span, origin: Origin, model: str) -> None:
        tokens = [number(span.attributes.get(f"gen_ai.usage.{way}_tokens")) for way in ("input", "output")]
        if any(tokens):
            record = (origin, span.end)
            self._usage.setdefault(model, Usage(record, record)).add(record, 1, *tokens)

    def _messages(self, stored: Any, base: Item, times: Counter[bytes]) -> Iterator[Item]:
        messages = parsed(stored)
        for message in as_list(messages) or [messages]:
            role = as_dict(message).get("role")
            for part in as_list(as_dict(message).get("parts")) or [message]:
                if (item := self._part(role, part, base)) is None:
                    continue
                times[key := _digest(f"{item.kind} {item.call and item.call.id} {item.text}")] += 1
                if times[key] > self._said.get(key, 0):
                    self._said[key] = times[key]
                    yield item

    def _part(self, role: object, part: Any, base: Item) -> Item | None:
        """None for what a span of its own has too."""
        fields = as_dict(part)
        kind, text = fields.get("type", "text"), as_text(fields.get("content"))
        if (
            kind in ("tool_call", "tool_call_response")
            and (self._id, as_text(fields.get("id"))) in self._surveyed.executed
        ):
            return None
        if kind == "tool_call":
            call = asked_call(as_text(fields.get("id")), fields.get("name"), fields.get("arguments"))
            return replace(base, kind=ItemKind.TOOL_CALL, text=headline(call), call=call)
        if text and kind in ("text", "reasoning") and role == "assistant":
            said = ItemKind.REPLY if kind == "text" else ItemKind.REASONING
            return replace(base, kind=said, text=text, author=BY_AGENT)
        if text and kind == "text" and role == "user":
            return replace(base, kind=ItemKind.PROMPT, text=text, author=_USER_ROLE, model=None)
        if text and kind == "text" and role == "system":
            return replace(base, kind=ItemKind.INJECTED, text=text, author=BY_PROGRAM, role=Role.SYSTEM_PROMPT)
        text = flatten(part)
        return replace(base, kind=ItemKind.UNKNOWN, text=text, label="Part of a model call") if text else None
