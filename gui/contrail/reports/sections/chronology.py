"""The main events in time order. The whole timeline is for the timeline export: on paper it hides them."""

from collections.abc import Iterator
from itertools import islice

from contrail.case import Contents, Listing, table
from contrail.case.table import Query
from contrail.case.views import Moment, RefKind
from contrail.model.records import Topic
from contrail.model.session import State
from contrail.model.text import one_line
from contrail.model.transcript import Kind, Outcome
from contrail.reports import words
from contrail.reports.blocks import Block, Column, Ink, Paragraph, Text
from contrail.reports.desk import Desk, part_of
from contrail.reports.options import Section
from contrail.reports.spans import BREAK, DOT, code, join, muted, spans, strong, tables

_ROWS = 1000
_REPORT_EVERY = 200
_TEXT = 160
_TOPICS = (Topic.ACCOUNTS, Topic.PERMISSIONS, Topic.SCHEDULES, Topic.DRAFTS)
_ENDINGS = ("deleted", "archived")
_NOTICES = ("Rewind", "Fork", "Permissions changed")
_MAIN = (
    "prompts, drafts, checkpoints, denied, unfinished and flagged tool calls, rewinds, forks, logged deletions,"
    " accounts, permissions and scheduled work"
)


def chronology(desk: Desk) -> Iterator[Block]:
    yield desk.chapter(Section.TIMELINE.heading, "timeline")
    options = desk.options
    total = table(desk.contents, Listing.TIMELINE, options.scope, Query(period=options.period)).count
    events = list(islice(_events(desk, total), _ROWS + 1))
    lead = f"Shown, in brief: {part_of(len(events[:_ROWS]), total, 'dated record')}."
    lead += " These are the tagged ones." if options.tagged_only else f" These are the {_MAIN}."
    if len(events) > _ROWS:
        lead += f" The list is cut off at {desk.time(events.pop()[0].time)}."
    lead += " Contrail’s timeline export, a separate file, has every record."
    yield Paragraph(spans(lead if total else "This report covers no dated record."), leads=bool(events))
    meanings = {meaning: n for n, meaning in enumerate(dict.fromkeys(moment.meaning for moment, _ in events), 1)}
    if meanings:
        notes = (strong(f"{n} ") + muted(_meaning(meaning)) for meaning, n in meanings.items())
        yield Paragraph(strong("The note says what a time means:\n") + join(BREAK, *notes), small=True, leads=True)
    columns = (desk.time_column(), Column("Note", 6), Column("Event", 20), Column("Text", 41), Column("Source", 16))
    yield from tables(columns, (_row(moment, said, meanings[moment.meaning], desk) for moment, said in events))


def _meaning(meaning: str) -> str:
    """One word alone is the name of a field."""
    return one_line(meaning if " " in meaning else f"the stored field “{meaning}”") if meaning else "not stated"


def _events(desk: Desk, total: int) -> Iterator[tuple[Moment, Text]]:
    for done, moment in enumerate(desk.selection.timeline(4 * _TEXT)):
        if done % _REPORT_EVERY == 0:
            desk.progress("Writing the report: Timeline", done, total)
        said = _main_text(moment, desk.contents)
        if said is not None or desk.options.tagged_only:
            yield moment, said or spans(one_line(moment.text, _TEXT))


def _main_text(moment: Moment, contents: Contents) -> Text | None:
    """None if it is not a main event, and empty if the timeline's own text will do."""
    ref = moment.ref
    if ref.kind is RefKind.WEB:
        return spans(one_line(contents.web_entry(ref).entry.draft or "", _TEXT)) or None
    if ref.kind is RefKind.FACT:
        return () if moment.kind.endswith(_ENDINGS) or contents.fact(ref).fact.topic in _TOPICS else None
    if ref.kind is not RefKind.ITEM:
        return None
    view = next(contents.items(ref.session, [ref.position], 4 * _TEXT))
    item = view.item
    if item.call:
        notable = item.call.outcome in (Outcome.DENIED, Outcome.UNFINISHED) or (view.action and view.action.flags)
        head = join(DOT, words.outcome(item.call), muted(one_line(item.call.tool, 40)), words.flags(view.action))
        return join(BREAK, head, code(one_line(item.text, _TEXT))) if notable else None
    main = item.kind in (Kind.PROMPT, Kind.CHECKPOINT) or (item.kind is Kind.NOTICE and item.label in _NOTICES)
    return () if main else None


def _row(moment: Moment, said: Text, note: int, desk: Desk) -> tuple[Text, ...]:
    ink = Ink.DANGER if moment.kind.endswith("deleted") else Ink.PLAIN
    kind = spans(words.capital(one_line(moment.kind, 60)), ink)
    rebuilt = moment.ref.kind is RefKind.ITEM and moment.session and moment.session.session.state is State.DELETED
    status = words.status_word(moment.status) or spans("recovered" if rebuilt else "", Ink.DANGER)
    return (
        desk.time_cell(moment.time, moment.meaning),
        muted(note),
        join(BREAK, join(DOT, kind, desk.session(moment.session.ref if moment.session else None)), status),
        said,
        desk.cite(moment.origins),
    )
