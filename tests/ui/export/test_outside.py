import ctypes
import sys

import pytest
from PySide6.QtGui import QDesktopServices

from contrail.ui.export.outside import open_outside


@pytest.mark.skipif(sys.platform != "linux", reason="only the Linux bundle changes the library path")
def test_a_viewer_does_not_inherit_the_bundles_libraries(qtbot, tmp_path, monkeypatch):
    viewer, said = tmp_path / "xdg-open", tmp_path / "said"
    viewer.write_text(f'#!/bin/sh\necho "$1|$LD_LIBRARY_PATH|$QT_PLUGIN_PATH" > "{said}"\n')
    viewer.chmod(0o755)
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("LD_LIBRARY_PATH", "/bundle:/own")
    monkeypatch.setenv("LD_LIBRARY_PATH_ORIG", "/own")
    monkeypatch.setenv("QT_PLUGIN_PATH", "/bundle/plugins")

    open_outside(tmp_path / "report.pdf")

    qtbot.waitUntil(lambda: said.exists() and said.read_text().endswith("\n"))
    assert said.read_text() == f"{tmp_path}/report.pdf|/own|\n"


@pytest.mark.skipif(sys.platform != "win32", reason="only the Windows bundle sets a DLL folder")
def test_a_viewer_does_not_inherit_the_bundles_dll_folder(tmp_path, monkeypatch):
    def folder():
        name = ctypes.create_unicode_buffer(1000)
        ctypes.windll.kernel32.GetDllDirectoryW(len(name), name)
        return name.value

    inherited = []
    monkeypatch.setattr(sys, "_MEIPASS", str(tmp_path), raising=False)
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: inherited.append(folder()))
    ctypes.windll.kernel32.SetDllDirectoryW(str(tmp_path))
    try:
        open_outside(tmp_path / "report.pdf")

        assert (inherited, folder()) == ([""], str(tmp_path))
    finally:
        ctypes.windll.kernel32.SetDllDirectoryW(None)
