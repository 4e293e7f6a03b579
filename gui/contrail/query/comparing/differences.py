"""What is new, gone or altered between two copies of a home, masked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from datetime import datetime
from functools import partial

from msgspec import Struct

from contrail.index.schema import NO_SESSION, RecordType, StoredSession
from contrail.model import labels
from contrail.model.copies import Changed, Compared, CopyOrder
from contrail.model.origin import ContrailError, Status
from contrail.model.progress import Progress, quiet
from contrail.model.records import Fact, Topic
from contrail.model.session import Session, State
from contrail.model.text import count, one_line
from contrail.model.transcript import Item, ItemKind
from contrail.query.comparing.decisions import decisions
from contrail.query.comparing.versions import Version, item_text, setting_text, versions
from contrail.query.contents import Contents, unmasked
from contrail.query.home_copies.homes import (
    HomeCopy,
    have_same_files,
    is_shadow_of,
    on_same_machine,
    shared_records,
    succession,
)
from contrail.query.home_copies.items import Pair
from contrail.query.views import HomeView, Ref, RefKind, Tone

_SETTINGS = (
    *(Topic.ACCOUNTS, Topic.SETTINGS, Topic.PROJECTS, Topic.PROVIDERS, Topic.MCP),
    *(Topic.SKILLS, Topic.PERMISSIONS, Topic.SCHEDULES),
)
_ORDERS = {
    CopyOrder.SHADOW_COPY: "A shadow copy is earlier than its volume.",
    CopyOrder.COPY_TIMES: "Their order is that of the recorded times at which they were made.",
    CopyOrder.LOST_SESSION: "Their order is inferred: the second has lost a transcript that the first has.",
    CopyOrder.LAST_RECORDS: "Their order is inferred from their last records.",
    CopyOrder.UNKNOWN: "Nothing shows that the first is the earlier.",
}
_LINE = 120
_OWN_RECORDS = "sign-in tokens, ids or dated records"


class Difference(Struct, frozen=True):
    change: Changed
    thing: Compared | ItemKind
    before: Ref | None
    after: Ref | None
    session: Ref | None
    """In the copy that has most of it."""
    note: str
    """In Contrail's words."""
    versions: Callable[[], tuple[Version | None, Version | None]]
    """Before and after. Wording them takes longer than finding them."""
    ordinary: bool = True
    """It is not a message that went, changed, or came between others."""

    @property
    def ref(self) -> Ref:
        found = (self.before, self.after) if self.change is Changed.GONE else (self.after, self.before)
        return next(filter(None, found))

    @property
    def tone(self) -> Tone:
        if not self.ordinary or (self.change, self.thing) == (Changed.GONE, Compared.SESSION):
            return Tone.DANGER
        return Tone.PLAIN if self.change is Changed.NEW else Tone.WARNING

    @property
    def noun(self) -> str:
        return self.thing.replace("_", " ")

    def time(self) -> datetime | None:
        return next((one.time for one in self.versions() if one and one.time), None)

    def words(self) -> str:
        before, after = (f"“{one.line(_LINE)}”" if one and one.text else "" for one in self.versions())
        both = self.change is Changed.ALTERED and before != after
        quoted = f"{before or 'nothing'} became {after or 'nothing'}" if both else before or after
        return f"{quoted} ({self.note})" if quoted and self.note else quoted or self.note


class Comparison(Struct, frozen=True):
    before: HomeView
    after: HomeView
    names: tuple[str, str]
    """Of each, its source and its date."""
    grounds: str
    """Why they are taken for one home, and in this order."""
    differences: list[Difference]

    @property
    def tally(self) -> str:
        numbers = Counter(one.change for one in self.differences)
        counted = labels.series([f"{numbers[change]:,} {change}" for change in Changed if numbers[change]])
        return f"{count(len(self.differences), 'difference')}: {counted}" if numbers else "No difference"


