"""Turns the areas of one owner into the `Home` that readers are given."""

from collections.abc import Iterator

from contrail.evidence.disk import FileKind
from contrail.evidence.files import Absent, Home
from contrail.evidence.gaps import absence_of, gaps, problem
from contrail.evidence.listing import AreaListing
from contrail.evidence.owners import Owner
from contrail.evidence.single_file import SIDECARS
from contrail.evidence.tree import FileNode
from contrail.model.origin import Problem, ProblemKind
from contrail.model.progress import Progress


def build_home(source: int, owner: Owner, label: str, outside: int, progress: Progress) -> tuple[Home, list[Problem]]:
    """`outside` is how many leading parts of every path are not below the source."""
    home = Home(source, owner.path, _recorded_user(owner) or owner.user, system=owner.system, label=label)
    if collection := owner.areas[0].found.place.collection:
        home.host, home.collected = collection.host, collection.collected
    problems = [*_add_files(home, owner, outside, progress), *_add_bin_records(home, owner)]
    home.files.sort(key=lambda file: file.path)
    absent: list[FileNode] = []
    stored = {
        (area.found.area.name, area.found.root, name)
        for area in owner.areas
        for name, *_ in area.files
        if not area.found.place.binned
    }
    for area in owner.areas:
        for name, path in area.folders.items():
            home.folders.setdefault((area.found.area.name, name), path)
        if (item := area.found.place.binned) and item.gone:
            home.gone_from_bin += [(area.found.area.name, name, item.record) for name, _ in area.absent]
            absent += [node for _, node in area.absent]
            continue
        absent += area.unknown
        for name, node in area.absent:
            stored_otherwise = (area.found.area.name, area.found.root, name) in stored
            if not stored_otherwise and not _is_migration_link(owner, area, name, node):
                home.absent.append(Absent(area.found.area.name, name, node.path, f"it {absence_of(node).reason}"))
                absent.append(node)
    if collection and collection.incomplete:
        kinds = sorted({area.found.area.name for area in owner.areas})
        home.absent += [Absent(kind, "", collection.base.path, f"it {collection.incomplete}") for kind in kinds]
    return home, [*problems, *gaps(source, absent)]


def _add_files(home: Home, owner: Owner, outside: int, progress: Progress) -> Iterator[Problem]:
    """A collector that reaches a file in two ways stores it twice; readers get it once."""
    taken: dict[tuple[str, str, str], str] = {}
    live: set[tuple[str, str, str]] | None = None
    for area in sorted(owner.areas, key=lambda one: one.found.place.binned is not None):
        kind, root = area.found.area.name, "/".join(area.found.root[outside:])
        if item := area.found.place.binned:
            # It rejoins its former neighbours, unless newer files of its names have taken its place there.
            live = {(*key[:2], _without_sidecar(key[2])) for key in taken} if live is None else live
            if any((kind, root, _without_sidecar(name)) in live for name, *_ in area.files):
                root += f" in the {item.record.bin}"
            if any((kind, root, name) in taken for name, *_ in area.files):
                root = item.node.path
        for name, node, measured in area.files:
            if len(home.files) % 4096 == 0:
                progress("Listing files", len(home.files), 0)
            first = taken.setdefault((kind, root, name), node.path)
            if first == node.path:
                home.files.append(node.as_file(home.source, kind, name, root, measured))
            else:
                message = f"{node.path} is not read, because {first} is the same artefact."
                yield problem(ProblemKind.GAP, home.source, node.path, message, "Open it by itself.")


def _without_sidecar(name: str) -> str:
    return next((name.removesuffix(suffix) for suffix in SIDECARS if name.endswith(suffix)), name)


def _add_bin_records(home: Home, owner: Owner) -> Iterator[Problem]:
    items = dict.fromkeys(item for area in owner.areas if (item := area.found.place.binned))
    home.binned = {item.node.path: item.record for item in items if not item.gone}
    home.files += {item.record_file.path: item.record_file for item in items if item.record_file}.values()
    for item in items:
        if item.record_file and item.record.original_path is None:
            yield item.record_file.damage(f"it does not say where {item.node.path} was, or when it was moved")


def _recorded_user(owner: Owner) -> str | None:
    users = {node.facts.user for area in owner.areas for _, node, _ in area.files if node.facts.user}
    return users.pop() if len(users) == 1 else None


def _is_migration_link(owner: Owner, area: AreaListing, name: str, node: FileNode) -> bool:
    """Moving from the XDG folders leaves links to the same names in the home's other folder of that name."""
    if node.kind is not FileKind.LINK or not (folder := area.found.area.folder_name):
        return False
    if not f"/{node.target()}".replace("\\", "/").rstrip("/").endswith(f"/{folder}/{name}".rstrip("/")):
        return False
    return any(
        name in other.folders or any(name == file[0] for file in other.files)
        for other in owner.areas
        if other is not area and other.found.area is area.found.area
    )
