"""The documents of deleted Nitrite stores in a disk image, and of chunks that a live store has given up.

Each names its chat and states its length, so it needs nothing else of its file.
"""

import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from contrail.clients.jetbrains.chats import read_store
from contrail.clients.jetbrains.grouping import chat_of
from contrail.clients.jetbrains.nitrite import DOCUMENT
from contrail.clients.jetbrains.stores import CARVED_CHATS, CARVED_FOLDER, CHUNK
from contrail.clients.shared.carved_files.candidates import Candidate, candidates
from contrail.clients.shared.carved_files.marks import FileMarks
from contrail.clients.shared.reader import Artefact, Record
from contrail.evidence.carving import CarvedFile, DiskSpace
from contrail.formats import java_objects, mvstore
from contrail.model.origin import Problem
from contrail.model.values import as_dict

MAX_DOCUMENTS = 200_000
_STRUCTURE = re.compile(rb"[tq]\0")
"""The start of a Java string, or of a reference. No string holds a zero."""
_JAVA = re.compile(re.escape(mvstore.JAVA))
_ID = re.compile(r"[\w-]{1,80}")


def rebuild(space: DiskSpace) -> Iterator[CarvedFile]:
    chats: dict[str, CarvedFile] = {}
    seen: set[bytes] = set()
    for candidate in candidates(space, CARVED_FOLDER, CHUNK):
        for chat, span in _documents(candidate, seen):
            file = chats.setdefault(chat, CarvedFile(f"{CARVED_FOLDER}/{chat}.documents", sessions={chat}))
            file.former = file.former or candidate.path
            candidate.add_to(file, span.start - mvstore.prefix_length(span), span.end, _STRUCTURE)
        if len(seen) >= MAX_DOCUMENTS:
            space.at_limit(f"it has more than {MAX_DOCUMENTS:,} loose documents of Nitrite stores")
            break
    return iter(chats.values())


def _documents(candidate: Candidate, seen: set[bytes]) -> Iterator[tuple[str, mvstore.Span]]:
    """Those of a file, or of one chunk, that are whole and were not `seen`."""
    size = candidate.size if candidate.path else min(mvstore.chunk_length(candidate.read(0, 1024)), candidate.size)
    for span in mvstore.serialised_at((at for at, _ in candidate.matches(_JAVA, size)), candidate.read, size):
        raw = candidate.read(span.start, span.end)
        if DOCUMENT not in raw[:64] or (digest := sha256(raw).digest()) in seen:
            continue
        seen.add(digest)
        try:
            document = as_dict(java_objects.load(raw))
        except java_objects.JavaError:
            continue
        if (named := chat_of(document)) and _ID.fullmatch(named[0]) and _is_copilots(document, is_turn=named[1]):
            yield named[0], span


def _is_copilots(document: dict[str, Any], *, is_turn: bool) -> bool:
    """Other programs use Nitrite too."""
    if is_turn:
        return any("contents" in as_dict(document.get(side)) for side in ("request", "response"))
    return "modifiedAt" in document and "user" in document and {"value", "source"} <= as_dict(document["name"]).keys()


def read_documents(artefact: Artefact) -> Iterator[Record]:
    yield FileMarks(artefact.file, CARVED_CHATS.name)
    yield from (record for record in read_store(artefact, loose=True) if not isinstance(record, Problem))
