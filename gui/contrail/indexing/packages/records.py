"""Turns the entries of an export into the records that they were written from."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Raw

from contrail.analysis.action_rules import action_rules
from contrail.clients import registry
from contrail.evidence.files import EvidenceFile
from contrail.index.schema import ExportedSecret, FoundSecret, Occurrence, StoredFile
from contrail.indexing.packages import entries
from contrail.model import labels
from contrail.model.action import Action, Flag
from contrail.model.basis import Basis
from contrail.model.origin import ContrailError, Origin, Origins, Problem, ProblemKind
from contrail.model.package import DATA
from contrail.model.records import Fact, Topic, WebEntry
from contrail.model.roles import Place, Role
from contrail.model.secrets import Beside, Introduction
from contrail.model.session import Deletion, Rename, Session, State, StateReason, StateVerdict, Survival
from contrail.model.text import one_line, show_size
from contrail.model.times import TimeMeaning, parse_time
from contrail.model.transcript import (
    Attachment,
    Authorship,
    Change,
    Checkpoint,
    Item,
    ItemKind,
    Proposal,
    Provenance,
    Removal,
    ToolCall,
)
from contrail.model.values import flatten, sanitise
from contrail.secrets import Match

T = TypeVar("T")
E = TypeVar("E", bound=StrEnum)
MAX_ENTRY = 256 * 10**6
MAX_DAMAGED = 1000
_INFERRED = "inferred: "


class Converter:
    """An export of several sources becomes one, in which each is a folder."""

    def __init__(self, path: Path, source: int, sources: Sequence[entries.SourceEntry]) -> None:
        self._path, self.source, self._several = path, source, len(sources) > 1
        self.problems: list[Problem] = []
        self._concerns = {rule.name: rule.concern for rule in action_rules().all}
        self._parts = {client.name: client.versioned_part for client in registry.CLIENTS}
        specs = (store for client in registry.CLIENTS for store in (*client.stores, *client.other_stores))
        self._stores = {str(store.name): store.description for store in specs}

    def each(self, listed: Iterable[Raw], kind: type[T], key: str) -> Iterator[T]:
        """The entries of a list. One that cannot be read is reported, and the rest are still read."""
        for number, raw in enumerate(listed, 1):
            try:
                if len(raw) > MAX_ENTRY and kind is not entries.SessionEntry:
                    raise ValueError(f"it is larger than the limit of {show_size(MAX_ENTRY)}")
                entry = msgspec.json.decode(raw, type=kind)
            except (ValueError, RecursionError) as error:
                self.damage(f"entry {number:,} of {key}", one_line(str(error)))
            else:
                yield entry

    def damage(self, where: str, cause: str) -> None:
        if len(self.problems) == MAX_DAMAGED:
            raise ContrailError(
                f"{self._path} cannot be opened: over {MAX_DAMAGED:,} entries are damaged, as is {where}: {cause}."
            )
        origin = Origin(self.source, DATA, None, None, None, where)
        self.problems.append(Problem(ProblemKind.DAMAGE, origin, f"An entry of the export is not shown: {cause}."))

    def path(self, source: int, below: str) -> str:
        return f"source-{source}/{below}" if self._several else below

    def origin(self, one: entries.OriginEntry) -> Origin:
        path = self.path(one.source, one.file)
        return Origin(self.source, path, one.offset, one.length, one.sha256, one.where, one.image_offset)

    def origins(self, cited: Iterable[entries.OriginEntry]) -> Origins:
        return tuple(map(self.origin, cited))

    def session(self, entry: entries.SessionEntry) -> Session:
        """Without its counts."""
        gone = entry.deleted or (entries.DeletionEntry() if entry.state is State.DELETED else None)
        logged = gone is not None and gone.latest is not None and gone.earliest == gone.latest
        basis = entry.state_basis or (Basis.RECORDED if logged or entry.state is State.PRESENT else Basis.UNKNOWN)
        found = entry.state is State.DELETED and not entry.only_missing
        deletion = gone and Deletion(
            parse_time(gone.earliest), parse_time(gone.latest), basis, self.origins(gone.origins), stated=gone.basis
        )
        return Session(
            entry.id,
            StateVerdict(
                entry.state, basis, StateReason.FOUND_AS_EXPORTED if found else StateReason.AS_EXPORTED, entry.reason
            ),
            self.origins(entry.origins),
            **_same(entry, "title earlier_titles forked_from client version project general_chat cwd branch"),
            **_same(entry, "model archived synced"),
            versioned_part=self._parts.get(entry.client or "", ""),
            started=parse_time(entry.started),
            ended=parse_time(entry.ended),
            deleted=deletion or None,
            renames=tuple(map(self._rename, entry.renames)),
            survival=tuple(
                Survival(one.store, self._stores.get(one.store, ""), one.held, one.detail, one.recovered_only)
                for one in entry.survival
            ),
        )

    def item(self, entry: entries.ItemEntry) -> Item:
        kind = known(ItemKind, entry.kind) or ItemKind.UNKNOWN
        if kind is ItemKind.CHECKPOINT or (kind is ItemKind.TOOL_CALL and entry.tool is None):
            kind = ItemKind.UNKNOWN
        removal = entry.removal and Removal(**_same(entry.removal, "basis cause grounds"))
        rebuilt = entry.rebuilt_from and Provenance(**msgspec.structs.asdict(entry.rebuilt_from))
        meaning = _meaning(entry)
        return Item(
            kind,
            parse_time(entry.time),
            entry.text,
            self.origins(entry.origins),
            entry.label,
            event_id=entry.event_id,
            model=entry.model,
            agent=entry.agent,
            call=self._call(entry) if kind is ItemKind.TOOL_CALL else None,
            attachments=tuple(Attachment(**msgspec.structs.asdict(one)) for one in entry.attachments),
            status=entry.status,
            time_meaning=meaning.as_upper_bound() if entry.time_is_bound else meaning,
            role=known(Role, entry.role),
            author=_author(entry, "author"),
            removal=removal or (Removal(Basis.UNKNOWN) if entry.removed else None),
            provenance=rebuilt or None,
            partial=entry.partial,
            inherited=entry.inherited,
            note=_with_copy(entry.from_copy, entry.caveat if removal or rebuilt else entry.note),
            sent=entry.sent,
        )

    def version(self, entry: entries.ItemEntry) -> Item:
        """Another copy's words for the item before. As a notice, they are not counted again."""
        item = self.item(entry)
        call = item.call
        texts = (item.text, item.sent, *((flatten(call.arguments), call.output, call.diff) if call else ()))
        return Item(
            ItemKind.NOTICE,
            item.time,
            "\n".join(filter(None, texts)),
            item.origins,
            f"Other words for this {item.kind.replace('_', ' ')}",
            status=item.status,
            time_meaning=item.time_meaning,
            note=item.note,
        )

    def checkpoint(self, entry: entries.CheckpointEntry, session_id: str) -> Item:
        changes = tuple(
            Change(**_same(one, "path change text diff added removed note"), origins=self.origins(one.origins))
            for one in entry.changed or ()
        )
        point = Checkpoint(
            session_id,
            **_same(entry, "seq commit event_id repository"),
            agreement=_with_copy(entry.from_copy, entry.agreement),
            **self._dated(entry),
            changed=None if entry.changed is None else changes,
        )
        label = "Checkpoint" if entry.seq is None else f"Checkpoint {entry.seq}"
        paths = "\n".join(change.path for change in changes)
        return Item(ItemKind.CHECKPOINT, text=paths, label=label, checkpoint=point, **self._dated(entry))

    def fact(self, entry: entries.FactEntry, *, remnant: bool) -> Fact:
        return Fact(
            known(Topic, entry.topic) or Topic.SESSION,
            **_same(entry, "kind text session_id fields status path store explanation sent_in"),
            **self._dated(entry),
            role=known(Role, entry.role) or Role.OTHER,
            remnant=remnant,
        )

    def web(self, entry: entries.WebStorageEntry, order: int) -> WebEntry:
        own = _same(entry, "store origin key value status draft note sent_in")
        return WebEntry(**own, **self._dated(entry), order=order)

    def secret(self, entry: entries.SecretEntry, *, false_alarm: bool) -> FoundSecret:
        """Without its occurrences. Where the value is masked, a hash that no text holds stands for it."""
        value = entry.value or hashlib.sha256(f"{self.source} {entry.label}".encode()).hexdigest()
        match = Match(value, entry.kind, entry.confidence, entry.rule, entry.advice, entry.identifier)
        first = Introduction(entry.introducer, entry.introducer_basis)
        exported = ExportedSecret(one_line(entry.label), bool(entry.value), false_alarm, first, entry.introduced_by)
        return FoundSecret(match, b"", entry.ordinary, exported)

    def occurrence(self, entry: entries.CopyEntry, home: int, session: int) -> Occurrence:
        lead = labels.time_meaning(TimeMeaning("", entry.time_relation))
        entry.time_meaning = entry.time_meaning.removeprefix(lead)
        return Occurrence(
            Place(known(Role, entry.role) or Role.OTHER, entry.place),
            **_same(entry, "status sent_to_model outlived_deletion"),
            **self._dated(entry),
            home=home,
            session=session,
            beside=Beside(entry.variable, entry.account, entry.host),
        )

    def problem(self, entry: entries.ProblemEntry) -> Problem:
        others = ", ".join(origin.file for origin in self.origins(entry.also_in))
        advice = " ".join(filter(None, (entry.advice, others and f"Another copy of the home has the same: {others}")))
        return Problem(entry.kind, self.origin(entry), entry.message, advice)

    def file(self, entry: entries.FileEntry, home: int) -> StoredFile:
        """It has no location, since its bytes are not in the package."""
        file = EvidenceFile(
            self.source,
            self.path(entry.source, entry.path),
            area="",
            name=entry.path.rpartition("/")[2],
            location="",
            size=entry.size,
            modified=parse_time(entry.modified),
            original_path=entry.original_path,
            created=parse_time(entry.created),
        )
        return StoredFile(file, entry.sha256, entry.read_by, is_database=False, home=home)

    def _dated(self, entry: entries.DatedEntry) -> dict[str, Any]:
        return {"time": parse_time(entry.time), "time_meaning": _meaning(entry), "origins": self.origins(entry.origins)}

    def _rename(self, one: entries.RenameEntry) -> Rename:
        bounds = parse_time(one.earliest), parse_time(one.latest)
        return Rename(one.before, one.after, one.by, *bounds, self.origins(one.origins))

    def _call(self, entry: entries.ItemEntry) -> ToolCall:
        said_inferred = entry.decision.startswith(_INFERRED)  # The first release says so only there.
        basis = entry.decided_by_basis or (Basis.INFERRED if said_inferred else Basis.UNKNOWN)
        proposal, action = None, None
        if asked := entry.proposal:
            changed_by = _author(asked, "changed_by")
            assert changed_by
            proposal = Proposal(sanitise(asked.arguments), asked.text, changed_by)
        if did := entry.action:
            flags = tuple(Flag(flag.name, flag.reason, self._concerns.get(flag.name)) for flag in did.flags)
            action = Action(did.kind, "", did.paths, flags)
        return ToolCall(
            entry.tool_call_id,
            entry.tool or "",
            sanitise(entry.arguments),
            **_same(entry, "outcome outcome_basis output exit_code decided_by refusal diff mcp_server by_user"),
            **_same(entry, "seconds rule advice stopped approved sandbox sandbox_reason"),
            kind=action.kind if action else None,
            decided_by_basis=basis,
            decision=entry.decision.removeprefix(_INFERRED) if basis is Basis.INFERRED else entry.decision,
            proposal=proposal,
            caller=_author(entry, "caller"),
            exported=action,
        )


def known(kind: type[E], value: str | None) -> E | None:
    """A later version may write values that this one does not know."""
    return _members(kind).get(value)


@cache
def _members(kind: type[E]) -> dict[str | None, E]:
    return {member.value: member for member in kind}


def _same(entry: object, names: str) -> dict[str, Any]:
    return {name: getattr(entry, name) for name in names.split()}


def _with_copy(copy: entries.HomeCopyEntry | None, note: str) -> str:
    return "; ".join(filter(None, (labels.only_in_copy(copy.name) if copy else "", note)))


def _meaning(entry: entries.DatedEntry) -> TimeMeaning:
    return TimeMeaning(
        entry.time_meaning, entry.time_relation, entry.time_basis if entry.time_meaning else Basis.UNKNOWN
    )


def _author(entry: object, key: str) -> Authorship | None:
    author, basis, name, grounds = (getattr(entry, key + end) for end in ("", "_basis", "_name", "_grounds"))
    return Authorship(author, basis or Basis.UNKNOWN, name, grounds) if author or basis else None
