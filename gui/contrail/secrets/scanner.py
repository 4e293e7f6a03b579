"""Applies the rules to text, to JSON-like values and, as a prefilter, to raw bytes."""

import string
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec.structs import replace

from contrail.model.secrets import Beside
from contrail.secrets.checksums import CHECKSUMS
from contrail.secrets.forms import GAP
from contrail.secrets.identifiers import IDENTIFIERS
from contrail.secrets.match import BY_PLACE, DEFAULT_ADVICE, GENERIC, Confidence, Match, precedence
from contrail.secrets.neighbours import beside
from contrail.secrets.normalising import Disguise, may_be_wrapped, plainer_views
from contrail.secrets.patterns import Pattern, utf8
from contrail.secrets.plausible import TESTS, is_credential_entry, is_credential_name, is_placeholder
from contrail.secrets.rules import Rules, SecretRule
from contrail.secrets.sections import SECTIONS
from contrail.secrets.view import View
from contrail.secrets.wrapping import Break, breaks_in, has_generated_text, is_surely_generated, joined

MIN_VALUE = 4
MAX_VALUE = 20_000
_MAX_NAME = 80
_MAX_NAMED_VALUE = 4096
_SHORT = 200
_OVERLAP = 256
_SPARE = 12
_ALNUM = (string.ascii_letters + string.digits).encode()
_NAME_BYTES = _ALNUM + b"_-."
_NAMES_APART = bytes(byte if byte in _NAME_BYTES else 0x20 for byte in range(256))
_SCHEME = Pattern(r"(?i)(?:bearer|basic|token) +")


class _Hit(NamedTuple):
    start: int
    end: int
    match: Match
    rule: SecretRule

    @property
    def is_whole(self) -> bool:
        """A service's own rule knows it, and it has that rule's shape and checksum."""
        return not self.rule.id.startswith(GENERIC) and self.match.confidence is self.rule.confidence


