"""`copilot-chat/<hash>/sessions/<id>`: in MessagePack, a version, a header, then requests and replies."""

import re
from collections.abc import Iterator, MutableMapping
from hashlib import blake2b
from typing import Any, BinaryIO

from msgspec.structs import replace

from contrail.clients.shared.reader import Artefact, Record
from contrail.clients.visual_studio.messages import (
    REPLY,
    REQUEST,
    Message,
    Part,
    is_click,
    is_message,
    message_of,
    whole_parts,
)
from contrail.clients.visual_studio.shapes import chosen, first_text, folder_named, plain
from contrail.clients.visual_studio.snapshots import Snapshots
from contrail.clients.visual_studio.stores import CHAT, NAME
from contrail.clients.visual_studio.turns import Turn, undated
from contrail.formats.damage import Damage
from contrail.formats.message_pack import Decoder, Packed, moment, readable, values
from contrail.model.origin import Origin, Origins, distinct
from contrail.model.records import Fact, SessionInfo, Text, Topic, Transcript
from contrail.model.roles import Role
from contrail.model.times import FILE_TIME, TimeMeaning
from contrail.model.transcript import ItemKind
from contrail.model.values import UUID, as_dict, as_text, flatten, leaves

_VERSION = 1
_RANK = 0
_OPENING = re.compile(rb"\x92[\0\x01](?:[\x81-\x8f]|\xde\0.)\xadCorrelationId", re.DOTALL)
_ASSEMBLY = re.compile(rb"Microsoft\.VisualStudio\.Copilot[\w.]{0,80}, Version=(\d{1,3}\.\d{1,3})\.")
_GUID = re.compile(UUID)
_FRAGMENT = 16 * 2**20
"""Damaged bytes are read in pieces of this size."""
_MAX_TITLE, _MIN_LEFTOVER, _MAX_PATHS = 200, 8, 1000
_CREATED, _UPDATED = TimeMeaning("when the chat was created"), TimeMeaning("when the chat was last updated")
_MACHINERY = re.compile(
    r"(?:Id|MessageId|CorrelationId|SessionId|RequestId|Author|Responders|User|Model|Quotas|EncryptedContent|MimeType"
    r"|Function\.(?:Id|Name|Arguments)|Result\.Value|Confirmation\.(?:Id|ToolName)|CallGroupIdentifier|ProviderMoniker"
    r"|Source|TypeName|CopilotTypeName|Member|TimeCreated|TimeUpdated|ConversationMode)(?:\.|$)"
)
"""Members that hold the editor's own names and ids, or that are shown in another form."""


def read_chat(artefact: Artefact) -> Iterator[Record]:
    """The companions are the chat's snapshots."""
    with artefact.file.open() as stream:
        yield from _Chat(artefact, stream).read()


def _is_record(packed: Packed) -> bool:
    if packed.start == 0:
        return type(packed.value) is int
    return is_message(packed.value) or (packed.start == 1 and isinstance(packed.value, dict))


def _unshown(entry: Part) -> dict[str, Any]:
    """An attachment shows only the path and the content of a file. Any other context is shown whole."""
    value = as_dict(chosen(entry.fields.get("ValueContainer")))
    rest = {key: one for key, one in value.items() if "FilePath" in value and key not in ("FilePath", "Content")}
    return entry.fields | {"ValueContainer": rest} if "ValueContainer" in entry.fields else rest


