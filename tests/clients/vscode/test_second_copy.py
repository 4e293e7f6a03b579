"""A chat whose own file is gone, and second copies beside one that is not."""

import shutil
from datetime import UTC, datetime

import pytest

from contrail.clients.shared.areas import Area
from contrail.demo.editors.vscode import ID, SENT, STORAGE, chat, request
from contrail.model.records import Topic
from contrail.model.session import State
from contrail.model.transcript import ItemKind
from tests.chats import add, add_state, compact, uri
from tests.databases import add_database
from tests.helpers import Evidence
from tests.homes import Findings

FORK = "0a1b2c3d-0000-4000-8000-00000000f00d"
EXTENSION = "GitHub.copilot-chat/"
NOTICE = "[Terminal 7 notification: command completed.]\nTerminal output:\n$  make all\nbuilt"


def lines(entries):
    return "".join(compact(entry) + "\n" for entry in entries)


def user(text):
    return [("user.message", {"content": text})]


def said(text):
    return [("assistant.message", {"content": text, "toolRequests": []})]


def called(call_id, name, arguments, *inside, success=True):
    asked = {"toolCallId": call_id, "name": name, "arguments": compact(arguments)}
    return [
        ("assistant.message", {"content": "", "toolRequests": [asked]}),
        ("tool.execution_start", {"toolCallId": call_id, "toolName": name, "arguments": arguments}),
        *(event for events in inside for event in events),
        *[("tool.execution_complete", {"toolCallId": call_id, "success": success})] * (success is not None),
    ]


def command(text, **more):
    return called(text, "run_in_terminal", {"command": text}, **more)


def transcript(*steps):
    """An event a second, from the moment `SENT`."""
    events = [("session.start", {"sessionId": ID, "vscodeVersion": "1.139.1", "startTime": ""})]
    events += [event for step in steps for event in step]
    times = (datetime.fromtimestamp(SENT / 1000 + number, UTC).isoformat() for number in range(len(events)))
    return lines(
        {"type": kind, "data": data, "id": time, "timestamp": time}
        for (kind, data), time in zip(events, times, strict=True)
    )


def add_transcript(evidence, *steps):
    evidence.path(STORAGE + "chatSessions/other", Area.VSCODE)
    add(evidence, f"{EXTENSION}transcripts/{ID}.jsonl", transcript(*steps))


def add_debug(evidence, *entries):
    logged = ({"ts": SENT + 1000 * at, "type": kind, "name": name, "attrs": attrs} for at, kind, name, attrs in entries)
    add(evidence, f"{EXTENSION}debug-logs/{ID}/main.jsonl", lines(logged))


def add_turns(evidence, *turns, more=()):
    table = "CREATE TABLE turns (session_id TEXT, turn_index INTEGER, user_message TEXT, assistant_response TEXT)"
    rows = (("INSERT INTO turns VALUES (?, ?, ?, ?)", (ID, number, *turn)) for number, turn in enumerate(turns))
    add_database(evidence, "globalStorage/github.copilot-chat/session-store.db", Area.VSCODE, table, *rows, *more)


def outcomes(evidence):
    return [(call.outcome, call.outcome_basis) for call in Findings(evidence).calls(ID)]


def test_success_proves_nothing_and_failure_only_if_the_model_went_on(evidence):
    add_transcript(
        evidence, user("Go"), command("a"), command("b", success=False), said("Oh"), command("c", success=False)
    )

    assert outcomes(evidence) == [("unfinished", "unknown"), ("failed", "recorded"), ("unfinished", "unknown")]


def test_a_transcript_opened_alone_is_judged_alike(tmp_path):
    alone = Evidence(tmp_path / "folder")
    alone.root = alone.root / f"{ID}.jsonl"
    alone.root.write_text(transcript(user("Go"), command("a")))

    assert outcomes(alone) == [("unfinished", "unknown")]


def test_machine_text_and_a_subagents_words_are_not_the_users(evidence):
    task = called("s", "runSubagent", {"prompt": "Look", "agentName": "Explore"}, user("Look"), said("Nothing"))
    cut_off = called("t", "runSubagent", {"prompt": "Look again"}, user("Look again"), success=None)
    button = user('Continue: "Continue to iterate?"')
    add_transcript(evidence, user("Go"), task, said("None"), user(NOTICE), button, cut_off, user("Stop"), said("Yes"))

    found = [item for item in Findings(evidence).items(of=ID) if item.author]

    assert [(item.kind, item.author.author, item.agent) for item in found] == [
        ("prompt", "user", None),
        ("subagent_prompt", "agent", "Explore"),
        ("subagent_reply", "subagent", "Explore"),
        ("reply", "agent", None),
        ("injected", "terminal", None),
        ("injected", "program", None),
        ("subagent_prompt", "agent", "subagent"),
        ("prompt", "user", None),
        ("reply", "agent", None),
    ]


