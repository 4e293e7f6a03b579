"""What was typed and perhaps never sent, and what else the app's web view stored."""

from collections import defaultdict
from collections.abc import Iterator

from contrail.case.views import Ref, WebView
from contrail.model.records import Fact, Topic, WebEntry
from contrail.model.text import count, one_line
from contrail.reports import words
from contrail.reports.blocks import Block, Column, Paragraph, Text
from contrail.reports.desk import Desk, part_of
from contrail.reports.options import Section
from contrail.reports.spans import BREAK, brief, join, muted, spans, subheading, tables

_ROWS = 500
_DRAFT = 2000


def web(desk: Desk) -> Iterator[Block]:
    yield desk.chapter(Section.WEB.heading, "web")
    drafts: dict[Ref, list[tuple[Text, ...]]] = defaultdict(list)
    keys: dict[Ref, dict[tuple[str, ...], list[WebView]]] = defaultdict(dict)
    for view in desk.selection.web_storage():
        entry = view.entry
        if entry.draft is None:
            keys[view.home.ref].setdefault((entry.store, entry.origin, entry.key), []).append(view)
        else:
            drafts[view.home.ref].append(_draft(entry, entry.draft, muted(words.sentence(one_line(entry.note))), desk))
    for saved in filter(desk.selection.has_fact, desk.contents.facts(desk.options.scope, topic=Topic.DRAFTS)):
        about = desk.session(saved.session, 60) or muted(saved.fact.kind)
        drafts[saved.home.ref].append(_draft(saved.fact, saved.fact.text, about, desk))
    lead = "A draft is text that the app saved from its message box. That alone does not show that it was sent."
    none = f"No draft{'' if keys else ' and no web storage'} was found in what this report covers."
    yield Paragraph(spans(lead if drafts else none), leads=bool(drafts))
    for home in desk.contents.homes:
        whose = f" of “{one_line(home.name, 60)}”" if len(desk.contents.homes) > 1 else ""
        yield from _drafts(drafts.get(home.ref, []), whose, desk)
        yield from _keys(list(keys[home.ref].values()), whose, desk)


def _drafts(rows: list[tuple[Text, ...]], whose: str, desk: Desk) -> Iterator[Block]:
    if rows:
        yield subheading(f"Drafts{whose}")
        if len(rows) > _ROWS:
            yield Paragraph(muted(_cut(len(rows), "version")), small=True, leads=True)
        columns = (desk.time_column(), Column("Text", 47), Column("Record", 20), Column("Source", 16))
        yield from tables(columns, rows[:_ROWS])


def _keys(histories: list[list[WebView]], whose: str, desk: Desk) -> Iterator[Block]:
    if histories:
        yield subheading(f"Other web storage{whose}")
        versions = count(sum(map(len, histories)), "version")
        lead = f"Settings and caches of the app: the last surviving value of each. The JSON export has {versions}."
        lead += f" {_cut(len(histories), 'key')}"
        yield Paragraph(muted(lead), small=True, leads=True)
        columns = (Column("Key", 26), Column("Value", 38), Column("Record", 20), Column("Source", 16))
        yield from tables(columns, (_key(history, desk) for history in histories[:_ROWS]))


def _cut(total: int, noun: str) -> str:
    return f"The first {part_of(_ROWS, total, noun)} are listed." if total > _ROWS else ""


def _draft(record: WebEntry | Fact, text: str, about: Text, desk: Desk) -> tuple[Text, ...]:
    said = join(BREAK, brief(text, _DRAFT) or muted("The box was emptied."), about)
    return (
        desk.time_cell(record.time, record.time_meaning),
        said,
        words.status_word(record.status) or spans("current"),
        desk.cite(record.origins),
    )


def _key(history: list[WebView], desk: Desk) -> tuple[Text, ...]:
    view = next((each for each in reversed(history) if each.entry.value is not None), history[-1])
    entry = view.entry
    return (
        brief(entry.key, 120),
        muted("The key was removed.") if entry.value is None else brief(entry.value, 140, mono=True),
        join(
            BREAK,
            words.status_word(entry.status) or spans("current"),
            muted(f"{entry.store}, {count(len(history), 'version')}"),
        ),
        desk.cite(entry.origins),
    )
