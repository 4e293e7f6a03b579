"""The examiner's own files. Contrail never writes inside the evidence, and never leaves half a file."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from contrail.case.casefile import SUFFIX, is_in_use
from contrail.evidence.text import decode_text
from contrail.model.origin import ContrailError

MAX_TYPED_FILE = 16 * 2**20
UNSAVED = f"unsaved{SUFFIX}"
_PREFIX = "contrail-case-"
_SETTLING = 30
"""Seconds for which a new private folder is left alone, since its case file may not be locked yet."""
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|^(CON|PRN|AUX|NUL|(COM|LPT)[0-9¹²³]) *(\.|$)', re.IGNORECASE)


def inside(path: Path, sources: Iterable[Path]) -> Path | None:
    """The source that holds a path, if any. Links are resolved, and a database's sidecars count as its own."""
    real = Path(os.path.realpath(path))
    for source in sources:
        root = Path(os.path.realpath(source))
        if real.is_relative_to(root) or (
            real.parent == root.parent and real.name.startswith(f"{root.name}-") and root.is_file()
        ):
            return source
        if root.exists() and any(parent.exists() and parent.samefile(root) for parent in (real, *real.parents)):
            return source
    return None


def refuse_reserved_name(path: Path) -> None:
    """After a colon, Windows would write a hidden stream into the file before it, which could be evidence."""
    if os.name == "nt" and _NOT_ON_WINDOWS.search(path.name):
        raise ContrailError(f'{path} is not a name that Windows allows. Avoid < > : " | ? * and devices such as NUL.')


def refuse_evidence(path: Path, sources: Iterable[Path]) -> None:
    if source := inside(path, sources):
        raise ContrailError(f"{path} is inside the evidence ({source}). Choose a place outside it.")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ContrailError(f"{path} cannot be written: {error.strerror or error}.") from error


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes reach `path` only if all goes well."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with explained(path):
        stream = partial.open("wb")
        try:
            with stream:
                yield stream
            _replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    try:
        partial.replace(path)
    except PermissionError as error:  # Windows cannot replace a file that a viewer has open.
        raise ContrailError(
            f"{path} cannot be written: it is read-only, or open in another program. Close it, or choose another name."
        ) from error


def read_typed_file(path: Path) -> str:
    """A file that the examiner wrote, in whatever encoding their editor chose."""
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_TYPED_FILE + 1)
    except OSError as error:
        raise ContrailError(f"{path} cannot be read: {error.strerror}.") from error
    if len(data) > MAX_TYPED_FILE:
        raise ContrailError(f"{path} is larger than the limit of {MAX_TYPED_FILE:,} bytes.")
    return decode_text(data)


def private_folder(sources: Iterable[Path]) -> Path:
    """A new folder for an unsaved case, outside the evidence. Folders that a crash left are removed first."""
    sources = list(sources)
    for parent in (Path(tempfile.gettempdir()), platformdirs.user_cache_path("contrail", appauthor=False)):
        if not inside(parent, sources):
            with explained(parent):
                parent.mkdir(parents=True, exist_ok=True)
                _remove_abandoned(parent, sources)
                return Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    raise ContrailError(
        "The temporary folder is inside the evidence, which must not change. Open a copy of the evidence, "
        "or set TEMP (on Linux and macOS, TMPDIR) to a folder outside it."
    )


def _remove_abandoned(parent: Path, sources: list[Path]) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        try:
            status = folder.lstat()
            ours = not folder.is_symlink() and (not hasattr(os, "getuid") or status.st_uid == os.getuid())
            settled = ours and time.time() - status.st_mtime > _SETTLING and (folder / UNSAVED).is_file()
            if settled and not any(inside(source, [folder]) for source in sources) and not is_in_use(folder / UNSAVED):
                shutil.rmtree(folder, ignore_errors=True)
        except OSError:
            continue
