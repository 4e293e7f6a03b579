"""Links carved events into chains, finds whose each is, and lays each session's out as a log."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from msgspec import Struct, field

from contrail.clients.shared.carved_log.lines import (
    CARVER,
    MARK,
    Candidate,
    CarvedLines,
    DiskLine,
    EventCopy,
    carve_lines,
    fork_in,
    id_of,
)
from contrail.clients.shared.events import COUNTERS
from contrail.evidence.carving import CarvedFile, Carver, DiskSpace, Range, any_of
from contrail.evidence.files import EvidenceFile
from contrail.model.values import UUID

EVENTS, TRANSCRIPTS, UNNAMED = "events", "vscode-transcripts", "unnamed"
"""The folders of carved logs."""
PIECES = ".pieces"
"""The ending of the file that has a log's further copies of events, and its broken lines."""
_MAX_COPIES = 8
_LIVE_LOG = re.compile(rf"(?i)(?:session-state|transcripts)/({UUID})(?:/events)?\.jsonl")
_FORK_NOTICE = re.compile(rb'^\{"type":"session\.info".{0,240}"message":"(Forked from.{0,4000})')
_FORK_START = "session.start"


class _Node(Struct, eq=False, gc=False):
    """One event, of which there may be only a piece, or only its id."""

    time: str = ""
    up: "_Node | None" = None
    copies: list[EventCopy] = field(default_factory=list)
    """The best first."""
    broken: Range | None = None
    sessions: set[str] = field(default_factory=set)
    """Those whose logs had it."""
    writers: frozenset[str] = frozenset()
    """The session that wrote it, and so what follows it, where that is known."""
    order: tuple[str, int] = ("", 0)
    root: "_Node | None" = None


def rebuild(space: DiskSpace, files: Sequence[EvidenceFile]) -> Iterator[CarvedFile]:
    nodes = _linked(carve_lines(space), space)
    if not any(node.copies or node.broken for node in nodes.values()):
        return
    in_editor = _mark_live(nodes, files)
    ordered = _in_order(nodes.values())
    _name(ordered)
    sessions, unnamed = defaultdict(list), defaultdict(list)
    for node in ordered:
        for session_id in node.sessions:
            sessions[session_id].append(node)
        if not node.sessions:
            unnamed[node.root].append(node)
    for session_id, chain in sorted(sessions.items()):
        editor = session_id in in_editor or any(copy.in_editor for node in chain for copy in node.copies)
        yield from _files(space, f"{TRANSCRIPTS if editor else EVENTS}/{session_id}", chain, session_id)
    for chain in unnamed.values():
        said = [copy.pieces[0] for node in chain for copy in node.copies[:1] if copy.type not in COUNTERS]
        said += [node.broken for node in chain if node.broken and not node.time]
        if said:
            yield from _files(space, f"{UNNAMED}/{min(said)[0]}", chain, None)


def _linked(found: CarvedLines, space: DiskSpace) -> dict[str, _Node]:
    nodes: defaultdict[str, _Node] = defaultdict(_Node)
    heads: set[DiskLine] = set()
    for event_id, candidates in found.candidates.items():
        chosen, node = _chosen(candidates), nodes[event_id]
        node.copies, node.time = [one.event for one in chosen], chosen[0].event.time
        heads.update(one.head for one in candidates)
    parents = {event_id: node.copies[0].parent for event_id, node in nodes.items()}
    for line in found.lines:
        if line.id and not (node := nodes[line.id]).copies and line.time:
            borders = space.boundaries(line.start, line.end)
            node.time, node.broken = line.time, (borders[-1] if borders else line.start, line.end)
            parents[line.id] = line.parent
        if line.is_head and line not in heads and line.ours:
            end = next(iter(space.boundaries(line.start + 1, line.end)), line.end)
            nodes[f"at {line.start}"].broken = line.start, end
            parents[f"at {line.start}"] = line.before.id if line.before else None
    neighbours = {
        one.event.id: one.head.before.id for some in found.candidates.values() for one in some if one.head.before
    }
    for event_id, parent in parents.items():
        if not parent or parent not in nodes or not (nodes[parent].copies or nodes[parent].broken):
            parent = neighbours.get(event_id) or parent  # A compaction breaks the chain.
        if parent:
            nodes[event_id].up = nodes[parent]
    _drop_known_heads(nodes, space)
    return nodes


