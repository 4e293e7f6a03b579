"""Each secret, and each record that holds it."""

from collections.abc import Iterator, Sequence

from contrail.model import labels
from contrail.model.roles import Place
from contrail.model.text import MASK, MASK_CLOSE, MASK_OPEN, count, cut, one_line
from contrail.model.times import EPOCH
from contrail.query.views import OccurrenceView, SecretView, counted_once
from contrail.reports import words
from contrail.reports.blocks import Block, Paragraph, ReportColumn, Text, TextColour
from contrail.reports.context import ReportContext, part_of, place
from contrail.reports.options import Section
from contrail.reports.spans import BREAK, DOT, code, fields, join, muted, spans, strong, subheading, tables

_COPIES = 10
_LEAD = 40


def secrets(context: ReportContext) -> Iterator[Block]:
    yield context.chapter(Section.SECRETS.heading, "secrets")
    found = [secret for secret in context.selection.secrets if not secret.false_alarm]
    dismissed = len(context.selection.secrets) - len(found)
    values = count(len(found), "value that looks", "distinct values that look") if found else "no value that looks"
    lead = f"Contrail found {values} like a password, key or token."
    lead += " None was tested, so whether it works, or ever did, is not known." if found else ""
    lead += " “Not seen” does not rule out that it was sent." if not all(each.sent_to_model for each in found) else ""
    lead += f" The examiner judged {dismissed:,} more to be false alarms, which are not masked." if dismissed else ""
    yield Paragraph(spans(lead), leads=bool(found))
    columns = (
        *(ReportColumn("Secret", 33), ReportColumn("Confidence", 12), context.time_column("First seen")),
        *(
            ReportColumn("Copies", 9, right=True),
            ReportColumn("Sent to the model", 12),
            ReportColumn("In deleted data", 17),
        ),
    )
    yield from tables(columns, (_row(secret, number, context) for number, secret in enumerate(found, 1)))
    for number, secret in enumerate(found, 1):
        context.progress("Writing the report: Secrets", number, len(found))
        yield subheading(one_line(MASK_OPEN + secret.label + MASK_CLOSE), f"secret-{number}")
        beside = [one.beside for one in secret.occurrences if context.selection.has_occurrence(secret, one)]
        yield fields(
            ("Value", code(cut(secret.value, 4000) if secret.value else "")),
            *((name, code(cut(names, 300))) for name, names in labels.found_beside(beside)),
            ("Identifier", code(secret.identifier)),
            ("Introduced by", labels.sentence(secret.introduced_by)),
            ("Advice", secret.advice),
            leads=True,
        )
        yield from _occurrences(secret, context)


def _row(secret: SecretView, number: int, context: ReportContext) -> tuple[Text, ...]:
    first = min(
        (occurrence for occurrence in secret.occurrences if occurrence.time),
        key=lambda occurrence: occurrence.time or EPOCH,
        default=None,
    )
    return (
        spans(MASK_OPEN + secret.label + MASK_CLOSE, link=f"secret-{number}"),
        spans(secret.confidence),
        context.time_cell(first.time, first.time_meaning) if first else context.time_cell(None),
        spans(f"{len(secret.places):,}"),
        strong("Yes", TextColour.WARNING) if secret.sent_to_model else muted("Not seen"),
        strong("Yes", TextColour.DANGER) if secret.outlived_deletion else muted("Not seen"),
    )


def _occurrences(secret: SecretView, context: ReportContext) -> Iterator[Block]:
    """Only copies within the selection are quoted, so that a narrow report gives nothing else away."""
    occurrences = _telling(
        counted_once(one for one in secret.occurrences if context.selection.has_occurrence(secret, one))
    )
    columns = (
        context.time_column("Time and meaning", 25),
        ReportColumn("Place", 17),
        ReportColumn("Surrounding text", 46),
        ReportColumn("Source", 15),
    )
    yield from tables(columns, (_occurrence(occurrence, secret, context) for occurrence in occurrences))
    if len(occurrences) < (total := len(secret.places)):
        shown = part_of(len(occurrences), total, "copy", "copies")
        said = f"Shown: {shown}. The JSON export lists them all."
        yield Paragraph(muted(said), small=True)


def _telling(occurrences: Sequence[OccurrenceView]) -> Sequence[OccurrenceView]:
    """Of many, the first copy of each kind of place and fate."""
    if len(occurrences) <= _COPIES:
        return occurrences
    firsts: dict[tuple[Place, bool, bool], OccurrenceView] = {}
    for occurrence in occurrences:
        firsts.setdefault((occurrence.place, occurrence.sent_to_model, occurrence.outlived_deletion), occurrence)
    return list(firsts.values())


def _occurrence(occurrence: OccurrenceView, secret: SecretView, context: ReportContext) -> tuple[Text, ...]:
    fate = (
        spans("sent to the model" * occurrence.sent_to_model, TextColour.WARNING),
        words.status_word(occurrence.status)
        or spans("outlived a deletion" * occurrence.outlived_deletion, TextColour.DANGER),
    )
    return (
        context.explained_time(occurrence.time, occurrence.time_meaning),
        join(
            BREAK, join(DOT, spans(labels.capital(occurrence.place.name)), context.session(occurrence.session)), *fate
        ),
        spans(_around(occurrence.context, secret))
        or muted(f"In {place(occurrence.origins[0])}" if occurrence.origins else ""),
        join(BREAK, *(context.cite(one.origins) for one in (occurrence, *occurrence.repeats))),
    )


def _around(context: str, secret: SecretView) -> str:
    line = one_line(context, 600)
    start = line.find(secret.label if secret.value is None else secret.value[:12]) - _LEAD
    start = max(start, line.find(" ", start, start + _LEAD // 3) + 1) if start > 0 else 0
    start = next((mask.start() for mask in MASK.finditer(line) if mask.start() < start < mask.end()), start)
    return cut("…" + line[start:].lstrip("…") if start > 0 else line, 120)
