"""Which files of each area are evidence, and the spelling of their names that readers expect."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import translate
from functools import cached_property

from contrail.evidence.files import Area


class Rule:
    """What is taken from one folder. Names match in any case.

    `files` are names or globs. `folders` gives each subfolder's rule, None to leave it out, and "*" for the others.
    """

    def __init__(
        self, files: Sequence[str] = (), folders: Mapping[str, "Rule | None"] | None = None, *, deep: bool = False
    ) -> None:
        folders = folders or {}
        self._spelling = {name.lower(): name for name in (*files, *folders)}
        self._folders = {name.lower(): rule for name, rule in folders.items()}
        self._other = self if deep else folders.get("*")
        self._every_file = "*" in files
        self._files = files

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self._files)) or "(?!)", re.IGNORECASE)

    def takes(self, name: str) -> bool:
        return self._every_file or bool(self._pattern.match(name))

    def inside(self, name: str) -> "Rule | None":
        return self._folders.get(name.lower(), self._other)

    def leaves_out(self, name: str) -> bool:
        """Whether a subfolder is named as bulk."""
        return self._folders.get(name.lower(), self) is None

    def spelt(self, name: str) -> str:
        return self._spelling.get(name.lower(), name)

    def reaches(self, parts: Sequence[str]) -> bool:
        """Whether the file at `parts` below this folder is taken."""
        rule: Rule | None = self
        for name in parts[:-1]:
            rule = rule and rule.inside(name)
        return rule is not None and rule.takes(parts[-1])


def _database(name: str) -> list[str]:
    return [name + suffix for suffix in ("", "-wal", "-shm", "-journal", "*")]


ALL = Rule(["*"], deep=True)
_WORK = Rule(["*"], {"node_modules": None}, deep=True)

GIT = Rule(["*", "HEAD", "packed-refs"], {"hooks": None, "refs": ALL, "objects": ALL, "*": ALL})
SESSION = Rule(["*", "events.jsonl", "workspace.yaml", "plan.md", "session.db"], {"node_modules": None, "*": _WORK})
SESSIONS = Rule(["*"], {"*": SESSION})

_COPILOT_FILES = [
    *_database("data.db"),
    *_database("session-store.db"),
    *_database("repo-metadata-cache.db"),
    *("config.json", "settings.json", "mcp-config.json", "permissions-config.json"),
    *("command-history-state.json", "open-sessions-state.json", "mcp-oauth-config"),
]
_COPILOT_FOLDERS: dict[str, Rule] = {
    "session-state": SESSIONS,
    "repos": Rule(folders={"*": Rule(folders={".git": GIT})}),
    **dict.fromkeys(("history-session-state", "sidebar-sessions-state", "logs", "run", "chats", "workspaces"), _WORK),
    **dict.fromkeys(("attachments", "media-cache", "crash-reports", "canvas-catalog-probe", "ide"), _WORK),
    **dict.fromkeys(("mcp-oauth-config", "mcp-secrets", "extensions", "installed-plugins"), _WORK),
    **dict.fromkeys(("agents", "skills", "hooks", "instructions"), _WORK),
}
COPILOT_NAMES = frozenset(_COPILOT_FILES) | frozenset(_COPILOT_FOLDERS)
COPILOT = Rule(["*", *_COPILOT_FILES], {**_COPILOT_FOLDERS, "pkg": None, "node_modules": None, "*": _WORK})
MOVED_COPILOT = Rule(
    [*_COPILOT_FILES, "*.json", "*.lock", ".mcp-writer.*", "copilot-instructions.md"], _COPILOT_FOLDERS
)
"""A folder known only by its content may hold anything else too, even other homes, so only known names are taken."""

_CACHES = (
    *("Cache", "Code Cache", "GPUCache", "DawnCache", "DawnGraphiteCache", "DawnWebGPUCache", "GPUPersistentCache"),
    *("GrShaderCache", "GraphiteDawnCache", "ShaderCache", "CacheStorage", "ScriptCache"),
    *("component_crx_cache", "extensions_crx_cache"),
)
_WEBVIEW = Rule(["*"], dict.fromkeys(_CACHES), deep=True)

_SKILLS = Rule([".app-skills-*"], {"*": Rule(["SKILL.md", ".app-skills-*"])})
_WEBKIT = Rule(["*.localstorage*", "localstorage.sqlite3*"], deep=True)
"""Newer WebKit builds keep each origin's storage below folders named by salted hashes."""
_APP_DATA = Rule(
    [".app-skills-*"], {"localstorage": ALL, "storage": _WEBKIT, "WebsiteData": _WEBKIT, "app-skills": _SKILLS}
)

_STATE = [*_database("state.vscdb"), "state.vscdb.backup"]
WORKSPACE = Rule(
    ["workspace.json", *_STATE],
    {
        "chatSessions": ALL,
        "chatEditingSessions": ALL,
        "GitHub.copilot-chat": Rule(folders={"transcripts": ALL, "debug-logs": ALL}),
    },
)
_GLOBAL = Rule(
    _STATE,
    {
        "emptyWindowChatSessions": ALL,
        "transferredChatSessions": ALL,
        "github.copilot-chat": Rule([*_database("session-store.db"), "cloudSessions.json"]),
    },
)
_VSCODE = Rule(
    folders={
        "workspaceStorage": Rule(folders={"*": WORKSPACE}),
        "globalStorage": _GLOBAL,
        "profiles": Rule(folders={"*": Rule(folders={"globalStorage": _GLOBAL})}),
    }
)

RULES = {
    Area.COPILOT: COPILOT,
    Area.WEBVIEW: _WEBVIEW,
    Area.APP_DATA: _APP_DATA,
    Area.CLI_CACHE: Rule(folders={"mcp-tools": ALL}),
    Area.FOUNDRY: Rule(folders={"logs": ALL}),
    Area.VSCODE: _VSCODE,
    Area.TEMP: Rule(["*-copilot-tool-output-*.txt"]),
}

APP = "com.github.githubapp"
NAMED = {".copilot": Area.COPILOT, APP: Area.APP_DATA, ".github-copilot-cli": Area.FOUNDRY}
"""Folders whose name alone says what they are."""

_BY_FOLDER = {
    **{name: RULES[area] for name, area in NAMED.items()},
    "session-state": SESSIONS,
    "copilot": RULES[Area.CLI_CACHE],
    "user": _VSCODE,
}


def named_as_evidence(parts: Sequence[str]) -> bool:
    """Whether a file's path alone puts it in an area: all that one pass over a stream has to go on."""
    for at, name in enumerate(parts[:-1]):
        rule = _BY_FOLDER.get(name.lower())
        if name.lower() == "ebwebview" and at and parts[at - 1].lower() == APP:
            rule = _WEBVIEW
        if rule and rule.reaches(parts[at + 1 :]):
            return True
    return RULES[Area.TEMP].takes(parts[-1])
