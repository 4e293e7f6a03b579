"""What else steered the agent: instruction files, custom agents, skills, hooks and memories."""

from collections.abc import Iterator
from datetime import datetime

from contrail.model import labels
from contrail.model.finding import FindingKind
from contrail.model.roles import Role
from contrail.model.transcript import Author, ItemKind
from contrail.query.contents import Contents, unmasked
from contrail.query.views import WHOLE_CASE, Ref, RefKind, Scope


def instructions(contents: Contents, scope: Scope = WHOLE_CASE) -> Iterator[tuple[Ref, str, str, datetime | None]]:
    """What steers the agent besides prompts, and the calls to change it: each with its kind, its name and its time."""
    for view in contents.facts(contents.whole_homes(scope), role=Role.INSTRUCTIONS):
        if view.session is None or scope.sessions is None or view.session in scope.sessions:
            yield view.ref, view.fact.kind, dict(view.fact.fields).get("File") or view.fact.text, view.fact.time
    for each in contents.counted_items(scope, ItemKind.INJECTED, 300):
        if (by := each.item.author) and by.author in (Author.SKILL, Author.HOOK):
            yield each.ref, f"message from a {by.author}", by.name or each.item.text, each.item.time
    for index, where in unmasked(contents).scoped(scope):
        sql = f"SELECT session, position FROM signs WHERE {where} AND kind = ?"
        for key, position in index.query(sql, [FindingKind.SET_UP_CHANGED]):
            [each] = contents.items(Ref(RefKind.SESSION, index.source, key), [position], 300)
            assert each.item.call
            yield each.ref, f"call to change one: {labels.outcome(each.item.call)}", each.item.text, each.item.time
