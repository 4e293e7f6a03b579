"""Joins a copy of a transcript from a disk image's free space, or from a shadow copy, to the one that is shown."""

from collections.abc import Collection, Hashable, Iterable, Sequence

from msgspec import structs

from contrail.analysis.merging import Merge
from contrail.model.basis import Basis
from contrail.model.origin import distinct
from contrail.model.roles import Role
from contrail.model.transcript import Item, ItemKind, Outcome, Removal
from contrail.scratch import Groups

_LOST = Removal(Basis.INFERRED, "no longer in the transcript", "an earlier copy of it has this")
_REWORDED = Removal(Basis.INFERRED, "the transcript now has other words here", "an earlier copy of it has these")
_GROWING = (ItemKind.REPLY, ItemKind.REASONING, ItemKind.SUBAGENT_REPLY)
_NEAR = 50


def merge_recovered(
    merge: Merge, merged: Collection[str], copy: Iterable[Item], *, whole: bool, grows: bool = False
) -> list[Item]:
    """Gives the broken lines that are left out.

    `merged` are the log's events that are part of another's item. What a `whole` log lacks was removed from it.
    In a store that `grows`, a reply is saved while it is written, so its start is no other message.
    """
    log, take = merge.log, merge.slots_by(_key)
    kinds: Groups[str | None, ItemKind] = merge.scratch.groups()
    for item in (item for item in log if item.event_id):
        kinds.add(item.event_id, item.kind)
    left_out, after = [], -1
    holes: list[Item] = []
    for item in copy:
        if item.role is Role.HOLE or item.kind is ItemKind.FRAGMENT:
            holes.append(item)
            continue
        reworded = whole and not (item.partial or item.call) and item.kind in kinds.of(item.event_id)
        is_new = item.event_id not in kinds and item.event_id not in merged
        if (same := take(_key(item))) is not None:
            after = same
            merge[after] = _fuller(merge[after], item, whole)
        elif grows and (grown := _grown(log, after, item, either=not whole)) is not None:
            merge[after := grown] = max(merge[grown], item, key=lambda one: len(one.text))
        elif (item.kind is not ItemKind.BOOKKEEPING or item.text) and (reworded or is_new):
            while item.time and after + 1 < len(log) and (log[after + 1].time or item.time) <= item.time:
                after += 1
            removal = item.removal or ((_REWORDED if reworded else _LOST) if whole else None)
            if not whole:
                merge.add(after, holes)
                holes = []
            merge.add(after, [structs.replace(item, removal=removal)])
        left_out += holes
        holes = []
    return [item for item in (*left_out, *holes) if item.kind is ItemKind.FRAGMENT]


def _grown(log: Sequence[Item], after: int, item: Item, *, either: bool) -> int | None:
    """The slot, soon after another, of a reply that begins with this one or, with `either`, that this begins with."""
    for slot in range(after + 1, min(after + _NEAR, len(log))) if item.kind in _GROWING else ():
        one = log[slot]
        alike = one.text.startswith(item.text) or (either and item.text.startswith(one.text))
        if one.kind is ItemKind.PROMPT:
            break
        if alike and (one.kind, one.event_id) == (item.kind, item.event_id):
            return slot
    return None


def _key(item: Item) -> Hashable:
    return (item.kind, item.call.id) if item.call and item.call.id else (item.event_id, item.kind, item.text)


def _fuller(logged: Item, copied: Item, whole: bool) -> Item:
    ended = copied.call and copied.call.outcome is not Outcome.UNFINISHED
    better = not whole and logged.call and logged.call.outcome is Outcome.UNFINISHED and ended
    first, second = (copied, logged) if better else (logged, copied)
    return structs.replace(first, origins=distinct((*first.origins, *second.origins)))
