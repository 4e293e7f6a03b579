"""Starts Qt and shows the main window."""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_config_path, user_log_path
from PySide6.QtCore import QMessageLogContext, QSettings, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from contrail import __version__
from contrail.signals import on_ending
from contrail.ui import NO_DISPLAY
from contrail.ui.icons import icon
from contrail.ui.shell.errors import start_log
from contrail.ui.shell.sample import demo_source
from contrail.ui.shell.window import MainWindow


def share_the_interpreter() -> None:
    """Keep busy jobs from holding up the window's thread."""
    sys.setswitchinterval(0.0002)  # It waits this long for a job each time that Qt calls Python.
    gc.set_threshold(10_000, 3, 1500)  # A collection stops every thread, and records form no cycles.


def run(sources: Sequence[Path], *, demo: bool) -> int:
    share_the_interpreter()
    qInstallMessageHandler(_explain_failed_start)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    app.setApplicationName("Contrail")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("contrail")
    app.setWindowIcon(icon("contrail"))
    # A file rather than the registry, so that a portable copy leaves one folder to remove.
    settings = QSettings(str(user_config_path("contrail", False) / "window.ini"), QSettings.Format.IniFormat)
    window = MainWindow(settings)
    window.errors.log_file = start_log(user_log_path("contrail", False))
    sys.excepthook = lambda _kind, error, _trace: window.errors.raised.emit(error)
    _end_on_signals(app, window)
    window.show()
    if sources or demo:
        QTimer.singleShot(0, lambda: window.controller.open(sources, demo=demo_source if demo else None))
    else:
        QTimer.singleShot(0, window.controller.offer_rescue)
    try:
        return app.exec()
    finally:
        window.shut_down()
        settings.sync()


def _end_on_signals(app: QApplication, window: MainWindow) -> None:
    """The unmasked index goes, and unsaved work stays to be offered at the next start."""

    def end(status: int) -> None:
        if window.case_view:
            window.case_view.context.case.keep_unsaved_work = True
        app.exit(status)

    on_ending(lambda status: QTimer.singleShot(0, lambda: end(status)))
    wake = QTimer(app, interval=250)  # Python sees a signal only while it runs, which an idle window never lets it.
    wake.timeout.connect(lambda: None)
    wake.start()


def _explain_failed_start(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
    """Where the named display does not answer, Qt aborts and advises reinstalling."""
    if kind == QtMsgType.QtFatalMsg:
        print(NO_DISPLAY, file=sys.stderr, flush=True)
        os._exit(2)
    print(message, file=sys.stderr)
