"""The parts of `package.py` and `contrail.spec`."""

from pathlib import Path

BUILD = Path(__file__).resolve().parents[1]
ROOT = BUILD.parent
NAME = "Contrail"
CLI = "contrail-cli"
AUTHORS = "The Contrail authors"
SUMMARY = "Offline forensic viewer for GitHub Copilot's traces"
NOTICES = ("LICENCE.txt", "THIRD-PARTY-LICENCES.txt")

Entry = tuple[str, str, str]
"""A file as PyInstaller lists it: its name in the bundle, where it comes from, and its kind."""


class BuildError(Exception):
    """The message says what to put right."""
