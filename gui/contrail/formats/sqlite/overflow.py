"""Overflow pages: those that rows in a tree used, and the likeliest chain of a cell that is in no tree."""

from collections.abc import Iterable, MutableMapping
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from msgspec import Struct

from contrail.formats.sqlite.btree import (
    TABLE_INTERIOR,
    Link,
    OverflowChain,
    chain_at,
    follow_chain,
    linked,
    most_local,
    read_freelist,
    read_page,
)
from contrail.formats.sqlite.carved_cell import check_texts
from contrail.formats.sqlite.layout import LostRanges
from contrail.formats.sqlite.live import overflow_of
from contrail.formats.sqlite.pager import CommitState, ImageId, PageImage, Pager
from contrail.formats.sqlite.record import DecodingPlan, varint
from contrail.formats.sqlite.results import Part
from contrail.formats.sqlite.signatures import TableSignature
from contrail.scratch import Groups

_FOR_EVER = 2**62


class OverflowPointer(Struct, frozen=True, gc=False):
    """An orphan cell's pointer to its overflow pages."""

    image: PageImage
    first: int
    length: int
    local: bytes
    """The part of the body that is in the cell."""
    plan: DecodingPlan
    signature: TableSignature | None
    listed: bool
    """Its page points to the cell, so the cell was in use when the image was written."""

    @property
    def row(self) -> int:
        """The same for all copies of one cell."""
        return hash((self.first, self.local, self.plan.serials))


class _Claims(NamedTuple):
    """Of the rows that lead to a page. Two of each stand for any more."""

    rows: tuple[int, ...]
    in_use: tuple[int, ...]
    """Those that were in use when their own page was written."""


_UNCLAIMED = _Claims((), ())


