"""Deleted traces and logs in a disk image.

Each line of a trace names Visual Studio's Copilot and its chat, so it is taken wherever it lies. Of a log, that is true
only of the line that says where a chat was saved; the others are taken only through a deleted entry.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

import msgspec
from msgspec import structs

from contrail.clients.shared.carved import UNCONFIRMED, CarvedMarks, lines_of
from contrail.clients.shared.carved_files.candidates import Candidate, candidates
from contrail.clients.shared.carved_files.formats import JSON_STRUCTURE
from contrail.clients.shared.reader import Artefact, Record
from contrail.clients.visual_studio.logs import SAVED, read_log
from contrail.clients.visual_studio.stores import CARVED_LINES, CARVED_LOG, CARVED_TRACES
from contrail.clients.visual_studio.traces import read_traces
from contrail.evidence.carving import CarvedFile, DiskSpace, recorded_line, text_lines
from contrail.formats.text import decode_text
from contrail.model.origin import Problem
from contrail.model.records import Text
from contrail.model.transcript import Item

_MAX_LINE, _MAX_LINES = 32 * 2**20, 200_000
_BATCH = re.compile(rb'\{"resourceSpans": ?\[')
_SERVICE = re.compile(rb'"service\.name", ?"value": ?\{"stringValue": ?"vs-copilot"')
_CHAT = re.compile(rb'"gen_ai\.conversation\.id", ?"value": ?\{"stringValue": ?"([\w-]{1,80})"')
_SAVED = re.compile(SAVED.pattern.encode())
_LOG_LINE = re.compile(rb"\n\[")
_LOG_START = re.compile(rb'(?:\xef\xbb\xbf)?\[[^\[\]{"\n]{1,200}\] ')
_SPANS, _PIECES, _LOGS = "traces", "pieces", "logs"


class _Files:
    """What is carved, by its kind and by its chat or, failing that, its former path."""

    def __init__(self) -> None:
        self.carved: dict[tuple[str, str | None], CarvedFile] = {}
        self.done: set[int | None] = set()
        """Where in the disk the lines begin that were taken."""

    def add(self, kind: str, chats: set[str], source: Candidate, start: int, end: int) -> None:
        key = kind, min(chats, default=source.path)
        file = self.carved.setdefault(key, CarvedFile(f"{CARVED_LINES}/{kind}/{len(self.carved)}-{source.start}"))
        file.sessions |= chats
        file.former = file.former or source.path
        source.add_to(file, start, end, JSON_STRUCTURE)
        if source.read(end - 1, end) != b"\n":
            file.add(b"\n")
        self.done.add(source.offset_in_disk(start))

    def add_batch(self, source: Candidate, start: int, raw: bytes) -> None:
        """Of a line that does not parse, only the first cluster is known to be a trace's."""
        kind = _SPANS
        try:
            msgspec.json.decode(raw, type=msgspec.Raw)
        except (ValueError, RecursionError):
            kind, raw = _PIECES, raw[: min(source.borders(start, start + len(raw)), default=start + len(raw)) - start]
        if _SERVICE.search(raw):
            self.add(kind, {chat.decode() for chat in _CHAT.findall(raw)}, source, start, start + len(raw))

    def add_log(self, source: Candidate) -> None:
        """Up to the first cluster in which no line begins as a log's do: it may have been another file's since."""
        if not (size := source.text_length()) or not _LOG_START.match(source.read(0, min(size, 4096))):
            return
        clusters = pairwise([*source.borders(0, size), size])
        last = source.size if source.read(size - 1, size) == b"\n" else None  # That cluster may only end a line.
        foreign = (at for at, end in clusters if end != last and not _LOG_LINE.search(source.read(at - 1, end)))
        length = next(foreign, size)
        saved = {at: one[2].decode() for at, one in source.matches(_SAVED, length)}
        file = CarvedFile(f"{CARVED_LINES}/{_LOGS}/{source.start}", sessions=set(saved.values()))
        file.former, self.carved[_LOGS, file.name] = source.path, file
        source.add_to(file, 0, length, _LOG_LINE)
        self.done.update(map(source.offset_in_disk, saved))


def rebuild(space: DiskSpace) -> Iterator[CarvedFile]:
    files = _Files()
    for entry in candidates(space, CARVED_LINES, None):
        if (entry.path or "").lower().endswith(".log"):
            files.add_log(entry)
            continue
        for at, line in entry.lines():
            for start, end in _batches(line):
                files.add_batch(entry, at + start, line[start:end])
    for at, text in text_lines(space, CARVED_LINES, _MAX_LINE):
        if len(files.done) >= _MAX_LINES:
            space.at_limit(f"it has more than {_MAX_LINES:,} loose lines of Visual Studio’s traces and logs")
            break
        for start, end in (span for span in _batches(text) if at + span[0] not in files.done):
            recorded = recorded_line(space, at + start, _MAX_LINE)
            source = Candidate(space, recorded or [(at + start, at + end)], ordered=bool(recorded))
            files.add_batch(source, 0, source.read(0, source.size))
        for saved in _SAVED.finditer(text) if b"\\copilot-chat\\" in text else ():
            if at + saved.start() not in files.done and "\\\\" not in decode_text(saved[1][2:]):  # Else it is quoted.
                source = Candidate(space, [(at + saved.start(), at + saved.end())])
                files.add(_LOGS, {saved[2].decode()}, source, 0, source.size)
    return iter(files.carved.values())


def _batches(line: bytes) -> Iterator[tuple[int, int]]:
    return pairwise([*(start.start() for start in _BATCH.finditer(line)), len(line)])


class _SpanMarks(CarvedMarks):
    """A span's attributes are all alike in form, so the halves of two spans easily parse as one."""

    def _marked(self, item: Item, offsets: list[int]) -> Item:
        item, borders = super()._marked(item, offsets), self.file.in_image.unconfirmed if self.file.in_image else ()
        spans = ((one.offset or 0, (one.offset or 0) + (one.length or 0)) for one in item.origins)
        if any(bisect_right(borders, start) < bisect_left(borders, end) for start, end in spans):
            return structs.replace(item, partial=True, note=UNCONFIRMED)
        return item


def read_lines(artefact: Artefact) -> Iterator[Record]:
    """These files are temporary, so that one was deleted says nothing of its chats."""
    file, kind = artefact.file, artefact.file.name.split("/")[1]
    yield _SpanMarks(file, (CARVED_LOG if kind == _LOGS else CARVED_TRACES).name, shows_deletion=False)
    if kind == _PIECES:
        yield from (Text("carved piece of a trace", decode_text(raw), (origin,)) for origin, raw in lines_of(file))
    else:
        records = (read_log if kind == _LOGS else read_traces)(artefact)
        yield from (record for record in records if not isinstance(record, Problem))