def _chosen(candidates: list[Candidate]) -> list[Candidate]:
    """The copies of one event that are taken for true, the best first.

    A fork's copy of a line is divided at other places than its parent's, so a half of each can join. Such a mixture
    is unlike every other, and the true line is what two joins agree on.
    """
    places: defaultdict[bytes, set[tuple[int, ...]]] = defaultdict(set)
    for one in candidates:
        places[one.event.digest].add(one.event.borders)

    def merit(one: Candidate) -> tuple[bool, int, bool, bool, int]:
        event = one.event
        size = sum(end - start for start, end in event.pieces)
        return not event.borders, len(places[event.digest]), not event.unconfirmed, one.head is one.tail, size

    ranked = sorted(candidates, key=merit, reverse=True)
    best = ranked[0].event
    if len(places[best.digest]) > 1:
        best.unconfirmed = ()
    elif (
        len(places) > 1 and merit(ranked[0])[:3] == merit(next(c for c in ranked if c.event.digest != best.digest))[:3]
    ):
        best.unconfirmed = best.borders
    chosen: list[Candidate] = []
    for one in ranked:
        same = one.event.digest == best.digest or (one.event.type == _FORK_START and not one.event.borders)
        if (
            same
            and len(chosen) < _MAX_COPIES
            and all(one.head is not c.head and one.tail is not c.tail for c in chosen)
        ):
            chosen.append(one)
    return chosen


def _drop_known_heads(nodes: dict[str, _Node], space: DiskSpace) -> None:
    """Of a line's start, one copy is enough, and none is needed beside the whole line."""
    heads = {key: node for key, node in nodes.items() if node.broken and not node.time and node.up}
    wanted = {node.up for node in heads.values()}
    starts: defaultdict[_Node | None, list[bytes]] = defaultdict(list)
    for node in nodes.values():
        if node.up in wanted and node.copies:
            starts[node.up].append(b"".join(space.read(*piece) for piece in node.copies[0].pieces))
    for key, node in sorted(heads.items(), key=lambda pair: (span := pair[1].broken or (0, 0))[0] - span[1]):
        text = space.read(*node.broken or (0, 0))
        if any(known.startswith(text) for known in starts[node.up][:64]):
            del nodes[key]
        else:
            starts[node.up].append(text)


def _mark_live(nodes: dict[str, _Node], files: Sequence[EvidenceFile]) -> set[str]:
    """Note which events the live logs have, and give the sessions whose logs are VS Code's."""
    in_editor = set()
    for file in files:
        if not (log := _LIVE_LOG.search(file.name)):
            continue
        if "transcripts/" in log[0].lower():
            in_editor.add(log[1])
        held: list[_Node] = []
        with suppress(OSError), file.open() as stream:
            for line in stream:
                if (notice := _FORK_NOTICE.match(line)) and (
                    parent := fork_in(notice[1].decode(errors="replace").partition('"}')[0])[0]
                ):
                    _written_by(held, parent)
                if node := nodes.get(id_of(line) or ""):
                    node.sessions.add(log[1])
                    held.append(node)
        _written_by(held, log[1])
    return in_editor


def _written_by(nodes: list[_Node], session_id: str) -> None:
    while nodes:
        node = nodes.pop()
        node.writers = frozenset({session_id})
        node.sessions.add(session_id)


