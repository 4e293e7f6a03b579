"""The `User` folder of VS Code or a fork."""

import re
from collections.abc import Sequence

from contrail.clients.shared.areas import Area
from contrail.clients.shared.lone_files import has_table, is_json, is_named, stem
from contrail.clients.shared.reader import TranscriptPlace
from contrail.evidence.areas import APP_FOLDERS, AreaSpec, FileMatch, FolderMatch, LoneFile, NodePath
from contrail.evidence.collectors.collection import Names
from contrail.evidence.rules import ALL, FileRule, with_sidecars
from contrail.model.values import UUID

DATA_FOLDERS = (
    *("~/AppData/Roaming/*", "~/Library/Application Support/*", "~/.config/*", "~/.var/app/*/config/*"),
    *("~/.local/share/*", "~/.*-server*/data"),
)
"""Those that hold `User`: on the three systems, in a Flatpak, in code-server and on a remote host."""
_STATE = [*with_sidecars("state.vscdb"), "state.vscdb.backup"]
WORKSPACE = FileRule(
    ["workspace.json", "meta.json", *_STATE],
    {
        "chatSessions": ALL,
        "chatEditingSessions": ALL,
        "GitHub.copilot-chat": FileRule(
            folders={"transcripts": ALL, "debug-logs": ALL, "memory-tool": ALL, "chat-session-resources": ALL}
        ),
    },
)
_GLOBAL = FileRule(
    _STATE,
    {
        "emptyWindowChatSessions": ALL,
        "transferredChatSessions": ALL,
        "github.copilot-chat": FileRule(
            [*with_sidecars("session-store.db"), *with_sidecars("agent-traces.db"), "cloudSessions.json"],
            {"memory-tool": ALL},
        ),
    },
)
_PROMPTS = FileRule(["*.md"], deep=True)
_VSCODE = FileRule(
    folders={
        "workspaceStorage": FileRule(folders={"*": WORKSPACE}),
        "globalStorage": _GLOBAL,
        "History": FileRule(folders={"*": FileRule(["*"])}),
        "prompts": _PROMPTS,
        "profiles": FileRule(folders={"*": FileRule(folders={"globalStorage": _GLOBAL, "prompts": _PROMPTS})}),
    }
)
_MUTATION = re.compile(r'^\s*\{\s*"kind"\s*:\s*[0-3]\s*,\s*"[kv]"', re.MULTILINE)
_CHAT = re.compile(r'"requests"\s*:\s*\[\s*\{\s*"(?:requestId|message)"')
_USERNAME, _REQUESTS = re.compile(r'"(?:responder|requester)Username"\s*:'), re.compile(r'"requests"\s*:')
_SECOND_COPY = re.compile(r'\A[^\n]{0,2000}"vscodeVersion"\s*:[^\n]{0,2000}"(?:startTime|parentId)"')


def _by_content(place: NodePath, names: Names) -> FolderMatch | None:
    if "workspacestorage" in names or "globalstorage" in names:
        return FolderMatch(_VSCODE)
    if "chatsessions" in names or "chateditingsessions" in names:
        return FolderMatch(WORKSPACE, f"workspaceStorage/{place.parts[-1]}")
    return None


def _lone_file(file: LoneFile) -> FileMatch | None:
    if is_named(file, "state.vscdb") or has_table(file, b"ItemTable"):
        return FileMatch("globalStorage/state.vscdb")
    if is_json(file) and _SECOND_COPY.search(file.text):
        return FileMatch(f"workspaceStorage/unknown/GitHub.copilot-chat/transcripts/{stem(file)}.jsonl")
    if is_json(file) and _MUTATION.search(file.text):
        return FileMatch(f"globalStorage/emptyWindowChatSessions/{stem(file)}.jsonl")
    if is_json(file) and (_CHAT.search(file.text) or (_USERNAME.search(file.text) and _REQUESTS.search(file.text))):
        return FileMatch(f"globalStorage/emptyWindowChatSessions/{stem(file)}.json")
    return None


def _is_used(files: Sequence[str], folders: Sequence[str]) -> bool:
    """Every VS Code folder has files that name its workspaces, and local history. They say nothing of chats."""
    return any(
        not name.endswith(("/workspace.json", "/meta.json")) and not name.startswith("History/") for name in files
    )


AREA = AreaSpec(
    name=Area.VSCODE,
    rule=_VSCODE,
    looked_for="VS Code's chat storage",
    places=tuple(f"{folder}/User" for folder in DATA_FOLDERS),
    usual_place=rf"{APP_FOLDERS}/[^/]+/user|\.[^/]+-server[^/]*/data/user",
    by_content=_by_content,
    parts=("workspacestorage", "globalstorage"),
    part_depth=3,
    lone_file=_lone_file,
    in_stream={"user": _VSCODE},
    is_used=_is_used,
)
TRANSCRIPTS = TranscriptPlace(
    area=Area.VSCODE,
    folder=".*[cC]hatSessions",
    parents="|globalStorage|workspaceStorage(/[^/]+)?",
    file=rf".*[cC]hatSessions/({UUID})(?:\.jsonl?)?",
)
