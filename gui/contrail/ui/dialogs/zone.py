"""Chooses any time zone or fixed offset."""

from datetime import tzinfo
from zoneinfo import available_timezones

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QVBoxLayout, QWidget

from contrail.ui.jobs import Jobs
from contrail.ui.widgets import dialog_buttons, label, named, set_role
from contrail.ui.zones import parse_zone


class ZoneDialog(QDialog):
    chosen = Signal(object)

    def __init__(self, parent: QWidget, jobs: Jobs) -> None:
        super().__init__(parent)
        self.setWindowTitle("Time zone")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(400, 420)
        self._names: list[str] = []
        self.text = named(QLineEdit(placeholderText="London, America/Chicago or +05:30"), "Zone or offset")
        self.matches = named(QListWidget(), "Matching zones")
        self.hint = label("A named zone follows summer time; an offset does not.", "muted", wrap=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 14)
        for widget in (self.text, self.matches, self.hint, dialog_buttons(self, "Use this zone")):
            layout.addWidget(widget)
        self.text.textChanged.connect(self._narrow)
        self.matches.itemDoubleClicked.connect(self.accept)
        jobs.run(self, lambda _: sorted(name for name in available_timezones() if "/" in name), self._listed)

    def accept(self) -> None:
        item = self.matches.currentItem()
        zone: tzinfo | None = parse_zone(item.text() if item else self.text.text())
        if zone is None:
            self.hint.setText("Choose a zone from the list, or type an offset such as +05:30.")
            set_role(self.hint, "danger")
            return
        self.chosen.emit(zone)
        super().accept()

    def _listed(self, names: list[str]) -> None:
        # Etc/GMT+5 is five hours behind UTC. A typed offset says the same without the trap.
        self._names = [name for name in names if not name.startswith("Etc/")]
        self._narrow()

    def _narrow(self) -> None:
        typed = self.text.text().strip()
        wanted = typed.casefold().replace(" ", "_")
        exact = [str(zone)] if (zone := parse_zone(typed)) else []
        self.matches.clear()
        self.matches.addItems(list(dict.fromkeys(exact + [name for name in self._names if wanted in name.casefold()])))
        self.matches.setCurrentRow(0 if typed else -1)
