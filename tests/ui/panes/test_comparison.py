import pytest
from PySide6.QtCore import Qt

from contrail.case.withholdings import WithholdRequest
from contrail.model.finding import FindingKind
from contrail.query import ranked_findings, search_hits
from contrail.query.views import Scope
from contrail.ui.casework.homes import HomeDecisionDialog
from contrail.ui.panes import DeletedPane
from contrail.ui.transcript import TranscriptPane
from tests.copies import april, march, opened


@pytest.fixture
def demo_case(tmp_path):
    with opened(march(tmp_path / "march"), april(tmp_path / "april")) as case:
        yield case


@pytest.fixture
def view(context, open_pane, wait):
    pane = open_pane(DeletedPane)
    pane.follow(next(one.link for one in ranked_findings(context.contents) if one.kind is FindingKind.SAME_HOME_TWICE))
    wait()
    assert pane.view is pane.changes
    return pane.changes


def changes(view):
    table = view.table.model.table
    return [row.cells[:2] for row in table.rows(0, table.count)]


def test_the_finding_leads_to_both_versions_side_by_side(qtbot, view, wait):
    qtbot.mouseClick(view.filters["altered"], Qt.MouseButton.LeftButton)
    wait()

    assert changes(view) == [("altered", "setting"), ("altered", "prompt")]
    qtbot.keyClick(view.table.grid, Qt.Key.Key_Down)
    wait()
    shown = view.preview.description.toPlainText()
    assert shown.index("march") < shown.index("customer list") < shown.index("april") < shown.index("release notes")
    assert shown.count("events.jsonl") == 2


def test_the_copies_can_change_places(qtbot, view, wait):
    assert ("gone", "secret") in changes(view)

    qtbot.keyClick(view.before, Qt.Key.Key_Down)
    wait()

    assert ("new", "secret") in changes(view)
    assert "march" in view.after.currentText()


def test_the_exported_list_has_neither_version_of_a_withheld_message(context, view, wait, saved):
    [hit] = search_hits(context.contents, '"customer list"')
    context.case.withholdings.add(WithholdRequest(hit.ref), "Personal")

    view.table.export()
    wait()

    [line] = [line for line in saved.read_text(encoding="utf-8-sig").splitlines() if line.startswith("altered,prompt")]
    assert "customer" not in line
    assert line.endswith("⟦Withheld 1: Personal⟧,⟦Withheld 1: Personal⟧")


def test_the_examiner_says_that_they_are_not_the_same_home_and_withdraws_it(qtbot, context, view, wait):
    qtbot.mouseClick(view.overrule, Qt.MouseButton.LeftButton)
    dialog = view.window().findChild(HomeDecisionDialog)
    assert (dialog.windowTitle(), dialog.ok.isEnabled()) == ("Not the same home", False)
    qtbot.keyClicks(dialog.reason, "Two laptops")
    qtbot.keyClick(dialog.reason, Qt.Key.Key_Return)
    wait()

    assert len(context.contents.sessions()) == 6
    assert "decided that these are not the same home. Reason: “Two laptops”" in view.grounds.text()

    qtbot.mouseClick(view.overrule, Qt.MouseButton.LeftButton)
    wait()

    assert (len(context.contents.sessions()), view.overrule.text()) == (4, "Not the same home…")


def test_a_transcript_that_was_cut_short_leads_to_the_copy_with_the_rest(qtbot, context, open_pane, links):
    [hit] = search_hits(context.contents, "deploy.pem")
    context.set_scope(Scope(sessions=frozenset([context.contents.counted_as(hit.ref.session)])))
    heading = open_pane(TranscriptPane).heading

    qtbot.mouseClick(heading.see_other_copy, Qt.MouseButton.LeftButton)

    assert "“march, last used 2025-03-04” has 2 items that this one lacks" in heading.other_copy.text()
    assert [link.ref for link in links] == [hit.ref]
