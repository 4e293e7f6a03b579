"""A session's counts, taken again from some of its items."""

from msgspec import Struct

from contrail.model.action import Action, ActionKind
from contrail.model.transcript import Item, ItemKind, Outcome


class ItemCounts(Struct):
    """The fields are named as those of `Session`."""

    prompts: int = 0
    removed_prompts: int = 0
    tool_calls: int = 0
    commands: int = 0
    refusals: int = 0

    def add(self, item: Item, action: Action | None) -> None:
        if item.call:
            self.tool_calls += 1
            self.commands += action is not None and action.kind is ActionKind.COMMAND
            self.refusals += item.call.outcome is Outcome.DENIED
        elif item.kind is ItemKind.PROMPT:
            self.prompts += not item.removed
            self.removed_prompts += item.removed
