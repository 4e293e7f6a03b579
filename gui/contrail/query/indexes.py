"""A case's indexes and secrets, unmasked. import-linter keeps the window, the commands and the reports from this."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from contrail.index.reader import Index
from contrail.index.schema import Listed, Occurrence, RecordType, StoredFile, StoredProblem, micros
from contrail.model.copies import HomeDecision
from contrail.query.home_copies.counting import Copies
from contrail.query.known_secrets import KnownSecret
from contrail.query.views import Period, Ref, RefKind, Scope


class CaseIndexes(dict[int, Index]):
    """By source."""

    def __init__(
        self,
        indexes: Sequence[Index],
        secrets: list[KnownSecret],
        copies: Copies | None = None,
        *,
        decisions: Sequence[HomeDecision] = (),
    ) -> None:
        """`copies` is given if the indexes stand for some that it was worked out from."""
        self.copies = copies or Copies(indexes, decisions)
        super().__init__({index.source: index if copies else self.copies.shown(index) for index in indexes})
        self.secrets = secrets

    def scoped(self, scope: Scope) -> Iterator[tuple[Index, str]]:
        """Each index that the scope touches, with the SQL condition for its rows."""
        for source, index in self.items():
            if scope.sessions is not None:
                if keys := [str(ref.id) for ref in scope.sessions if ref.source == source and ref.id in index.sessions]:
                    yield index, f"session IN ({','.join(keys)})"
            elif scope.home is None:
                homes = "" if index.homes is None else f"home IN ({','.join(map(str, index.homes))})"
                counted = self.copies.condition(source) if self.counts_once(scope) else ""
                yield index, " AND ".join(filter(None, (homes, counted))) or "1"
            elif scope.home.source == source:
                yield index, f"home = {scope.home.id:d}"

    def counts_once(self, scope: Scope) -> bool:
        """Whether the scope leaves out what another copy of a home repeats."""
        return bool(self.copies.groups) and scope.home is None and scope.sessions is None and not scope.every_copy

    def unrepeated(self, scope: Scope) -> dict[Ref, set[int]]:
        """The items that the scope has beyond those of its sessions: by session, those of no counted copy."""
        return self.copies.unrepeated.items if self.counts_once(scope) else {}

    def sessions(self, scope: Scope) -> list[Ref]:
        """By home, then by time."""
        if self.counts_once(scope):
            return [ref for ref in self._all_sessions if ref not in self.copies.counted_as]
        refs = (
            self._all_sessions if scope.sessions is None else self._in_order(filter(self.has_session, scope.sessions))
        )
        home = scope.home
        return [ref for ref in refs if home is None or (home.source, home.id) == (ref.source, self.place(ref)[0])]

    def has_session(self, ref: Ref) -> bool:
        return ref.source in self and ref.id in self[ref.source].sessions

    def secrets_in(self, scope: Scope) -> list[KnownSecret]:
        def inside(source: int, occurrence: Occurrence) -> bool:
            if scope.sessions is not None:
                return Ref(RefKind.SESSION, source, occurrence.session) in scope.sessions
            return scope.home == Ref(RefKind.HOME, source, occurrence.home)

        if scope.sessions is not None or scope.home is not None:
            return [secret for secret in self.secrets if any(inside(*one) for one in secret.occurrences)]
        whole = all(index.homes is None for index in self.values())
        return [secret for secret in self.secrets if whole or secret.occurrences]

    def problems(self, scope: Scope) -> Iterator[tuple[Ref, StoredProblem]]:
        """A home has those of its source too."""
        home, repeated = scope.home, self.copies.repeated_problems if self.counts_once(scope) else {}
        for source, index in self.items():
            for number, stored in enumerate(index.summary.problems):
                ref = Ref(RefKind.PROBLEM, source, number)
                if ref not in repeated and (home is None or (home.source == source and stored.home in (0, home.id))):
                    yield ref, stored

    def record(self, ref: Ref) -> Listed:
        index = self[ref.source]
        return index.item(ref.id, ref.position) if ref.kind is RefKind.ITEM else index.record(ref.id)

    def place(self, ref: Ref) -> tuple[int, int]:
        """The numbers of the home and the session of an item or a record."""
        index = self[ref.source]
        if ref.kind in (RefKind.ITEM, RefKind.SESSION):
            return index.sessions[ref.id].home, ref.id
        [(home, key)] = index.query("SELECT home, session FROM records WHERE pointer = ?", [ref.id])
        return home, key

    def stored_file(self, ref: Ref) -> StoredFile:
        return self[ref.source].files[ref.id]

    def _in_order(self, refs: Iterable[Ref]) -> list[Ref]:
        def order(ref: Ref) -> tuple[int, int, int, str]:
            stored = self[ref.source].sessions[ref.id]
            return ref.source, stored.home, micros(stored.session.started) or 2**62, stored.session.id

        return sorted(refs, key=order)

    @cached_property
    def _all_sessions(self) -> list[Ref]:
        return self._in_order(Ref(RefKind.SESSION, source, key) for source in self for key in self[source].sessions)


def ref_to(source: int, session: int, kind: int, position: int, pointer: int) -> Ref:
    """The ref of what a row of the index lists."""
    if kind == RecordType.ITEM:
        return Ref(RefKind.ITEM, source, session, position)
    return Ref(RefKind[RecordType(kind).name], source, pointer)


def in_period(period: Period) -> str:
    """The SQL condition for a period."""
    bounds = [f"time {sign} {micros(moment)}" for sign, moment in zip((">=", "<="), period, strict=True) if moment]
    return " AND ".join(bounds) or "1"
