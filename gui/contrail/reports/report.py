"""Puts a report together: the cover, and the chapters in order."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from contrail import __version__
from contrail.model.image_options import PARTIAL_SCAN
from contrail.model.labels import series
from contrail.model.origin import ContrailError
from contrail.model.text import count, cut, one_line, show_size
from contrail.query import decisions, packages_in
from contrail.query.views import Activity, CaseDetails, Verification
from contrail.reports.blocks import Banner, Block, Cover, Logo, Report, TextColour
from contrail.reports.context import ReportContext
from contrail.reports.options import Section
from contrail.reports.sections import (
    actions,
    casework,
    chronology,
    comparison,
    evidence,
    findings,
    method,
    secrets,
    summary,
    tagged,
    transcripts,
    web,
)
from contrail.reports.sections.keywords import keyword_search
from contrail.reports.spans import fields, muted, spans, strong

MAX_LOGO = 2_000_000
_PICTURES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}
_CHAPTERS = {
    Section.FINDINGS: findings.findings,
    Section.TAGGED: tagged.tagged,
    Section.DELETED: transcripts.deleted,
    Section.COMPARISON: comparison.comparison,
    Section.SECRETS: secrets.secrets,
    Section.ACTIONS: actions.actions,
    Section.WEB: web.web,
    Section.TRANSCRIPTS: transcripts.transcripts,
    Section.TIMELINE: chronology.chronology,
}


def full_report(
    context: ReportContext, cover: Cover, verification: Verification, activity: Sequence[Activity]
) -> Report:
    def blocks() -> Iterator[Block]:
        yield from method.guide(context)
        if context.has(Section.SUMMARY):
            yield from summary.summary(context, verification)
        if context.has(Section.CONCLUSIONS):
            yield from casework.conclusions(context, partial(tagged.anchor_of, context))
        yield from evidence.evidence(context, verification)
        yield from evidence.sessions(context)
        for section, write in _CHAPTERS.items():
            if context.has(section):
                yield from write(context)
        if context.options.keywords:
            yield from keyword_search(context, context.options.keywords)
        yield from casework.exhibits(context)
        yield from casework.withheld(context)
        yield from method.method(context, activity)
        yield from method.coverage(context)
        yield from method.limitations(context)
        yield from method.signature(context, context.selection.details)
        if context.has(Section.GLOSSARY):
            yield from method.glossary(context)
        yield from evidence.manifest(context)

    return Report(cover, blocks())


def make_cover(context: ReportContext, now: datetime) -> Cover:
    details: CaseDetails = context.selection.details
    sources = context.contents.sources
    notices = dict(_notices(context))
    names = "\n".join(one_line(Path(source.path).name or source.path, 80) for source in sources)
    return Cover(
        title="Examination report",
        subtitle="Records of GitHub Copilot",
        case=f"Case {one_line(details.number, 50)}" if details.number else "No case number",
        author=one_line(details.examiner),
        made=now,
        generator=f"Contrail {__version__}",
        fields=fields(
            ("Case number", one_line(details.number) or muted("not given")),
            ("Examiner", one_line(details.examiner) or muted("not given")),
            ("Organisation", one_line(details.organisation) or muted("not given")),
            ("Request", cut(details.request, 10_000) or muted("not given")),
            ("Evidence", names if len(sources) <= 5 else count(len(sources), "source")),
            ("Scope", context.selection.words),
            ("Left out", context.selection.left_out),
            ("Withheld", _withheld(context)),
            ("Homes", "\n".join(one.words() for one in decisions(context.contents))),
            ("Date", context.time(now)),
        ),
        notices=tuple(notices.values()),
        pictures=context.options.pictures,
        stamp=" · ".join(notices),
        logo=read_logo(context.options.logo) if context.options.logo else None,
    )


def _withheld(context: ReportContext) -> str:
    withheld = context.work.withheld
    return f"{count(len(withheld), 'thing')}, listed under “What is withheld”" if withheld else ""


def _notices(context: ReportContext) -> Iterator[tuple[str, Banner]]:
    if context.options.reveal_secrets:
        said = "The examiner chose not to mask secrets. It may hold working passwords, keys and tokens."
        yield "UNMASKED: CONTAINS SECRETS", Banner(strong("This report is unmasked. ") + spans(said), TextColour.DANGER)
    for info in packages_in(context.contents).values():
        said = (
            f"It holds what was exported at {context.time(info.exported) or 'an unknown time'} (scope: "
            f"{one_line(info.scope)}). No citation or verdict in it was checked against the evidence."
        )
        lead = "This report was made from a review package, not from the evidence. "
        yield "FROM A REVIEW PACKAGE", Banner(strong(lead) + spans(said), TextColour.WARNING)
    if disks := [one_line(disk.name, 80) for source in context.contents.sources for disk in source.partly_scanned]:
        said = f"{series(disks)}: {PARTIAL_SCAN}"
        yield "PARTIAL SCAN", Banner(strong("These results are partial. ") + spans(said), TextColour.WARNING)
    if synthetic := [source for source in context.contents.sources if source.synthetic]:
        lead = (
            "The evidence is synthetic. "
            if len(synthetic) == len(context.contents.sources)
            else "A source is synthetic. "
        )
        said = "A program made it up. It describes no real person, computer or event."
        yield "SYNTHETIC EVIDENCE", Banner(strong(lead) + spans(said), TextColour.WARNING)


def read_logo(path: Path) -> Logo:
    """Only PNG and JPEG: an SVG can name other files."""
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_LOGO + 1)
    except OSError as error:
        raise ContrailError(f"{path}: the logo cannot be read ({error.strerror})") from error
    mime_type = next((name for start, name in _PICTURES.items() if data.startswith(start)), None)
    if mime_type is None or len(data) > MAX_LOGO:
        raise ContrailError(f"{path}: a logo must be a PNG or JPEG picture of at most {show_size(MAX_LOGO)}")
    return Logo(mime_type, data)
