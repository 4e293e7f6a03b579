import json
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QHeaderView, QLineEdit, QTextEdit, QWidget

from contrail.case import Case
from contrail.demo.editors import plugins
from contrail.model import labels
from contrail.model.records import Fact, Topic
from contrail.query import overview, ranked_findings
from contrail.query.views import Link, Mark, Pane, Scope
from contrail.ui import panes
from contrail.ui.context import Context
from contrail.ui.panes.timeline import period_link
from contrail.ui.tables import TableView
from contrail.ui.theme import DARK
from tests.ui.tables.driving import click, click_link, click_row, column, rows


def switch(pane, view, wait):
    click(pane.buttons[view])
    wait()
    return view


def shown_text(pane):
    texts = [each.toPlainText() for each in pane.findChildren(QWidget) if hasattr(each, "toPlainText")]
    return "\n".join([*texts, *(str(rows(view)) for view in pane.findChildren(TableView))])


@pytest.mark.parametrize("name", panes.__all__)
def test_every_view_is_masked_named_narrow_enough_and_survives_an_empty_scope(name, open_pane, wait, context, demo):
    pane = open_pane(getattr(panes, name))
    for view in getattr(pane, "buttons", ()):
        switch(pane, view, wait)
    assert not [value for value in demo.secrets if value in shown_text(pane)]
    for kind in (QAbstractButton, QAbstractItemView, QLineEdit, QTextEdit):
        for control in pane.findChildren(kind):
            if control.isVisible() and control.focusPolicy() & Qt.FocusPolicy.TabFocus:
                assert control.accessibleName() or isinstance(control, QHeaderView) or control.text()
    context.set_scope(Scope("Nothing", context.contents.homes[0].ref, frozenset()))
    context.set_appearance(context.zone, DARK)
    wait()
    assert not pane.grab().isNull()


def test_overview_counts_and_findings_are_links(open_pane, context, links):
    pane, summary = open_pane(panes.OverviewPane), overview(context.contents)
    for tile in pane.tiles.tiles:
        click(tile)
    click_link(pane.findings, "Show")
    assert links == [*(each.link for each in summary.counts), ranked_findings(context.contents)[0].link]
    assert all(each.artefact in pane.coverage.toPlainText() for each in summary.coverage)


def test_the_overview_does_not_call_a_system_a_client(open_pane, context, tmp_path):
    assert "Clients\n" in shown_text(open_pane(panes.OverviewPane))
    plugins.write(tmp_path / "root/home/dev/.config/github-copilot/apps.json", {"github.com:app": {"user": "octo"}})
    with Case.open([tmp_path / "root"], workers=0) as case:
        text = shown_text(open_pane(panes.OverviewPane, Context(case, context.jobs, context.settings)))

    assert "System\nLinux" in text
    assert "Clients\n" not in text


def test_the_overview_saves_a_target_for_a_collector(open_pane, saved, wait):
    click_link(open_pane(panes.OverviewPane).coverage, "KAPE target…")
    wait()
    assert "Path: C:\\Users\\%user%\\.copilot\\" in saved.read_text()


def test_the_overview_chart_opens_its_period_in_the_timeline(open_pane, links, qtbot, wait):
    chart = open_pane(panes.OverviewPane).chart
    qtbot.keyClick(chart, Qt.Key.Key_Home)
    period = chart.period
    qtbot.keyClick(chart, Qt.Key.Key_Return)
    assert links == [period_link(period)]
    timeline = open_pane(panes.TimelinePane)
    timeline.follow(links[0])
    wait()
    assert (links[0].pane, timeline.table.model.table.count) == (Pane.TIMELINE, chart.histogram.counts[0])


def test_one_click_lists_every_refused_command(open_pane, wait, demo):
    calls = open_pane(panes.ActionsPane).calls
    click(calls.quick["Denied"])
    wait()
    assert set(column(calls.table, "Outcome")) == {"denied"}
    assert set(demo.refused) <= set(column(calls.table, "Action"))
    number, words = next((at, words) for at, words in enumerate(column(calls.table, "Refusal")) if words)
    click_row(calls.table, number)
    wait()
    assert "it did not run" in calls.preview.description.toPlainText()
    assert words.strip("…") in calls.preview.description.toPlainText()


def test_a_flagged_action_gives_its_reason(open_pane, wait, context):
    pane = open_pane(panes.ActionsPane)
    flagged = next(view for view in context.contents.actions() if view.action.flags)
    pane.follow(Link(ref=flagged.ref))
    wait()
    assert flagged.action.flags[0].reason in pane.calls.preview.description.toPlainText()


def test_the_by_file_view_shows_each_change(open_pane, wait):
    pane = open_pane(panes.ActionsPane)
    changes = switch(pane, pane.by_file, wait)
    click_row(changes.table, column(changes.table, "Change").index("checkpoint: modified"))
    wait()
    assert changes.preview.text.text().count("+++ ") == 1
    name = changes.table.current.cells[0].rpartition("/")[2]
    click(changes.one_file)
    wait()
    assert all(name in path for path in column(changes.table, "Path"))
    assert {"checkpoint: modified"} < set(column(changes.table, "Change"))


