"""What a reader is: a way to pick its files out of a home, and a way to read them."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct, field

from contrail.evidence.files import Area, EvidenceFile, Home
from contrail.model.records import Record

_SIDECARS = ("-wal", "-journal", "-shm")


class Artefact(Struct):
    """One unit of work: a file, and the files that are read with it, by their names."""

    file: EvidenceFile
    companions: dict[str, EvidenceFile] = field(default_factory=dict)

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


def each(area: Area, pattern: str) -> Claim:
    """Every matching file, on its own."""
    return lambda home: (Artefact(file) for file in home.matching(area, pattern))


def databases(area: Area, pattern: str) -> Claim:
    """Every matching SQLite file, with its write-ahead log and journal, and every such log whose file is missing."""
    match = re.compile(pattern).fullmatch

    def claim(home: Home) -> Iterator[Artefact]:
        sidecars = {
            (file.root, file.name): file for file in home.files if file.area is area and file.name.endswith(_SIDECARS)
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
