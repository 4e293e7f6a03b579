"""The second pass, in a worker: join each session's records, lay out its transcript, and list what it holds."""

from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import reduce
from itertools import compress, filterfalse, zip_longest
from pathlib import Path

import msgspec
from msgspec import Struct, field, structs

from contrail.analysis import forks, sessions
from contrail.analysis.actions import describe
from contrail.analysis.backups import with_backup
from contrail.analysis.bins import last_moved
from contrail.analysis.facts import DraftMatch, merge_facts, with_history, with_match
from contrail.analysis.linked import with_linked
from contrail.analysis.recovered import with_recovered
from contrail.analysis.state import HomeContext, SessionRecords
from contrail.analysis.telemetry import with_telemetry
from contrail.index.items import event_ids, get_item, put_items
from contrail.index.layout import TranscriptLayout
from contrail.index.schema import ITEM, KIND_CODES, NO_SESSION, TRACE, UNCITED, Occurrence, StoredSession
from contrail.index.shards import Extent
from contrail.indexing import agreed_turns
from contrail.indexing.agreed_turns import IS_MESSAGE, AgreedTurns
from contrail.indexing.listing import ListWriter
from contrail.indexing.occurrences import locator, occurrences_in
from contrail.indexing.reading import Pointers, StoredLog
from contrail.indexing.signs import SessionSigns
from contrail.indexing.worker import WorkerContext
from contrail.model.action import ActionKind
from contrail.model.approvals import Approval, holding_in, with_approval
from contrail.model.client import Store
from contrail.model.origin import Origins, Status
from contrail.model.records import Fact, SessionInfo, Text, Topic, Turn, WebEntry
from contrail.model.roles import Role
from contrail.model.session import CheckpointBrief, Session
from contrail.model.text import count
from contrail.model.transcript import Item, ItemKind, Outcome
from contrail.model.values import flatten
from contrail.secrets import Masker

_LOG = msgspec.msgpack.Decoder(StoredLog)
_EVENTS = msgspec.msgpack.Decoder(dict[str, int])
_AT_ONCE = 1000
_PROMPT, _COMMAND, _DENIED = ItemKind.PROMPT, ActionKind.COMMAND, Outcome.DENIED
_IS_CALL = bytes(code == KIND_CODES[ItemKind.TOOL_CALL] for code in range(256))
_IS_LISTED = bytes(code != KIND_CODES[ItemKind.BOOKKEEPING] for code in range(256))


class SessionTask(Struct):
    """One session, before the join."""

    key: int
    id: str
    pointers: Pointers
    folder: Origins = ()
    folder_client: str | None = None
    skipped: str = ""
    stands_for_parent: bool = False
    """It is a fork of a session that is not listed, so what it copied is counted here."""
    forks: dict[str, Pointers] = field(default_factory=dict)
    """By id, if its own transcript is gone."""
    in_shadow_copies: list[Pointers] = field(default_factory=list)
    other_ids: tuple[str, ...] = ()
    """Those under which a second store has it."""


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
    occurrences: list[tuple[int, Occurrence]] = field(default_factory=list)
    history: set[str] = field(default_factory=set)
    drafts: dict[str, DraftMatch] = field(default_factory=dict)
    versions: set[tuple[str, str]] = field(default_factory=set)


