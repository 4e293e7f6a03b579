"""Everything that a case holds, masked. Panes and writers read through this."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any

from msgspec import structs

from contrail.analysis.action_rules import action_rules
from contrail.analysis.actions import describe
from contrail.index.reader import Index
from contrail.index.schema import KIND_CODES, NO_SESSION, RecordType, StoredHome
from contrail.index.texts import headline, kind_of, meaning_of, status_of
from contrail.model.origin import Origin, ProblemKind
from contrail.model.records import Fact, Topic, WebEntry
from contrail.model.roles import Role
from contrail.model.transcript import KINDS, Checkpoint, Item, ItemKind
from contrail.query.accounts import narrowed
from contrail.query.indexes import CaseIndexes, in_period, ref_to
from contrail.query.masking import Mask
from contrail.query.secrets import SecretOccurrences
from contrail.query.views import (
    ALWAYS,
    WHOLE_CASE,
    FactView,
    FileView,
    HomeView,
    ItemView,
    OtherCopyItem,
    Outline,
    Period,
    ProblemView,
    Ref,
    RefKind,
    Scope,
    SecretView,
    SessionView,
    SourceView,
    TimelineEvent,
    WebView,
)

_NUMBERED = (KIND_CODES[ItemKind.PROMPT], KIND_CODES[ItemKind.REPLY])


class Contents:
    """Nothing that it gives is unmasked, unless it was made with `masked=False`."""

    def __init__(
        self,
        indexes: CaseIndexes,
        *,
        masked: bool = True,
        mask: Callable[[list[tuple[str, str]], set[str]], Mask] = Mask,
    ) -> None:
        self.masked = masked
        self._indexes = indexes
        hidden = [one for one in indexes.secrets if masked and not one.false_alarm]
        words = {one.match.value for one in hidden if one.ordinary}
        self.masking = mask([(one.match.value, one.label) for one in hidden], words)
        self.sources = tuple(map(self._source, indexes.values()))
        self.homes = tuple(home for source in self.sources for home in source.homes)
        self._homes = {(home.ref.source, home.ref.id): home for home in self.homes}
        self._secrets = SecretOccurrences(indexes, self.masking, self._homes, masked=masked)
        self.session = lru_cache(None)(self._session)
        """The session of a session's or an item's ref."""

    def prepare(self) -> None:
        """Do now what would slow the first showing of a pane."""
        action_rules()
        _ = self.sessions(), self._file_keys

    def only_homes(self, homes: Collection[Ref]) -> "Contents":
        """The same case as if it held no other home. A secret's occurrences have new positions there."""
        return Contents(narrowed(self._indexes, homes), masked=self.masked)

    def mask(self, text: str) -> str:
        return self.masking.text(text)

    def home(self, source: int, number: int) -> HomeView:
        return self._homes[source, number]

    def sessions(self, scope: Scope = WHOLE_CASE) -> list[SessionView]:
        views = list(map(self.session, self._indexes.sessions(scope)))
        if not (self._indexes.counts_once(scope) and (recounts := self._indexes.copies.recounts)):
            return views
        return [
            structs.replace(view, session=recounts[view.ref].of(view.session)) if view.ref in recounts else view
            for view in views
        ]

    def session_at(self, source: int, key: int) -> SessionView | None:
        return None if key == NO_SESSION else self.session(Ref(RefKind.SESSION, source, key))

    def session_of(self, ref: Ref) -> SessionView | None:
        """The session that anything belongs to, if it does."""
        if ref.kind is RefKind.OCCURRENCE:
            session = self.secret(ref).occurrences[ref.position].session
            return self.session(session) if session else None
        placed = ref.kind in (RefKind.SESSION, RefKind.ITEM, RefKind.FACT, RefKind.TEXT)
        return self.session_at(ref.source, self._indexes.place(ref)[1]) if placed else None

    def outline(self, session: Ref) -> Outline:
        return Outline(self._indexes[session.source].layout(session.id).codes)

    def items(
        self, session: Ref, positions: Iterable[int] | None = None, limit: int | None = None
    ) -> Iterator[ItemView]:
        """`limit` cuts each long text, after masking."""
        index = self._indexes[session.source]
        layout = index.layout(session.id)
        codes, given = layout.codes, memoryview(layout.numbers).cast("q")
        facts = index.sessions[session.id].session
        counted = number = 0
        for position in range(len(codes)) if positions is None else positions:
            if position < counted:
                counted = number = 0
            if numbered := codes[position] in _NUMBERED:
                number += sum(codes.count(code, counted, position + 1) for code in _NUMBERED)
                counted = position + 1
            item = index.item(session.id, position)
            if position < facts.inherited and (position or numbered):  # A log's first event is the fork's own.
                item = structs.replace(item, inherited=True)
            action = describe(item.call, facts.cwd) if item.call else None
            (item, action), shortened = self.masking.limited((item, action), limit)
            shown = given[position] or None if given else number if numbered else None
            yield ItemView(session.item(position), shown, item, action, shortened)

    def checkpoints(self, session: Ref) -> list[Checkpoint]:
        positions = [brief.position for brief in self.session(session).session.checkpoints]
        found = [view.item.checkpoint for view in self.items(session, positions) if view.item.checkpoint]
        return sorted(found, key=lambda checkpoint: (checkpoint.seq is None, checkpoint.seq or 0))

    def actions(self, scope: Scope = WHOLE_CASE, limit: int | None = None) -> Iterator[ItemView]:
        """Tool calls by session. A fork's inherited calls count once: in its parent, if that has a log."""
        return self.counted_items(scope, ItemKind.TOOL_CALL, limit)

    def counted_items(self, scope: Scope, kind: ItemKind, limit: int | None = None) -> Iterator[ItemView]:
        code = KIND_CODES[kind]
        for view in self.sessions(scope):
            codes = self.outline(view.ref).codes
            own = [position for position in range(view.session.counted_from, len(codes)) if codes[position] == code]
            yield from self.items(view.ref, own, limit)
        yield from self.unrepeated(scope, kind, limit)

    def unrepeated(self, scope: Scope, kind: ItemKind, limit: int | None = None) -> Iterator[ItemView]:
        """The items of a kind that the counted copies of their sessions lack, and another copy has."""
        for session, positions in self._indexes.unrepeated(scope).items():
            codes = self.outline(session).codes
            yield from self.items(session, sorted(at for at in positions if codes[at] == KIND_CODES[kind]), limit)

    def in_other_copies(self, session: Ref) -> list[OtherCopyItem]:
        """What they have and this one lacks, if it is the copy that counts."""
        return self._indexes.copies.unrepeated.placed.get(session, [])

    def kind_of(self, item: Ref) -> ItemKind:
        """Without reading the item."""
        return KINDS[self.outline(item.session).codes[item.position]]

    def other_words(self, session: Ref) -> list[Fact]:
        """Another store's words for its messages. Each cites the transcript's message, and then the store's."""
        scope = Scope(sessions=frozenset([session]))
        return [view.fact for view in self.facts(scope, topic=Topic.CONTRADICTIONS, role=Role.OTHER_WORDS)]

    def counted_as(self, session: Ref) -> Ref:
        """The copy of a session that the whole case counts."""
        return self._indexes.copies.counted_as.get(session, session)

    def facts(
        self,
        scope: Scope = WHOLE_CASE,
        *,
        remnants: bool | None = None,
        topic: Topic | None = None,
        role: Role | None = None,
    ) -> Iterator[FactView]:
        condition = f"type = {RecordType.FACT:d}" + ("" if remnants is None else f" AND remnant = {remnants:d}")
        condition += " AND topic = ?" * bool(topic) + " AND role = ?" * bool(role)
        for index, where in self._indexes.scoped(scope):
            order = "home, session, topic, time, rowid"
            sql = f"SELECT pointer, home, session FROM records WHERE {where} AND {condition} ORDER BY {order}"
            for pointer, home, key in index.stream(sql, list(filter(None, (topic, role)))):
                yield self._fact(index, pointer, home, key)

    def fact(self, ref: Ref) -> FactView:
        return self._fact(self._indexes[ref.source], ref.id, *self._indexes.place(ref))

    def web_storage(self, scope: Scope = WHOLE_CASE) -> Iterator[WebView]:
        """By store and key, oldest first. Web storage belongs to a home, not to a session."""
        for index, where in self._indexes.scoped(self.whole_homes(scope)):
            sql = f"SELECT pointer FROM records WHERE {where} AND type = {RecordType.WEB:d} ORDER BY home, rowid"
            yield from (self.web_entry(Ref(RefKind.WEB, index.source, pointer)) for (pointer,) in index.query(sql))

    def web_entry(self, ref: Ref) -> WebView:
        entry = self._indexes.record(ref)
        assert isinstance(entry, WebEntry)
        return WebView(ref, self.home(ref.source, self._indexes.place(ref)[0]), None, self.masking.all(entry))

    def timeline(
        self, scope: Scope = WHOLE_CASE, period: Period = ALWAYS, limit: int | None = None
    ) -> Iterator[TimelineEvent]:
        def of(index: Index, where: str) -> Iterator[TimelineEvent]:
            columns, order = "home, session, type, position, pointer", "time, session, position, kind, text"
            sql = f"SELECT {columns} FROM timeline WHERE {where} AND {in_period(period)} ORDER BY {order}"
            for home, key, kind, position, pointer in index.stream(sql):
                record = index.record(pointer)
                assert record.time
                texts = (meaning_of(record), kind_of(record), "".join(headline(record)), record.status, record.origins)
                ref, session = ref_to(index.source, key, kind, position, pointer), self.session_at(index.source, key)
                yield TimelineEvent(
                    ref,
                    record.time,
                    *self.masking.limited(texts, limit)[0],
                    self.home(index.source, home),
                    session,
                    shown_status=status_of(record, of_deleted=bool(session and session.session.deleted)),
                    verdicts=record.verdicts if isinstance(record, Item) else (),
                )

        return heapq.merge(*(of(*scoped) for scoped in self._indexes.scoped(scope)), key=lambda moment: moment.time)

    def secrets(self, scope: Scope = WHOLE_CASE) -> list[SecretView]:
        return [self._secrets.view(secret.number) for secret in self._indexes.secrets_in(scope)]

    def secret(self, ref: Ref) -> SecretView:
        return self._secrets.view(ref.id)

    def files(self) -> list[FileView]:
        return [
            self.file(Ref(RefKind.FILE, source, key)) for source, index in self._indexes.items() for key in index.files
        ]

    def file(self, ref: Ref) -> FileView:
        stored = self._indexes.stored_file(ref)
        file = stored.file
        repairable = stored.repairable and (ref.source, file.path) in self._damaged
        original = file.original_path and self.mask(file.original_path)
        ref = Ref(RefKind.FILE, ref.source, ref.id)
        return FileView(
            ref,
            self.mask(file.path),
            file.size,
            stored.sha256,
            modified=file.modified,
            created=file.created,
            original_path=original,
            read_by=stored.read_by,
            is_database=stored.is_database,
            repairable=repairable,
        )

    def file_of(self, origin: Origin) -> FileView | None:
        """None for a folder, or for a file that was not collected."""
        key = self._file_keys.get((origin.source, origin.file))
        return None if key is None else self.file(Ref(RefKind.FILE, origin.source, key))

    def problems(self, scope: Scope = WHOLE_CASE) -> list[ProblemView]:
        repeats = defaultdict(list)
        for repeat, counted in self._indexes.copies.repeated_problems.items():
            repeats[counted].append(self.problem(repeat))
        refs = (ref for ref, _ in self._indexes.problems(self.whole_homes(scope) if scope.sessions else scope))
        return [structs.replace(self.problem(ref), repeats=tuple(repeats.get(ref, ()))) for ref in refs]

    def problem(self, ref: Ref) -> ProblemView:
        return ProblemView(ref, self.masking.all(self._indexes[ref.source].summary.problems[ref.id].problem))

    def whole_homes(self, scope: Scope) -> Scope:
        """The scope widened to the home that its sessions are in."""
        homes = {self.session(ref).home.ref for ref in scope.sessions or () if self._indexes.has_session(ref)}
        return Scope(home=homes.pop() if len(homes) == 1 else scope.home)

    def _source(self, index: Index) -> SourceView:
        summary = index.summary
        homes = tuple(
            self._home(Ref(RefKind.HOME, index.source, number), home)
            for number, home in enumerate(summary.homes, 1)
            if index.homes is None or number in index.homes
        )
        source = SourceView(
            index.source,
            summary.path,
            summary.form,
            summary.kind,
            details=summary.details,
            homes=homes,
            files=summary.files,
            size=summary.size,
            indexed=summary.indexed,
            synthetic=summary.synthetic,
            disks=summary.disks,
        )
        return self.masking.all(source)

    def _home(self, ref: Ref, home: StoredHome) -> HomeView:
        about = home.path, home.user, home.host, home.system, home.label, home.clients
        return HomeView(ref, f"{ref.source}.{ref.id}", *about, copy=self._indexes.copies.views.get(ref))

    def _session(self, ref: Ref) -> SessionView:
        stored = self._indexes[ref.source].sessions[ref.id]
        home = self.home(ref.source, stored.home)
        return SessionView(ref.session, home, self.masking.all(stored.session), self._secret_counts[ref.source, ref.id])

    def _fact(self, index: Index, pointer: int, home: int, key: int) -> FactView:
        fact = index.record(pointer)
        assert isinstance(fact, Fact)
        session = None if key == NO_SESSION else Ref(RefKind.SESSION, index.source, key)
        return FactView(
            Ref(RefKind.FACT, index.source, pointer), self.home(index.source, home), session, self.masking.all(fact)
        )

    @cached_property
    def _secret_counts(self) -> Counter[tuple[int, int]]:
        real = (secret for secret in self._indexes.secrets if not secret.false_alarm)
        return Counter(
            key
            for secret in real
            for key in {(source, occurrence.session) for source, occurrence in secret.occurrences}
        )

    @cached_property
    def _file_keys(self) -> dict[tuple[int, str], int]:
        rows: Iterator[tuple[int, Any]] = (
            (source, row)
            for source, index in self._indexes.items()
            for row in index.stream("SELECT id, path FROM files")
            if index.homes is None or row[0] in index.files
        )
        return {(source, name): key for source, (key, path) in rows for name in (path, self.mask(path))}

    @cached_property
    def _damaged(self) -> set[tuple[int, str]]:
        problems = (stored.problem for index in self._indexes.values() for stored in index.summary.problems)
        return {
            (problem.origin.source, problem.origin.file) for problem in problems if problem.kind is ProblemKind.DAMAGE
        }


def unmasked(contents: Contents) -> CaseIndexes:
    """What lies behind the masks. Only `query` and `case` can import this."""
    return contents._indexes  # noqa: SLF001
