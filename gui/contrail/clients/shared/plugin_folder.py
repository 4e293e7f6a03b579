"""`github-copilot`, the folder that Copilot's editor plugins share. Each client that reads it lists `AREA`."""

import re

from contrail.clients.shared.areas import Area
from contrail.clients.shared.lone_files import has_table
from contrail.evidence.areas import APP_FOLDERS, AreaSpec, FileMatch, FolderMatch, LoneFile, NodePath
from contrail.evidence.collectors.collection import Names
from contrail.evidence.rules import FileRule, with_sidecars

_NAME = "github-copilot"
_FILES = ("apps.json", "hosts.json", "versions.json", *with_sidecars("auth.db"))
_APP_FOLDER = re.compile(rf"/{APP_FOLDERS}$")

_CHAT_FOLDERS = ("chat-agent-sessions", "chat-edit-sessions", "chat-sessions", "bg-agent-sessions")
"""Below the folder of a JetBrains IDE. Each has a folder for each project."""
_PROJECT = FileRule(["*.db", "*-nitrite.db*", "*.xd"])
_IN_AN_IDE = dict.fromkeys(_CHAT_FOLDERS, FileRule(folders={"*": _PROJECT}))
_IDE = FileRule(folders=_IN_AN_IDE)
_XCODE = FileRule(folders={"*": FileRule(folders={"conversations": FileRule(["*.db*"])})})
_SETTINGS = FileRule(["*.json", "*.md"], _IN_AN_IDE)
_RULE = FileRule(
    [*_FILES, "oauth.json", *with_sidecars("copilot-intellij.db")], {"xcode": _XCODE, "intellij": _SETTINGS, "*": _IDE}
)


def _is_own(place: NodePath, top: NodePath) -> bool:
    """Projects and documentation have folders of this name too."""
    if _APP_FOLDER.search("/" + "/".join(place.parts[-5:-1]).lower()):
        return True
    return any(
        name in _FILES or name == "xcode" or not place.child(node).peek().keys().isdisjoint(_CHAT_FOLDERS)
        for name, node in place.peek().items()
    )


def _by_content(place: NodePath, names: Names) -> FolderMatch | None:
    """A project's JetBrains store, wherever it was copied to."""
    for name in ("copilot-agent-sessions-nitrite.db", "copilot-edit-sessions-nitrite.db", "copilot-chat-nitrite.db"):
        if name in names:
            return FolderMatch(FileRule(["*-nitrite.db*"]), "/".join(place.parts[-3:]))
    return None


def _lone_file(file: LoneFile) -> FileMatch | None:
    if has_table(file, rb"oauth_tokens\b[^;]{0,800}?token_ciphertext"):
        return FileMatch("auth.db")
    if has_table(file, rb"Turn\b[^;]{0,400}?conversationID"):
        return FileMatch(f"xcode/unknown/conversations/{file.name}")
    if file.name.lower() in ("apps.json", "hosts.json") and '"oauth_token"' in file.text:
        return FileMatch(file.name.lower())
    if file.text.startswith("H:2,") and (
        file.chosen or "nitrite" in file.name.lower() or "github.copilot." in file.text
    ):
        return FileMatch(file.name if "-nitrite.db" in file.name.lower() else f"{file.name}-nitrite.db")
    return None


AREA = AreaSpec(
    name=Area.PLUGINS,
    rule=_RULE,
    looked_for=_NAME,
    places=(
        "~/AppData/Local/github-copilot",
        "~/AppData/Roaming/github-copilot",
        "~/.config/github-copilot",
        "~/.var/app/*/config/github-copilot",
    ),
    usual_place=f"{APP_FOLDERS}/{_NAME}",
    folder_name=_NAME,
    confirm=_is_own,
    by_content=_by_content,
    lone_file=_lone_file,
)
