"""What a tool call did to the machine."""

from enum import StrEnum

from msgspec import Struct


class ActionKind(StrEnum):
    COMMAND = "command"
    READ = "read"
    WRITE = "write"
    URL = "url"
    MCP = "mcp"
    OTHER = "other"


class Flag(Struct, frozen=True, array_like=True, gc=False):
    """A reason to look at an action. It is the tool's observation, not a finding of intent."""

    name: str
    reason: str


class Action(Struct, frozen=True, array_like=True, gc=False):
    kind: ActionKind
    target: str
    """The command, path, address or MCP tool."""
    paths: tuple[str, ...] = ()
    """The files read or written, made absolute where the working folder is known."""
    flags: tuple[Flag, ...] = ()
