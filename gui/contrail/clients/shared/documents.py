"""What the readers of plain text and JSON files share."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import BinaryIO

from msgspec import Struct

from contrail.clients.shared.reader import Artefact, Record
from contrail.evidence.files import EvidenceFile
from contrail.formats import json_document
from contrail.formats.json_salvage import JsonRecord, RecordShape, SalvagedJson, salvage
from contrail.formats.text import WIDE, decode_text, encoding_of
from contrail.model.origin import Origin, Origins
from contrail.model.records import Text
from contrail.model.times import UNDATED
from contrail.model.transcript import Item, ItemKind
from contrail.model.values import as_dict, as_list, flatten

PIECE = 2**20
SESSION_FOLDER = r"session-state/(?!\.|pending-session)[^/]+/"


class Document(Struct):
    """A JSON file."""

    file: EvidenceFile
    data: bytes
    value: object
    origins: Origins
    fault: str = ""
    """What is wrong with the file. Then `value` has only what is intact."""
    salvaged: list[JsonRecord] = []

    def elements(self, *path: str) -> list[Origin]:
        """An origin for each element of an array; none if only the whole file can be cited."""
        known = self.fault or self.salvaged
        places = [(one.start, one.end) for one in self.salvaged] if known else json_document.spans(self.data, path)
        name = f"{path[-1]}, " if path else ""
        return [
            self.file.origin(
                start,
                self.data[start:end],
                f"{name}entry {index + 1}" if self.has_place(index) else f"{name}an entry after damage",
            )
            for index, (start, end) in enumerate(places)
        ]

    def records(self, *path: str) -> list[tuple[object, Origins, bool]]:
        """Each element of the array that the document's shape names, its origins, and whether it is whole."""
        cited: list[Origins] = [(origin,) for origin in self.elements(*path)]
        if self.fault:
            return [(one.value, origins, one.whole) for one, origins in zip(self.salvaged, cited, strict=True)]
        values = as_list(reduce(lambda value, key: as_dict(value).get(key), path, self.value))
        cited = cited if len(cited) == len(values) else [self.origins] * len(values)
        return [(value, origins, True) for value, origins in zip(values, cited, strict=True)]

    def damage(self, session_id: str | None) -> Iterator[Record]:
        if self.fault:
            yield self.file.damage(self.fault)
            yield Text("damaged file", decode_text(self.data), self.origins, session_id)

    def fragment(self) -> list[Item]:
        """What stands for a chat of which damage has left no message, so that it is not taken to be unused."""
        lost = Item(ItemKind.FRAGMENT, None, "", self.origins, "No message is intact", time_meaning=UNDATED)
        return [lost] if self.fault else []

    def has_place(self, index: int) -> bool:
        """Whether no record can have been lost before this one."""
        return not (self.salvaged and self.salvaged[index].after_damage)

    def rest(self, **read: type) -> Iterator[Text]:
        """Keep for search and secret finding all but the keys that were `read`, where they have the expected type."""
        rest = {key: value for key, value in as_dict(self.value).items() if not isinstance(value, read.get(key, ()))}
        if text := flatten(rest):
            yield Text("configuration", text, self.origins, session_of(self.file))


def open_document(file: EvidenceFile, shape: RecordShape | None = None) -> Document:
    data = file.read()
    text, origins = decode_text(data), whole(file, data)
    try:
        return Document(file, data, json_document.load(text), origins)
    except ValueError as error:
        salvaged = salvage(data, shape)
        return Document(file, data, salvaged.value, origins, json_fault(text, error, salvaged), salvaged.records)


def json_fault(text: str, error: ValueError, salvaged: SalvagedJson) -> str:
    if not text.strip("\0 \t\r\n"):
        return "the file is empty"
    read = "up to the limit on damaged JSON, " * salvaged.limited + "what is intact was read"
    return f"it is not valid JSON: {error}" + (f"; {read}" if salvaged.value else "")


def whole(file: EvidenceFile, data: bytes) -> Origins:
    return (file.origin(0, data, "the whole file"),)


def session_of(file: EvidenceFile) -> str | None:
    """The id of the session whose folder holds a file."""
    parts = file.name.split("/")
    return parts[1] if len(parts) > 2 and parts[0] == "session-state" and is_session_folder(parts[1]) else None


def is_session_folder(name: str) -> bool:
    return not name.startswith((".", "pending-session"))


def with_document(
    read: Callable[[Document], Iterator[Record]], *, as_text: bool = True, shape: RecordShape | None = None
) -> Callable[[Artefact], Iterator[Record]]:
    """Make a reader of a JSON file. With `as_text`, all its values are kept for search and secret finding too.

    `shape` lets the records that follow damage be found.
    """

    def read_artefact(artefact: Artefact) -> Iterator[Record]:
        file = artefact.file
        document = open_document(file, shape)
        value, origins = document.value, document.origins
        if document.fault:
            yield from document.damage(session_of(file))
            yield from read(document) if value else ()
            return
        yield from read(document)
        if not as_text and not isinstance(value, dict):
            yield file.gap("it is JSON, but not of the shape that this file should have, so it was kept as text")
        if as_text or not isinstance(value, dict):
            yield Text("configuration", flatten(value), origins, session_of(file))

    return read_artefact


def looks_like_text(head: bytes) -> bool:
    return b"\0" not in head or encoding_of(head)[0] in WIDE


def pieces(file: EvidenceFile, size: int = PIECE) -> Iterator[tuple[Origin, int, str]]:
    """A text file of any length, cut at line ends: each piece's origin, first line number and text."""
    with file.open() as stream:
        codec, _ = encoding_of(stream.read(4096))
        stream.seek(0)
        wide = codec in WIDE
        offset, line = 0, 1
        while data := stream.read(size):
            data += _rest_of_line(stream, "\n".encode(codec)) if wide else stream.readline(PIECE)
            text = data.decode(codec, "replace").removeprefix("\ufeff") if wide else decode_text(data)
            last = line + text.count("\n", 0, len(text) - 1)
            yield file.origin(offset, data, f"lines {line} to {last}" if last > line else f"line {line}"), line, text
            offset, line = offset + len(data), line + text.count("\n")


def _rest_of_line(stream: BinaryIO, feed: bytes) -> bytes:
    """In UTF-16 or UTF-32, where other characters have a line feed's byte too."""
    data = bytearray()
    while len(data) < PIECE and not data.endswith(feed) and (more := stream.readline(PIECE)):
        data += more + stream.read(-len(more) % len(feed))
    return bytes(data)
