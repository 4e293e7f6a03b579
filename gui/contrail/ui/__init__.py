"""The window. Indexing workers import this module too, so it loads nothing heavy."""

import argparse
import multiprocessing
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from contrail import __version__

NO_DISPLAY = "contrail: there is no display to open a window on. Use contrail-cli instead: contrail-cli --help"


def main(arguments: Sequence[str] | None = None) -> int:
    multiprocessing.freeze_support()
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # A windowed program on Windows has neither.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115 - open until exit
    options = _parser().parse_args(arguments)
    if not _has_display():
        print(NO_DISPLAY, file=sys.stderr)
        return 2

    from contrail.ui.app import run

    return run(options.sources, demo=options.demo)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("contrail", description="Open Contrail's window.")
    parser.add_argument("sources", nargs="*", type=Path, metavar="SOURCE", help="a folder, archive or .contrail case")
    parser.add_argument("--demo", action="store_true", help="open a synthetic sample")
    parser.add_argument("--version", action="version", version=f"Contrail {__version__}")
    return parser


def _has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)
