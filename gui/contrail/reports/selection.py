"""What an export covers. Every writer asks here, so that all formats agree."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain
from pathlib import Path

from msgspec.structs import asdict, astuple, replace

from contrail.case import Case
from contrail.model.item_counts import ItemCounts
from contrail.model.labels import capital, series
from contrail.model.records import Topic
from contrail.model.text import count, one_line
from contrail.model.times import show_time
from contrail.model.transcript import ItemKind
from contrail.query import (
    Comparison,
    Contents,
    Destination,
    Difference,
    Finding,
    compare,
    destinations,
    ranked_findings,
    searched_words,
    successive_copies,
)
from contrail.query.table import within
from contrail.query.views import (
    ALWAYS,
    SEARCHED,
    Activity,
    CaseDetails,
    FactView,
    FileDifference,
    ItemView,
    Mark,
    OccurrenceView,
    OtherCopyItem,
    Ref,
    RefKind,
    Scope,
    SecretView,
    SessionView,
    TimelineEvent,
    Verification,
    WebView,
)
from contrail.reports.options import Options
from contrail.reports.other_copies import Placed, merged, placed_items


class Selection:
    """The contents of a case, narrowed to the chosen sessions, period and tags."""

    def __init__(self, contents: Contents, marks: Sequence[Mark], details: CaseDetails, options: Options) -> None:
        if options.tagged_only:  # A tag can be in any copy of a home.
            options = replace(options, scope=replace(options.scope, every_copy=True))
        self.whole_case, self.options = contents, options
        """For labels that are the same in every report."""
        self.contents = contents if options.accounts is None else contents.only_homes(options.accounts)
        if options.accounts is not None:
            marks = [own for mark in marks if (own := self._own_mark(mark))]
        if not options.notes:
            marks = [replace(mark, note="") for mark in marks if mark.tags]
        self.details = CaseDetails(*map(contents.mask, astuple(options.details or details)))
        self.all_marks = len(marks)
        self._marks = marks
        self._tagged = {mark.ref for mark in marks if mark.ref}

    @property
    def filtered(self) -> bool:
        """Whether a session may be covered only in part."""
        return self.options.tagged_only or self.options.period != ALWAYS

    @property
    def whole(self) -> bool:
        return not self.filtered and self.options.scope.home is None and self.options.scope.sessions is None

    @cached_property
    def words(self) -> str:
        """The scope, for the cover and the activity log."""
        names = [
            f"“{name}”"
            for name in dict.fromkeys(one_line(home.user or home.account, 40) for home in self.contents.homes)
        ]
        accounts = f"The {'account' if len(names) == 1 else 'accounts'} {series(names)}"
        if self.whole:
            return "The whole case" if self.options.accounts is None else accounts
        parts = [] if self.options.accounts is None else [accounts]
        parts.append(f"{self.session_count:,} of {count(len(self.contents.sessions()), 'session')}")
        if self.options.tagged_only:
            parts.append("tagged items only")
        for word, moment in zip(("from", "to"), self.options.period, strict=True):
            if moment:
                parts.append(f"{word} {show_time(moment, self.options.zone, exact=False)}")
        return ", ".join(parts)

    @cached_property
    def left_out(self) -> str:
        """What the case holds and this export does not, in sentences. Of other accounts it says no more than that."""
        said = ["Any records of other accounts."] * (self.options.accounts is not None)
        if not self.whole:
            every = _sizes(Selection(self.contents, (), self.details, Options()))
            lacking = [count(every[noun] - size, noun) for noun, size in _sizes(self).items() if every[noun] > size]
            said += [f"{capital(series(lacking))}."] * bool(lacking)
            said += ["The parts of sessions that lie outside the chosen period or tags."] * self.filtered
            if self.options.period != ALWAYS:
                said.append("Undated items, unless every time recorded for their session lies in the period.")
            if self.options.scope.sessions is not None:
                said.append("Records that belong to an account and to no session, such as its settings.")
        said += ["The examiner’s notes."] * (not self.options.notes)
        return " ".join(said)

    def verification(self, whole: Verification) -> Verification:
        whole = self.whole_case.masking.all(whole)
        if self.options.accounts is None:
            return whole
        files = {(file.ref.source, file.path) for file in self.contents.files()}
        folders = [(home.ref.source, f"{home.path}/") for home in self.contents.homes if home.path]

        def is_own(one: FileDifference) -> bool:
            below = any(one.source == source and one.path.startswith(folder) for source, folder in folders)
            return below or (one.source, one.path) in files

        return replace(whole, files=len(files), differences=tuple(filter(is_own, whole.differences)))

    def activity(self, whole: Sequence[Activity]) -> list[Activity]:
        """Every entry, so that the log is seen to be whole. A detail could name another account, so then it goes."""

        def is_given(entry: Activity) -> bool:
            return self.options.searches if entry.action == SEARCHED else self.options.accounts is None

        def given(entry: Activity) -> str:
            return searched_words(self.contents, entry.detail) if entry.action == SEARCHED else entry.detail

        return [replace(entry, detail=given(entry) if is_given(entry) else "(left out)") for entry in whole]

    def _own_mark(self, mark: Mark) -> Mark | None:
        """A mark on something of the chosen accounts, as it is named among their contents."""
        ref, homes = mark.ref, self.options.accounts or frozenset()
        if ref and ref.kind in (RefKind.SECRET, RefKind.OCCURRENCE):
            own = [one.ref for one in self.whole_case.secret(ref).occurrences if one.home.ref in homes]
            if ref.kind is RefKind.SECRET:
                return replace(mark, origins=tuple(filter(self.contents.file_of, mark.origins))) if own else None
            return replace(mark, ref=replace(ref, position=own.index(ref))) if ref in own else None
        if ref and (session := self.whole_case.session_of(ref)):
            return mark if session.home.ref in homes else None
        return mark if ref in homes or (mark.origins and self.contents.file_of(mark.origins[0])) else None

    @cached_property
    def sessions(self) -> list[SessionView]:
        return [self._recounted(view) for view in self._sessions] if self.filtered else self._sessions

    @cached_property
    def _sessions(self) -> list[SessionView]:
        views = [view for view in self.contents.sessions(self.options.scope) if self._overlaps(view)]
        if self.options.tagged_only:
            touched = {ref.session for ref in self._tagged if ref.kind in (RefKind.SESSION, RefKind.ITEM)}
            views = [view for view in views if view.ref in touched]
        return views

    @property
    def session_count(self) -> int:
        """The copies of a session are one."""
        return len({self.contents.counted_as(view.ref) for view in self.sessions})

    @cached_property
    def comparisons(self) -> list[Comparison]:
        pairs = successive_copies(self.contents) if self.options.compared is None else self.options.compared
        every = (compare(self.contents, *pair) for pair in pairs if self.options.scope.home in (None, *pair))
        return [replace(one, differences=list(filter(self._has_difference, one.differences))) for one in every]

    def _has_difference(self, one: Difference) -> bool:
        refs = [ref for ref in (one.before, one.after) if ref]
        sessions = [ref.session for ref in refs if one.session]
        chosen = self.options.scope.sessions
        return (
            (chosen is None or any(ref in chosen or self.contents.counted_as(ref) in chosen for ref in sessions))
            and self._chosen(*refs, *sessions)
            and (self.options.period == ALWAYS or within(one.time(), self.options.period))
        )

    def _recounted(self, view: SessionView) -> SessionView:
        """With the counts of the items that are covered, so that every count in a report agrees."""
        kinds = frozenset(ItemKind) - {ItemKind.PROMPT, ItemKind.TOOL_CALL}
        positions = [at for at in self.contents.outline(view.ref).positions(kinds) if at >= view.session.counted_from]
        further = self.only_in_other_copies(view.ref, kinds) if self.options.scope.sessions is None else ()
        counts = ItemCounts()
        for each in chain(self.items(view.ref, positions, 0), (one for one in further if not one.item.inherited)):
            counts.add(each.item, each.action)
        return replace(view, session=replace(view.session, **asdict(counts)))

    @cached_property
    def _session_refs(self) -> frozenset[Ref]:
        return frozenset(view.ref for view in self._sessions)

    def items(
        self, session: Ref, positions: Sequence[int] | None = None, limit: int | None = None
    ) -> Iterator[ItemView]:
        if self.options.tagged_only and session not in self._tagged:
            tagged = {ref.position for ref in self._tagged if ref.kind is RefKind.ITEM and ref.session == session}
            positions = sorted(tagged if positions is None else tagged.intersection(positions))
        views = self.contents.items(session, positions, limit)
        if self.options.period == ALWAYS:
            return views
        return (view for view in views if self._in_period(view.item.time, session))

    def transcript(self, session: Ref, hidden: frozenset[ItemKind] = frozenset()) -> Iterator[ItemView]:
        """Its items, and at their places those that only other copies of the home have, or have in other words."""
        own = self.items(session, self.contents.outline(session).positions(hidden) if hidden else None)
        return merged(self.contents, own, self._placed(session, hidden, None)) if self.in_other_copies(session) else own

    def in_other_copies(self, session: Ref) -> list[OtherCopyItem]:
        """None in an export of one copy, nor of a copy that the export has as a session of its own."""
        if self.options.scope.home or not self._chosen(session):
            return []
        return [one for one in self.contents.in_other_copies(session) if one.ref.session not in self._session_refs]

    def only_in_other_copies(self, session: Ref, hidden: frozenset[ItemKind] = frozenset()) -> Iterator[ItemView]:
        """Without their texts."""
        return (view for place, view in self._placed(session, hidden, 0) if not place.is_version)

    def _placed(self, session: Ref, hidden: frozenset[ItemKind], limit: int | None) -> Iterator[Placed]:
        others = self.in_other_copies(session)
        return placed_items(self.contents, others, hidden, limit, lambda time: self._in_period(time, session))

    def actions(self, limit: int | None = None) -> Iterator[ItemView]:
        for view in self.contents.actions(self.options.scope, limit):
            if self.has_item(view.ref, view.item.time):
                yield view

    def facts(self, *, remnants: bool) -> Iterator[FactView]:
        return filter(self.has_fact, self.contents.facts(self.options.scope, remnants=remnants))

    def has_fact(self, view: FactView) -> bool:
        """An undated fact of a session goes with its session."""
        undated = view.fact.time is None and view.session in self._session_refs
        return self._chosen(view.ref, view.session) and (undated or within(view.fact.time, self.options.period))

    @cached_property
    def findings(self) -> list[Finding]:
        """Counts are of whole sessions, so an export of parts of sessions has none."""
        scope = Scope(sessions=self._session_refs) if self.options.tagged_only else self.options.scope
        found = ranked_findings(self.contents, scope, lambda moment: show_time(moment, self.options.zone, exact=False))
        return list(filter(self._has_finding, found)) if self.filtered else found

    def _has_finding(self, finding: Finding) -> bool:
        ref = finding.link.ref
        if finding.link.copies:
            return True
        if ref and ref.kind is RefKind.SESSION:
            return ref in self._session_refs
        return (
            not finding.is_count
            and self._chosen(ref, finding.session)
            and self._in_period(finding.time, finding.session)
        )

    @cached_property
    def destinations(self) -> list[Destination]:
        narrowed = (
            replace(found, calls=tuple(call for call in found.calls if self.has_item(call.ref, call.time)))
            for found in destinations(self.contents, self.options.scope)
        )
        return [found for found in narrowed if found.calls]

    def has_item(self, ref: Ref, time: datetime | None) -> bool:
        """Of an item within the scope."""
        return self._chosen(ref, ref.session) and self._in_period(time, ref.session)

    def web_storage(self) -> Iterator[WebView]:
        """Web storage belongs to a home, so chosen sessions bring only the keys that name them."""
        every = self.options.scope.sessions is None
        for view in self.contents.web_storage(self.options.scope):
            named = every or any(s.session.id in view.entry.key for s in self.sessions if s.home == view.home)
            if named and self._chosen(view.ref, view.session) and within(view.entry.time, self.options.period):
                yield view

    def timeline(self, limit: int | None = None) -> Iterator[TimelineEvent]:
        return filter(self.has_moment, self.contents.timeline(self.options.scope, self.options.period, limit))

    def has_moment(self, moment: TimelineEvent) -> bool:
        return self._chosen(moment.ref, moment.session.ref if moment.session else None)

    @cached_property
    def secrets(self) -> list[SecretView]:
        """Those with a copy in the selection, false alarms included. Each keeps its occurrences."""
        found = self.contents.secrets(self.options.scope)
        return (
            found
            if self.whole
            else [each for each in found if any(self.has_occurrence(each, s) for s in each.occurrences)]
        )

    def has_occurrence(self, secret: SecretView, occurrence: OccurrenceView) -> bool:
        scope = self.options.scope
        return (
            (scope.sessions is None or occurrence.session in scope.sessions)
            and scope.home in (None, occurrence.home.ref)
            and self._in_period(occurrence.time, occurrence.session)
            and self._chosen(secret.ref, occurrence.ref, occurrence.target, occurrence.session)
        )

    @cached_property
    def marks(self) -> list[Mark]:
        """The examiner's marks, but for those on things outside the chosen sessions or period."""
        if self.options.period == ALWAYS and self.options.scope.home is None and self.options.scope.sessions is None:
            return list(self._marks)
        return [mark for mark in self._marks if mark.ref and self._covers(mark.ref)]

    def _covers(self, ref: Ref) -> bool:
        match ref.kind:
            case RefKind.SESSION:
                return self._has_a_copy(ref)
            case RefKind.ITEM:
                return self._has_a_copy(ref.session) and any(self.items(ref.session, [ref.position]))
            case RefKind.SECRET | RefKind.OCCURRENCE:
                return any(secret.ref == self.contents.secret(ref).ref for secret in self.secrets)
            case RefKind.FACT | RefKind.WEB:
                return ref in self._entry_refs
        return False

    def _has_a_copy(self, session: Ref) -> bool:
        return not self._session_refs.isdisjoint((session, self.contents.counted_as(session)))

    @cached_property
    def _entry_refs(self) -> frozenset[Ref]:
        groups = (self.facts(remnants=True), self.facts(remnants=False), self.web_storage())
        return frozenset(view.ref for group in groups for view in group if view.ref in self._tagged)

    def _chosen(self, *refs: Ref | None) -> bool:
        return not self.options.tagged_only or not self._tagged.isdisjoint(refs)

    def _in_period(self, time: datetime | None, session: Ref | None) -> bool:
        """Some clients date a chat and none of its messages."""
        return within(time, self.options.period) or (time is None and session in self._wholly_in_period)

    @cached_property
    def _wholly_in_period(self) -> frozenset[Ref]:
        return frozenset(
            view.ref
            for view in self.contents.sessions(self.options.scope)
            if all(within(time, self.options.period) for time in (view.session.started, view.session.ended))
        )

    def _overlaps(self, view: SessionView) -> bool:
        session, (start, end) = view.session, self.options.period
        if self.options.period == ALWAYS:
            return True
        times = [session.started, session.ended, session.deleted.earliest if session.deleted else None]
        others = () if self.options.scope.home else self.contents.in_other_copies(view.ref)
        for copy in {one.ref.session for one in others}:
            times += self.contents.session(copy).session.started, self.contents.session(copy).session.ended
        known = [time for time in times if time]
        return bool(known) and (start is None or max(known) >= start) and (end is None or min(known) <= end)


def select(case: Case, options: Options, destination: Path) -> Selection:
    """The one way in which an export gets at a case: less what is withheld, and masked unless asked."""
    contents = case.unmasked(f"Export to {destination}") if options.reveal_secrets else case.exported()
    return Selection(contents, case.marks.shown_in(contents), case.details, options)


def _sizes(selection: Selection) -> dict[str, int]:
    drafts = [view for view in selection.web_storage() if view.entry.draft]
    saved = filter(selection.has_fact, selection.contents.facts(selection.options.scope, topic=Topic.DRAFTS))
    return {
        "session": selection.session_count,
        "draft": len(drafts) + len(list(saved)),
        "secret": sum(not secret.false_alarm for secret in selection.secrets),
        "remnant": sum(1 for _ in selection.facts(remnants=True)),
    }
