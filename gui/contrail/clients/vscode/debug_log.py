"""`debug-logs/<id>/`: with file logging turned on, a chat's messages, model requests and tool results."""

import heapq
from collections.abc import Hashable, Iterator
from math import inf
from typing import Any

from msgspec.structs import replace

from contrail.clients.shared.damage_limit import DamageLimit
from contrail.clients.shared.reader import Record
from contrail.clients.vscode.chat_document import damage_origin, damaged_text, without_images
from contrail.clients.vscode.pairing import tool_key
from contrail.clients.vscode.shapes import moment, objects, rendered
from contrail.clients.vscode.steps import ByTime, LoggedCall, Step, answered, asked, seconds
from contrail.evidence.files import EvidenceFile
from contrail.formats import jsonl
from contrail.formats.json_document import parsed
from contrail.model.records import Text
from contrail.model.roles import Role
from contrail.model.transcript import Item, ItemKind
from contrail.model.values import as_dict, as_text, flatten

MAIN = "main.jsonl"
_CUT = "[truncated]"
"""Ends a value that was cut at 5,000 characters."""
_SAME_MOMENT = 2
"""Seconds. The transcript and the debug log note one event a little apart."""
_COMPARED = 200
_ASKED = (ItemKind.PROMPT, ItemKind.INJECTED, ItemKind.SUBAGENT_PROMPT)


class DebugLog:
    def __init__(self, session_id: str) -> None:
        self._session_id = session_id
        self._said: list[Step] = []
        """Messages, and the calls that the model asked for."""
        self._invoked: list[Step] = []

    def read(self, file: EvidenceFile) -> Iterator[Record]:
        """Gives what is not part of the conversation. Other logs of the folder are those of subagents and helpers."""
        name = file.name.rpartition("/")[2]
        is_subagent, damage = "subagent" in name.lower(), DamageLimit(file)
        with file.open() as stream:
            for line in jsonl.lines(stream):
                if isinstance(line, jsonl.JsonLine):
                    entry, origins = as_dict(line.value), (file.origin(line.start, line.raw, f"line {line.number}"),)
                    base = Item(
                        ItemKind.NOTICE, moment(entry.get("ts")), "", origins, agent="subagent" * is_subagent or None
                    )
                    taken = self._take(entry, base) if name == MAIN or is_subagent else ()
                    yield from self._rest(entry, taken, base)
                    continue
                origin = damage_origin(file, line)
                yield from damage.listed(file.damage(line.reason, origin))
                if isinstance(line, jsonl.Fragment):
                    yield damaged_text(line.raw, origin, self._session_id)
        yield from damage.rest()

    def _take(self, entry: dict[str, Any], base: Item) -> tuple[str, ...]:
        """Keep an entry's part of the conversation, and name the attributes that hold it."""
        attrs = as_dict(entry.get("attrs"))
        match entry.get("type"):
            case "user_message" if text := as_text(attrs.get("content")):
                self._said.append(Step(asked(_with_text(base, text))))
                return ("content",)
            case "agent_response" if isinstance(response := parsed(attrs.get("response")), list):
                self._response(response, base)
                return ("response",)
            case "tool_call" if not _is_the_editors(tool := as_text(entry.get("name")) or "", attrs.get("args")):
                result = _result(attrs.get("result")) or as_text(attrs.get("error"))
                arguments, failed = parsed(attrs.get("args")), entry.get("status") == "error"
                call = LoggedCall(None, tool, arguments, started=True, result=result, error=failed)
                self._invoked.append(Step(replace(base, kind=ItemKind.TOOL_CALL), call))
                return "args", "result"
        return ()

    def _response(self, response: list[Any], base: Item) -> None:
        parts = list(objects(response))
        texts = (as_text(part.get("content")) for part in parts if part.get("type") == "text")
        if (text := "".join(filter(None, texts))).strip():
            self._said.append(Step(answered(_with_text(base, text))))
        for part in parts:
            if part.get("type") == "tool_call":
                call = LoggedCall(
                    as_text(part.get("id")), as_text(part.get("name")) or "", parsed(part.get("arguments"))
                )
                self._said.append(Step(replace(base, kind=ItemKind.TOOL_CALL), call))

    def _rest(self, entry: dict[str, Any], taken: tuple[str, ...], base: Item) -> Iterator[Text]:
        attrs = as_dict(entry.get("attrs")) or entry
        if rest := flatten({name: parsed(value) for name, value in attrs.items() if name not in taken}):
            sent = entry.get("type") == "llm_request"
            label, role = ("model request", Role.MODEL_REQUEST) if sent else ("debug log", Role.OTHER)
            yield Text(label, without_images(rest), base.origins, self._session_id, time=base.time, role=role)

    def merged(self, steps: list[Step]) -> list[Step]:
        """The transcript's steps with this log's: each once, citing both."""
        said: ByTime[Step] = ByTime()
        for step in steps:
            said.add(step, step.item.time, _identity(step))
        new = self._said
        for within in (_SAME_MOMENT, inf):
            new = [step for step in new if not _cited(said.take(_identity(step), step.item.time, within), step)]
        calls: ByTime[Step] = ByTime()
        for step in (*steps, *new):
            if call := step.call:
                calls.add(step, step.item.time, _request(call), call.tool)
        left = self._invoked
        for key, within in ((_request, _SAME_MOMENT), (_request, inf), (_tool, _SAME_MOMENT)):
            left = [
                one for one in left if not (one.call and _ended(calls.take(key(one.call), one.item.time, within), one))
            ]
        return list(heapq.merge(steps, sorted(new + left, key=_time), key=_time))


def _time(step: Step) -> float:
    return seconds(step.item.time)


def _with_text(base: Item, text: str) -> Item:
    return replace(base, text=text.removesuffix(_CUT), partial=text.endswith(_CUT))


def _is_the_editors(tool: str, arguments: object) -> bool:
    """It reads the to-do list for itself before each request."""
    return tool_key(tool) == "managetodolist" and "chatSessionResource" in as_dict(parsed(arguments))


def _result(result: object) -> str | None:
    tree = parsed(result)
    return rendered(tree) if "node" in as_dict(tree) else as_text(result) or flatten(result)


def _identity(step: Step) -> Hashable:
    if step.call:
        return (step.call.id or "").partition("__vscode-")[0], step.call.tool
    kind = step.item.kind
    said = kind in (*_ASKED, ItemKind.REPLY, ItemKind.SUBAGENT_REPLY)
    return (kind in _ASKED, step.item.text.strip()[:_COMPARED]) if said else None


def _request(call: LoggedCall) -> Hashable:
    return call.tool, flatten(call.arguments)


def _tool(call: LoggedCall) -> Hashable:
    return call.tool


def _cited(known: Step | None, copy: Step) -> bool:
    if known:
        known.cite(*copy.item.origins)
    return known is not None


def _ended(known: Step | None, invoked: Step) -> bool:
    if known and known.call and invoked.call:
        call, logged = known.call, invoked.call
        call.started, call.result, call.error = True, logged.result or call.result, logged.error
        call.invoked_with = logged.arguments
    return _cited(known, invoked)
