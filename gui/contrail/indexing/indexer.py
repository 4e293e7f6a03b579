"""Runs both passes over one source, and writes the index."""

import sqlite3
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import starmap
from pathlib import Path

import msgspec
from msgspec import structs

from contrail.analysis.state import HomeContext
from contrail.clients import registry
from contrail.evidence.disk import locate
from contrail.evidence.files import Absent
from contrail.evidence.package import is_package
from contrail.evidence.processes import cores
from contrail.evidence.source import Source, open_source
from contrail.index import schema
from contrail.index.schema import RuleFiles, StoredFile, StoredHome, StoredProblem, StoredSession, Summary
from contrail.index.shards import Shards
from contrail.indexing import planning
from contrail.indexing.disk_scratch import DiskScratch
from contrail.indexing.joining import JoinResult, SessionBatch, UnassignedRecords, join_sessions, join_unassigned
from contrail.indexing.listing import connect_for_writing, move_rows
from contrail.indexing.occurrences import found_secrets
from contrail.indexing.pool import Crash, Pool, cause_of
from contrail.indexing.reading import Pointers, ReadResult, ReadTask, read_batch
from contrail.indexing.secret_scan import HIT, SecretHit
from contrail.model.image_options import SYNTHETIC_IMAGE, ImageOptions
from contrail.model.origin import SYNTHETIC_MARK, ContrailError, Origin, Problem, ProblemKind, Status
from contrail.model.progress import Progress
from contrail.model.session import State
from contrail.scratch import IN_MEMORY
from contrail.secrets import consolidate

_BYTES_PER_WORKER = 12 * 2**20
_MANY_PLACES = 20_000
"""More hits and occurrences of secrets than this are matched on disk."""
_encode = msgspec.msgpack.encode


