"""Searches everything in a case by scanning the index's shards; there is no word index, so any substring is found."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from contrail.case.contents import Contents
from contrail.case.index.schema import Listed
from contrail.case.index.texts import headline, kind_of, texts_of
from contrail.case.places import read_typed_file
from contrail.case.query import Parsed, parse, phrase, quoted
from contrail.case.views import WHOLE_CASE, Hit, Ref, RefKind, Scope, SessionView
from contrail.model.origin import ContrailError, Status
from contrail.model.progress import Progress, quiet
from contrail.model.text import visible
from contrail.model.transcript import Item, Kind

_ROLES = {
    Kind.PROMPT: "user",
    Kind.REPLY: "assistant",
    Kind.REASONING: "assistant",
    Kind.TOOL_CALL: "tool",
    Kind.SUBAGENT_PROMPT: "subagent",
    Kind.SUBAGENT_REPLY: "subagent",
}
_OF_SESSIONS = frozenset({"repo", "title", "state"})
_Match = tuple[str, str, int, int]
"""The place, the text, and the start and end of the match in it."""


def search(contents: Contents, query: str, scope: Scope = WHOLE_CASE, progress: Progress = quiet) -> Iterator[Hit]:
    """One hit for each item or record that matches. A bad query raises at once."""
    return _hits(contents, parse(query), scope, progress)


def _hits(contents: Contents, parsed: Parsed, scope: Scope, progress: Progress) -> Iterator[Hit]:
    for ref, home, key, record, (place, text, start, end) in _matches(contents, parsed, scope, progress):
        before, match, after = (
            " ".join(visible(f"|{part}|").split())[1:-1] for part in contents.masking.around(text, start, end)
        )
        session = contents.session_at(ref.source, key)
        time, status = (
            (record.time, record.status) if record else (session.session.started if session else None, Status.LIVE)
        )
        yield Hit(
            ref, contents.mask(place), time, status, before, match, after, contents.home(ref.source, home), session
        )


def _matches(
    contents: Contents, parsed: Parsed, scope: Scope, progress: Progress
) -> Iterator[tuple[Ref, int, int, Listed | None, _Match]]:
    views = [view for view in contents.sessions(scope) if _allows_session(parsed, view)]
    if parsed.filters.keys() & _OF_SESSIONS:
        scope = Scope(sessions=frozenset(view.ref for view in views))
    if parsed.terms and not (parsed.filters.keys() & {"role", "tool"} or parsed.after or parsed.before):
        for view in views:
            session = contents.indexes[view.ref.source].sessions[view.ref.id].session
            if match := _first_match(parsed, [("session title", session.title or ""), ("session id", session.id)]):
                yield view.ref, view.home.ref.id, view.ref.id, None, match
    for ref, home, key in contents.sift(scope, _finder(parsed.sieve), lambda: progress("Searching", 0, 0)):
        record = contents.record(ref)
        if not (_allows_record(parsed, record) and parsed.allows("user", contents.home(ref.source, home).name)):
            continue
        if not parsed.terms:
            yield ref, home, key, record, (kind_of(record), "".join(headline(record)), 0, 0)
        elif match := _first_match(parsed, list(texts_of(record))):
            yield ref, home, key, record, match


def _finder(sieve: Any) -> Callable[[bytes, int], int]:
    def find(block: bytes, start: int) -> int:
        match = sieve.search(block, start)
        return int(match.start()) if match else -1

    return find if sieve else lambda block, start: start


def _allows_session(parsed: Parsed, view: SessionView) -> bool:
    session = view.session
    return (
        parsed.allows("repo", session.project, session.cwd)
        and parsed.allows("title", view.name, *session.earlier_titles)
        and parsed.allows("state", session.state)
        and parsed.allows("user", view.home.name)
    )


def _allows_record(parsed: Parsed, record: Listed) -> bool:
    if parsed.after or parsed.before:
        time = record.time
        if time is None or (parsed.after and time < parsed.after) or (parsed.before and time >= parsed.before):
            return False
    if isinstance(record, Item):
        return parsed.allows("role", _ROLES.get(record.kind, "system")) and parsed.allows(
            "tool", record.call.tool if record.call else None
        )
    return parsed.allows("role", "user" if kind_of(record) in ("draft", "history line") else None) and parsed.allows(
        "tool"
    )


def _first_match(parsed: Parsed, texts: list[tuple[str, str]]) -> _Match | None:
    """Where the first term is, if every term is somewhere."""
    first: _Match | None = None
    for term in parsed.terms:
        hits = ((place, text, match) for place, text in texts if text and (match := term.search(text)))
        if (found := next(hits, None)) is None:
            return None
        first = first or (found[0], found[1], found[2].start(), found[2].end())
    return first


def count_keywords(
    contents: Contents, path: Path, scope: Scope = WHOLE_CASE, progress: Progress = quiet
) -> list[tuple[str, str, int]]:
    """For each line of a keyword list: the term (masked), the query that finds it, and its hits."""
    lines = enumerate(read_typed_file(path).replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
    terms = {line.strip(): number for number, line in lines if line.strip()}
    if not terms:
        raise ContrailError(f"{path} has no keywords. Write one on each line.")
    queries = {}
    for term, number in terms.items():
        try:
            queries[term] = parse(quoted(term))
        except ContrailError as error:
            raise ContrailError(contents.mask(f"{path}, line {number}: {error}")) from error
    counts = []
    for done, (term, parsed) in enumerate(queries.items()):

        def report(step: str, part: int, whole: int, done: int = done) -> None:
            progress("Searching for keywords", done, len(queries))

        counts.append((contents.mask(term), quoted(term), sum(1 for _ in _matches(contents, parsed, scope, report))))
    return counts


def find_in_session(contents: Contents, session: Ref, text: str, progress: Progress = quiet) -> list[int]:
    """The positions of the items that hold a text."""
    if not text:
        return []
    found = _matches(contents, parse(phrase(text)), Scope(sessions=frozenset({session.session})), progress)
    return sorted(ref.position for ref, *_ in found if ref.kind is RefKind.ITEM)
