"""A file system can still name a deleted chat whose content is gone."""

import pytest

from contrail.evidence.gaps import LISTED
from tests.disks import GONE, HOME, LIVE, files_of, problems, said, session, with_deleted
from tests.evidence.images.test_editors import CLIENTS, OTHER, PLUGINS
from tests.exporting import export

pytestmark = pytest.mark.usefixtures("in_process")
TRIMMED = bytes(5000)
STATE, WORKSPACE = f"{HOME}/.copilot/session-state", f"{HOME}/.config/Code/User/workspaceStorage/0a"
NAMED = "is named by a deleted directory entry"


def gaps(found):
    return sorted(one["file"] for one in found["problems"] if one["kind"] == "gap")


@pytest.mark.parametrize("make", CLIENTS)
def test_an_editors_trimmed_chat_is_a_gap_and_never_nothing(make, tmp_path):
    path, _ = make(tmp_path, GONE, ["One"])

    found = with_deleted(tmp_path, {path: TRIMMED}, live={})

    assert (gaps(found), found["sessions"]) == ([f"volume/{path}"], [])
    assert NAMED in problems(found)


def test_each_store_of_the_other_clients_is_named_once(tmp_path):
    paths = [
        f"{STATE}/{GONE}/events.jsonl",
        f"{STATE}/{OTHER}.jsonl",
        f"{HOME}/.copilot/session-store.db",
        f"{HOME}/.copilot/data.db",
        f"{WORKSPACE}/chatSessions/{GONE}.json",
        f"{WORKSPACE}/chatSessions/{OTHER}.jsonl",
        f"{WORKSPACE}/GitHub.copilot-chat/transcripts/{OTHER}.jsonl",
        f"{PLUGINS}/apps.json",
    ]

    found = with_deleted(tmp_path, dict.fromkeys(paths, TRIMMED))

    assert gaps(found) == sorted(f"volume/{path}" for path in paths)
    assert len(found["sources"][0]["homes"]) == 1


def test_a_record_without_a_size_or_clusters_still_names_its_file(tmp_path):
    path = f"Users/Ann/.copilot/session-state/{GONE}/events.jsonl"

    found = with_deleted(tmp_path, {path: b""})

    assert gaps(found) == [f"volume/{path}"]
    assert {home["user"] for home in found["sources"][0]["homes"]} == {"dev", "Ann"}
    assert "Ann" not in problems(export(tmp_path / "evidence/disk.raw", "--user", "dev"))
    assert gaps(export(tmp_path / "evidence/disk.raw", "--user", "Ann")) == [f"volume/{path}"]


def test_a_solution_in_no_home_is_enough_to_open_the_image(tmp_path):
    path = f"src/App/.vs/App/copilot-chat/0a/sessions/{GONE}"

    assert gaps(with_deleted(tmp_path, {path: TRIMMED}, live={})) == [f"volume/{path}"]


def test_only_the_log_that_gave_nothing_is_a_gap(tmp_path):
    lost = f"{STATE}/{OTHER}/events.jsonl"

    found = with_deleted(tmp_path, {lost: TRIMMED} | files_of(session(GONE, "Long gone")))

    assert (gaps(found), said(found, GONE)) == ([f"volume/{lost}"], ["Long gone"])


def test_other_programs_files_and_what_a_client_deletes_as_it_works_are_no_gaps(tmp_path):
    chat = f"{WORKSPACE}/chatSessions/{GONE}"
    live = files_of(session(LIVE, "Still here")) | {f"{chat}.jsonl": b'{"kind":0,"v":{"version":3,"requests":[]}}\n'}
    paths = [f"{chat}.json", f"{PLUGINS}/auth.db-wal", f"{HOME}/app/data.db", f"{HOME}/app/{OTHER}/events.jsonl"]

    assert NAMED not in problems(with_deleted(tmp_path, dict.fromkeys(paths, TRIMMED), live=live))


def test_past_the_limit_they_are_counted(tmp_path):
    paths = [f"{STATE}/{GONE[:-2]}{at:02}.jsonl" for at in range(LISTED + 5)]

    found = with_deleted(tmp_path, dict.fromkeys(paths, b"\0"))

    assert len(gaps(found)) == LISTED + 1
    assert "4 other paths" in problems(found)
