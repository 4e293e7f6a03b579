"""`chatSessions/<id>.jsonl`: a chat as a log of changes, which keeps removed requests, drafts and earlier titles."""

import heapq
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import chain, islice
from operator import attrgetter
from typing import Any

from contrail.clients.shared.damage_limit import DamageLimit
from contrail.clients.shared.reader import Artefact, Record
from contrail.clients.vscode.chat import Chat, chat_in_file, chat_records, requests_in
from contrail.clients.vscode.chat_document import damage_origin, damaged_text, is_request, load_chat
from contrail.clients.vscode.drafts import DraftCollector
from contrail.clients.vscode.leftovers import leftovers, strings
from contrail.clients.vscode.request import Request
from contrail.clients.vscode.shapes import Node, moment, prompt_of
from contrail.clients.vscode.stores import CHAT_FILE
from contrail.evidence.files import EvidenceFile, UnreadableError
from contrail.formats import jsonl
from contrail.formats.damage import Damage
from contrail.formats.json_salvage import RecordShape, salvage
from contrail.formats.mutation_log import PUSH, SET, SNAPSHOT, BadEntryError, Displaced, Replay, Traced, is_entry
from contrail.model.client import Client
from contrail.model.origin import Origin, Problem, Status
from contrail.model.records import SessionInfo
from contrail.model.values import as_dict, as_text

RANK = 0
TWIN = "twin"
"""The companion that is the same chat as an older `.json` file."""
_CUT_SNAPSHOT = re.compile(rb'\s*\{\s*"kind"\s*:\s*0\s*,')
_IN_SNAPSHOT = RecordShape(("v", "requests"), is_request)
_IN_PUSH = RecordShape(("v",), is_request)


def read_chat_log(artefact: Artefact) -> Iterator[Record]:
    log = _Log(artefact.file)
    log.read(artefact.companions.get(TWIN))
    chat = chat_in_file(artefact, log.state, log.requests(), RANK)
    yield from chat_records(chat)
    yield from log.drafts.facts(chat)
    yield from log.earlier(chat)
    yield from (damaged_text(raw, origin, chat.id) for raw, origin in log.unread)
    damage = DamageLimit(artefact.file)
    for problem in log.problems:
        yield from damage.listed(problem)
    yield from damage.rest()


