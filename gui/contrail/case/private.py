"""The private folder of an unsaved case: removed at exit or, after a crash, at the next start."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from contrail.case.casefile import explain, is_in_use
from contrail.case.places import explained, inside
from contrail.model.origin import ContrailError

_PREFIX = "contrail-case-"
_LOCK = "in-use"
_SETTLING = 30
"""Seconds for which a new folder is left alone, since its lock may not be taken yet."""


class PrivateFolder:
    """Locked until it is removed. The case file's own lock will not do: saving moves it, and the index stays here."""

    def __init__(self, sources: Iterable[Path]) -> None:
        sources = list(sources)
        parent = _parent_outside(sources)
        with explained(parent):
            parent.mkdir(parents=True, exist_ok=True)
            _remove_abandoned(parent, sources)
            self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        try:
            self._lock = sqlite3.connect(self.path / _LOCK, check_same_thread=False, isolation_level=None)
            self._lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            shutil.rmtree(self.path, ignore_errors=True)
            raise explain(self.path, error) from error

    def remove(self) -> None:
        self._lock.close()
        shutil.rmtree(self.path, ignore_errors=True)


def _parent_outside(sources: list[Path]) -> Path:
    for parent in (Path(tempfile.gettempdir()), platformdirs.user_cache_path("contrail", appauthor=False)):
        if not inside(parent, sources):
            return parent
    raise ContrailError(
        "The temporary folder is inside the evidence, which must not change. Open a copy of the evidence, "
        "or set TEMP (on Linux and macOS, TMPDIR) to a folder outside it."
    )


def _remove_abandoned(parent: Path, sources: list[Path]) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        try:
            ours = not folder.is_symlink() and (not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid())
            settled = ours and time.time() - (folder / _LOCK).stat().st_mtime > _SETTLING
            if settled and not any(inside(source, [folder]) for source in sources) and not is_in_use(folder / _LOCK):
                shutil.rmtree(folder, ignore_errors=True)
        except OSError:
            continue
