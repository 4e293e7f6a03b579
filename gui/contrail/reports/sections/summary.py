"""The first page: who, when, how much, and what to look at first."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from contrail.case import histogram, overview
from contrail.case.views import Histogram, Overview, Scope, Verification
from contrail.model.session import State
from contrail.model.text import count, one_line
from contrail.reports import words
from contrail.reports.blocks import Block, Bullets, Chart, Ink, Paragraph, Text, Tile, Tiles
from contrail.reports.desk import Desk, part_of
from contrail.reports.options import Section
from contrail.reports.sections.evidence import verdict
from contrail.reports.spans import muted, spans, subheading

_FINDINGS = 12
_NAMES = 4
_TILES = 6
_STATES = {
    State.PRESENT: ("has its transcript", "have their transcripts"),
    State.DELETED: ("was deleted", "were deleted"),
    State.UNPROMPTED: ("was never prompted", "were never prompted"),
    State.TRACE: ("is known only by its id", "are known only by their ids"),
    State.NOT_COLLECTED: ("has a transcript that was not collected", "have transcripts that were not collected"),
}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def summary(desk: Desk, verification: Verification) -> Iterator[Block]:
    yield desk.chapter(Section.SUMMARY.heading, "summary", new_page=True)
    selection = desk.selection
    scope = Scope(sessions=frozenset(view.ref for view in selection.sessions)) if selection.filtered else None
    scope = scope or desk.options.scope
    facts = overview(desk.contents, scope)
    yield Paragraph(spans(_who(facts, desk)))
    yield Paragraph(spans(_sessions(desk)))
    if selection.filtered:
        said = f"This report covers {selection.words}. The figures on this page count those sessions in full."
        yield Paragraph(spans(said))
    yield Tiles(tuple(Tile(f"{each.number:,}", each.label, Ink(each.tone)) for each in facts.counts[:_TILES]))
    if bars := histogram(desk.contents, scope, desk.options.period, 60):
        yield subheading("Activity over time")
        yield _chart(bars, desk)
    if facts.findings:
        yield subheading("What Contrail observed")
        yield Bullets(tuple(spans(one_line(each.text, 200)) for each in facts.findings[:_FINDINGS]))
        if len(facts.findings) > _FINDINGS:
            yield Paragraph(muted(f"The first {part_of(_FINDINGS, len(facts.findings), 'observation')}."), small=True)
    yield subheading("How far this can be relied on")
    yield Bullets((verdict(verification), spans(_problems(desk)), _limits()))


def _who(facts: Overview, desk: Desk) -> str:
    names = list(dict.fromkeys(one_line(home.name, 40) for home in facts.homes))
    who = f"the {'account' if len(names) == 1 else 'accounts'} {words.series([f'“{name}”' for name in names])}"
    if not 0 < len(names) <= _NAMES:
        who = count(len(names), "account")
    clients = sorted({view.session.client for view in desk.selection.sessions if view.session.client})
    used = f" ({words.series(clients)})" if clients else ""
    dates = desk.period(facts.first, facts.last)
    dated = f" The sessions are dated {'from ' if ' to ' in dates else ''}{dates}." if dates else ""
    return f"The evidence holds records of GitHub Copilot{used}, an AI coding assistant, under {who}.{dated}"


def _sessions(desk: Desk) -> str:
    states = Counter(view.session.state for view in desk.selection.sessions)
    if not states:
        return "This report covers no session."
    parts = [f"{states[state]:,} {verbs[states[state] != 1]}" for state, verbs in _STATES.items() if states[state]]
    return f"This report covers {count(states.total(), 'session')} with the assistant: {words.series(parts)}."


def _chart(bars: Histogram, desk: Desk) -> Chart:
    unit, size = next((unit, size) for unit, size in _UNITS if bars.seconds % size == 0)
    width = unit if bars.seconds == size else count(bars.seconds // size, unit)
    span = timedelta(seconds=bars.seconds * len(bars.counts))
    ticks = tuple(desk.time(bars.start + span * share) for share in (0, 0.5, 1))
    peak = max(bars.counts, default=0)
    return Chart(f"Dated records per {width}. The tallest bar is {peak:,}.", bars.counts, max(peak, 1), ticks)


def _problems(desk: Desk) -> str:
    kinds = Counter(view.problem.kind.value for view in desk.contents.problems())
    if not kinds:
        return "Contrail met no damage and no gap in the files that it read."
    found = [count(kinds["damage"], "case") + " of damage"] * bool(kinds["damage"])
    found += [count(kinds["gap"], "gap") + " (something not collected or not understood)"] * bool(kinds["gap"])
    return f"Contrail met {words.series(found)}, listed under Coverage and problems."


def _limits() -> Text:
    said = "The records show what was done under an account, not who did it, and the account could alter them. See "
    return spans(said) + spans("Limitations", link="limitations") + spans(".")
