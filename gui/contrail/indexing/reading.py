"""The first pass, in a worker: read artefacts, hash their files, find secrets, and put the records in shards."""

import errno
from array import array
from collections import defaultdict
from contextlib import closing

from msgspec import Struct, field, structs

from contrail.clients.shared.carved import CarvedMarks
from contrail.clients.shared.database import SQLITE_HEADER
from contrail.clients.shared.event_log.builder import TranscriptBuilder
from contrail.clients.shared.events import Event, Events
from contrail.clients.shared.reader import Artefact
from contrail.evidence.files import EvidenceFile
from contrail.evidence.hashing import RunningHash, digests
from contrail.index.schema import StoredFile, StoredProblem
from contrail.indexing.disk_scratch import DiskScratch
from contrail.indexing.secret_scan import AT_ONCE, SecretScanner
from contrail.indexing.slots import CarvedSlots, Slots
from contrail.indexing.worker import WorkerContext
from contrail.model.origin import CancelledError, ContrailError, Problem, Status
from contrail.model.records import (
    Credential,
    Fact,
    Mention,
    SessionInfo,
    Text,
    Topic,
    Trace,
    Transcript,
    Turn,
    WebEntry,
)
from contrail.model.tools import ToolNames
from contrail.model.transcript import Item
from contrail.scratch import Scratch

HASHED_ONLY = "Hashed only"
_LOG_RANK = 10
_NO_LOG = "an event must follow the SessionInfo of its log"
_TICK = 4 * 2**20


