from functools import partial

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QMessageBox

from contrail.case import Case
from tests.ui.shell.examiner import Examiner


@pytest.fixture
def examiner(qtbot, qapp, settings, monkeypatch, tmp_path):
    """At the start screen. A message that the test has not read fails it."""
    monkeypatch.setattr(Case, "open", partial(Case.open, workers=0))
    monkeypatch.setattr("contrail.ui.shell.sample.user_cache_path", lambda *_: tmp_path / "cache")
    examiner = Examiner(qtbot, settings, monkeypatch)
    yield examiner
    unread = examiner.dialog(QMessageBox) and examiner.read_message()
    examiner.leave()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not unread


@pytest.fixture
def at_work(examiner, demo):
    """With the demo open."""
    return examiner.open(demo.root)


@pytest.fixture
def present(demo):
    """The id of a session that has a transcript."""
    return next(session for session, state in demo.sessions.items() if state == "present")
