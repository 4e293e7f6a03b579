import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from contrail.ui.widgets import choose_save, label, show_error, tooltip

MARKUP = '<img src="x.png">\u202e'


def test_markup_stays_text_in_labels_tooltips_and_messages(qtbot):
    parent = QWidget()
    qtbot.addWidget(parent)
    show_error(parent, MARKUP)
    box = parent.findChild(QMessageBox)

    assert label(MARKUP).textFormat() == box.textFormat() == Qt.TextFormat.PlainText
    assert box.text() == '<img src="x.png">‹U+202E›'
    assert "&lt;img" in tooltip(MARKUP)
    box.accept()


@pytest.mark.parametrize(("typed", "saved"), [("a", "a.csv"), ("a.JSON", "a.JSON"), ("case 1.2", "case 1.2.csv")])
def test_a_name_without_a_known_suffix_gets_the_chosen_one(monkeypatch, tmp_path, typed, saved):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / typed), "CSV (*.csv)"))

    assert choose_save(None, "Save", "a.csv", "CSV (*.csv);;JSON (*.json)") == tmp_path / saved
