#!/usr/bin/env python3
"""Set Contrail up, then run, test, check or package it. Needs only Python 3.11 or later.

usage: python build/dev.py COMMAND [ARGUMENT...]

  run [ARGUMENT...]      open the window; `run --demo` opens the sample case
  test [ARGUMENT...]     run pytest, in parallel and without a display
  check                  run ruff, mypy and the import rules
  package [ARGUMENT...]  build the application with build/package.py
  setup                  only install what the others need

Each command first installs whatever it lacks: uv into .tools, the locked dependencies into .venv,
and on Linux the system libraries that Qt needs.
"""

from __future__ import annotations

import compileall
import ctypes
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".tools"
VENV = ROOT / ".venv"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
OLDEST_PYTHON = (3, 11)
UV_REQUIREMENT = "uv>=0.8"
CHECKS = (("ruff", "check"), ("ruff", "format", "--check"), ("mypy",), ("lint-imports",))


class SetupError(Exception):
    """Something that the user must put right. The message says how."""


# System packages


class Need(NamedTuple):
    """Something that Linux must provide, and its package's name for apt, for pacman, and for dnf and zypper."""

    name: str
    apt: str
    pacman: str
    rpm: str


def library(soname: str, apt: str, pacman: str) -> Need:
    """RPM distributions name their packages differently, but all can install by the library's own name."""
    return Need(soname, apt, pacman, f"{soname}()(64bit)")


QT_LIBRARIES = (
    library("libEGL.so.1", "libegl1", "libglvnd"),
    library("libGL.so.1", "libgl1", "libglvnd"),
    library("libX11.so.6", "libx11-6", "libx11"),
    library("libbrotlidec.so.1", "libbrotli1", "brotli"),
    library("libdbus-1.so.3", "libdbus-1-3", "dbus"),
    library("libfontconfig.so.1", "libfontconfig1", "fontconfig"),
    library("libfreetype.so.6", "libfreetype6", "freetype2"),
    library("libglib-2.0.so.0", "libglib2.0-0", "glib2"),
    library("libgssapi_krb5.so.2", "libgssapi-krb5-2", "krb5"),
    library("libgthread-2.0.so.0", "libglib2.0-0", "glib2"),
    library("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon"),
    library("libzstd.so.1", "libzstd1", "zstd"),
)
X11_LIBRARIES = (
    library("libX11-xcb.so.1", "libx11-xcb1", "libx11"),
    library("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor"),
    library("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm"),
    library("libxcb-image.so.0", "libxcb-image0", "xcb-util-image"),
    library("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms"),
    library("libxcb-randr.so.0", "libxcb-randr0", "libxcb"),
    library("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil"),
    library("libxcb-render.so.0", "libxcb-render0", "libxcb"),
    library("libxcb-shape.so.0", "libxcb-shape0", "libxcb"),
    library("libxcb-shm.so.0", "libxcb-shm0", "libxcb"),
    library("libxcb-sync.so.1", "libxcb-sync1", "libxcb"),
    library("libxcb-util.so.1", "libxcb-util1", "xcb-util"),
    library("libxcb-xfixes.so.0", "libxcb-xfixes0", "libxcb"),
    library("libxcb-xkb.so.1", "libxcb-xkb1", "libxcb"),
    library("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11"),
)
FONT = Need("a font", "fonts-dejavu-core", "ttf-dejavu", "font(dejavusans)")
PIP = Need("pip", "python3-venv", "python-pip", "python3-pip")
BINUTILS = Need("objdump", "binutils", "binutils", "binutils")
_PYTHON = "libpython{}.{}".format(*sys.version_info)
LIBPYTHON = library(f"{_PYTHON}.so.1.0", _PYTHON, "python")
FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")
INSTALLERS = {
    "apt-get": ("install", "-y", "--no-install-recommends"),
    "dnf": ("install", "-y"),
    "pacman": ("-S", "--needed", "--noconfirm"),
    "zypper": ("--non-interactive", "install"),
}


