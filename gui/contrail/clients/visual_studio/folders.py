"""Where Visual Studio keeps Copilot's files: a solution's `.vs` folder, which can be anywhere, and two in a home."""

import re
from uuid import UUID

from contrail.clients.shared.reader import TranscriptPlace
from contrail.evidence.areas import AreaSpec, FileMatch, FolderMatch, LoneFile, NodePath
from contrail.evidence.collectors.collection import Names
from contrail.evidence.rules import ALL, FileRule

CHATS, PROFILE, LOGS = "visual-studio", "visual-studio-profile", "visual-studio-logs"
"""The areas' names."""
CHAT_FILE = r"(?i)(?:[^/]+/)?copilot-chat/[^/]+/sessions/([^/]+)"
TRACE_FILE = r"(?i)(?:.*/)?[^/]*traces[^/]*\.jsonl|traces/[^/]+\.jsonl"

_CHAT_FOLDER, _SNAPSHOTS = "copilot-chat", "CopilotSnapshots"
_OF_CHATS = FileRule(folders={_CHAT_FOLDER: ALL})
_SOLUTION = FileRule(folders={_SNAPSHOTS: ALL, _CHAT_FOLDER: ALL, "*": _OF_CHATS})
_HASH = re.compile("[0-9a-f]{8}")
_OF_SNAPSHOTS = re.compile(f"(?i){_SNAPSHOTS}/([0-9a-f]{{32}})/")
_CHAT = re.compile(r"\x01.{0,3000}TimeCreated.{0,3000}(?:IsThread|ConversationMode|Responders)", re.DOTALL)
_TRACE = re.compile(r'\s*\{\s*"resourceSpans".{0,2000}"vs-copilot"', re.DOTALL)


def snapshot_session(name: str) -> str | None:
    """A chat's snapshots lie in a folder that is named by the bytes of its id, in .NET's order."""
    match = _OF_SNAPSHOTS.match(name)
    return str(UUID(bytes_le=bytes.fromhex(match[1]))) if match else None


def _by_content(place: NodePath, names: Names) -> FolderMatch | None:
    """A part of a `.vs` folder that was renamed, or copied by itself."""
    name = place.parts[-1].lower()
    if name == _SNAPSHOTS.lower():
        return FolderMatch(ALL, _SNAPSHOTS)
    if name == _CHAT_FOLDER and any(map(_HASH.fullmatch, names)):
        return FolderMatch(ALL, "/".join((*place.parts[-2:-1], _CHAT_FOLDER)))
    return None


def _lone_chat(file: LoneFile) -> FileMatch | None:
    return FileMatch(f"{_CHAT_FOLDER}/unknown/sessions/{file.name}") if _CHAT.match(file.text) else None


def _lone_trace(file: LoneFile) -> FileMatch | None:
    return FileMatch(f"traces/{file.name.removesuffix('.jsonl')}.jsonl") if _TRACE.match(file.text) else None


AREAS = (
    AreaSpec(
        name=CHATS,
        rule=_SOLUTION,
        looked_for="a solution's .vs",
        folder_name=".vs",
        places=("**/.vs",),
        found_in="solutions",
        by_content=_by_content,
        parts=(_CHAT_FOLDER, _SNAPSHOTS.lower()),
        part_depth=2,
        lone_file=_lone_chat,
        in_stream={_CHAT_FOLDER: FileRule(folders={"*": FileRule(folders={"sessions": ALL})}), _SNAPSHOTS.lower(): ALL},
    ),
    AreaSpec(
        name=PROFILE,
        rule=_OF_CHATS,
        usual_place="appdata/local/microsoft/visualstudio/[^/]+/vsgithubcopilot",
        folder_name="vsgithubcopilot",
        places=("~/AppData/Local/Microsoft/VisualStudio/*/VSGitHubCopilot",),
    ),
    AreaSpec(
        name=LOGS,
        rule=ALL,
        usual_place=r"appdata/local/temp/(?:\d+/)?vsgithubcopilotlogs",
        folder_name="vsgithubcopilotlogs",
        places=("~/AppData/Local/Temp/VSGitHubCopilotLogs", "~/AppData/Local/Temp/*/VSGitHubCopilotLogs"),
        lone_file=_lone_trace,
    ),
)
TRANSCRIPTS = TranscriptPlace(area=CHATS, folder="(?!)", parents="(?!)", file=CHAT_FILE)
"""No folder shows that a chat is gone: its solution may be on a drive that was not collected."""
