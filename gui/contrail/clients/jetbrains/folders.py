"""The plugin's part of `github-copilot`: a folder for each IDE, and one of settings."""

from contrail.clients.shared.areas import Area
from contrail.evidence.area_parts import AreaPart
from contrail.evidence.areas import FileMatch, FolderMatch, LoneFile, NodePath
from contrail.evidence.collectors.collection import Names
from contrail.evidence.rules import FileRule, with_sidecars

_CHAT_FOLDERS = ("chat-agent-sessions", "chat-edit-sessions", "chat-sessions", "bg-agent-sessions")
"""Below the folder of an IDE. Each has a folder for each project."""
_STORES = ("copilot-agent-sessions-nitrite.db", "copilot-edit-sessions-nitrite.db", "copilot-chat-nitrite.db")
_PROJECT = FileRule(["*.db", "*-nitrite.db*", "*.xd"], {"blobs": None})
"""`blobs` belongs to an Xodus store, which is reported once, by its `.xd` files."""
_IN_AN_IDE = dict.fromkeys(_CHAT_FOLDERS, FileRule(folders={"*": _PROJECT}))


def _has_an_ide(place: NodePath) -> bool:
    return any(not place.child(node).peek().keys().isdisjoint(_CHAT_FOLDERS) for node in place.peek().values())


def _by_content(place: NodePath, names: Names) -> FolderMatch | None:
    """A project's store, wherever it was copied to."""
    if any(name in names for name in _STORES):
        return FolderMatch(FileRule(["*-nitrite.db*"]), "/".join(place.parts[-3:]))
    return None


def _lone_file(file: LoneFile) -> FileMatch | None:
    name = file.name.lower()
    if file.text.startswith("H:2,") and (file.chosen or "nitrite" in name or "github.copilot." in file.text):
        return FileMatch(file.name if "-nitrite.db" in name else f"{file.name}-nitrite.db")
    return None


PART = AreaPart(
    area=Area.PLUGINS,
    rule=FileRule(
        with_sidecars("copilot-intellij.db"),
        {"intellij": FileRule(["*.json", "*.md"], _IN_AN_IDE), "*": FileRule(folders=_IN_AN_IDE)},
    ),
    confirm=_has_an_ide,
    by_content=_by_content,
    lone_file=_lone_file,
)