class Scanner:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._judge = lru_cache(maxsize=4096)(self._judge_afresh)
        self._find_short = lru_cache(maxsize=4096)(self.find)  # Keys and their usual values are in every event.

    def find(self, text: str) -> list[Match]:
        """Each secret in the text, once. Escapes, colour codes, hex dumps and wrapping are seen through."""
        data = utf8(text)
        if not (candidates := self._candidates(data)):
            return []
        found: dict[str, Match] = {}
        for view, escaped in plainer_views(data, candidates[1]):
            rules, _ = candidates if view.data is data else self._rules.candidates(view.data)
            for hit in self._hits_in(view.data, rules, escaped=escaped):
                # A value that stops at an escape is read again, perhaps further, once that is undone.
                if not escaped or view.data[hit.end : hit.end + 2] not in (b"\\/", b"\\u"):
                    verbatim = hit.match.verbatim and view.data is data
                    names = beside(view.data, hit.start, hit.end)
                    _keep_best(found, replace(hit.match, beside=names, verbatim=verbatim))
        return list(found.values())

    def find_in(self, value: object) -> list[Match]:
        """Each secret in any string of a JSON-like value, once."""
        found: dict[str, Match] = {}
        texts = _texts(value)
        if not self._candidates(utf8("\0".join([text for text in texts if len(text) <= _SHORT]))):
            texts = [text for text in texts if len(text) > _SHORT]
        for text in texts:
            for match in self._find_short(text) if len(text) <= _SHORT else self.find(text):
                _keep_best(found, match)
        return list(found.values())

    def suspects(self, block: bytes) -> list[int]:
        """Ascending offsets in raw JSON or msgpack: at least one in every value in which `find_in` finds anything."""
        offsets = []
        search = self._rules.prefilter.search
        position = 0
        while found := search(block, position):
            start, end = found.span()
            offsets.append(start)
            # A match may run on into the next record, and must not hide one that starts there.
            position = max(start + 1, end - _OVERLAP)
        return offsets

    def by_place(self, value: str, kind: str, name: str | None = None) -> Match | None:
        """The secret in a value that is kept where credentials are kept."""
        value = value.strip()
        known = self.find_in({name: value} if name else value)
        best = min(known, key=precedence, default=None)
        value = value[len(_SCHEME.lead(value)) :]
        if best and (precedence(best)[0] == 0 or (name and best.value != value)):
            return best
        if not MIN_VALUE <= len(value) <= MAX_VALUE or is_placeholder(value):
            return None
        if name is not None and not best and not is_credential_entry(name, value):
            return None
        confidence = Confidence.HIGH if name is None else Confidence.MEDIUM
        return Match(value, kind, confidence, BY_PLACE, DEFAULT_ADVICE, beside=Beside(name or ""))

    def _candidates(self, data: bytes) -> tuple[list[SecretRule], Disguise] | None:
        return found if any(found := self._rules.candidates(data)) or may_be_wrapped(data) else None

    def _hits_in(self, data: bytes, rules: list[SecretRule], *, escaped: bool) -> list[_Hit]:
        """While escapes remain, line ends may be among them, so sections wait for a later view."""
        hits: list[_Hit] = []
        for rule in rules:
            if not rule.within:
                hits += self._hits(rule, View(data))
            elif not escaped:
                hits += self._hits(rule, SECTIONS[rule.within](View(data)))
        hits = _without_overlaps(hits)
        if (hits or may_be_wrapped(data)) and (breaks := _outside(list(breaks_in(data)), hits)):
            sure = [one for one in breaks if one.sure]
            hits = _with_joined(hits, self._joined_hits(data, sure), sure=True) if sure else hits
            if len(sure) < len(breaks) and has_generated_text(data, [hit[:2] for hit in hits if hit.is_whole]):
                hits = _with_joined(hits, self._joined_hits(data, breaks), sure=False)
        return hits

    def _joined_hits(self, data: bytes, breaks: list[Break]) -> list[_Hit]:
        view = joined(View(data), breaks)
        joins = dict(zip(view.places, breaks, strict=True))
        rules = [rule for rule in self._rules.candidates(view.data)[0] if not rule.within]
        return _without_overlaps([hit for rule in rules for hit in self._hits(rule, view, joins)])

    def _hits(self, rule: SecretRule, view: View, joins: Mapping[int, Break] | None = None) -> Iterator[_Hit]:
        """`joins` are the breaks that the view leaves out, by their places. Only a match that crosses one counts."""
        pattern, data = self._rules.pattern(rule), view.data
        groups = [*range(1, pattern.groups + 1), 0]
        for found in pattern.finditer(data):
            start, end = next(span for span in map(found.span, groups) if span[0] >= 0)
            cuts = [start]
            if joins:
                if not _between(view.places, *found.span()):
                    continue
                inside = _between(view.places, start, end)
                if end == found.end() and rule.id.startswith(GENERIC):  # Nothing but the break can say where it ends.
                    end = next((place for place in inside if not joins[place].sure), end)
                cuts += (place for place in inside if place < end and joins[place].gap)
            if MIN_VALUE <= end - start <= MAX_VALUE and _has_edges(rule, data, start, end, joins or ()):
                value = utf8(GAP).join(data[first:last] for first, last in pairwise((*cuts, end)))
                if match := self._judge(rule, value, _name_at(data, found.start(), start)):
                    match = replace(match, verbatim=False) if view.places else match
                    yield _Hit(*view.origin(start, end), match, rule)

    def _judge_afresh(self, rule: SecretRule, data: bytes, name: str) -> Match | None:
        value = data.decode("utf-8", "replace").replace("\r\n", "\n")
        if not TESTS[rule.value](value.replace(GAP, ""), name):
            return None
        flaws = [not self._rules.has_shape(rule, value), rule.checksum and not CHECKSUMS[rule.checksum](value)]
        confidence = rule.confidence
        for _ in filter(None, flaws):
            confidence = confidence.lowered()
        whole = not any(flaws) and GAP not in value
        identifier = IDENTIFIERS[rule.identifier](value) if rule.identifier and whole else ""
        return Match(value, rule.kind, confidence, rule.id, rule.advice, identifier)


def _texts(value: object) -> list[str]:
    """Every string, and every short one again together with the key, name or option that comes before it."""
    texts: list[str] = []
    pending: list[Any] = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            texts.append(item)
        elif isinstance(item, dict):
            for name, member in item.items():
                if isinstance(member, str) and isinstance(name, str):
                    pending += name, member, *reversed(_named(name, member, is_pair=True))
                else:
                    pending += name, member
        elif isinstance(item, (list, tuple)):
            for name, member in pairwise(item):
                if isinstance(name, str) and isinstance(member, str):
                    texts += _named(name, member, is_pair=len(item) == 2)
            pending += item
    return [text for text in texts if len(text) >= MIN_VALUE]


