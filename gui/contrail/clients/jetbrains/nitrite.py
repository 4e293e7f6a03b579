"""The documents of a Nitrite store: those that it has now, and those that earlier saves left in the file."""

import re
from collections.abc import Iterator, MutableMapping
from itertools import chain
from typing import Any

from msgspec import Struct

from contrail.clients.jetbrains.stores import OTHER_FORMS
from contrail.evidence.files import EvidenceFile
from contrail.formats import java_objects, mvstore
from contrail.formats.damage import MAX_DAMAGE, Damage
from contrail.formats.mvstore import Buffer, Span
from contrail.model.origin import Origins, Problem, ProblemKind, Status
from contrail.model.records import Text
from contrail.model.values import as_dict
from contrail.scratch import Groups, Scratch

MAX_COPIES = 8
"""Of the places that hold the same bytes, this many are cited."""
DOCUMENT = b"org.dizitart.no2.collection.NitriteDocument"
_GAP = 16 * 2**20
_TEXT = re.compile(rb"(?:[\t\n\r -~]|[\xc2-\xef][\x80-\xbf]{1,2}){12,1000000}+")
_OWN_TEXT = re.compile(
    rb"^H:2,|chunk:[0-9a-f]+,\w+:|\$nitrite|\.nitrite\.entity\.|org[./]dizitart|java[./](?:lang|util)|^[\s0-9a-f]*$"
)
"""What H2, Nitrite and Java write for themselves."""


class Version(Struct, frozen=True):
    """One version of a document. It is decoded again when it is wanted, so that a store is never in memory whole."""

    span: Span
    sha256: str | None
    collection: str | None
    """The name of the collection that has it, if one does now."""


def _has_documents(map_name: str) -> bool:
    return not map_name.startswith("$nitrite")


class NitriteStore:
    """Raises `mvstore.UnsupportedError`. `loose` data is only documents, one after another, as they are carved."""

    def __init__(self, file: EvidenceFile, data: Buffer, scratch: Scratch, *, loose: bool = False) -> None:
        self.file, self._data, self.loose = file, data, loose
        now = mvstore.Snapshot({}, []) if loose else mvstore.snapshot(data, _has_documents, scratch.mapping)
        self._live = now.values
        self.problems = [self._problem(damage) for damage in now.damage]
        self.has_last_save = not now.damage
        """Otherwise a version that is not current can be newer than the one that is."""
        self._read: Groups[None, Span] = scratch.groups()
        self._copies: MutableMapping[str | None, Origins] = scratch.mapping()

    def _problem(self, damage: Damage) -> Problem:
        origin = self.file.span(damage.start, damage.end - damage.start, "bytes that were not read")
        if isinstance(damage, mvstore.Compressed):
            message = f"{damage.reason}, which Contrail does not read"
            return Problem(ProblemKind.GAP, origin, message, unexamined=OTHER_FORMS)
        return self.file.damage(damage.reason, origin)

    def report(self, damage: str, version: Version) -> None:
        if len(self.problems) < MAX_DAMAGE:
            self.problems.append(self.file.damage(damage, self.origins(version)[0]))

    def origins(self, version: Version) -> Origins:
        """The places that hold its bytes, as far as `versions` has come."""
        return self._copies[version.sha256]

    def versions(self) -> Iterator[tuple[Version, dict[str, Any]]]:
        """Each once, the current ones first."""
        old = (span for span in mvstore.serialised(self._data) if span not in self._live)
        for span in chain(self._live, old):
            collection = self._live.get(span)
            if not collection and DOCUMENT not in self._data[span.start : span.start + 64]:
                self._note_read(span)  # A key, or an entry of an index.
                continue
            data = self._data[span.start : min(span.end, span.start + java_objects.MAX_SIZE + 1)]
            origin = self.file.origin(span.start, data, "a current document" if collection else "an unlisted document")
            if copies := self._copies.get(origin.sha256):
                self._copies[origin.sha256] = (*copies, origin)[:MAX_COPIES]
                self._note_read(span)
                continue
            try:
                document = as_dict(java_objects.load(data))
            except java_objects.JavaError as error:
                if collection and len(self.problems) < MAX_DAMAGE:  # An old one is in time overwritten.
                    self.problems.append(self.file.damage(f"a document was not read: {error}", origin))
                continue
            self._note_read(span)
            if collection or "_id" in document:
                self._copies[origin.sha256] = (origin,)
                yield Version(span, origin.sha256, collection), document

    def _note_read(self, span: Span) -> None:
        self._read.add(None, span, (span.start, span.end))

    def document(self, version: Version) -> dict[str, Any]:
        return as_dict(java_objects.load(self._data[version.span.start : version.span.end]))

    def status(self, *, current: bool, survives: bool) -> Status:
        """Of a version. `survives` is whether the store still has any version of its document."""
        if current or self.loose:
            return Status.LIVE
        return Status.SUPERSEDED if survives else Status.CARVED if self.problems else Status.DELETED

    def loose_text(self) -> Iterator[Text]:
        """What can be read of documents that are damaged or partly overwritten. Ask after `versions`."""
        at = 0
        for span in chain(self._read.of(None), [Span(len(self._data), len(self._data))]):
            for start in range(at, span.start, _GAP):
                for run in _TEXT.finditer(self._data[start : min(start + _GAP, span.start)]):
                    if not _OWN_TEXT.search(run[0]):
                        origin = self.file.origin(start + run.start(), run[0], "text outside any whole document")
                        yield Text("free space", run[0].decode("utf-8", "replace"), (origin,), status=Status.CARVED)
            at = max(at, span.end)
