"""Counts each thing once, in a case that holds several copies of a home. Nothing here is masked.

A session counts in the latest copy that has the most of it. Of its other copies, and of an earlier home's own
records, only what the counted ones lack is listed.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property
from itertools import pairwise
from pathlib import PurePath

from msgspec import Struct, field
from msgspec.structs import replace

from contrail.index.reader import Index
from contrail.index.schema import NO_SESSION, Listed, Occurrence
from contrail.model.copies import HomeDecision
from contrail.model.records import Fact, Text, Topic, WebEntry
from contrail.model.session import Session
from contrail.query.home_copies.deletions import best_copy, with_loss
from contrail.query.home_copies.forks import Recount, recounts
from contrail.query.home_copies.homes import HomeCopy, Succession, home_copies, same_homes, succession
from contrail.query.home_copies.items import Pair, Transcript, differing_items
from contrail.query.home_copies.places import repeated_places, repeated_problems
from contrail.query.views import CopyView, OtherCopyItem, Ref, RefKind


class Unrepeated(Struct):
    """What only an uncounted copy has, or only the uncounted part of a fork."""

    items: dict[Ref, set[int]] = field(default_factory=dict)
    """Their positions, by session."""
    reworded: dict[Ref, set[int]] = field(default_factory=dict)
    """Other versions of items that are counted."""
    pointers: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By source: those of `items`, and of other records."""
    placed: defaultdict[Ref, list[OtherCopyItem]] = field(default_factory=lambda: defaultdict(list))
    """By counted session: what its transcript lacks."""


class Copies:
    def __init__(self, indexes: Sequence[Index], decisions: Sequence[HomeDecision] = ()) -> None:
        self.originals = {index.source: index for index in indexes}
        """As each source alone shows its sessions."""
        self.homes = home_copies(indexes) if sum(len(index.summary.homes) for index in indexes) > 1 else {}
        named = {home.name: home for home in self.homes.values()}
        self.decisions = {
            (named[one.homes[0]], named[one.homes[1]]): one for one in decisions if named.keys() >= set(one.homes)
        }
        """Those whose homes are both here."""
        self.groups = same_homes(list(self.homes.values()), self.decisions)
        self.successions: list[Succession] = []
        self.views: dict[Ref, CopyView] = {}
        self.counted_as: dict[Ref, Ref] = {}
        """For each session that is not counted, the copy of it that is."""
        self.recounts: dict[Ref, Recount] = {}
        """For each counted fork whose copied turns another session counts."""
        self._shown: dict[Ref, Session] = {}
        self._lock = threading.Lock()
        self._unrepeated: Unrepeated | None = None
        self._conditions: dict[int, str] = {}
        self.differing = cache(self._differing)
        """Given two homes and the id of a session that both have."""
        for group in self.groups:
            self._take(group)

    def shown(self, index: Index) -> Index:
        """With what the other copies show of its sessions. It shares the index's open files."""
        if not (own := {ref.id: one for ref, one in self._shown.items() if ref.source == index.source}):
            return index
        changed = copy(index)
        changed.sessions = index.sessions | {key: replace(index.sessions[key], session=own[key]) for key in own}
        return changed

    def name(self, home: HomeCopy) -> str:
        """Its source and its date, as in "laptop.zip, collected 2026-10-14"."""
        names = [PurePath(index.summary.path).name for index in self.originals.values()]
        source = PurePath(home.index.summary.path).name
        source = f"source {home.ref.source}" if names.count(source) > 1 else source
        if home.home.in_shadow_copy:
            return ", ".join([source] * (len(names) > 1) + [home.home.label])
        time, words = (home.home.copied, "collected") if home.home.copied else (home.last_record, "last used")
        return ", ".join(filter(None, (source, home.home.label, f"{words} {time.date()}" if time else "")))

    def condition(self, source: int) -> str:
        """For the rows of a source's lists that count. It reads the copies the first time, which takes a while."""
        homes = [ref.id for ref, view in self.views.items() if ref.source == source and not view.is_latest]
        if source not in self._conditions:
            keys = [ref.id for ref in self.counted_as if ref.source == source]
            repeated = f"session IN ({_listed(keys)}) OR (session = {NO_SESSION} AND home IN ({_listed(homes)}))"
            if copied := [
                pointer
                for ref, recount in self.recounts.items()
                if ref.source == source
                for pointer in map(self.originals[source].layout(ref.id).pointers.__getitem__, recount.positions)
            ]:
                repeated += f" OR pointer IN ({_listed(copied)})"
            self._conditions[source] = (
                f"(NOT ({repeated}) OR pointer IN ({_listed(self.unrepeated.pointers[source])}))"
                if keys or homes or copied
                else ""
            )
        return self._conditions[source]

    def repeated_places(self, occurrences: Sequence[tuple[int, Occurrence]]) -> dict[int, int]:
        """Of a secret: for the position of each that another copy has too, that of the one which counts."""
        return repeated_places(occurrences, self.homes, self.views, self.counted_as) if self.groups else {}

    @cached_property
    def repeated_problems(self) -> dict[Ref, Ref]:
        """For each that another copy has too, the one that counts."""
        return repeated_problems(self.originals.values(), self.homes, self.views) if self.groups else {}

    @property
    def unrepeated(self) -> Unrepeated:
        with self._lock:  # Several panes ask at once.
            if self._unrepeated is None:
                found = Unrepeated()
                for group in self.groups:
                    self._find_items(group, found)
                    self._find_records(group, found)
                for ref, recount in self.recounts.items():
                    if own := set(range(recount.start)) - recount.positions:
                        found.items[ref] = own
                self._unrepeated = found
            return self._unrepeated

    def _take(self, group: list[HomeCopy]) -> None:
        steps = [succession(*pair) for pair in pairwise(group)]
        self.successions += steps
        self.views |= {
            home.ref: CopyView(self.name(home), group[-1].ref, number, len(group))
            for number, home in enumerate(group, 1)
        }
        self.recounts.update(recounts(_by_session(group)))
        for id_, having in _by_session(group).items():
            best = best_copy(id_, having)
            counted = best.ref_of(best.sessions[id_])
            self.counted_as |= {home.ref_of(home.sessions[id_]): counted for home in having if home is not best}
            lost = with_loss(id_, group, [step.order for step in steps], self.name)
            self._shown |= {home.ref_of(home.sessions[id_]): session for home, session in lost.items()}

    def _differing(self, before: HomeCopy, after: HomeCopy, id_: str) -> list[Pair]:
        return differing_items(Transcript(before, before.sessions[id_]), Transcript(after, after.sessions[id_]))

    def _find_items(self, group: list[HomeCopy], found: Unrepeated) -> None:
        for id_, having in _by_session(group).items():
            seen = [best_copy(id_, having)]
            for home in (home for home in reversed(having) if home is not seen[0]):
                ref, layout = home.ref_of(home.sessions[id_]), home.index.layout(home.sessions[id_].key)
                gone, altered = self._lacking(home, seen, id_)
                if gone or altered:
                    found.placed[self.counted_as[ref]] += _placed(ref, gone, altered)
                lacking = {at for at in gone if at >= home.sessions[id_].session.counted_from}
                other_words = set(altered)
                if lacking:
                    found.items[ref] = lacking
                    found.pointers[ref.source] += (layout.pointers[at] for at in lacking)
                if other_words:
                    found.reworded[ref] = other_words
                seen += [home] * bool(gone or altered)

    def _lacking(self, home: HomeCopy, others: list[HomeCopy], id_: str) -> tuple[dict[int, Pair], dict[int, Pair]]:
        """By position, the items that no other copy has, and those that the others have only altered.

        Each is paired with the first of the others.
        """
        lacking, differing = [], []
        for other in others:
            pairs = (
                differing_items(*(Transcript(one, one.sessions[id_]) for one in (home, other)), own_only=False)
                if other.takes_in_shadows or home.takes_in_shadows
                else self.differing(home, other, id_)
            )
            own = [(pair.before, pair) for pair in pairs if pair.before is not None]
            lacking.append({at for at, pair in own if pair.after is None})
            differing.append({at: pair for at, pair in own if pair.after is None or pair.aspects or pair.left_log})
        only = set.intersection(*lacking)
        altered = set.intersection(*map(set, differing)) - only
        return {at: differing[0][at] for at in only}, {at: differing[0][at] for at in altered}

    def _find_records(self, group: list[HomeCopy], found: Unrepeated) -> None:
        seen: Counter[Hashable] = Counter()
        further: list[tuple[int, list[tuple[int, Hashable]]]] = []
        for home in reversed(group):
            further.append((home.ref.source, own := []))
            for pointer, key, name in _records(home):
                is_counted = Ref(RefKind.SESSION, home.ref.source, key) not in self.counted_as
                if is_counted and (key != NO_SESSION or home is group[-1]):
                    seen[name] += 1
                else:
                    own.append((pointer, name))
        for source, own in further:
            here: Counter[Hashable] = Counter()
            for pointer, name in own:
                here[name] += 1
                if name and here[name] > seen[name]:
                    seen[name] += 1
                    found.pointers[source].append(pointer)


