"""Finds, in the stored bytes of records, the places where a query may match."""

from collections.abc import Sequence
from typing import Any

import stringzilla

_LOWER = bytes(range(256)).lower()
_OTHER_FORMS = {b"k": "\N{KELVIN SIGN}".encode(), b"s": "\N{LATIN SMALL LETTER LONG S}".encode()}
"""The only characters outside ASCII that RE2 takes for a letter of it."""


class Sieve:
    """What `Shards.sift` needs for one search. It misses no record that matches, and passes few others."""

    def __init__(self, pattern: Any, words: Sequence[str], plain: str) -> None:
        """A match holds `pattern`, and all of the ASCII `words`. `plain` is the pattern, if that is one of them.

        Looking for words takes a third of RE2's time, or less.
        """
        self._pattern = pattern
        self._words = list(dict.fromkeys(word.lower().encode() for word in words))
        self._plain = plain.encode()
        self._others = [form for letter, form in _OTHER_FORMS.items() if any(letter in word for word in self._words)]
        self._lowered: bytes | None = None

    def __call__(self, block: bytes, start: int) -> int:
        if start == 0:
            self._lowered = None
            if self._words and not any(stringzilla.contains(block, form) for form in self._others):
                lowered = stringzilla.translate(block, _LOWER)
                if not all(stringzilla.contains(lowered, word) for word in self._words):
                    return -1
                self._lowered = lowered if self._plain else None
        if self._lowered is not None:
            return int(stringzilla.find(self._lowered, self._plain, start))
        match = self._pattern.search(block, start)
        return int(match.start()) if match else -1
