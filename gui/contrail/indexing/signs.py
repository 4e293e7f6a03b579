"""Lists the places in a session that findings and destinations are made from. It stores no sentence about them."""

from collections.abc import MutableMapping
from datetime import datetime, timedelta
from functools import cached_property, partial
from itertools import compress

from contrail.analysis.action_rules import action_rules
from contrail.analysis.content_rules import Subject, content_rules
from contrail.analysis.first_mentions import FirstMention, MentionTracer, TracedCall, traced_call, voices
from contrail.analysis.hosts import addresses, git_host
from contrail.index.items import get_item
from contrail.index.layout import TranscriptLayout
from contrail.index.schema import KIND_CODES
from contrail.index.shards import Shards
from contrail.indexing.listing import ListWriter
from contrail.model.action import Action, ActionKind, Concern
from contrail.model.finding import FindingKind, Namer, Route
from contrail.model.transcript import Item, ItemKind
from contrail.scratch import IN_MEMORY, Scratch

BACKWARDS = timedelta(minutes=2)
"""Less than this is within what setting a clock by the network does."""
_CONCERNS = {Concern.TRACES: FindingKind.REMOVING_TRACES, Concern.SET_UP: FindingKind.SET_UP_CHANGED}
_SCANNED = frozenset(KIND_CODES[kind] for kind in (ItemKind.PROMPT, ItemKind.TOOL_CALL))
_SPOKEN = (ItemKind.PROMPT, ItemKind.REPLY)
_PASSED_OVER = KIND_CODES[ItemKind.BOOKKEEPING]


class SessionSigns:
    """Is shown the listed items of one session in order, then the blocks of their texts, and then finishes."""

    def __init__(
        self,
        shards: Shards,
        lists: ListWriter,
        key: int,
        layout: TranscriptLayout,
        counted_from: int,
        scratch: Scratch = IN_MEMORY,
    ) -> None:
        self._shards, self._lists, self._key, self._layout, self._counted_from = (
            shards,
            lists,
            key,
            layout,
            counted_from,
        )
        self._calls: MutableMapping[int, TracedCall] = scratch.mapping()
        self._last_traced = -1
        """The position of the last call that has words to look for."""
        self._mentions = bytearray(len(layout.codes))
        """Whether each position may hold one of those."""
        self._last: tuple[int, datetime] | None = None
        self._is_flagged = partial(action_rules().flags, ActionKind.COMMAND)

    def see(self, position: int, item: Item, action: Action | None) -> None:
        if action and item.call:
            if (found := addresses(item.call, action)) or action.flags:
                self._calls[position] = call = traced_call(position, action, found, self._is_flagged)
                self._last_traced = position if call.words else self._last_traced
                for kind in {_CONCERNS[flag.concern] for flag in action.flags if flag.concern in _CONCERNS}:
                    self._sign(kind, position, item)
        elif item.kind in _SPOKEN and item.time and not (item.provenance or item.removal or item.time_is_bound):
            if self._last and item.time < self._last[1] - BACKWARDS:
                self._sign(FindingKind.TIME_RUNS_BACKWARDS, position, item, self._last[0])
            self._last = position, item.time

    def scan(self, block: bytes, first: int) -> None:
        """`first` is the pointer to the block."""
        find, layout = content_rules().find, self._layout
        for position, _, _ in layout.holders(block, first, find, find(block, 0)):
            if position >= self._counted_from and layout.codes[position] in _SCANNED:
                item = self._item(position)
                for kind in _kinds_of_text(item):
                    self._sign(kind, position, item)
        if self._tracer:
            words = self._tracer.finder(block)
            for position, _, _ in layout.holders(block, first, words, words(block, 0)):
                self._mentions[position] = 1

    def finish(self) -> None:
        first = self._trace(self._tracer) if self._tracer else {}
        for call in self._calls.values():
            if call.addresses:
                self._list_destinations(call, self._item(call.position), first)

    def _list_destinations(self, call: TracedCall, item: Item, first: dict[str, FirstMention]) -> None:
        for address in call.addresses:
            shown = address.route is Route.GIT_REMOTE and item.call and git_host(item.call.output or "")
            route, name, _ = shown or address
            mention = None if shown else first.get(name.lower())
            own = (str(route), name, call.flagged, *((mention.position, str(mention.namer)) if mention else (-1, "")))
            self._lists.about_item("destinations", self._key, call.position, self._pointer(call.position), item, own)

    @cached_property
    def _tracer(self) -> MentionTracer | None:
        return MentionTracer(self._calls) if self._last_traced >= 0 else None

    def _trace(self, tracer: MentionTracer) -> dict[str, FirstMention]:
        for position in compress(range(self._last_traced + 1), self._mentions):
            if self._layout.codes[position] != _PASSED_OVER:
                tracer.see(position, self._shards.bytes_at(self._layout.texts[position]), self._item)
        for call, content, words in tracer.from_content:
            self._sign(FindingKind.ACTION_FROM_CONTENT, call, self._item(call), content, words)
        return tracer.first

    def _sign(self, kind: FindingKind, position: int, item: Item, earlier: int = -1, words: str = "") -> None:
        self._lists.about_item("signs", self._key, position, self._pointer(position), item, (str(kind), earlier, words))

    def _pointer(self, position: int) -> int:
        return self._layout.pointers[position]

    def _item(self, position: int) -> Item:
        return get_item(self._shards, self._pointer(position), self._layout.texts[position])


def _kinds_of_text(item: Item) -> set[FindingKind]:
    kinds, first = set(), content_rules().first
    for namer, text in voices(item):
        if namer is Namer.CONTENT and first(text, Subject.CONTENT, Subject.CHARACTERS):
            kinds.add(FindingKind.SUSPECT_INSTRUCTION)
        elif namer is Namer.USER and item.call is None and first(text, Subject.PROMPT):
            kinds.add(FindingKind.REMOVING_TRACES)
    return kinds
