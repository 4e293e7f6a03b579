"""Puts the heading, the find bar, the cards and the whole-text reader together."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QMenu, QSplitter, QStackedLayout, QVBoxLayout, QWidget

from contrail.model.origin import ProblemKind
from contrail.model.session import State
from contrail.model.text import MASK_CLOSE, MASK_OPEN, count, one_line
from contrail.model.transcript import ItemKind
from contrail.query import Contents
from contrail.query.table import ANYTHING
from contrail.query.views import Link, Pane, ProblemView, Ref, RefKind, Scope
from contrail.ui.context import Context
from contrail.ui.pane import PaneWidget
from contrail.ui.transcript.card import INTRO
from contrail.ui.transcript.card_loader import CardLoader
from contrail.ui.transcript.copying import items_text
from contrail.ui.transcript.find_bar import FindBar
from contrail.ui.transcript.heading import SessionHeader
from contrail.ui.transcript.view import TranscriptView
from contrail.ui.whole_text import WholeText
from contrail.ui.widgets import EmptyState, copy_text


def _damage(contents: Contents, ref: Ref | None) -> list[ProblemView]:
    """Damage in the session's own log, as opposed to the stores that it shares with others."""
    if ref is None:
        return []
    session = contents.session(ref).session
    logs = {(at.source, at.file) for at in session.origins if at.file.endswith((".jsonl", f"{session.id}.json"))}
    return [
        view
        for view in (contents.problems(Scope(home=contents.session(ref).home.ref)) if logs else ())
        if view.problem.kind is ProblemKind.DAMAGE and (view.problem.origin.source, view.problem.origin.file) in logs
    ]


def _other_copy(contents: Contents, ref: Ref | None) -> tuple[str, Ref | None]:
    """What another copy of the home has of the session that this one lacks, and where that starts."""
    if ref is None or contents.session(ref).home.copy is None:
        return "", None
    verdict, counted = contents.session(ref).session.verdict, contents.session(contents.counted_as(ref))
    if counted.session.verdict.is_whole and not (verdict.is_whole or verdict.state is State.PRESENT):
        return f"The copy “{one_line(counted.home.copy_name, 80)}” has its transcript.", counted.ref
    others = (one.ref for one in contents.in_other_copies(ref))
    if not (own := [one for one in others if contents.kind_of(one) is not ItemKind.BOOKKEEPING]):
        return "", None
    number = sum(one.session == own[0].session for one in own)
    name = one_line(contents.session(own[0]).home.copy_name, 80)
    return f"The copy “{name}” has {count(number, 'item')} that this one lacks, or has in other words.", own[0]


