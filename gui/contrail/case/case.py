"""A case: holds its file, its indexes and its masked contents together, and keeps them in step."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, BinaryIO, Self

from msgspec import structs

from contrail import __version__
from contrail.case import verify
from contrail.case.cache import Cache
from contrail.case.casefile import CaseFile, reserved, storable
from contrail.case.conclusions import Conclusions
from contrail.case.custody import Custody, read_custody, write_custody
from contrail.case.dismissals import Dismissals
from contrail.case.exhibits import Exhibits
from contrail.case.home_decisions import HomeDecisions
from contrail.case.log_chain import LogChain
from contrail.case.marks import Marks, UndoableEdit
from contrail.case.paths import (
    case_name,
    check_case_place,
    explained,
    folder_beside,
    inside,
    is_case,
    new_case_path,
    refuse_evidence,
    refuse_reserved_name,
    same_file,
    whole_file,
    whole_folder,
)
from contrail.case.reviews import Review, packaged, placed
from contrail.case.scans import Scans
from contrail.case.secret_overrides import SecretOverrides, markable
from contrail.case.sources import RuleFile, Sources, is_gone
from contrail.case.temp_folder import UNSAVED, TempFolder
from contrail.case.withholdings import Withholdings
from contrail.clients import registry
from contrail.evidence.images.disk_bytes import close_disks
from contrail.index.reader import Index
from contrail.model.image_options import ImageOptions, ScanState, ScanWhen
from contrail.model.origin import ContrailError
from contrail.model.progress import Progress, quiet
from contrail.model.text import count, one_line
from contrail.query.contents import Contents, unmasked
from contrail.query.databases import database_of
from contrail.query.exhibit_bytes import ExhibitReader
from contrail.query.exhibits import extractables
from contrail.query.indexes import CaseIndexes
from contrail.query.secrets import find_marked
from contrail.query.views import Activity, CaseDetails, Ref, RefKind, Verification
from contrail.query.withheld.copies import still_held

Moved = Callable[[Path], Path | None]


class Case:
    """Safe to use from several threads. Once it is saved, each edit is written at once."""

    def __init__(self, file: CaseFile, private: TempFolder | None, workers: int | None) -> None:
        self.path = None if private else file.path
        self.contents = Contents(CaseIndexes([], []))
        """Masked. It is replaced whenever the sources or the secrets change."""
        self.verification: Verification | None = None
        """The latest comparison. On opening there is one if the evidence was read again, or is known to differ."""
        self.keep_unsaved_work = False
        """Whether closing leaves it to be rescued, as a crash does. For when the examiner cannot be asked."""
        self.marks = Marks(file)
        self.withholdings = Withholdings(file, self.marks.apply)
        self.exhibits = Exhibits(file, self.marks.apply)
        self.conclusions = Conclusions(file, self.marks.apply)
        self.dismissals = Dismissals(file, self.marks.apply)
        self.home_decisions = HomeDecisions(file, self.marks.apply, self._refresh)
        self.custody = read_custody(file)
        """By source, as it was typed."""
        names = CaseDetails.__struct_fields__
        self.details = CaseDetails(
            **{name: value for name, value in file.read("SELECT name, value FROM details") if name in names}
        )
        self._file = file
        self._sources = Sources(file)
        self._overrides = SecretOverrides(file)
        self._private = private
        self._workers = workers
        self._cache = Cache(folder_beside(file.path), workers, temporary=private is not None)
        self._indexes: list[Index] = []
        self._retired: list[Index] = []
        self.scans = Scans(self._sources, lambda: self._indexes, lambda: self._cache, self.log)
        self._overridden = False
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
        images: ImageOptions | None = None,
    ) -> Self:
        """Open evidence, or one case file. `moved` is asked where missing evidence went.

        With 0 `workers`, indexing runs in this process.
        """
        paths = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))
        saved = [path for path in paths if is_case(path)]
        if saved and len(paths) > 1:
            raise ContrailError(
                f"{saved[0]} is a case file, so it must be opened alone. Add further sources to it afterwards."
            )
        with ExitStack() as on_failure:
            if private := None if saved else TempFolder(paths):
                on_failure.callback(private.remove)
            file = CaseFile(private.path / UNSAVED, create=True) if private else CaseFile(saved[0])
            on_failure.callback(file.close)
            case = cls(file, private, workers)
            on_failure.callback(case.close)
            case.scans.options = images or case.scans.options
            if saved:
                case._reopen(rules, moved, progress)
                if save_as:
                    case.save_as(save_as)
            else:
                case._first_open(paths, rules, save_as, progress)
            on_failure.pop_all()
        return case

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def unsaved(self) -> bool:
        lists = (
            self.marks.has_work,
            self.withholdings.all(),
            self.exhibits.all(),
            self.conclusions.all(),
            self.home_decisions.all,
            self.custody,
        )
        written = self.conclusions.summary or self.dismissals.reasons or self.details != CaseDetails()
        return self.path is None and bool(any(lists) or written or self._overridden)

    @property
    def read_only(self) -> bool:
        """It can be read, verified, exported and saved under another name. Nothing is logged, and edits are refused."""
        return self._file.read_only

    def set_details(self, details: CaseDetails) -> None:
        details = CaseDetails(*map(storable, structs.astuple(details)))
        with self._file.edit() as connection:
            connection.executemany("REPLACE INTO details VALUES (?, ?)", structs.asdict(details).items())
        self.details = details

    def set_custody(self, source: int, custody: Custody) -> None:
        if custody != self.custody.get(source, Custody()):
            write_custody(self._file, source, custody)
            self.custody = read_custody(self._file)

    def save_as(self, name: Path) -> None:
        with self._lock:
            path = case_name(name)
            if self.path and path.exists() and path.samefile(self.path):
                self._file.refuse_read_only()
                return
            with reserved(new_case_path(name, self._sources.paths())):
                self._move_to(path)

    def has_source(self, path: Path) -> bool:
        return self._sources.has(path)

    def add_source(self, path: Path, progress: Progress = quiet) -> None:
        self._file.refuse_read_only()
        with self._lock:
            self._add([Path(os.path.abspath(path))], progress)

    def add_rules(self, path: Path, progress: Progress = quiet) -> None:
        self._file.refuse_read_only()
        with self._lock:
            rules = self._sources.rules_with([path])
            indexes = [self._rebuild(*source, rules, progress) for source in self._sources.all().items()]
            self._store_rules(rules, [path])
            self._retired += self._indexes
            self._indexes, self._overridden = indexes, True
            self._refresh()
            self._note(verify.compare_indexes(self._sources, indexes))

    def take_scanned(self) -> None:
        """Every `Ref` gets a new meaning. A scan is left out if its source was indexed again meanwhile."""
        with self._lock:
            finished, self.scans.finished = self.scans.finished, []
            scanned = {old: new for old, new in finished if old in self._indexes}
            self._retired += [*scanned, *(new for old, new in finished if scanned.get(old) is not new)]
            for new in scanned.values():
                self._sources.add_found(new)
                self._sources.set_scan(new.source, ScanWhen.NOW)
            self._indexes = [scanned.get(index, index) for index in self._indexes]
            if any(new.folder.parent != self._cache.folder for new in scanned.values()):
                self._cache.adopt(self._indexes)
            self._refresh()
            for new in scanned.values():
                self.log("Scanned disk images", new.summary.path)
            if (compared := verify.compare_indexes(self._sources, list(scanned.values()))).differences:
                self._note(compared)

    def verify(self, progress: Progress = quiet, *, whole_disks: bool = True) -> Verification:
        """Without `whole_disks`, a scanned disk is decoded again only if an artefact in it has changed."""
        paths, folder = self._sources.all(), self._cache.folder
        same: dict[int, verify.Hashes] = {}
        for index in () if whole_disks else self._indexes:
            if any(disk.state is ScanState.WHOLE for disk in index.summary.disks):
                images = structs.replace(self.scans.options, kept_scans=self._cache.scans(index.source))
                again = verify.hash_sources(
                    self._sources, {index.source: paths[index.source]}, folder, progress, images
                )
                same |= again if again[index.source] == verify.hashes_in(index) else {}
        others = {source: path for source, path in paths.items() if source not in same}
        found = same | verify.hash_sources(self._sources, others, folder, progress, self.scans.options)
        result = verify.compare(self._sources, dict(sorted(found.items())))
        return self._note(structs.replace(result, whole_disks=not same))

    def known_differences(self) -> Verification:
        """What the latest comparison found, and the files that have gone since. No evidence is read."""
        earlier = self.verification.differences if self.verification else ()
        gone = (self.contents.masking.all(one) for index in self._indexes for one in verify.missing_now(index))
        found = {(one.source, one.path): one for one in (*earlier, *gone)}
        files = sum(index.summary.files for index in self._indexes)
        return Verification(datetime.now(UTC), files, tuple(found[key] for key in sorted(found)))

    def reveal(self, secret: Ref) -> str:
        known = unmasked(self.contents).secrets[secret.id - 1]
        if known.only_label:
            raise ContrailError(f"The review package has only the label of {known.label}, and not its value.")
        self.log("Revealed", known.label)
        return known.match.value

    def exported(self) -> Contents:
        """What an export is written from: the contents, less what is withheld."""
        return self.withholdings.exported(self.contents)

    def unmasked(self, purpose: str) -> Contents:
        """The same, with secrets."""
        contents = self.withholdings.exported(Contents(unmasked(self.contents), masked=False))
        self.log("Revealed all secrets", purpose)
        return contents

    def mark_false_alarm(self, secret: Ref, false_alarm: bool) -> None:
        known = unmasked(self.contents).secrets[secret.id - 1]
        if known.false_alarm != false_alarm:
            text = f"Mark {known.label} as {'a false alarm' if false_alarm else 'a secret'}"
            self._override(text, partial(self._overrides.set_false_alarm, known.match.value), false_alarm)

    def mark_secret(self, text: str) -> None:
        text = markable(text)
        if known := next((one for one in unmasked(self.contents).secrets if one.match.value == text), None):
            self.mark_false_alarm(Ref(RefKind.SECRET, 0, known.number), False)
        else:
            self._override("Mark text as secret", partial(self._overrides.set_marked, text), True)

    def import_review(self, review: Review, reviewer: str, progress: Progress = quiet) -> str:
        """Gives the outcome, as a sentence."""
        if not (reviewer := storable(one_line(reviewer, 80)).strip()):
            raise ContrailError("Give the reviewer’s name, so that their tags and notes are not taken for yours.")
        if self.path and same_file(review.path, self.path):
            raise ContrailError(f"{review.path} is this case itself. Choose the case that the reviewer saved.")
        marks, lost = placed(review, self.contents, progress)
        self.marks.import_review(marks, reviewer)
        said = f"Imported the tags and notes of {reviewer} on {count(len(marks), 'thing')}."
        said += f" Not found in this case, and so unattached: {lost:,}." * bool(lost)
        self.log("Imported a review", f"{review.path}. {said}")
        return self.contents.mask(said)

    def log(self, action: str, detail: str = "") -> None:
        self._file.log(action, self.contents.mask(detail))

    def activity(self) -> list[Activity]:
        """Masked again, since an entry can hold a secret that was found after it was written."""
        rows = self._file.read("SELECT time, action, detail FROM activity ORDER BY rowid")
        return [Activity(datetime.fromisoformat(time), action, self.contents.mask(text)) for time, action, text in rows]

    def log_chain(self) -> LogChain:
        return self._file.log_chain()

    def refuse_withheld(self, path: Path, written: IO[bytes]) -> None:
        """Search what was written for `path`, and raise if it holds withheld words."""
        if (rules := self.withholdings.rules) and (held := still_held(rules, written)):
            raise ContrailError(
                f"{path} was not written: it would still hold words of “{held.name}”. If Contrail’s own wording has "
                "them too, lift that withholding and withhold a longer passage."
            )

    def check_destination(self, path: Path) -> None:
        refuse_reserved_name(path)
        refuse_evidence(path, self._sources.paths())
        if inside(path, [self._file.path, folder_beside(self._file.path), self._cache.folder]):
            raise ContrailError(f"{path} belongs to the case itself. Choose another name.")

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        """The one way to write an export: outside the evidence, with nothing withheld, and whole or not at all."""
        self.check_destination(path)
        with whole_file(path) as stream:
            yield stream
            stream.flush()
            with Path(stream.name).open("rb") as written:
                self.refuse_withheld(path, written)

    def writing_folder(self, path: Path) -> AbstractContextManager[Callable[[str, bytes], None]]:
        """The same for a folder. The caller searches each file with `refuse_withheld`."""
        self.check_destination(path)
        return whole_folder(path)

    def save_repaired(self, file: Ref, path: Path) -> int:
        """Write the whole events of a damaged log, unmasked so that the session can resume, and give their number."""
        stored = unmasked(self.contents).stored_file(file)
        repair = registry.readers()[stored.read_by].repair
        assert repair
        if held := ExhibitReader(self.exported()).held_in(extractables(self.contents, file)[0]):
            raise ContrailError(f"A repaired copy cannot be saved: it would hold what is “{held.name}”.")
        events = 0
        with self.writing(path) as stream:
            for events, line in enumerate(repair(stored.file), 1):  # noqa: B007
                stream.write(line)
        self.log("Saved a repaired copy, unmasked", f"{self.contents.file(file).path} to {path}")
        return events

    def close(self) -> None:
        database_of.cache_clear()
        close_disks()
        self._retired += [new for _, new in self.scans.finished]
        for index in (*self._indexes, *self._retired):
            index.close()
        if self.path and self._retired:
            self._cache.keep_only(self._indexes)
        self._file.close()
        if self._private:
            self._private.remove(keep_work=self.keep_unsaved_work)

    def _move_to(self, path: Path) -> None:
        old = self._file.path
        with explained(path):
            self._file.move_to(path)
        if self.path is None:
            with suppress(OSError):
                old.unlink()  # After a crash it would pass for unsaved work.
        earlier, self.path, self._cache = self._cache, path, Cache(folder_beside(path), self._workers)
        self._cache.adopt(self._indexes)
        self._cache.adopt_scans(earlier)
        self.log("Saved", str(path))

    def _rebuild(self, source: int, path: Path, rules: list[RuleFile], progress: Progress) -> Index:
        if self._sources.scan(source) is ScanWhen.NOW:
            self._cache.forget_scans(source)  # This reading counts as a verification.
        return self._cache.build(
            source,
            path,
            rules,
            progress,
            self._sources.hashes(source),
            images=self._sources.as_read(source, self.scans.options),
        )

    def _store_rules(self, rules: list[RuleFile], added: Sequence[Path]) -> None:
        if added:
            self._sources.set_rules(rules)
            self.log("Added secret rules", ", ".join(map(str, added)))

    def _first_open(self, paths: list[Path], rules: Sequence[Path], save_as: Path | None, progress: Progress) -> None:
        if rules:
            self._store_rules(self._sources.rules_with(rules), rules)
        if save_as is None:
            self._add(paths, progress)
            return
        # Build the index where it will stay, and learn of a bad place before the long part.
        path = new_case_path(save_as, paths)
        with reserved(path):
            if path.exists():
                raise ContrailError(f"{path} already exists.")
            self._cache = Cache(folder_beside(path), self._workers)
            try:
                self._add(paths, progress)
            except BaseException:
                self._discard_indexes()
                raise
            self._move_to(path)

    def _discard_indexes(self) -> None:
        """No case will ever name them, and they are unmasked."""
        for index in self._indexes:
            index.close()
        self._cache.keep_only([])
        with suppress(OSError):
            self._cache.folder.rmdir()

    def _add(self, paths: list[Path], progress: Progress) -> None:
        entries = []
        for path in paths:
            if self.has_source(path):
                raise ContrailError(f"{path} is already in this case.")
            if inside(self._file.path, [path]) or inside(path, [self._cache.folder]):
                raise ContrailError(
                    f"{path} holds this case's own files, so it cannot be evidence. Save the case elsewhere first."
                )
            index = self.scans.first_index(max(self._sources.all(), default=0) + 1, path, progress)
            try:
                files = self._sources.add(path, index)
                self.scans.note_added(index)
            except ContrailError:
                index.close()
                raise
            self._indexes = [*self._indexes, index]
            entries.append(f"{path}: {count(files, 'file')} hashed by Contrail {__version__}")
        self._refresh()
        for index in self._indexes[len(self._indexes) - len(paths) :]:
            self.marks.take_packaged(packaged(self.contents, index.source))
        for entry in entries:
            self.log("Opened evidence", entry)

    def _reopen(self, added_rules: Sequence[Path], moved: Moved | None, progress: Progress) -> None:
        recorded = self._sources.all()
        paths = {source: _locate(path, moved) for source, path in recorded.items()}
        check_case_place(self._file.path, list(paths.values()))  # Before anything is written.
        rules = self._sources.rules_with(added_rules) if added_rules else self._sources.rules()
        rebuilt, beside = [], self._cache
        if self.read_only:
            self._private = TempFolder(paths.values())
            self._cache = Cache(self._private.cache, self._workers, temporary=True)
        for source, path in paths.items():
            index = beside.current(source, path, rules, progress)
            if index is None:
                index = self._rebuild(source, path, rules, progress)
                rebuilt.append(index)
            self._indexes.append(index)
            if path != recorded[source]:
                self._sources.relocate(source, path, verify.hashes_in(index))
                self.log("Found moved evidence", f"{recorded[source]} is now {path}")
        self._cache.keep_only(self._indexes)
        self._refresh()
        self.log("Opened the case", f"{self._file.path}, with Contrail {__version__}")
        self._store_rules(rules, added_rules)
        if rebuilt:
            self._note(verify.compare_indexes(self._sources, rebuilt))
        # An index that was not rebuilt can still be of evidence that had changed by an earlier opening.
        if len(rebuilt) < len(paths) and (known := verify.compare_indexes(self._sources, self._indexes)).differences:
            self.verification = self.contents.masking.all(known)

    def _note(self, result: Verification) -> Verification:
        self.log("Verified", verify.outcome(result))
        self.verification = self.contents.masking.all(result)
        return self.verification

    def _override(self, text: str, write: Callable[[bool], None], on: bool) -> None:
        def make(state: bool, words: str) -> None:
            write(state)
            self._overridden = True
            self._refresh()
            self.log("Changed what is masked", words)

        self.marks.apply(UndoableEdit(text, lambda: make(on, text), lambda: make(not on, f"Undo: {text}")))

    def _refresh(self) -> None:
        indexes = CaseIndexes(self._indexes, self._overrides.secrets(self._indexes), decisions=self.home_decisions.all)
        find_marked(indexes)
        contents = Contents(indexes)
        for work in (self.marks, self.withholdings, self.exhibits, self.conclusions, self.home_decisions):
            work.attach(contents)
        self.contents = contents


def _locate(recorded: Path, moved: Moved | None) -> Path:
    path = moved and moved(recorded) if is_gone(recorded) else recorded
    if not path:
        raise ContrailError(f"The evidence of this case is no longer at {recorded}.")
    return Path(os.path.abspath(path))
