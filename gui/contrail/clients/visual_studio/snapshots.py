"""`CopilotSnapshots/<chat id>/`: copies of edited files, and `state.mpack`, which says what each is a copy of."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from contrail.clients.shared.documents import looks_like_text, pieces, whole
from contrail.clients.shared.reader import Artefact, Record
from contrail.clients.visual_studio.folders import snapshot_session
from contrail.clients.visual_studio.shapes import first_text, plain, solution_in, solution_name
from contrail.clients.visual_studio.stores import NAME, SNAPSHOTS
from contrail.evidence.files import EvidenceFile, UnreadableError
from contrail.formats.line_diff import unified
from contrail.formats.message_pack import MAX_VALUE, Decoder, readable
from contrail.formats.text import decode_text
from contrail.model.origin import Origins, distinct
from contrail.model.records import Fact, SessionInfo, Text, Topic
from contrail.model.transcript import Item, Outcome
from contrail.model.values import as_dict, as_list, as_text

MAX_CONTENT = 2**20
"""A longer version of a file is searched, but not shown as an edit."""
_EFFORT = 8
"""How many times over a chat's copies may be read. Each belongs to one edit, or two."""
_BEFORE, _AFTER = 0, 1
STATE = "state.mpack"


class Version(Struct):
    text: str | None
    """None if the file did not exist."""
    origins: Origins


class Edit(Struct):
    """What the state says of one file in one tool call or, without one, in one request."""

    path: str
    request: str | None
    call: str | None
    copies: dict[int, dict[str, Any]]
    """By mode."""


class Snapshots:
    """Those of one chat. Nothing is read until it is asked for."""

    def __init__(self, files: Iterable[EvidenceFile]) -> None:
        self.copies = {"/".join(file.name.lower().split("/")[2:]): file for file in files}
        self.state_file = self.copies.pop(STATE, None)
        self.origins: Origins = ()
        self.fault: tuple[str, str] | None = None
        """What is wrong with the state, and its text."""
        self.shown: set[str] = set()
        self.missing: set[str] = set()
        self.effort = _EFFORT * sum(file.size + 1 for file in self.copies.values())

    @cached_property
    def state(self) -> dict[str, Any]:
        if self.state_file is None:
            return {}
        data, decoder = b"", Decoder()
        try:
            data = self.state_file.read(MAX_VALUE)
            self.origins = whole(self.state_file, data)
            state = as_dict(plain(decoder.decode(data), decoder))
            if not isinstance(state.get("CorrelationStates"), list):
                raise ValueError("it is not of the shape that this file should have")
        except (OSError, UnreadableError, ValueError) as error:
            self.fault = getattr(error, "strerror", None) or str(error), readable(data)
            return {}
        return state

    @cached_property
    def edits(self) -> list[Edit]:
        edits: dict[tuple[str, str | None, str | None], Edit] = {}
        for turn in map(as_dict, as_list(self.state.get("CorrelationStates"))):
            request = as_text(turn.get("CorrelationId"))
            for path, pairs in as_dict(turn.get("Snapshots")).items():
                for pair in as_list(pairs):
                    match pair:
                        case [{"Mode": int(mode)} as key, dict(copy)]:
                            call = first_text(key.get("ToolId"))
                            edit = edits.setdefault((path, request, call), Edit(path, request, call, {}))
                            edit.copies[mode] = copy
        return list(edits.values())

    @cached_property
    def _by_call(self) -> dict[tuple[str | None, str], list[Edit]]:
        by_call = defaultdict(list)
        for edit in self.edits:
            by_call[edit.request, edit.call or ""].append(edit)
        return dict(by_call)

    def with_edits(self, item: Item, request: str | None) -> Item:
        """A call that ran, with the difference between the copies that were made before and after it."""
        if not (call := item.call) or not call.id or call.outcome is not Outcome.RAN:
            return item
        diffs, origins = {}, list(item.origins)
        for edit in self._by_call.get((request, call.id), ()):
            before, after = self.version(edit, _BEFORE), self.version(edit, _AFTER)
            if before and after and before.text != after.text:
                diffs[edit.path] = unified(edit.path, before.text, after.text).text
                origins += (*self.origins, *before.origins, *after.origins)
        if not diffs:
            return item
        call = replace(call, diff="".join(diffs.values()), written=tuple(diffs))
        return replace(item, call=call, origins=distinct(origins))

    def version(self, edit: Edit, mode: int) -> Version | None:
        copy = edit.copies.get(mode, {})
        saved = as_text(copy.get("SavedFileName"))
        name = "/".join(re.split(r"[\\/]", (saved or "").lower())[-2:])
        file = self.copies.get(name)
        if mode == _BEFORE and copy.get("NewFileMarker") and not (file and file.size):
            return Version(None, ())
        if file is None:
            self.missing.update(filter(None, [saved]))
            return None
        if file.size > MAX_CONTENT or self.effort < 0:
            return None
        self.effort -= file.size
        try:
            data = file.read()
        except OSError:
            return None  # It is met again among the copies that are not shown.
        if not looks_like_text(data[:4096]):
            return None
        self.shown.add(name)
        return Version(decode_text(data), whole(file, data))


