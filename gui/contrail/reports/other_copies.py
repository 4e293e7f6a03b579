"""Puts the items that only other copies of a home have at their places in a transcript."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import groupby

from msgspec.structs import replace

from contrail.model.transcript import ItemKind
from contrail.query import Contents, taken_by
from contrail.query.views import ItemView, OtherCopyItem, Ref

Placed = tuple[OtherCopyItem, ItemView]


def placed_items(
    contents: Contents,
    others: list[OtherCopyItem],
    hidden: frozenset[ItemKind],
    limit: int | None,
    in_period: Callable[[datetime | None], bool],
) -> Iterator[Placed]:
    """In the order of their places, each marked with its copy."""

    def of(copy: Ref, every: list[OtherCopyItem]) -> Iterator[Placed]:
        home = contents.session(copy).home
        own = sorted((one for one in every if contents.kind_of(one.ref) not in hidden), key=lambda one: one.position)
        for one, view in zip(own, contents.items(copy, (one.ref.position for one in own), limit), strict=True):
            if in_period(view.item.time):
                yield one, replace(view, number=None, copy=home)

    copies = groupby(others, lambda one: one.ref.session)
    return heapq.merge(*(of(copy, list(every)) for copy, every in copies), key=_position)


def merged(contents: Contents, own: Iterable[ItemView], others: Iterable[Placed]) -> Iterator[ItemView]:
    """An item that another copy has in other words carries those as its versions."""
    placed = ((OtherCopyItem(view.ref, view.ref.position, is_version=False), view) for view in own)
    for _, group in groupby(heapq.merge(placed, others, key=_position), _position):
        pairs = list(group)
        versions = tuple(view for place, view in pairs if place.is_version)
        for view in (view for place, view in pairs if not place.is_version):
            # One version of a withheld thing would give away the other.
            yield view if view.copy or taken_by(contents, view.ref) else replace(view, versions=versions)


def _position(pair: Placed) -> int:
    return pair[0].position
