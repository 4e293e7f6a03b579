"""Overflow pages: those that rows in a tree used, and the likeliest chain of a cell that is in no tree."""

from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

from msgspec import Struct

from contrail.formats.sqlite.btree import (
    TABLE_INTERIOR,
    Chain,
    Link,
    chain_at,
    follow_chain,
    linked,
    most_local,
    read_freelist,
    read_page,
)
from contrail.formats.sqlite.history import Tenure
from contrail.formats.sqlite.layout import Holes
from contrail.formats.sqlite.live import overflow_of
from contrail.formats.sqlite.pager import Image, Pager, Standing
from contrail.formats.sqlite.record import Plan, varint
from contrail.formats.sqlite.remains import check_texts
from contrail.formats.sqlite.results import Part
from contrail.formats.sqlite.shapes import Shape

_FOR_EVER = 2**62


class Claim(Struct, frozen=True, gc=False):
    """A stray cell's pointer to overflow pages."""

    image: Image
    first: int
    length: int
    local: bytes
    """The part of the body that is in the cell."""
    plan: Plan
    shape: Shape | None
    listed: bool
    """Its page points to the cell, so the cell was in use when the image was written."""

    @property
    def row(self) -> int:
        """The same for all copies of one cell."""
        return hash((self.first, self.local, self.plan.serials))


class Overflow:
    def __init__(self, pager: Pager, tenures: Iterable[Tenure]) -> None:
        self._pager = pager
        self._tenures = list(tenures)
        self._claims: dict[Image, dict[int, bool]] = {}
        """For each page, the rows that lead to it, and whether each was in use when its page was written."""
        self._followed: dict[object, list[tuple[Chain, int, int]]] = {}
        self._granted: dict[Chain, tuple[Chain, Holes] | None] = {}
        self.free = read_freelist(pager, pager.now)
        """The pages that are free, or were at time 0, with the number of bytes that the list overwrote."""
        if pager.now:
            self.free = read_freelist(pager, 0) | self.free

    @cached_property
    def used(self) -> dict[Image, int]:
        """The overflow pages of the rows that were in a table after any commit, with the bytes that each holds."""
        pager = self._pager
        used: dict[Image, int] = {}
        followed: dict[tuple[int, int], tuple[int, int]] = {}
        for tenure in self._tenures:
            for link in self._links(tenure.image):
                since, until = followed.get(link, (0, 0))
                time = until if since <= tenure.start < until else tenure.start
                while time < tenure.end:
                    chain, until = chain_at(pager, *link, time)
                    used.update(chain.pieces)
                    followed[link], time = (time, until), until
        return used

    def _links(self, image: Image) -> list[tuple[int, int]]:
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

    def register(self, claim: Claim) -> None:
        """Note the pages that a cell would take. Do so for every cell before asking for any chain."""
        chain, certain = self._follow(claim), claim.listed and claim.image.standing is not Standing.COMMITTED
        if chain not in self._granted:
            self._granted[chain] = None
            for image, _ in chain.pieces:
                rows = self._claims.setdefault(image, {})
                rows[claim.row] = certain or rows.get(claim.row, False)

    def chain(self, claim: Claim) -> tuple[Chain, Holes]:
        """The pages that no other cell has as good a claim to, and the ranges in them that the freelist overwrote."""
        chain = self._follow(claim)
        granted = self._granted.get(chain)
        if granted is None:
            kept = list(takewhile(lambda piece: self._is_its_own(piece[0], claim.row), chain.pieces))
            own = chain if len(kept) == len(chain.pieces) else Chain(kept, False)
            granted = self._granted[chain] = own, self._holes(own)
        return granted

    def _is_its_own(self, image: Image, row: int) -> bool:
        rows = self._claims.get(image, {})
        return len(rows) <= 1 or (rows.get(row, False) and sum(rows.values()) == 1)

    def _follow(self, claim: Claim) -> Chain:
        """The copies of a cell share a chain for as long as none of its pages is written."""
        pager, seen = self._pager, claim.image
        known = self._followed.setdefault((claim.row, claim.listed, seen.standing, seen.era), [])
        for chain, since, until in reversed(known):
            if since <= seen.time < until:
                return chain
        writes: list[int] = []

        def find(number: int) -> Link | None:
            before = pager.at(number, max(0, seen.time))
            writes.extend((before.time if before else 0, pager.next_change(number, max(0, seen.time))))
            writes.extend(image.time for image in pager.others(number))
            return self._find(number, claim)

        chain = self._checked(follow_chain(pager, claim.first, claim.length, find, False), claim)
        since = max((time for time in writes if time <= seen.time), default=-_FOR_EVER)
        known.append((chain, since, min((time for time in writes if time > seen.time), default=_FOR_EVER)))
        return chain

    def _checked(self, chain: Chain, claim: Claim) -> Chain:
        """A chain counts only if it has the right length and its texts are clean: its pages may have been reused."""
        body, shift = claim.local + chain.read(self._pager), len(claim.local)
        holes = [(start + shift, end + shift) for start, end in self._holes(chain)]
        clean = chain.whole and check_texts(claim.plan, body, self._pager.encoding, holes)[0] == len(body)
        since = max((end for _, end in holes), default=shift)
        if clean and (claim.shape is None or claim.shape.aligned(claim.plan, body, since) is not False):
            return chain
        return Chain([], False)

    def _holes(self, chain: Chain) -> Holes:
        room = self._pager.usable - 4
        taken = ((count * room, self.overwritten(image)) for count, (image, _) in enumerate(chain.pieces))
        return [(start, start + size - 4) for start, size in taken if size]

    def overwritten(self, image: Image) -> int:
        """The bytes that a trunk's list has taken; 0 for any other page."""
        size = self.free.get(image, 0)
        return size and self._list_end(image, size)

    def former_trunk(self, image: Image) -> int:
        """The same for an image of the log or the journal that has the form of a trunk, and that no row uses."""
        if image.part is Part.MAIN or image.standing is Standing.CORRUPT:
            return 0
        end = self._list_end(image, 8)
        return end if 8 + 4 * int.from_bytes(self._pager.peek(image, 4, 8)) <= end and image not in self.used else 0

    def _list_end(self, image: Image, at: int) -> int:
        """A list may once have been longer, and its page numbers stay."""
        data, pages = self._pager.read(image), 2 * self._pager.main_pages + len(self._pager.wal.committed)
        while at < len(data) and 0 < int.from_bytes(data[at : at + 4]) <= pages:
            at += 4
        return at

    def _find(self, number: int, claim: Claim) -> Link | None:
        pager, seen = self._pager, claim.image
        if seen.standing is not Standing.COMMITTED:
            others = [image for image in pager.others(number) if image.standing is seen.standing]
            fellows = [image for image in others if image.era == seen.era and image.time <= seen.time]
            if fellows or seen.standing is Standing.UNCOMMITTED:
                return linked(pager, fellows[-1] if fellows else None)
            if later := [image for image in others if image.time > seen.time]:
                # A journal holds a page as it was before a change, and a log as it was after.
                return linked(pager, later[0] if seen.part is Part.JOURNAL else None)
            if claim.listed and seen.era == 1:
                return linked(pager, pager.at(number, 0))
        for image in (pager.at(number, 0), pager.at(number, max(0, seen.time))):
            if image and image in self.free and image not in self.used:
                return self._past_trunk(image) if self.free[image] else linked(pager, image)
        return None

    def _past_trunk(self, image: Image) -> Link:
        """A trunk has lost its link, but a chain is freed in order, so its next page is the trunk's first leaf."""
        return image, int.from_bytes(self._pager.peek(image, 8, 12)), False
