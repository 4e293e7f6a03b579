"""Sessions as conversations: the deleted ones with what survives of them, and the rest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from contrail.model import labels
from contrail.model.records import Topic
from contrail.model.roles import Role
from contrail.model.session import Session, State, StateReason
from contrail.model.text import count, one_line
from contrail.model.times import EPOCH
from contrail.model.transcript import Item, ItemKind
from contrail.query import taken_by
from contrail.query.views import FactView, Ref, SessionView
from contrail.reports import words
from contrail.reports.blocks import Banner, Block, Fields, Paragraph, ReportColumn, Text, TextColour
from contrail.reports.context import ReportContext, part_of
from contrail.reports.options import Depth, Section
from contrail.reports.sections import casework
from contrail.reports.sections.cards import is_carved
from contrail.reports.sections.versions import Versions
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

_ASIDES = frozenset({ItemKind.BOOKKEEPING, ItemKind.REASONING})
_SAID = frozenset({ItemKind.PROMPT, ItemKind.REPLY, ItemKind.QUESTION, ItemKind.ANSWER, ItemKind.INJECTED})
"""Without the messages of hooks and other sessions, the replies to them would seem to answer the user."""
HIDDEN = {
    Depth.CONVERSATION: frozenset(ItemKind) - _SAID - {ItemKind.FRAGMENT},
    Depth.CALLS: _ASIDES,
    Depth.OUTPUT: frozenset({ItemKind.BOOKKEEPING}),
}
_NOUNS = {
    ItemKind.TOOL_CALL: ("tool call", ""),
    ItemKind.REASONING: ("passage of reasoning", "passages of reasoning"),
    ItemKind.SUBAGENT_PROMPT: ("task for a subagent", "tasks for subagents"),
    ItemKind.SUBAGENT_REPLY: ("subagent’s reply", "subagents’ replies"),
    ItemKind.NOTICE: ("notice", ""),
    ItemKind.CHECKPOINT: ("checkpoint", ""),
    ItemKind.BOOKKEEPING: ("bookkeeping event", ""),
    ItemKind.UNKNOWN: ("unknown event", ""),
}
_CARVED = (
    "Items marked “carved” were recovered from free space, a damaged store or a disk scan. Their history is unproven."
)
_REPORT_EVERY = 100
_REMNANTS = 500
_TITLES = 12


def deleted(context: ReportContext) -> Iterator[Block]:
    yield context.chapter(Section.DELETED.heading, "deleted")
    views = [view for view in context.selection.sessions if view.session.state is State.DELETED]
    remnants: dict[Ref | None, list[FactView]] = defaultdict(list)
    refs = {view.ref for view in views}
    for remnant in context.selection.facts(remnants=True):
        own = remnant.session and (
            remnant.session if remnant.session in refs else context.contents.counted_as(remnant.session)
        )
        remnants[own if own in refs else None].append(remnant)
    binned = sum(view.session.verdict.reason is StateReason.IN_BIN for view in views)
    lead = f"For {count(binned, 'session')} the transcript is in the Recycle Bin or the Trash. " * bool(binned)
    if copied := sum(view.session.verdict.is_whole for view in views) - binned:
        lead += f"For {count(copied, 'session')} the transcript is gone, and is printed from an earlier copy. "
    if gone := len(views) - binned - copied:
        lead += (
            f"For {count(gone, 'session')} the transcript is gone, while other records show use. Each is rebuilt "
            "below from those records, and may be incomplete. They are written after the event, so a prompt can "
            "be dated “no later than” a time that follows its reply. A deletion alone does not show who or what caused "
            "it: the app also deletes sessions by itself. A session is called deleted only where a record says so, "
            "or where its transcript was recovered from deleted data or an earlier copy."
        )
    elif views:
        lead += f"That does not show who {'removed it' if copied else 'moved it there'}, or why."
    else:
        lead = "No deleted or missing session was found in what this report covers."
    yield Paragraph(spans(lead), leads=bool(views))
    for done, view in enumerate(views):
        yield from session(view, context, done, len(views))
        if remnants[view.ref] and not taken_by(context.contents, view.ref):
            yield subheading("Other records of this session")
            yield from _remnants(remnants[view.ref], context, named=False)
    if remnants[None]:
        yield heading(2, "", "Other remnants", "remnants")
        lead = "These also survive of something deleted or overwritten, but are not known to belong to a session above."
        yield Paragraph(spans(lead), leads=True)
        yield from _remnants(remnants[None], context, named=True)


def transcripts(context: ReportContext) -> Iterator[Block]:
    yield context.chapter(Section.TRANSCRIPTS.heading, "transcripts")
    views = [view for view in context.selection.sessions if view.ref in context.quoted]
    if context.has(Section.DELETED):
        views = [view for view in views if view.session.state is not State.DELETED]
    output = "" if context.options.detail is Depth.OUTPUT else " The output of tool calls is left out."
    lead = f"This chapter has {count(len(views), 'transcript')}."
    lead += f" A change to a single file is printed without the header lines of its diff.{output}"
    yield Paragraph(spans(lead if views else "This report covers no surviving transcript."), leads=bool(views))
    for done, view in enumerate(views):
        yield from session(view, context, done, len(views))


def session(view: SessionView, context: ReportContext, done: int = 0, total: int = 1) -> Iterator[Block]:
    yield heading(2, context.label(view.ref), one_line(view.name, 90), context.anchor(view.ref))
    yield about(view, context)
    if view.session.state is State.DELETED:
        yield from _deletion(view.session, context)
    elif view.session.state is not State.PRESENT:
        yield state_banner(view.session)
    if withheld := casework.withheld_session(view.ref, context):
        yield withheld
        return
    context.printed_changes.clear()
    outline, hidden = context.contents.outline(view.ref), HIDDEN[context.options.detail]
    positions, shown, repeated = outline.positions(hidden), 0, 0
    parent, printed = _printed_in_parent(view, context)
    versions, explained = Versions(view.ref, context), False
    yield from _other_copies(view, context)
    for item in context.selection.transcript(view.ref, hidden):
        if is_carved(item.item) and not explained:
            explained = True
            yield Paragraph(strong(_CARVED, TextColour.DANGER), small=True, leads=True)
        if item.copy:
            yield versions.block(item)
            continue
        if item.item.inherited and not item.versions and _identity(item.item) in printed:
            if not repeated:
                yield Paragraph(muted(f"[What it copied from {parent} is printed there.]"), small=True)
            repeated += 1
            continue
        if shown % _REPORT_EVERY == 0:
            context.progress(f"Writing the transcript of {context.label(view.ref)}", done, total)
        shown += 1
        if item.ref not in versions.printed:
            yield versions.block(item)
    left_out = [count(n, *nouns) for kind, nouns in _NOUNS.items() if kind in hidden and (n := outline.count(kind))]
    if repeated:
        left_out.append(f"{count(repeated, 'copied item')} printed in {parent}")
    if outside := len(positions) - shown - repeated:
        left_out.append(f"{count(outside, 'item')} outside the chosen period or tags")
    if left_out:
        said = f"Shown: {part_of(shown, len(outline.codes), 'item')}. Left out: {labels.series(left_out)}."
        yield Paragraph(muted(said), small=True)
    elif not (shown or context.selection.in_other_copies(view.ref)):
        yield Paragraph(muted("None of its turns was found."), small=True)


def _other_copies(view: SessionView, context: ReportContext) -> Iterator[Block]:
    contents, hidden = context.contents, HIDDEN[context.options.detail]
    kinds = [contents.kind_of(one.ref) for one in context.selection.in_other_copies(view.ref)]
    if own := [kind for kind in kinds if kind is not ItemKind.BOOKKEEPING]:
        said = (
            f"This is the transcript in the copy “{one_line(view.home.copy_name, 120)}”. It lacks "
            f"{count(len(own), 'item')} that another copy of the home has, or has in other words. Each is marked at "
            "its place, which is inferred from the items around it."
        )
        if left_out := sum(kind in hidden for kind in own):
            said += f" Left out, like all of their kind: {left_out:,}."
        yield Banner(spans(said), TextColour.WARNING)


def _printed_in_parent(view: SessionView, context: ReportContext) -> tuple[str, set[int]]:
    """The items that the report has in a fork's parent."""
    parent = context.parent(view)
    if parent is None or parent not in context.quoted:
        return "", set()
    hidden = HIDDEN[context.options.detail]
    items = context.selection.items(parent, context.contents.outline(parent).positions(hidden))
    return context.label(parent), {
        _identity(each.item) for each in items if each.item.event_id and not each.item.inherited
    }


