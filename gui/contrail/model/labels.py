"""The words for typed values. Every sentence that states a verdict is made here, last, and nothing reads it back."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from contrail.model.basis import Basis
from contrail.model.bins import BinRecord
from contrail.model.origin import Status
from contrail.model.roles import Role
from contrail.model.secrets import Beside, Introducer, Introduction
from contrail.model.session import Deletion, Rename, Session, State, StateReason, StateVerdict
from contrail.model.text import count, one_line
from contrail.model.times import TimeMeaning, TimeRelation
from contrail.model.transcript import (
    Author,
    Authorship,
    Decider,
    Item,
    ItemKind,
    Outcome,
    Proposal,
    Provenance,
    Removal,
    Sandbox,
    ToolCall,
)

INNOCENT_EXPLANATION = "Innocent explanation"
STATES = {
    State.PRESENT: "present",
    State.DELETED: "deleted",
    State.UNPROMPTED: "never prompted",
    State.TRACE: "id only",
    State.NOT_COLLECTED: "not collected",
}
IF_MISSING = (
    "It may have been deleted. It may also have been moved, left out of this copy, lost to a fault, or kept on "
    "another machine."
)
UNSEEN_CLIENTS = "Nothing of other clients was found. Absent"
RENAME_BASIS = "data.db records who set the title. The time is inferred from the versions of its row."
_STATE_BASES = {Basis.RECORDED: " (recorded)", Basis.INFERRED: " (inferred)", Basis.UNKNOWN: " (use unknown)"}
_RENAMERS: dict[Author | None, str] = {Author.USER: "The user renamed it", Author.AGENT: "The agent renamed it"}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_STATE_REASONS = {
    StateReason.AS_EXPORTED: "{}",
    StateReason.FOUND_AS_EXPORTED: "{}",
    StateReason.HAS_TRANSCRIPT: "It has a transcript.",
    StateReason.USED_WITHOUT_PROMPT: "Its transcript holds no prompt, yet other records show that it was used ({}).",
    StateReason.SKIPPED: "Its transcript is not in this collection: {}.",
    StateReason.FOLDER_SKIPPED: "A folder that may hold its transcript is not in this collection: {}.",
    StateReason.FOLDER_ABSENT: "The folder that would hold its transcript is not in this collection.",
    StateReason.KEPT_ANYWHERE: (
        "Its transcript was not found here. It may have been deleted, or lie with its project somewhere else."
    ),
    StateReason.ONLY_EXPORTED: "Only an exported copy names it, and that may have come from another machine.",
    StateReason.REMOTE: "It ran on another machine, or was run from one, which keeps its transcript.",
    StateReason.FOLDER_WITHOUT_TRANSCRIPT: (
        "Its folder has no transcript, yet other records show that it was used ({}). Copilot's own delete "
        "removes the folder too, so the file was removed in another way, or left out of this copy."
    ),
    StateReason.GONE_AND_USED: "It has no transcript here, and other records show that it was used ({}).",
    StateReason.GONE_AND_TITLED: "It has no transcript here. Its use is inferred from a record's title for it.",
    StateReason.IN_BIN: "Its transcript was moved to the {}, and is read from there.",
    StateReason.GONE_FROM_BIN: "The {} records that it was moved there. Its transcript is not in the evidence.",
    StateReason.IN_FREE_SPACE: (
        "Its transcript is gone, and was carved from space that the disk no longer gives to it. Moving a file to "
        "another volume leaves the same trace."
    ),
    StateReason.IN_SHADOW_COPY: "Its transcript is gone from the live volume, and a shadow copy still has it.",
    StateReason.IN_OLD_ROWS: "Its database no longer lists it. What is shown was recovered from deleted rows.",
    StateReason.READ_FROM_EARLIER_COPY: (
        "A later copy of this home lacks its transcript, which is shown as an earlier copy has it ({}). Moving it, "
        "or leaving it out of the later copy, would look the same."
    ),
    StateReason.KEPT_IN_EARLIER_COPY: "Its transcript is gone from this copy of the home. An earlier one has it ({}).",
    StateReason.NO_PROMPT: "It was created, and no record shows a prompt.",
    StateReason.DISCARDED: (
        "It was discarded, and no record shows a prompt. The app does this with sessions made in advance."
    ),
    StateReason.ONLY_ID: "Its id is left, and no record shows a prompt. It may never have been used.",
}
_AUTHORS = {
    Author.USER: "the user",
    Author.AGENT: "the agent",
    Author.SUBAGENT: "a subagent",
    Author.PROGRAM: "the program",
    Author.AUTOPILOT: "autopilot",
    Author.HOOK: "a hook",
    Author.SESSION: "another session",
    Author.SCHEDULE: "a schedule",
    Author.WORKFLOW: "a workflow",
    Author.TERMINAL: "a terminal",
    Author.SKILL: "a skill",
    Author.PROVIDER: "the model's provider",
    None: "an unknown author",
}
OUTCOMES = {
    Outcome.RAN: "ran",
    Outcome.FAILED: "failed",
    Outcome.DENIED: "denied",
    Outcome.UNFINISHED: "not known to have run",
}
STOPPED = "stopped"
_NOT_RUN = {
    Outcome.DENIED: "Denied: this call did not run",
    Outcome.UNFINISHED: "Not known to have run: no record shows a result",
    Outcome.FAILED: "Failed: the tool reported an error",
}
PROPOSED_CHANGE = {
    Outcome.DENIED: "Proposed change, not made",
    Outcome.UNFINISHED: "Proposed change, not known to have been made",
    Outcome.FAILED: "Proposed change; the call failed",
}
ALSO_SENT = "Also sent to the model"
_SPEAKERS = {
    ItemKind.PROMPT: "User",
    ItemKind.REPLY: "Copilot",
    ItemKind.REASONING: "Copilot’s reasoning",
    ItemKind.SUBAGENT_REPLY: "Subagent’s reply",
}
_SANDBOX = {
    Sandbox.BYPASS: "approved to run outside the sandbox",
    Sandbox.PERMISSIVE: "approved to run with the sandbox’s limits relaxed",
    Sandbox.NOT_GRANTED: "asked to leave the sandbox; no approval of that is recorded",
}
_ALLOWED = {
    Decider.PERSON: "approved by a person",
    Decider.RULE: "allowed by a rule",
    Decider.ALLOW_ALL: "allow-all was on",
    Decider.UNATTENDED: "unattended",
    None: "no approval recorded",
}
_DENIERS = {Decider.PERSON: "a person", Decider.RULE: "a rule"}
TIME_BOUNDS = {TimeRelation.NO_LATER_THAN: "no later than", TimeRelation.NO_EARLIER_THAN: "no earlier than"}
_TIME_SIGNS = {TimeRelation.NO_LATER_THAN: "≤ ", TimeRelation.NO_EARLIER_THAN: "≥ "}
_TIME_DOUBTS = {TimeRelation.NO_LATER_THAN: "or earlier", TimeRelation.NO_EARLIER_THAN: "or later"}
_ROWS = {
    Status.LIVE: "surviving row of",
    Status.DELETED: "deleted row of",
    Status.SUPERSEDED: "overwritten row of",
    Status.CARVED: "row carved from",
}
_INTRODUCERS = {
    Introducer.USER: "the user",
    Introducer.AGENT: "the agent",
    Introducer.TOOL: "a tool",
    Introducer.PROGRAM: "a program, not the user",
}
_FIRST_PLACES = {
    Role.PROMPT: "in a prompt",
    Role.DRAFT: "in a draft",
    Role.HISTORY_LINE: "at the prompt",
    Role.REFUSAL: "in a refusal",
    Role.ATTACHMENT: "in an attachment",
    Role.TOOL_OUTPUT: "in its output",
    Role.REPLY: "in a reply",
    Role.REASONING: "in its reasoning",
    Role.TOOL_CALL: "in a tool call",
    Role.SUBAGENT_MESSAGE: "in a message to or from a subagent",
    Role.INJECTED: "in a message that was not typed as a prompt",
    Role.SYSTEM_PROMPT: "in the system prompt",
    Role.STORED_CREDENTIAL: "as a credential that Copilot stores",
    Role.CHECKPOINT: "a file in the worktree",
    Role.FILE_BACKUP: "a file that the agent changed",
    Role.MCP_SERVER: "an MCP server's configuration",
    Role.AUTOMATION: "a session automation",
}


def sentence(words: str) -> str:
    return capital(words) + ("" if not words or words.endswith((".", "…", "?", "!")) else ".")


def capital(words: str) -> str:
    """Unless it starts with a name such as `data.db`."""
    return words if "." in words.partition(" ")[0].rstrip(".") else words[:1].upper() + words[1:]


def series(words: Sequence[str]) -> str:
    """ "a, b and c"."""
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def inferred(basis: Basis) -> str:
    """What follows a statement that is an inference."""
    return " (inferred)" if basis is Basis.INFERRED else ""


def author(by: Authorship) -> str:
    """ "a hook (agentStop, inferred)"."""
    more = ", ".join(filter(None, (by.name, "inferred" * (by.basis is Basis.INFERRED))))
    return _AUTHORS[by.author] + (f" ({more})" if more else "")


def attribution(by: Authorship) -> str:
    return f"from {author(by)}" if by.author else "author not known"


def speaker(item: Item) -> str:
    """The heading of a message. Only the user's own words are headed "User"."""
    who = item.author.author if item.author else None
    name = {Author.USER: "User", Author.AGENT: "Copilot"}.get(who) if who else None
    if item.kind is ItemKind.QUESTION or item.role is Role.QUESTION:
        return f"{name or ('Subagent' if item.agent else 'Copilot')} asks"
    if item.kind is ItemKind.ANSWER:
        return f"{name} answers" if name else f"Answer from {_AUTHORS[who]}"
    if item.kind is ItemKind.SUBAGENT_PROMPT:
        return f"Task for a subagent, from {name or _AUTHORS[who]}"
    if item.kind is ItemKind.INJECTED:
        return f"From {_AUTHORS[who]}" + ("" if who in (None, Author.USER) else ", not the user")
    return "User or program" if item.kind is ItemKind.PROMPT and item.author and not who else _SPEAKERS[item.kind]


