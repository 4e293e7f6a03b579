"""Where the CLI keeps its files. The desktop app keeps most of its own in the same `.copilot` folder."""

import re
from collections.abc import Sequence

from contrail.clients.copilot_cli.shared_markdown import TITLE
from contrail.clients.shared.areas import Area
from contrail.clients.shared.lone_files import EVENT, has_table, is_json, is_named, stem
from contrail.evidence.areas import APP_FOLDERS, HOME_FOLDERS, AreaSpec, FileMatch, FolderMatch, LoneFile, NodePath
from contrail.evidence.collectors.collection import MAX_RECORD, Names
from contrail.evidence.disk import FileKind
from contrail.evidence.rules import ALL, FileRule, with_sidecars
from contrail.formats.git import reftable
from contrail.formats.text import decode_text

_WORK = FileRule(["*"], {"node_modules": None}, deep=True)

GIT = FileRule(["*", "HEAD", "packed-refs"], {"hooks": None, "refs": ALL, "objects": ALL, "*": ALL})
SESSION = FileRule(["*", "events.jsonl", "workspace.yaml", "plan.md", "session.db"], {"node_modules": None, "*": _WORK})
SESSIONS = FileRule(["*"], {"*": SESSION})

_COPILOT_FILES = [
    *with_sidecars("data.db"),
    *with_sidecars("session-store.db"),
    *with_sidecars("repo-metadata-cache.db"),
    *("config.json", "settings.json", "mcp-config.json", "permissions-config.json"),
    *("command-history-state.json", "open-sessions-state.json", "mcp-oauth-config"),
]
_COPILOT_FOLDERS: dict[str, FileRule] = {
    "session-state": SESSIONS,
    "repos": FileRule(folders={"*": FileRule(folders={".git": GIT})}),
    **dict.fromkeys(("history-session-state", "sidebar-sessions-state", "logs", "run", "chats", "workspaces"), _WORK),
    **dict.fromkeys(("attachments", "media-cache", "crash-reports", "canvas-catalog-probe", "ide"), _WORK),
    **dict.fromkeys(("mcp-oauth-config", "mcp-secrets", "extensions", "installed-plugins"), _WORK),
    **dict.fromkeys(("agents", "skills", "hooks", "instructions"), _WORK),
}
COPILOT_NAMES = frozenset(_COPILOT_FILES) | frozenset(_COPILOT_FOLDERS)
COPILOT = FileRule(["*", *_COPILOT_FILES], {**_COPILOT_FOLDERS, "pkg": None, "node_modules": None, "*": _WORK})
MOVED_COPILOT = FileRule(
    [*_COPILOT_FILES, "*.json", "*.lock", ".mcp-writer.*", "copilot-instructions.md"], _COPILOT_FOLDERS
)
"""A folder known only by its content may hold anything else too, even other homes, so only known names are taken."""

_SESSION_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_OWN_ID = re.compile(rf'(?:"sessionId"|^id)\s*:\s*"?({_SESSION_ID.pattern})', re.MULTILINE)
_COPILOT_ONLY = frozenset(
    {"history-session-state", "command-history-state.json", "data.db.open-lock", "repo-metadata-cache.db"}
)
_DATABASES = {
    "session-store.db": rb"turns\b[^;]{0,400}?assistant_response",
    "data.db": rb"projects\b[^;]{0,400}?main_repo_path",
}
_SETTINGS = ("mcp-config.json", "command-history-state.json", "permissions-config.json")
_HISTORY = re.compile(r'"chatMessages"\s*:')


def _is_own(place: NodePath, top: NodePath) -> bool:
    """A project can have a `.copilot` folder of its own, with none of the program's files."""
    if len(place.parts) - len(top.parts) <= 1 or place.parts[-3].lower() in HOME_FOLDERS:
        return True
    names = place.peek()
    return not names or any(name in COPILOT_NAMES or name.startswith("data.db") for name in names)


def _by_content(place: NodePath, names: Names) -> FolderMatch | None:
    name = place.parts[-1]
    if name.lower() == ".git":
        return FolderMatch(GIT, f"repos/{place.parts[-2]}/.git", clone=True) if _has_checkpoints(place) else None
    if _is_copilot_home(place, names):
        return FolderMatch(MOVED_COPILOT)
    marks = ("events.jsonl" in names) + ("workspace.yaml" in names)
    if marks and place.binned and not _SESSION_ID.fullmatch(name):  # A bin renames what it is given.
        name = _id_within(names) or name
    if marks == 2 or (marks and _SESSION_ID.fullmatch(name)):
        return FolderMatch(SESSION, f"session-state/{name}")
    return None


