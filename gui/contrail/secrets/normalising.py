"""The plainer views of a text, in which both the scanner and the masker look for secrets."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Flag, auto
from functools import cache

from contrail.secrets.hex_dumps import without_hex
from contrail.secrets.labels import PREFIXES
from contrail.secrets.patterns import detector
from contrail.secrets.view import ESC, INVISIBLE, View, unescaped, without_controls

_MAX_ESCAPE_DEPTH = 3


class Disguise(Flag):
    """What may keep a secret from standing in a text as it is."""

    ESCAPE = auto()
    CONTROL = auto()
    HEX = auto()


_ESCAPED = r"\\(?:u00|x)[2-7][0-9A-Fa-f]|\\/"
_CODE = rf"(?:{ESC}|\\(?:u001[bB]|x1[bB]))\[[0-9;?]*[A-Za-z]"
_HIDDEN = rf"{INVISIBLE}|\\u(?:200[b-dB-D]|2060|00[aA][dD])"
_WIDE = r"(?:(?:\x00|\\+(?:u00|x)00|\^@)[\w-]){4}|(?: [\w-]){8}"
_SPACED = r"(?:   [\w-]){6}"
_PAIR = "[2-7][0-9A-Fa-f]"
_HEX = (
    rf"(?:{_PAIR}(?:00)?){{10}}|(?:{_PAIR}(?: ?00)?(?:[ :-] ?|, ?0x)){{6}}|(?:(?:{_PAIR}|00){_PAIR} ){{4}}"
    rf"|(?:(?:{_PAIR}){{4}} ){{3}}"
)
_PART = "[A-Za-z0-9_+/~-]"
_MIXED = r"(?:[a-z][A-Z][A-Z0-9]|[A-Z][a-z][A-Z0-9]|[0-9][a-z][A-Z]|[0-9][A-Z][a-z])"
_END = (
    r"""(?:[ "'`+&|,\\]|\xe2\x94\x82)*(?:[\r\n]|\\[rn])|\\*["'] ?[+.&] ?\\*["']|\.\.\.|\xe2\x80\xa6|\\u2026| ?[\[<]"""
)
_NO_COMMIT = "(?:[0-9a-f]{16,39}|[0-9a-f]{41,63})"
_BREAK = (
    rf"""(?:{PREFIXES}|oy2|\.atlasv?|(?:TOKEN|SECRET|KEY)=[^\s"\\]*|://\w+:[0-9]*[A-Za-z]){_PART}*(?:{_END})"""
    rf"""|(?:[\s=|'\]]|\\[rnt"]| "|[0-9][:-][0-9]+[:-]|(?:\n|\\n)[0-9]+:|\.\.)(?:{_PART}*{_MIXED}){{2}}{_PART}{{3}}"""
    r"|tid=[0-9a-f]{16}|pat[A-Za-z0-9]{14}\."
    rf"""|(?:[\s$/_=]|\\[nt]){_NO_COMMIT}(?:[^0-9a-f]|$)|[A-Za-z][.-]{_NO_COMMIT}(?:[^0-9a-f"]|"[^,}}]|"?$)"""
)
"""The start of a token at the end of a line, or a generated word that is neither a commit's hash nor an id that
ends a JSON string, as `chatcmpl-` and its digits do."""
_START_OF_BREAK = re.compile(rb"""[\r\n\\\[<(\xe2]|\.\.\.|" ?[+.&]|' ?[+.&]""")
_ANY_BREAK = rf"{_BREAK}|(?:{_MIXED}|[0-9][a-z]){_PART}*(?:{_MIXED}|[0-9][a-z]){_PART}{{4,}}(?:{_END})"

HINTS = tuple(hint.encode() for hint in (_ESCAPED, f"{_CODE}|{_HIDDEN}|{_WIDE}", rf"{_HEX}|{_SPACED}"))
"""What each `Disguise` looks like, in their order, whether or not the text is still escaped."""

RAW_HINTS = tuple(
    hint.encode()
    for hint in (
        _ESCAPED,
        rf"""(?:[^\snrt]|[\w-][nrt])(?:{_CODE}|{_HIDDEN})+(?:[\w=:/@.+-]|\\"|')|(?:{_CODE})+[\w-]{{12}}|{_WIDE}|{_SPACED}""",
        rf"""(?:[ '=]|\\[n"]|":"|0x)(?:{_HEX})""",
        _BREAK,
    )
)
"""The same for the prefilter, which every byte of the evidence passes. Ordinary colours, ids and hashes fit none."""


def disguises_of(hints: Iterable[int]) -> Disguise:
    return Disguise(sum(1 << number for number in hints))


def disguises_in(data: bytes) -> Disguise:
    return disguises_of(_detector(HINTS)(data) or ())


def may_be_wrapped(data: bytes) -> bool:
    """An id looks like a part of a token, and RE2 learns each anew, so a text without a break is not shown to it."""
    return _START_OF_BREAK.search(data) is not None and _detector((_ANY_BREAK.encode(),))(data) is not None


def plainer_views(data: bytes, disguises: Disguise) -> Iterator[tuple[View, bool]]:
    """The text at each depth of escaping, and what its hex dumps hold. With each, whether a deeper one follows."""
    view = View(data)
    for depth in range(_MAX_ESCAPE_DEPTH + 1):
        if Disguise.CONTROL in disguises:
            view = without_controls(view)
        plainer = unescaped(view) if depth < _MAX_ESCAPE_DEPTH and b"\\" in view.data else view
        yield view, plainer is not view
        if Disguise.HEX in disguises and (decoded := without_hex(view)) is not view:
            yield without_controls(decoded), False
        if plainer is view:
            return
        view = plainer


@cache
def _detector(hints: tuple[bytes, ...]) -> Callable[[bytes], list[int] | None]:
    return detector(hints)
