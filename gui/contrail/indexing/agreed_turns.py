"""Joins, one at a time, the turns of a long session on which its log and its rows agree, so that they need not be held.

What is left for `analysis.sessions.join` is every turn that could bear on a verdict: those that differ or repeat, their
neighbours, those that begin like any other text that is to be matched, those by whose time a checkpoint is placed, and
the first and the last. Of the others it keeps a few numbers each.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import compress, groupby
from math import inf
from operator import attrgetter, not_

from contrail.analysis import sessions
from contrail.analysis.conversation import PlacedItem, best_first
from contrail.analysis.state import HomeContext, SessionRecords
from contrail.analysis.turns import is_whole_row, same_text, start_of
from contrail.index.layout import TranscriptLayout, in_order
from contrail.index.schema import ITEM, KIND_CODES, TRACE
from contrail.indexing.worker import WorkerContext
from contrail.model.origin import Origin
from contrail.model.records import Preview, Turn
from contrail.model.roles import Role
from contrail.model.transcript import Item, ItemKind

LONG = 20_000
"""A log with more items than this is joined this way."""
LONG_TEXT = 8 * 2**20
"""So is an editor's transcript with more bytes of text."""
MAX_DIFFERING = 32 * 10**6
"""The characters that are held of the turns on which two transcripts differ. A message counts 1,000 more."""
IS_MESSAGE = bytes(code in map(KIND_CODES.get, sessions.MESSAGE_KINDS) for code in range(256))
_START = 12
_PREVIEWED = 2000
"""A preview is looked for in so many first characters of a reply."""
_Messages = list[tuple[int, Item]]
_Words = tuple[bool, str]
"""Whether a message is a reply, and its text."""


class TooDifferentError(Exception):
    """The rows are past `MAX_DIFFERING`. What is cited so far stays cited."""


class _Starts:
    """Texts of which a message may be the whole."""

    def __init__(self, texts: Iterable[str | None]) -> None:
        groups: defaultdict[str, set[str]] = defaultdict(set)
        for text in filter(None, texts):
            if start := text.strip().partition("\n")[0].rstrip(" \r.…\ufffd"):
                groups[start[:_START] if len(start) >= _START else ""].add(start)
        self._groups = {key: tuple(group) for key, group in groups.items()}

    def begin(self, text: str) -> bool:
        text = text.lstrip()
        return any(text.startswith(self._groups.get(key, ())) for key in ("", text[:_START]))


class _Places:
    """Where each number is in a long sequence. A dictionary would take eight times the memory."""

    def __init__(self, keys: Sequence[int]) -> None:
        self._key, self._order = keys.__getitem__, memoryview(in_order(range(len(keys)), keys.__getitem__))

    def of(self, key: int) -> Sequence[int]:
        start = bisect_left(self._order, key, key=self._key)
        return self._order[start : bisect_right(self._order, key, start, key=self._key)]

    def groups(self) -> Iterator[tuple[int, list[int]]]:
        return ((key, list(places)) for key, places in groupby(self._order, self._key))


class _Previews:
    """Finds the previews that only one reply begins like, however its words are spaced."""

    def __init__(self, worker: WorkerContext, pointers: "array[int]") -> None:
        self._worker, self._pointers, self._lengths, keys = worker, pointers, set[int](), array("q")
        for preview in self._read(pointers):
            start = _spaced(preview.text.rstrip(".…\ufffd")[:_PREVIEWED])
            self._lengths.add(length := 1 << len(start).bit_length() >> 1)  # Few lengths, to try each on a reply.
            keys.append(hash(start[:length]))
        self._places, self._replies = _Places(keys), bytearray(len(keys))
        self._is_left = bytearray(b"\1" * len(keys))

    def see(self, reply: str) -> None:
        for places in self._like(reply):
            self._replies[places[0]] = min(self._replies[places[0]] + 1, 2)

    def take(self, replies: _Messages) -> dict[int, list[Origin]] | None:
        """By slot, the origins of their previews; None if any might be another's. Ask once all replies are seen."""
        cited, taken = {}, list[int]()
        for slot, reply in replies:
            groups = self._like(reply.text)
            if any(self._replies[places[0]] > 1 for places in groups):
                return None
            taken += (own := sorted(place for places in groups for place in places))
            previews = best_first(self._read(self._pointers[at] for at in own)) if own else []
            if not all(_is_start_of(reply.text, one.text) for one in previews):
                return None
            cited[slot] = [origin for one in previews for origin in one.origins]
        for at in taken:
            self._is_left[at] = 0
        return cited

    def left(self) -> list[Preview]:
        return list(self._read(compress(self._pointers, self._is_left)))

    def _like(self, reply: str) -> list[Sequence[int]]:
        start = _spaced(reply[:_PREVIEWED]) if self._lengths else ""
        found = (self._places.of(hash(start[:length])) for length in self._lengths if length <= len(start))
        return [places for places in found if places]

    def _read(self, pointers: Iterable[int]) -> Iterator[Preview]:
        return (trace for trace in self._worker.shards.each(pointers, TRACE) if isinstance(trace, Preview))


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _is_start_of(reply: str, preview: str) -> bool:
    return bool(preview) and start_of(reply) == start_of(preview) and same_text(reply, preview, True)


