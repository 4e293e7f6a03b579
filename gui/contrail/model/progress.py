"""How long work reports, and how it is stopped."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called often with what is being done, the amount done and the total (0 if unknown).

The callback stops the work by raising `CancelledError`.
"""


def quiet(step: str, done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""
