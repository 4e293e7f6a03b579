"""An E01 from those of its segments that are to be had."""

from contextlib import suppress
from typing import Any, NamedTuple

import pyewf

from contrail.evidence.images import streams
from contrail.evidence.images.ewf_chunks import EwfChunks, closed_off, geometry
from contrail.evidence.images.segments import ImageFolder, ewf_segments
from contrail.evidence.images.streams import ByteStream
from contrail.evidence.images.worker import LIBRARY_ERRORS, refused

_VERSION_1, _SECTION = b"EVF\t", 76
_MORE, _LAST = b"next", b"done"
_ACQUISITION = {
    "case_number": "Case number",
    "evidence_number": "Evidence number",
    "description": "Description",
    "examiner_name": "Acquired by",
    "notes": "Acquisition notes",
    "acquiry_date": "Acquired (no zone given)",
    "acquiry_software_version": "Acquisition software",
    "acquiry_operating_system": "Acquisition system",
    "model": "Drive model",
    "serial_number": "Drive serial number",
}


class _Segment(NamedTuple):
    name: str
    stream: ByteStream | None = None
    ending: bytes = b""
    """The kind of its last section. One that is missing or cut has none."""


class Ewf:
    """Only counting shows where a segment's chunks belong. So segments are read from the first on, and from the last
    back, each way as far as the nearest that is missing or cut."""

    def __init__(self, stream: ByteStream, name: str, folder: ImageFolder) -> None:
        segments = _segments(stream, name, folder)
        broken = [number for number, one in enumerate(segments) if not one.ending]
        self.faults = [
            f"The segment {one.name} is {'cut short' if one.stream else 'missing'}."
            for one in segments
            if not one.ending
        ]
        first = [_closed(one) for one in segments[: broken[0] + 1 if broken else None] if one.stream]
        last = [one.stream for one in segments[broken[-1] + 1 :] if one.stream] if broken else []
        if unplaced := [one.name for one in segments[broken[0] + 1 : broken[-1] + 1] if one.stream] if broken else []:
            span = " to ".join(dict.fromkeys((unplaced[0], unplaced[-1])))
            self.faults.insert(0, f"{span} cannot be placed in the disk without the segments on one side.")
        self.details = [("Segments", str(len(first) + len(last)))]
        self.stored_hashes: dict[str, str] = {}
        if first:
            handle = pyewf.handle()
            handle.open_file_objects(first)
            self._describe(handle)
            library, chunk_size = streams.of_library(handle, handle.get_media_size(), first), handle.get_chunk_size()
        elif last:
            chunk_size, size = geometry(last[0])
            library = streams.missing(size)
        else:
            raise refused(f"its first segment, {segments[0].name}, is missing")
        self.disk = ByteStream(EwfChunks(first, last, chunk_size, library).read_at, library.size)

    def _describe(self, handle: Any) -> None:
        with suppress(*LIBRARY_ERRORS):
            headers = handle.get_header_values()
            self.details += [(label, headers[key]) for key, label in _ACQUISITION.items() if headers.get(key)]
        with suppress(*LIBRARY_ERRORS):
            hashes = handle.get_hash_values()
            self.stored_hashes = {
                key.lower(): hashes[key].lower() for key in ("MD5", "SHA1") if (hashes.get(key) or "").strip("0")
            }


def _segments(chosen: ByteStream, name: str, folder: ImageFolder) -> list[_Segment]:
    """Up to the last one or, if that is not here, to the one after the last that is."""
    segments, keep, unbroken = list[_Segment](), 1, True
    for number, one in enumerate(ewf_segments(name), 1):
        location = folder.find(one)
        stream = streams.of_file(location) if location else chosen if one == name else None
        if stream and not unbroken and not _is_segment(stream, number):
            stream = None  # Among the names are .EXE and .LOG.
        segments.append(_Segment(one, stream, _ending(stream)) if stream else _Segment(one))
        unbroken &= bool(segments[-1].ending)
        if stream:
            keep = number + (segments[-1].ending == _MORE)
        if segments[-1].ending == _LAST:
            break
    return segments[:keep]


def _is_segment(stream: ByteStream, number: int) -> bool:
    head = stream.read_at(0, 11)
    return head.startswith(_VERSION_1) and int.from_bytes(head[9:], "little") == number


def _ending(segment: ByteStream) -> bytes:
    ending = segment.read_at(max(segment.size - _SECTION, 0), _SECTION)
    if segment.read_at(0, 4) == b"EVF2":  # Its sections end with their descriptor, of 64 bytes.
        return {13: _MORE, 15: _LAST}.get(ending[-64:][0], b"")
    return ending[:4] if ending.startswith((_MORE, _LAST)) else b""


def _closed(segment: _Segment) -> ByteStream:
    assert segment.stream
    is_cut = not segment.ending and segment.stream.read_at(0, 4) == _VERSION_1
    return closed_off(segment.stream) if is_cut else segment.stream
