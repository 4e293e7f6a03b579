"""The first thing seen: who, when, how much, what to look at, and what is missing."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QVBoxLayout, QWidget

from contrail.model import labels
from contrail.model.labels import capital, series
from contrail.model.origin import ProblemKind
from contrail.model.records import Topic
from contrail.model.text import count, one_line
from contrail.query import collector_targets, decisions, histogram, overview, successive_copies
from contrail.query.views import ALWAYS, Coverage, FactView, Link, Overview, Pane, Period, Tone
from contrail.ui.charts import ActivityChart, show_period
from contrail.ui.context import Context
from contrail.ui.pane import PaneWidget
from contrail.ui.panes.findings import FindingsPanel
from contrail.ui.panes.lists import source_name
from contrail.ui.panes.rich_text import DOT, Html, RichTextPanel, side_by_side
from contrail.ui.panes.tiles import CountTiles
from contrail.ui.panes.timeline import period_link
from contrail.ui.progress_dialog import run_with_progress
from contrail.ui.widgets import choose_save, frame, label

_MOST_HOMES = 8
_MOST_CONTRADICTIONS = 20


class OverviewPane(PaneWidget):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.title = label(role="title", wrap=True)
        self.who = RichTextPanel(context, "Users, clients and period", fitted=True)
        self.tiles = CountTiles(context)
        self.chart = ActivityChart(context, 132)
        self.findings = FindingsPanel(context)
        self.coverage = RichTextPanel(context, "Coverage", fitted=True)
        self.disks = RichTextPanel(context, "Disk images", fitted=True)
        self.contradictions = RichTextPanel(context, "Contradictions", fitted=True)
        self._page = frame("page")
        self._headings: dict[QWidget, QWidget] = {}
        self._lay_out()
        self.chart.period_chosen.connect(self._open_timeline)

    def load(self) -> None:
        context, contents, scope = self.context, self.context.contents, self.context.scope
        writers: dict[RichTextPanel, Callable[[Html, Overview], None]] = {
            self.who: _who,
            self.coverage: self._coverage,
            self.disks: _disks,
            self.contradictions: self._contradictions,
        }
        for widget in (self.disks, self._headings[self.disks]):
            widget.setVisible(any(source.disks for source in contents.sources))
        pages = {panel: Html(context) for panel in writers}

        def work(_: object) -> Overview:
            summary = overview(contents, scope)
            for panel, write in writers.items():
                write(pages[panel], summary)
            return summary

        def show(summary: Overview) -> None:
            self.title.setText(one_line(scope.label if scope.sessions is not None else _users(summary), 120))
            self.tiles.show_counts(summary.counts)
            for panel, page in pages.items():
                panel.show_page(page)
            around = summary.first, summary.last
            context.jobs.run(
                self, lambda _: histogram(contents, scope, around=around), self.chart.show_histogram, key="chart"
            )

        context.jobs.run(self, work, show, key="overview")
        self.findings.load()

    def _lay_out(self) -> None:
        column = QVBoxLayout(self._page)
        column.setContentsMargins(20, 16, 20, 24)
        column.setSpacing(6)
        column.addWidget(self.title)
        column.addWidget(self.who)
        column.addWidget(self.tiles)
        column.addSpacing(2)
        column.addWidget(self.chart)
        for heading, panel in (
            ("Look at first", self.findings),
            ("Coverage", self.coverage),
            ("Disk images", self.disks),
            ("Contradictions between stores", self.contradictions),
        ):
            self._headings[panel] = label(heading, "heading")
            self._headings[panel].setContentsMargins(0, 14, 0, 0)
            column.addWidget(self._headings[panel])
            column.addWidget(panel)
        column.addStretch()
        scroll = QScrollArea(widgetResizable=True)
        scroll.setAccessibleName("Overview")
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(self._page)
        outer = QVBoxLayout(self)
        outer.setContentsMargins(0, 0, 0, 0)
        outer.addWidget(scroll)
        self.setFocusProxy(scroll)

    def _coverage(self, page: Html, summary: Overview, *, unfolded: bool = False) -> None:
        """Problems, what was read, and what is absent. Clients of which nothing was found share a line."""
        problems, read, absent = ([each for each in summary.coverage if each.rank == rank] for rank in range(3))
        _shortfalls(page, problems)
        if read:
            page.line(page.muted("Read without a problem"), above=14 * bool(problems))
            cells = [(page.text(each.artefact), page.text(count(each.files, "file"), Tone.GOOD)) for each in read]
            page.table(side_by_side(cells, 3), ("23%", "10%", "23%", "10%", "24%", "10%"))
        if listed := [each for each in absent if unfolded or not each.of_unseen_client]:
            page.line(page.muted("Absent"), above=14)
            page.table([(page.text(each.artefact), page.muted(each.advice)) for each in listed], ("23%", "77%"))
        if unseen := [each.artefact for each in absent if each not in listed]:
            unfold = partial(self.coverage.compose, partial(self._coverage, summary=summary, unfolded=True))
            said = page.muted(f"{labels.UNSEEN_CLIENTS}: {', '.join(unseen)}.")
            page.line(f"{said} {page.action('What to collect', unfold)}", above=10)
        offers = [
            page.action(f"{one.tool} {one.kind}…", partial(self._save_target, one.file_name, one.write))
            for one in collector_targets()
        ]
        page.line(f"{page.muted('To collect all that Contrail reads, save a')} {DOT.join(offers)}", above=8)

    def _save_target(self, name: str, write: Callable[[], str]) -> None:
        context, suffix = self.context, name.rpartition(".")[2]
        if (path := choose_save(self, "Save for a collector", name, f"Collector’s definition (*.{suffix})")) is None:
            return

        def work(_: object) -> None:
            with context.case.writing(path) as stream:
                stream.write(write().encode())

        saved = f"Saved {path.name}. Its comments say how to use it"
        run_with_progress(self, context.jobs, f"Saving {name}", work, lambda _: context.announced.emit(saved))

    def _contradictions(self, page: Html, summary: Overview, first: int = 0) -> None:
        everything = summary.contradictions
        shown = everything[first : first + _MOST_CONTRADICTIONS]
        if not shown:
            page.line(page.muted("None found."))
            return
        page.table([(_contradiction(page, view), page.link("Show", Link(ref=view.ref))) for view in shown], ("", "50"))
        if len(shown) < len(everything):
            following = first + len(shown) if first + len(shown) < len(everything) else 0
            turn = partial(self.contradictions.compose, partial(self._contradictions, summary=summary, first=following))
            place = page.muted(f"{first + 1:,} to {first + len(shown):,} of {len(everything):,}")
            page.line(place + DOT + page.action("Next" if following else "Back to the first", turn), above=6)

    def _open_timeline(self, period: Period) -> None:
        self.chart.set_period(ALWAYS)
        self.context.link_followed.emit(period_link(period), "")


def _users(summary: Overview) -> str:
    names = list(dict.fromkeys(home.account if home.user else "an unknown user" for home in summary.latest_homes))
    return f"Copilot activity of {series(names) if 0 < len(names) <= 3 else count(len(names), 'user')}"


def _who(page: Html, summary: Overview) -> None:
    people = []
    for home in summary.homes[:_MOST_HOMES]:
        machine = " ".join(filter(None, (home.system, f"on {home.host}" if home.host else "")))
        words = DOT.join(page.text(part, limit=200) for part in (machine, ", ".join(home.clients)) if part)
        if not home.copy and (source := source_name(page.contents, home.ref)):
            words += DOT + page.muted(source)
        people.append(f"{page.text(home.name, bold=True)} &nbsp;{words}" if len(summary.homes) > 1 else words)
    if len(summary.homes) > _MOST_HOMES:
        people.append(page.muted(f"and {len(summary.homes) - _MOST_HOMES:,} more, listed in the tree"))
    period = show_period(page.context, (summary.first, summary.last)) if summary.first else "No session has a time"
    states = [page.link(f"{each.number:,} {each.label.lower()}", each.link) for each in summary.sessions if each.number]
    page.fields(
        [
            ("Clients" if any(home.clients for home in summary.homes) else "System", "<br>".join(filter(None, people))),
            ("Copies", "<br>".join(filter(None, (_copies(page, summary), *_decided(page, summary))))),
            ("Period", page.text(period)),
            ("Sessions", DOT.join(states) or "None"),
            *([] if states else _sign_ins(page)),
        ]
    )


def _copies(page: Html, summary: Overview) -> str:
    shown = {home.ref for home in summary.homes}
    if not (pairs := [pair for pair in successive_copies(page.contents) if shown.intersection(pair)]):
        return ""
    said = "These are taken for one home" if len(summary.latest_homes) == 1 else "Some are taken for copies of others"
    said = f"{said}, so each thing is counted once." if len(shown) > 1 else "The case has another copy of this home."
    return f"{page.text(said)} {page.link('See what changed', Link(Pane.DELETED, copies=pairs[-1]))}"


def _decided(page: Html, summary: Overview) -> list[str]:
    shown = {home.ref for home in summary.homes}
    return [
        f"{page.text(one.words(), limit=1000)} {page.link('Review', Link(Pane.DELETED, copies=one.homes))}"
        for one in decisions(page.contents)
        if shown.intersection(one.homes)
    ]


def _sign_ins(page: Html) -> list[tuple[str, str]]:
    """Without a session, these are the only sign of use."""
    views = list(page.contents.facts(page.context.scope, topic=Topic.ACCOUNTS))
    lines = [
        page.link(f"{capital(view.fact.kind)}: {one_line(view.fact.text, 80)}", Link(ref=view.ref))
        for view in views[:_MOST_HOMES]
    ]
    more = [page.muted(f"and {len(views) - len(lines):,} more, in Details")] * (len(views) > len(lines))
    return [("Sign-ins", "<br>".join(lines + more))] if lines else []


def _disks(page: Html, _: Overview) -> None:
    for source in (source for source in page.contents.sources if source.disks):
        pairs = [("Source", page.text(f"{source.path} ({source.kind})"))]
        for disk in source.disks:
            name = f"{disk.name}: " * (len(source.disks) > 1)
            pairs.append(
                ("Scan", page.text(name + disk.words, Tone.WARNING if disk in source.partly_scanned else Tone.PLAIN))
            )
        page.fields([*pairs, *((name, page.text(value)) for name, value in source.details)])


def _shortfalls(page: Html, kinds: list[Coverage]) -> None:
    rows = []
    for each in kinds:
        kind = ProblemKind.DAMAGE.value if each.tone is Tone.DANGER else ProblemKind.GAP.value
        advice = f"{page.text(each.advice)} {page.link('See the problems', Link(Pane.FILES, (('Kind', kind),)))}"
        files = f"{each.files:,}" if each.files else ""
        rows.append((page.text(each.artefact), page.text(each.state, each.tone), files, advice))
    if rows:
        page.table(rows, ("24%", "15%", "7%", "54%"), ("Artefact", "State", "Files", "What to collect next"))


def _contradiction(page: Html, view: FactView) -> str:
    fact = view.fact
    session = DOT + page.session_link(view.session) if view.session else ""
    innocent = page.muted(f"{labels.INNOCENT_EXPLANATION}: {fact.explanation or 'none known'}")
    return f"{page.text(capital(fact.kind), bold=True)}{session}<br>{page.text(fact.text, limit=300)}<br>{innocent}"
