"""Pairs the items of two copies of a transcript, in time that grows with their number. Nothing here is masked."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from datetime import datetime
from typing import NamedTuple

from contrail.index.items import get_item
from contrail.index.schema import StoredSession
from contrail.model.roles import Role
from contrail.model.session import State
from contrail.model.transcript import ItemKind, Outcome
from contrail.query.home_copies.homes import HomeCopy

_NOT_LOGGED = (ItemKind.CHECKPOINT, ItemKind.FRAGMENT)
"""These come and go while the log is left alone."""
_OPENING = 60
"""How much of a text is enough to know it by, in a store that cuts it."""


class Transcript(NamedTuple):
    home: HomeCopy
    stored: StoredSession


class Traits(NamedTuple):
    """What is kept of an item while it is compared. Texts are hashes, so that a transcript of any size fits."""

    position: int
    kind: ItemKind
    id: str | None
    time: datetime | None
    text: int
    words: int
    opening: int
    rest: tuple[Hashable, ...]
    """One for each of `ASPECTS` after the first two."""
    rebuilt: bool
    unfinished: bool
    """A call without a result, or the notice that ends a response which was still being written."""
    removed: bool
    own: bool


ASPECTS = ("words", "time", "arguments", "output", "outcome", "attachments", "standing in the conversation")


class Pair(NamedTuple):
    """An item that is not the same in both copies, by its position in each."""

    kind: ItemKind
    before: int | None
    after: int | None
    aspects: tuple[str, ...] = ()
    left_log: bool = False
    """The second copy has it only in another store."""
    ordinary: bool = False
    """Going on with a session does this: it comes after the first copy ends, has since ended, or was rewound."""
    follows: int = -1
    """For one that is gone: the position in the second copy after which it would stand."""
    other_words: bool = False
    """More differs than its time or its standing."""


def differing_items(before: Transcript, after: Transcript, *, own_only: bool = True) -> list[Pair]:
    """What is gone or altered, then what is new. Without `own_only`, what was taken from a shadow copy counts too."""
    if _is_unchanged(before, after):
        return []
    old, new = ([one for one in _traits(side) if one.own or not own_only] for side in (before, after))
    paired: dict[int, Traits] = {}
    for key in _KEYS:
        waiting: defaultdict[Hashable, deque[Traits]] = defaultdict(deque)
        taken = {one.position for one in paired.values()}
        for one in new:
            if one.position not in taken and (name := key(one)):
                waiting[name].append(one)
        for one in old if waiting else ():
            same = None if one.position in paired else waiting.get(key(one))
            if same and (key is not _by_opening or one.rebuilt or same[0].rebuilt):
                paired[one.position] = same.popleft()
    taken = {one.position for one in paired.values()}
    # Where a log was edited, another store's copy of the old words is an item of its own, and no further difference.
    in_old, in_new = ({_by_opening(one) for one in side if not one.rebuilt} for side in (old, new))
    old = [one for one in old if one.position in paired or not (one.rebuilt and _by_opening(one) in in_new)]
    new = [one for one in new if not (one.rebuilt and _by_opening(one) in in_old)]
    unsettled = _in_unfinished_responses(old)
    pairs = filter(None, (_compared(one, paired.get(one.position)) for one in old))
    found = [pair._replace(ordinary=True) if pair.before in unsettled else pair for pair in pairs]
    places = dict(_places_of_gone(old, new, paired))
    found = [pair._replace(follows=places[pair.before]) if pair.before in places else pair for pair in found]
    settled = [one for one in old if not (one.rebuilt or one.kind in _NOT_LOGGED or one.position in unsettled)]
    last = max((paired[one.position].position for one in settled if one.position in paired), default=-1)
    end = max((one.time for one in settled if one.time), default=None)
    for one in new:
        if one.position not in taken:  # What is rebuilt from another store is put in wherever it belongs.
            is_later = one.position > last or bool(one.time and end and one.time >= end)
            ordinary = is_later or one.rebuilt or one.kind in _NOT_LOGGED
            found.append(Pair(one.kind, None, one.position, ordinary=ordinary))
    return found


def _places_of_gone(old: list[Traits], new: list[Traits], paired: dict[int, Traits]) -> Iterator[tuple[int, int]]:
    """After the item that it followed, and after those that only the second copy has there, unless they are later."""
    taken = {one.position for one in paired.values()}
    own = {one.position: one.time for one in new if one.position not in taken}
    at = -1
    for one in old:
        if one.position in paired:
            at = paired[one.position].position
            continue
        while one.time and at + 1 in own and (own[at + 1] or one.time) <= one.time:
            del own[(at := at + 1)]
        yield one.position, at


def _in_unfinished_responses(items: list[Traits]) -> set[int]:
    """The program rewrites these as it goes on."""
    positions: set[int] = set()
    start = 0
    for one in items:
        if one.kind is ItemKind.PROMPT:
            start = one.position + 1
        elif one.unfinished and one.kind is ItemKind.NOTICE:
            positions.update(range(start, one.position + 1))
            start = one.position + 1
    return positions


def _by_opening(one: Traits) -> Hashable:
    return one.kind, one.opening


_KEYS: tuple[Callable[[Traits], Hashable], ...] = (
    lambda one: one.id and (one.kind, one.id, one.words),
    lambda one: one.id and (one.kind, one.id),
    lambda one: (one.kind, one.time, one.words),
    lambda one: one.time and not one.rebuilt and (one.kind, one.time),
    lambda one: (one.kind, one.words),
    _by_opening,
)
"""From the surest sign that two items are one, to the least sure."""


def _compared(old: Traits, new: Traits | None) -> Pair | None:
    if new is None:
        return Pair(old.kind, old.position, None, ordinary=old.rebuilt or old.kind in _NOT_LOGGED)
    if old.rebuilt != new.rebuilt:  # Another store has its own time for it, and may have cut it.
        left = Pair(old.kind, old.position, new.position, left_log=True, other_words=old.text != new.text)
        return left if new.rebuilt else None
    values = zip(ASPECTS, (old.words, old.time, *old.rest), (new.words, new.time, *new.rest), strict=True)
    if aspects := tuple(name for name, first, second in values if first != second):
        other_words = not {ASPECTS[1], ASPECTS[-1]}.issuperset(aspects)
        rewound = new.removed and aspects == ASPECTS[-1:]
        ordinary = rewound or (old.text == new.text and (old.unfinished or old.kind in _NOT_LOGGED))
        return Pair(old.kind, old.position, new.position, aspects, ordinary=ordinary, other_words=other_words)
    return None


def _traits(side: Transcript) -> Iterator[Traits]:
    index = side.home.index
    layout = index.layout(side.stored.key)
    for position, (pointer, texts) in enumerate(zip(layout.pointers, layout.texts, strict=True)):
        item = get_item(index.shards, pointer, texts)
        call = item.call
        rest = (
            call and hash((call.tool, repr(call.arguments))),
            call and hash((call.output, call.diff, call.refusal)),
            call and (call.outcome, call.exit_code),
            hash(item.attachments),
            item.removal is None,
        )
        yield Traits(
            position,
            item.kind,
            (call and call.id) or item.event_id,
            item.time,
            text=hash(item.text),
            words=hash((item.text, item.label, item.sent)),
            opening=hash(" ".join(item.text[: 4 * _OPENING].split())[:_OPENING]),
            rest=rest,
            rebuilt=item.provenance is not None,
            unfinished=call.outcome is Outcome.UNFINISHED if call else item.role is Role.UNFINISHED,
            removed=item.removed,
            own=side.home.holds(item.origins),
        )


def _is_unchanged(before: Transcript, after: Transcript) -> bool:
    """Most transcripts are: they come from files with the same hash, and the other stores have added the same."""
    sides = before, after
    if any(side.stored.session.state is not State.PRESENT for side in sides):
        return False
    first, second = (side.home.index.layout(side.stored.key) for side in sides)
    if first.codes != second.codes or not first.codes:
        return first.codes == second.codes
    hashes = list(map(_file_hashes, sides))
    return hashes[0] == hashes[1] and all(hashes[0]) and _texts(before) == _texts(after)


def _file_hashes(side: Transcript) -> set[str | None]:
    ends = (side.home.index.item(side.stored.key, position) for position in (0, -1))
    return {side.home.file_hashes.get(item.origins[0].file) for item in ends}


def _texts(side: Transcript) -> list[int]:
    return [hash(side.home.index.shards.block(extent)) for extent in side.stored.extents]
