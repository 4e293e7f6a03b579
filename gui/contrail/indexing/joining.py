"""The second pass, in a worker: join each session's records, lay out its transcript, and list what it holds."""

from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import compress, filterfalse, zip_longest
from pathlib import Path

import msgspec
from msgspec import Struct, field, structs

from contrail.analysis import sessions
from contrail.analysis.actions import describe
from contrail.analysis.facts import DraftMatch, merge_facts, with_history, with_match
from contrail.analysis.state import HomeContext, SessionRecords
from contrail.index.items import get_item, put_items
from contrail.index.layout import TranscriptLayout
from contrail.index.schema import ITEM, KIND_CODES, NO_SESSION, TRACE, UNCITED, Occurrence, StoredSession
from contrail.indexing import agreed_turns
from contrail.indexing.agreed_turns import AgreedTurns, TooDifferentError
from contrail.indexing.disk_scratch import DiskScratch
from contrail.indexing.listing import ListWriter
from contrail.indexing.occurrences import locator, occurrences_in
from contrail.indexing.signs import SessionSigns
from contrail.indexing.slots import StoredLog
from contrail.indexing.transcript_copies import SessionTask, TranscriptCopies, store_items
from contrail.indexing.worker import WorkerContext
from contrail.model.approvals import Approval, holding_in, with_approval
from contrail.model.client import Store
from contrail.model.item_counts import ItemCounts
from contrail.model.origin import Problem
from contrail.model.records import Fact, Preview, Text, Turn, WebEntry
from contrail.model.roles import Role
from contrail.model.session import CheckpointBrief, Session
from contrail.model.transcript import Item, ItemKind
from contrail.secrets import Masker

_TEXT = msgspec.msgpack.Decoder(Text)
_AT_ONCE = 1000
_LARGE = 32 * 2**20
"""The facts of a session with more bytes of files, which can be the versions of edited files, are kept on disk."""
_IS_CALL = bytes(code == KIND_CODES[ItemKind.TOOL_CALL] for code in range(256))
_IS_LISTED = bytes(code != KIND_CODES[ItemKind.BOOKKEEPING] for code in range(256))


class SessionBatch(Struct):
    home: int
    home_context: HomeContext
    secrets: list[str]
    sessions: list[SessionTask]


class UnassignedRecords(Struct):
    """A home's records that belong to no session. They are joined last, since they refer to prompts."""

    home: int
    secrets: list[str]
    traces: "array[int]"
    history: set[str]
    drafts: dict[str, DraftMatch]


class JoinResult(Struct):
    """All that leaves the worker."""

    home: int
    rows: Path
    """The database with its rows of the lists."""
    sessions: list[StoredSession] = field(default_factory=list)
    occurrences: dict[int, "array[int]"] = field(default_factory=dict)
    """By secret, the pointers to them."""
    problems: list[Problem] = field(default_factory=list)
    history: set[str] = field(default_factory=set)
    drafts: dict[str, DraftMatch] = field(default_factory=dict)
    versions: set[tuple[str, str]] = field(default_factory=set)


