"""`conversations/<login>/<id>.json`: one chat, as a list of turns."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from contrail.clients.eclipse.folders import AREA, CHAT, NAME, workspace_of
from contrail.clients.shared import agent_rounds
from contrail.clients.shared.long_documents import open_array
from contrail.clients.shared.reader import Artefact, Reader, Record, each
from contrail.clients.shared.transcript_parts import TranscriptParts
from contrail.clients.shared.unshown import unshown
from contrail.clients.shared.uris import path_of
from contrail.formats.json_salvage import RecordShape, has_keys
from contrail.model.origin import Origins
from contrail.model.records import Fact, SessionInfo, Text, Topic
from contrail.model.times import UNDATED, TimeMeaning, TimeRelation, parse_time
from contrail.model.transcript import BY_USER, Attachment, Item, ItemKind
from contrail.model.values import as_dict, as_list, as_text, flatten

_TURNS = RecordShape(
    ("turns",), has_keys({"message", "turnId"}, {"message", "role"}, {"reply", "role"}, {"reply", "turnId"})
)
_SENT = TimeMeaning("when the message was sent")
_BEGAN = TimeMeaning("when the reply began", TimeRelation.NO_EARLIER_THAN)


def read_chat(artefact: Artefact, carved_as: str | None = None) -> Iterator[Record]:
    """A carved file comes with its chat's id, and ends after a whole turn."""
    file = artefact.file
    document, turns = open_array(file, _TURNS)
    chat, origins = as_dict(document.value), document.origins
    stem = file.name.rpartition("/")[2][: -len(".json")]
    session_id = carved_as or as_text(chat.get("conversationId")) or stem or None
    yield from () if carved_as else document.damage(session_id)
    if not (session_id and (document.fault or isinstance(chat.get("turns"), list))):
        if session_id:
            yield file.gap("it is JSON, but has no list of turns, so it was kept as text")
        yield Text("Eclipse file that is no chat", flatten(document.value), origins)
        return
    parts, model = TranscriptParts(session_id, CHAT, 1), None
    for value, cited, whole in turns:
        model = as_text(as_dict(value).get("model")) if "message" in as_dict(value) else model
        own = [replace(item, partial=not whole) for item in _items(value, cited, model)]
        yield from unshown(value, own, cited, session_id)
        yield from parts.add(own)
    yield from parts.add(document.fragment() if parts.empty else ())
    yield SessionInfo(
        session_id,
        CHAT,
        origins,
        title=as_text(chat.get("title")),
        client=NAME,
        repository=workspace_of(file),
        model=parts.model,
        created=parse_time(chat.get("creationDate")),
        updated=parse_time(chat.get("lastMessageDate")),
    )
    yield parts.end()
    if login := as_text(chat.get("requesterUsername")):
        yield Fact(Topic.ACCOUNTS, "account", login, origins, None, session_id, (("Named by", "an Eclipse chat"),))
    read = ("conversationId", "title", "requesterUsername", "responderUsername", "turns")
    yield from unshown({key: value for key, value in chat.items() if key not in read}, (), origins, session_id)


def _items(value: object, origins: Origins, model: str | None) -> Iterator[Item]:
    """The role follows the content in the file, so a cut turn is known by its content."""
    turn = as_dict(value)
    time = parse_time(turn.get("timestamp"))
    meaning = UNDATED if time is None else _SENT if "message" in turn else _BEGAN
    item = Item(ItemKind.UNKNOWN, time, "", origins, event_id=as_text(turn.get("turnId")), time_meaning=meaning)
    role = turn.get("role")
    if isinstance(turn.get("message"), dict) and role in ("user", None):
        text = as_text(turn["message"].get("text")) or ""
        attachments = tuple(_attachments(turn))
        yield replace(item, kind=ItemKind.PROMPT, text=text, model=model, author=BY_USER, attachments=attachments)
    elif isinstance(reply := turn.get("reply"), dict) and role in ("copilot", None):
        agent = agent_rounds.SUBAGENT if turn.get("parentTurnId") else None
        item = replace(item, model=as_text(reply.get("modelName")) or model, agent=agent)
        yield from agent_rounds.message(item, reply.get("text"))
        yield from agent_rounds.round_items(item, reply.get("editAgentRounds"))
        yield from agent_rounds.errors(item, reply.get("errorMessages"))
    else:
        meaning = TimeMeaning.of_field("timestamp")
        yield replace(item, text=flatten(value), label=as_text(role) or "", time_meaning=meaning)


def _attachments(turn: dict[str, Any]) -> Iterator[Attachment]:
    references = (("reference", one) for one in as_list(turn.get("references")))
    for kind, reference in (("open file", turn.get("currentDocument")), *references):
        if uri := as_text(as_dict(reference).get("uri")):
            yield Attachment(uri.rstrip("/").rpartition("/")[2], kind, path_of(uri) or uri)


READER = Reader(
    "Eclipse chats",
    each(AREA.name, r"(?i).*\.json"),
    read_chat,
    "If Eclipse was used, collect each workspace's .metadata folder, from every drive.",
)
