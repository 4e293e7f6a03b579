"""Marks what is uncertain in the records of a carved file of any format."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import pairwise

from msgspec import structs

from contrail.clients.shared.carved import UNCONFIRMED, CarvedMarks
from contrail.evidence.files import EvidenceFile
from contrail.model.origin import Origins
from contrail.model.records import Fact, Trace
from contrail.model.transcript import Item
from contrail.model.values import leaves

_BY_PLACE = "it lay after the chat's start on the disk and fits its format; nothing else ties it to this chat"
_ATTACHED = "what is attached was joined from clusters, and is unconfirmed"
_ESCAPED_FOR_HTML = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&='"}
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
_MAX_CLUSTER = 2**16
_MAX_NESTING = 6
"""Of JSON inside JSON strings."""


class Tie(StrEnum):
    """What shows that a file's later clusters are of the chat that its first names."""

    CONFIRMED = "confirmed"
    """A file record, or ids in them."""
    NEIGHBOURS = "neighbours"
    """They follow it, and complete its structure."""
    DOUBTFUL = "doubtful"
    """Only that they follow it."""


class FileMarks(CarvedMarks):
    """A text is partial if its record has an unconfirmed join, unless one side of the join has all of it."""

    def __init__(self, file: EvidenceFile, store: str, tie: Tie = Tie.CONFIRMED) -> None:
        super().__init__(file, store)
        self._tie, self._borders = tie, file.in_image.unconfirmed if file.in_image else ()

    def read(self, start: int, end: int) -> bytes:
        with self.file.open() as stream:
            stream.seek(start)
            return stream.read(end - start)

    def trace(self, trace: Trace) -> Trace:
        if isinstance(trace, Fact) and trace.path and self._divides(trace.origins, [trace.text]):
            trace = structs.replace(trace, fields=(*trace.fields, ("Partial", UNCONFIRMED)))
        return super().trace(trace)

    def _marked(self, item: Item, offsets: list[int]) -> Item:
        item, call, notes = super()._marked(item, offsets), item.call, [item.note]
        texts = [call.output, *(leaf for _, leaf in leaves(call.arguments))] if call else [item.text]
        later = self._tie is not Tie.CONFIRMED and bool(self._borders) and max(offsets) >= self._borders[0]
        if divided := self._divides(item.origins, texts):
            notes.append(UNCONFIRMED)
        elif self._divides(item.origins, [one.text for one in item.attachments]):
            notes.append(_ATTACHED)
        return structs.replace(
            item,
            partial=item.partial or divided or (later and self._tie is Tie.DOUBTFUL),
            note="; ".join(filter(None, (*notes, _BY_PLACE * later))),
            sent="" if self._divides(item.origins, [item.sent]) else item.sent,
        )

    def _divides(self, origins: Origins, texts: Iterable[object]) -> bool:
        borders, wanted = self._borders, [text for text in texts if text and isinstance(text, str)]
        spans = [(one.offset, one.offset + one.length) for one in origins if one.offset is not None and one.length]
        if not wanted or len({bisect_right(borders, at) for start, end in spans for at in (start, end - 1)}) < 2:
            return False
        cuts = (
            (start, *borders[bisect_right(borders, start) : bisect_left(borders, end)], end) for start, end in spans
        )
        with self.file.open() as stream:
            pieces = b"\0".join(stream.read(end - stream.seek(start)) for one in cuts for start, end in pairwise(one))
        return not all(any(spelt in pieces for spelt in _spellings(text)) for text in wanted)


def _as_java_pair(match: re.Match[str]) -> str:
    high, low = divmod(ord(match[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def _spellings(text: str) -> Iterator[bytes]:
    """As Java serialises it, as it is, and in JSON."""
    if "\0" in text:
        return
    yield _BEYOND_16_BITS.sub(_as_java_pair, text).encode("utf-8", "surrogatepass")
    for for_html in (False, True):
        spelt = text
        for _ in range(_MAX_NESTING):
            yield spelt.encode("utf-8", "replace")
            escaped = json.dumps(spelt, ensure_ascii=False)[1:-1].translate(_ESCAPED_FOR_HTML if for_html else {})
            if escaped == spelt or len(spelt := escaped) > _MAX_CLUSTER:
                break
