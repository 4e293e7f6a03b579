import json

import pytest
from click.testing import CliRunner

from contrail.case import Case
from contrail.cli import export as command
from contrail.model.origin import ContrailError
from contrail.reports import Depth, Paper, Section
from tests.reports.samples import Page, new_log


@pytest.fixture
def run(evidence, tmp_path, monkeypatch):
    """Runs the command on two sessions, a day apart, and gives its result."""
    for number in (0x11, 0x12):
        log = new_log(number)
        log.prompt(f"question {number:x}")
        log.shell("make", "built")
        for event in log.events:
            event["timestamp"] = f"2026-03-{number:x}T23:30:00.000Z"
        log.events[0]["data"]["startTime"] = log.events[0]["timestamp"]
        evidence.add(f"session-state/{log.id}/events.jsonl", bytes(log))
    monkeypatch.setattr(command, "open_case", lambda sources, rules: Case.open(sources, rules=rules, workers=0))
    return lambda name, *words: CliRunner().invoke(
        command.export, [str(evidence.root), "-o", str(tmp_path / name), *words]
    )


def test_its_choices_are_those_of_the_reports():
    assert (tuple(Section), tuple(Depth), tuple(Paper)) == (command.SECTIONS, command.DETAILS, command.PAPERS)


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("", ["11", "12"]),
        ("--session 00000012", ["12"]),
        ("--to 2026-03-11", ["11"]),
        ("--from 2026-03-12T23:00", ["12"]),
        ("--to 2026-03-12 --zone +02:00", ["11"]),
    ],
)
def test_sessions_are_chosen_by_prefix_or_period(run, tmp_path, words, wanted):
    result = run("out.json", *words.split())
    assert (result.exit_code, result.output.strip()) == (0, str(tmp_path / "out.json"))
    assert [session["id"][6:8] for session in json.loads((tmp_path / "out.json").read_bytes())["sessions"]] == wanted


def test_a_prefix_that_matches_nothing_exits_with_1(run, tmp_path):
    result = run("out.json", "--session", "ff")
    assert (result.exit_code, "ff" in result.output) == (1, True)
    assert not (tmp_path / "out.json").exists()


@pytest.mark.parametrize(
    ("name", "words", "cause"),
    [
        ("out.json", "--session 0000001", "2 sessions"),
        ("out.json", "--from yesterday", "yesterday"),
        ("out.json", "--from 2026-03-12 --to 2026-03-11", "before"),
        ("out.doc", "", ".pdf"),
    ],
)
def test_a_wrong_call_names_its_cause(run, name, words, cause):
    error = run(name, *words.split()).exception
    assert isinstance(error, ContrailError)
    assert cause in str(error)


def test_the_cover_sections_and_detail_follow_the_options(run, tmp_path):
    run("r.html", "--case-number", "7/26", "--examiner", "A. Examiner", "--without", "timeline", "--detail", "output")
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert all(text in page.chapters[""] for text in ("7/26", "A. Examiner"))
    assert "timeline" not in page.chapters
    assert "built" in page.card("make")
