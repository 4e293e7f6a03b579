"""Lays second copies and checkpoints over a transcript, or rebuilds a transcript from them alone."""

import heapq
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from operator import attrgetter

from msgspec import Struct, structs

from contrail.analysis.contradictions import other_reply, other_words, turn_not_in_log
from contrail.analysis.turns import STATUS_RANK, Exchange, is_whole_row, same_text, start_of, unaddressed, without_links
from contrail.model.authors import STORE_CANNOT_TELL, author_of_text
from contrail.model.basis import Basis
from contrail.model.client import Store
from contrail.model.origin import Origin, Status, distinct
from contrail.model.records import Fact, Preview, Topic, Turn
from contrail.model.roles import Role
from contrail.model.times import TimeMeaning, TimeRelation
from contrail.model.transcript import BY_AGENT, Author, Authorship, Checkpoint, Item, ItemKind, Provenance, Removal

_ASKED = (ItemKind.PROMPT, ItemKind.INJECTED, ItemKind.SUBAGENT_PROMPT)
_PROMPT, _INJECTED, _REPLY = ItemKind.PROMPT, ItemKind.INJECTED, ItemKind.REPLY
_ANSWERED = (_REPLY,)
_ROLES = dict.fromkeys(_ASKED, ItemKind.PROMPT)
_PREVIEW = TimeMeaning("when the preview was written")
_OWN_PREVIEW = TimeMeaning("when its preview was written")
_REPLY_PREVIEW = TimeMeaning("when the preview of its reply was written", TimeRelation.NO_LATER_THAN)
_NEXT_MESSAGE = TimeMeaning("when the next message was logged", TimeRelation.NO_LATER_THAN)
_REWOUND = Removal(Basis.INFERRED, "removed by a rewind", "the log lacks it and records a rewind")
_OVERWRITTEN = Removal(
    Basis.INFERRED, "removed by a rewind", "a later turn was also stored under its number, as happens after one"
)
_IN_HISTORY = Authorship(Author.USER, Basis.INFERRED, grounds="the command history holds the same words")
_REPEATS = "an earlier turn has the same words; a reindex of the store can also leave a turn in it twice"
_TRIED = 20
"""Of the logged turns with a row's words, so many on each side of its number are tried."""
_ROW_LAG = timedelta(seconds=1)
"""A turn's row is written as the next prompt is sent, and can be dated a moment after it."""


class PlacedItem(Struct, eq=False, gc=False):
    """An item, and where it goes: in its own slot of the log, or before that slot."""

    slot: int
    item: Item
    logged: bool
    changed: bool = False
    answers: "PlacedItem | None" = None
    """Of a rebuilt reply, the prompt in the same row."""

    def change(self, **fields: object) -> None:
        self.item = structs.replace(self.item, **fields)
        self.changed = True

    def confirm(self, whole: str | None) -> None:
        """A carved text that was joined from pieces is whole if another store has the same."""
        if self.item.partial and self.item.status is Status.CARVED and self.item.text == whole:
            self.change(partial=False, note="")

    def cite(self, origins: Iterable[Origin]) -> None:
        self.item = structs.replace(self.item, origins=distinct((*self.item.origins, *origins)))
        self.changed = True


