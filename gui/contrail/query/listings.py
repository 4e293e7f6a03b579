"""The tables that panes show, and their columns."""

from collections import Counter
from collections.abc import Callable, Iterator
from enum import StrEnum

from msgspec import structs

from contrail.analysis.actions import describe
from contrail.index.reader import Index
from contrail.index.schema import NO_SESSION, Listed, RecordType
from contrail.index.texts import headline, meaning_of
from contrail.model import labels
from contrail.model.action import ActionKind
from contrail.model.basis import Basis
from contrail.model.origin import ProblemKind
from contrail.model.records import Topic, WebEntry
from contrail.model.session import State
from contrail.model.text import count, one_line
from contrail.model.times import UNDATED
from contrail.model.transcript import Decider, Item, ToolCall
from contrail.model.values import flatten
from contrail.query.contents import Contents, unmasked
from contrail.query.inspection import citation
from contrail.query.outgoing import NAMERS, destinations, files_given
from contrail.query.paged import SESSION_NAME, Field, ListedRow, PagedList, paged_table
from contrail.query.steering import instructions
from contrail.query.table import (
    EVERY_ROW,
    OUTCOME_TONES,
    RECORDED_TIME,
    STATUS,
    STATUS_TONES,
    TIME_MEANING,
    Column,
    ColumnKind,
    Query,
    Row,
    Table,
    list_table,
)
from contrail.query.views import WHOLE_CASE, Pane, Ref, RefKind, Scope, Tone
from contrail.secrets import Confidence

TEXT, CODE, NAME, NUMBER, TIME = ColumnKind.TEXT, ColumnKind.CODE, ColumnKind.NAME, ColumnKind.NUMBER, ColumnKind.TIME
_HOW_GIVEN = ("read by a tool", "attached")
_SEEN = ("yes", "not seen")


class Listing(StrEnum):
    ACTIONS = "actions"
    FILE_CHANGES = "file changes"
    DESTINATIONS = "destinations"
    FILES_GIVEN = "files given to the model"
    INSTRUCTIONS = "instructions"
    SECRETS = "secrets"
    DELETED_SESSIONS = "deleted sessions"
    REMNANTS = "remnants"
    WEB_STORAGE = "web storage"
    TIMELINE = "timeline"
    FACTS = "facts"
    FILES = "files"
    PROBLEMS = "problems"


def _choices(values: type[StrEnum]) -> tuple[str, ...]:
    return tuple(value.value for value in values)


def _session_name(contents: Contents, line: ListedRow) -> str:
    session = contents.session_at(line.source, line.stored["session"])
    return session.name if session else ""


def _user_names(index: Index) -> str:
    names = (home.user or home.path for home in index.summary.homes)
    return (
        "CASE home "
        + " ".join(f"WHEN {n} THEN CAST(x'{name.encode().hex()}' AS TEXT)" for n, name in enumerate(names, 1))
        + " END"
    )


def _session_id(contents: Contents, line: ListedRow) -> str:
    session = contents.session_at(line.source, line.stored["session"])
    return session.session.id if session else ""


def _citation(contents: Contents, line: ListedRow) -> str:
    return citation(contents, line.record.origins[0])


def _call(line: ListedRow) -> ToolCall:
    assert isinstance(line.record, Item)
    assert line.record.call
    return line.record.call


def _of_call(title: str, words: Callable[[ToolCall], str]) -> Field:
    return Field(Column(title, NAME, hidden=True), "''", lambda _, line: words(_call(line)))


def _outcome(contents: Contents, line: ListedRow) -> str:
    return labels.outcome(line.record.call) if isinstance(line.record, Item) and line.record.call else ""


def _decider(contents: Contents, line: ListedRow) -> str | None:
    call = _call(line)
    return call.decided_by and call.decided_by + labels.inferred(call.decided_by_basis)


def _target(contents: Contents, line: ListedRow) -> str:
    return (
        describe(_call(line), unmasked(contents)[line.source].sessions[line.stored["session"]].session.cwd).target
        or _call(line).tool
    )


def _web_value(contents: Contents, line: ListedRow) -> str:
    assert isinstance(line.record, WebEntry)
    return "(key removed)" if line.record.value is None else line.record.value


def _meaning(contents: Contents, line: ListedRow) -> str:
    return labels.time_meaning(meaning_of(line.record)) if line.record.time else ""


