"""Keeps the demo's evidence in the user's cache, where a case saved from it finds it again."""

import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from contrail import __version__
from contrail.model.origin import ContrailError


def demo_source() -> Path:
    from contrail.demo import write_demo

    folder = user_cache_path("contrail", False) / __version__ / "demo"
    try:
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as scratch:
                write_demo(Path(scratch, "demo")).root.rename(folder)  # So that half a demo is never found.
    except OSError as error:
        raise ContrailError(f"The demo could not be written to {folder}: {error.strerror}.") from error
    return folder