class AgreedTurns:
    def __init__(
        self,
        worker: WorkerContext,
        layout: TranscriptLayout,
        rows: "array[int]",
        previews: "array[int]",
        *,
        by_message: bool,
    ) -> None:
        """`rows` and `previews` are the pointers to the session's `Turn` and `Preview` records.

        Rows are `by_message` if they are from second transcripts. Then every message of a turn must agree.
        """
        self._by_message, self._held = by_message, 0
        self._worker, self._layout, self._rows, self._all_previews = worker, layout, rows, previews
        self.left: _Messages = []
        self.prompts, self.replies = array("q"), array("q")
        """Of each turn that is not left, the slots of its prompt and of its last reply."""
        self.previews: list[Preview] = []
        """Those that are left."""

    def join(self, traces: SessionRecords, home: HomeContext, events: Container[str | None]) -> None:
        """Cite rows and previews in the layout, and add the other rows to `traces`. `events` are in the log."""
        keys, numbers = array("q"), array("q")
        for index, same in groupby(self._turns(self._rows), attrgetter("index")):
            if self._by_message:
                hashes = [hash((row.prompt, row.reply)) for row in same]
                hashes = [0 if index is None else hash(tuple(hashes))] * len(hashes)
            else:
                hashes = list(map(_key_of_row, same))
            keys.extend(hashes)
            numbers.extend([index or 0] * len(hashes))
        previews = _Previews(self._worker, self._all_previews)
        logged, ends = self._logged(previews)
        rows = _Places(keys)
        is_agreed = _agreed(rows, numbers, _Places(logged))
        others = []
        for row in self._turns(compress(self._rows, map(not_, is_agreed))):
            self._hold([row.prompt or row.reply or ""])
            others.append(row)
        near = {row.index + step for row in others if row.index is not None for step in (-1, 0, 1)}
        for text in (text for row in others for text in _possible_replies(row)) if self._all_previews else ():
            previews.see(text)
        starts = _Starts(
            [
                *(text for row in others for text in (row.prompt, row.reply)),
                *(info.title for info in traces.infos),
                *(line.text for line in home.history),
                *home.drafts,
            ]
        )
        unplaced = sorted(
            (one.time for one in traces.checkpoints if one.time and one.event_id not in events), reverse=True
        )
        is_left, copied = bytearray(b"\1" * len(keys)), self._copied(others)
        for number, (key, turn) in enumerate(zip(logged, self._logged_turns(), strict=True)):
            if own := rows.of(key):
                agrees = is_agreed[own[0]] and numbers[own[0]] not in near
            else:
                agrees = not keys or (copied is not None and copied.isdisjoint(_words(item) for _, item in turn))
            while unplaced and number and (time := turn[0][1].time) and unplaced[-1] < time:
                agrees = False
                unplaced.pop()
            is_needed = not agrees or number in ends or any(starts.begin(item.text) for _, item in turn)
            if is_needed or (previewed := previews.take(_replies(turn))) is None:
                self._hold(item.text for _, item in turn)
                self.left += turn
                continue
            copies = sorted(self._turns(self._rows[at] for at in own), key=lambda row: row.combined)
            self._cite(turn, copies, previewed)
            for at in own:
                is_left[at] = 0
            traces.agreed.update((row.store, row.status, row.combined) for row in copies)
        self._worker.items.flush()
        traces.turns += self._turns(compress(self._rows, is_left))
        self.previews = previews.left()

    def _hold(self, texts: Iterable[str]) -> None:
        self._held += sum(len(text) + 1000 for text in texts)
        if self._by_message and self._held > MAX_DIFFERING:
            raise TooDifferentError

    def _copied(self, rows: list[Turn]) -> set[_Words] | None:
        """Their words, if the log has them all. Then none has to be placed among the turns that the rows lack."""
        if not self._by_message:
            return None
        copied = {(row.prompt is None, (row.prompt or row.reply or "").strip()) for row in rows}
        logged = (_words(item) for turn in self._logged_turns() for _, item in turn) if copied else ()
        return copied if copied.intersection(logged) == copied else None

    def _cite(self, turn: _Messages, rows: list[Turn], previewed: dict[int, list[Origin]]) -> None:
        (first, prompt), last = turn[0], [slot for slot, _ in _replies(turn)[-1:]]
        for slot, item in turn:
            if self._by_message:
                own = [row for row in rows if (row.prompt, row.reply) == _as_row(item)]
            else:
                own = rows if slot in (first, *last) else []
            if cited := (*(origin for row in own for origin in row.origins), *previewed.get(slot, ())):
                (linked := PlacedItem(slot, item, logged=True)).cite(cited)
                linked.confirm(item.text if own else None)
                self._layout.pointers[slot] = self._worker.items.put(linked.item)
        self.prompts.extend(() if prompt.removal else [first])
        self.replies.extend(last)

    def _turns(self, pointers: Iterable[int]) -> Iterator[Turn]:
        return (trace for trace in self._worker.shards.each(pointers, TRACE) if isinstance(trace, Turn))

    def _logged(self, previews: _Previews) -> tuple["array[int]", set[int]]:
        """Each turn's key, and the numbers of those that are first and last by place or by time."""
        keys, earliest, latest = array("q"), (inf, 0), (inf, 0)
        for number, turn in enumerate(self._logged_turns()):
            keys.append(_key_of_turn(turn, by_message=self._by_message))
            if moments := [item.time.timestamp() for _, item in turn if item.time]:
                earliest, latest = min(earliest, (min(moments), number)), min(latest, (-max(moments), number))
            for _, reply in _replies(turn) if self._all_previews else ():
                previews.see(reply.text)
        return keys, {0, 1, len(keys) - 1, earliest[1], latest[1]}

    def _logged_turns(self) -> Iterator[_Messages]:
        """The first has what comes before any prompt."""
        is_message = self._layout.codes.translate(IS_MESSAGE)
        items = self._worker.shards.each(compress(self._layout.pointers, is_message), ITEM)
        turn: _Messages = []
        for slot, item in zip(compress(range(len(is_message)), is_message), items, strict=True):
            if item.kind is ItemKind.PROMPT:
                yield turn
                turn = []
            turn.append((slot, item))
        yield turn


