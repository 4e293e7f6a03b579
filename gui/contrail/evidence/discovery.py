"""Walks a source for the folders that hold artefacts. It knows them by name, or else by content."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from contrail.evidence.archives.archive import Member
from contrail.evidence.archives.sniff import inner_advice
from contrail.evidence.areas import HOME_FOLDERS, AreaSpec, FoundArea, NodePath, is_mac_metadata, named_as_evidence
from contrail.evidence.bin_items import BinItem
from contrail.evidence.bins import MAY_BE_A_CHAT, BinFolder, is_named_as_bin
from contrail.evidence.collectors import COLLECTORS
from contrail.evidence.collectors.collection import Collection, Names
from contrail.evidence.disk import FileKind, cause
from contrail.evidence.other_agents import other_agent
from contrail.evidence.single_file import found_alone
from contrail.evidence.tree import MAX_DEPTH, Absence, FileNode
from contrail.model.progress import Progress

_FIRST = HOME_FOLDERS | {"root", "var", "tmp"}
_NEVER = frozenset({"node_modules", "winsxs"})
_ROUTINE_LINKS = frozenset({"all users", "default user"})
_WSL_DISK = "ext4.vhdx"
_PACKED_DISK = re.compile(r"[^/]+\.vhdx?", re.IGNORECASE)
READ_RIGHTS = "Run Contrail with the right to read it, or collect it again."


class Discovery:
    def __init__(
        self, source: int, areas: Sequence[AreaSpec], progress: Progress, recorded: Iterable[str] = ()
    ) -> None:
        self.source, self.areas, self.progress = source, areas, progress
        self.recorded = recorded
        """The paths of the files that the source had before."""
        self.lost = False
        """Whether any of those has gone."""
        self.found: list[FoundArea] = []
        self.collections: list[Collection] = []
        self.unsearched: list[FileNode] = []
        """Folders outside any area that could not be entered, or are another agent's."""
        self.untried: list[FileNode] = []
        """Loose files past the limit."""
        self.containers: list[tuple[str, str]] = []
        """Archives and images near the top of the source: the path of each, and what to do with it."""
        self.disks: list[NodePath] = []
        """Disk images that are part of the evidence around them: WSL's, and the one that a collector packs."""
        self.open_disk: Callable[[FileNode], FileNode] | None = None
        """Gives a folder of an image's volumes. Without it, none is opened."""

    def is_evidence(self, parts: Sequence[str]) -> bool:
        return named_as_evidence(parts, self.areas)

    def run(self, top: NodePath) -> None:
        """Depth first, the usual places of homes before the rest."""
        pending, done = [top], 0
        while pending:
            place = pending.pop()
            if done % 32 == 0:
                self.progress(f"Looking for homes in {place.node.path or place.node.name}", done, 0)
            done += 1
            inner = sorted(self._visit(place, top), key=lambda one: (one.node.name.lower() not in _FIRST, one.parts))
            pending += reversed(inner)

    def run_in_disks(self) -> None:
        for place in self.disks if self.open_disk else ():  # It grows as they are searched.
            try:
                assert self.open_disk
                self.run(NodePath(self.open_disk(place.node), place.parts))
            except OSError as error:
                advice = "Open it by itself, with any other parts of it in its folder."
                self._give_up(place, Absence(f"is a disk image that cannot be opened: {cause(error)}", advice))

    def _visit(self, place: NodePath, top: NodePath) -> Iterator[NodePath]:
        """Note what this folder is, and give the folders below it that are still to be searched."""
        area = self._named(place, top)
        if area and not area.holds_areas:
            self.found.append(FoundArea(area, place, area.rule))
            return
        if len(place.parts) - len(top.parts) > MAX_DEPTH:
            self._give_up(place, Absence(f"lies more than {MAX_DEPTH} folders deep", "Open it by itself."))
            return
        try:
            place, children = self._enter(place)
        except OSError as error:
            self._give_up(place, place.node.absence or Absence(f"cannot be read ({cause(error)})", READ_RIGHTS))
            return
        names = {node.name.lower(): node for node in children}
        if names and is_named_as_bin(place.parts):
            bin_ = BinFolder(place.parts, len(top.parts), names, self.source)
            names = {name: node for name, node in names.items() if name not in bin_.taken}
            children = [node for node in children if node.name.lower() not in bin_.taken]
            yield from self._in_bin(place, bin_)
        found = FoundArea(area, place, area.rule) if area else self._by_content(place, names, top)
        if found:
            self.found.append(found)
        if place.node.name.lower() == ".git":
            return
        for shared in (area for area in self.areas if area.shared):
            if any(shared.rule.takes(name) and not (found and found.rule.takes(name)) for name in names):
                self.found.append(FoundArea(shared, place, shared.rule))
        for node in children:
            if node.kind is FileKind.FILE:
                if node.name.lower() == _WSL_DISK or (isinstance(node, Member) and _PACKED_DISK.fullmatch(node.path)):
                    self.disks.append(place.child(node))
                elif len(place.parts) - len(top.parts) < 2 and (advice := inner_advice(node.name)):
                    self.containers.append((node.path, advice))
            elif not (found and found.rule.inside(node.name)):
                yield from self._consider(place.child(node), names, top)

    def _in_bin(self, place: NodePath, bin_: BinFolder) -> Iterator[NodePath]:
        """Where to search for each item. A file that no record names can be known only by its content."""
        try:
            for done, item in enumerate(bin_.items):
                self.progress(f"Looking in {place.node.path or place.node.name}", done, 0)
                start, node = _former_place(place, item), item.node
                unnamed = item.record.original_path is None and MAY_BE_A_CHAT.search(node.name)
                if (
                    unnamed
                    and node.kind is FileKind.FILE
                    and (lone := found_alone(start, node, {}, self.areas, chosen=False))
                ):
                    self.found += lone
                else:
                    yield start
        except OSError as error:
            self._give_up(place, Absence(f"cannot be read ({cause(error)})", READ_RIGHTS))

    def _enter(self, place: NodePath) -> tuple[NodePath, list[FileNode]]:
        """List a folder; if it is a collection, read the records first, as they add what was skipped."""
        children = place.children()
        if place.collection:
            return place, children
        names = {node.name.lower(): node for node in children}
        collector = next((collector for collector in COLLECTORS if collector.recognises(names)), None)
        if collector is None:
            return place, children
        collection = collector(place.node, self.source, self.progress, self.is_evidence)
        collection.read({name.lower(): node for name, node in place.node.hold().items() if not is_mac_metadata(node)})
        self.collections.append(collection)
        place = NodePath(place.node, place.parts, collection)
        return place, place.children()

    def _consider(self, place: NodePath, siblings: Names, top: NodePath) -> Iterator[NodePath]:
        name = place.node.name.lower()
        if place.node.kind is not FileKind.FOLDER:
            if area := self._named(place, top):
                self.found.append(FoundArea(area, place, area.rule))
            elif place.parts[-2].lower() in HOME_FOLDERS and name not in _ROUTINE_LINKS:
                self.unsearched.append(place.node)
        elif absence := other_agent(place, siblings, top):
            self._give_up(place, absence)
        elif name not in _NEVER and not (name in ("proc", "sys", "dev") and "etc" in siblings and "usr" in siblings):
            yield place

    def _give_up(self, place: NodePath, absence: Absence) -> None:
        place.node.absence = absence
        self.unsearched.append(place.node)

    def _named(self, place: NodePath, top: NodePath) -> AreaSpec | None:
        return next((area for area in self.areas if area.names(place, top)), None)

    def _by_content(self, place: NodePath, names: Names, top: NodePath) -> FoundArea | None:
        for area in self.areas:
            if area.by_content and (match := area.by_content(place, names)):
                return FoundArea(area, place, match.rule, match.name, match.clone)
        parts = (_part_of(area, place) for area in self.areas if place.node is top.node)
        return next(filter(None, parts), None)


def _former_place(bin_: NodePath, item: BinItem) -> NodePath:
    path = "/".join(bin_.path.split("/")[: -item.above or None])
    return NodePath(item.in_former_place(), bin_.parts[: -item.above or None], bin_.collection, item, path)


def _part_of(area: AreaSpec, place: NodePath) -> FoundArea | None:
    """A source that is itself a folder inside an area."""
    for at in range(max(len(place.parts) - 1 - area.part_depth, 0), len(place.parts)):
        if place.parts[at].lower() in area.parts:
            rule, spelt = area.rule, []
            for part in place.parts[at:]:
                if (inner := rule.inside(part)) is None:
                    return None
                spelt.append(rule.spelt(part))
                rule = inner
            return FoundArea(area, place, rule, "/".join(spelt))
    return None
