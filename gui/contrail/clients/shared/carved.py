"""What carving adds to the items that a client's own reader makes of a carved file."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

import msgspec
from msgspec import structs

from contrail.evidence.files import EvidenceFile
from contrail.formats.json_strings import string_around
from contrail.model.basis import Basis
from contrail.model.origin import Origin, Status, distinct
from contrail.model.records import Fact, SessionInfo, Text, Trace
from contrail.model.roles import Role
from contrail.model.transcript import Item, ItemKind, Outcome, Removal

UNCONFIRMED = (
    "it was joined from clusters that nothing confirms to have been neighbours, so text may be missing from its "
    "middle, or be another file's"
)
_PAST_A_HOLE = "events before it are missing, so how it was allowed is not known"
_BEFORE_A_HOLE = "events after it are missing, and its result may be among them"
_REWOUND = Removal(Basis.INFERRED, "removed by a rewind", "a later event continues from before it")


def lines_of(file: EvidenceFile) -> Iterator[tuple[Origin, bytes]]:
    with file.open() as stream:
        at = 0
        for number, raw in enumerate(stream, 1):
            yield file.origin(at, raw, f"line {number}"), raw
            at += len(raw)


def hole(words: str, beside: Origin, time: datetime | None) -> Item:
    return Item(ItemKind.NOTICE, time, words, (beside,), "Gap in the carved log", status=Status.CARVED, role=Role.HOLE)


class CarvedMarks:
    """A reader yields this first. Its records then count as carved, and as being of `store`. Offsets are the file's."""

    def __init__(self, file: EvidenceFile, store: str, *, shows_deletion: bool = True) -> None:
        """Without `shows_deletion`, the file is of a kind that is cleared away while its session goes on."""
        self.file, self.store, self._shows_deletion = file, store, shows_deletion
        self.inserted: defaultdict[int, list[Item]] = defaultdict(list)
        """Holes and broken lines, by the offset that they come before."""
        self.copies: defaultdict[int, list[Origin]] = defaultdict(list)
        self.abandoned: list[tuple[int, int]] = []
        """The ranges that a rewind took out."""
        self._doubtful: defaultdict[int, list[str]] = defaultdict(list)

    def note_doubts(self, at: int, raw: bytes) -> None:
        """Keep the texts of a line that an unconfirmed join divides."""
        borders = self.file.in_image.unconfirmed if self.file.in_image else ()
        done = 0
        for border in borders[bisect_right(borders, at) : bisect_left(borders, at + len(raw))]:
            if border - at >= done and (span := string_around(raw, border - at, done)):
                done = span[1]
                with suppress(ValueError):
                    self._doubtful[at].append(msgspec.json.decode(raw[span[0] : done]))

    def doubts(self, at: int, text: str) -> bool:
        """Whether a text that was taken from the line at an offset has an unconfirmed join in it."""
        return any(one.strip() and one.strip() in text for one in self._doubtful.get(at, ()))

    def applied(self, items: Iterable[Item]) -> Iterator[tuple[int | None, Item]]:
        """Every item, with its place among `items` if it had one."""
        pending = sorted(self.inserted.items(), reverse=True)
        holes = sorted(at for at, some in pending if any(one.role is Role.HOLE for one in some))
        for slot, item in enumerate(items):
            offsets = [origin.offset or 0 for origin in item.origins if origin.file == self.file.path] or [0]
            while pending and pending[-1][0] <= min(offsets):
                yield from ((None, one) for one in pending.pop()[1])
            yield slot, _beside_holes(self._marked(item, offsets), offsets, holes)
        yield from ((None, one) for _, some in reversed(pending) for one in some)

    def trace(self, trace: Trace) -> Trace:
        """A session's record is `carved` only if its bytes were freed, since that shows a deletion."""
        if isinstance(trace, SessionInfo):
            freed = self._shows_deletion and self.file.in_image and not self.file.in_image.may_be_live
            return structs.replace(trace, store=self.store, status=Status.CARVED if freed else Status.SUPERSEDED)
        if isinstance(trace, Fact):
            return structs.replace(trace, store=trace.store and self.store, status=Status.CARVED)
        return structs.replace(trace, status=Status.CARVED) if isinstance(trace, Text) else trace

    def _marked(self, item: Item, offsets: list[int]) -> Item:
        origins = distinct((*item.origins, *(origin for at in offsets for origin in self.copies.get(at, ()))))
        item = structs.replace(item, status=Status.CARVED, origins=origins)
        if any(self.doubts(at, item.text) or (item.call and self._doubtful.get(at)) for at in offsets):
            item = structs.replace(item, partial=True, note="; ".join(filter(None, (UNCONFIRMED, item.note))))
        elif any(self.doubts(at, item.sent) for at in offsets):
            item = structs.replace(item, sent="")
        if not item.removal and any(start <= min(offsets) < end for start, end in self.abandoned):
            item = structs.replace(item, removal=_REWOUND)
        return item


def _beside_holes(item: Item, offsets: list[int], holes: list[int]) -> Item:
    """What is inferred from the absence of an event does not hold where events are lost."""
    if not (call := item.call) or not holes:
        return item
    if holes[0] <= max(offsets) and call.decided_by_basis is not Basis.RECORDED and not call.asked:
        call = structs.replace(call, decided_by=None, decided_by_basis=Basis.UNKNOWN, decision=_PAST_A_HOLE, rule="")
    lost_result = call.outcome is Outcome.UNFINISHED and call.output is None and holes[-1] > min(offsets)
    return structs.replace(item, call=call, note=_BEFORE_A_HOLE if lost_result and not item.partial else item.note)
