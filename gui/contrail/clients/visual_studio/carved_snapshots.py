"""Deleted edit snapshots in a disk image.

`state.mpack` is known by its content. A copy of an edited file is only that file's text, so it needs a deleted entry.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from uuid import UUID

from msgspec.structs import replace

from contrail.clients.shared.carved import UNCONFIRMED, CarvedMarks
from contrail.clients.shared.carved_files.candidates import Candidate
from contrail.clients.shared.carved_files.formats import Checked, Extent
from contrail.clients.shared.documents import looks_like_text, pieces
from contrail.clients.shared.reader import Record
from contrail.clients.visual_studio.folders import snapshot_session
from contrail.clients.visual_studio.shapes import first_text
from contrail.clients.visual_studio.snapshots import STATE, Snapshots, facts_of, session_info
from contrail.clients.visual_studio.stores import CARVED_SNAPSHOTS
from contrail.evidence.files import EvidenceFile
from contrail.formats.message_pack import leading_values
from contrail.model.records import Fact, Text
from contrail.model.values import as_dict

_BY_ENTRY = "only a deleted entry ties these bytes to the copy, and its clusters may have been another file's since"


def check(candidate: Candidate) -> Checked | None:
    folder, _, name = (candidate.path or STATE).rpartition("/")
    if name.lower() == STATE:
        state, length = next(leading_values(candidate.read, 0), (None, 0))
        with suppress(ValueError):
            chat = UUID(first_text(as_dict(state).get("SessionId")) or "")
            if isinstance(as_dict(state).get("CorrelationStates"), list):
                return Checked(length, STATE, f"CopilotSnapshots/{chat.bytes_le.hex()}", frozenset({str(chat)}))
        return None
    named = snapshot_session(f"{folder[folder.lower().rfind('/.vs/') + len('/.vs/') :]}/")
    if not named or not looks_like_text(head := candidate.read(0, 4096)):
        return None
    length = candidate.size if b"\0" in head else candidate.text_length()
    extent = Extent.WHOLE if candidate.whole and length == candidate.size else Extent.START
    return Checked(length, name, sessions=frozenset({named}), extent=extent) if length else None


def read_snapshots(carved: list[tuple[EvidenceFile, Extent]], live: list[EvidenceFile]) -> Iterator[Record]:
    """Gives what the live files do not give by themselves. A copy that is cut is searched, and never compared."""
    yield CarvedMarks(carved[0][0], CARVED_SNAPSHOTS.name, shows_deletion=False)
    chat = snapshot_session(carved[0][0].name)
    files = [file for file, extent in carved if extent is Extent.WHOLE]
    states = sorted(filter(_is_state, files), key=lambda file: -file.size)
    copies = [file for file in files if not _is_state(file)]
    seen: set[int] = set()
    deque(facts_of(Snapshots(live), seen), 0)
    shown, informed = set[str](), False
    for state in (*states, *filter(_is_state, live)) or (None,):
        snapshots = Snapshots((*copies, *live, *filter(None, [state])))
        if chat and not informed:
            informed = True
            yield replace(session_info(snapshots, chat, carved[0][0]), used=True)
        for fact in facts_of(snapshots, seen):
            yield _with_doubts(replace(fact, session_id=chat), states, copies)
        shown.update(snapshots.copies[name].path for name in snapshots.shown)
    for file in (file for file, _ in carved if file.path not in shown and not _is_state(file)):
        yield from (Text("version of an edited file", text, (origin,), chat) for origin, _, text in pieces(file))


def _is_state(file: EvidenceFile) -> bool:
    return file.name.lower().split("/")[2:] == [STATE]


def _with_doubts(fact: Fact, states: list[EvidenceFile], copies: list[EvidenceFile]) -> Fact:
    cited = {origin.file for origin in fact.origins}
    joined = any(file.path in cited and file.in_image and file.in_image.unconfirmed for file in states)
    doubts = [("Partial", UNCONFIRMED)] * joined + [("Unconfirmed", _BY_ENTRY)] * any(
        one.path in cited for one in copies
    )
    return replace(fact, fields=(*fact.fields, *doubts))
