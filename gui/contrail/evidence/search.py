"""Walks a source for the folders that hold artefacts. It knows them by name, or else by content."""

import re
from collections.abc import Iterator

from msgspec import Struct

from contrail.evidence import rules
from contrail.evidence.archives.sniff import inner_advice
from contrail.evidence.collectors import COLLECTORS
from contrail.evidence.collectors.collection import MAX_RECORD, Collection, Names, Parts
from contrail.evidence.disk import Kind, cause
from contrail.evidence.files import Area
from contrail.evidence.rules import RULES, Rule
from contrail.evidence.tree import MAX_DEPTH, Absence, Node
from contrail.model.progress import Progress

HOME_FOLDERS = frozenset({"users", "home", "documents and settings"})
_FIRST = HOME_FOLDERS | {"root", "var", "tmp"}
_NEVER = frozenset({"node_modules", "winsxs"})
_ROUTINE_LINKS = frozenset({"all users", "default user"})
_SESSION_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_COPILOT_ONLY = frozenset(
    {"history-session-state", "command-history-state.json", "data.db.open-lock", "repo-metadata-cache.db"}
)
_WORKSPACE_ONLY = frozenset({"chatsessions", "chateditingsessions"})
READ_RIGHTS = "Run Contrail with the right to read it, or collect it again."


class Place(Struct, frozen=True):
    """A node, with the original names that lead to it. They begin outside the source."""

    node: Node
    parts: Parts
    collection: Collection | None = None

    def child(self, node: Node) -> "Place":
        parts = self.collection.place(self.parts, node) if self.collection else (*self.parts, node.name)
        return Place(node, parts, self.collection)

    def children(self) -> list[Node]:
        children = self.node.children()
        if self.collection:
            self.collection.decode(children)
        return children

    def peek(self) -> dict[str, Node]:
        """The children by lower-case name; none if there is no reading them."""
        try:
            return {node.name.lower(): node for node in self.children()} if self.node.kind is Kind.FOLDER else {}
        except OSError:
            return {}


class Found(Struct, frozen=True):
    """An area's folder, or a part of one that lies alone."""

    area: Area
    place: Place
    rule: Rule
    name: str = ""
    """The name of the place within its area."""
    clone: bool = False

    @property
    def root(self) -> Parts:
        """The parts of the area's own folder, or of what stands in for it."""
        parts = self.place.parts
        if self.clone:
            return parts[:-1]
        inside = self.name.lower().split("/") if self.name else []
        if [part.lower() for part in parts[len(parts) - len(inside) :]] == inside:
            return parts[: len(parts) - len(inside)]
        return parts[:-1]


class Search:
    def __init__(self, source: int, progress: Progress) -> None:
        self.source, self.progress = source, progress
        self.found: list[Found] = []
        self.collections: list[Collection] = []
        self.unsearched: list[Node] = []
        """Folders outside any area that could not be entered."""
        self.untried: list[Node] = []
        """Loose files past the limit."""
        self.containers: list[tuple[str, str]] = []
        """Archives and images near the top of the source: the path of each, and what to do with it."""

    def run(self, top: Place) -> None:
        """Depth first, the usual places of homes before the rest."""
        pending, done = [top], 0
        while pending:
            place = pending.pop()
            if done % 32 == 0:
                self.progress(f"Looking for homes in {place.node.path or place.node.name}", done, 0)
            done += 1
            inner = sorted(self._visit(place, top), key=lambda one: (one.node.name.lower() not in _FIRST, one.parts))
            pending += reversed(inner)

    def _visit(self, place: Place, top: Place) -> Iterator[Place]:
        """Note what this folder is, and give the folders below it that are still to be searched."""
        area = _named(place, top)
        if area and area is not Area.APP_DATA:
            if area is not Area.COPILOT or _is_used(place, top):
                self.found.append(Found(area, place, RULES[area]))
                return
            area = None
        if len(place.parts) - len(top.parts) > MAX_DEPTH:
            self._give_up(place, Absence(f"lies more than {MAX_DEPTH} folders deep", "Open it by itself."))
            return
        try:
            place, children = self._enter(place)
        except OSError as error:
            self._give_up(place, Absence(f"cannot be read ({cause(error)})", READ_RIGHTS))
            return
        names = {node.name.lower(): node for node in children}
        found = Found(area, place, RULES[area]) if area else _by_content(place, names, place.node is top.node)
        if found:
            self.found.append(found)
        if any("-copilot-tool-output-" in name for name in names) and not (found and found.rule is rules.SESSION):
            self.found.append(Found(Area.TEMP, place, RULES[Area.TEMP]))
        for node in children:
            if node.kind is Kind.FILE:
                if len(place.parts) - len(top.parts) < 2 and (advice := inner_advice(node.name)):
                    self.containers.append((node.path, advice))
            elif not (found and found.rule.inside(node.name)):
                yield from self._consider(place.child(node), names)

    def _enter(self, place: Place) -> tuple[Place, list[Node]]:
        """List a folder; if it is a collection, read the records first, as they add what was skipped."""
        children = place.children()
        if place.collection:
            return place, children
        names = {node.name.lower(): node for node in children}
        collector = next((collector for collector in COLLECTORS if collector.recognises(names)), None)
        if collector is None:
            return place, children
        collection = collector(place.node, self.source, self.progress)
        collection.read({name.lower(): node for name, node in place.node.hold().items()})
        self.collections.append(collection)
        place = Place(place.node, place.parts, collection)
        return place, place.children()

    def _consider(self, place: Place, siblings: Names) -> Iterator[Place]:
        name = place.node.name.lower()
        if place.node.kind is not Kind.FOLDER:
            if area := rules.NAMED.get(name):
                self.found.append(Found(area, place, RULES[area]))
            elif place.parts[-2].lower() in HOME_FOLDERS and name not in _ROUTINE_LINKS:
                self.unsearched.append(place.node)
        elif name == ".git":
            if _has_checkpoints(place):
                self.found.append(Found(Area.COPILOT, place, rules.GIT, f"repos/{place.parts[-2]}/.git", clone=True))
        elif name not in _NEVER and not (name in ("proc", "sys", "dev") and "etc" in siblings and "usr" in siblings):
            yield place

    def _give_up(self, place: Place, absence: Absence) -> None:
        place.node.absence = absence
        self.unsearched.append(place.node)


