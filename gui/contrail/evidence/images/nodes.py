"""A volume's files as nodes of the tree that discovery searches. Only those that it takes are copied out."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import BinaryIO, Concatenate, ParamSpec, TypeVar

from msgspec import Struct, field

from contrail.evidence.archives.spool import BrokenMemberError, Spool
from contrail.evidence.disk import FileKind, cause
from contrail.evidence.files import EvidenceFile
from contrail.evidence.image_addresses import DiskAddress, VolumeAddress
from contrail.evidence.image_place import ImageExtent, ImagePlace
from contrail.evidence.images import layers
from contrail.evidence.images.file_systems import DirectoryEntry, FileSystemInfo, Run
from contrail.evidence.images.worker import ImageWorker, WorkerLostError, refused
from contrail.evidence.tree import Absence, FileNode, below, printable
from contrail.model.progress import Progress
from contrail.model.text import show_size
from contrail.model.times import from_epoch

P = ParamSpec("P")
T = TypeVar("T")
OTHER_TOOL = "Check the image against its acquisition record, or export the folder with another tool."
_CHUNK = 4 * 2**20


class ImageAccess(Struct):
    """What all the volumes of a source share."""

    worker: ImageWorker
    spool: Spool
    progress: Progress
    keys: Iterator[int] = field(default_factory=count)
    """Names for the spool's files."""


class OpenVolume(Struct, eq=False):
    access: ImageAccess
    address: VolumeAddress
    info: FileSystemInfo
    name: str
    """As origins name it: "partition 2"."""
    path: str
    start: int
    """Its offset in the disk. For a shadow copy, that of its volume."""
    disk: DiskAddress | None = None
    lost: str = ""
    """Why nothing more is read from it."""
    incomplete: bool = False
    """One of its folders, or a part of its disk, cannot be read."""
    folders: dict[int, str] = field(default_factory=dict)
    """The path at which each folder's record was first listed."""
    copies: dict[int, tuple[str, int, ImagePlace]] = field(default_factory=dict)
    """By record, the location, size and place of each file that was copied out."""
    cut: dict[str, str] = field(default_factory=dict)
    """By path, what is wrong with each copy that ends early."""
    changed: dict[str, int] = field(default_factory=dict)
    """By path, when each listed folder was last changed."""

    def call(self, function: Callable[Concatenate[VolumeAddress, P], T], *arguments: P.args, **named: P.kwargs) -> T:
        if self.lost:
            raise refused(self.lost)
        try:
            return self.access.worker.call(function, self.address, *arguments, **named)
        except WorkerLostError as error:
            self.lost = cause(error)
            raise

    def root(self) -> "ImageNode":
        return ImageNode(self, self.path, DirectoryEntry(self.path.rpartition("/")[2], FileKind.FOLDER, self.info.root))


class ImageNode(FileNode):
    __slots__ = ("entry", "volume")

    def __init__(self, volume: OpenVolume, path: str, entry: DirectoryEntry) -> None:
        super().__init__(path.rpartition("/")[2], path, entry.kind)
        self.volume, self.entry = volume, entry

    def children(self) -> list[FileNode]:
        if self.held is not None:
            return super().children()
        volume = self.volume
        try:
            if volume.folders.setdefault(self.entry.record, self.path) != self.path:
                raise refused(f"it is the same folder as {volume.folders[self.entry.record]}")
            entries = volume.call(layers.entries, self.entry.record)
        except OSError as error:
            volume.incomplete = True
            raise self._unreadable(error) from None
        volume.changed[self.path] = self.entry.modified
        named = {printable(entry.name).replace("/", "%2F"): entry for entry in entries}
        return [ImageNode(volume, below(self.path, name), entry) for name, entry in sorted(named.items())]

    def measure(self) -> tuple[int, int]:
        """It is copied now, so that a file that cannot be read is a gap, and never taken for deleted."""
        if self.entry.record not in self.volume.copies:
            try:
                self._copy()
            except OSError as error:
                raise self._unreadable(error) from None
        self.location, size, _ = self.volume.copies[self.entry.record]
        return size, self.entry.modified

    def target(self) -> str:
        try:
            return printable(self.volume.call(layers.link_target, self.entry.record))
        except OSError:
            return ""

    def open(self) -> BinaryIO:
        self.measure()
        return super().open()

    def head(self, size: int) -> bytes:
        try:
            return self.volume.call(layers.read_file, self.entry.record, 0, size)
        except OSError:
            return b""

    def as_file(self, source: int, area: str, name: str, root: str, measured: tuple[int, int]) -> EvidenceFile:
        file = super().as_file(source, area, name, root, measured)
        file.created = file.created or from_epoch(self.entry.created, 10**9)
        file.in_image = self.volume.copies[self.entry.record][2]
        return file

    def runs(self) -> list[Run]:
        """Up to the file's end, with offsets in the disk."""
        size, start = self.entry.size, self.volume.start
        if not size:
            return []
        runs = self.volume.call(layers.runs, self.entry.record)
        return [(at, min(length, size - at), start + offset) for at, length, offset in runs if at < size]

    def _copy(self) -> None:
        volume, record, size = self.volume, self.entry.record, self.entry.size
        spool, key = volume.access.spool, next(volume.access.keys)
        first = volume.call(layers.read_file, record, 0, min(size, 4096) if size > _CHUNK else size)
        extents = tuple(ImageExtent(*run) for run in self.runs())
        spool.write(key, size, size, self._chunks(first))
        if not (copy := spool.copies[key]).location:
            raise refused(f"its {show_size(size)} are past the limit on what is copied out of one image")
        if copy.fault:
            volume.cut[self.path] = copy.fault
        place = ImagePlace(volume.name, f"{volume.info.record_name} {record}", extents, disk=volume.disk)
        volume.copies[record] = copy.location, copy.size, place

    def _chunks(self, first: bytes) -> Iterator[bytes]:
        yield first
        for at in range(len(first), self.entry.size, _CHUNK):
            self.volume.access.progress(f"Copying {self.path}", at, self.entry.size)
            try:
                yield self.volume.call(layers.read_file, self.entry.record, at, _CHUNK)
            except OSError as error:
                raise BrokenMemberError(f"is read only up to byte {at:,}: {cause(error)}") from error

    def _unreadable(self, error: OSError) -> OSError:
        self.absence = Absence(f"cannot be read ({cause(error)})", OTHER_TOOL)
        return error
