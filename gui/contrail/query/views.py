"""What the case hands to panes and writers. Every text in these is already masked."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from contrail.model.action import Action
from contrail.model.basis import Basis
from contrail.model.image_options import DiskCoverage, ScanState
from contrail.model.origin import Origins, Problem, SourceForm, Status
from contrail.model.records import Fact, WebEntry
from contrail.model.roles import Place
from contrail.model.secrets import Beside, Introducer
from contrail.model.session import Session, State
from contrail.model.times import TimeMeaning
from contrail.model.transcript import KINDS, Item, ItemKind


class RefKind(StrEnum):
    HOME = "home"
    SESSION = "session"
    ITEM = "item"
    FACT = "fact"
    WEB = "web"
    TEXT = "text"
    SECRET = "secret"
    OCCURRENCE = "sighting"
    """Saved cases hold this value."""
    FILE = "file"
    PROBLEM = "problem"
    ROW = "row"


class Ref(Struct, frozen=True, order=True, gc=False):
    """Names anything that can be selected. It holds until the case is indexed again; tags use anchors."""

    kind: RefKind
    source: int
    id: int
    position: int = -1
    """An item's place in its transcript, an occurrence's among those of its secret, a row's in its database."""

    def item(self, position: int) -> "Ref":
        return Ref(RefKind.ITEM, self.source, self.id, position)

    @property
    def session(self) -> "Ref":
        """The session of an item."""
        return Ref(RefKind.SESSION, self.source, self.id)


class Scope(Struct, frozen=True):
    """The part of a case that a pane shows. The default is all of it."""

    label: str = ""
    home: Ref | None = None
    sessions: frozenset[Ref] | None = None
    every_copy: bool = False
    """Otherwise the whole case has each thing once, however many copies of its home there are."""


WHOLE_CASE = Scope()
EVERY_COPY = Scope(every_copy=True)
Period = tuple[datetime | None, datetime | None]
"""From and to, both included. None is open."""
ALWAYS: Period = (None, None)


class Pane(StrEnum):
    OVERVIEW = "Overview"
    TRANSCRIPT = "Transcript"
    ACTIONS = "Actions"
    SECRETS = "Secrets"
    DELETED = "Deleted"
    WEB = "Web storage"
    TIMELINE = "Timeline"
    DETAILS = "Details"
    FILES = "Files"
    TAGGED = "Tagged"
    SEARCH = "Search"


class Tone(StrEnum):
    """How a row or a finding is coloured. The words always say the same."""

    PLAIN = "plain"
    MUTED = "muted"
    GOOD = "good"
    WARNING = "warning"
    DANGER = "danger"


class CopyView(Struct, frozen=True):
    """Which copy a home is, of one that the case holds several times."""

    name: str
    """Its source and its date."""
    latest: Ref
    number: int
    """From 1, the earliest."""
    total: int

    @property
    def is_latest(self) -> bool:
        return self.number == self.total


class HomeView(Struct, frozen=True):
    ref: Ref
    id: str
    path: str
    user: str | None
    host: str | None
    system: str | None
    label: str
    clients: tuple[str, ...]
    """Such as "Desktop 1.1.29"."""
    copy: CopyView | None = None

    @property
    def account(self) -> str:
        return self._named(self.label * (self.copy is None))

    @property
    def name(self) -> str:
        return self._named(self.copy.name if self.copy else self.label)

    @property
    def copy_name(self) -> str:
        return self.copy.name if self.copy else self.name

    @property
    def is_earlier_copy(self) -> bool:
        return self.copy is not None and not self.copy.is_latest

    def _named(self, label: str) -> str:
        name = self.user or self.path or "Unknown user"
        return f"{name} ({label})" if label else name


class SourceView(Struct, frozen=True):
    id: int
    path: str
    form: SourceForm
    kind: str
    details: tuple[tuple[str, str], ...]
    homes: tuple[HomeView, ...]
    files: int
    size: int
    indexed: datetime
    synthetic: bool
    disks: tuple[DiskCoverage, ...] = ()

    @property
    def partly_scanned(self) -> tuple[DiskCoverage, ...]:
        return tuple(disk for disk in self.disks if disk.state is ScanState.UNSCANNED)


class SessionView(Struct, frozen=True):
    ref: Ref
    home: HomeView
    session: Session
    secrets: int

    @property
    def name(self) -> str:
        """The title, or else the first prompt or the start of the id. It can have several lines."""
        return self.session.title or self.session.opening or self.session.id[:8]


