"""What may have left the machine: the hosts that calls addressed, and the files that the model was given."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import Any

from msgspec import Struct

from contrail.analysis.action_paths import absolute
from contrail.analysis.actions import describe
from contrail.analysis.hosts import Address, host_of_url, sent_files
from contrail.index.schema import KIND_CODES, from_micros
from contrail.model.action import ActionKind
from contrail.model.finding import Namer, Route
from contrail.model.labels import OUTCOMES
from contrail.model.records import Topic
from contrail.model.roles import Role
from contrail.model.text import MASK_OPEN
from contrail.model.tools import is_search
from contrail.model.transcript import Item, ItemKind, Outcome
from contrail.query.contents import Contents, unmasked
from contrail.query.findings.signs import located
from contrail.query.views import EVERY_COPY, WHOLE_CASE, Ref, RefKind, Scope
from contrail.query.withheld.contents import taken_by, withheld_in

NAMERS = {
    Namer.USER: "the user",
    Namer.AGENT: "the agent",
    Namer.CONTENT: "a tool’s output or a file",
    Namer.PROGRAM: "the program, a hook or a skill",
    None: "not known",
}
_WITHOUT_HOST = {
    Route.GIT_REMOTE: "git remote",
    Route.MCP_SERVER: "MCP server",
    Route.BUCKET: "cloud storage",
    Route.VARIABLE: "address in a variable",
}
_MCP_ADDRESS = ("url", "serverUrl")


class OutgoingCall(Struct, frozen=True):
    ref: Ref
    time: datetime | None
    outcome: Outcome
    flagged: bool
    files: tuple[str, ...]
    """Those that the command names as what it sends."""
    secrets: tuple[str, ...]
    """The labels of those in the call's own arguments."""
    named_at: Ref | None
    """The first item of its session that holds the host."""
    named_by: Namer | None
    by_setting: bool
    """The host is the one that the MCP server's configuration has now."""


class Destination(Struct, frozen=True):
    route: Route
    name: str
    calls: tuple[OutgoingCall, ...]
    """Oldest first."""

    @property
    def title(self) -> str:
        if self.route is Route.HOST:
            return self.name
        return " ".join(filter(None, (_WITHOUT_HOST[self.route], self.name, "(host not recorded)")))

    @property
    def period(self) -> tuple[datetime | None, datetime | None]:
        times = [call.time for call in self.calls if call.time]
        return min(times, default=None), max(times, default=None)

    @property
    def outcomes(self) -> Counter[Outcome]:
        return Counter(call.outcome for call in self.calls)

    @property
    def outcome_words(self) -> str:
        return ", ".join(f"{number:,} {OUTCOMES[outcome]}" for outcome, number in self.outcomes.most_common())

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(file for call in self.calls for file in call.files))

    @property
    def secrets(self) -> list[str]:
        return list(dict.fromkeys(label for call in self.calls for label in call.secrets))


class FileGiven(Struct, frozen=True):
    """One time that a file's content went to the model."""

    ref: Ref
    time: datetime | None
    path: str
    attached: bool
    """With a message, rather than as a tool's result."""