def test_the_debug_log_gives_each_call_its_own_result_and_the_missing_ends(evidence):
    again = called("again", "run_in_terminal", {"command": "rm a"})
    add_transcript(evidence, command("rm a"), again, command("rm b"))
    edited = "Note: The user manually edited the command to `rm c` (terminal ID=1), and this is the output"
    add_debug(
        evidence,
        (0, "user_message", "", {"content": "Go"}),
        (0, "tool_call", "manage_todo_list", {"args": '{"operation":"read","chatSessionResource":{}}', "result": "No"}),
        (
            2,
            "tool_call",
            "run_in_terminal",
            {"args": '{"command":"rm a"}', "result": "The user chose to skip the tool call"},
        ),
        (5, "tool_call", "run_in_terminal", {"args": '{"command":"rm a"}', "result": "removed"}),
        (8, "tool_call", "run_in_terminal", {"args": '{"command":"rm b"}', "result": edited}),
        (10, "agent_response", "", {"response": compact([{"parts": [{"type": "text", "content": "Gone"}]}])}),
    )

    found = Findings(evidence).items(ItemKind.PROMPT, ItemKind.TOOL_CALL, ItemKind.REPLY, of=ID)

    assert [(item.text, item.call and item.call.outcome) for item in found] == [
        ("Go", None),
        ("rm a", "denied"),
        ("rm a", "ran"),
        ("rm c", "ran"),
        ("Gone", None),
    ]
    assert (found[1].call.decided_by, found[2].call.output, found[3].call.proposal.text) == (
        "person",
        "removed",
        "rm b",
    )


def test_a_secret_in_a_model_request_was_sent(evidence):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    add_debug(evidence, (0, "llm_request", "chat", {"userRequest": f"<attachment>{token}</attachment>"}))

    (secret,) = Findings(evidence).secrets

    assert secret.sent_to_model


def test_the_terminal_shows_that_a_command_ran_only_if_it_was_asked_for_once(evidence):
    twice = called("again", "run_in_terminal", {"command": "rm a"})
    add_transcript(
        evidence, user("Go"), command("ls"), command("rm a"), twice, command("id"), command("make all"), user(NOTICE)
    )
    history = {"entries": [{"key": key, "value": {}} for key in (" ls", "rm a")]}
    add_state(evidence, ("terminal.history.entries.commands", history), folder="globalStorage/")

    unknown, inferred = ("unfinished", "unknown"), ("ran", "inferred")
    assert outcomes(evidence) == [inferred, unknown, unknown, unknown, inferred]


def test_the_editing_state_shows_which_edit_was_made(evidence):
    edits = (
        called(new, "replace_string_in_file", {"filePath": "/a", "oldString": "x", "newString": new}) for new in "yz"
    )
    add_transcript(evidence, user("Go"), *edits)
    operation = {"type": "textEdit", "uri": uri("/a"), "requestId": "r", "edits": [{"text": "z"}]}
    add(evidence, f"chatEditingSessions/{ID}/state.json", {"timeline": {"operations": [operation]}})

    assert outcomes(evidence) == [("unfinished", "unknown"), ("ran", "inferred")]


def test_the_store_gives_a_deleted_chat_its_first_prompt_and_last_reply(evidence):
    add_transcript(evidence, said("One"), user("Second"))
    add_turns(evidence, ("First", "One"), ("Second", "Two"))

    found = Findings(evidence)

    assert (found.talk(ID), found.sessions[ID].state) == (["First", "One", "Second", "Two"], State.DELETED)
    assert found.sessions[ID].opening == "First"
    assert not found.facts("turn missing from the transcript") + found.facts("reply missing from the transcript")


def test_copies_that_lack_the_participant_or_spell_a_link_differently_are_the_same_turn(evidence):
    link = {"kind": "inlineReference", "inlineReference": uri("/shop/a.py")}
    add(evidence, f"chatSessions/{ID}.json", chat(request("@workspace /explain this", "See ", link, ".")))
    add_transcript(evidence, user("this"), said("See [shop/a.py](shop/a.py#L1)."))
    add_turns(evidence, ("this", "See [shop/a.py](shop/a.py#L1)."))

    found = Findings(evidence)

    assert found.talk(ID) == ["@workspace /explain this", "See `a.py`."]
    assert not found.facts("turn missing from the transcript") + found.facts("reply missing from the transcript")


