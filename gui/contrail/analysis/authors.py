"""Messages that look typed where they stand, and whose real author only another store names."""

from collections.abc import Iterable

from contrail.analysis.conversation import Conversation
from contrail.model.authors import STORE_CANNOT_TELL
from contrail.model.basis import Basis
from contrail.model.records import Fact, Topic
from contrail.model.transcript import Author, Authorship, ItemKind

_SCHEDULED = Authorship(Author.SCHEDULE, Basis.INFERRED, grounds="scheduled work of this session has the same words")


def attribute_messages(conversation: Conversation, facts: Iterable[Fact]) -> None:
    started = next((fact for fact in facts if fact.started_by), None)
    if started and (first := conversation.first_asked()) and first.item.kind is ItemKind.PROMPT:
        first.change(kind=ItemKind.INJECTED, author=started.started_by)
        first.cite(started.origins[:1])
    scheduled = {fact.text.strip(): fact for fact in facts if fact.topic is Topic.SCHEDULES}
    for entry in conversation.added:
        item = entry.item
        if item.kind is ItemKind.PROMPT and item.author == STORE_CANNOT_TELL and item.text.strip() in scheduled:
            entry.change(kind=ItemKind.INJECTED, author=_SCHEDULED)
            entry.cite(scheduled[item.text.strip()].origins[:1])
