"""Narrows a case to some accounts, so that nothing read through it can tell of another."""

import re
from collections.abc import Collection, Sequence
from copy import copy

from msgspec.structs import replace

from contrail.index.reader import Index
from contrail.index.schema import StoredHome
from contrail.model.origin import ContrailError
from contrail.query.indexes import CaseIndexes
from contrail.query.views import HomeView, Ref, RefKind

_HOME_FOLDER = re.compile(r"\b(?:users|home|documents and settings)(?:[/\\]|%5c)([^/\\\s]+)", re.IGNORECASE)


def homes_of(name: str, homes: Sequence[HomeView]) -> list[HomeView]:
    """Every home of the account `name` or `name@host`, in any case."""
    wanted = name.casefold()
    found = [
        home
        for home in homes
        if wanted in ((home.user or home.account).casefold(), f"{home.user}@{home.host}".casefold())
    ]
    if len(hosts := sorted({home.host.casefold() for home in found if home.host})) > 1:
        choices = " or ".join(f"{name}@{host}" for host in hosts)
        raise ContrailError(f"Several computers have an account {name}, which may not be one person's. Give {choices}.")
    return found


def narrowed(indexes: CaseIndexes, homes: Collection[Ref]) -> CaseIndexes:
    """Every secret keeps its number and stays masked, but has only its occurrences in these homes."""
    own: list[StoredHome] = []
    others: list[StoredHome] = []
    for source, index in indexes.items():
        for number, home in enumerate(index.summary.homes, 1):
            (own if Ref(RefKind.HOME, source, number) in homes else others).append(home)
    names = _OtherNames(own, others)
    numbers = {source: frozenset(home.id for home in homes if home.source == source) for source in indexes}
    secrets = [
        replace(
            secret, occurrences=[(source, one) for source, one in secret.occurrences if one.home in numbers[source]]
        )
        for secret in indexes.secrets
    ]
    whole = indexes.copies.originals
    parts = [_only(whole[source], kept, names) for source, kept in numbers.items() if kept]
    return CaseIndexes(parts, secrets, decisions=list(indexes.copies.decisions.values()))


class _OtherNames:
    def __init__(self, own: list[StoredHome], others: list[StoredHome]) -> None:
        self._own = {name.casefold() for home in own for name in (home.user, home.path.rpartition("/")[2]) if name}
        names = {home.user.casefold() for home in others if home.user} - self._own
        self._others = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?!\w)", re.IGNORECASE)

    def are_in(self, text: str) -> bool:
        """A home folder's name counts too, since an account whose folder could not be read has no home in the case."""
        folders = {name.rstrip(".,").casefold() for name in _HOME_FOLDER.findall(text)}
        return bool(self._others.search(text) or folders - self._own)


def _only(index: Index, homes: frozenset[int], names: _OtherNames) -> Index:
    """It shares the whole index's open files. What belongs to no home stays, unless it names another account."""

    def is_kept(home: int, *texts: str) -> bool:
        return home in homes or not (home or names.are_in("\n".join(texts)))

    part, summary = copy(index), index.summary
    part.homes = homes
    part.sessions = {key: stored for key, stored in index.sessions.items() if stored.home in homes}
    part.files = {key: stored for key, stored in index.files.items() if is_kept(stored.home, stored.file.path)}
    part.summary = replace(
        summary,
        details=tuple(pair for pair in summary.details if not names.are_in(pair[1])),
        files=len(part.files),
        size=sum(stored.file.size for stored in part.files.values()),
        problems=[
            one
            for one in summary.problems
            if is_kept(one.home, one.problem.origin.file, one.problem.message, one.problem.advice)
        ],
    )
    return part
