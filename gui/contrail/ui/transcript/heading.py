"""The fixed top of the pane: the session's title and facts, and what is shown of it."""

from collections.abc import Sequence

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QRadioButton, QSizePolicy, QVBoxLayout, QWidget

from contrail.model import labels
from contrail.model.session import State
from contrail.model.text import count, one_line
from contrail.model.transcript import ItemKind
from contrail.query.views import ProblemView, SessionView
from contrail.ui.transcript.card import CardStyle
from contrail.ui.transcript.card_loader import CardLoader
from contrail.ui.transcript.intro import facts_line
from contrail.ui.widgets import button, label, link_button, set_role

_SWITCHES = {ItemKind.TOOL_CALL: "Tool calls", ItemKind.REASONING: "Reasoning", ItemKind.BOOKKEEPING: "Bookkeeping"}


class SessionHeader(QWidget):
    kinds_changed = Signal()
    remnants_requested = Signal()
    damage_requested = Signal()
    other_copy_requested = Signal()

    def __init__(self, settings: QSettings) -> None:
        super().__init__()
        self._settings = settings
        self.title, self.state = label(role="title", wrap=True), label()
        self.facts = label(role="muted", wrap=True)
        self.remnants = button("Other remnants", self.remnants_requested.emit)
        self.remnants.setToolTip("Titles, previews, files touched and whatever else outlived this session")
        self.damage = label(role="warning", wrap=True)
        self.see_damage = link_button("See the damage", self.damage_requested.emit)
        self.show_damage(())
        self.other_copy = label(role="warning", wrap=True)
        self.see_other_copy = link_button("See that copy", self.other_copy_requested.emit)
        self.show_other_copy("")
        self.switches = {kind: QCheckBox(name) for kind, name in _SWITCHES.items()}
        self.formatted, self.verbatim = QRadioButton("Formatted"), QRadioButton("Verbatim")
        self.verbatim.setToolTip("Every character as it was written, without Markdown")
        self._controls = QWidget()
        for kind, switch in self.switches.items():
            switch.setAccessibleName(f"Show {_SWITCHES[kind].lower()}")
            self._remember(switch, kind.value, default=kind is ItemKind.TOOL_CALL)
            switch.toggled.connect(self.kinds_changed)
        self.formatted.setChecked(True)
        self._arrange()
        self._remember(self.verbatim, "verbatim", default=False)

    @property
    def hidden(self) -> frozenset[ItemKind]:
        return frozenset(kind for kind, switch in self.switches.items() if not switch.isChecked())

    def show_session(self, view: SessionView, card_style: CardStyle) -> None:
        session = view.session
        self.title.setText(one_line(view.name, 110))
        self.state.setText("" if session.state is State.PRESENT else labels.state(session.verdict))
        set_role(self.state, "danger" if session.state is State.DELETED else "muted")
        self.facts.setText(facts_line(session, card_style))
        self.remnants.setVisible(session.state is State.DELETED and not view.home.is_earlier_copy)

    def show_damage(self, problems: Sequence[ProblemView]) -> None:
        if problems:
            first = one_line(problems[0].problem.message, 120)
            places = f"in {count(len(problems), 'place')}" if len(problems) > 1 else f"({first})"
            self.damage.setText(f"▲ This log is damaged {places}, so turns may be missing.")
        for widget in (self.damage, self.see_damage):
            widget.setVisible(bool(problems))

    def show_other_copy(self, words: str) -> None:
        self.other_copy.setText(f"▲ {words}")
        for widget in (self.other_copy, self.see_other_copy):
            widget.setVisible(bool(words))

    def show_counts(self, loader: CardLoader) -> None:
        self._controls.setVisible(bool(loader.outline.codes) or not loader.ready)
        for kind, switch in self.switches.items():
            hidden = loader.count_hidden(kind)
            switch.setText(_SWITCHES[kind] + (f" ({hidden:,} hidden)" if hidden else ""))
            switch.setEnabled(bool(loader.outline.count(kind)) or not loader.ready)

    def _remember(self, control: QCheckBox | QRadioButton, name: str, *, default: bool) -> None:
        key = f"transcript/{name}"
        control.setChecked(bool(self._settings.value(key, default, bool)))
        control.toggled.connect(lambda on: self._settings.setValue(key, on))

    def _arrange(self) -> None:
        for text in (self.title, self.facts):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # Neither a long title nor long counts may widen the pane.
        for widget in (self.title, self.facts, self._controls):
            policy = widget.sizePolicy()
            policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
            widget.setSizePolicy(policy)
        first = QHBoxLayout()
        first.setSpacing(10)
        first.addWidget(self.title, 1)
        first.addWidget(self.state)
        first.addWidget(self.remnants)
        controls = QHBoxLayout(self._controls)
        controls.setContentsMargins(0, 4, 0, 0)
        controls.setSpacing(10)
        for widget in (label("Show", "muted"), *self.switches.values()):
            controls.addWidget(widget)
        controls.addStretch()
        controls.addWidget(self.formatted)
        controls.addWidget(self.verbatim)
        column = QVBoxLayout(self)
        column.setContentsMargins(14, 10, 14, 6)
        column.setSpacing(3)
        column.addLayout(first)
        column.addWidget(self.facts)
        for words, link in ((self.damage, self.see_damage), (self.other_copy, self.see_other_copy)):
            warning = QHBoxLayout()
            warning.addWidget(words, 1)
            warning.addWidget(link)
            column.addLayout(warning)
        column.addWidget(self._controls)
