"""Joins telemetry to a transcript that has no times. Only a shared id ties the two."""

from collections.abc import Hashable, Iterable, Iterator
from functools import partial

from msgspec import structs

from contrail.analysis.merging import Merge
from contrail.model.origin import distinct
from contrail.model.transcript import Item, ItemKind, Outcome

_ONLY_TRACED = "Only the traces have this call, so its place in the chat is approximate."
_ENDED_IN_TRACE = "Only the traces have the end of this call."


def merge_telemetry(merge: Merge, traced: Iterable[Item]) -> Iterator[Item]:
    """Adds times, and the calls that the log lacks. Gives the other items of the telemetry as it goes."""
    take, after = merge.slots_by(_key), len(merge.log) - 1
    for item in traced:
        if item.call and item.call.id and (same := take(_key(item))) is not None:
            after = same
            merge[after] = _dated_call(merge[after], item)
        elif item.call:
            merge.add(after, [structs.replace(item, note=_noted(_ONLY_TRACED, item))])
        elif item.event_id and (prompts := list(iter(partial(take, item.event_id), None))):
            after = prompts[0]
            merge[after] = _dated(merge[after], structs.replace(item, time_meaning=item.time_meaning.as_upper_bound()))
        elif item.kind is ItemKind.NOTICE and item.event_id:
            after = len(merge.log) - 1  # A request that the log lacks.
        elif item.text:
            yield item


def _noted(words: str, traced: Item) -> str:
    return f"{words.removesuffix('.')}; {traced.note}" if traced.note else words


def _key(item: Item) -> Hashable:
    if item.call:
        return item.call.id, item.call.tool
    return item.event_id if item.kind is ItemKind.PROMPT else None


def _dated(item: Item, traced: Item) -> Item:
    item = structs.replace(item, origins=distinct((*item.origins, *traced.origins)))
    if item.time or not traced.time:
        return item
    return structs.replace(item, time=traced.time, time_meaning=traced.time_meaning)


def _dated_call(item: Item, traced: Item) -> Item:
    own, other = item.call, traced.call
    if own and other and own.outcome is Outcome.UNFINISHED and other.outcome is not Outcome.UNFINISHED:
        call = structs.replace(other, approved=own.approved, decision=other.decision or own.decision)
        item = structs.replace(item, call=call, note=_noted(_ENDED_IN_TRACE, traced), partial=traced.partial)
    return _dated(item, traced)
