"""Joins, one at a time, the turns of a long session on which its log and its rows agree, so that they need not be held.

What is left for `analysis.sessions.join` is every turn that could bear on a verdict: those that differ or repeat, their
neighbours, those that begin like any other text that is to be matched, and the first and the last.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress

from msgspec import structs

from contrail.analysis import sessions
from contrail.analysis.state import HomeContext, SessionRecords
from contrail.analysis.turns import is_whole_row
from contrail.index.layout import TranscriptLayout
from contrail.index.schema import ITEM, KIND_CODES, TRACE
from contrail.indexing.worker import WorkerContext
from contrail.model.origin import distinct
from contrail.model.records import Turn
from contrail.model.roles import Role
from contrail.model.transcript import Item, ItemKind

LONG = 20_000
"""A log with more items than this is joined this way."""
LONG_TEXT = 8 * 2**20
"""So is an editor's transcript with more bytes of text."""
IS_MESSAGE = bytes(code in map(KIND_CODES.get, sessions.MESSAGE_KINDS) for code in range(256))
_START = 12
_Messages = list[tuple[int, Item]]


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


class AgreedTurns:
    def __init__(self, worker: WorkerContext, layout: TranscriptLayout, rows: "array[int]") -> None:
        """`rows` are the pointers to the session's `Turn` records."""
        self._worker, self._layout, self._rows = worker, layout, rows
        self.left: _Messages = []
        self.prompts: list[int] = []
        """The slots of the prompts that are not left."""

    def join(self, traces: SessionRecords, home: HomeContext) -> TranscriptLayout:
        """Give the layout with the rows cited, and add the other rows to `traces`."""
        keys, numbers = array("q"), array("q")
        for row in self._turns(self._rows):
            keys.append(_key_of_row(row))
            numbers.append(row.index or 0)
        logged, ends = self._logged()
        agreed = _agreed(keys, numbers, logged) if keys else set(logged) - {0}
        others = list(self._turns(compress(self._rows, (key not in agreed for key in keys))))
        near = {row.index + step for row in others if row.index is not None for step in (-1, 0, 1)}
        agreed -= {key for key, number in zip(keys, numbers, strict=True) if number in near}
        starts = _Starts(
            [
                *(text for row in others for text in (row.prompt, row.reply)),
                *(info.title for info in traces.infos),
                *(line.text for line in home.history),
                *home.drafts,
            ]
        )
        order = array("q", sorted(range(len(keys)), key=keys.__getitem__))
        ascending = array("q", map(keys.__getitem__, order))
        pointers, is_left = array("q", self._layout.packed), bytearray(b"\1" * len(keys))
        for number, (key, turn) in enumerate(zip(logged, self._logged_turns(), strict=True)):
            if key not in agreed or number in ends or any(starts.begin(item.text) for _, item in turn):
                self.left += turn
                continue
            own = order[bisect_left(ascending, key) : bisect_right(ascending, key)]
            rows = sorted(self._turns(self._rows[at] for at in own), key=lambda row: row.combined)
            cited = [origin for row in rows for origin in row.origins]
            for slot, item in (turn[0], _replies(turn)[-1]) if cited else ():
                pointers[slot] = self._worker.items.put(
                    structs.replace(item, origins=distinct((*item.origins, *cited)))
                )
            for at in own:
                is_left[at] = 0
            traces.agreed.update((row.store, row.status, row.combined) for row in rows)
            self.prompts.append(turn[0][0])
        self._worker.items.flush()
        traces.turns += self._turns(compress(self._rows, is_left))
        return structs.replace(self._layout, packed=pointers.tobytes())

    def _turns(self, pointers: Iterable[int]) -> Iterator[Turn]:
        return (trace for trace in self._worker.shards.each(pointers, TRACE) if isinstance(trace, Turn))

    def _logged(self) -> tuple["array[int]", set[int]]:
        """Each turn's key, and the numbers of those that are first and last by place or by time."""
        keys, times = array("q"), array("d")
        for turn in self._logged_turns():
            keys.append(_key_of_turn(turn))
            moments = [item.time.timestamp() for _, item in turn if item.time]
            times.extend((min(moments, default=float("inf")), max(moments, default=float("-inf"))))
        earliest, latest = times[::2], times[1::2]
        return keys, {0, 1, len(keys) - 1, earliest.index(min(earliest)), latest.index(max(latest))}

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


def _agreed(keys: "array[int]", numbers: "array[int]", logged: "array[int]") -> set[int]:
    """The keys that one logged turn has, and the rows of one number."""
    once, numbered = Counter(logged), dict[int, int]()
    for key, number in zip(keys, numbers, strict=True):
        if numbered.setdefault(key, number) != number:
            once[key] = 0
    return {key for key in numbered if key and once[key] == 1}


def _key_of_row(row: Turn) -> int:
    """The hash of its prompt and its reply, or 0 unless it is live and whole."""
    if not is_whole_row(row) or row.index is None:
        return 0
    return hash(row.prompt if row.combined else f"{row.prompt}\n{row.reply}")


def _key_of_turn(turn: _Messages) -> int:
    """The same, or 0 unless it is a prompt with a reply, and nothing else in it begins or removes a turn."""
    replies = [item.text.strip() for _, item in _replies(turn)]
    if not replies or turn[0][1].kind is not ItemKind.PROMPT or replies[-1] in replies[:-1]:
        return 0
    if any(one.kind is ItemKind.INJECTED or one.role is Role.REWIND or one.removed or one.partial for _, one in turn):
        return 0
    return hash(f"{turn[0][1].text}\n{_replies(turn)[-1][1].text}")


def _replies(turn: _Messages) -> _Messages:
    return [message for message in turn if message[1].kind is ItemKind.REPLY]