class TranscriptPane(PaneWidget):
    def __init__(self, context: Context, parent: QWidget | None = None) -> None:
        super().__init__(context, parent)
        self.loader = CardLoader(context, self)
        self.heading = SessionHeader(context.settings)
        self.view = TranscriptView(context, self.loader)
        self.find_bar = FindBar(context, lambda: self.view.current or 0)
        self.whole = WholeText(context, margin=14)
        self.empty = EmptyState()
        self._damage: list[ProblemView] = []
        self._in_other_copy: Ref | None = None
        self._wanted: tuple[Ref, str] | None = None
        """The item to go to once its session is loaded, and the text to highlight."""
        self.loader.hidden, self.loader.verbatim = self.heading.hidden, self.heading.verbatim.isChecked()
        self._arrange()
        self._connect()

    def load(self) -> None:
        sessions = self.context.scope.sessions
        session = next(iter(sessions)) if sessions and len(sessions) == 1 else None
        if session != self.loader.session:
            self.view.set_highlight("")
            self._show_damage([])
            self._show_other_copy(("", None))
        contents = self.context.contents
        self.context.jobs.run(self, lambda _: _damage(contents, session), self._show_damage, key="damage")
        self.context.jobs.run(self, lambda _: _other_copy(contents, session), self._show_other_copy, key="other copy")
        self.whole.dismiss()
        self.find_bar.set_session(session)
        self.loader.open(session)
        self._pages.setCurrentIndex(0 if session is None else 1)
        if session is None:
            self.empty.set_text("Choose a session", "Select one session in the tree to read its conversation here.")
        else:
            self.heading.show_session(contents.session(session), self.loader.card_style)

    def follow(self, link: Link, highlight: str = "") -> None:
        if link.ref is not None and link.ref.kind is RefKind.ITEM:
            self._wanted = link.ref, highlight
            if highlight:  # From a hit. Without one the link may be the tree's, which keeps the keys.
                self.view.setFocus()
            self._go_on()
        else:
            self._wanted = None
            self.view.set_highlight(highlight)

    def start_find(self) -> None:
        if self.loader.session is not None:
            self.find_bar.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.FindNext):
            self.find_bar.step(1)
        elif event.matches(QKeySequence.StandardKey.FindPrevious):
            self.find_bar.step(-1)
        elif event.key() == Qt.Key.Key_Escape:
            self.whole.dismiss()
            self.find_bar.dismiss()
            self.view.set_highlight("")
        else:
            event.ignore()

    def _arrange(self) -> None:
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.view)
        splitter.addWidget(self.whole)
        splitter.setSizes([1000, 1000])
        rule = QFrame()
        rule.setFixedHeight(1)
        rule.setStyleSheet("background: palette(mid)")
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.heading)
        column.addWidget(self.find_bar)
        column.addWidget(rule)
        column.addWidget(splitter, 1)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(page)
        self.setFocusProxy(self.view)

    def _connect(self) -> None:
        self.context.contents_changed.connect(self._forget_if_hidden)
        self.context.marks_changed.connect(self.loader.refresh)
        self.context.selection_changed.connect(self._show_selection)
        self.loader.reshaped.connect(self._reshaped)
        self.heading.kinds_changed.connect(lambda: self.loader.hide(self.heading.hidden))
        self.heading.verbatim.toggled.connect(self._set_verbatim)
        self.heading.remnants_requested.connect(self._open_remnants)
        self.heading.damage_requested.connect(self._open_damage)
        self.heading.other_copy_requested.connect(self._open_other_copy)
        self.find_bar.found.connect(self._found)
        self.find_bar.cleared.connect(lambda: self.view.set_highlight(""))
        self.find_bar.closed.connect(self.view.setFocus)
        self.view.chosen.connect(lambda position: self.context.select(self._ref(position)))
        self.view.copy_requested.connect(self._copy)
        self.view.menu_requested.connect(self._open_menu)
        self.view.whole_requested.connect(self._open_whole)
        self.view.highlight_missed.connect(self._seek)

    def _ref(self, position: int) -> Ref:
        assert self.loader.session is not None
        return self.loader.session if position == INTRO else self.loader.session.item(position)

    def _forget_if_hidden(self) -> None:
        """The masks, and even what the session's `Ref` means, may have changed."""
        if not self.isVisible():
            self.whole.dismiss()
            self.loader.open(None)

    def _reshaped(self) -> None:
        self.heading.show_counts(self.loader)
        self._go_on()

    def _go_on(self) -> None:
        if self._wanted is None or not self.loader.ready or self._wanted[0].session != self.loader.session:
            return
        (ref, highlight), self._wanted = self._wanted, None
        if 0 <= ref.position < len(self.loader.outline.codes):
            self.whole.dismiss()
            self.view.set_highlight(highlight)
            self.loader.reveal(ref.position)
            self.view.go_to(ref.position)

    def _found(self, position: int, text: str) -> None:
        self.context.select(self._ref(position))
        self._wanted = self._ref(position), text
        self._go_on()

    def _show_selection(self) -> None:
        """The marker is only ever on what the Source panel shows."""
        ref, current = self.context.selection, self.view.current
        if self.loader.session is None or (current is not None and ref == self._ref(current)):
            return
        here = ref is not None and ref.kind is RefKind.ITEM and ref.session == self.loader.session
        self.view.set_current(ref.position if ref and here else None)

    def _set_verbatim(self, verbatim: bool) -> None:
        self.loader.verbatim = verbatim
        self.loader.refresh()

    def _open_remnants(self) -> None:
        """Only remnants have a kind, so the filter picks their list. The scope stays this session."""
        self.context.link_followed.emit(Link(Pane.DELETED, filters=(("Kind", ANYTHING),)), "")

    def _show_damage(self, problems: list[ProblemView]) -> None:
        self._damage = problems
        self.heading.show_damage(problems)

    def _open_damage(self) -> None:
        self.context.link_followed.emit(Link(ref=self._damage[0].ref), "")

    def _show_other_copy(self, found: tuple[str, Ref | None]) -> None:
        words, self._in_other_copy = found
        self.heading.show_other_copy(words)

    def _open_other_copy(self) -> None:
        self.context.link_followed.emit(Link(Pane.TRANSCRIPT, ref=self._in_other_copy), "")

    def _open_whole(self, position: int) -> None:
        if card := self.loader.cards.get(position):
            self.whole.open(self._ref(position), card.heading, self.view.highlight)
            self.whole.pages.setFocus()

    def _seek(self, position: int) -> None:
        self.whole.seek(self._ref(position), self.loader.cards[position].heading, self.view.highlight)

    def _copy(self) -> None:
        session, contents, card_style = self.loader.session, self.context.contents, self.loader.card_style
        positions = [position for position in self.view.selected_positions() if position != INTRO]
        if text := self.view.selected_text():
            copy_text(text)
        elif session is not None and positions:

            def done(result: tuple[str, int]) -> None:
                text, copied = result
                copy_text(text)
                part = "" if copied == len(positions) else f"the first {copied:,} of "
                self.context.announced.emit(f"Copied {part}{count(len(positions), 'item')}")

            self.context.jobs.run(
                self, lambda job: items_text(contents, session, positions, card_style, job.check), done, key="copy"
            )
        elif self.view.current == INTRO:
            copy_text(self.loader.cards[INTRO].source)

    def _open_menu(self, place: QPoint) -> None:
        position, text = self.view.current, self.view.selected_text().strip()
        if position is None:
            return
        self.context.select(self._ref(position))
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy\tCtrl+C", self._copy)
        whole = menu.addAction("Show whole text\tCtrl+Enter", lambda: self._open_whole(position))
        whole.setEnabled(position != INTRO)
        secret = menu.addAction(
            "Mark selected text as secret", lambda: self.context.edit(lambda case: case.mark_secret(text))
        )
        secret.setEnabled(bool(text) and MASK_OPEN not in text and MASK_CLOSE not in text)
        self.context.menu_requested.emit(menu)
        menu.popup(place)