def _placed(session: Ref, gone: dict[int, Pair], altered: dict[int, Pair]) -> Iterator[OtherCopyItem]:
    for at, pair in sorted((gone | altered).items()):
        if pair.after is None:
            yield OtherCopyItem(session.item(at), pair.follows, is_version=False)
        elif pair.other_words and not pair.ordinary:
            yield OtherCopyItem(session.item(at), pair.after, is_version=True)


def _listed(numbers: Sequence[int]) -> str:
    return ",".join(map(str, numbers))


def _by_session(group: list[HomeCopy]) -> dict[str, list[HomeCopy]]:
    having = defaultdict(list)
    for home in group:
        for id_ in home.sessions:
            having[id_].append(home)
    return having


def _records(home: HomeCopy) -> Iterator[tuple[int, int, Hashable]]:
    """Each that is no item: its pointer, its session's key, and what it has in common with its copies."""
    index = home.index
    for pointer, key in index.query("SELECT pointer, session FROM records WHERE home = ?", [home.ref.id]):
        yield pointer, key, _name(index.record(pointer), index.sessions[key].session.id if key else "")


def _name(record: Listed, session: str) -> Hashable:
    """None for a total, which a later copy has brought up to date. A file's time changes when it is copied."""
    match record:
        case Fact(topic=Topic.USAGE):
            return None
        case Fact(topic=Topic.HISTORY):  # Which session a line is put with depends on what survives.
            return hash((record.topic, record.text))
        case Fact():
            return hash(
                (session, record.topic, record.kind, record.text, record.path, () if session else record.fields)
            )
        case WebEntry():
            return hash((record.store, record.origin, record.key, record.value))
        case Text():
            return hash((session, record.label, record.text))
    return None
