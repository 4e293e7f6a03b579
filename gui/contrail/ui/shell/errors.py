"""Tells the examiner of failures, and keeps our own log. No secret reaches either."""

import logging
import platform
import traceback
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from contrail import __version__
from contrail.model.origin import ContrailError
from contrail.model.text import cut, visible
from contrail.ui.widgets import message_box

_log = logging.getLogger("contrail.window")
_log.addHandler(logging.NullHandler())
_WITHHELD = "(The message is withheld: it could quote a secret that was not yet found.)"


def start_log(folder: Path) -> Path | None:
    """Log to a file in `folder`. Where that cannot be written, the window works without a log."""
    path = folder / "contrail.log"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=500_000, backupCount=1, encoding="utf-8")
    except OSError:
        return None
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    _log.addHandler(handler)
    _log.setLevel(logging.INFO)
    _log.info("Contrail %s started on %s %s", __version__, platform.system(), platform.release())
    return path


class Errors(QObject):
    raised = Signal(object)
    """Any thread may emit an exception here."""

    def __init__(self, window: QWidget, mask: Callable[[str], str | None]) -> None:
        """`mask` gives None while there is no case to say what is secret."""
        super().__init__(window)
        self._window = window
        self._mask = mask
        self._showing: set[str] = set()
        self.log_file: Path | None = None
        self.raised.connect(self.report, Qt.ConnectionType.QueuedConnection)

    def report(self, error: BaseException, *, scanned: bool = True) -> None:
        """Pass `scanned=False` for a failure in reading evidence whose secrets are not known yet."""
        masked = self._mask(str(error).replace("\\x00", ""))  # Quoted UTF-16 bytes read as text without their NULs.
        if isinstance(error, ContrailError):
            message = visible(masked or str(error))
            _log.warning("%s", message)
            self._show(message)
            return
        words = visible(cut(masked, 2000)) if scanned and masked is not None else _WITHHELD
        details = f"{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}: {words}"
        _log.error("Unexpected error\n%s", details)
        logged = f"\n\nThe details are in {self.log_file}" if self.log_file else ""
        self._show(
            "Contrail met an error of its own and could not finish that step. "
            f"The evidence is untouched, and your tags and notes are still in the case.{logged}",
            details,
        )

    def _show(self, message: str, details: str = "") -> None:
        if message in self._showing:  # A fault in painting would otherwise raise a box for every frame.
            return
        self._showing.add(message)
        box = message_box(self._window, QMessageBox.Icon.Critical if details else QMessageBox.Icon.Warning, message)
        box.setDetailedText(details)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.finished.connect(lambda: self._showing.discard(message))
        box.open()
