"""What a conversation is made of."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct

from contrail.model.origin import Origins, Status, Stored


class Kind(StrEnum):
    """What a transcript item is."""

    PROMPT = "prompt"
    """Only what was submitted as the user's input."""
    REPLY = "reply"
    """The main agent's text."""
    TOOL_CALL = "tool_call"
    REASONING = "reasoning"
    SUBAGENT_PROMPT = "subagent_prompt"
    SUBAGENT_REPLY = "subagent_reply"
    INJECTED = "injected"
    """Sent in the user's role by the program: skills, notifications, continuations, button clicks."""
    NOTICE = "notice"
    """Model and permission changes, resumes, compactions, errors."""
    CHECKPOINT = "checkpoint"
    BOOKKEEPING = "bookkeeping"
    UNKNOWN = "unknown"
    """An event of a type that this version does not know."""
    FRAGMENT = "fragment"
    """Damaged bytes that hold no whole event."""


class Outcome(StrEnum):
    RAN = "ran"
    FAILED = "failed"
    DENIED = "denied"
    UNFINISHED = "unfinished"


class Decider(StrEnum):
    """Who allowed or refused a tool call."""

    PERSON = "person"
    RULE = "rule"
    ALLOW_ALL = "allow-all"
    UNATTENDED = "unattended"


class ToolCall(Struct, frozen=True, array_like=True, gc=False):
    id: str | None
    tool: str
    arguments: Any
    outcome: Outcome
    output: str | None = None
    exit_code: int | None = None
    decided_by: Decider | None = None
    decision: str = ""
    """The basis of `decided_by` in words. An inference says that it is one."""
    refusal: str = ""
    """What the person or the rule said in refusing."""
    diff: str = ""
    """A unified diff of what was written or, if the call did not run, of what was proposed."""
    written: tuple[str, ...] = ()
    """Paths that the record says were written."""
    mcp_server: str | None = None
    by_user: bool = False
    """A `!` command, which the user ran directly."""
    seconds: float | None = None


class Attachment(Struct, frozen=True, array_like=True, gc=False):
    name: str
    kind: str
    path: str | None = None
    mime_type: str | None = None
    size: int | None = None
    text: str = ""
    """An attached selection."""
    image: bytes | None = None
    """The bytes of an image, up to `MAX_IMAGE`."""


MAX_IMAGE = 5_000_000


class Change(Struct, frozen=True, array_like=True, gc=False):
    """One file that differs between two checkpoints."""

    path: str
    change: str
    """`added`, `modified` or `deleted`."""
    text: str | None
    """The new content, for text files up to 1 MB."""
    diff: str
    added: int
    removed: int
    origins: Origins
    note: str = ""
    """Why there is no text or diff."""


class Checkpoint(Stored, frozen=True):
    """A git snapshot of a session's worktree."""

    session_id: str
    seq: int | None
    """None when only a database row names the checkpoint."""
    commit: str
    event_id: str | None
    time: datetime | None
    time_meaning: str
    changed: tuple[Change, ...] | None
    """None when the objects were not collected."""
    origins: Origins
    repository: str = ""
    """The name of the clone's folder."""
    agreement: str = ""
    """Whether ref, row and event agree, in words. Set by the join."""
    row: bool = False
    """It is a row of `data.db`, not a ref or a commit."""
    status: Status = Status.LIVE
    """Of the row."""


class Item(Stored, frozen=True):
    """One entry of a transcript. It is one item however many stores hold it; the first origin is the best."""

    kind: Kind
    time: datetime | None
    text: str
    """Verbatim. For a tool call, its command, path or address."""
    origins: Origins
    label: str = ""
    """A short heading: "Model changed", or an event's type."""
    event_id: str | None = None
    model: str | None = None
    agent: str | None = None
    """The subagent that the item belongs to."""
    call: ToolCall | None = None
    attachments: tuple[Attachment, ...] = ()
    checkpoint: Checkpoint | None = None
    status: Status = Status.LIVE
    time_meaning: str = "when the event was logged"
    time_is_bound: bool = False
    """The item is known only to be no later than `time`."""
    removed: bool = False
    partial: bool = False
    inherited: bool = False
    note: str = ""
    """Where a rebuilt item came from, and any disagreement between stores."""


class BareItem(Stored, frozen=True, tag=Item.__name__):
    """Bookkeeping without a text, which half of all events are. It is quicker to store, and reads back as an `Item`."""

    kind: Kind
    time: datetime | None
    text: str
    origins: Origins
    label: str
    event_id: str | None
    model: str | None
    agent: str | None
