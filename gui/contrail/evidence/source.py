"""Opens whatever the examiner chose: a folder, an archive or one file."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct, field

from contrail.evidence.alone import SIDECARS, found_alone
from contrail.evidence.archives.archive import Archive
from contrail.evidence.archives.seal import check_archive
from contrail.evidence.archives.sniff import HEAD, archive_format, refusal
from contrail.evidence.archives.spool import Spool
from contrail.evidence.archives.tars import Tar
from contrail.evidence.archives.zips import Zip
from contrail.evidence.disk import Kind, cause, kind_of, locate, open_regular
from contrail.evidence.files import Absent, Area, EvidenceFile, Home
from contrail.evidence.gaps import gaps, problem
from contrail.evidence.gather import Gathered, gather
from contrail.evidence.homes import build_home
from contrail.evidence.owners import Owners
from contrail.evidence.search import Found, Place, Search
from contrail.evidence.tree import DiskNode, Node, printable
from contrail.model.origin import ContrailError, Problem, ProblemKind
from contrail.model.progress import Progress, quiet

MAX_LOOSE = 1000
"""How many files at the top of a source with no home are tried one by one."""

_COLLECTED = re.compile(r"agent-artifacts|(?:^|/)(?:Collection|uac)-|\.vhdx?$")
_LOOKED_FOR = (
    ".copilot folders (also moved or renamed), session-state, events.jsonl, data.db, session-store.db, "
    "com.github.githubapp, .github-copilot-cli, and VS Code's chat storage"
)


class Source(Struct):
    path: Path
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


def open_source(path: Path, source: int, spool: Path, progress: Progress = quiet) -> Source:
    """Find the homes in a source. An archive's artefacts are copied into `spool`, which must outlive their reading."""
    top = _top(path)
    search = Search(source, progress)
    if top.node.kind is Kind.FOLDER:
        areas = _survey(top, search)
        result = _assemble(Source(path, "folder", fingerprint=_digest_of_survey(areas, search)), top, areas, search)
    elif packing := archive_format(top.node.name, top.node.head(HEAD)):
        result = _open_archive(Source(path, "", fingerprint=fingerprint(path)), top.node, packing, spool, search)
    else:
        result = _open_file(Source(path, "single file", fingerprint=fingerprint(path)), top, search)
    if not result.homes:
        raise ContrailError(_nothing_found(result, search))
    return result


def fingerprint(path: Path, progress: Progress = quiet) -> str:
    """Changes when the name, size or time of anything that `open_source` would use does, but not when it is moved."""
    top = _top(path)
    if top.node.kind is Kind.FOLDER:
        search = Search(0, progress)
        return _digest_of_survey(_survey(top, search), search)
    return _digest(f"{name}\0{_measure(node)}" for name, node in _beside(top)[2].items())


def _top(path: Path) -> Place:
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
    return Place(DiskNode(parts[-1], "", Kind.FOLDER if stat.S_ISDIR(mode) else Kind.FILE, location), parts)


def _beside(top: Place) -> tuple[Place, Node, dict[str, Node]]:
    """A file's folder (never listed), the file, and it with its sidecars. A sidecar stands for its database."""
    location = top.node.location
    for suffix in SIDECARS:
        if location.endswith(suffix) and os.path.isfile(location.removesuffix(suffix)):
            location = location.removesuffix(suffix)
    nodes: dict[str, Node] = {}
    for suffix in ("", *SIDECARS):
        if os.path.lexists(location + suffix):
            name = printable(os.path.basename(location)) + suffix
            nodes[name] = DiskNode(name, name, kind_of(os.lstat(location + suffix)), location + suffix)
    return Place(Node(top.parts[-2], "", Kind.FOLDER), top.parts[:-1]), next(iter(nodes.values())), nodes


def _open_file(result: Source, top: Place, search: Search) -> Source:
    folder, chosen, siblings = _beside(top)
    found = found_alone(folder, chosen, siblings, chosen=True)
    if not found and (words := refusal(chosen.name, chosen.head(HEAD))):
        raise ContrailError(f"{_shown(result.path)} {words}")
    return _assemble(result, folder, _gather(found, search.progress), search)


def _open_archive(result: Source, node: Node, packing: str, folder: Path, search: Search) -> Source:
    node.path = node.name
    file = node.as_file(search.source, Area.RECORDS, node.name, "", node.measure())
    file.original_path = _shown(result.path)
    spool = Spool(folder, search.source, file.size)
    try:
        with file.open() as stream:
            archive = (Zip if packing == "zip" else Tar)(file, stream, packing, spool, search.progress)
            _read_archive(result, archive, search)
        details, problems = check_archive(file, search.progress) if result.homes else ([], [])
    except BaseException as error:
        spool.keep(())
        if isinstance(error, OSError):
            raise ContrailError(f"{_shown(result.path)} cannot be read: {cause(error)}.") from error
        raise
    if not result.homes:
        spool.keep(())
    result.details = (*details, *result.details, *archive.details)
    result.problems[:0] = [*problems, *archive.problems]
    return result


def _read_archive(result: Source, archive: Archive, search: Search) -> None:
    archive.scan()
    top = Place(archive.top, ("", archive.top.name))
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


def _survey(top: Place, search: Search) -> list[Gathered]:
    search.run(top)
    areas = _gather(search.found, search.progress)
    if areas:
        return areas
    loose = {node.name: node for node in top.peek().values()}
    found: dict[tuple[str, str], Found] = {}
    files = [node for node in loose.values() if node.kind is Kind.FILE]
    search.untried = files[MAX_LOOSE:]
    for done, node in enumerate(files[:MAX_LOOSE]):
        search.progress(f"Looking at {node.name}", done, 0)
        found |= {(one.place.node.path, one.name): one for one in found_alone(top, node, loose, chosen=False)}
    return _gather(found.values(), search.progress)


def _gather(found: Iterable[Found], progress: Progress) -> list[Gathered]:
    return [area for area in (gather(one, progress) for one in found) if area.is_artefact]


def _assemble(result: Source, top: Place, areas: list[Gathered], search: Search) -> Source:
    owners = Owners(top.parts, top_is_named=result.kind in ("folder", "single file"))
    owners.sort(areas)
    for _, owner in sorted(owners.homes.items()):
        if owner.areas:
            home, problems = build_home(search.source, owner, owners.label(owner), len(top.parts), search.progress)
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


def _nothing_found(result: Source, search: Search) -> str:
    message = f"No Copilot artefacts were found in {_shown(result.path)}. Contrail looked for {_LOOKED_FOR}."
    hints = [f"{path} {advice}" for path, advice in search.containers] + [one.message for one in result.problems]
    return " ".join([message, *hints[:1]]).translate({10: " ", 13: " "})


def _shown(path: Path) -> str:
    return printable(str(path))


def _measure(node: Node) -> tuple[int, int] | None:
    try:
        return node.measure()
    except OSError:
        return None


def _digest_of_survey(areas: list[Gathered], search: Search) -> str:
    lines = [node.path for node in search.unsearched]
    for area in areas:
        lines += [f"{node.path}\0{size}\0{time}" for _, node, (size, time) in area.files]
        lines += [*area.folders.values(), *(node.path for _, node in area.absent)]
    for collection in search.collections:
        lines += [f"{file.path}\0{file.size}\0{file.modified}" for file in collection.records]
    return _digest(lines)


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\0\0".join(sorted(lines)).encode()).hexdigest()
