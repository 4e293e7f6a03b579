"""Findings about what is gone or was changed: deleted sessions, emptied stores, and turns with other words."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from contrail.model import labels
from contrail.model.client import Store
from contrail.model.finding import FindingKind
from contrail.model.origin import Origin
from contrail.model.records import Topic
from contrail.model.roles import Role
from contrail.model.session import State
from contrail.model.text import count, one_line
from contrail.model.transcript import Author, ItemKind
from contrail.query.comparing.versions import Version, versions
from contrail.query.contents import Contents, unmasked
from contrail.query.findings.copies import version_excerpt
from contrail.query.findings.finding import Finding, ShowTime
from contrail.query.inspection import detail
from contrail.query.views import FactView, HomeView, Link, Pane, Ref, RefKind, Scope, SessionView, Tone
from contrail.query.withheld.contents import taken_by

TOGETHER, SEVERAL = timedelta(minutes=10), 3
_FILES = {Store.SESSION_STORE: "session-store.db", Store.HISTORY: "command-history-state.json"}
_TIDYING = "People delete sessions to tidy their list, and the app deletes some by itself."
_RENAMING = "People rename sessions to find them again, and later delete those that they no longer need."
_RESET = "An update or a repair can start the file afresh, and sessions that a script ran leave nothing in it."
_NOT_MESSAGES = frozenset(ItemKind) - {ItemKind.PROMPT, ItemKind.REPLY}


def deletions(views: list[SessionView], show: ShowTime) -> Iterator[Finding]:
    deleted = [view for view in views if view.session.state is State.DELETED]
    for view in sorted(deleted, key=lambda view: (-view.secrets, -view.session.prompts)):
        session, link = view.session, Link(ref=view.ref)
        missing, when = session.verdict.only_missing, session.deleted.earliest if session.deleted else None
        fate = labels.deletion_headline(session, show)
        found = f"{count(session.prompts, 'prompt was', 'prompts were')}" if session.prompts else "No prompt was"
        text = f"{fate} {found} recovered." + f" Its records hold {count(view.secrets, 'secret')}." * bool(view.secrets)
        origins = (session.deleted.origins if session.deleted else ()) or session.origins[:1]
        why = labels.IF_MISSING if missing else _TIDYING
        yield Finding(
            FindingKind.DELETED_SESSION, text, Tone.DANGER, link, why, session=view.ref, time=when, origins=origins
        )
        for rename in [each for each in session.renames if each.by is Author.USER][-1:]:
            text = labels.rename(rename, session.deleted, show) + " Its transcript is now missing." * missing
            yield Finding(
                FindingKind.RENAMED_BEFORE_DELETION,
                text,
                Tone.DANGER,
                link,
                _RENAMING,
                session=view.ref,
                time=when,
                origins=rename.origins + origins,
            )
    yield from _together(deleted, show)


def _together(deleted: list[SessionView], show: ShowTime) -> Iterator[Finding]:
    """Only deletions whose moments are recorded."""
    runs: defaultdict[Ref, list[list[tuple[datetime, SessionView]]]] = defaultdict(list)
    dated = [
        (at.latest, view) for view in deleted if (at := view.session.deleted) and at.latest and at.earliest == at.latest
    ]
    for moment, view in sorted(dated, key=lambda pair: pair[0]):
        of_home = runs[view.home.copy.latest if view.home.copy else view.home.ref]
        if not of_home or moment - of_home[-1][-1][0] > TOGETHER:
            of_home.append([])
        of_home[-1].append((moment, view))
    for run in (run for of_home in runs.values() for run in of_home if len(run) >= SEVERAL):
        first, last = run[0][0], run[-1][0]
        text = f"{len(run):,} sessions were deleted within {labels.duration(last - first)}, from {show(first)}."
        origins = tuple(
            origin for _, view in run if view.session.deleted for origin in view.session.deleted.origins[:1]
        )
        yield Finding(
            FindingKind.DELETED_TOGETHER, text, Tone.DANGER, Link(Pane.DELETED), _TIDYING, time=first, origins=origins
        )


def emptied_stores(contents: Contents, views: list[SessionView]) -> Iterator[Finding]:
    """`views` are all the sessions of their homes."""
    by_home: defaultdict[HomeView, list[SessionView]] = defaultdict(list)
    for view in views:
        by_home[view.home].append(view)
    for home, own in by_home.items():
        logged = [view for view in own if any(one.store == Store.LOG and one.held for one in view.session.survival)]
        used = sum(view.session.prompts > 0 for view in logged)
        for store, name in _FILES.items():
            columns = [column for view in logged for column in view.session.survival if column.store == store]
            if any(column.held for column in columns) or (store is Store.HISTORY and _has_history(contents, home)):
                continue
            is_telling = used > 1 or (used and any(column.recovered_only for column in columns))
            if is_telling and (file := _whole_file(contents, home, name)):
                text = (
                    f"{name} of {one_line(home.name, 40)} holds nothing of {count(used, 'session')} whose logs remain."
                )
                origins = detail(contents, file).origins
                yield Finding(FindingKind.STORE_EMPTIED, text, Tone.WARNING, Link(ref=file), _RESET, origins=origins)


def _has_history(contents: Contents, home: HomeView) -> bool:
    sql = "SELECT 1 FROM records WHERE home = ? AND topic = ? LIMIT 1"
    return bool(unmasked(contents)[home.ref.source].query(sql, [home.ref.id, Topic.HISTORY]))


def _whole_file(contents: Contents, home: HomeView, name: str) -> Ref | None:
    """A file of this name that was read without a problem."""
    index = unmasked(contents)[home.ref.source]
    if any(one.home == home.ref.id and name in one.problem.origin.file for one in index.summary.problems):
        return None
    keys = [key for (key,) in index.query("SELECT id FROM files WHERE path LIKE ? OR path = ?", [f"%/{name}", name])]
    files = {key: index.files[key] for key in keys if key in index.files}
    own = (key for key, stored in files.items() if stored.home == home.ref.id and stored.file.name == name)
    return next((Ref(RefKind.FILE, index.source, key) for key in own), None)


def differing_turns(contents: Contents, scope: Scope) -> Iterator[Finding]:
    messages: dict[Ref, dict[Origin, Ref]] = {}
    for view in contents.facts(scope, topic=Topic.CONTRADICTIONS):
        if view.fact.role is not Role.OTHER_WORDS or not view.session or taken_by(contents, view.ref):
            continue
        if view.session not in messages:
            positions = contents.outline(view.session).positions(_NOT_MESSAGES)
            messages[view.session] = {
                each.item.origins[0]: each.ref for each in contents.items(view.session, positions, 0)
            }
        if (logged := messages[view.session].get(view.fact.origins[0])) and not taken_by(contents, logged):
            yield _differing(contents, view, logged)


def _differing(contents: Contents, view: FactView, logged: Ref) -> Finding:
    fact, item = view.fact, unmasked(contents)[logged.source].item(logged.id, logged.position)
    said, copied = versions(
        contents,
        Version(logged, item.time, fact.origins[:1], contents.mask(item.text)),
        Version(view.ref, None, fact.origins[1:], fact.text),
    )
    assert said
    assert copied
    return Finding(
        FindingKind.STORES_DISAGREE,
        f"A {item.kind} reads “{said.line(70)}” in the transcript, and “{copied.line(70)}” in {fact.store}.",
        Tone.DANGER if item.kind is ItemKind.PROMPT else Tone.WARNING,
        Link(ref=logged),
        fact.explanation,
        session=view.session,
        time=item.time,
        origins=fact.origins[:2],
        excerpts=lambda: [version_excerpt("In the transcript", said), version_excerpt(f"In {fact.store}", copied)],
    )