def _id_within(names: Names) -> str | None:
    heads = (names[name].head(4096) for name in ("events.jsonl", "workspace.yaml") if name in names)
    return next((match[1] for head in heads if (match := _OWN_ID.search(decode_text(head)))), None)


def _is_copilot_home(place: NodePath, names: Names) -> bool:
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


def _has_checkpoints(git: NodePath) -> bool:
    names = inner = git.peek()
    for name in ("refs", "copilot"):
        inner = git.child(inner[name]).peek() if name in inner else {}
    if "checkpoints" in inner:
        return True
    tables = git.child(names["reftable"]).peek() if "reftable" in names else {}
    if any(node.kind is FileKind.FILE and _names_checkpoint(node.head(MAX_RECORD)) for node in tables.values()):
        return True
    packed = names.get("packed-refs")
    return (
        packed is not None and packed.kind is FileKind.FILE and b" refs/copilot/checkpoints/" in packed.head(MAX_RECORD)
    )


def _names_checkpoint(table: bytes) -> bool:
    """A reftable leaves out the start that a name shares with the one before, so only its end can be searched for."""
    refs = reftable.records(table) if b"points/" in table else ()
    return any(isinstance(ref, reftable.TableRef) and ref.name.startswith("refs/copilot/checkpoints/") for ref in refs)


def _lone_file(file: LoneFile) -> FileMatch | None:
    known = [name for name in _DATABASES if is_named(file, name)]
    if known := known or [name for name, table in _DATABASES.items() if has_table(file, table)]:
        return FileMatch(known[0])
    if file.schema is not None:
        return FileMatch(file.name, sure=False) if file.chosen else None
    lowered, is_events = file.name.lower(), EVENT.search(file.text)
    if lowered == "events.jsonl" and (file.chosen or is_events):
        return FileMatch(f"session-state/{file.folder or stem(file)}/events.jsonl")
    if lowered in _SETTINGS:
        return FileMatch(lowered)
    if is_json(file) and is_events:
        return FileMatch(f"session-state/{stem(file)}.jsonl", sure=False)
    if is_json(file) and _HISTORY.search(file.text):
        return FileMatch(f"history-session-state/{stem(file)}.json", sure=False)
    return None


def _is_used(files: Sequence[str], folders: Sequence[str]) -> bool:
    return bool(files) or any(name.startswith("session-state/") for name in folders)


_CACHE = FileRule(folders={"mcp-tools": ALL})


def _is_cache(place: NodePath, names: Names) -> FolderMatch | None:
    return FolderMatch(_CACHE) if "mcp-tools" in names and place.parts[-1].lower() == "copilot" else None


AREAS = (
    AreaSpec(
        name=Area.COPILOT,
        rule=COPILOT,
        places=("~/.copilot", "~/.config/.copilot", "~/.local/state/.copilot"),
        looked_for=".copilot folders (also moved or renamed), session-state, events.jsonl, data.db, session-store.db",
        usual_place=rf"(?:{APP_FOLDERS}/)?\.copilot",
        folder_name=".copilot",
        confirm=_is_own,
        by_content=_by_content,
        parts=("session-state", "history-session-state"),
        lone_file=_lone_file,
        in_stream={"session-state": SESSIONS},
        is_used=_is_used,
        session_files=("session-state/", "history-session-state/", "data.db", "session-store.db"),
        process_id=r"^logs/process-\d+-(\d+)(?:\.\d+)?\.log$",
    ),
    AreaSpec(
        name=Area.CLI_CACHE,
        rule=_CACHE,
        places=("~/AppData/Local/copilot", "~/.cache/copilot", "~/Library/Caches/copilot"),
        usual_place=f"{APP_FOLDERS}/copilot",
        by_content=_is_cache,
        in_stream={"copilot": _CACHE},
    ),
    AreaSpec(
        name=Area.FOUNDRY,
        rule=FileRule(folders={"logs": ALL}),
        looked_for=".github-copilot-cli",
        places=("~/.github-copilot-cli",),
        usual_place=r"\.github-copilot-cli",
        folder_name=".github-copilot-cli",
    ),
    AreaSpec(
        name=Area.EXPORT,
        rule=FileRule(["copilot-session-*-*-*-*-*.md"]),
        places=("**",),
        lone_file=lambda file: FileMatch(file.name) if TITLE.match(file.text) else None,
        shared=True,
    ),
    AreaSpec(
        name=Area.TEMP,
        rule=FileRule(["*-copilot-tool-output-*.txt"]),
        places=("**",),
        usual_place=r"appdata/local/temp(?:/\d+)?",
        shared=True,
        process_id=r"(?i)-copilot-tool-output-(\d+)-",
    ),
)
