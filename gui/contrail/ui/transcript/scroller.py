"""Scrolls by the pixel through any number of rows, knowing the heights of only those near the view."""

from collections.abc import Iterator

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QAbstractSlider, QApplication, QWidget

_Action = QAbstractSlider.SliderAction
_STEP = 24
_FINEST = 10_000
_BAR_RANGE = 2_000_000_000


class Scroller(QAbstractScrollArea):
    """The place is a row, and the pixels of it that are above the view. The bar gives every row an equal share."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.top = 0
        self.offset = 0
        self._at_end = False
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Were it to come and go, the width would change, and with it the heights that decide whether it is needed.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setStyleSheet("QScrollBar::handle:disabled { background: none; }")
        self.verticalScrollBar().actionTriggered.connect(self._step)
        self.verticalScrollBar().valueChanged.connect(self._jump)

    def row_count(self) -> int:
        raise NotImplementedError

    def height_of(self, row: int) -> int:
        """A row's height, or a guess while it is not loaded."""
        raise NotImplementedError

    def moved(self, in_view: range) -> None:
        """These rows are now in view."""

    def rows_in_view(self) -> Iterator[tuple[int, int]]:
        """Each row with its top in the viewport."""
        row, top = self.top, -self.offset
        while row < self.row_count() and top < self.viewport().height():
            yield row, top
            row, top = row + 1, top + self.height_of(row)

    def scroll_to(self, row: int, offset: int = 0) -> None:
        self.top, self.offset, self._at_end = row, offset, False
        self.settle()

    def scroll_by(self, pixels: int) -> None:
        self.scroll_to(self.top, self.offset + pixels)

    def scroll_page(self, direction: int) -> None:
        self.scroll_by(direction * max(_STEP, self.viewport().height() - 2 * _STEP))

    def bring_into_view(self, row: int) -> None:
        """Scroll as little as shows the whole row, or its start."""
        height, room = self.height_of(row), self.viewport().height()
        top = dict(self.rows_in_view()).get(row)
        if row < self.top or (top is not None and top < 0):
            self.scroll_to(row)
        elif top is None or top + height > room:
            self.scroll_to(row, min(0, height - room))

    def settle(self) -> None:
        """Bring the place within bounds after anything changed."""
        rows = self.row_count()
        self.top = max(0, min(self.top, rows - 1))
        self.top, self.offset = self._normal(self.top, self.offset)
        end = (
            self._normal(rows - 1, self.height_of(rows - 1) + _STEP // 2 - self.viewport().height()) if rows else (0, 0)
        )
        if self._at_end or (self.top, self.offset) > end:
            self.top, self.offset = end
        bar = self.verticalScrollBar()
        with QSignalBlocker(bar):
            bar.setRange(0, self._value(*end))
            bar.setPageStep(max(1, rows * self._share() - bar.maximum()))
            if not bar.isSliderDown():
                bar.setValue(self._value(self.top, self.offset))
        bar.setEnabled(bar.maximum() > 0)
        self.viewport().update()
        self.moved(range(self.top, self.top + sum(1 for _ in self.rows_in_view())))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.scroll_by(
            -(event.pixelDelta().y() or event.angleDelta().y() * QApplication.wheelScrollLines() * _STEP // 120)
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.settle()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """The bar's own signals do the scrolling."""

    def _normal(self, row: int, offset: int) -> tuple[int, int]:
        while offset < 0 and row > 0:
            row -= 1
            offset += self.height_of(row)
        while row < self.row_count() - 1 and offset >= self.height_of(row):
            offset -= self.height_of(row)
            row += 1
        return row, max(0, offset)

    def _share(self) -> int:
        return max(1, min(_FINEST, _BAR_RANGE // max(1, self.row_count())))

    def _value(self, row: int, offset: int) -> int:
        return row * self._share() + (offset and offset * self._share() // self.height_of(row))

    def _jump(self, value: int) -> None:
        if self.row_count():
            self.top, part = divmod(value, self._share())
            self.top = min(self.top, self.row_count() - 1)
            self.offset = part * self.height_of(self.top) // self._share()
            self._at_end = 0 < value == self.verticalScrollBar().maximum()
            self.settle()

    def _step(self, action: int) -> None:
        """The bar's arrows and trough move by pixels, not by its own units."""
        match _Action(action):
            case _Action.SliderSingleStepAdd | _Action.SliderSingleStepSub as step:
                self.scroll_by(_STEP if step is _Action.SliderSingleStepAdd else -_STEP)
            case _Action.SliderPageStepAdd | _Action.SliderPageStepSub as step:
                self.scroll_page(1 if step is _Action.SliderPageStepAdd else -1)
