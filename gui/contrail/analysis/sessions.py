"""Joins everything that names one session."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice

from msgspec import Struct, field, structs

from contrail.analysis import identity
from contrail.analysis.authors import attribute_messages
from contrail.analysis.bins import bin_fact
from contrail.analysis.checkpoints import join_checkpoints
from contrail.analysis.contradictions import deleted_yet_present, used_after_delete
from contrail.analysis.conversation import Conversation, best_first
from contrail.analysis.facts import DraftMatch, match_drafts, merge_facts
from contrail.analysis.forks import note_unclaimed
from contrail.analysis.renames import rename_fact, renames
from contrail.analysis.state import HomeContext, SessionRecords, decide, deletion, survival
from contrail.analysis.turns import collapse
from contrail.model.client import Client, Store
from contrail.model.origin import Origins, Status, distinct
from contrail.model.records import Fact, Preview, SessionInfo, Topic, Trace, Turn
from contrail.model.roles import Role
from contrail.model.session import Session, State
from contrail.model.times import TimeMeaning
from contrail.model.transcript import Author, Item, ItemKind

MESSAGE_KINDS = frozenset(
    {ItemKind.PROMPT, ItemKind.REPLY, ItemKind.INJECTED, ItemKind.SUBAGENT_PROMPT, ItemKind.NOTICE}
)
"""The kinds of item that the join needs to see."""
OPENING = 1000


class ShownTranscript(Struct):
    """The transcript that is shown, as far as the join needs it."""

    messages: list[tuple[int, Item]] = field(default_factory=list)
    size: int = 0
    acted: bool = False
    """It holds tool calls or damaged bytes, whether or not it holds a prompt."""
    whole: bool = False
    """It is the session's own transcript, and not a second copy."""
    fork_point: int = 0
    events: Mapping[str, int] | None = None
    """The slot of each event id. Needed only if the session has checkpoints."""
    other_prompts: Sequence[int] = ()
    """The slots of the prompts that are joined already, and are not among `messages`."""
    other_replies: Sequence[int] = ()
    """The slot of the last reply to each of those."""
    previews: list[Preview] | None = None
    """Those that are still to be placed, if others are joined already."""
    logs_forks: bool = False
    """Its store also logs the turns of a session's forks in it."""


class JoinedSession(Struct):
    session: Session
    """Its counts and checkpoint positions are left to whoever lays out the items."""
    conversation: Conversation
    facts: Iterable[Fact]
    inherited_slots: int
    history: set[str]
    """The history lines that it accounts for."""
    drafts: dict[str, DraftMatch]


def as_turns(session_id: str, store: str, items: Iterable[Item]) -> Iterator[Turn]:
    """A transcript that is not the one shown, as second copies of its turns: one for each message."""
    index = None
    for item in items:
        if item.kind is ItemKind.PROMPT:
            index = 0 if index is None else index + 1
        if item.text and item.kind in (ItemKind.PROMPT, ItemKind.REPLY, ItemKind.INJECTED):
            replied = item.kind is ItemKind.REPLY
            yield Turn(
                session_id,
                store,
                None if item.kind is ItemKind.INJECTED else index,
                None if replied else item.text,
                reply=item.text if replied else None,
                time=item.time,
                time_meaning=item.time_meaning,
                status=item.status,
                origins=item.origins,
                author=None if replied else item.author,
            )


