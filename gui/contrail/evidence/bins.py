"""Lists what is in a Recycle Bin or a Trash, and works out where each item was before."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, timedelta

from contrail.evidence.areas import HOME_FOLDERS
from contrail.evidence.bin_items import BinItem
from contrail.evidence.collectors.collection import Names, Parts, split_path
from contrail.evidence.disk import FileKind
from contrail.evidence.files import RECORDS, EvidenceFile
from contrail.evidence.tree import MAX_DEPTH, Absence, FileNode, printable
from contrail.formats import bin_records
from contrail.formats.bin_records import BinEntry
from contrail.model.bins import Bin, BinRecord
from contrail.model.origin import Origin
from contrail.model.values import UUID

MAX_RECORD = 2**17
MAX_DS_STORE = 2**22
_AHEAD, _BEHIND = timedelta(hours=14), timedelta(hours=12)
"""How far a zone can be from UTC."""
_RECYCLE_BIN = re.compile(r"/\$recycle\.bin(?:/[^/$][^/]*)?$")
_XDG_TRASH = re.compile(r"/(?:(?:\.local/share/)?trash|\.trash[-/]\d+)$")
_MAC_TRASH = re.compile(r"/(?:\.trash|\.trashes/\d+)$")
_BIN_FOLDER = re.compile(r"(?:^|/)(?:\$recycle\.bin|trash|(?:\.|%2e)trash(?:es|-\d+)?)/")
MAY_BE_A_CHAT = re.compile(rf"(?i)(?:\.jsonl?|\.db|(?:^|/)(?:\$r\w{{6}}|{UUID}))$")
"""The names of the files that are tried by their content, if no record says where they were."""
_TELLING = re.compile(r"/\$i[^/]*$|(?:\.trashinfo|ds_store|/workspace\.yaml)$")


def is_named_as_bin(parts: Parts) -> bool:
    """A quick test, which `BinFolder` confirms."""
    return any(name.lower().startswith(("$recycle.bin", "trash", ".trash")) for name in parts[-2:])


def tells_of_a_bin(path: str) -> bool:
    """Whether the file at this lower-case path may be read to learn what an item of a bin is."""
    return bool(_BIN_FOLDER.search(path) and (_TELLING.search(path) or MAY_BE_A_CHAT.search(path)))


class BinFolder:
    """`parts` are the folder's own, and the first `outside` of them are not below the source."""

    def __init__(self, parts: Parts, outside: int, names: Names, source: int) -> None:
        self._parts, self._outside, self._names, self._source = parts, outside, names, source
        self.taken: set[str] = set()
        """The children that belong to the bin. Any other is searched as usual."""
        self.items: Iterator[BinItem] = iter(())
        tail = "/" + "/".join(parts[-3:]).lower()
        if match := _RECYCLE_BIN.search(tail):
            self.taken, self.items = {name for name in names if name.startswith(("$i", "$r"))}, self._recycled()
        elif (match := _XDG_TRASH.search(tail)) and ("info" in names or (match[0] != "/trash" and "files" in names)):
            self.taken, self.items = {"files", "info"}, self._trashed()
        elif (match := _MAC_TRASH.search(tail)) and not any(name.isdecimal() for name in names):
            self.taken, self.items = set(names), self._in_mac_trash()
        self._holder = len(parts) - match[0].count("/") if match else 0
        """How many parts lead to the volume or the home that has the bin."""

    def _recycled(self) -> Iterator[BinItem]:
        for key in sorted({name[2:] for name in self.taken}):
            file, data = self._read(self._names.get(f"$i{key}"), MAX_RECORD)
            yield from self._item(Bin.RECYCLE_BIN, self._names.get(f"$r{key}"), file, data, bin_records.recycled(data))

    def _trashed(self) -> Iterator[BinItem]:
        files, infos = (_children(self._names.get(name)) for name in ("files", "info"))
        for key in sorted(files.keys() | {name.removesuffix(".trashinfo") for name in infos}):
            file, data = self._read(infos.get(f"{key}.trashinfo"), MAX_RECORD)
            yield from self._item(Bin.TRASH, files.get(key), file, data, bin_records.trashed(data))

    def _in_mac_trash(self) -> Iterator[BinItem]:
        file, data = self._read(self._names.get(".ds_store"), MAX_DS_STORE)
        entries = bin_records.put_back(data)
        for name, node in self._names.items():
            if name != ".ds_store":
                entry = entries.get(node.name)
                yield from self._item(Bin.TRASH, node, file if entry else None, data, entry)

    def _read(self, node: FileNode | None, limit: int) -> tuple[EvidenceFile | None, bytes]:
        if node is None or node.kind is not FileKind.FILE:
            return None, b""
        try:
            with node.open() as stream:
                data = stream.read(limit)
            return node.as_file(self._source, RECORDS, node.name, "", node.measure()), data
        except OSError:  # The item is then known by its content.
            return None, b""

    def _item(
        self, bin_: Bin, node: FileNode | None, file: EvidenceFile | None, data: bytes, entry: BinEntry | None
    ) -> Iterator[BinItem]:
        names = _names_in(entry.path, bin_) if entry else ()
        if file and entry and names:
            record = _record(
                bin_, file.origin(entry.start, data[entry.start : entry.end], f"the {bin_}’s record"), entry
            )
            above, former = self._place(names, absolute=bin_ is Bin.RECYCLE_BIN or entry.path.startswith("/"))
            yield BinItem(node or _gone(file, record), record, file, above, former, gone=node is None)
        elif node:
            origin = Origin(self._source, node.path, None, None, None, f"its place in the {bin_}")
            yield BinItem(
                node, BinRecord(bin_, origin), file, self._above(self._own_home() or self._holder), (node.name,)
            )

    def _place(self, names: Parts, *, absolute: bool) -> tuple[int, Parts]:
        """A volume's bin gives paths on that volume. The evidence may hold a home without the folders above it."""
        own = self._own_home()
        if not (own and absolute):
            return self._above(self._holder), names
        theirs = _home_in(names) or int(names[0] == "root" and len(names) > 1)
        among_homes = own >= 2 and self._parts[own - 2].lower() in HOME_FOLDERS
        if theirs and names[theirs - 1].lower() != self._parts[own - 1].lower() and own > self._outside:
            if among_homes and theirs > 1:
                return self._above(own - 1), names[theirs - 1 :]
            if self._parts[own - 1] == "root":
                return self._above(own - 1), names
        return self._above(own), names[theirs:] or names[-1:]

    def _own_home(self) -> int:
        """How many parts lead to the home that holds the bin, if it is below the source and is a home's bin."""
        tail = "/".join(self._parts[self._holder :]).lower()
        end = _home_in(self._parts[: self._holder], last=True) if tail.endswith("trash") else 0
        if end < self._outside or self._holder - end > 3:  # A snap keeps a Trash three folders below the home.
            end = self._holder if tail in (".trash", ".local/share/trash") else 0
        return end if end >= self._outside else 0

    def _above(self, end: int) -> int:
        return len(self._parts) - max(end, self._outside)


