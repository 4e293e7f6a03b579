"""`summary`: what the Overview pane shows."""

from collections.abc import Container, Iterator, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

import click

from contrail.cli.common import echo, field, open_case, rules_option, sources_argument, zone_option
from contrail.model.labels import IF_MISSING, UNSEEN_CLIENTS
from contrail.model.text import count, one_line
from contrail.model.times import show_time

if TYPE_CHECKING:
    from contrail.query import Contents
    from contrail.query.views import Coverage

_BARS = " ▁▂▃▄▅▆▇█"


@click.command()
@sources_argument
@zone_option
@rules_option
def summary(sources: tuple[Path, ...], zone: tzinfo, rules: tuple[Path, ...]) -> None:
    """Print who used Copilot and when, what to look at first, and what was read."""
    with open_case(sources, rules) as case:
        for line in _lines(case.contents, zone, case.dismissals.reasons):
            echo(field(line.rstrip()))


def _lines(contents: "Contents", zone: tzinfo, dismissed: Container[str]) -> Iterator[str]:
    from contrail.query import decisions, grouped, histogram, named_first, overview, ranked_findings

    found = overview(contents)
    for source in contents.sources:
        yield f"Source    {source.path} ({source.kind}{', synthetic' * source.synthetic})"
        yield from (f"          {name}: {value}" for name, value in source.details if source.disks)
        yield from (f"Scan      {disk.name}: {disk.words}" for disk in source.disks)
        for home in source.homes:
            yield f"Account   {', '.join(filter(None, (home.name, home.host, home.system, *home.clients)))}"
    yield from (f"Homes     {one.words()}" for one in decisions(contents))
    if found.first:
        yield "Period    " + " to ".join(show_time(time, zone, exact=False) for time in (found.first, found.last))
    if chart := histogram(contents, period=(found.first, found.last), bars=60):
        top = max(chart.counts)
        yield "Activity  " + "".join(_BARS[-(-number * (len(_BARS) - 1) // top)] for number in chart.counts)
    for heading, counts in (("Sessions", found.sessions), ("Totals", found.counts)):
        yield from ("", heading)
        yield from (f"  {entry.number:>7,}  {entry.label}" for entry in counts)
    every = ranked_findings(contents, show=lambda moment: show_time(moment, zone, exact=False))
    standing = [finding for finding in every if finding.key not in dismissed]
    if every:
        yield from ("", "Look at first")
    for named, rest in map(named_first, grouped(standing)):
        for finding in named:
            session = f"“{one_line(contents.session(finding.session).name, 60)}”: " if finding.session else ""
            yield f"  - {session}{finding.text}"
        yield from [f"  - {rest}"] * bool(rest)
    if any(view.session.verdict.only_missing for view in contents.sessions()):
        yield f"  A transcript is called missing where no record shows its deletion. {IF_MISSING}"
    if len(every) > len(standing):
        yield f"  - The examiner dismissed {count(len(every) - len(standing), 'finding')}."
    yield from ("", "Coverage")
    yield from _coverage(found.coverage)
    if found.contradictions:
        yield from ("", "Contradictions between stores")
    for view in found.contradictions:
        yield f"  - {view.fact.kind}, session {(view.fact.session_id or '')[:8]}: {one_line(view.fact.text, 100)}"
        yield from (f"    {name}: {value}" for name, value in view.fact.fields)


def _coverage(kinds: "Sequence[Coverage]") -> Iterator[str]:
    """Problems, what was read, what is absent, and one line for the clients of which nothing was found."""
    rows = sorted((row for row in kinds if not row.of_unseen_client), key=lambda row: row.rank)
    width = max((len(row.artefact) for row in rows), default=0)
    yield from (f"  {row.artefact:<{width}}  {row.state:<14} {row.files:>6,}  {row.advice}" for row in rows)
    if unseen := [row.artefact for row in kinds if row.of_unseen_client]:
        yield f"  {UNSEEN_CLIENTS}: {', '.join(unseen)}. `contrail-cli collector` says what to collect."
