"""A session, as joined from every store."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from contrail.model.origin import Origins, Stored
from contrail.model.records import Client


class State(StrEnum):
    PRESENT = "present"
    DELETED = "deleted"
    UNPROMPTED = "unprompted"
    TRACE = "trace"
    NOT_COLLECTED = "not-collected"


class Deletion(Struct, frozen=True, array_like=True, gc=False):
    """When a session was deleted. The bounds are equal when a log gives the moment."""

    earliest: datetime | None
    latest: datetime | None
    basis: str
    origins: Origins = ()


NO_LIVE_ROW = "no live row"
"""The `detail` of a store that holds a session only in recovered rows."""


class Survival(Struct, frozen=True, array_like=True, gc=False):
    """One column of the table that says which stores still hold a session."""

    store: str
    held: bool
    detail: str


class CheckpointBrief(Struct, frozen=True, array_like=True, gc=False):
    seq: int | None
    commit: str
    files: int | None
    position: int
    """Of its item in the transcript."""


class Session(Stored, frozen=True):
    id: str
    state: State
    reason: str
    """Why it has that state."""
    origins: Origins
    title: str | None = None
    opening: str = ""
    """The start of the first prompt, to name a session that has no title."""
    earlier_titles: tuple[str, ...] = ()
    client: Client | None = None
    version: str | None = None
    project: str | None = None
    """The repository or folder that the user worked in; never one of the app's scratch folders."""
    general_chat: bool = False
    cwd: str | None = None
    branch: str | None = None
    model: str | None = None
    started: datetime | None = None
    ended: datetime | None = None
    forked_from: str | None = None
    archived: bool = False
    synced: bool = False
    deleted: Deletion | None = None
    survival: tuple[Survival, ...] = ()
    checkpoints: tuple[CheckpointBrief, ...] = ()
    prompts: int = 0
    """This and the next three start at `counted_from`, so they add up across sessions."""
    tool_calls: int = 0
    commands: int = 0
    refusals: int = 0
    inherited: int = 0
    """The number of leading items that a fork copied from its parent."""
    counted_from: int = 0
    """The first item that is listed and counted here. Those before it are listed under the parent."""

    @property
    def software(self) -> str:
        """The client, and the part whose version was logged: the CLI inside the app, or VS Code's extension."""
        part = "Copilot Chat" if self.client is Client.VSCODE else "CLI"
        names = dict.fromkeys(filter(None, (self.client, self.version and part)))
        return f"{' with '.join(names)} {self.version or ''}".strip()