def _in_order(nodes: Iterable[_Node]) -> list[_Node]:
    """By time, with none before its parent. A fork's first event is dated later than those that it copied."""
    every = list(nodes)
    children = defaultdict(list)
    for node in every:
        children[node.up].append(node)
    for start in (*children[None], *every):
        if start.root:
            continue
        start.up, start.root = None, start  # Only a loop of ids has a parent here.
        is_first = bool(start.copies) and start.copies[0].type == _FORK_START
        start.order = (
            "" if is_first else start.time or min((one.time for one in children[start] if one.time), default=""),
            0,
        )
        pending = [start]
        while pending:
            parent = pending.pop()
            for child in children.get(parent, ()):
                if not child.root:
                    child.root, child.order = start, (max(child.time, parent.order[0]), parent.order[1] + 1)
                    pending.append(child)
    return sorted(every, key=lambda node: node.order)


def _name(ordered: list[_Node]) -> None:
    """An event is in the log of every session that a later one on its chain names, or else in its writer's."""
    for node in ordered:
        if node.up and node.copies and (parent := node.copies[0].forked_from):
            node.up.writers = frozenset({parent})
            node.up.sessions.add(parent)
    settled: set[_Node] = set()
    """Those since which no fork can have begun unseen."""
    for node in ordered:
        event = node.copies[0] if node.copies else None
        named = frozenset(copy.session for copy in node.copies if copy.session)
        forks = event is None or bool(event.forked_from)
        if node.up in settled and not forks and node.up and named != node.up.writers:
            named = frozenset()
        node.sessions |= named
        inherited = node.up.writers if node.up and not (event and event.forked_from) else frozenset()
        if (event and event.type != _FORK_START and (named or node.writers)) or (node.up in settled and not forks):
            settled.add(node)
        node.writers = node.writers or named or inherited
    for node in reversed(ordered):
        if node.up:
            node.up.sessions |= node.sessions
    for node in ordered:
        if not node.sessions:
            own_chain = node.up.sessions if node.up and not (node.copies and node.copies[0].forked_from) else set()
            node.sessions = set(node.writers or (own_chain if len(own_chain) == 1 else ()))
    _name_by_turn(ordered)


def _name_by_turn(ordered: list[_Node]) -> None:
    """The events of one turn share an id, which reaches across a hole."""
    turns: defaultdict[str, set[frozenset[str]]] = defaultdict(set)
    for node in ordered:
        if node.sessions and node.copies and (turn := node.copies[0].interaction):
            turns[turn].add(frozenset(node.sessions))
    owners: defaultdict[_Node | None, set[frozenset[str]]] = defaultdict(set)
    for node in ordered:
        if not node.sessions and node.copies:
            owners[node.root].update(turns.get(node.copies[0].interaction or "", ()))
    for node in ordered:
        if not node.sessions and len(owners[node.root]) == 1:
            node.sessions = set(*owners[node.root])


def _files(space: DiskSpace, name: str, chain: list[_Node], session_id: str | None) -> Iterator[CarvedFile]:
    sessions = {session_id} if session_id else set()
    log, rest = CarvedFile(f"{name}.jsonl", sessions=sessions), CarvedFile(name + PIECES, sessions=sessions)
    for node in chain:
        copies = [one for one in node.copies if one.type != _FORK_START or session_id in (None, one.session)]
        for number, copy in enumerate(copies):
            (rest if number else log).add_line(space, copy.pieces, () if number else copy.unconfirmed)
            log.folder = rest.folder = log.folder or copy.folder
        if node.broken:
            rest.add_line(space, [node.broken])
    if session_id and not log.pieces:  # Broken lines alone are no transcript.
        rest.name = f"{UNNAMED}/of-{session_id}{PIECES}"
    yield from (file for file in (log, rest) if file.pieces)


EVENT_LOGS = Carver(CARVER, any_of(MARK), rebuild, rf"/(?:events|(?:session-state|transcripts)/{UUID})\.jsonl")
