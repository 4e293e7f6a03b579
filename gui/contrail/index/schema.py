"""What an index holds."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import IntEnum

from msgspec import Raw, Struct, defstruct
from msgspec.msgpack import Decoder

from contrail.evidence.files import EvidenceFile
from contrail.index.shards import Extent
from contrail.model.image_options import DiskCoverage, ScanState
from contrail.model.origin import Origins, Problem, SourceForm, Status
from contrail.model.package import Chapter, ExportedFinding, ExportedMark, PackageInfo
from contrail.model.records import Fact, Text, Trace, WebEntry
from contrail.model.roles import Place
from contrail.model.secrets import NOTHING_BESIDE, Beside, Introducer, Introduction, WordUse
from contrail.model.session import Session
from contrail.model.times import EPOCH, TimeMeaning
from contrail.model.transcript import KINDS, Item
from contrail.secrets import Match

DATABASE = "index.db"
KIND_CODES = {kind: code for code, kind in enumerate(KINDS)}
NO_SESSION = 0
_MICROSECOND = timedelta(microseconds=1)

LISTS = {
    "timeline": "kind, text, meaning, status",
    "actions": "kind, text, outcome, exit_code, decided_by, flags, refusal",
    "changes": "path, change, outcome",
    "records": "topic, kind, text, status, remnant, origin, role",
    "signs": "kind, earlier, words",
    "destinations": "route, name, flagged, named_at, named_by",
}
"""The lists that panes page through, and their own columns. Those serve only to sort and filter; what is shown
comes from the record at `pointer`, so that it can be masked before it is cut."""
COMMON = "home, session, type, position, pointer, time"
COLUMNS = {name: f"{COMMON}, {own}".split(", ") for name, own in LISTS.items()}
TABLES = """
    CREATE TABLE summary (value BLOB);
    CREATE TABLE sessions (key INTEGER PRIMARY KEY, name TEXT, value BLOB);
    CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT, value BLOB);
"""
LIST_TABLES = "".join(f"CREATE TABLE {name} ({', '.join(columns)});" for name, columns in COLUMNS.items())
INDEXES = """
    CREATE INDEX timeline_by_time ON timeline (time);
    CREATE INDEX records_by_pointer ON records (pointer);
    CREATE INDEX records_by_session ON records (session);
"""
RuleFiles = Sequence[tuple[str, str]]
"""The examiner's own secret rules that an index is built with: the name and the text of each file."""
Listed = Item | Fact | WebEntry | Text


class RecordType(IntEnum):
    ITEM = 0
    FACT = 1
    WEB = 2
    TEXT = 3


def micros(moment: datetime | None) -> int | None:
    if moment is None:
        return None
    since = moment - EPOCH  # Dividing this by a microsecond would take twice as long.
    return (since.days * 86_400 + since.seconds) * 1_000_000 + since.microseconds


def from_micros(value: int) -> datetime:
    return EPOCH + value * _MICROSECOND


class StoredSession(Struct, array_like=True):
    key: int
    home: int
    session: Session
    layout: int
    extents: list[Extent]
    """They hold the texts of its items."""

    @property
    def name(self) -> str:
        """To sort and filter by."""
        return self.session.title or self.session.opening[:240] or self.session.id[:8]


class StoredFile(Struct, array_like=True):
    file: EvidenceFile
    sha256: str
    read_by: str
    is_database: bool
    home: int = 0
    repairable: bool = False


class StoredProblem(Struct, array_like=True):
    problem: Problem
    home: int = 0
    reader: str = ""


class StoredHome(Struct):
    path: str
    user: str | None
    host: str | None
    system: str | None
    label: str
    clients: tuple[str, ...] = ()
    in_shadow_copy: bool = False
    copy_of: str | None = None
    """For a home in a disk image's shadow copy, its path on the live volume."""
    copied: datetime | None = None
    """When its shadow copy or its collection was made, if that is recorded."""
    latest: datetime | None = None
    """No deletion in it can be later than this."""
    latest_basis: str = ""
    whole_clients: tuple[str, ...] = ()
    """Those whose folders of transcripts were collected, with nothing known to be left out."""
    unowned: bool = False


class Occurrence(Struct, array_like=True):
    """One copy of a secret. `target` is the type, the position and the pointer of the record that shows it."""

    place: Place
    time: datetime | None
    time_meaning: TimeMeaning
    status: Status
    origins: Origins
    home: int
    session: int
    target: tuple[RecordType, int, int] | None = None
    sent_to_model: bool = False
    outlived_deletion: bool = False
    writer: Introducer | None = None
    """Who or what put it in this record, where that is known."""
    beside: Beside = NOTHING_BESIDE
    use: WordUse | None = None
    """Of a value that could be an ordinary word."""
    filed_as_users: bool = False
    """In a prompt of a store that does not record who wrote it."""


class ExportedSecret(Struct):
    """What an export says of a secret. Without its value, the `Match` has one that no text holds."""

    label: str
    has_value: bool
    false_alarm: bool
    introduction: Introduction
    introduced_by: str


class FoundSecret(Struct):
    match: Match
    places: bytes = b""
    """The packed pointers to its occurrences."""
    ordinary: bool = False
    """The evidence also has it as an ordinary word. Its occurrences are only those where it is a password."""
    exported: ExportedSecret | None = None

    @property
    def pointers(self) -> Sequence[int]:
        return memoryview(self.places).cast("q")


RecordPlace = tuple[int, RecordType, int, int]
"""A record's session, type, position and pointer."""


class StoredPackage(Struct):
    info: PackageInfo
    chapters: list[Chapter]
    findings: list[ExportedFinding] | None
    """None for an export of the first release, which has none."""
    places: list[tuple[str, int | None, list[RecordPlace]]]
    """For each file and offset that those cite, the records that cite it first."""
    marks: list[ExportedMark] = []


class Summary(Struct):
    """Written last: an index without it is incomplete."""

    stamp: str
    """Of the program, the rules, the source's place and its files' sizes and times."""
    path: str
    form: SourceForm
    kind: str
    details: tuple[tuple[str, str], ...]
    indexed: datetime
    synthetic: bool
    files: int
    size: int
    homes: list[StoredHome]
    """Numbered from 1."""
    problems: list[StoredProblem]
    secrets: list[FoundSecret]
    read: list[tuple[int, str, int]]
    """By home and reader, the number of files."""
    readers: dict[str, str]
    """Every reader, with what to collect when it finds nothing."""
    disks: tuple[DiskCoverage, ...] = ()
    locked: bool = False
    package: StoredPackage | None = None
    """Set if the source is a review package or a JSON export. Its files are then only listed."""

    @property
    def scan_pending(self) -> bool:
        """Whether a disk image is still to be scanned or hashed whole."""
        return not self.package and any(disk.state is not ScanState.WHOLE for disk in self.disks)


ITEM = Decoder(Item)
UNCITED: Decoder[Item] = Decoder(defstruct("Item", [("origins", Raw)], bases=(Item,)))
"""Leaves the origins undecoded, which halves the time."""
OCCURRENCE = Decoder(Occurrence)
TRACE: Decoder[Trace] = Decoder(Trace)
LISTED: Decoder[Listed] = Decoder(Listed)
