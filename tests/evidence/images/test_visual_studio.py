"""Visual Studio's deleted traces, logs and edit snapshots."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from contrail.demo.editors.visual_studio import CHAT, ID, chat, reply, request
from contrail.demo.image import CLUSTER, clusters_of
from tests.carvers import check_carver
from tests.clients.visual_studio.made import FOLDER, LOG, LOGS, SAVED, SPANS, batch, command, executed, snapshots
from tests.corruption import corrupted
from tests.disks import GONE, LIVE, by_id, disk, files_of, said, session, with_deleted, write
from tests.exporting import export
from tests.planted import TOKEN

pytestmark = pytest.mark.usefixtures("in_process")
TRACE = f"{LOGS}/traces/a_VSGitHubCopilot_traces.jsonl"
LINES = b"".join(map(batch, SPANS))
ASKED = chat(request(1, "Raise it"), reply(1, command("c3", "dir", "Listed"), "Done"))
EDIT = snapshots(1, "c1", "Cap.cs", b"cap 5\n", b"cap 9\n")
*COPIES, STATE = EDIT
CLI = files_of(session(LIVE, "Still here"))


def carved(folder, *contents, files=None):
    free = [cluster for content in contents for cluster in clusters_of(content)]
    return export(write(folder, "disk.raw", disk(CLI | (files or {}), free)))


def calls(found, chat=ID):
    return [item for item in by_id(found)[chat]["items"] if item["kind"] == "tool_call"]


def facts(found, kind):
    return [fact for fact in (*found["facts"], *found["remnants"]) if fact["kind"] == kind]


def test_lines_of_a_trace_come_back_from_anywhere_and_show_no_deletion(tmp_path):
    found = carved(tmp_path, b"the end of a lost line\n" + LINES + batch(executed(9, "c4", f"echo {TOKEN}", "Said")))

    assert (by_id(found)[ID]["client"], by_id(found)[ID]["state"]) == ("Visual Studio", "not-collected")
    assert (said(found, ID), len(calls(found)), len(found["secrets"])) == (["Raise the cap"], 2, 1)
    assert "unallocated" in calls(found)[0]["origins"][0]["where"]
    assert (TOKEN in json.dumps(found), found["problems"]) == (False, [])


@pytest.mark.parametrize("state", ["present", "deleted"])
def test_a_carved_trace_dates_its_chat_and_adds_a_call(state, tmp_path):
    lines = LINES + batch(executed(6, "c9", "whoami", "dev"))

    found = carved(tmp_path, lines, files={CHAT: ASKED}) if state == "present" else carved(tmp_path, lines, ASKED)

    [session] = (one for one in found["sessions"] if one["id"] == ID)
    assert (session["state"], said(found, ID), said(found, ID, removed=True)) == (state, ["Raise it"], [])
    assert [(item["text"], item["time"][14:19]) for item in calls(found)] == [("dir", "26:44"), ("whoami", "26:46")]


def test_a_carved_copy_of_a_live_span_is_one_more_origin(tmp_path):
    [call] = calls(carved(tmp_path, LINES, files={TRACE: LINES}))

    assert len({origin["file"] for origin in call["origins"]}) == 2


def test_the_halves_of_two_spans_never_pass_for_one(tmp_path):
    own, other = (batch(executed(1, "c1", name, name * CLUSTER)) for name in "ab")
    spliced = own[:CLUSTER] + other.replace(ID.encode(), GONE.encode())[CLUSTER:]

    found = carved(tmp_path, spliced, files={CHAT: ASKED})

    assert [(item["text"], bool(item.get("partial"))) for item in calls(found)] == [("dir", False), ("a", True)]
    assert "nothing confirms" in calls(found)[1]["note"]


def test_a_line_without_its_end_is_searched_for_secrets_and_other_programs_spans_are_not(tmp_path):
    cut = batch(executed(1, "c1", f"echo {TOKEN}", "a" * CLUSTER))[:CLUSTER]
    foreign = batch(executed(1, "c1", "vs-copilot", "Another program's")).replace(b'"vs-copilot"', b'"shop"', 1)

    found = carved(tmp_path, cut + bytes(CLUSTER), foreign)

    assert (set(by_id(found)), len(found["secrets"])) == ({LIVE}, 1)


def test_an_entry_gives_a_scattered_trace_whole_and_to_its_user(tmp_path):
    lines = b"".join(batch(executed(at, f"c{at}", f"step {at}", "Done " * 300)) for at in range(12))

    found = with_deleted(tmp_path, {TRACE: lines})

    assert by_id(found)[ID]["home"] == by_id(found)[LIVE]["home"]
    assert [(item["text"], item.get("partial"), len(item["origins"])) for item in calls(found)] == [
        (f"step {at}", None, 1) for at in range(12)
    ]


@pytest.mark.parametrize("named", [False, True])
def test_a_log_names_its_chats_and_only_an_entry_gives_its_other_lines(named, tmp_path):
    log = f"[10:00:00 V] Sent {TOKEN}\r\n".encode() + LOG

    found = with_deleted(tmp_path, {f"{LOGS}/1.chat.log": log}) if named else carved(tmp_path, log)

    assert (by_id(found)[ID]["cwd"], by_id(found)[ID]["state"]) == (FOLDER, "trace")
    assert ([fact["text"] for fact in facts(found, "chat saved as")], len(found["secrets"])) == ([SAVED], named)


@pytest.mark.parametrize("before", [b"", LOG.ljust(4096)], ids=["all", "the end"])
def test_another_files_text_in_a_logs_clusters_is_not_the_logs(before, tmp_path):
    assert (
        with_deleted(tmp_path, {f"{LOGS}/1.chat.log": before + json.dumps([{"key": TOKEN}]).encode()})["secrets"] == []
    )


def test_a_log_line_that_is_quoted_in_json_names_no_chat(tmp_path):
    assert set(by_id(carved(tmp_path, json.dumps(LOG.decode()).encode()))) == {LIVE}


def test_without_entries_a_snapshots_state_names_the_edited_file_and_no_text_is_taken_for_a_copy(tmp_path):
    found = carved(tmp_path, *EDIT.values())

    assert (by_id(found)[ID]["cwd"], by_id(found)[ID]["state"]) == (FOLDER, "not-collected")
    assert [fact["text"] for fact in facts(found, "file named by a snapshot")] == [f"{FOLDER}\\Cap.cs"]
    assert "cap 9" not in json.dumps(found)
    assert "copies of edited files, and most lines of its log, have nothing that marks them" in json.dumps(found)


@pytest.mark.parametrize("deleted", [list(EDIT), COPIES, [STATE]])
def test_entries_give_an_edit_with_what_is_still_live(deleted, tmp_path):
    live = CLI | {path: content for path, content in EDIT.items() if path not in deleted}

    [edit] = facts(with_deleted(tmp_path, {path: EDIT[path] for path in deleted}, live), "file edited")

    assert "-cap 5\n+cap 9" in edit["text"]
    assert ("only a deleted entry ties" in json.dumps(edit)) is (deleted != [STATE])


def test_a_copy_that_is_cut_gives_no_difference(tmp_path):
    files = EDIT | {COPIES[1]: f"key {TOKEN}\n".encode().ljust(4096) + bytes(range(256))}

    found = with_deleted(tmp_path, files)

    assert (facts(found, "file edited"), len(facts(found, "content before the edit"))) == ([], 1)
    assert len(found["secrets"]) == 1


def test_an_earlier_save_of_a_live_state_repeats_no_edit(tmp_path):
    found = carved(tmp_path, EDIT[STATE], files=EDIT)

    assert (len(facts(found, "file edited")), facts(found, "file named by a snapshot")) == (1, [])


@pytest.mark.parametrize(
    ("carver", "content", "path"),
    [("lines", LINES, TRACE), ("lines", LOG, f"{LOGS}/a.log"), ("snapshots", EDIT[STATE], STATE)],
    ids=["trace", "log", "state"],
)
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), named=st.booleans())
def test_spoilt_bytes_give_only_records_that_cite_them(carver, content, path, data, named):
    assert check_carver(f"visual-studio-{carver}", content, f"/{path}" if named else None)
    check_carver(f"visual-studio-{carver}", data.draw(corrupted(content)), f"/{path}" if named else None)
