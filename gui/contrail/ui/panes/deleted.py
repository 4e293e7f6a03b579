"""Deleted sessions, and everything else that survives of something deleted."""

from msgspec.structs import replace

from contrail.case import Contents, Listing
from contrail.case.table import Query, Table, list_table
from contrail.case.views import Link, Ref, RefKind, Scope, Tone
from contrail.model.session import Deletion
from contrail.ui.context import Context
from contrail.ui.panes.facts import FactList, sentence
from contrail.ui.panes.lists import ListView
from contrail.ui.panes.sheet import Html
from contrail.ui.panes.switch import QuickFilter, SwitchPane, in_a_row

_NO_SESSION = ("Session", "")


def _when(context: Context, deletion: Deletion | None) -> str:
    earliest, latest = (context.time(deletion.earliest), context.time(deletion.latest)) if deletion else ("", "")
    if earliest and latest:
        return f"Deleted at {latest}" if earliest == latest else f"Deleted between {earliest} and {latest}"
    if earliest or latest:
        return f"Deleted after {earliest}" if earliest else f"Deleted before {latest}"
    return "Deleted at an unknown time"


class DeletedSessions(ListView):
    listing = Listing.DELETED_SESSIONS
    has_text = False
    shares = (2, 3)

    def __init__(self, context: Context) -> None:
        hint = "A session is listed here when its transcript is gone and other records show that it was used."
        super().__init__(context, "Deleted sessions", ("No deleted sessions", hint))

    def describe(self, ref: Ref, page: Html) -> None:
        view = page.contents.session(ref)
        session = view.session
        page.title(view.name, page.link("Read what survives of the conversation", Link(ref=ref)))
        basis = f"<br>{page.text(sentence(session.deleted.basis))}" if session.deleted else ""
        page.callout(page.text(_when(page.context, session.deleted), bold=True) + basis, Tone.DANGER)
        page.fields(
            [
                ("Why it counts as deleted", page.text(sentence(session.reason))),
                ("Earlier titles", "<br>".join(page.text(title, limit=200) for title in session.earlier_titles[:20])),
            ]
        )
        rows = [
            (
                page.text(store.store),
                page.text("held", Tone.GOOD) if store.held else page.text("not held", Tone.MUTED),
                page.text(store.detail, Tone.PLAIN if store.held else Tone.MUTED),
            )
            for store in session.survival
        ]
        page.table(rows, ("26%", "14%", "60%"), ("Store", "State", "What is there"))


class Remnants(FactList):
    listing = Listing.REMNANTS

    def __init__(self, context: Context) -> None:
        hint = "Earlier titles, previews, history lines and rows that outlived a deletion are listed here."
        super().__init__(context, "Remnants", ("No remnants", hint))
        self.unattached = QuickFilter("Belonging to no session", self.table, *_NO_SESSION)
        in_a_row(self.tools, self.unattached)

    def fetch(self, contents: Contents, scope: Scope, query: Query) -> Table:
        found = super().fetch(contents, scope, query)
        if _NO_SESSION not in query.filters:
            return found
        at = [column.title for column in found.columns].index("Session")
        rows = [row for row in found.rows(0, found.count) if not row.cells[at]]
        return replace(list_table(found.columns, rows), total=found.total)


class DeletedPane(SwitchPane):
    def __init__(self, context: Context) -> None:
        sessions, remnants = DeletedSessions(context), Remnants(context)
        super().__init__(context, {"Deleted sessions": sessions, "Remnants": remnants})
        self.sessions, self.remnants = sessions, remnants

    def view_for(self, link: Link) -> ListView:
        if link.ref:
            return self.remnants if link.ref.kind is RefKind.FACT else self.sessions
        return self.remnants if dict(link.filters).keys() & {"Kind", "Text", "Status", "Session"} else self.sessions
