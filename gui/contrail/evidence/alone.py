"""Recognises a file that lies alone, outside the folder that would say what it is."""

import re
from collections.abc import Mapping

from contrail.evidence.disk import Kind
from contrail.evidence.files import Area
from contrail.evidence.rules import ALL
from contrail.evidence.search import Found, Place
from contrail.evidence.text import decode_text
from contrail.evidence.tree import Node

SIDECARS = ("-wal", "-shm", "-journal")
_HEAD = 256 * 2**10
_SQLITE = b"SQLite format 3\0"

_DATA = Area.COPILOT, "data.db"
_STORE = Area.COPILOT, "session-store.db"
_STATE = Area.VSCODE, "globalStorage/state.vscdb"
_WEBKIT = Area.APP_DATA, "localstorage/tauri_localhost_0.localstorage"
_BY_NAME = {"data.db": _DATA, "session-store.db": _STORE, "state.vscdb": _STATE}
_TABLE = rb'CREATE TABLE (?:IF NOT EXISTS )?"?'
_BY_SCHEMA = (
    (re.compile(_TABLE + rb"ItemTable[^)]*BLOB NOT NULL ON CONFLICT FAIL"), _WEBKIT),
    (re.compile(_TABLE + rb"ItemTable"), _STATE),
    (re.compile(_TABLE + rb"turns\b[^;]{0,400}?assistant_response"), _STORE),
    (re.compile(_TABLE + rb"projects\b[^;]{0,400}?main_repo_path"), _DATA),
)
_SETTINGS = ("mcp-config.json", "command-history-state.json", "permissions-config.json")

_EVENT = re.compile(r'"type"\s*:\s*"(?:session|user|assistant|tool|system|permission|subagent|hook)\.\w+"')
_MUTATION = re.compile(r'^\s*\{\s*"kind"\s*:\s*[0-3]\s*,\s*"[kv]"', re.MULTILINE)
_CHAT = re.compile(r'"(?:responderUsername|requesterUsername)"\s*:|"requests"\s*:\s*\[\s*\{\s*"(?:requestId|message)"')
_HISTORY = re.compile(r'"chatMessages"\s*:')


def found_alone(folder: Place, node: Node, siblings: Mapping[str, Node], *, chosen: bool) -> list[Found]:
    """The file as an artefact, with its sidecars if it is a database; nothing if it is not one.

    A file that the examiner has `chosen` gets the benefit of the doubt.
    """
    sidecars = {suffix: siblings[node.name + suffix] for suffix in SIDECARS if node.name + suffix in siblings}
    head = node.head(_HEAD)
    stem = node.name.removesuffix("-wal")
    if stem != node.name and stem not in siblings and (known := _BY_NAME.get(stem.lower())):
        return [Found(known[0], folder.child(node), ALL, known[1] + "-wal")]
    if database := _database(node.name, head, sidecars.get("-wal"), chosen):
        area, name = database
        return [Found(area, folder.child(one), ALL, name + suffix) for suffix, one in {"": node, **sidecars}.items()]
    text = _text(node.name, folder.parts[-1], decode_text(head), chosen)
    return [Found(text[0], folder.child(node), ALL, text[1])] if text else []


def _database(name: str, head: bytes, log: Node | None, chosen: bool) -> tuple[Area, str] | None:
    lowered = name.lower()
    if lowered in _BY_NAME and (chosen or head.startswith(_SQLITE)):
        return _BY_NAME[lowered]
    if not head.startswith(_SQLITE):
        return None
    if lowered.endswith(".localstorage"):
        return Area.APP_DATA, f"localstorage/{name}"
    schema = head + (log.head(_HEAD) if log and log.kind is Kind.FILE else b"")  # A young database is all in its WAL.
    known = next((known for pattern, known in _BY_SCHEMA if pattern.search(schema)), None)
    return known or ((Area.COPILOT, name) if chosen else None)


def _text(name: str, folder: str, head: str, chosen: bool) -> tuple[Area, str] | None:
    stem, lowered = name.rpartition(".")[0] or name, name.lower()
    is_events = _EVENT.search(head)
    if lowered == "events.jsonl" and (chosen or is_events):
        return Area.COPILOT, f"session-state/{folder or stem}/events.jsonl"
    if lowered in _SETTINGS:
        return Area.COPILOT, lowered
    named_as_json = lowered.endswith(".jsonl") or (chosen and lowered.endswith(".json"))
    if not head.lstrip("\0 \t\r\n").startswith("{") and not named_as_json:
        return None
    if _MUTATION.search(head):
        return Area.VSCODE, f"globalStorage/emptyWindowChatSessions/{stem}.jsonl"
    if _CHAT.search(head):
        return Area.VSCODE, f"globalStorage/emptyWindowChatSessions/{stem}.json"
    if _HISTORY.search(head) and not is_events:
        return Area.COPILOT, f"history-session-state/{stem}.json"
    return (Area.COPILOT, f"session-state/{stem}.jsonl") if is_events else None
