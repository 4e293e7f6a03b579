"""What readers find. None of it is joined or masked yet."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from contrail.model.approvals import Approval
from contrail.model.origin import Origins, Status, Stored
from contrail.model.roles import Role
from contrail.model.times import UNDATED, TimeMeaning
from contrail.model.transcript import Author, Authorship, Checkpoint, Item


class Transcript(Struct, frozen=True):
    """A whole conversation from a store that is not an event log.

    Where a session has several, the lowest `rank` that has a prompt is shown, and the others' turns are
    joined to it. An event log has rank 10. A transcript from a store that is not primary is a second copy, and does
    not show that the session still exists.
    """

    session_id: str
    store: str
    rank: int
    items: list[Item]
    fork_point: int = 0
    """How many of them a fork copied from its parent."""
    more: bool = False
    """The reader's next transcript continues this one, so that a long one need not be held whole."""


class SessionInfo(Stored, frozen=True):
    """What one record says of a session as a whole."""

    session_id: str
    store: str
    origins: Origins
    status: Status = Status.LIVE
    order: int = 0
    """Among versions of one record, higher is newer."""
    title: str | None = None
    client: str | None = None
    version: str | None = None
    cwd: str | None = None
    repository: str | None = None
    branch: str | None = None
    model: str | None = None
    created: datetime | None = None
    updated: datetime | None = None
    forked_from: str | None = None
    general_chat: bool = False
    archived: bool = False
    synced: bool = False
    used: bool = False
    """The record shows that the session was prompted."""
    remote: bool = False
    """It ran elsewhere, so this machine may never have held its transcript."""
    has_events: bool = False
    """The records that follow it are the events of its log."""
    titled_by: Author | None = None
    other_id: str | None = None
    """The id under which the record says that a second store keeps this chat."""
    linkable: bool = False
    """It is of such a second store, so it joins the one session whose record names its id."""


class Turn(Stored, frozen=True):
    """A second copy of a prompt, its final reply, or both."""

    session_id: str
    store: str
    index: int | None
    prompt: str | None
    reply: str | None
    time: datetime | None
    time_meaning: TimeMeaning
    status: Status
    origins: Origins
    order: int = 0
    prompt_cut: bool = False
    """The store cuts long texts, and this one is at the limit or partly overwritten."""
    reply_cut: bool = False
    combined: bool = False
    """`prompt` holds the prompt, a line feed and the reply, as the full-text index keeps them."""
    author: Authorship | None = None
    """Of the prompt, where the store says."""


class Preview(Stored, frozen=True):
    """The start of a reply."""

    session_id: str
    store: str
    text: str
    time: datetime | None
    status: Status
    origins: Origins
    cut: bool


class Mention(Stored, frozen=True):
    """A session's id, seen somewhere."""

    session_id: str
    store: str
    origins: Origins
    time: datetime | None = None
    text: str = ""
    certain: bool = False
    """The place holds only session ids, so this one names a session even if nothing else does."""
    deletion: str = ""
    """Set when the record says that the session was deleted at `time`: the basis, in words."""
    count: int = 1
    """How many lines of one log name it. The origins are the first and the last."""
    alive: bool = False
    """The session existed at `time`. Logs and tab lists also go on naming one that is gone."""
    status: Status = Status.LIVE


class Topic(StrEnum):
    """The heading under which a fact is listed."""

    ACCOUNTS = "Accounts"
    VERSIONS = "Versions"
    SETTINGS = "Settings"
    PROJECTS = "Projects and workspaces"
    PROVIDERS = "Model providers"
    MCP = "MCP servers"
    SKILLS = "Skills and plugins"
    PERMISSIONS = "Standing permissions"
    SCHEDULES = "Scheduled work"
    REFLOG = "Reflogs"
    HISTORY = "Command history"
    BROWSER = "Web view"
    SENSITIVE = "Sensitive files"
    MACHINE = "Machine"
    SESSION = "Session records"
    PLAN = "Plans and summaries"
    TODOS = "To-dos and inbox"
    FILES = "Session files"
    EDITS = "Files touched"
    USAGE = "Token usage"
    DRAFTS = "Drafts"
    CONTRADICTIONS = "Contradictions"


class Fact(Stored, frozen=True):
    """Something that a home says which is not part of a transcript. With a time, it is on the timeline."""

    topic: Topic
    kind: str
    """A few lower-case words, only to be shown: "account", "earlier title", "rewind backup"."""
    text: str
    """The verbatim value where there is a main one (a prompt, a path, a file's content), else a summary."""
    origins: Origins
    store: str | None = None
    session_id: str | None = None
    fields: tuple[tuple[str, str], ...] = ()
    time: datetime | None = None
    time_meaning: TimeMeaning = UNDATED
    status: Status = Status.LIVE
    path: str | None = None
    """The file that the fact is a change to, or a version of. It then shows in the by-file view."""
    remnant: bool = False
    """It survives of something deleted or overwritten. The join sets this for deleted sessions and old rows."""
    sent_in: str | None = None
    """For a draft, the session with a matching prompt."""
    role: Role = Role.OTHER
    client: str | None = None
    """For a version, the client that it is the version of."""
    explanation: str = ""
    """For a contradiction, the innocent one. For a draft, what is known of its sending."""
    approval: Approval | None = None
    """A standing one for a folder, which can cover the calls of other sessions."""
    started_by: Authorship | None = None
    """Who sent the session's first message, if the record shows that the user did not."""


class WebEntry(Stored, frozen=True):
    """One version of one key of the web view's storage."""

    store: str
    """`local` or `session`."""
    origin: str
    key: str
    value: str | None
    """None for a marker that removes the key."""
    status: Status
    origins: Origins
    order: int = 0
    """Higher is newer, within one store."""
    time: datetime | None = None
    time_meaning: TimeMeaning = UNDATED
    draft: str | None = None
    """The composer's text, if the key holds a draft. Empty when the draft was cleared."""
    note: str = ""
    """For a draft, whether a matching prompt was found. Set by the join."""
    sent_in: str | None = None
    """The session with that prompt."""


class Text(Stored, frozen=True):
    """Decoded content that no other record carries. It is searched and scanned for secrets."""

    label: str
    """What it is, in lower case: "log", "configuration", "free space", "spilled tool output"."""
    text: str
    origins: Origins
    session_id: str | None = None
    status: Status = Status.LIVE
    time: datetime | None = None
    role: Role = Role.OTHER


class Credential(Struct, frozen=True):
    """A value whose place says that it is a secret. With a `name`, only if name and value look like one."""

    value: str
    kind: str
    """What to call it if no rule knows the value: "WebSocket token"."""
    origins: Origins
    name: str | None = None
    status: Status = Status.LIVE
    time: datetime | None = None


Trace = SessionInfo | Turn | Preview | Mention | Checkpoint | Fact | WebEntry | Text
