"""The terms in which two copies of a home are compared."""

from datetime import datetime
from enum import Enum, StrEnum, auto

from msgspec import Struct

HomeName = tuple[int, str]
"""A home's source and its path there, which outlast indexing."""


class HomeDecision(Struct, frozen=True):
    """The examiner's word on two homes, which overrules the inference. Case files hold it as JSON."""

    homes: tuple[HomeName, HomeName]
    same: bool
    reason: str
    decided: datetime


class CopyOrder(Enum):
    """What shows that one copy is earlier than another."""

    SHADOW_COPY = auto()
    COPY_TIMES = auto()
    LOST_SESSION = auto()
    LAST_RECORDS = auto()
    UNKNOWN = auto()


class Changed(StrEnum):
    GONE = "gone"
    ALTERED = "altered"
    NEW = "new"


class Compared(StrEnum):
    """What differs, if it is not an item of a transcript."""

    SESSION = "session"
    TRACES = "traces"
    """Of a session that has a transcript in neither copy."""
    UNCOLLECTED = "uncollected"
    """A transcript whose place is not in the other copy."""
    SECRET = "secret"
    SETTING = "setting"
