"""The chart of activity over time, on which a period can be chosen."""

from datetime import datetime, timedelta

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from contrail.model.text import count
from contrail.query.views import ALWAYS, Histogram, Period
from contrail.ui.context import Context
from contrail.ui.widgets import tooltip

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))
_INSTANT = timedelta(microseconds=1)
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Home: -(10**6), Qt.Key.Key_End: 10**6}


def show_span(seconds: int) -> str:
    """ "3 hours"."""
    unit, size = next((unit, size) for unit, size in _UNITS if seconds % size == 0)
    return count(seconds // size, unit)


def show_period(context: Context, period: Period) -> str:
    start, end = (context.time(moment, exact=False) for moment in period)
    return f"{start} to {end}"


class ActivityChart(QWidget):
    """Bars of equal time. Drag, or use the arrow keys with Shift, to choose a period; Escape clears it."""

    period_changed = Signal(object)
    period_chosen = Signal(object)
    """The mouse was released, or Enter pressed."""

    def __init__(self, context: Context, height: int) -> None:
        super().__init__()
        self._context = context
        self.histogram: Histogram | None = None
        self.period: Period = ALWAYS
        self._anchor = self._cursor = -1
        self._dragging = False
        self.setFixedHeight(height)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName("Activity over time")

    def show_histogram(self, histogram: Histogram | None) -> None:
        self.histogram = histogram if histogram and histogram.counts else None
        self._anchor = self._cursor = -1
        self.set_period(self.period)

    def set_period(self, period: Period) -> None:
        self.period = period
        chosen = "" if period == ALWAYS else f"Chosen: {show_period(self._context, period)}. "
        self.setAccessibleDescription(f"{chosen}The arrow keys choose a period, Shift extends it, Escape clears it.")
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.histogram and event.button() is Qt.MouseButton.LeftButton:
            self._dragging = True
            self._move_to(self._bar_at(event.position().x()), extend=False)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.histogram is None:
            return
        bar = self._bar_at(event.position().x())
        if self._dragging:
            self._move_to(bar, extend=True)
        first, last = sorted((self._anchor, bar)) if self._dragging else (bar, bar)
        entries = count(sum(self.histogram.counts[first : last + 1]), "entry", "entries")
        words = f"{entries}\n{show_period(self._context, self._span(first, last))}"
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(words), self)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._dragging:
            self._dragging = False
            self.period_changed.emit(self.period)
            self.period_chosen.emit(self.period)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.histogram and key in _STEPS:
            extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier) and self._anchor >= 0
            self._move_to(self._within(self._cursor + _STEPS[key]), extend=extend)
            self.period_changed.emit(self.period)
        elif key is Qt.Key.Key_Escape and self.period != ALWAYS:
            self._anchor = self._cursor = -1
            self.set_period(ALWAYS)
            self.period_changed.emit(ALWAYS)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.period_chosen.emit(self.period)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            theme, plot = self._context.theme, self._plot()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.accent if self.hasFocus() else theme.border))
            painter.setBrush(QColor(theme.side))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            painter.setFont(self.font())
            if self.histogram is None:
                painter.setPen(QColor(theme.muted))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Nothing here has a time.")
                return
            self._paint_bars(painter, plot, self.histogram)
            self._paint_scale(painter, plot, self.histogram)
            self._paint_times(painter, plot, self.histogram)

    def _paint_bars(self, painter: QPainter, plot: QRectF, histogram: Histogram) -> None:
        theme, width = self._context.theme, plot.width() / len(histogram.counts)
        most, gap = max(*histogram.counts, 1), min(1.0, width / 6)
        start, end = self.period
        for bar, number in enumerate(histogram.counts):
            left = plot.left() + bar * width
            chosen = start is not None and end is not None and start < self._time(bar + 1) and self._time(bar) <= end
            if chosen:
                band = QRectF(round(left), plot.top(), round(left + width) - round(left), plot.height())
                painter.fillRect(band, QColor(theme.selection))
            if number:
                colour = QColor(theme.accent)
                colour.setAlpha(255 if chosen or self.period == ALWAYS else 90)
                height = max(3.0, plot.height() * number / most)
                painter.fillRect(QRectF(left + gap, plot.bottom() - height, width - 2 * gap, height), colour)
        painter.fillRect(QRectF(plot.left(), plot.bottom(), plot.width(), 1), QColor(theme.border))

    def _paint_scale(self, painter: QPainter, plot: QRectF, histogram: Histogram) -> None:
        painter.setPen(QColor(self._context.theme.muted))
        line = QRectF(plot.left(), 5, plot.width(), self.fontMetrics().height())
        tallest = count(max(histogram.counts), "entry", "entries")
        words = f"Activity in bars of {show_span(histogram.seconds)}; the tallest has {tallest}"
        words += f". Not drawn: {histogram.outside:,} at other times" * bool(histogram.outside)
        painter.drawText(line, Qt.AlignmentFlag.AlignLeft, words)
        painter.drawText(line, Qt.AlignmentFlag.AlignRight, str(self._context.zone))

    def _paint_times(self, painter: QPainter, plot: QRectF, histogram: Histogram) -> None:
        """Label the bars that start a day or a round time, as far as there is room."""
        width, metrics = plot.width() / len(histogram.counts), self.fontMetrics()
        room = metrics.horizontalAdvance("0000-00-00") + 18
        free, day = plot.left(), None
        for bar in self._ticks(histogram, int(room // width) + 1):
            local, left = self._time(bar).astimezone(self._context.zone), plot.left() + bar * width
            clock = local.strftime("%H:%M:%S" if histogram.seconds < 60 else "%H:%M")
            text = clock if local.date() == day else local.date().isoformat()
            if local.date() != day and histogram.seconds < 86_400 and clock.strip("0:"):
                text += f" {clock}"
            right = left + metrics.horizontalAdvance(text)
            if left >= free and right < self.width() - 4:
                painter.fillRect(QRectF(left, plot.bottom(), 1, 4), QColor(self._context.theme.muted))
                painter.drawText(QPointF(left, plot.bottom() + 5 + metrics.ascent()), text)
                free, day = right + 12, local.date()

    def _ticks(self, histogram: Histogram, least: int) -> list[int]:
        """Bars at least `least` apart, at round times where there are enough of those."""
        bars = range(len(histogram.counts))
        for seconds in (10, 30, 60, 300, 900, 3_600, 10_800, 21_600, 43_200, 86_400):
            if seconds >= least * histogram.seconds:
                ticks = [bar for bar in bars if self._clock(bar) % seconds < histogram.seconds]
                days = [bar for bar in ticks if self._clock(bar) < histogram.seconds]
                if len(ticks) > 1:
                    return days if len(days) > 2 else ticks
        return list(bars[::least])

    def _clock(self, bar: int) -> int:
        local = self._time(bar).astimezone(self._context.zone)
        return local.hour * 3_600 + local.minute * 60 + local.second

    def _plot(self) -> QRectF:
        line = self.fontMetrics().height()
        return QRectF(self.rect()).adjusted(12, line + 10, -12, -line - 10)

    def _time(self, bar: int) -> datetime:
        """When a bar starts. A bogus time in the evidence can put the chart's ends beyond the calendar."""
        assert self.histogram
        start = self.histogram.start
        room = start.replace(year=9999, month=1, day=2) - start
        return start + min(timedelta(seconds=bar * self.histogram.seconds), room)

    def _span(self, first: int, last: int) -> Period:
        return self._time(first), self._time(last + 1) - _INSTANT

    def _within(self, bar: int) -> int:
        assert self.histogram
        return max(0, min(bar, len(self.histogram.counts) - 1))

    def _bar_at(self, x: float) -> int:
        assert self.histogram
        plot = self._plot()
        return self._within(int((x - plot.left()) / plot.width() * len(self.histogram.counts)))

    def _move_to(self, bar: int, *, extend: bool) -> None:
        self._cursor = bar
        if not extend:
            self._anchor = bar
        self.set_period(self._span(min(self._anchor, bar), max(self._anchor, bar)))
