"""A list of messages in free space is Neovim's only where something shows it."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from contrail.demo.editors.visual_studio import guid
from contrail.demo.image import clusters_of, interleaved
from tests.carvers import check_carver
from tests.corruption import corrupted
from tests.disks import HOME, LIVE, by_id, disk, files_of, said, session, with_deleted, write
from tests.editors import saved_by_neovim
from tests.exporting import export
from tests.planted import TOKEN

pytestmark = pytest.mark.usefixtures("in_process")
PATH = f"{HOME}/.local/share/nvim/copilotchat_history/default.json"
UNNAMED = f"unnamed-{guid('One')}"


def carved(folder, free, files=None):
    return export(write(folder, "disk.raw", disk(files_of(session(LIVE, "Still here")) | (files or {}), free)))


@pytest.mark.parametrize(("result", "outcome"), [("Made", "ran"), ("User skipped this function call.", "denied")])
def test_a_chat_with_a_tool_result_comes_back_and_says_how_it_was_known(result, outcome, tmp_path):
    saves = saved_by_neovim(["One"], result), saved_by_neovim(["One", f"Use {TOKEN}"], result)

    found = carved(tmp_path, [cluster for save in saves for cluster in clusters_of(save)])

    chat = by_id(found)[UNNAMED]
    assert (chat["client"], chat["state"], len(said(found, UNNAMED)), found["problems"]) == ("Neovim", "deleted", 2, [])
    assert [item["outcome"] for item in chat["items"] if item["kind"] == "tool_call"] == [outcome]
    assert "is inferred from the form of its tool results" in json.dumps(found)
    assert found["secrets"]
    assert TOKEN not in json.dumps(found)


def test_a_chat_that_only_has_the_form_is_a_remnant_of_no_program(tmp_path):
    found = carved(tmp_path, clusters_of(saved_by_neovim(["One"])))

    [remnant] = found["remnants"]
    assert (set(by_id(found)), remnant["kind"]) == ({LIVE}, "conversation of an unknown program")
    assert "Re: One" in remnant["text"]


def test_other_programs_lists_of_messages_are_left_alone(tmp_path):
    asked = {"id": str(guid(1)), "role": "user", "content": "Hello"}
    answer = {"id": str(guid(2)), "role": "assistant", "content": "Hi"}
    call = answer | {"tool_calls": [{"id": "c", "type": "function", "function": {"name": "a", "arguments": "{}"}}]}
    result = {"id": "c", "role": "tool", "tool_call_id": "c", "content": "Done"}
    others = [asked, answer], [asked, call, result], [asked, answer | {"createdAt": 1}, asked | {"content": ""}]

    found = carved(tmp_path, [cluster for other in others for cluster in clusters_of(json.dumps(other).encode())])

    assert (set(by_id(found)), found["remnants"], len(found["sources"][0]["homes"])) == ({LIVE}, [], 1)


def test_an_earlier_save_is_known_by_the_ids_of_the_live_chat(tmp_path):
    found = carved(tmp_path, clusters_of(saved_by_neovim(["One", "Taken out"])), {PATH: saved_by_neovim(["One"])})

    assert (set(by_id(found)), by_id(found)["default"]["state"]) == ({LIVE, "default"}, "present")
    assert (said(found, "default"), said(found, "default", removed=True)) == (["One"], ["Taken out"])


def test_an_earlier_save_of_a_chat_that_two_homes_have_is_not_a_deleted_one(tmp_path):
    content = saved_by_neovim(["One"], "Made")

    found = carved(tmp_path, clusters_of(content), {PATH: content, PATH.replace("/dev/", "/ann/"): content})

    assert "deleted" not in [one["state"] for one in found["sessions"]]


def test_an_entry_gives_the_messages_before_a_lost_cluster(tmp_path):
    content = saved_by_neovim(["One", "a" * 9000])

    found = with_deleted(tmp_path, {PATH: content[:4096] + bytes(4096) + content[8192:]})

    assert (said(found, "default"), said(found, "default", "reply")) == (["One"], ["Re: One"])
    assert "Gap in the carved log" in json.dumps(by_id(found)["default"])


def test_no_message_of_another_chat_passes_for_this_ones(tmp_path):
    chats = [saved_by_neovim([first, *(first * 700 + str(n) for n in range(5))], "Made") for first in ("One", "Two")]
    own, other = map(clusters_of, chats)

    for number, free in enumerate((interleaved(*chats), own[:1] + other[1:])):
        items = by_id(carved(tmp_path / str(number), free))[UNNAMED]["items"]
        sure = [item["text"] for item in items if not item.get("partial")]
        assert "One" in sure
        assert "Two" not in "".join(sure)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=corrupted(saved_by_neovim(["One", "Two " * 200], "Made")), path=st.sampled_from([None, f"/{PATH}"]))
def test_spoilt_bytes_give_only_records_that_cite_them(data, path):
    check_carver("neovim-chats", data, path)
