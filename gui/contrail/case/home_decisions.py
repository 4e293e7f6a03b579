"""The examiner's own word on whether two homes are one."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import msgspec

from contrail.case.casefile import CaseFile, storable
from contrail.case.marks import UndoableEdit
from contrail.model.copies import HomeDecision
from contrail.model.origin import ContrailError
from contrail.model.text import one_line
from contrail.query import Contents, home_title
from contrail.query.contents import unmasked
from contrail.query.home_copies.homes import HomeCopy, is_shadow_of, same_homes
from contrail.query.views import Ref

MAX_REASON = 600


def saved_decisions(file: CaseFile) -> tuple[HomeDecision, ...]:
    rows = file.read("SELECT value FROM home_decisions ORDER BY rowid")
    return tuple(file.decode(value, HomeDecision, "decisions on homes") for (value,) in rows)


class HomeDecisions:
    def __init__(self, file: CaseFile, apply: Callable[[UndoableEdit], None], refresh: Callable[[], None]) -> None:
        self._file, self._apply, self._refresh = file, apply, refresh
        self._contents: Contents
        self.all = saved_decisions(file)

    def attach(self, contents: Contents) -> None:
        self._contents = contents

    def decide(self, first: Ref, second: Ref, *, same: bool, reason: str) -> None:
        """It replaces an earlier decision on the two."""
        pair = self._pair(first, second)
        if not (reason := storable(" ".join(reason.split()))):
            raise ContrailError("Give a reason for the decision. Reports print it.")
        if len(reason) > MAX_REASON:
            raise ContrailError(f"A reason can have at most {MAX_REASON} characters.")
        if is_shadow_of(*pair):
            raise ContrailError("The volume itself records its shadow copies, so these are not inferred to be one.")
        decision = HomeDecision((pair[0].name, pair[1].name), same, reason, datetime.now(UTC))
        self._refuse_contradiction(pair, decision)
        said = f"{self._named(pair)} are {'the same' if same else 'not the same'} home. Reason: {reason}"
        self._change("Decide on two homes", (*self._without(pair), decision), said)

    def withdraw(self, first: Ref, second: Ref) -> None:
        pair = self._pair(first, second)
        if (left := self._without(pair)) == self.all:
            raise ContrailError("There is no decision on these two homes.")
        self._change("Withdraw a decision on two homes", left, f"Withdrawn: the decision on {self._named(pair)}")

    def _pair(self, first: Ref, second: Ref) -> tuple[HomeCopy, HomeCopy]:
        homes = unmasked(self._contents).copies.homes
        if first == second:
            raise ContrailError("Name two different homes.")
        if first not in homes or second not in homes:
            raise ContrailError("A review package holds only part of a home, so it is a copy of none.")
        return homes[first], homes[second]

    def _named(self, pair: tuple[HomeCopy, HomeCopy]) -> str:
        views = (self._contents.home(one.ref.source, one.ref.id) for one in pair)
        return " and ".join(f"home {one.id} ({one_line(home_title(self._contents, one.ref))})" for one in views)

    def _without(self, pair: tuple[HomeCopy, HomeCopy]) -> tuple[HomeDecision, ...]:
        return tuple(one for one in self.all if set(one.homes) != {home.name for home in pair})

    def _refuse_contradiction(self, pair: tuple[HomeCopy, HomeCopy], decision: HomeDecision) -> None:
        copies = unmasked(self._contents).copies
        every = {key: one for key, one in copies.decisions.items() if set(key) != set(pair)} | {pair: decision}
        groups = {home: at for at, group in enumerate(same_homes(list(copies.homes.values()), every)) for home in group}
        if any(one.same != (a in groups and groups[a] == groups.get(b)) for (a, b), one in every.items()):
            raise ContrailError("That would contradict another decision on these homes. Withdraw that one first.")

    def _change(self, text: str, decisions: tuple[HomeDecision, ...], said: str) -> None:
        self._apply(
            UndoableEdit(text, partial(self._put, decisions, said), partial(self._put, self.all, f"Undo: {said}"))
        )

    def _put(self, decisions: tuple[HomeDecision, ...], said: str) -> None:
        with self._file.edit() as edit:
            edit.execute("DELETE FROM home_decisions")
            rows = ((msgspec.json.encode(one).decode(),) for one in decisions)
            edit.executemany("INSERT INTO home_decisions VALUES (?)", rows)
            self._file.log_within(edit, "Decided on two homes", self._contents.mask(said))
        self.all = decisions
        self._refresh()
