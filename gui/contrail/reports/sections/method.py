"""How the report was made, what it could not read, and what it cannot show."""

import platform
from collections.abc import Iterator, Sequence

from contrail import __version__
from contrail.model import labels
from contrail.model.origin import ProblemKind
from contrail.model.text import one_line
from contrail.query import overview
from contrail.query.views import Activity, CaseDetails, Coverage, CoverageState, FactView, ProblemView
from contrail.reports.blocks import Block, Paragraph, ReportColumn, Signature, Text, TextColour
from contrail.reports.context import ReportContext, part_of, place
from contrail.reports.options import Section
from contrail.reports.sections import casework
from contrail.reports.sections.limitations import limitation_list
from contrail.reports.spans import BREAK, DOT, brief, fields, heading, join, muted, spans, strong, subheading, tables
from contrail.reports.wording import wording

_ROWS = 500


def guide(context: ReportContext) -> Iterator[Block]:
    yield heading(1, "", "How to read this report", "guide", listed=False)
    unwanted = "Masks" if context.options.reveal_secrets else "Secrets"
    yield fields(*(row for row in wording("guide").items() if row[0] != unwanted))


def method(context: ReportContext, activity: Sequence[Activity]) -> Iterator[Block]:
    yield context.chapter("Method", "method")
    yield from (Paragraph(spans(text)) for text in wording("method").values())
    options = context.options
    left_out = [section.heading for section in Section if not context.has(section)]
    yield fields(
        ("Made with", f"Contrail {__version__}, on Python {platform.python_version()} and {platform.system()}"),
        ("Scope", context.selection.words),
        ("Transcripts", options.detail.words),
        ("Sections left out", "; ".join(left_out) or "None"),
        ("Time zone", str(options.zone)),
        (
            "Secrets",
            strong("Not masked, by the examiner’s choice", TextColour.DANGER) if options.reveal_secrets else "Masked",
        ),
    )
    yield subheading("Activity log")
    yield from casework.log_head(context)
    if len(activity) > _ROWS:
        yield Paragraph(muted(f"The last {part_of(_ROWS, len(activity), 'entry', 'entries')}."), small=True, leads=True)
    rows = (
        (context.time_cell(entry.time), spans(entry.action), brief(context.contents.mask(entry.detail), 400))
        for entry in activity[-_ROWS:]
    )
    yield from tables((context.time_column(), ReportColumn("Action", 18), ReportColumn("Detail", 65)), rows)


def coverage(context: ReportContext) -> Iterator[Block]:
    yield context.chapter("Coverage and problems", "coverage")
    facts = overview(context.contents, context.options.scope)
    if disks := [disk for source in context.contents.sources for disk in source.disks]:
        yield subheading("Disk images")
        yield fields(*((one_line(disk.name.rpartition("/")[2], 60), disk.words) for disk in disks))
    yield from _read([each for each in facts.coverage if each.state is CoverageState.READ])
    if others := [each for each in facts.coverage if each.state is not CoverageState.READ]:
        yield subheading("Absent, or not read in full")
    rows = (
        (spans(each.artefact), spans(each.state, TextColour(each.tone)), spans(f"{each.files:,}"), muted(each.advice))
        for each in others
    )
    columns: tuple[ReportColumn, ...] = (
        ReportColumn("Kind of record", 25),
        ReportColumn("State", 14),
        ReportColumn("Files", 8, right=True),
        ReportColumn("Explanation and advice", 53),
    )
    yield from tables(columns, rows)
    if problems := context.contents.problems():
        yield from _list("Problems", len(problems))
        columns = (ReportColumn("Kind", 10), ReportColumn("Problem", 56), ReportColumn("Where", 34))
        yield from tables(columns, (_problem(view, context) for view in problems[:_ROWS]))
    if contradictions := list(filter(context.selection.has_fact, facts.contradictions)):
        yield from _list("Contradictions between stores", len(contradictions))
        columns = (
            ReportColumn("Contradiction", 44),
            ReportColumn("Possible innocent explanation", 40),
            ReportColumn("Source", 16),
        )
        yield from tables(columns, (_contradiction(view, context) for view in contradictions[:_ROWS]))


def _read(kinds: Sequence[Coverage]) -> Iterator[Block]:
    """Side by side, to be read downwards."""
    if kinds:
        yield subheading("Read without a problem")
        cells = [(spans(f"{each.files:,}"), spans(each.artefact)) for each in kinds]
        abreast = 3 if len(cells) > 6 else 1
        height = -(-len(cells) // abreast)
        cells += [((), ())] * (height * abreast - len(cells))
        rows = ([cell for pair in cells[row::height] for cell in pair] for row in range(height))
        yield from tables(
            (ReportColumn("Files", 8, right=True), ReportColumn("Kind of record", 100 // abreast - 8)) * abreast, rows
        )


def _list(title: str, total: int) -> Iterator[Block]:
    yield subheading(title)
    if total > _ROWS:
        said = f"The first {_ROWS:,} of {total:,}. The JSON export has them all."
        yield Paragraph(muted(said), small=True, leads=True)


def _problem(view: ProblemView, context: ReportContext) -> tuple[Text, ...]:
    problem = view.problem
    return (
        spans(problem.kind, TextColour.DANGER if problem.kind is ProblemKind.DAMAGE else TextColour.WARNING),
        join(
            BREAK, brief(labels.sentence(problem.message), 500), muted(labels.sentence(one_line(problem.advice, 400)))
        ),
        join(BREAK, spans(place(problem.origin)), join(DOT, *(context.cite((one,)) for one in view.origins))),
    )


def _contradiction(view: FactView, context: ReportContext) -> tuple[Text, ...]:
    explanation = view.fact.explanation
    return (
        brief(view.fact.text, 400),
        brief(explanation, 400),
        join(BREAK, context.session(view.session), context.cite(view.fact.origins)),
    )


def limitations(context: ReportContext) -> Iterator[Block]:
    yield context.chapter("Limitations", "limitations")
    yield limitation_list(context)


def glossary(context: ReportContext) -> Iterator[Block]:
    yield context.appendix(Section.GLOSSARY.heading, "glossary")
    yield fields(*wording("glossary").items())


def signature(context: ReportContext, details: CaseDetails) -> Iterator[Block]:
    yield context.chapter("Signature", "signature")
    said = "I made this report with Contrail from the evidence that it lists."
    if context.has(Section.TAGGED) and (marks := context.selection.marks):
        said += f" The tags and notes in it are mine{', unless they name a reviewer' * any(m.reviewer for m in marks)}."
    if context.work.conclusions and (context.options.brief or context.has(Section.CONCLUSIONS)):
        said += " The conclusions are mine."
    yield Paragraph(spans(said), leads=True)
    names = (("Examiner", details.examiner), ("Organisation", details.organisation), ("Signature", ""), ("Date", ""))
    yield Signature(tuple((caption, one_line(name, 80)) for caption, name in names))