class Joiner:
    def __init__(self, worker: WorkerContext, home: int, secrets: list[str]) -> None:
        self.result = JoinResult(home, worker.scratch())
        self._worker = worker
        self._shards = worker.shards
        self._lists = ListWriter(self.result.rows, home)
        self._masker: Masker | None = worker.masker(secrets) if secrets else None

    def finish(self) -> JoinResult:
        self._lists.finish()
        return self.result

    def close(self) -> None:
        self._lists.close()

    def list_records(
        self, key: int, records: Iterable[tuple[int | None, Fact | WebEntry | Text]], *, deleted: bool
    ) -> None:
        """A record without a pointer is new, and is stored first."""
        for known, record in records:
            pointer = self._worker.other.put(record) if known is None else known
            self._lists.record(key, pointer, record, deleted=deleted)
            if self._masker:
                self.result.occurrences += occurrences_in(
                    self._masker, record, self.result.home, key, -1, pointer, deleted=deleted
                )

    def session(self, task: SessionTask, home_context: HomeContext) -> Iterator[None]:
        """It pauses after each step."""
        traces = SessionRecords(task.id, task.folder, task.folder_client, task.skipped)
        texts: list[tuple[int | None, Fact | WebEntry | Text]] = []
        sent_in_forks: list[Fact] = []
        logs, rows = self._logs(task.pointers), array("q")
        is_long = len(logs) == 1 and _is_long(logs[0], home_context)
        for pointer, trace in zip(task.pointers.traces, self._shards.each(task.pointers.traces, TRACE), strict=True):
            if task.other_ids and isinstance(trace, Fact):
                traces.add(structs.replace(trace, session_id=task.id))
            elif is_long and isinstance(trace, Turn):
                rows.append(pointer)
            elif isinstance(trace, Text):
                texts.append((pointer, trace))
            elif isinstance(trace, Fact) and trace.role is Role.SENT_IN_FORK:
                sent_in_forks.append(trace)
            else:
                traces.add(trace)
        if is_long and _needs_only_rows(task, traces, logs[0]):
            agreed = AgreedTurns(self._worker, logs[0].layout, rows)
            own = structs.replace(logs[0], layout=agreed.join(traces, home_context))
            yield from self._join(task, traces, own, self._log(own, home_context, agreed=agreed), texts, home_context)
            return
        traces.turns += (row for row in self._shards.each(rows, TRACE) if isinstance(row, Turn))
        logs = list(map(self._with_events, logs))
        if home_context.binned and len(logs) > 1:  # Of two copies from one store, the one in its place is shown.
            logs.sort(key=lambda log: (*log.precedence[:2], self._is_binned(log, home_context)))
        logs = self._with_backups(logs)
        if sent_in_forks:
            logs = [self._without_forks(log, sent_in_forks, traces, home_context) for log in logs]
        shown = logs[0] if logs else self._from_forks(task, traces, home_context)
        others = logs[1:]
        if task.pointers.carved or task.in_shadow_copies:
            every, broken = self._with_recovered([*filter(None, [shown]), *others], task, traces, home_context)
            shown, others = next(iter(every), None), every[1:]
            texts += [
                (None, Text("carved piece of a log", one.text, one.origins, task.id, one.status)) for one in broken
            ]
        if shown and others:
            shown, others, unmatched = self._with_telemetry(shown, others, home_context)
            texts += [(None, Text("item of a trace", one.text, one.origins, task.id)) for one in unmatched]
        log = self._log(shown, home_context, with_events=bool(traces.checkpoints))
        for copy in others:
            texts += [(None, text) for text in self._second_copy(traces, copy, log, home_context)]
        yield from self._join(task, traces, shown, log, texts, home_context)

    def _join(
        self,
        task: SessionTask,
        traces: SessionRecords,
        shown: StoredLog | None,
        log: sessions.ShownTranscript,
        texts: list[tuple[int | None, Fact | WebEntry | Text]],
        home_context: HomeContext,
    ) -> Iterator[None]:
        yield
        joined = sessions.join(traces, log, home_context)
        self.result.history |= joined.history
        self.result.drafts |= joined.drafts
        yield

        calls: dict[int, Item] = {}
        if shown and shown.store == Store.LOG and (approvals := holding_in(home_context.approvals, joined.session.cwd)):
            shown, calls = self._with_approvals(shown, approvals)
        layout, held, inherited = self._lay_out(shown, joined)
        held |= calls
        extents = (shown.extents if shown else []) + self._worker.searched.flush()
        session = structs.replace(
            joined.session, inherited=inherited, counted_from=0 if task.stands_for_parent else inherited
        )
        yield
        signs = SessionSigns(self._shards, self._lists, task.key, layout, session.counted_from)
        session = self._list_items(task.key, session, layout, held, signs)
        self._worker.items.flush()
        yield
        deleted = session.deleted is not None
        for extent in extents:
            block = self._shards.block(extent)
            signs.scan(block, extent[0])
            self._follow_secrets(task, layout, block, extent[0], deleted=deleted)
        yield
        signs.finish()
        self.list_records(task.key, [*((None, fact) for fact in joined.facts), *texts], deleted=deleted)
        self.result.sessions.append(
            StoredSession(task.key, self.result.home, session, self._worker.other.put(layout), extents)
        )

    def enter(self, home: int) -> None:
        """What follows belongs to this home."""
        self.result.home = self._lists.home = home

    def finished_session(self, key: int, session: Session, items: list[Item], numbers: bytes) -> TranscriptLayout:
        """Store and list a session that is joined already."""
        layout, extents = self._store(items)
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

    def _logs(self, pointers: Pointers) -> list[StoredLog]:
        """With those that came under another id joined to the first."""
        own = (self._shards.get(at, _LOG) for at in pointers.logs if at not in pointers.linked)
        logs = sorted(own, key=lambda log: log.precedence)
        if pointers.linked:
            first, *linked = (*logs[:1], *(self._shards.get(at, _LOG) for at in pointers.linked))
            items = reduce(with_linked, map(self._items, linked), self._items(first))
            logs[:1] = [StoredLog(first.store, first.rank, *self._store(items), 0, {})]
        return logs

    def _with_events(self, log: StoredLog) -> StoredLog:
        if not log.more_events:
            return log
        parts = (*self._shards.each(log.more_events, _EVENTS), log.merged_events)
        merged = {event: slot for part in parts for event, slot in part.items()}
        return structs.replace(log, merged_events=merged, more_events=())

    def _is_binned(self, log: StoredLog, home_context: HomeContext) -> bool:
        return any(last_moved(item.origins[:1], home_context.binned) for item in self._items(log, 1))

    def _items(self, log: StoredLog, end: int | None = None) -> list[Item]:
        stored = zip(log.layout.pointers[:end], log.layout.texts[:end], strict=True)
        return [get_item(self._shards, pointer, texts) for pointer, texts in stored]

    def _with_backups(self, logs: list[StoredLog]) -> list[StoredLog]:
        """With the backup copies of the log joined to it, or standing in for it."""
        if not (copies := [log for log in logs if log.store == Store.LOG_COPY]):
            return logs
        own = next((log for log in logs if log.store == Store.LOG), None)
        others = [log for log in logs if log is not own and log.store != Store.LOG_COPY]
        log, items = own or copies[0], self._items(own) if own else []
        for copy in copies:
            log, items = _moved(log, with_backup(items, self._items(copy)))
        log = StoredLog(log.store, log.rank, *self._store(items), log.fork_point, log.merged_events)
        return sorted([log, *others], key=lambda log: log.precedence)

    def _with_telemetry(
        self, log: StoredLog, others: list[StoredLog], home_context: HomeContext
    ) -> tuple[StoredLog, list[StoredLog], list[Item]]:
        """The log with the times that telemetry gives it, the other copies, and the telemetry's other items."""
        stores = {name for name, store in home_context.stores.items() if store.telemetry}
        if not (traced := [item for copy in others if copy.store in stores for item in self._items(copy)]):
            return log, others, []
        dated, unmatched = with_telemetry(self._items(log), traced)
        log, items = _moved(log, dated)
        log = StoredLog(log.store, log.rank, *self._store(items), log.fork_point, log.merged_events)
        return log, [copy for copy in others if copy.store not in stores], unmatched

    def _with_recovered(
        self, logs: list[StoredLog], task: SessionTask, traces: SessionRecords, home_context: HomeContext
    ) -> tuple[list[StoredLog], list[Item]]:
        """With what a disk image still has of them joined to them, or standing in; and the broken lines left over."""
        stores, broken = home_context.stores, list[Item]()
        primary = {name for name, store in stores.items() if store.primary}
        copies: list[tuple[StoredLog, list[str], str]]
        copies = [(log, [log.store], Store.SHADOW_COPY) for log in self._lost(logs, task, traces, primary)]
        carved = sorted((self._shards.get(at, _LOG) for at in task.pointers.carved), key=lambda log: log.precedence)
        copies += [(log, list(stores[log.store].carved_from), log.store) for log in carved]
        for copy, originals, store in copies:
            items = self._items(copy)
            if store == Store.SHADOW_COPY:
                items = [structs.replace(item, status=Status.DELETED) for item in items]
            same = (at for at, log in enumerate(logs) if log.store in (*originals, store, Store.SHADOW_COPY))
            if (at := next(same, None)) is None:
                at, log = len(logs), structs.replace(copy, store=store)
            else:
                log = logs[at]
                whole, grows = log.store in primary, Store.LOG not in (*originals, log.store)
                joined, left = with_recovered(self._items(log), log.merged_events, items, whole=whole, grows=grows)
                (log, items), broken = _moved(log, joined), broken + left
            logs[at : at + 1] = [StoredLog(log.store, log.rank, *self._store(items), log.fork_point, log.merged_events)]
        return sorted(logs, key=lambda log: (log.precedence[0], log.store not in primary, log.precedence)), broken

    def _lost(
        self, logs: list[StoredLog], task: SessionTask, traces: SessionRecords, primary: set[str]
    ) -> Iterator[StoredLog]:
        """The transcripts in shadow copies that are more than the start of a live one."""
        for pointers in task.in_shadow_copies:
            for copy in map(self._with_events, self._logs(pointers)):
                if copy.store in primary and not any(self._begins_with(log, copy) for log in logs):
                    for info in self._shards.each(pointers.traces, TRACE):
                        if isinstance(info, SessionInfo) and info.store == copy.store:
                            traces.add(structs.replace(info, store=Store.SHADOW_COPY, status=Status.DELETED))
                    yield copy

    def _begins_with(self, log: StoredLog, copy: StoredLog) -> bool:
        """An event log is only appended to. An editor writes its file anew, perhaps with as many other messages."""
        if not log.layout.codes.startswith(copy.layout.codes):
            return False
        pairs = () if copy.store == Store.LOG else zip(self._items(log), self._items(copy), strict=False)
        return all(one.text == other.text for one, other in pairs if one.kind in sessions.MESSAGE_KINDS)

    def _with_approvals(self, log: StoredLog, approvals: list[Approval]) -> tuple[StoredLog, dict[int, Item]]:
        """With its calls linked to what other sessions approved for their folder; and some of them, by pointer."""
        pointers, is_call = array("q", log.layout.packed), log.layout.codes.translate(_IS_CALL)
        slots, held = compress(range(len(pointers)), is_call), dict[int, Item]()
        for slot, item in zip(slots, self._shards.each(compress(log.layout.pointers, is_call), ITEM), strict=True):
            if (linked := with_approval(item, approvals)) is not item:
                pointers[slot] = self._worker.items.put(linked)
            if len(held) < _AT_ONCE:
                held[pointers[slot]] = linked
        self._worker.items.flush()
        return structs.replace(log, layout=structs.replace(log.layout, packed=pointers.tobytes())), held

    def _from_forks(self, task: SessionTask, traces: SessionRecords, home_context: HomeContext) -> StoredLog | None:
        """What the fork that copied most holds of a session whose own transcript is gone."""
        copies = []
        for fork_id, pointers in task.forks.items():
            log = self._with_events(self._logs(pointers)[0])
            infos = [trace for trace in self._shards.each(pointers.traces, TRACE) if isinstance(trace, SessionInfo)]
            end = sessions.inherited_slots(self._log(log, home_context), infos)
            copies.append((end, fork_id, log))
        if not copies:
            return None
        end, fork_id, log = max(copies, key=lambda copy: copy[:2])
        if (parent := forks.parent_in(fork_id, log.store, self._items(log, end + 1), end, traces)) is None:
            return None
        merged = {event: slot - parent.start for event, slot in log.merged_events.items() if parent.start <= slot < end}
        return StoredLog(Store.FORK, log.rank, *self._store(parent.items), parent.fork_point, merged)

    def _without_forks(
        self, log: StoredLog, sent: list[Fact], traces: SessionRecords, home_context: HomeContext
    ) -> StoredLog:
        if log.store in home_context.stores and home_context.stores[log.store].primary:
            return log
        items = self._items(log)
        own = forks.own_items(items, sent, traces)
        return log if own is items else StoredLog(log.store, log.rank, *self._store(own), 0, {})

    def _store(self, items: list[Item]) -> tuple[TranscriptLayout, list[Extent]]:
        stored, texts = put_items(items, self._worker.items, self._worker.searched)
        codes = bytes(KIND_CODES[item.kind] for item in items)
        layout = TranscriptLayout(array("q", stored).tobytes(), array("q", texts).tobytes(), codes)
        self._worker.items.flush()
        return layout, self._worker.searched.flush()

    def _second_copy(
        self, traces: SessionRecords, copy: StoredLog, shown: sessions.ShownTranscript, home_context: HomeContext
    ) -> Iterator[Text]:
        """A transcript that is not the one shown: its turns are joined, and the rest stays searchable."""
        items = self._items(copy)
        own = items
        if shown.whole and (store := home_context.stores.get(copy.store)) and store.logs_forks:
            own = forks.claimed_items(items, [item for _, item in shown.messages], traces)
        traces.turns += sessions.as_turns(traces.session_id, copy.store, own)
        if items:
            text = f"{count(len(items), 'item')}. Its turns are joined to the transcript; search finds the rest."
            traces.facts.append(
                Fact(Topic.SESSION, "second transcript", text, items[0].origins, None, traces.session_id)
            )
        for item in items:
            call = item.call
            parts = (item.text or flatten(call.arguments), call.output) if call else (item.text,)
            if item.kind not in (ItemKind.PROMPT, ItemKind.REPLY) and (text := "\n".join(filter(None, parts))):
                yield Text("item of a second transcript", text, item.origins, traces.session_id)

    def _log(
        self,
        stored: StoredLog | None,
        home_context: HomeContext,
        *,
        with_events: bool = False,
        agreed: AgreedTurns | None = None,
    ) -> sessions.ShownTranscript:
        if stored is None:
            return sessions.ShownTranscript()
        codes, pointers, each = stored.layout.codes, stored.layout.pointers, self._shards.each
        is_message = codes.translate(IS_MESSAGE)
        every = zip(compress(range(len(codes)), is_message), each(compress(pointers, is_message), ITEM), strict=True)
        messages, joined = (agreed.left, agreed.prompts) if agreed else (list(every), [])
        events = None
        if with_events:
            events = {event or "": slot for slot, event in enumerate(event_ids(self._shards, stored.layout))}
            events |= stored.merged_events
        acted = any(KIND_CODES[kind] in codes for kind in (ItemKind.TOOL_CALL, ItemKind.FRAGMENT))
        whole = stored.store in home_context.stores and home_context.stores[stored.store].primary
        return sessions.ShownTranscript(messages, len(codes), acted, whole, stored.fork_point, events, joined)

    def _lay_out(
        self, stored: StoredLog | None, joined: sessions.JoinedSession
    ) -> tuple[TranscriptLayout, dict[int, Item], int]:
        """The final order, the items already in memory by pointer, and the number of inherited positions."""
        worker, conversation = self._worker, joined.conversation
        logged = stored.layout if stored else TranscriptLayout(b"", b"", b"")
        pointers, codes = array("q", logged.packed), array("B", logged.codes)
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
        layout = TranscriptLayout(
            _inserted(pointers, slots, new_pointers),
            _inserted(array("q", logged.packed_texts), slots, new_texts),
            _inserted(codes, slots, [KIND_CODES[item.kind] for item in items]),
        ).with_order()
        return layout, held, joined.inherited_slots + bisect_left(slots, joined.inherited_slots)

    def _list_items(
        self, key: int, session: Session, layout: TranscriptLayout, held: dict[int, Item], signs: SessionSigns
    ) -> Session:
        """List a session's own items, and give the session with its counts."""
        prompts = calls = commands = refusals = removed = 0
        checkpoints = []
        shown, pointers = layout.codes.translate(_IS_LISTED), layout.pointers
        stored = self._shards.each(filterfalse(held.__contains__, compress(pointers, shown)), UNCITED)
        for position, pointer in compress(enumerate(pointers), shown):
            item = held.get(pointer) or next(stored)
            if point := item.checkpoint:
                files = None if point.changed is None else len(point.changed)
                checkpoints.append(CheckpointBrief(point.seq, point.commit, files, position))
            elif position < session.counted_from:
                continue
            action = None
            if call := item.call:
                action = describe(call, session.cwd)
                calls += 1
                commands += action.kind is _COMMAND
                refusals += call.outcome is _DENIED
            elif item.kind is _PROMPT:
                prompts += item.removal is None
                removed += item.removal is not None
            self._lists.item(key, position, pointer, item, action, deleted=session.deleted is not None)
            signs.see(position, item, action)
        counts = {"prompts": prompts, "tool_calls": calls, "commands": commands, "refusals": refusals}
        return structs.replace(session, checkpoints=tuple(checkpoints), removed_prompts=removed, **counts)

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
            self.result.occurrences += occurrences_in(
                masker, item, self.result.home, task.key, position, pointer, deleted=deleted
            )


