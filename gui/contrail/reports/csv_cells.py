"""CSV that opens correctly in a spreadsheet, and in which evidence text never becomes a formula."""

import codecs
import csv
import re
from collections.abc import Iterable, Sequence
from typing import BinaryIO

from contrail.model.text import cut, visible

MAX_CELL = 30_000
"""Excel spills a cell of over 32,767 characters into the next row."""

# Where the list separator is a semicolon, Excel also starts a cell after each semicolon and line end.
_FORMULA = re.compile(r"(?:^|(?<=[;\n]))(?=[^\S\n]*\"*[=+\-@＝＋－＠])")


def safe_cell(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet would see the start of a formula."""
    return _FORMULA.sub("'", text)


def write_rows(stream: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> int:
    """Stream rows as UTF-8 with the byte-order mark that Excel needs. Returns how many there were."""
    writer = csv.writer(codecs.getwriter("utf-8-sig")(stream))
    writer.writerow(map(_cell, header))
    written = 0
    for row in rows:
        writer.writerow(map(_cell, row))
        written += 1
    return written


def _cell(value: str | float | None) -> str | float | None:
    return cut(safe_cell(visible(cut(value, MAX_CELL))), MAX_CELL) if isinstance(value, str) else value