def _tone(record: Listed) -> Tone:
    if isinstance(record, Item) and (record.removed or record.call):
        return OUTCOME_TONES[record.call.outcome] if record.call else Tone.DANGER
    return STATUS_TONES[record.status]


_TIME = Field(RECORDED_TIME, "time", lambda _, line: line.record.time)
_MEANING = Field(TIME_MEANING, "''", _meaning)
_HIDDEN_MEANING = structs.replace(_MEANING, column=structs.replace(TIME_MEANING, hidden=True))
_SESSION = Field(Column("Session", NAME), SESSION_NAME, _session_name)
_KIND = Field(Column("Kind"), "kind")
_TEXT = Field(Column("Text", TEXT), "text", lambda _, line: "".join(headline(line.record)))
_STATUS = Field(STATUS, "status")
_OUTCOME = Field(
    Column("Outcome", choices=(*labels.OUTCOMES.values(), labels.STOPPED), toned=True), "outcome", _outcome
)
_USER = Field(Column("User"), _user_names, lambda contents, line: contents.home(line.source, line.stored["home"]).name)
_SESSION_ID = Field(Column("Session id", NAME, hidden=True), "''", _session_id)
_CITATION = Field(Column("Citation", NAME, hidden=True), "''", _citation)
_BY_TIME = ("time", "session", "position")

_PAGED = {
    Listing.ACTIONS: PagedList(
        "actions",
        (
            _TIME,
            Field(Column("Kind", choices=_choices(ActionKind)), "kind"),
            Field(Column("Action", CODE), "text", _target),
            _OUTCOME,
            Field(Column("Exit", NUMBER), "exit_code"),
            Field(Column("Decided by", choices=_choices(Decider)), "decided_by", _decider),
            Field(Column("Flags", NAME, warns=True), "flags"),
            Field(Column("Refusal", NAME, toned=True), "refusal", lambda _, line: _call(line).refusal),
            _of_call("Outcome basis", lambda call: call.outcome_basis.value),
            _of_call("Authority", lambda call: labels.authority(call, denied="refused")),  # As exported lists have it.
            _of_call("Authority basis", lambda call: labels.basis(call.decided_by_basis, call.decision)),
            _of_call(
                "Model’s proposal",
                lambda call: (call.proposal.text or flatten(call.proposal.arguments)) if call.proposal else "",
            ),
            _of_call("Changed by", lambda call: labels.author(call.proposal.changed_by) if call.proposal else ""),
            _SESSION,
            _USER,
            _HIDDEN_MEANING,
            _SESSION_ID,
            _CITATION,
        ),
        _BY_TIME,
        _tone,
    ),
    Listing.FILE_CHANGES: PagedList(
        "changes",
        (
            Field(Column("Path", CODE, is_path=True), "path"),
            _TIME,
            Field(Column("Change"), "change"),
            _OUTCOME,
            _SESSION,
            _HIDDEN_MEANING,
        ),
        ("path", *_BY_TIME),
        _tone,
    ),
    Listing.REMNANTS: PagedList(
        "records", (_TIME, _KIND, _TEXT, _MEANING, _STATUS, _SESSION, _USER), ("session", "time"), _tone, "remnant"
    ),
    Listing.WEB_STORAGE: PagedList(
        "records",
        (
            Field(Column("Store", choices=("local", "session")), "topic"),
            Field(Column("Key", NAME), "kind"),
            Field(Column("Value", CODE), "text", _web_value),
            _STATUS,
            _TIME,
            Field(Column("Origin", NAME), "origin"),
            _HIDDEN_MEANING,
        ),
        ("home",),
        _tone,
        f"type = {RecordType.WEB:d}",
    ),
    Listing.TIMELINE: PagedList(
        "timeline",
        (
            _TIME,
            _KIND,
            _TEXT,
            Field(TIME_MEANING, "meaning"),
            _STATUS,
            _SESSION,
            _USER,
        ),
        ("time",),
        _tone,
    ),
    Listing.FACTS: PagedList(
        "records",
        (
            Field(Column("Topic", choices=_choices(Topic)), "topic"),
            _KIND,
            _TEXT,
            _TIME,
            _STATUS,
            _SESSION,
            _HIDDEN_MEANING,
        ),
        ("topic", "home", "kind", "time"),
        _tone,
        f"type = {RecordType.FACT:d}",
    ),
}


