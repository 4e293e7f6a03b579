"""Finds the volumes of one disk, opens those that it can, and names the others."""

from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from contrail.evidence.disk import cause
from contrail.evidence.gaps import problem
from contrail.evidence.image_addresses import (
    DiskAddress,
    DiskFile,
    InnerDisk,
    Layer,
    Partition,
    ShadowCopy,
    Unlocked,
    VolumeAddress,
)
from contrail.evidence.images import layers
from contrail.evidence.images.nodes import OTHER_TOOL, ImageAccess, OpenVolume
from contrail.evidence.images.worker import ImageWorker, WorkerLostError
from contrail.evidence.tree import below
from contrail.model.image_options import ImageOptions
from contrail.model.origin import Problem, ProblemKind
from contrail.model.text import show_size
from contrail.model.times import show_time

MAX_PARTITIONS = 128
_HEAD = 0x10048
_BITLOCKER, _APFS, _SWAP = "BitLocker", "APFS", "Linux swap"
_SIGNATURES = (
    (_BITLOCKER, 3, b"-FVE-FS-"),
    (_BITLOCKER, 424, bytes.fromhex("3bd66749292ed84a8399f6a339e3d001")),
    ("LUKS", 0, b"LUKS\xba\xbe"),
    ("FileVault or Core Storage", 88, b"CS\x01\x00"),
    (_APFS, 32, b"NXSB"),
    ("XFS", 0, b"XFSB"),
    ("ReFS", 3, b"ReFS\0"),
    ("NTFS", 3, b"NTFS    "),
    ("exFAT", 3, b"EXFAT   "),
    ("FAT", 54, b"FAT1"),
    ("FAT", 82, b"FAT32"),
    ("LVM", 512, b"LABELONE"),
    ("ext", 0x438, b"\x53\xef"),
    ("HFS+", 1024, b"H+\0\x04"),
    ("btrfs", 0x10040, b"_BHRfS_M"),
    (_SWAP, 4086, b"SWAPSPACE2"),
)
_ENCRYPTED = ("LUKS", "FileVault or Core Storage")
_UNSUPPORTED = ("XFS", "ReFS", "LVM", "btrfs")
_MOUNT = "Mount it read-only with another tool, and open the folder."
_KEY = "Give its recovery password or password: in the window when asked, or with --key-file."


class Region(Struct):
    """A partition, or a whole disk without a table."""

    name: str
    start: int
    size: int
    volume: OpenVolume | None = None
    """Its file system, if that can say which clusters are whose."""
    unlocked: Unlocked | None = None
    encrypted: bool = False
    """It stays so."""


