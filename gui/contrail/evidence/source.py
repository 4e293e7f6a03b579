"""Opens whatever the examiner chose: a folder, an archive, a disk image or one file."""

import hashlib
import os
import re
import stat
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field

from contrail.evidence.archives.archive import Archive
from contrail.evidence.archives.archive_hash import check_archive
from contrail.evidence.archives.sniff import HEAD, archive_format, is_disk_image, refusal
from contrail.evidence.archives.spool import Spool
from contrail.evidence.archives.tars import Tar
from contrail.evidence.archives.zips import Zip
from contrail.evidence.areas import AreaSpec, FoundArea, NodePath
from contrail.evidence.carving import Carver
from contrail.evidence.discovery import Discovery
from contrail.evidence.disk import FileKind, cause, kind_of, locate, open_regular
from contrail.evidence.files import RECORDS, Absent, EvidenceFile, Home
from contrail.evidence.gaps import gaps, problem
from contrail.evidence.homes import build_home
from contrail.evidence.images.segments import parts_of
from contrail.evidence.listing import AreaListing, list_area
from contrail.evidence.owners import Owners
from contrail.evidence.single_file import SIDECARS, found_alone
from contrail.evidence.tree import Absence, DiskNode, FileNode, printable
from contrail.model.image_options import DiskCoverage, ImageOptions
from contrail.model.origin import ContrailError, Problem, ProblemKind, SourceForm
from contrail.model.progress import Progress, quiet

if TYPE_CHECKING:
    from contrail.evidence.images.disks import DiskImages

MAX_LOOSE = 1000
"""How many files at the top of a source with no home are tried one by one."""

_LOST = Absence(
    "was in the evidence when the case first read it, and is missing now", "Restore the evidence from a verified copy."
)
_VOLUME = "Partition|Volume|Shadow"
_COLLECTED = re.compile(r"agent-artifacts|(?:^|/)(?:Collection|uac)-|\.vhdx?$")


class Source(Struct):
    path: Path
    form: SourceForm
    kind: str
    """In words: "folder", "zip archive, KAPE collection"."""
    homes: list[Home] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    details: tuple[tuple[str, str], ...] = ()
    """Facts from the collector's records, and an archive's own hash."""
    records: list[EvidenceFile] = field(default_factory=list)
    """The collector's record files that were read."""
    expected: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By a file's `path`, the hashlib algorithm and the digest that the collector recorded."""
    fingerprint: str = ""
    disks: tuple[DiskCoverage, ...] = ()
    locked: bool = False
    """A BitLocker volume in it was not unlocked."""


def open_source(
    path: Path,
    source: int,
    spool: Path,
    specs: Sequence[AreaSpec],
    progress: Progress = quiet,
    recorded: Collection[str] = (),
    *,
    images: ImageOptions | None = None,
    carvers: Sequence[Carver] = (),
) -> Source:
    """Find the homes in a source. An archive's artefacts are copied into `spool`, which must outlive their reading.

    `recorded` are the paths of the files that it had before. One that has gone is a gap, and never a deletion.
    """
    top = _top(path)
    search = Discovery(source, specs, progress, recorded)
    with ExitStack() as stack:

        @cache
        def disks() -> "DiskImages":
            from contrail.evidence.images.disks import DiskImages  # Only a source with an image loads the libraries.

            opened = DiskImages(source, spool, progress, images or ImageOptions(), search.is_evidence)
            return stack.enter_context(closing(opened))

        search.open_disk = lambda node: disks().open(node)
        result = _open(path, top, spool, search)
        if search.disks or result.form is SourceForm.IMAGE:
            _add_disks(result, disks(), carvers)
    if not result.homes:
        raise ContrailError(_nothing_found(result, search))
    return result


def _add_disks(result: Source, disks: "DiskImages", carvers: Sequence[Carver]) -> None:
    disks.finish(result.homes, carvers, result.fingerprint)
    if result.form is SourceForm.IMAGE:
        result.kind = disks.kind + result.kind
    result.details = (*disks.details, *result.details)
    result.problems[:0] = disks.problems
    result.records += disks.records
    result.disks, result.locked = tuple(disks.coverage), disks.locked


def _open(path: Path, top: NodePath, spool: Path, search: Discovery) -> Source:
    specs, progress = search.areas, search.progress
    if top.node.kind is FileKind.FOLDER:
        areas = _survey(top, search)
        # The fingerprint is of the evidence as it is, without the files that it has lost.
        digest = fingerprint(path, specs, progress) if search.lost or search.disks else _digest_of_survey(areas, search)
        result = _assemble(Source(path, SourceForm.FOLDER, "folder", fingerprint=digest), top, areas, search)
    elif packing := archive_format(top.node.name, top.node.head(HEAD)):
        result = _open_archive(
            Source(path, SourceForm.ARCHIVE, "", fingerprint=fingerprint(path, specs)), top.node, packing, spool, search
        )
    elif is_disk_image(top.node.name, top.node.head(HEAD)):
        result = _open_image(Source(path, SourceForm.IMAGE, "", fingerprint=fingerprint(path, specs)), top, search)
    else:
        result = _open_file(
            Source(path, SourceForm.FILE, "single file", fingerprint=fingerprint(path, specs)), top, search
        )
    return result


