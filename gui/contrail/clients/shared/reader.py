"""What a reader is: a way to pick its files out of a home, and a way to read them."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct, field

from contrail.clients.shared.areas import Area
from contrail.clients.shared.carved import CarvedMarks
from contrail.clients.shared.events import Event, Events
from contrail.evidence.files import EvidenceFile, Home
from contrail.model.origin import Problem
from contrail.model.records import Credential, Trace, Transcript
from contrail.scratch import IN_MEMORY, Scratch

Record = Trace | Event | Events | Transcript | Credential | Problem | CarvedMarks
_SIDECARS = ("-wal", "-journal", "-shm")


class Artefact(Struct):
    """One unit of work: a file, and the files that are read with it, by their names."""

    file: EvidenceFile
    companions: dict[str, EvidenceFile] = field(default_factory=dict)
    scratch: Scratch = IN_MEMORY
    """For whatever its reader must keep of each record."""

    @property
    def database(self) -> str:
        """The name of the SQLite file. Where only its write-ahead log is left, that is `file`."""
        return self.file.name.removesuffix("-wal")

    def sidecar(self, suffix: str) -> EvidenceFile | None:
        return self.companions.get(self.file.name + suffix)


Claim = Callable[[Home], Iterable[Artefact]]


class Reader(Struct, frozen=True):
    """Gives one kind of artefact meaning. It never joins, masks or stores."""

    label: str
    """Unique. Shown in the coverage table and the Files pane."""
    claim: Claim
    """Looks at names only."""
    read: Callable[[Artefact], Iterator[Record]]
    advice: str = ""
    """What to collect when the artefact is absent. A reader without advice is listed only when it found something."""
    takes_the_rest: bool = False
    """It is offered only the files that no other reader claimed."""
    repair: Callable[[EvidenceFile], Iterator[bytes]] | None = None
    """Gives the records of a copy of a damaged file that its client could read again."""


class TranscriptPlace(Struct, frozen=True, kw_only=True):
    """Where a client keeps transcripts, as patterns for whole names in an area.

    A transcript counts as gone only if such a folder was collected, and nothing that could hold it was left out.
    """

    area: str
    folder: str
    parents: str = ""
    """The folders above that one. The empty name is the area's own."""
    file: str = "(?!)"
    """A transcript, or a folder that holds one. Its group is the session's id."""
    session_folder: str = "(?!)"
    """A folder that shows by itself that a session exists. Its group is the session's id."""


def each(area: str, pattern: str) -> Claim:
    """Every matching file, on its own."""
    return lambda home: (Artefact(file) for file in home.matching(area, pattern))


def databases(area: str, pattern: str) -> Claim:
    """Every matching SQLite file, with its write-ahead log and journal, and every such log whose file is missing."""
    match = re.compile(pattern).fullmatch

    def claim(home: Home) -> Iterator[Artefact]:
        sidecars = {
            (file.root, file.name): file for file in home.files if file.area == area and file.name.endswith(_SIDECARS)
        }
        for file in home.matching(area, pattern):
            if not file.name.endswith(_SIDECARS):
                found = (sidecars.pop((file.root, file.name + suffix), None) for suffix in ("-wal", "-journal"))
                yield Artefact(file, {sidecar.name: sidecar for sidecar in found if sidecar})
        for file in sidecars.values():
            if file.name.endswith("-wal") and match(file.name.removesuffix("-wal")):
                yield Artefact(file)

    return claim


def copies_of(stem: str) -> Claim:
    """What may be renamed copies of `<stem>.db`, such as `data.db.old` and `data - Copy.db`."""
    return databases(Area.COPILOT, rf"(?i){stem}(\.db[^/]+|[^a-z/][^/]*\.db)(?<!lock)")