def _named(place: Place, top: Place) -> Area | None:
    name = place.parts[-1].lower()
    if name == "ebwebview":  # Other programs have one too.
        return Area.WEBVIEW if place.node is top.node or place.parts[-2].lower() == rules.APP else None
    return rules.NAMED.get(name)


def _is_used(place: Place, top: Place) -> bool:
    """A project can have a `.copilot` folder of its own, with none of the program's files."""
    if len(place.parts) - len(top.parts) <= 1 or place.parts[-3].lower() in HOME_FOLDERS:
        return True
    names = place.peek()
    return not names or any(name in rules.COPILOT_NAMES or name.startswith("data.db") for name in names)


def _by_content(place: Place, names: Names, is_top: bool) -> Found | None:
    name = place.parts[-1]
    if "workspacestorage" in names or "globalstorage" in names:
        return Found(Area.VSCODE, place, RULES[Area.VSCODE])
    if not _WORKSPACE_ONLY.isdisjoint(names):
        return Found(Area.VSCODE, place, rules.WORKSPACE, f"workspaceStorage/{name}")
    if "mcp-tools" in names and name.lower() == "copilot":
        return Found(Area.CLI_CACHE, place, RULES[Area.CLI_CACHE])
    if _is_copilot_home(place, names):
        return Found(Area.COPILOT, place, rules.MOVED_COPILOT)
    if is_top and (found := _part_of_area(place)):
        return found
    marks = ("events.jsonl" in names) + ("workspace.yaml" in names)
    if marks == 2 or (marks and _SESSION_ID.fullmatch(name)):
        return Found(Area.COPILOT, place, rules.SESSION, f"session-state/{name}")
    return None


def _part_of_area(place: Place) -> Found | None:
    """A source that is itself a folder inside an area, such as `session-state` or `workspaceStorage`."""
    lowered = [part.lower() for part in place.parts]
    for area, anchors in (
        (Area.COPILOT, ("session-state", "history-session-state")),
        (Area.VSCODE, ("workspacestorage", "globalstorage")),
        (Area.APP_DATA, ("localstorage",)),
    ):
        for at in range(max(len(lowered) - (2 if area is Area.COPILOT else 4), 0), len(lowered)):
            if lowered[at] not in anchors:
                continue
            rule, spelt = RULES[area], []
            for part in place.parts[at:]:
                if (inner := rule.inside(part)) is None:
                    return None
                spelt.append(rule.spelt(part))
                rule = inner
            return Found(area, place, rule, "/".join(spelt))
    return None


def _is_copilot_home(place: Place, names: Names) -> bool:
    if not _COPILOT_ONLY.isdisjoint(names):
        return True
    if "session-store.db" in names and place.parts[-1].lower() != "github.copilot-chat":
        return True
    if "session-state" not in names:
        return False
    sessions = place.child(names["session-state"])
    return any(
        _SESSION_ID.match(name) or name.endswith(".jsonl") or "events.jsonl" in sessions.child(node).peek()
        for name, node in sessions.peek().items()
    )


def _has_checkpoints(git: Place) -> bool:
    names = inner = git.peek()
    for name in ("refs", "copilot"):
        inner = git.child(inner[name]).peek() if name in inner else {}
    if "checkpoints" in inner:
        return True
    packed = names.get("packed-refs")
    return packed is not None and packed.kind is Kind.FILE and b" refs/copilot/checkpoints/" in packed.head(MAX_RECORD)
