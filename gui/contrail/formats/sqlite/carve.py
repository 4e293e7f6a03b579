"""Finds the cells in one free region of a page.

Whatever overwrites part of a dead cell starts with a cell's or a free block's header, and takes the cell's tail. So the
region is read from its end to its start, and each find is an edge at which the cells before it stop.
"""

import re
import struct

from contrail.formats.sqlite.btree import local_size
from contrail.formats.sqlite.headless import LOST, Headless
from contrail.formats.sqlite.pager import Pager
from contrail.formats.sqlite.record import (
    MalformedError,
    body_size,
    encode_varint,
    plan_for,
    signed,
    varint,
)
from contrail.formats.sqlite.remains import DOUBTFUL, Edges, Remains, check_texts
from contrail.formats.sqlite.shapes import Shape, Shapes

_NARROW_HEADER = re.compile(rb"[\x02-\x1f](?<![\x80-\xff].)", re.DOTALL)
_INTERIOR_CELLS = re.compile(rb"(?:\0[\0-\3](?!\0[\0\1])..[\x81-\xff]{0,4}[\0-\x7f]){1,64}\Z", re.DOTALL)
_LEAST_TEXT = 6
"""The characters of clean text that vouch for a cell whose end meets no edge."""
_MAX_ROWID = 9


class Carver:
    def __init__(self, pager: Pager, shapes: Shapes) -> None:
        self.usable = pager.usable
        self.encoding = pager.encoding
        self.shapes = shapes
        high = rb"[\x00-\x%02x]" % min(255, pager.usable >> 8)
        self.block_header = re.compile(rb"%b(?=.%b.)(?!.\0[\0-\3])" % (high, high), re.DOTALL)

    def carve(
        self, data: bytes, region: tuple[int, int], edges: tuple[int, ...], owner: Shape | None, index: bool
    ) -> list[Remains]:
        """`edges` are where the page's own cells start, and `index` says that it is a page of an index's kind."""
        return _Region(self, data, region, edges, owner, index).cells()


