"""The first page: who, when, how much, and what to look at first."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from contrail.model import labels
from contrail.model.session import State
from contrail.model.text import count, one_line
from contrail.query import histogram, overview, totals
from contrail.query.views import Histogram, Overview, Scope, Verification
from contrail.reports.blocks import Block, Bullets, Chart, Paragraph, Text, TextColour, Tile, Tiles
from contrail.reports.context import ReportContext
from contrail.reports.options import Section
from contrail.reports.sections.evidence import verdict
from contrail.reports.sections.findings import observations
from contrail.reports.spans import spans, strong, subheading

_NAMES = 4
_STATES: dict[State | None, tuple[str, str]] = {
    State.PRESENT: ("has a transcript", "have a transcript"),
    State.DELETED: ("was deleted", "were deleted"),
    None: ("is missing its transcript", "are missing their transcripts"),
    State.UNPROMPTED: ("shows no sign of use", "show no sign of use"),
    State.NOT_COLLECTED: ("has a transcript that was not collected", "have transcripts that were not collected"),
}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def summary(context: ReportContext, verification: Verification) -> Iterator[Block]:
    yield context.chapter(Section.SUMMARY.heading, "summary")
    selection = context.selection
    scope = Scope(sessions=frozenset(view.ref for view in selection.sessions)) if selection.filtered else None
    scope = scope or context.options.scope
    facts = overview(context.contents, scope)
    yield Paragraph(spans(_who(facts, context)))
    yield Paragraph(spans(_sessions(context)) + _tagged(context))
    if selection.left_out:
        yield Paragraph(strong("Left out of this report: ") + spans(selection.left_out))
    counts = totals(
        context.contents,
        scope,
        [view.session for view in selection.sessions],
        sum(not one.false_alarm for one in selection.secrets),
    )
    yield Tiles(tuple(Tile(f"{each.number:,}", each.long_label, TextColour(each.tone)) for each in counts))
    if bars := histogram(context.contents, scope, context.options.period, 60, around=(facts.first, facts.last)):
        yield subheading("Activity over time")
        yield _chart(bars, context)
    if observed := tuple(observations(context, facts)):
        yield subheading("What Contrail observed")
        yield Bullets(observed)
    yield subheading("How far this can be relied on")
    yield Bullets((verdict(verification), _problems(context), _limits()))


def _who(facts: Overview, context: ReportContext) -> str:
    names = list(dict.fromkeys(one_line(home.account, 40) for home in facts.latest_homes if home.user))
    who = f"the {'account' if len(names) == 1 else 'accounts'} {labels.series([f'“{name}”' for name in names])}"
    if not 0 < len(names) <= _NAMES:
        who = count(len(names), "account")
    who = f"under {who}" * bool(names)
    if unowned := sum(not home.user for home in facts.latest_homes):
        who += " and " * bool(names) + f"in {count(unowned, 'place')} of no known account"
    clients = sorted({view.session.client for view in context.selection.sessions if view.session.client})
    used = f" ({labels.series(clients)})" if clients else ""
    dates = context.period(facts.first, facts.last)
    dated = f" The sessions in this report are dated {'from ' if ' to ' in dates else ''}{dates}." if dates else ""
    return f"The evidence holds records of GitHub Copilot{used}, an AI coding assistant{', ' * bool(who)}{who}.{dated}"


def _sessions(context: ReportContext) -> str:
    verdicts = (view.session.verdict for view in context.selection.sessions)
    states = Counter(None if verdict.only_missing else verdict.state for verdict in verdicts)
    states[State.UNPROMPTED] += states.pop(State.TRACE, 0)
    if not states.total():
        return "This report covers no session."
    parts = [f"{states[state]:,} {verbs[states[state] != 1]}" for state, verbs in _STATES.items() if states[state]]
    return f"This report covers {context.covered} with the assistant: {labels.series(parts)}."


def _tagged(context: ReportContext) -> Text:
    if not context.selection.marks or not context.has(Section.TAGGED):
        return ()
    who = "The examiner" + " and reviewers" * any(mark.reviewer for mark in context.selection.marks)
    return spans(f" {who} picked out {count(len(context.selection.marks), 'item')}.") + context.see(Section.TAGGED)


def _chart(bars: Histogram, context: ReportContext) -> Chart:
    unit, size = next((unit, size) for unit, size in _UNITS if bars.seconds % size == 0)
    width = unit if bars.seconds == size else count(bars.seconds // size, unit)
    span = timedelta(seconds=bars.seconds * len(bars.counts))
    ticks = tuple(context.time(bars.start + span * share) for share in (0, 0.5, 1))
    peak = max(bars.counts, default=0)
    words = f"Dated records of every kind, per {width}. The tallest bar is {peak:,}."
    words += f" Not drawn: {count(bars.outside, 'record')} before or after the sessions." * bool(bars.outside)
    return Chart(words, bars.counts, max(peak, 1), ticks)


def _problems(context: ReportContext) -> Text:
    kinds = Counter(view.problem.kind.value for view in context.contents.problems())
    if not kinds:
        return spans("Contrail met no damage and no gap in the files that it read.")
    found = [count(kinds["damage"], "case") + " of damage"] * bool(kinds["damage"])
    found += [count(kinds["gap"], "gap") + " (something not collected or not understood)"] * bool(kinds["gap"])
    link = spans("Coverage and problems", link="coverage")
    return spans(f"Contrail met {labels.series(found)}. See ") + link + spans(".")


def _limits() -> Text:
    said = "The records show what was done under an account, not who did it, and its user could have altered them. See "
    return spans(said) + spans("Limitations", link="limitations") + spans(".")
