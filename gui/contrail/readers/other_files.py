"""Every file that no other reader claims: session files, chat folders, spilled output, and whatever is new."""

import re
from collections.abc import Iterator

from contrail.evidence.files import Area, EvidenceFile, Home
from contrail.model.records import Fact, Record, Store, Text, Topic
from contrail.model.text import show_size
from contrail.readers.documents import FILE_TIME, PIECE, looks_like_text, pieces, session_of
from contrail.readers.reader import Artefact, Reader, databases
from contrail.readers.rows import read_rows

SQLITE_HEADER = b"SQLite format 3\0"
_NOTHING_TO_READ = re.compile(
    r"repos/.*|.*-shm|.*[.-]lock|.*\.hold|run/.*|session-state/[^/]+/(checkpoints/index\.md|rewind[^/]+/tracking\.json)"
)
_SESSION_FILES = (
    (r"plan\.md", Topic.PLAN, "plan"),
    (r"checkpoints/.+\.md", Topic.PLAN, "compaction summary"),
    (r"research/.+", Topic.FILES, "research file"),
    (r".+", Topic.FILES, "session file"),
)
_CHAT_FOLDER = re.compile(r"chats/[^/]+/[^/]*-([0-9a-f]{8})/")


def _claim(home: Home) -> Iterator[Artefact]:
    """The registry hands this reader a home without the files that others claimed."""
    yield from (a for a in databases(Area.COPILOT, ".*")(home) if not _NOTHING_TO_READ.fullmatch(a.file.name))
    yield from map(Artefact, home.matching(Area.TEMP, ".*"))


def _describe(file: EvidenceFile) -> tuple[Topic, str, str | None]:
    """The topic, the kind and the session. A chat folder names only the start of an id, which the join completes."""
    if session_id := session_of(file):
        below = file.name.split("/", 2)[2]
        return next(
            (topic, kind, session_id) for pattern, topic, kind in _SESSION_FILES if re.fullmatch(pattern, below, re.S)
        )
    if chat := _CHAT_FOLDER.match(file.name):
        return Topic.FILES, "file in the chat's folder", chat[1]
    return Topic.FILES, "spilled tool output" if file.area is Area.TEMP else "other file", None


def _read(artefact: Artefact) -> Iterator[Record]:
    file = artefact.file
    topic, kind, session_id = _describe(file)
    with file.open() as stream:
        head = stream.read(4096)
    fields = (("File", file.name), ("Size", show_size(file.size)))
    text, origins = file.name, (file.named("the whole file"),)
    if head.startswith(SQLITE_HEADER) or artefact.companions:
        kind = "other database"
        yield from read_rows(artefact, {}, session_id=session_id)
    elif not looks_like_text(head):
        if not session_id:
            yield file.gap("it is of no known kind and is not text, so it was only hashed")
    elif topic is Topic.PLAN and 0 < file.size <= PIECE:
        origin, _, text = next(pieces(file))
        origins = (origin,)
    else:
        for number, (origin, _, content) in enumerate(pieces(file)):
            yield Text(kind, content, (origin,), session_id, time=file.modified)
            origins = origins if number else (origin,)
    store = Store.FOLDER if session_id else None
    yield Fact(topic, kind, text, origins, store, session_id, fields, file.modified, FILE_TIME)


OTHER_FILES = Reader("Other files", _claim, _read)
