"""Decides a session's state, when it was deleted, and which stores still hold it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import chain

from msgspec import Struct, field

from contrail.analysis.bins import bin_deletion, last_moved
from contrail.model.approvals import Approval
from contrail.model.basis import Basis
from contrail.model.bins import BinRecord
from contrail.model.client import ClientProfile, Store, StoreSpec
from contrail.model.origin import Origins, Problem, Status
from contrail.model.records import Fact, Mention, Preview, SessionInfo, Topic, Trace, Turn
from contrail.model.roles import Role
from contrail.model.session import Deletion, State, StateReason, StateVerdict, Survival
from contrail.model.text import count
from contrail.model.transcript import Checkpoint
from contrail.scratch import IN_MEMORY, Appendable, Scratch

_APP_STORES = (Store.APP_DATABASE, Store.APP_BACKUP)
_ONLY_AFTER_A_PROMPT = (Topic.USAGE, Topic.EDITS)
_CLOSING = timedelta(seconds=5)
"""A delete closes the session, which can write its last rows just after the log's line."""


class HomeContext(Struct, frozen=True):
    """What the home as a whole says, as far as one session needs it."""

    clients: Mapping[str, ClientProfile]
    """By name."""
    stores: Mapping[str, StoreSpec]
    """Those of all clients, by name."""
    collected: frozenset[str] = frozenset()
    """The clients whose folder of transcripts is in the collection, so that one that is not in it is gone."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """By client, why a folder that may hold its transcripts was not collected, if a record says so."""
    latest: datetime | None = None
    """No deletion can be later than this."""
    latest_basis: str = ""
    history: tuple[Fact, ...] = ()
    drafts: tuple[str, ...] = ()
    approvals: tuple[Approval, ...] = ()
    uncompared: Problem | None = None
    """Set if `history` or `drafts` had to be cut."""
    binned: Mapping[str, BinRecord] = field(default_factory=dict)
    """By path, what is in a Recycle Bin or a Trash."""
    gone_from_bin: Mapping[str, BinRecord] = field(default_factory=dict)
    """By session, a bin's record of a transcript that the bin no longer holds."""


class SessionRecords(Struct):
    """Everything that names one session, by kind."""

    session_id: str
    folder: Origins = ()
    """Its folder, if it has one."""
    folder_client: str | None = None
    """The client in whose place for transcripts that folder lies."""
    skipped: str = ""
    """Why its transcript was not collected, if a record says so."""
    infos: list[SessionInfo] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    agreed: Counter[tuple[str, Status, bool]] = field(default_factory=Counter)
    """Further turns, which are joined already: how many, by store, status and `Turn.combined`."""
    previews: Appendable[Preview] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    facts: Appendable[Fact] = field(default_factory=list)
    last_item: tuple[datetime, Origins] | None = None
    """The latest message in a copy of its transcript."""
    scratch: Scratch = IN_MEMORY

    def spill(self, scratch: Scratch) -> None:
        """Keep there what a long session has most of. Call it before `add`."""
        self.scratch, self.facts, self.previews = scratch, scratch.appendable(), scratch.appendable()

    def add(self, trace: Trace) -> None:
        match trace:
            case Turn():
                self.turns.append(trace)
            case SessionInfo():
                self.infos.append(trace)
            case Preview():
                self.previews.append(trace)
            case Mention():
                self.mentions.append(trace)
            case Checkpoint():
                self.checkpoints.append(trace)
            case Fact():
                self.facts.append(trace)

    @property
    def last_delete(self) -> Mention | None:
        """Of two logs that record the same delete, the later line is the completed act."""
        return max((m for m in self.mentions if m.deletion and m.time), key=lambda m: m.time or 0, default=None)

    @property
    def logged_deletion(self) -> Mention | None:
        """The last logged delete, unless later records show that the session outlived it."""
        if (logged := self.last_delete) is None or logged.time is None:
            return None
        last, _ = self.last_sign
        return None if last and last - logged.time > _CLOSING else logged

    @property
    def last_sign(self) -> tuple[datetime | None, Origins]:
        return max(_signs_of_life(self), key=lambda sign: sign[0], default=(None, ()))

    @property
    def remote(self) -> bool:
        """A store's old records count only where it has no live one."""
        live = {info.store for info in self.infos if info.status is Status.LIVE}
        return any(info.remote and (info.status is Status.LIVE or info.store not in live) for info in self.infos)

    def signs_of_use(self) -> list[str]:
        stores = chain(
            (turn.store for turn in self.turns),
            (preview.store for preview in self.previews),
            (info.store for info in self.infos if info.used),
            (Store.APP_DATABASE if checkpoint.row else Store.REFS for checkpoint in self.checkpoints),
            (fact.store for fact in self.facts if fact.store and fact.topic in _ONLY_AFTER_A_PROMPT),
            (mention.store for mention in self.mentions if mention.store == Store.FORK),
        )
        return list(dict.fromkeys(stores))


