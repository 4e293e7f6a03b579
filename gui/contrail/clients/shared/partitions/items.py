"""The events of the language server's transcript, as items. They have the CLI's names, and other members."""

from collections.abc import Iterable, Iterator, MutableMapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from contrail.clients.shared.agent_rounds import TOOLS
from contrail.clients.shared.events import Event
from contrail.clients.shared.transcript_parts import OpenCalls
from contrail.model.action import ActionKind
from contrail.model.basis import Basis
from contrail.model.origin import Origins
from contrail.model.times import TimeMeaning, TimeRelation
from contrail.model.tools import ToolNames, files_in, target_of
from contrail.model.transcript import (
    BY_AGENT,
    BY_PROGRAM,
    Author,
    Authorship,
    Item,
    ItemKind,
    Outcome,
    Provenance,
    Removal,
    ToolCall,
)
from contrail.model.values import as_dict, as_list, as_text, flatten, sanitise
from contrail.scratch import Scratch

_NAMES = ToolNames(TOOLS)
_UNNAMED = "unknown tool"
_AS_INPUT = Authorship(Author.USER, Basis.INFERRED)
_NOT_A_PROMPT = Authorship(None, Basis.UNKNOWN, grounds="no prompt is logged for it, as with a subagent's task")
_HANDED_OVER = TimeMeaning("when the editor handed over the earlier turns", TimeRelation.NO_LATER_THAN, Basis.INFERRED)
_ENDINGS = {"cancelled": "Turn cancelled", "error": "Turn ended in an error"}
_NO_START = "it was cancelled before it began, by the person, a hook or a stop; the server logs no name for it"


class LoggedEvent(Struct, frozen=True):
    event: Event
    origins: Origins
    removal: Removal | None = None
    provenance: Provenance | None = None
    """Set if only a copy has it."""


def items_of(events: Iterable[LoggedEvent], turns: "Turns", scratch: Scratch, *, sound: bool) -> Iterator[Item]:
    """`turns` has seen the same events. `sound` is whether none can have been lost to damage."""
    builder = _Builder(turns, scratch, sound)
    for logged in events:
        if logged.event.type == "user.message":
            yield from builder.settled()
        builder.add(logged)
    yield from builder.items


def _turn_of(data: dict[str, Any]) -> str | None:
    return as_text(data.get("turnId")) or as_text(data.get("messageId"))


class Turns:
    """An editor that resumes a chat sends its earlier turns, and they are logged then: with a reply, and no start."""

    def __init__(self, scratch: Scratch) -> None:
        self._handed_over: MutableMapping[str | None, bool] = scratch.mapping()

    def see(self, event: Event) -> None:
        if event.type == "assistant.message":
            self._handed_over.setdefault(_turn_of(event.data), True)
        elif event.type in ("assistant.turn_start", "user.message_rendered"):
            self._handed_over[_turn_of(event.data)] = False

    def was_handed_over(self, turn: str | None) -> bool:
        return turn is not None and self._handed_over.get(turn, False)


