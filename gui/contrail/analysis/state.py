"""Decides a session's state, when it was deleted, and which stores still hold it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct, field

from contrail.model.origin import Origins, Problem, Status
from contrail.model.records import Fact, Mention, Preview, SessionInfo, Store, Topic, Trace, Turn
from contrail.model.session import NO_LIVE_ROW, Deletion, State, Survival
from contrail.model.text import count
from contrail.model.transcript import Checkpoint

PRIMARY = (Store.LOG, Store.CHAT_FILE)
_RECOVERED = "Recovered rows"
_APP_STORES = (Store.APP_DATABASE, Store.APP_BACKUP)
_ONLY_AFTER_A_PROMPT = (Topic.USAGE, Topic.EDITS)


class Surroundings(Struct, frozen=True):
    """What the home as a whole says, as far as one session needs it."""

    has_session_folders: bool = True
    """`session-state` is in the collection, so a session that is not in it is gone."""
    has_chat_folders: bool = True
    latest: datetime | None = None
    """No deletion can be later than this."""
    latest_basis: str = ""
    history: tuple[Fact, ...] = ()
    drafts: tuple[str, ...] = ()
    hidden_sessions: str = ""
    """Why a folder that may hold transcripts was not collected, if a record says so."""
    hidden_chats: str = ""
    uncompared: Problem | None = None
    """Set if `history` or `drafts` had to be cut."""


class Traces(Struct):
    """Everything that names one session, by kind."""

    session_id: str
    folder: Origins = ()
    """Its folder, if it has one."""
    skipped: str = ""
    """Why its transcript was not collected, if a record says so."""
    infos: list[SessionInfo] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    previews: list[Preview] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)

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
    def logged_deletion(self) -> Mention | None:
        """The last logged deletion. Of two logs that record the same one, the later line is the completed act."""
        return max((m for m in self.mentions if m.deletion and m.time), key=lambda m: m.time or 0, default=None)

    def signs_of_use(self) -> list[str]:
        stores = [turn.store for turn in self.turns] + [preview.store for preview in self.previews]
        stores += [info.store for info in self.infos if info.used]
        stores += [Store.APP_DATABASE if checkpoint.row else Store.REFS for checkpoint in self.checkpoints]
        stores += [fact.store for fact in self.facts if fact.store and fact.topic in _ONLY_AFTER_A_PROMPT]
        return list(dict.fromkeys(stores))


def decide(traces: Traces, around: Surroundings, *, talked: bool, in_editor: bool) -> tuple[State, str]:
    """The state and its reason. `talked` is whether any transcript of it holds a conversation."""
    exists = any(info.store in PRIMARY for info in traces.infos)
    used = ", ".join(traces.signs_of_use()) or ("a second transcript" if talked else "")
    if exists and (talked or traces.turns):
        return State.PRESENT, "It has a transcript."
    if traces.skipped:
        return State.NOT_COLLECTED, f"Its transcript is not in this collection: {traces.skipped}."
    if not exists and (hidden := around.hidden_chats if in_editor else around.hidden_sessions):
        return State.NOT_COLLECTED, f"A folder that may hold its transcript is not in this collection: {hidden}."
    if exists and used:
        return State.PRESENT, f"Its transcript holds no prompt, yet other records show that it was used ({used})."
    logged, titled = traces.logged_deletion, any(info.title for info in traces.infos)
    remote = any(info.remote and info.status is Status.LIVE for info in traces.infos)
    if remote and not logged and (used or titled):
        return State.NOT_COLLECTED, "It ran on another machine, so its transcript is outside this collection."
    if traces.folder and used:
        return State.DELETED, (
            f"Its folder has no transcript, yet other records show that it was used ({used}). Copilot's own delete "
            "removes the folder too, so the file was removed in another way, or left out of this copy."
        )
    if exists or traces.folder:
        return State.UNPROMPTED, "It was created, and no record shows a prompt."
    if not used and not titled:
        if logged:
            return (
                State.TRACE,
                "It was discarded, and no record shows a prompt. The app does this with sessions made in advance.",
            )
        return State.TRACE, "Its id is left, and no record shows a prompt. It may never have been used."
    if not logged and not (around.has_chat_folders if in_editor else around.has_session_folders):
        return State.NOT_COLLECTED, "The folder that would hold its transcript is not in this collection."
    if not used:
        return State.DELETED, "Its transcript is gone. A record gives it a title, from which its use is inferred."
    return State.DELETED, f"Its transcript is gone, and other records show that it was used ({used})."


def deletion(traces: Traces, around: Surroundings, last_item: tuple[datetime, Origins] | None) -> Deletion:
    if logged := traces.logged_deletion:
        return Deletion(logged.time, logged.time, logged.deletion, logged.origins)
    earliest, origins = max(
        [*_signs_of_life(traces), *filter(None, [last_item])], key=lambda sign: sign[0], default=(None, ())
    )
    latest = around.latest if around.latest and (earliest is None or around.latest > earliest) else None
    after = f"after its last dated record ({origins[0].file.rpartition('/')[2]})" if origins else "at an unknown time"
    before = f", and no later than {around.latest_basis}" if latest else ""
    basis = f"No log records the deletion. Inferred: {after}{before}"
    if any(fact.topic is Topic.HISTORY for fact in traces.facts):
        basis += ". The command history holds an undated command to delete it"
    return Deletion(earliest, latest, basis, origins[:1])


def _signs_of_life(traces: Traces) -> Iterator[tuple[datetime, Origins]]:
    """Moments at which the session still existed. A `data.db` row that outlives it can be updated afterwards."""
    dated: list[Turn | Preview | Checkpoint | Mention | Fact] = [*traces.turns, *traces.previews, *traces.checkpoints]
    dated += [mention for mention in traces.mentions if mention.alive]
    dated += [fact for fact in traces.facts if fact.kind in ("deletion requested", "file touched")]
    yield from ((trace.time, trace.origins) for trace in dated if trace.time)
    for info in traces.infos:
        outlives = info.store in _APP_STORES and info.status is not Status.DELETED
        if time := (None if outlives else info.updated) or info.created:
            yield time, info.origins


def survival(traces: Traces, *, in_editor: bool) -> tuple[Survival, ...]:
    held: defaultdict[str, Counter[str]] = defaultdict(Counter)
    lacks: dict[str, str] = dict.fromkeys(PRIMARY, "gone")

    def add(store: Store, status: Status, noun: str, number: int = 1) -> None:
        if status is not Status.LIVE and store is not Store.APP_BACKUP:
            held[_RECOVERED]["row"] += number
            lacks.setdefault(store, NO_LIVE_ROW)
        else:
            held[store][noun] += number

    for (store, status, combined), number in Counter([(t.store, t.status, t.combined) for t in traces.turns]).items():
        add(store, status, "row" if combined else "turn", number)
    for preview in traces.previews:
        add(preview.store, preview.status, "preview")
    for info in traces.infos:
        add(info.store, info.status, "row" if ".db" in info.store else "file")
    for fact in traces.facts:
        if fact.store and fact.kind != "desktop session":
            add(fact.store, fact.status, "row" if ".db" in fact.store else "record")
    for mention in traces.mentions:
        add(mention.store, mention.status, mention.text if mention.store is not Store.WEB else "mention", mention.count)
    for checkpoint in traces.checkpoints:
        noun = "row" if checkpoint.row else "ref" if checkpoint.changed is None else "snapshot"
        add(Store.APP_DATABASE if checkpoint.row else Store.REFS, checkpoint.status, noun)

    usual = (Store.CHAT_FILE, Store.CHAT_COPY, Store.SESSION_STORE, Store.CHAT_INDEX, Store.CHAT_EDITS)
    stores = (
        usual
        if in_editor
        else (Store.LOG, Store.SESSION_STORE, Store.APP_DATABASE, _RECOVERED, Store.REFS, Store.LOGS, Store.WEB)
    )
    return tuple(
        Survival(str(store), store in held, _tally(held[store]) if store in held else lacks.get(store, "none"))
        for store in dict.fromkeys((*stores, *held))
    )


def _tally(nouns: Counter[str]) -> str:
    return ", ".join(
        count(number, noun, noun.replace("entry", "entries") if "entry" in noun else "")
        for noun, number in nouns.items()
    )
