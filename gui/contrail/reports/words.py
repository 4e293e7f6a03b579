"""How outcomes, states and deletions are put to a reader who has not seen the program."""

from collections.abc import Callable, Sequence
from datetime import datetime

from contrail.model.action import Action
from contrail.model.origin import Status
from contrail.model.session import Deletion, State
from contrail.model.text import one_line
from contrail.model.transcript import Decider, Outcome, ToolCall
from contrail.reports.blocks import Ink, Text
from contrail.reports.spans import spans, strong

STATES = {
    State.PRESENT: "present",
    State.DELETED: "deleted",
    State.UNPROMPTED: "never prompted",
    State.TRACE: "id only",
    State.NOT_COLLECTED: "not collected",
}
_RECOVERED = {
    Status.SUPERSEDED: "Recovered from an older version of a record",
    Status.DELETED: "Recovered from a deleted record",
    Status.CARVED: "Recovered from free space; its history is unproven",
}
_RECOVERED_BRIEFLY = {
    Status.SUPERSEDED: "recovered: old version",
    Status.DELETED: "recovered: deleted",
    Status.CARVED: "recovered: free space",
}
_ALLOWED = {
    Decider.PERSON: "approved by a person",
    Decider.RULE: "allowed by a rule",
    Decider.ALLOW_ALL: "allow-all was on",
    Decider.UNATTENDED: "unattended",
    None: "no approval recorded",
}
_REFUSED = {
    Decider.PERSON: "refused by a person",
    Decider.RULE: "refused by a rule",
    Decider.UNATTENDED: "no one could be asked",
}


def sentence(words: str) -> str:
    return capital(words) + ("" if not words or words.endswith((".", "…", "?", "!")) else ".")


def capital(words: str) -> str:
    """Unless it starts with a name such as `data.db`."""
    return words if "." in words.partition(" ")[0].rstrip(".") else words[:1].upper() + words[1:]


def series(words: Sequence[str]) -> str:
    """ "a, b and c"."""
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def recovered(status: Status) -> Text:
    return strong(_RECOVERED.get(status), Ink.DANGER)


def status_word(status: Status) -> Text:
    """For a table, where there is no room for a sentence."""
    return spans(_RECOVERED_BRIEFLY.get(status), Ink.DANGER)


def outcome(call: ToolCall) -> Text:
    exit_code = "" if call.exit_code is None else f", exit code {call.exit_code}"
    match call.outcome:
        case Outcome.DENIED:
            return strong("Denied: did not run", Ink.DANGER)
        case Outcome.UNFINISHED:
            return strong("Unfinished: not known to have run", Ink.WARNING)
        case Outcome.FAILED:
            return strong(f"Failed{exit_code}", Ink.DANGER)
    return spans(f"Ran{exit_code}", Ink.WARNING if call.exit_code else Ink.GOOD)


def authority(call: ToolCall) -> str:
    if call.by_user:
        return "entered as a ! command"
    if call.outcome is Outcome.DENIED:
        words = _REFUSED.get(call.decided_by, "refused") if call.decided_by else "the record does not say by whom"
    else:
        words = _ALLOWED[call.decided_by]
    return words + (" (inferred)" if call.decision.startswith("inferred") else "")


def flags(action: Action | None) -> Text:
    names = ", ".join(flag.name for flag in action.flags) if action else ""
    return spans(names and one_line(f"Flagged by Contrail: {names}"), Ink.WARNING)


def deletion_time(deletion: Deletion | None, show: Callable[[datetime], str]) -> str:
    """When, as far as it is known. Never who: the app deletes sessions by itself too."""
    earliest, latest = (deletion.earliest, deletion.latest) if deletion else (None, None)
    if earliest and latest:
        return f"at {show(earliest)}" if earliest == latest else f"between {show(earliest)} and {show(latest)}"
    if earliest:
        return f"after {show(earliest)}"
    return f"before {show(latest)}" if latest else "at an unknown time"
