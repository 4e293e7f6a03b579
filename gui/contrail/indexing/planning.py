"""Divides a source into tasks: artefacts to read, then sessions to join."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from contrail.analysis.state import HomeContext
from contrail.clients import registry
from contrail.clients.shared.reader import Artefact, TranscriptPlace
from contrail.evidence.disk import locate
from contrail.evidence.files import EvidenceFile, Home
from contrail.evidence.source import Source
from contrail.index.schema import TRACE
from contrail.index.shards import Shards
from contrail.indexing.reading import Pointers, ReadTask
from contrail.indexing.transcript_copies import SessionTask
from contrail.model.origin import Origin, Origins, Problem, ProblemKind, SourceForm
from contrail.model.records import Fact, Topic, WebEntry

T = TypeVar("T")
_BATCH_BYTES = 8 * 2**20
_FILE_COST = 20_000
_DATABASE_COST = 10
_BATCH_RECORDS = 6000
_BYTES_PER_RECORD = 2500
_MAX_APPROVALS = 200
_MAX_CARRIED = 2000
"""History lines and drafts go to every join task, so only this many of each are matched to prompts."""


def batches(tasks: Iterable[T], cost: Callable[[T], int], limit: int) -> list[list[T]]:
    """The dearest first, so that no worker is left with a long task at the end."""
    made: list[list[T]] = []
    spent = 0
    for price, task in sorted(((cost(task), task) for task in tasks), key=lambda pair: -pair[0]):
        if not made or spent + price > limit:
            made.append([])
            spent = 0
        made[-1].append(task)
        spent += price
    return made


def batch_reading(works: Iterable[ReadTask]) -> list[list[ReadTask]]:
    def cost(work: ReadTask) -> int:
        return work.size * (_DATABASE_COST if ".db" in work.artefact.file.name else 1) + _FILE_COST

    return batches(works, cost, _BATCH_BYTES)


def plan_reading(source: Source, number: int, home: Home) -> list[ReadTask]:
    """Each artefact of a home with its reader, and every other file to be hashed."""
    works = [_work(source, number, reader.label, artefact) for reader, artefact in registry.claim_all(home)]
    claimed = {file.path for work in works for file in work.files}
    return works + plan_hashing(source, number, (file for file in home.files if file.path not in claimed))


def plan_hashing(source: Source, home: int, files: Iterable[EvidenceFile]) -> list[ReadTask]:
    return [_work(source, home, None, Artefact(file)) for file in files]


def _work(source: Source, home: int, reader: str | None, artefact: Artefact) -> ReadTask:
    work = ReadTask(home, reader, artefact)
    work.expected = {file.path: source.expected[file.path] for file in work.files if file.path in source.expected}
    return work


def name_sessions(
    home: Home,
    pointers: dict[str | None, Pointers],
    first_key: int,
    shadow_copies: Sequence[dict[str | None, Pointers]] = (),
) -> tuple[list[SessionTask], Pointers]:
    """A home's sessions, and the records that belong to none of them."""
    folders: dict[str, tuple[str, Origins]] = {}
    skipped: dict[str, str] = {}
    for client, place in _transcript_places().items():
        for (area, name), path in home.folders.items():
            if area == place.area and (match := re.fullmatch(place.session_folder, name)):
                folders.setdefault(
                    match[1], (client, (Origin(home.source, path, None, None, None, "the folder's name"),))
                )
        for absent in home.absent:
            if absent.area == place.area and (match := re.fullmatch(place.file, absent.name)):
                skipped[match[1]] = absent.reason
    linked = _link([pointers, *shadow_copies])
    prefixes = {key for key, found in pointers.items() if key and _is_prefix(key) and not found.logs}
    named = {key for key, found in pointers.items() if key and found.names_a_session} - prefixes
    named |= {found.forked_from for found in pointers.values() if found.forked_from and found.forked_from in pointers}
    named |= {key for copy in shadow_copies for key, found in copy.items() if key and found.logs}
    ids = sorted(named | folders.keys() | (skipped.keys() - linked.keys()))
    sessions: dict[str, SessionTask] = {}
    for number, session_id in enumerate(ids, first_key):
        owner, folder = folders.get(session_id, (None, ()))
        sessions[session_id] = SessionTask(number, session_id, Pointers(), folder, owner, skipped.get(session_id, ""))
    rest = Pointers()
    for key, found in pointers.items():
        owners = (
            [session_id for session_id in ids if session_id.startswith(key)] if key and key in prefixes else [key or ""]
        )
        (sessions[owners[0]].pointers if len(owners) == 1 and owners[0] in sessions else rest).extend(found)
    for session in sessions.values() if shadow_copies else ():
        session.in_shadow_copies = [copy[session.id] for copy in shadow_copies if session.id in copy]
    _link_forks(sessions)
    for other, session_id in linked.items():
        if session_id in sessions and other not in sessions:
            sessions[session_id].other_ids += (other,)
    return list(sessions.values()), rest


