"""Writes Visual Studio's files for tests."""

import json
from uuid import UUID

import msgpack

from contrail.demo.editors.visual_studio import CREATED, ID, VS, guid, part, reply, request

FOLDER = r"C:\Users\dev\src\Depot"
SNAPSHOTS = f"CopilotSnapshots/{UUID(ID).bytes_le.hex().upper()}"
LOGS = "Users/dev/AppData/Local/Temp/VSGitHubCopilotLogs"
SAVED = rf"{FOLDER}\.vs\Depot\copilot-chat\0badf00d\sessions\{ID}"
LOG = f"[10:00:01 I] Signed in as octo\r\n[10:00:02 V] Updating session file '{SAVED}'\r\n".encode()
REJECTED = "User rejected the request to run it."
_ASSEMBLY = "Context, Microsoft.VisualStudio.Copilot, Version=18.2.0.0, Culture=neutral"


def boxed(value, inline=False):
    packed = msgpack.packb(value)
    return {"ValueContainer": [_ASSEMBLY, len(packed), value, False] if inline else [_ASSEMBLY, packed, False]}


def document(name, content, inline=False):
    return boxed([0, {"Content": content, "FilePath": f"{FOLDER}\\{name}"}], inline)


def call(call_id, tool, arguments, result=None, status=1, answer=None):
    return part(
        7,
        Status=status,
        Function={"Id": [call_id], "Name": tool, "Arguments": [0, {"json": json.dumps(arguments)}]},
        Confirmation=None if answer is None else {"Status": answer},
        Result=None if result is None else [0, {"Value": boxed(result)}],
    )


def command(call_id, line, *rest, **more):
    return call(call_id, "run_command_in_terminal", {"command": line}, *rest, **more)


class _Key(dict):
    __hash__ = object.__hash__


def snapshots(turn, call_id, name, before, after):
    """The files of one edit, by their paths. None stands for a file that did not exist."""
    files, copies = {}, {}
    for mode, content in enumerate((before, after)):
        saved = f"{SNAPSHOTS}/{guid(turn).hex.upper()}/COPY{mode}"
        copies[_Key(ToolId=call_id, Mode=mode)] = {
            "SavedFileName": None if content is None else f"{FOLDER}/.vs/{saved}".replace("/", "\\"),
            "NewFileMarker": content is None or None,
        }
        files |= {} if content is None else {f"{VS}/{saved}": content}
    state = {"CorrelationId": str(guid(turn)), "Snapshots": {f"{FOLDER}\\{name}": copies}}
    return files | {f"{VS}/{SNAPSHOTS}/state.mpack": msgpack.packb({"SessionId": [ID], "CorrelationStates": [state]})}


def span(second, operation, attributes, **more):
    attributes = {"gen_ai.conversation.id": ID, "gen_ai.operation.name": operation} | attributes
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in attributes.items()}
    return {
        "name": operation,
        "startTimeUnixNano": str((CREATED + second) * 10**9),
        "endTimeUnixNano": (CREATED + second + 1) * 10**9,
        "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()],
    } | more


def executed(second, call_id, line, result, **more):
    named = {"name": "run_command_in_terminal", "call.id": call_id, "call.arguments": {"command": line}}
    named |= {} if result is None else {"call.result": {"Value": result}}
    return span(second, "execute_tool", {f"gen_ai.tool.{key}": value for key, value in named.items()}, **more)


def model_call(second, said, answer):
    def messages(*pairs):
        return [{"role": role, "parts": [{"type": "text", "content": text}]} for role, text in pairs]

    attributes = {"input.messages": messages(*said), "output.messages": messages(("assistant", answer))}
    attributes |= {"request.model": "model", "usage.input_tokens": "70", "usage.output_tokens": "5"}
    return span(second, "chat", {f"gen_ai.{key}": value for key, value in attributes.items()})


def batch(*spans):
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "vs-copilot"}}]}
    return json.dumps({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}).encode() + b"\n"


MESSAGES = (
    request(1, "Raise the cap", part(8, Data=b"\x89PNG", MimeType="image/png"), context=[document("Cap.cs", "cap 5")]),
    reply(1, part(10, "Thinking"), call("c1", "edit_file", {"filePath": "Cap.cs"}, "Edited"), "Raised.", part(1, "x")),
    request(2, "Upload it", context=[document("Other.cs", "other", inline=True)]),
    reply(2, command("c2", "curl -T a.zip https://files.example.com", REJECTED, answer=2), part(99, "New"), Status=2),
)
SPANS = (
    span(1, "invoke_agent", {"copilot_chat.root_request_id": str(guid(1))}),
    model_call(2, [("system", "Be brief"), ("user", "Raise the cap")], "Raised."),
    executed(4, "c3", "dir", "Listed"),
)
