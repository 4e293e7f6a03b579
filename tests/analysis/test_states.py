"""A session's state, when it was deleted, and which stores still hold it."""

import os

import pytest

from contrail.evidence import tree
from contrail.model import labels
from contrail.model.basis import Basis
from contrail.model.session import State
from tests.homes import (
    ONE,
    Findings,
    add_app,
    add_json,
    add_log,
    add_session_folders,
    add_store,
    at,
    insert,
    preview,
    prompt,
    stamp,
    table,
    turn,
)

DELETED_BY_CLI = f"[INFO] Cleaning up session {ONE}: Session deleted via sessions.delete"
DELETED_BY_APP = (
    f" INFO github_app::session: session not found in memory during delete (already evicted) session_id={ONE}"
)


def logged(evidence, *lines):
    evidence.add("logs/process-1-2.log", "".join(f"{stamp(seconds)} {text}\r\n" for seconds, text in lines))


def folder(evidence):
    evidence.add(f"session-state/{ONE}/workspace.yaml", f"id: {ONE}\n")


def lock(evidence):
    evidence.add(f"session-state/.session-operation-locks/{ONE}.lock", "")


def transcript(evidence):
    add_log(evidence, ONE, prompt("Hello"))


def empty_transcript(evidence):
    add_log(evidence, ONE)


def stored_turn(evidence):
    add_store(evidence, turn(ONE, 0, "Hello", "Hi", 10))


def bare_store_row(evidence):
    add_store(evidence, insert("sessions", id=ONE, cwd="/home/dev"))


def stored_usage(evidence):
    add_store(evidence, *table("assistant_usage_events", session_id=ONE, model="large", input_tokens=5))


def bare_app_row(evidence):
    add_app(evidence, insert("sessions", id=ONE, total_input_tokens=0))


def titled_app_row(evidence):
    add_app(evidence, insert("sessions", id=ONE, title="Refunds"))


def cloud_row(evidence):
    add_app(evidence, insert("sessions", id=ONE, total_input_tokens=9, execution_location="cloud"))


def reply_preview(evidence):
    add_app(evidence, preview(ONE, "Hi"))


def logged_deletion(evidence):
    logged(evidence, (60, DELETED_BY_CLI))


STATES = [
    (State.PRESENT, transcript),
    (State.PRESENT, empty_transcript, reply_preview),
    (State.UNPROMPTED, empty_transcript),
    (State.UNPROMPTED, folder, bare_app_row, bare_store_row),
    (State.TRACE, lock),
    (State.TRACE, lock, bare_app_row, bare_store_row, logged_deletion),
    (State.DELETED, lock, stored_turn),
    (State.DELETED, lock, stored_usage),
    (State.DELETED, lock, reply_preview),
    (State.DELETED, lock, titled_app_row),
    (State.DELETED, folder, stored_turn),
    (State.DELETED, stored_turn, logged_deletion),
    (State.NOT_COLLECTED, stored_turn),
    (State.NOT_COLLECTED, lock, cloud_row),
    (State.NOT_COLLECTED, folder, cloud_row),
]


@pytest.mark.parametrize("case", STATES, ids=lambda case: "-".join([case[0], *(add.__name__ for add in case[1:])]))
def test_the_state_follows_from_what_is_left(evidence, case):
    state, *traces = case
    for add in traces:
        add(evidence)

    [session] = Findings(evidence).sessions.values()

    assert (session.id, session.state, session.deleted is not None) == (ONE, state, state is State.DELETED)
    assert session.origins
    assert ("gone" in [store.detail for store in session.survival]) == (state is State.DELETED)


def test_a_transcript_that_windows_will_not_open_is_not_deleted(evidence, monkeypatch):
    def locked(location):
        raise PermissionError(13, "The file is in use by another process")

    transcript(evidence)
    stored_turn(evidence)
    monkeypatch.setattr(tree, "OPENS_TO_CHECK", True)
    monkeypatch.setattr(tree, "open_regular", locked)

    session = Findings(evidence).sessions[ONE]

    assert session.state is State.NOT_COLLECTED
    assert "in use" in labels.state_reason(session.verdict)


