"""Each secret, and its journey through the records."""

from collections.abc import Iterator, Sequence

from contrail.case.views import SecretView, SightingView
from contrail.model.text import MASK, MASK_CLOSE, MASK_OPEN, count, cut, one_line
from contrail.model.times import EPOCH
from contrail.reports import words
from contrail.reports.blocks import Block, Column, Ink, Paragraph, Text
from contrail.reports.desk import Desk, part_of, place
from contrail.reports.options import Section
from contrail.reports.spans import BREAK, DOT, code, fields, join, muted, spans, strong, subheading, tables

_STOPS = 10
_LEAD = 40


def secrets(desk: Desk) -> Iterator[Block]:
    yield desk.chapter(Section.SECRETS.heading, "secrets")
    found = [secret for secret in desk.selection.secrets if not secret.false_alarm]
    dismissed = len(desk.selection.secrets) - len(found)
    values = count(len(found), "value that looks", "distinct values that look") if found else "no value that looks"
    lead = f"Contrail found {values} like a password, key or token."
    lead += " None was tested, so whether it works, or ever did, is not known." if found else ""
    lead += " “Not seen” does not rule out that it was sent." if not all(each.sent_to_model for each in found) else ""
    lead += f" The examiner judged {dismissed:,} more to be false alarms, which are not masked." if dismissed else ""
    yield Paragraph(spans(lead), leads=bool(found))
    columns = (
        *(Column("Secret", 33), Column("Confidence", 12), desk.time_column("First seen")),
        *(
            Column("Copies", 9, right=True),
            Column("Sent to the model", 12),
            Column("In deleted data", 17),
        ),
    )
    yield from tables(columns, (_row(secret, number, desk) for number, secret in enumerate(found, 1)))
    for number, secret in enumerate(found, 1):
        desk.progress("Writing the report: Secrets", number, len(found))
        yield subheading(one_line(MASK_OPEN + secret.label + MASK_CLOSE), f"secret-{number}")
        yield fields(
            ("Value", code(cut(secret.value, 4000) if secret.value else "")),
            ("Introduced by", words.sentence(secret.introduced_by)),
            ("Advice", secret.advice),
            leads=True,
        )
        yield from _journey(secret, desk)


def _row(secret: SecretView, number: int, desk: Desk) -> tuple[Text, ...]:
    first = min((stop for stop in secret.journey if stop.time), key=lambda stop: stop.time or EPOCH, default=None)
    return (
        spans(MASK_OPEN + secret.label + MASK_CLOSE, link=f"secret-{number}"),
        spans(secret.confidence),
        desk.time_cell(first.time, first.time_meaning) if first else desk.time_cell(None),
        spans(f"{len(secret.journey):,}"),
        strong("Yes", Ink.WARNING) if secret.sent_to_model else muted("Not seen"),
        strong("Yes", Ink.DANGER) if secret.outlived_deletion else muted("Not seen"),
    )


def _journey(secret: SecretView, desk: Desk) -> Iterator[Block]:
    """Only copies within the selection are quoted, so that a narrow report gives nothing else away."""
    stops = _telling([stop for stop in secret.journey if desk.selection.has_stop(secret, stop)])
    columns = (desk.time_column(), Column("Place", 21), Column("Surrounding text", 46), Column("Source", 16))
    yield from tables(columns, (_stop(stop, secret, desk) for stop in stops))
    if len(stops) < len(secret.journey):
        said = f"Shown: {part_of(len(stops), len(secret.journey), 'copy', 'copies')}. The JSON export lists them all."
        yield Paragraph(muted(said), small=True)


def _telling(stops: Sequence[SightingView]) -> Sequence[SightingView]:
    """Of a long journey, the first copy of each kind of place and fate."""
    if len(stops) <= _STOPS:
        return stops
    firsts: dict[tuple[str, bool, bool], SightingView] = {}
    for stop in stops:
        firsts.setdefault((stop.place, stop.sent_to_model, stop.outlived_deletion), stop)
    return list(firsts.values())


def _stop(stop: SightingView, secret: SecretView, desk: Desk) -> tuple[Text, ...]:
    fate = (
        spans("sent to the model" * stop.sent_to_model, Ink.WARNING),
        words.status_word(stop.status) or spans("outlived a deletion" * stop.outlived_deletion, Ink.DANGER),
    )
    return (
        desk.time_cell(stop.time, stop.time_meaning),
        join(BREAK, join(DOT, spans(words.capital(stop.place)), desk.session(stop.session)), *fate),
        spans(_around(stop.context, secret)) or muted(f"In {place(stop.origins[0])}" if stop.origins else ""),
        desk.cite(stop.origins),
    )


def _around(context: str, secret: SecretView) -> str:
    line = one_line(context, 600)
    start = line.find(secret.label if secret.value is None else secret.value[:12]) - _LEAD
    start = max(start, line.find(" ", start, start + _LEAD // 3) + 1) if start > 0 else 0
    start = next((mask.start() for mask in MASK.finditer(line) if mask.start() < start < mask.end()), start)
    return cut("…" + line[start:].lstrip("…") if start > 0 else line, 120)
