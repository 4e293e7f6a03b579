"""Read-only evidence files, and the homes that they belong to."""

import errno
import hashlib
import re
from collections.abc import Iterator
from datetime import datetime
from typing import BinaryIO

from msgspec import Struct, field

from contrail.evidence.disk import open_regular
from contrail.evidence.image_place import ImagePlace
from contrail.model.bins import BinRecord
from contrail.model.origin import ContrailError, Origin, Problem, ProblemKind

MAX_WHOLE = 512 * 2**20
"""The most that is read into memory at once."""
RECORDS = "records"
"""The area of a collector's own records. They belong to the source, and to no home."""


class UnreadableError(ContrailError):
    """An evidence file is past a limit, or is not a regular file."""


class EvidenceFile(Struct, gc=False):
    """One regular file. It pickles, so that workers can be handed it."""

    source: int
    path: str
    """Below the source, with `/`. Origins cite this."""
    area: str
    name: str
    """Below the area's folder, with `/`, decoded."""
    location: str
    """Where its bytes are on this machine: in the evidence, or in the spool of an archive or a disk image."""
    size: int
    modified: datetime | None
    """From the collector's records where there are any."""
    root: str = ""
    """Tells folders of one area apart: files with the same `root` are siblings."""
    original_path: str | None = None
    created: datetime | None = None
    used: bool = False
    """Set once it is opened or cited. The indexer hashes and lists every used file."""
    in_image: ImagePlace | None = None
    disk_hash: str | None = None
    """Set if it stands for a decoded disk, which is hashed as it is scanned, and cannot be opened."""

    def open(self) -> BinaryIO:
        if self.disk_hash:
            raise OSError(errno.EINVAL, "a decoded disk is hashed, and only its artefacts are copied out")
        self.used = True
        return open_regular(self.location)

    def read(self, limit: int = MAX_WHOLE) -> bytes:
        if self.size > limit:
            raise UnreadableError(f"it has {self.size:,} bytes, and the limit for this kind of file is {limit:,}")
        with self.open() as stream:
            return stream.read(self.size)

    def origin(self, offset: int, data: bytes | memoryview, where: str) -> Origin:
        """Cite `data`, which lies at `offset` in this file."""
        return self.span(offset, len(data), where, hashlib.sha256(data).hexdigest())

    def span(self, offset: int | None, length: int | None, where: str, sha256: str | None = None) -> Origin:
        """Cite a range whose bytes are not at hand."""
        self.used = True
        origin = Origin(self.source, self.path, offset, length, sha256, where)
        return self.in_image.cite(origin) if self.in_image else origin

    def named(self, where: str = "the file's name") -> Origin:
        """Cite the file's name or time."""
        return self.span(None, None, where)

    def damage(self, message: str, origin: Origin | None = None) -> Problem:
        return Problem(ProblemKind.DAMAGE, origin or self.named("the whole file"), message)

    def gap(self, message: str, advice: str = "") -> Problem:
        return Problem(ProblemKind.GAP, self.named("the whole file"), message, advice)


class Absent(Struct, frozen=True):
    """A file that existed but is not to be had: skipped by the collector, a link, or unreadable.

    It can be a folder, and then stands for all below it; with an empty name, for anything in the area.
    """

    area: str
    name: str
    path: str
    reason: str


class Home(Struct):
    """One user's artefacts, at one time. Nothing is joined across homes."""

    source: int
    path: str
    """Below the source; empty when the source is the home or lies inside it."""
    user: str | None = None
    host: str | None = None
    system: str | None = None
    """`Windows`, `macOS` or `Linux`, as the layout suggests."""
    label: str = ""
    """Such as "shadow copy VSS1"."""
    collected: datetime | None = None
    """When the collector ran, if its records say."""
    files: list[EvidenceFile] = field(default_factory=list)
    folders: dict[tuple[str, str], str] = field(default_factory=dict)
    """The path of each folder down to three levels below an area's own (whose name is empty), empty ones too."""
    absent: list[Absent] = field(default_factory=list)
    binned: dict[str, BinRecord] = field(default_factory=dict)
    """By its path, each file or folder of this home that is now in a Recycle Bin or a Trash."""
    gone_from_bin: list[tuple[str, str, BinRecord]] = field(default_factory=list)
    """The area and the name of each that a bin records, and no longer holds."""
    deleted_entries: set[str] = field(default_factory=set)
    """The paths of its files of which a disk image has only the name."""
    folder_times: dict[str, datetime] = field(default_factory=dict)
    """By path, when a disk image's file system last changed each of its folders."""
    copy_of: str | None = None
    """For a home in a disk image's shadow copy, its path on the live volume."""
    in_shadow_copy: bool = False
    """Also in one that a collector read."""
    shadow_time: datetime | None = None
    unowned: bool = False
    """It is no home, but has the carved files whose owner is not known."""

    def matching(self, area: str, pattern: str) -> Iterator[EvidenceFile]:
        """The files whose whole name matches."""
        match = re.compile(pattern).fullmatch
        return (file for file in self.files if file.area == area and match(file.name))
