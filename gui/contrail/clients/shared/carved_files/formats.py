"""What a client declares of a kind of file, and the carver and the reader that follow from it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from functools import partial

from msgspec import Struct, structs

from contrail.clients.shared.carved import hole
from contrail.clients.shared.carved_files.candidates import Candidate, candidates
from contrail.clients.shared.carved_files.marks import FileMarks, Tie
from contrail.clients.shared.reader import Artefact, Reader, Record, each
from contrail.evidence.carving import CARVED, CarvedFile, Carver, DiskSpace, opens_with
from contrail.evidence.files import EvidenceFile
from contrail.model.origin import Problem

MAX_FILES, MAX_COPIES = 10_000, 32
BINNED = r"\$R\w{6}"
"""The stem of a file's name in the Recycle Bin."""
JSON_STRUCTURE = re.compile(rb'(?<!\\)"')
_END = "The chat may have gone on: the end of its file was not found."
_NAME = re.compile(r"(?s)[^/]+/(\w+)-(\w+)-\d+/(.+)")


class Extent(StrEnum):
    WHOLE = "whole"
    START = "start"


class Checked(Struct, frozen=True):
    """The start of a candidate that fits the format."""

    length: int
    name: str
    """The file's own."""
    folder: str = ""
    """Its folder in the area, for when no entry gives one."""
    sessions: frozenset[str] = frozenset()
    extent: Extent = Extent.WHOLE
    tie: Tie = Tie.NEIGHBOURS
    """Of its later clusters, if no record gives their order."""


Check = Callable[[Candidate], Checked | None]


class CarvedFormat(Struct, frozen=True, kw_only=True):
    folder: str
    """Of its carved files. It also names the carver."""
    area: str
    """A pattern for the name of the folder in which its client keeps it."""
    paths: str
    """A pattern for the end of the path of a deleted entry that is to be tried."""
    opening: re.Pattern[bytes] | None = None
    first_bytes: bytes = b""
    """Those with which a match of `opening` can begin."""
    structure: re.Pattern[bytes] = JSON_STRUCTURE
    """What cannot lie inside one of its texts."""

    def carver(self, check: Callable[[Sequence[EvidenceFile]], Check], *, caveat: str = "") -> Carver:
        """`check` is first given the live files."""
        find = opens_with(self.first_bytes, self.opening) if self.opening else None
        return Carver(self.folder, find, partial(self._rebuild, check), self.paths, caveat)

    def _rebuild(
        self, checker: Callable[[Sequence[EvidenceFile]], Check], space: DiskSpace, files: Sequence[EvidenceFile]
    ) -> Iterator[CarvedFile]:
        check, found = checker(files), list[tuple[Candidate, Checked]]()
        for candidate in candidates(space, self.folder, self.opening):
            if len(found) >= MAX_FILES:
                space.at_limit(f"it has more than {MAX_FILES:,} deleted files for {CARVED}/{self.folder}")
                break
            if checked := check(candidate):
                found.append((candidate, checked))
        copies: Counter[tuple[frozenset[str], str]] = Counter()
        for candidate, checked in sorted(found, key=lambda pair: -pair[1].length):
            copies[same := (checked.sessions, checked.name)] += bool(checked.sessions)
            if copies[same] <= MAX_COPIES:
                yield self._file(candidate, checked)
            elif copies[same] == MAX_COPIES + 1:
                space.at_limit(f"only the {MAX_COPIES} longest copies of {min(checked.sessions)} were read")

    def _file(self, candidate: Candidate, checked: Checked) -> CarvedFile:
        former = (candidate.path or "").rpartition("/")[0].lstrip("/")
        place = f"{former if self._root_of(former + '/') else checked.folder}/{checked.name}".lstrip("/")
        tie = Tie.CONFIRMED if candidate.ordered else checked.tie
        name = f"{self.folder}/{checked.extent}-{tie}-{candidate.start}/{place}"
        file = CarvedFile(name, sessions=set(checked.sessions), former=candidate.path)
        candidate.add_to(file, 0, checked.length, self.structure)
        return file

    def _root_of(self, path: str) -> str:
        return match[0] if (match := re.match(rf"(?is)(?:.*/)?(?:{self.area})(?=/)", path)) else ""

    def reader(self, label: str, store: str, read: Callable[[Artefact], Iterator[Record]]) -> Reader:
        """`read` is given the file under the name that it had, or could have had."""
        return Reader(label, each(CARVED, rf"(?s){self.folder}/.+"), partial(self._read, store, read))

    def restored(self, carved: EvidenceFile) -> tuple[EvidenceFile, Extent, Tie]:
        """The file under the name that it had, or could have had. It has a root only if an entry gave its path."""
        match = _NAME.fullmatch(carved.name)
        assert match
        root = self._root_of(match[3])
        return (
            structs.replace(carved, root=root, name=match[3][len(root) :].lstrip("/")),
            Extent(match[1]),
            Tie(match[2]),
        )

    def _read(self, store: str, read: Callable[[Artefact], Iterator[Record]], artefact: Artefact) -> Iterator[Record]:
        file, extent, tie = self.restored(artefact.file)
        marks = FileMarks(file, store, tie)
        if extent is Extent.START:
            last = file.origin(file.size - 1, marks.read(file.size - 1, file.size), "the last byte that was carved")
            marks.inserted[file.size].append(hole(_END, last, None))
        yield marks
        yield from (
            record for record in read(Artefact(file, scratch=artefact.scratch)) if not isinstance(record, Problem)
        )


def always(check: Check) -> Callable[[Sequence[EvidenceFile]], Check]:
    """For a check that needs no live file."""
    return lambda _: check
