import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QColor, QFont, QTextCursor

from contrail.ui.text_view import SafeDocument, selected_source
from contrail.ui.theme import LIGHT
from contrail.ui.transcript.markdown import markdown_html

MASK = "⟦GitHub token #3 ghp_…⟧"
PIECES = [
    "a",
    "7",
    " ",
    "\n",
    "\n\n",
    "*",
    "**",
    "_",
    "`",
    "```",
    "~~~",
    "#",
    "> ",
    "- ",
    "1. ",
    "|",
    "|-|\n",
    "<b>",
    "&",
    "\\",
]


@pytest.fixture(scope="module")
def render(qapp):
    def rendered(text):
        document = SafeDocument()
        document.setHtml(markdown_html(text, LIGHT))
        return document

    return rendered


@pytest.mark.parametrize(
    "text",
    [
        "keep <secret>X</secret> List<int> a &amp; b",
        "__init__ and _private_",
        r"C:\Users\bob\.ssh\*",
        "2*3*4 and 2**3**4",
        "rm src/*/build/*.o and **/*.py or a/**",
        "[text](http://example.test/a) ![x](file:///etc/passwd) <http://example.test>",
        "[name]: http://example.test",
        "| a |\n|---|\n| 1 | surplus |",
        "first\n    indented\n---",
    ],
)
def test_what_looks_like_markup_stays_as_typed(render, text):
    assert render(text).toPlainText() == text


def test_structure_is_rendered(render):
    document = render(f"# Title\nA **bold** `call()`\n\n7. seven\n7. again\n\n```python extra\nreturn '{MASK}'\n```")

    assert document.toPlainText().split("\n")[:4] == ["Title", "A bold call()", "7. seven", "7. again"]
    assert not document.find("python extra").isNull()
    assert document.find("bold").charFormat().fontWeight() == QFont.Weight.Bold
    assert document.find("return").charFormat().foreground().color() == QColor(LIGHT.agent)
    assert document.find(MASK).charFormat().background().color() == QColor(LIGHT.warning_fill)


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_word_or_tag_is_lost(render, text):
    kept = re.compile(r"[\w<&\\]")

    assert kept.findall(render(text).toPlainText()) == kept.findall(text)


@pytest.mark.parametrize(
    "text", [">" * 500 + " deep", "*a " * 1500 + "deep" + " a*" * 1500, "- " * 500 + "deep"], ids="qel"
)
def test_deep_nesting_keeps_its_text(render, text):
    assert "deep" in render(text).toPlainText()


def test_a_selection_across_formatting_gives_the_markdown(render):
    source = "Intro\r\n\r\n- one **two** `three` four\r\n- five"
    document = render(source)
    cursor = document.find("one")
    cursor.setPosition(document.find("five").selectionEnd(), QTextCursor.MoveMode.KeepAnchor)

    assert selected_source(cursor, source) == "one **two** `three` four\r\n- five"
