"""Deleted chats in a disk image, and the earlier saves of live ones.

Many programs save a list of messages. One is the plugin's if a deleted entry says so, if it begins with a message of a
live chat, or if it has a tool result as only the plugin stores one. One that merely has the plugin's form is a remnant.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from contrail.clients.neovim.chat import AREA_NAME, CARVED_STORE, FOLDER, SKIPPED, STORE, is_blank_input, read_chat
from contrail.clients.shared.carved import UNCONFIRMED
from contrail.clients.shared.carved_files.candidates import Candidate
from contrail.clients.shared.carved_files.checks import leading_objects, whole_json
from contrail.clients.shared.carved_files.formats import CarvedFormat, Check, Checked, Extent
from contrail.clients.shared.carved_files.marks import Tie
from contrail.clients.shared.reader import Artefact, Record
from contrail.evidence.files import EvidenceFile
from contrail.evidence.hashing import digests
from contrail.model import labels
from contrail.model.records import Fact, Text, Topic, Transcript
from contrail.model.values import UUID, as_dict, as_list

_ID, _MESSAGE_ID = re.compile(UUID), re.compile(rb'"id": ?"(%s)"' % UUID.encode())
_MEMBERS = {"id", "role", "content", "reasoning", "model", "tool_calls", "tool_call_id"}
_OF_A_CALL = {"id", "index", "name", "arguments"}
_HEAD = 2**18
_UNNAMED, _OF_NO_PROGRAM = "unnamed-", "unattributed-"
"""How the names of those begin that neither an entry nor a live chat names."""
_INFERRED = (
    "No directory names its file. That CopilotChat.nvim saved it is inferred from the form of its tool results, and "
    "its name here is made from the id of its first message."
)
_FORM_ALONE = "It has the form in which CopilotChat.nvim saves a chat, but nothing shows which program wrote it"
_FORMAT = CarvedFormat(
    folder="neovim-chats",
    area=FOLDER,
    paths=rf"/{FOLDER}/.+\.json",
    opening=re.compile(rb'\[\{(?:"id": ?"%s", ?|"role": ?"user", ?){0,2}"content": ?"' % UUID.encode()),
    first_bytes=b"[",
)
_Names = defaultdict[str, list[str]]
"""By the id of a chat's first message, the names of the files that have the chat."""


def _checker(files: Sequence[EvidenceFile]) -> Check:
    names: _Names = defaultdict(list)
    for file in (file for file in files if file.area == AREA_NAME):
        with suppress(OSError), file.open() as stream:
            if first := _MESSAGE_ID.search(stream.read(_HEAD)):
                names[first[1].decode()].append(file.name)
    return partial(_check, names)


def _check(names: _Names, candidate: Candidate) -> Checked | None:
    """Messages name no chat, so without a file record nothing but its place ties a later cluster to the first."""
    if candidate.read(0, 1) != b"[":
        return None
    first, own_end, end, have_roles = "", 0, 0, True
    for message, following in leading_objects(candidate, 1):
        if own_end == end and _is_own(message):
            first, own_end = first or message["id"], following
        end, have_roles = following, have_roles and "role" in message
    rest, length = whole_json(candidate, end, after=b"[{}") or (None, 0)
    closed, name = bool(end) and rest == [{}], (candidate.path or "").rpartition("/")[2]
    if name and first and not names[first]:
        names[first].append(name)
    if name and closed and have_roles and _fills_its_entry(candidate, length):
        return Checked(length, name)
    if not own_end:
        return None
    whole = closed and own_end == end
    extent, length = (Extent.WHOLE, length) if whole else (Extent.START, own_end)
    ids = {first}
    if name or names[first]:
        name = name or min(names[first])
        ids.update([name.removesuffix(".json")] if len(names[first]) > 1 else ())  # It is live, in whichever home.
    elif _has_own_result(_messages(candidate, own_end)):
        name = f"{_UNNAMED}{first}.json"
    elif whole and _has_the_form(_messages(candidate, own_end)):
        name = f"{_OF_NO_PROGRAM}{first}.json"
    return Checked(length, name, sessions=frozenset(ids), extent=extent, tie=Tie.DOUBTFUL) if name else None


def _messages(candidate: Candidate, end: int) -> Iterator[dict[str, Any]]:
    return (message for message, _ in takewhile(lambda pair: pair[1] <= end, leading_objects(candidate, 1)))


def _fills_its_entry(candidate: Candidate, length: int) -> bool:
    """Older versions give messages no ids. A list of another size may be a file that had the clusters since."""
    return not any(candidate.read(at, at + _HEAD).strip() for at in range(length, candidate.size, _HEAD))


def _is_own(message: dict[str, Any]) -> bool:
    match message:
        case {"role": "tool", "id": str(own), "tool_call_id": call, "content": str()}:
            return bool(own == call)
        case {"role": "user" | "assistant" | "system", "id": str(own), "content": str()}:
            return bool(_ID.fullmatch(own))
    return False


def _has_own_result(messages: Iterable[dict[str, Any]]) -> bool:
    """The plugin's own words for a refusal; or a result under its call's id, the call not being in an API's form."""
    asked: set[str] = set()
    for one in messages:
        calls = map(as_dict, as_list(one.get("tool_calls")))
        asked.update(str(call["id"]) for call in calls if call.keys() == _OF_A_CALL)
        if one["role"] == "tool" and (one["id"] in asked or SKIPPED in one["content"]):
            return True
    return False


def _has_the_form(messages: Iterable[dict[str, Any]]) -> bool:
    """It has an answer, and ends with the empty input area."""
    answered = False
    for last in messages:
        if not last.keys() <= _MEMBERS:
            return False
        answered |= last["role"] == "assistant"
    return answered and last["role"] == "user" and is_blank_input(last["content"])


def _read(artefact: Artefact) -> Iterator[Record]:
    file, records = artefact.file, read_chat(artefact, carved=True)
    if not file.root and file.name.startswith(_OF_NO_PROGRAM):
        yield from _as_remnant(file, records)
        return
    yield from records
    if not file.root and file.name.startswith(_UNNAMED):
        origins = (file.span(0, file.size, "all that was carved", digests(file)[0]),)
        yield Fact(Topic.SESSION, "known by its content", _INFERRED, origins, STORE, file.name.removesuffix(".json"))


def _as_remnant(file: EvidenceFile, records: Iterator[Record]) -> Iterator[Record]:
    """A long conversation gives one for each of its parts."""
    kind = "conversation of an unknown program"
    joined = (("Partial", UNCONFIRMED),) if file.in_image and file.in_image.unconfirmed else ()
    for record in records:
        if isinstance(record, Text):
            yield replace(record, session_id=None)
        elif isinstance(record, Transcript) and record.items:
            origins = tuple(dict.fromkeys(origin for item in record.items for origin in item.origins))
            said = "\n\n".join(map(labels.spoken, record.items))
            yield Fact(Topic.SESSION, kind, said, origins, fields=joined, remnant=True, explanation=_FORM_ALONE)


CARVER = _FORMAT.carver(
    _checker,
    caveat="A deleted Neovim chat without a tool result has nothing that marks it as Copilot’s, so unless a directory "
    "or a later save names it, it is at most a remnant.",
)
READER = _FORMAT.reader("Carved Neovim chats", CARVED_STORE, _read)
