"""What changed between two copies of a home, side by side."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from contrail.model.copies import Changed
from contrail.model.labels import capital, sentence
from contrail.model.text import one_line
from contrail.query import (
    Comparison,
    Contents,
    Difference,
    Version,
    citation,
    comparable,
    compare,
    comparison_table,
    decisions,
    home_title,
    successive_copies,
)
from contrail.query.table import Row
from contrail.query.views import Link, Ref, Tone
from contrail.ui.casework.homes import HomeDecisionDialog
from contrail.ui.context import Context
from contrail.ui.panes.lists import ListView
from contrail.ui.panes.rich_text import DOT, Html
from contrail.ui.panes.switch import QuickFilter, in_a_row
from contrail.ui.widgets import button, label, named

_SHOWN = 1500
_ONE_HOME = (
    "There is nothing to compare",
    "Add another acquisition of the same computer to this case. A volume’s shadow copies are found by themselves.",
)
_NO_DIFFERENCE = (
    "No difference",
    "Sessions, messages, secrets and settings that are new, gone or altered are listed here.",
)
_NO_COPIES = ("No two homes look like copies of one", "To compare two, or to say that they are one, choose them above.")


class WhatChanged(ListView):
    counted = False
    has_text = False
    shares = (1, 1)

    def __init__(self, context: Context) -> None:
        super().__init__(context, "What changed", _NO_DIFFERENCE)
        self.before, self.after = (named(QComboBox(), f"The {which} copy") for which in ("earlier", "later"))
        self.grounds = label(role="muted", wrap=True)
        self._homes: list[Ref] = []
        self._pair: tuple[Ref, Ref] | None = None
        self._shown: tuple[Contents, tuple[Ref, Ref]] | None = None
        self._names = "", ""
        self._differences: dict[Ref | None, Difference] = {}
        self._choices = QWidget()
        row = in_a_row(self._choices, label("Before"), self.before, label("After"), self.after)
        for choice in (self.before, self.after):
            choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            choice.setPlaceholderText("Choose a home")
            choice.activated.connect(self._choose)
            row.setStretchFactor(choice, 1)
        self.overrule = button("", self._overrule)
        row.addWidget(self.overrule)
        self.column.insertWidget(0, self._choices)
        self.column.insertWidget(1, self.grounds)
        self.filters = {one: QuickFilter(capital(one.value), self.table, "Change", one.value) for one in Changed}
        in_a_row(self.tools, *self.filters.values())

    def load(self) -> None:
        contents, scope = self.context.contents, self.context.scope
        names, pairs = comparable(contents), successive_copies(contents)
        decided = [one.homes for one in decisions(contents)]
        if not (self._pair and names.keys() >= set(self._pair)):
            self._pair = next((pair for pair in reversed((*decided, *pairs)) if scope.home in (None, *pair)), None)
        self._homes = list(names)
        for choice, chosen in zip((self.before, self.after), self._pair or (None, None), strict=True):
            choice.clear()
            choice.addItems([one_line(home_title(contents, ref)) for ref in names])
            choice.setCurrentIndex(self._homes.index(chosen) if chosen else -1)
        self._choices.setVisible(len(names) > 1)
        self.grounds.hide()
        self.overrule.setVisible(self._pair is not None)
        if (pair := self._pair) is None:
            self.table.show_message(*(_NO_COPIES if len(names) > 1 else _ONE_HOME))
            return

        self.overrule.setText(
            "Withdraw my decision"
            if self._is_decided(pair)
            else "Not the same home…"
            if self._are_one(pair)
            else "The same home…"
        )

        def show(found: Comparison) -> None:
            self._names, self._differences = found.names, {one.ref: one for one in found.differences}
            self.grounds.setText(found.grounds)
            self.grounds.show()
            self.table.empty = _NO_DIFFERENCE
            self.table.show_table(partial(comparison_table, contents, found, scope))

        if self._shown != (contents, pair):
            self._shown = contents, pair
            self.table.show_message("Comparing…", "")
        self.context.jobs.run(self, lambda job: compare(contents, *pair, job.check), show, key="comparison")

    def follow(self, link: Link, highlight: str = "") -> None:
        super().follow(link, highlight)
        self._pair = link.copies
        self.load()

    def show_row(self, row: Row) -> None:
        if found := self._differences.get(row.ref):
            self.preview.show_thing(partial(_describe, found, self._names), None)

    def _is_decided(self, pair: tuple[Ref, Ref]) -> bool:
        return any(set(one.homes) == set(pair) for one in decisions(self.context.contents))

    def _are_one(self, pair: tuple[Ref, Ref]) -> bool:
        first, second = (self.context.contents.home(ref.source, ref.id).copy for ref in pair)
        return bool(first and second and first.latest == second.latest)

    def _overrule(self) -> None:
        if (pair := self._pair) and self._is_decided(pair):
            self.context.edit(lambda case: case.home_decisions.withdraw(*pair))
        elif pair:
            HomeDecisionDialog(self.context, self, pair, same=not self._are_one(pair)).open()

    def _choose(self) -> None:
        """Choosing for one side the home of the other makes them change places."""
        first, second = self.before.currentIndex(), self.after.currentIndex()
        if min(first, second) >= 0 and (first != second or self._pair):
            self._pair = (
                (self._homes[first], self._homes[second]) if first != second else self._pair and self._pair[::-1]
            )
            self.load()


def _describe(one: Difference, names: tuple[str, str], page: Html) -> None:
    page.title(capital(f"{one.change} {one.noun}"), page.muted(sentence(one.note)))
    sides = zip(("Before", "After"), names, one.versions(), strict=True)
    cells = "".join(
        f'<td width="50%" bgcolor="{page.theme.panel}" style="padding: 6px 9px">{_side(page, *side)}</td>'
        for side in sides
    )
    page.parts.append(f'<table width="100%" cellspacing="4"><tr>{cells}</tr></table>')


def _side(page: Html, which: str, name: str, version: Version | None) -> str:
    head = f"{page.text(which, bold=True)} &nbsp;{page.muted(name)}"
    if version is None:
        return f'{head}<p style="margin: 6px 0">{page.text("Not in this copy", Tone.MUTED)}</p>'
    before, differing, after = (page.text(part, limit=2 * _SHOWN) for part in version.parts(_SHOWN))
    words = f'{before}<span style="background: {page.theme.highlight}">{differing}</span>{after}'
    about = [page.link("Open", Link(ref=version.ref)), page.muted(page.context.time(version.time, exact=False))]
    cited = "".join(page.muted(citation(page.contents, origin)) for origin in version.origins[:1])
    quoted = f'<p style="margin: 6px 0; white-space: pre-wrap">{words}</p>'
    return f"{head}<br>{DOT.join(filter(None, about))}{quoted}<small>{cited}</small>"