def _children(folder: FileNode | None) -> dict[str, FileNode]:
    return {node.name: node for node in folder.children()} if folder and folder.kind is FileKind.FOLDER else {}


def _names_in(path: str, bin_: Bin) -> Parts:
    """Without the drive, and without macOS's name for the volume that holds `Users`."""
    if bin_ is Bin.RECYCLE_BIN:
        names = split_path(path)[1:]
    else:
        names = split_path("/" + printable(path).removeprefix("/System/Volumes/Data/"))
    return () if len(names) > MAX_DEPTH or ".." in names else tuple(names)


def _home_in(names: Sequence[str], *, last: bool = False) -> int:
    """How many of the names lead to a home: the first or the last of them, or 0 if there is none."""
    ends = [end for end in range(2, len(names) + 1) if names[end - 2].lower() in HOME_FOLDERS]
    return ends[-last] if ends else 0


def _record(bin_: Bin, origin: Origin, entry: BinEntry) -> BinRecord:
    path, time = printable(entry.path), entry.time
    if time is None:
        return BinRecord(bin_, origin, path)
    if time.tzinfo:
        return BinRecord(bin_, origin, path, time.astimezone(UTC), time.astimezone(UTC))
    as_utc = time.replace(tzinfo=UTC)
    return BinRecord(bin_, origin, path, as_utc - _AHEAD, as_utc + _BEHIND, time.isoformat(" ", "seconds"))


def _gone(file: EvidenceFile, record: BinRecord) -> FileNode:
    node = FileNode(file.name, file.path, FileKind.MISSING)
    reason = f"records that {record.original_path} was moved to the {record.bin}, where the evidence no longer has it"
    node.absence = Absence(
        reason, "It was erased or restored, or only the bin’s records were collected.", record.origin
    )
    return node