class _Region:
    def __init__(
        self,
        carver: Carver,
        data: bytes,
        region: tuple[int, int],
        edges: tuple[int, ...],
        owner: Shape | None,
        index: bool,
    ) -> None:
        self._carver = carver
        self._data = data
        self._start, self._end = region
        self._edges = Edges((*edges, self._end, len(data)))
        self._owner = owner
        self._index = index
        self._blocks: dict[int, int] = {}

    def cells(self) -> list[Remains]:
        headed = self._find_headed()
        self._owner = self._owner or self._likely_owner(headed)
        self._find_blocks(headed)
        if interior := _INTERIOR_CELLS.search(self._data, max(self._start, self._end - 512), self._end):
            self._edges.add(interior.start())
        found = []
        for at in sorted({*headed, *self._blocks}, reverse=True):
            remains = self._accept(headed[at]) if at in headed else None
            if remains is None and at in self._blocks:
                remains = self._after_block_header(at)
            if remains and self._worth_giving(remains):
                found.append(remains)
        return found[::-1]

    def _find_headed(self) -> dict[int, Remains]:
        """Cells that still have their start: the payload's size there is the sum of the record header's types."""
        data, found = self._data, {}
        for pattern in filter(None, (_NARROW_HEADER, self._carver.shapes.wide_header)):
            resume = 0
            for match in pattern.finditer(data, self._start + 1, self._end):
                if (at := match.start()) >= resume and (remains := self._headed_at(at)):
                    found[remains.start] = remains
                    if remains.plan.texts and remains.rowid is not None:
                        resume = at + 2
        return found

    def _headed_at(self, at: int) -> Remains | None:
        data, length, types = self._data, self._data[at], at + 1
        if length >= 0x80:
            length, types = (length & 0x7F) << 7 | data[types], types + 1
        body = at + length
        if not types < body <= self._end or data[body - 1] >= 0x80 or not (size := body_size(data[types:body])):
            return None
        size += length
        lead = encode_varint(size)
        rowid_at = at - 1
        while rowid_at > self._start and not data.endswith(lead, self._start, rowid_at):
            rowid_at -= 1
            if data[rowid_at] < 0x80 or at - rowid_at > _MAX_ROWID:
                break
        rowid = None
        if data.endswith(lead, self._start, rowid_at) and data[rowid_at] != 0x80:
            rowid, after = varint(data, rowid_at)
            rowid = signed(rowid) if after == at else None
        indexed = data.endswith(lead, self._start, at)
        if indexed and (self._index or self._owner is None or rowid is None):
            rowid, rowid_at = None, at
        elif rowid is None:
            return None
        try:
            plan = plan_for(data[types:body])
        except MalformedError:
            return None
        local = local_size(size, self._carver.usable, rowid is None)
        end = at + local + 4 * (local < size)
        fits = end <= self._carver.usable and local >= length
        return Remains(rowid_at - len(lead), rowid, plan, body, at + local, end) if fits else None

    def _likely_owner(self, headed: dict[int, Remains]) -> Shape | None:
        """For a page of no table: the table of its longest cells."""
        rows = sorted((cell for cell in headed.values() if cell.rowid is not None), key=lambda c: -len(c.plan.serials))
        if not rows or self._index:
            return None
        return self._carver.shapes.choose([cell.plan.serials for cell in rows[:3]], False, None)[0]

    def _find_blocks(self, headed: dict[int, Remains]) -> None:
        """Bytes that could be a free block's header: a link to a later block or none, and a size."""
        usable = self._carver.usable
        headers = {at for cell in headed.values() if len(cell.plan.serials) > 2 for at in range(cell.start, cell.body)}
        for match in self._carver.block_header.finditer(self._data, self._start, self._end):
            at = match.start()
            following, size = struct.unpack_from(">HH", self._data, at)
            linked = not following or at + size + LOST <= following <= usable - LOST
            if linked and at + size <= usable and (at not in headers or at == self._start):
                self._blocks[at] = at + size

    def _accept(self, remains: Remains) -> Remains | None:
        """Keep a cell that ends at an edge or has text to vouch for it. An index entry only makes an edge."""
        index, shapes = remains.rowid is None, self._carver.shapes
        if self._edges.after(remains.start) < remains.body and self._edges.after(remains.start) >= self._end:
            return None
        met = self._edges.meets(remains.end)
        characters = self._measure(remains)
        if not met and characters < _LEAST_TEXT:
            return None
        shape, able = shapes.choose([remains.plan.serials], index, self._owner)
        plain = len(remains.plan.serials) > 1 and (characters >= _LEAST_TEXT or self._edges.meets(remains.end, 0))
        if not plain and (shape is None or shape is not self._owner):
            return None
        self._edges.add(remains.start)
        remains.shape, remains.rivals = shape, () if shape else tuple(able)
        if shape is None and (index or (not able and characters < _LEAST_TEXT and len(remains.plan.serials) < 4)):
            return None
        return remains

    def _after_block_header(self, at: int) -> Remains | None:
        carver, owner, block_end = self._carver, self._owner, self._blocks[at]
        certain = self._edges.meets(block_end, 0) or block_end in self._blocks
        remains = None
        if owner or not self._index:
            headless = Headless(self._data, at, self._edges, carver.usable, carver.encoding)
            remains = headless.best([owner], owner) if owner else None
            if remains is None and certain and not self._index:
                others = [shape for shape in carver.shapes.all if shape is not owner and not shape.layout.without_rowid]
                remains = headless.best(others, None)
        if remains:
            characters = self._measure(remains)
            if not certain and characters < _LEAST_TEXT:
                return None
        if certain or remains:
            self._edges.add(at)
        return remains

    def _measure(self, remains: Remains) -> int:
        """Set how much of a cell survives, and count the characters of text in that."""
        limit = min(self._edges.after(remains.body - 1), remains.kept or self._end)
        if limit >= remains.end and not self._edges.meets(remains.end) and remains.end not in self._blocks:
            limit = remains.end - DOUBTFUL  # Something unknown follows it, and may have started inside it.
        body = self._data[remains.body : min(limit, remains.local_end)]
        clean, characters = check_texts(remains.plan, body, self._carver.encoding)
        remains.kept = max(remains.body, min(limit, remains.end) if clean == len(body) else remains.body + clean)
        return characters

    def _worth_giving(self, remains: Remains) -> bool:
        body = remains.local(self._data)
        return any(body) and (remains.kept == remains.end or len(body) >= _LEAST_TEXT)