def _link(copies: Sequence[dict[str | None, Pointers]]) -> dict[str, str]:
    """Move a second store's records to the chat that names their id, unless two do. Gives the chat's id by that id."""
    naming: dict[str, set[str]] = {}
    for pointers in copies:
        for key, found in pointers.items():
            for other in found.other_ids:
                naming.setdefault(other, set()).add(key or "")
    linked = {other: min(keys) for other, keys in naming.items() if len(keys) == 1}
    for pointers in copies:
        for other, session_id in linked.items():
            if (second := pointers.get(other)) and second.linkable and not second.other_ids:
                second.linked = tuple(second.logs)
                pointers.setdefault(session_id, Pointers()).extend(pointers.pop(other))
    return linked


def _link_forks(sessions: dict[str, SessionTask]) -> None:
    """A parent without a transcript is rebuilt from its forks. One that nothing else names is counted in a fork."""
    unlisted: dict[str, SessionTask] = {}
    for fork in sessions.values():
        if (parent_id := fork.pointers.forked_from) and fork.pointers.logs:
            if (parent := sessions.get(parent_id)) is None:
                unlisted[parent_id] = fork
            elif not parent.pointers.logs:
                parent.forks[fork.id] = fork.pointers
    for fork in unlisted.values():
        fork.stands_for_parent = True


def _is_prefix(key: str) -> bool:
    """A chat's folder is named with only the start of its session's id."""
    return re.fullmatch("[0-9a-f]{8}", key) is not None


def _transcript_places() -> dict[str, TranscriptPlace]:
    return {client.name: client.transcripts for client in registry.CLIENTS if client.transcripts}


def _transcript_folders(home: Home, place: TranscriptPlace) -> list[str]:
    folders = home.folders.items()
    return [path for (area, name), path in folders if area == place.area and re.fullmatch(place.folder, name)]


def _left_out(home: Home, place: TranscriptPlace) -> str:
    """Why a folder that may hold transcripts is not in the collection, if one is known to be left out."""
    holders = re.compile(f"{place.parents}|{place.folder}")
    return next((one.reason for one in home.absent if one.area == place.area and holders.fullmatch(one.name)), "")


def batch_sessions(sessions: list[SessionTask]) -> list[list[SessionTask]]:
    return batches(
        sessions,
        lambda named: len(named.pointers.traces) + named.pointers.size // _BYTES_PER_RECORD + 1,
        _BATCH_RECORDS,
    )


def home_context(source: Source, home: Home, carried: Iterable[int], shards: Shards) -> HomeContext:
    traces = [shards.get(pointer, TRACE) for pointer in carried]
    history = [trace for trace in traces if isinstance(trace, Fact) and trace.topic is Topic.HISTORY]
    drafts = dict.fromkeys(trace.draft for trace in traces if isinstance(trace, WebEntry) and trace.draft)
    latest, basis = _latest(source, home)
    places, clients = _transcript_places(), registry.CLIENTS
    whole = source.form is not SourceForm.FILE
    return HomeContext(
        clients={client.name: client.profile for client in clients},
        stores={store.name: store for client in clients for store in (*client.stores, *client.other_stores)},
        collected=frozenset(client for client, place in places.items() if whole and _transcript_folders(home, place)),
        left_out={client: _left_out(home, place) for client, place in places.items()},
        binned=home.binned,
        gone_from_bin={
            match[1]: record
            for area, name, record in home.gone_from_bin
            for place in places.values()
            if area == place.area and (match := re.fullmatch(place.file, name))
        },
        latest=latest,
        latest_basis=basis,
        history=tuple(history[:_MAX_CARRIED]),
        drafts=tuple(drafts)[:_MAX_CARRIED],
        approvals=tuple(one.approval for one in traces if isinstance(one, Fact) and one.approval)[:_MAX_APPROVALS],
        uncompared=_uncompared(home) if max(len(history), len(drafts)) > _MAX_CARRIED else None,
    )


def _uncompared(home: Home) -> Problem:
    message = (
        f"only the first {_MAX_CARRIED:,} drafts and history lines were compared with prompts, "
        "so a later one may have been sent although no match is shown"
    )
    return Problem(ProblemKind.GAP, Origin(home.source, home.path, None, None, None, "the home"), message)


def _latest(source: Source, home: Home) -> tuple[datetime | None, str]:
    """A time that no deletion can follow: a deletion sets its parent folder's time, and a copy makes that later."""
    if home.collected:
        return home.collected, "the collection of the evidence"
    parents = [path for place in _transcript_places().values() for path in _transcript_folders(home, place)]
    if any(file.in_image for file in home.files):
        inside = tuple(f"{path}/" for path in parents)
        changes = [time for path, time in home.folder_times.items() if f"{path}/".startswith(inside)]
        return max(changes, default=None), "the last change that the file system records to the transcripts' folders"
    root = Path(locate(source.path))
    try:
        times = [(root / path).lstat().st_mtime for path in parents] if root.is_dir() else [root.stat().st_mtime]
    except OSError:
        times = []
    if not times:
        return None, ""
    moments = [datetime.fromtimestamp(max(times), UTC), *(file.modified for file in home.files if file.modified)]
    basis = "the last change to the evidence's files and folders" if root.is_dir() else "the archive's own time"
    return max(moments), basis
