"""One view of The Sleuth Kit's file systems, of APFS and of HFS+. It runs in the worker."""

import re
import stat
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pyfsapfs
import pyfshfs
import pytsk3
from msgspec import Struct

from contrail.evidence.disk import FileKind
from contrail.evidence.images.streams import ByteStream, of_library
from contrail.evidence.images.worker import LIBRARY_ERRORS, refused

Run = tuple[int, int, int]
"""The offset in a file, the length, and the offset in the volume."""
_NTFS_DATA, _REPARSE_POINT = 128, 192
_FROM_1904_TO_1970 = 2_082_844_800
_LINK_TAGS = (0xA0000003, 0xA000000C, 0xA000001D)
_STORED_ELSEWHERE = (0x80000007, 0x80000013, 0x80000017)
_NOT_ON_DISK = pytsk3.TSK_FS_ATTR_RUN_FLAG_FILLER | pytsk3.TSK_FS_ATTR_RUN_FLAG_SPARSE
_CONTENT = (pytsk3.TSK_FS_ATTR_TYPE_DEFAULT, _NTFS_DATA)
_KINDS = {
    pytsk3.TSK_FS_META_TYPE_REG: FileKind.FILE,
    pytsk3.TSK_FS_META_TYPE_DIR: FileKind.FOLDER,
    pytsk3.TSK_FS_META_TYPE_LNK: FileKind.LINK,
}
_MODES = {stat.S_IFREG: FileKind.FILE, stat.S_IFDIR: FileKind.FOLDER, stat.S_IFLNK: FileKind.LINK}
_NAMES = {
    pytsk3.TSK_FS_TYPE_NTFS: ("NTFS", "MFT record"),
    pytsk3.TSK_FS_TYPE_EXT2: ("ext2", "inode"),
    pytsk3.TSK_FS_TYPE_EXT3: ("ext3", "inode"),
    pytsk3.TSK_FS_TYPE_EXT4: ("ext4", "inode"),
    pytsk3.TSK_FS_TYPE_FAT12: ("FAT12", "directory entry"),
    pytsk3.TSK_FS_TYPE_FAT16: ("FAT16", "directory entry"),
    pytsk3.TSK_FS_TYPE_FAT32: ("FAT32", "directory entry"),
    pytsk3.TSK_FS_TYPE_EXFAT: ("exFAT", "directory entry"),
}


class DirectoryEntry(Struct, frozen=True, array_like=True, gc=False):
    name: str
    kind: FileKind
    record: int
    size: int = 0
    modified: int = 0
    """In nanoseconds since 1970, or 0."""
    created: int = 0


class FileSystemInfo(Struct, frozen=True):
    name: str
    record_name: str
    """What it calls the record of a file."""
    root: int
    cluster: int
    """Files are divided only at multiples of this."""
    first_cluster: int = 0
    """Its offset in the volume."""


class Allocation(Struct, frozen=True):
    """The clusters that one file has or, if it is deleted, had."""

    path: str
    record: int
    size: int
    runs: list[Run]
    deleted: bool
    resident: bytes = b""
    """The content of a deleted file that lies in its NTFS record."""


class _Image(pytsk3.Img_Info):  # type: ignore[misc]
    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        super().__init__(url="", type=pytsk3.TSK_IMG_TYPE_EXTERNAL)

    def close(self) -> None:
        """The stream outlives it."""

    def read(self, offset: int, size: int) -> bytes:
        return self._stream.read_at(offset, size)

    def get_size(self) -> int:
        return self._stream.size


def _for_probing(stream: ByteStream) -> _Image:
    """With zeros for what is unreadable: every format is looked for, also in what a cut image lacks."""

    def read_at(offset: int, length: int) -> bytes:
        try:
            return stream.read_at(offset, length)
        except LIBRARY_ERRORS:
            return bytes(length)

    return _Image(ByteStream(read_at, stream.size))


def partitions(stream: ByteStream) -> list[tuple[int, int]]:
    """The offset and size of each. Raises OSError if there is no table."""
    image = _for_probing(stream)
    table = pytsk3.Volume_Info(image)
    sector = table.info.block_size
    return [(part.start * sector, part.len * sector) for part in table if part.flags == pytsk3.TSK_VS_PART_FLAG_ALLOC]


