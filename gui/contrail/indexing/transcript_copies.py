"""Chooses the transcript that a session shows, and joins its other copies to it."""

from array import array
from collections.abc import Iterator
from functools import reduce
from itertools import compress

import msgspec
from msgspec import Struct, field, structs

from contrail.analysis import forks, sessions
from contrail.analysis.backups import with_backup
from contrail.analysis.bins import last_moved
from contrail.analysis.linked import with_linked
from contrail.analysis.recovered import with_recovered
from contrail.analysis.state import HomeContext, SessionRecords
from contrail.analysis.telemetry import with_telemetry
from contrail.index.items import event_ids, get_item, put_items
from contrail.index.layout import TranscriptLayout
from contrail.index.schema import ITEM, KIND_CODES, TRACE
from contrail.index.shards import Extent
from contrail.indexing.agreed_turns import IS_MESSAGE, AgreedTurns
from contrail.indexing.reading import Pointers, StoredLog
from contrail.indexing.worker import WorkerContext
from contrail.model.client import Store, StoreSpec
from contrail.model.origin import Origins, Status
from contrail.model.records import Fact, SessionInfo, Text, Topic
from contrail.model.text import count
from contrail.model.transcript import Item, ItemKind
from contrail.model.values import flatten

_LOG = msgspec.msgpack.Decoder(StoredLog)
_EVENTS = msgspec.msgpack.Decoder(dict[str, int])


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


