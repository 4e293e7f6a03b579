"""Chooses the transcript that a session shows, and joins its other copies to it."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, islice

import msgspec
from msgspec import Struct, field, structs

from contrail.analysis import forks, sessions
from contrail.analysis.backups import merge_backup
from contrail.analysis.bins import last_moved
from contrail.analysis.linked import merge_linked
from contrail.analysis.merging import Merge
from contrail.analysis.recovered import merge_recovered
from contrail.analysis.state import HomeContext, SessionRecords
from contrail.analysis.telemetry import merge_telemetry
from contrail.index.items import LayoutItems, event_ids, put_items
from contrail.index.layout import TranscriptLayout
from contrail.index.schema import ITEM, KIND_CODES, TRACE
from contrail.index.shards import Extent
from contrail.indexing.agreed_turns import IS_MESSAGE, AgreedTurns
from contrail.indexing.reading import Pointers
from contrail.indexing.slots import StoredLog
from contrail.indexing.worker import WorkerContext
from contrail.model.client import Store, StoreSpec
from contrail.model.origin import Origins, Problem, ProblemKind, Status
from contrail.model.records import Fact, SessionInfo, Text, Topic, Turn
from contrail.model.text import count
from contrail.model.transcript import Checkpoint, Item, ItemKind
from contrail.model.values import flatten
from contrail.scratch import IN_MEMORY, Scratch

_NOT_JOINED = (
    "it differs so much from another long transcript of its chat that the two were not compared in full; "
    "it was kept as text for search"
)
_LOG = msgspec.msgpack.Decoder(StoredLog)
_EVENTS = msgspec.msgpack.Decoder(dict[str, int])
_EMPTY = TranscriptLayout(bytearray(), bytearray(), b"")
_AT_ONCE = 16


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
    def __init__(self, worker: WorkerContext, home: HomeContext, scratch: Scratch) -> None:
        self._worker, self._shards, self._home, self._scratch = worker, worker.shards, home, scratch
        self.texts = array("q")
        """The pointers to what is left of the copies, as texts to search."""

    def joined(
        self, logs: list[StoredLog], task: SessionTask, traces: SessionRecords, sent_in_forks: list[Fact]
    ) -> tuple[StoredLog | None, list[StoredLog]]:
        """The transcript to show, with the copies that share its ids joined to it; and the other copies."""
        if self._home.binned and len(logs) > 1:  # Of two copies from one store, the one in its place is shown.
            logs.sort(key=lambda log: (*log.precedence[:2], self._is_binned(log)))
        logs = self._with_backups(logs)
        if sent_in_forks:
            logs = [self._without_forks(log, sent_in_forks, traces) for log in logs]
        if not logs and (copied := self._from_forks(task, traces)):
            logs = [copied]
        if task.pointers.carved or task.in_shadow_copies:
            logs = self._with_recovered(logs, task, traces)
        if len(logs) > 1:
            logs = self._with_telemetry(logs, task)
        return next(iter(logs), None), logs[1:]

    def logs(self, pointers: Pointers) -> list[StoredLog]:
        """With those that came under another id joined to the first."""
        own = (self._shards.get(at, _LOG) for at in pointers.logs if at not in pointers.linked)
        logs = sorted(own, key=lambda log: log.precedence)
        if pointers.linked:
            log, *linked = (*logs[:1], *(self._shards.get(at, _LOG) for at in pointers.linked))
            for other in linked:
                merge_linked(merge := self._merge(log), self._items(other))
                log = self._merged(log, merge)
            logs[:1] = [structs.replace(log, fork_point=0, merged_events=())]
        return logs

    def _events(self, log: StoredLog) -> Iterator[tuple[str, int]]:
        for part in self._shards.each(log.merged_events, _EVENTS):
            yield from part.items()

    def _is_binned(self, log: StoredLog) -> bool:
        return any(last_moved(item.origins[:1], self._home.binned) for item in islice(self._items(log), 1))

    def _items(self, log: StoredLog) -> LayoutItems:
        return LayoutItems(self._shards, log.layout)

    def _merge(self, log: StoredLog) -> Merge:
        scratch = IN_MEMORY if log.store == Store.LOG else self._scratch  # Millions of events would take minutes.
        return Merge(self._items(log), _SpareItems(self._worker), scratch)

    def _merged(self, log: StoredLog, merge: Merge) -> StoredLog:
        positions = merge.positions()
        events = {event: positions[slot] for event, slot in self._events(log) if slot < len(positions)}
        fork_point = positions[log.fork_point] if 0 < log.fork_point < len(positions) else 0
        return self._stored(log, merge.items(), fork_point, events)

    def _stored(self, like: StoredLog, items: Iterable[Item], fork_point: int, events: dict[str, int]) -> StoredLog:
        layout, extents = store_items(self._worker, items)
        parts = [self._worker.other.put(events)]
        self._worker.other.flush()
        return StoredLog(like.store, like.rank, layout, extents, fork_point, parts)

    def _leave(self, text: Text) -> None:
        self.texts.append(self._worker.other.put(text))

    def _with_backups(self, logs: list[StoredLog]) -> list[StoredLog]:
        """With the backup copies of the log joined to it, or standing in for it."""
        if not (copies := [log for log in logs if log.store == Store.LOG_COPY]):
            return logs
        own = next((log for log in logs if log.store == Store.LOG), None)
        others = [log for log in logs if log is not own and log.store != Store.LOG_COPY]
        log = own or structs.replace(copies[0], layout=_EMPTY)
        for copy in copies:
            merge_backup(merge := self._merge(log), self._items(copy))
            log = self._merged(log, merge)
        return sorted([log, *others], key=lambda log: log.precedence)

    def _with_telemetry(self, logs: list[StoredLog], task: SessionTask) -> list[StoredLog]:
        """The first with the times that telemetry gives it, and the other copies."""
        stores = {name for name, store in self._home.stores.items() if store.telemetry}
        if not (traced := [copy for copy in logs[1:] if copy.store in stores and copy.layout.codes]):
            return logs
        for item in merge_telemetry(merge := self._merge(logs[0]), chain.from_iterable(map(self._items, traced))):
            self._leave(Text("item of a trace", item.text, item.origins, task.id))
        return [self._merged(logs[0], merge), *(copy for copy in logs[1:] if copy.store not in stores)]

    def _with_recovered(self, logs: list[StoredLog], task: SessionTask, traces: SessionRecords) -> list[StoredLog]:
        """With what a disk image still has of them joined to them, or standing in."""
        stores = self._home.stores
        primary = {name for name, store in stores.items() if store.primary}
        copies: list[tuple[StoredLog, list[str], str]]
        copies = [(log, [log.store], Store.SHADOW_COPY) for log in self._lost(logs, task, traces, primary)]
        carved = sorted((self._shards.get(at, _LOG) for at in task.pointers.carved), key=lambda log: log.precedence)
        copies += [(log, list(stores[log.store].carved_from), log.store) for log in carved]
        for copy, originals, store in copies:
            items: Iterable[Item] = self._items(copy)
            if store == Store.SHADOW_COPY:
                items = (structs.replace(item, status=Status.DELETED) for item in items)
            alike = (*originals, store, *(() if stores[copy.store].telemetry else [Store.SHADOW_COPY]))
            same = (at for at, log in enumerate(logs) if log.store in alike)
            if (at := next(same, None)) is None:
                layout, extents = store_items(self._worker, items)
                logs.append(structs.replace(copy, store=store, layout=layout, extents=extents))
                continue
            merge, events = self._merge(log := logs[at]), dict(self._events(log))
            whole, grows = log.store in primary, Store.LOG not in (*originals, log.store)
            for line in merge_recovered(merge, events, items, whole=whole, grows=grows):
                self._leave(Text("carved piece of a log", line.text, line.origins, task.id, line.status))
            logs[at] = self._merged(log, merge)
        return sorted(logs, key=lambda log: (log.precedence[0], log.store not in primary, log.precedence))

    def _lost(
        self, logs: list[StoredLog], task: SessionTask, traces: SessionRecords, primary: set[str]
    ) -> Iterator[StoredLog]:
        """The transcripts in shadow copies that are more than the start of a live one."""
        for pointers in task.in_shadow_copies:
            for copy in self.logs(pointers):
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
            log = self.logs(pointers)[0]
            infos = [trace for trace in self._shards.each(pointers.traces, TRACE) if isinstance(trace, SessionInfo)]
            end = sessions.inherited_slots(self.messages(log), infos)
            copies.append((end, fork_id, log))
        if not copies:
            return None
        end, fork_id, log = max(copies, key=lambda copy: copy[:2])
        items = list(islice(self._items(log), end + 1))
        if (parent := forks.parent_in(fork_id, log.store, items, end, traces)) is None:
            return None
        merged = {event: slot - parent.start for event, slot in self._events(log) if parent.start <= slot < end}
        return self._stored(structs.replace(log, store=Store.FORK), parent.items, parent.fork_point, merged)

    def _without_forks(self, log: StoredLog, sent: list[Fact], traces: SessionRecords) -> StoredLog:
        if log.store in self._home.stores and self._home.stores[log.store].primary:
            return log
        items = list(self._items(log))
        own = forks.own_items(items, sent, traces)
        return log if own is items else self._stored(log, own, 0, {})

    def logs_forks(self, log: StoredLog) -> bool:
        return log.store in self._home.stores and self._home.stores[log.store].logs_forks

    def turns(self, traces: SessionRecords, copy: StoredLog, shown: sessions.ShownTranscript | None) -> Iterator[Turn]:
        """Those of a transcript that is not the one shown. That one is needed only if the copy `logs_forks`."""
        own: Iterable[Item] = (item for item in self._items(copy) if item.kind in sessions.MESSAGE_KINDS)
        if shown and shown.whole and self.logs_forks(copy):
            own = forks.claimed_items(list(own), [item for _, item in shown.messages], traces)
        return sessions.as_turns(traces.session_id, copy.store, own)

    def not_joined(self, copy: StoredLog) -> Problem:
        return Problem(ProblemKind.GAP, self._items(copy)[0].origins[0], _NOT_JOINED)

    def add_second(self, traces: SessionRecords, copy: StoredLog, *, is_joined: bool) -> None:
        """Keep searchable what such a transcript has besides the turns that are joined."""
        items = self._items(copy)
        if items:
            fate = "Its turns are joined to the transcript; search finds the rest" if is_joined else "Search finds them"
            text = f"{count(len(items), 'item')}. {fate}."
            traces.facts.append(
                Fact(Topic.SESSION, "second transcript", text, items[0].origins, None, traces.session_id)
            )
        for item in items:
            call = item.call
            parts = (item.text or flatten(call.arguments), call.output) if call else (item.text,)
            is_turn = is_joined and item.kind in (ItemKind.PROMPT, ItemKind.REPLY)
            if not is_turn and (text := "\n".join(filter(None, parts))):
                self._leave(Text("item of a second transcript", text, item.origins, traces.session_id))

    def event_slots(self, stored: StoredLog, checkpoints: Sequence[Checkpoint]) -> dict[str, int]:
        """Of the events that the checkpoints name."""
        wanted, slots = {checkpoint.event_id for checkpoint in checkpoints}, range(len(stored.layout.codes))
        named = chain(zip(event_ids(self._shards, stored.layout), slots, strict=True), self._events(stored))
        return {event: slot for event, slot in named if event and event in wanted}

    def messages(
        self, stored: StoredLog | None, events: dict[str, int] | None = None, agreed: AgreedTurns | None = None
    ) -> sessions.ShownTranscript:
        if stored is None:
            return sessions.ShownTranscript()
        codes, pointers, each = stored.layout.codes, stored.layout.pointers, self._shards.each
        is_message = codes.translate(IS_MESSAGE)
        every = zip(compress(range(len(codes)), is_message), each(compress(pointers, is_message), ITEM), strict=True)
        messages = agreed.left if agreed else list(every)
        acted = any(KIND_CODES[kind] in codes for kind in (ItemKind.TOOL_CALL, ItemKind.FRAGMENT))
        store = self._home.stores.get(stored.store) or StoreSpec(stored.store, "")
        shown = sessions.ShownTranscript(
            messages, len(codes), acted, store.primary, stored.fork_point, events, logs_forks=store.logs_forks
        )
        if agreed:
            shown.other_prompts, shown.other_replies, shown.previews = agreed.prompts, agreed.replies, agreed.previews
        return shown


class _SpareItems:
    """Holds a merge's items on disk."""

    def __init__(self, worker: WorkerContext) -> None:
        self._worker = worker

    def put(self, item: Item) -> int:
        return self._worker.other.put(item)

    def get(self, number: int) -> Item:
        self._worker.other.flush()
        return self._worker.shards.get(number, ITEM)


def store_items(worker: WorkerContext, items: Iterable[Item]) -> tuple[TranscriptLayout, list[Extent]]:
    pointers, texts, codes, rest = array("q"), array("q"), bytearray(), iter(items)
    while some := list(islice(rest, _AT_ONCE)):
        for column, values in zip((pointers, texts), put_items(some, worker.items, worker.searched), strict=True):
            column.extend(values)
        codes.extend(KIND_CODES[item.kind] for item in some)
    worker.items.flush()
    return TranscriptLayout(bytearray(pointers), bytearray(texts), bytes(codes)), worker.searched.flush()
