"""What was typed and perhaps never sent, and what else the app's web view stored."""

from collections.abc import Iterator

from contrail.case.views import WebView
from contrail.model.origin import Origins, Status
from contrail.model.records import Topic
from contrail.model.text import count, one_line
from contrail.reports import words
from contrail.reports.blocks import Block, Column, Heading, Paragraph, Text
from contrail.reports.desk import Desk, part_of
from contrail.reports.options import Section
from contrail.reports.spans import BREAK, brief, join, muted, spans, tables

_ROWS = 500
_DRAFT = 2000


def web(desk: Desk) -> Iterator[Block]:
    yield desk.chapter(Section.WEB.heading, "web")
    drafts = list(_editor_drafts(desk))
    keys: dict[tuple[object, ...], list[WebView]] = {}
    for view in desk.selection.web_storage():
        entry = view.entry
        if entry.draft is None:
            keys.setdefault((view.home.ref, entry.store, entry.origin, entry.key), []).append(view)
        else:
            about = join(BREAK, muted(words.sentence(one_line(entry.note, 300))), _account(view, desk))
            drafts.append((desk.time_cell(entry.time), *_draft(entry.draft, about, entry.status, entry.origins, desk)))
    if not drafts and not keys:
        yield Paragraph(spans("No draft and no web storage was found in what this report covers."))
    if drafts:
        yield Heading(3, "", "Drafts", listed=False)
        lead = "A draft is text that the app saved from its message box. That alone does not show that it was sent."
        yield Paragraph(spans(lead + _cut(len(drafts), "version")), leads=True)
        columns = (desk.time_column(), Column("Text", 51), Column("Record", 16), Column("Source", 16))
        yield from tables(columns, drafts[:_ROWS])
    if keys:
        yield Heading(3, "", "Other keys", listed=False)
        versions = count(sum(map(len, keys.values())), "version")
        lead = f"The last surviving value of each key. The JSON export has all {versions}."
        yield Paragraph(spans(lead + _cut(len(keys), "key")), leads=True)
        columns = (Column("Key", 28), Column("Value", 40), Column("Record", 16), Column("Source", 16))
        yield from tables(columns, (_key(history, desk) for history in list(keys.values())[:_ROWS]))


def _cut(total: int, noun: str) -> str:
    return f" The first {part_of(_ROWS, total, noun)} are listed." if total > _ROWS else ""


def _editor_drafts(desk: Desk) -> Iterator[tuple[Text, ...]]:
    for view in filter(desk.selection.has_fact, desk.contents.facts(desk.options.scope, topic=Topic.DRAFTS)):
        fact = view.fact
        about = desk.session(view.session, 60) or muted(fact.kind)
        yield desk.time_cell(fact.time), *_draft(fact.text, about, fact.status, fact.origins, desk)


def _draft(text: str, about: Text, status: Status, origins: Origins, desk: Desk) -> tuple[Text, ...]:
    said = brief(text, _DRAFT) or muted("The box was emptied.")
    return join(BREAK, said, about), words.status_word(status) or spans("live"), desk.cite(origins)


def _key(history: list[WebView], desk: Desk) -> tuple[Text, ...]:
    view = next((each for each in reversed(history) if each.entry.value is not None), history[-1])
    entry = view.entry
    return (
        join(BREAK, brief(entry.key, 120), muted(f"{entry.store} storage"), _account(view, desk)),
        muted("The key was removed.") if entry.value is None else brief(entry.value, 140, mono=True),
        join(BREAK, words.status_word(entry.status) or spans("live"), muted(count(len(history), "version"))),
        desk.cite(entry.origins),
    )


def _account(view: WebView, desk: Desk) -> Text:
    return muted(f"Account {one_line(view.home.name, 40)}" if len(desk.contents.homes) > 1 else "")
