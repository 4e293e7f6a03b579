"""One decoding of a whole disk, on all cores, that both hashes it and finds what may be carved. It runs in the worker.

The libraries and hashlib release the interpreter's lock, so threads share the work without copying the bytes. Each
decodes a block, searches it, and hashes it when its turn comes, so the block never leaves that core's cache.
"""

import hashlib
import sys
import threading
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from operator import itemgetter

from msgspec import Struct, field

from contrail.evidence.carving import Finder, Range
from contrail.evidence.image_addresses import Layer
from contrail.evidence.images.layers import open_layer
from contrail.evidence.images.streams import ByteStream
from contrail.evidence.processes import cores

BLOCK = 4 * 2**20
GRAIN = 2**16
"""Zeros and finds are counted in pieces of this size."""
_OVERLAP = 64
_MOST_THREADS = 12
_REPORT_EVERY = 0.25
_SWITCH = 0.001
"""Hashing is the slowest part, and must not wait for the lock while a search has it."""
_ZEROS = bytes(GRAIN)
_Hashed = dict[str, threading.Event]
"""By algorithm, whether one block has gone into its hash."""


class Scanned(Struct):
    """What a scan has shown of the bytes up to `end`, or since its last report."""

    end: int = 0
    zeros: int = 0
    finds: dict[str, list[Range]] = field(default_factory=dict)
    """By the carver's name."""
    unreadable: int = 0
    first_unreadable: int = 0
    hashes: dict[str, str] | None = None
    """Set by the last report of a scan that was asked for them. Empty if some bytes were unreadable."""

    def add(self, later: "Scanned") -> None:
        self.end, self.zeros, self.hashes = max(self.end, later.end), self.zeros + later.zeros, later.hashes
        self.first_unreadable = (self if self.unreadable else later).first_unreadable
        self.unreadable += later.unreadable
        for name, ranges in later.finds.items():
            extend(self.finds.setdefault(name, []), ranges)


def extend(ranges: list[Range], later: Iterable[Range]) -> list[Range]:
    """Add ranges that come in order, joining those that touch."""
    for start, end in later:
        if ranges and start <= ranges[-1][1]:
            ranges[-1] = ranges[-1][0], max(end, ranges[-1][1])
        else:
            ranges.append((start, end))
    return ranges


def overlapping(ranges: list[Range], start: int, end: int) -> Iterator[Range]:
    """The parts of sorted, separate ranges that lie between two offsets."""
    for number in range(bisect_right(ranges, start, key=itemgetter(1)), len(ranges)):
        if ranges[number][0] >= end:
            return
        yield max(ranges[number][0], start), min(ranges[number][1], end)


def scan(
    layer: Layer, span: Range, finders: dict[str, Finder], algorithms: Sequence[str], stored: list[Range] | None
) -> Iterator[Scanned]:
    """Search `span`, and hash from the disk's start. What lies outside `stored` is zeros, and is not decoded."""
    sys.setswitchinterval(_SWITCH)
    local, threads = threading.local(), min(max(cores(), 2), _MOST_THREADS)
    hashes = {name: hashlib.new(name, usedforsecurity=False) for name in algorithms}

    def look(start: int, before: _Hashed, hashed: _Hashed) -> Scanned:
        end = min(start + BLOCK, span[1])
        try:
            if stored is not None and not any(overlapping(stored, start, end)):
                return Scanned(end, zeros=end - start)
            if not hasattr(local, "stream"):
                local.stream = open_layer(layer)
            data, holes = local.stream.read_held(start, end - start, GRAIN)
            found = _search(local.stream, start, data, holes, finders) if end > span[0] else Scanned()
            found.end = end  # A decrypted volume can be shorter than its partition.
            if holes:
                hashes.clear()
            for name, one in list(hashes.items()):
                if before:
                    before[name].wait()
                one.update(data)
                hashed[name].set()
            return found
        finally:
            for event in hashed.values():
                event.set()

    report, due, last = Scanned(0 if algorithms else span[0]), 0.0, _Hashed()
    starts = iter(range(report.end, span[1], BLOCK))
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[Scanned]] = deque()
        while True:
            for start in islice(starts, 2 * threads - len(ahead)):
                before, last = last, {name: threading.Event() for name in algorithms}
                ahead.append(pool.submit(look, start, before, last))
            if not ahead:
                break
            report.add(ahead.popleft().result())
            if time.monotonic() >= due:
                yield report
                report, due = Scanned(report.end), time.monotonic() + _REPORT_EVERY
    report.hashes = {name: one.hexdigest() for name, one in hashes.items()} if algorithms else None
    yield report


def _search(stream: ByteStream, start: int, data: bytes, holes: list[Range], finders: dict[str, Finder]) -> Scanned:
    length = len(data)
    found = Scanned(start + length)
    if holes:
        found.unreadable, found.first_unreadable = sum(end - begin for begin, end in holes), holes[0][0]
        if found.unreadable == length:
            return found
    empty = [at for at in range(start, found.end, GRAIN) if data.startswith(_ZEROS, at - start)]
    found.zeros = sum(GRAIN - sum(b - a for a, b in overlapping(holes, at, at + GRAIN)) for at in empty)
    if len(empty) * GRAIN < length:
        # A mark can lie across two blocks. The next one's start is decoded twice, which costs one chunk in 128.
        border = data[-_OVERLAP:] + stream.read_held(found.end, _OVERLAP, GRAIN)[0] if data[-1] else b""
        for name, find in finders.items():
            grains = [at // GRAIN for at in find(data)] + [(length - 1) // GRAIN for _ in find(border)]
            if grains:
                found.finds[name] = extend([], ((start + at * GRAIN, start + (at + 1) * GRAIN) for at in grains))
    return found
