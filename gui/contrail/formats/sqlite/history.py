"""The history of a b-tree: which pages a table consisted of, commit by commit."""

from collections.abc import MutableMapping

from msgspec import Struct

from contrail.formats.sqlite.btree import INDEX_LEAF, MAX_DEPTH, TABLE_LEAF, page_kind, read_page
from contrail.formats.sqlite.pager import PageImage, Pager
from contrail.scratch import Appendable

Period = tuple[int, int]
"""From one commit up to, and not including, another."""


class TreePage(Struct, frozen=True, gc=False):
    """A page image, with the commits from and until which it was in a table's b-tree."""

    image: PageImage
    start: int
    end: int


class TablePages(Struct):
    """The page images that were in one table's b-tree after any commit."""

    tree_pages: Appendable[TreePage]
    unknown_until: int = 0
    """Before this commit part of the table is unknown, so a row first seen then may have been there already."""


def trace(pager: Pager, tree: TablePages, root: int, period: Period, index: bool) -> None:
    """Add the pages below a root. An image is read once for each period in the tree, however long that lasts."""
    stack = [(root, *period, 0)]
    seen: MutableMapping[tuple[int, int], None] = pager.scratch.mapping()
    while stack:
        number, start, end, depth = stack.pop()
        if (number, start) in seen or depth > MAX_DEPTH:
            continue
        seen[number, start] = None
        links, known_from = _Links({}, set()), end
        for image, since, until in pager.during(number, start, end):
            if not pager.follow(False):
                return
            known_from = min(known_from, since)
            children = _children(pager, image, index)
            if children is None:
                tree.unknown_until = max(tree.unknown_until, until)
            else:
                tree.tree_pages.append(TreePage(image, since, until))
            if children or links.since:
                stack += [(*link, depth + 1) for link in links.change(children or set(), since)]
        if known_from > start:
            tree.unknown_until = max(tree.unknown_until, known_from)
        if links.since:
            stack += [(*link, depth + 1) for link in links.change(set(), end)]


class _Links(Struct, gc=False):
    """The children of a page, as its versions go by."""

    since: dict[int, int]
    children: set[int]

    def change(self, children: set[int], time: int) -> list[tuple[int, int, int]]:
        """Each child that is one no longer, with the unbroken period for which it was."""
        ended = [(child, self.since.pop(child), time) for child in self.children - children]
        self.since.update(dict.fromkeys(children - self.children, time))
        self.children = children
        return ended


def _children(pager: Pager, image: PageImage, index: bool) -> set[int] | None:
    if page_kind(pager, image) == (INDEX_LEAF if index else TABLE_LEAF):
        return set()
    page = read_page(pager, image)
    return set(page.children()) if page and page.is_index == index else None


def joined(periods: list[Period]) -> list[Period]:
    """The same times as few periods as possible, in order."""
    result: list[Period] = []
    for start, end in sorted(periods):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result
