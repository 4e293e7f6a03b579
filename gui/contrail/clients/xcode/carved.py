"""Deleted databases in a disk image. Each row names its chat, so a foreign page gives no chat a turn."""

import re
from collections.abc import Iterator

from contrail.clients.shared import plugin_folder
from contrail.clients.shared.carved_files.candidates import Candidate
from contrail.clients.shared.carved_files.checks import DATABASE_STARTS, database_length, database_opening
from contrail.clients.shared.carved_files.formats import CarvedFormat, Checked, always
from contrail.clients.shared.carved_files.marks import Tie
from contrail.clients.shared.reader import Artefact, Record
from contrail.clients.xcode.database import CARVED_STORE, read_database
from contrail.model.values import UUID

_COLUMN = b"CLSTurnID"
_ID = re.compile(UUID, re.IGNORECASE)
_IDS_OF_A_TURN = re.compile(rb"(?i)-[0-9a-f]{12}(%s)" % UUID.encode())
_FORMAT = CarvedFormat(
    folder="xcode-databases",
    area=plugin_folder.AREA.folder_name,
    paths=r"/(?:[0-9a-f]{16}|xcode/[^/]+/conversations/[^/]+)\.db(?:-wal)?",
    opening=re.compile(database_opening(_COLUMN), re.DOTALL),
    first_bytes=DATABASE_STARTS,
)


def _check(candidate: Candidate) -> Checked | None:
    if not (found := database_length(candidate, _COLUMN)):
        return None
    chats = frozenset(ids[1].decode() for _, ids in candidate.matches(_IDS_OF_A_TURN, found[0]))
    return Checked(found[0], f"chats{found[1]}", sessions=chats, tie=Tie.CONFIRMED)


def _read(artefact: Artefact) -> Iterator[Record]:
    """What names no chat may be of any file."""
    return (record for record in read_database(artefact) if _ID.fullmatch(getattr(record, "session_id", None) or ""))


CARVER = _FORMAT.carver(always(_check))
READER = _FORMAT.reader("Carved Xcode chats", CARVED_STORE, _read)