class Conversation:
    """`logged` holds the log's prompts, replies and notices by slot; `size` is the number of all its slots.

    Only a `whole` log should have every turn, so that a lack is a contradiction. A second copy need not.
    """

    def __init__(
        self,
        session_id: str,
        logged: Iterable[tuple[int, Item]],
        size: int,
        other_prompts: Sequence[int],
        other_replies: Sequence[int],
        *,
        whole: bool,
    ) -> None:
        self._whole = whole
        self.session_id = session_id
        self.size = size
        self.entries = [PlacedItem(slot, item, logged=True) for slot, item in logged]
        self.added: list[PlacedItem] = []
        """In order within each slot."""
        self.facts: list[Fact] = []
        self._other_replies = other_replies
        prompts: list[int] = []
        self._rewinds: list[PlacedItem] = []
        self._asked: list[PlacedItem] = []
        """What begins a turn, whoever sent it."""
        self._answered: dict[int, int] = {}
        """The slot of the reply that a store gives to the prompt in a slot."""
        for entry in self.entries:
            item = entry.item
            if item.kind is _PROMPT or item.kind is _INJECTED:
                self._asked.append(entry)
            if item.kind is _PROMPT and not item.removal:
                prompts.append(entry.slot)
            elif item.role is Role.REWIND:
                self._rewinds.append(entry)
        self._prompts: Sequence[int] = array("q", heapq.merge(prompts, other_prompts)) if other_prompts else prompts

    @cached_property
    def _by_text(self) -> defaultdict[tuple[ItemKind, str], list[PlacedItem]]:
        """Logged entries only, in order."""
        by_text = defaultdict(list)
        for entry in self.entries:
            item = entry.item
            by_text[_ROLES.get(item.kind, item.kind), item.text.strip()].append(entry)
            if item.kind in _ASKED and item.text.startswith(("@", "/")) and (bare := unaddressed(item.text)):
                by_text[_PROMPT, bare].append(entry)
        return by_text

    @cached_property
    def _by_start(self) -> defaultdict[str, list[PlacedItem]]:
        by_start = defaultdict(list)
        for entry in self.entries:
            by_start[start_of(entry.item.text)].append(entry)
        return by_start

    def texts(self, *kinds: ItemKind) -> list[str]:
        """In the conversation's order."""
        every = sorted((*self.added, *self.entries), key=attrgetter("slot")) if self.added else self.entries
        return [entry.item.text for entry in every if entry.item.kind in kinds]

    def cite_if_same(self, rows: list[Turn]) -> bool:
        """Cite them, if each is a live row with the very words of the logged turn that has its number."""
        turns: dict[int, list[PlacedItem]] = {}
        for entry in self.entries:
            if entry.item.kind is _PROMPT:
                turns[len(turns)] = [entry]
            elif turns and entry.item.kind is _REPLY:
                turns[len(turns) - 1].append(entry)
        if not self._whole or len(turns) != len(self._prompts):
            return False
        copies: defaultdict[int, list[Origin]] = defaultdict(list)
        for row in sorted(rows, key=attrgetter("combined")):
            if row.index is None or not is_whole_row(row) or len(turn := turns.get(row.index, [])) < 2:
                return False
            prompt, reply = turn[0].item.text, turn[-1].item.text
            if (row.prompt, row.reply) != ((f"{prompt}\n{reply}", None) if row.combined else (prompt, reply)):
                return False
            if len(turn) > 2 and any(entry.item.text == reply for entry in turn[1:-1]):
                return False
            copies[row.index] += row.origins
        for number, origins in copies.items():
            for entry in (turns[number][0], turns[number][-1]):
                entry.cite(origins)
                entry.confirm(entry.item.text)
        return True

    def add_exchanges(self, exchanges: list[Exchange]) -> None:
        """A store can skip turns, so its numbers give only their order: the turns that the log has too fix the rest."""
        found: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        """By store, the number and the slot of each such turn."""
        lacking, lags = [], {Store.SESSION_STORE.value: 0}
        for exchange in exchanges:
            lag = lags.get(own := exchange.best.store, lags[Store.SESSION_STORE])
            if (entry := self._match(exchange, (exchange.index or 0) + lag)) is None:
                lacking.append(exchange)
                continue
            for store, numbers in exchange.numbers.items():
                found[store].append((numbers[0], entry.slot))
            if exchange.index is not None and (exchange.prompt or own == Store.SESSION_STORE):
                lags[own] = self._turn_of(entry) - exchange.index
        for known in found.values():
            known.sort()
        for exchange in lacking:
            known = found[exchange.best.store]
            if self._whole and _rewords_a_reply(exchange, known):
                self.facts.append(_second_reply(self.session_id, exchange))
            elif not self.size or _is_a_turn(exchange):
                self._insert(exchange, known)

    def first_asked(self) -> PlacedItem | None:
        """The session's first message. Of a rebuilt one, only if a store numbers it so."""
        every = [entry for entry in self.added if entry.item.kind in _ASKED] + self._asked[:1]
        first = min(every, key=lambda entry: entry.slot, default=None)
        source = first and first.item.provenance
        return None if source and source.row and 0 not in source.turn_numbers else first

    def _match(self, exchange: Exchange, wanted: int) -> PlacedItem | None:
        """Cite an exchange in the logged turn that it is a copy of, and give that turn."""
        best = exchange.best
        asked = self._in_log(exchange.prompt, best.prompt_cut, _ASKED)
        answers = self._in_log(exchange.reply, True, _ANSWERED) if asked or not exchange.prompt else []
        if not asked and not answers:
            return None
        prompt, reply = self._pair(asked, answers, wanted)
        if prompt and exchange.reply and not answers:
            reply = self._reworded(prompt, exchange.reply, cut=best.reply_cut)
        if prompt:
            prompt.cite(exchange.prompt_origins)
            prompt.confirm(None if best.prompt_cut else exchange.prompt)
        if prompt and not self._whole:  # What a copy lacks is its end, so the same words said earlier are not it.
            answers = answers[bisect_left(answers, prompt.slot, key=lambda entry: entry.slot) :][:1]
        if reply := reply or (answers[0] if answers else None):
            reply.cite(exchange.reply_origins)
            reply.confirm(None if best.reply_cut or best.prompt_cut else exchange.reply)
            if prompt:
                self._answered[prompt.slot] = reply.slot
        elif exchange.reply and prompt and self._whole and (last := self._replaced_reply(prompt, exchange.reply)):
            self._differs(last, exchange)
        elif exchange.reply and prompt and self._whole:
            prompt.change(note=f"{best.store} holds a reply to this prompt that the log does not.")
            self.facts.append(other_reply(self.session_id, exchange))
        elif exchange.reply and prompt:
            self._add(self._next_turn(prompt.slot), _rebuilt(exchange)[-1])
        return prompt or reply

    def _reworded(self, prompt: PlacedItem, text: str, *, cut: bool) -> PlacedItem | None:
        """A reply of this turn that differs only in its links. An editor turns the names of files into those."""
        wanted = without_links(text, cut=cut)
        replies = self._replies_from(prompt.slot) if wanted else []
        return next((one for one in replies if same_text(without_links(one.item.text), wanted, cut)), None)

    def _replies_from(self, first: int) -> list[PlacedItem]:
        """Those from a slot to the end of its turn."""
        bounds = first, self._next_turn(first)
        start, end = (bisect_left(self.entries, slot, key=lambda entry: entry.slot) for slot in bounds)
        return [entry for entry in self.entries[start:end] if entry.item.kind is ItemKind.REPLY]

    def _replaced_reply(self, prompt: PlacedItem, text: str) -> PlacedItem | None:
        """The turn's last reply, unless a rewind or a joining of its replies explains a store's other words."""
        replies = self._replies_from(prompt.slot)
        if self._rewinds or not replies or any(start_of(one.item.text) in text for one in replies):
            return None
        return replies[-1]

    def _replaced_prompt(self, exchange: Exchange, after: int, before: int) -> tuple[PlacedItem, PlacedItem] | None:
        """The prompt and the reply of a turn between two slots that has this reply, and no copy of its own."""
        for reply in self._in_log(exchange.reply, exchange.best.reply_cut, _ANSWERED):
            at = bisect_left(self._asked, reply.slot, key=lambda entry: entry.slot) - 1
            prompt = self._asked[at] if at >= 0 else None
            if prompt and after < prompt.slot < before and not prompt.changed and prompt.item.kind is _PROMPT:
                return prompt, reply
        return None

    def _differs(self, logged: PlacedItem, exchange: Exchange) -> None:
        self.facts.append(other_words(self.session_id, logged.item, exchange))
        listed = " They are listed among the contradictions." * (logged.item.kind is not _PROMPT)
        logged.change(note=f"{exchange.best.store} has other words for this message.{listed}")

    def add_preview(self, preview: Preview) -> None:
        replies = self._find(preview.text, True, (ItemKind.REPLY,)) or self._loosely(preview.text)
        if replies:
            entry = min(replies, key=lambda entry: _distance(entry.item, preview.time))
            entry.cite(preview.origins)
            if not entry.logged and entry.item.time_is_bound and preview.time:
                self._date_by(entry, preview)
        elif self.size:
            fields = (("Note", "No reply in the transcript begins with this text."),)
            self.facts.append(
                Fact(
                    Topic.SESSION,
                    "reply preview",
                    preview.text,
                    preview.origins,
                    store=preview.store,
                    session_id=self.session_id,
                    fields=fields,
                    time=preview.time,
                    time_meaning=TimeMeaning.of_field("activity_items.created_at"),
                    status=preview.status,
                    remnant=True,
                )
            )
        else:
            item = Item(
                ItemKind.REPLY,
                preview.time,
                preview.text,
                preview.origins,
                status=preview.status,
                time_meaning=_PREVIEW,
                author=BY_AGENT,
                partial=preview.cut,
                provenance=Provenance(preview.store, only_preview=True),
            )
            self._add(0, item, self._after_turn_at(preview.time))

    def add_checkpoint(self, checkpoint: Checkpoint, event_slot: int | None, written: datetime | None) -> None:
        """After its event; failing that, after the turn during which it was `written`."""
        label = "Checkpoint" if checkpoint.seq is None else f"Checkpoint {checkpoint.seq}"
        paths = "\n".join(change.path for change in checkpoint.changed or ())
        item = Item(
            ItemKind.CHECKPOINT,
            checkpoint.time,
            paths,
            checkpoint.origins,
            label,
            checkpoint=checkpoint,
            time_meaning=checkpoint.time_meaning,
        )
        if not self.size:
            self._add(0, item, self._after_turn_at(written))
        elif event_slot is None:
            self._add(self._slot_at(written), item)
        else:
            at = bisect_left(self._other_replies, self._next_turn(event_slot))
            replies = [*self._other_replies[max(at - 1, 0) : at], *(one.slot for one in self._replies_from(event_slot))]
            self._add(max([event_slot, *replies]) + 1, item)

    def tighten(self) -> None:
        """Bound each rebuilt prompt by its reply's time. Call this last: placing things needs the rows' own times."""
        for reply in self.added:
            prompt, time = reply.answers, reply.item.time
            if prompt and time and not reply.item.time_is_bound and (prompt.item.time or time) >= time:
                prompt.change(time=time, time_meaning=_REPLY_PREVIEW)

    def cite_history(self, line: Fact) -> bool:
        """Link a line of the command history to the last prompt with its text."""
        found = self._find(line.text, False, (ItemKind.PROMPT,))
        if found:
            found[-1].cite(line.origins)
            if found[-1].item.author == STORE_CANNOT_TELL and line.role is not Role.QUOTES_PROMPT:
                found[-1].change(author=_IN_HISTORY)
        return bool(found)

    def _pair(
        self, asked: list[PlacedItem], answers: list[PlacedItem], wanted: int
    ) -> tuple[PlacedItem | None, PlacedItem | None]:
        """A prompt and a reply of one turn or, failing that, either alone: those nearest to the wanted turn."""
        if len(asked) == len(answers) == 1:
            return asked[0], answers[0] if self._turn_of(asked[0]) == self._turn_of(answers[0]) else None
        fewer = min(asked, answers, key=len)
        at = bisect_left(fewer, wanted, key=self._turn_of)
        turns = {self._turn_of(entry) for entry in fewer[max(at - _TRIED, 0) : at + _TRIED]}
        for turn in sorted(turns, key=lambda turn: (abs(turn - wanted), turn)):
            prompt, reply = self._nearest(asked, turn), self._nearest(answers, turn)
            if self._turn_of(prompt) == self._turn_of(reply):
                return prompt, reply
        return (self._nearest(asked, wanted), None) if asked else (None, self._nearest(answers, wanted))

    def _nearest(self, entries: list[PlacedItem], turn: int) -> PlacedItem:
        at = bisect_left(entries, turn, key=self._turn_of)
        return min(entries[max(at - 1, 0) : at + 1], key=lambda entry: abs(self._turn_of(entry) - turn))

    def _in_log(self, text: str | None, cut: bool, kinds: tuple[ItemKind, ...]) -> list[PlacedItem]:
        if text and (whole := self._by_text.get((kinds[0], text.strip()))):
            return whole
        return self._find(text, cut, kinds, logged=True) if cut else []

    def _find(
        self, text: str | None, cut: bool, kinds: tuple[ItemKind, ...], *, logged: bool = False
    ) -> list[PlacedItem]:
        if not text:
            return []
        key = start_of(text)
        near = self._by_start.get(key) or ([*self.entries, *self.added] if cut and len(text) < 48 else [])
        near = [entry for entry in near if entry.item.kind in kinds and (entry.logged or not logged)]
        return [entry for entry in near if entry.item.text == text] or [
            entry for entry in near if same_text(entry.item.text, text, cut)
        ]

    def _loosely(self, preview: str) -> list[PlacedItem]:
        start = " ".join(preview.rstrip(".…").split())
        replies = (entry for entry in (*self.entries, *self.added) if entry.item.kind is ItemKind.REPLY)
        return [entry for entry in replies if start and " ".join(entry.item.text[:2000].split()).startswith(start)]

    def _turn_of(self, entry: PlacedItem) -> int:
        return bisect_right(self._prompts, entry.slot) - 1

    def _slot_at(self, time: datetime | None) -> int:
        later = (
            e.slot
            for e in self.entries
            if e.item.kind is ItemKind.PROMPT and time and e.item.time and e.item.time > time
        )
        return next(later, self.size)

    def _after_turn_at(self, time: datetime | None) -> int:
        """Where in a rebuilt conversation the turn ends that was under way at `time`.

        A rebuilt prompt's time is when its row was written, which is when the next turn began.
        """
        reached = False
        for place, entry in enumerate(self.added):
            item = entry.item
            if reached and item.kind in _ASKED:
                return place
            if time and item.time and item.time >= time:
                if item.kind not in _ASKED and not reached and not item.time_is_bound:
                    return place
                reached = True
        return len(self.added)

    def _date_by(self, reply: PlacedItem, preview: Preview) -> None:
        provenance = reply.item.provenance and structs.replace(reply.item.provenance, preview_agrees=True)
        reply.change(time=preview.time, time_meaning=_OWN_PREVIEW, provenance=provenance)

    def _insert(self, exchange: Exchange, found: list[tuple[int, int]]) -> None:
        rewind = self._rewind_of(exchange)
        after, before = self._neighbours(exchange, found)
        slot = asked_at = rewind.slot if rewind else self._slot_of(exchange, after, before)
        items = _rebuilt(exchange)
        is_whole = self._whole and not rewind and not exchange.best.prompt_cut and items[0].kind is _PROMPT
        if is_whole and (turn := self._replaced_prompt(exchange, after, before)):
            self._differs(turn[0], exchange)
            turn[1].cite(exchange.reply_origins)
            note = "not in the log, which has other words for this turn"
            self._add(turn[0].slot + 1, structs.replace(self._bounded(items[0], turn[0].slot + 1), note=note))
            return
        if exchange.prompt and not rewind and (reply := self._reply_without_prompt(exchange, after)):
            reply.cite(exchange.reply_origins)
            asked_at = self._answered.get(after, -1) + 1
            items = [self._bounded(items[0], asked_at)]
        elif exchange.index == 0 and after < 0 and not self._whole:  # A second copy can begin within the first turn.
            asked_at, slot = 0, self._asked[0].slot if self._asked else self.size
            items[0] = self._bounded(items[0], 0)
        if missing := self._whole and not rewind:
            self.facts.append(turn_not_in_log(self.session_id, exchange))
        notes = "not in the log" * missing, _REPEATS * (exchange.repeats and exchange.best.store == Store.SESSION_STORE)
        note = "; ".join(filter(None, notes))
        made: PlacedItem | None = None
        for item in items:
            at = slot if item.kind is ItemKind.REPLY else asked_at
            removal = _REWOUND if rewind else _OVERWRITTEN if exchange.overwritten and not self._whole else None
            asked, made = made, self._add(at, structs.replace(item, removal=removal, note=note))
            made.answers = asked

    def _bounded(self, prompt: Item, slot: int) -> Item:
        """A prompt that goes in this slot came before the next logged message, which is long before its row."""
        later = self.entries[bisect_left(self.entries, slot, key=lambda entry: entry.slot) :]
        time = next((one.item.time for one in later if one.item.kind is not ItemKind.NOTICE), None)
        if time is None or (prompt.time and prompt.time <= time):
            return prompt
        return structs.replace(prompt, time=time, time_meaning=_NEXT_MESSAGE)

    def _reply_without_prompt(self, exchange: Exchange, after: int) -> PlacedItem | None:
        """Its reply, if the log has that between the end of the turn in slot `after` and the next prompt."""
        if after >= 0 and after not in self._answered:
            return None
        bounds = self._answered.get(after, -1), self._next_turn(after) - 1
        start, end = (bisect_right(self.entries, slot, key=lambda entry: entry.slot) for slot in bounds)
        replies = (entry for entry in self.entries[start:end] if entry.item.kind is ItemKind.REPLY)
        return next((one for one in replies if exchange.reply and same_text(one.item.text, exchange.reply, True)), None)

    def _rewind_of(self, exchange: Exchange) -> PlacedItem | None:
        """The rewind that went back to this turn or, failing that, the last that went further back."""
        index = len(self._prompts) if exchange.index is None else exchange.index
        kept = [(bisect_left(self._prompts, rewind.slot), rewind) for rewind in self._rewinds]
        possible = [(count, rewind) for count, rewind in kept if count <= index]
        return max(possible, key=lambda pair: pair[0])[1] if possible else None

    def _neighbours(self, exchange: Exchange, found: list[tuple[int, int]]) -> tuple[int, int]:
        """The slots of the logged turns that its store has before it and after it."""
        at = bisect_left(found, ((exchange.index or 0) + (not exchange.prompt), -1))
        after = found[at - 1][1] if at else -1
        return after, found[at][1] if at < len(found) and found[at][1] > after else self.size

    def _slot_of(self, exchange: Exchange, after: int, before: int) -> int:
        """Between its neighbours, and there by its time."""
        time = exchange.time
        if exchange.index is None or not self.size:
            return self._slot_at(time)
        start, end = (bisect_right(self._asked, slot, key=lambda entry: entry.slot) for slot in (after, before - 1))
        for entry in self._asked[start:end]:
            if not (time and entry.item.time) or entry.item.time >= time - _ROW_LAG:
                return entry.slot
        return before if before == self.size or exchange.prompt else self._next_turn(after)

    def _next_turn(self, slot: int) -> int:
        later = bisect_right(self._prompts, slot)
        return self._prompts[later] if later < len(self._prompts) else self.size

    def _add(self, slot: int, item: Item, at: int | None = None) -> PlacedItem:
        entry = PlacedItem(slot, item, logged=False)
        self.added.insert(len(self.added) if at is None else at, entry)
        self._by_start[start_of(item.text)].append(entry)
        return entry


