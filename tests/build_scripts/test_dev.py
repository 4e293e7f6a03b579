import importlib.util
import os
import sys
from pathlib import Path

import pytest

spec = importlib.util.spec_from_file_location("dev", Path(__file__).parents[2] / "build" / "dev.py")
dev = importlib.util.module_from_spec(spec)
spec.loader.exec_module(dev)

EGL, GL = dev.QT_LIBRARIES[:2]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs system packages")


@pytest.fixture
def commands(monkeypatch):
    """A machine with uv and apt, where each command is recorded and none runs."""
    recorded = []

    def record(command, **options):
        recorded.append(([Path(command[0]).name, *command[1:]], options))
        return 0

    monkeypatch.setattr(dev.subprocess, "call", record)
    monkeypatch.setattr(dev.compileall, "compile_dir", lambda *_, **__: True)
    monkeypatch.setattr(dev, "find_uv", lambda: "uv")
    monkeypatch.setattr(dev, "package_manager", lambda: "apt-get")
    monkeypatch.setattr(dev, "as_root", lambda: None)
    monkeypatch.setattr(dev, "is_present", lambda need: True)
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    return recorded


@pytest.mark.parametrize(
    ("manager", "expected"),
    [
        ("apt-get", "sudo apt-get update && sudo apt-get install -y --no-install-recommends libegl1 libgl1"),
        ("dnf", "sudo dnf install -y 'libEGL.so.1()(64bit)' 'libGL.so.1()(64bit)'"),
        ("pacman", "sudo pacman -S --needed --noconfirm libglvnd"),
        ("zypper", "sudo zypper --non-interactive install 'libEGL.so.1()(64bit)' 'libGL.so.1()(64bit)'"),
    ],
)
def test_advice_ends_with_a_command_to_paste(manager, expected):
    assert dev.advice(manager, [EGL, GL]).splitlines()[-1].strip() == expected


def test_advice_without_a_known_package_manager_names_the_libraries():
    assert "libEGL.so.1, libGL.so.1" in dev.advice(None, [EGL, GL])


@pytest.mark.parametrize(
    ("platform", "environment", "expected"),
    [
        ("linux", {}, False),
        ("linux", {"DISPLAY": ""}, False),
        ("linux", {"DISPLAY": ":0"}, True),
        ("linux", {"WAYLAND_DISPLAY": "wayland-0"}, True),
        ("linux", {"QT_QPA_PLATFORM": "offscreen"}, True),
        ("win32", {}, True),
        ("darwin", {}, True),
    ],
)
def test_has_display(platform, environment, expected):
    assert dev.has_display(platform, environment) is expected


def test_the_projects_environment_wins_over_an_active_one():
    variables = dev.variables({"PATH": "first", "VIRTUAL_ENV": "other"}, Path("tools"))

    assert variables["PATH"].split(os.pathsep) == [str(dev.VENV / dev.SCRIPTS), "first", "tools"]
    assert (variables["VIRTUAL_ENV"], variables["UV_PYTHON_DOWNLOADS"]) == (str(dev.VENV), "never")


def test_a_font_is_found_in_a_subfolder(monkeypatch, tmp_path):
    monkeypatch.setattr(dev, "FONT_FOLDERS", (str(tmp_path / "absent"), str(tmp_path)))
    (tmp_path / "truetype").mkdir()
    assert not dev.is_present(dev.FONT)

    (tmp_path / "truetype" / "sans.ttf").touch()
    assert dev.is_present(dev.FONT)


def test_tests_run_offscreen_and_in_parallel_after_a_sync(commands):
    assert dev.main(["test", "-k", "demo"]) == 0

    (sync, _), (pytest_command, options) = commands
    assert sync[:3] == ["uv", "sync", "--frozen"]
    assert pytest_command == ["pytest", "-n", "auto", "-k", "demo"]
    assert options["env"]["QT_QPA_PLATFORM"] == "offscreen"


def test_run_passes_arguments_on_and_stays_in_the_callers_folder(commands, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")

    assert dev.main(["run", "--demo"]) == 0
    assert (commands[-1][0], commands[-1][1]["cwd"]) == (["contrail", "--demo"], None)


def test_package_hands_over(commands):
    assert dev.main(["package", "--fast"]) == 0
    assert commands[-1][0] == ["python", str(dev.ROOT / "build" / "package.py"), "--fast"]


def test_every_check_runs_after_one_fails(commands, monkeypatch, capsys):
    monkeypatch.setattr(dev, "call", lambda _, program, *rest: int(program != "mypy"))

    assert dev.main(["check"]) == 1
    assert "Failed: ruff check, ruff format --check, lint-imports." in capsys.readouterr().err


@linux_only
def test_run_without_a_display_points_to_the_command_line(commands, capsys):
    assert dev.main(["run", "--demo"]) == 2
    assert "contrail-cli" in capsys.readouterr().err
    assert [command[0] for command, _ in commands] == ["uv"]


@linux_only
def test_a_missing_library_is_installed_where_allowed(commands, monkeypatch):
    monkeypatch.setattr(dev, "as_root", lambda: ["sudo", "-n"])
    monkeypatch.setattr(dev, "is_present", lambda need: need != EGL or "libegl1" in commands[-1][0])

    assert dev.main(["setup"]) == 0
    assert (commands[-1][0][:2], commands[-1][0][-1]) == (["sudo", "-n"], "libegl1")


@linux_only
@pytest.mark.parametrize(("absent", "status"), [(EGL, 2), (dev.X11_LIBRARIES[0], 0), (dev.FONT, 0)])
def test_without_root_the_command_is_printed(commands, monkeypatch, capsys, absent, status):
    monkeypatch.setattr(dev, "is_present", lambda need: need != absent)

    assert dev.main(["setup"]) == status
    assert f"--no-install-recommends {absent.apt}\n" in capsys.readouterr().err
    assert len(commands) == 1


def test_a_python_without_pip_gets_advice(commands, monkeypatch, capsys):
    monkeypatch.setattr(dev, "find_uv", lambda: None)
    monkeypatch.setattr(dev, "python_with_pip", lambda: None)

    assert dev.main(["setup"]) == 2
    assert "python3-venv" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [[], ["launch"], ["check", "extra"]])
def test_a_wrong_call_prints_the_usage_and_installs_nothing(commands, capsys, arguments):
    assert dev.main(arguments) == 2
    assert "usage:" in capsys.readouterr().err
    assert commands == []