class ReadTask(Struct):
    """One artefact to read. Without a reader, its files are only hashed."""

    home: int
    reader: str | None
    artefact: Artefact
    expected: dict[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def files(self) -> list[EvidenceFile]:
        return [self.artefact.file, *self.artefact.companions.values()]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


class Pointers(Struct):
    """Where the records that name one session, or none, were put."""

    traces: "array[int]" = field(default_factory=lambda: array("q"))
    logs: list[int] = field(default_factory=list)
    names_a_session: bool = False
    carried: list[int] = field(default_factory=list)
    """History lines, drafts and standing approvals, which every session is compared with."""
    forked_from: str | None = None
    disguised_secrets: bool = False
    """A secret was found in them that does not stand there as it is."""
    carved: list[int] = field(default_factory=list)
    """Logs that were carved from a disk image."""
    size: int = 0
    """About the bytes of its logs, items and facts."""
    other_ids: tuple[str, ...] = ()
    linkable: bool = False
    """This and the last are as `SessionInfo` has them."""
    linked: tuple[int, ...] = ()
    """Those of its logs that came to it under another id."""

    def extend(self, other: "Pointers") -> None:
        self.traces += other.traces
        self.logs += other.logs
        self.size += other.size
        self.carried += other.carried
        self.carved += other.carved
        self.forked_from = self.forked_from or other.forked_from
        self.names_a_session |= other.names_a_session
        self.other_ids += other.other_ids
        self.linkable |= other.linkable
        self.linked += other.linked
        self.disguised_secrets |= other.disguised_secrets


class ReadResult(Struct):
    """All that leaves the worker."""

    home: int
    pointers: dict[str | None, Pointers]
    hits: "array[int]"
    problems: list[StoredProblem]
    files: list[StoredFile]
    carved: bool = False
    """So are its hits, whatever their records say."""


class _RecordSink:
    """Takes one artefact's records."""

    def __init__(self, worker: WorkerContext, scratch: Scratch) -> None:
        self.pointers: defaultdict[str | None, Pointers] = defaultdict(Pointers)
        self.problems: list[Problem] = []
        self.scanner = SecretScanner(worker.scanner, self._scanned, worker.other)
        self.hash = RunningHash()
        """Of the artefact's own file."""
        self.reported = self._unreported = 0
        self._worker, self._scratch = worker, scratch
        self._log: tuple[TranscriptBuilder, Slots] | None = None
        self._begun: tuple[Transcript, Slots] | None = None
        """A transcript that comes in parts."""
        self._marks: CarvedMarks | None = None

    def read(self, reader: str, artefact: Artefact) -> None:
        session_id, tools = "", self._worker.tool_names[reader]
        for record in self._worker.readers[reader].read(artefact):
            if type(record) is Events:
                self._block(record, session_id)
            elif type(record) is Event:
                self._event(record, session_id)
            elif type(record) is Turn:
                self._trace(record)
            elif isinstance(record, SessionInfo) and record.has_events:
                self.end_log()
                session_id, slots = record.session_id, self._slots(record.session_id)
                self._log = TranscriptBuilder(record, slots.put, tools), slots
            elif isinstance(record, CarvedMarks):
                self._marks = record
            elif isinstance(record, Problem):
                self.problems.append(record)
            elif isinstance(record, Credential):
                self.scanner.credential(record)
            elif isinstance(record, Transcript):
                self._transcript(record, tools)
            elif not isinstance(record, Event | Events):
                self._trace(record)

    def _event(self, event: Event, session_id: str) -> None:
        assert self._log, _NO_LOG
        builder, slots = self._log
        builder.feed((event,), len(event.raw))
        slots.take_events(builder.merged_events)
        self.scanner.event(event, session_id)
        self.pointers[session_id].size += len(event.raw)

    def _block(self, events: Events, session_id: str) -> None:
        assert self._log, _NO_LOG
        (builder, slots), block = self._log, events.block
        self.hash.add(block.offset, block.raw)
        if self._marks or block.file.in_image:  # Their citations say more than `Counters` can.
            builder.feed(events.events, len(block.raw))
        else:
            slots.put_counters(*builder.feed_block(events))
        slots.take_events(builder.merged_events)
        self.scanner.block(block, session_id)
        self.pointers[session_id].size += len(block.raw)

    def _slots(self, session_id: str) -> Slots:
        if not self._marks:
            return Slots(self._worker)
        return CarvedSlots(self._worker, self._marks, self._scratch, lambda item: self.scanner.record(item, session_id))

    def end_log(self) -> None:
        if self._begun:
            (first, slots), self._begun = self._begun, None
            self._add_log(first.session_id, slots.store(first.store, first.rank, first.fork_point))
        if self._log:
            (builder, slots), self._log = self._log, None
            builder.finish()
            info = builder.facts.info
            stored = slots.store(info.store, _LOG_RANK, builder.fork_point, builder.merged_events)
            self._add_log(info.session_id, stored)
            self._trace(info)
            for fact in builder.facts.facts():
                self._trace(fact)

    def _add_log(self, session_id: str, stored: int) -> None:
        pointers = self.pointers[session_id]
        (pointers.carved if self._marks else pointers.logs).append(stored)

    def _scanned(self, size: int) -> None:
        self._unreported += size
        if self._unreported >= _TICK:
            self._worker.tick(self._unreported)
            self.reported, self._unreported = self.reported + self._unreported, 0

    def _transcript(self, transcript: Transcript, tools: ToolNames) -> None:
        if not self._begun:
            self.end_log()
        items = [_with_kind(item, tools) for item in transcript.items]
        pointers = self.pointers[transcript.session_id]
        pointers.size += sum(self.scanner.record(item, transcript.session_id) for item in items)
        pointers.names_a_session = True
        self._begun = self._begun or (structs.replace(transcript, items=[]), self._slots(transcript.session_id))
        self._begun[1].extend(items)
        if not transcript.more:
            self.end_log()

    def _trace(self, trace: Trace) -> None:
        if self._marks:
            if isinstance(trace, Fact) and trace.topic is Topic.USAGE:  # The totals of a part would mislead.
                return
            trace = self._marks.trace(trace)
        session_id = None if isinstance(trace, WebEntry) else trace.session_id
        pointers = self.pointers[session_id]
        pointers.traces.append(self._worker.other.put(trace))
        if type(trace) is SessionInfo:
            if trace.forked_from != session_id:
                pointers.forked_from = pointers.forked_from or trace.forked_from
            if trace.other_id and trace.other_id not in pointers.other_ids:
                pointers.other_ids += (trace.other_id,)
            pointers.linkable |= trace.linkable
        if session_id is None and _is_carried(trace):
            pointers.carried.append(pointers.traces[-1])
        if not pointers.names_a_session and not isinstance(trace, Text):
            pointers.names_a_session = not isinstance(trace, Mention) or trace.certain
        size = self.scanner.record(trace, session_id)
        if type(trace) is Fact:
            pointers.size += size


def _with_kind(item: Item, tools: ToolNames) -> Item:
    if (call := item.call) is None or call.kind:
        return item
    return structs.replace(item, call=structs.replace(call, kind=tools.kind_of(call.tool)))


def _is_carried(trace: Trace) -> bool:
    if isinstance(trace, Fact):
        return trace.topic is Topic.HISTORY or trace.approval is not None
    return isinstance(trace, WebEntry) and bool(trace.draft)


def read_batch(worker: WorkerContext, batch: list[ReadTask]) -> list[ReadResult]:
    """Small files wait for one another to be scanned for secrets."""
    results: list[ReadResult] = []
    unscanned: list[tuple[ReadTask, ReadResult, SecretScanner]] = []
    waiting = 0
    for work in batch:
        result, scanner = _read(worker, work)
        results.append(result)
        unscanned.append((work, result, scanner))
        if (waiting := waiting + scanner.waiting) >= AT_ONCE or work is batch[-1]:
            for *_, waits in unscanned:
                waits.prefilter()
            for one in unscanned:
                _add_hits(*one)
            unscanned, waiting = [], 0
    return results


def _add_hits(work: ReadTask, result: ReadResult, scanner: SecretScanner) -> None:
    scanner.flush()
    in_image = work.artefact.file.in_image
    result.carved = in_image is not None and in_image.status is Status.CARVED
    for session_id in scanner.disguised_in & result.pointers.keys():
        result.pointers[session_id].disguised_secrets = True


def _read(worker: WorkerContext, work: ReadTask) -> tuple[ReadResult, SecretScanner]:
    with closing(DiskScratch(worker.temporary_path)) as scratch:
        sink, file = _RecordSink(worker, scratch), work.artefact.file
        try:
            if work.reader:
                sink.read(work.reader, structs.replace(work.artefact, scratch=scratch))
        except CancelledError:
            raise
        except Exception as error:  # One bad file must never hide another.
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise
            sink.problems.append(_unreadable(file, error))
        sink.end_log()
    files = [stored for member in work.files if (stored := _hash(member, work, sink))]
    for stored in files:
        stored.repairable = work.reader is not None and worker.readers[work.reader].repair is not None
    worker.tick(max(work.size - sink.reported, 0))
    problems = [StoredProblem(problem, work.home, work.reader or "") for problem in sink.problems]
    return ReadResult(work.home, dict(sink.pointers), sink.scanner.hits, problems, files), sink.scanner


def _unreadable(file: EvidenceFile, error: Exception) -> Problem:
    if isinstance(error, OSError | ContrailError):
        return file.gap(f"it could not be read: {getattr(error, 'strerror', None) or error}")
    return file.gap(
        f"reading stopped at something that Contrail does not understand ({type(error).__name__}: {str(error)[:200]})"
    )


def _hash(file: EvidenceFile, work: ReadTask, sink: _RecordSink) -> StoredFile | None:
    read_by = work.reader if work.reader and (file.used or file is work.artefact.file) else HASHED_ONLY
    algorithm, recorded = work.expected.get(file.path, (None, None))
    problems, known = sink.problems, file is work.artefact.file and not algorithm and sink.hash.of(file)
    try:
        sha256, other = (known, None) if known else digests(file, algorithm)
        is_database = work.artefact.sidecar("-wal") is not None and file is work.artefact.file
        if file.size >= 512 and not (is_database or file.disk_hash) and not file.name.endswith(".jsonl"):
            with file.open() as stream:
                is_database = stream.read(len(SQLITE_HEADER)) == SQLITE_HEADER
    except (OSError, ContrailError) as error:
        if (problem := _unreadable(file, error)) not in problems:
            problems.append(problem)
        return None
    if recorded and recorded.lower() != (other or sha256):
        problems.append(
            file.damage(f"its {algorithm} hash is {other or sha256}, but the collector recorded {recorded}")
        )
    return StoredFile(file, sha256, read_by, is_database, work.home)
