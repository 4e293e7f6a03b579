"""The examiner's own tags and notes, kept apart from what the tool observed."""

from collections.abc import Iterator

from msgspec.structs import replace

from contrail.case.views import Mark, RefKind
from contrail.model.text import count, one_line
from contrail.reports.blocks import Block, Card, Ink, Paragraph
from contrail.reports.desk import Desk, part_of
from contrail.reports.options import Section
from contrail.reports.sections.cards import fact_card, item_card, message
from contrail.reports.spans import DOT, heading, join, muted, spans, strong


def tagged(desk: Desk) -> Iterator[Block]:
    yield desk.chapter(Section.TAGGED.heading, "tagged")
    marks, total = desk.selection.marks, desk.selection.all_marks
    if not marks:
        yield Paragraph(spans("The examiner tagged nothing" + (" in what this report covers." if total else ".")))
        return
    number = count(total, "item") if len(marks) == total else part_of(len(marks), total, "item")
    lead = f"The examiner chose {number}. Each tag and note is the examiner’s own, and what it refers to follows it."
    yield Paragraph(spans(lead), leads=True)
    for place, mark in enumerate(marks, 1):
        yield heading(2, f"T{place}", one_line(desk.contents.mask(mark.title), 90), f"t{place}", listed=False)
        tags = spans(one_line(desk.contents.mask(", ".join(mark.tags)), 300))
        head = join(DOT, strong("Examiner’s note" if mark.note else "Examiner’s tag", Ink.EXAMINER), tags)
        note = message(desk.contents.mask(mark.note)) if mark.note else None
        yield Card(Ink.EXAMINER, head, desk.time(mark.changed), note)
        yield _subject(mark, desk)


def _subject(mark: Mark, desk: Desk) -> Card:
    ref = mark.ref
    if ref and ref.kind is RefKind.ITEM:
        card = item_card(next(desk.contents.items(ref.session, [ref.position])), desk)
        return replace(card, anchor="", depth=0, citation=join(DOT, desk.session(ref), card.citation))
    if ref and ref.kind is RefKind.FACT:
        return fact_card(desk.contents.fact(ref), desk)
    excerpt = desk.contents.mask(mark.excerpt)
    return Card(
        Ink.MUTED,
        desk.session(ref, 90) if ref and ref.kind is RefKind.SESSION else strong("Excerpt"),
        body=message(excerpt) if excerpt else None,
        remarks=muted("" if ref else "Not found again when the evidence was last read; quoted as it was when tagged"),
        citation=desk.cite_in_full(mark.origins),
    )
