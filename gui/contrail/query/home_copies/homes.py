"""Recognises the homes that are copies of one, and puts them in order. Nothing here is masked."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, cmp_to_key
from itertools import combinations, pairwise, product
from pathlib import PurePath

from msgspec import Struct

from contrail.evidence.areas import HOME_FOLDERS
from contrail.index.reader import Index
from contrail.index.schema import StoredFile, StoredHome, StoredSession
from contrail.model.copies import CopyOrder, HomeDecision, HomeName
from contrail.model.origin import Origins
from contrail.model.session import Session, State
from contrail.model.values import UUID
from contrail.query.home_copies.identity import Identity, identities
from contrail.query.views import Ref, RefKind

MAX_COPIES = 64
"""How many homes with one session in common are all tried with each other. The rest are tried in turn."""
_UUID = re.compile(UUID, re.IGNORECASE)
_LOCAL = (State.PRESENT, State.DELETED, State.UNPROMPTED)


class HomeCopy:
    """A home, as its own source has it."""

    def __init__(self, index: Index, number: int, sessions: Sequence[StoredSession]) -> None:
        self.index, self.ref = index, Ref(RefKind.HOME, index.source, number)
        self.home: StoredHome = index.summary.homes[number - 1]
        self.sessions = {stored.session.id: stored for stored in sessions}
        self.local = {id_: one.session for id_, one in self.sessions.items() if one.session.state in _LOCAL}
        """Without those that may never have been on this machine."""
        times = (time for session in self.local.values() for time in (session.started, session.ended) if time)
        self.last_record = max(times, default=None)
        self.name: HomeName = index.source, self.home.path
        self.identity = Identity()
        """Read only if the case has a home without a session."""

    def ref_of(self, stored: StoredSession) -> Ref:
        return Ref(RefKind.SESSION, self.index.source, stored.key)

    def holds(self, origins: Origins) -> bool:
        """A live volume's transcripts take in what its shadow copies still have, which is not its own."""
        return not (origins and origins[0].file.startswith(self._shadows))

    @property
    def takes_in_shadows(self) -> bool:
        return bool(self._shadows)

    def would_hold(self, session: Session) -> bool:
        """Whether the session's transcript would be in this copy, had it been there to collect."""
        if self.home.unowned:
            return False
        own = self.sessions.get(session.id)
        return own.session.state is not State.NOT_COLLECTED if own else session.client in self.home.whole_clients

    def has_transcript(self, id_: str) -> bool:
        return id_ in self.sessions and self.sessions[id_].session.state is State.PRESENT

    @cached_property
    def account(self) -> str | None:
        """Its user, unless that is only what the examiner named a folder."""
        parts = (*PurePath(self.index.summary.path).parts, *self.home.path.split("/"))
        user = (self.home.user or "").casefold()
        named = any(above.lower() in HOME_FOLDERS and part.casefold() == user for above, part in pairwise(parts))
        return user if user and (named or self.home.host) else None

    @cached_property
    def files(self) -> dict[str, StoredFile]:
        return {one.file.path: one for one in self.index.files.values() if one.home == self.ref.id}

    @cached_property
    def file_hashes(self) -> dict[str, str]:
        return {path: one.sha256 for path, one in self.files.items()}

    @cached_property
    def _shadows(self) -> tuple[str, ...]:
        return tuple(f"{other.path}/" for other in self.index.summary.homes if other.copy_of == self.home.path)


Decisions = Mapping[tuple[HomeCopy, HomeCopy], HomeDecision]


class Succession(Struct, frozen=True):
    """Two copies of one home, and why they are taken for that."""

    before: HomeCopy
    after: HomeCopy
    order: CopyOrder
    shared: list[str]
    """The ids of the sessions that both have."""


def home_copies(indexes: Sequence[Index]) -> dict[Ref, HomeCopy]:
    """A review package has only part of a home, in other words, so it is a copy of none."""
    found = {}
    for index in (index for index in indexes if index.summary.package is None):
        sessions = defaultdict(list)
        for stored in index.sessions.values():
            sessions[stored.home].append(stored)
        for number in range(1, len(index.summary.homes) + 1):
            if index.homes is None or number in index.homes:
                copy = HomeCopy(index, number, sessions[number])
                found[copy.ref] = copy
    if not all(copy.local for copy in found.values()):
        known = {index: identities(index) for index in {copy.index for copy in found.values()}}
        for copy in found.values():
            copy.identity = known[copy.index][copy.ref.id]
    return found


def same_homes(homes: Sequence[HomeCopy], decisions: Decisions) -> list[list[HomeCopy]]:
    """Each home that is there more than once, with its copies from the earliest to the latest."""
    groups = {home: [home] for home in homes}
    joined = [pair for pair, decision in decisions.items() if decision.same]
    apart = {frozenset(pair) for pair, decision in decisions.items() if not decision.same}
    decided = {home for pair in joined for home in pair}

    def join(one: HomeCopy, other: HomeCopy, *, inferred: bool) -> None:
        first, second = groups[one], groups[other]
        if first is second or (inferred and not _is_same(one, other)):
            return
        for a, b in product(first, second):
            is_overruled = not inferred or bool(({a, b} - {one, other}) & decided)
            if frozenset((a, b)) in apart or (not is_overruled and _differ(a, b)):
                return
        first += second
        groups.update(dict.fromkeys(second, first))

    candidates = list(_candidates(homes))
    for pair in (pair for pair in candidates if is_shadow_of(*pair)):
        join(*pair, inferred=True)
    for pair in joined:
        join(*pair, inferred=False)
    for pair in candidates:
        join(*pair, inferred=True)
    several = {id(group): sorted(group, key=lambda home: home.ref) for group in groups.values() if len(group) > 1}
    return [sorted(group, key=cmp_to_key(_precedence)) for group in several.values()]


