"""Runs both passes over one source, and writes the index."""

import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import structs

from contrail.case.index import schema
from contrail.case.index.schema import Sighting, StoredFile, StoredHome, StoredProblem, StoredSession, Summary
from contrail.case.index.shards import Shards
from contrail.case.index.writing import connect_for_writing, move_rows
from contrail.case.indexing import planning
from contrail.case.indexing.joining import HomeRest, Joining, SessionBatch, join_rest, join_sessions
from contrail.case.indexing.pool import Crash, Pool
from contrail.case.indexing.reading import Pointers, Reading, Work, read_batch
from contrail.case.indexing.sightings import journeys
from contrail.case.indexing.spotting import Spot
from contrail.case.indexing.workshop import RuleFiles
from contrail.evidence.disk import locate
from contrail.evidence.files import Absent
from contrail.evidence.source import Source, open_source
from contrail.model.origin import ContrailError
from contrail.model.progress import Progress
from contrail.model.records import Client
from contrail.model.session import State
from contrail.readers.registry import READERS
from contrail.secrets import consolidate

SYNTHETIC_MARK = "SYNTHETIC.txt"
_BYTES_PER_WORKER = 12 * 2**20
_CLIENT_VERSIONS = {Client.DESKTOP: "desktop app", Client.CLI: "Copilot CLI", Client.VSCODE: "Copilot Chat"}
_encode = msgspec.msgpack.encode


