"""Which places of a secret, and which problems, are the same in several copies of a home. Nothing here is masked."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from contrail.index.reader import Index
from contrail.index.schema import NO_SESSION, Occurrence, StoredProblem
from contrail.model.times import TimeRelation
from contrail.query.home_copies.homes import HomeCopy
from contrail.query.home_copies.identity import FILE_TIMES
from contrail.query.views import CopyView, Ref, RefKind


class _Thing(NamedTuple):
    number: int
    filed_as: tuple[Hashable, ...]
    looks_for: tuple[Hashable, ...]
    """As many for every thing, from the surest sign that two are one. None finds nothing."""


_Copies = defaultdict[tuple[int, ...], list[_Thing]]
"""By rank. The lowest counts."""


def repeated_places(
    occurrences: Sequence[tuple[int, Occurrence]],
    homes: Mapping[Ref, HomeCopy],
    views: Mapping[Ref, CopyView],
    counted_as: Mapping[Ref, Ref],
) -> dict[int, int]:
    """For the position of each that another copy has too, that of the one which counts."""
    alike: defaultdict[Hashable, _Copies] = defaultdict(lambda: defaultdict(list))
    for at, (source, one) in enumerate(occurrences):
        if view := views.get(ref := Ref(RefKind.HOME, source, one.home)):
            home, time = homes[ref], None if one.time_meaning in FILE_TIMES else one.time
            session = home.index.sessions[one.session].session.id if one.session != NO_SESSION else None
            file = home.files.get(one.origins[0].file)
            record = file and file.read_by, time
            # A message that is rebuilt from another store has only a bound for its time.
            is_dated = time is not None and one.time_meaning.relation is TimeRelation.AT
            thing = _Thing(at, (record, is_dated), (record, not is_dated if session else None))
            rank = Ref(RefKind.SESSION, source, one.session) in counted_as, -view.number
            alike[view.latest, session, one.place][rank].append(thing)
    return {repeat: counted for copies in alike.values() for repeat, counted in _repeats(copies)}


def repeated_problems(
    indexes: Iterable[Index], homes: Mapping[Ref, HomeCopy], views: Mapping[Ref, CopyView]
) -> dict[Ref, Ref]:
    """A source's own problems repeat those of another that has copies of the same homes."""
    alike: defaultdict[Hashable, _Copies] = defaultdict(lambda: defaultdict(list))
    refs: list[Ref] = []
    for index in indexes:
        own = frozenset(views[ref].latest if ref in views else ref for ref in homes if ref.source == index.source)
        for number, stored in enumerate(index.summary.problems if own else ()):
            view = views.get(home := Ref(RefKind.HOME, index.source, stored.home))
            if view or not stored.home:
                name = (_name(stored, index, homes.get(home)),)
                copies = alike[view.latest if view else own]
                copies[(-view.number if view else -index.source,)].append(_Thing(len(refs), name, name))
                refs.append(Ref(RefKind.PROBLEM, index.source, number))
    return {refs[repeat]: refs[counted] for copies in alike.values() for repeat, counted in _repeats(copies)}


def _name(stored: StoredProblem, index: Index, home: HomeCopy | None) -> Hashable:
    """Without the path of its home or the name of its source, which differ between copies."""
    problem, origin = stored.problem, stored.problem.origin
    path = home.home.path if home else PurePath(index.summary.path).name
    file = home and home.files.get(origin.file)
    place = (file.file.area, file.file.name) if file else origin.file.removeprefix(path).lstrip("/")
    return problem.kind, place, origin.offset, problem.message.replace(f"{path}/", "") if path else problem.message


def _repeats(copies: _Copies) -> Iterable[tuple[int, int]]:
    """Each thing that a copy of lower rank has too, with that. No two of one copy are the same."""
    counted: list[_Thing] = []
    found: dict[int, int] = {}
    for _, things in sorted(copies.items()):
        taken: set[int] = set()
        for way in range(len(things[0].looks_for)):
            waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
            for one in counted:
                if one.number not in taken:
                    waiting[one.filed_as[way]].append(one.number)
            for one in things:
                if one.number not in found and (same := waiting.get(one.looks_for[way])):
                    found[one.number] = same.popleft()
                    taken.add(found[one.number])
        counted += (one for one in things if one.number not in found)
    return found.items()