def bin_record(traces: SessionRecords, home: HomeContext) -> BinRecord | None:
    """Restoring can leave a record behind, so one without its item counts only if the session was not used again."""
    primary = [info for info in traces.infos if info.store in home.stores and home.stores[info.store].primary]
    if primary:
        return last_moved(tuple(origin for info in primary for origin in info.origins[:1]), home.binned)
    if (record := last_moved(traces.folder, home.binned) or home.gone_from_bin.get(traces.session_id)) is None:
        return None
    last, _ = traces.last_sign
    return None if last and record.latest and last - record.latest > _CLOSING else record


def decide(traces: SessionRecords, home: HomeContext, client: str, *, conversed: bool) -> StateVerdict:
    """`client` would keep its transcript. `conversed` is whether any copy of that holds a conversation."""
    primary = [info for info in traces.infos if info.store in home.stores and home.stores[info.store].primary]
    rows = [info for info in primary if home.stores[info.store].in_rows]  # A file can outlive its chat's row.
    exists = any(info.status is Status.LIVE for info in rows) if rows else bool(primary)
    used = ", ".join(traces.signs_of_use()) or ("a second transcript" if conversed else "")
    titled = any(info.title for info in traces.infos)
    if (conversed or used or (titled and not exists)) and not traces.skipped and (binned := bin_record(traces, home)):
        reason = StateReason.IN_BIN if exists else StateReason.GONE_FROM_BIN
        return StateVerdict(State.DELETED, Basis.RECORDED, reason, binned.bin)
    if exists and (conversed or traces.turns):
        return StateVerdict(State.PRESENT, Basis.RECORDED, StateReason.HAS_TRANSCRIPT)
    if traces.skipped:
        return StateVerdict(State.NOT_COLLECTED, Basis.RECORDED, StateReason.SKIPPED, traces.skipped)
    own = traces.folder or traces.turns or traces.mentions or traces.previews or traces.checkpoints
    if not own and {info.store for info in traces.infos} == {Store.EXPORT}:
        return StateVerdict(State.NOT_COLLECTED, Basis.INFERRED, StateReason.ONLY_EXPORTED)
    if not exists and (cause := home.left_out.get(client)):
        return StateVerdict(State.NOT_COLLECTED, Basis.INFERRED, StateReason.FOLDER_SKIPPED, cause)
    if exists and used:
        return StateVerdict(State.PRESENT, Basis.RECORDED, StateReason.USED_WITHOUT_PROMPT, used)
    logged = traces.logged_deletion
    basis = Basis.RECORDED if logged else Basis.INFERRED
    if primary and not exists:
        if used or titled:
            return StateVerdict(State.DELETED, basis, StateReason.IN_OLD_ROWS)
        return StateVerdict(State.TRACE, Basis.UNKNOWN, StateReason.ONLY_ID)
    if used and not exists and (found := _found_deleted(traces, home)):
        return StateVerdict(State.DELETED, basis, found)
    if traces.remote and not logged and (used or titled):
        return StateVerdict(State.NOT_COLLECTED, Basis.RECORDED, StateReason.REMOTE)
    if traces.folder and used:
        return StateVerdict(State.DELETED, basis, StateReason.FOLDER_WITHOUT_TRANSCRIPT, used)
    if exists or traces.folder:
        return StateVerdict(State.UNPROMPTED, Basis.INFERRED, StateReason.NO_PROMPT)
    if not used and not titled:
        if logged:
            return StateVerdict(State.TRACE, Basis.RECORDED, StateReason.DISCARDED)
        return StateVerdict(State.TRACE, Basis.UNKNOWN, StateReason.ONLY_ID)
    if not logged and client not in home.collected:
        reason = StateReason.KEPT_ANYWHERE if home.clients[client].scattered else StateReason.FOLDER_ABSENT
        return StateVerdict(State.NOT_COLLECTED, Basis.INFERRED, reason)
    return StateVerdict(State.DELETED, basis, StateReason.GONE_AND_USED if used else StateReason.GONE_AND_TITLED, used)


