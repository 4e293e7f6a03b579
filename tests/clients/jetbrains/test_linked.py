"""A chat that is in a Nitrite store and in the language server's transcript."""

import json

from contrail.demo.editors.jetbrains import STORE, session, store, turn
from contrail.demo.editors.plugins import write
from tests import partitions
from tests.disks import by_id, files_of, said
from tests.disks import session as cli_session
from tests.exporting import export

CHAT = session(conversationId="server")


def both(folder, *saves, **transcripts):
    home = folder / "evidence/home/dev"
    write(home / ".config/github-copilot" / STORE, store(*saves))
    for name, turns in transcripts.items():
        write(home / f".copilot/jb/{name}/partition-1.jsonl", partitions.partition(*turns))
    return export(folder / "evidence")


def files(item):
    return {origin["file"].rpartition("/")[2][:7] for origin in item["origins"]}


def items(found, kind):
    return [item for item in by_id(found)["chat"]["items"] if item["kind"] == kind]


def test_it_is_one_session_whose_messages_cite_both(tmp_path):
    found = both(tmp_path, [CHAT, turn(1, "Add", "Re: Add")], server=[partitions.turn("Add")])

    assert [(one["id"], one["title"], one["state"]) for one in found["sessions"]] == [
        ("chat", "Ledger totals", "present")
    ]
    assert [files(item) for kind in ("prompt", "reply") for item in items(found, kind)] == [{"copilot", "partiti"}] * 2


def test_turns_that_only_one_has_are_kept_in_order_and_not_called_removed(tmp_path):
    turns = [turn(1, "One", "Re: One"), turn(2, "Two", "Re: Two")]

    found = both(tmp_path, [CHAT, *turns], server=[partitions.turn("Two"), partitions.turn("Three")])

    assert said(found, "chat") == ["One", "Two", "Three"]
    assert said(found, "chat", "reply") == ["Re: One", "Re: Two", "Re: Three"]


def test_a_call_is_one_call_with_the_servers_arguments_and_outcome(tmp_path):
    calls = [
        {"id": name, "name": "run_in_terminal", "status": status}
        for name, status in (("a", "completed"), ("b", "cancelled"))
    ]
    calls[0]["result"] = [{"value": "only in the editor"}]
    logged = partitions.start("a"), partitions.complete("a", error="no rule"), partitions.complete("b", "cancelled")

    found = both(
        tmp_path, [CHAT, turn(1, "Go", ("AgentRound", {"toolCalls": calls}))], server=[partitions.turn("Go", *logged)]
    )

    first, second = items(found, "tool_call")
    assert (first["arguments"], first["outcome"], first["output"]) == ({"command": "make"}, "failed", "no rule")
    assert (second["tool"], second["outcome"]) == ("run_in_terminal", "denied")
    assert "own record says that it ran" in json.dumps(first)


def test_a_resumed_chat_takes_both_transcripts_and_counts_handed_over_turns_once(tmp_path):
    first, second = turn(1, "One", "Re: ", "One"), turn(2, "Two", "Re: Two")
    handed = [one for one in partitions.turn("One") if one["type"] in ("user.message", "assistant.message")]
    saves = [CHAT, first], [session(revision=2, conversationId="later"), first, second]

    found = both(tmp_path, *saves, server=[handed], later=[handed, partitions.turn("Two")])

    assert (list(by_id(found)), said(found, "chat")) == (["chat"], ["One", "Two"])
    assert said(found, "chat", "reply") == ["Re: ", "One", "Re: Two"]


def test_a_chat_that_its_store_has_dropped_is_deleted_though_its_transcript_remains(tmp_path):
    found = both(tmp_path, [CHAT], [session("other")], server=[partitions.turn("Add")])

    assert (by_id(found)["chat"]["state"], said(found, "chat")) == ("deleted", ["Add"])


def test_the_same_words_link_nothing_and_nor_does_an_id_that_two_chats_name(tmp_path):
    chats = [session(), turn(1, "Add"), *(session(name, conversationId="shared") for name in "ab")]

    found = both(tmp_path, chats, server=[partitions.turn("Add")], shared=[partitions.turn("Add")])

    assert set(by_id(found)) == {"chat", "a", "b", "server", "shared"}


def test_a_session_of_the_cli_that_a_chat_names_stays_its_own(tmp_path):
    for name, content in files_of(cli_session("server", "Add"), home="home/dev").items():
        write(tmp_path / "evidence" / name, content)

    assert set(by_id(both(tmp_path, [CHAT, turn(1, "Add")]))) == {"chat", "server"}
