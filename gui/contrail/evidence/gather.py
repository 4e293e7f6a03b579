"""Lists the files of one found area."""

from msgspec import Struct, field

from contrail.evidence.disk import Kind, cause
from contrail.evidence.files import Area
from contrail.evidence.rules import Rule
from contrail.evidence.search import READ_RIGHTS, Found, Place
from contrail.evidence.tree import MAX_DEPTH, Absence, Node, below
from contrail.model.progress import Progress

FOLDER_LEVELS = 3


class Gathered(Struct):
    """What an area holds, each thing under its name in the area."""

    found: Found
    files: list[tuple[str, Node, tuple[int, int]]] = field(default_factory=list)
    """With size and time, as `Node.measure` gives them."""
    folders: dict[str, str] = field(default_factory=dict)
    absent: list[tuple[str, Node]] = field(default_factory=list)

    def add(self, name: str, node: Node) -> None:
        if node.kind is not Kind.FILE:
            self.absent.append((name, node))
            return
        try:
            self.files.append((name, node, node.measure()))
        except OSError as error:
            self.unreadable(name, node, error)

    def unreadable(self, name: str, node: Node, error: OSError) -> None:
        node.absence = node.absence or Absence(f"cannot be read ({cause(error)})", READ_RIGHTS)
        self.absent.append((name, node))

    @property
    def is_artefact(self) -> bool:
        """Every VS Code folder has `workspace.json` files, which say nothing of chats."""
        if self.found.area is Area.VSCODE:
            return bool(self.absent) or any(not name.endswith("/workspace.json") for name, *_ in self.files)
        return bool(self.files or self.absent or any(name.startswith("session-state/") for name in self.folders))


def gather(found: Found, progress: Progress) -> Gathered:
    result = Gathered(found)
    if found.place.node.kind is not Kind.FOLDER:
        result.add(found.name, found.place.node)
        return result
    if found.name.count("/") < FOLDER_LEVELS:
        result.folders[found.name] = found.place.node.path
    step, seen = f"Listing {found.place.node.path or found.place.node.name}", 0
    pending: list[tuple[Node, str, Rule]] = [(found.place.node, found.name, found.rule)]
    while pending:
        folder, prefix, rule = pending.pop()
        for name, node in _named_children(result, folder, prefix, rule):
            if (seen := seen + 1) % 256 == 1:
                progress(step, len(result.files), 0)
            if node.kind is not Kind.FOLDER:
                if rule.takes(node.name) if node.kind is Kind.FILE else _would_take(rule, node.name):
                    result.add(name, node)
                continue
            if name.count("/") < FOLDER_LEVELS and found.area is not Area.TEMP:
                result.folders[name] = node.path
            if inner := rule.inside(node.name):
                pending.append((node, name, inner))
    return result


def _would_take(rule: Rule, name: str) -> bool:
    """A link or a skipped path may stand for a file or for a folder."""
    return rule.inside(name) is not None or (rule.takes(name) and not rule.leaves_out(name))


def _named_children(result: Gathered, folder: Node, prefix: str, rule: Rule) -> list[tuple[str, Node]]:
    if prefix.count("/") >= MAX_DEPTH:
        folder.absence = Absence(f"lies more than {MAX_DEPTH} folders deep")
        result.absent.append((prefix, folder))
        return []
    try:
        children = Place(folder, (), result.found.place.collection).children()
    except OSError as error:
        result.unreadable(prefix, folder, error)
        return []
    taken = {node.name for node in children}
    named = []
    for node in children:
        name = rule.spelt(node.name)
        named.append((below(prefix, node.name if name in taken else name), node))
        taken.add(name)
    return named