def test_a_deleted_session_says_when_and_opens_its_transcript(open_pane, wait, context, links, demo, qtbot):
    listed = open_pane(panes.DeletedPane).sessions
    sessions = [context.contents.session(row.ref).session for row in rows(listed.table)]
    assert {session.id for session in sessions} == set(demo.recoverable)
    text = listed.preview.description.toPlainText()
    assert labels.deletion_basis(sessions[0].deleted)[1:] in text
    assert all(store.store in text for store in sessions[0].survival)
    qtbot.keyClick(listed.table.grid, Qt.Key.Key_Return)
    assert links == [Link(ref=rows(listed.table)[0].ref)]


def test_remnants_can_be_limited_to_those_of_no_session(open_pane, wait, context):
    pane = open_pane(panes.DeletedPane)
    remnants = switch(pane, pane.remnants, wait)
    click(remnants.unattached)
    wait()
    expected = {view.ref for view in context.contents.facts(remnants=True) if view.session is None}
    assert {row.ref for row in rows(remnants.table)} == expected


def test_the_unsent_draft_is_on_top_and_its_versions_replay(open_pane, wait, demo):
    pane = open_pane(panes.WebPane)
    assert demo.drafts[-1][:40] in pane.unsent.toPlainText()
    click_link(pane.unsent, "Replay")
    wait()
    assert pane.drafts.isVisible()
    assert pane.drafts.preview.text.text()[:40] == demo.drafts[-1][:40]
    assert len([text for text in column(pane.drafts.table, "Draft") if text]) >= len(demo.drafts)
    assert any(change.startswith("added") for change in column(pane.drafts.table, "Change"))


def test_a_chosen_period_filters_the_timeline_and_its_export(open_pane, wait, qtbot, saved):
    pane = open_pane(panes.TimelinePane)
    total, last = pane.table.model.table.total, pane.chart.histogram.counts[-1]
    qtbot.keyClick(pane.chart, Qt.Key.Key_End)
    click(pane.jsonl)
    wait()
    assert pane.table.count_label.text() == f"{last:,} of {total:,}"
    assert len([json.loads(line) for line in saved.read_bytes().splitlines()]) == last
    wide = pane.chart.histogram.seconds
    click(pane.zoom)
    wait()
    assert pane.chart.histogram.seconds < wide
    click(pane.clear)
    wait()
    assert (pane.table.model.table.count, pane.chart.histogram.seconds) == (total, wide)


def test_details_go_by_topic_and_a_link_finds_its_fact(open_pane, wait, context):
    pane = open_pane(panes.DetailsPane)
    (item,) = pane.topics.findItems(Topic.MCP, Qt.MatchFlag.MatchExactly)
    pane.topics.setCurrentItem(item)
    wait()
    assert {context.contents.fact(row.ref).fact.topic for row in rows(pane.table)} == {Topic.MCP}
    account = next(context.contents.facts(topic=Topic.ACCOUNTS))
    pane.follow(Link(ref=account.ref))
    wait()
    assert pane.table.current.ref == account.ref
    assert account.fact.text in pane.preview.description.toPlainText()


def test_a_tag_is_listed_leads_back_and_can_be_removed(open_pane, wait, context, links):
    marks = open_pane(panes.TaggedPane).tagged
    assert marks.table.empty_state.isVisible()
    action = next(context.contents.actions()).ref
    context.edit(lambda case: case.marks.set_tag(action, "Notable", True))
    wait()
    assert column(marks.table, "Tags") == ["Notable"]
    click_link(marks.preview.description, "Go to it")
    assert links == [Link(ref=action)]
    click(marks.remove)
    wait()
    assert (context.case.marks.all(), rows(marks.table)) == ([], [])


def test_an_unattached_mark_has_a_list_of_its_own(open_pane, wait, context, monkeypatch):
    lost = Mark(7, None, "Prompt 3", "delete the logs", (), ("Notable",), "ask why", datetime.now(UTC))
    monkeypatch.setattr(type(context.case.marks), "all", lambda _: [lost])
    pane = open_pane(panes.TaggedPane)
    assert pane.buttons[pane.unattached].text() == "Unattached (1)"
    text = switch(pane, pane.unattached, wait).preview.description.toPlainText()
    assert all(words in text for words in ("Unattached", "ask why", "delete the logs"))
    assert not rows(pane.tagged.table)


def test_contradictions_come_with_explanations_a_page_at_a_time(open_pane, wait, context, monkeypatch):
    some = next(context.contents.facts())
    fact = Fact(Topic.CONTRADICTIONS, "missing turn", "<b>x</b>", (), explanation="a crash")
    summary = replace(overview(context.contents), contradictions=(replace(some, fact=fact),) * 21)
    monkeypatch.setattr("contrail.ui.panes.overview.overview", lambda *_: summary)
    description = open_pane(panes.OverviewPane).contradictions
    assert description.toPlainText().count("<b>x</b>\nInnocent explanation: a crash") == 20
    click_link(description, "Next")
    wait()
    assert "21 to 21 of 21" in description.toPlainText()


def test_text_marked_as_secret_leaves_hidden_panes_too(open_pane, wait, context, demo):
    with Case.open([demo.root], workers=0) as case:
        own = Context(case, context.jobs, context.settings)
        pane = open_pane(panes.WebPane, own)
        words = demo.drafts[-1][:24]
        assert words in shown_text(pane)
        pane.hide()
        own.edit(lambda case: case.mark_secret(words))
        for show in (pane.hide, pane.show):
            show()
            wait()
            assert words not in shown_text(pane)
        assert rows(pane.keys.table)