def fingerprint(path: Path, specs: Sequence[AreaSpec], progress: Progress = quiet) -> str:
    """Changes when the name, size or time of anything that `open_source` would use does, but not when it is moved."""
    top = _top(path)
    if top.node.kind is FileKind.FOLDER:
        search = Discovery(0, specs, progress)
        return _digest_of_survey(_survey(top, search), search)
    if is_disk_image(top.node.name, top.node.head(HEAD)):
        return _digest(str(_measure(DiskNode("", "", FileKind.FILE, part))) for part in parts_of(top.node.location))
    return _digest(f"{name}\0{_measure(node)}" for name, node in _beside(top)[2].items())


def _top(path: Path) -> NodePath:
    try:
        location = locate(path)
        mode = os.stat(location).st_mode
        if stat.S_ISDIR(mode):
            os.scandir(location).close()
        elif stat.S_ISREG(mode):
            open_regular(location).close()
        else:
            raise ContrailError(f"{_shown(path)} is a device or a pipe. Mount it read-only, and open the folder.")
    except FileNotFoundError as error:
        raise ContrailError(f"{_shown(path)} does not exist.") from error
    except (OSError, ValueError) as error:
        raise ContrailError(f"{_shown(path)} cannot be read: {cause(error)}.") from error
    parts = ("", *map(printable, Path(os.path.abspath(path)).parts[1:]))
    return NodePath(DiskNode(parts[-1], "", FileKind.FOLDER if stat.S_ISDIR(mode) else FileKind.FILE, location), parts)


def _beside(top: NodePath) -> tuple[NodePath, FileNode, dict[str, FileNode]]:
    """A file's folder (never listed), the file, and it with its sidecars. A sidecar stands for its database."""
    location = top.node.location
    for suffix in SIDECARS:
        if location.endswith(suffix) and os.path.isfile(location.removesuffix(suffix)):
            location = location.removesuffix(suffix)
    nodes: dict[str, FileNode] = {}
    for suffix in ("", *SIDECARS):
        if os.path.lexists(location + suffix):
            name = printable(os.path.basename(location)) + suffix
            nodes[name] = DiskNode(name, name, kind_of(os.lstat(location + suffix)), location + suffix)
    return NodePath(FileNode(top.parts[-2], "", FileKind.FOLDER), top.parts[:-1]), next(iter(nodes.values())), nodes


def _open_file(result: Source, top: NodePath, search: Discovery) -> Source:
    folder, chosen, siblings = _beside(top)
    found = found_alone(folder, chosen, siblings, search.areas, chosen=True)
    if not found and (words := refusal(chosen.name, chosen.head(HEAD))):
        raise ContrailError(f"{_shown(result.path)} {words}")
    return _assemble(result, folder, _gather(found, search.progress), search)


def _open_image(result: Source, image: NodePath, search: Discovery) -> Source:
    assert search.open_disk
    try:
        top = NodePath(search.open_disk(image.node), ("", image.node.name))
    except OSError as error:
        raise ContrailError(f"{_shown(result.path)} cannot be opened as a disk image: {cause(error)}.") from error
    search.recorded = ()
    return _assemble(result, top, _survey(top, search), search)


def _open_archive(result: Source, node: FileNode, packing: str, folder: Path, search: Discovery) -> Source:
    node.path = node.name
    file = node.as_file(search.source, RECORDS, node.name, "", node.measure())
    file.original_path = _shown(result.path)
    spool = Spool(folder, search.source, file.size)
    try:
        with file.open() as stream:
            archive = (Zip if packing == "zip" else Tar)(
                file, stream, packing, spool, search.progress, search.is_evidence
            )
            _read_archive(result, archive, search)
        details, problems = check_archive(file, search.progress) if result.homes else ([], [])
    except BaseException as error:
        spool.keep(())
        if isinstance(error, OSError):
            raise ContrailError(f"{_shown(result.path)} cannot be read: {cause(error)}.") from error
        raise
    if not result.homes and not search.disks:
        spool.keep(())
    result.details = (*details, *result.details, *archive.details)
    result.problems[:0] = [*problems, *archive.problems]
    return result


def _read_archive(result: Source, archive: Archive, search: Discovery) -> None:
    archive.scan()
    top = NodePath(archive.top, ("", archive.top.name))
    areas = _survey(top, search)
    archive.fetch(node for area in areas for _, node, _ in area.files)
    archive.finish()
    result.kind = archive.kind
    # Unpacking has shown which members are cut short or refused, so they are listed again.
    _assemble(result, top, _gather((area.found for area in areas), search.progress), search)
    if archive.incomplete:
        reason = "it may be in the part of the archive that could not be read"
        for home in result.homes:
            home.absent += [
                Absent(area, "", archive.file.path, reason) for area in sorted({key[0] for key in home.folders})
            ]