def comparable(contents: Contents) -> dict[Ref, str]:
    """The homes that can be compared, each with its source and date."""
    copies = unmasked(contents).copies
    return {ref: contents.mask(copies.name(home)) for ref, home in copies.homes.items()}


def successive_copies(contents: Contents) -> list[tuple[Ref, Ref]]:
    """Each copy of a home with the next."""
    return [(step.before.ref, step.after.ref) for step in unmasked(contents).copies.successions]


def grounds(contents: Contents, before: Ref, after: Ref) -> str:
    copies = unmasked(contents).copies
    step = succession(copies.homes[before], copies.homes[after])
    groups = {copies.views[ref].latest if ref in copies.views else ref for ref in (before, after)}
    shared = f"they have {count(len(step.shared), 'session id')} in common"
    decided = next((one for one in decisions(contents) if {before, after} == set(one.homes)), None)
    said = decided.words("these") if decided else ""
    if len(groups) > 1:
        return f"{said} {labels.sentence(shared)}" if decided else f"These are not taken for one home: {shared}."
    is_reversed = succession(step.after, step.before).order is not CopyOrder.UNKNOWN
    order = "The evidence puts them in the other order." if is_reversed else _ORDERS[step.order]
    if decided:
        return f"{said} {order}"
    if is_shadow_of(step.before, step.after):
        return f"The volume records its shadow copies, and the home has one path in each. {order}"
    reasons = [shared] * bool(step.shared)
    reasons += ["the collections name the same computer and account"] * on_same_machine(step.before, step.after)
    reasons += ["their files have the same hashes"] * have_same_files(step.before, step.after)
    if records := len(shared_records(step.before, step.after)):
        reasons.append(f"they have {count(records, 'sign-in token, id or dated record', _OWN_RECORDS)} in common")
    because = labels.series(reasons) or "each is taken for a copy of a third"
    return f"That they are one home is inferred: {because}. {order}"


def compare(contents: Contents, before: Ref, after: Ref, progress: Progress = quiet) -> Comparison:
    homes, names = unmasked(contents).copies.homes, comparable(contents)
    if before not in homes or after not in homes:
        raise ContrailError("A review package holds only part of a home, so it cannot be compared. Open its evidence.")
    old, new = homes[before], homes[after]
    found: list[Difference] = []
    messages: list[Difference] = []
    ids = dict.fromkeys(one.session.id for one in sorted((*old.sessions.values(), *new.sessions.values()), key=_start))
    for done, id_ in enumerate(ids):
        progress("Comparing", done, len(ids))
        found += _of_session(contents, old, new, id_)
        messages += differing_messages(contents, old, new, id_)
    found += (*_secrets(contents, old, new), *_settings(contents, old, new))
    found += sorted(messages, key=lambda one: (one.ordinary, one.thing is ItemKind.BOOKKEEPING))
    return Comparison(
        contents.home(before.source, before.id),
        contents.home(after.source, after.id),
        (names[before], names[after]),
        grounds(contents, before, after),
        differences=found,
    )


def _start(stored: StoredSession) -> tuple[float, str]:
    return stored.session.started.timestamp() if stored.session.started else float("inf"), stored.session.id


def _of_session(contents: Contents, old: HomeCopy, new: HomeCopy, id_: str) -> Iterator[Difference]:
    first, second = (home.sessions[id_].session if id_ in home.sessions else None for home in (old, new))
    before, after = (home.ref_of(home.sessions[id_]) if id_ in home.sessions else None for home in (old, new))
    had, has = old.has_transcript(id_), new.has_transcript(id_)
    change, thing, note = Changed.ALTERED, Compared.SESSION, ""
    if had != has:
        change, session, other, lacking = (
            (Changed.GONE, first, second, new) if had else (Changed.NEW, second, first, old)
        )
        assert session
        if not lacking.would_hold(session):
            thing, note = Compared.UNCOLLECTED, f"the {'second' if had else 'first'} copy does not cover its transcript"
        else:
            note = count(session.prompts, "prompt") + "; other records of it remain" * bool(had and other)
    elif not (first and second):
        change, session = (Changed.GONE, first) if first else (Changed.NEW, second)
        assert session
        thing, note = Compared.TRACES, labels.state(session.verdict)
    elif not (note := labels.series(list(_session_changes(first, second)))):
        return
    shown = partial(_session_versions, contents, (old, before), (new, after))
    yield Difference(change, thing, before, after, before if change is Changed.GONE else after, note, shown)


