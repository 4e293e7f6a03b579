"""The private folder of an unsaved case: removed at exit.

After a crash its index is removed at the next start, and the examiner's work stays until it is rescued or discarded.
"""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import platformdirs

from contrail.case import paths
from contrail.case.casefile import SUFFIX, CaseFile, explain, hold_lock, is_in_use
from contrail.case.sources import Sources
from contrail.model.origin import ContrailError

UNSAVED = f"unsaved{SUFFIX}"
_PREFIX = "contrail-case-"
_LOCK = "in-use"
_SETTLING = 30
"""Seconds for which a new folder is left alone, since its lock may not be taken yet."""
_WORK = {
    **dict.fromkeys(("marks", "marked_secrets", "false_alarms", "conclusions", "dismissed_findings"), "1"),
    **dict.fromkeys(("details", "custody"), "value != ''"),
    "withholdings": "lifted IS NULL",
    "exhibits": "saved IS NOT NULL",
    "home_decisions": "1",
}
"""By table, the rows that are the examiner's work. An earlier release's file lacks some tables."""


class TempFolder:
    """Locked until it is removed. The case file's own lock will not do: saving moves it, and the index stays here."""

    def __init__(self, sources: Iterable[Path]) -> None:
        sources = list(sources)
        parent = _parent_outside(sources)
        with paths.explained(parent):
            parent.mkdir(parents=True, exist_ok=True)
            for folder in _abandoned(parent, sources):
                _clear(folder)
            self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        try:
            self._lock = hold_lock(self.path / _LOCK)
        except sqlite3.Error as error:
            shutil.rmtree(self.path, ignore_errors=True)
            raise explain(self.path, error) from error

    @property
    def cache(self) -> Path:
        return paths.folder_beside(self.path / UNSAVED)

    def remove(self, *, keep_work: bool = False) -> None:
        self._lock.close()
        if keep_work:
            _clear(self.path)
        else:
            shutil.rmtree(self.path, ignore_errors=True)


def unsaved_work() -> list[Path]:
    """The case files in which a crash left tags, notes or details, the latest first."""
    files = [folder / UNSAVED for parent in _parents() for folder in _abandoned(parent) if _holds_work(folder)]
    return sorted(files, key=lambda file: file.stat().st_mtime, reverse=True)


def rescue(unsaved: Path, name: Path) -> Path:
    """Save such a file as an ordinary case, and give its path."""
    with closing(CaseFile(unsaved)) as file:
        path = paths.new_case_path(name, Sources(file).paths())
        with paths.explained(path):
            file.move_to(path)
    discard(unsaved)
    return path


def discard(unsaved: Path) -> None:
    shutil.rmtree(unsaved.parent, ignore_errors=True)


def _clear(folder: Path) -> None:
    """Remove all but the examiner's work."""
    shutil.rmtree(paths.folder_beside(folder / UNSAVED) if _holds_work(folder) else folder, ignore_errors=True)


def _parents() -> tuple[Path, Path]:
    return Path(tempfile.gettempdir()), platformdirs.user_cache_path("contrail", appauthor=False)


def _parent_outside(sources: list[Path]) -> Path:
    for parent in _parents():
        if not paths.inside(parent, sources):
            return parent
    raise ContrailError(
        "The temporary folder is inside the evidence, which must not change. Open a copy of the evidence, "
        "or set TEMP (on Linux and macOS, TMPDIR) to a folder outside it."
    )


def _abandoned(parent: Path, sources: Sequence[Path] = ()) -> Iterator[Path]:
    for folder in parent.glob(f"{_PREFIX}*"):
        try:
            ours = not folder.is_symlink() and (not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid())
            settled = ours and time.time() - (folder / _LOCK).stat().st_mtime > _SETTLING
        except OSError:
            continue
        evidence = any(paths.inside(source, [folder]) for source in sources)
        if settled and not evidence and not is_in_use(folder / _LOCK) and not is_in_use(folder / UNSAVED):
            yield folder


def _holds_work(folder: Path) -> bool:
    if not (folder / UNSAVED).is_file():
        return False
    try:
        with closing(sqlite3.connect(folder / UNSAVED)) as connection:
            tables = _WORK.keys() & {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            return any(connection.execute(f"SELECT 1 FROM {one} WHERE {_WORK[one]}").fetchone() for one in tables)
    except sqlite3.Error:
        return False
