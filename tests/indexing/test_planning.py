from contrail.demo.editors import plugins
from contrail.indexing import planning
from tests.exporting import export
from tests.homes import Findings, add_json


def test_history_that_is_too_long_to_compare_is_reported(evidence, monkeypatch):
    monkeypatch.setattr(planning, "_MAX_CARRIED", 2)
    add_json(evidence, "command-history-state.json", {"commandHistory": ["one", "two", "three"]})

    [problem] = Findings(evidence).problems

    assert "only the first 2 drafts and history lines" in problem.message


def test_the_large_chats_of_one_store_are_not_joined_at_once(tmp_path, monkeypatch):
    sizes = [60_000] * 3 + [10] * 30
    chats = {f"{at:08}-0000-0000-0000-{at:02}0000000000": ["Why?", "a" * size] for at, size in enumerate(sizes)}
    plugins.xcode_database(tmp_path / "evidence" / plugins.XCODE, chats)
    batches, batch_sessions = [], planning.batch_sessions
    monkeypatch.setattr(planning, "_BATCH_RECORDS", 30)
    monkeypatch.setattr(planning, "batch_sessions", lambda tasks: batches.extend(batch_sessions(tasks)) or batches)

    assert len(export(tmp_path / "evidence")["sessions"]) == len(sizes)
    assert max(sum(int(task.id[:8]) < 3 for task in batch) for batch in batches) == 1
