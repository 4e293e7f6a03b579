import base64

from contrail.demo.editors.plugins import CHAT, XCODE, xcode_database
from contrail.model.basis import Basis
from contrail.model.origin import ProblemKind, Status
from contrail.model.session import State
from contrail.model.transcript import ItemKind, Outcome
from contrail.query import extractables, search_hits
from tests.editors import call, cited

OTHER = "AAAAAAAA-2222-4333-8444-555555555555"
TURNS = ["Mix the glaze", "It is mixed.", "Hide the receipts", "I cannot.", "Fire it", "It is lit."]


def test_calls_have_their_commands_flags_and_outcomes(root, opened):
    ran = call("run_in_terminal", "completed", input={"command": "rm -rf ~"}, result=[{"type": "text", "value": "ok"}])
    waiting = call("run_in_terminal", "waitForConfirmation", invokeParams={"input": {"command": "git push"}})
    inner = [{"reply": "Looked", "toolCalls": [call("read_file", "accepted", input={"filePath": "/a"})]}]
    rounds = [{"reply": "", "toolCalls": [ran, waiting], "subAgentRounds": inner}]
    xcode_database(root / XCODE, {CHAT: ["Go", {"content": "", "editAgentRounds": rounds}]})

    found = opened()

    items = [item for item in found.items(CHAT) if item.call]
    assert [(item.text, item.call.outcome, item.call.output, item.agent) for item in items] == [
        ("rm -rf ~", Outcome.RAN, "ok", None),
        ("git push", Outcome.UNFINISHED, None, None),
        ("/a", Outcome.UNFINISHED, None, "subagent"),
    ]
    assert found.actions(CHAT)[0].flags
    assert b"rm -rf ~" in cited(root, items[0].origins[0])


def test_a_picture_is_an_exhibit_and_an_edit_is_a_diff(root, opened):
    picture = {"data": base64.b64encode(b"\x89PNG dots").decode(), "source": "pasted"}
    edit = {"fileURL": "file:///Users/dev/a.swift", "originalContent": "cone 6\n", "modifiedContent": "cone 10\n"}
    turns = [{"content": "See", "contentImageReferences": [picture]}, {"content": "", "fileEdits": [edit]}]
    found = opened(xcode_database(root / XCODE, {CHAT: turns}))

    assert [one.size for one in extractables(found.contents, found.views[CHAT].ref.item(0))] == [9]
    assert found.items(CHAT)[1].text.endswith("-cone 6\n+cone 10\n")


def test_a_deleted_chat_is_recovered_and_its_deletion_is_an_inference(root, opened):
    deletes = f"DELETE FROM Turn WHERE conversationID = '{OTHER}'", f"DELETE FROM Conversation WHERE id = '{OTHER}'"
    xcode_database(root / XCODE, {OTHER: TURNS, CHAT: ["Hello", "Hi"]}, *deletes)

    found = opened()

    gone = found.sessions[OTHER]
    assert (gone.state, gone.verdict.basis, gone.title) == (State.DELETED, Basis.INFERRED, "Chat A")
    assert [(item.text, item.status, item.removed) for item in found.items(OTHER)] == [
        (text, Status.CARVED, False) for text in TURNS
    ]
    assert found.sessions[CHAT].state is State.PRESENT


def test_a_deleted_turn_is_in_its_place_and_marked(root, opened):
    xcode_database(root / XCODE, {CHAT: TURNS}, "DELETE FROM Turn WHERE rowID IN (3, 4)")

    items = opened().items(CHAT)

    assert [(item.text, item.removed) for item in items] == [(text, text in TURNS[2:4]) for text in TURNS]


def test_a_rewritten_turn_is_shown_once_and_its_earlier_words_are_searched(root, opened):
    longer = "UPDATE Turn SET data = ? WHERE rowID = 2", (b'{"content": "%s"}' % (b"Stirred. " * 30),)
    xcode_database(root / XCODE, {CHAT: TURNS}, longer)

    found = opened()

    assert [item.removed for item in found.items(CHAT)] == [False] * 6
    assert list(search_hits(found.contents, '"It is mixed"'))


def test_the_start_of_a_deleted_turn_is_shown_though_its_overflow_page_is_lost(root, opened):
    turns = ["Go", "Cone ten " + "clay " * 900, "Stop", "Done"]
    xcode_database(root / XCODE, {CHAT: turns}, "DELETE FROM Turn WHERE rowID = 2")

    item = next(item for item in opened().items(CHAT) if "Cone ten" in item.text)

    assert (item.kind, item.partial, item.removed) == (ItemKind.FRAGMENT, True, True)


def test_rows_that_damage_cut_off_are_not_called_deleted(root, opened):
    turns = [f"Turn {number} " + "clay " * 100 for number in range(40)]
    path = xcode_database(root / XCODE, {CHAT: turns})
    data = bytearray(path.read_bytes())
    data[4096 : 4096 + 8] = data[3 * 4096 : 3 * 4096 + 8] = bytes(8)  # The headers of both tables' root pages.
    path.write_bytes(data)

    found = opened()

    items = found.items(CHAT)
    assert [item.text for item in items if item.kind is ItemKind.PROMPT] == turns[::2]
    assert not any(item.removed for item in items)
    assert found.sessions[CHAT].state is State.PRESENT
    assert ProblemKind.DAMAGE in {problem.kind for problem in found.problems}


def test_an_earlier_version_of_a_turn_whose_id_is_damaged_is_not_a_removed_turn(root, opened):
    longer = "UPDATE Turn SET data = ? WHERE rowID = 2", (b'{"content": "%s"}' % (b"Stirred. " * 30),)
    path = xcode_database(root / XCODE, {CHAT: TURNS}, longer)
    own = f"{CHAT[:-4]}0001{CHAT}".encode()
    path.write_bytes(path.read_bytes().replace(own, own[:40] + b"3" + own[41:], 1))

    found = opened()

    assert not any(item.removed for chat in found.sessions for item in found.items(chat))
    assert [problem.message for problem in found.problems] == ["two versions of one turn have different ids"]
