"""Decodes an image's container, known by its content, into the disk that it holds. It runs in the worker."""

import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID

import pyvhdi
import pyvmdk
from msgspec import Struct, field

from contrail.evidence.images import stand_ins, streams, vhd
from contrail.evidence.images.ewf import Ewf
from contrail.evidence.images.qcow import Qcow
from contrail.evidence.images.segments import ImageFolder, last_part
from contrail.evidence.images.streams import SECTOR, ByteStream
from contrail.evidence.images.worker import LIBRARY_ERRORS, refused

MAX_PARENTS = 32
_MAX_FAULTS = 20
_QCOW = b"QFI\xfb"
_VHDX_TABLE = UUID("2dc27766-f623-4200-9d64-115e9bfd4a08").bytes_le
_VHDX_METADATA = UUID("8b7ca206-4790-4b9a-b8fe-575f050f886e").bytes_le
_VHDX_SIZES = (
    UUID("caa16737-fa36-4d43-b3b6-33f0aa44e76b").bytes_le,
    UUID("8141bf1d-a96f-4709-ba47-f233a8faab5f").bytes_le,
)
_BESIDE = "Only files in the image's own folder are opened."


class Container(Struct):
    kind: str = "raw"
    size: int = 0
    details: list[tuple[str, str]] = field(default_factory=list)
    stored_hashes: dict[str, str] = field(default_factory=dict)
    """By hashlib's name for the algorithm."""
    faults: list[str] = field(default_factory=list)
    """Sentences that name what is missing."""
    stored: list[tuple[int, int]] | None = None
    """If it is known, where the disk has anything but zeros."""


class _Opened(NamedTuple):
    disk: ByteStream
    handle: Any = None
    """What a child of its format takes as its parent."""


class _TooManyParentsError(Exception):
    """It is no fault of one parent's."""


def decode(stream: ByteStream, name: str, folder: ImageFolder) -> tuple[ByteStream, Container]:
    opener = _Opener(folder)
    found = opener.found
    try:
        disk = opener.disk(stream, name)
    except _TooManyParentsError:
        raise refused(f"it has more than {MAX_PARENTS} parent disks, or is its own") from None
    except (*LIBRARY_ERRORS, struct.error) as error:
        damaged = " ".join([f"its {found.kind} structures are damaged or cut short.", *found.faults[:3]])
        raise refused(getattr(error, "strerror", None) or damaged.rstrip(".")) from error
    if opener.lacking:
        disk = stand_ins.without_marks(disk, f"that part of the disk is in {' or '.join(opener.lacking[:3])}")
    found.size = disk.size
    found.faults[_MAX_FAULTS:] = ["More of its files are missing or cut short."] * (len(found.faults) > _MAX_FAULTS)
    return disk, found