def _survey(top: NodePath, search: Discovery) -> list[AreaListing]:
    for path in search.recorded:
        if (node := top.node.find(path.split("/"), _LOST)) and node.absence is _LOST:
            search.lost = True
    search.run(top)
    search.run_in_disks()
    areas = _gather(search.found, search.progress)
    if areas:
        return areas
    loose = {node.name: node for node in top.peek().values()}
    found: dict[tuple[str, str], FoundArea] = {}
    files = [node for node in loose.values() if node.kind is FileKind.FILE]
    search.untried = files[MAX_LOOSE:]
    for done, node in enumerate(files[:MAX_LOOSE]):
        search.progress(f"Looking at {node.name}", done, 0)
        found |= {
            (one.place.node.path, one.name): one for one in found_alone(top, node, loose, search.areas, chosen=False)
        }
    return _gather(found.values(), search.progress)


def _gather(found: Iterable[FoundArea], progress: Progress) -> list[AreaListing]:
    return [area for area in (list_area(one, progress) for one in found) if area.is_artefact]


def _assemble(result: Source, top: NodePath, areas: list[AreaListing], search: Discovery) -> Source:
    owners = Owners(top.parts, search.areas, top_is_named=result.form in (SourceForm.FOLDER, SourceForm.FILE))
    owners.sort(areas)
    for _, owner in sorted(owners.homes.items()):
        if owner.areas:
            home, problems = build_home(search.source, owner, owners.label(owner), len(top.parts), search.progress)
            home.in_shadow_copy = bool(owners.shadow_copy(owner))
            result.homes.append(home)
            result.problems += problems
    result.homes.sort(key=lambda home: bool(home.label))
    for stray in owners.strays:
        path = stray.found.place.node.path
        message = f"{path} has Copilot checkpoints but lies in nobody's home, so it is not read."
        advice = "Copy the home and this clone into one folder, with the clone inside the home, and open that."
        result.problems.append(problem(ProblemKind.GAP, search.source, path, message, advice))
    result.problems += gaps(search.source, search.unsearched)
    result.problems += [
        problem(ProblemKind.GAP, search.source, path, f"{path} {advice}")
        for path, advice in search.containers
        if _COLLECTED.search(path)
    ]
    if untried := search.untried:
        message = f"Only {MAX_LOOSE:,} loose files were tried, of {MAX_LOOSE + len(untried):,}. Open fewer at a time."
        result.problems.append(problem(ProblemKind.GAP, search.source, untried[0].path, message))
    result.expected = {node.path: node.facts.digest for area in areas for _, node, _ in area.files if node.facts.digest}
    for tool in dict.fromkeys(collection.tool for collection in search.collections):
        result.kind += f", {tool} collection"
    for collection in search.collections:
        result.details += (("Collector", collection.tool), *collection.details)
        result.records += collection.records
        result.problems += collection.problems
    return result


def _nothing_found(result: Source, search: Discovery) -> str:
    looked_for = ", ".join(area.looked_for for area in search.areas if area.looked_for)
    message = f"No Copilot artefacts were found in {_shown(result.path)}. Contrail looked for {looked_for}."
    hints = [f"{path} {advice}" for path, advice in search.containers] + [one.message for one in result.problems]
    if result.form is SourceForm.IMAGE:
        searched = "; ".join(f"{name}: {value}" for name, value in result.details if re.match(_VOLUME, name))
        hints = [" ".join(f"{one.message} {one.advice}" for one in result.problems[:3]) or f"{searched}."]
    return " ".join([message, *hints[:1]]).translate({10: " ", 13: " "})


def _shown(path: Path) -> str:
    return printable(str(path))


def _measure(node: FileNode) -> tuple[int, int] | None:
    try:
        return node.measure()
    except OSError:
        return None


def _digest_of_survey(areas: list[AreaListing], search: Discovery) -> str:
    lines = [node.path for node in search.unsearched]
    lines += [f"{place.node.path}\0{_measure(place.node)}" for place in search.disks]
    for area in areas:
        lines += [f"{node.path}\0{size}\0{time}" for _, node, (size, time) in area.files]
        lines += [*area.folders.values(), *(node.path for _, node in area.absent)]
        if (item := area.found.place.binned) and (record := item.record_file):
            lines.append(f"{record.path}\0{record.size}\0{record.modified}")
    for collection in search.collections:
        lines += [f"{file.path}\0{file.size}\0{file.modified}" for file in collection.records]
    return _digest(lines)


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\0\0".join(sorted(lines)).encode()).hexdigest()