def read_snapshots(artefact: Artefact) -> Iterator[Record]:
    snapshots = Snapshots((artefact.file, *artefact.companions.values()))
    session_id = first_text(snapshots.state.get("SessionId")) or snapshot_session(artefact.file.name)
    if session_id:
        yield session_info(snapshots, session_id, artefact.file)
    yield from (replace(fact, session_id=session_id) for fact in facts_of(snapshots, set()))
    yield from _problems(snapshots, artefact.file, session_id)
    for name, file in snapshots.copies.items():
        try:
            for origin, _, text in () if name in snapshots.shown else pieces(file):
                yield Text("version of an edited file", text, (origin,), session_id)
        except OSError as error:
            yield file.gap(f"it cannot be read: {error.strerror}")


def session_info(snapshots: Snapshots, session_id: str, first: EvidenceFile) -> SessionInfo:
    saved = (as_text(copy.get("SavedFileName")) for edit in snapshots.edits for copy in edit.copies.values())
    cwd = next(filter(None, map(solution_in, filter(None, saved))), None)
    origins, used = snapshots.origins or (first.named("the folder's name"),), bool(snapshots.copies)
    return SessionInfo(session_id, SNAPSHOTS, origins, client=NAME, cwd=cwd, repository=solution_name(cwd), used=used)


def facts_of(snapshots: Snapshots, seen: set[int]) -> Iterator[Fact]:
    """Each once. `seen` remembers them from one call to the next."""
    for fact in (fact for edit in snapshots.edits for fact in _facts(snapshots, edit)):
        if (key := hash((fact.kind, fact.path, fact.text))) not in seen:
            seen.add(key)
            yield fact


def _facts(snapshots: Snapshots, edit: Edit) -> Iterator[Fact]:
    versions = {mode: snapshots.version(edit, mode) for mode in edit.copies}
    before, after = versions.get(_BEFORE), versions.get(_AFTER)
    fields = tuple((name, value) for name, value in (("Request", edit.request), ("Tool call", edit.call)) if value)
    fact = Fact(Topic.EDITS, "file edited", edit.path, snapshots.origins, SNAPSHOTS, fields=fields, path=edit.path)
    if before and after and before.text != after.text:
        diff = unified(edit.path, before.text, after.text).text
        yield replace(fact, text=diff or edit.path, origins=(*fact.origins, *before.origins, *after.origins))
    elif not any(versions.values()):
        yield replace(fact, kind="file named by a snapshot")
    for mode, version in versions.items():
        if version and version.text:
            when = {_BEFORE: "before", _AFTER: "after"}.get(mode, "at an unknown point of")
            kind = f"content {when} {'the edit' if edit.call else 'a request'}"
            yield replace(fact, kind=kind, text=version.text, origins=version.origins)


def _problems(snapshots: Snapshots, first: EvidenceFile, session_id: str | None) -> Iterator[Record]:
    advice = "Collect the whole .vs folder."
    if (state := snapshots.state_file) is None:
        yield first.gap("its folder has no state.mpack, so what its files are copies of is not known", advice)
        return
    if snapshots.fault:
        cause, text = snapshots.fault
        yield state.damage(f"it cannot be read, as {cause}; the copies beside it are searched")
        yield from [Text("damaged file", text, snapshots.origins, session_id)] if text else ()
    if snapshots.missing:
        yield state.gap(
            f"copies of edited files that it names are not in its folder: {len(snapshots.missing):,}", advice
        )
    if snapshots.effort < 0:
        yield state.gap("it names the same copies too often, so later edits are listed without their content")
