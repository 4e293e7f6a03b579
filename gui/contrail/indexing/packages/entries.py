"""The entries of the JSON export (docs/json-export.md), as they are read back. Unknown keys are ignored.

A key that the first release did not write has a default that claims nothing.
"""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

from contrail.model.action import ActionKind
from contrail.model.basis import Basis
from contrail.model.image_options import DiskCoverage
from contrail.model.origin import ProblemKind, Status
from contrail.model.secrets import Introducer
from contrail.model.session import State
from contrail.model.times import TimeRelation
from contrail.model.transcript import Author, Decider, Outcome, Sandbox
from contrail.secrets import Confidence

Size = Annotated[int, Meta(ge=0, le=2**62)]
Number = Annotated[int, Meta(ge=-(2**62), le=2**62)]


class OriginEntry(Struct, kw_only=True, gc=False):
    source: Number
    file: str
    offset: Size | None = None
    length: Size | None = None
    sha256: str | None = None
    where: str = ""
    image_offset: Size | None = None


Cites = Annotated[list[OriginEntry], Meta(min_length=1)]


class DatedEntry(Struct, kw_only=True):
    origins: Cites
    time: str | None = None
    time_meaning: str = ""
    time_relation: TimeRelation = TimeRelation.AT
    time_basis: Basis = Basis.RECORDED


class HomeCopyEntry(Struct):
    name: str = ""
    latest: str = ""


class DecisionEntry(Struct):
    text: str


class HomeEntry(Struct):
    id: str
    path: str = ""
    user: str | None = None
    host: str | None = None
    system: str | None = None
    label: str = ""
    clients: tuple[str, ...] = ()
    copy: HomeCopyEntry | None = None

    @property
    def shown_label(self) -> str:
        return self.copy.name if self.copy else self.label


class SourceEntry(Struct):
    id: Number
    homes: list[HomeEntry]
    path: str = ""
    kind: str = ""
    synthetic: bool = False
    details: tuple[tuple[str, str], ...] = ()
    custody: dict[str, str] = {}
    disks: tuple[DiskCoverage, ...] = ()


class DeletionEntry(Struct):
    earliest: str | None = None
    latest: str | None = None
    basis: str = ""
    origins: list[OriginEntry] = []


class RenameEntry(Struct):
    before: str
    after: str
    by: Author | None = None
    earliest: str | None = None
    latest: str | None = None
    origins: list[OriginEntry] = []


class SurvivalEntry(Struct):
    store: str
    held: bool
    detail: str = ""
    recovered_only: bool = False


class SessionEntry(Struct):
    id: str
    home: str
    state: State
    state_basis: Basis | None = None
    only_missing: bool = True
    reason: str = ""
    title: str | None = None
    earlier_titles: tuple[str, ...] = ()
    forked_from: str | None = None
    counts_inherited: bool | None = None
    client: str | None = None
    version: str | None = None
    project: str | None = None
    general_chat: bool = False
    cwd: str | None = None
    branch: str | None = None
    model: str | None = None
    archived: bool = False
    synced: bool = False
    started: str | None = None
    ended: str | None = None
    deleted: DeletionEntry | None = None
    renames: list[RenameEntry] = []
    survival: list[SurvivalEntry] = []
    origins: list[OriginEntry] = []
    items: list[Raw] = []
    checkpoints: list[Raw] = []
    unnumbered_checkpoints: list[Raw] = []


class AttachmentEntry(Struct):
    name: str
    kind: str
    path: str | None = None
    mime_type: str | None = None
    size: Number | None = None
    text: str = ""


class FlagEntry(Struct):
    name: str
    reason: str = ""


class ActionEntry(Struct):
    kind: ActionKind
    paths: tuple[str, ...] = ()
    flags: list[FlagEntry] = []


class ProposalEntry(Struct):
    text: str = ""
    arguments: Any = None
    changed_by: Author | None = None
    changed_by_basis: Basis = Basis.UNKNOWN
    changed_by_name: str = ""
    changed_by_grounds: str = ""


class RemovalEntry(Struct):
    basis: Basis
    cause: str = ""
    grounds: str = ""


class ProvenanceEntry(Struct):
    store: str
    row: bool = True
    turn_numbers: tuple[Number, ...] = ()
    only_preview: bool = False
    preview_agrees: bool = False


class ItemEntry(DatedEntry, kw_only=True):
    kind: str
    text: str
    status: Status
    number: Size | None = None
    label: str = ""
    role: str = ""
    event_id: str | None = None
    model: str | None = None
    agent: str | None = None
    note: str = ""
    caveat: str = ""
    time_is_bound: bool = False
    removed: bool = False
    removal: RemovalEntry | None = None
    rebuilt_from: ProvenanceEntry | None = None
    sent: str = ""
    partial: bool = False
    inherited: bool = False
    counted_elsewhere: bool = False
    from_copy: HomeCopyEntry | None = None
    versions: list[Raw] = []
    author: Author | None = None
    author_basis: Basis | None = None
    author_name: str = ""
    author_grounds: str = ""
    attachments: list[AttachmentEntry] = []

    tool: str | None = None
    tool_call_id: str | None = None
    arguments: Any = None
    output: str | None = None
    exit_code: Number | None = None
    outcome: Outcome = Outcome.UNFINISHED
    outcome_basis: Basis = Basis.UNKNOWN
    decided_by: Decider | None = None
    decided_by_basis: Basis | None = None
    decision: str = ""
    refusal: str = ""
    diff: str = ""
    mcp_server: str | None = None
    by_user: bool = False
    seconds: float | None = None
    rule: str = ""
    advice: str = ""
    stopped: bool = False
    approved: bool = False
    sandbox: Sandbox | None = None
    sandbox_reason: str = ""
    caller: Author | None = None
    caller_basis: Basis | None = None
    caller_name: str = ""
    caller_grounds: str = ""
    proposal: ProposalEntry | None = None
    action: ActionEntry | None = None


