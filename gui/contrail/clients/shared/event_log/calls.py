"""Joins the events of one tool call, and decides what became of it and on whose word."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct, field, structs

from contrail.clients.shared.event_log.permissions import (
    TOOL_HOOK,
    Decision,
    PermissionRequest,
    decided,
    refuser,
    unknown,
)
from contrail.model.action import ActionKind
from contrail.model.approvals import Approval, with_approval
from contrail.model.basis import Basis
from contrail.model.origin import Origin
from contrail.model.roles import Role
from contrail.model.tools import ToolNames, target_of
from contrail.model.transcript import (
    AUTHOR_UNKNOWN,
    Attachment,
    Author,
    Authorship,
    Decider,
    Item,
    ItemKind,
    Outcome,
    Proposal,
    Sandbox,
    ToolCall,
)
from contrail.model.values import as_dict, as_int, as_list, as_text, flatten, sanitise

QUESTION, PLAN = "ask_user", "exit_plan_mode"
_SHELLS = frozenset({"bash", "powershell", "shell", "local_shell", "read_bash", "write_bash", "read_powershell"})
_READERS = frozenset({"view", "grep", "glob", "rg"})
_EXIT = re.compile(r"(?:exited|completed) with exit code (-?\d{1,10})>\s*$")
_BACKGROUND = re.compile(r"<command [^>\n]{0,80}(?:background|still running)")
_CHANGE_OF_FOLDER = re.compile(r"cd [^;&|\n]+(?:&&|;)\s*")
_EDIT_KEYS = ("old_str", "new_str", "file_text")
_FEEDBACK = "User feedback: "
_DENIED, _RAN, _FAILED, _UNFINISHED = Outcome.DENIED, Outcome.RAN, Outcome.FAILED, Outcome.UNFINISHED
_RECORDED, _INFERRED, _UNKNOWN, _TOOL_CALL = Basis.RECORDED, Basis.INFERRED, Basis.UNKNOWN, ItemKind.TOOL_CALL
_RESULT_TYPES = {
    **dict.fromkeys(("denied", "rejected"), _DENIED),
    **dict.fromkeys(("aborted", "cancelled", "canceled", "interrupted"), _UNFINISHED),
}
_INTERRUPTED = ("The execution of this tool, or a previous tool was interrupted", "Operation aborted by user")
_NO_APPROVAL = unknown("no approval recorded")
_PAST_A_HOOK = unknown("no approval recorded; the log does not keep what its preToolUse hook allowed or changed")
_ALLOW_ALL = Decision(Decider.ALLOW_ALL, _INFERRED, "allow-all was on, and no permission was requested")
_BY_USER = Decision(Decider.PERSON, _RECORDED, "entered directly as a ! command")


class OpenCall(Struct, gc=False):
    """A tool call whose events are still arriving."""

    slot: int
    id: str | None
    time: datetime | None
    agent: str | None
    event_id: str | None
    origins: list[Origin] = field(default_factory=list)
    tool: str | None = None
    arguments: Any = None
    mcp_server: str | None = None
    proposed: bool = False
    started: bool = False
    by_user: bool = False
    caller: Authorship | None = None
    allow_all: bool = False
    requests: tuple[PermissionRequest, ...] = ()
    hooked: bool = False
    """A preToolUse hook was shown it."""
    hook_allowed: bool = False
    hook_answered: bool = False
    """A permissionRequest hook has answered the request that comes next."""
    ran_with: Any = None
    """Its arguments, where a later event gives others than the model's."""
    change_recorded: bool = False
    answered: bool = False
    """It asked something, and the answer is an item already."""
    abandoned: bool = False
    """Its turn or its process ended first."""
    aborted: bool = False
    completion: dict[str, Any] | None = None
    ended: datetime | None = None
    attachments: tuple[Attachment, ...] = ()

    def item(self, tools: ToolNames, approvals: Sequence[Approval]) -> Item:
        done, asked = self.completion or {}, self.requests[-1].asked if self.requests else {}
        tool = self.tool or as_text(asked.get("toolName")) or as_text(asked.get("kind")) or "unknown tool"
        kind = tools.kind_of(tool)
        arguments = _shallow(self.arguments if self.arguments is not None or not asked else asked)
        error = (as_dict(said) or {"message": said}) if (said := done.get("error")) else {}
        output, diff = _output(tool, done, error)
        exit_code = _exit_code(tool, done, output)
        plain = not error and done.get("success") is True and (exit_code is not None or tool not in _SHELLS)
        outcome, basis = (_RAN, _RECORDED) if plain else self._outcome(error, exit_code, output or "")
        decision = self._decision(outcome, error.get("message") or output)
        proposal = None
        if self.requests or self.ran_with is not None:
            arguments, proposal = self._changed(kind, arguments)
        call = ToolCall(
            self.id,
            tool,
            arguments,
            outcome,
            outcome_basis=basis,
            kind=kind,
            output=output,
            exit_code=exit_code,
            decided_by=decision.by,
            decided_by_basis=decision.basis,
            decision=decision.grounds,
            refusal=self._refusal(error) if outcome is _DENIED else "",
            diff=diff or (asked and as_text(asked.get("diff"))) or _diff_of(arguments),
            written=_edited(done["fileEdits"]) if "fileEdits" in done and outcome is not _DENIED else (),
            mcp_server=self.mcp_server,
            by_user=self.by_user,
            seconds=(self.ended - self.time).total_seconds() if self.ended and self.time and self.started else None,
            rule=decision.rule,
            proposal=proposal,
            caller=self.caller,
            asked=bool(self.requests),
            advice=self.requests[-1].advice if self.requests else "",
        )
        text = (as_text(asked.get("fullCommandText")) if self.arguments is None else None) or target_of(kind, arguments)
        if tool in (QUESTION, PLAN) and isinstance(arguments, dict):
            text = text or as_text(arguments.get("message")) or as_text(arguments.get("summary")) or ""
        asks = tool in (QUESTION, PLAN) and outcome is _RAN and bool(text)
        item = Item(
            _TOOL_CALL,
            self.time,
            text,
            tuple(self.origins),
            label="for approval of a plan" if asks and tool == PLAN else tool,
            event_id=self.event_id,
            agent=self.agent,
            call=self._with_sandbox(call) if self.requests else call,
            attachments=self.attachments,
            role=Role.QUESTION if asks else None,
            note=_choices(arguments) if asks else "" if plain and not self.requests else self._note(call),
        )
        return with_approval(item, approvals) if approvals else item

    def _outcome(self, error: dict[str, Any], exit_code: int | None, output: str) -> tuple[Outcome, Basis]:
        """That a call ran needs a word of success or an exit code. A start, or a bare completion, proves nothing."""
        done = self.completion or {}
        success, result = done.get("success"), as_dict(done.get("result"))
        said = str(error.get("code") or result.get("resultType") or result.get("result_type") or "")
        succeeded = success is True or (success is None and said == "success")
        named = _UNFINISHED if output.startswith(_INTERRUPTED) and not succeeded else _RESULT_TYPES.get(said)
        if named is _DENIED or (not succeeded and self.requests and self.requests[-1].refused):
            return _DENIED, _RECORDED
        # The program's checks of a command report a plain failure, and the oldest releases give no code.
        unclear = not succeeded and exit_code is None and not self.by_user and (not said or self.tool in _SHELLS)
        if unclear and refuser(output):
            return _DENIED, _INFERRED
        if named is None and (succeeded or exit_code is not None):
            return _RAN, _RECORDED
        if named is None and (success is False or error or said == "failure"):
            # Older releases log a ! command that exits with another code than 0 as a failure without a code.
            ran = self.by_user and not said and bool(error) and "Error executing shell command" not in output
            return (_RAN, _INFERRED) if ran else (_FAILED, _RECORDED)
        return _UNFINISHED, _UNKNOWN

    def _decision(self, outcome: Outcome, error: object) -> Decision:
        if self.by_user and outcome is not _DENIED:
            return _BY_USER
        if outcome is _DENIED:
            if self.requests and self.requests[-1].refused:
                return self.requests[-1].decision()
            return refuser(str(error)) or unknown("the log does not say who refused")
        if self.requests:
            if allowing := [request for request in self.requests if not request.refused]:
                return allowing[-1].decision()
            return unknown("a request for permission was refused, yet the log reports success")
        if self.hook_allowed:
            return decided(TOOL_HOOK, _RECORDED, "the hook answered allow")
        if self.allow_all and (self.started or self.completion) and not self.caller:
            return _ALLOW_ALL
        return _PAST_A_HOOK if self.hooked else _NO_APPROVAL

    def _changed(self, kind: ActionKind, proposed: Any) -> tuple[Any, Proposal | None]:
        """A call's start keeps what the model proposed, even where a hook then put something else in its place."""
        actual = self.ran_with
        if actual is None and isinstance(proposed, dict):
            changes = [self._change_in(request.asked, proposed) for request in self.requests]
            actual = next(filter(None, reversed(changes)), None)
        if actual is None or _same(kind, proposed, actual := _shallow(actual)):
            return proposed, None
        by = Authorship(Author.HOOK, _RECORDED if self.change_recorded else _INFERRED)
        changer = by if self.hooked or self.change_recorded else AUTHOR_UNKNOWN
        return actual, Proposal(proposed, target_of(kind, proposed), changer)

    def _change_in(self, asked: dict[str, Any], proposed: dict[str, Any]) -> dict[str, Any] | None:
        """The arguments as a permission request shows them. The program itself completes paths and addresses."""
        if (command := as_text(asked.get("fullCommandText"))) and as_text(proposed.get("command")):
            return proposed | {"command": command}
        if not self.hooked or asked.get("redirectedFrom"):
            return None
        if asked.get("kind") == "mcp":
            return as_dict(asked.get("args")) or None
        for key, name in (("path", "fileName"), ("url", "url")):
            before, after = as_text(proposed.get(key)), as_text(asked.get(name))
            if before and after and _last_part(before) != _last_part(after):
                return proposed | {key: after}
        return None

    def _with_sandbox(self, call: ToolCall) -> ToolCall:
        for request in reversed(self.requests):
            if (asked := request.asked).get("requestSandboxBypass") is True:
                granted = Sandbox.PERMISSIVE if asked.get("requestSandboxPermissive") is True else Sandbox.BYPASS
                reason = as_text(asked.get("requestSandboxBypassReason")) or ""
                sandbox = granted if request.approved else Sandbox.NOT_GRANTED
                return structs.replace(call, sandbox=sandbox, sandbox_reason=reason)
        return call

    def _note(self, call: ToolCall) -> str:
        if call.outcome is _UNFINISHED and self.aborted:
            began = "; it had been approved, and may have run in part" * any(each.approved for each in self.requests)
            return f"The turn was aborted before this call had a result{began}."
        if call.outcome is _UNFINISHED and self.completion is not None:
            return "The log has the end of this call, but nothing that shows whether it ran."
        if call.outcome is _DENIED and self.requests and self.requests[-1].asked.get("requestSandboxBypass") is True:
            return "What was refused is a run outside the sandbox. It may have run inside it first."
        if call.exit_code is None and _BACKGROUND.search((call.output or "")[-400:]):
            return "It went on in the background, so this call does not show how it ended."
        return "" if self.started or self.completion else "The log has the request for this call, but not its start."

    def _refusal(self, error: dict[str, Any]) -> str:
        result = self.requests[-1].result if self.requests else {}
        message = as_text(error.get("message")) or ""
        return (
            as_text(result.get("feedback"))
            or message.partition(_FEEDBACK)[2]
            or message
            or as_text(result.get("message"))
            or as_text(result.get("reason"))
            or ""
        )


