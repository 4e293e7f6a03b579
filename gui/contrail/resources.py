"""Locates the bundled rules, templates and icons."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def resource(*parts: str) -> Path:
    """A path below `resources/`: the checkout's folder when run from one, else the packaged copy."""
    packaged = _PACKAGE / "_resources"
    return (packaged if packaged.is_dir() else _PACKAGE.parents[1] / "resources").joinpath(*parts)


def manual() -> Path:
    """The folder that holds README.md and docs/: the packaged copy, else the checkout."""
    packaged = resource("manual")
    return packaged if packaged.is_dir() else _PACKAGE.parents[1]
