"""Taking typed values out of JSON that may have any shape."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import repeat
from typing import Any

import msgspec

MAX_DEPTH = 48
MAX_LINES = 200_000
"""A value with more scalars stays JSON, since each line repeats its keys."""
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_BASE64 = re.compile(r"(?:data:[\w/+.-]+;base64,)?[A-Za-z0-9+/]{4000,}={0,2}")


def as_text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_int(value: object) -> int | None:
    if type(value) is int:
        return value if value.bit_length() <= 62 else None
    return int(value) if type(value) is float and abs(value) < 2**62 else None


def sanitise(value: Any, depth: int = MAX_DEPTH) -> Any:
    """A copy that any encoder can take: of bounded depth, with huge numbers and lone surrogates as text."""
    if isinstance(value, str):
        return value.encode("utf-8", "backslashreplace").decode()
    if isinstance(value, dict | list | tuple):
        if depth == 0:
            return flatten(value)
        if isinstance(value, dict):
            return {sanitise(key): sanitise(member, depth - 1) for key, member in value.items()}
        return [sanitise(element, depth - 1) for element in value]
    if (isinstance(value, int) and not -(2**63) <= value < 2**63) or (isinstance(value, float) and math.isinf(value)):
        return str(value)
    return value


def json_line(value: Any) -> bytes:
    """One value on one line, also for a reader that splits lines at Unicode's other line ends, as Timesketch's does."""
    line = msgspec.json.encode(value)
    for end in () if line.isascii() else "\u2028\u2029\x85":
        line = line.replace(end.encode(), b"\\u%04x" % ord(end))
    return line + b"\n"


def leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each scalar of a nested value, in order, with the keys that lead to it."""
    stack: list[Iterator[tuple[str, Any]]] = [iter((("", value),))]
    while stack:
        for path, node in stack[-1]:
            if isinstance(node, dict):
                prefix = f"{path[-200:]}." if path else ""
                stack.append(zip([f"{prefix}{key}" for key in node], node.values(), strict=True))
                break
            if isinstance(node, list | tuple):
                stack.append(zip(repeat(path), node))
                break
            if node is not None:
                yield path, node
        else:
            stack.pop()


def flatten(value: Any) -> str:
    """A nested value as "key: value" lines. Strings are decoded, so that they can be searched; base64 is counted."""
    lines: list[str] = []
    for path, leaf in leaves(value):
        if len(lines) == MAX_LINES:
            with suppress(ValueError, TypeError, OverflowError, RecursionError):
                return msgspec.json.encode(value).decode()
        text = str(leaf).lower() if isinstance(leaf, bool) else str(leaf)
        if len(text) >= 4000 and _BASE64.fullmatch(text):
            text = f"[{len(text):,} characters of base64]"
        lines.append(f"{path}: {text}" if path else text)
    return "\n".join(lines)


def differ_by_one(one: str, other: str) -> bool:
    """Random ids never differ by only one character, so one of two that do is damaged."""
    return sum(map(str.__ne__, one, other)) == 1