def build_index(
    path: Path,
    source_id: int,
    folder: Path,
    rules: RuleFiles,
    *,
    stamp: Callable[[str], str],
    progress: Progress,
    workers: int | None,
    recorded: Collection[str] = (),
    images: ImageOptions | None = None,
) -> None:
    """Index a source into an empty folder. `stamp` makes the index's stamp from the source's fingerprint.

    `recorded` are the files that the source had when it was first read.
    """
    if is_package(path):
        from contrail.indexing.packages.indexer import index_package  # Its many types take a while to make.

        index_package(path, source_id, folder, stamp=stamp, progress=progress)
        return
    with closing(Pool(folder, rules)) as pool:
        pool.grow(1 if workers is None else workers)  # The first worker starts while the files are being listed.
        source = open_source(
            path,
            source_id,
            folder / "spool",
            registry.areas(),
            progress,
            recorded,
            images=images,
            carvers=registry.carvers(),
        )
        if workers is None:
            size = sum(file.size for home in source.homes for file in home.files)
            pool.grow(min(cores(), 1 + size // _BYTES_PER_WORKER))
        with closing(connect_for_writing(folder / schema.DATABASE)) as database, closing(Shards(folder)) as shards:
            database.executescript(schema.TABLES)
            _Indexer(source, folder, pool, database, shards, progress).run(stamp(source.fingerprint))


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
        self._hits: list[tuple[int, array[int], bool]] = []
        """Of each artefact: its home, the pointers to its hits, and whether it is carved."""
        self._files: dict[str, StoredFile] = {}
        self._problems = [StoredProblem(problem, self._home_of(problem.origin.file)) for problem in source.problems]
        self._sessions: list[StoredSession] = []
        self._occurrences: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        self._versions: dict[int, set[tuple[str, str]]] = {}
        self._unread: set[int] = set()
        self._contexts: dict[int, HomeContext] = {}
        self._linked: dict[tuple[int, str], tuple[int, str]] = {}
        """By a home and a session's other id, the home and its own."""

    def run(self, stamp: str) -> None:
        self._read()
        whole = consolidate(hit.match for _, hit in self._each_hit())
        secrets = list({match.value: match for match in whole.values()}.values())
        numbers = {match.value: number for number, match in enumerate(secrets)}
        self._join(list(numbers))
        self._progress("Finishing", 0, 0)
        by_id = {(stored.home, stored.session.id): stored for stored in self._sessions}
        by_id |= {other: by_id[own] for other, own in self._linked.items() if own in by_id}

        def placed(home: int, hit: SecretHit) -> tuple[int, SecretHit, int, int, bool]:
            stored = by_id.get((home, hit.session_id or ""))
            key, deleted = (stored.key, stored.session.deleted is not None) if stored else (schema.NO_SESSION, False)
            return numbers[whole[hit.match.value].value], hit, home, key, deleted

        self._store_sessions()
        self._store_files()
        self._database.executescript(schema.INDEXES)
        paths = [path for stored in self._sessions for path in (stored.session.cwd, stored.session.project)]
        is_many = sum(map(len, (*self._occurrences.values(), *(hits for _, hits, _ in self._hits)))) > _MANY_PLACES
        with closing(DiskScratch((here := self._pool.here()).temporary_path)) as disk:
            hits = starmap(placed, self._each_hit())
            found = found_secrets(here, disk if is_many else IN_MEMORY, secrets, self._occurrences, hits, paths)
        summary = Summary(
            stamp,
            str(self._source.path),
            self._source.form,
            self._source.kind,
            details=self._source.details,
            indexed=datetime.now(UTC),
            synthetic=Path(locate(self._source.path), SYNTHETIC_MARK).is_file()
            or any(value == SYNTHETIC_IMAGE for _, value in self._source.details),
            files=len(self._files),
            size=sum(stored.file.size for stored in self._files.values()),
            homes=list(self._homes()),
            problems=sorted(
                self._problems, key=lambda stored: (stored.problem.origin.file, stored.problem.origin.offset or 0)
            ),
            secrets=found,
            read=[
                (*key, total) for key, total in Counter((one.home, one.read_by) for one in self._files.values()).items()
            ],
            readers={label: reader.advice for label, reader in registry.readers().items()},
            disks=self._source.disks,
            locked=self._source.locked,
        )
        self._database.execute("INSERT INTO summary VALUES (?)", (_encode(summary),))
        self._database.commit()

    def _each_hit(self) -> Iterator[tuple[int, SecretHit]]:
        """With its home."""
        for home, pointers, carved in self._hits:
            for hit in self._shards.each(pointers, HIT):
                yield home, structs.replace(hit, status=Status.CARVED) if carved else hit

    def _meter(self, step: str, total: int) -> Callable[[int], None]:
        done = 0

        def tick(amount: int) -> None:
            nonlocal done
            done += amount
            self._progress(step, min(done, total), total)

        return tick

    def _plan_reading(self) -> list[ReadTask]:
        works = planning.plan_hashing(self._source, 0, self._source.records)
        for number, home in enumerate(self._source.homes, 1):
            try:
                works += planning.plan_reading(self._source, number, home)
            except Exception as bug:  # noqa: BLE001 - one home must never hide another
                self._lose(number, "This home's files were hashed, but not read", cause_of(bug))
                self._unread.add(number)
                works += planning.plan_hashing(self._source, number, home.files)
        return works

    def _lose(self, number: int, what: str, cause: str) -> None:
        """Report a part of a home that a fault of ours has cost."""
        home = self._source.homes[number - 1]
        origin = Origin(home.source, home.path, None, None, None, "the home")
        problem = Problem(ProblemKind.GAP, origin, f"{what}: {cause}.", "Report this to Contrail's developers.")
        self._problems.append(StoredProblem(problem, number))

    def _read(self) -> None:
        batches = planning.batch_reading(self._plan_reading())
        tick = self._meter("Reading and hashing files", sum(work.size for batch in batches for work in batch))
        readings: list[ReadResult] = []
        while batches:
            crashed: list[Crash[list[ReadTask]]] = []
            for result in self._pool.run(read_batch, batches, tick):
                if isinstance(result, Crash):
                    crashed.append(result)
                else:
                    readings += result
            batches = [retry for crash in crashed for retry in self._after_crash(crash)]
        # Workers finish in any order, and the same evidence must give the same result.
        for reading in sorted(readings, key=lambda reading: [stored.file.path for stored in reading.files[:1]]):
            for session_id, pointers in reading.pointers.items():
                self._pointers[reading.home][session_id].extend(pointers)
            self._hits += [(reading.home, reading.hits, reading.carved)] if reading.hits else []
            self._problems += reading.problems
            for stored in reading.files:
                self._files.setdefault(stored.file.path, stored)

    def _after_crash(self, crash: Crash[list[ReadTask]]) -> list[list[ReadTask]]:
        """Find the artefact that killed a worker by trying each alone; then hash it without reading it."""
        if len(crash.task) > 1:
            return [[work] for work in crash.task]
        [work] = crash.task
        if work.reader is None:
            raise ContrailError(f"{work.artefact.file.path} could not be hashed: {crash.cause}.")
        file, reason = work.artefact.file, f"reading it failed: {crash.cause}"
        self._problems.append(StoredProblem(file.gap(reason), work.home, work.reader))
        # If it is a transcript, its session must not be taken for deleted.
        self._source.homes[work.home - 1].absent.append(Absent(file.area, file.name, file.path, reason))
        return [[structs.replace(work, reader=None)]]

    def _join(self, secrets: list[str]) -> None:
        batches, rests = self._plan_joined(secrets)
        tick = self._meter("Joining sessions", sum(len(batch.sessions) for batch in batches))
        while batches:
            crashed: list[Crash[SessionBatch]] = []
            for result in self._pool.run(join_sessions, batches, tick):
                if isinstance(result, Crash):
                    crashed.append(result)
                    continue
                rest = rests[self._take(result).home]
                rest.history |= result.history
                for draft, match in result.drafts.items():
                    rest.drafts[draft] = max(match, rest.drafts.get(draft, match))
            batches = [retry for crash in crashed for retry in self._after_failed_join(crash)]
        for last in self._pool.run(join_unassigned, rests.values(), tick):
            if isinstance(last, Crash):
                self._lose(last.task.home, "The records that belong to no session are not listed", last.cause)
            else:
                self._versions[last.home] = self._take(last).versions

    def _plan_joined(self, secrets: list[str]) -> tuple[list[SessionBatch], dict[int, UnassignedRecords]]:
        batches: list[SessionBatch] = []
        rests: dict[int, UnassignedRecords] = {}
        total = 0
        homes = enumerate(self._source.homes, 1)
        shadow_copies = [(home.copy_of, self._pointers[number]) for number, home in homes if home.copy_of]
        for number, home in enumerate(self._source.homes, 1):
            if number in self._unread:  # Its folders alone would make its sessions look unprompted.
                continue
            try:
                copies = [found for path, found in reversed(shadow_copies) if path == home.path]
                sessions, rest = planning.name_sessions(home, self._pointers.pop(number, {}), total + 1, copies)
                home_context = planning.home_context(self._source, home, rest.carried, self._shards)
                batches += [
                    SessionBatch(number, home_context, secrets, some) for some in planning.batch_sessions(sessions)
                ]
            except Exception as bug:  # noqa: BLE001 - one home must never hide another
                self._lose(number, "This home's sessions and records are not listed", cause_of(bug))
                continue
            total += len(sessions)
            self._linked |= {(number, other): (number, one.id) for one in sessions for other in one.other_ids}
            self._contexts[number] = home_context
            if home_context.uncompared:
                self._problems.append(StoredProblem(home_context.uncompared, number))
            rests[number] = UnassignedRecords(number, secrets, rest.traces, set(), {})
        return batches, rests

    def _after_failed_join(self, crash: Crash[SessionBatch]) -> list[SessionBatch]:
        """Find the session at fault by trying each alone."""
        batch = crash.task
        if len(batch.sessions) > 1:
            return [structs.replace(batch, sessions=[session]) for session in batch.sessions]
        lost = f"Session {batch.sessions[0].id} is not listed, and no draft or history line was compared with it"
        self._lose(batch.home, lost, crash.cause)
        return []

    def _take(self, joined: JoinResult) -> JoinResult:
        move_rows(joined.rows, self._database)
        self._sessions += joined.sessions
        for problem in joined.problems:
            stored = self._files.get(problem.origin.file)
            self._problems.append(StoredProblem(problem, joined.home, stored.read_by if stored else ""))
        for secret, pointers in joined.occurrences.items():
            self._occurrences[secret] += pointers
        return joined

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
        rows = ((stored.key, stored.name, _encode(stored)) for stored in self._sessions)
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
            for client in sorted(registry.CLIENTS, key=lambda client: not client.hosts_others):
                versions = [text for name, text in self._versions.get(number, ()) if name == client.name]
                if (number, client.name) in used or (versions and client.hosts_others):
                    clients.append(f"{client.name} {max(versions, key=_version_order, default='')}".strip())
            context = self._contexts.get(number) or HomeContext({}, {})
            yield StoredHome(
                home.path,
                home.user,
                home.host,
                home.system,
                home.label,
                tuple(clients),
                in_shadow_copy=home.in_shadow_copy,
                copy_of=home.copy_of,
                copied=home.shadow_time if home.in_shadow_copy else home.collected,
                latest=context.latest,
                latest_basis=context.latest_basis,
                whole_clients=tuple(sorted(name for name in context.collected if not context.left_out.get(name))),
                unowned=home.unowned,
            )

    def _home_of(self, path: str) -> int:
        for number, home in enumerate(self._source.homes, 1):
            if not home.path or f"{path}/".startswith(f"{home.path}/") or path in home.deleted_entries:
                return number
        return 0


def _version_order(version: str) -> list[tuple[int, str]]:
    return [(len(part), part) for part in version.replace("-", ".").split(".")]