def test_an_id_in_a_log_is_not_a_session_unless_the_wording_says_so(evidence):
    logged(evidence, (1, f"[INFO] archived workspace workspace_id={ONE}"))
    assert not Findings(evidence).sessions


@pytest.mark.parametrize("line", [DELETED_BY_CLI, DELETED_BY_APP, DELETED_BY_APP.replace(ONE, f'"{ONE}"')])
def test_a_log_gives_the_moment_of_a_deletion(evidence, line):
    stored_turn(evidence)
    logged(evidence, (1, "[INFO] Café"), (60, line), (70, f"[ERROR] No such session {ONE}"))

    deleted = Findings(evidence).sessions[ONE].deleted

    assert deleted.earliest == deleted.latest == at(60)
    assert line.encode() in evidence.bytes_at(deleted.origins[0])


def test_a_title_cannot_pose_as_a_logged_deletion(evidence):
    lock(evidence)
    stored_turn(evidence)
    logged(evidence, (60, f"[INFO] Session named: {DELETED_BY_CLI}"))

    assert Findings(evidence).sessions[ONE].deleted.earliest == at(10)


def test_without_a_log_a_deletion_lies_between_the_last_sign_of_life_and_the_last_change(evidence):
    add_session_folders(evidence)
    stored_turn(evidence)
    add_app(evidence, insert("sessions", id=ONE, created_at=stamp(1), updated_at=stamp(80)))
    logged(evidence, (20, f"[INFO] Workspace initialized: {ONE}"), (70, f"[ERROR] Session not found: {ONE}"))
    add_json(evidence, "command-history-state.json", {"commandHistory": [f"/session delete {ONE} --yes"]})
    for path in evidence.root.rglob("*"):
        os.utime(path, (at(100).timestamp(),) * 2)

    deleted = Findings(evidence).sessions[ONE].deleted

    assert (deleted.earliest, deleted.latest) == (at(20), at(100))
    assert b"Workspace initialized" in evidence.bytes_at(deleted.origins[0])
    assert deleted.basis is Basis.INFERRED and "command history" in labels.deletion_basis(deleted)


def test_a_deletion_comes_after_the_apps_intent(evidence):
    add_session_folders(evidence)
    add_app(evidence, preview(ONE, "Hi", 5), *table("session_deletion_intents", session_id=ONE, created_at=stamp(40)))

    assert Findings(evidence).sessions[ONE].deleted.earliest == at(40)


def test_a_logged_deletion_of_a_session_that_is_here_is_a_contradiction(evidence):
    transcript(evidence)
    logged_deletion(evidence)

    found = Findings(evidence)

    assert found.sessions[ONE].state is State.PRESENT
    assert found.facts("deleted, yet present", of=ONE)


def test_the_table_of_stores_tells_live_rows_from_recovered_ones_and_from_copies(evidence):
    lock(evidence)
    stored_turn(evidence)
    add_app(evidence, *table("session_context_usage", session_id=ONE, tokens=7), "DELETE FROM session_context_usage")
    add_app(evidence, preview(ONE, "Hi"), name="data.db.pre-update-backup-1.1.28-1")

    held = {one.store: one.detail for one in Findings(evidence).sessions[ONE].survival if one.held}

    assert held == {
        "session-store.db": "1 turn",
        "Recovered rows": "1 row",
        "data.db copy": "1 preview",
        "Lock and state files": "1 lock file",
    }


def test_nothing_is_joined_across_users(evidence):
    transcript(evidence)
    (evidence.root / "home/dev").rename(evidence.root / "home/ann")
    lock(evidence)
    stored_turn(evidence)

    states = {view.home.user: view.session.state for view in Findings(evidence).views}

    assert states == {"ann": State.PRESENT, "dev": State.DELETED}
