"""One sighting of a secret."""

from enum import StrEnum

from msgspec import Struct

from contrail.model.secrets import NOTHING_BESIDE, Beside

GENERIC = "generic-"
"""How the id starts of a rule that knows a value only by what stands beside it, and not whose it is."""
BY_PLACE = "place"
"""The `rule` of a value that is a secret because of where it is kept."""
DEFAULT_ADVICE = "Find the service that issued it, revoke it there and issue a new one."


class Confidence(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"

    @property
    def rank(self) -> int:
        """0 for the most confident."""
        return _RANKS[self]

    def lowered(self) -> "Confidence":
        return Confidence.MEDIUM if self is Confidence.HIGH else Confidence.LOW


_RANKS = {confidence: rank for rank, confidence in enumerate(Confidence)}


class Match(Struct, frozen=True, array_like=True, gc=False):
    value: str
    """The secret itself: the password of a URL, not the URL."""
    kind: str
    confidence: Confidence
    rule: str
    advice: str
    """One line on how to rotate it."""
    identifier: str = ""
    """What its provider shows of it, or finds it by."""
    beside: Beside = NOTHING_BESIDE
    verbatim: bool = True
    """It stands in the text as it is, and not only wrapped, coloured or encoded."""


def precedence(match: Match) -> tuple[int, int]:
    """Lower for the better account of a value: a service's own rule, then its place, then a generic rule."""
    vagueness = 2 if match.rule.startswith(GENERIC) else 1 if match.rule == BY_PLACE else 0
    return vagueness, _RANKS[match.confidence]
