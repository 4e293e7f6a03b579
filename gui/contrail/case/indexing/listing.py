"""Makes the rows by which panes sort and filter records."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from contrail.case.index.schema import Listed, Type, micros
from contrail.case.index.texts import headline, kind_of, meaning_of
from contrail.case.index.writing import connect_for_writing, insert_rows
from contrail.model.action import Action, ActionKind
from contrail.model.records import Fact, Text, WebEntry
from contrail.model.transcript import Item

SHOWN = 240
"""How much of a text a list shows, and so how much of it a filter sees."""
_COMMAND = 4000
_CHUNK = 5000
_ITEM, _WRITE = int(Type.ITEM), ActionKind.WRITE
_TYPES = {Item: Type.ITEM, Fact: Type.FACT, WebEntry: Type.WEB, Text: Type.TEXT}


def type_of(record: Listed) -> Type:
    return _TYPES[type(record)]


def _words(item: Item) -> tuple[str, str, str, str]:
    return headline(item)[0], kind_of(item), meaning_of(item), str(item.status)


class Lister:
    """Writes rows to a database of its own, in chunks, so that no step holds them all."""

    def __init__(self, path: Path, home: int) -> None:
        self._database = connect_for_writing(path)
        self._home = home
        self._words: dict[object, tuple[str, str, str, str]] = {}
        """`_words`, by all that it reads of an item."""
        self._rows: defaultdict[str, list[Any]] = defaultdict(list)
        """For each list, the values of its rows, one row after another."""

    def item(self, session: int, position: int, pointer: int, item: Item, action: Action | None) -> None:
        rows, call = self._rows, item.call
        common = (self._home, session, _ITEM, position, pointer, micros(item.time))
        if item.time:
            traits = item.kind, item.label, item.removed, bool(item.text), item.status, item.time_meaning
            key = (*traits, item.time_is_bound, call and (call.tool, call.outcome))
            lead, kind, meaning, status = self._words.get(key) or self._words.setdefault(key, _words(item))
            rows["moments"] += (*common, kind, lead + item.text[:SHOWN], meaning, status)
        if action and call:
            flags = ", ".join([flag.name for flag in action.flags]) if action.flags else ""
            target, refusal = action.target[:_COMMAND], call.refusal[:SHOWN]
            outcome, decider = str(call.outcome), call.decided_by and str(call.decided_by)
            rows["actions"] += (*common, str(action.kind), target, outcome, call.exit_code, decider, flags, refusal)
            if action.kind is _WRITE:
                for path in action.paths:
                    rows["changes"] += (*common, path, call.tool, outcome)
        elif item.checkpoint:
            for change in item.checkpoint.changed or ():
                rows["changes"] += (*common, change.path, f"checkpoint: {change.change}", "")
        if len(rows["moments"]) >= _CHUNK:
            self._spill()

    def record(self, session: int, pointer: int, record: Fact | WebEntry | Text) -> None:
        common = (self._home, session, type_of(record), -1, pointer, micros(record.time))
        own: tuple[object, ...]
        if isinstance(record, Fact):
            own = (record.topic, record.kind, headline(record)[1][:SHOWN], record.status, record.remnant, "")
            if record.path:
                self._rows["changes"] += (*common, record.path, record.kind, "")
        elif isinstance(record, WebEntry):
            own = (record.store, record.key, (record.value or "")[:SHOWN], record.status, False, record.origin)
        else:
            own = ("", record.label, "", record.status, False, "")
        self._rows["records"] += common + own
        if record.time and not isinstance(record, Text):
            lead, text = headline(record)
            self._rows["moments"] += (*common, kind_of(record), lead + text[:SHOWN], meaning_of(record), record.status)
        if len(self._rows["records"]) >= _CHUNK:
            self._spill()

    def finish(self) -> None:
        self._spill()
        self._database.commit()

    def close(self) -> None:
        self._database.close()

    def _spill(self) -> None:
        for name, values in self._rows.items():
            insert_rows(self._database, name, values)
        self._rows.clear()