def build_index(
    path: Path,
    source_id: int,
    folder: Path,
    rules: RuleFiles,
    stamp: Callable[[str], str],
    progress: Progress,
    workers: int | None,
) -> None:
    """Index a source into an empty folder. `stamp` makes the index's stamp from the source's fingerprint."""
    with closing(Pool(folder, rules)) as pool:
        pool.grow(1 if workers is None else workers)  # The first worker starts while the files are being listed.
        source = open_source(path, source_id, folder / "spool", progress)
        if workers is None:
            size = sum(file.size for home in source.homes for file in home.files)
            pool.grow(min(_cores(), 1 + size // _BYTES_PER_WORKER))
        with closing(connect_for_writing(folder / schema.DATABASE)) as database, closing(Shards(folder)) as shards:
            database.executescript(schema.TABLES)
            _Indexer(source, folder, pool, database, shards, progress).run(stamp(source.fingerprint))


def _cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class _Indexer:
    def __init__(
        self, source: Source, folder: Path, pool: Pool, database: sqlite3.Connection, shards: Shards, progress: Progress
    ) -> None:
        self._source = source
        self._folder = folder
        self._pool = pool
        self._database = database
        self._shards = shards
        self._progress = progress
        self._pointers: defaultdict[int, defaultdict[str | None, Pointers]] = defaultdict(lambda: defaultdict(Pointers))
        self._spots: list[tuple[int, Spot]] = []
        self._files: dict[str, StoredFile] = {}
        self._problems = [StoredProblem(problem, self._home_of(problem.origin.file)) for problem in source.problems]
        self._sessions: list[StoredSession] = []
        self._sightings: list[tuple[int, Sighting]] = []
        self._versions: dict[int, set[tuple[str, str]]] = {}

    def run(self, stamp: str) -> None:
        self._read()
        whole = consolidate(spot.match for _, spot in self._spots)
        secrets = list({match.value: match for match in whole.values()}.values())
        numbers = {match.value: number for number, match in enumerate(secrets)}
        self._join(list(numbers))
        self._progress("Finishing", 0, 0)
        by_id = {(stored.home, stored.session.id): stored for stored in self._sessions}

        def placed(home: int, spot: Spot) -> tuple[int, Spot, int, int, bool]:
            stored = by_id.get((home, spot.session_id or ""))
            key, deleted = (stored.key, stored.session.deleted is not None) if stored else (schema.NO_SESSION, False)
            return numbers[whole[spot.match.value].value], spot, home, key, deleted

        self._store_sessions()
        self._store_files()
        self._database.executescript(schema.INDEXES)
        summary = Summary(
            stamp,
            str(self._source.path),
            self._source.kind,
            self._source.details,
            datetime.now(UTC),
            Path(locate(self._source.path), SYNTHETIC_MARK).is_file(),
            len(self._files),
            sum(stored.file.size for stored in self._files.values()),
            list(self._homes()),
            sorted(self._problems, key=lambda stored: (stored.problem.origin.file, stored.problem.origin.offset or 0)),
            journeys(secrets, self._sightings, (placed(*spot) for spot in self._spots)),
            [(*key, total) for key, total in Counter((one.home, one.read_by) for one in self._files.values()).items()],
            {label: reader.advice for label, reader in READERS.items()},
        )
        self._database.execute("INSERT INTO summary VALUES (?)", (_encode(summary),))
        self._database.commit()

    def _meter(self, step: str, total: int) -> Callable[[int], None]:
        done = 0

        def tick(amount: int) -> None:
            nonlocal done
            done += amount
            self._progress(step, min(done, total), total)

        return tick

    def _read(self) -> None:
        batches = planning.plan_reading(self._source)
        tick = self._meter("Reading and hashing files", sum(work.size for batch in batches for work in batch))
        readings: list[Reading] = []
        while batches:
            crashed: list[list[Work]] = []
            for result in self._pool.run(read_batch, batches, tick):
                if isinstance(result, Crash):
                    crashed.append(result.task)
                else:
                    readings += result
            batches = [retry for batch in crashed for retry in self._after_crash(batch)]
        # Workers finish in any order, and the same evidence must give the same result.
        for reading in sorted(readings, key=lambda reading: [stored.file.path for stored in reading.files[:1]]):
            for session_id, pointers in reading.pointers.items():
                self._pointers[reading.home][session_id].extend(pointers)
            self._spots += [(reading.home, spot) for spot in reading.spots]
            self._problems += reading.problems
            for stored in reading.files:
                self._files.setdefault(stored.file.path, stored)

    def _after_crash(self, batch: list[Work]) -> list[list[Work]]:
        """Find the artefact that killed a worker by trying each alone; then hash it without reading it."""
        if len(batch) > 1:
            return [[work] for work in batch]
        [work] = batch
        if work.reader is None:
            raise ContrailError(f"{work.artefact.file.path} could not be hashed: the worker process stopped.")
        file, reason = work.artefact.file, "the process that read it stopped, perhaps for lack of memory"
        self._problems.append(StoredProblem(file.gap(reason), work.home, work.reader))
        # If it is a transcript, its session must not be taken for deleted.
        self._source.homes[work.home - 1].absent.append(Absent(file.area, file.name, file.path, reason))
        return [[structs.replace(work, reader=None)]]

    def _join(self, secrets: list[str]) -> None:
        batches: list[SessionBatch] = []
        rests: dict[int, HomeRest] = {}
        total = 0
        for number, home in enumerate(self._source.homes, 1):
            sessions, rest = planning.name_sessions(home, self._pointers.pop(number, {}), total + 1)
            total += len(sessions)
            around = planning.surroundings(self._source, home, rest.carried, self._shards)
            if around.uncompared:
                self._problems.append(StoredProblem(around.uncompared, number))
            batches += [SessionBatch(number, around, secrets, batch) for batch in planning.batch_sessions(sessions)]
            rests[number] = HomeRest(number, secrets, rest.traces, set(), {})
        tick = self._meter("Joining sessions", total)
        for result in self._pool.run(join_sessions, batches, tick):
            joining = self._take(result)
            rest_of_home = rests[joining.home]
            rest_of_home.history |= joining.history
            for draft, match in joining.drafts.items():
                rest_of_home.drafts[draft] = max(match, rest_of_home.drafts.get(draft, ""))
        for last in self._pool.run(join_rest, rests.values(), tick):
            joining = self._take(last)
            self._versions[joining.home] = joining.versions

    def _take(self, joining: Joining | Crash[SessionBatch] | Crash[HomeRest]) -> Joining:
        if isinstance(joining, Crash):
            raise ContrailError(
                f"{self._source.path} could not be indexed: a worker process stopped, perhaps for lack of memory."
            )
        move_rows(joining.rows, self._database)
        self._sessions += joining.sessions
        self._sightings += joining.sightings
        return joining

    def _store_sessions(self) -> None:
        """A session known only by its clone's folder joins the repository of that name."""
        full_names = {
            (stored.home, project.rpartition("/")[2]): project
            for stored in sorted(self._sessions, key=lambda stored: stored.key)
            if (project := stored.session.project) and project.count("/") == 1 and not project.startswith("/")
        }
        for stored in self._sessions:
            if full_name := full_names.get((stored.home, stored.session.project or "")):
                stored.session = structs.replace(stored.session, project=full_name)
        rows = (
            (stored.key, stored.session.title or stored.session.opening[:240] or stored.session.id[:8], _encode(stored))
            for stored in self._sessions
        )
        self._database.executemany("INSERT INTO sessions VALUES (?, ?, ?)", rows)

    def _store_files(self) -> None:
        spool = str(self._folder / "spool")
        for stored in self._files.values():
            if (at := stored.file.location.find(spool)) >= 0:
                stored.file.location = "spool" + stored.file.location[at + len(spool) :]
        rows = ((path, _encode(stored)) for path, stored in sorted(self._files.items()))
        self._database.executemany("INSERT INTO files (path, value) VALUES (?, ?)", rows)

    def _homes(self) -> Iterator[StoredHome]:
        used = {(one.home, one.session.client) for one in self._sessions if one.session.state is not State.TRACE}
        for number, home in enumerate(self._source.homes, 1):
            clients = []
            for client, kind in _CLIENT_VERSIONS.items():
                versions = [text for name, text in self._versions.get(number, ()) if name == kind]
                if (number, client) in used or (versions and client is Client.DESKTOP):
                    clients.append(f"{client} {max(versions, key=_version_order, default='')}".strip())
            yield StoredHome(home.path, home.user, home.host, home.system, home.label, tuple(clients))

    def _home_of(self, path: str) -> int:
        homes = enumerate(self._source.homes, 1)
        return next((number for number, home in homes if not home.path or f"{path}/".startswith(f"{home.path}/")), 0)


def _version_order(version: str) -> list[tuple[int, str]]:
    return [(len(part), part) for part in version.replace("-", ".").split(".")]
