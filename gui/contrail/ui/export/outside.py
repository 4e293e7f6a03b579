"""Hands a finished export to the system's own viewer."""

import ctypes
import sys
from pathlib import Path

from PySide6.QtCore import QProcess, QProcessEnvironment, QUrl
from PySide6.QtGui import QDesktopServices


def open_outside(path: Path) -> None:
    if sys.platform == "linux" and getattr(sys, "frozen", False):
        viewer = QProcess()
        viewer.setProgram("xdg-open")
        viewer.setArguments([str(path.absolute())])
        viewer.setProcessEnvironment(_unbundled())
        viewer.startDetached()
    elif sys.platform == "win32" and (libraries := getattr(sys, "_MEIPASS", None)):
        ctypes.windll.kernel32.SetDllDirectoryW(None)  # The viewer would inherit it, and load and lock our libraries.
        QDesktopServices.openUrl(QUrl.fromLocalFile(path))
        ctypes.windll.kernel32.SetDllDirectoryW(libraries)
    else:
        QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def _unbundled() -> QProcessEnvironment:
    """The packaged program points these at its own libraries, which another program must not load."""
    environment = QProcessEnvironment.systemEnvironment()
    for name in ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        environment.remove(name)
    if original := environment.value("LD_LIBRARY_PATH_ORIG"):
        environment.insert("LD_LIBRARY_PATH", original)
    return environment