def author_doubt(item: Item) -> str:
    """What a reader must know before quoting a message as its author's. Nothing for an ordinary prompt."""
    by = item.author
    if by is None or (by.basis is not Basis.UNKNOWN and not by.grounds):
        return ""
    lead = {Basis.UNKNOWN: "author not known", Basis.INFERRED: "author inferred", Basis.RECORDED: "author recorded"}
    return ": ".join(filter(None, (lead[by.basis], by.grounds)))


def basis(known: Basis, grounds: str = "") -> str:
    return ": ".join(filter(None, ("not known" if known is Basis.UNKNOWN else known.value, grounds)))


def author_basis(by: Authorship) -> str:
    unmarked = by.author is Author.USER and by.basis is Basis.INFERRED
    return basis(by.basis, by.grounds or "it is logged as input, with none of the marks of machine text" * unmarked)


def plain_outcome(call: ToolCall) -> str:
    return STOPPED if call.stopped and call.outcome is Outcome.UNFINISHED else OUTCOMES[call.outcome]


def outcome(call: ToolCall) -> str:
    then = f", then {STOPPED}" * (call.stopped and call.outcome is Outcome.RAN)
    return plain_outcome(call) + then + inferred(call.outcome_basis)


def outcome_warning(call: ToolCall) -> str:
    """For a call that must not be taken to have run."""
    words = "It began, and was stopped before its end" if call.stopped else _NOT_RUN.get(call.outcome)
    return sentence(words + inferred(call.outcome_basis)) if words else ""


