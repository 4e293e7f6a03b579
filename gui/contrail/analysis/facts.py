"""Collapses copies of a fact, and decides which facts are remnants."""

from bisect import bisect_left
from collections.abc import Iterable, MutableMapping
from typing import NamedTuple

from msgspec import structs

from contrail.analysis.turns import STATUS_RANK
from contrail.model.origin import Status, distinct
from contrail.model.records import Fact, Topic, WebEntry
from contrail.scratch import IN_MEMORY, Appendable, Scratch

_REPEATED = (Topic.VERSIONS, Topic.MACHINE)
"""Said again by every log: one fact, citing the first and the last to say it."""
_MIN_START = 12


def merge_facts(facts: Iterable[Fact], *, deleted: bool = False, scratch: Scratch = IN_MEMORY) -> Appendable[Fact]:
    """Merge equal facts. A fact is a remnant if its session was `deleted`, or its text is no longer live."""
    merged: MutableMapping[object, Fact] = scratch.mapping()
    for fact in scratch.sorted(facts, _precedence):
        repeated = fact.topic in _REPEATED
        key = (
            fact.topic,
            fact.kind,
            fact.text,
            fact.session_id,
            fact.path,
            None if repeated else (fact.fields, fact.time),
        )
        if (same := merged.get(key)) is None:
            merged[key] = fact
        else:
            origins = same.origins[:1] + fact.origins if repeated else same.origins + fact.origins
            merged[key] = structs.replace(same, origins=distinct(origins))
    shown: MutableMapping[tuple[str, str, str | None], None] = scratch.mapping()
    settled: Appendable[Fact] = scratch.appendable()
    for fact in merged.values():
        name = (fact.kind, fact.text, fact.path)
        gone = fact.status is not Status.LIVE or (deleted and fact.topic is not Topic.CONTRADICTIONS)
        remnant = fact.remnant or (gone and bool(fact.text) and name not in shown)
        shown[name] = None
        settled.append(structs.replace(fact, remnant=remnant) if remnant != fact.remnant else fact)
    return settled


def _precedence(fact: Fact) -> tuple[int, float]:
    return STATUS_RANK[fact.status], fact.time.timestamp() if fact.time else float("inf")


def with_history(fact: Fact, matched: set[str]) -> Fact:
    """A typed prompt that no transcript holds is all that is left of some session. Commands are not compared."""
    if fact.topic is Topic.HISTORY and fact.text not in matched and not fact.text.startswith(("/", "!")):
        note = ("Note", "No session holds this line, and the history does not say whose it was.")
        return structs.replace(fact, remnant=True, fields=(*fact.fields, note))
    return fact


class DraftMatch(NamedTuple):
    """Of two, the greater is closer."""

    exact: bool
    session_id: str


def match_drafts(drafts: Iterable[str], prompts: list[str], session_id: str) -> dict[str, DraftMatch]:
    """The drafts that are like a prompt."""
    matches = {}
    ordered = sorted(prompt.strip() for prompt in prompts)
    for draft in drafts:
        text = draft.strip()
        at = bisect_left(ordered, text)
        nearest = ordered[at] if at < len(ordered) else None
        if nearest == text:
            matches[draft] = DraftMatch(True, session_id)
        elif nearest and len(text) >= _MIN_START and nearest.startswith(text):
            matches[draft] = DraftMatch(False, session_id)
    return matches


def with_match(entry: WebEntry, matches: dict[str, DraftMatch]) -> WebEntry:
    """Say whether a draft became a prompt, given what `match_drafts` found in all the home's sessions."""
    if not entry.draft or not entry.draft.strip():
        return entry
    if entry.draft not in matches:
        return structs.replace(entry, note="No matching prompt was found.")
    exact, session_id = matches[entry.draft]
    how = "has the same text" if exact else "begins with this text"
    return structs.replace(entry, note=f"A prompt in session {session_id[:8]} {how}.", sent_in=session_id)
