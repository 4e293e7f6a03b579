"""Synthetic evidence for the sample case, the self-test and the tests."""

from pathlib import Path

from contrail.demo.planted import Demo
from contrail.demo.story import tell

__all__ = ["Demo", "write_demo"]


def write_demo(folder: Path) -> Demo:
    """Write the sample case into `folder` and say what it holds. One machine writes the same bytes every time."""
    return tell(folder)