def listing_table(contents: Contents, listing: Listing, scope: Scope = WHOLE_CASE, query: Query = EVERY_ROW) -> Table:
    table = _table(contents, listing, scope, query)
    if len({home.name for home in contents.homes}) > 1:
        return table
    columns = (structs.replace(one, hidden=True) if one is _USER.column else one for one in table.columns)
    return structs.replace(table, columns=tuple(columns))


def _table(contents: Contents, listing: Listing, scope: Scope, query: Query) -> Table:
    if paged := _PAGED.get(listing):
        if listing is Listing.WEB_STORAGE:
            scope = contents.whole_homes(scope)
        elif listing is Listing.FACTS:
            paged = _facts_in(scope)
        return paged_table(contents, paged, scope, query)
    columns, rows = _IN_MEMORY[listing]
    if listing is Listing.FILES and query == EVERY_ROW:
        return _unsorted_files(contents, columns, _file_refs(contents, scope))
    return list_table(columns, list(rows(contents, scope)), query)


def _facts_in(scope: Scope) -> PagedList:
    paged = _PAGED[Listing.FACTS]
    of_homes = f"{paged.condition} AND (session = {NO_SESSION} OR topic = '{Topic.SCHEDULES}')"
    return structs.replace(paged, condition=of_homes) if scope.sessions is None else paged


def _secrets(contents: Contents, scope: Scope) -> Iterator[Row]:
    for secret in unmasked(contents).secrets_in(scope):
        occurrences = [occurrence for _, occurrence in secret.occurrences]
        cells = (
            secret.label,
            "false alarm" if secret.false_alarm else secret.match.confidence.value,
            occurrences[0].time if occurrences else None,
            len(occurrences) - len(unmasked(contents).copies.repeated_places(secret.occurrences)),
            contents.masking.line(", ".join(dict.fromkeys(occurrence.place.name for occurrence in occurrences))),
            _SEEN[not any(occurrence.sent_to_model for occurrence in occurrences)],
            _SEEN[not any(occurrence.outlived_deletion for occurrence in occurrences)],
            ", ".join(dict.fromkeys(contents.home(source, one.home).name for source, one in secret.occurrences)),
        )
        tone = Tone.MUTED if secret.false_alarm else Tone.PLAIN
        meaning = occurrences[0].time_meaning if occurrences else UNDATED
        yield Row(Ref(RefKind.SECRET, 0, secret.number), cells, tone, meaning)


def _deleted_sessions(contents: Contents, scope: Scope) -> Iterator[Row]:
    for view in contents.sessions(scope):
        session = view.session
        if deleted := session.deleted:
            project = "General chats" if session.general_chat else one_line(session.project or "")
            held = ", ".join(store.store for store in session.survival if store.held)
            yield Row(
                view.ref,
                (
                    one_line(view.name),
                    labels.state(session.verdict),
                    str(session.verdict.basis),
                    project,
                    str(session.client or ""),
                    session.prompts,
                    deleted.earliest,
                    deleted.latest,
                    held,
                    view.home.name,
                ),
            )


def _file_refs(contents: Contents, scope: Scope) -> list[Ref]:
    """A session's records lie in shared files too, so the scope narrows this only to a home."""
    home = contents.whole_homes(scope).home
    return [
        Ref(RefKind.FILE, source, key)
        for source, index in unmasked(contents).items()
        for key, stored in index.files.items()
        if home is None or (home.source, home.id) == (source, stored.home)
    ]


def _file_row(contents: Contents, ref: Ref) -> Row:
    file = contents.file(ref)
    return Row(ref, (one_line(file.path, 1000), file.size, file.modified, file.sha256, file.read_by))


def _files(contents: Contents, scope: Scope) -> Iterator[Row]:
    return (_file_row(contents, ref) for ref in _file_refs(contents, scope))


def _unsorted_files(contents: Contents, columns: tuple[Column, ...], refs: list[Ref]) -> Table:
    """A home can have a great many, so only those that are shown are masked."""

    def rows(start: int, end: int) -> list[Row]:
        return [_file_row(contents, ref) for ref in refs[start:end]]

    return Table(columns, len(refs), len(refs), rows, lambda ref: refs.index(ref) if ref in refs else None)


