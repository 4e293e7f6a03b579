"""Shows the bytes of a file of any size, fetching only those in view."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from contrail.query.views import HexPage
from contrail.ui.context import Context
from contrail.ui.style import mono_font

_AROUND = 4096
"""Bytes fetched before and after those in view."""
_MARGIN = 8
_SCROLL_STEPS = 2**30  # A scroll bar counts in 32 bits.
_MASKED = "•"


class Cell(NamedTuple):
    digits: str
    letter: str
    masked: bool
    cited: bool


class HexView(QAbstractScrollArea):
    moved = Signal()
    """Other bytes are in view."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._fetch: Callable[[int, int], HexPage] | None = None
        self._page = HexPage(0, b"", (), 0)
        self._asked = range(0)
        self._size = 0
        self._cited: Sequence[range] = ()
        self.top = 0
        self.per_row = 8
        font = mono_font()
        font.setPointSizeF(font.pointSizeF() * 0.9)
        self.setFont(font)
        self.setProperty("bare", True)
        self.setAccessibleName("Bytes of the file")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().valueChanged.connect(lambda step: self._move(step * self._bytes_per_step))

    def show_file(self, fetch: Callable[[int, int], HexPage], size: int, *cited: range) -> None:
        """`fetch` takes an offset and a length, and is called in a job."""
        self._fetch, self._size, self._cited = fetch, size, cited
        self._page, self._asked = HexPage(0, b"", (), size), range(0)
        self._fit()
        self.go_to(cited[0].start if cited else 0)

    def go_to(self, offset: int) -> None:
        self._move(offset - 2 * self.per_row)

    def rows(self) -> Iterator[tuple[int, list[Cell]]]:
        """The offset and the bytes of each row in view, as far as they have arrived."""
        page = self._page
        end = min(self._in_view.stop, page.offset + len(page.data))
        for start in range(self.top, end, self.per_row):
            if start >= page.offset:
                yield start, [self._cell(at) for at in range(start, min(start + self.per_row, end))]

    def masks(self) -> list[str]:
        """The labels of the secrets in view."""
        seen, base = self._in_view, self._page.offset
        labels = (
            name for start, end, name in self._page.masked if base + start < seen.stop and base + end > seen.start
        )
        return list(dict.fromkeys(labels))

    def lacks_bytes(self) -> bool:
        """Whether some of those in view are missing from the image."""
        return any(hole.start < self._in_view.stop and self._in_view.start < hole.stop for hole in self._page.missing)

    def text(self) -> str:
        return "\n".join(
            f"{offset:0{self._digits}X} {' '.join(cell.digits for cell in cells):<{self.per_row * 3}}"
            + "".join(cell.letter for cell in cells)
            for offset, cells in self.rows()
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._context.theme
        with QPainter(self.viewport()) as painter:
            painter.setFont(self.font())
            painter.fillRect(event.rect(), QColor(theme.base))
            for offset, cells in self.rows():
                line = (offset - self.top) // self.per_row
                self._write(painter, line, 0, f"{offset:0{self._digits}X}", theme.muted, None)
                at = 0
                for (masked, cited), run in groupby(cells, lambda cell: (cell.masked, cell.cited)):
                    part = list(run)
                    colour = theme.warning if masked else theme.text
                    fill = theme.warning_fill if masked else theme.selection if cited else None
                    digits, letters = " ".join(cell.digits for cell in part), "".join(cell.letter for cell in part)
                    self._write(painter, line, self._digits + 1 + at * 3, digits, colour, fill)
                    self._write(painter, line, self._digits + 1 + self.per_row * 3 + at, letters, colour, fill)
                    at += len(part)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()
        self._move(self.top)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self._move(0 if event.key() == Qt.Key.Key_Home else self._size)
        else:
            super().keyPressEvent(event)

    @property
    def _digits(self) -> int:
        return max(6, len(f"{self._size:X}"))

    @property
    def _line_height(self) -> int:
        return self.fontMetrics().height() + 3

    @property
    def _whole_lines(self) -> int:
        return max(1, self.viewport().height() // self._line_height)

    @property
    def _in_view(self) -> range:
        return range(self.top, min(self._size, self.top + (self._whole_lines + 1) * self.per_row))

    @property
    def _bytes_per_step(self) -> int:
        return self.per_row * (self._size // self.per_row // _SCROLL_STEPS + 1)

    def _cell(self, offset: int) -> Cell:
        at, cited = offset - self._page.offset, any(offset in piece for piece in self._cited)
        if any(start <= at < end for start, end, _ in self._page.masked):
            return Cell(_MASKED * 2, _MASKED, True, cited)
        if any(offset in hole for hole in self._page.missing):
            return Cell("--", " ", False, cited)
        byte = self._page.data[at]
        return Cell(f"{byte:02X}", chr(byte) if 0x20 <= byte < 0x7F else ".", False, cited)

    def _write(self, painter: QPainter, line: int, column: int, text: str, colour: str, fill: str | None) -> None:
        width = QFontMetricsF(self.font()).horizontalAdvance("0")
        box = QRectF(_MARGIN + column * width, line * self._line_height, len(text) * width, self._line_height)
        if fill:
            painter.fillRect(box, QColor(fill))
        painter.setPen(QColor(colour))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)

    def _fit(self) -> None:
        letters = (self.viewport().width() - _MARGIN) / QFontMetricsF(self.font()).horizontalAdvance("0")
        self.per_row = next((number for number in (32, 16, 8) if self._digits + 1 + number * 4 <= letters), 4)

    def _move(self, offset: int) -> None:
        last_top = max(0, -(-self._size // self.per_row) - self._whole_lines) * self.per_row
        self.top = min(max(0, offset - offset % self.per_row), last_top)
        bar = self.verticalScrollBar()
        with QSignalBlocker(bar):
            bar.setRange(0, -(-last_top // self._bytes_per_step))
            bar.setPageStep(self._whole_lines)
            bar.setValue(-(-self.top // self._bytes_per_step))
        seen, fetch = self._in_view, self._fetch
        if fetch and seen and not (seen.start in self._asked and seen.stop - 1 in self._asked):
            self._asked = asked = range(max(0, seen.start - _AROUND), seen.stop + _AROUND)
            self._context.jobs.run(self, lambda _: fetch(asked.start, len(asked)), self._arrived, key="bytes")
        self._arrived(self._page)

    def _arrived(self, page: HexPage) -> None:
        self._page = page
        self.viewport().update()
        self.moved.emit()
