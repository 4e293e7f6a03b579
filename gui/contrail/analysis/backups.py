"""Joins a backup copy of a log to the log. People make one before they cut or mend a log by hand."""

from collections.abc import Hashable, Iterable

from msgspec import structs

from contrail.analysis.merging import Merge
from contrail.model.basis import Basis
from contrail.model.origin import distinct
from contrail.model.transcript import Item, ItemKind, Outcome, Provenance, Removal

_CUT = Removal(Basis.INFERRED, "removed from the log", "only a backup copy has it")
_REWORDED = Removal(Basis.INFERRED, "the log has other words for this event", "a backup copy of the log has these")
_BOOKKEEPING = ItemKind.BOOKKEEPING


def merge_backup(merge: Merge, copy: Iterable[Item]) -> None:
    """Without a log, no item counts as removed."""
    take, after = merge.slots_by(_key), -1
    events = {(item.event_id, item.kind) for item in merge.log if item.event_id}
    for item in copy:
        if (same := take(_key(item))) is not None:
            after = same
            merge[after] = _fuller(merge[after], item)
        elif item.kind is not _BOOKKEEPING or item.text:
            reworded = (item.event_id, item.kind) in events and not item.call
            removal = None if not merge.log else _REWORDED if reworded else _CUT
            merge.add(after, [structs.replace(item, removal=removal, provenance=_source(item))])


def _key(item: Item) -> Hashable:
    return item.event_id, item.kind, item.text, item.call and item.call.id


def _source(item: Item) -> Provenance:
    return Provenance(item.origins[0].file.rpartition("/")[2], row=False)


def _fuller(logged: Item, copied: Item) -> Item:
    """A log that was cut within a call has its start, and the copy its end."""
    origins = distinct((*logged.origins, *copied.origins))
    if not (logged.call and copied.call) or copied.call.outcome is Outcome.UNFINISHED:
        return structs.replace(logged, origins=origins)
    if logged.call.outcome is Outcome.UNFINISHED:
        return structs.replace(copied, origins=origins, note=f"Only {_source(copied).store} has the end of this call.")
    if (logged.call.outcome, logged.call.output) == (copied.call.outcome, copied.call.output):
        return structs.replace(logged, origins=origins)
    output = f"{logged.call.output or ''}\n\n[In {_source(copied).store}:]\n{copied.call.output or ''}"
    note = f"{_source(copied).store} has another result for this call ({copied.call.outcome}); both outputs are shown."
    return structs.replace(logged, origins=origins, call=structs.replace(logged.call, output=output), note=note)
