"""Turns a stream of events into transcript items, holding only the tool calls that are still open."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import structs

from contrail.clients.shared.event_log import messages
from contrail.clients.shared.event_log.attachments import Assets
from contrail.clients.shared.event_log.calls import PLAN, QUESTION, OpenCall
from contrail.clients.shared.event_log.hooks import Hooks
from contrail.clients.shared.event_log.log_facts import LogFacts
from contrail.clients.shared.event_log.messages import Message, Messages, text_of
from contrail.clients.shared.event_log.notices import allows_all, is_bookkeeping, notice, role_of
from contrail.clients.shared.event_log.permissions import PermissionRequest
from contrail.clients.shared.event_log.provider_calls import provider_calls
from contrail.clients.shared.events import COUNTERS, Counters, Event, Events
from contrail.model.action import ActionKind
from contrail.model.approvals import Approval, approval_of
from contrail.model.basis import Basis
from contrail.model.records import SessionInfo
from contrail.model.roles import Role
from contrail.model.times import EVENT_LOGGED, TimeMeaning
from contrail.model.tools import ToolNames, target_of
from contrail.model.transcript import BY_AGENT, BY_SUBAGENT, BY_USER, Attachment, Author, Authorship, Item, ItemKind
from contrail.model.values import UUID, as_dict, as_list, as_text, flatten

Sink = Callable[[dict[int, Item]], None]
"""Takes items by slot. Slots count from 0 in the log's order; a tool call's is filled when it ends."""

_MAX_OPEN = 2000
_MAX_APPROVALS = 200
_HELD = 2**18
"""Items go to the sink once their events have this many bytes."""
_USAGE = "session.usage_record"
_FOLLOW_UPS = ("read_bash", "read_powershell", "read_agent")
_REPLY, _SUBAGENT_REPLY = (ItemKind.REPLY, BY_AGENT), (ItemKind.SUBAGENT_REPLY, BY_SUBAGENT)
_BY_PROGRAM = Authorship(Author.PROGRAM, Basis.INFERRED, grounds="it follows a notification, and names no model")


class TranscriptBuilder:
    def __init__(self, info: SessionInfo, sink: Sink, tools: ToolNames) -> None:
        self.facts = LogFacts(info)
        self.fork_point = 0
        """The slot of the notice that a fork's own events begin with."""
        self.merged_events: dict[str, int] = {}
        """The slot of each event that became part of a tool call."""
        self._sink, self._tools = sink, tools
        self._slots = self._held = 0
        self._made: dict[int, Item] = {}
        self._open: dict[str, OpenCall] = {}
        self._requests: dict[str, tuple[str, PermissionRequest]] = {}
        self._agents: dict[str, str] = {}
        self._approvals: list[Approval] = []
        self._assets, self._hooks, self._messages = Assets(), Hooks(self._open), Messages(self._agents)
        self._allow_all = self._notified = False
        self._handlers: dict[str, Callable[[Event], None]] = {
            **dict.fromkeys(COUNTERS, self._counter),
            "": self._fragment,
            "user.message": self._user_message,
            "system.message": self._system_message,
            "assistant.message": self._assistant_message,
            "assistant.reasoning": self._reasoning,
            "tool.execution_start": self._start,
            "tool.user_requested": self._start,
            "tool.execution_complete": self._complete,
            "external_tool.requested": self._external_request,
            "mcp_app.tool_call_complete": self._app_call,
            "permission.requested": self._permission_request,
            "permission.completed": self._permission_answer,
            "permission.carriedForward": self._carried_forward,
            "human_response.recorded": self._human_response,
            "hook.start": self._hook_start,
            "hook.end": self._hook_end,
            "model.messages_snapshot": self._snapshot,
            "session.binary_asset": self._asset,
            "skill.invoked": self._injected,
            "system.notification": self._injected,
            "session.mode_notice_delivered": self._injected,
        }

    def feed(self, events: Iterable[Event], size: int) -> None:
        """`size` is that of the events' text."""
        for event in events:
            (self._handlers.get(event.type) or self._other)(event)
        self._hold(size)

    def feed_block(self, block: Events) -> tuple[list[int], Counters]:
        """The same, but it makes no items of the main agent's counters: it gives those, with their slots."""
        handlers, other = self._handlers, self._other
        slots, places = [], []
        for at, value in enumerate(block.values):
            kind = value.type
            if kind in COUNTERS and not (value.agent_id or "parentToolCallId" in value.data):
                if kind == _USAGE:
                    self.facts.model_call(block.event_at(at))
                places.append(at)
                slots.append(self._slots)
                self._slots += 1
            else:
                handlers.get(kind, other)(block.event_at(at))
        self._hold(len(block.block.raw))
        return slots, block.counters_at(places)

    def finish(self) -> None:
        for key in list(self._open):
            self._close(key)
        self._hand_over()

    def _hold(self, size: int) -> None:
        self._held += size
        if self._held >= _HELD:
            self._hand_over()

    def _hand_over(self) -> None:
        made, self._made, self._held = self._made, {}, 0
        self._sink(made)

    def _add(
        self, kind: ItemKind, event: Event, text: str, label: str = "", model: str | None = None, **more: Any
    ) -> None:
        self._put(Item(kind, event.time, text, (event.origin,), label, event.id, model, self._agent(event), **more))

    def _put(self, item: Item) -> None:
        self._made[self._slots] = item
        self._slots += 1

    def _agent(self, event: Event) -> str | None:
        key = event.agent_id or event.data.get("parentToolCallId")
        return self._agents.get(key, "subagent") if key and isinstance(key, str) else None

    def _counter(self, event: Event) -> None:
        if event.type == _USAGE:
            self.facts.model_call(event)
        self._add(ItemKind.BOOKKEEPING, event, "", event.type)

    def _fragment(self, event: Event) -> None:
        self._add(ItemKind.FRAGMENT, event, event.data["text"], "Damaged bytes", partial=True)

    def _say(
        self,
        event: Event,
        message: Message,
        attachments: tuple[Attachment, ...] = (),
        time_meaning: TimeMeaning = EVENT_LOGGED,
    ) -> None:
        item = Item(
            message.kind,
            event.time,
            message.text,
            (event.origin,),
            message.label,
            event.id,
            agent=self._agent(event),
            attachments=attachments,
            time_meaning=time_meaning,
            author=message.author,
            note=message.note,
            sent=message.sent,
        )
        self._put(item)

    def _user_message(self, event: Event) -> None:
        data = event.data
        self.facts.prompted(event)
        message = self._messages.user_message(data, to_subagent=bool(self._agent(event)))
        self._say(event, message, self._assets.attachments(data["attachments"]) if "attachments" in data else ())

    def _system_message(self, event: Event) -> None:
        text = text_of(event.data.get("content"))
        self._messages.system_prompt(text)
        self._add(ItemKind.BOOKKEEPING, event, text, event.type, role=Role.SYSTEM_PROMPT)

    def _assistant_message(self, event: Event) -> None:
        data, before = event.data, self._slots
        model, agent = as_text(data.get("model")), self._agent(event)
        if not agent:
            self.facts.model(model)
        if "reasoningText" in data and (reasoning := as_text(data["reasoningText"])):
            self._add(ItemKind.REASONING, event, reasoning, model=model)
        for made in provider_calls(as_dict(data["serverTools"])) if "serverTools" in data else ():
            target = target_of(made.kind or ActionKind.OTHER, made.arguments)
            self._add(ItemKind.TOOL_CALL, event, target, made.tool, call=made)
        if text := text_of(data.get("content")):
            kind, author = _SUBAGENT_REPLY if agent else _REPLY
            self._put(Item(kind, event.time, text, (event.origin,), "", event.id, model, agent, author=author))
        requests = as_list(data.get("toolRequests"))
        for request in map(as_dict, requests):
            key = as_text(request.get("toolCallId"))
            if key and (known := self._open.get(key)) and known.proposed and (known.abandoned or not known.started):
                self._close(key)
            call = self._call(key, event)
            call.proposed = True
            call.tool = call.tool or as_text(request.get("name"))
            if "mcpServerName" in request:
                call.mcp_server = call.mcp_server or as_text(request["mcpServerName"])
            if call.arguments is None:
                call.arguments = request.get("arguments")
            if self._notified and not model and call.tool in _FOLLOW_UPS and re.fullmatch(UUID, key or ""):
                call.caller = _BY_PROGRAM
        if model:
            self._notified = False
        if self._slots == before and not requests:
            self._add(ItemKind.BOOKKEEPING, event, "", event.type)

    def _reasoning(self, event: Event) -> None:
        self._add(ItemKind.REASONING, event, text_of(event.data.get("content")))

    def _injected(self, event: Event) -> None:
        self._notified |= event.type == "system.notification"
        message = messages.injected(event.type, event.data)
        if message.text or event.type != "session.mode_notice_delivered":
            self._say(event, message)
        else:
            self._other(event)

    def _human_response(self, event: Event) -> None:
        if call := self._open.get(str(event.data.get("toolCallId"))):
            call.answered = True
        self._say(event, messages.recorded_answer(event.data))
        if plan := as_text(as_dict(event.data.get("response")).get("planContent")):
            self._add(ItemKind.BOOKKEEPING, event, plan, "The plan as it was shown")

    def _snapshot(self, event: Event) -> None:
        for message in messages.side_question(event.data):
            self._say(event, message, time_meaning=EVENT_LOGGED.as_upper_bound())
        self._other(event)

    def _hook_start(self, event: Event) -> None:
        self._hooks.start(event)
        self._other(event)

    def _hook_end(self, event: Event) -> None:
        start, hook = self._hooks.end(event), str(event.data.get("hookType"))[:80]
        self._other(event)
        output, given = as_dict(event.data.get("output")), self._messages.from_hooks
        if hook.endswith("Stop"):
            given.clear()
            if output.get("decision") == "block" and (reason := as_text(output.get("reason"))):
                given[reason.strip()] = hook
        elif start and (rewritten := as_text(output.get("modifiedPrompt"))):
            typed = as_text(as_dict(start.data.get("input")).get("prompt"))
            if typed and typed.strip() != rewritten.strip():
                given.clear()
                given[rewritten.strip()] = hook
                author = structs.replace(BY_USER, basis=Basis.INFERRED)
                self._add(ItemKind.PROMPT, start, typed, author=author, note="a hook rewrote it before it was sent")

    def _asset(self, event: Event) -> None:
        self._add(ItemKind.BOOKKEEPING, event, self._assets.add(event.data), event.type)

    def _other(self, event: Event) -> None:
        kind, data = event.type, event.data
        if words := notice(kind, data):
            self._follow_state(event)
            self._add(ItemKind.NOTICE, event, words[1], words[0], role=role_of(kind, data))
        else:
            known = ItemKind.BOOKKEEPING if is_bookkeeping(kind) else ItemKind.UNKNOWN
            self._add(known, event, flatten(data), kind, role=role_of(kind, data))

    def _follow_state(self, event: Event) -> None:
        data = event.data
        match event.type:
            case "subagent.started":
                name = as_text(data.get("agentDisplayName")) or as_text(data.get("agentName")) or "subagent"
                self._agents |= {key: name for key in (event.agent_id, as_text(data.get("toolCallId"))) if key}
            case _ if event.agent_id:
                pass
            case "session.start":
                self.facts.started(event)
            case "session.resume":
                self._resume(as_text(as_dict(data.get("context")).get("cwd")) or self.facts.info.cwd)
            case "session.context_changed":
                self._approvals = [each for each in self._approvals if each.holds_in(as_text(data.get("cwd")))]
            case "session.shutdown":
                self.facts.closed(event)
            case "session.permissions_changed":
                self._allow_all = allows_all(data)
            case "session.model_change":
                self.facts.model(as_text(data.get("newModel")))
            case "session.schedule_created":
                self._messages.schedules[str(data.get("id"))] = str(data.get("origin"))
            case "session.info" if self.facts.is_fork_point(event):
                self.fork_point = self._slots
            case "abort":
                self._abort(event)

    def _resume(self, cwd: str | None) -> None:
        """The log does not say that allow-all, or an approval for the session, outlives the process."""
        self._allow_all = False
        self._approvals = [each for each in self._approvals if each.folder and each.holds_in(cwd)]
        self._messages.from_hooks.clear()
        for call in self._open.values():
            call.abandoned = True

    def _abort(self, event: Event) -> None:
        for call in self._open.values():
            if not call.abandoned:
                call.abandoned = call.aborted = True
                call.origins.append(event.origin)
                if call.requests and call.requests[-1].verdict == "cancelled":
                    call.requests[-1].aborted_by_user = "user" in str(event.data.get("reason"))

    def _call(self, call_id: str | None, event: Event) -> OpenCall:
        """The open call with this id, or a new one; either way it cites the event."""
        call = self._open.get(call_id) if call_id else None
        if call is None:
            if len(self._open) >= _MAX_OPEN:
                self._close(next(iter(self._open)))
            call = OpenCall(self._slots, call_id, event.time, self._agent(event), event.id)
            self._open[call_id or f"slot {self._slots}"] = call
            self._slots += 1
        elif event.id:
            self.merged_events[event.id] = call.slot
        call.origins.append(event.origin)
        return call

    def _close(self, key: str) -> None:
        call = self._open.pop(key)
        self._made[call.slot] = call.item(self._tools, self._approvals if call.completion else ())

    def _start(self, event: Event) -> None:
        data = event.data
        key = as_text(data.get("toolCallId"))
        if key and key in self._open and self._open[key].started and not self._open[key].by_user:
            self._close(key)
        call = self._call(key, event)
        call.origins.insert(0, call.origins.pop())
        call.started, call.time, call.allow_all = True, event.time or call.time, self._allow_all
        call.by_user = call.by_user or event.type == "tool.user_requested"
        if "mcpServerName" in data:
            call.mcp_server = as_text(data["mcpServerName"]) or call.mcp_server
        _name(call, data)

    def _complete(self, event: Event) -> None:
        data = event.data
        call = self._call(as_text(data.get("toolCallId")), event)
        call.completion, call.ended = data, event.time
        call.by_user = call.by_user or data.get("isUserRequested") is True
        result = as_dict(data.get("result"))
        if binary := result.get("binaryResultsForLlm"):
            call.attachments = self._assets.attachments(binary)
        _name(call, data)
        self._close(call.id or f"slot {call.slot}")
        unrecorded = call.tool in (QUESTION, PLAN) and not call.answered
        if unrecorded and (answer := messages.answer_in_output(text_of(result.get("content")))):
            self._say(event, answer)

    def _external_request(self, event: Event) -> None:
        """The program hands a call to the app or an extension."""
        call = self._call(as_text(event.data.get("toolCallId")), event)
        if call.arguments is None:
            _name(call, event.data)

    def _app_call(self, event: Event) -> None:
        """An MCP app's own call has this one event."""
        call = self._call(None, event)
        call.completion, call.mcp_server = event.data, as_text(event.data.get("serverName"))
        call.caller = Authorship(Author.PROGRAM, Basis.RECORDED, "an MCP app")
        _name(call, event.data)
        self._close(f"slot {call.slot}")

    def _permission_request(self, event: Event) -> None:
        request = PermissionRequest(event.data)
        if key := as_text(request.asked.get("toolCallId")) or self._running(request.asked.get("fullCommandText")):
            if len(self._requests) >= _MAX_OPEN:
                del self._requests[next(iter(self._requests))]
            self._requests[str(event.data.get("requestId"))] = key, request
            call = self._call(key, event)
            request.by_hook, call.hook_answered = call.hook_answered, False
            call.requests = (*call.requests[-8:], request)
        else:
            self._add(ItemKind.NOTICE, event, flatten(request.asked or event.data), "Permission requested")

    def _running(self, command: object) -> str | None:
        """The one open call of this command."""
        calls = (call for call in self._open.values() if command and not call.abandoned)
        found = [call.id for call in calls if as_dict(call.arguments).get("command") == command]
        return found[0] if len(found) == 1 else None

    def _permission_answer(self, event: Event) -> None:
        data = event.data
        known = self._requests.pop(str(data.get("requestId")), None)
        key, request = known or (str(data.get("toolCallId")), PermissionRequest({}))
        request.answer = data
        if key in self._open:
            call = self._call(key, event)
            call.requests = call.requests if known else (*call.requests[-8:], request)
        else:
            self._add(ItemKind.NOTICE, event, flatten(data), "Permission answered")
        if request.approved and (granted := request.result.get("approval")):
            approval = approval_of(granted, as_text(request.result.get("locationKey")), (event.origin,))
            approval = structs.replace(approval, given_by=request.decision().by, time=event.time)
            if not any(each.includes(approval) for each in self._approvals):
                self._approvals = [*self._approvals[-_MAX_APPROVALS:], approval]
            self.facts.approved(approval)

    def _carried_forward(self, event: Event) -> None:
        self._permission_answer(structs.replace(event, data=event.data | {"result": {"kind": "approved"}}))


def _name(call: OpenCall, data: dict[str, Any]) -> None:
    if "toolName" in data:
        call.tool = as_text(data["toolName"]) or call.tool
    if (arguments := data.get("arguments")) is not None:
        call.arguments = arguments