class _Log:
    def __init__(self, file: EvidenceFile) -> None:
        self._file = file
        self._replay = Replay(Traced({"requests": []}, file.named()))
        self._dropped: list[Request] = []
        self._overwritten: list[tuple[str, Node]] = []
        self.drafts = DraftCollector()
        self.unread: list[tuple[bytes, Origin]] = []
        self.problems: list[Problem] = []

    @property
    def state(self) -> Node:
        return self._replay.state

    def read(self, twin: EvidenceFile | None) -> None:
        with self._file.open() as stream:
            decoded = jsonl.lines(stream, is_entry)
            first = list(islice(decoded, 1))
            if first and type(first[0]) is Damage:  # A remark on the line that follows.
                first += islice(decoded, 1)
            if not any(map(_is_snapshot, first)):
                self._start_without_snapshot(twin, empty=not first)
            for line in chain(first, decoded):
                if isinstance(line, jsonl.JsonLine):
                    self._apply(line.value, self._file.origin(line.start, line.raw, f"line {line.number}"), line.raw)
                else:
                    self._damaged(line)
        if self._replay.skipped and not self.problems:
            self.problems.append(self._file.damage("it changes requests or parts that it never added: lines are lost"))

    def _start_without_snapshot(self, twin: EvidenceFile | None, empty: bool) -> None:
        fault = "the file is empty" if empty else "the log lacks its first snapshot, so earlier requests may be missing"
        try:
            if twin and not empty:
                self._replay.state, _ = load_chat(twin, twin.read())
                self.state.value.setdefault("requests", [])
                fault += "; it was replayed over the chat's older .json file"
        except (OSError, UnreadableError):
            fault += "; the chat's older .json file cannot be read"
        self.problems.append(self._file.damage(fault))

    def _apply(self, entry: Any, origin: Origin, raw: bytes) -> None:
        try:
            displaced = self._replay.apply(entry, origin)
        except BadEntryError as error:
            self.problems.append(self._file.damage(f"{origin.where} {error}", origin))
            self.unread.append((raw, origin))
            return
        for one in displaced:
            self._keep(one)
        self.drafts.see(self.state, origin.offset or 0)
        if entry["kind"] == SNAPSHOT or entry["k"][:1] == ["pendingRequests"]:
            queue = self.state["pendingRequests"].elements()
            self.drafts.see_queue([one for one in queue[-100:] if one.source is origin], origin.offset or 0)

    def _damaged(self, damage: Damage) -> None:
        """Each piece of a damaged snapshot, or of a damaged push of requests, may have requests in it."""
        origin = damage_origin(self._file, damage)
        self.problems.append(self._file.damage(damage.reason, origin))
        if not isinstance(damage, jsonl.Fragment):
            return
        self.unread.append((damage.raw, origin))
        salvaged = salvage(damage.raw, _IN_SNAPSHOT)
        entry = as_dict(salvaged.value)
        if entry.get("kind") == PUSH and entry.get("k") == ["requests"]:
            salvaged = salvage(damage.raw, _IN_PUSH)
        elif "k" in entry:
            salvaged.records = [one for one in salvaged.records if one.after_damage]
        elif entry.get("kind") == SNAPSHOT or salvaged.records:
            for key, value in as_dict(entry.get("v")).items():
                if key != "requests" and self.state[key].value is None:
                    self._apply({"kind": SET, "k": [key], "v": value}, origin, b"")
        for one in salvaged.records:
            raw = damage.raw[one.start : one.end]
            cited = self._file.origin(damage.start + one.start, raw, origin.where)
            self._apply({"kind": PUSH, "k": ["requests"], "v": [one.value]}, cited, raw)

    def _keep(self, displaced: Displaced[Origin]) -> None:
        old = displaced.old
        match displaced.path:
            case ():
                self._drop(list(enumerate(old["requests"].elements())), displaced.by)
                self._overwritten += [(key, old[key]) for key in old.value if key != "requests"]
            case ("requests",):
                self._drop(list(enumerate(old.elements())), displaced.by)
            case ("requests", int(index)):
                self._drop([(index, old)], displaced.by)
            case ("inputState", "inputText"):
                pass  # Drafts keep these.
            case path:
                self._overwritten.append((next(key for key in reversed(path) if isinstance(key, str)), old))

    def _drop(self, requests: list[tuple[int, Node]], by: Origin) -> None:
        self._dropped += [Request(node, self._position(node, at), by) for at, node in requests if as_dict(node.value)]

    def _position(self, node: Node, index: int) -> tuple[int, int]:
        return (node.source.offset or 0) if node.source.file == self._file.path else -1, index

    def requests(self) -> list[Request]:
        """Each request once, as last written. One that comes back under its own id was rewritten, not removed."""
        dropped = self._last_versions(self._dropped, _identity)
        live = requests_in(self.state)
        for request in live:
            request.position = self._position(request.node, request.position[1])
            if earlier := dropped.pop(_identity(request), None):
                self._supersede(earlier, request)
        kept = self._last_versions(live, lambda request: (request.id or id(request), prompt_of(request.node.value)))
        position = attrgetter("position")
        return list(heapq.merge(kept.values(), sorted(dropped.values(), key=position), key=position))

    def _last_versions(self, requests: list[Request], key: Callable[[Request], object]) -> dict[object, Request]:
        last: dict[object, Request] = {}
        for request in requests:
            if earlier := last.get(key(request)):
                self._supersede(earlier, request)
            last[key(request)] = request
        return last

    def _supersede(self, earlier: Request, later: Request) -> None:
        later.position = earlier.position
        self._overwritten.append(("", earlier.node))

    def earlier(self, chat: Chat) -> Iterator[Record]:
        """Earlier titles, and overwritten strings that are more than the start of one that stayed."""
        titles = [node for name, node in self._overwritten if name == "customTitle" and as_text(node.value)]
        for order, node in enumerate(titles, -len(titles) - 2):
            origins = (node.source,)
            yield SessionInfo(
                chat.id,
                CHAT_FILE,
                origins,
                status=Status.SUPERSEDED,
                order=order,
                title=node.value,
                client=Client.VSCODE,
            )
        if not self._overwritten:
            return
        values = [chat.root.value, *(request.node.value for request in chat.requests if request.removed_by)]
        stayed = sorted({text for _, text in strings("", values)} | {node.value for node in titles})

        def shown(text: str) -> bool:
            at = bisect_left(stayed, text)
            return at < len(stayed) and stayed[at].startswith(text)

        yield from leftovers(self._overwritten, shown, "overwritten in the chat's log", chat.id, Status.SUPERSEDED)


def _identity(request: Request) -> object:
    return request.id or (moment(request.node["timestamp"].value), prompt_of(request.node.value))


def _is_snapshot(line: jsonl.JsonLine | Damage) -> bool:
    """Whole or cut."""
    if isinstance(line, jsonl.Fragment):
        return bool(_CUT_SNAPSHOT.match(line.raw) and b'"requestId"' in line.raw)
    return isinstance(line, jsonl.JsonLine) and as_dict(line.value).get("kind") == SNAPSHOT
