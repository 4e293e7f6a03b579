"""The first look at a case: counts, what to see first, what was read, and when things happened."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import structs

from contrail.clients.registry import CLIENTS
from contrail.index.schema import from_micros, micros
from contrail.model.action import ActionKind
from contrail.model.labels import series
from contrail.model.origin import Problem, ProblemKind
from contrail.model.records import Topic
from contrail.model.session import Session, State
from contrail.model.transcript import ItemKind
from contrail.query.contents import Contents, unmasked
from contrail.query.findings.counts import REFUSED, refused
from contrail.query.indexes import in_period
from contrail.query.views import (
    ALWAYS,
    WHOLE_CASE,
    Count,
    Coverage,
    CoverageState,
    Histogram,
    HomeView,
    Link,
    Overview,
    Pane,
    Period,
    Scope,
    Tone,
)

_STATES = {
    State.PRESENT: ("With a transcript", Tone.PLAIN),
    State.DELETED: ("Deleted", Tone.DANGER),
    State.NOT_COLLECTED: ("Not collected", Tone.WARNING),
    State.UNPROMPTED: ("Never prompted", Tone.MUTED),
    State.TRACE: ("Id only", Tone.MUTED),
}
_DAY = 86_400
_WIDTHS = (
    1,
    2,
    5,
    10,
    30,
    60,
    120,
    300,
    600,
    1800,
    3600,
    7200,
    10_800,
    21_600,
    43_200,
    _DAY,
    2 * _DAY,
    7 * _DAY,
    28 * _DAY,
    91 * _DAY,
)
_USED = (State.PRESENT, State.DELETED)


def totals(contents: Contents, scope: Scope, sessions: Sequence[Session], secrets: int) -> tuple[Count, ...]:
    """`sessions` are those of the scope, with the counts to use."""
    calls = list(contents.unrepeated(scope, ItemKind.TOOL_CALL, 0))
    prompts = sum(not view.item.removed for view in contents.unrepeated(scope, ItemKind.PROMPT, 0))
    commands = sum(view.action is not None and view.action.kind is ActionKind.COMMAND for view in calls)
    refusals = refused(contents, scope, sessions)
    return (
        Count(
            "Prompts",
            prompts + sum(session.prompts for session in sessions),
            Link(Pane.TIMELINE, (("Kind", "prompt"),)),
            long_label="Prompts to Copilot",
        ),
        Count(
            "Commands",
            commands + sum(session.commands for session in sessions),
            Link(Pane.ACTIONS, (("Kind", "command"),)),
            long_label="Commands recorded",
        ),
        Count("Denied actions", refusals, REFUSED, Tone.WARNING if refusals else Tone.PLAIN, "Actions denied"),
        Count("Secrets", secrets, Link(Pane.SECRETS), Tone.WARNING if secrets else Tone.PLAIN, "Possible secrets"),
    )


def overview(contents: Contents, scope: Scope = WHOLE_CASE) -> Overview:
    views = contents.sessions(scope)
    sessions = [view.session for view in views]
    homes = tuple(home for home in contents.homes if contents.whole_homes(scope).home in (None, home.ref))
    used = [
        session for session in sessions if session.state in _USED or session.prompts or session.tool_calls
    ] or sessions
    times = [time for session in used for time in (session.started, session.ended) if time]
    secrets = sum(not secret.false_alarm for secret in unmasked(contents).secrets_in(scope))
    return Overview(
        homes,
        min(times, default=None),
        max(times, default=None),
        tuple(_by_state(sessions)),
        counts=totals(contents, scope, sessions, secrets),
        coverage=tuple(_coverage(contents, contents.whole_homes(scope), homes)),
        contradictions=tuple(contents.facts(scope, topic=Topic.CONTRADICTIONS)),
    )


def _by_state(sessions: Sequence[Session]) -> Iterator[Count]:
    states = Counter(session.state for session in sessions if not session.verdict.only_missing)
    for state, (label, tone) in _STATES.items():
        if states[state] or state is not State.NOT_COLLECTED:
            yield Count(label, states[state], Link(state=state), tone if states[state] else Tone.MUTED)
        if state is State.DELETED and (missing := len(sessions) - states.total()):
            yield Count("Missing a transcript", missing, Link(state=state), tone)


def _coverage(contents: Contents, scope: Scope, homes: tuple[HomeView, ...]) -> Iterator[Coverage]:
    wanted = {(home.ref.source, home.ref.id) for home in homes}
    files: Counter[str] = Counter()
    problems = [stored for _, stored in unmasked(contents).problems(scope)]
    advice: dict[str, str] = {}
    for source, index in unmasked(contents).items():
        advice |= index.summary.readers
        for home, reader, number in index.summary.read:
            files[reader] += number * ((source, home) in wanted)
    seen = {*+files, *(stored.reader for stored in problems)}
    of_clients = ({reader.label for reader in client.readers} for client in CLIENTS)
    unseen = {label for labels in of_clients if not labels & seen for label in labels}
    for label, when_absent in {**advice, "": ""}.items():
        own = [stored.problem for stored in problems if stored.reader == label]
        if not label:
            yield from _other_agents(contents, [problem for problem in own if problem.unexamined])
            own = [problem for problem in own if not problem.unexamined]
        damage = [problem for problem in own if problem.kind is ProblemKind.DAMAGE]
        name = label or "The collection itself"
        if own:
            first = next((problem for problem in own if problem.advice), (damage or own)[0])
            about = f"{first.origin.file.rpartition('/')[2]}: " * bool(label) + first.message.rstrip(".") + "."
            words = " ".join(filter(None, (about, f"({len(own) - 1:,} more.)" * (len(own) > 1), first.advice)))
            partial = CoverageState.INCOMPLETE if first.advice or not label else CoverageState.NOT_UNDERSTOOD
            partial = CoverageState.NOT_EXAMINED if all(problem.unexamined for problem in own) else partial
            state = CoverageState.DAMAGED if damage else partial
            yield Coverage(
                name, state, files[label], contents.masking.line(words, 400), Tone.DANGER if damage else Tone.WARNING
            )
        elif files[label]:
            yield Coverage(name, CoverageState.READ, files[label], "", Tone.GOOD)
        elif when_absent:
            yield Coverage(name, CoverageState.ABSENT, 0, when_absent, Tone.MUTED, label in unseen)


def _other_agents(contents: Contents, gaps: Sequence[Problem]) -> Iterator[Coverage]:
    folders = sorted({f"{gap.unexamined} ({gap.origin.file.rpartition('/')[2]})" for gap in gaps})
    if folders:
        words = f"There are folders named as those of {series(folders)}. Contrail did not look inside them."
        yield Coverage(
            "Other coding agents", CoverageState.NOT_EXAMINED, 0, contents.masking.line(words, 1000), Tone.WARNING
        )


def histogram(
    contents: Contents, scope: Scope = WHOLE_CASE, period: Period = ALWAYS, bars: int = 90, *, around: Period = ALWAYS
) -> Histogram | None:
    """The timeline's entries in at most `bars` bars of a round width.

    It covers only the time `around` the sessions if a few far entries, such as files' times, would squash the rest.
    """
    whole, (first, last) = _histogram(contents, scope, period, bars), around
    if whole and first and last and 4 * (last - first).total_seconds() < whole.seconds * len(whole.counts):
        near = _histogram(contents, scope, (max(first, period[0] or first), min(last, period[1] or last)), bars)
        if near and 0 < (outside := sum(whole.counts) - sum(near.counts)) <= sum(whole.counts) / 5:
            return structs.replace(near, outside=outside)
    return whole


def _histogram(contents: Contents, scope: Scope, period: Period, bars: int) -> Histogram | None:
    scoped = [(index, f"{where} AND {in_period(period)}") for index, where in unmasked(contents).scoped(scope)]
    ends = [
        value
        for index, where in scoped
        for end in ("min", "max")
        if (value := index.query(f"SELECT {end}(time) FROM timeline WHERE {where}")[0][0]) is not None
    ]
    if not ends:
        return None
    first, last = micros(period[0]) or min(ends), micros(period[1]) or max(ends)
    needed = (last - first) / 1e6 / max(bars - 2, 1)
    seconds = next((width for width in _WIDTHS if width >= needed), int(needed // (365 * _DAY) + 1) * 365 * _DAY)
    width = seconds * 10**6
    start = max(first // width * width, -62_100_000_000 * 10**6)
    is_counted_once = unmasked(contents).counts_once(scope)
    counts = [0] * ((last - start) // width + 1)
    for index, where in scoped:
        sql = f"SELECT (time - {start}) / {width}, count(*) FROM timeline WHERE {where} GROUP BY 1"
        if scope.sessions is None and scope.home is None and index.homes is None and not is_counted_once:
            # The index on time alone can count each bar.
            low, high = f"{start} + column1 * {width}", f"{start} + (column1 + 1) * {width}"
            within = f"time >= max({low}, {first}) AND time < min({high}, {last + 1})"
            numbers = ",".join(f"({bar})" for bar in range(len(counts)))
            sql = f"SELECT column1, (SELECT count(*) FROM timeline WHERE {within}) FROM (VALUES {numbers})"
        for bar, number in index.query(sql):
            counts[bar] += number
    return Histogram(from_micros(start), seconds, tuple(counts))
