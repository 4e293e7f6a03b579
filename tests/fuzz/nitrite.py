"""JetBrains' stores through their reader and carver. An input's first byte says what the rest is.

Java's parser is slow, so most inputs are one small document, or skip it.
"""

import json

from tests.fuzz.driver import fuzz, instrumented

with instrumented("javaobj.v2"):
    from contrail.clients.jetbrains import carved  # noqa: F401
    from contrail.clients.jetbrains.chats import read_store
    from contrail.clients.jetbrains.turns import Turn
    from contrail.clients.shared.areas import Area
    from contrail.clients.shared.reader import Artefact
    from contrail.formats import java_objects, mvstore

from contextlib import suppress

from contrail.demo.editors import mvstore as writer
from contrail.demo.editors.java import java
from contrail.demo.editors.jetbrains import STORE, session, store, turn
from contrail.model.origin import Status
from tests.carvers import check_carver
from tests.fuzz.files import check_records, in_memory

CALL = {
    "id": "c",
    "name": "create_file",
    "status": "completed",
    "input": {"filePath": "/a"},
    "result": [{"value": "k"}],
}
EDIT = {"file": "file:///a", "originalContent": "a", "newContent": "b"}
PANEL = {"currentFileUri": "file:///a", "references": [{"reference": "file:///b", "type": "file"}]}
PARTS = ("AgentRound", {"toolCalls": [CALL]}), ("WorkingSet", [EDIT]), ("Thinking", {"content": "a"}), ("Error", {})
TURN = turn(1, "Ask 💶", "Reply", *PARTS, asked=[("FixedContextPanel", PANEL)])
SMALL = {"id": "t", "sessionId": "c", "request": {"stringContent": "a", "contents": ""}, "_id": "1", "_revision": 1}
CHAT = {"id": "c", "name": "n", "createdAt": 1, "_id": "2", "conversationId": "s"}


def _store(data):
    check_records(read_store(Artefact(in_memory(Area.PLUGINS, STORE, data))), data)


def _container(data):
    with suppress(mvstore.UnsupportedError):
        found = mvstore.snapshot(data, bool)
        assert all(span.start <= span.end <= len(data) for span in (*found.values, *mvstore.serialised(data)))


def _object(data):
    with suppress(java_objects.JavaError):
        java_objects.load(data)


def _contents(data):
    text = data.decode("utf-8", "replace")
    one = Turn({"request": {"contents": text}, "response": {"contents": text}}, (), Status.LIVE)
    assert all(isinstance(record.text, str) for record in (*one.items(), *one.facts("store", "chat")))


def _documents(data):
    """Saves as JSON, so that a change need not keep any length."""
    try:
        written = store(*json.loads(data))
    except Exception:  # noqa: BLE001 - the writer is not under test
        return
    _store(written)


def _saves(*saves):
    return json.dumps(saves).encode()


TARGETS = (
    (_store, store([CHAT, SMALL]), store([CHAT, SMALL], [CHAT])),
    (_container, writer.mvstore({"map": [java(number) for number in range(8)]}), store([CHAT], [CHAT, SMALL])),
    (_object, java(SMALL), java([1, True, None, "💶", {"a": []}]), java(session())),
    (_contents, *(TURN[side]["contents"].encode() for side in ("request", "response"))),
    (
        _documents,
        _saves([CHAT, SMALL], [SMALL | {"_revision": 2, "deletedAt": 1}]),
        _saves([CHAT | {"turns": [SMALL]}]),
    ),
    (
        lambda data: check_carver("jetbrains-chats", data),
        store([SMALL])[2 * mvstore.BLOCK :].rstrip()[:-200].rstrip(b"\0"),
    ),
)


def check(data):
    if data:
        TARGETS[data[0] % len(TARGETS)][0](data[1:])


def seeds():
    return (bytes([number]) + seed for number, (_, *own) in enumerate(TARGETS) for seed in own)


if __name__ == "__main__":
    fuzz(check, seeds, "-max_len=20000", "-entropic_scale_per_exec_time=1")
