import logging

import pytest
from PySide6.QtWidgets import QMessageBox

from contrail.case import Case
from contrail.ui.shell.errors import start_log


@pytest.fixture
def log_file(tmp_path):
    logger = logging.getLogger("contrail.window")
    yield start_log(tmp_path / "log")
    handler = logger.handlers[-1]
    logger.removeHandler(handler)
    handler.close()


def failing(message):
    def fail(*_, **__):
        raise ValueError(message)

    return fail


def test_an_unexpected_error_is_shown_once_and_logged_masked_and_the_case_stays(at_work, demo, present, log_file):
    secret = next(iter(demo.secrets))
    at_work.click_node(at_work.node(present))
    at_work.press("Ctrl+B")

    for _ in range(3):
        at_work.window.jobs.run(at_work.window, failing(f"bad value {secret}"), print)
    at_work.settle()

    assert len(at_work.window.findChildren(QMessageBox)) == 1
    for text in (at_work.read_message(), log_file.read_text(encoding="utf-8")):
        assert "ValueError: bad value" in text
        assert secret not in text
    assert len(at_work.case.marks.all()) == 1


def test_an_error_in_opening_quotes_nothing_since_no_secret_is_known_yet(examiner, tmp_path, monkeypatch, log_file):
    monkeypatch.setattr(Case, "open", failing("words from the evidence"))

    examiner.open(tmp_path)

    for text in (examiner.read_message(), log_file.read_text(encoding="utf-8")):
        assert "ValueError" in text
        assert "words from the evidence" not in text


def test_a_log_folder_that_cannot_be_made_is_done_without(tmp_path):
    (tmp_path / "file").write_text("")

    assert start_log(tmp_path / "file" / "log") is None
