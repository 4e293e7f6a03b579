"""The logs of the CLI, the desktop app and Foundry Local. Only ids and wording seen on real installs count."""

import re
from collections.abc import Iterator
from datetime import datetime

from msgspec import structs

from contrail.evidence.files import Area, EvidenceFile
from contrail.model.origin import Origins
from contrail.model.records import Fact, Mention, Record, Store, Text, Topic
from contrail.model.times import parse_time
from contrail.model.values import UUID
from contrail.readers.documents import pieces
from contrail.readers.reader import Artefact, Reader, each

_PIECE = 16 * 2**10
_LOGGED = "when the line was logged"
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z| ?[+-]\d\d:\d\d)")
_ID = re.compile(UUID)
_NAMES_A_SESSION = ("Workspace initialized: ", "Created session: ", "Cleaning up session ", " session_id=")
_DELETIONS = {
    "Session deleted via sessions.delete": "the CLI's log (sessions.delete)",
    "session not found in memory during delete": "the app's log (a delete of this session)",
}
_FACTS = (
    ("Starting Copilot CLI: ", r"(\S+)", Topic.VERSIONS, "Copilot CLI"),
    ("GitHub Copilot app started ", r".*?\bversion=(\S+)", Topic.VERSIONS, "desktop app"),
    ("Signed in to ", r"(\S+ as \S+)", Topic.ACCOUNTS, "sign-in"),
    ("MCP server connection failed ", r"(.+)", Topic.MCP, "failed MCP server start"),
    ("deleted local branch ref on hard delete ", r".*?\bbranch=(\S+)", Topic.PROJECTS, "branch deleted"),
    ("permanently deleted workspace ", r"workspace_id=(\S+)", Topic.PROJECTS, "workspace deleted"),
    ("archived workspace ", r"workspace_id=(\S+)", Topic.PROJECTS, "workspace archived"),
    ("with Device ID: ", r"(\S+)", Topic.MACHINE, "Foundry Local device id"),
    ("Found ", r"(\d+ locally cached models)", Topic.MACHINE, "Foundry Local models"),
)
_WORTH_READING = re.compile("|".join([r"-[0-9a-f]{4}-[0-9a-f]{4}-", *(re.escape(fact[0]) for fact in _FACTS)]))


def _time(line: str) -> datetime | None:
    match = _TIME.match(line.lstrip())
    return parse_time(match[0].replace(" +", "+").replace(" -", "-")) if match else None


def _lines(file: EvidenceFile) -> Iterator[Text | tuple[str, Origins]]:
    """The log as text, and the lines that may say something."""
    for piece, first, text in pieces(file, _PIECE):
        yield Text("log", text, (piece,), time=_time(text))
        exact = len(text.encode()) == piece.length  # Otherwise the encoding moved the offsets: cite the piece.
        offset = piece.offset or 0
        for number, line in enumerate(text.split("\n"), first):
            data = line.encode()
            if _WORTH_READING.search(line):
                yield line.rstrip(), (file.origin(offset, data, f"line {number}") if exact else piece,)
            offset += len(data) + 1


def _read(artefact: Artefact) -> Iterator[Record]:
    seen: dict[str, Mention] = {}
    for found in _lines(artefact.file):
        if isinstance(found, Text):
            yield found
            continue
        line, origins = found
        time = _time(line)
        for marker, pattern, topic, kind in _FACTS:
            if match := re.match(pattern, line.partition(marker)[2]):
                yield Fact(topic, kind, match[1], origins, Store.LOGS, None, (), time, _LOGGED)
        for session_id in dict.fromkeys(_ID.findall(line)):
            certain = any(prefix + session_id in line for prefix in _NAMES_A_SESSION)
            deletion = next((basis for words, basis in _DELETIONS.items() if certain and words in line), "")
            mention = Mention(session_id, Store.LOGS, origins, time, "line", certain, deletion)
            if deletion:
                yield mention
            elif earlier := seen.get(session_id):
                seen[session_id] = structs.replace(
                    mention,
                    origins=earlier.origins[:1] + origins,
                    time=time or earlier.time,
                    certain=certain or earlier.certain,
                    count=earlier.count + 1,
                )
            else:
                seen[session_id] = mention
    yield from seen.values()


READERS = (
    Reader(
        "App and CLI logs",
        each(Area.COPILOT, r"logs/[^/]+\.log"),
        _read,
        "Collect .copilot/logs: they date the deletions made in the desktop app.",
    ),
    Reader("Foundry Local log", each(Area.FOUNDRY, r"logs/[^/]+\.log"), _read),
)
