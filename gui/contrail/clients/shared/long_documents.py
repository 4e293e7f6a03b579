"""Reads a large JSON file that is mostly one array, an element at a time."""

from array import array
from collections.abc import Iterator
from contextlib import ExitStack

import msgspec

from contrail.clients.shared.database import MAP_FROM, load_file
from contrail.clients.shared.documents import Document, open_document
from contrail.evidence.files import EvidenceFile
from contrail.evidence.hashing import digests
from contrail.formats import json_document
from contrail.formats.json_salvage import RecordShape
from contrail.model.origin import Origins
from contrail.model.values import as_dict

Elements = Iterator[tuple[object, Origins, bool]]
"""As `Document.records` gives them."""


def open_array(file: EvidenceFile, shape: RecordShape, key: str | None = None) -> tuple[Document, Elements]:
    """The array is the document, or its member `key`. The document's value may lack the elements.

    A file that is damaged, or is not plain JSON, is held whole.
    """
    if file.size >= MAP_FROM:
        try:
            frame, bounds = _divided(file, key)
        except (ValueError, RecursionError):
            pass
        else:
            origin = file.span(0, file.size, "the whole file", digests(file, None)[0])
            return Document(file, b"", frame, (origin,)), _elements(file, bounds, key)
    document = open_document(file, shape)
    return document, iter(document.records(*filter(None, [key])))


def _divided(file: EvidenceFile, key: str | None) -> tuple[object, "array[int]"]:
    """The document with an empty array, and the start and end of each element. Raises ValueError."""
    bounds = array("q")
    with ExitStack() as stack:
        data = load_file(file, stack, forgetful=True)
        for start, end in list(json_document.object_spans(data, key)):
            if bounds and data[bounds[-1] : start].strip() != b",":
                raise ValueError
            json_document.load(data[start:end].decode())
            bounds.extend((start, end))
        if not bounds:
            raise ValueError
        frame = msgspec.json.decode(data[: bounds[0]] + data[bounds[-1] :])
    if (as_dict(frame).get(key) if key else frame) != []:
        raise ValueError
    return frame, bounds


def _elements(file: EvidenceFile, bounds: "array[int]", key: str | None) -> Elements:
    with file.open() as stream:
        for number, (start, end) in enumerate(zip(bounds[::2], bounds[1::2], strict=True), 1):
            stream.seek(start)
            raw = stream.read(end - start)
            where = f"{key}, entry {number}" if key else f"entry {number}"
            yield json_document.load(raw), (file.origin(start, raw, where),), True
