"""How a decoder reports bytes that it could not read."""

from msgspec import Struct

MAX_DAMAGE = 200
"""The places that are listed for one file."""


class Damage(Struct, frozen=True):
    """The bytes from `start` to `end` are not as their writer leaves them."""

    start: int
    end: int
    reason: str
