"""Cases that released versions saved. If one fails, change the program: never the files in `kept`."""

import hashlib
import shutil
from pathlib import Path

import pytest

from contrail.case import Custody, casefile, verify_case
from contrail.query import decisions
from contrail.query.views import CaseDetails
from tests.case.work import noted, reopen, things

KEPT = Path(__file__).with_name("kept")
DIGESTS = {
    "format-3.contrail": "fd8a1e531bd6cb45c108414914fb03faea5838ddd4a1fa0bcb430d255869f6e2",
    "format-2.contrail": "a243a5f18b7bdc06749337775c75a5447a73794703effc7db993ce34d59ee999",
    "format-1.contrail": "697a895e4edecf39d0bea33c77b6b4d535709356932bb9977cff8e50ec4fa08f",
    "format-1.zip": "0deb7cfe1d773bd1cccdadfffe73175971f139fbc1011911a6a62fe6d62f0786",
    "format-1-vscode.contrail": "a130f53e81531975714c1f5d1e6099350732f9fbd86dd5a1afecd45fb4adc147",
    "format-1-vscode.zip": "31bcec72f50f21ae45ae0d60cf4af090abefb71646a2ea4f72252120035a1514",
}


@pytest.fixture
def first(tmp_path):
    return Path(shutil.copyfile(KEPT / "format-1.contrail", tmp_path / "first.contrail"))


def test_each_format_has_a_kept_case_that_nobody_has_changed():
    assert {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in KEPT.iterdir()} == DIGESTS
    assert f"format-{casefile.VERSION}.contrail" in DIGESTS


def test_a_case_of_format_1_opens_whole(first):
    with reopen(first, moved=lambda _: KEPT / "format-1.zip") as case:
        earlier = [entry.action for entry in case.activity()][:5]
        expected = things(case)

        assert case.details == CaseDetails("24/117", "Examiner", "Laboratory", "What ran?\nПроверка")
        assert noted(case) == expected
        assert case.marks.of(expected["prompt"]).tags == ("Notable", "Eigenes Kürzel")
        assert case.marks.of(expected["row"]).tags == ("Bookmark",)
        assert [case.contents.mask(text) == text for text in ("Bluebird", "20481934", "77310562")] == [
            False,
            False,
            True,
        ]
        assert (case.verification.files, case.verification.differences) == (5, ())
        assert earlier == ["Added secret rules", "Opened evidence", "Saved", *["Changed what is masked"] * 2]


def test_notes_on_what_was_read_as_a_debug_logs_facts_are_on_its_messages(tmp_path):
    path = Path(shutil.copyfile(KEPT / "format-1-vscode.contrail", tmp_path / "chat.contrail"))
    with reopen(path, moved=lambda _: KEPT / "format-1-vscode.zip") as case:
        [session] = case.contents.sessions()
        said = {view.ref: (view.item.kind, view.item.text) for view in case.contents.items(session.ref)}

        assert {note: said.get(ref) for note, ref in noted(case).items()} == {
            "prompt: List the files": ("prompt", "List the files"),
            "tool call: ls data": ("tool_call", "ls data"),
            "reply: There are two.": ("reply", "There are two."),
            "prompt: Remove the older one": ("prompt", "Remove the older one"),
            "message in the debug log: Open the project": ("prompt", "Open the project"),
            "message in the debug log: List the files": ("prompt", "List the files"),
            "reply in the debug log: It is open.": ("reply", "It is open."),
            "reply in the debug log: There are two.": ("reply", "There are two."),
            "reply in the debug log: It is gone.": ("reply", "It is gone."),
            "tool call in the debug log: run_in_terminal\ncommand: ls data": ("tool_call", "ls data"),
        }


def test_the_log_of_format_1_is_chained_from_its_first_entry(first):
    with reopen(first, moved=lambda _: KEPT / "format-1.zip") as case:
        chain = case.log_chain()

        assert (chain.entries, chain.broken_at) == (len(case.activity()), None)


def test_a_case_of_format_2_opens_whole(tmp_path):
    second = Path(shutil.copyfile(KEPT / "format-2.contrail", tmp_path / "second.contrail"))
    with reopen(second, moved=lambda _: KEPT / "format-1.zip") as case:
        expected = things(case)
        [conclusion] = case.conclusions.all()
        shown = [view.item.text for view in case.exported().items(expected["session"])]

        assert noted(case) == expected
        assert [(one.number, one.kind, one.reason, one.ref) for one in case.withholdings.all()] == [
            (1, "passage", "Privileged", expected["prompt"]),
            (3, "message", "Personal", expected["reply"]),
        ]
        assert any(text.startswith("Start on ⟦Withheld 1: Privileged⟧, not") for text in shown)
        assert [(one.number, one.found.ref, one.found.size) for one in case.exhibits.all()] == [
            (1, expected["file"], case.contents.file(expected["file"]).size),
            (2, expected["file"], 20),
            (3, expected["tool call"], 4),
        ]
        assert (conclusion.text, conclusion.cited, conclusion.exhibits) == ("It ran.", (expected["tool call"],), (3,))
        assert case.conclusions.summary == "One build.\nСборка"
        assert case.custody == {1: Custody("Owner", "AB/1", "Copied", "1 October 2026", "Examiner")}
        assert case.log_chain().broken_at is None


def test_a_case_of_format_3_opens_whole(tmp_path):
    third = Path(shutil.copyfile(KEPT / "format-3.contrail", tmp_path / "third.contrail"))
    with reopen(third, moved=lambda gone: KEPT / gone.name) as case:
        [decided] = decisions(case.contents)

        assert (decided.same, decided.reason) == (True, "Both were taken from laptop AB/1. Проверка")
        assert [home.copy.total for home in case.contents.homes] == [2, 2]
        assert case.log_chain().broken_at is None


def test_a_case_of_format_1_verifies(first):
    result = verify_case(first, [KEPT / "format-1.zip"])

    assert (result.files, result.differences) == (5, ())
