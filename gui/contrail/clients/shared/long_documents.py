"""Reads a large JSON file that is mostly one array, an element at a time, whether or not it is damaged."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, count, pairwise

from contrail.clients.shared.documents import Document, json_fault, open_document
from contrail.clients.shared.reader import Record
from contrail.evidence.files import MAX_WHOLE, EvidenceFile, UnreadableError
from contrail.evidence.hashing import digests
from contrail.formats import json_document
from contrail.formats.json_runs import Cut, Runs
from contrail.formats.json_salvage import RecordShape, salvage
from contrail.formats.text import WIDE, encoding_of, narrow_encoding
from contrail.model.origin import Origins
from contrail.model.records import Text

LONG = 2**20
"""Smaller files are read whole."""
_BLOCK = 2**14
Elements = Iterator[tuple[object, Origins, bool]]
"""As `Document.records` gives them."""


def open_array(file: EvidenceFile, shape: RecordShape) -> tuple[Document, Elements]:
    """The array is at the shape's path. The document's value may lack most of the elements."""
    if file.size >= LONG and (outline := _outline(file, shape)):
        return outline, outline.all_records(*shape.path)
    document = open_document(file, shape)
    if not document.fault and encoding_of(document.data)[0] in WIDE:
        document.salvaged = salvage(document.data, shape).records  # Only that gives offsets in any encoding.
    return document, iter(document.records(*shape.path))


class _Outline(Document):
    """A document without its `cuts`. The offsets in `salvaged` are those of `data`."""

    cuts: tuple[Cut, ...] = ()
    joins: tuple[int, ...] = ()
    """Where in `data` each cut is."""
    codec: str = "utf-8"

    def offset_of(self, at: int) -> int:
        """In the file. At a cut, that of its start."""
        before = bisect_left(self.joins, at)
        return at + (before and self.cuts[before - 1].end - self.joins[before - 1])

    def runs(self) -> dict[int, Cut]:
        return {at: cut for at, cut in zip(self.joins, self.cuts, strict=True) if cut.has_records}

    def all_records(self, *path: str) -> Elements:
        name, numbers, cuts = f"{path[-1]}, " if path else "", count(1), self.runs()

        def cite(start: int, raw: bytes, after_damage: bool) -> Origins:
            where = "an entry after damage" if after_damage else f"entry {next(numbers)}"
            return (self.file.origin(start, raw, name + where),)

        with self.file.open() as stream:
            runs = Runs(stream)
            for one in self.salvaged:
                start, end = self.offset_of(one.start + 1) - 1, self.offset_of(one.end)
                raw = runs.read(start, end - start)
                yield one.value if self.fault else self._load(raw), cite(start, raw, one.after_damage), one.whole
                if cut := cuts.get(one.end):
                    for start, raw in runs.records(cut):
                        yield self._load(raw), cite(start, raw, one.after_damage), True
                        end = start + len(raw)
                    if end != cut.end:
                        raise UnreadableError(f"its record after byte {end:,} could not be read a second time")

    def _load(self, raw: bytes) -> object:
        return json_document.load(raw.decode(self.codec, "replace"))

    def damage(self, session_id: str | None) -> Iterator[Record]:
        """The records in the cuts are read whole, so only the rest is kept as text."""
        if self.fault:
            yield self.file.damage(self.fault)
            for start, end in pairwise((0, *self.joins, len(self.data))):
                if (raw := self.data[start:end]).strip(b"\0"):
                    origin = self.file.origin(self.offset_of(start + 1) - 1, raw, "a part of the damaged file")
                    yield Text("damaged file", raw.decode(self.codec, "replace"), (origin,), session_id)


def _outline(file: EvidenceFile, shape: RecordShape) -> _Outline | None:
    """None unless each run that is cut proves to belong to the array."""
    with file.open() as stream:
        runs = Runs(stream)
        cuts = [cut for cut in runs.cuts(shape.fits, in_object=bool(shape.path)) if cut.start < cut.end]
        kept = list(zip([0, *(cut.end for cut in cuts)], [*(cut.start for cut in cuts), file.size], strict=True))
        *joins, size = accumulate(end - start for start, end in kept)
        if not cuts or size > MAX_WHOLE:
            return None
        data = b"".join(runs.read(start, end - start) for start, end in kept)
        codec, mark = encoding_of(data)
        if codec != runs.codec and {codec, runs.codec} & WIDE:
            return None
        if not mark and codec not in WIDE:
            stream.seek(0)
            codec = narrow_encoding(iter(partial(stream.read, _BLOCK), b""))
    salvaged = salvage(data, shape)
    origins = (file.span(0, file.size, "the whole file", digests(file, None)[0]),)
    outline = _Outline(file, data, salvaged.value, origins, "", salvaged.records, tuple(cuts), tuple(joins), runs.codec)
    if not outline.runs().keys() <= {one.end for one in salvaged.records if one.whole}:
        return None
    try:
        outline.value = json_document.load(text := data[mark:].decode(codec, "replace"))
    except ValueError as error:
        cause = error
        if isinstance(error, json.JSONDecodeError):  # Its line and column are not the file's.
            at = outline.offset_of(mark + len(text[: error.pos].encode(codec, "replace")))
            cause = ValueError(f"{error.msg.removesuffix(' at')} near byte {at:,}")
        outline.fault = json_fault(text, cause, salvaged)
        return outline
    outline.codec = codec
    return outline if salvaged.sound else None
