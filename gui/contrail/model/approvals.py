"""Standing approvals ("don't ask again"), and which calls one covers."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import islice

from msgspec import Struct, structs

from contrail.model.action import ActionKind
from contrail.model.basis import Basis
from contrail.model.origin import Origins
from contrail.model.times import show_time
from contrail.model.transcript import Decider, Item, Outcome, ToolCall
from contrail.model.values import as_dict, as_list, as_text

_MAX_COMMAND = 4000
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\$`]|\\.|\$(?!\())*"|\d?>&\d|\d?> ?/dev/null""")
_SEPARATOR = re.compile(r"[;&|\n]+")
_UNSURE = re.compile(r"""[`<>()'"{}]""")
_READ_ONLY = frozenset({"cd", "cat", "echo", "grep", "head", "ls", "pwd", "tail", "true", "wc"})
"""Parts of a command line that need no approval."""
_RULE = "a standing approval"
_TOOLS = {"read": "reading files", "write": "writing files"}


class Approval(Struct, frozen=True, array_like=True, gc=False):
    kind: str
    """As Copilot writes it: `commands`, `write`, `mcp` and so on."""
    names: tuple[str, ...]
    """The commands; or the server and perhaps one of its tools; or a custom tool."""
    folder: str | None
    """None if it lasts only for the session."""
    origins: Origins
    given_by: Decider | None = None
    time: datetime | None = None

    @property
    def subject(self) -> str:
        return _TOOLS.get(self.kind) or (": " if self.kind == "mcp" else ", ").join(self.names)

    @property
    def grounds(self) -> str:
        scope = f"the folder {self.folder}" if self.folder else "this session"
        if self.time is None:
            return f"an undated record approves {self.subject} for {scope}, perhaps only since this call"
        who = "a person had approved" if self.given_by is Decider.PERSON else "an earlier answer had approved"
        return f"{who} {self.subject} for {scope} at {show_time(self.time, exact=False)}"

    def includes(self, other: "Approval") -> bool:
        """Whether it covers the same, from no later a time."""
        same = self.names == other.names and self.kind == other.kind and self.folder == other.folder
        return same and bool(self.time and other.time and self.time <= other.time)

    def holds_in(self, cwd: str | None) -> bool:
        return self.folder is None or (bool(cwd) and _slashed(cwd or "").startswith(_slashed(self.folder)))


def approval_of(value: object, folder: str | None, origins: Origins) -> Approval:
    """From an entry of `permissions-config.json`, or the same in a log."""
    entry = as_dict(value)
    names = as_list(entry.get("commandIdentifiers")) or [entry.get("serverName"), entry.get("toolName")]
    return Approval(str(entry.get("kind")), tuple(filter(None, map(as_text, names))), folder, origins)


def holding_in(approvals: Sequence[Approval], cwd: str | None) -> list[Approval]:
    folders = {folder for folder, each in {each.folder: each for each in approvals}.items() if each.holds_in(cwd)}
    return [each for each in approvals if each.folder in folders]


def with_approval(item: Item, approvals: Sequence[Approval]) -> Item:
    """A call that ran with no approval of its own, linked to those that cover it. An undated one decides nothing."""
    if (call := item.call) is None or not lacks_approval(call):
        return item
    kind = call.kind or ActionKind.OTHER
    kinds = ("commands",) if kind is ActionKind.COMMAND else (kind, "mcp", "custom-tool")
    time = item.time
    earlier = [one for one in approvals if one.kind in kinds and (not one.time or (time and one.time <= time))]
    if not (
        earlier
        and (found := _covering(sorted(earlier, key=lambda each: each.time is None), kind, call.tool, item.text))
    ):
        return item
    call = structs.replace(call, decision="; ".join(each.grounds for each in found))
    if all(each.time for each in found):
        call = structs.replace(call, decided_by=Decider.RULE, decided_by_basis=Basis.INFERRED, rule=_RULE)
    return structs.replace(item, call=call, origins=(*item.origins, *(at for each in found for at in each.origins)))


def lacks_approval(call: ToolCall) -> bool:
    return not (call.decided_by or call.caller or call.asked) and call.outcome in (Outcome.RAN, Outcome.FAILED)


def _covering(approvals: Sequence[Approval], kind: ActionKind, tool: str, target: str) -> list[Approval]:
    """The approvals that together cover the whole of a call. A command line that is not plain is never covered."""
    if kind is not ActionKind.COMMAND:
        return list(islice((each for each in approvals if _covers_tool(each, kind, tool)), 1))
    programs = [name.partition(" ")[0] for each in approvals for name in each.names]
    if len(target) > _MAX_COMMAND or not any(map(target.__contains__, programs)):
        return []
    if _UNSURE.search(plain := _QUOTED.sub("_", target)):
        return []
    found = []
    for part in filter(None, map(str.split, _SEPARATOR.split(plain))):
        if approval := next((each for each in approvals if _covers_command(each, part)), None):
            found.append(approval)
        elif part[0] not in _READ_ONLY:
            return []
    return list(dict.fromkeys(found))


def _covers_command(approval: Approval, words: list[str]) -> bool:
    return approval.kind == "commands" and any(
        name and words[: len(name)] == name for name in map(str.split, approval.names)
    )


def _covers_tool(approval: Approval, kind: ActionKind, tool: str) -> bool:
    if approval.kind == "mcp":
        return (
            tool.startswith(f"{approval.names[0]}-") if len(approval.names) == 1 else tool == "-".join(approval.names)
        )
    return approval.names == (tool,) if approval.kind == "custom-tool" else approval.kind == kind


def _slashed(path: str) -> str:
    return path.replace("\\", "/").rstrip("/") + "/"
