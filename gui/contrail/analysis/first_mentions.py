"""Traces the hosts and the flagged commands of a session's calls to the item in which each first stood."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import re2
import stringzilla

from contrail.analysis.content_rules import hidden_text
from contrail.analysis.hosts import Address
from contrail.model.action import Action, ActionKind
from contrail.model.finding import Namer, Route
from contrail.model.roles import Role
from contrail.model.transcript import Decider, Item, ItemKind
from contrail.model.values import leaves

MAX_TRACED = 5000
"""Hosts, addresses and commands in one session."""
_SHORTEST, _LONGEST = 10, 300
_FEW = 40
"""Looking for so many words, one after another, takes as long as one pass of RE2."""
_MEMORY_PER_BYTE, _MOST_MEMORY = 128, 256 << 20
"""For a set, by the size of its patterns. RE2 fills all that it is allowed."""
_ASCII = re.compile(rb"[!-~]*")
_STEPS = re.compile(r"&&|\|\||[;\n]")
_BY_AGENT = (ItemKind.REPLY, ItemKind.REASONING, ItemKind.SUBAGENT_PROMPT, ItemKind.SUBAGENT_REPLY, ItemKind.QUESTION)
_LOWER = bytes(range(256)).lower()
_INVISIBLE = b"\xf3\xa0"
"""How tag characters and most variation selectors start in UTF-8."""


class TracedCall(NamedTuple):
    position: int
    addresses: tuple[Address, ...]
    flagged: bool
    words: tuple[str, ...]
    """What to look for: its hosts, and then its addresses and flagged commands."""


class FirstMention(NamedTuple):
    position: int
    namer: Namer


class TracedWords(NamedTuple):
    """Words of a call that stood in the content at a position, and in no prompt before the call."""

    call: int
    content: int
    words: str


def traced_call(
    position: int, action: Action, found: tuple[Address, ...], is_flagged: Callable[[str], Any]
) -> TracedCall:
    """`is_flagged` tests one step of a command."""
    words = [address.name for address in found if address.route in (Route.HOST, Route.BUCKET)]
    if action.flags:
        more = [address.url.partition("?")[0].rstrip("/") for address in found]
        if action.kind is ActionKind.COMMAND:
            steps = (step.strip() for step in _STEPS.split(action.target[: 20 * _LONGEST]))
            more += [step for step in steps if is_flagged(step)]
        words += [each for each in more if _SHORTEST <= len(each) <= _LONGEST]
    return TracedCall(position, found, bool(action.flags), tuple(dict.fromkeys(words)))


def pattern_for(words: str) -> bytes:
    """Finds a host or a command whole, in any case, and not as a part of a longer name."""
    return rb"(?i)(?:^|[^\w.-]|\bwww\.|\.\.|\\[nrt])(" + _anywhere(words) + rb")(?:$|[^\w.-]|\.(?:$|\W))"


def _anywhere(words: str) -> bytes:
    """Finds them in a longer name too. A set shares the starts of such patterns, so it can have thousands."""
    parts = words.removeprefix("www.").split()
    return b"(?i)" + rb"\s+".join(re2.escape(part.encode("utf-8", "replace")) for part in parts)


@lru_cache(1024)
def _plainest_part(words: str) -> bytes:
    """What every match of `pattern_for` holds, but for its case."""
    runs: list[bytes] = _ASCII.findall(words.removeprefix("www.").encode("utf-8", "replace"))
    return max(runs, key=len)


def latin_options(memory: int = _MOST_MEMORY) -> Any:
    """With these, RE2 takes any bytes."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = min(memory, _MOST_MEMORY)
    return options


def _set_of(words: tuple[str, ...], pattern_of: Callable[[str], bytes] = pattern_for) -> Any:
    patterns = list(map(pattern_of, words))
    found = re2.Set.SearchSet(latin_options(2**20 + _MEMORY_PER_BYTE * sum(map(len, patterns))))
    for pattern in patterns:
        found.Add(pattern)
    found.Compile()
    return found


_remembered_set = lru_cache(32)(_set_of)


