"""Keeps the cards around the part of a session that is in view, and fetches others in jobs."""

from bisect import bisect_left
from functools import partial

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal

from contrail.model.session import State
from contrail.model.transcript import KINDS, ItemKind
from contrail.query.views import Outline, Ref
from contrail.ui.context import Context
from contrail.ui.jobs import Job
from contrail.ui.transcript.card import INTRO, TEXT_LIMIT, CardSpan, CardStyle, ItemCard
from contrail.ui.transcript.casework import casework_spans
from contrail.ui.transcript.intro import intro_card
from contrail.ui.transcript.items import item_card
from contrail.ui.transcript.other_words import OtherWords

_NEAR = 20
"""When a card this near to the view is missing, those within `_AHEAD` are fetched."""
_AHEAD = 60
_KEPT = 150


class _Shape(Struct, frozen=True):
    outline: Outline
    rows: list[int]
    intro: ItemCard | None
    other_words: OtherWords


class CardLoader(QObject):
    reshaped = Signal()
    """`rows` changed."""
    arrived = Signal()
    """`cards` changed."""

    def __init__(self, context: Context, parent: QObject) -> None:
        super().__init__(parent)
        self._context = context
        self.session: Ref | None = None
        self.outline = Outline(b"")
        self.rows: list[int] = []
        """The positions that are shown, in order."""
        self.cards: dict[int, ItemCard] = {}
        self.hidden: frozenset[ItemKind] = frozenset()
        self.verbatim = False
        self.ready = False
        self._other_words = OtherWords(())
        self._revealed: set[int] = set()
        self._unfolded: dict[int, bool] = {}
        self._fresh: set[int] = set()
        self._fetching: Job | None = None
        self._in_view = range(0)
        self._painted = QTimer(self, singleShot=True, interval=0)
        self._painted.timeout.connect(self._fetch_ahead)

    @property
    def card_style(self) -> CardStyle:
        return CardStyle(self._context.theme, self._context.zone, self.verbatim)

    def open(self, session: Ref | None) -> None:
        """Show a session. The same one again keeps its place, and what is unfolded."""
        if session != self.session:
            self.session, self.outline, self.rows, self.cards = session, Outline(b""), [], {}
            self._revealed, self._unfolded = set(), {}
            self.ready = False
            self.reshaped.emit()
        self.refresh()
        self._reshape()

    def hide(self, kinds: frozenset[ItemKind]) -> None:
        self.hidden = kinds
        self._revealed = set()
        self._reshape()

    def refresh(self) -> None:
        """Make the cards again. Those in view stay until then, so that nothing jumps."""
        stay = {INTRO, *self.rows[self._in_view.start : self._in_view.stop]}
        self.cards = {position: card for position, card in self.cards.items() if position in stay}
        self._expire(set(self._fresh))

    def count_hidden(self, kind: ItemKind) -> int:
        if kind not in self.hidden:
            return 0
        return self.outline.count(kind) - sum(self._kind(position) is kind for position in self._revealed)

    def row_of(self, position: int) -> int:
        """The row of a position, or of the nearest that is shown."""
        return max(0, min(bisect_left(self.rows, position), len(self.rows) - 1))

    def is_fresh(self, position: int) -> bool:
        return position == INTRO or position in self._fresh

    def unfold(self, position: int, unfolded: bool) -> None:
        if self._unfolded.get(position) is not unfolded:
            self._unfolded[position] = unfolded
            self._expire({position})

    def reveal(self, position: int) -> None:
        """Show and unfold one item, even if its kind is hidden."""
        if self._kind(position) in self.hidden and position not in self._revealed:
            self._revealed.add(position)
            self.rows.insert(bisect_left(self.rows, position), position)
            self.reshaped.emit()
        self.unfold(position, True)

    def want(self, in_view: range) -> None:
        """Fetch what is missing in these rows, and after that around them."""
        self._in_view = in_view
        if self._fetching or not self.ready:
            return
        if missing := self._missing(2):
            self._fetch(missing)
        elif self._missing(_NEAR):
            self._painted.start()

    def _fetch_ahead(self) -> None:
        """A job slows the window's thread, so this one waits until what is in view has been painted."""
        if self.ready and not self._fetching and (missing := self._missing(2) or self._missing(_AHEAD)):
            self._fetch(missing)

    def _kind(self, position: int) -> ItemKind:
        return KINDS[self.outline.codes[position]]

    def _around(self, margin: int) -> list[int]:
        return self.rows[max(0, self._in_view.start - margin) : self._in_view.stop + margin]

    def _missing(self, margin: int) -> list[int]:
        return [position for position in self._around(margin) if not self.is_fresh(position)]

    def _expire(self, positions: set[int]) -> None:
        self._fresh -= positions
        if self._fetching:
            self._fetching.cancel()
            self._fetching = None
        self.arrived.emit()

    def _reshape(self) -> None:
        session, contents, card_style = self.session, self._context.contents, self.card_style
        hidden, revealed = self.hidden, set(self._revealed)
        self.ready = False

        def work(_: Job) -> _Shape | None:
            if session is None:
                return None
            outline = contents.outline(session)
            intro = intro_card(contents.session(session).session, card_style, items=len(outline.codes))
            rows = outline.positions(hidden)
            for position in (*revealed, *([INTRO] if intro else [])):
                rows.insert(bisect_left(rows, position), position)
            return _Shape(outline, rows, intro, OtherWords(contents.other_words(session)))

        self._context.jobs.run(self, work, self._take_shape, key="shape")

    def _take_shape(self, shape: _Shape | None) -> None:
        if shape is not None:
            self.outline, self.rows, self.ready = shape.outline, shape.rows, True
            self._other_words = shape.other_words
            if shape.intro:
                self.cards[INTRO] = shape.intro
            self.reshaped.emit()

    def _fetch(self, positions: list[int]) -> None:
        assert self.session is not None
        session, contents, marks, card_style = (
            self.session,
            self._context.contents,
            self._context.case.marks,
            self.card_style,
        )
        chosen, case, other_words = dict(self._unfolded), self._context.case, self._other_words
        deleted = contents.session(session).session.state is State.DELETED

        def work(job: Job) -> list[ItemCard]:
            cards = []
            for view in contents.items(session, positions, TEXT_LIMIT):
                job.check()
                unfolded = chosen.get(view.ref.position, deleted and view.item.kind is ItemKind.CHECKPOINT)
                card = item_card(view, marks.on(view.ref), card_style, unfolded=unfolded)
                card = other_words.beside(card, view.item, card_style)
                cards.append(replace(card, aside=(*card.aside, *casework_spans(case, view.ref, card_style.theme))))
            return cards

        def failed(error: BaseException) -> None:
            words = (CardSpan("This item could not be shown", card_style.theme.danger, bold=True),)
            self._take_cards(positions, [ItemCard(position, head=words) for position in positions])
            self._context.jobs.failed.emit(error)

        self._fetching = self._context.jobs.run(self, work, partial(self._take_cards, positions), failed=failed)

    def _take_cards(self, asked: list[int], cards: list[ItemCard]) -> None:
        self._fetching = None
        self.cards.update((card.position, card) for card in cards)
        keep = {INTRO, *self._around(_KEPT)}
        self.cards = {position: card for position, card in self.cards.items() if position in keep}
        self._fresh = self._fresh.union(asked) & keep
        self.arrived.emit()