def _session_changes(first: Session, second: Session) -> Iterator[str]:
    if first.title != second.title:
        yield "another title"
    if first.archived != second.archived:
        yield "archived" if second.archived else "no longer archived"
    if first.state is not second.state:
        yield f"was {labels.state(first.verdict)}, is {labels.state(second.verdict)}"


def _session_versions(contents: Contents, *sides: tuple[HomeCopy, Ref | None]) -> tuple[Version | None, Version | None]:
    """Each with its own title, where the case shows a lost session under its last."""
    found: list[Version | None] = []
    for home, ref in sides:
        if ref is None:
            found.append(None)
            continue
        own, shown = home.index.sessions[ref.id].session, contents.session(ref)
        title = contents.mask(own.title) if own.title in shown.session.earlier_titles and own.title else shown.name
        text, origins = one_line(title, 600), shown.session.origins
        if own.state is not State.PRESENT:
            text = f"No transcript; other records name it: {text}"
        elif home.index.layout(ref.id).codes:
            origins = contents.masking.all(home.index.item(ref.id, 0).origins)
        found.append(Version(ref, own.started, origins, text))
    return versions(contents, *found)


def differing_messages(contents: Contents, old: HomeCopy, new: HomeCopy, id_: str) -> Iterator[Difference]:
    """Where the transcript itself is gone, only what other records show to have been added before that."""
    states = tuple(home.sessions[id_].session.state if id_ in home.sessions else None for home in (old, new))
    is_lost = states == (State.PRESENT, State.DELETED)
    if not is_lost and set(states) not in ({State.PRESENT}, {State.DELETED}):
        return
    first, second = old.ref_of(old.sessions[id_]), new.ref_of(new.sessions[id_])
    for pair, more in _without_bookkeeping(unmasked(contents).copies.differing(old, new, id_)):
        if is_lost and (pair.before is not None or pair.kind is ItemKind.BOOKKEEPING):
            continue
        before = None if pair.before is None else first.item(pair.before)
        after = None if pair.after is None else second.item(pair.after)
        change = Changed.NEW if not before else Changed.GONE if not after or pair.left_log else Changed.ALTERED
        shown = partial(_record_versions, contents, before, after)
        note = "; ".join(filter(None, (_note(pair), f"with {count(more, 'more event')} of this kind" * bool(more))))
        note = "recovered from other records" if is_lost else note
        ordinary = pair.ordinary or State.DELETED in states
        yield Difference(change, pair.kind, before, after, second, note, shown, ordinary=ordinary)


def _without_bookkeeping(pairs: list[Pair]) -> Iterator[tuple[Pair, int]]:
    """The first event that is gone, or put in, stands for the others, whose number comes with it."""
    lone: defaultdict[bool, list[Pair]] = defaultdict(list)
    for pair in pairs:
        if pair.kind is not ItemKind.BOOKKEEPING or pair.aspects:
            yield pair, 0
        elif not pair.ordinary:
            lone[pair.before is None].append(pair)
    yield from ((some[0], len(some) - 1) for some in lone.values())


def _note(pair: Pair) -> str:
    if pair.left_log:
        return "no longer in the transcript; another store still has it"
    if pair.before is None:
        return "" if pair.ordinary else "stands before items that the first copy has"
    return f"differs in its {labels.series(pair.aspects)}" if pair.aspects else ""


