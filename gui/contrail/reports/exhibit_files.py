"""Exhibits as files with safe names, and their manifest."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path

from contrail.case import Case
from contrail.model.image_options import PARTIAL_SCAN
from contrail.model.origin import ContrailError
from contrail.model.package import MANIFEST
from contrail.model.progress import Progress, quiet
from contrail.model.text import MASK, WITHHELD, count
from contrail.model.times import iso
from contrail.query import (
    ExhibitBytes,
    ExhibitKind,
    ExhibitReader,
    Extractable,
    Treatment,
    extractables,
    holders,
)
from contrail.query.views import FileDifference, Ref, RefKind
from contrail.reports.csv_cells import write_rows
from contrail.reports.examiner_work import ExaminerWork
from contrail.reports.options import DEFAULTS, Options
from contrail.reports.pictures import picture_type
from contrail.reports.selection import Selection, select

FIELDS = (
    *("exhibit", "file", "sha256", "size", "treatment", "original_sha256", "kind", "name", "description", "time"),
    *("user", "session_id", "source", "origin_file", "origin_offset", "origin_length", "origin_place", "note"),
)
_INERT = frozenset({"txt", "md", "json", "jsonl", "log", "diff", "yaml", "yml", "toml", "db", "sqlite"})
"""Suffixes that no system runs, and whose usual viewer runs nothing."""
_UNSAFE = re.compile(r"[^\w.-]+")
_LONGEST_NAME = 50
_NOT_SEARCHED = "A picture is not searched for secrets."


def extract(case: Case, folder: Path, options: Options = DEFAULTS, progress: Progress = quiet) -> int:
    """Write the exhibits and their manifest to a new or empty folder, and give their number."""
    with case.writing_folder(folder) as write:
        selection = select(case, options, folder)
        exhibits = number_exhibits(case, selection, progress)
        if not exhibits and options.tagged_only:
            raise ContrailError(f"{folder}: no exhibit is saved, and nothing tagged holds a file or a picture")
        for name, data in exhibit_files(case, selection, exhibits, progress):
            write(name, data)
    secrets = "secrets masked" if selection.contents.masked else "UNMASKED"
    digest = hashlib.sha256((folder / MANIFEST).read_bytes()).hexdigest()
    said = f"{count(len(exhibits), 'exhibit')} to {folder}; {selection.words}; {secrets}"
    case.log("Exported", f"{said}; SHA-256 of the manifest {digest}")
    return len(exhibits)


def number_exhibits(case: Case, selection: Selection, progress: Progress = quiet) -> list[tuple[int, Extractable]]:
    """The saved exhibits, and the files and pictures of all that is selected. Reports made later cite the numbers."""
    saved = [one.found for one in ExaminerWork(selection, case).exhibits.values() if one.found]
    held = (found for ref in _holders(case, selection, progress) for found in extractables(case.contents, ref))
    return case.exhibits.numbered([*saved, *held])


def exhibit_files(
    case: Case, selection: Selection, exhibits: Sequence[tuple[int, Extractable]], progress: Progress = quiet
) -> Iterator[tuple[str, bytes]]:
    """The name and the bytes of each, one at a time, and last of the manifest. None holds withheld words."""
    reader, rows = ExhibitReader(selection.whole_case, progress), []
    changed = {(one.source, one.path): one for one in case.known_differences().differences}
    for done, (number, found) in enumerate(exhibits):
        progress("Writing exhibits", done, len(exhibits))
        read = reader.read(found)
        name = file_name(number, read)
        case.refuse_withheld(Path(name), BytesIO(read.data))
        origin = found.origins[0]
        rows.append(_row(number, found, read, selection, changed.get((origin.source, origin.file))))
        yield name, read.data
    manifest = BytesIO()
    write_rows(manifest, FIELDS, rows)
    case.refuse_withheld(Path(MANIFEST), BytesIO(manifest.getvalue()))
    yield MANIFEST, manifest.getvalue()


def file_name(number: int, read: ExhibitBytes) -> str:
    """The number keeps it apart from any other, and from the names that Windows reserves."""
    name = re.split(r"[/\\]", WITHHELD.sub("withheld", MASK.sub("masked", read.name)))[-1]
    name = _UNSAFE.sub("_", name).encode()[-4 * _LONGEST_NAME :].decode(errors="ignore")[-_LONGEST_NAME:].strip("._")
    suffix = name.rpartition(".")[2].lower() if "." in name else ""
    if mime_type := picture_type(read.data):
        wanted = mime_type.partition("/")[2].replace("jpeg", "jpg")
    else:
        wanted = suffix if suffix in _INERT else "bin" if b"\0" in read.data[:8000] else "txt"
    return f"E{number:04}-{name or 'exhibit'}" + (f".{wanted}" if wanted != suffix else "")


def _holders(case: Case, selection: Selection, progress: Progress) -> Iterator[Ref]:
    for done, view in enumerate(selection.sessions):
        progress("Finding exhibits", done, len(selection.sessions))
        yield from (item.ref for item in selection.items(view.ref, holders(case.contents, view.ref), 0))
        yield from (item.ref for item in selection.only_in_other_copies(view.ref))
    for remnants in (False, True):
        yield from (view.ref for view in selection.facts(remnants=remnants))
    work = ExaminerWork(selection, case)
    tagged = (mark.ref for mark in case.marks.all() if mark.ref and mark.ref.kind is RefKind.FILE)
    yield from filter(work.covers, tagged)


def _row(
    number: int, found: Extractable, read: ExhibitBytes, selection: Selection, change: FileDifference | None
) -> list[str | int | None]:
    mask, origin, session = selection.contents.mask, found.origins[0], found.session
    withheld = read.treatment in (Treatment.WITHHELD, Treatment.PARTLY_WITHHELD)
    notes = [_NOT_SEARCHED] if found.part.kind is ExhibitKind.PICTURE and not withheld else []
    notes += [read.data.decode().strip()] if read.treatment in (Treatment.WITHHELD, Treatment.NOT_READ) else []
    notes += [f"Its evidence file is {change.change} since the case recorded it."] if change else []
    if any(source.partly_scanned for source in selection.contents.sources):
        notes.append(f"These results are partial: {PARTIAL_SCAN}")
    return [
        number,
        file_name(number, read),
        hashlib.sha256(read.data).hexdigest(),
        len(read.data),
        read.treatment.value,
        None if withheld else found.sha256,  # The hash of a short text lets it be guessed.
        found.part.kind.value,
        read.name,
        mask(found.about),
        iso(found.time),
        *((session.home.user, session.session.id) if session else (None, None)),
        *(origin.source, mask(origin.file), origin.offset, origin.length, mask(origin.where)),
        " ".join(notes),
    ]
