"""Joins a checkpoint's three names: its git ref, its `data.db` row and its event."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from msgspec import Struct, structs

from contrail.analysis.contradictions import contradiction
from contrail.model.records import Fact
from contrail.model.transcript import Checkpoint


class Joined(Struct):
    checkpoint: Checkpoint
    event_slot: int | None
    written: datetime | None
    """The row's time where there is one: a commit's is only to the second."""
    contradiction: Fact | None = None


def join_checkpoints(found: Iterable[Checkpoint], events: Mapping[str, int] | None) -> Iterator[Joined]:
    """`events` gives the slot of each event id, or is None when there is no log."""
    found = list(found)
    rows: dict[str, Checkpoint] = {}
    for row in (checkpoint for checkpoint in found if checkpoint.row):
        same = rows.get(key := row.event_id or row.commit)
        rows[key] = (
            structs.replace(same, origins=same.origins + row.origins)
            if same and same.commit == row.commit
            else same or row
        )
    refs = sorted(
        (checkpoint for checkpoint in found if not checkpoint.row), key=lambda ref: (ref.seq is None, ref.seq or 0)
    )
    for ref in refs:
        yield _joined(ref, rows.pop(ref.event_id or ref.commit, None), events)
    for row in rows.values():
        slot = (events or {}).get(row.event_id or "")
        yield Joined(structs.replace(row, agreement="a data.db row only; its ref was not found"), slot, row.time)


def _joined(ref: Checkpoint, row: Checkpoint | None, events: Mapping[str, int] | None) -> Joined:
    slot = (events or {}).get(ref.event_id or "")
    origins = ref.origins + (row.origins if row else ())
    git = "ref" if ref.seq is not None else "commit without a ref"
    fact = None
    if row and row.commit != ref.commit:
        agreement = f"{git} and data.db row disagree: the row names {row.commit[:7]}"
        text = f"The ref names commit {ref.commit}, and the data.db row names {row.commit}."
        why = "The checkpoint may have been taken again, and only one of the two updated before the copy was made."
        fact = contradiction(ref.session_id, "checkpoint ref and row disagree", text, origins, why)
    else:
        agreeing = [git, *["data.db row"] * bool(row), *["event"] * (slot is not None)]
        agreement = f"{', '.join(agreeing[:-1])} and {agreeing[-1]} agree" if agreeing[1:] else f"{git} only"
        agreement += "" if row else "; no data.db row"
    if events is None:
        agreement += "; no log to compare"
    elif slot is None:
        agreement += "; its event is not in the log"
        text = f"Checkpoint {ref.commit[:7]} names the event {ref.event_id}, which the log does not hold."
        why = "A rewind removes events and leaves their checkpoints, and some kinds of event are never logged."
        fact = fact or contradiction(ref.session_id, "checkpoint without its event", text, origins, why)
    written = row.time if row and row.time else ref.time
    return Joined(structs.replace(ref, origins=origins, agreement=agreement), slot, written, fact)