class OverflowPages:
    """The overflow pages of a database, and which cell each belongs to."""

    def __init__(self, pager: Pager, tables: Iterable[TableSignature]) -> None:
        self._pager, self._tables, scratch = pager, tables, pager.scratch
        self._claims: MutableMapping[ImageId, _Claims] = scratch.mapping()
        self._followed: Groups[object, tuple[OverflowChain, int, int]] = scratch.groups()
        self._granted: MutableMapping[int, tuple[OverflowChain, LostRanges] | None] = scratch.mapping()
        """By the id of a chain that was followed."""
        self._of_tables: MutableMapping[int, tuple[OverflowChain, int]] = scratch.mapping()
        """The same for the chains of cells whose table is known, each with its row."""
        self.free = read_freelist(pager, pager.now)
        """The pages that are free, or were at time 0, with the number of bytes that the list overwrote."""
        if pager.now:
            self.free.update(one for one in read_freelist(pager, 0).items() if one[0] not in self.free)

    @cached_property
    def used(self) -> MutableMapping[ImageId, int]:
        """The overflow pages of the rows that were in a table after any commit, with the bytes that each holds."""
        pager = self._pager
        used: MutableMapping[ImageId, int] = pager.scratch.mapping()
        followed: MutableMapping[tuple[int, int], tuple[int, int]] = pager.scratch.mapping()
        for tree_page in (one for table in self._tables for one in table.tree.tree_pages):
            for link in self._links(tree_page.image):
                since, until = followed.get(link, (0, 0))
                time = until if since <= tree_page.start < until else tree_page.start
                while time < tree_page.end:
                    chain, until = chain_at(pager, *link, time)
                    used.update((image.id, length) for image, length in chain.pieces)
                    followed[link], time = (time, until), until
        return used

    def inferred(self) -> MutableMapping[ImageId, int]:
        """The same for the unbroken chains of the registered cells whose table is known."""
        inferred: MutableMapping[ImageId, int] = self._pager.scratch.mapping()
        for chain, holes in (self._grant(*one) for one in self._of_tables.values()):
            inferred.update((image.id, length) for image, length in chain.pieces if not holes)
        return inferred

    def _links(self, image: PageImage) -> list[tuple[int, int]]:
        page = read_page(self._pager, image)
        if page is None or page.kind == TABLE_INTERIOR:
            return []
        data, usable = page.data, self._pager.usable
        if not page.is_index:  # Most pages have no long row, which the first two bytes of each cell show.
            least, last = 0x80 | most_local(usable, False) >> 7 & 0x7F, len(data) - 10
            starts = [at for at in page.pointers if at < last and data[at] > 0x80]
            if not any(
                (data[at] >= least or data[at + 1] >= 0x80) and varint(data, at)[0] > usable - 35 for at in starts
            ):
                return []
        return [overflow_of(page, cell) for cell in page.cells(usable)[0] if cell[-1] > cell[-2]]

    def register(self, pointer: OverflowPointer) -> None:
        """Note the pages that a cell would take. Do so for every cell before asking for any chain."""
        chain, row = self._follow(pointer), pointer.row
        certain = (row,) if pointer.listed and pointer.image.commit_state is not CommitState.COMMITTED else ()
        if chain.id not in self._granted:
            self._granted[chain.id] = None
            for image, _ in chain.pieces:
                rows, in_use = self._claims.get(image.id, _UNCLAIMED)
                self._claims[image.id] = _Claims(tuple({*rows, row})[:2], tuple({*in_use, *certain})[:2])
        if pointer.signature and chain.pieces and chain.id not in self._of_tables:
            self._of_tables[chain.id] = chain, row

    def chain(self, pointer: OverflowPointer) -> tuple[OverflowChain, LostRanges]:
        """The pages that no other cell has as good a claim to, and the ranges in them that the freelist overwrote."""
        return self._grant(self._follow(pointer), pointer.row)

    def _grant(self, chain: OverflowChain, row: int) -> tuple[OverflowChain, LostRanges]:
        granted = self._granted.get(chain.id)
        if granted is None:
            kept = list(takewhile(lambda piece: self._is_its_own(piece[0], row), chain.pieces))
            own = chain if len(kept) == len(chain.pieces) else OverflowChain(kept, False)
            granted = self._granted[chain.id] = own, self._holes(own)
        return granted

    def _is_its_own(self, image: PageImage, row: int) -> bool:
        claims = self._claims.get(image.id, _UNCLAIMED)
        return len(claims.rows) <= 1 or claims.in_use == (row,)

    def _follow(self, pointer: OverflowPointer) -> OverflowChain:
        """The copies of a cell share a chain for as long as none of its pages is written."""
        pager, seen = self._pager, pointer.image
        key = pointer.row, pointer.listed, seen.commit_state, seen.generation
        for chain, since, until in islice(self._followed.since(key, (seen.time, 0)), 1):
            if since <= seen.time < until:
                return chain
        writes: list[int] = []

        def find(number: int) -> Link | None:
            before = pager.at(number, max(0, seen.time))
            writes.extend((before.time if before else 0, pager.next_change(number, max(0, seen.time))))
            writes.extend(image.time for image in pager.others(number))
            return self._find(number, pointer)

        chain = self._checked(follow_chain(pager, pointer.first, pointer.length, find, False), pointer)
        since = max((time for time in writes if time <= seen.time), default=-_FOR_EVER)
        until = min((time for time in writes if time > seen.time), default=_FOR_EVER)
        self._followed.add(key, (chain, since, until), (since, 0))
        return chain

    def _checked(self, chain: OverflowChain, pointer: OverflowPointer) -> OverflowChain:
        """A chain counts only if it has the right length and its texts are clean: its pages may have been reused."""
        body, shift = pointer.local + chain.read(self._pager), len(pointer.local)
        holes = [(start + shift, end + shift) for start, end in self._holes(chain)]
        clean = chain.whole and check_texts(pointer.plan, body, self._pager.encoding, holes)[0] == len(body)
        since = max((end for _, end in holes), default=shift)
        if clean and (pointer.signature is None or pointer.signature.aligned(pointer.plan, body, since) is not False):
            return chain
        return OverflowChain([], False)

    def _holes(self, chain: OverflowChain) -> LostRanges:
        room = self._pager.usable - 4
        taken = ((count * room, self.overwritten(image)) for count, (image, _) in enumerate(chain.pieces))
        return [(start, start + size - 4) for start, size in taken if size]

    def overwritten(self, image: PageImage) -> int:
        """The bytes that a trunk's list has taken; 0 for any other page."""
        size = self.free.get(image.id, 0)
        return size and self._list_end(image, size)

    def former_trunk(self, image: PageImage) -> int:
        """The same for an image of the log or the journal that has the form of a trunk, and that no row uses."""
        if image.part is Part.MAIN or image.commit_state is CommitState.CORRUPT:
            return 0
        end = self._list_end(image, 8)
        whole = 8 + 4 * int.from_bytes(self._pager.peek(image, 4, 8)) <= end
        return end if whole and image.id not in self.used else 0

    def _list_end(self, image: PageImage, at: int) -> int:
        """A list may once have been longer, and its page numbers stay."""
        data, pages = self._pager.read(image), 2 * self._pager.main_pages + len(self._pager.wal.committed)
        while at < len(data) and 0 < int.from_bytes(data[at : at + 4]) <= pages:
            at += 4
        return at

    def _find(self, number: int, pointer: OverflowPointer) -> Link | None:
        pager, seen = self._pager, pointer.image
        if seen.commit_state is not CommitState.COMMITTED:
            others = [image for image in pager.others(number) if image.commit_state is seen.commit_state]
            same_generation = [
                image for image in others if image.generation == seen.generation and image.time <= seen.time
            ]
            if same_generation or seen.commit_state is CommitState.UNCOMMITTED:
                return linked(pager, same_generation[-1] if same_generation else None)
            if later := [image for image in others if image.time > seen.time]:
                # A journal holds a page as it was before a change, and a log as it was after.
                return linked(pager, later[0] if seen.part is Part.JOURNAL else None)
            if pointer.listed and seen.generation == 1:
                return linked(pager, pager.at(number, 0))
        if pointer.listed and self._is_cut_off(seen):
            if not (present := pager.at(number, pager.now)):
                return None
            if present.id not in self.free:
                return None if present.id in self.used else linked(pager, present)
        for image in (pager.at(number, 0), pager.at(number, max(0, seen.time))):
            if image and image.id in self.free and image.id not in self.used:
                return self._past_trunk(image) if self.free[image.id] else linked(pager, image)
        return None

    def _is_cut_off(self, image: PageImage) -> bool:
        """A present page that is in no tree and is not free lost its place to damage, so its chains were not freed."""
        return self._pager.is_present(image) and image.id not in self.free and not self._pager.loose

    def _past_trunk(self, image: PageImage) -> Link:
        """A trunk has lost its link, but a chain is freed in order, so its next page is the trunk's first leaf."""
        return image, int.from_bytes(self._pager.peek(image, 8, 12)), False