def _identity(item: Item) -> int:
    return hash((item.kind, item.event_id, item.text, item.call and (item.call.id, item.call.outcome)))


def about(view: SessionView, context: ReportContext) -> Fields:
    record = view.session
    titles = [f"“{one_line(title, 120)}”" for title in record.earlier_titles[:_TITLES]]
    if len(record.earlier_titles) > _TITLES:
        titles.append(f"{len(record.earlier_titles) - _TITLES:,} more")
    marks = ("archived" if record.archived else "", "synced to GitHub" if record.synced else "")
    return fields(
        ("Session id", code(one_line(record.id))),
        ("User account", _dotted(view.home.name if view.home.user else "not known", view.home.host)),
        ("Client", _dotted(record.software, record.model and f"latest model {record.model}", *marks)),
        (
            "Project",
            _dotted(
                "General chat" if record.general_chat else record.project, record.branch and f"branch {record.branch}"
            ),
        ),
        ("Period", context.period(record.started, record.ended)),
        ("Forked from", join(DOT, context.session(context.parent(view)), code(one_line(record.forked_from or "")))),
        ("Earlier titles", labels.series(titles)),
        ("Renamed", _renames(record, context)),
        leads=True,
    )


def _renames(record: Session, context: ReportContext) -> Text:
    lines = [
        spans(labels.rename(rename, record.deleted, context.time) + " ") + context.cite(rename.origins)
        for rename in record.chosen_renames[-_TITLES:]
    ]
    return join(BREAK, *lines, muted(labels.RENAME_BASIS)) if lines else ()