def _agreed(rows: _Places, numbers: "array[int]", logged: _Places) -> bytearray:
    """For each row, whether one logged turn has its key, and only rows of its number."""
    is_agreed = bytearray(len(numbers))
    for key, places in rows.groups():
        if key and len(logged.of(key)) == 1 == len({numbers[at] for at in places}):
            for at in places:
                is_agreed[at] = 1
    return is_agreed


def _possible_replies(row: Turn) -> Iterator[str]:
    """In a row of the full-text index, the reply can begin at any line."""
    yield row.reply or ""
    if row.combined and row.prompt:
        yield from (row.prompt[line.end() : line.end() + _PREVIEWED] for line in re.finditer("\n", row.prompt))


def _key_of_row(row: Turn) -> int:
    """The hash of its prompt and its reply, or 0 unless it is live and whole."""
    if not is_whole_row(row) or row.index is None:
        return 0
    return hash(row.prompt if row.combined else f"{row.prompt}\n{row.reply}")


def _key_of_turn(turn: _Messages, *, by_message: bool) -> int:
    """The same, or 0 unless it is a prompt with a reply, and nothing else in it begins or removes a turn."""
    replies = [item.text.strip() for _, item in _replies(turn)]
    if not replies or turn[0][1].kind is not ItemKind.PROMPT or replies[-1] in replies[:-1]:
        return 0
    if any(one.kind is ItemKind.INJECTED or one.role is Role.REWIND or one.removed for _, one in turn):
        return 0
    if by_message:
        messages = tuple(hash(_as_row(item)) for _, item in (turn[0], *_replies(turn)))
        return hash(messages) if len(set(replies)) == len(replies) else 0
    return 0 if any(one.partial for _, one in turn) else hash(f"{turn[0][1].text}\n{_replies(turn)[-1][1].text}")


def _words(item: Item) -> _Words | None:
    return None if item.kind is ItemKind.NOTICE else (item.kind is ItemKind.REPLY, item.text.strip())


def _as_row(item: Item) -> tuple[str | None, str | None]:
    return item.text if item.kind is ItemKind.PROMPT else None, item.text if item.kind is ItemKind.REPLY else None


def _replies(turn: _Messages) -> _Messages:
    return [message for message in turn if message[1].kind is ItemKind.REPLY]
