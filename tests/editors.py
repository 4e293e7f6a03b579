"""Opens the files of the plugins for Eclipse, Neovim and Xcode."""

import hashlib
import json
import tempfile
from pathlib import Path

from contrail.cli.app import run
from contrail.clients.registry import claim_all
from contrail.clients.shared.areas import Area
from contrail.demo.editors.plugins import CHAT, asks, eclipse_chat, eclipse_list, neovim_chat, works, xcode_database
from contrail.demo.editors.visual_studio import guid
from contrail.evidence.files import Home
from tests.fuzz.files import check_records, in_memory


def exported(source, out):
    assert run(["export", str(source), "-o", str(out)]) == 0
    return out.read_text("utf-8")


def cited(root, origin):
    data = (root / origin.file).read_bytes()[origin.offset :][: origin.length]
    assert hashlib.sha256(data).hexdigest() == origin.sha256
    return data


def call(name, status, **more):
    return {"id": f"call_{name}_{status}", "name": name, "status": status, **more}


def seeds():
    edit = call("create_file", "completed", progressMessage="[a](file:///a)", result=[{"error": "no"}])
    chat = eclipse_chat(asks("Go", currentDocument={"uri": "/a"}), works(edit, reply="Done"))
    documents = chat, neovim_chat("done", last="Next"), {"github.com:a": {"user": "octo", "oauth_token": "t"}}
    with tempfile.TemporaryDirectory() as folder:
        database = xcode_database(Path(folder, "a.db"), {CHAT: ["Go", works(edit)["reply"]]}).read_bytes()
    return [*(json.dumps(one).encode() for one in documents), eclipse_list(a="A &amp; B", b=""), database]


PLACES = (
    ("eclipse", "conversations/octo/a.json"),
    ("neovim", "a.json"),
    (Area.PLUGINS, "apps.json"),
    ("eclipse", "conversations/octo/conversation_index.xml"),
    *((Area.PLUGINS, name) for name in ("xcode/a/conversations/b.db", "auth.db", "versions.json")),
)


def check_readers(data, places=PLACES):
    """Give the same bytes to each of these clients' readers."""
    claimed = list(claim_all(Home(1, "", files=[in_memory(area, name, data) for area, name in places])))
    assert len(claimed) == len(places)
    for reader, artefact in claimed:
        check_records(list(reader.read(artefact)), data)


def saved_by_neovim(prompts, result=None):
    """With ids, as the plugin writes a chat. With a `result`, its first prompt leads to a tool call."""
    call = {"id": "call_1", "index": 0, "name": "bash", "arguments": '{"command":"make"}'}
    messages = []
    for text in prompts:
        messages.append({"role": "user", "id": str(guid(text)), "content": text})
        if result and len(messages) == 1:
            messages.append({"id": str(guid(f"{text} call")), "role": "assistant", "content": "", "tool_calls": [call]})
            messages.append({"id": "call_1", "role": "tool", "tool_call_id": "call_1", "content": result})
        messages.append({"content": f"Re: {text}", "role": "assistant", "id": str(guid(f"Re: {text}"))})
    return json.dumps([*messages, {"id": str(guid("input")), "role": "user", "content": ""}], separators=",:").encode()