class Outline(Struct, frozen=True):
    """The shape of a transcript, without its text. It is cheap even for a million items."""

    codes: bytes
    """Per position, the index of the item's kind in `KINDS`."""

    def positions(self, hidden: frozenset[ItemKind] = frozenset()) -> list[int]:
        skip = {KINDS.index(kind) for kind in hidden}
        return [position for position, code in enumerate(self.codes) if code not in skip]

    def count(self, kind: ItemKind) -> int:
        return self.codes.count(KINDS.index(kind))


class ItemView(Struct, frozen=True):
    ref: Ref
    number: int | None
    """Prompts and replies are numbered from 1, removed ones too."""
    item: Item
    action: Action | None = None
    shortened: bool = False
    """A text was cut to the limit that the caller gave, and ends by saying so."""
    copy: HomeView | None = None
    """Set where it stands in the transcript of another copy of its session."""
    versions: tuple["ItemView", ...] = ()
    """In an export: the same item in other copies, where those have other words."""


class OtherCopyItem(Struct, frozen=True):
    """An item that the counted copy of its session lacks."""

    ref: Ref
    position: int
    """In the counted copy: of the item that it follows, or that it is a version of. -1 is before the first."""
    is_version: bool


class TextPage(Struct, frozen=True):
    text: str
    number: int
    """From 0."""
    pages: int


class RecordView(Struct, frozen=True):
    ref: Ref
    home: HomeView
    session: Ref | None


class FactView(RecordView, frozen=True):
    fact: Fact


class WebView(RecordView, frozen=True):
    entry: WebEntry


class ProblemView(Struct, frozen=True):
    ref: Ref
    problem: Problem
    repeats: tuple["ProblemView", ...] = ()
    """The same in other copies of its home."""

    @property
    def origins(self) -> Origins:
        return self.problem.origin, *(one.problem.origin for one in self.repeats)


class FileView(Struct, frozen=True):
    ref: Ref
    path: str
    size: int
    sha256: str
    modified: datetime | None
    created: datetime | None
    original_path: str | None
    read_by: str
    is_database: bool
    repairable: bool
    """A damaged event log, of which a repaired copy can be saved."""


class OccurrenceView(Struct, frozen=True):
    """One copy of a secret."""

    ref: Ref
    place: Place
    time: datetime | None
    time_meaning: TimeMeaning
    status: Status
    origins: Origins
    context: str
    home: HomeView
    session: Ref | None
    target: Ref | None
    """Where it shows in the window, if anywhere but the bytes."""
    sent_to_model: bool
    outlived_deletion: bool
    beside: Beside
    counted_as: Ref
    """Itself, or the same place in another copy of its home."""
    repeats: tuple["OccurrenceView", ...] = ()
    """Set by `counted_once`."""


def counted_once(occurrences: Iterable[OccurrenceView]) -> list[OccurrenceView]:
    """A place that several copies of a home have is one, with the origins of each and what any shows of its fate."""
    same: dict[Ref, list[OccurrenceView]] = {}
    for one in occurrences:
        every = same.setdefault(one.counted_as, [])
        every.insert(0 if one.ref == one.counted_as else len(every), one)
    places = (
        replace(
            every[0],
            origins=tuple(origin for one in every for origin in one.origins),
            sent_to_model=any(one.sent_to_model for one in every),
            outlived_deletion=any(one.outlived_deletion for one in every),
            repeats=tuple(every[1:]),
        )
        if len(every) > 1
        else every[0]
        for every in same.values()
    )
    return sorted(places, key=lambda one: one.ref.position)


class SecretView(Struct, frozen=True, dict=True):
    ref: Ref
    label: str
    kind: str
    confidence: str
    rule: str
    advice: str
    introduced_by: str
    """In words. It is an inference from the earliest dated copy, and says so."""
    sent_to_model: bool
    outlived_deletion: bool
    false_alarm: bool
    """The examiner's judgement. A false alarm is not masked, and not counted."""
    occurrences: tuple[OccurrenceView, ...]
    introducer: Introducer | None
    introducer_basis: Basis
    identifier: str
    """What its provider shows of it, or finds it by. It opens nothing."""
    ordinary: bool
    """It is also an ordinary word of the evidence, and is masked only where it is a password."""
    value: str | None = None
    """Only in unmasked contents."""

    @cached_property
    def places(self) -> list[OccurrenceView]:
        """The occurrences to count and to list."""
        return counted_once(self.occurrences)