def _is_a_turn(exchange: Exchange) -> bool:
    """A snapshot can also be of a command, and a second transcript has its own share of machine text."""
    machine = exchange.author and exchange.author.author not in (Author.USER, None)
    return exchange.best.store != Store.FOLDER and (not machine or Store.SESSION_STORE in exchange.numbers)


def _rewords_a_reply(exchange: Exchange, found: list[tuple[int, int]]) -> bool:
    """It is a second transcript's reply in a turn that the log has. The two can write one reply differently."""
    if exchange.prompt or exchange.best.store == Store.SESSION_STORE:
        return False
    at = bisect_left(found, (exchange.index or 0, -1))
    return exchange.index is None or (at < len(found) and found[at][0] == exchange.index)


def _second_reply(session_id: str, exchange: Exchange) -> Fact:
    return Fact(
        Topic.SESSION,
        "reply as a second transcript has it",
        exchange.reply or "",
        distinct(exchange.reply_origins),
        session_id=session_id,
    )


def _rebuilt(exchange: Exchange) -> list[Item]:
    """Its prompt and its reply, as far as it has them."""
    best = exchange.best
    row = best.store == Store.SESSION_STORE
    name = best.store if row else best.origins[0].file.rpartition("/")[2]
    item = Item(
        ItemKind.REPLY,
        exchange.time,
        exchange.reply or "",
        distinct(exchange.reply_origins),
        status=best.status,
        time_meaning=best.time_meaning.as_upper_bound(),
        author=BY_AGENT,
        provenance=Provenance(name, row, tuple(sorted(exchange.numbers.get(best.store, ())))),
        partial=best.reply_cut or (best.combined and best.prompt_cut),
    )
    author = author_of_text(exchange.prompt or "") or exchange.author or STORE_CANNOT_TELL
    kind = _PROMPT if author.author in (Author.USER, None) else ItemKind.INJECTED
    asked = structs.replace(
        item,
        kind=ItemKind.FRAGMENT if exchange.unsplit else kind,
        label="A prompt and its reply, not separable" * exchange.unsplit,
        text=exchange.prompt or "",
        origins=distinct(exchange.prompt_origins),
        author=author,
        partial=best.prompt_cut and not (best.combined and exchange.reply),
    )
    return [part for part in (asked, item) if part.text]


def best_first(previews: Iterable[Preview]) -> list[Preview]:
    return sorted(previews, key=lambda preview: (STATUS_RANK[preview.status], -len(preview.text)))


def _distance(reply: Item, time: datetime | None) -> tuple[bool, float]:
    """How badly a time fits a reply. One that is past the reply's bound fits worst."""
    if not (reply.time and time):
        return False, 0
    return reply.time_is_bound and time > reply.time, abs((reply.time - time).total_seconds())
