"""Tells a parent's items from its forks', where one file holds both."""

import re
from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from msgspec import structs

from contrail.analysis.conversation import Conversation
from contrail.analysis.state import SessionRecords
from contrail.analysis.turns import unaddressed
from contrail.model.client import Store
from contrail.model.labels import INNOCENT_EXPLANATION
from contrail.model.records import Fact, Mention, SessionInfo, Topic, Turn
from contrail.model.roles import Role
from contrail.model.text import count
from contrail.model.transcript import Item, ItemKind, Provenance
from contrail.model.values import UUID

_COMPARED = 200
"""Characters of a prompt. A store cuts long ones."""
_UNCLAIMED = (
    "Only the second transcript has it: neither the chat's file nor its rows in the store do. VS Code logs a fork's "
    "turns there too, so it may belong to a fork that is gone, or be a turn that was never saved."
)
_NOT_IN_ROWS = "the chat's rows lack it, and VS Code logs a fork's turns in this transcript too, so it may be a fork's"
_LOGGED_WITHIN = timedelta(minutes=2)
"""How long after a request is sent it can be logged."""


class CopiedParent(NamedTuple):
    items: list[Item]
    start: int
    """The fork's slot of the first."""
    fork_point: int
    """Where its own items begin, if it is a fork too."""


def parent_in(fork_id: str, store: str, items: list[Item], end: int, parent: SessionRecords) -> CopiedParent | None:
    """`items` are the fork's, up to its first own at `end`. What they show of the parent is added to its records."""
    start = int(store == Store.LOG)  # A fork rewrites the first event as its own.
    source = Provenance(f"the copy in its fork {fork_id[:8]}", row=False)
    copied = [structs.replace(item, provenance=source) for item in items[start:end]]
    if not any(item.kind in (ItemKind.PROMPT, ItemKind.INJECTED, ItemKind.TOOL_CALL) for item in copied):
        return None
    notice = items[end] if end < len(items) and items[end].role is Role.FORK else copied[-1]
    parent.add(Mention(parent.session_id, Store.FORK, notice.origins[:1], notice.time, "copy", alive=True))
    for slot, item in enumerate(copied):
        named = re.findall(UUID, item.text) if item.role is Role.FORK else []
        if len(named) > 1 and named[-1] == parent.session_id:
            parent.add(SessionInfo(named[-1], Store.FORK, item.origins, created=item.time, forked_from=named[-2]))
            return CopiedParent(copied, start, slot)
    return CopiedParent(copied, start, 0)


def own_items(items: list[Item], sent_in_forks: list[Fact], parent: SessionRecords) -> list[Item]:
    """A second transcript without the turns that forks logged in it. The parent's records say what was taken out."""
    turns: defaultdict[str, list[int]] = defaultdict(list)
    starts = [slot for slot, item in enumerate(items) if item.kind in (ItemKind.PROMPT, ItemKind.INJECTED)]
    for slot in starts:
        turns[items[slot].text.strip()].append(slot)
    taken: dict[int, Fact] = {}
    for sent in sent_in_forks:
        same = turns.get(sent.text.strip(), []) if sent.time else []
        lags = {slot: time - sent.time for slot in same if sent.time and (time := items[slot].time)}
        if near := [slot for slot, lag in lags.items() if timedelta(seconds=-1) <= lag <= _LOGGED_WITHIN]:
            taken[min(near, key=lags.__getitem__)] = sent
            same.remove(min(near, key=lags.__getitem__))
    if not taken:
        return items
    text = f"Its second transcript also holds {count(len(taken), 'turn')} of a fork, shown in that fork."
    origins = tuple(items[slot].origins[0] for slot in taken)
    fields = tuple(dict.fromkeys(field for sent in taken.values() for field in sent.fields))
    parent.add(Fact(Topic.SESSION, "turns of a fork", text, origins, session_id=parent.session_id, fields=fields))
    ends = dict(zip(starts, [*starts[1:], len(items)], strict=True))
    foreign = {slot for start in taken for slot in range(start, ends[start])}
    return [item for slot, item in enumerate(items) if slot not in foreign]


def claimed_items(items: list[Item], shown: list[Item], parent: SessionRecords) -> list[Item]:
    """A second transcript without the turns that both the session's own transcript and its rows lack.

    Whose those are is not known, so they become facts and not prompts.
    """
    stored = [turn.prompt for turn in parent.turns if turn.store == Store.SESSION_STORE and turn.prompt]
    if not stored:
        return items
    known = [*stored, *(item.text for item in shown), *(unaddressed(item.text) for item in shown)]
    starts = {text.strip()[:_COMPARED] for text in known}
    claimed, foreign = [], False
    for item in items:
        if item.kind in (ItemKind.PROMPT, ItemKind.INJECTED):
            foreign = item.kind is ItemKind.PROMPT and item.text.strip()[:_COMPARED] not in starts
        if not foreign:
            claimed.append(item)
        elif item.kind in (ItemKind.PROMPT, ItemKind.REPLY):
            parent.add(
                Fact(
                    Topic.CONTRADICTIONS,
                    f"{item.kind.value} that may be a fork's",
                    item.text,
                    item.origins,
                    session_id=parent.session_id,
                    fields=((INNOCENT_EXPLANATION, _UNCLAIMED),),
                    time=item.time,
                    time_meaning=item.time_meaning,
                    explanation=_UNCLAIMED,
                )
            )
    return claimed


def note_unclaimed(conversation: Conversation, turns: list[Turn]) -> None:
    """The same where the second transcript is all that is left, so that one row fewer does not settle it."""
    if any(turn.store == Store.SESSION_STORE and turn.prompt for turn in turns):
        for entry in conversation.entries:
            if entry.item.kind is ItemKind.PROMPT and not entry.changed:
                entry.change(note="; ".join(filter(None, (entry.item.note, _NOT_IN_ROWS))))
