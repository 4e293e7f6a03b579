"""Collapses the second copies of a session's turns: rows, their old versions, and the full-text index."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import chain

from msgspec import Struct, field

from contrail.model.client import Store
from contrail.model.origin import Origin, Status
from contrail.model.records import Turn
from contrail.model.transcript import Author, Authorship

STATUS_RANK = {
    status: rank for rank, status in enumerate((Status.LIVE, Status.DELETED, Status.SUPERSEDED, Status.CARVED))
}
_FOLDER, _SESSION_STORE, _LIVE = Store.FOLDER, Store.SESSION_STORE, Status.LIVE
_ADDRESS = re.compile(r"@[\w.-]+\s+(?:/[\w.:-]+\s+)?|/[\w.:-]+\s+")
_MAX_LINK = 300
_LINK = re.compile(r"\[([^\[\]\n]{1,300})\]\([^()\n]{1,300}\)|`([^`\n]{1,300})`")
_MAX_MOVED = 100
_START = 24
"""Texts are grouped by this many first characters, so that a cut copy finds the whole one."""
_NEAR = (0, -1, 1)
_COMPARED = 50
"""Of the turns with the same words and another number, only so many are tried."""


class Exchange(Struct):
    """One prompt and its final reply, with every copy of them."""

    best: Turn
    prompt: str | None
    reply: str | None
    prompt_origins: list[Origin] = field(default_factory=list)
    reply_origins: list[Origin] = field(default_factory=list)
    numbers: dict[str, list[int]] = field(default_factory=dict)
    """By store, since each counts for itself. The best copy's is first."""
    author: Authorship | None = None
    """Of the prompt, where a copy says."""
    repeats: bool = False
    """An earlier turn has the same prompt and the same reply."""
    overwritten: bool = False
    """A later turn has taken its number."""
    time: datetime | None = None
    """The earliest at which any copy was written."""
    unsplit: bool = False
    """`prompt` holds both texts, and nothing says where the reply begins."""

    @property
    def index(self) -> int | None:
        return next(iter(self.numbers.get(self.best.store, ())), None)

    def absorb(self, turn: Turn, has_reply: bool) -> None:
        if turn.prompt:
            self.prompt_origins += turn.origins
        if has_reply:
            self.reply_origins += turn.origins
        if turn.index is not None and turn.index not in self.numbers.setdefault(turn.store, []):
            self.numbers[turn.store].append(turn.index)
        if turn.author and (self.author is None or self.author.author is Author.USER):
            self.author = turn.author
        if turn.time and (self.time is None or turn.time < self.time):
            self.time = turn.time


def is_whole_row(turn: Turn) -> bool:
    """Whether it is live in a session store, with a prompt and a reply of which nothing is cut."""
    is_whole = bool(turn.prompt and (turn.reply or turn.combined)) and not (turn.prompt_cut or turn.reply_cut)
    return is_whole and turn.store == _SESSION_STORE and turn.status is _LIVE


def same_text(whole: str | None, copy: str, cut: bool) -> bool:
    if whole is None:
        return False
    return whole == copy or whole.strip() == copy.strip() or (cut and whole.startswith(copy.rstrip(".…\ufffd")))


def unaddressed(prompt: str) -> str:
    """As VS Code's second copies have it: without its leading participant and command. Empty if it has none."""
    lead = _ADDRESS.match(prompt)
    return prompt[lead.end() :].strip() if lead else ""


def without_links(text: str, *, cut: bool = False) -> str:
    """Each link or file name in code style as the last name in it, and no white space. A `cut` can fall in one."""
    names = _LINK.sub(lambda link: (link[1] or link[2]).strip("`").rpartition("/")[2], text)
    return "".join((names[:-_MAX_LINK] if cut else names).split())


def start_of(text: str) -> str:
    return text.lstrip()[:_START].rstrip()


class _Exchanges:
    """Narrows the exchanges that a turn can be a copy of. A session can have thousands that begin alike."""

    def __init__(self) -> None:
        self.all: list[Exchange] = []
        self._by_start: defaultdict[str, list[Exchange]] = defaultdict(list)
        self._by_texts: defaultdict[tuple[str | None, str | None], list[Exchange]] = defaultdict(list)
        self.by_number: defaultdict[int, list[Exchange]] = defaultdict(list)

    def add(self, exchange: Exchange) -> None:
        self.all.append(exchange)
        if exchange.best.index is not None:
            self.by_number[exchange.best.index].append(exchange)
        self._by_start[start_of(exchange.prompt or "")].append(exchange)
        prompt, reply = exchange.prompt and exchange.prompt.strip(), exchange.reply and exchange.reply.strip()
        exchange.repeats = bool(prompt and reply and self._by_texts.get((prompt, reply)))
        for key in {(prompt, reply), (prompt, None), (None, reply)}:
            self._by_texts[key].append(exchange)

    def like(self, prompt: str | None, prompt_cut: bool, reply: str | None, reply_cut: bool) -> list[Exchange]:
        whole_prompt = prompt.strip() if prompt and not prompt_cut else None
        whole_reply = reply.strip() if reply and not reply_cut else None
        if whole_prompt is not None or whole_reply is not None:
            return self._by_texts.get((whole_prompt, whole_reply), [])
        start = start_of(prompt or "")
        return self._by_start[start] if len(start) >= _START - 1 else self.all