def _same(kind: ActionKind, proposed: Any, actual: Any) -> bool:
    """The program adds defaults, and drops spaces and a leading change to the folder that it is in."""
    if kind is ActionKind.COMMAND:
        before, after = target_of(kind, proposed).strip(), target_of(kind, actual).strip()
        return before == after or (before.endswith(after) and bool(_CHANGE_OF_FOLDER.fullmatch(before[: -len(after)])))
    if isinstance(proposed, dict) and isinstance(actual, dict):
        return all(actual.get(key) == value for key, value in proposed.items())
    return type(proposed) is not type(actual) or bool(proposed == actual)


def _choices(arguments: Any) -> str:
    choices = as_list(as_dict(arguments).get("choices"))
    return f"choices offered: {' / '.join(map(flatten, choices))}" if choices else ""


def _last_part(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2].lower()


def _shallow(value: Any) -> Any:
    """The value with its depth bounded. Most are flat, and need no copy."""
    if type(value) is dict:
        for member in value.values():
            if type(member) is dict or type(member) is list:
                return sanitise(value)
        return value
    return sanitise(value) if type(value) is list else value


def _output(tool: str, done: dict[str, Any], error: dict[str, Any]) -> tuple[str | None, str]:
    """The output and the diff. `view` also gives something shaped like a diff, of a file that it only read."""
    result = done.get("result")
    if not isinstance(result, dict):
        return as_text(error.get("message")) or (flatten(result) if result is not None else None), ""
    content, detailed = result.get("content"), as_text(result.get("detailedContent")) or ""
    if content is None and not detailed:
        content = result.get("textResultForLlm") or result.get("text_result_for_llm")
    output = content if isinstance(content, str) else flatten(content)
    diff = ""
    if tool not in _SHELLS and detailed.lstrip().startswith("diff --git"):
        diff = "" if tool in _READERS else detailed.strip("\n")
    elif output in detailed:
        output = detailed
    elif detailed not in output:
        output = f"{output}\n\n{detailed}"
    if message := as_text(error.get("message")):
        output = f"{output}\n\n{message}".lstrip("\n")
    return output, diff


def _edited(edits: object) -> tuple[str, ...]:
    return tuple(path for edit in as_list(edits) if (path := as_text(as_dict(edit).get("path"))))


def _exit_code(tool: str, done: dict[str, Any], output: str | None) -> int | None:
    code = as_int(as_dict(done["shellExecution"]).get("exitCode")) if "shellExecution" in done else None
    if code is None and output and tool in _SHELLS and (match := _EXIT.search(output[-200:])):
        return int(match[1])
    return code


def _diff_of(arguments: Any) -> str:
    """What an edit's own arguments ask for, where the log has no diff."""
    if isinstance(arguments, str):
        return arguments if arguments.startswith("*** Begin Patch") else ""
    if not isinstance(arguments, dict) or arguments.keys().isdisjoint(_EDIT_KEYS):
        return ""
    old, new, whole = (as_text(arguments.get(key)) for key in _EDIT_KEYS)
    signed = (("-", old), ("+", new or whole))
    return "\n".join(sign + line for sign, text in signed if text for line in text.removesuffix("\n").split("\n"))
