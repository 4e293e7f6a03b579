"""Sessions as conversations: the deleted ones with what survives of them, and the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from contrail.case.views import FactView, Ref, SessionView
from contrail.model.records import Client
from contrail.model.session import NO_LIVE_ROW, Session, State
from contrail.model.text import count, one_line
from contrail.model.times import EPOCH
from contrail.model.transcript import Item, Kind
from contrail.reports import words
from contrail.reports.blocks import Banner, Block, Column, Fields, Ink, Paragraph, Text
from contrail.reports.desk import Desk, part_of
from contrail.reports.options import Depth, Section
from contrail.reports.sections.cards import item_card
from contrail.reports.spans import (
    BREAK,
    DOT,
    brief,
    code,
    fields,
    heading,
    join,
    muted,
    spans,
    strong,
    subheading,
    tables,
)
from contrail.reports.wording import wording

_ASIDES = frozenset({Kind.BOOKKEEPING, Kind.REASONING})
HIDDEN = {
    Depth.CONVERSATION: frozenset(Kind) - {Kind.PROMPT, Kind.REPLY, Kind.FRAGMENT},
    Depth.CALLS: _ASIDES,
    Depth.OUTPUT: frozenset({Kind.BOOKKEEPING}),
}
_NOUNS = {
    Kind.TOOL_CALL: ("tool call", ""),
    Kind.REASONING: ("passage of reasoning", "passages of reasoning"),
    Kind.SUBAGENT_PROMPT: ("task for a subagent", "tasks for subagents"),
    Kind.SUBAGENT_REPLY: ("subagent’s reply", "subagents’ replies"),
    Kind.INJECTED: ("injected message", ""),
    Kind.NOTICE: ("notice", ""),
    Kind.CHECKPOINT: ("checkpoint", ""),
    Kind.BOOKKEEPING: ("bookkeeping event", ""),
    Kind.UNKNOWN: ("unknown event", ""),
}
_REPORT_EVERY = 100
_REMNANTS = 500
_TITLES = 12


def deleted(desk: Desk) -> Iterator[Block]:
    yield desk.chapter(Section.DELETED.heading, "deleted")
    views = [view for view in desk.selection.sessions if view.session.state is State.DELETED]
    remnants: dict[Ref | None, list[FactView]] = defaultdict(list)
    refs = {view.ref for view in views}
    for remnant in desk.selection.facts(remnants=True):
        remnants[remnant.session if remnant.session in refs else None].append(remnant)
    if views:
        lead = (
            f"For {count(len(views), 'session')} the transcript is gone, while other records show use. Each is rebuilt "
            "below from those records, and may be incomplete. They are written after the event, so a prompt can "
            "be dated “no later than” a time that follows its reply. A deletion alone does not show who or what caused "
            "it: the app also deletes sessions by itself."
        )
    else:
        lead = "No deleted session was found in what this report covers."
    yield Paragraph(spans(lead), leads=bool(views))
    for done, view in enumerate(views):
        yield from session(view, desk, done, len(views))
        if remnants[view.ref]:
            yield subheading("Other records of this session")
            yield from _remnants(remnants[view.ref], desk, named=False)
    if remnants[None]:
        yield heading(2, "", "Other remnants", "remnants")
        lead = (
            "These also survive of something deleted or overwritten, but are not known to belong to a deleted session."
        )
        yield Paragraph(spans(lead), leads=True)
        yield from _remnants(remnants[None], desk, named=True)


def transcripts(desk: Desk) -> Iterator[Block]:
    yield desk.chapter(Section.TRANSCRIPTS.heading, "transcripts")
    views = [view for view in desk.selection.sessions if view.ref in desk.quoted]
    if desk.has(Section.DELETED):
        views = [view for view in views if view.session.state is not State.DELETED]
    output = "" if desk.options.detail is Depth.OUTPUT else " The output of tool calls is left out."
    lead = f"This chapter has {count(len(views), 'transcript')}."
    lead += f" A change to a single file is printed without the header lines of its diff.{output}"
    yield Paragraph(spans(lead if views else "This report covers no surviving transcript."), leads=bool(views))
    for done, view in enumerate(views):
        yield from session(view, desk, done, len(views))


def session(view: SessionView, desk: Desk, done: int = 0, total: int = 1) -> Iterator[Block]:
    yield heading(2, desk.label(view.ref), one_line(view.name, 90), desk.anchor(view.ref))
    yield _about(view, desk)
    if view.session.state is State.DELETED:
        yield from _deletion(view.session, desk)
    elif view.session.state is not State.PRESENT:
        yield Banner(spans(words.sentence(view.session.reason)), Ink.WARNING)
    outline, hidden = desk.contents.outline(view.ref), HIDDEN[desk.options.detail]
    positions, shown, repeated = outline.positions(hidden), 0, 0
    parent, printed = _printed_in_parent(view, desk)
    for item in desk.selection.items(view.ref, positions):
        if item.item.inherited and _identity(item.item) in printed:
            repeated += 1
            continue
        if shown % _REPORT_EVERY == 0:
            desk.progress(f"Writing the transcript of {desk.label(view.ref)}", done, total)
        shown += 1
        yield item_card(item, desk)
    left_out = [count(n, *nouns) for kind, nouns in _NOUNS.items() if kind in hidden and (n := outline.count(kind))]
    if repeated:
        left_out.append(f"{count(repeated, 'copied item')} printed in {parent}")
    if outside := len(positions) - shown - repeated:
        left_out.append(f"{count(outside, 'item')} outside the chosen period or tags")
    if left_out:
        said = f"Shown: {part_of(shown, len(outline.codes), 'item')}. Left out: {words.series(left_out)}."
        yield Paragraph(muted(said), small=True)
    elif not shown:
        yield Paragraph(muted("None of its turns was found."), small=True)


def _printed_in_parent(view: SessionView, desk: Desk) -> tuple[str, set[int]]:
    """A fork repeats its parent's turns, for context, but not the other items that the report has there."""
    parent = desk.parent(view)
    if parent is None or parent not in desk.quoted:
        return "", set()
    hidden = HIDDEN[desk.options.detail] | {Kind.PROMPT, Kind.REPLY}
    items = desk.selection.items(parent, desk.contents.outline(parent).positions(hidden))
    return desk.label(parent), {
        _identity(each.item) for each in items if each.item.event_id and not each.item.inherited
    }


