"""Joins two transcripts that a record names as one chat: an editor's own, and the language server's.

The editor's is kept, since it has titles, models and attachments. The server's gives times and arguments.
"""

from collections import defaultdict
from itertools import islice

from msgspec.structs import replace

from contrail.model.basis import Basis
from contrail.model.origin import distinct
from contrail.model.transcript import Item, ItemKind, Outcome

_TRIED = 200
"""Of the turns with one prompt, so many are compared by their times."""
_Turn = list[Item]


def with_linked(own: list[Item], other: list[Item]) -> list[Item]:
    """What only one of them has is kept, and is not called removed for that: either can begin late or end early."""
    turns = _turns(own)
    asked: defaultdict[str, dict[int, None]] = defaultdict(dict)
    for at, turn in enumerate(turns):
        if turn[0].kind is ItemKind.PROMPT:
            asked[turn[0].text.strip()][at] = None
    lacking: defaultdict[int, list[Item]] = defaultdict(list)
    after = -1
    for turn in _turns(other):
        first = turn[0]
        alike = asked[first.text.strip()] if first.kind is ItemKind.PROMPT else {}
        fitting = [at for at in islice(alike, _TRIED) if turns[at][0].removed or not first.removed]
        if fitting:
            after = min(fitting, key=lambda at: _distance(turns[at][0], first))
            del alike[after]
            turns[after] = _joined_turn(turns[after], turn)
            continue
        while first.time and after + 1 < len(turns) and (turns[after + 1][0].time or first.time) < first.time:
            after += 1
        lacking[after] += turn
    return lacking[-1] + [item for at, turn in enumerate(turns) for item in (*turn, *lacking.get(at, ()))]


def _turns(items: list[Item]) -> list[_Turn]:
    turns: list[_Turn] = []
    for item in items:
        if item.kind is ItemKind.PROMPT or not turns:
            turns.append([])
        turns[-1].append(item)
    return turns


def _distance(own: Item, other: Item) -> tuple[bool, float]:
    dated = own.time and other.time and not other.time_is_bound and abs((own.time - other.time).total_seconds())
    return own.removed != other.removed, dated or 0


def _key(item: Item) -> object:
    return item.call.id if item.call and item.call.id else (item.kind, "".join(item.text.split()))


def _joined_turn(own: _Turn, other: _Turn) -> _Turn:
    slots: defaultdict[object, list[int]] = defaultdict(list)
    for at in reversed(range(len(own))):
        slots[_key(own[at])].append(at)
    replies = [at for at, item in enumerate(own) if item.kind is ItemKind.REPLY]
    whole_reply = ItemKind.REPLY, "".join("".join(own[at].text.split()) for at in replies)
    lacking: defaultdict[int, list[Item]] = defaultdict(list)
    after = 0
    for item in other:
        if same := slots.get(_key(item)):
            after = same.pop()
            own[after], displaced = _joined(own[after], item)
            lacking[after] += displaced
        elif replies and _key(item) == whole_reply:  # An editor hands an earlier turn over as one text.
            for after in replies:
                own[after] = replace(own[after], origins=distinct((*own[after].origins, *item.origins)))
        else:
            lacking[after].append(replace(item, removal=item.removal or own[0].removal))
    return [item for at, one in enumerate(own) for item in (one, *lacking.get(at, ()))]


def _joined(own: Item, other: Item) -> tuple[Item, list[Item]]:
    """The item with both origins, and any result of the editor's that it does not show."""
    item = replace(own, origins=distinct((*own.origins, *other.origins)), sent=other.sent or own.sent)
    if own.kind is not ItemKind.PROMPT and other.time and not other.time_is_bound:
        item = replace(item, time=other.time, time_meaning=other.time_meaning)
    if not (own.call and other.call):
        return item, []
    call = own.call
    if other.call.arguments is not None:
        call, item = replace(call, arguments=other.call.arguments), replace(item, text=other.text or own.text)
    if call.outcome is Outcome.UNFINISHED or other.call.outcome_basis is Basis.RECORDED:
        differs = Outcome.UNFINISHED is not call.outcome is not other.call.outcome
        if other.call.outcome is not Outcome.UNFINISHED:
            note = f"the editor's own record says that it {call.outcome}" if differs else other.note
            call = replace(call, outcome=other.call.outcome, outcome_basis=other.call.outcome_basis)
            call, item = replace(call, written=other.call.written), replace(item, note=note)
        call = replace(call, stopped=other.call.stopped)
    result = own.call.output or ""
    item = replace(item, call=replace(call, output=other.call.output or own.call.output))
    if not other.call.output or result in other.call.output:
        return item, []
    return item, [
        replace(own, kind=ItemKind.BOOKKEEPING, label="Result in the editor's record", text=result, call=None)
    ]
