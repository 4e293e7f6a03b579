"""`.copilot/<editor>/<id>/partition-<n>.jsonl`, and the copies `partition-<n>.v<time>.jsonl`.

Compaction begins a new partition. A rollback copies the partition that it goes back to and all later ones, deletes
them, and writes the first again as far as the turn that is kept.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from hashlib import blake2b

from msgspec import Struct

from contrail.clients.shared.areas import Area
from contrail.clients.shared.event_log.reading import whole_events
from contrail.clients.shared.events import Event
from contrail.clients.shared.partitions.items import LoggedEvent, Turns, items_of
from contrail.clients.shared.reader import Artefact, Reader, Record, TranscriptPlace
from contrail.clients.shared.transcript_parts import TranscriptParts
from contrail.evidence.files import EvidenceFile, Home
from contrail.model.basis import Basis
from contrail.model.client import StoreSpec
from contrail.model.origin import Origin, Problem
from contrail.model.records import Fact, SessionInfo, Topic
from contrail.model.roles import Role
from contrail.model.times import TimeMeaning, from_epoch
from contrail.model.transcript import Provenance, Removal
from contrail.model.values import as_text
from contrail.scratch import Groups

STORE = StoreSpec("Server transcript", "The transcript that Copilot’s language server keeps", primary=True, authority=3)
COPIES = StoreSpec("Rollback copy", "A copy of that transcript from before a rollback")
CARVED_STORE = StoreSpec(
    "Carved server transcript", "That transcript, as carved from the disk", carved_from=(STORE.name,)
)
_RANK = 0
"""It is shown in place of an editor's own copy, which can lack the arguments of calls."""
_NAME = re.compile(r"(?i)[^/]+/([^/]+)/partition-(\d{1,9})(?:\.v(\d{1,18}))?\.jsonl")
_ROLLED_BACK = Removal(Basis.INFERRED, "removed by a rollback", "only a copy made for one has it")
_COPIED = TimeMeaning("when the copy was made for the rollback, by its name")


class _Partition(Struct, eq=False):
    file: EvidenceFile
    folder: str
    number: int
    copied: int | None
    """For a copy, when it was made, in milliseconds."""
    damaged: bool = False


def reader(label: str, folder: str, client: str) -> Reader:
    """`folder` is the editor's, in `.copilot`."""
    return Reader(label, partial(_claim, folder), partial(read_partitions, client))


def place(folder: str) -> TranscriptPlace:
    return TranscriptPlace(area=Area.COPILOT, folder=folder, file=rf"{folder}/([^/]+)(?:/partition-\d+\.jsonl)?")


def _claim(folder: str, home: Home) -> Iterator[Artefact]:
    """The files of one conversation are read together."""
    groups: defaultdict[tuple[str, str], list[EvidenceFile]] = defaultdict(list)
    for file in home.matching(Area.COPILOT, f"(?i){folder}/.+"):
        if name := _NAME.fullmatch(file.name):
            groups[file.root, name[1]].append(file)
    for files in groups.values():
        first, *others = sorted(files, key=lambda file: len(file.name))
        yield Artefact(first, {file.name: file for file in others})


