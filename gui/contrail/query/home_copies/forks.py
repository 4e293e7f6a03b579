"""A fork counts the turns that it copied, if its parent left no trace in its home. Another copy may count them too."""

from collections.abc import Hashable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from contrail.analysis.actions import describe
from contrail.model.item_counts import ItemCounts
from contrail.model.session import Session
from contrail.model.transcript import Item
from contrail.query.home_copies.deletions import best_copy
from contrail.query.home_copies.homes import HomeCopy
from contrail.query.views import Ref


class Recount(Struct):
    """What the whole case counts under another session."""

    start: int
    """The position after the last such item."""
    positions: set[int]
    counts: ItemCounts

    def of(self, session: Session) -> Session:
        return replace(
            session,
            counted_from=self.start,
            prompts=session.prompts - self.counts.prompts,
            removed_prompts=session.removed_prompts - self.counts.removed_prompts,
            tool_calls=session.tool_calls - self.counts.tool_calls,
            commands=session.commands - self.counts.commands,
            refusals=session.refusals - self.counts.refusals,
        )


def recounts(having: dict[str, list[HomeCopy]]) -> Iterator[tuple[Ref, Recount]]:
    """`having` gives the copies that have each session."""
    forks: dict[str, list[tuple[HomeCopy, str]]] = {}
    for id_, homes in having.items():
        best = best_copy(id_, homes)
        session = best.sessions[id_].session
        # A log that is cut short no longer says that it is a fork's.
        fullest = max((home.sessions[id_].session for home in homes), key=lambda one: one.inherited)
        if fullest.forked_from and fullest.inherited and not session.counted_from:
            forks.setdefault(fullest.forked_from, []).append((best, id_))
    for parent, own in forks.items():
        if len(own) > 1 or parent in having:
            seen = {name for home in having.get(parent, ()) for item in _items(home, parent) for name in _names(item)}
            for home, id_ in own:
                session = home.sessions[id_].session
                copied = list(_items(home, id_, session.inherited or None))
                if repeated := [at for at, item in enumerate(copied) if not seen.isdisjoint(_names(item))]:
                    yield home.ref_of(home.sessions[id_]), _recount(copied, repeated, session)
                seen.update(name for item in copied for name in _names(item))


def _items(home: HomeCopy, id_: str, end: int | None = None) -> Iterator[Item]:
    key = home.sessions[id_].key
    return (home.index.item(key, at) for at in range(len(home.index.layout(key).codes))[:end])


def _names(item: Item) -> Iterator[Hashable]:
    """An editor gives a fork's turns new ids."""
    if item.checkpoint is None:
        yield hash((item.kind, item.text, item.time))
        if id_ := (item.call and item.call.id) or item.event_id:
            yield hash((item.kind, id_, item.text))


def _recount(copied: Sequence[Item], repeated: list[int], session: Session) -> Recount:
    found = Recount(repeated[-1] + 1, set(repeated), ItemCounts())
    for item in copied[: found.start]:
        found.counts.add(item, describe(item.call, session.cwd) if item.call else None)
    return found
