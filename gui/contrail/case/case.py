"""A case: its sources, their indexes, and the examiner's work on them."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Self

from msgspec import structs

from contrail import __version__
from contrail.case import places
from contrail.case.cache import Cache, folder_beside
from contrail.case.casefile import SUFFIX, CaseFile
from contrail.case.contents import Contents
from contrail.case.index.reader import Index
from contrail.case.known_secrets import digest_of, number_secrets
from contrail.case.marks import Edit, Marks
from contrail.case.verify import differences, hash_again
from contrail.case.views import Activity, CaseDetails, Difference, Ref, Verification
from contrail.model.origin import ContrailError
from contrail.model.progress import Progress, quiet
from contrail.model.text import MASK, count
from contrail.secrets import load_rules

MIN_MARKED = 4
Moved = Callable[[Path], Path | None]


class Case:
    """Safe to use from several threads. Once it is saved, each edit is written at once."""

    def __init__(self, file: CaseFile, private: Path | None, workers: int | None) -> None:
        self.path = None if private else file.path
        self.contents = Contents([], [])
        """Masked. It is replaced whenever the sources or the secrets change."""
        self.verification: Verification | None = None
        self.marks = Marks(file)
        names = CaseDetails.__struct_fields__
        self.details = CaseDetails(
            **{name: value for name, value in file.read("SELECT * FROM details") if name in names}
        )
        self._file = file
        self._private = private
        self._workers = workers
        self._cache = Cache(folder_beside(file.path), workers)
        self._indexes: list[Index] = []
        self._retired: list[Index] = []
        self._judged = False
        self._lock = threading.RLock()

    @classmethod
    def open(
        cls,
        paths: Sequence[Path],
        progress: Progress = quiet,
        *,
        save_as: Path | None = None,
        rules: Sequence[Path] = (),
        moved: Moved | None = None,
        workers: int | None = None,
    ) -> Self:
        """Open evidence, or one case file. `moved` is asked where missing evidence went.

        With 0 `workers`, indexing runs in this process.
        """
        paths = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))
        saved = [path for path in paths if path.suffix.lower() == SUFFIX and not path.is_dir()]
        if saved and len(paths) > 1:
            raise ContrailError(
                f"{saved[0]} is a case file, so it must be opened alone. Add further sources to it afterwards."
            )
        private = None if saved else places.private_folder(paths)
        case = cls(CaseFile(private / places.UNSAVED, create=True) if private else CaseFile(saved[0]), private, workers)
        try:
            for path in rules:
                case._store_rules(path)
            if saved:
                case._reopen(progress, moved)
            else:
                case._first_open(paths, save_as, progress)
            case._refresh()
            if save_as:
                case.save_as(save_as)
        except BaseException:
            case.close()
            raise
        return case

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def unsaved(self) -> bool:
        return self.path is None and (bool(self.marks.all()) or self._judged or self.details != CaseDetails())

    def set_details(self, details: CaseDetails) -> None:
        with self._file.edit() as connection:
            connection.executemany("REPLACE INTO details VALUES (?, ?)", structs.asdict(details).items())
        self.details = details

    def save_as(self, path: Path) -> None:
        path = case_name(path)
        with self._lock:
            if self.path and path.exists() and path.samefile(self.path):
                return
            self._check_case_place(path, self._source_paths())
            with places.explained(path):
                self._file.move_to(path)
            self.path, self._cache = path, Cache(folder_beside(path), self._workers)
            self._cache.adopt(self._indexes)
            self.log("Saved", str(path))

    def has_source(self, path: Path) -> bool:
        return os.path.realpath(path) in map(os.path.realpath, self._source_paths())

    def add_source(self, path: Path, progress: Progress = quiet) -> None:
        with self._lock:
            self._add(Path(os.path.abspath(path)), progress)
            self._refresh()

    def add_rules(self, path: Path, progress: Progress = quiet) -> None:
        with self._lock:
            rules = [
                *(rule for rule in self._rules() if rule[0] != path.name),
                (path.name, places.read_typed_file(path)),
            ]
            load_rules(rules)
            indexes = [self._cache.build(source, place, rules, progress) for source, place in self._sources()]
            self._store_rules(path)
            self._retired += self._indexes
            self._indexes, self._judged = indexes, True
            self._refresh()

    def verify(self, progress: Progress = quiet) -> Verification:
        return self._verify(self._sources(), progress)

    def reveal(self, secret: Ref) -> str:
        known = self.contents.journeys.secrets[secret.id - 1]
        self.log("Revealed", known.label)
        return known.match.value

    def unmasked(self, purpose: str) -> Contents:
        self.log("Revealed all secrets", purpose)
        return Contents(self._indexes, self.contents.journeys.secrets, masked=False)

    def mark_false_alarm(self, secret: Ref, false_alarm: bool) -> None:
        known = self.contents.journeys.secrets[secret.id - 1]
        if known.false_alarm != false_alarm:
            text = f"Mark {known.label} as {'a false alarm' if false_alarm else 'a secret'}"
            self._judge(text, "false_alarms", "sha256", digest_of(known.match.value), false_alarm)

    def mark_secret(self, text: str) -> None:
        text = text.strip()
        if len(text) < MIN_MARKED:
            raise ContrailError(
                f"A secret must have at least {MIN_MARKED} characters, or masking it would hide ordinary text."
            )
        if MASK.search(text):
            raise ContrailError("That text holds a secret that is already masked. Select only the part that is not.")
        if not self._file.read("SELECT 1 FROM marked_secrets WHERE value = ?", [text]):
            self._judge("Mark text as secret", "marked_secrets", "value", text, True)

    def log(self, action: str, detail: str = "") -> None:
        masked = self.contents.mask(detail)
        self._file.write(
            "INSERT INTO activity VALUES (?, ?, ?)", datetime.now(UTC).isoformat(), action, _storable(masked)
        )

    def activity(self) -> list[Activity]:
        rows = self._file.read("SELECT time, action, detail FROM activity ORDER BY rowid")
        return [
            Activity(datetime.fromisoformat(time), action, self.contents.mask(detail)) for time, action, detail in rows
        ]

    def check_destination(self, path: Path) -> None:
        places.refuse_reserved_name(path)
        places.refuse_evidence(path, self._source_paths())
        if places.inside(path, [self._file.path, self._cache.folder]):
            raise ContrailError(f"{path} belongs to the case itself. Choose another name.")

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        """The one way to write an export: outside the evidence, and whole or not at all."""
        self.check_destination(path)
        with places.whole_file(path) as stream:
            yield stream

    def save_repaired(self, file: Ref, path: Path) -> int:
        """Write the whole events of a damaged log, unmasked so that the session can resume, and give their number."""
        from contrail.readers.events import repaired_lines

        events = 0
        with self.writing(path) as stream:
            for events, line in enumerate(repaired_lines(self.contents.stored_file(file).file), 1):  # noqa: B007
                stream.write(line)
        self.log("Saved a repaired copy, unmasked", f"{self.contents.file(file).path} to {path}")
        return events

    def close(self) -> None:
        for index in (*self._indexes, *self._retired):
            index.close()
        if self.path and self._retired:
            self._cache.keep_only(self._indexes)
        self._file.close()
        if self._private:
            shutil.rmtree(self._private, ignore_errors=True)

    def _sources(self) -> list[tuple[int, Path]]:
        return [
            (source, Path(os.fsdecode(path)))
            for source, path in self._file.read("SELECT id, path FROM sources ORDER BY id")
        ]

    def _source_paths(self) -> list[Path]:
        return [path for _, path in self._sources()]

    def _rules(self) -> list[tuple[str, str]]:
        return self._file.read("SELECT name, text FROM rules ORDER BY rowid")

    def _store_rules(self, path: Path) -> None:
        text = places.read_typed_file(path)
        load_rules([*(rule for rule in self._rules() if rule[0] != path.name), (path.name, text)])
        self._file.write("REPLACE INTO rules VALUES (?, ?)", path.name, text)
        self.log("Added secret rules", str(path))

    def _check_case_place(self, path: Path, sources: list[Path]) -> None:
        places.refuse_evidence(path, sources)
        if any(places.inside(source, [folder_beside(path)]) for source in sources):
            raise ContrailError(
                f"{folder_beside(path)} would hold this case's index, but it holds evidence. Choose another name."
            )

    def _first_open(self, paths: list[Path], save_as: Path | None, progress: Progress) -> None:
        if save_as:  # Build the index where it will stay, and learn of a bad place before the long part.
            self._check_case_place(case_name(save_as), paths)
            self._cache = Cache(folder_beside(case_name(save_as)), self._workers)
        for path in paths:
            self._add(path, progress)

    def _add(self, path: Path, progress: Progress) -> None:
        sources = self._sources()
        if self.has_source(path):
            raise ContrailError(f"{path} is already in this case.")
        if places.inside(self._file.path, [path]):
            raise ContrailError(
                f"{path} holds this case's own files, so it cannot be evidence. Save the case elsewhere first."
            )
        source = max((number for number, _ in sources), default=0) + 1
        index = self._cache.build(source, path, self._rules(), progress)
        rows = [(source, stored.file.path, stored.file.size, stored.sha256) for stored in index.files.values()]
        try:
            with self._file.edit() as connection:
                connection.execute(
                    "INSERT INTO sources VALUES (?, ?, ?)", (source, _path_value(path), datetime.now(UTC).isoformat())
                )
                connection.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", rows)
        except ContrailError:
            index.close()
            raise
        self._indexes = [*self._indexes, index]
        self.log("Opened evidence", f"{path}: {count(len(rows), 'file')} hashed by Contrail {__version__}")

    def _reopen(self, progress: Progress, moved: Moved | None) -> None:
        rules, rebuilt = self._rules(), {}
        for source, recorded in self._sources():
            path = recorded if recorded.exists() else moved and moved(recorded)
            if not path:
                raise ContrailError(f"The evidence of this case is no longer at {recorded}.")
            path = Path(os.path.abspath(path))
            places.refuse_evidence(self._file.path, [path])
            index = self._cache.current(source, path, rules, progress)
            if index is None:
                index = self._cache.build(source, path, rules, progress)
                rebuilt[source] = {stored.file.path: stored.sha256 for stored in index.files.values()}
            self._indexes.append(index)
            if path != recorded:
                self._relocate(
                    source, recorded, path, {stored.file.path: stored.sha256 for stored in index.files.values()}
                )
        self._cache.keep_only(self._indexes)
        self.log("Opened the case", f"{self._file.path}, with Contrail {__version__}")
        if rebuilt:
            self._compare(rebuilt)

    def _relocate(self, source: int, old: Path, new: Path, found: dict[str, str]) -> None:
        if not self._recorded(source).items() & found.items():
            raise ContrailError(
                f"{new} is not the evidence that was at {old}: none of its files has the recorded name and hash."
            )
        self._file.write("UPDATE sources SET path = ? WHERE id = ?", _path_value(new), source)
        self.log("Found moved evidence", f"{old} is now {new}")

    def _recorded(self, source: int) -> dict[str, str]:
        return dict(self._file.read("SELECT path, sha256 FROM files WHERE source = ?", [source]))

    def _verify(self, sources: list[tuple[int, Path]], progress: Progress) -> Verification:
        scratch = self._private or self._file.path.parent
        with places.explained(scratch):
            return self._compare({source: hash_again(path, source, scratch, progress) for source, path in sources})

    def _compare(self, found: dict[int, dict[str, str]]) -> Verification:
        recorded = {source: self._recorded(source) for source in found}
        changes: list[Difference] = [
            one for source in found for one in differences(source, recorded[source], found[source])
        ]
        result = Verification(datetime.now(UTC), sum(map(len, recorded.values())), tuple(changes))
        self.log("Verified", f"{count(result.files, 'file')}: {count(len(changes), 'difference')}")
        self.verification = self.contents.masking.all(result)
        return self.verification

    def _judge(self, text: str, table: str, column: str, value: str, present: bool) -> None:
        def make(there: bool, words: str) -> None:
            sql = f"INSERT OR IGNORE INTO {table} VALUES (?)" if there else f"DELETE FROM {table} WHERE {column} = ?"
            self._file.write(sql, _storable(value))
            self._judged = True
            self._refresh()
            self.log("Changed what is masked", words)

        self.marks.apply(Edit(text, lambda: make(present, text), lambda: make(not present, f"Undo: {text}")))

    def _refresh(self) -> None:
        marked = [value for (value,) in self._file.read("SELECT value FROM marked_secrets ORDER BY rowid")]
        false_alarms = {digest for (digest,) in self._file.read("SELECT sha256 FROM false_alarms")}
        secrets = number_secrets(self._indexes, marked, false_alarms)
        Contents(self._indexes, secrets, masked=False).journeys.follow_marked()
        contents = Contents(self._indexes, secrets)
        self.marks.attach(contents)
        self.contents = contents


def verify_case(path: Path, moved_to: Sequence[Path] = (), progress: Progress = quiet) -> Verification:
    """Verify a saved case without indexing it, so that it works however much of the evidence is gone.

    `moved_to` gives, in order, where to look for the sources that are not where the case recorded them.
    """
    with Case(CaseFile(path), None, 0) as case:
        others = iter(moved_to)
        sources = [(source, place if place.exists() else next(others, place)) for source, place in case._sources()]
        if unused := next(others, None):
            raise ContrailError(f"{unused} was not used: every other source of {path} is where the case recorded it.")
        return case._verify(sources, progress)


def case_name(path: Path) -> Path:
    places.refuse_reserved_name(path)
    path = Path(os.path.abspath(path))
    return path if path.suffix.lower() == SUFFIX else path.with_name(path.name + SUFFIX)


def _storable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def _path_value(path: Path) -> str | bytes:
    """Text, unless the name is not valid Unicode."""
    return str(path) if _storable(str(path)) == str(path) else os.fsencode(path)