def join(traces: SessionRecords, log: ShownTranscript, home_context: HomeContext) -> JoinedSession:
    conversation, found = _converse(traces, log)
    infos = identity.ranked(traces.infos, home_context.stores)
    history = {line.text for line in home_context.history if conversation.cite_history(line)}
    attribute_messages(conversation, traces.facts)
    prompts = conversation.texts(ItemKind.PROMPT)
    opening = prompts[0][:OPENING] if prompts else ""

    dated = [(item.time, item.origins) for _, item in log.messages if item.time]
    traces.last_item = max(dated, key=lambda pair: pair[0], default=None)
    client = identity.client_of(infos)
    keeper = home_context.clients[traces.folder_client or client or Client.CLI]
    conversed = log.acted or any(item.kind is not ItemKind.NOTICE for _, item in log.messages)
    verdict = decide(traces, home_context, keeper.name, conversed=conversed)
    state = verdict.state
    asked = conversation.texts(ItemKind.PROMPT, ItemKind.INJECTED)
    title = identity.title_of(infos, asked)
    titles = list(identity.earlier_titles(infos, title, asked))
    renamed = renames(infos, [fact.text for fact in titles])
    deleted = deletion(traces, home_context) if state is State.DELETED else None
    every = chain(found, traces.facts, titles, identity.last_places(infos) if deleted else ())
    facts = merge_facts(_one_usage(every), deleted=deleted is not None, scratch=traces.scratch)
    for rename in renamed:
        if rename.by is Author.USER:
            facts.append(rename_fact(traces.session_id, rename))
    logged = traces.logged_deletion
    if deleted and deleted.binned:
        facts.append(bin_fact(traces.session_id, title or traces.session_id, deleted.binned))
    elif logged and state in (State.DELETED, State.TRACE):
        kind = "session deleted" if deleted else "unused session discarded"
        facts.append(
            Fact(
                Topic.SESSION,
                kind,
                title or traces.session_id,
                logged.origins,
                session_id=traces.session_id,
                time=logged.time,
                time_meaning=TimeMeaning(logged.deletion),
                role=Role.DELETED if deleted else Role.OTHER,
            )
        )
    elif (tried := traces.last_delete) and state is State.PRESENT:
        facts.append(deleted_yet_present(tried))
    elif tried and not logged:
        facts.append(used_after_delete(tried, traces.last_sign[1]))

    forked_from = identity.first(infos, lambda info: info.forked_from)
    created, inherited = _created(infos), inherited_slots(log, infos)
    times = [time for info in infos for time in (info.created, info.updated) if time]
    times += [item.time for slot, item in log.messages if item.time and slot >= inherited]
    times += [entry.item.time for entry in conversation.added if entry.item.time and not log.size]
    times = times or [mention.time for mention in traces.mentions if mention.time]
    session = Session(
        traces.session_id,
        verdict,
        _origins(traces, infos),
        title=title,
        opening=opening,
        earlier_titles=tuple(fact.text for fact in titles),
        renames=renamed,
        client=client,
        version=identity.first(infos, lambda info: info.version),
        versioned_part=home_context.clients[client].versioned_part if client else "",
        project=identity.project_of(infos),
        general_chat=identity.is_general_chat(infos),
        cwd=identity.first(infos, lambda info: info.cwd),
        branch=identity.first(infos, lambda info: info.branch),
        model=identity.first([info for info in infos if info.store == Store.LOG] + infos, lambda info: info.model),
        started=created or min(times, default=None),
        ended=max(times, default=None),
        forked_from=forked_from,
        archived=any(info.archived and info.status is Status.LIVE for info in infos) and not deleted,
        synced=any(info.synced for info in infos),
        deleted=deleted,
        survival=survival(traces, keeper, home_context.stores, verdict.state),
    )
    return JoinedSession(
        session, conversation, facts, inherited, history, match_drafts(home_context.drafts, prompts, traces.session_id)
    )


def _converse(traces: SessionRecords, log: ShownTranscript) -> tuple[Conversation, list[Fact]]:
    conversation = Conversation(
        traces.session_id, log.messages, log.size, log.other_prompts, log.other_replies, whole=log.whole
    )
    previews = traces.previews if log.previews is None else log.previews
    starts = [preview.text for preview in previews]
    turns = traces.turns
    if log.size or any(turn.index == 0 and turn.store != Store.STATE_FILES for turn in turns):
        turns = [turn for turn in turns if turn.store != Store.STATE_FILES]  # A label; a last resort.
    if not conversation.cite_if_same(turns):
        conversation.add_exchanges(collapse(turns, conversation.texts(ItemKind.PROMPT, ItemKind.INJECTED), starts))
    if log.logs_forks:
        note_unclaimed(conversation, turns)
    for preview in best_first(previews):
        conversation.add_preview(preview)
    facts = list(conversation.facts)
    for joined in join_checkpoints(traces.checkpoints, log.events if log.size else None):
        conversation.add_checkpoint(joined.checkpoint, joined.event_slot, joined.written)
        facts += filter(None, [joined.contradiction])
    conversation.tighten()
    return conversation, facts


def _one_usage(facts: Iterable[Fact]) -> Iterator[Fact]:
    """Token totals that the log and the store agree on are one fact."""
    totals: dict[str, Fact] = {}
    for fact in facts:
        if fact.topic is Topic.USAGE:
            same = totals.get(fact.text)
            totals[fact.text] = structs.replace(same, origins=same.origins + fact.origins) if same else fact
        else:
            yield fact
    yield from totals.values()


def _created(infos: list[SessionInfo]) -> datetime | None:
    return identity.first([info for info in infos if info.store == Store.LOG] + infos, lambda info: info.created)


def inherited_slots(log: ShownTranscript, infos: list[SessionInfo]) -> int:
    """The slots that a fork copied: up to its fork notice, else those older than the fork itself."""
    created = _created(infos)
    if log.fork_point or not created or not any(info.forked_from for info in infos):
        return log.fork_point
    own = (slot for slot, item in log.messages if item.kind is ItemKind.PROMPT and item.time and item.time >= created)
    return next(own, log.size)


def _origins(traces: SessionRecords, infos: list[SessionInfo]) -> Origins:
    live = [info for info in infos if info.status is Status.LIVE] or infos[:1]
    others: Iterable[Trace] = chain(traces.turns, traces.previews, traces.checkpoints, traces.facts)
    cited: list[Trace] = [*live, *traces.mentions] or list(islice(others, 1))
    return distinct(origin for trace in cited for origin in trace.origins) or traces.folder
