"""A case of one session with hand-made items, for shapes and sizes that would be slow to get through indexing."""

from datetime import UTC, datetime
from types import SimpleNamespace

from contrail.model.action import ActionKind
from contrail.model.basis import Basis
from contrail.model.session import Session, State, StateReason, StateVerdict
from contrail.model.transcript import KINDS, Item, ItemKind, Outcome, ToolCall
from contrail.query.views import HomeView, ItemView, Outline, Ref, RefKind, SessionView, TextPage

SESSION = Ref(RefKind.SESSION, 1, 1)
NOON = datetime(2026, 10, 14, 12, 0, 3, 481000, UTC)
PAGE = 100_000


def item(kind, text="", **more):
    return Item(kind, NOON, text, (), **more)


def call(text="make", outcome=Outcome.RAN, tool="bash", agent=None, **more):
    return item(
        ItemKind.TOOL_CALL,
        text,
        agent=agent,
        call=ToolCall("c1", tool, {"command": text}, outcome, Basis.RECORDED, ActionKind.COMMAND, **more),
    )


class Staged:
    """Stands for the case and its contents. The items repeat `times` times."""

    def __init__(self, items, times=1, state=State.PRESENT, reason="", **session):
        self._items, self._times = items, times
        self._session = Session(
            "0123abcd-1", StateVerdict(state, Basis.RECORDED, StateReason.SKIPPED, reason), (), **session
        )
        self.contents = self
        self.marks = SimpleNamespace(on=lambda ref: [])
        self.withholdings = SimpleNamespace(within=lambda ref: [])
        self.exhibits = SimpleNamespace(saved_from=lambda ref: [])
        self.fetched = 0

    def session(self, ref):
        return SessionView(SESSION, HomeView(SESSION, "h", "home/dev", "dev", None, None, "", ()), self._session, 0)

    def other_words(self, session):
        return []

    def outline(self, session):
        return Outline(bytes(KINDS.index(each.kind) for each in self._items) * self._times)

    def items(self, session, positions, limit=None):
        for position in positions:
            self.fetched += 1
            found = self._items[position % len(self._items)]
            yield ItemView(
                session.item(position), position + 1 if found.kind in (ItemKind.PROMPT, ItemKind.REPLY) else None, found
            )

    def text(self, position):
        found = self._items[position % len(self._items)]
        return found.text + (f"\n{found.call.output or ''}" if found.call else "")

    def body(self, ref, page=0):
        text = self.text(ref.position)
        return TextPage(text[page * PAGE : (page + 1) * PAGE], page, len(text) // PAGE + 1)

    def body_pages(self, ref):
        return (self.body(ref, page) for page in range(self.body(ref).pages))

    def find(self, session, text, progress):
        return [at for at in range(len(self._items) * self._times) if text.casefold() in self.text(at).casefold()]