class Detail(Struct, frozen=True):
    """What the Source panel says of a selection."""

    ref: Ref
    title: str
    status: Status | None
    time: datetime | None
    time_meaning: TimeMeaning
    fields: tuple[tuple[str, str], ...]
    origins: Origins
    recovered: bool = False
    """It is a live record of a session whose transcript is gone."""


class HexPage(Struct, frozen=True):
    offset: int
    data: bytes
    """Zero where masked."""
    masked: tuple[tuple[int, int, str], ...]
    """Start and end within `data`, and the secret's label."""
    size: int
    """Of the whole file."""
    missing: tuple[range, ...] = ()
    """The offsets at which a disk image lacks its bytes."""


class Link(Struct, frozen=True):
    """Where a count or a finding leads: a thing, or a pane with column filters, or sessions in a state."""

    pane: Pane | None = None
    filters: tuple[tuple[str, str], ...] = ()
    ref: Ref | None = None
    state: State | None = None
    copies: tuple[Ref, Ref] | None = None
    """Two homes to compare."""


class Count(Struct, frozen=True):
    label: str
    number: int
    link: Link
    tone: Tone = Tone.PLAIN
    long_label: str = ""
    """For a reader who has not seen the program."""


class CoverageState(StrEnum):
    READ = "read"
    DAMAGED = "damaged"
    INCOMPLETE = "incomplete"
    ABSENT = "absent"
    NOT_UNDERSTOOD = "not understood"
    NOT_EXAMINED = "not examined"


class Coverage(Struct, frozen=True):
    artefact: str
    state: CoverageState
    files: int
    advice: str
    tone: Tone
    of_unseen_client: bool = False
    """It is absent, like all else that its client writes."""

    @property
    def rank(self) -> int:
        """Problems come first, then what was read, then what is absent."""
        return {CoverageState.READ: 1, CoverageState.ABSENT: 2}.get(self.state, 0)


class Overview(Struct, frozen=True):
    homes: tuple[HomeView, ...]
    first: datetime | None
    last: datetime | None
    sessions: tuple[Count, ...]
    """By state."""
    counts: tuple[Count, ...]
    """Prompts, commands, refusals, secrets."""
    coverage: tuple[Coverage, ...]
    contradictions: tuple[FactView, ...]

    @property
    def latest_homes(self) -> list[HomeView]:
        """The latest copy of a home stands for the others."""
        return [home for home in self.homes if not home.is_earlier_copy] or list(self.homes)


class Histogram(Struct, frozen=True):
    start: datetime
    seconds: int
    """The width of a bar."""
    counts: tuple[int, ...]
    outside: int = 0
    """Entries that lie far from the rest, and have no bar."""


class TimelineEvent(Struct, frozen=True):
    """One entry of the timeline."""

    ref: Ref
    time: datetime
    meaning: TimeMeaning
    kind: str
    text: str
    status: Status
    origins: Origins
    home: HomeView
    session: SessionView | None
    shown_status: str
    verdicts: tuple[str | None, ...] = ()
    """Of an item: its author, its outcome and who decided, each followed by its basis."""


class Hit(Struct, frozen=True):
    ref: Ref
    kind: str
    time: datetime | None
    status: Status
    before: str
    match: str
    """A match inside a secret is that secret's mask."""
    after: str
    home: HomeView
    session: SessionView | None
    time_meaning: TimeMeaning
    shown_status: str


class CaseDetails(Struct, frozen=True):
    number: str = ""
    examiner: str = ""
    organisation: str = ""
    request: str = ""


class Mark(Struct, frozen=True):
    """The examiner's tags and note on one thing."""

    id: int
    ref: Ref | None
    """None when the thing was not found again after indexing: the mark is unattached."""
    title: str
    excerpt: str
    origins: Origins
    tags: tuple[str, ...]
    note: str
    changed: datetime
    reviewer: str = ""
    """Whose they are, if they were imported from a review."""


SEARCHED = "Searched"
"""The action of a search in the activity log, as case files hold it."""


class Activity(Struct, frozen=True):
    time: datetime
    action: str
    detail: str


class FileChange(StrEnum):
    CHANGED = "changed"
    MISSING = "missing"
    NEW = "new"
    UNREADABLE = "unreadable"


class FileDifference(Struct, frozen=True):
    source: int
    path: str
    change: FileChange


class Verification(Struct, frozen=True):
    time: datetime
    files: int
    differences: tuple[FileDifference, ...]
    whole_disks: bool = True
    """Otherwise only the artefacts in disk images were hashed."""
