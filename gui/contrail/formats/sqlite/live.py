"""The rows that SQLite itself would return."""

from collections.abc import Iterator

from contrail.formats.sqlite.btree import Chain, Page, read_chain, walk
from contrail.formats.sqlite.layout import Layout
from contrail.formats.sqlite.pager import Pager
from contrail.formats.sqlite.record import MalformedError, read_header
from contrail.formats.sqlite.results import LIVE, Copy, Row, Span


def live_rows(pager: Pager, layout: Layout) -> Iterator[Row]:
    for page in walk(pager, layout.root, layout.without_rowid, str(layout.name)):
        for at in page.pointers:
            try:
                yield _row(pager, layout, page, at)
            except MalformedError as error:
                pager.report_page(page.image, f"{error}, in table {layout.name}")


def chain_spans(pager: Pager, chain: Chain) -> list[Span]:
    room = pager.usable - 4
    return [image.span(4, 4 + min(room, len(chain.data) - index * room)) for index, image in enumerate(chain.images)]


def _row(pager: Pager, layout: Layout, page: Page, at: int) -> Row:
    rowid, size, start, local_end, end = page.cell(at, pager.usable)
    spans = [page.image.span(at, end)]
    payload = page.data[start:local_end]
    if end > local_end:
        chain = read_chain(pager, int.from_bytes(page.data[local_end:end]), size - len(payload), pager.now)
        payload += chain.data
        spans += chain_spans(pager, chain)
    plan, body = read_header(payload, 0, size)
    values, lost, fragments = layout.decode(plan, payload[body:], rowid, pager.encoding)
    copies = (Copy(tuple(spans), page.image.where),)
    key = layout.identify(values, rowid)
    return Row(layout.name, rowid, values, lost, LIVE, copies, pager.now, None, None, key, fragments)
