"""Says what a tool call does to the machine, from its name and arguments. Whether it ran is the call's outcome."""

from functools import lru_cache

from contrail.analysis.action_paths import absolute, is_outside, patched_files, redirected_files
from contrail.analysis.action_rules import OUTSIDE, action_rules
from contrail.model.action import Action, ActionKind, Flag
from contrail.model.transcript import Outcome, ToolCall

_TOOLS = {
    ActionKind.COMMAND: """bash powershell pwsh shell sh cmd local_shell exec_command write_bash write_powershell
        run_in_terminal send_to_terminal create_and_run_task""",
    ActionKind.READ: """view read grep rg glob show_file read_file list_dir list_directory file_search find_files
        grep_search find_text_in_files view_image read_notebook_cell_output""",
    ActionKind.WRITE: """create edit write insert str_replace str_replace_editor str_replace_based_edit_tool apply_patch
        create_file create_directory write_file delete_file replace_string replace_string_in_file multi_replace_string
        multi_replace_string_in_file insert_edit insert_edit_into_file edit_file edit_file_internal edit_notebook
        edit_notebook_file""",
    ActionKind.URL: "web_fetch fetch fetch_web_page fetch_web_page_internal web_search open_simple_browser",
}
_KINDS = {name.replace("_", ""): kind for kind, names in _TOOLS.items() for name in names.split()}
_PATH_KEYS = ("path", "filePath", "file_path", "dirPath", "paths", "filePaths", "uri")
_SEARCH_KEYS = ("pattern", "query")
_TARGET_KEYS: dict[ActionKind, tuple[str, ...]] = {
    ActionKind.COMMAND: ("command", "cmd", "commands", "input"),
    ActionKind.READ: (*_SEARCH_KEYS, *_PATH_KEYS),
    ActionKind.URL: ("url", "urls", "query"),
    ActionKind.OTHER: ("command", "url", *_PATH_KEYS, *_SEARCH_KEYS, "description", "question", "intent", "skill"),
}
_COMMAND, _READ, _WRITE, _MCP = ActionKind.COMMAND, ActionKind.READ, ActionKind.WRITE, ActionKind.MCP


def describe(call: ToolCall, cwd: str | None) -> Action:
    kind = _MCP if call.mcp_server else _kind_of(call.tool)
    arguments = call.arguments
    if kind is _MCP:
        server = call.mcp_server
        name = f"{server}: {call.tool.removeprefix(f'{server}-')}" if server else call.tool
        return Action(kind, name, (), action_rules().flags(kind, call.tool))
    target = target_of(call.tool, arguments)
    if kind is _WRITE and isinstance(arguments, dict) and arguments.get("command") == "view":
        kind = _READ
    if kind is _COMMAND:
        paths = _absolute([*redirected_files(target), *call.written], cwd)
        flags = action_rules().flags(kind, target) + _path_flags(_WRITE, paths, cwd)
        if paths and call.outcome is not Outcome.RAN:  # It stays flagged, but a redirection wrote nothing.
            paths = _absolute([*call.written], cwd)
    elif kind is _READ or kind is _WRITE:
        paths = _absolute([*_files(arguments), *call.written], cwd)
        flags = _path_flags(kind, paths, cwd)
    else:
        paths = _absolute([*call.written], cwd)
        flags = action_rules().flags(kind, target)
    return Action(kind, target or call.tool, paths, tuple(dict.fromkeys(flags)) if len(flags) > 1 else flags)


def target_of(tool: str, arguments: object) -> str:
    """The one string that says what a call is about: its command, path, address or pattern. It may be empty."""
    kind = _kind_of(tool)
    if kind is _WRITE:
        return ", ".join(_files(arguments))
    if not isinstance(arguments, dict):
        return " ".join(_strings(arguments))
    for key in _TARGET_KEYS.get(kind) or _TARGET_KEYS[ActionKind.OTHER]:
        if value := arguments.get(key):
            if isinstance(value, str):
                return value
            if found := _strings(value):
                return " ".join(found)
    inner = arguments.get("action") or arguments.get("task")
    return " ".join(_strings(inner.get("command"))) if isinstance(inner, dict) else ""


@lru_cache(maxsize=1024)
def _kind_of(tool: str) -> ActionKind:
    """VS Code has two names for each tool, such as copilot_readFile and read_file."""
    if tool.startswith("mcp_"):
        return _MCP
    name = tool.removeprefix("copilot_").removeprefix("vscode_")
    return _KINDS.get(name.replace("_", "").lower(), ActionKind.OTHER)


def _strings(value: object) -> list[str]:
    if isinstance(value, str):
        return [value] if value else []
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _files(arguments: object) -> list[str]:
    if isinstance(arguments, str):
        return patched_files(arguments)
    if not isinstance(arguments, dict):
        return []
    for key in _PATH_KEYS:
        if value := arguments.get(key):
            return _strings(value.get("fsPath") or value.get("path") if isinstance(value, dict) else value)
    if isinstance(edits := arguments.get("replacements"), list):
        paths = (path for edit in edits if isinstance(edit, dict) for path in _strings(edit.get("filePath")))
        return list(dict.fromkeys(paths))
    return [
        path for patch in _strings(arguments.get("input") or arguments.get("patch")) for path in patched_files(patch)
    ]


def _absolute(paths: list[str], cwd: str | None) -> tuple[str, ...]:
    if len(paths) == 1:
        return (absolute(paths[0], cwd),)
    return tuple(dict.fromkeys([absolute(path, cwd) for path in paths])) if paths else ()


def _path_flags(kind: ActionKind, paths: tuple[str, ...], cwd: str | None) -> tuple[Flag, ...]:
    flags: tuple[Flag, ...] = ()
    for path in paths:
        flags += _flags_of_path(kind, path, cwd)
    return flags


@lru_cache(maxsize=4096)
def _flags_of_path(kind: ActionKind, path: str, cwd: str | None) -> tuple[Flag, ...]:
    slashed = path.replace("\\", "/")
    flags = action_rules().flags(kind, slashed)
    if kind is _WRITE and cwd and is_outside(path, cwd):
        flags += action_rules().flags(OUTSIDE, slashed)
    return flags
