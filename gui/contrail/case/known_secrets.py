"""The secrets of all of a case's sources, numbered, with the examiner's own judgements applied."""

import hashlib
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from contrail.case.index.reader import Index
from contrail.case.index.schema import Sighting
from contrail.case.indexing.sightings import in_time_order
from contrail.secrets import Confidence, Match, consolidate, label_for

_MARKED = "Marked secret"
_WHO = {
    "prompt": "the user, in a prompt",
    "draft": "the user, in a draft",
    "history line": "the user, at the prompt",
    "refusal": "the user, in a refusal",
    "attachment": "the user, in an attachment",
    "tool output": "a tool, in its output",
    "spilled tool output": "a tool, in its output",
    "hook payload": "a tool or a hook",
    "reply": "the model, in a reply",
    "reasoning": "the model, in its reasoning",
    "tool call": "the agent, in a tool call",
    "checkpoint": "a file in the worktree; its author is not recorded",
    "rewind backup": "a file that the agent changed; its author is not recorded",
    "MCP server": "an MCP server's configuration; its author is not recorded",
    "session automation": "a session automation; its author is not recorded",
    "stored credential": "Copilot, as a credential that it stores",
}
_MADE_FROM_A_PROMPT = frozenset({"session folder", "session title", "rewind snapshot"})
"""These quote a prompt, and can bear the session's starting time, which is earlier than the prompt's."""


class KnownSecret(Struct):
    number: int
    label: str
    match: Match
    journey: list[tuple[int, Sighting]]
    """Each sighting with its source."""
    false_alarm: bool

    @property
    def introduced_by(self) -> str:
        if not self.journey:
            return "Not found in the evidence."
        stops = [stop for _, stop in self.journey]
        first = next((stop for stop in stops if stop.place not in _MADE_FROM_A_PROMPT), stops[0])
        if first.place not in _WHO:
            first = stops[0]
        who = _WHO.get(first.place, f"not recorded; it first appears as {first.place}")
        basis = "its earliest dated copy" if first.time else "where it lies; no copy is dated"
        if first is not stops[0]:
            basis = "its earliest copy, other than those that quote a prompt"
        return f"{who[0].upper()}{who[1:]} (inferred from {basis})."


def digest_of(value: str) -> str:
    return hashlib.sha256(value.encode("utf-8", "replace")).hexdigest()


def number_secrets(indexes: Iterable[Index], marked: Sequence[str], false_alarms: Collection[str]) -> list[KnownSecret]:
    """In order of source and first appearance, then those that the examiner `marked`, whose journeys are left empty."""
    found = [(index.source, secret) for index in indexes for secret in index.summary.secrets]
    whole = consolidate(secret.match for _, secret in found)
    known: dict[str, KnownSecret] = {}

    def entry(match: Match) -> KnownSecret:
        if match.value not in known:
            number = len(known) + 1
            label = label_for(match.kind, number, match.value)
            known[match.value] = KnownSecret(number, label, match, [], digest_of(match.value) in false_alarms)
        return known[match.value]

    for source, secret in found:
        entry(whole[secret.match.value]).journey += [(source, sighting) for sighting in secret.sightings]
    for value in marked:
        entry(Match(value, _MARKED, Confidence.HIGH, "marked by the examiner", "Ask its owner to replace it."))
    for secret_known in known.values():
        secret_known.journey.sort(key=lambda stop: in_time_order(stop[1]))
    return list(known.values())