class _Numbering:
    """A reindex writes turns over the rows that have their numbers, and deletes none. Old versions show where."""

    def __init__(self, turns: list[Turn]) -> None:
        self._holders: dict[tuple[str, int | None], str] = {}
        self._overwritten: set[tuple[str, int | None]] = set()
        for turn in sorted(turns, key=lambda turn: (turn.combined, STATUS_RANK[turn.status], -turn.order)):
            if turn.prompt and not turn.combined:
                self._holders.setdefault((turn.store, turn.index), turn.prompt)
                if self._lost_its_number(turn):
                    self._overwritten.add((turn.store, turn.index))

    def _lost_its_number(self, turn: Turn) -> bool:
        holder, own = self._holders.get((turn.store, turn.index), ""), turn.prompt or ""
        return not (holder.startswith(own.rstrip("\ufffd")) or own.startswith(holder))

    def allows(self, exchange: Exchange, turn: Turn, *, has_reply: bool) -> bool:
        """Whether the numbers let two copies with the same words be one turn."""
        numbers = exchange.numbers.get(turn.store)
        if turn.index is None or not numbers or turn.index in numbers:
            return True
        if self._lost_its_number(turn) or any((turn.store, n) in self._overwritten for n in numbers if n < turn.index):
            return True
        # The CLI can write a row before the reply, and the whole turn under the next number.
        return turn.store == Store.SESSION_STORE and turn.index + 1 in numbers and bool(exchange.reply) > has_reply


def collapse(turns: Iterable[Turn], known_prompts: Iterable[str], reply_starts: list[str]) -> list[Exchange]:
    """One exchange per distinct turn, in the conversation's order. The hints help to split full-text rows."""
    exchanges = _Exchanges()
    by_length: defaultdict[int, set[str]] = defaultdict(set)
    for text in known_prompts:
        by_length[len(text)].add(text)
    ordered = sorted(turns, key=_precedence)
    numbering = _Numbering(ordered)
    for turn in ordered:
        prompt, reply, unsplit = turn.prompt, turn.reply, False
        if turn.combined and prompt:
            prompt, reply, unsplit = _split(prompt, by_length, reply_starts)
        prompt_cut = turn.prompt_cut and not (turn.combined and reply)
        reply_cut = turn.reply_cut or (turn.combined and turn.prompt_cut)
        alike = exchanges.like(prompt, prompt_cut, reply, reply_cut)
        near = [] if turn.index is None else [one for step in _NEAR for one in exchanges.by_number[turn.index + step]]
        exchange = None
        for other in chain(near, alike if prompt_cut or reply_cut else alike[:_COMPARED]):
            same = not prompt or same_text(other.prompt, prompt, prompt_cut)
            same = same and (not reply or same_text(other.reply, reply, reply_cut))
            if same and numbering.allows(other, turn, has_reply=bool(reply)):
                exchange = other
                break
        if exchange is None:
            exchange = Exchange(turn, prompt, reply, unsplit=unsplit)
            exchanges.add(exchange)
            if prompt and not unsplit:
                by_length[len(prompt)].add(prompt)
        exchange.absorb(turn, bool(reply))
    _mark_overwritten(exchanges.all)
    return sorted(exchanges.all, key=_place)


def _mark_overwritten(exchanges: list[Exchange]) -> None:
    """After a rewind, a reindex writes the later turns over the rewound ones. In a fork it moves them up instead."""
    spans = [(min(own), max(own)) for one in exchanges if len(own := one.numbers.get(Store.SESSION_STORE, ())) > 1]
    if not spans or min(spans)[0] == 0:
        return
    for exchange in exchanges:
        own = exchange.numbers.get(Store.SESSION_STORE, ())
        if len(own) == 1 == len(exchange.numbers) and exchange.best.status is Status.CARVED:
            exchange.overwritten = any(low <= own[0] < high for low, high in spans[:_MAX_MOVED])


def _precedence(turn: Turn) -> tuple[object, ...]:
    """Whole texts first, so that what is left of other copies can join them."""
    incomplete = turn.prompt_cut or turn.reply_cut or not turn.prompt
    rank = turn.combined, incomplete, not turn.reply, turn.store == _FOLDER, STATUS_RANK[turn.status]
    return *rank, turn.index is None, turn.index or 0, -turn.order


def _place(exchange: Exchange) -> tuple[object, ...]:
    index = exchange.index
    return index is None, index or 0, exchange.time.timestamp() if exchange.time else float("inf")


def _split(text: str, prompts: dict[int, set[str]], reply_starts: list[str]) -> tuple[str, str | None, bool]:
    """The full-text index joins prompt and reply with a line feed, which either may also contain.

    `prompts` are those that are known, by length. The longest that fits is taken.
    """
    end = len(text)
    while end > 0:
        if end in prompts and text[:end] in prompts[end]:
            return text[:end], text[end + 1 :] or None, False
        end = text.rfind("\n", 0, end)
    for start in reply_starts:
        if (at := text.find("\n" + start)) > 0:
            return text[:at], text[at + 1 :], False
    prompt, _, reply = text.partition("\n")
    return (text, None, True) if "\n" in reply else (prompt, reply or None, False)