class ChangeEntry(Struct):
    path: str
    change: str
    text: str | None = None
    diff: str = ""
    added: Size = 0
    removed: Size = 0
    note: str = ""
    origins: list[OriginEntry] = []


class CheckpointEntry(DatedEntry, kw_only=True):
    commit: str
    seq: Number | None = None
    event_id: str | None = None
    repository: str = ""
    agreement: str = ""
    position: Size | None = None
    from_copy: HomeCopyEntry | None = None
    changed: list[ChangeEntry] | None = None


class FactEntry(DatedEntry, kw_only=True):
    home: str
    kind: str
    text: str
    status: Status
    topic: str = ""
    session_id: str | None = None
    fields: tuple[tuple[str, str], ...] = ()
    path: str | None = None
    role: str = ""
    store: str | None = None
    explanation: str = ""
    sent_in: str | None = None


class WebStorageEntry(DatedEntry, kw_only=True):
    home: str
    store: str
    origin: str
    key: str
    value: str | None
    status: Status
    draft: str | None = None
    note: str = ""
    sent_in: str | None = None


class CopyEntry(DatedEntry, kw_only=True):
    home: str
    place: str
    status: Status
    role: str = ""
    session_id: str | None = None
    sent_to_model: bool = False
    outlived_deletion: bool = False
    variable: str = ""
    account: str = ""
    host: str = ""


class SecretEntry(Struct):
    kind: str
    label: str
    confidence: Confidence
    journey: list[CopyEntry] = []
    value: str | None = None
    rule: str = ""
    advice: str = ""
    identifier: str = ""
    ordinary: bool = False
    introduced_by: str = ""
    introducer: Introducer | None = None
    introducer_basis: Basis = Basis.UNKNOWN


class ProblemEntry(OriginEntry, kw_only=True):
    kind: ProblemKind
    message: str
    advice: str = ""
    also_in: list[OriginEntry] = []


class FileEntry(Struct):
    source: Number
    path: str
    size: Size
    sha256: str
    original_path: str | None = None
    read_by: str = ""
    modified: str | None = None
    created: str | None = None


class ExcerptEntry(Struct):
    of: str
    text: str
    match: str = ""
    origins: list[OriginEntry] = []


class FindingEntry(Struct):
    kind: str
    text: str
    explanation: str = ""
    tone: str = ""
    session_id: str | None = None
    time: str | None = None
    dismissed: str | None = None
    excerpts: list[ExcerptEntry] = []
    origins: list[OriginEntry] = []


class CallEntry(Struct):
    session_id: str
    origins: Cites
    first_named_by: str | None = None


class DestinationEntry(Struct):
    calls: list[CallEntry]
    host: str = ""
    name: str = ""


class CitationEntry(Struct):
    title: str = ""
    session_id: str | None = None
    origins: list[OriginEntry] = []


class MarkEntry(CitationEntry):
    excerpt: str = ""
    tags: tuple[str, ...] = ()
    note: str = ""
    reviewer: str | None = None
    edited: str | None = None


class ConclusionEntry(Struct):
    number: Number
    text: str
    cites: list[CitationEntry] = []
    exhibits: list[Number] = []


class ExhibitEntry(Struct):
    number: Size
    name: str = ""
    description: str = ""
    size: Size = 0
    sha256: str | None = None
    session_id: str | None = None
    origins: list[OriginEntry] = []


class WithheldEntry(Struct):
    number: Number
    reason: str
    kind: str = ""
    session_id: str | None = None
    time: str | None = None
    length: Size = 0
    unit: str = "character"


class DifferenceEntry(Struct):
    source: Number
    path: str
    change: str


class LogEntry(Struct):
    entries: Size
    head: str
    broken_at: Size | None = None


class FormatEntry(Struct):
    format: int


class ExportEntry(Struct):
    """`Raw` leaves an entry in the file until it is reached, and lets one that is damaged cost only itself."""

    sources: list[SourceEntry]
    sessions: list[Raw]
    generator: str = ""
    exported: str | None = None
    masked: bool = True
    scope: str = ""
    left_out: str = ""
    case: dict[str, str] = {}
    home_decisions: list[DecisionEntry] = []
    summary: str = ""
    activity_log: LogEntry | None = None
    findings: list[Raw] | None = None
    differences: list[Raw] = []
    destinations: list[Raw] = []
    destinations_without_host: list[Raw] = []
    remnants: list[Raw] = []
    facts: list[Raw] = []
    secrets: list[Raw] = []
    false_alarms: list[Raw] = []
    web_storage: list[Raw] = []
    marks: list[Raw] = []
    conclusions: list[Raw] = []
    exhibits: list[Raw] = []
    withheld: list[Raw] = []
    problems: list[Raw] = []
    files: list[Raw] = []
