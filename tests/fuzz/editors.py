"""The readers and carvers of Eclipse, Xcode, Neovim and the sign-in files. An input's first byte chooses one."""

import json
import sqlite3
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from tests.fuzz.driver import fuzz, instrumented

with instrumented():
    import contrail.clients.registry
    import contrail.clients.visual_studio.carved
    import contrail.clients.visual_studio.carved_lines
    import contrail.clients.visual_studio.carved_snapshots
    import contrail.clients.visual_studio.chat  # noqa: F401

from contrail.demo.editors import plugins, visual_studio
from tests import editors, partitions
from tests.carvers import check_carver
from tests.clients.visual_studio import made


def _small(write, *arguments):
    """A database with the smallest pages, so that few changes fall in unused space."""
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder, "a.db"), *arguments)
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.executescript("PRAGMA secure_delete=OFF; PRAGMA page_size=512; VACUUM")
            if write is plugins.xcode_database:
                connection.execute("DELETE FROM Turn WHERE rowID = 3")
        return path.read_bytes()


CALL = editors.call("run_in_terminal", "error", input={"command": "make"}, result=[{"value": "no"}], error="failed")
ROUNDS = [{"reply": "A", "thinkingBlock": {"content": "B"}, "toolCalls": [CALL], "subAgentRounds": [{"reply": "C"}]}]
TURN = {
    "content": "Go",
    "editAgentRounds": ROUNDS,
    "errorMessages": ["Quota"],
    "references": [{"uri": "file:///a"}],
    "contentImageReferences": [{"data": "AAAA", "fileUrl": "file:///b.png"}],
    "fileEdits": [{"fileURL": "file:///a", "originalContent": "a", "modifiedContent": "b"}],
}
XCODE = _small(plugins.xcode_database, {plugins.CHAT: ["Go", TURN, "Stop"]})
AUTH = _small(plugins.write_database, plugins.SIGN_IN_SCHEMA, plugins.token_row("octo", "t"))
ECLIPSE, NEOVIM, APPS, LIST, _ = editors.seeds()
ROUNDED = json.dumps(plugins.eclipse_chat(plugins.asks("Go " * 200), {"reply": TURN})).encode()
CREATED = partitions.event("partition.created", 1, conversationId="a")
PARTITION = partitions.partition([CREATED], partitions.turn("Go", partitions.start("a"), partitions.complete("a")))
CHAT = visual_studio.chat(visual_studio.request(1, "Go " * 200), visual_studio.reply(1, "Done"))


def _as_turns(data):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(XCODE)
        connection.execute("UPDATE Turn SET data = ?", (data,))
        connection.commit()
        editors.check_readers(connection.serialize(), editors.PLACES[4:5])


def _reader(number):
    return partial(editors.check_readers, places=editors.PLACES[number : number + 1])


TARGETS = (
    (_reader(0), ECLIPSE, ROUNDED),
    (_reader(1), NEOVIM, json.dumps(plugins.neovim_chat("User skipped this function call.", None)).encode()),
    (_reader(2), APPS),
    (_reader(3), LIST),
    (_reader(4), XCODE),
    (_reader(5), AUTH),
    (_as_turns, json.dumps(TURN).encode()),
    (partial(check_carver, "eclipse-chats"), ECLIPSE, ROUNDED),
    (partial(check_carver, "neovim-chats", path="/copilotchat_history/a.json"), NEOVIM),
    (partial(check_carver, "xcode-databases"), XCODE),
    (partial(check_carver, "sign-in"), APPS, AUTH),
    (partial(check_carver, "jb-transcripts"), PARTITION),
    (partial(check_carver, "visual-studio-chats"), CHAT),
    (partial(check_carver, "neovim-chats"), editors.saved_by_neovim(["Go " * 200], "Made")),
    (partial(check_carver, "visual-studio-lines"), made.batch(*made.SPANS), made.LOG),
    (partial(check_carver, "visual-studio-lines", path=f"/{made.LOGS}/a.log"), made.LOG),
    (partial(check_carver, "visual-studio-snapshots"), [*made.snapshots(1, "c", "a", b"a", b"b").values()][-1]),
)


def check(data):
    if data:
        TARGETS[data[0] % len(TARGETS)][0](data[1:])


def seeds():
    return (bytes([number]) + seed for number, (_, *own) in enumerate(TARGETS) for seed in own)


if __name__ == "__main__":
    fuzz(check, seeds, "-max_len=8192", "-entropic_scale_per_exec_time=1")
