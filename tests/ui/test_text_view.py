import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QApplication

from contrail.model.text import visible
from contrail.ui.markup import diff_colours
from contrail.ui.text_view import PagedText, SafeBrowser, SafeDocument, diff_html, marked_up, selected_source
from contrail.ui.theme import LIGHT

MASK = "⟦GitHub token #3 ghp_…⟧"
AWKWARD = st.text(st.sampled_from("ab <>&\"'\t\n\r\x00\xa0\u202e\u2028\ufffc‹›😀"), max_size=30)


def document(html):
    made = SafeDocument()
    made.setHtml(html)
    return made


def select(made, start, end):
    cursor = QTextCursor(made)
    cursor.setPosition(start)
    cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
    return cursor


@given(AWKWARD)
def test_marked_up_text_shows_every_character(qapp, text):
    shown = document(marked_up(text, LIGHT, "a")).toRawText()

    assert shown.replace("\u2028", "\n") == visible(text).replace("\r\n", "\n")


@given(AWKWARD, AWKWARD, AWKWARD)
def test_a_selection_gives_the_text_as_written(qapp, before, middle, after):
    source = f"{before}X{middle}Y{after}"
    made = document(marked_up(source, LIGHT))

    cursor = select(made, made.find("X").selectionStart(), made.find("Y").selectionEnd())

    assert selected_source(cursor, source) == f"X{middle}Y"


def test_masks_and_highlights_are_coloured(qapp):
    made = document(marked_up(f"use {MASK} NOW", LIGHT, "now"))

    assert made.find("GitHub").charFormat().background().color() == QColor(LIGHT.warning_fill)
    assert made.find("NOW").charFormat().background().color() == QColor(LIGHT.highlight)


def test_only_the_lines_of_a_hunk_are_coloured(qapp):
    lines = ["--- a/x", "+++ b/x", "@@ -1 +1 @@", "-old", "+new", "Notes", "- a list"]

    fills = [fill for _, fill in diff_colours(lines, LIGHT)]

    assert fills == [None, None, None, LIGHT.danger_fill, LIGHT.good_fill, None, None]
    assert document(diff_html("\n".join(lines), LIGHT)).toPlainText().split("\n") == lines


def test_a_browser_loads_no_file(qtbot, tmp_path):
    QImage(40, 40, QImage.Format.Format_RGB32).save(str(tmp_path / "x.png"))
    url = QUrl.fromLocalFile(str(tmp_path / "x.png"))
    browser = SafeBrowser()
    qtbot.addWidget(browser)

    browser.setHtml(f'<img src="{url.toString()}">')

    assert browser.document().resource(QTextDocument.ResourceType.ImageResource, url).width() == 1
    assert not browser.openLinks()


@pytest.fixture
def paged(qtbot, context):
    widget = PagedText(context)
    qtbot.addWidget(widget)
    widget.show()
    return widget


def test_a_long_line_is_paged_and_copied_whole(qtbot, paged, context, settle):
    text = "x" * 99_990 + MASK + "\u202ey\r\n" * 10_000
    paged.show_text(text)
    copied = ""
    for _ in range(2):
        settle(context)
        assert max(map(len, paged.text().split("\n"))) < 2_200
        qtbot.keyClick(paged.editor, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        qtbot.keyClick(paged.editor, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
        copied += QApplication.clipboard().text()
        assert copied.count("⟦") == copied.count("⟧") == 1
        qtbot.mouseClick(paged.later, Qt.MouseButton.LeftButton)

    assert copied == text
    assert not paged.later.isEnabled()


def test_a_page_opens_at_its_highlight(paged, context, settle):
    paged.show_text("😀 line\n" * 900 + "😀 the Needle", "needle")
    settle(context)

    assert [each.cursor.selectedText() for each in paged.editor.extraSelections()] == ["Needle"]
    assert paged.pager.isHidden()
