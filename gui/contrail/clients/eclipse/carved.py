"""Deleted chats in a disk image, and the earlier saves of live ones."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from contrail.clients.eclipse.chat import read_chat
from contrail.clients.eclipse.folders import AREA, CARVED_CHAT
from contrail.clients.shared.carved_files.candidates import Candidate
from contrail.clients.shared.carved_files.checks import leading_objects, whole_json
from contrail.clients.shared.carved_files.formats import BINNED, CarvedFormat, Check, Checked, Extent
from contrail.clients.shared.carved_files.marks import Tie
from contrail.clients.shared.reader import Artefact, Record
from contrail.evidence.files import EvidenceFile
from contrail.model.times import parse_time
from contrail.model.values import UUID, as_dict

_OPENING = re.compile(rb'\{\s*"conversationId":\s*"([\w-]{1,80})",')
_OWN_MEMBER = b'"requesterUsername"'
_TURN_ID = re.compile(rb'"turnId":\s*"(%s)"' % UUID.encode())
_TURNS = re.compile(rb'"turns"\s*:\s*\[')
_HEAD = 2**18
_FORMAT = CarvedFormat(
    folder="eclipse-chats",
    area=re.escape(AREA.folder_name),
    paths=rf"/(?:{UUID}|{BINNED}|conversations/[^/]+/[^/]+)\.json",
    opening=_OPENING,
    first_bytes=b"{",
)


def _checker(files: Sequence[EvidenceFile]) -> Check:
    """Resuming a chat can give it a new id. Its turns keep theirs, so an earlier save is not taken for another chat."""
    live: dict[bytes, set[str]] = {}
    for file in (file for file in files if file.area == AREA.name):
        with suppress(OSError), file.open() as stream:
            if (named := _OPENING.match(head := stream.read(_HEAD))) and (turn := _TURN_ID.search(head)):
                live.setdefault(turn[1], set()).add(named[1].decode())
    return partial(_check, live)


def _check(live: dict[bytes, set[str]], candidate: Candidate) -> Checked | None:
    if not (named := _OPENING.match(head := candidate.read(0, 4096))) or _OWN_MEMBER not in head:
        return None
    if not (turns := _TURNS.search(head := candidate.read(0, _HEAD))):
        return None
    length, end, last, in_order = 0, 0, None, True
    earliest: datetime | None = None
    for turn, following in leading_objects(candidate, turns.end()):
        if length == end and ("message" in turn or "reply" in turn):
            length = following
            if time := parse_time(turn.get("timestamp")):
                earliest, last, in_order = earliest or time, time, in_order and (last or time) <= time
        end = following
    outline = head[: turns.end()] + b"{}"
    whole = whole_json(candidate, end, after=outline)
    if not length or not (whole or whole_json(candidate, candidate.size, after=outline + b"]}")):
        return None
    created = parse_time(as_dict(whole and whole[0]).get("creationDate"))
    in_order = in_order and not (created and earliest and created > earliest)
    first = next((match for _, match in candidate.matches(_TURN_ID, length)), None)
    now = live.get(first[1], set()) if first else set()
    chat = min(now) if len(now) == 1 else named[1].decode()
    return Checked(
        whole[1] if whole else length,
        f"{chat}.json",
        "conversations/unknown",
        frozenset({chat}),
        Extent.WHOLE if whole else Extent.START,
        Tie.NEIGHBOURS if whole and in_order else Tie.DOUBTFUL,
    )


def _read(artefact: Artefact) -> Iterator[Record]:
    return read_chat(artefact, artefact.file.name.rpartition("/")[2].removesuffix(".json"))


CARVER = _FORMAT.carver(_checker, caveat="Eclipse’s list of chats is not carved.")
READER = _FORMAT.reader("Carved Eclipse chats", CARVED_CHAT, _read)