class SleuthKitFiles:
    def __init__(self, stream: ByteStream) -> None:
        lenient, self._image = _for_probing(stream), _Image(stream)
        probed = pytsk3.FS_Info(lenient)
        self._system = pytsk3.FS_Info(self._image, type=probed.info.ftype)
        about = self._system.info
        name, record_name = _NAMES.get(int(about.ftype), ("file system", "record"))
        clusters = _fat_clusters(stream.read_at(0, 512), name) if "FAT" in name else (about.block_size, 0)
        self.info = FileSystemInfo(name, record_name, about.root_inum, *clusters)
        self._is_ntfs = name == "NTFS"

    def entries(self, folder: int) -> list[DirectoryEntry]:
        listed = []
        for name, file, deleted in self._listed(folder):
            if deleted:
                continue
            if (meta := file.info.meta) is None:  # Its record cannot be read, which opening it will report.
                is_folder = file.info.name.type == pytsk3.TSK_FS_NAME_TYPE_DIR
                kind = FileKind.FOLDER if is_folder else FileKind.FILE
                listed.append(DirectoryEntry(name, kind, file.info.name.meta_addr))
            elif (kind := _KINDS.get(int(meta.type), FileKind.SPECIAL)) is not FileKind.SPECIAL or name[0] != "$":
                if self._is_ntfs and kind is FileKind.FOLDER and _reparse_tag(file) in _LINK_TAGS:
                    kind = FileKind.LINK
                modified, created = meta.mtime * 10**9 + meta.mtime_nano, meta.crtime * 10**9 + meta.crtime_nano
                listed.append(DirectoryEntry(name, kind, meta.addr, meta.size, modified, created))
        return listed

    def target(self, record: int) -> str:
        link = self._system.open_meta(record).info.meta.link
        return link.decode(errors="replace") if isinstance(link, bytes) else link or ""

    def content(self, record: int) -> ByteStream:
        file = self._system.open_meta(record)
        if self._is_ntfs:
            if (tag := _reparse_tag(file)) in _LINK_TAGS:
                raise refused("it is a link, which is never followed")
            if tag in _STORED_ELSEWHERE:
                raise refused("Windows keeps it compacted or deduplicated")
            if (data := _content(file)) and int(data.info.flags) & pytsk3.TSK_FS_ATTR_ENC:
                raise refused("it is encrypted with EFS")
        return ByteStream(file.read_random, file.info.meta.size)

    def runs(self, record: int) -> list[Run]:
        file = self._system.open_meta(record)
        if (data := _content(file)) is None or int(data.info.flags) & pytsk3.TSK_FS_ATTR_COMP:
            return []
        if int(data.info.flags) & pytsk3.TSK_FS_ATTR_RES:
            return self._resident(record, file) if self._is_ntfs else []
        return self._runs(data)

    def allocations(self) -> Iterator[Allocation | None]:
        """Every file's, with None for each folder. Raises OSError at the end if a folder could not be read."""
        about = self._system.info
        if about.journ_inum and not self._is_ntfs:
            yield from self._allocated("the journal", self._system.open_meta(about.journ_inum), deleted=False)
        for found in self._walk():
            yield from self._allocated(found[0], found[1], deleted=found[2]) if found else [None]

    def deleted_files(self, wanted: re.Pattern[str]) -> Iterator[Allocation | None]:
        """Those whose paths match, with None for each folder."""
        for found in self._walk():
            if not found:
                yield None
            elif found[2] and wanted.search(found[0]):
                yield self._as_it_was(found[0], found[1])

    def _as_it_was(self, path: str, file: Any) -> Allocation:
        """Without runs if its record no longer gives any, as on ext4."""
        record, size = file.info.meta.addr, file.info.meta.size
        with suppress(*LIBRARY_ERRORS):
            if size and (data := _content(file)):
                resident = file.read_random(0, size) if int(data.info.flags) & pytsk3.TSK_FS_ATTR_RES else b""
                return Allocation(path, record, size, self.runs(record), deleted=True, resident=resident)
        return Allocation(path, record, size, [], deleted=True)

    def _walk(self) -> Iterator[tuple[str, Any, bool] | None]:
        """Each file's path, the file, and whether it is deleted."""
        about, whole = self._system.info, True
        pending, seen = [("", about.root_inum, False)], {about.root_inum}
        while pending:
            path, folder, gone = pending.pop()
            yield None
            try:
                for name, file, deleted in self._listed(folder):
                    if (file := self._with_record(file, deleted or gone)) is None:
                        whole &= deleted or gone
                        continue
                    meta = file.info.meta
                    is_orphans = self._is_ntfs and meta.type == pytsk3.TSK_FS_META_TYPE_VIRT_DIR
                    if (meta.type == pytsk3.TSK_FS_META_TYPE_DIR or is_orphans) and meta.addr not in seen:
                        seen.add(meta.addr)
                        pending.append((f"{path}/{name}", meta.addr, deleted or gone or is_orphans))
                    elif meta.type == pytsk3.TSK_FS_META_TYPE_REG:
                        yield f"{path}/{name}", file, deleted or gone
            except OSError:
                whole &= gone
        if not whole:
            raise refused("a folder cannot be read")

    def _with_record(self, file: Any, deleted: bool) -> Any:
        """None if the entry is deleted, and its record lost or now another file's."""
        try:
            file = file if file.info.meta else self._system.open_meta(file.info.name.meta_addr)
        except OSError:
            return None
        return None if deleted and int(file.info.meta.flags) & pytsk3.TSK_FS_META_FLAG_ALLOC else file

    def _allocated(self, path: str, file: Any, *, deleted: bool) -> Iterator[Allocation]:
        for attribute in file:
            if int(attribute.info.flags) & pytsk3.TSK_FS_ATTR_NONRES and int(attribute.info.type) in _CONTENT:
                yield Allocation(path, file.info.meta.addr, attribute.info.size, self._runs(attribute), deleted)

    def _listed(self, folder: int) -> Iterator[tuple[str, Any, bool]]:
        for file in self._system.open_dir(inode=folder):
            entry = file.info.name
            if entry.name not in (b".", b"..", b"", None):
                deleted = not int(entry.flags) & pytsk3.TSK_FS_NAME_FLAG_ALLOC
                yield entry.name.decode(errors="surrogateescape"), file, deleted

    def _runs(self, attribute: Any) -> list[Run]:
        unit = self._system.info.block_size
        stored = (run for run in attribute if not int(run.flags) & _NOT_ON_DISK)
        return sorted((run.offset * unit, run.len * unit, run.addr * unit) for run in stored)

    def _resident(self, record: int, file: Any) -> list[Run]:
        """A small NTFS file lies in its record, where only the last two bytes of each sector differ from it."""
        size, table = file.info.meta.size, self._system.open_meta(0)
        length = int.from_bytes(table.read_random(28, 4), "little")
        if not size or not 0 < length <= 4096:
            return []
        stored = bytearray(table.read_random(record * length, length))
        fixups = int.from_bytes(stored[4:6], "little")
        for sector in range(1, length // 512 + 1):
            stored[sector * 512 - 2 : sector * 512] = stored[fixups + sector * 2 : fixups + sector * 2 + 2]
        at = record * length + (inside := stored.rfind(file.read_random(0, size)))
        holding = (run for run in self._table_runs(table) if inside >= 0 and run[0] <= at <= run[0] + run[1] - size)
        return [(0, size, offset + at - start) for start, _, offset in holding]

    def _table_runs(self, table: Any) -> list[Run]:
        return self._runs(data) if (data := _content(table)) else []


def _fat_clusters(boot: bytes, name: str) -> tuple[int, int]:
    """Their size, and where the first begins. The Sleuth Kit counts these volumes in sectors."""
    if name == "exFAT":
        heap, sector_bits, cluster_bits = struct.unpack_from("<I16xBB", boot, 88)
        return 1 << sector_bits + cluster_bits, heap << sector_bits
    sector, cluster, reserved, tables, roots, short, long = struct.unpack_from("<HBHBH3xH12xI", boot, 11)
    return sector * cluster, (reserved + tables * (short or long) - (-32 * roots // sector)) * sector


def _content(file: Any) -> Any:
    unnamed = (None, b"", b"$Data")
    return next((one for one in file if int(one.info.type) in _CONTENT and one.info.name in unnamed), None)


def _reparse_tag(file: Any) -> int | None:
    for attribute in file:
        if int(attribute.info.type) == _REPARSE_POINT:
            return int.from_bytes(file.read_random(0, 4, attribute.info.type, attribute.info.id), "little")
    return None


def apfs_volumes(stream: ByteStream) -> list[tuple[str, bool]]:
    """The name of each volume of a container, and whether it is encrypted."""
    container = pyfsapfs.container()
    container.open_file_object(stream)
    return [(volume.name or "", bool(volume.is_locked())) for volume in container.volumes]


class AppleFiles:
    """The libraries for APFS and HFS+ have the same methods."""

    def __init__(self, volume: Any, name: str, record_name: str, cluster: int) -> None:
        self._entry = lru_cache(16)(volume.get_file_entry_by_identifier)
        self.info = FileSystemInfo(name, record_name, volume.get_root_directory().identifier, cluster)

    def _nanoseconds(self, time: int | None) -> int:
        return time or 0

    def deleted_files(self, wanted: re.Pattern[str]) -> Iterator[Allocation | None]:
        """These file systems keep no entry of a deleted file."""
        return iter(())

    def entries(self, folder: int) -> list[DirectoryEntry]:
        return [
            DirectoryEntry(
                entry.name,
                _MODES.get(stat.S_IFMT(entry.file_mode), FileKind.SPECIAL),
                entry.identifier,
                entry.size,
                self._nanoseconds(entry.get_modification_time_as_integer()),
                self._nanoseconds(entry.get_creation_time_as_integer()),
            )
            for entry in self._entry(folder).sub_file_entries
        ]

    def target(self, record: int) -> str:
        return str(self._entry(record).symbolic_link_target or "")

    def content(self, record: int) -> ByteStream:
        return of_library(self._entry(record), self._entry(record).size)

    def runs(self, record: int) -> list[Run]:
        entry, runs, start = self._entry(record), [], 0
        for offset, size, flags in map(entry.get_extent, range(entry.number_of_extents)):
            if not flags:
                runs.append((start, size, offset))
            start += size
        return runs


class ApfsFiles(AppleFiles):
    def __init__(self, stream: ByteStream, number: int) -> None:
        self._container = pyfsapfs.container()
        self._container.open_file_object(stream)
        super().__init__(self._container.get_volume(number), "APFS", "inode", 4096)

    def allocations(self) -> Iterator[Allocation | None]:
        raise refused("its library gives no deleted entries, and snapshots share its blocks")


class HfsFiles(AppleFiles):
    """The Sleuth Kit refuses a folder that has a record near the end of a catalogue node."""

    SIGNATURES = (b"H+\0\x04", b"HX\0\x05")

    def __init__(self, stream: ByteStream) -> None:
        volume = pyfshfs.volume()
        volume.open_file_object(stream)
        super().__init__(volume, "HFS+", "catalogue node", int.from_bytes(stream.read_at(1064, 4)))

    def _nanoseconds(self, time: int | None) -> int:
        return max((time or 0) - _FROM_1904_TO_1970, 0) * 10**9

    def allocations(self) -> Iterator[Allocation | None]:
        pending, seen = [("", self.info.root)], {self.info.root}
        while pending:
            path, folder = pending.pop()
            yield None
            for one in self.entries(folder):
                if one.kind is FileKind.FOLDER and one.record not in seen:
                    seen.add(one.record)
                    pending.append((f"{path}/{one.name}", one.record))
                elif one.kind is FileKind.FILE:
                    yield Allocation(f"{path}/{one.name}", one.record, one.size, self.runs(one.record), deleted=False)
