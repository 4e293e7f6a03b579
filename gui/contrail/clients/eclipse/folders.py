"""The plugin's folder in `<workspace>/.metadata/.plugins`. A workspace can be anywhere, on any system."""

import re

from contrail.clients.shared.lone_files import is_json
from contrail.clients.shared.reader import TranscriptPlace
from contrail.evidence.areas import AreaSpec, FileMatch, FolderMatch, LoneFile, NodePath
from contrail.evidence.collectors.collection import Names
from contrail.evidence.files import EvidenceFile
from contrail.evidence.rules import FileRule
from contrail.model.client import StoreSpec

NAME, CHAT, CHAT_LIST = "Eclipse", "Eclipse chat", "Eclipse chat list"
STORES = (
    StoreSpec(CHAT, "The chat’s own file", primary=True, authority=0),
    StoreSpec(CHAT_LIST, "The workspace’s list of chats", authority=1),
)
CARVED_CHAT = "Carved Eclipse chat"
CARVED_STORE = StoreSpec(CARVED_CHAT, "The chat’s file, as carved from the disk", carved_from=(CHAT,))
INDEX = "conversation_index.xml"
_PLUGIN = "com.microsoft.copilot.eclipse.core"
_ACCOUNT = FileRule(["*.json", INDEX])
_WORKSPACE = re.compile(r"([^/]+)/\.metadata/\.plugins/[^/]+$", re.IGNORECASE)
_CHAT = re.compile(r'\s*\{\s*"conversationId"\s*:.{0,4000}?"turns"\s*:\s*\[', re.DOTALL)


def _by_content(place: NodePath, names: Names) -> FolderMatch | None:
    return FolderMatch(_ACCOUNT, f"conversations/{place.parts[-1]}") if INDEX in names else None


def _lone_file(file: LoneFile) -> FileMatch | None:
    if is_json(file) and _CHAT.match(file.text):
        return FileMatch(f"conversations/unknown/{file.name.removesuffix('.json')}.json")
    return None


def workspace_of(file: EvidenceFile) -> str | None:
    """Only its name: the path in the evidence need not be the one that it had."""
    return match[1] if (match := _WORKSPACE.search(file.root)) else None


AREA = AreaSpec(
    name="eclipse",
    rule=FileRule(folders={"conversations": FileRule(folders={"*": _ACCOUNT})}),
    looked_for="Eclipse workspaces",
    places=(f"**/.metadata/.plugins/{_PLUGIN}",),
    found_in="Eclipse workspaces",
    folder_name=_PLUGIN,
    by_content=_by_content,
    lone_file=_lone_file,
    exclusive=True,
)
TRANSCRIPTS = TranscriptPlace(
    area=AREA.name, folder="conversations/[^/]+", parents="|conversations", file=r"conversations/[^/]+/(.+)\.json"
)
