"""The one place that decides how the bytes of a file become text, whatever encoding an editor saved it in."""

import codecs
import re
from collections.abc import Iterable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # Begins with UTF-16's mark, so it comes first.
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
WIDE = frozenset({"utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"})
_ASCII_IN_UTF32 = (
    (re.compile(rb"(?:[\t\n\r -~]\0\0\0){4}"), "utf-32-le"),
    (re.compile(rb"(?:\0\0\0[\t\n\r -~]){4}"), "utf-32-be"),
)
_NOT_CP1252 = b"\x81\x8d\x8f\x90\x9d"
_SAMPLE = 4096


def encoding_of(data: bytes) -> tuple[str, int]:
    """The codec's name and the length of the byte-order mark. `data` may be just the start of a file."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            return codec, len(mark)
    unmarked = (codec for start, codec in _ASCII_IN_UTF32 if start.match(data))
    return next(unmarked, None) or _unmarked_utf16(data[:_SAMPLE]) or narrow_encoding([data]), 0


def decode_text(data: bytes) -> str:
    """The text without its mark. What cannot be decoded becomes U+FFFD."""
    codec, mark = encoding_of(data)
    return data[mark:].decode(codec, "replace")


def _unmarked_utf16(sample: bytes) -> str | None:
    """Mostly-ASCII UTF-16 has a NUL in every other byte. A run of NULs left by a crash has them in both."""
    sample = sample[: len(sample.rstrip(b"\0")) + 1]
    pairs = len(sample) // 2
    even, odd = sample[0 : pairs * 2 : 2].count(0), sample[1::2].count(0)
    if pairs < 2 or max(even, odd) * 2 <= pairs or min(even, odd) * 8 > pairs:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def narrow_encoding(blocks: Iterable[bytes]) -> str:
    """Of a file without a mark. UTF-8 even with a few bad bytes, so that one does not garble every other accent."""
    decoder, good, bad, legacy = codecs.getincrementaldecoder("utf-8")("replace"), 0, 0, None
    for data in blocks:
        if not data.isascii():
            text = decoder.decode(data)
            bad += (lost := text.count("\ufffd") - data.count("\ufffd".encode()))
            good += len(text) - len(text.encode("ascii", "ignore")) - lost
            legacy = "latin-1" if legacy == "latin-1" or any(byte in data for byte in _NOT_CP1252) else "cp1252"
    return "utf-8" if not legacy or (good and good >= bad) else legacy