def _found_deleted(traces: SessionRecords, home: HomeContext) -> StateReason | None:
    """What a disk image still has of a transcript shows that it was there."""
    if any(info.store == Store.SHADOW_COPY for info in traces.infos):  # Its bytes are usually carved as well.
        return StateReason.IN_SHADOW_COPY
    for info in traces.infos:
        if info.status is Status.CARVED and info.store in home.stores and home.stores[info.store].carved_from:
            return StateReason.IN_FREE_SPACE
    return None


def deletion(traces: SessionRecords, home: HomeContext) -> Deletion:
    if binned := bin_record(traces, home):
        return bin_deletion(binned, traces.last_sign[0])
    if logged := traces.logged_deletion:
        return Deletion(logged.time, logged.time, Basis.RECORDED, logged.origins, logged.deletion)
    earliest, origins = traces.last_sign
    latest = home.latest if home.latest and (earliest is None or home.latest > earliest) else None
    commanded = any(fact.topic is Topic.HISTORY for fact in traces.facts)
    outlived = traces.last_delete is not None
    return Deletion(earliest, latest, Basis.INFERRED, origins[:1], home.latest_basis, commanded, outlived_log=outlived)


def _signs_of_life(traces: SessionRecords) -> Iterator[tuple[datetime, Origins]]:
    """Moments at which the session still existed. A `data.db` row that outlives it can be updated afterwards."""
    dated: Iterable[Turn | Preview | Checkpoint | Mention | Fact] = chain(
        traces.turns,
        traces.previews,
        traces.checkpoints,
        (mention for mention in traces.mentions if mention.alive),
        (fact for fact in traces.facts if fact.role in (Role.DELETION_REQUESTED, Role.FILE_TOUCHED)),
    )
    yield from ((trace.time, trace.origins) for trace in dated if trace.time)
    yield from filter(None, [traces.last_item])
    for info in traces.infos:
        outlives = info.store in _APP_STORES and info.status is not Status.DELETED
        if time := (None if outlives else info.updated) or info.created:
            yield time, info.origins


def survival(
    traces: SessionRecords, client: ClientProfile, stores: Mapping[str, StoreSpec], state: State
) -> tuple[Survival, ...]:
    held: defaultdict[str, Counter[str]] = defaultdict(Counter)
    recovered: set[str] = set()
    in_rows = {name for name, store in stores.items() if store.in_rows}

    def add(store: str, status: Status, noun: str, number: int = 1) -> None:
        is_copy = store in (Store.APP_BACKUP, Store.SHADOW_COPY) or (store in stores and stores[store].carved_from)
        if status is not Status.LIVE and not is_copy:
            held[Store.RECOVERED]["row"] += number
            recovered.add(store)
        else:
            held[store][noun] += number

    turns = Counter([(turn.store, turn.status, turn.combined) for turn in traces.turns]) + traces.agreed
    for (store, status, combined), number in turns.items():
        add(store, status, "row" if combined else "turn", number)
    for preview in traces.previews:
        add(preview.store, preview.status, "preview")
    for info in traces.infos:
        add(info.store, info.status, "row" if info.store in in_rows else "file")
    for fact in traces.facts:
        if fact.store and fact.role not in (Role.SESSION_ROW, Role.OTHER_WORDS):
            add(fact.store, fact.status, "row" if fact.store in in_rows else "record")
    for mention in traces.mentions:
        add(mention.store, mention.status, mention.text if mention.store != Store.WEB else "mention", mention.count)
    for checkpoint in traces.checkpoints:
        noun = "row" if checkpoint.row else "ref" if checkpoint.changed is None else "snapshot"
        add(Store.APP_DATABASE if checkpoint.row else Store.REFS, checkpoint.status, noun)

    kept = any(store.primary and store.name in held for store in stores.values())
    lost = "gone" if state is State.DELETED else "not found"

    def column(name: str) -> Survival:
        spec, recovered_only = stores.get(name) or StoreSpec(name, ""), name in recovered and name not in held
        lack = lost if spec.primary and not kept else "no live row" if recovered_only else "none"
        detail = _tally(held[name]) if name in held else lack
        return Survival(str(name), spec.description, name in held, detail, recovered_only and not spec.primary)

    return tuple(map(column, dict.fromkeys((*(store.name for store in client.stores), *held))))


def _tally(nouns: Counter[str]) -> str:
    return ", ".join(
        count(number, noun, noun.replace("entry", "entries") if "entry" in noun else "")
        for noun, number in nouns.items()
    )