class MentionTracer:
    """Is shown a session's items in order, up to the last of `calls`."""

    def __init__(self, calls: Mapping[int, TracedCall]) -> None:
        """`calls` are by position."""
        self._calls, words = calls, dict[str, None]()
        for word in (word for call in calls.values() for word in call.words):
            if len(words) < MAX_TRACED:
                words[word.lower()] = None
        self._words, self._traced = tuple(words), words
        self._many = _set_of(self._words, _anywhere) if len(words) > _FEW else None
        self.first: dict[str, FirstMention] = {}
        """By words in lower case."""
        self.from_content: list[TracedWords] = []
        self._prompted: set[str] = set()
        self._in_content: dict[str, int] = {}
        self._used: set[tuple[str, bool]] = set()
        """Words that a call has had, and whether it was flagged."""

    def finder(self, block: bytes) -> Callable[[bytes, int], int]:
        """Given ascending offsets in the block, it gives the next at which any of the words may stand, or -1."""
        if self._many or not all(map(_plainest_part, self._words)):
            return lambda _, start: start
        lowered = stringzilla.translate(block, _LOWER)  # Far quicker than `lower`.
        following = dict.fromkeys((_INVISIBLE, *map(_plainest_part, self._words)), -1)

        def find(_: bytes, start: int) -> int:
            for part, at in following.items():
                if at < start:
                    following[part] = found if (found := stringzilla.find(lowered, part, start)) >= 0 else len(block)
            return nearest if (nearest := min(following.values())) < len(block) else -1

        return find

    def see(self, position: int, texts: bytes, load: Callable[[int], Item]) -> None:
        """`texts` are all those of the item. Few items hold any of the words, and only those are loaded."""
        if next(self._found_in(texts), None) is None and _INVISIBLE not in texts:
            return
        item = load(position)
        if (call := self._calls.get(position)) and not (item.call and item.call.by_user):
            self._judge(call)
        for namer, text in voices(item):
            if _INVISIBLE in (data := text.encode("utf-8", "replace")):
                data = f"{text}\n{hidden_text(text)}".encode("utf-8", "replace")
            known = (
                self._prompted if namer is Namer.USER else self._in_content if namer is Namer.CONTENT else self.first
            )
            for words in self._found_in(data, known):
                self.first.setdefault(words, FirstMention(position, namer))
                if namer is Namer.USER:
                    self._prompted.add(words)
                elif namer is Namer.CONTENT:
                    self._in_content.setdefault(words, position)

    def _found_in(self, data: bytes, known: Container[str] = ()) -> Iterator[str]:
        """It may leave out those that are `known`."""
        likely = self._words
        if self._many:
            likely = tuple(likely[at] for at in self._many.Match(data) or () if likely[at] not in known)
        for start in range(0, len(likely), _FEW):
            some = likely[start : start + _FEW]
            yield from map(some.__getitem__, _remembered_set(some).Match(data) or ())

    def _judge(self, call: TracedCall) -> None:
        """A word's first use counts, and its first flagged use. Without a flag, content must have had it first."""
        new = [word for word in call.words if (word.lower(), call.flagged) not in self._used]
        traced = (word for word in map(str.lower, call.words) if word in self._traced)
        self._used |= {(word, flagged) for word in traced for flagged in (call.flagged, False)}
        hosts = {address.name.lower() for address in call.addresses if address.route is Route.HOST}
        if hosts and hosts <= self._prompted:
            return
        for word in new:
            key = word.lower()
            is_from_content = key in self._in_content and key not in self._prompted
            if is_from_content and (call.flagged or self.first[key].namer is Namer.CONTENT):
                self.from_content.append(TracedWords(call.position, self._in_content[key], word))
                return


def voices(item: Item) -> Iterator[tuple[Namer, str]]:
    """An item's texts in the order in which they were written, each with whose words they are."""
    if call := item.call:
        yield Namer.USER if call.by_user else Namer.AGENT, _joined(leaf for _, leaf in leaves(call.arguments))
        yield Namer.USER if call.decided_by is Decider.PERSON else Namer.PROGRAM, call.refusal
        yield Namer.USER if item.role is Role.QUESTION else Namer.CONTENT, call.output or ""
    elif item.by_user:
        yield Namer.USER, item.text
    else:
        yield Namer.AGENT if item.kind in _BY_AGENT else Namer.PROGRAM, item.text
    if item.attachments:
        yield Namer.CONTENT, _joined(attachment.text for attachment in item.attachments)
    yield Namer.PROGRAM, item.sent


def _joined(values: Iterable[object]) -> str:
    return "\n".join(value for value in values if isinstance(value, str))
