"""re2 with the options that evidence needs. Everything is matched as bytes, since re2 refuses a lone surrogate."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, cast

import re2

_MAX_MEMORY = 96 << 20


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def options(*, raw: bool) -> Any:
    """`raw` patterns match any bytes and capture nothing, so re2 never leaves its fastest engine."""
    chosen = re2.Options()
    chosen.log_errors = False
    chosen.max_mem = _MAX_MEMORY
    if raw:
        chosen.encoding = re2.Options.Encoding.LATIN1
        chosen.never_capture = True
    return chosen


def any_of(literals: Iterable[bytes]) -> Any:
    """Finds the longest of the literals that starts first."""
    chosen = options(raw=True)
    chosen.longest_match = True
    return re2.compile(alternatives(literals), chosen)


def detector(expressions: Iterable[bytes]) -> Callable[[bytes], list[int] | None]:
    """Says which of the raw expressions occur, at a quarter of the cost of calling `search` once."""
    found = re2.Set.SearchSet(options(raw=True))
    for expression in expressions:
        found.Add(expression)
    found.Compile()
    return cast("Callable[[bytes], list[int] | None]", found.Match)


def alternatives(literals: Iterable[bytes]) -> bytes:
    """Sorted, so that re2 folds shared starts into a tree."""
    return b"|".join(re2.escape(literal) for literal in sorted(literals))


class Pattern:
    """A pattern for short texts, compiled when it is first used."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def compiled(self) -> Any:
        return re2.compile(utf8(self._source), options(raw=False))

    def occurs_in(self, text: str) -> bool:
        return self.compiled.search(utf8(text)) is not None

    def fits(self, text: str) -> bool:
        return self.compiled.fullmatch(utf8(text)) is not None

    def lead(self, text: str) -> str:
        """The start of the text, as far as it matches."""
        found = self.compiled.match(utf8(text))
        return found[0].decode("utf-8", "surrogatepass") if found else ""