class OpenDisk:
    """`path` is its place in the source, and `name` is how messages name it. Raises OSError if it will not open."""

    def __init__(
        self, access: ImageAccess, layer: DiskFile | InnerDisk, path: str, name: str, source: int, options: ImageOptions
    ) -> None:
        self.access, self.layer, self.path, self.name, self.source = access, layer, path, name, source
        self._options, self._call = options, access.worker.call
        self.container = self._call(layers.container, layer)
        self.regions: list[Region] = []
        self.volumes: list[OpenVolume] = []
        self.shadows: dict[OpenVolume, tuple[str, datetime]] = {}
        """Of each shadow copy, the path of its volume and when it was made."""
        self.locked = False
        self.details = [("Disk size", f"{self.container.size:,} bytes"), *self.container.details]
        self.problems: list[Problem] = []
        for fault in self.container.faults:
            self.report(ProblemKind.DAMAGE, f"{name}: {fault}", "Get a complete copy of the image.")
        self._survey()
        unlocked = tuple(region.unlocked for region in self.regions if region.unlocked)
        self.address = DiskAddress(layer, path.rpartition("/")[2], self.container.size, unlocked)
        for volume in self.volumes:
            volume.disk = self.address

    @property
    def live_volumes(self) -> list[OpenVolume]:
        return [volume for volume in self.volumes if volume not in self.shadows]

    def report(self, kind: ProblemKind, message: str, advice: str = "", path: str = "") -> None:
        self.problems.append(problem(kind, self.source, path or self.path or self.name, message, advice))

    def _survey(self) -> None:
        size, parts = self.container.size, []
        with suppress(OSError):
            if not _kind(self._call(layers.read, self.layer, 0, 512)):
                parts = self._call(layers.partitions, self.layer)
        if len(parts) > MAX_PARTITIONS:
            self.report(ProblemKind.GAP, f"Only {MAX_PARTITIONS} of the {len(parts):,} partitions are opened.")
        numbered = [Region(f"partition {number}", *part) for number, part in enumerate(parts[:MAX_PARTITIONS], 1)]
        self.regions = numbered or [Region("volume", 0, size)]
        for region in self.regions:
            path = below(self.path, region.name.replace(" ", "-"))
            if region.start + region.size > size:
                cut = f"{self.name} is cut short: it ends {show_size(region.start + region.size - size)} before"
                self.report(ProblemKind.DAMAGE, f"{cut} {region.name} does.", "Get a complete copy of the image.")
            try:
                holds = self._open(region, Partition(self.layer, region.start, region.size), path)
            except OSError as error:
                holds = self._gap(region, path, f"cannot be read: {cause(error)}", OTHER_TOOL, "unreadable")
            about = f"{holds}, {show_size(region.size)} at offset {region.start:,}"
            self.details.append((region.name.capitalize(), about))

    def _open(self, region: Region, layer: Layer, path: str) -> str:
        """Open what a region holds, and name it."""
        head, holes = self._call(layers.read_held, layer, 0, _HEAD)
        kind = _kind(head)
        if holes and not kind:
            self._call(layers.read, layer, 0, _HEAD)  # Its error says what is missing.
        if kind == _BITLOCKER and isinstance(layer, Partition):
            region.encrypted = True
            region.unlocked = self._unlock(region, layer, path)
            region.encrypted = not region.unlocked
            if not region.unlocked:
                return "BitLocker, locked"
            return f"BitLocker, {self._open(region, region.unlocked, path)}"
        if kind in _ENCRYPTED:
            region.encrypted = True
            words = f"is encrypted with {kind}, so it is neither read nor carved"
            return self._gap(region, path, words, "Decrypt it with another tool, and open the result.", kind)
        if kind in _UNSUPPORTED:
            return self._gap(
                region, path, f"holds {kind}, whose files Contrail cannot list. It can be carved", _MOUNT, kind
            )
        if kind == _APFS:
            self._open_apfs(region, layer, path)
        if kind in (_APFS, _SWAP):
            return kind
        try:
            region.volume = self._add(VolumeAddress(layer), region.name, path, region.start)
        except WorkerLostError:
            raise
        except OSError:
            if not head.strip(b"\0") and region.size <= 2**27 and len(self.regions) > 1:  # As reserved ones are.
                return "no file system"
            what = f"a damaged or unusual {kind} file system" if kind else "no file system that Contrail knows"
            return self._gap(region, path, f"holds {what}. It can be carved", _MOUNT, kind or "not recognised")
        name = region.volume.info.name
        if name == "NTFS":
            self._open_shadow_copies(region, layer, path)
        return name + " (its times have no zone, and are shown as if UTC)" * ("FAT" in name)

    def _gap(self, region: Region, path: str, words: str, advice: str, holds: str) -> str:
        self.report(ProblemKind.GAP, f"{self._title(region)} {words}.", advice, path)
        return holds

    def _title(self, region: Region) -> str:
        return f"{region.name.capitalize()} of {self.name}" if region.start else self.name

    def _add(self, address: VolumeAddress, name: str, path: str, start: int) -> OpenVolume:
        name += f" of {self.path.rpartition('/')[2]}" * bool(self.path)
        self.volumes.append(
            OpenVolume(self.access, address, self._call(layers.file_system, address), name, path, start)
        )
        return self.volumes[-1]

    def _unlock(self, region: Region, layer: Partition, path: str) -> Unlocked | None:
        title, unlocked, tried = unlock(self.access.worker, layer, self._title(region), self._options)
        if unlocked:
            return Unlocked(layer)
        self.locked = True
        why = "the password that was given does not unlock it" if tried else "no password was given"
        message = f"{title} is encrypted with BitLocker, and {why}, so it is neither read nor carved."
        self.report(ProblemKind.GAP, message, _KEY, path)
        return None

    def _open_apfs(self, region: Region, layer: Layer, path: str) -> None:
        for number, (label, locked) in enumerate(self._call(layers.apfs_volumes, layer)):
            name, inner = f"{region.name}, APFS volume {number + 1}", f"{path}-apfs-{number + 1}"
            try:
                if locked:
                    words = f"has the APFS volume “{label}”, which FileVault encrypts, so it is neither read nor carved"
                    self._gap(region, inner, words, _MOUNT, "")
                else:
                    self._add(VolumeAddress(layer, number), name, inner, region.start)
            except OSError as error:
                self._gap(
                    region, inner, f"has the APFS volume “{label}”, which cannot be read: {cause(error)}", _MOUNT, ""
                )

    def _open_shadow_copies(self, region: Region, layer: Layer, path: str) -> None:
        try:
            times = self._call(layers.shadow_copies, layer)
        except OSError as error:
            self._gap(region, path, f"may have shadow copies, which cannot be listed: {cause(error)}", OTHER_TOOL, "")
            return
        for number, made in enumerate(times, 1):
            name, inner = (
                f"shadow copy {number} of {region.name}",
                below(self.path, f"VSS{number}-{path.rpartition('/')[2]}"),
            )
            self.details.append((name.capitalize(), f"made {show_time(made, exact=False)}"))
            try:
                address = VolumeAddress(ShadowCopy(layer, number - 1))
                self.shadows[self._add(address, name, inner, region.start)] = path, made
            except OSError as error:
                self._gap(
                    region, inner, f"has shadow copy {number}, which cannot be read: {cause(error)}", OTHER_TOOL, ""
                )


def unlock(worker: ImageWorker, volume: Partition, title: str, options: ImageOptions) -> tuple[str, bool, bool]:
    """Gives the title with the volume's own description, whether it is unlocked, and whether a password was tried."""
    tried = bool(options.keys)
    number, about = worker.call(layers.working_key, volume, ["", *options.keys])  # A suspended volume needs none.
    title += f" ({about})" * bool(about)
    while number is None and options.ask and (key := options.ask(title, tried)):
        tried = True
        if (number := worker.call(layers.working_key, volume, [key])[0]) is not None:
            options.keys.append(key)
    return title, number is not None, tried


def _kind(head: bytes) -> str:
    return next((kind for kind, at, magic in _SIGNATURES if head.startswith(magic, at)), "")
