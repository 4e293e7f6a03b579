"""Readable text in free space and old pages that no recovered row accounts for."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from contrail.formats.sqlite.btree import read_page
from contrail.formats.sqlite.pager import Image, Pager, Standing
from contrail.formats.sqlite.results import Span
from contrail.formats.sqlite.shapes import Shape
from contrail.formats.sqlite.survey import Survey

LEAST_RUN = 10
_ROUGH = re.compile(rb"[\t\n\r\x20-\x7e\x80-\xf4]{%d,}" % LEAST_RUN)
_EXACT = re.compile(f"[^\udc80-\udcff]{{{LEAST_RUN},}}")
_LATIN = rb"[\t\n\r\x20-\x7e\xa0-\xff]"
_WIDE = {
    "utf-16-le": re.compile(rb"%b\0(?:%b\0){%d,}+" % (_LATIN, _LATIN, LEAST_RUN - 1)),
    "utf-16-be": re.compile(rb"\0%b(?:\0%b){%d,}+" % (_LATIN, _LATIN, LEAST_RUN - 1)),
}
_SEGMENTS = {
    "data": ("id", "block"),
    "idx": ("segid", "term", "pgno"),
    "segments": ("blockid", "block"),
    "segdir": ("level", "idx", "start_block", "leaves_end_block", "end_block", "root"),
}
"""The tables in which full-text search keeps its terms, by the last word of their names."""
_REMEMBERED = 2**18


def free_text(pager: Pager, survey: Survey) -> Iterator[tuple[Span, str]]:
    """Each text once. The versions of a page mostly repeat its free space, less what new cells have covered."""
    used = dict(survey.overflow.used)
    for claim in survey.claims:
        used.update(survey.overflow.chain(claim)[0].pieces if claim.image in survey.owners else ())
    seen: set[int] = set()
    for _, images in groupby(sorted(pager.images(), key=attrgetter("number", "time")), attrgetter("number")):
        earlier = ""
        for image in images:
            for start, end in _unexplained(pager, survey, image, used):
                for at, length, text in _runs(pager.peek(image, start, end), pager.encoding):
                    if hash(text) not in seen and text not in earlier:
                        seen.add(hash(text))
                        earlier = f"{earlier[-_REMEMBERED:]}\0{text}"
                        yield image.span(start + at, start + at + length), text


def _unexplained(pager: Pager, survey: Survey, image: Image, used: dict[Image, int]) -> Iterator[tuple[int, int]]:
    explained = sorted(survey.explained.get(image, ()))
    for start, end in _free_ranges(pager, survey, image, used):
        for low, high in explained:
            if start <= low < end:
                yield start, low
                start = high
        yield start, end


def _free_ranges(pager: Pager, survey: Survey, image: Image, used: dict[Image, int]) -> list[tuple[int, int]]:
    if image.standing is Standing.MIRROR:
        return []
    trunk = survey.overflow.free.get(image, 0)
    if image in used and not trunk:
        return [(4 + used[image], pager.usable)]
    page = None if trunk or image.standing is Standing.CORRUPT else read_page(pager, image)
    if page is None:
        in_use = pager.at(image.number, pager.now) is image and image not in survey.overflow.free
        return [] if in_use and not pager.damage else [(trunk, pager.usable)]
    owner = survey.owners.get(image)
    if (page.is_index and owner is None) or _holds_segments(owner):
        return []
    return [(start, end) for start, end, _ in page.free_regions()] if owner else [(page.gap_start, pager.usable)]


def _holds_segments(shape: Shape | None) -> bool:
    definition = shape.layout.definition if shape else None
    return bool(shape and definition and _SEGMENTS.get(str(shape.layout.name).rpartition("_")[2]) == definition.names)


def _runs(data: bytes, encoding: str) -> Iterator[tuple[int, int, str]]:
    """The offset, length and text of each run. Blobs often hold UTF-16, so both encodings are tried in any file."""
    content = data.lstrip(b"\0")
    if len(content) < LEAST_RUN:
        return
    for match in _ROUGH.finditer(data, len(data) - len(content)):
        text, at, done = match[0].decode(errors="surrogateescape"), match.start(), 0
        for run in _EXACT.finditer(text):
            at += len(text[done : run.start()].encode(errors="surrogateescape"))
            length = len(run[0].encode())
            yield at, length, run[0]
            at, done = at + length, run.end()
    if content.count(0) >= LEAST_RUN - 1:
        wide = encoding if encoding in _WIDE else "utf-16-le"
        for match in _WIDE[wide].finditer(data):
            yield match.start(), len(match[0]), match[0].decode(wide)