def proposal(proposed: Proposal) -> str:
    """The heading of what the model had asked for."""
    change = f"{author(proposed.changed_by)} changed it" if proposed.changed_by.author else "it was changed"
    return f"Before {change}, the model proposed"


def sandbox(call: ToolCall) -> str:
    return _SANDBOX[call.sandbox] + (f" ({call.sandbox_reason})" if call.sandbox_reason else "") if call.sandbox else ""


def authority(call: ToolCall, denied: str = "denied") -> str:
    if call.by_user:
        return "entered as a ! command"
    if call.caller and not call.decided_by:
        return f"called by {author(call.caller)}"
    if call.rule:
        words = f"{denied if call.outcome is Outcome.DENIED else 'allowed'} by {call.rule}"
    elif call.outcome is Outcome.DENIED and call.decided_by in _DENIERS:
        words = f"{denied} by {_DENIERS[call.decided_by]}"
    elif call.outcome is Outcome.DENIED and call.decided_by:
        words = "no one could be asked" if call.decided_by is Decider.UNATTENDED else denied
    elif call.outcome is Outcome.DENIED:
        words = "the record does not say by whom"
    elif call.approved and not call.decided_by:
        words = "approved; the record does not say by whom"
    else:
        words = _ALLOWED[call.decided_by]
    return words + inferred(call.decided_by_basis)