class _Builder(OpenCalls):
    def __init__(self, turns: Turns, scratch: Scratch, sound: bool) -> None:
        super().__init__()
        self._turns, self._sound = turns, sound
        self._prompts: dict[str | None, int] = {}
        self._earlier: MutableMapping[str | None, int] = scratch.mapping()
        """The turns whose prompts were taken out."""
        self._begun: MutableMapping[str | None, bool] = scratch.mapping()
        """The calls that have a start and no result, those that were taken out too."""

    def settled(self) -> list[Item]:
        if items := super().settled():
            self._earlier.update(self._prompts)
            self._prompts = {}
        return items

    def add(self, logged: LoggedEvent) -> None:
        event, data = logged.event, logged.event.data
        base = Item(
            ItemKind.BOOKKEEPING,
            event.time,
            "",
            logged.origins,
            event_id=event.id,
            removal=logged.removal,
            provenance=logged.provenance,
        )
        if self._sound and self._turns.was_handed_over(_turn_of(data)):
            base = replace(base, time_meaning=_HANDED_OVER)
        match event.type:
            case "user.message":
                self._prompt(data, base)
            case "user.message_rendered":
                self._rendered(data, base)
            case "assistant.message":
                self._reply(data, base)
            case "tool.execution_start":
                self._start(data, base)
            case "tool.execution_complete":
                self._complete(data, base)
            case "partition.created" if summary := flatten(data.get("summary")):
                self.items.append(replace(base, kind=ItemKind.NOTICE, label="Conversation compacted", text=summary))
            case "assistant.turn_end" if label := _ENDINGS.get(as_text(data.get("status")) or ""):
                self.items.append(replace(base, kind=ItemKind.NOTICE, label=label))
            case "partition.created" | "assistant.turn_start" | "assistant.turn_end":
                self.items.append(replace(base, label=event.type))
            case "":
                text = data["text"]
                self.items.append(replace(base, kind=ItemKind.FRAGMENT, text=text, label="Damaged bytes", partial=True))
            case _:
                self.items.append(replace(base, kind=ItemKind.UNKNOWN, label=event.type, text=flatten(data)))

    def _prompt(self, data: dict[str, Any], base: Item) -> None:
        """The server logs an empty message of its own when it is asked for a commit message."""
        if text := flatten(data.get("content")):
            self._prompts[_turn_of(data)] = len(self.items)
            self.items.append(replace(base, kind=ItemKind.PROMPT, text=text, author=_AS_INPUT))
        else:
            self.items.append(replace(base, label="user.message"))

    def _rendered(self, data: dict[str, Any], base: Item) -> None:
        text = flatten(data.get("renderedMessage"))
        if (at := self._prompts.get(_turn_of(data))) is None and _turn_of(data) not in self._earlier:
            self.items.append(replace(base, kind=ItemKind.INJECTED, text=text, author=_NOT_A_PROMPT))
        elif at is None or (prompt := self.items[at]).sent or prompt.removal != base.removal:
            self.items.append(replace(base, kind=ItemKind.INJECTED, text=text, author=BY_PROGRAM))
        else:
            self.items[at] = replace(prompt, sent=text, origins=prompt.origins + base.origins)

    def _reply(self, data: dict[str, Any], base: Item) -> None:
        if reasoning := flatten(as_dict(data.get("thinking")).get("text")):
            self.items.append(replace(base, kind=ItemKind.REASONING, text=reasoning))
        if (text := flatten(data.get("text") or data.get("content"))).strip():
            self.items.append(replace(base, kind=ItemKind.REPLY, text=text, author=BY_AGENT))

    def _start(self, data: dict[str, Any], base: Item) -> None:
        call_id, tool = as_text(data.get("toolCallId")), as_text(data.get("toolName")) or _UNNAMED
        call = ToolCall(call_id, tool, sanitise(data.get("arguments")), Outcome.UNFINISHED, Basis.UNKNOWN)
        self._open[call_id] = len(self.items)
        self._begun[call_id] = True
        text = target_of(_NAMES.kind_of(tool), call.arguments)
        self.items.append(replace(base, kind=ItemKind.TOOL_CALL, text=text, call=call))

    def _complete(self, data: dict[str, Any], base: Item) -> None:
        """A start is logged only after any approval. A tool's own error comes with `success` true."""
        call_id, result = as_text(data.get("toolCallId")), as_dict(data.get("result"))
        at = self._open.pop(call_id, None)
        basis, note, begun = Basis.RECORDED, "", self._begun.pop(call_id, False)
        if data.get("status") != "cancelled":
            failed = result.get("error") or data.get("success") is False
            outcome = Outcome.FAILED if failed else Outcome.RAN if data.get("success") is True else Outcome.UNFINISHED
        elif not begun and self._sound:
            outcome, basis, note = Outcome.DENIED, Basis.INFERRED, _NO_START
        else:
            outcome = Outcome.UNFINISHED
        if at is None:
            at = len(self.items)
            unknown = ToolCall(call_id, _UNNAMED, None, outcome, basis)
            self.items.append(replace(base, kind=ItemKind.TOOL_CALL, origins=(), call=unknown))
        item = self.items[at]
        assert item.call
        stopped = data.get("status") == "cancelled" and bool(item.origins)
        output = _output(data.get("result"), with_progress=not item.origins)
        call = replace(item.call, outcome=outcome, outcome_basis=basis, output=output, stopped=stopped)
        if outcome is Outcome.RAN and _NAMES.kind_of(call.tool) is ActionKind.WRITE:
            call = replace(call, written=tuple(files_in(call.arguments)))
        self.items[at] = replace(item, call=call, origins=item.origins + base.origins, note=note)


def _output(result: object, *, with_progress: bool) -> str | None:
    """The line of progress is all that names a call without a start."""
    if not isinstance(result, dict):
        return flatten(result) or None
    parts = as_list(result.get("result")) or [result.get("result")]
    texts = [flatten(as_dict(part).get("value", part)) for part in parts]
    shown = ("result", "error") if with_progress else ("result", "error", "progressMessage")
    texts += [flatten(result.get("error")), flatten({key: one for key, one in result.items() if key not in shown})]
    return "\n".join(filter(None, texts)) or None