class Joiner:
    def __init__(self, worker: WorkerContext, home: int, secrets: list[str]) -> None:
        self.result = JoinResult(home, worker.temporary_path())
        self._worker = worker
        self._shards = worker.shards
        self._lists = ListWriter(self.result.rows, home)
        self._scratch = DiskScratch(worker.temporary_path)
        self._masker: Masker | None = worker.masker(secrets) if secrets else None

    def finish(self) -> JoinResult:
        self._lists.finish()
        return self.result

    def close(self) -> None:
        self._lists.close()
        self._scratch.close()

    def list_records(
        self, key: int, records: Iterable[tuple[int | None, Fact | WebEntry | Text]], *, deleted: bool
    ) -> None:
        """A record without a pointer is new, and is stored first."""
        for known, record in records:
            pointer = self._worker.other.put(record) if known is None else known
            self._lists.record(key, pointer, record, deleted=deleted)
            if self._masker:
                self._keep(occurrences_in(self._masker, record, self.result.home, key, -1, pointer, deleted=deleted))

    def _keep(self, occurrences: Iterable[tuple[int, Occurrence]]) -> None:
        for secret, occurrence in occurrences:
            self.result.occurrences.setdefault(secret, array("q")).append(self._worker.other.put(occurrence))

    def session(self, task: SessionTask, home_context: HomeContext) -> Iterator[None]:
        """It pauses after each step, for `join_sessions`."""
        traces = SessionRecords(task.id, task.folder, task.folder_client, task.skipped)
        sent_in_forks: list[Fact] = []
        copies = TranscriptCopies(self._worker, home_context, self._scratch)
        logs, rows, previews = copies.logs(task.pointers), array("q"), array("q")
        is_long = any(_is_long(log, home_context) for log in logs)
        if is_long or task.pointers.size > _LARGE:
            traces.spill(self._scratch)
        for pointer, trace in zip(task.pointers.traces, self._shards.each(task.pointers.traces, TRACE), strict=True):
            if task.other_ids and isinstance(trace, Fact):
                traces.add(structs.replace(trace, session_id=task.id))
            elif is_long and isinstance(trace, Turn):
                rows.append(pointer)
            elif is_long and isinstance(trace, Preview):
                previews.append(pointer)
                traces.add(trace)
            elif isinstance(trace, Text):
                copies.texts.append(pointer)
            elif isinstance(trace, Fact) and trace.role is Role.SENT_IN_FORK:
                sent_in_forks.append(trace)
            else:
                traces.add(trace)
        shown, others = copies.joined(logs, task, traces, sent_in_forks)
        events = copies.event_slots(shown, traces.checkpoints) if shown and traces.checkpoints else None
        agreed, alone = None, not (rows or traces.turns or traces.previews)
        every = [shown, *others] if shown else []
        is_long = (is_long or alone) and any(_is_long(log, home_context, alone=alone) for log in every)
        is_plain = not others or (alone and not any(map(copies.logs_forks, every)))
        are_joined = True
        if shown and is_long and is_plain and not _is_unmarked_fork(traces, shown):
            rows.extend(self._worker.other.put(turn) for copy in others for turn in copies.turns(traces, copy, None))
            self._worker.other.flush()
            agreed = AgreedTurns(self._worker, shown.layout, rows, previews, by_message=bool(others))
            try:
                agreed.join(traces, home_context, events or {})
            except TooDifferentError:
                are_joined = False
                self.result.problems += map(copies.not_joined, filter(lambda copy: copy.layout.codes, others))
                self._worker.items.flush()
                traces.agreed.clear()
                agreed = AgreedTurns(self._worker, shown.layout, array("q"), previews, by_message=False)
                agreed.join(traces, home_context, events or {})
        else:
            traces.turns += (row for row in self._shards.each(rows, TRACE) if isinstance(row, Turn))
        log = copies.messages(shown, events, agreed)
        for copy in others:
            traces.turns += () if agreed else copies.turns(traces, copy, log)
            copies.add_second(traces, copy, is_joined=are_joined)
        yield from self._join(task, traces, shown, log, copies.texts, home_context)

    def _join(
        self,
        task: SessionTask,
        traces: SessionRecords,
        shown: StoredLog | None,
        log: sessions.ShownTranscript,
        texts: Sequence[int],
        home_context: HomeContext,
    ) -> Iterator[None]:
        yield
        joined = sessions.join(traces, log, home_context)
        self.result.history |= joined.history
        self.result.drafts |= joined.drafts
        yield

        calls: dict[int, Item] = {}
        if shown and shown.store == Store.LOG and (approvals := holding_in(home_context.approvals, joined.session.cwd)):
            calls = self._link_approvals(shown.layout, approvals)
        layout, held, inherited = self._lay_out(shown, joined)
        pointer = self._worker.other.put(layout)  # Now, so that its copy does not add to what the later steps hold.
        held |= calls
        extents = (shown.extents if shown else []) + self._worker.searched.flush()
        session = structs.replace(
            joined.session, inherited=inherited, counted_from=0 if task.stands_for_parent else inherited
        )
        yield
        signs = SessionSigns(self._shards, self._lists, task.key, layout, session.counted_from, traces.scratch)
        session = self._list_items(task.key, session, layout, held, signs)
        self._worker.items.flush()
        yield
        deleted = session.deleted is not None
        for extent in extents:
            signs.scan(self._shards.block(extent), extent[0])
        yield
        for extent in extents if self._masker else ():
            self._follow_secrets(task, layout, self._shards.block(extent), extent[0], deleted=deleted)
        yield
        signs.finish()
        self.list_records(task.key, ((None, fact) for fact in joined.facts), deleted=deleted)
        if texts:
            self._worker.other.flush()
            self.list_records(task.key, zip(texts, self._shards.each(texts, _TEXT), strict=True), deleted=deleted)
        self.result.sessions.append(StoredSession(task.key, self.result.home, session, pointer, extents))

    def enter(self, home: int) -> None:
        """What follows belongs to this home."""
        self.result.home = self._lists.home = home

    def finished_session(self, key: int, session: Session, items: list[Item], numbers: bytes) -> TranscriptLayout:
        """Store and list a session that is joined already."""
        layout, extents = store_items(self._worker, items)
        layout = structs.replace(layout.with_order(), numbers=numbers)
        signs = SessionSigns(self._shards, self._lists, key, layout, session.counted_from)
        session = self._list_items(key, session, layout, dict(zip(layout.pointers, items, strict=True)), signs)
        for extent in extents:
            signs.scan(self._shards.block(extent), extent[0])
        signs.finish()
        self.result.sessions.append(
            StoredSession(key, self.result.home, session, self._worker.other.put(layout), extents)
        )
        return layout

    def _link_approvals(self, layout: TranscriptLayout, approvals: list[Approval]) -> dict[int, Item]:
        """Link its calls to what other sessions approved for their folder, and give some of them by pointer."""
        pointers, is_call = layout.pointers, layout.codes.translate(_IS_CALL)
        slots, held = compress(range(len(pointers)), is_call), dict[int, Item]()
        for slot, item in zip(slots, self._shards.each(compress(pointers, is_call), ITEM), strict=True):
            if (linked := with_approval(item, approvals)) is not item:
                pointers[slot] = self._worker.items.put(linked)
            if len(held) < _AT_ONCE:
                held[pointers[slot]] = linked
        self._worker.items.flush()
        return held

    def _lay_out(
        self, stored: StoredLog | None, joined: sessions.JoinedSession
    ) -> tuple[TranscriptLayout, dict[int, Item], int]:
        """The final order, the items already in memory by pointer, and the number of inherited positions."""
        worker, conversation = self._worker, joined.conversation
        layout = stored.layout if stored else TranscriptLayout(bytearray(), bytearray(), b"")
        pointers, codes = layout.pointers, bytearray(layout.codes)
        changed = [entry for entry in conversation.entries if entry.changed]  # Their texts are the same.
        for start in range(0, len(changed), _AT_ONCE):
            some = changed[start : start + _AT_ONCE]
            for entry, pointer in zip(some, worker.items.put_all([entry.item for entry in some]), strict=True):
                pointers[entry.slot], codes[entry.slot] = pointer, KIND_CODES[entry.item.kind]
        held = {pointers[entry.slot]: entry.item for entry in conversation.entries}

        added = sorted(conversation.added, key=lambda entry: entry.slot)
        slots, items = [entry.slot for entry in added], [entry.item for entry in added]
        new_pointers, new_texts = put_items(items, worker.items, worker.searched)
        held.update(zip(new_pointers, items, strict=True))
        del pointers
        if added:
            layout.packed = _inserted(layout.packed, slots, array("q", new_pointers))
            layout.packed_texts = _inserted(layout.packed_texts, slots, array("q", new_texts))
            codes = _inserted(codes, slots, array("B", [KIND_CODES[item.kind] for item in items]))
        layout.codes = bytes(codes)
        return layout.with_order(), held, joined.inherited_slots + bisect_left(slots, joined.inherited_slots)

    def _list_items(
        self, key: int, session: Session, layout: TranscriptLayout, held: dict[int, Item], signs: SessionSigns
    ) -> Session:
        """List a session's own items, and give the session with its counts."""
        counts, checkpoints = ItemCounts(), []
        shown, pointers = layout.codes.translate(_IS_LISTED), layout.pointers
        stored = self._shards.each(filterfalse(held.__contains__, compress(pointers, shown)), UNCITED)
        for position, pointer in compress(enumerate(pointers), shown):
            item = held.get(pointer) or next(stored)
            if point := item.checkpoint:
                files = None if point.changed is None else len(point.changed)
                checkpoints.append(CheckpointBrief(point.seq, point.commit, files, position))
            elif position < session.counted_from:
                continue
            action = describe(item.call, session.cwd) if item.call else None
            counts.add(item, action)
            self._lists.item(key, position, pointer, item, action, deleted=session.deleted is not None)
            signs.see(position, item, action)
        return structs.replace(session, checkpoints=tuple(checkpoints), **structs.asdict(counts))

    def _follow_secrets(
        self, task: SessionTask, layout: TranscriptLayout, block: bytes, first: int, *, deleted: bool
    ) -> None:
        """`first` is the pointer to a block of the session's texts."""
        if not (masker := self._masker):
            return
        find = locator(masker, disguised=task.pointers.disguised_secrets)
        for position, _, _ in layout.holders(block, first, find, find(block, 0)):
            pointer = layout.pointers[position]
            item = get_item(self._shards, pointer, layout.texts[position])
            self._keep(occurrences_in(masker, item, self.result.home, task.key, position, pointer, deleted=deleted))


