"""The secrets of all of a case's sources, numbered, with the examiner's own overrides applied."""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

from msgspec import Struct

from contrail.index.layout import in_order
from contrail.index.reader import Index
from contrail.index.schema import ExportedSecret, Occurrence
from contrail.indexing.occurrences import in_time_order
from contrail.secrets import Confidence, Match, consolidate, label_for

_MARKED = "Marked secret"


class KnownSecret(Struct):
    number: int
    label: str
    match: Match
    occurrences: Sequence[tuple[int, Occurrence]]
    """Each with its source."""
    false_alarm: bool
    ordinary: bool = False
    """It is also an ordinary word of the evidence, and is masked only where it is a password."""
    exported: ExportedSecret | None = None

    @property
    def only_label(self) -> bool:
        """It is known from a masked export."""
        return self.exported is not None and not self.exported.has_value


class _Places(Sequence[tuple[int, Occurrence]]):
    """Occurrences in time order, each read when it is asked for. Those of each part are in that order already."""

    def __init__(self, parts: list[tuple[Index, Sequence[int]]], *, as_they_are: bool) -> None:
        self._parts, self._as_they_are = parts, as_they_are or len(parts) == 1
        self._starts = list(accumulate((len(pointers) for _, pointers in parts), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, position: Any) -> Any:
        return self._read(self._order[position])

    @cached_property
    def _order(self) -> Sequence[int]:
        every = range(len(self))
        return every if self._as_they_are else in_order(every, lambda at: in_time_order(self._read(at)[1]))

    def _read(self, at: int) -> tuple[int, Occurrence]:
        index, pointers = self._parts[part := bisect_right(self._starts, at) - 1]
        return index.source, index.occurrence(pointers[at - self._starts[part]])


def digest_of(value: str) -> str:
    return hashlib.sha256(value.encode("utf-8", "replace")).hexdigest()


def number_secrets(indexes: Iterable[Index], marked: Sequence[str], false_alarms: Collection[str]) -> list[KnownSecret]:
    """In order of source and first appearance, then those that the examiner `marked`, with no occurrences yet."""
    found = [(index, secret) for index in indexes for secret in index.summary.secrets]
    whole = consolidate(secret.match for _, secret in found)
    known: dict[str, KnownSecret] = {}
    parts: defaultdict[str, list[tuple[Index, Sequence[int]]]] = defaultdict(list)

    def entry(match: Match) -> KnownSecret:
        if match.value not in known:
            number = len(known) + 1
            label = label_for(match.kind, number, match.value)
            known[match.value] = KnownSecret(number, label, match, [], digest_of(match.value) in false_alarms)
        return known[match.value]

    for index, secret in found:
        if (exported := secret.exported) and (match := secret.match).value not in known:
            false_alarm = exported.false_alarm or digest_of(match.value) in false_alarms
            known[match.value] = KnownSecret(len(known) + 1, exported.label, match, [], false_alarm, exported=exported)
        one = entry(secret.match if exported else whole[secret.match.value])
        parts[one.match.value].append((index, secret.pointers))
        one.ordinary |= secret.ordinary and secret.match.value == one.match.value
    for value in marked:
        one = entry(Match(value, _MARKED, Confidence.HIGH, "marked by the examiner", "Ask its owner to replace it."))
        one.ordinary = False
    for value, own in parts.items():
        known[value].occurrences = _Places(own, as_they_are=known[value].exported is not None)
    return list(known.values())