def install_commands(manager: str, needs: Sequence[Need]) -> list[list[str]]:
    packages = {{"apt-get": need.apt, "pacman": need.pacman}.get(manager, need.rpm) for need in needs}
    install = [manager, *INSTALLERS[manager], *sorted(packages)]
    return [[manager, "update"], install] if manager == "apt-get" else [install]


def advice(manager: str | None, needs: Sequence[Need]) -> str:
    lacks = f"This machine lacks {', '.join(need.name for need in needs)}."
    if manager is None:
        return f"{lacks} Use your system's package manager to install what is missing."
    commands = " && ".join(shlex.join(["sudo", *command]) for command in install_commands(manager, needs))
    return f"{lacks} To install what is missing, run:\n\n  {commands}\n"


def package_manager() -> str | None:
    return next((manager for manager in INSTALLERS if shutil.which(manager)), None)


def as_root() -> list[str] | None:
    """What to put before a command to run it as root without a question, or None if nothing will."""
    if sys.platform != "win32" and os.geteuid() == 0:
        return []
    return ["sudo", "-n"] if succeeds("sudo", "-n", "true") else None


def install(needs: Sequence[Need]) -> None:
    """Install system packages where that is allowed. The caller looks again to see whether it worked."""
    if not needs or (manager := package_manager()) is None or (prefix := as_root()) is None:
        return
    say(f"Installing {', '.join(need.name for need in needs)} with {manager}.")
    for command in install_commands(manager, needs):
        subprocess.call([*prefix, "env", "DEBIAN_FRONTEND=noninteractive", *command], stdin=subprocess.DEVNULL)


def is_present(need: Need) -> bool:
    if need is BINUTILS:
        return bool(shutil.which(need.name))
    if need is FONT:
        return any(any(Path(os.path.expanduser(folder)).rglob("*.[ot]t[fc]")) for folder in FONT_FOLDERS)
    try:
        ctypes.CDLL(need.name)
    except OSError:
        return False
    return True


def provide_qt(*, window: bool) -> None:
    """Stop only if Qt cannot load at all: a Wayland desktop, for one, does without the X11 libraries."""
    if not sys.platform.startswith("linux"):
        return
    needs = [*QT_LIBRARIES, FONT, *(X11_LIBRARIES if window else ())]
    install([need for need in needs if not is_present(need)])
    missing = [need for need in needs if not is_present(need)]
    if set(missing) & set(QT_LIBRARIES):
        raise SetupError(advice(package_manager(), missing))
    if missing:
        say(advice(package_manager(), missing))


# uv and the Python environment


def find_uv() -> str | None:
    """A uv that starts: a version manager can leave a shim on the PATH that does not."""
    folders = [None, *(str(TOOLS / "uv" / scripts) for scripts in ("bin", "Scripts"))]
    candidates = (shutil.which("uv", path=folder) for folder in folders)
    return next((uv for uv in candidates if uv and succeeds(uv, "--version")), None)


def python_with_pip() -> str | None:
    """This Python if it has pip, else one in a new environment, if it can make that."""
    if importlib.util.find_spec("pip"):
        return sys.executable
    made = succeeds(sys.executable, "-m", "venv", "--clear", str(TOOLS / "pip"))
    return str(TOOLS / "pip" / SCRIPTS / "python") if made else None


def provide_uv() -> str:
    if uv := find_uv():
        return uv
    say(f"Installing uv into {TOOLS}.")
    if (python := python_with_pip()) is None:  # Debian and Ubuntu ship Python without pip and ensurepip.
        install([PIP])
        importlib.invalidate_caches()
        python = python_with_pip()
    if python is None:
        raise SetupError(f"{advice(package_manager(), [PIP])}\nOr install uv yourself: https://docs.astral.sh/uv/")
    quiet = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_ROOT_USER_ACTION": "ignore", "PIP_USER": "0"}
    arguments = ["--quiet", "--upgrade", "--only-binary=:all:", "--target", str(TOOLS / "uv"), UV_REQUIREMENT]
    subprocess.call([python, "-m", "pip", "install", *arguments], env={**os.environ, **quiet})
    if uv := find_uv():
        return uv
    raise SetupError("pip could not install uv. Check the network, or install uv yourself: https://docs.astral.sh/uv/")


