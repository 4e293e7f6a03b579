"""Writes the records of an export into an index like any other, in this process."""

import mmap
import sqlite3
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

import msgspec
from msgspec.structs import replace

from contrail.analysis.sessions import OPENING
from contrail.clients import registry
from contrail.evidence.files import EvidenceFile
from contrail.evidence.package import Unpacked, package_hash, unpack
from contrail.index import schema
from contrail.index.items import get_item
from contrail.index.schema import (
    LISTED,
    NO_SESSION,
    FoundSecret,
    Listed,
    Occurrence,
    RecordPlace,
    RecordType,
    StoredFile,
    StoredHome,
    StoredPackage,
    StoredProblem,
    Summary,
)
from contrail.index.texts import texts_of
from contrail.indexing.joining import Joiner
from contrail.indexing.listing import connect_for_writing, move_rows, type_of
from contrail.indexing.packages import entries, work
from contrail.indexing.packages.pictures import Pictures
from contrail.indexing.packages.records import Converter, known
from contrail.indexing.worker import WorkerContext
from contrail.model.finding import FindingKind, Namer
from contrail.model.origin import ContrailError, Origin, Problem, ProblemKind, SourceForm
from contrail.model.package import FORMAT, PackageInfo
from contrail.model.progress import Progress
from contrail.model.records import Fact, WebEntry
from contrail.model.text import MASK_CLOSE, MASK_OPEN, cut, one_line
from contrail.model.times import parse_time
from contrail.model.transcript import Item, ItemKind

MAX_HOMES = 10_000
EXHIBIT = "Exhibit in the package"
_REPORT_EVERY = 500
_FIRST_RELEASE_WHOLE = "The whole case"
_MOST_TRIED = 20
"""Of the records that cite the same bytes."""
_encode = msgspec.msgpack.encode


def index_package(path: Path, source: int, folder: Path, *, stamp: Callable[[str], str], progress: Progress) -> None:
    sha256 = package_hash(path, progress)
    with TemporaryFile(dir=folder) as data:
        unpacked = unpack(path, data, folder / "spool", progress)
        data.write(b"\n")  # An empty file cannot be mapped.
        data.flush()
        # Not closed here: the entries point into it, and it goes with the last of them.
        export = _decode(path, mmap.mmap(data.fileno(), 0, access=mmap.ACCESS_READ))
    worker = WorkerContext(folder, 0, (), lambda amount: None)
    with closing(connect_for_writing(folder / schema.DATABASE)) as database, closing(worker):
        database.executescript(schema.TABLES)
        indexer = _PackageIndexer(export, unpacked, Converter(path, source, export.sources), worker, database, progress)
        database.execute("INSERT INTO summary VALUES (?)", [_encode(indexer.run(path, sha256, stamp(sha256)))])
        database.commit()


def _decode(path: Path, data: mmap.mmap) -> entries.ExportEntry:
    try:
        if (number := msgspec.json.decode(data, type=entries.FormatEntry).format) != FORMAT:
            raise ContrailError(f"{path} is an export of format {number}, which needs another version of Contrail.")
        export = msgspec.json.decode(data, type=entries.ExportEntry)
    except (ValueError, RecursionError) as error:
        raise ContrailError(f"{path} is a damaged JSON export: {one_line(str(error))}.") from None
    if len(export.sources) + sum(len(one.homes) for one in export.sources) > MAX_HOMES:
        raise ContrailError(f"{path} cannot be opened: it has over {MAX_HOMES:,} sources and homes.")
    return export


