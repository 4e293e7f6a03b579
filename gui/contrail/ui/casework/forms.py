"""What the casework dialogs share."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from contrail.case import Case
from contrail.model.text import one_line
from contrail.ui.context import Context
from contrail.ui.widgets import dialog_buttons, label, named, tooltip


class CaseworkDialog(QDialog):
    """A line of explanation, the subclass's `body`, and buttons beside a `fault` that stops them."""

    def __init__(self, parent: QWidget, title: str, words: str, accept: str) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.body = QVBoxLayout()
        self.fault = label(role="warning", wrap=True)
        self.buttons = dialog_buttons(self, accept)
        self.ok = next(each for each in self.buttons.findChildren(QPushButton) if each.property("primary"))
        self.foot = QHBoxLayout()
        self.foot.addWidget(self.fault, 1)
        self.foot.addWidget(self.buttons)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 14)
        layout.setSpacing(10)
        self.body.setSpacing(7)
        layout.addWidget(label(words, "muted", wrap=True))
        layout.addLayout(self.body, 1)
        layout.addLayout(self.foot)
        self.ok.setDefault(True)  # Also while it is disabled, or Enter would cancel what was typed.

    def ask_reason(self, about: Iterable[str], hint: str, max_length: int) -> QLineEdit:
        """Fill the body with what is being decided, and a field that must be filled in."""
        reason = named(QLineEdit(placeholderText=hint, maxLength=max_length), "Reason")
        for line in about:
            self.body.addWidget(label(line, wrap=True))
        self.body.addWidget(reason)
        reason.textChanged.connect(lambda text: self.ok.setEnabled(bool(text.strip())))
        self.ok.setEnabled(False)
        reason.setFocus()
        self.resize(600, self.heightForWidth(600))
        return reason

    def save(self, context: Context, change: Callable[[Case], object]) -> None:
        """Close only once the case has taken the change, so that a refusal loses nothing that was typed."""

        def done(_: object) -> None:
            context.refresh()
            QDialog.accept(self)

        def failed(error: BaseException) -> None:
            self.buttons.setEnabled(True)
            context.jobs.failed.emit(error)

        self.buttons.setEnabled(False)
        context.jobs.run(self, lambda _: change(context.case), done, failed=failed, in_order=True)

    def set_fault(self, text: str) -> None:
        self.fault.setText(text)
        self.ok.setEnabled(not text)


class ShortList(QTreeWidget):
    """Rows of plain text that are all in memory. The last column takes the spare width."""

    def __init__(self, name: str, columns: dict[str, int]) -> None:
        """`columns` gives widths in characters."""
        super().__init__()
        named(self, name)
        self.setHeaderLabels(list(columns))
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.header().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        for at, width in enumerate(columns.values()):
            self.setColumnWidth(at, width * self.fontMetrics().horizontalAdvance("0"))

    def add(self, cells: Sequence[str], ticked: bool | None = None) -> None:
        row = QTreeWidgetItem(self, [one_line(cell) for cell in cells])
        row.setSizeHint(0, QSize(0, self.fontMetrics().height() + 8))
        for at, cell in enumerate(cells):
            row.setToolTip(at, tooltip(cell))
        if ticked is not None:
            row.setCheckState(0, Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)

    def ticked(self) -> list[int]:
        rows = ((at, self.topLevelItem(at)) for at in range(self.topLevelItemCount()))
        return [at for at, row in rows if row and row.checkState(0) is Qt.CheckState.Checked]
