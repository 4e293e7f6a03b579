"""Every file that no other reader claims: session files, chat folders, spilled output, and whatever is new."""

import re
from collections.abc import Iterator

from contrail.clients.shared.areas import Area
from contrail.clients.shared.database import is_database
from contrail.clients.shared.documents import PIECE, looks_like_text, pieces, session_of
from contrail.clients.shared.reader import Artefact, Reader, Record, databases
from contrail.clients.shared.rows import read_rows
from contrail.evidence.files import EvidenceFile, Home
from contrail.model.client import Store
from contrail.model.records import Fact, Text, Topic
from contrail.model.roles import Role
from contrail.model.text import show_size
from contrail.model.times import FILE_TIME

UNKNOWN = "other file"
_NOTHING_TO_READ = re.compile(
    r"repos/.*|run/[^/]+\.(port|owner)|.*-shm"
    r"|(session-state/[^/]+/|logs/|run/)?[^/]*[.-](lock|hold)"
    r"|session-state/[^/]+/(checkpoints/index\.md|rewind[^/]+/tracking\.json)"
)
_SESSION_FILES = (
    (r"plan\.md", Topic.PLAN, "plan"),
    (r"checkpoints/.+\.md", Topic.PLAN, "compaction summary"),
    (r"research/.+", Topic.FILES, "research file"),
    (r".+", Topic.FILES, "session file"),
)
_INSTRUCTION_FILES = r"instructions/.+|copilot-instructions\.md"
_HOME_FILES = (
    (r"(skills|installed-plugins|extensions|agents)/.+", Topic.SKILLS, "file of a skill or plugin"),
    (r"hooks/.+", Topic.SETTINGS, "hook file"),
    (_INSTRUCTION_FILES, Topic.SETTINGS, "instructions"),
    (r"mcp-(oauth-config|secrets)(/.+)?", Topic.SENSITIVE, "MCP credentials"),
    (r"(workspaces/[^/]+/)?attachments/.+|media-cache/.+", Topic.FILES, "attachment or media file"),
    (r".+", Topic.FILES, UNKNOWN),
)
_INSTRUCTIONS = re.compile(rf"(?:hooks|agents)/.+|{_INSTRUCTION_FILES}")
_AREAS = (Area.COPILOT, Area.PLUGINS)
_CHAT_FOLDER = re.compile(r"chats/[^/]+/[^/]*-([0-9a-f]{8})/")


def _claim(home: Home) -> Iterator[Artefact]:
    """The registry hands this reader a home without the files that others claimed."""
    artefacts = [artefact for area in _AREAS for artefact in databases(area, "(?s).*")(home)]
    taken = {file.path for artefact in artefacts for file in (artefact.file, *artefact.companions.values())}
    artefacts += [Artefact(file) for file in home.files if file.area in _AREAS and file.path not in taken]
    yield from (artefact for artefact in artefacts if not _NOTHING_TO_READ.fullmatch(artefact.file.name))
    yield from map(Artefact, home.matching(Area.TEMP, ".*"))


def _describe(file: EvidenceFile) -> tuple[Topic, str, str | None]:
    """The topic, the kind and the session. A chat folder names only the start of an id, which the join completes."""
    if file.area == Area.TEMP:
        return Topic.FILES, "spilled tool output", None
    if chat := _CHAT_FOLDER.match(file.name):
        return Topic.FILES, "file in the chat's folder", chat[1]
    session_id = session_of(file)
    name, kinds = (file.name.split("/", 2)[2], _SESSION_FILES) if session_id else (file.name, _HOME_FILES)
    return next((topic, kind, session_id) for pattern, topic, kind in kinds if re.fullmatch(pattern, name, re.S))


def read_other(artefact: Artefact) -> Iterator[Record]:
    file = artefact.file
    role = Role.INSTRUCTIONS if file.area in _AREAS and _INSTRUCTIONS.fullmatch(file.name) else Role.OTHER
    return read_as(artefact, *_describe(file), role=role)


def read_as(
    artefact: Artefact, topic: Topic, kind: str, session_id: str | None = None, *, role: Role = Role.OTHER
) -> Iterator[Record]:
    """A session's short text file is shown whole; any other file is listed, and its text kept for search."""
    file = artefact.file
    with file.open() as stream:
        is_text = looks_like_text(stream.read(4096))
    fields = [("File", file.name), ("Size", show_size(file.size))]
    text, origins, path = file.name, (file.named("the whole file"),), None
    if is_database(artefact):
        kind = "other database"
        yield from read_rows(artefact, {}, session_id=session_id)
    elif not is_text:
        fields.append(("Content", "Not text, so it was hashed but not searched."))
        if kind == UNKNOWN:
            yield file.gap("it is of no known kind and is not text, so it was only hashed")
    elif session_id and 0 < file.size <= PIECE:
        [(origin, _, text)] = pieces(file)
        origins, path = (origin,), None if topic is Topic.PLAN else fields.pop(0)[1]
    else:
        for number, (origin, _, content) in enumerate(pieces(file)):
            part = Role.TOOL_OUTPUT if file.area == Area.TEMP else Role.OTHER
            yield Text(kind, content, (origin,), session_id, time=file.modified, role=part)
            origins = origins if number else (origin,)
    store = Store.FOLDER if session_id else None
    yield Fact(
        topic,
        kind,
        text,
        origins,
        store=store,
        session_id=session_id,
        fields=tuple(fields),
        time=file.modified,
        time_meaning=FILE_TIME,
        path=path,
        role=role,
    )


OTHER_FILES = Reader("Other files", _claim, read_other, takes_the_rest=True)