def destinations(contents: Contents, scope: Scope = WHOLE_CASE) -> list[Destination]:
    """Hosts first, by name. Refused calls count too."""
    calls: defaultdict[tuple[Route, str], list[OutgoingCall]] = defaultdict(list)
    servers, secrets = _server_hosts(contents), _secrets_by_call(contents)
    for index, where in unmasked(contents).scoped(scope):
        columns = "home, session, position, pointer, time, route, name, flagged, named_at, named_by"
        for home, key, position, pointer, time, route, name, *rest in index.query(
            f"SELECT {columns} FROM destinations WHERE {where}"
        ):
            ref, item = Ref(RefKind.ITEM, index.source, key, position), index.record(pointer)
            assert isinstance(item, Item)
            if taken_by(contents, ref) or item.call is None:
                continue
            flagged, named_at, named_by = rest
            whole = index.item(key, position) if withheld_in(contents) else item
            address = Address(Route(route), located(contents, whole, name) if named_by else contents.mask(name))
            server = servers.get((index.source, home, name)) if address.route is Route.MCP_SERVER else None
            cwd = index.sessions[key].session.cwd
            files = sent_files(item.text) if flagged and item.call.kind is ActionKind.COMMAND else []
            calls[_key(server or address)].append(
                OutgoingCall(
                    ref,
                    None if time is None else from_micros(time),
                    item.call.outcome,
                    flagged=bool(flagged),
                    files=tuple(contents.mask(absolute(file, cwd)) for file in files),
                    secrets=tuple(secrets.get(ref, ())),
                    named_at=ref.item(named_at) if named_by else None,
                    named_by=Namer(named_by) if named_by else None,
                    by_setting=server is not None,
                )
            )
    order = sorted(calls, key=lambda key: (key[0] is not Route.HOST, key))
    return [Destination(*key, tuple(sorted(calls[key], key=_by_time))) for key in order]


def files_given(contents: Contents, scope: Scope = WHOLE_CASE) -> Iterator[FileGiven]:
    """Reads that ran, and attachments. What a command or a search printed of a file is not told apart."""
    prompt = KIND_CODES[ItemKind.PROMPT]
    for index, where in unmasked(contents).scoped(scope):
        sql = f"SELECT session, position, pointer FROM actions WHERE {where} AND kind = 'read' AND outcome = 'ran'"
        for key, position, pointer in index.stream(sql):
            ref, item = Ref(RefKind.ITEM, index.source, key, position), index.record(pointer)
            if (
                isinstance(item, Item)
                and item.call
                and not is_search(item.call.arguments)
                and not taken_by(contents, ref)
            ):
                paths = describe(item.call, index.sessions[key].session.cwd).paths
                yield from (FileGiven(ref, item.time, contents.mask(path), attached=False) for path in paths)
    whole = (
        (view.ref, range(view.session.counted_from, len(contents.outline(view.ref).codes)))
        for view in contents.sessions(scope)
    )
    for session, positions in chain(whole, unmasked(contents).unrepeated(scope).items()):
        index = unmasked(contents)[session.source]
        layout = index.layout(session.id)
        for position in positions:
            if layout.codes[position] == prompt and not taken_by(contents, ref := session.item(position)):
                item = index.record(layout.pointers[position])
                assert isinstance(item, Item)
                names = (one.path or one.name for one in item.attachments if one.path or one.image)
                yield from (FileGiven(ref, item.time, contents.mask(name), attached=True) for name in names)


def _key(address: Address) -> tuple[Route, str]:
    """A mask keeps its capitals."""
    is_plain_host = address.route is Route.HOST and MASK_OPEN not in address.name
    return address.route, address.name.lower() if is_plain_host else address.name


def _by_time(call: OutgoingCall) -> Any:
    return call.time is None, call.time or 0, call.ref


def _server_hosts(contents: Contents) -> dict[tuple[int, int, str], Address]:
    """By source, home and server, for those that are configured with an address on another machine."""
    return {
        (view.ref.source, view.home.ref.id, view.fact.text): address
        for view in contents.facts(EVERY_COPY, topic=Topic.MCP)
        if view.fact.role is Role.MCP_SERVER
        for name, value in view.fact.fields
        if name in _MCP_ADDRESS and (address := host_of_url(value))
    }


def _secrets_by_call(contents: Contents) -> dict[Ref, list[str]]:
    labels = defaultdict(list)
    for secret in unmasked(contents).secrets:
        for source, one in secret.occurrences if not secret.false_alarm else ():
            if one.target and one.place.role is Role.TOOL_CALL:
                labels[Ref(RefKind.ITEM, source, one.session, one.target[1])].append(secret.label)
    return labels
