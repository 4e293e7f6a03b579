"""`copilotchat_history/<name>.json`: a list of messages, without times."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

from msgspec.structs import replace

from contrail.clients.shared.long_documents import open_array
from contrail.clients.shared.reader import Artefact, Reader, Record, each
from contrail.clients.shared.transcript_parts import OpenCalls, TranscriptParts
from contrail.clients.shared.unshown import unshown
from contrail.formats.json_document import parsed
from contrail.formats.json_salvage import RecordShape, has_keys
from contrail.model.action import ActionKind
from contrail.model.basis import Basis
from contrail.model.origin import Origins
from contrail.model.records import Fact, SessionInfo, Text, Topic
from contrail.model.roles import Role
from contrail.model.times import FILE_TIME, UNDATED
from contrail.model.tools import ToolNames, files_in, target_of
from contrail.model.transcript import BY_AGENT, BY_PROGRAM, Author, Authorship, Item, ItemKind, Outcome, ToolCall
from contrail.model.values import as_dict, as_list, as_text, flatten, sanitise

NAME, AREA_NAME, STORE = "Neovim", "neovim", "Neovim chat"
CARVED_STORE, FOLDER = "Carved Neovim chat", "copilotchat_history"
TOOLS = {ActionKind.COMMAND: "bash", ActionKind.READ: "file glob grep", ActionKind.WRITE: "edit", ActionKind.URL: "url"}
_NAMES = ToolNames(TOOLS)
_MESSAGES = RecordShape((), has_keys({"role", "content"}, {"role", "tool_calls"}))
SKIPPED = "User skipped this function call."
_ERROR_BLOCK = re.compile(r"```error\n(.*)\n```", re.DOTALL)
_LUA_ERROR = re.compile(r"[^\n]{1,300}\.lua:\d+: |Tool not found: ")
_PREFILLED = re.compile(r"> .*|#[\w-]+:\S+|\s*")
"""Lines that the plugin puts in the input: those that it repeats with each prompt, and calls that wait to be run."""
_BY_USER = Authorship(Author.USER, Basis.INFERRED, grounds="the plugin saves input with its templates expanded")
_UNSENT = "It was in the input area when the chat was saved, and no reply follows it"


class _Chat(OpenCalls):
    def add(self, value: object, origins: Origins, *, whole: bool) -> list[Item]:
        """The items that show this message."""
        message, start = as_dict(value), len(self.items)
        text = _content(message)
        item = Item(ItemKind.UNKNOWN, None, text, origins, time_meaning=UNDATED, partial=not whole)
        match message.get("role"):
            case "user":
                self.items.append(replace(item, kind=ItemKind.PROMPT, author=_BY_USER))
            case "system":
                self.items.append(replace(item, kind=ItemKind.INJECTED, author=BY_PROGRAM, role=Role.SYSTEM_PROMPT))
            case "assistant":
                self._reply(replace(item, model=as_text(message.get("model"))), message)
            case "tool" if (at := self._open.pop(str(message.get("tool_call_id")), None)) is not None:
                self.items[at] = _answered(self.items[at], text if whole else None, origins)
                return [self.items[at]]
            case "tool":
                self.items.append(replace(item, kind=ItemKind.NOTICE, label="Result of a call that is not in the chat"))
            case role:
                self.items.append(replace(item, text=flatten(value), label=as_text(role) or ""))
        return self.items[start:]

    def _reply(self, item: Item, message: dict[str, Any]) -> None:
        if reasoning := as_text(message.get("reasoning")):
            self.items.append(replace(item, kind=ItemKind.REASONING, text=reasoning))
        if error := _ERROR_BLOCK.fullmatch(item.text):
            self.items.append(replace(item, kind=ItemKind.NOTICE, text=error[1], label="Error"))
        elif item.text:
            self.items.append(replace(item, kind=ItemKind.REPLY, author=BY_AGENT))
        for asked in map(as_dict, as_list(message.get("tool_calls"))):
            tool, arguments = as_text(asked.get("name")) or "unknown tool", sanitise(parsed(asked.get("arguments")))
            call = ToolCall(as_text(asked.get("id")), tool, arguments, Outcome.UNFINISHED, Basis.UNKNOWN)
            kind = _NAMES.kind_of(tool)
            if kind is ActionKind.WRITE:
                call = replace(call, diff=as_text(as_dict(arguments).get("diff")) or "")
            if call.id:
                self._open[call.id] = len(self.items)
            self.items.append(replace(item, kind=ItemKind.TOOL_CALL, text=target_of(kind, arguments), call=call))


def _content(message: dict[str, Any]) -> str:
    """Without the empty lines with which the plugin sets it off in its window."""
    return flatten(message["content"]).strip("\n") if message.get("content") else ""


def _answered(item: Item, result: str | None, origins: Origins) -> Item:
    """An error is stored as any result is. A skip is also written for a tool that is unknown, so it names no one."""
    assert item.call
    if result is None:
        return replace(item, origins=item.origins + origins, note="its result is damaged")
    error = _ERROR_BLOCK.fullmatch(result)
    if (error[1] if error else result) == SKIPPED:
        outcome, basis = Outcome.DENIED, Basis.RECORDED
    else:
        outcome, basis = Outcome.FAILED if error or _LUA_ERROR.match(result) else Outcome.RAN, Basis.INFERRED
    wrote = outcome is Outcome.RAN and _NAMES.kind_of(item.call.tool) is ActionKind.WRITE
    written = tuple(files_in(item.call.arguments)) if wrote else ()
    call = replace(item.call, outcome=outcome, outcome_basis=basis, output=result, written=written)
    return replace(item, call=call, origins=item.origins + origins)


def read_chat(artefact: Artefact, *, carved: bool = False) -> Iterator[Record]:
    file = artefact.file
    session_id = file.name[: -len(".json")] or file.name
    document, messages = open_array(file, _MESSAGES)
    yield from document.damage(session_id)
    if not (document.fault or isinstance(document.value, list)):
        yield file.gap("it is JSON, but not a list of messages, so it was kept as text")
        yield Text("Neovim file that is no chat", flatten(document.value), document.origins)
        return
    chat, parts = _Chat(), TranscriptParts(session_id, STORE, 1)
    for message, following in pairwise(chain(messages, [None])):
        assert message
        value, origins, whole = message
        if as_dict(value).get("role") == "user":
            if not (following or document.fault):
                yield from _input(_content(as_dict(value)), origins, session_id)
                break
            yield from parts.add(chat.settled())
        shown = chat.add(value, origins, whole=whole)
        calls = [parsed(as_dict(one).get("arguments")) for one in as_list(as_dict(value).get("tool_calls"))]
        yield from unshown(as_dict(value) | {"tool_calls": calls, "id": None}, shown, origins, session_id)
    yield SessionInfo(session_id, STORE, (file.named(),), client=NAME)
    yield from parts.add(chat.items or (document.fragment() if parts.empty else ()))
    yield parts.end()
    if not carved:
        saved = (file.named("the file's time"),)
        yield Fact(Topic.SESSION, "chat file saved", file.name, saved, None, session_id, (), file.modified, FILE_TIME)


def is_blank_input(text: str) -> bool:
    return all(map(_PREFILLED.fullmatch, text.split("\n")))


def _input(text: str, origins: Origins, session_id: str) -> Iterator[Record]:
    if not is_blank_input(text):
        yield Fact(
            Topic.DRAFTS,
            "draft",
            text,
            origins,
            session_id=session_id,
            fields=(("Sent", _UNSENT),),
            remnant=True,
            role=Role.DRAFT,
            explanation=_UNSENT,
        )
    elif text:
        yield Text("input area", text, origins, session_id)


READER = Reader("Neovim chats", each(AREA_NAME, "(?s).+"), read_chat)
