"""Lists the files of one found area."""

import re

from msgspec import Struct, field

from contrail.evidence.areas import FoundArea, NodePath
from contrail.evidence.bin_items import FormerFolder
from contrail.evidence.discovery import READ_RIGHTS
from contrail.evidence.disk import FileKind, cause
from contrail.evidence.rules import FileRule
from contrail.evidence.tree import MAX_DEPTH, Absence, FileNode, below
from contrail.model.progress import Progress

FOLDER_LEVELS = 3
_UNKNOWN = Absence(
    "lies in a folder of Copilot's, but is of no kind that Contrail knows, and was not read",
    "Examine it by other means.",
)
_NO_CONTENT = re.compile(r"(?is).*\.(?:lck|lock)|\.ds_store|desktop\.ini|thumbs\.db")


class AreaListing(Struct):
    """What an area holds, each thing under its name in the area."""

    found: FoundArea
    files: list[tuple[str, FileNode, tuple[int, int]]] = field(default_factory=list)
    """With size and time, as `FileNode.measure` gives them."""
    folders: dict[str, str] = field(default_factory=dict)
    absent: list[tuple[str, FileNode]] = field(default_factory=list)
    unknown: list[FileNode] = field(default_factory=list)
    """Files and folders of an exclusive area that no client declares."""

    def add(self, name: str, node: FileNode) -> None:
        if node.kind is not FileKind.FILE:
            self.absent.append((name, node))
            return
        try:
            self.files.append((name, node, node.measure()))
        except OSError as error:
            self.unreadable(name, node, error)

    def unreadable(self, name: str, node: FileNode, error: OSError) -> None:
        node.absence = node.absence or Absence(f"cannot be read ({cause(error)})", READ_RIGHTS)
        self.absent.append((name, node))

    def pass_over(self, node: FileNode) -> None:
        is_whole = self.found.area.exclusive and not self.found.name
        if is_whole and not _NO_CONTENT.fullmatch(node.name) and not _is_empty_folder(node):
            node.absence = node.absence or _UNKNOWN
            self.unknown.append(node)

    @property
    def is_artefact(self) -> bool:
        is_used, files = self.found.area.is_used, [name for name, *_ in self.files]
        return bool(self.absent or self.unknown) or (is_used(files, list(self.folders)) if is_used else bool(files))


def list_area(found: FoundArea, progress: Progress) -> AreaListing:
    result = AreaListing(found)
    if found.place.node.kind is not FileKind.FOLDER:
        result.add(found.name, found.place.node)
        return result
    if found.name.count("/") < FOLDER_LEVELS and not isinstance(found.place.node, FormerFolder):
        result.folders[found.name] = found.place.node.path
    step, seen = f"Listing {found.place.node.path or found.place.node.name}", 0
    pending: list[tuple[FileNode, str, FileRule]] = [(found.place.node, found.name, found.rule)]
    while pending:
        folder, prefix, rule = pending.pop()
        for name, node in _named_children(result, folder, prefix, rule):
            if (seen := seen + 1) % 256 == 1:
                progress(step, len(result.files), 0)
            if node.kind is not FileKind.FOLDER:
                if rule.takes(node.name) if node.kind is FileKind.FILE else _would_take(rule, node.name):
                    result.add(name, node)
                elif node.kind is FileKind.FILE:
                    result.pass_over(node)
                continue
            if name.count("/") < FOLDER_LEVELS and not found.area.shared and not isinstance(node, FormerFolder):
                result.folders[name] = node.path
            if inner := rule.inside(node.name):
                pending.append((node, name, inner))
            elif not rule.leaves_out(node.name):
                result.pass_over(node)
    return result


def _is_empty_folder(node: FileNode) -> bool:
    try:
        return node.kind is FileKind.FOLDER and not node.children()
    except OSError:
        return False


def _would_take(rule: FileRule, name: str) -> bool:
    """A link or a skipped path may stand for a file or for a folder."""
    return rule.inside(name) is not None or (rule.takes(name) and not rule.leaves_out(name))


def _named_children(result: AreaListing, folder: FileNode, prefix: str, rule: FileRule) -> list[tuple[str, FileNode]]:
    if prefix.count("/") >= MAX_DEPTH:
        folder.absence = Absence(f"lies more than {MAX_DEPTH} folders deep")
        result.absent.append((prefix, folder))
        return []
    try:
        children = NodePath(folder, (), result.found.place.collection).children()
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