def authority_after_outcome(call: ToolCall) -> str:
    """Where the outcome has just been named: "denied", "by a person"."""
    return authority(call, denied="").strip()


def decision(call: ToolCall) -> str:
    """The grounds for `authority`."""
    return f"inferred: {call.decision}" if call.decided_by_basis is Basis.INFERRED else call.decision


def spoken(item: Item) -> str:
    """An item as a paragraph of plain text."""
    cut = " (incomplete)" * (item.partial and item.kind is not ItemKind.FRAGMENT)
    if call := item.call:
        return f"Tool call {call.tool}, {outcome(call)}{cut}: {item.text}\n{call.output or ''}".rstrip()
    return f"{speaker(item) if item.author else item.label or capital(item.kind)}{cut}: {item.text}"


def state_reason(verdict: StateVerdict) -> str:
    return _STATE_REASONS[verdict.reason].format(verdict.detail)


def state(verdict: StateVerdict) -> str:
    """A deletion that is inferred only from a transcript's absence is never called one."""
    return "transcript missing" if verdict.only_missing else STATES[verdict.state]


def state_with_basis(verdict: StateVerdict) -> str:
    if verdict.only_missing:
        return f"{state(verdict)} (deletion inferred)"
    return state(verdict) + ("" if verdict.state is State.PRESENT else _STATE_BASES[verdict.basis])


def deletion_headline(session: Session, show: Callable[[datetime], str]) -> str:
    if session.verdict.only_missing:
        return "Its transcript is missing."
    return f"Deleted {deletion_time(session.deleted, show)}{' (inferred)' * _is_found_deleted(session.verdict)}."


def _is_found_deleted(verdict: StateVerdict) -> bool:
    return verdict.basis is not Basis.RECORDED and not verdict.only_missing


def deletion_grounds(session: Session, show: Callable[[datetime], str]) -> str:
    """What follows the headline."""
    basis = deletion_basis(session.deleted) if session.deleted else ""
    if session.deleted and (session.deleted.binned or _is_found_deleted(session.verdict)):
        return f"{state_reason(session.verdict)} {sentence(basis)}"
    verdict = session.verdict
    used = verdict.reason is StateReason.GONE_AND_USED
    reason = f"Other records show that it was used ({verdict.detail})." if used else state_reason(verdict)
    if session.deleted and session.deleted.stated and not verdict.only_missing:
        return f"{reason} {sentence(basis and f'Basis: {basis}')}"
    if not verdict.only_missing:
        return f"{sentence(basis and f'Recorded in: {basis}')} {reason}"
    removed = f"If it was removed, that was {deletion_time(session.deleted, show)}."
    return f"{reason} {IF_MISSING} {removed} {sentence(basis)}"


def deletion_time(deletion: Deletion | None, show: Callable[[datetime], str]) -> str:
    """When, as far as it is known. Never who: the app deletes sessions by itself too."""
    earliest, latest = (deletion.earliest, deletion.latest) if deletion else (None, None)
    return _between(earliest, latest, show)


def _between(earliest: datetime | None, latest: datetime | None, show: Callable[[datetime], str]) -> str:
    if earliest and latest:
        first, last = show(earliest), show(latest)
        return f"at {first}" if first == last else f"between {first} and {last}"
    if earliest:
        return f"after {show(earliest)}"
    return f"before {show(latest)}" if latest else "at an unknown time"


def rename(change: Rename, deletion: Deletion | None, show: Callable[[datetime], str]) -> str:
    """Who, what, when, and how long before a deletion whose moment is recorded."""
    titles = f"from “{one_line(change.before, 80)}” to “{one_line(change.after, 80)}”"
    said = f"{_RENAMERS.get(change.by, 'Its title changed')} {titles} {_between(change.earliest, change.latest, show)}"
    moment = deletion.latest if deletion and deletion.earliest == deletion.latest else None
    least, most = (
        duration(moment.replace(microsecond=0) - time.replace(microsecond=0))
        if moment and time and time <= moment
        else ""
        for time in (change.latest, change.earliest)
    )
    if least and most:
        gap = least if least == most else f"between {least} and {most}"
    else:
        gap = f"at least {least}" if least else most and f"at most {most}"
    return f"{said}, {gap} before it was deleted." if gap else f"{said}."


