"""A message side by side with the other words that a second store, or another copy of the home, has for it."""

from collections import defaultdict

from msgspec.structs import replace

from contrail.model.origin import Origin
from contrail.model.records import Fact
from contrail.model.text import one_line
from contrail.model.transcript import ItemKind
from contrail.query import taken_by
from contrail.query.views import ItemView, Ref
from contrail.reports.blocks import Card, SideBySide, TextColour
from contrail.reports.context import ReportContext
from contrail.reports.sections.cards import item_card, message
from contrail.reports.spans import BREAK, DOT, join, muted, strong

_NOT_PROMPTS = frozenset(ItemKind) - {ItemKind.PROMPT}


class Versions:
    """Of one transcript."""

    def __init__(self, session: Ref, context: ReportContext) -> None:
        self._context = context
        self._facts: defaultdict[Origin, list[Fact]] = defaultdict(list)
        """By the transcript's message, which each cites before the store's."""
        for fact in context.contents.other_words(session):
            self._facts[fact.origins[0]].append(fact)
        self._prompts: dict[Origin, ItemView] = {}
        """A store's prompt is an item of its own. Its reply is not."""
        if cited := {origin for facts in self._facts.values() for fact in facts for origin in fact.origins[1:]}:
            prompts = context.selection.items(session, context.contents.outline(session).positions(_NOT_PROMPTS))
            self._prompts = {one.item.origins[0]: one for one in prompts if one.item.origins[0] in cited}
        self.printed: set[Ref] = set()
        """The items that stand beside an earlier one."""

    def block(self, view: ItemView) -> Card | SideBySide:
        context, card = self._context, item_card(view, self._context, in_transcript=True)
        is_message = view.item.kind in (ItemKind.PROMPT, ItemKind.REPLY) and not taken_by(context.contents, view.ref)
        facts = self._facts.get(view.item.origins[0], []) if is_message and self._facts else []
        if not (facts or view.versions):
            return card
        where = context.contents.session(view.ref).home.copy_name if view.versions else "the transcript"
        cards = [_named(card, where), *(self._in_store(fact, card) for fact in facts)]
        for other in view.versions:
            assert other.copy
            cards.append(_named(item_card(replace(other, copy=None), context), other.copy.copy_name))
        if len({(one.body, one.extras, one.remarks) for one in cards}) == 1 and not facts:
            said = "They differ in a part that is not printed here. The JSON export has both."
            cards[-1] = replace(cards[-1], remarks=join(DOT, cards[-1].remarks, strong(said, TextColour.WARNING)))
        return SideBySide(tuple(cards))

    def _in_store(self, fact: Fact, logged: Card) -> Card:
        if prompt := next(filter(None, map(self._prompts.get, fact.origins[1:])), None):
            self.printed.add(prompt.ref)
            card = item_card(prompt, self._context)
        else:
            card = Card(
                logged.colour, (), body=message(fact.text), citation=self._context.cite_in_full(fact.origins[1:])
            )
        return _named(card, fact.store or "another store")


def _named(card: Card, where: str) -> Card:
    """Half a line has no room for the time."""
    head = join(BREAK, strong(f"In {one_line(where, 120)}", TextColour.WARNING), join(DOT, card.head, muted(card.time)))
    return replace(card, head=head, time="", depth=0, filled=True)