def _problems(contents: Contents, scope: Scope) -> Iterator[Row]:
    for view in contents.problems(scope):
        problem = view.problem
        cells = (
            problem.kind.value,
            *(one_line(text, 1000) for text in (problem.origin.file, problem.message, problem.advice)),
        )
        yield Row(view.ref, cells, Tone.DANGER if problem.kind is ProblemKind.DAMAGE else Tone.WARNING)


def _destinations(contents: Contents, scope: Scope) -> Iterator[Row]:
    for found in destinations(contents, scope):
        first, flagged = found.calls[0], sum(call.flagged for call in found.calls)
        cells = (one_line(found.title), len(found.calls), found.outcome_words, *found.period, NAMERS[first.named_by])
        yield Row(first.ref, (*cells, count(flagged, "call") * bool(flagged)))


def _files_given(contents: Contents, scope: Scope) -> Iterator[Row]:
    for given in sorted(files_given(contents, scope), key=lambda given: given.path):
        how, session = _HOW_GIVEN[given.attached], one_line(contents.session(given.ref.session).name)
        yield Row(given.ref, (one_line(given.path, 1000), given.time, how, session))


def _instructions(contents: Contents, scope: Scope) -> Iterator[Row]:
    for ref, kind, name, time in instructions(contents, scope):
        session = contents.session_of(ref)
        yield Row(ref, (one_line(name), one_line(kind), time, one_line(session.name) if session else ""))


_IN_MEMORY = {
    Listing.DESTINATIONS: (
        (
            Column("Host", CODE),
            Column("Calls", NUMBER),
            Column("Outcomes"),
            Column("First", TIME),
            Column("Last", TIME),
            Column("First named by", choices=tuple(NAMERS.values())),
            Column("Flagged", warns=True),
        ),
        _destinations,
    ),
    Listing.FILES_GIVEN: (
        (Column("Path", CODE, is_path=True), _TIME.column, Column("How", choices=_HOW_GIVEN), _SESSION.column),
        _files_given,
    ),
    Listing.INSTRUCTIONS: ((Column("Name", TEXT), Column("Kind"), _TIME.column, _SESSION.column), _instructions),
    Listing.SECRETS: (
        (
            Column("Secret", NAME),
            Column("Confidence", choices=(*_choices(Confidence), "false alarm")),
            Column("First seen", TIME),
            Column("Copies", NUMBER),
            Column("Places", TEXT),
            Column("Sent to model", choices=_SEEN),
            Column("Outlived deletion", choices=_SEEN),
            _USER.column,
        ),
        _secrets,
    ),
    Listing.DELETED_SESSIONS: (
        (
            Column("Title", TEXT),
            Column("State"),
            Column("Basis", choices=_choices(Basis)),
            Column("Project", NAME),
            Column("Client"),
            Column("Prompts", NUMBER),
            Column("Gone after", TIME),
            Column("Gone by", TIME),
            Column("Still held in", NAME),
            _USER.column,
        ),
        _deleted_sessions,
    ),
    Listing.FILES: (
        (
            Column("Path", CODE, is_path=True),
            Column("Size", NUMBER),
            Column("Modified", TIME),
            Column("SHA-256", NAME),
            Column("Read by"),
        ),
        _files,
    ),
    Listing.PROBLEMS: (
        (
            Column("Kind", choices=_choices(ProblemKind)),
            Column("File", NAME, is_path=True),
            Column("Problem", TEXT),
            Column("Advice", NAME),
        ),
        _problems,
    ),
}


def topic_counts(contents: Contents, scope: Scope = WHOLE_CASE) -> dict[Topic, int]:
    """The rows of `Listing.FACTS` under each topic that has any."""
    counts: Counter[str] = Counter()
    for index, where in unmasked(contents).scoped(scope):
        sql = f"SELECT topic, count(*) FROM records WHERE {where} AND {_facts_in(scope).condition} GROUP BY topic"
        counts.update(dict(index.query(sql)))
    return {topic: counts[topic] for topic in Topic if counts[topic]}


def pane_counts(contents: Contents, scope: Scope = WHOLE_CASE) -> dict[Pane, int]:
    return {
        Pane.SECRETS: sum(not secret.false_alarm for secret in unmasked(contents).secrets_in(scope)),
        Pane.DELETED: sum(view.session.state is State.DELETED for view in contents.sessions(scope)),
    }
