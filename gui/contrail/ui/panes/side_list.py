"""A short list at the side of a table that says which rows it shows."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from contrail.model.text import one_line
from contrail.ui.widgets import tooltip


class SideList(QTreeWidget):
    """Names, each with some counts."""

    chosen = Signal(str)

    def __init__(self, headings: Sequence[str]) -> None:
        super().__init__()
        self._names: list[str] = []
        self.setAccessibleName(headings[0])
        self.setHeaderLabels(headings)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setStyleSheet("QTreeView::item { padding: 3px 2px; } QHeaderView::section { padding: 5px 2px 5px 4px; }")
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(24)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.currentItemChanged.connect(self._moved)

    def fill(self, entries: Sequence[tuple[str, *tuple[int, ...]]], current: str) -> None:
        self._names = [entry[0] for entry in entries]
        with QSignalBlocker(self):
            self.clear()
            for name, *numbers in entries:
                item = QTreeWidgetItem(self, [one_line(name), *(f"{number:,}" for number in numbers)])
                item.setToolTip(0, tooltip(name))
                for column in range(1, self.columnCount()):
                    item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                if not any(numbers):
                    item.setForeground(0, self.palette().placeholderText())
                if name == current:
                    self.setCurrentItem(item)

    def _moved(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self.chosen.emit(self._names[self.indexOfTopLevelItem(item)])
