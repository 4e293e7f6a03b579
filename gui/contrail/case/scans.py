"""The scans of a case's disk images: which are due, running them beside the case, and keeping their places."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs
from msgspec import structs

from contrail.case.cache import Cache
from contrail.case.paths import inside
from contrail.case.sources import Sources
from contrail.index.reader import Index
from contrail.model.image_options import ImageOptions, ScanState, ScanWhen
from contrail.model.origin import ContrailError
from contrail.model.progress import Progress, quiet

KEPT_DAYS = 30


class Scans:
    """`indexes` and `cache` give the case's as they are at the time: it can be saved while a scan runs."""

    def __init__(
        self,
        sources: Sources,
        indexes: Callable[[], Sequence[Index]],
        cache: Callable[[], Cache],
        log: Callable[[str, str], None],
    ) -> None:
        self.options = ImageOptions()
        """Their passwords last as long as this object."""
        self.finished: list[tuple[Index, Index]] = []
        """Each index that a scan has made, after the one that it is to replace."""
        self._sources, self._indexes, self._cache, self._log = sources, indexes, cache, log

    @property
    def unscanned(self) -> bool:
        """Whether a disk image is not yet scanned and hashed whole."""
        return any(index.summary.scan_pending for index in self._indexes())

    @property
    def locked(self) -> bool:
        """Whether a BitLocker volume is."""
        return any(index.summary.locked for index in self._indexes())

    @property
    def due(self) -> bool:
        """Whether a scan is unfinished that the examiner has not chosen to skip."""
        return any(map(self._is_due, self._indexes()))

    def first_index(self, source: int, path: Path, progress: Progress) -> Index:
        """Of a source that is being added."""
        return self._build(source, path, progress, self.options)

    def note_added(self, index: Index) -> None:
        if any(disk.state is ScanState.UNSCANNED for disk in index.summary.disks):
            self._sources.set_scan(index.source, self.options.scan)

    def run(self, progress: Progress = quiet, *, only_due: bool = False, results_first: bool = False) -> None:
        """Scan what is unscanned or was locked. The case can be used meanwhile, and changes only by `take_scanned`."""
        options = structs.replace(self.options, scan=ScanWhen.NOW, results_first=results_first)
        for old in self._indexes():
            if self._is_due(old) or (not only_due and (old.summary.scan_pending or old.summary.locked)):
                cache, path = self._cache(), self._sources.all()[old.source]
                try:
                    new = self._build(old.source, path, progress, options)
                    self.finished.append((old, new))
                finally:
                    self._cache().adopt_scans(cache)

    def skip(self) -> None:
        """They start again only when the examiner asks."""
        for source, path in self._sources.all().items():
            if self._sources.scan(source) is ScanWhen.LATER:
                self._sources.set_scan(source, ScanWhen.NEVER)
                self._log("Stopped the scan of disk images", str(path))

    def _is_due(self, index: Index) -> bool:
        return index.summary.scan_pending and self._sources.scan(index.source) is not ScanWhen.NEVER

    def _build(self, source: int, path: Path, progress: Progress, options: ImageOptions) -> Index:
        sources, place = self._sources, _place_of(path)
        outside = not inside(place, [path, *sources.paths()])
        options = structs.replace(options, unfinished_scans=place if outside else None)
        try:
            index = self._cache().build(source, path, sources.rules(), progress, sources.hashes(source), images=options)
        except ContrailError:
            _forget(options.unfinished_scans)
            raise
        if index.summary.disks and not index.summary.scan_pending:
            _forget(options.unfinished_scans)
        return index


def _place_of(source: Path) -> Path:
    """Where an unfinished scan's offsets outlast the case, and a restart of the computer. It holds no evidence."""
    name = hashlib.sha256(os.fsencode(source)).hexdigest()[:32]
    return platformdirs.user_cache_path("contrail", appauthor=False) / "scans" / name


def _forget(place: Path | None) -> None:
    """And any other that was given up long ago."""
    with suppress(OSError):
        if place:
            for folder in list(place.parent.iterdir()):
                if folder == place or time.time() - folder.stat().st_mtime > KEPT_DAYS * 86_400:
                    shutil.rmtree(folder, ignore_errors=True)
            place.parent.rmdir()
