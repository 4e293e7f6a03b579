"""An area is a kind of folder that holds artefacts. Clients declare theirs, and discovery is given the declarations."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct, field

from contrail.evidence.bin_items import BinItem, FormerFolder
from contrail.evidence.collectors.collection import Collection, Names, Parts
from contrail.evidence.disk import FileKind
from contrail.evidence.rules import FileRule
from contrail.evidence.tree import FileNode, below

HOME_FOLDERS = frozenset({"users", "home", "documents and settings"})
APP_FOLDERS = (
    r"(?:appdata/(?:roaming|local)|library/(?:application support|caches|webkit)|\.config|\.cache"
    r"|\.local/(?:share|state)|\.var/app/[^/]+/(?:config|data|cache))"
)
"""Where programs keep their folders below a home, on any system. For `AreaSpec.usual_place`."""
HOME, ANYWHERE = "~", "**"
"""How each of `AreaSpec.places` begins."""


_APPLE_DOUBLE = b"\x00\x05\x16\x07"


def has_mac_metadata_name(path: str) -> bool:
    return path.rpartition("/")[2].startswith("._") or "__MACOSX" in path.split("/")


def is_mac_metadata(node: FileNode) -> bool:
    """In a zip, a tar or a foreign file system, macOS keeps a file's attributes in `._name` (RFC 1740)."""
    if node.name == "__MACOSX":
        return True
    return node.name.startswith("._") and node.kind is FileKind.FILE and node.head(4) in (_APPLE_DOUBLE, b"")


class NodePath(Struct, frozen=True):
    """A node, with the original names that lead to it. They begin outside the source."""

    node: FileNode
    parts: Parts
    collection: Collection | None = None
    binned: BinItem | None = None
    """The item of a bin that it is, lies in or leads to. `parts` are then those of its former place."""
    former_path: str = ""

    @property
    def path(self) -> str:
        """Below the source: where it is or, if it is in a bin, was."""
        return self.former_path if self.binned else self.node.path

    def child(self, node: FileNode) -> "NodePath":
        parts = self.collection.place(self.parts, node) if self.collection else (*self.parts, node.name)
        former_path = below(self.former_path, node.name) if self.binned else ""
        return NodePath(node, parts, self.collection, self.binned, former_path)

    def children(self) -> list[FileNode]:
        children = [node for node in self.node.children() if not is_mac_metadata(node)]
        if self.collection and not isinstance(self.node, FormerFolder):
            self.collection.decode(children)
        return children

    def peek(self) -> dict[str, FileNode]:
        """The children by lower-case name; none if there is no reading them."""
        try:
            return {node.name.lower(): node for node in self.children()} if self.node.kind is FileKind.FOLDER else {}
        except OSError:
            return {}


class FolderMatch(Struct, frozen=True):
    """A folder that its content shows to be an area, or a part of one."""

    rule: FileRule
    name: str = ""
    """The name of the folder within its area."""
    clone: bool = False
    """It is a repository's `.git`, which can lie anywhere in a home."""


class LoneFile(Struct, frozen=True):
    """A file outside any folder that would say what it is."""

    name: str
    folder: str
    chosen: bool
    """The examiner opened this very file, so it gets the benefit of the doubt."""
    schema: bytes | None
    """If it is a SQLite file, its start and that of its write-ahead log."""
    text: str
    """Otherwise, its start."""


class FileMatch(Struct, frozen=True):
    name: str
    """The name that a lone file would have within its area."""
    sure: bool = True
    """If not, it counts only where no other area is sure of the file."""


class AreaSpec(Struct, frozen=True, kw_only=True):
    """A file's `name` is its path below such a folder. Folder names here are in lower case."""

    name: str
    rule: FileRule
    looked_for: str = ""
    """How the message that nothing was found names it."""
    usual_place: str = "(?!)"
    """A pattern for its path below a home."""
    places: tuple[str, ...] = ()
    """Where a collector is to look for it: globs such as `~/.config/*/User` or `**/.vs`."""
    found_in: str = ""
    """If it can be anywhere, what holds it, in the plural: for the advice in collectors' targets."""
    folder_name: str = ""
    """A folder of this name is the area, if `confirm` agrees."""
    confirm: Callable[[NodePath, NodePath], bool] | None = None
    """Given the folder and the top of the source."""
    holds_areas: bool = False
    """Other areas can lie in the subfolders that its rule leaves out."""
    by_content: Callable[[NodePath, Names], FolderMatch | None] | None = None
    parts: tuple[str, ...] = ()
    """Its subfolders that are known by name when one is opened by itself, or a folder `part_depth` below one is."""
    part_depth: int = 1
    lone_file: Callable[[LoneFile], FileMatch | None] | None = None
    in_stream: Mapping[str, FileRule] = field(default_factory=dict)
    """Further folder names whose files are copied out in the first pass over a tar archive."""
    is_used: Callable[[Sequence[str], Sequence[str]], bool] | None = None
    """Whether these files and folders show any use. By default, any file does."""
    session_files: tuple[str, ...] = ()
    """How names of files with sessions begin. A second folder with such files may be a copy, so is its own home."""
    exclusive: bool = False
    """Only Copilot keeps files there, so what its rule neither takes nor leaves out by name is a gap."""
    shared: bool = False
    """Other programs and other users keep files there too. Its rule finds it in any folder."""
    process_id: str = "(?!)"
    """A pattern whose group is a process id in a file's name. That ties a shared folder's files to a home."""

    def names(self, place: NodePath, top: NodePath) -> bool:
        return place.parts[-1].lower() == self.folder_name != "" and (not self.confirm or self.confirm(place, top))


class FoundArea(Struct, frozen=True):
    """An area's folder, or a part of one that lies alone."""

    area: AreaSpec
    place: NodePath
    rule: FileRule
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


def named_as_evidence(parts: Sequence[str], areas: Sequence[AreaSpec]) -> bool:
    """Whether a file's path alone puts it in an area: all that one pass over a stream has to go on."""
    folders = [name.lower() for name in parts[:-1]]
    for area in areas:
        for name, rule in ((area.folder_name, area.rule), *area.in_stream.items()):
            if name in folders and any(rule.reaches(parts[at + 1 :]) for at, one in enumerate(folders) if one == name):
                return True
    return any(area.shared and area.rule.takes(parts[-1]) for area in areas)