def _record_versions(contents: Contents, *refs: Ref | None) -> tuple[Version | None, Version | None]:
    def version(ref: Ref) -> Version:
        record = unmasked(contents).record(ref)
        assert isinstance(record, (Item, Fact))
        text = item_text(contents, record) if isinstance(record, Item) else setting_text(contents, record)
        return Version(
            ref, record.time if isinstance(record, Item) else None, contents.masking.all(record.origins), text
        )

    return versions(contents, *(version(ref) if ref else None for ref in refs))


def _secrets(contents: Contents, old: HomeCopy, new: HomeCopy) -> Iterator[Difference]:
    for secret in (secret for secret in unmasked(contents).secrets if not secret.false_alarm):
        before, after = (
            next(
                (
                    Ref(RefKind.OCCURRENCE, 0, secret.number, position)
                    for position, (source, one) in enumerate(secret.occurrences)
                    if (source, one.home) == (home.ref.source, home.ref.id) and home.holds(one.origins)
                ),
                None,
            )
            for home in (old, new)
        )
        if (before is None) != (after is None):
            shown = partial(_secret_versions, contents, before, after)
            yield Difference(Changed.GONE if before else Changed.NEW, Compared.SECRET, before, after, None, "", shown)


def _secret_versions(contents: Contents, *refs: Ref | None) -> tuple[Version | None, Version | None]:
    def version(ref: Ref) -> Version:
        secret = unmasked(contents).secrets[ref.id - 1]
        one = secret.occurrences[ref.position][1]
        return Version(
            ref, one.time, contents.masking.all(one.origins), contents.mask(f"{secret.label}, in: {one.place.name}")
        )

    first, second = (version(ref) if ref else None for ref in refs)
    return first, second


def _settings(contents: Contents, old: HomeCopy, new: HomeCopy) -> Iterator[Difference]:
    """A setting is known by its file and its name. One that has no name is the only one of its kind in the file."""
    first, second = _settings_of(old), _settings_of(new)
    kinds = [Counter(map(_kind, side.values())) for side in (first, second)]
    keys: tuple[Callable[[Fact], Hashable], ...] = (
        lambda fact: (fact.topic, fact.kind, fact.text, fact.fields),
        lambda fact: (_kind(fact), fact.text),
        lambda fact: (
            _kind(fact) if fact.topic is Topic.SETTINGS and all(of[_kind(fact)] == 1 for of in kinds) else None
        ),
    )
    pairs: list[tuple[Ref | None, Ref | None]] = []
    for key in keys:
        waiting = defaultdict(list)
        for ref, fact in reversed(second.items()):
            waiting[key(fact)].append(ref)
        for ref, fact in list(first.items()):
            if (name := key(fact)) and (same := waiting.get(name)):
                del first[ref], second[other := same.pop()]
                pairs += [(ref, other)] * (key is not keys[0])
    pairs += (*((ref, None) for ref in first), *((None, ref) for ref in second))
    for before, after in pairs:
        change = Changed.ALTERED if before and after else Changed.GONE if before else Changed.NEW
        kind = contents.fact(next(filter(None, (before, after)))).fact.kind
        shown = partial(_record_versions, contents, before, after)
        yield Difference(change, Compared.SETTING, before, after, None, one_line(kind, 60), shown)


def _kind(fact: Fact) -> Hashable:
    return fact.topic, fact.kind, fact.origins[0].file.rpartition("/")[2]


def _settings_of(home: HomeCopy) -> dict[Ref, Fact]:
    sql = (
        f"SELECT pointer FROM records WHERE home = ? AND type = {RecordType.FACT:d} "
        f"AND (session = {NO_SESSION} OR topic = '{Topic.SCHEDULES}') AND topic IN ({','.join('?' * len(_SETTINGS))})"
    )
    records = ((at, home.index.record(at)) for (at,) in home.index.query(sql, [home.ref.id, *_SETTINGS]))
    return {
        Ref(RefKind.FACT, home.ref.source, at): one
        for at, one in records
        if isinstance(one, Fact) and one.status is Status.LIVE
    }
