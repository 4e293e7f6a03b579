"""Readable text in free space and old pages that no recovered row accounts for."""

import re
from collections.abc import Iterable, Iterator, MutableMapping
from itertools import groupby

from contrail.formats.sqlite.fulltext import holds_terms
from contrail.formats.sqlite.page_scan import PageScan
from contrail.formats.sqlite.pager import PageImage, Pager
from contrail.formats.sqlite.results import ByteRange
from contrail.formats.sqlite.signatures import TableSignature

LEAST_RUN = 10
_ROUGH = re.compile(rb"[\t\n\r\x20-\x7e\x80-\xf4]{%d,}" % LEAST_RUN)
_EXACT = re.compile(f"[^\udc80-\udcff]{{{LEAST_RUN},}}")
_WORD = re.compile(r"[^\t\n\r]{6}")
"""Stale cell pointers can read as letters between line ends."""
_LATIN = rb"[\t\n\r\x20-\x7e\xa0-\xff]"
_WIDE = {
    "utf-16-le": re.compile(rb"%b\0(?:%b\0){%d,}+" % (_LATIN, _LATIN, LEAST_RUN - 1)),
    "utf-16-be": re.compile(rb"\0%b(?:\0%b){%d,}+" % (_LATIN, _LATIN, LEAST_RUN - 1)),
}
_REMEMBERED = 2**16


def free_text(pager: Pager, scan: PageScan) -> Iterator[tuple[ByteRange, str]]:
    """Each text once. The versions of a page mostly repeat its free space, less what new cells have covered."""
    seen: MutableMapping[int, None] = pager.scratch.mapping()
    has_terms = any(map(_holds_segments, scan.signatures.all))
    ranges = pager.scratch.sorted(_free_ranges(pager, scan), lambda entry: (entry[0].number, entry[0].time))
    for _, of_page in groupby(ranges, lambda entry: entry[0].number):
        earlier = ""
        for image, start, end in of_page:
            for span, text in _texts(pager, image, _unexplained(scan.explained.of(image.id), start, end)):
                if hash(text) in seen or text in earlier or (has_terms and _is_term(text)):
                    continue
                seen[hash(text)] = None
                earlier = f"{earlier[-_REMEMBERED:]}\0{text}"
                yield span, text


def _texts(pager: Pager, image: PageImage, ranges: Iterator[tuple[int, int]]) -> Iterator[tuple[ByteRange, str]]:
    for start, end in ranges:
        for at, length, text in _runs(pager.peek(image, start, end), pager.encoding):
            if _WORD.search(text):
                yield image.span(start + at, start + at + length), text


def _is_term(text: str) -> bool:
    """A full-text index keeps each word in lower case, between a few bytes of numbers. It may be part of a secret."""
    core = text[2:-3]
    return core.isalnum() and core == core.lower()


def _unexplained(explained: Iterable[tuple[int, int]], start: int, end: int) -> Iterator[tuple[int, int]]:
    for low, high in explained:
        if start <= low < end:
            yield start, low
            start = high
    yield start, end


def _free_ranges(pager: Pager, scan: PageScan) -> Iterator[tuple[PageImage, int, int]]:
    """An overflow page is free only after its row's bytes: the last of a chain can keep the end of an older text."""
    overflow, inferred = scan.overflow, scan.overflow.inferred()
    yield from pager.unlisted
    for image, region in scan.text_ranges:
        if region:
            if not _holds_segments(scan.owner(image)):
                yield image, *region
        elif used := inferred.get(image.id) or overflow.used.get(image.id):
            yield image, 4 + used, pager.usable
        elif image.id in overflow.free or pager.damage or not pager.is_present(image):
            yield image, 0, pager.usable


def _holds_segments(signature: TableSignature | None) -> bool:
    definition = signature.layout.definition if signature else None
    return bool(signature and definition and holds_terms(str(signature.layout.name), definition.names))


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
