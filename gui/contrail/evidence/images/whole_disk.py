"""Has a disk scanned and hashed, keeps the scan's place so that it can resume, and says what was covered."""

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import structs

from contrail.evidence.carving import Finder, Range
from contrail.evidence.disk import cause
from contrail.evidence.image_addresses import Layer
from contrail.evidence.images.scan import BLOCK, Scanned, scan
from contrail.evidence.images.volumes import OpenDisk
from contrail.model.image_options import DiskCoverage, ImageOptions, ScanState
from contrail.model.origin import ProblemKind
from contrail.model.text import show_size

MAX_CRASHES = 5
_SAVE_EVERY = 5.0
_TRIM = "Where a solid-state or virtual disk discards freed space (TRIM), deleted files leave nothing to carve."
_SCAN = "Choose Case > Scan disk images, or give --carve."


class DiskScan:
    def __init__(self, disk: OpenDisk, finders: dict[str, Finder], options: ImageOptions, fingerprint: str) -> None:
        self._disk, self._finders, self._options, self._fingerprint = disk, finders, options, fingerprint
        self.finds: dict[str, list[Range]] = {}
        self.sha256: str | None = None
        self.coverage = DiskCoverage(disk.name, ScanState.UNSCANNED, "")

    def run(self) -> None:
        """A disk inside the source is not hashed: WSL's claims a terabyte, nearly all of which it does not store."""
        disk = self._disk
        algorithms = [] if disk.path else ["sha256", *disk.container.stored_hashes]
        whole = self._pass(disk.layer, "", disk.container.size, algorithms)
        self.finds, covered = {name: list(found) for name, found in whole.finds.items()}, structs.replace(whole)
        for region in disk.regions:
            if region.unlocked:
                inner = self._pass(region.unlocked, region.name, region.size, [])
                if not whole.unreadable:
                    first = region.start + inner.first_unreadable
                    covered.add(Scanned(unreadable=inner.unreadable, first_unreadable=first))
                for name, found in inner.finds.items():
                    self.finds.setdefault(name, []).extend((region.start + a, region.start + b) for a, b in found)
        for volume in disk.volumes:
            volume.incomplete |= bool(covered.unreadable)
        self._report_coverage(covered)
        if algorithms:
            self._report_hashes(whole)

    def _pass(self, layer: Layer, part: str, size: int, algorithms: list[str]) -> Scanned:
        """A hash cannot be taken up halfway, so it starts over when the search resumes."""
        disk, kept = self._disk, self._kept(part)
        done, title = _load(*kept), f"{part and part + ' of '}{disk.name}"
        hash_waits = self._options.results_first and 0 < done.end < size
        wanted = [] if hash_waits or done.hashes is not None or done.unreadable else algorithms
        step = "Hashing" if done.end >= size else "Resuming the scan of" if done.end else "Scanning"
        crashes, due = 0, time.monotonic() + _SAVE_EVERY
        try:
            while done.end < size or wanted:
                stored = None if wanted or part else disk.container.stored
                try:
                    for report in disk.access.worker.each(scan, layer, (done.end, size), self._finders, wanted, stored):
                        done.add(report)
                        if time.monotonic() >= due:
                            _save(kept, done)
                            due = time.monotonic() + _SAVE_EVERY
                        disk.access.progress(f"{step} {title}", report.end, size)
                except OSError as error:
                    crashes += 1
                    end = min(done.end + 16 * BLOCK, size) if crashes < MAX_CRASHES else size
                    disk.report(ProblemKind.GAP, f"{step} {title} failed at offset {done.end:,}: {cause(error)}.")
                    done.add(Scanned(end, unreadable=end - done.end, first_unreadable=done.end))
                wanted = []
        finally:
            _save(kept, done)
        return done

    def _kept(self, part: str) -> tuple[Path | None, Path | None]:
        """In the case, and outside it. A missing parent disk that turns up changes the name."""
        disk, own, outside = self._disk, self._options.kept_scans, self._options.unfinished_scans
        scanned = self._fingerprint, disk.path, part, disk.container.faults, sorted(self._finders)
        name = hashlib.sha256(ascii(scanned).encode()).hexdigest()[:32]
        return own and own / name, outside and outside / name

    def skip(self) -> None:
        disk = self._disk
        words = "Only its live files were read. Nothing was carved from free space, and the disk was not hashed."
        self.coverage = DiskCoverage(disk.name, ScanState.UNSCANNED, words)
        message = f"The scan of {disk.name} was skipped or is not finished, so these results are partial."
        disk.report(ProblemKind.GAP, message, _SCAN)

    def _report_coverage(self, scanned: Scanned) -> None:
        disk, size = self._disk, self._disk.container.size
        lost, zeros = scanned.unreadable, scanned.zeros
        encrypted = sum(region.size for region in disk.regions if region.encrypted)
        words = f"{show_size(max(size - lost - encrypted, 0))} of {show_size(size)} were scanned for deleted records"
        self.coverage = DiskCoverage(disk.name, ScanState.WHOLE, f"{words}, and {show_size(zeros)} were zeros. {_TRIM}")
        if lost:
            message = (
                f"{show_size(lost)} of {disk.name} cannot be read, the first at offset {scanned.first_unreadable:,}. "
                "They were not carved, and the disk has no hash."
            )
            disk.report(ProblemKind.DAMAGE, message, "Get a complete copy of the image.")

    def _report_hashes(self, whole: Scanned) -> None:
        disk, hashes = self._disk, whole.hashes or {}
        if sha256 := hashes.get("sha256"):
            self.sha256 = sha256
            disk.details.append(("SHA-256 of the decoded disk", sha256))
        elif not whole.unreadable:
            self.coverage = structs.replace(self.coverage, state=ScanState.UNHASHED)
            disk.report(ProblemKind.GAP, f"The scan of {disk.name} was resumed, so the disk is not hashed yet.", _SCAN)
        for name, stored in disk.container.stored_hashes.items():
            found, label = hashes.get(name), name.upper().replace("SHA", "SHA-")
            verdict = "not compared" if found is None else "matches" if found == stored else "DOES NOT MATCH"
            disk.details.append((f"Stored {label}", f"{stored} ({verdict})"))
            if found and found != stored:
                message = (
                    f"{disk.name} is not as it was acquired: its {label} is {found}, but it records {stored}. "
                    "A corrupt part reads as zeros, so files may be incomplete and sessions may wrongly seem deleted."
                )
                disk.report(ProblemKind.DAMAGE, message, "Get another copy of the image.")
        if disk.container.kind == "E01" and not disk.container.stored_hashes:
            disk.details.append(("Stored hash", "none, so a corrupt part, which reads as zeros, would go unnoticed"))


def _load(own: Path | None, unfinished: Path | None) -> Scanned:
    """A hash is never taken from another case's scan."""
    return max(_read(own), structs.replace(_read(unfinished), hashes=None), key=lambda done: done.end)


def _read(path: Path | None) -> Scanned:
    with suppress(OSError, ValueError):
        if path:
            return msgspec.msgpack.decode(path.read_bytes(), type=Scanned)
    return Scanned()


def _save(paths: Iterable[Path | None], done: Scanned) -> None:
    """Failing to costs only a longer scan next time."""
    for path in filter(None, paths) if done.end else ():
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.with_suffix(".new").write_bytes(msgspec.msgpack.encode(done))
            os.replace(path.with_suffix(".new"), path)