def _is_long(log: StoredLog, home_context: HomeContext, *, alone: bool = False) -> bool:
    """A copy, such as a carved one, counts only if it is `alone`: rows and previews are joined to it differently."""
    has_many = len(log.layout.codes) > agreed_turns.LONG
    if log.store == Store.LOG:
        return has_many
    is_own = log.store in home_context.stores and home_context.stores[log.store].primary
    return (is_own or alone) and (has_many or sum(length for _, length in log.extents) > agreed_turns.LONG_TEXT)


def _is_unmarked_fork(traces: SessionRecords, log: StoredLog) -> bool:
    """Then only the times of its prompts show which it inherited."""
    return not log.fork_point and any(info.forked_from for info in traces.infos)


def _inserted(packed: bytearray, slots: list[int], new: "array[int]") -> bytearray:
    """With each new value before its slot. The slots ascend."""
    result, view, done = bytearray(), memoryview(packed), 0
    for at, slot in enumerate(slots):
        result += view[done : (done := slot * new.itemsize)]
        result += new[at : at + 1]
    result += view[done:]
    return result


def join_sessions(worker: WorkerContext, batch: SessionBatch) -> JoinResult:
    with closing(Joiner(worker, batch.home, batch.secrets)) as joiner:
        # All take each step before any takes the next, which keeps its code in the cache and saves a tenth.
        deque(zip_longest(*(joiner.session(task, batch.home_context) for task in batch.sessions)), 0)
        worker.tick(len(batch.sessions))
        return joiner.finish()


def join_unassigned(worker: WorkerContext, rest: UnassignedRecords) -> JoinResult:
    with closing(Joiner(worker, rest.home, rest.secrets)) as joiner:
        _list_rest(worker, joiner, rest)
        return joiner.finish()


def _list_rest(worker: WorkerContext, joiner: Joiner, rest: UnassignedRecords) -> None:
    facts, entries = [], []
    for pointer in rest.traces:
        match trace := worker.shards.get(pointer, TRACE):
            case Fact():
                facts.append(with_history(trace, rest.history))
            case WebEntry():
                entries.append(with_match(trace, rest.drafts))
            case Text():
                joiner.list_records(NO_SESSION, [(pointer, trace)], deleted=False)
    entries.sort(key=lambda entry: (entry.store, entry.origin, entry.key, entry.order))
    facts = list(merge_facts(facts))
    joiner.result.versions = {(fact.client, fact.text) for fact in facts if fact.client}
    made: list[Fact | WebEntry] = [*facts, *entries]
    joiner.list_records(NO_SESSION, [(None, record) for record in made], deleted=False)
