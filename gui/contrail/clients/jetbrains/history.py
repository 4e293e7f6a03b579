"""Joins the earlier versions of a turn to its newest one."""

from msgspec.structs import replace

from contrail.clients.jetbrains.nitrite import MAX_COPIES
from contrail.model.basis import Basis
from contrail.model.origin import distinct
from contrail.model.transcript import Item, ItemKind, Removal
from contrail.model.values import flatten

_REPLACED = Removal(Basis.INFERRED, "replaced", "only an earlier version of this turn has it")
_UNSOUND = "only an earlier version of this turn has it, and one of the two is damaged"
_GROWING = (ItemKind.REPLY, ItemKind.REASONING, ItemKind.SUBAGENT_REPLY)
_MAX_COMPARED = 200
"""An earlier text is compared with this many later ones, to see whether it is only their start."""


class TurnHistory:
    """A turn is saved as it grows, so the start of a reply, or a call before its end, is no other message."""

    def __init__(self, items: list[Item], *, sound: bool) -> None:
        """What the newest version lacks counts as replaced only if that version is `sound`."""
        self.items, self._sound = items, sound
        self._slots = {_key(item): slot for slot, item in enumerate(items)}
        self._newest = len(items)
        self._texts = [item.text for item in items if item.kind in _GROWING]
        self._lines = {line for item in items for line in _kept_lines(item)}
        self._blocks: list[range] = []

    def add(self, version: list[Item]) -> str:
        """Add the next older version. Gives the lines of its calls and bookkeeping that no later version has."""
        start, lines = len(self.items), dict[str, None]()
        for item in version:
            lines |= dict.fromkeys(line for line in _kept_lines(item) if line not in self._lines)
            if (slot := self._slots.get(_key(item))) is not None:
                known = self.items[slot]
                if known.call == item.call:
                    self.items[slot] = replace(known, origins=distinct(known.origins + item.origins)[:MAX_COPIES])
            elif item.kind is not ItemKind.BOOKKEEPING and not self._is_start(item):
                self._slots[_key(item)] = len(self.items)
                self._texts += [item.text] * (item.kind in _GROWING)
                replaced = self._sound and item.kind is not ItemKind.FRAGMENT
                self.items.append(replace(item, removal=_REPLACED) if replaced else replace(item, note=_UNSOUND))
        self._blocks.append(range(start, len(self.items)))
        self._lines.update(lines)
        return "\n".join(lines)

    def _is_start(self, item: Item) -> bool:
        return item.kind in _GROWING and any(text.startswith(item.text) for text in self._texts[-_MAX_COMPARED:])

    def joined(self) -> list[Item]:
        """Oldest first. Another reply to the same prompt follows that prompt."""
        newest = self.items[: self._newest]
        asked = sum(item.kind is ItemKind.PROMPT for item in newest[:1])
        before: list[Item] = []
        after: list[Item] = []
        for block in reversed(self._blocks):
            items = self.items[block.start : block.stop]
            (before if any(item.kind is ItemKind.PROMPT for item in items) else after).extend(items)
        return [*before, *newest[:asked], *after, *newest[asked:]]


def _key(item: Item) -> object:
    return item.kind, item.label, item.text, item.call and (item.call.id, item.call.tool)


def _kept_lines(item: Item) -> list[str]:
    if item.call:
        return [*flatten(item.call.arguments).split("\n"), *(item.call.output or "").split("\n")]
    return item.text.split("\n") if item.kind is ItemKind.BOOKKEEPING else []