def _identity(item: Item) -> int:
    return hash((item.kind, item.event_id, item.text, item.call and (item.call.id, item.call.outcome)))


def _about(view: SessionView, desk: Desk) -> Fields:
    record = view.session
    titles = [f"“{one_line(title, 120)}”" for title in record.earlier_titles[:_TITLES]]
    if len(record.earlier_titles) > _TITLES:
        titles.append(f"{len(record.earlier_titles) - _TITLES:,} more")
    # The version in a Desktop session's log is that of the CLI inside the app, not the app's own.
    version = (
        f"(running CLI {record.version})" if record.client is Client.DESKTOP and record.version else record.version
    )
    client = " ".join(filter(None, (record.client, version)))
    marks = ("archived" if record.archived else "", "synced to GitHub" if record.synced else "")
    return fields(
        ("Session id", code(one_line(record.id))),
        ("Account", _dotted(view.home.name, view.home.host)),
        ("Program", _dotted(client, record.model and f"latest model {record.model}", *marks)),
        (
            "Project",
            _dotted(
                "General chat" if record.general_chat else record.project, record.branch and f"branch {record.branch}"
            ),
        ),
        ("Period", desk.period(record.started, record.ended)),
        ("Forked from", join(DOT, desk.session(desk.parent(view)), code(one_line(record.forked_from or "")))),
        ("Earlier titles", words.series(titles)),
        leads=True,
    )


def _dotted(*texts: str | None) -> Text:
    return join(DOT, *(spans(one_line(text)) for text in texts if text))


def _deletion(record: Session, desk: Desk) -> Iterator[Block]:
    deletion = record.deleted
    lead = strong(f"This session was deleted {words.deletion_time(deletion, desk.time)}.")
    basis = f"Basis for the time: {deletion.basis}" if deletion and deletion.basis else ""
    cited = join(spans(" "), spans(words.sentence(basis)), desk.cite(deletion.origins if deletion else ()))
    yield Banner(join(BREAK, lead, spans(words.sentence(record.reason)), cited), Ink.DANGER)
    rows = (
        (
            spans(store.store),
            muted(wording("stores").get(store.store)),
            brief(store.detail, 300)
            if store.held
            else muted("no current record" if store.detail == NO_LIVE_ROW else "nothing"),
        )
        for store in record.survival
    )
    yield from tables(
        (Column("Store", 20), Column("What it is", 50), Column("What it holds of this session", 30)), rows
    )


def _remnants(views: Sequence[FactView], desk: Desk, *, named: bool) -> Iterator[Block]:
    if len(views) > _REMNANTS:
        said = f"The first {part_of(_REMNANTS, len(views), 'record')}. The JSON export has them all."
        yield Paragraph(muted(said), small=True, leads=True)
    columns = (desk.time_column(), Column("Kind", 20), Column("Text", 47), Column("Source", 16))
    rows = (
        (
            desk.time_cell(view.fact.time, view.fact.time_meaning),
            join(BREAK, brief(view.fact.kind, 60), words.status_word(view.fact.status)),
            join(BREAK, brief(view.fact.text, 600), _owner(view, desk) if named else ()),
            desk.cite(view.fact.origins),
        )
        for view in sorted(views, key=_chronological)[:_REMNANTS]
    )
    yield from tables(columns, rows)


def _chronological(view: FactView) -> tuple[bool, datetime]:
    return view.fact.time is None, view.fact.time or EPOCH


def _owner(view: FactView, desk: Desk) -> Text:
    return muted("Session ") + desk.session(view.session) if view.session else ()
