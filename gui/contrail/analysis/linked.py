"""Joins two transcripts that a record names as one chat: an editor's own, and the language server's.

The editor's is kept, since it has titles, models and attachments. The server's gives times and arguments.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from contrail.analysis.merging import Merge
from contrail.model.basis import Basis
from contrail.model.origin import distinct
from contrail.model.transcript import Item, ItemKind, Outcome
from contrail.scratch import Appendable, Groups

_TRIED = 200
"""Of the turns with one prompt, so many are compared by their times."""


class _Turn(NamedTuple):
    slots: range
    prompt: int | None
    """The hash of its words."""
    removed: bool
    time: datetime | None
    time_is_bound: bool


def merge_linked(merge: Merge, other: Sequence[Item]) -> None:
    """What only one of them has is kept, and is not called removed for that: either can begin late or end early."""
    turns: MutableMapping[int, _Turn] = merge.scratch.mapping()
    asked: Groups[int | None, int] = merge.scratch.groups()
    for at, turn in enumerate(_turns(merge.log)):
        turns[at] = turn
        if turn.prompt is not None:
            asked.add(turn.prompt, at, (at, 0))
    own, number, after = lru_cache(2 * _TRIED)(turns.__getitem__), len(turns), -1
    lacking: Appendable[tuple[int, range]] = merge.scratch.appendable()
    for turn in _turns(other):
        if fitting := [at for at in islice(asked.of(turn.prompt), _TRIED) if own(at).removed or not turn.removed]:
            after = min(fitting, key=lambda at: _distance(own(at), turn))
            asked.remove(turn.prompt, (after, 0))
            _merge_turn(merge, own(after).slots, map(other.__getitem__, turn.slots))
            continue
        while turn.time and after + 1 < number and (own(after + 1).time or turn.time) < turn.time:
            after += 1
        lacking.append((own(after).slots[-1] if after >= 0 else -1, turn.slots))
    for slot, slots in lacking:
        merge.add(slot, map(other.__getitem__, slots))


def _turns(items: Sequence[Item]) -> Iterator[_Turn]:
    turn = None
    for slot, item in enumerate(items):
        if (is_prompt := item.kind is ItemKind.PROMPT) or not slot:
            if turn:
                yield turn._replace(slots=range(turn.slots.start, slot))
            prompt = hash(item.text.strip()) if is_prompt else None
            turn = _Turn(range(slot, len(items)), prompt, item.removed, item.time, item.time_is_bound)
    if turn:
        yield turn


def _distance(own: _Turn, other: _Turn) -> tuple[bool, float]:
    dated = own.time and other.time and not other.time_is_bound and abs((own.time - other.time).total_seconds())
    return own.removed != other.removed, dated or 0


def _key(item: Item) -> object:
    return item.call.id if item.call and item.call.id else (item.kind, "".join(item.text.split()))


def _merge_turn(merge: Merge, turn: range, other: Iterable[Item]) -> None:
    own = {slot: merge[slot] for slot in turn}
    slots: defaultdict[object, list[int]] = defaultdict(list)
    for slot in reversed(turn):
        slots[_key(own[slot])].append(slot)
    replies = [slot for slot, item in own.items() if item.kind is ItemKind.REPLY]
    whole_reply = ItemKind.REPLY, "".join("".join(own[slot].text.split()) for slot in replies)
    after = turn[0]
    for item in other:
        if same := slots.get(_key(item)):
            after = same.pop()
            merge[after], displaced = _joined(merge[after], item)
            merge.add(after, displaced)
        elif replies and _key(item) == whole_reply:  # An editor hands an earlier turn over as one text.
            for after in replies:
                merge[after] = replace(merge[after], origins=distinct((*merge[after].origins, *item.origins)))
        else:
            merge.add(after, [replace(item, removal=item.removal or own[turn[0]].removal)])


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
