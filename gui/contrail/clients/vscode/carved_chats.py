"""Chat logs, rebuilt from a disk image.

Their lines have no ids. So a log is followed only from its first line, in the order of a file record or else through
neighbouring clusters, and ends at the first line that does not parse. Later stretches are remnants of no known chat.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import msgspec

from contrail.clients.shared.carved import CarvedMarks, hole, lines_of
from contrail.clients.shared.carved_log.chains import TRANSCRIPTS
from contrail.clients.shared.carved_log.reading import logs_in, read_carved
from contrail.clients.shared.reader import Artefact, Reader, Record, each
from contrail.clients.vscode.chat_log import read_chat_log
from contrail.clients.vscode.second_copy import read_second_copy
from contrail.clients.vscode.shapes import prompt_of
from contrail.clients.vscode.stores import CARVED_CHAT, CARVED_COPY
from contrail.evidence.carving import CARVED, CarvedFile, Carver, DiskSpace, Range, any_of, recorded_line, text_lines
from contrail.evidence.files import EvidenceFile
from contrail.formats.json_strings import string_around
from contrail.formats.mutation_log import SNAPSHOT, is_entry
from contrail.model.origin import Status
from contrail.model.records import Fact, Text, Topic
from contrail.model.values import UUID, as_dict, as_list, as_text, flatten

_CARVER = "VS Code chat log"
_MAX_LINE = 32 * 2**20
_MAX_LINES = 200_000
_MAX_VOUCHING = 8 * 2**20
"""How much of a log is searched for a second copy of a divided text."""
_START = re.compile(rb'\{"kind":(?:0,"v":\{"|[1-3],"k":\[")')
_END = "The chat may have gone on: its log has no closing line, and any later clusters could not be tied to it."
_Line = tuple[tuple[Range, ...], bool]
"""Its pieces, and whether a file record gives their order."""


def _entry(raw: bytes) -> dict[str, Any] | None:
    try:
        value = msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        return None
    return as_dict(value) if is_entry(value) else None


def _rebuild(space: DiskSpace, files: Sequence[EvidenceFile]) -> Iterator[CarvedFile]:
    ends: dict[int, int] = {}
    """Of each line, by its start."""
    snapshots: dict[int, str] = {}
    for at, text in text_lines(space, _CARVER, _MAX_LINE):
        if len(ends) >= _MAX_LINES:
            space.at_limit(f"it has more than {_MAX_LINES:,} loose lines of chat logs")
            break
        starts = [at + start.start() for start in _START.finditer(text)]
        if starts[:1] == [at] and _entry(text):
            del starts[1:]
        ends.update(pairwise([*starts, at + len(text)]))
    for start, end in ends.items():
        head = space.read(start, min(end, start + 512))
        if head.startswith(b'{"kind":0') and (named := re.search(rb'"sessionId":"(%s)"' % UUID.encode(), head)):
            snapshots[start] = named[1].decode()
    for start, chat_id in snapshots.items():
        if lines := _follow(space, start, ends):
            yield _file(space, f"vscode-chats/{chat_id}-{start}.jsonl", lines, {chat_id})
    yield from _strays(space, ends)


def _follow(space: DiskSpace, start: int, ends: dict[int, int]) -> list[_Line]:
    """The lines from a snapshot on. They are taken out of `ends`."""
    lines: list[_Line] = []
    at: int | None = start
    while at is not None and len(lines) < _MAX_LINES:
        recorded = recorded_line(space, at, _MAX_LINE)
        if not (pieces := recorded or (at in ends and ((at, ends[at]),))):
            break
        entry = _entry(b"".join(space.read(*piece) for piece in pieces))
        if entry is None or (entry["kind"] == SNAPSHOT) == bool(lines):
            break
        lines.append((pieces, bool(recorded)))
        ends.pop(at, None)
        end = pieces[-1][1]
        at = space.successor(end) if space.boundaries(end, end + 1) else end
    return lines


def _strays(space: DiskSpace, ends: dict[int, int]) -> Iterator[CarvedFile]:
    stretches: list[list[_Line]] = []
    last = None
    for start, end in sorted(ends.items()):
        if whole := _entry(space.read(start, end)) is not None:
            piece = start, end
        else:
            piece = start, next(iter(space.boundaries(start + 1, end)), end)
        if start != last or space.boundaries(start, start + 1):
            stretches.append([])
        stretches[-1].append(((piece,), False))
        last = end if whole else None
    for lines in stretches:
        if any(b'"requests"' in space.read(start, min(start + 512, end)) for ((start, end),), _ in lines):
            yield _file(space, f"vscode-unnamed/{lines[0][0][0][0]}.jsonl", lines, set())


def _file(space: DiskSpace, name: str, lines: list[_Line], chats: set[str]) -> CarvedFile:
    file, whole = CarvedFile(name, sessions=chats), bytearray()
    for pieces, _ in lines:
        whole += b"".join(space.read(*piece) for piece in pieces) if len(whole) < _MAX_VOUCHING else b""
    for pieces, recorded in lines:
        start, end = pieces[0]
        raw, doubtful, done = b"" if recorded else space.read(start, end), [], 0
        for border in () if recorded else space.boundaries(start + 1, end):
            if border - start >= done and (span := string_around(raw, border - start, done)):
                done = span[1]
                if whole.count(raw[span[0] : done]) < 2:
                    doubtful.append(border - start)
        file.add_line(space, pieces, doubtful)
    return file


def _read_chat(artefact: Artefact) -> Iterator[Record]:
    marks, last = CarvedMarks(artefact.file, CARVED_CHAT), None
    for last, raw in lines_of(artefact.file):
        marks.note_doubts(last.offset or 0, raw)
    if last:
        marks.inserted[artefact.file.size].append(hole(_END, last, None))
    yield marks
    yield from read_chat_log(artefact)


def _read_unnamed(artefact: Artefact) -> Iterator[Record]:
    """Its lines change requests by number, which means nothing without the first line. So they are not replayed."""
    said, origins, marks = [], [], CarvedMarks(artefact.file, CARVED_CHAT)
    for origin, raw in lines_of(artefact.file):
        entry = _entry(raw)
        text = flatten(entry.get("v")) if entry else raw.decode("utf-8", "backslashreplace")
        yield Text("carved piece of a chat log", text, (origin,), status=Status.CARVED)
        marks.note_doubts(origin.offset or 0, raw)
        for who, words in _messages(entry or {}):
            doubt = " (joined from clusters, and unconfirmed)" * marks.doubts(origin.offset or 0, words)
            said.append(f"{who}{doubt}: {words}")
            origins.append(origin)
    if said:
        kind, cited = "conversation of an unknown session", tuple(dict.fromkeys(origins))
        yield Fact(Topic.SESSION, kind, "\n\n".join(said), cited, CARVED_CHAT, status=Status.CARVED, remnant=True)


def _messages(entry: dict[str, Any]) -> Iterator[tuple[str, str]]:
    path, value = as_list(entry.get("k")), entry.get("v")
    requests = as_list(value) if path == ["requests"] else [{"response": value}] if path[2:] == ["response"] else []
    for request in map(as_dict, requests or as_list(as_dict(value).get("requests"))):
        if prompt := prompt_of(request):
            yield "Request", prompt
        parts = map(as_dict, as_list(request.get("response")))
        yield from (("Response", text) for part in parts if "kind" not in part and (text := as_text(part.get("value"))))


CHAT_LOGS = Carver(_CARVER, any_of(b'{"kind":0,"v":{"', b',"k":["requests"'), _rebuild, rf"ChatSessions/{UUID}\.jsonl?")
READERS = (
    Reader("Carved VS Code chat logs", each(CARVED, r"vscode-chats/.+"), _read_chat),
    Reader("Carved pieces of VS Code chat logs", each(CARVED, r"vscode-unnamed/.+"), _read_unnamed),
    Reader("Carved VS Code transcripts", logs_in(TRANSCRIPTS), partial(read_carved, read_second_copy, CARVED_COPY)),
)
