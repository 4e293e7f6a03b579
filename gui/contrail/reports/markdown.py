"""Transcripts as Markdown. Evidence is fenced or escaped, so that a viewer renders and fetches none of it."""

import re
from collections.abc import Iterator, Sequence
from typing import IO

from contrail.query.views import SessionView, Verification
from contrail.reports.blocks import (
    Banner,
    Block,
    Card,
    Cover,
    Fields,
    Heading,
    Paragraph,
    Quote,
    ReportTable,
    SideBySide,
    Style,
    Text,
    TextColour,
)
from contrail.reports.context import ReportContext
from contrail.reports.sections import casework, evidence, transcripts
from contrail.reports.spans import heading, plain, spans

_SIGNS = re.compile(r"[\\`*_\[\]<>|&~$#!@]|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)]")


def write_markdown(
    context: ReportContext,
    cover: Cover,
    changes: Verification,
    views: Sequence[SessionView],
    stream: IO[bytes],
    *,
    index_only: bool = False,
) -> None:
    def blocks() -> Iterator[Block]:
        yield heading(1, "", "Transcripts of GitHub Copilot")
        yield from cover.notices
        yield cover.fields
        if changes.differences:
            said = "The evidence is not as it was when Contrail first read it. These files differ."
            yield Banner(spans(said), TextColour.DANGER)
            yield from evidence.differences(context, changes)
        if index_only:
            yield Paragraph(spans("Each transcript is in a file beside this one, whose name ends in its label."))
            yield from evidence.session_list(context, views)
            return
        for done, view in enumerate(views):
            yield from transcripts.session(view, context, done, len(views))
        yield from casework.withheld(context, as_chapter=False)
        yield heading(2, "", "Cited files")
        yield from evidence.file_list(context, whole=False)

    context.cited.clear()
    for block in blocks():
        stream.write("".join(f"{paragraph}\n\n" for paragraph in _paragraphs(block) if paragraph).encode())


def _paragraphs(block: Block) -> Iterator[str]:
    match block:
        case Heading():
            yield f"{'#' * block.level} {_escape(f'{block.number} {plain(block.text)}')}"
        case Paragraph():
            yield _inline(block.text)
        case Banner():
            yield f"> {_inline(block.text)}"
        case Fields():
            yield "\n".join(f"- **{_escape(name)}:** {_inline(value)}" for name, value in block.rows)
        case ReportTable():
            rows = [[_escape(column.title) for column in block.columns], ["---"] * len(block.columns)]
            rows += [list(map(_inline, row)) for row in block.rows]
            yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
        case Card():
            yield f"### {_inline(block.head)}"
            for quote in filter(None, (block.body, *block.extras)):
                yield from _quote(quote)
            yield _inline(block.remarks)
            yield " · ".join(filter(None, (_escape(block.time), _inline(block.citation))))
        case SideBySide():
            yield from (paragraph for card in block.cards for paragraph in _paragraphs(card))
        case _:
            raise TypeError(f"a transcript has no {block.type}")


def _quote(quote: Quote) -> Iterator[str]:
    yield _inline(quote.caption)
    if text := "\n".join(plain(passage.text) for passage in quote.passages):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        changes = any(passage.style in (Style.ADDED, Style.REMOVED) for passage in quote.passages)
        yield f"{fence}{'diff' if changes else 'text'}\n{text}\n{fence}"
    yield _escape(quote.omitted)


def _inline(text: Text) -> str:
    return _escape(plain(text))


def _escape(text: str) -> str:
    return _SIGNS.sub(lambda sign: "\\" + sign[0], " ".join(text.split()))
