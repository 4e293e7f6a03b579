"""Table signatures, which tell the table of a record that is in no b-tree by the types and lengths of its values."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice

from contrail.formats.sqlite.btree import TABLE_INTERIOR, BTreePage, read_page
from contrail.formats.sqlite.history import TablePages
from contrail.formats.sqlite.layout import TableLayout
from contrail.formats.sqlite.pager import Pager
from contrail.formats.sqlite.record import FIRST_BLOB, DecodingPlan, MalformedRecordError, is_text, read_header
from contrail.formats.sqlite.schema import Affinity

SAMPLED_PAGES, SAMPLES_PER_PAGE = 8, 8
WIDE_HEADER = 32
"""A record header of this size or more starts with a byte that looks like text."""
_LEAST_FIXED = FIRST_BLOB + 2 * 8
"""The serial type from which values that all have one length are taken for identifiers or times."""
_OWNER_BONUS = 3
_ENOUGH_SAMPLES = 4
_CACHED_CLASSES = 4096
_FORM = bytes.maketrans(b"123456789abcdefABCDEF", b"0" * 21)
_CLASSES = {
    Affinity.INTEGER: "I",
    Affinity.REAL: "IF",
    Affinity.NUMERIC: "IFT",
    Affinity.TEXT: "T",
    Affinity.BLOB: "IFTB",
}
_LONG = rb"[\x81-\xff][\x80-\xff]{0,3}[\x00-\x7f]"
_PATTERNS = {"N": rb"\x00", "I": rb"\x01-\x06\x08\x09", "F": rb"\x07", "T": rb"\x0d-\x7f", "B": rb"\x0c-\x7e"}

Serials = tuple[int, ...]


def classes(serials: Sequence[int]) -> str:
    """A letter for each value: null, integer, float, text or blob."""
    return "".join(["NIIIIIIFII??"[serial] if serial < FIRST_BLOB else "BT"[serial & 1] for serial in serials])


def _is_form(form: bytes) -> bool:
    """Mostly digits, as in a time or an identifier. A word that all rows happen to share is no pattern."""
    return 2 * form.count(b"0") > len(form.replace(b"\0", b""))


def sample(pager: Pager, page: BTreePage, count: int) -> Iterator[tuple[DecodingPlan, bytes]]:
    """Some of a page's records, evenly spread: the plan and the local part of the body."""
    cells = [] if page.kind == TABLE_INTERIOR else page.cells(pager.usable)[0]
    for _, _, size, start, local_end, _ in cells[:: -(-len(cells) // count) or 1]:
        try:
            plan, body = read_header(page.data, start, size)
        except MalformedRecordError:
            continue
        yield plan, page.data[body:local_end]


class TableSignature:
    """A table's signature: the types and lengths of its values, by its definition and by its known rows."""

    def __init__(self, pager: Pager, layout: TableLayout) -> None:
        self.layout = layout
        self.tree = TablePages(pager.scratch.appendable())
        self.width = len(layout.stored)
        self.earlier_widths: set[int] = set()
        self.former_root = 0
        """The root page that the recovered definition of a dropped table names."""
        self._pager = pager
        self._columns = [layout.columns[index] for index in layout.stored]
        self.least_width = max(
            (place + 1 for place, column in enumerate(self._columns) if not column.addable), default=1
        )

    @cached_property
    def _samples(self) -> list[tuple[DecodingPlan, bytes]]:
        tree_pages = self.tree.tree_pages
        images = [one.image for one in islice(tree_pages, 0, None, -(-len(tree_pages) // SAMPLED_PAGES) or 1)]
        pages = filter(None, (read_page(self._pager, image) for image in images))
        return list(dict.fromkeys(found for page in pages for found in sample(self._pager, page, SAMPLES_PER_PAGE)))

    @cached_property
    def widths(self) -> list[int]:
        """The numbers of values that its records are known to have had, the largest first."""
        seen = {len(plan.serials) for plan, _ in self._samples}
        return sorted((n for n in {self.width, *self.earlier_widths, *seen} if 0 < n <= self.width), reverse=True)

    @cached_property
    def seen(self) -> list[set[int]]:
        """The serial types in each place."""
        seen: list[set[int]] = [set() for _ in self._columns]
        for plan, _ in self._samples:
            for types, serial in zip(seen, plan.serials, strict=False):
                types.add(serial)
        return seen

    @cached_property
    def _seen_classes(self) -> list[str]:
        return [classes(sorted(types)) for types in self.seen]

    @cached_property
    def allowed(self) -> list[set[str]]:
        allowed = []
        for place, column in enumerate(self._columns):
            usual = "N" if place == self.layout.alias else _CLASSES[column.affinity] + "N" * (not column.required)
            allowed.append({*usual, *self._seen_classes[place]})
        return allowed

    @cached_property
    def fixed(self) -> dict[int, int]:
        """The serial type of each place whose values all have one length."""
        found = {place: types - {0} for place, types in enumerate(self.seen)}
        return {place: min(types) for place, types in found.items() if len(types) == 1 and min(types) >= _LEAST_FIXED}

    @cached_property
    def _forms(self) -> dict[int, bytes]:
        """The pattern of digits and punctuation in each place whose texts all have the same."""
        forms: dict[int, set[bytes]] = {place: set() for place, serial in self.fixed.items() if is_text(serial)}
        for plan, body in self._samples:
            for place, (serial, start, end) in enumerate(plan.extents()):
                if place in forms and serial and end <= len(body):
                    forms[place].add(body[start:end].translate(_FORM))
        return {place: min(found) for place, found in forms.items() if len(found) == 1 and _is_form(min(found))}

    def admits(self, letters: str) -> bool:
        """Whether a record with these classes of value could be this table's."""
        return self.least_width <= len(letters) <= self.width and all(map(set.__contains__, self.allowed, letters))

    def score(self, serials: Serials) -> int:
        """Above 0 if an admitted record resembles the known rows, below if it differs from them."""
        alike = sum(serial == self.fixed.get(place) for place, serial in enumerate(serials))
        return (self.layout.alias is not None) + 2 * alike - self.oddness(serials)

    def oddness(self, serials: Serials) -> int:
        """How much a record has that no known row has: its width, a class of value, the length of an identifier."""
        odd, enough = 3 * (len(serials) not in self.widths), len(self._samples) >= _ENOUGH_SAMPLES
        for place, (serial, letter) in enumerate(zip(serials, classes(serials), strict=True)):
            if serial and serial != self.fixed.get(place, serial):
                odd += 2 * (enough or place in self._forms)
            elif enough and letter not in self._seen_classes[place]:
                odd += 2 if serial else 1
        return odd

    def aligned(self, plan: DecodingPlan, body: bytes, since: int = 0) -> bool | None:
        """Whether identifiers and times lie where the header puts them. None if there are none from `since` on."""
        matches = [
            body[start:end].translate(_FORM) == self._forms[place]
            for place, (serial, start, end) in enumerate(plan.extents())
            if place in self._forms and serial == self.fixed[place] and since <= start and end <= len(body)
        ]
        return any(matches) if matches else None

    def opening(self) -> bytes:
        """A pattern for the first serial types of its records."""
        parts = []
        for letters in self.allowed[: min(12, *self.widths)]:
            short = b"[" + b"".join(_PATTERNS[letter] for letter in sorted(letters)) + b"]"
            parts.append(b"(?:%b|%b)" % (short, _LONG) if letters & {"T", "B"} else short)
        return b"".join(parts)


class TableSignatures:
    """The signatures of all the tables that an orphan record could belong to."""

    def __init__(self, signatures: list[TableSignature], index_entries: Collection[str] = ()) -> None:
        self.all = signatures
        self._index_entries = index_entries
        """The classes of value in the entries of each index, which look like the rows of a table without rowids."""
        self._admitting: dict[tuple[str, bool], list[TableSignature]] = {}

    @cached_property
    def wide_header(self) -> re.Pattern[bytes] | None:
        """Finds the record headers of wide tables. Those of other tables start with a control character."""
        openings = dict.fromkeys(
            signature.opening() for signature in self.all if 2 * signature.width >= WIDE_HEADER - 1
        )
        either = b"|".join(list(openings)[:100])
        return re.compile(rb"(?=(?:[\x20-\x7f]|[\x81-\xaf][\x00-\x7f])(?:%b))" % either) if openings else None

    def admitting(self, serials: Serials, index: bool) -> list[TableSignature]:
        key = classes(serials), index
        if key not in self._admitting:
            if len(self._admitting) >= _CACHED_CLASSES:
                self._admitting.clear()
            able = [
                signature
                for signature in self.all
                if signature.layout.without_rowid == index and signature.admits(key[0])
            ]
            if index:
                able = [
                    signature
                    for signature in able
                    if len(serials) in signature.widths and key[0] not in self._index_entries
                ]
            self._admitting[key] = able
        return self._admitting[key]

    def choose(
        self, records: list[Serials], index: bool, owner: TableSignature | None
    ) -> tuple[TableSignature | None, list[TableSignature]]:
        """The table of some records that lie together, if one stands out; and every table that admits them."""
        able = self.admitting(records[0], index)
        for serials in records[1:]:
            also = self.admitting(serials, index)
            able = [signature for signature in able if signature in also]
        if able == [owner]:
            return owner, able
        scores = [
            sum(map(signature.score, records)) / len(records) + _OWNER_BONUS * (signature is owner)
            for signature in able
        ]
        ranked = sorted(zip(scores, able, strict=True), key=lambda entry: -entry[0])
        if not ranked or (len(ranked) > 1 and ranked[0][0] - ranked[1][0] < 1):
            return (owner if owner in able else None), able
        score, best = ranked[0]
        known = best is owner or score >= 0 or all(len(serials) == best.width for serials in records)
        return (best if known and (best is owner or not index) else None), able
