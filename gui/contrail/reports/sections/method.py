"""How the report was made, what it could not read, and what it cannot show."""

import platform
from collections.abc import Iterator, Sequence

from contrail import __version__
from contrail.case import overview
from contrail.case.views import Activity, CaseDetails, Coverage, FactView, ProblemView
from contrail.model.origin import ProblemKind
from contrail.model.text import one_line
from contrail.reports import words
from contrail.reports.blocks import Block, Bullets, Column, Ink, Paragraph, Signature, Text
from contrail.reports.desk import Desk, part_of, place
from contrail.reports.options import Section
from contrail.reports.spans import BREAK, brief, fields, heading, join, muted, spans, strong, subheading, tables
from contrail.reports.wording import wording

_ROWS = 500


def guide(desk: Desk) -> Iterator[Block]:
    yield heading(1, "", "How to read this report", "guide", listed=False)
    unwanted = "Masks" if desk.options.reveal_secrets else "Secrets"
    yield fields(*(row for row in wording("guide").items() if row[0] != unwanted))


def method(desk: Desk, activity: Sequence[Activity]) -> Iterator[Block]:
    yield desk.chapter("Method", "method")
    yield from (Paragraph(spans(text)) for text in wording("method").values())
    options = desk.options
    left_out = [section.heading for section in Section if not desk.has(section)]
    yield fields(
        ("Program", f"Contrail {__version__}, on Python {platform.python_version()} and {platform.system()}"),
        ("Scope", desk.selection.words),
        ("Transcripts", options.detail.words),
        ("Sections left out", "; ".join(left_out) or "None"),
        ("Time zone", str(options.zone)),
        ("Secrets", strong("Not masked, by the examiner’s choice", Ink.DANGER) if options.reveal_secrets else "Masked"),
    )
    yield subheading("Activity log")
    if len(activity) > _ROWS:
        yield Paragraph(muted(f"The last {part_of(_ROWS, len(activity), 'entry', 'entries')}."), small=True, leads=True)
    rows = (
        (desk.time_cell(entry.time), spans(entry.action), brief(desk.contents.mask(entry.detail), 400))
        for entry in activity[-_ROWS:]
    )
    yield from tables((desk.time_column(), Column("Action", 18), Column("Detail", 65)), rows)


def coverage(desk: Desk) -> Iterator[Block]:
    yield desk.chapter("Coverage and problems", "coverage")
    facts = overview(desk.contents, desk.options.scope)
    yield from _read([each for each in facts.coverage if each.state == "read"])
    if others := [each for each in facts.coverage if each.state != "read"]:
        yield subheading("Absent, or not read in full")
    rows = (
        (spans(each.artefact), spans(each.state, Ink(each.tone)), spans(f"{each.files:,}"), muted(each.advice))
        for each in others
    )
    columns: tuple[Column, ...] = (
        Column("Kind of record", 25),
        Column("State", 14),
        Column("Files", 8, right=True),
        Column("Explanation and advice", 53),
    )
    yield from tables(columns, rows)
    if problems := desk.contents.problems():
        yield from _list("Problems", len(problems))
        columns = (Column("Kind", 10), Column("Problem", 56), Column("Where", 34))
        yield from tables(columns, (_problem(view, desk) for view in problems[:_ROWS]))
    if contradictions := list(filter(desk.selection.has_fact, facts.contradictions)):
        yield from _list("Where the records disagree", len(contradictions))
        columns = (Column("Disagreement", 44), Column("Possible innocent explanation", 40), Column("Source", 16))
        yield from tables(columns, (_contradiction(view, desk) for view in contradictions[:_ROWS]))


def _read(kinds: Sequence[Coverage]) -> Iterator[Block]:
    """Side by side, to be read downwards."""
    if kinds:
        yield subheading("Read without trouble")
        cells = [(spans(f"{each.files:,}"), spans(each.artefact)) for each in kinds]
        abreast = 3 if len(cells) > 6 else 1
        height = -(-len(cells) // abreast)
        cells += [((), ())] * (height * abreast - len(cells))
        rows = ([cell for pair in cells[row::height] for cell in pair] for row in range(height))
        yield from tables(
            (Column("Files", 8, right=True), Column("Kind of record", 100 // abreast - 8)) * abreast, rows
        )


def _list(title: str, total: int) -> Iterator[Block]:
    yield subheading(title)
    if total > _ROWS:
        said = f"The first {_ROWS:,} of {total:,}. The JSON export has them all."
        yield Paragraph(muted(said), small=True, leads=True)


def _problem(view: ProblemView, desk: Desk) -> tuple[Text, ...]:
    problem = view.problem
    return (
        spans(problem.kind, Ink.DANGER if problem.kind is ProblemKind.DAMAGE else Ink.WARNING),
        join(BREAK, brief(words.sentence(problem.message), 500), muted(words.sentence(one_line(problem.advice, 400)))),
        join(BREAK, spans(place(problem.origin)), desk.cite((problem.origin,))),
    )


def _contradiction(view: FactView, desk: Desk) -> tuple[Text, ...]:
    explanation = dict(view.fact.fields).get("Innocent explanation", "")
    return (
        brief(view.fact.text, 400),
        brief(explanation, 400),
        join(BREAK, desk.session(view.session), desk.cite(view.fact.origins)),
    )


def limitations(desk: Desk) -> Iterator[Block]:
    """They start a page, which the signature then shares."""
    yield desk.chapter("Limitations", "limitations", new_page=True)
    yield Bullets(tuple(strong(f"{lead}. ") + spans(text) for lead, text in wording("limitations").items()))


def glossary(desk: Desk) -> Iterator[Block]:
    yield desk.appendix(Section.GLOSSARY.heading, "glossary")
    yield fields(*wording("glossary").items())


def signature(desk: Desk, details: CaseDetails) -> Iterator[Block]:
    yield desk.chapter("Signature", "signature")
    said = "I made this report with Contrail from the evidence that it lists."
    said += " The tags and notes in it are mine." if desk.selection.marks and desk.has(Section.TAGGED) else ""
    yield Paragraph(spans(said), leads=True)
    names = (("Examiner", details.examiner), ("Organisation", details.organisation), ("Signature", ""), ("Date", ""))
    yield Signature(tuple((caption, one_line(name, 80)) for caption, name in names))
