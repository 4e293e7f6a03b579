import sys

import pytest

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
