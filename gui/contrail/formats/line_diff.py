"""Unified diffs of two texts, in bounded time."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from io import StringIO

from msgspec import Struct

MAX_PAIRS = 16_000_000
"""Past this product of their line counts, the stretches that differ are shown as replaced whole."""
_CONTEXT = 3

_Step = tuple[str, int, int, int, int]


class Diff(Struct, frozen=True):
    text: str
    added: int
    removed: int
    coarse: bool = False
    """It is correct, but counts unchanged lines between the first change and the last."""


def unified(path: str, before: str | None, after: str | None) -> Diff:
    """None stands for a file that does not exist. Only a line feed ends a line."""
    old, new = (StringIO(text or "", newline="\n").readlines() for text in (before, after))
    if old == new:
        return Diff("", 0, 0)
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    skipped, cut = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    coarse = (len(old) - head - tail) * (len(new) - head - tail) > MAX_PAIRS
    old, new = old[skipped : len(old) - cut], new[skipped : len(new) - cut]
    if coarse:
        hunks = [_one_hunk(len(old), len(new), head - skipped, tail - cut)]
    else:
        hunks = [list(hunk) for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)]
    body = [line for hunk in hunks for line in _hunk(hunk, old, new, skipped)]
    names = ("/dev/null" if before is None else path, "/dev/null" if after is None else path)
    added, removed = (sum(line[0] == sign for line in body) for sign in "+-")
    return Diff("--- {}\n+++ {}\n".format(*names) + "".join(body), added, removed, coarse)


def _shared(old: list[str], new: list[str]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _one_hunk(old: int, new: int, head: int, tail: int) -> list[_Step]:
    return [
        ("equal", 0, head, 0, head),
        ("replace", head, old - tail, head, new - tail),
        ("equal", old - tail, old, new - tail, new),
    ]


def _hunk(steps: list[_Step], old: list[str], new: list[str], skipped: int) -> Iterator[str]:
    first, last = steps[0], steps[-1]
    yield f"@@ -{_range(first[1], last[2], skipped)} +{_range(first[3], last[4], skipped)} @@\n"
    for action, old_start, old_end, new_start, new_end in steps:
        yield from (_line(" " if action == "equal" else "-", line) for line in old[old_start:old_end])
        if action != "equal":
            yield from (_line("+", line) for line in new[new_start:new_end])


def _range(start: int, end: int, skipped: int) -> str:
    return f"{skipped + start + (end > start)},{end - start}"


def _line(sign: str, line: str) -> str:
    return sign + line if line.endswith("\n") else f"{sign}{line}\n\\ No newline at end of file\n"