def succession(before: HomeCopy, after: HomeCopy) -> Succession:
    sign, order = _order(before, after)
    return Succession(before, after, order if sign < 0 else CopyOrder.UNKNOWN, _shared(before, after))


def _candidates(homes: Sequence[HomeCopy]) -> Iterator[tuple[HomeCopy, HomeCopy]]:
    """The pairs that have something in common, a volume and its shadow copy first."""
    having: defaultdict[object, list[HomeCopy]] = defaultdict(list)
    for one in homes:
        having[one.ref.source, one.home.copy_of or one.home.path].append(one)
    for one in homes:
        for key in (*one.sessions, *one.identity.records, *one.identity.logins, *filter(None, [_machine(one)])):
            having[key].append(one)
    for some in dict.fromkeys(tuple(some) for some in having.values() if len(some) > 1):
        yield from combinations(some[:MAX_COPIES], 2)
        yield from pairwise(some[MAX_COPIES - 1 :])


def _machine(one: HomeCopy) -> tuple[str, str, str | None] | None:
    return (one.home.host.casefold(), one.account, one.home.system) if one.home.host and one.account else None


def is_shadow_of(one: HomeCopy, other: HomeCopy) -> bool:
    """As the volume itself records. Two shadow copies of one volume count."""
    paths = {copy.home.copy_of or copy.home.path for copy in (one, other)}
    return one.index is other.index and len(paths) == 1 and any(copy.home.copy_of for copy in (one, other))


def on_same_machine(one: HomeCopy, other: HomeCopy) -> bool:
    """Within one collection, an account's two homes are two places, unless one is in a shadow copy."""
    apart = one.index is not other.index or one.home.in_shadow_copy or other.home.in_shadow_copy
    return apart and _machine(one) is not None and _machine(one) == _machine(other) and _place(one) == _place(other)


def have_same_files(one: HomeCopy, other: HomeCopy) -> bool:
    """That shows nothing of two homes that have only settings."""
    is_telling = one.sessions or one.identity.records or one.identity.logins
    return bool(is_telling) and sorted(one.file_hashes.values()) == sorted(other.file_hashes.values()) != []


def shared_records(one: HomeCopy, other: HomeCopy) -> list[Hashable]:
    """Where both have sessions, those decide."""
    return [] if one.local and other.local else one.identity.shared_with(other.identity)


def _place(one: HomeCopy) -> str:
    return "/".join(one.home.path.casefold().split("/")[-2:])


def _differ(one: HomeCopy, other: HomeCopy) -> bool:
    """Their records name different computers or accounts."""
    users = (one.home.user, other.home.user) if one.index is other.index else (one.account, other.account)
    return any(a and b and a.casefold() != b.casefold() for a, b in ((one.home.host, other.home.host), users))


def _is_same(one: HomeCopy, other: HomeCopy) -> bool:
    """People pass sessions on, so one in common is not enough: most of those from the time that both cover must be."""
    if is_shadow_of(one, other) or on_same_machine(one, other) or have_same_files(one, other):
        return True
    if shared_records(one, other):
        return True
    end = min(filter(None, (one.last_record, other.last_record)), default=None)
    fewer = min(sum(_began_by(session, end) for session in copy.local.values()) for copy in (one, other))
    return 2 * len(_shared(one, other)) > fewer


def _began_by(session: Session, end: datetime | None) -> bool:
    return bool(session.started and end and session.started <= end)


def _shared(one: HomeCopy, other: HomeCopy) -> list[str]:
    """An id that is not random can be that of two sessions."""
    return [
        id_
        for id_, session in one.local.items()
        if id_ in other.local
        and (_UUID.search(id_) or (session.started and session.started == other.local[id_].started))
    ]


def _order(one: HomeCopy, other: HomeCopy) -> tuple[int, CopyOrder]:
    """Negative if `one` is the earlier."""
    if sign := other.home.unowned - one.home.unowned:  # What free space lacks shows no loss.
        return sign, CopyOrder.UNKNOWN
    if one.index is other.index and one.home.in_shadow_copy != other.home.in_shadow_copy:
        return other.home.in_shadow_copy - one.home.in_shadow_copy, CopyOrder.SHADOW_COPY
    if sign := _sign(one.home.copied, other.home.copied):
        return sign, CopyOrder.COPY_TIMES
    # The last record can go with its session, so a loss tells more.
    if (losses := _losses(one, other)) != (others := _losses(other, one)):
        return 1 if losses > others else -1, CopyOrder.LOST_SESSION
    if sign := _sign(one.last_record, other.last_record):
        return sign, CopyOrder.LAST_RECORDS
    return 0, CopyOrder.UNKNOWN


def _precedence(one: HomeCopy, other: HomeCopy) -> int:
    return _order(one, other)[0]


def _sign(one: datetime | None, other: datetime | None) -> int:
    return (one > other) - (one < other) if one and other else 0


def _losses(one: HomeCopy, other: HomeCopy) -> tuple[bool, bool]:
    """Whether `one` lacks a transcript of `other`'s that left traces in it; and one from before its last record."""
    lacking = [each for id_, each in other.local.items() if other.has_transcript(id_) and not one.has_transcript(id_)]
    return (
        any(each.id in one.local and one.local[each.id].state is State.DELETED for each in lacking),
        any(each.id not in one.local and one.would_hold(each) and _began_by(each, one.last_record) for each in lacking),
    )