def duration(length: timedelta) -> str:
    """To the nearest of the largest unit of which it has two."""
    seconds = length.total_seconds()
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= 2 * size), ("second", 1))
    return count(round(seconds / size), unit)


def _bin_basis(record: BinRecord) -> str:
    if record.original_path is None:
        return f"It lies in the {record.bin}, and no record says when it was moved there"
    said = f"The {record.bin}’s record says that {record.original_path} was moved there"
    if record.local_time:
        return f"{said} at {record.local_time}, local time. It names no time zone, so every zone is allowed for"
    return said if record.latest else f"{said}, and not when"


def deletion_basis(deletion: Deletion) -> str:
    if deletion.stated:
        return deletion.stated
    if deletion.binned:
        return _bin_basis(deletion.binned)
    if deletion.basis is Basis.RECORDED:
        return deletion.latest_source
    last = deletion.origins[0].file.rpartition("/")[2] if deletion.origins else None
    after = deletion.earliest_source or (f"its last dated record ({last})" if last else "")
    bounds = " and from ".join(filter(None, (after, deletion.latest_source if deletion.latest else "")))
    when = f". The time is inferred from {bounds}" if bounds else ""
    unlogged = "It outlived the delete that a log records" if deletion.outlived_log else "No record shows its deletion"
    command = ". The command history holds an undated command to delete it" * deletion.commanded
    return f"{unlogged}{when}{command}"


def time_meaning(meaning: TimeMeaning) -> str:
    return f"{TIME_BOUNDS[meaning.relation]}: {meaning.event}" if meaning.relation in TIME_BOUNDS else meaning.event


def time_sign(meaning: TimeMeaning) -> str:
    """What goes before a time that is a bound, where there is no room for words."""
    return _TIME_SIGNS.get(meaning.relation, "")


def time_doubt(meaning: TimeMeaning) -> str:
    """A word or two to put beside a time that is not simply the thing's own."""
    return _TIME_DOUBTS.get(meaning.relation) or ("inferred" if meaning.basis is Basis.INFERRED else "")


def removal(removed: Removal) -> str:
    grounds = f" (inferred: {removed.grounds})" if removed.grounds else inferred(removed.basis)
    return (removed.cause or "removed from the conversation") + grounds


def provenance(source: Provenance, status: Status) -> str:
    words = f"{_ROWS[status]} {source.store}" if source.row else f"from {source.store}"
    return f"only its preview survives, in a {words}" if source.only_preview else words + corroboration(source)


def corroboration(source: Provenance) -> str:
    numbers = f", under the turn numbers {', '.join(map(str, source.turn_numbers))}" * (len(source.turn_numbers) > 1)
    return numbers + ", and a preview that agrees" * source.preview_agrees


def only_in_copy(name: str) -> str:
    return f"From another copy of the home: {name}"


def item_note(item: Item) -> str:
    """Why an item was removed, any caveat, and where it was rebuilt from."""
    cause = removal(item.removal) if item.removal and item.removal.cause else ""
    source = provenance(item.provenance, item.status) if item.provenance else ""
    return "; ".join(filter(None, (cause, item.note, source)))


def introduced_by(first: Introduction) -> str:
    if first.place is None:
        return "Not found in the evidence."
    where = _FIRST_PLACES.get(first.place.role, f"in a record of the kind “{first.place.name}”")
    if first.introducer is None:
        return f"Not recorded; {'it first appears' if first.dated else 'it lies'} {where}, whose author is not known."
    if first.presumed:
        return "Probably the user: it first appears in a prompt, but the store does not record who wrote it."
    is_file = first.introducer is Introducer.FILE
    who = f"{where}; its author is not recorded" if is_file else f"{_INTRODUCERS[first.introducer]}, {where}"
    basis = "its earliest dated copy" if first.dated else "where it lies; no copy is dated"
    if not first.earliest:
        basis = "its earliest copy, other than those that only repeat it"
    return f"{capital(who)} (inferred from {basis})."


def found_beside(copies: Sequence[Beside]) -> list[tuple[str, str]]:
    """The variables, accounts and hosts beside a secret's copies, each under its heading."""
    columns = zip(*((one.variable, one.account, one.host) for one in copies), strict=True)
    names = [list(dict.fromkeys(filter(None, column))) for column in columns] or [[], [], []]
    return list(zip(("Variable", "Account", "Server"), map(", ".join, names), strict=True))
