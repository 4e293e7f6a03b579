import subprocess
import sys

import pytest

from contrail.ui import main


def test_without_a_display_it_points_to_the_command_line(monkeypatch, capsys):
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)

    assert main(["--demo"]) == 2
    assert "contrail-cli" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="Qt may wait in a message box of its own there")
def test_a_display_that_qt_cannot_use_gets_the_same_advice(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "none-such")

    result = subprocess.run([sys.executable, "-m", "contrail.ui"], capture_output=True, text=True, timeout=60)

    assert result.returncode == 2
    assert "contrail-cli" in result.stderr


def test_it_works_with_no_standard_streams(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)

    with pytest.raises(SystemExit) as stopped:
        main(["--version"])

    assert stopped.value.code == 0
    for stream in (sys.stdout, sys.stderr):
        stream.close()


def test_a_worker_that_imports_the_entry_point_loads_no_qt():
    code = "import sys, contrail.ui; print([name for name in sys.modules if name.startswith('PySide')])"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
