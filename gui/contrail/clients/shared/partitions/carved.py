"""Deleted partitions in a disk image.

Their events name no parent, and they grow by appends, so neighbouring clusters are often of two files. Without a file
record, a partition is followed into the next cluster only while that goes on with a turn or a call that it began.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec
from msgspec import structs

from contrail.clients.shared.carved_files.candidates import Candidate
from contrail.clients.shared.carved_files.formats import CarvedFormat, Checked, Extent, always
from contrail.clients.shared.carved_files.marks import Tie
from contrail.clients.shared.partitions.reading import CARVED_STORE, read_partitions
from contrail.clients.shared.reader import Reader
from contrail.evidence.carving import Carver
from contrail.model.values import as_dict, as_int, as_text

_FIRST = "partition.created"
_COPIED = re.compile(r"\.v\d{1,18}(?=\.jsonl$)")
_TIES = ("turnId", "messageId", "toolCallId")


def carving(label: str, folder: str, client: str, *, unnamed: bool = False) -> tuple[Carver, Reader]:
    """`folder` is the editor's, in `.copilot`. With `unnamed`, it also takes those that no entry names."""
    own = CarvedFormat(
        folder=f"{folder}-transcripts",
        area=r"\.copilot",
        paths=rf"/{folder}/[^/]+/partition-[^/]+\.jsonl",
        opening=re.compile(rb'\{"type": ?"partition\.created"') if unnamed else None,
        first_bytes=b"{",
    )
    carver = structs.replace(own.carver(always(partial(_check, folder))), rank=-1 if unnamed else -2)
    return carver, own.reader(label, CARVED_STORE.name, partial(read_partitions, client))


def _events(candidate: Candidate) -> Iterator[tuple[dict[str, Any], int, bytes]]:
    for at, line in candidate.lines():
        try:
            event = as_dict(msgspec.json.decode(line))
        except (ValueError, RecursionError):
            return
        if (event.get("type") == _FIRST) == bool(at) or event.get("parentId", "") is not None:
            return
        if line.endswith(b"\n"):
            yield as_dict(event.get("data")), at, line


def _check(folder: str, candidate: Candidate) -> Checked | None:
    events = _events(candidate)
    first, _, line = next(events, (dict[str, Any](), 0, b""))
    if not re.fullmatch(r"[\w-]{1,80}", chat := as_text(first.get("conversationId")) or ""):
        return None
    length, borders = len(line), [] if candidate.ordered else candidate.borders(0, candidate.text_length())[::-1]
    seen: dict[str, int] = {}
    """Where each id first ends."""
    for data, start, line in events:
        for own in filter(None, (as_text(data.get(key)) for key in _TIES)) if borders else ():
            if (at := line.find(own.encode())) >= 0:
                seen.setdefault(own, end := start + at + len(own))
                while borders and seen[own] <= borders[-1] < end:
                    borders.pop()
        if not borders or start + len(line) <= borders[-1]:
            length = start + len(line)
    extent = Extent.WHOLE if candidate.path and length == candidate.size else Extent.START
    copied = match[0] if (match := _COPIED.search(candidate.path or "")) else ""
    name = f"partition-{abs(as_int(first.get('partitionId')) or 1) % 10**9}{copied}.jsonl"
    return Checked(length, name, f"{folder}/{chat}", frozenset({chat}), extent, Tie.CONFIRMED)