def test_a_file_in_the_store_is_not_said_to_be_touched(evidence):
    files = (
        "CREATE TABLE session_files (session_id TEXT, file_path TEXT)",
        f"INSERT INTO session_files VALUES ('{ID}', '/a')",
    )
    add_turns(evidence, ("Go", "No"), more=files)

    (fact,) = Findings(evidence).facts("file named in a call")

    assert (fact.text, fact.path, fact.topic) == ("/a", None, Topic.SESSION)


@pytest.mark.parametrize("parent_kept", [True, False])
def test_a_forks_turns_are_not_its_parents(evidence, parent_kept):
    named = {"result": {"metadata": {"sessionId": ID}}}
    copied = request("Name it", "Ledger", requestId="copy", timestamp=SENT + 2500, **named)
    own = request("Shorter", "Led", timestamp=SENT + 2900, **named)
    add(evidence, f"chatSessions/{FORK}.json", chat(copied, own, sessionId=FORK, creationDate=SENT + 2500))
    if parent_kept:
        add(evidence, f"chatSessions/{ID}.json", chat(request("Name it", "Ledger", **named)))
    add_transcript(evidence, user("Name it"), said("Ledger"), user("Shorter"), said("Led"))

    found = Findings(evidence)

    assert (found.talk(ID), found.sessions[FORK].forked_from) == (["Name it", "Ledger"], ID)
    assert found.sessions[ID].ended.timestamp() * 1000 <= SENT + 2500
    assert [item.inherited for item in found.items(ItemKind.PROMPT, of=FORK)] == [True, False]
    assert not found.facts("turn missing from the transcript")


def test_local_history_does_not_show_who_sent_a_request(evidence):
    add_turns(evidence, ("Go", "Done"))
    add(evidence, "entries.json", {"entries": [{"source": "Chat Edit: 'Go'"}]}, "History/1f/")

    (prompt,) = Findings(evidence).items(ItemKind.PROMPT, of=ID)

    assert (prompt.author.author, prompt.origins[-1].file.rpartition("/")[2]) == (None, "entries.json")


def test_an_imported_chat_is_no_fork(evidence):
    add(evidence, f"chatSessions/{ID}.json", chat(request("Go", result={"metadata": {"sessionId": FORK}})))

    assert [(one.id, one.forked_from) for one in Findings(evidence).sessions.values()] == [(ID, None)]


@pytest.mark.parametrize(("epoch", "removal"), [(2, "inferred"), (3, None)])
def test_a_restored_checkpoint_removes_the_requests_after_it(evidence, epoch, removal):
    add(evidence, f"chatSessions/{ID}.json", chat(request("a"), request("b")))
    points = [{"epoch": 0}, {"requestId": "request_a", "epoch": 1}, {"requestId": "request_b", "epoch": 2}]
    add(evidence, f"chatEditingSessions/{ID}/state.json", {"timeline": {"checkpoints": points, "currentEpoch": epoch}})

    found = Findings(evidence).items(ItemKind.PROMPT, of=ID)

    assert [item.removal and item.removal.basis for item in found] == [None, removal]


def test_a_chat_on_a_remote_host_is_not_deleted(evidence):
    add(evidence, f"chatSessions/{FORK}.json", chat(request("Local"), sessionId=FORK))
    add_transcript(evidence, user("Go"))
    home = evidence.root / "home/dev"
    remote = home / ".vscode-server/data/User" / STORAGE
    remote.mkdir(parents=True)
    shutil.move(home / ".config/Code/User" / STORAGE / EXTENSION, remote / EXTENSION)

    assert Findings(evidence).sessions[ID].state is State.NOT_COLLECTED


def test_a_turn_that_only_the_second_transcript_has_is_not_given_to_the_chat(evidence):
    add(evidence, f"chatSessions/{ID}.json", chat(request("Name it", "Ledger")))
    add_transcript(evidence, user("Name it"), said("Ledger"), user("Shorter"), said("Led"))
    add_turns(evidence, ("Name it", "Ledger"))

    found = Findings(evidence)

    assert found.talk(ID) == ["Name it", "Ledger"]
    assert found.texts("prompt that may be a fork's") + found.texts("reply that may be a fork's") == ["Shorter", "Led"]


def test_in_a_deleted_chat_such_a_turn_says_that_it_may_be_a_forks(evidence):
    add_transcript(evidence, user("Name it"), said("Ledger"), user("Shorter"), said("Led"))
    add_turns(evidence, ("Name it", "Ledger"))

    prompts = Findings(evidence).items(ItemKind.PROMPT, of=ID)

    assert [(item.text, "a fork's" in item.note) for item in prompts] == [("Name it", False), ("Shorter", True)]