class TranscriptCopies:
    def __init__(self, worker: WorkerContext, home: HomeContext) -> None:
        self._worker, self._shards, self._home = worker, worker.shards, home

    def joined(
        self, logs: list[StoredLog], task: SessionTask, traces: SessionRecords, sent_in_forks: list[Fact]
    ) -> tuple[StoredLog | None, sessions.ShownTranscript, list[Text]]:
        """The transcript to show, with the others joined to it or to `traces`; and what is left of them."""
        texts: list[Text] = []
        logs = list(map(self._with_events, logs))
        if self._home.binned and len(logs) > 1:  # Of two copies from one store, the one in its place is shown.
            logs.sort(key=lambda log: (*log.precedence[:2], self._is_binned(log)))
        logs = self._with_backups(logs)
        if sent_in_forks:
            logs = [self._without_forks(log, sent_in_forks, traces) for log in logs]
        shown = logs[0] if logs else self._from_forks(task, traces)
        others = logs[1:]
        if task.pointers.carved or task.in_shadow_copies:
            every, broken = self._with_recovered([*filter(None, [shown]), *others], task, traces)
            shown, others = next(iter(every), None), every[1:]
            texts += [Text("carved piece of a log", one.text, one.origins, task.id, one.status) for one in broken]
        if shown and others:
            shown, others, unmatched = self._with_telemetry(shown, others)
            texts += [Text("item of a trace", one.text, one.origins, task.id) for one in unmatched]
        log = self.messages(shown, with_events=bool(traces.checkpoints))
        for copy in others:
            texts += self._second_copy(traces, copy, log)
        return shown, log, texts

    def logs(self, pointers: Pointers) -> list[StoredLog]:
        """With those that came under another id joined to the first."""
        own = (self._shards.get(at, _LOG) for at in pointers.logs if at not in pointers.linked)
        logs = sorted(own, key=lambda log: log.precedence)
        if pointers.linked:
            first, *linked = (*logs[:1], *(self._shards.get(at, _LOG) for at in pointers.linked))
            items = reduce(with_linked, map(self._items, linked), self._items(first))
            logs[:1] = [StoredLog(first.store, first.rank, *store_items(self._worker, items), 0, {})]
        return logs

    def _with_events(self, log: StoredLog) -> StoredLog:
        if not log.more_events:
            return log
        parts = (*self._shards.each(log.more_events, _EVENTS), log.merged_events)
        merged = {event: slot for part in parts for event, slot in part.items()}
        return structs.replace(log, merged_events=merged, more_events=())

    def _is_binned(self, log: StoredLog) -> bool:
        return any(last_moved(item.origins[:1], self._home.binned) for item in self._items(log, 1))

    def _items(self, log: StoredLog, end: int | None = None) -> list[Item]:
        stored = zip(log.layout.pointers[:end], log.layout.texts[:end], strict=True)
        return [get_item(self._shards, pointer, texts) for pointer, texts in stored]

    def _with_items(self, log: StoredLog, items: list[Item]) -> StoredLog:
        return StoredLog(log.store, log.rank, *store_items(self._worker, items), log.fork_point, log.merged_events)

    def _with_backups(self, logs: list[StoredLog]) -> list[StoredLog]:
        """With the backup copies of the log joined to it, or standing in for it."""
        if not (copies := [log for log in logs if log.store == Store.LOG_COPY]):
            return logs
        own = next((log for log in logs if log.store == Store.LOG), None)
        others = [log for log in logs if log is not own and log.store != Store.LOG_COPY]
        log, items = own or copies[0], self._items(own) if own else []
        for copy in copies:
            log, items = _moved(log, with_backup(items, self._items(copy)))
        log = self._with_items(log, items)
        return sorted([log, *others], key=lambda log: log.precedence)

    def _with_telemetry(self, log: StoredLog, others: list[StoredLog]) -> tuple[StoredLog, list[StoredLog], list[Item]]:
        """The log with the times that telemetry gives it, the other copies, and the telemetry's other items."""
        stores = {name for name, store in self._home.stores.items() if store.telemetry}
        if not (traced := [item for copy in others if copy.store in stores for item in self._items(copy)]):
            return log, others, []
        dated, unmatched = with_telemetry(self._items(log), traced)
        log, items = _moved(log, dated)
        log = self._with_items(log, items)
        return log, [copy for copy in others if copy.store not in stores], unmatched

    def _with_recovered(
        self, logs: list[StoredLog], task: SessionTask, traces: SessionRecords
    ) -> tuple[list[StoredLog], list[Item]]:
        """With what a disk image still has of them joined to them, or standing in; and the broken lines left over."""
        stores, broken = self._home.stores, list[Item]()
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
            logs[at : at + 1] = [self._with_items(log, items)]
        return sorted(logs, key=lambda log: (log.precedence[0], log.store not in primary, log.precedence)), broken

    def _lost(
        self, logs: list[StoredLog], task: SessionTask, traces: SessionRecords, primary: set[str]
    ) -> Iterator[StoredLog]:
        """The transcripts in shadow copies that are more than the start of a live one."""
        for pointers in task.in_shadow_copies:
            for copy in map(self._with_events, self.logs(pointers)):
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

    def _from_forks(self, task: SessionTask, traces: SessionRecords) -> StoredLog | None:
        """What the fork that copied most holds of a session whose own transcript is gone."""
        copies = []
        for fork_id, pointers in task.forks.items():
            log = self._with_events(self.logs(pointers)[0])
            infos = [trace for trace in self._shards.each(pointers.traces, TRACE) if isinstance(trace, SessionInfo)]
            end = sessions.inherited_slots(self.messages(log), infos)
            copies.append((end, fork_id, log))
        if not copies:
            return None
        end, fork_id, log = max(copies, key=lambda copy: copy[:2])
        if (parent := forks.parent_in(fork_id, log.store, self._items(log, end + 1), end, traces)) is None:
            return None
        merged = {event: slot - parent.start for event, slot in log.merged_events.items() if parent.start <= slot < end}
        return StoredLog(Store.FORK, log.rank, *store_items(self._worker, parent.items), parent.fork_point, merged)

    def _without_forks(self, log: StoredLog, sent: list[Fact], traces: SessionRecords) -> StoredLog:
        if log.store in self._home.stores and self._home.stores[log.store].primary:
            return log
        items = self._items(log)
        own = forks.own_items(items, sent, traces)
        return log if own is items else StoredLog(log.store, log.rank, *store_items(self._worker, own), 0, {})

    def _second_copy(self, traces: SessionRecords, copy: StoredLog, shown: sessions.ShownTranscript) -> Iterator[Text]:
        """A transcript that is not the one shown: its turns are joined, and the rest stays searchable."""
        items = self._items(copy)
        own = items
        if shown.whole and (store := self._home.stores.get(copy.store)) and store.logs_forks:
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

    def messages(
        self,
        stored: StoredLog | None,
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
        store = self._home.stores.get(stored.store) or StoreSpec(stored.store, "")
        return sessions.ShownTranscript(
            messages, len(codes), acted, store.primary, stored.fork_point, events, joined, store.logs_forks
        )


def store_items(worker: WorkerContext, items: list[Item]) -> tuple[TranscriptLayout, list[Extent]]:
    stored, texts = put_items(items, worker.items, worker.searched)
    codes = bytes(KIND_CODES[item.kind] for item in items)
    layout = TranscriptLayout(array("q", stored).tobytes(), array("q", texts).tobytes(), codes)
    worker.items.flush()
    return layout, worker.searched.flush()


def _moved(log: StoredLog, joined: list[tuple[int | None, Item]]) -> tuple[StoredLog, list[Item]]:
    """A log's slots, after items have been put between its own."""
    moved = {slot: at for at, (slot, _) in enumerate(joined) if slot is not None}
    merged = {event: moved[slot] for event, slot in log.merged_events.items() if slot in moved}
    fork_point = log.fork_point and moved.get(log.fork_point, 0)
    return structs.replace(log, fork_point=fork_point, merged_events=merged), [item for _, item in joined]