def provide_environment() -> dict[str, str]:
    """Install the locked dependencies, and return the variables that commands run with."""
    uv = provide_uv()
    environment = variables(os.environ, Path(uv).parent)
    python = [] if VENV.exists() else ["--python", sys.executable]
    if subprocess.call([uv, "sync", "--frozen", "--compile-bytecode", *python], cwd=ROOT, env=environment):
        raise SetupError("uv could not install the dependencies. Its message is above.")
    # Where PYTHONDONTWRITEBYTECODE is set, as in many containers, every worker would compile the source anew.
    compileall.compile_dir(ROOT / "gui", quiet=2)
    return environment


def variables(inherited: Mapping[str, str], uv_folder: Path) -> dict[str, str]:
    path = os.pathsep.join([str(VENV / SCRIPTS), inherited.get("PATH", os.defpath), str(uv_folder)])
    ours = {"PATH": path, "VIRTUAL_ENV": str(VENV), "UV_PROJECT_ENVIRONMENT": str(VENV)}
    return {"UV_PYTHON_DOWNLOADS": "never", **inherited, **ours}


def call(environment: Mapping[str, str], program: str, *arguments: str, folder: Path | None = ROOT) -> int:
    """Run one of the environment's programs."""
    return subprocess.call([str(VENV / SCRIPTS / program), *arguments], cwd=folder, env=environment)


def succeeds(*command: str) -> bool:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
    except OSError:
        return False


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


# Commands


def has_display(platform: str, environment: Mapping[str, str]) -> bool:
    named = any(environment.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    return named or platform in ("win32", "darwin")


def run(arguments: Sequence[str]) -> int:
    environment = provide_environment()
    if not has_display(sys.platform, environment):
        raise SetupError(
            "There is no display, so the window cannot open. contrail-cli works without one:\n\n"
            f"  {shlex.quote(str(VENV / SCRIPTS / 'contrail-cli'))} --help\n"
        )
    provide_qt(window=True)
    return call(environment, "contrail", *arguments, folder=None)  # Paths are relative to the caller's folder.


def test(arguments: Sequence[str]) -> int:
    environment = {"QT_QPA_PLATFORM": "offscreen", **provide_environment()}
    provide_qt(window=False)
    return call(environment, "pytest", "-n", "auto", *arguments)  # A later -n wins.


def check(_: Sequence[str]) -> int:
    environment = provide_environment()
    failed = [" ".join(command) for command in CHECKS if call(environment, *command)]
    say(f"Failed: {', '.join(failed)}." if failed else "All checks passed.")
    return 1 if failed else 0


def package(arguments: Sequence[str]) -> int:
    environment = provide_environment()
    provide_qt(window=True)
    if sys.platform.startswith("linux"):
        needs = [BINUTILS, *([LIBPYTHON] if sys.base_prefix == "/usr" else [])]  # Debian's Python comes without it.
        install([need for need in needs if not is_present(need)])
        if missing := [need for need in needs if not is_present(need)]:
            raise SetupError(advice(package_manager(), missing))
    return call(environment, "python", str(ROOT / "build" / "package.py"), *arguments)


def setup(_: Sequence[str]) -> int:
    provide_environment()
    provide_qt(window=True)
    say("Ready.")
    return 0


COMMANDS: dict[str, Callable[[Sequence[str]], int]] = {
    command.__name__: command for command in (run, test, check, package, setup)
}


def main(arguments: Sequence[str]) -> int:
    name, *rest = arguments or [""]
    if name in ("-h", "--help"):
        print(__doc__)
        return 0
    try:
        if name not in COMMANDS or (rest and name in ("check", "setup")):
            raise SetupError(__doc__)
        if sys.version_info < OLDEST_PYTHON:
            raise SetupError(f"Contrail needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
        return COMMANDS[name](rest)
    except SetupError as error:
        say(str(error))
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
