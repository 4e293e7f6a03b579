"""Whole JSON documents (RFC 8259), and the liberties that real writers take with them."""

import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec

_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_IN_LINE = re.compile(r"[^\n]")
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.DOTALL)
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ELEMENTS = msgspec.json.Decoder(list[msgspec.Raw])
_STRICT, _LONGEST_TOKEN = json.JSONDecoder(), 16
LENIENT = json.JSONDecoder(strict=False, parse_constant=str)
"""Accepts control characters in strings, lone surrogates and NaN."""


def spell_surrogates(text: str) -> str:
    """Write each lone surrogate as its escape, since it cannot be encoded, searched or stored."""
    return text if text.isascii() else _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def encodable(value: Any) -> Any:
    """A decoded value with its lone surrogates spelt out."""
    if isinstance(value, str):
        return spell_surrogates(value)
    if isinstance(value, list):
        return [encodable(element) for element in value]
    if isinstance(value, dict):
        return {spell_surrogates(key): encodable(member) for key, member in value.items()}
    return value


def load(text: str | bytes) -> Any:
    """Decode a document that may have a byte-order mark, comments or trailing commas. Raises ValueError."""
    try:
        try:
            return msgspec.json.decode(text)
        except ValueError:
            text = text.decode("utf-8", "replace") if isinstance(text, bytes) else text
            if "\0" in text:  # Even in a string, where they could join two values into one that nobody wrote.
                raise ValueError("it has NUL bytes") from None
            text = _COMMENT.sub(lambda match: match[1] or _IN_LINE.sub(" ", match[0]), text.removeprefix("\ufeff"))
            return encodable(LENIENT.decode(_LAST_COMMA.sub(lambda match: match[1] or " ", text)))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def parsed(value: Any) -> Any:
    """The object or array that a string holds as JSON, or else the value itself."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return load(value)
        except ValueError:
            return value
    return value


def spans(data: bytes, path: Sequence[str]) -> list[tuple[int, int]]:
    """The start and end of each element of the array under the keys of `path`; none unless it is strict JSON."""
    start = 3 if data.startswith(b"\xef\xbb\xbf") else 0
    end = len(data)
    try:
        for key in path:
            members = _MEMBERS.decode(data[start:end])
            start, end = _locate(data, start, list(members.values()), b":")[list(members).index(key)]
        return _locate(data, start, _ELEMENTS.decode(data[start:end]), b"[")
    except (ValueError, RecursionError):
        return []


def leading_value(data: bytes, window: int) -> tuple[Any, int] | None:
    """The value that `data` begins with, and its length. Texts are read as Latin-1, so that each character is a byte.

    `window` is how much was asked for. None if the value may go on past it. Raises ValueError or RecursionError.
    """
    try:
        return _STRICT.raw_decode(data.decode("latin-1") + "\0")  # An open string fails at the end.
    except json.JSONDecodeError as error:
        if error.pos > window - _LONGEST_TOKEN:
            return None
        raise


def _locate(data: bytes, at: int, values: list[msgspec.Raw], opener: bytes) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    for value in values:
        if opener == b":" or not found:
            at = data.index(opener, at) + 1
        start = data.index(bytes(value), at)
        at = start + len(value)
        found.append((start, at))
    return found
