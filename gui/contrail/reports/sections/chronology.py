"""The timeline, without what the transcripts and the actions already put in order."""

from collections.abc import Iterator
from functools import lru_cache

from contrail.case.views import KINDS, Moment, RefKind
from contrail.model.text import one_line
from contrail.model.transcript import Kind
from contrail.reports import words
from contrail.reports.blocks import Block, Column, Paragraph, Text
from contrail.reports.desk import Desk, part_of
from contrail.reports.options import Section
from contrail.reports.spans import BREAK, DOT, join, muted, spans, tables

_ROWS = 1000
_REPORT_EVERY = 500
_TEXT = 140
_LISTED = frozenset({Kind.PROMPT, Kind.CHECKPOINT})


def chronology(desk: Desk) -> Iterator[Block]:
    yield desk.chapter(Section.TIMELINE.heading, "timeline")
    outline = lru_cache(256)(desk.contents.outline)
    rows, total, wanted = [], 0, 0
    for total, moment in enumerate(desk.selection.timeline(4 * _TEXT), 1):
        if total % _REPORT_EVERY == 0:
            desk.progress(f"Writing the report: {total:,} timeline entries", 0, 0)
        ref = moment.ref
        if ref.kind is not RefKind.ITEM or KINDS[outline(ref.session).codes[ref.position]] in _LISTED:
            wanted += 1
            if wanted <= _ROWS:
                rows.append(_row(moment, desk))
    if not total:
        yield Paragraph(spans("This report covers no dated record."))
        return
    lead = (
        f"Shown: {part_of(len(rows), total, 'dated record')}, each in brief. Of the transcripts, only prompts"
        f" and checkpoints are listed{f', and the list stops after {_ROWS:,} rows' if wanted > _ROWS else ''}."
        " The timeline export has every record."
    )
    yield Paragraph(spans(lead), leads=bool(rows))
    columns = (
        desk.time_column(),
        Column("Record, and what its time means", 28),
        Column("Text", 39),
        Column("Source", 16),
    )
    yield from tables(columns, rows)


def _row(moment: Moment, desk: Desk) -> tuple[Text, ...]:
    kind = join(
        DOT, spans(words.capital(one_line(moment.kind, 60))), desk.session(moment.session and moment.session.ref)
    )
    return (
        desk.time_cell(moment.time),
        join(BREAK, kind, muted(one_line(moment.meaning, 120)), words.status_word(moment.status)),
        spans(one_line(moment.text, _TEXT)),
        desk.cite(moment.origins),
    )
