"""Statuses, outcomes and flags as coloured spans of a report."""

from contrail.model import labels
from contrail.model.action import Action
from contrail.model.basis import Basis
from contrail.model.origin import Status
from contrail.model.text import one_line
from contrail.model.transcript import Decider, Outcome, ToolCall
from contrail.reports.blocks import Text, TextColour
from contrail.reports.spans import spans, strong

_RECOVERED = {
    Status.SUPERSEDED: "Recovered from an older version of a record",
    Status.DELETED: "Recovered from a deleted record",
    Status.CARVED: "Recovered from free space, a damaged store or a disk scan; its history is unproven",
}
_RECOVERED_BRIEFLY = {
    Status.SUPERSEDED: "recovered: old version",
    Status.DELETED: "recovered: deleted",
    Status.CARVED: "recovered: carved",
}


def recovered(status: Status) -> Text:
    return strong(_RECOVERED.get(status), TextColour.DANGER)


def status_word(status: Status) -> Text:
    """For a table, where there is no room for a sentence."""
    return spans(_RECOVERED_BRIEFLY.get(status), TextColour.DANGER)


def outcome(call: ToolCall) -> Text:
    exit_code = "" if call.exit_code is None else f", exit code {call.exit_code}"
    inferred = labels.inferred(call.outcome_basis)
    match call.outcome:
        case Outcome.DENIED:
            return strong(f"Denied: did not run{inferred}", TextColour.DANGER)
        case Outcome.UNFINISHED:
            return strong(labels.capital(labels.outcome(call)), TextColour.WARNING)
        case Outcome.FAILED:
            return strong(f"Failed{inferred}{exit_code}", TextColour.DANGER)
    colour = TextColour.WARNING if call.exit_code or call.stopped else TextColour.GOOD
    return spans(labels.capital(labels.outcome(call)) + exit_code, colour)


def grounds(call: ToolCall) -> str:
    """What a reader needs beyond who decided. The grounds for allow-all never differ."""
    told = call.decided_by_basis is Basis.INFERRED and call.decided_by is not Decider.ALLOW_ALL
    return " ".join(filter(None, (labels.sentence(labels.decision(call)) * told, call.advice)))


def flags(action: Action | None) -> Text:
    names = ", ".join(flag.name for flag in action.flags) if action else ""
    return spans(names and one_line(f"Flagged by Contrail: {names}"), TextColour.WARNING)