class _Opener:
    def __init__(self, folder: ImageFolder) -> None:
        self.found, self._folder, self._parents = Container(), folder, 0
        self.lacking: list[str] = []
        """The files that have stand-ins."""

    def disk(self, stream: ByteStream, name: str) -> ByteStream:
        head, found = stream.read_at(0, SECTOR), self.found
        if head.startswith((b"EVF\t", b"EVF2")):
            found.kind = "E01"
            ewf = Ewf(stream, name, self._folder)
            found.details, found.stored_hashes, found.faults = ewf.details, ewf.stored_hashes, ewf.faults
            return ewf.disk
        if head.startswith(b"vhdxfile"):
            found.kind = "VHDX"
            disk = self._vhdx(stream, name).disk
            with suppress(*LIBRARY_ERRORS, KeyError, struct.error):
                found.stored = None if self._parents else _stored_blocks(stream, disk.size)
            return disk
        if head.startswith((b"KDMV", b"COWD", b"# Disk DescriptorFile")):
            found.kind = "VMDK"
            return self._vmdk(stream, name).disk
        if head.startswith(_QCOW):
            found.kind = "QCOW2"
            return self._qcow(stream, name).disk
        if head.startswith(vhd.COOKIE) or vhd.has_footer(stream):
            found.kind = "VHD"
            return self._vhd(stream, name).disk
        return self._raw(stream, name)

    def _raw(self, stream: ByteStream, name: str) -> ByteStream:
        names = self._folder.raw_segments(name)
        if len(names) == 1:
            return stream
        self.found.kind = "split raw"
        self.found.details.append(("Segments", str(len(names))))
        parts = [(location := self._folder.find(one)) and streams.of_file(location) for one in names]
        usual = max(part.size for part in parts if part)
        for number, (one, part) in enumerate(zip(names, parts, strict=True)):
            if not part:
                self.found.faults.append(f"The segment {one} is missing. It is taken to be as long as the others.")
            elif part.size < usual and number < len(names) - 1:
                self.found.faults.append(f"The segment {one} is shorter than the others, and is taken to be cut.")
                parts[number] = streams.joined([part, streams.missing(usual - part.size)])
        return streams.joined([part or streams.missing(usual) for part in parts])

    def _vhd(self, stream: ByteStream, name: str) -> _Opened:
        handle = vhd.Vhd(stream)
        if not vhd.has_footer(stream):
            self.found.faults.append(f"The file {name} is cut short.")
        if handle.parent_name is not None and not self._parent(handle, handle.parent_name, self._vhd):
            handle.set_stand_in(stand_ins.marked(handle.size))
        return _Opened(ByteStream(handle.read_at, handle.size), handle)

    def _vhdx(self, stream: ByteStream, name: str) -> _Opened:
        handle = pyvhdi.file()
        handle.open_file_object(stream)
        size, parent = handle.get_media_size(), None
        if handle.get_disk_type() == pyvhdi.disk_types.DIFFERENTIAL:
            parent = self._parent(handle, handle.get_parent_filename(), self._vhdx)
            parent = parent or _attached(handle, self._vhdx(stand_ins.vhd(size, handle.get_parent_identifier()), ""))
        return _Opened(streams.of_library(handle, size, parent), handle)

    def _qcow(self, stream: ByteStream, name: str) -> _Opened:
        """A parent can be raw."""
        if stream.read_at(0, 4) != _QCOW:
            return _Opened(stream, stream)
        handle = Qcow(stream)
        if handle.parent_name and not self._parent(handle, handle.parent_name, self._qcow):
            handle.set_parent(stand_ins.marked(handle.size))
        disk = ByteStream(handle.read_at, handle.size)
        return _Opened(disk, disk)

    def _vmdk(self, stream: ByteStream, name: str, files: list[ByteStream] | None = None) -> _Opened:
        handle = pyvmdk.handle()
        handle.open_file_object(stream)
        extents = list(handle.extent_descriptors)
        if not extents:
            raise refused("it is one extent of a VMDK image. Open the descriptor, the small .vmdk file beside it")
        whole = len(extents) == 1 and stream.read_at(0, 4) == b"KDMV"  # It may have been renamed.
        files = files or ([stream] if whole else [self._extent(extent) for extent in extents])
        handle.open_extent_data_files_as_file_objects(files)
        size, parent = handle.get_media_size(), None
        if (path := handle.get_parent_filename()) and not (parent := self._parent(handle, path, self._vmdk)):
            descriptor = stand_ins.vmdk_descriptor(size, handle.get_parent_content_identifier())
            parent = _attached(handle, self._vmdk(descriptor, "", [stand_ins.marked(size)]))
        return _Opened(streams.of_library(handle, size, files, parent), handle)

    def _extent(self, extent: Any) -> ByteStream:
        if location := self._folder.find(extent.filename or ""):
            return streams.of_file(location)
        self._lack("extent", last_part(extent.filename or ""), "is missing", _BESIDE)
        if extent.type == pyvmdk.extent_types.SPARSE:
            return stand_ins.sparse_extent(extent.size)
        return stand_ins.marked(extent.offset + extent.size)

    def _parent(self, child: Any, path: str | None, opener: Callable[[ByteStream, str], _Opened]) -> _Opened | None:
        """Give a child its parent, or say why not."""
        name = last_part(path or "") or "(not named)"
        self.found.details.append(("Parent disk", name))
        self._parents += 1
        if self._parents > MAX_PARENTS:
            raise _TooManyParentsError
        if not (location := self._folder.find(name)):
            self._lack("parent disk", name, "is missing", _BESIDE)
            return None
        try:
            return _attached(child, opener(streams.of_file(location), name))
        except (*LIBRARY_ERRORS, struct.error) as error:
            why = getattr(error, "strerror", None) or "damaged, of another format, or not this one's parent"
            self._lack("parent disk", name, f"cannot be used ({why})")
            return None

    def _lack(self, what: str, name: str, fault: str, advice: str = "") -> None:
        self.lacking.append(f"the {what} {name}, which {fault}")
        self.found.faults.append(f"The {what} {name} {fault}, so only the rest of the disk is read. {advice}".strip())


def _attached(child: Any, parent: _Opened) -> _Opened:
    child.set_parent(parent.handle)
    return parent


def _stored_blocks(vhdx: ByteStream, size: int) -> list[tuple[int, int]]:
    """By the block allocation table ([MS-VHDX] 2.2.3, 2.5 and 2.6), which libvhdi does not show."""
    regions = dict(struct.iter_unpack("<16sQ8x", vhdx.read_at(192 * 1024 + 16, 32 * 64)))
    table, metadata = regions[_VHDX_TABLE], regions[_VHDX_METADATA]
    items = dict(struct.iter_unpack("<16sI12x", vhdx.read_at(metadata + 32, 32 * 64)))
    block, sector = (int.from_bytes(vhdx.read_at(metadata + items[guid], 4), "little") for guid in _VHDX_SIZES)
    if not 2**20 <= block <= 2**28 or sector not in (512, 4096) or size > block * 2**24:
        raise ValueError
    blocks, ratio = -(-size // block), 2**23 * sector // block
    states = vhdx.read_at(table, 8 * (blocks + blocks // ratio))[::8].ljust(blocks + blocks // ratio, b"\xff")
    return [(at * block, (at + 1) * block) for at in range(blocks) if states[at + at // ratio] & 7 > 3]