def _dotted(*texts: str | None) -> Text:
    return join(DOT, *(spans(one_line(text)) for text in texts if text))


def state_banner(record: Session) -> Banner:
    said = labels.state_with_basis(record.verdict), labels.state_reason(record.verdict)
    return Banner(spans(" ".join(map(labels.sentence, said))), TextColour.WARNING)


def deletion_banner(record: Session, context: ReportContext) -> Banner:
    grounds = spans(labels.deletion_grounds(record, context.time) + " ")
    cited = context.cite(record.deleted.origins if record.deleted else ())
    lead = strong(labels.deletion_headline(record, context.time))
    return Banner(join(BREAK, lead, grounds + cited), TextColour.DANGER)


def _deletion(record: Session, context: ReportContext) -> Iterator[Block]:
    yield deletion_banner(record, context)
    rows = (
        (
            spans(store.store),
            muted(store.description),
            brief(store.detail, 300)
            if store.held
            else muted("no current record" if store.recovered_only else "nothing"),
        )
        for store in record.survival
    )
    yield from tables(
        (ReportColumn("Store", 20), ReportColumn("What it is", 50), ReportColumn("What it holds of this session", 30)),
        rows,
    )


def _remnants(views: Sequence[FactView], context: ReportContext, *, named: bool) -> Iterator[Block]:
    kept = [view for view in views if view.fact.topic is not Topic.USAGE and not _is_title(view, context, named=named)]
    # Each version of a session's row bears the session's starting time, which would misdate its title.
    kept = [view for view in kept if view.fact.role is not Role.SESSION_ROW]
    distinct = {(view.session, view.fact.text or view.ref): view for view in sorted(kept, key=_chronological)[::-1]}
    if left_out := len(views) - len(distinct):
        said = f"Left out: {count(left_out, 'record')} of token counts, or whose text is printed elsewhere."
        yield Paragraph(muted(f"{said} The JSON export has them all."), small=True, leads=bool(distinct))
    views = [view for view in views if distinct.get((view.session, view.fact.text or view.ref)) is view]
    if len(views) > _REMNANTS:
        said = f"The first {part_of(_REMNANTS, len(views), 'record')}. The JSON export has them all."
        yield Paragraph(muted(said), small=True, leads=True)
    columns = (
        context.time_column("Time and meaning", 24),
        ReportColumn("Kind", 18),
        ReportColumn("Text", 47),
        ReportColumn("Source", 15),
    )
    rows = (
        (
            context.explained_time(view.fact.time, view.fact.time_meaning),
            join(BREAK, brief(view.fact.kind, 60), words.status_word(view.fact.status)),
            join(BREAK, brief(view.fact.text, 600), _owner(view, context) if named else ()),
            context.cite(view.fact.origins),
        )
        for view in sorted(views, key=_chronological)[:_REMNANTS]
    )
    yield from tables(columns, rows)


def _is_title(view: FactView, context: ReportContext, *, named: bool) -> bool:
    """A surviving session's old titles stand at the head of its transcript."""
    if not named or view.session is None or view.session not in context.quoted:
        return False
    session = context.contents.session(view.session).session
    return view.fact.text in (session.title, *session.earlier_titles[:_TITLES])


def _chronological(view: FactView) -> tuple[bool, datetime]:
    return view.fact.time is None, view.fact.time or EPOCH


def _owner(view: FactView, context: ReportContext) -> Text:
    return muted("Session ") + context.session(view.session) if view.session else ()