class _PackageIndexer:
    def __init__(
        self,
        export: entries.ExportEntry,
        unpacked: Unpacked,
        convert: Converter,
        worker: WorkerContext,
        database: sqlite3.Connection,
        progress: Progress,
    ) -> None:
        self._export, self._unpacked, self._convert = export, unpacked, convert
        self._worker, self._database, self._progress = worker, database, progress
        self._pictures = Pictures(unpacked.exhibits, convert)
        self._homes = [(source.id, home) for source in export.sources for home in source.homes]
        self._numbers = {home.id: number for number, (_, home) in enumerate(self._homes, 1)}
        self._folders = {(source, home.path): self._numbers[home.id] for source, home in self._homes}
        self._keys: dict[tuple[int, str], int] = {}
        self._latest = {self._numbers[home.id]: home.copy.latest for _, home in self._homes if home.copy}
        self._keys_in_copies: dict[tuple[str, str], int] = {}
        """By a home's latest copy. A session is exported under one copy, with the records of the others."""
        self._places: dict[tuple[str, int | None], list[tuple[RecordPlace, int]]] = {}
        """For the bytes that something refers to: the records that cite them first, each with its texts' pointer."""

    def run(self, path: Path, sha256: str, stamp: str) -> Summary:
        export, convert, each = self._export, self._convert, self._convert.each
        marks = list(work.marks(export, convert))
        chapters, findings = (
            work.chapters(export, convert, self._unpacked.exhibits, marks),
            list(work.findings(export, convert)),
        )
        secrets = [
            (one, alarm)
            for alarm, key in ((False, "secrets"), (True, "false_alarms"))
            for one in each(getattr(export, key), entries.SecretEntry, key)
        ]
        addressed = list(
            each(export.destinations + export.destinations_without_host, entries.DestinationEntry, "hosts")
        )
        quoted = [cite for chapter in chapters for one in chapter.statements for cite in one.cites]
        quoted += [excerpt for one in findings for excerpt in one.excerpts]
        linked = [*(at for one in quoted for at in one.origins), *(at for one in findings for at in one.origins)]
        copies = (origin for one, _ in secrets for copy in one.journey for origin in copy.origins)
        calls = (call.origins[0] for one in addressed for call in one.calls)
        self._places = {_place(origin): [] for origin in chain(linked, convert.origins(chain(copies, calls)))}

        self._store_records()
        self._correct_namers(addressed)
        files = self._store_files()
        self._database.executescript(schema.INDEXES)
        found = [self._secret(one, false_alarm=alarm) for one, alarm in secrets]
        lost = list(each(export.differences, entries.DifferenceEntry, "differences"))
        info = PackageInfo(
            sha256,
            self._unpacked.size,
            parse_time(export.exported),
            export.case.get("examiner", ""),
            scope=export.scope,
            left_out=export.left_out,
            withheld=len(export.withheld),
            differences=len(lost),
        )
        places = [(*at, [one for one, _ in self._places[at]]) for at in dict.fromkeys(map(_place, linked))]
        several = len(export.sources) > 1
        return Summary(
            stamp,
            str(path),
            SourceForm.ARCHIVE if self._unpacked.is_package else SourceForm.FILE,
            "review package" if self._unpacked.is_package else "JSON export",
            details=work.details(export, info),
            indexed=datetime.now(UTC),
            synthetic=any(source.synthetic for source in export.sources),
            files=len(files),
            size=sum(stored.file.size for stored in files.values()),
            homes=[
                StoredHome(
                    one.path, one.user, one.host, one.system, one.shown_label or f"source {n}" * several, one.clients
                )
                for n, one in self._homes
            ],
            problems=self._problems(files, lost),
            secrets=found,
            read=[(*key, total) for key, total in Counter((one.home, one.read_by) for one in files.values()).items()],
            readers={label: reader.advice for label, reader in registry.readers().items()},
            disks=tuple(disk for source in export.sources for disk in source.disks),
            package=StoredPackage(info, chapters, None if export.findings is None else findings, places, marks),
        )

    def _store_records(self) -> None:
        export, convert = self._export, self._convert
        with closing(Joiner(self._worker, 0, [])) as joiner:
            for done, entry in enumerate(convert.each(export.sessions, entries.SessionEntry, "sessions")):
                self._progress("Reading sessions", done, len(export.sessions))
                if (self._numbers.get(entry.home), entry.id) in self._keys:
                    convert.damage(f"session {entry.id[:80]}", "an earlier session of its home has the same id")
                elif home := self._home(entry.home, f"session {entry.id[:80]}"):
                    joiner.enter(home)
                    self._session(joiner, home, entry)
            for done, (home, record) in enumerate(self._other_records()):
                if done % _REPORT_EVERY == 0:
                    self._progress("Reading other records", 0, 0)
                key = self._key(home, record.session_id) if type(record) is Fact else NO_SESSION
                pointer = self._worker.other.put(record)
                deleted = key != NO_SESSION and joiner.result.sessions[key - 1].session.deleted is not None
                joiner.enter(home)
                joiner.list_records(key, [(pointer, record)], deleted=deleted)
                self._note(record, (key, type_of(record), -1, pointer), 0)
            result = joiner.finish()
        self._worker.flush()
        move_rows(result.rows, self._database)
        rows = ((stored.key, stored.name, _encode(stored)) for stored in result.sessions)
        self._database.executemany("INSERT INTO sessions VALUES (?, ?, ?)", rows)

    def _other_records(self) -> Iterator[tuple[int, Fact | WebEntry]]:
        export, convert = self._export, self._convert
        for key, remnant in (("remnants", True), ("facts", False)):
            for fact in convert.each(getattr(export, key), entries.FactEntry, key):
                if home := self._home(fact.home, key):
                    yield home, convert.fact(fact, remnant=remnant)
        for order, entry in enumerate(convert.each(export.web_storage, entries.WebStorageEntry, "web_storage")):
            if home := self._home(entry.home, "web_storage"):
                yield home, convert.web(entry, order)

    def _session(self, joiner: Joiner, home: int, entry: entries.SessionEntry) -> None:
        key = self._keys[home, entry.id] = len(self._keys) + 1
        if latest := self._latest.get(home):
            self._keys_in_copies[latest, entry.id] = key
        items, numbers, counted_from = self._transcript(entry)
        inherited = max((position + 1 for position, item in enumerate(items) if item.inherited), default=0)
        counts_inherited = entry.counts_inherited
        if counts_inherited is None:
            counts_inherited = (home, entry.forked_from) not in self._keys
        opening = next((item.text for item in items if item.kind is ItemKind.PROMPT), "")
        session = replace(
            self._convert.session(entry),
            opening=cut(opening, OPENING),
            inherited=inherited,
            counted_from=max(counted_from, 0 if counts_inherited else inherited),
        )
        layout = joiner.finished_session(key, session, items, array("q", numbers).tobytes())
        for position, (item, pointer, texts) in enumerate(zip(items, layout.pointers, layout.texts, strict=True)):
            self._note(item, (key, RecordType.ITEM, position, pointer), texts)

    def _transcript(self, session: entries.SessionEntry) -> tuple[list[Item], list[int], int]:
        """With the checkpoints in their places; the number of each item, or 0; and the first that counts here."""
        convert, name = self._convert, f"session {session.id[:80]}"
        items: list[tuple[Item, int]] = []
        versions: dict[int, list[tuple[Item, int]]] = {}
        uncounted = None
        for entry in convert.each(session.items, entries.ItemEntry, f"the items of {name}"):
            if len(items) % _REPORT_EVERY == _REPORT_EVERY - 1:
                self._progress("Reading sessions", len(self._keys), len(self._export.sessions))
            items.append((self._pictures.added_to(convert.item(entry)), entry.number or 0))
            uncounted = items[-1][0] if entry.counted_elsewhere else uncounted
            if entry.versions:
                others = convert.each(entry.versions, entries.ItemEntry, f"the items of {name}")
                versions[len(items)] = [(convert.version(one), 0) for one in others]
        raws = session.checkpoints + session.unnumbered_checkpoints
        points = list(convert.each(raws, entries.CheckpointEntry, f"the checkpoints of {name}"))
        events = {item.event_id: at + 1 for at, (item, _) in enumerate(items) if item.event_id} if points else {}
        before: defaultdict[int, list[tuple[Item, int]]] = defaultdict(list, versions)
        for done, point in enumerate(sorted(points, key=lambda point: point.position or 0)):
            slot = events.get(point.event_id or "", len(items)) if point.position is None else point.position - done
            before[min(max(slot, 0), len(items))].append((convert.checkpoint(point, session.id), 0))
        merged = [one for at in range(len(items) + 1) for one in (*before.get(at, ()), *items[at : at + 1])]
        counted_from = next((at + 1 for at, (item, _) in enumerate(merged) if item is uncounted), 0)
        return [item for item, _ in merged], [number for _, number in merged], counted_from

    def _key(self, home: int, session_id: str | None) -> int:
        in_copy = self._keys_in_copies.get((self._latest.get(home, ""), session_id or ""), NO_SESSION)
        return self._keys.get((home, session_id or ""), in_copy)

    def _home(self, id_: str, where: str) -> int | None:
        if id_ not in self._numbers:
            self._convert.damage(where, f"it names the home “{id_[:80]}”, which no source has")
        return self._numbers.get(id_)

    def _note(self, record: Listed, place: RecordPlace, texts: int) -> None:
        if (found := self._places.get(_place(record.origins[0]))) is not None and len(found) < _MOST_TRIED:
            found.append((place, texts))

    def _correct_namers(self, addressed: Iterable[entries.DestinationEntry]) -> None:
        """Who first named a host cannot be worked out again where words were withheld or left out."""
        if self._export.findings is None:
            if self._export.scope != _FIRST_RELEASE_WHOLE:
                self._database.execute("UPDATE destinations SET named_at = -1, named_by = ''")
                self._database.execute("DELETE FROM signs WHERE kind = ?", [str(FindingKind.ACTION_FROM_CONTENT)])
            return
        namers = {
            (pointer, (one.host or one.name).lower()): str(known(Namer, call.first_named_by) or "")
            for one in addressed
            for call in one.calls
            for (*_, pointer), _ in self._places[_place(self._convert.origin(call.origins[0]))]
        }
        rows = self._database.execute("SELECT rowid, pointer, name, named_by FROM destinations").fetchall()
        changes = ((said, row) for row, at, name, by in rows if (said := namers.get((at, name.lower()), "")) != by)
        self._database.executemany("UPDATE destinations SET named_by = ?, named_at = position WHERE rowid = ?", changes)

    def _secret(self, entry: entries.SecretEntry, *, false_alarm: bool) -> FoundSecret:
        secret = self._convert.secret(entry, false_alarm=false_alarm)
        shown = entry.value or ("" if false_alarm else f"{MASK_OPEN}{entry.label}{MASK_CLOSE}")
        pointers = array("q")
        for copy in entry.journey:
            self._progress("Reading secrets", 0, 0)
            if home := self._home(copy.home, "secrets"):
                key = self._key(home, copy.session_id)
                occurrence = self._convert.occurrence(copy, home, key)
                occurrence.target = self._holder(occurrence, shown)
                pointers.append(self._worker.other.put(occurrence))
        self._worker.other.flush()
        secret.places = pointers.tobytes()
        return secret

    def _holder(self, copy: Occurrence, shown: str) -> tuple[RecordType, int, int] | None:
        shards = self._worker.shards
        for origin in copy.origins:
            for (key, kind, position, pointer), texts in self._places[_place(origin)]:
                if key == copy.session:
                    record = (
                        get_item(shards, pointer, texts) if kind is RecordType.ITEM else shards.get(pointer, LISTED)
                    )
                    if any(place.name == copy.place.name and shown in text for place, text in texts_of(record)):
                        return kind, position, pointer
        return None

    def _store_files(self) -> dict[str, StoredFile]:
        convert = self._convert
        listed = convert.each(self._export.files, entries.FileEntry, "files")
        files = [convert.file(one, self._home_of(one.source, one.path)) for one in listed]
        for one in self._unpacked.exhibits:
            location = f"spool/{one.location.name}"
            file = EvidenceFile(convert.source, one.name, "", one.name, location, size=one.size, modified=None)
            files.append(StoredFile(file, one.sha256, EXHIBIT, is_database=False))
        by_path = {stored.file.path: stored for stored in files}
        rows = ((path, _encode(stored)) for path, stored in by_path.items())
        self._database.executemany("INSERT INTO files (path, value) VALUES (?, ?)", rows)
        return by_path

    def _home_of(self, source: int, path: str) -> int:
        folder = path[:4096]
        while folder and (source, folder) not in self._folders:
            folder = folder.rpartition("/")[0]
        return self._folders.get((source, folder), 0)

    def _problems(self, files: dict[str, StoredFile], lost: list[entries.DifferenceEntry]) -> list[StoredProblem]:
        convert, readers, problems = self._convert, registry.readers(), []
        for entry in convert.each(self._export.problems, entries.ProblemEntry, "problems"):
            problem = convert.problem(entry)
            file = files.get(problem.origin.file)
            reader = file.read_by if file and file.read_by in readers else ""
            problems.append(StoredProblem(problem, self._home_of(entry.source, entry.file), reader))
        for one in lost:
            origin = Origin(convert.source, convert.path(one.source, one.path), None, None, None, "the whole file")
            said = f"When the export was made, this file was {one.change} since the case had recorded it."
            problems.append(StoredProblem(Problem(ProblemKind.GAP, origin, said), self._home_of(one.source, one.path)))
        return [*map(StoredProblem, convert.problems), *problems]


def _place(origin: Origin) -> tuple[str, int | None]:
    return origin.file, origin.offset
