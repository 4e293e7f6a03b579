"""A report as PDF: one volume, or several where one would take too much memory to typeset."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec
from msgspec.structs import astuple, replace

from contrail.model.progress import Progress
from contrail.model.text import count
from contrail.reports.blocks import (
    Block,
    Card,
    Heading,
    Passage,
    Report,
    ReportTable,
    SideBySide,
    Span,
    Style,
    TextColour,
)
from contrail.reports.options import Paper
from contrail.reports.spans import plain
from contrail.reports.typesetter import BREAK, FIRM_BREAK, typeset

VOLUME_WEIGHT = 640_000
"""In the units of `_weight`. tests/benchmarks/pdf_report.py measures what a full volume costs."""
_COSTS = {b"\\n": 4, BREAK.encode(): 4, b'"mask"': 8, b'"spelled"': 8, b'"added"': 16, b'"removed"': 16}
# A line cannot break at a space inside brackets or before closing punctuation (Unicode Annex 14, LB13 and LB14).
_UNBREAKABLE = r"(?:[^ \n]| (?=[ !),./:;?\]}])|(?<=[(\[{]) )"
_LONG_IN_TEXT = re.compile(_UNBREAKABLE + "{40,}")
_LONG_IN_CELL = re.compile(_UNBREAKABLE + "{18,}")
_PIECE = re.compile(r"[^/\\,;&?_-]{0,15}.")


def volumes(report: Report, paper: Paper, progress: Progress) -> Iterator[bytes]:
    """Each volume's PDF. The blocks wait in a nameless temporary file, since every cover gives the total."""
    cover = report.cover
    front = {
        "cover": _prepared(replace(cover, logo=None), _LONG_IN_TEXT),
        "logo": list(cover.logo.data) if cover.logo else None,
        "paper": "us-letter" if paper is Paper.LETTER else "a4",
    }
    with TemporaryFile() as spool:
        parts = list(_spool(report.blocks, spool, VOLUME_WEIGHT))
        spool.seek(0)
        for number, (size, anchors) in enumerate(parts, 1):
            blocks = msgspec.Raw(spool.read(size))
            data = {**front, "volume": number, "volumes": len(parts), "anchors": anchors, "blocks": blocks}
            step = "Typesetting the PDF" + (f": volume {number} of {len(parts)}" if len(parts) > 1 else "")
            waiting = partial(progress, step, number - 1, len(parts) if len(parts) > 1 else 0)
            yield typeset(msgspec.json.encode(data), cover.made, waiting)


def _spool(blocks: Iterable[Block], spool: IO[bytes], limit: int) -> Iterator[tuple[int, dict[str, bool]]]:
    """Write each volume's blocks as a JSON array, and give its size and the anchors that links can reach in it."""
    ready = (
        _prepared(block, _LONG_IN_CELL if isinstance(block, ReportTable | SideBySide) else _LONG_IN_TEXT)
        for block in blocks
    )
    for volume in _split(ready, limit):
        every = (one for block in volume for one in (block.cards if isinstance(block, SideBySide) else [block]))
        anchors = {block.anchor: True for block in every if isinstance(block, Heading | Card) and block.anchor}
        yield spool.write(msgspec.json.encode(volume)), anchors


def _split(blocks: Iterable[Block], limit: int) -> Iterator[list[Block]]:
    """A volume ends before a heading if one comes once it is nearly full. The next repeats the open headings."""
    volume: list[Block] = []
    headings: list[Heading] = []
    weight = 0
    for block in blocks:
        starts = isinstance(block, Heading) and block.level <= 2
        if isinstance(block, Heading) and starts:
            headings = [heading for heading in headings if heading.level < block.level]
        if weight >= (limit * 0.9 if starts else limit) and not isinstance(volume[-1], Heading):
            yield volume
            volume = [replace(each, text=(*each.text, Span(" (continued)"))) for each in headings]
            weight = 0
        if isinstance(block, Heading) and starts:
            headings.append(block)
        volume.append(block)
        weight += _weight(block)
    yield volume


def _weight(block: Block) -> int:
    """About the kilobytes that typst needs for it, by a fit to measurements."""
    data = msgspec.json.encode(block)
    cells = len(block.rows) * len(block.columns) if isinstance(block, ReportTable) else 0
    marks = sum(cost * data.count(mark) for mark, cost in _COSTS.items())
    return len(data) // 9 + marks + 34 * cells


def _prepared(value: Any, long: re.Pattern[str]) -> Any:
    """A copy in which tabs are spaces and long strings have places to wrap."""
    if isinstance(value, Span):
        return replace(value, text=long.sub(_breakable, value.text.expandtabs(4)))
    if isinstance(value, Passage) and value.style is Style.FOLDED:
        text = plain(value.text)
        size = f"{count(text.count(chr(10)) + 1, 'line')}, {count(len(text), 'character')}"
        return Passage(Style.PROSE, (Span(f"[Folded here: {size}. The HTML report has them.]", TextColour.WARNING),))
    if isinstance(value, msgspec.Struct):
        return type(value)(*(_prepared(member, long) for member in astuple(value)))
    if isinstance(value, tuple):
        return tuple(_prepared(member, long) for member in value)
    return value


def _breakable(run: re.Match[str]) -> str:
    """Breaks come after separators, and in long stretches without one, but never inside what is drawn as one sign."""
    pieces: list[str] = _PIECE.findall(run[0])
    return pieces[0] + "".join(_between(before[-1], piece[0]) + piece for before, piece in pairwise(pieces))


def _between(before: str, after: str) -> str:
    if "\u200d" in (before, after) or (after > "\x7f" and unicodedata.category(after) in ("Mn", "Mc", "Me", "Sk")):
        return ""
    return FIRM_BREAK if before in "\"'" or unicodedata.category(before) in ("Ps", "Pi", "Pf") else BREAK