class _Chat:
    def __init__(self, artefact: Artefact, stream: BinaryIO) -> None:
        self._file, self._stream = artefact.file, stream
        self._snapshots = Snapshots(artefact.companions.values())
        name = self._file.name.rpartition("/")[2]
        session_id = match[0] if (match := _GUID.match(name.lower())) else name
        self._info = SessionInfo(session_id, CHAT, (self._file.named(),), client=NAME, repository=self._solution())
        self._turn = Turn(None, asked=False)
        self._turns: MutableMapping[str, None] = artefact.scratch.mapping()
        self._kept: MutableMapping[bytes, None] = artefact.scratch.mapping()
        self._folder = self._file.root.split("/")[:-1] if self._file.root.lower().endswith("/.vs") else []
        self._agreeing, self._paths = 0, set[str]()
        self._cwd_origins: Origins = ()
        self._first_prompt: str | None = None
        self._messages, self._after_damage = 0, False

    def read(self) -> Iterator[Record]:
        has_header = False
        for found in values(self._stream, _is_record, _OPENING):
            if isinstance(found, Damage):
                yield from self._damage(found)
            elif isinstance(found.value, dict):
                has_header = True
                yield from self._header(found)
            elif found.start:
                yield from self._message(found)
            elif found.value != _VERSION:
                yield self._file.gap(f"it is of version {found.value}, and was read as if it were of version 1")
        if not has_header and not self._after_damage:
            yield self._file.damage("it has no header" if self._file.size else "the file is empty")
        yield self._end_turn(more=False)
        yield (info := self._described())
        yield from self._times(info)

    def _solution(self) -> str | None:
        name = self._file.name.partition("/")[0]
        in_solution = self._file.root.rpartition("/")[2].lower() == ".vs" and name.lower() != "copilot-chat"
        return re.sub(r"(?i)\.slnx?$", "", name) if in_solution else None

    def _header(self, packed: Packed) -> Iterator[Record]:
        header, origins = plain(packed.value, Decoder()), (self._file.origin(packed.start, packed.raw, "the header"),)
        self._info = info = replace(
            self._info,
            session_id=first_text(header.get("Id")) or self._info.session_id,
            origins=origins,
            title=as_text(header.get("Name")),
            created=moment(packed.value.get("TimeCreated")),
            updated=moment(packed.value.get("TimeUpdated")),
        )
        if login := as_text(as_dict(header.get("User")).get("Name")):
            fields = (("Named by", "a Visual Studio chat"),)
            yield Fact(Topic.ACCOUNTS, "account", login, origins, session_id=info.session_id, fields=fields)
        if parent := first_text(header.get("ParentSessionId")):
            yield Fact(Topic.SESSION, "parent chat", parent, origins, session_id=info.session_id)
        yield from self._leftovers([header], {info.title, parent}, origins[0])

    def _message(self, packed: Packed) -> Iterator[Record]:
        self._messages += 1
        noun = {REQUEST: "request", REPLY: "reply"}.get(packed.value[0], "message")
        where = f"a {noun} after damage" if self._after_damage else f"message {self._messages} ({noun})"
        message = message_of(self._file, packed, where)
        if not self._turn.takes(message):
            yield self._end_turn(more=True)
            self._turn = Turn(message.turn, asked=is_click(message) and message.turn in self._turns)
            if message.turn:
                self._turns[message.turn] = None
        self._turn.add(message)
        version = match[1].decode() if (match := _ASSEMBLY.search(packed.raw)) else self._info.version
        self._info = replace(self._info, model=self._turn.model or self._info.model, version=version)
        self._locate(message)
        if message.kind in (REQUEST, REPLY):
            yield from self._rest_of(message)

    def _rest_of(self, message: Message) -> Iterator[Text]:
        event = as_dict(message.fields.get("EventMessage")).get("MarkdownContent")
        shown = {as_text(event), *(part.text for part in message.parts)}
        nodes = [message.fields, *(part.fields for part in message.parts), *map(_unshown, message.context)]
        return self._leftovers(nodes, shown, message.origin)

    def _leftovers(self, nodes: list[Any], shown: set[str | None], origin: Origin) -> Iterator[Text]:
        """The strings that no item shows, once each, for search and secret finding."""
        lines = []
        for path, leaf in leaves(nodes):
            if not isinstance(leaf, str) or len(leaf) < _MIN_LEFTOVER or leaf in shown or _MACHINERY.match(path):
                continue
            if (key := blake2b(leaf.encode(), digest_size=16).digest()) not in self._kept:
                self._kept[key] = None
                lines.append(flatten({path: leaf}))
        if lines:
            yield Text("other text of a chat", "\n".join(lines), (origin,), self._info.session_id)

    def _locate(self, message: Message) -> None:
        """A chat does not name its solution's folder, but the paths of its context lead through it."""
        for entry in message.context if self._agreeing < len(self._folder) else ():
            for _, leaf in leaves(entry.fields):
                if isinstance(leaf, str) and leaf[1:3] == ":\\" and len(self._paths) < _MAX_PATHS:
                    same, folder = (0, "") if leaf in self._paths else folder_named(self._folder, leaf)
                    self._paths.add(leaf[:1024])
                    if same > self._agreeing:
                        self._agreeing, self._cwd_origins = same, (entry.origin,)
                        self._info = replace(self._info, cwd=folder)

    def _damage(self, damage: Damage) -> Iterator[Record]:
        self._after_damage, file = True, self._file
        last, fragments, cited = damage.end - 1, [], []
        for start in range(damage.start, damage.end, _FRAGMENT):
            self._stream.seek(start)
            raw = self._stream.read(min(_FRAGMENT, damage.end - start))
            if start == damage.start and _OPENING.match(raw) and raw[1] == REPLY:
                if self._turn.id is None or self._turn.id.encode() not in raw[:100]:
                    yield self._end_turn(more=True)
                self._turn.add_parts(list(whole_parts(file, start, raw, "a damaged reply")))
            cited.append(file.origin(start, raw, "damaged bytes"))
            if text := readable(raw):
                fragments.append(undated(ItemKind.FRAGMENT, text, (cited[-1],), "Damaged message"))
        self._turn.add_fragments(fragments)
        message = f"the record at bytes {damage.start:,} to {last:,} cannot be read, as {damage.reason}"
        yield file.damage(message + "; its text is kept" * bool(fragments), cited[0])

    def _end_turn(self, *, more: bool) -> Transcript:
        items = [self._snapshots.with_edits(item, self._turn.id) for item in self._turn.items()]
        self._turn = Turn(None, asked=False)
        if self._first_prompt is None:
            self._first_prompt = next((item.text for item in items if item.kind is ItemKind.PROMPT), None)
        return Transcript(self._info.session_id, CHAT, _RANK, items, more=more)

    def _times(self, info: SessionInfo) -> Iterator[Fact]:
        """They put the chat on the timeline. Older versions do not record its last update."""
        fact = Fact(Topic.SESSION, "", info.session_id, info.origins[:1], session_id=info.session_id)
        fact = replace(fact, role=Role.CHAT_TIME)
        if info.created:
            yield replace(fact, kind="chat created", time=info.created, time_meaning=_CREATED)
        if info.updated:
            yield replace(fact, kind="chat last updated", time=info.updated, time_meaning=_UPDATED)
        elif modified := self._file.modified:
            origins = (self._file.named("the file's time"),)
            yield replace(fact, kind="chat file modified", origins=origins, time=modified, time_meaning=FILE_TIME)

    def _described(self) -> SessionInfo:
        """An unnamed chat goes by a short first prompt. A long one is left to be cut after it is masked."""
        line = (self._first_prompt or "").strip()
        title = self._info.title or (line if line and len(line) <= _MAX_TITLE and "\n" not in line else None)
        origins = distinct((*self._info.origins, *self._cwd_origins))
        return replace(self._info, title=title, origins=origins, used=self._first_prompt is not None)