def _named(name: str, member: str, *, is_pair: bool) -> list[str]:
    if len(name) > _MAX_NAME or not MIN_VALUE <= len(member) <= _MAX_NAMED_VALUE:
        return []
    texts = [f"{name} {member}"] if name.startswith("--") else []
    if is_pair and "\n" not in (bare := member.strip()):
        texts.append(f"{name}: '{bare}'" if '"' in bare else f'{name}: "{bare}"')
    return texts


def _between(places: Sequence[int], start: int, end: int) -> Sequence[int]:
    return places[bisect_right(places, start) : bisect_left(places, end)]


def _outside(breaks: list[Break], hits: list[_Hit]) -> list[Break]:
    """A line that starts with a secret of its own, or lies within a key, continues no other value."""
    starts = sorted(hit.start for hit in hits)
    keys = [place for hit in hits if hit.rule.within for place in (hit.start, hit.end)]
    return [
        one
        for one in breaks
        if not _between(starts, one.start - 1, one.part_end) and not bisect_right(keys, one.start) % 2
    ]


def _with_joined(hits: list[_Hit], longer: list[_Hit], *, sure: bool) -> list[_Hit]:
    """A joined value takes the place of its parts. Over a doubtful break, only a service's whole value can."""
    starts, ends = [hit.start for hit in hits], [hit.end for hit in hits]
    parts: set[int] = set()
    added = []
    for hit in longer:
        touched = range(bisect_right(ends, hit.start), bisect_left(starts, hit.end))
        wholes = [hits[number] for number in touched if hits[number].is_whole]
        if any(precedence(one.match) < precedence(hit.match) for one in wholes) and not _outgrows(hit, wholes):
            continue
        if sure or (not wholes if hit.is_whole else not touched and is_surely_generated(utf8(hit.match.value))):
            added.append(hit)
            parts.update(number for number in touched if hit.start <= starts[number] and ends[number] <= hit.end)
    return _without_overlaps([*added, *(hit for number, hit in enumerate(hits) if number not in parts)])


def _outgrows(hit: _Hit, wholes: list[_Hit]) -> bool:
    """A long value can hold, by chance, what looks like a short one."""
    return all(hit.start < one.start for one in wholes)


def _has_edges(rule: SecretRule, data: bytes, start: int, end: int, joins: Collection[int]) -> bool:
    """A weak pattern must not match in the middle of a word or of base64."""
    if rule.edges == "any":
        return True
    left = start == 0 or data[start - 1] not in _ALNUM + b"+" or start in joins
    right = end == len(data) or data[end] not in _ALNUM + b"+/" or end in joins
    return {"left": left, "both": left and right, "either": left or right}[rule.edges]


def _name_at(data: bytes, match_start: int, value_start: int) -> str:
    """The telling name between the match's start and the value, or else the first. Empty if it is only the value."""
    if match_start == value_start:
        return ""
    before = data[max(0, match_start - _MAX_NAME) : match_start]
    lead = before[len(before.rstrip(_NAME_BYTES)) :] + data[match_start : min(value_start, match_start + _MAX_NAME)]
    names = [name.decode() for name in lead.translate(_NAMES_APART).split()] or [""]
    return next(filter(is_credential_name, names), names[0])


def _without_overlaps(hits: list[_Hit]) -> list[_Hit]:
    """Of hits on the same bytes the better stays. The other stays too if it covers much more, to be masked."""
    kept: list[_Hit] = []
    for hit in sorted(hits, key=lambda hit: hit.start):
        if not kept or hit.start >= kept[-1].end:
            kept.append(hit)
            continue
        better, worse = sorted((kept.pop(), hit), key=lambda hit: precedence(hit.match))
        spare = max(0, better.start - worse.start) + max(0, worse.end - better.end)
        stays = spare >= _SPARE and not (worse.rule.fallback and better.is_whole)
        kept += sorted((better, worse), key=lambda hit: hit.end) if stays else (better,)
    return kept


def _keep_best(found: dict[str, Match], match: Match) -> None:
    if (known := found.setdefault(match.value, match)) != match:
        best = min(known, match, key=precedence)
        found[match.value] = replace(
            best, beside=known.beside.completed(match.beside), verbatim=known.verbatim or match.verbatim
        )
