"""All the disk images of one source: opens them for discovery, and afterwards scans and carves them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import structs

from contrail.evidence.archives.spool import BUDGET_RATIO, Spool
from contrail.evidence.carving import Carver, Range
from contrail.evidence.disk import FileKind
from contrail.evidence.files import RECORDS, Absent, EvidenceFile, Home
from contrail.evidence.image_addresses import DiskFile, InnerDisk
from contrail.evidence.images.carved_files import carve
from contrail.evidence.images.nodes import OTHER_TOOL, ImageAccess, ImageNode, OpenVolume
from contrail.evidence.images.space import ScannedSpace
from contrail.evidence.images.volumes import OpenDisk
from contrail.evidence.images.whole_disk import DiskScan
from contrail.evidence.images.worker import ImageWorker, refused
from contrail.evidence.tree import DiskNode, FileNode, IsEvidence
from contrail.model.image_options import DECODED_DISK, DiskCoverage, ImageOptions, ScanState, ScanWhen
from contrail.model.origin import Problem, ProblemKind
from contrail.model.progress import Progress
from contrail.model.times import from_epoch, show_time

MAX_NESTING = 2
MAX_COPIED = 64 * 2**30


class DiskImages:
    def __init__(
        self, source: int, spool: Path, progress: Progress, options: ImageOptions, is_evidence: IsEvidence
    ) -> None:
        self._source, self._options, self._progress, self._is_evidence = source, options, progress, is_evidence
        self._last: tuple[str, int, int] = "Opening the disk image", 0, 0
        worker = ImageWorker(lambda: progress(*self._last), options.keys)
        self._access = ImageAccess(worker, Spool(spool / "images", source, MAX_COPIED // BUDGET_RATIO), self._report)
        self._disks: list[OpenDisk] = []
        self._holders: dict[OpenDisk, FileNode] = {}
        self._depths: dict[OpenVolume, int] = {}
        self.details: list[tuple[str, str]] = []
        self.problems: list[Problem] = []
        self.records: list[EvidenceFile] = []
        self.coverage: list[DiskCoverage] = []
        self._scans = False

    @property
    def kind(self) -> str:
        return f"{self._disks[0].container.kind} disk image"

    @property
    def locked(self) -> bool:
        return any(disk.locked for disk in self._disks)

    def close(self) -> None:
        self._access.worker.close()

    def open(self, node: FileNode) -> FileNode:
        """A folder, at the image's own path, that holds its volumes. Raises OSError."""
        layer: DiskFile | InnerDisk
        depth = 0
        if isinstance(node, ImageNode):
            if (depth := self._depths[node.volume] + 1) > MAX_NESTING:
                raise refused(f"it lies more than {MAX_NESTING} disk images deep")
            layer = InnerDisk(node.volume.address, node.entry.record)
        else:
            node.open().close()  # An archive's member is unpacked by this.
            layer = DiskFile(node.location, alone=not isinstance(node, DiskNode))
        disk = OpenDisk(self._access, layer, node.path, node.path or node.name, self._source, self._options)
        self._disks.append(disk)
        self._holders[disk] = node
        self._depths |= dict.fromkeys(disk.volumes, depth)
        folder = FileNode(node.name, node.path, FileKind.FOLDER)
        folder.held = {root.name: root for root in (volume.root() for volume in disk.volumes)}
        return folder

    def finish(self, homes: list[Home], carvers: Sequence[Carver], fingerprint: str) -> None:
        """Say of each home what its volume shows, and add what is carved."""
        self._scans = self._options.scan is ScanWhen.NOW or (self._options.scan is ScanWhen.LATER and not homes)
        for disk in self._disks:
            own = [home for home in homes if self._disk_of(home) is disk]
            for volume in disk.volumes:
                self._describe(disk, volume, own)
            if not self._in_shadow_copy(disk):
                homes += self._recover(disk, [home for home in own if not home.copy_of], carvers, fingerprint)
            inside = f"{disk.path}: " * bool(disk.path)
            if inside:
                self.details.append(("Disk image inside", f"{disk.path} ({disk.container.kind})"))
            name = f"{disk.path.rpartition('/')[2]}: " * bool(inside)
            self.details += [(name + label, value) for label, value in disk.details]
            self.problems += disk.problems
        for disk in self._disks:
            for volume, (original, made) in disk.shadows.items():
                for home in _below(volume.path, homes):
                    home.copy_of = original + home.path[len(volume.path) :]
                    home.in_shadow_copy, home.shadow_time = True, made
                    dated = f"shadow copy of {show_time(made, exact=False)}"
                    home.label = ", ".join([dated, *home.label.split(", ")[1:]])
                    if all(other.path != home.copy_of for other in homes) and self._is_read(original):
                        homes.append(Home(self._source, home.copy_of, home.user, label="only in shadow copies"))

    def _is_read(self, path: str) -> bool:
        return any(volume.path == path and not volume.lost for disk in self._disks for volume in disk.volumes)

    def _report(self, step: str, done: int, total: int) -> None:
        self._last = step, done, total
        self._progress(step, done, total)

    def _disk_of(self, home: Home) -> OpenDisk | None:
        holding = [disk for disk in self._disks if _below(disk.path, [home])]
        return max(holding, key=lambda disk: len(disk.path), default=None)

    def _in_shadow_copy(self, disk: OpenDisk) -> bool:
        shadows = (volume.path for other in self._disks for volume in other.shadows)
        return any(disk.path.startswith(f"{path}/") for path in shadows)

    def _describe(self, disk: OpenDisk, volume: OpenVolume, homes: list[Home]) -> None:
        for path, fault in volume.cut.items():
            disk.report(ProblemKind.DAMAGE, f"{path} {fault}.", OTHER_TOOL, path)
        if volume.lost:
            message = f"The rest of {volume.path} was not read: {volume.lost}."
            disk.report(ProblemKind.GAP, message, OTHER_TOOL, volume.path)
        for home in _below(volume.path, homes):
            if home.path == volume.path:
                home.user = None
            if volume in disk.shadows:
                home.copy_of = home.path  # Until `finish` knows which.
            if "FAT" not in volume.info.name:  # Its folders keep the time of their making.
                times = ((path, from_epoch(volume.changed.get(path, 0), 10**9)) for path in home.folders.values())
                home.folder_times = {path: time for path, time in times if time}
            if volume.lost:
                areas = sorted({area for area, _ in home.folders})
                home.absent += [
                    Absent(area, "", volume.path, f"its volume was not read whole: {volume.lost}") for area in areas
                ]
            if windows_user := _windows_user(disk.path):
                home.label = ", ".join(filter(None, (home.label, f"WSL user {home.user or 'not known'}")))
                home.user = windows_user

    def _recover(self, disk: OpenDisk, homes: list[Home], carvers: Sequence[Carver], fingerprint: str) -> list[Home]:
        finders = {carver.name: carver.find for carver in carvers if carver.find}
        scan = DiskScan(disk, finders, self._options, fingerprint)
        (scan.run if self._scans else scan.skip)()
        sought = [] if scan.coverage.state is ScanState.UNSCANNED else carvers
        words = " ".join([scan.coverage.words, *(carver.caveat for carver in sought if carver.caveat)])
        self.coverage.append(structs.replace(scan.coverage, words=words))
        if scan.sha256:
            self.records.append(
                EvidenceFile(
                    self._source,
                    DECODED_DISK,
                    RECORDS,
                    DECODED_DISK,
                    location=self._holders[disk].location,
                    size=disk.container.size,
                    modified=None,
                    original_path=disk.name,
                    disk_hash=scan.sha256,
                )
            )
        paths = {carver.name: carver.paths for carver in sought if carver.paths}
        return carve(disk, ScannedSpace(disk, scan.finds, self._taken(disk), paths), carvers, homes, self._is_evidence)

    def _taken(self, disk: OpenDisk) -> Iterator[Range]:
        """The bytes that were read as files, or as a disk of their own. A shadow copy's can be a deleted file's too."""
        for volume in disk.live_volumes:
            for _, _, place in volume.copies.values():
                yield from ((extent.image_offset, extent.image_offset + extent.length) for extent in place.extents)
        for holder in self._holders.values():
            if isinstance(holder, ImageNode) and holder.volume in disk.live_volumes:
                try:
                    yield from ((offset, offset + length) for _, length, offset in holder.runs())
                except OSError:
                    continue


def _below(path: str, homes: Sequence[Home]) -> list[Home]:
    return [home for home in homes if not path or f"{home.path}/".startswith(f"{path}/")]


def _windows_user(path: str) -> str | None:
    """The account in whose profile a WSL disk lies."""
    parts = path.split("/")
    lowered = [part.lower() for part in parts]
    if lowered[-1] != "ext4.vhdx":
        return None
    after_users = (parts[at + 1] for at, part in enumerate(lowered[:-2]) if part == "users")
    before_data = (parts[at - 1] for at, part in enumerate(lowered) if at and part == "appdata")
    return next(before_data, None) or next(after_users, None)