def read_partitions(client: str, artefact: Artefact) -> Iterator[Record]:
    """The files are read twice, so that only the places of the events that a copy has are held."""
    names = ((file, _NAME.fullmatch(file.name)) for file in (artefact.file, *artefact.companions.values()))
    parts = [_Partition(file, name[1], int(name[2]), int(name[3]) if name[3] else None) for file, name in names if name]
    ordered, turns, named = _oldest_first(parts), Turns(artefact.scratch), None
    copies: Groups[bytes, tuple[int, Origin]] = artefact.scratch.groups()
    has_copies = any(part.copied is not None for part in parts)
    times: list[datetime] = []
    for at, part in sorted(enumerate(ordered), key=lambda pair: pair[1].copied is None):
        for record in _records(part.file):
            if isinstance(record, Problem):
                part.damaged = True
                yield record
                continue
            turns.see(record)
            named = named or as_text(record.data.get("conversationId"))
            times = [min([*times, record.time]), max([*times, record.time])] if record.time else times
            if part.copied is not None or (has_copies and any(copies.of(_digest(record)))):
                copies.add(_digest(record), (at, record.origin), (at, 0))
    live = [part for part in parts if part.copied is None]
    rollbacks = {part.copied: part for part in sorted(parts, key=lambda part: -part.number) if part.copied is not None}
    sound = {part.number for part in live if not part.damaged}
    rewritten = min((part.number for part in rollbacks.values() if part.number in sound), default=None)

    session_id = parts[0].folder
    if not artefact.file.path.endswith(artefact.file.name):  # It lies alone, so its place says nothing.
        session_id = named or session_id
    for part in parts:
        yield SessionInfo(
            session_id,
            (STORE if part.copied is None else COPIES).name,
            (part.file.named(),),
            client=client,
            created=min(times, default=None),
            updated=max(times, default=None),
            linkable=True,
        )
    transcript, logged = (
        TranscriptParts(session_id, (STORE if live else COPIES).name, _RANK),
        _once(ordered, copies if has_copies else Groups(), rewritten),
    )
    yield from transcript.add(items_of(logged, turns, artefact.scratch, sound=not any(part.damaged for part in parts)))
    yield transcript.end()
    for copied, part in rollbacks.items():
        yield Fact(
            Topic.SESSION,
            "rolled back",
            part.file.name.rpartition("/")[2],
            (part.file.named(),),
            session_id=session_id,
            time=from_epoch(copied, 1000),
            time_meaning=_COPIED,
            role=Role.REWIND,
        )


def _records(file: EvidenceFile) -> Iterator[Event | Problem]:
    """One file that cannot be read does not hide the others."""
    try:
        yield from whole_events(file)
    except OSError as error:
        yield file.gap(f"it could not be read: {error.strerror or error}")


def _oldest_first(parts: list[_Partition]) -> list[_Partition]:
    """In the order in which they were begun: a rollback's copies stand before the files that took their places."""
    rollbacks: defaultdict[int, list[_Partition]] = defaultdict(list)
    order: list[_Partition] = []
    for part in sorted(parts, key=lambda part: part.number):
        (order if part.copied is None else rollbacks[part.copied]).append(part)
    for _, copies in sorted(rollbacks.items(), reverse=True):
        at = next((at for at, part in enumerate(order) if part.number >= copies[0].number), len(order))
        order[at:at] = copies
    return order


def _digest(event: Event) -> bytes:
    return blake2b(event.raw.strip(), digest_size=16).digest()


def _once(
    parts: list[_Partition], copies: Groups[bytes, tuple[int, Origin]], rewritten: int | None
) -> Iterator[LoggedEvent]:
    """Each event where it first comes. `copies` has the places of those that a copy has, ranked as they come here."""
    for at, part in enumerate(parts):
        for event in (record for record in _records(part.file) if isinstance(record, Event)):
            places = copies.of(_digest(event))
            if not (first := next(places, None)):
                yield LoggedEvent(event, (event.origin,))
            elif first == (at, event.origin):
                yield _logged(event, [(parts[number], origin) for number, origin in (first, *places)], rewritten)


def _logged(event: Event, copies: list[tuple[_Partition, Origin]], rewritten: int | None) -> LoggedEvent:
    """An event counts as removed only if a partition that a rollback wrote again is there and is sound."""
    copies.sort(key=lambda copy: copy[0].copied is not None)
    part, origins = copies[0][0], tuple(origin for _, origin in copies)
    if part.copied is None:
        return LoggedEvent(event, origins)
    removal = _ROLLED_BACK if rewritten is not None and rewritten <= part.number else None
    return LoggedEvent(event, origins, removal, Provenance(part.file.name.rpartition("/")[2], row=False))