def _is_long(log: StoredLog, home_context: HomeContext) -> bool:
    if log.store == Store.LOG:
        return len(log.layout.codes) > agreed_turns.LONG
    is_own = log.store in home_context.stores and home_context.stores[log.store].primary
    return is_own and sum(length for _, length in log.extents) > agreed_turns.LONG_TEXT


def _needs_only_rows(task: SessionTask, traces: SessionRecords, log: StoredLog) -> bool:
    """Whether nothing else is to be placed among the log's messages."""
    unmarked_fork = not log.fork_point and any(info.forked_from for info in traces.infos)
    return not (task.pointers.carved or task.in_shadow_copies or traces.checkpoints or traces.previews or unmarked_fork)


def _moved(log: StoredLog, joined: list[tuple[int | None, Item]]) -> tuple[StoredLog, list[Item]]:
    """A log's slots, after items have been put between its own."""
    moved = {slot: at for at, (slot, _) in enumerate(joined) if slot is not None}
    merged = {event: moved[slot] for event, slot in log.merged_events.items() if slot in moved}
    fork_point = log.fork_point and moved.get(log.fork_point, 0)
    return structs.replace(log, fork_point=fork_point, merged_events=merged), [item for _, item in joined]


def _inserted(values: "array[int]", slots: list[int], new: list[int]) -> bytes:
    """With each new value before its slot. The slots ascend."""
    result, done = values[:0], 0
    for slot, value in zip(slots, new, strict=True):
        result += values[done:slot]
        result.append(value)
        done = slot
    return (result + values[done:]).tobytes()


def join_sessions(worker: WorkerContext, batch: SessionBatch) -> JoinResult:
    with closing(Joiner(worker, batch.home, batch.secrets)) as joiner:
        # All take each step before any takes the next, which keeps that step's code and tables in the cache.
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
    facts = merge_facts(facts)
    joiner.result.versions = {(fact.client, fact.text) for fact in facts if fact.client}
    made: list[Fact | WebEntry] = [*facts, *entries]
    joiner.list_records(NO_SESSION, [(None, record) for record in made], deleted=False)
