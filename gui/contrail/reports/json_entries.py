"""The entries of the JSON export. Scripts depend on these keys: add to them, and take none away."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from msgspec.structs import asdict

from contrail.model import labels
from contrail.model.action import Action
from contrail.model.basis import Basis
from contrail.model.origin import Origins, distinct
from contrail.model.session import Deletion, Rename
from contrail.model.times import TimeMeaning, TimeRelation, iso
from contrail.model.transcript import Authorship, Checkpoint, ToolCall
from contrail.query import Contents, DecisionView
from contrail.query.views import (
    FactView,
    FileView,
    HomeView,
    ItemView,
    Mark,
    ProblemView,
    Ref,
    SecretView,
    SessionView,
    SourceView,
    WebView,
)

JsonObject = dict[str, Any]


def _pick(record: object, names: str) -> JsonObject:
    return {name: getattr(record, name) for name in names.split()}


def _dated(time: datetime | None, meaning: TimeMeaning) -> JsonObject:
    entry: JsonObject = {"time": iso(time), "time_meaning": meaning.event}
    if meaning.relation is not TimeRelation.AT:
        entry["time_relation"] = meaning.relation
    if meaning.basis is not Basis.RECORDED and meaning.event:
        entry["time_basis"] = meaning.basis
    return entry


def origins(cited: Origins) -> list[JsonObject]:
    return [
        {
            "source": o.source,
            "file": o.file,
            "offset": o.offset,
            "length": o.length,
            "sha256": o.sha256,
            "where": o.where,
            **({} if o.image_offset is None else {"image_offset": o.image_offset}),
        }
        for o in cited
    ]


def source(view: SourceView) -> JsonObject:
    return {
        **_pick(view, "id path kind synthetic details"),
        "indexed": iso(view.indexed),
        "disks": [_pick(disk, "name state words") for disk in view.disks],
        "homes": list(map(_home, view.homes)),
    }


def _home(home: HomeView) -> JsonObject:
    copy = home.copy and {
        **_pick(home.copy, "name number"),
        "latest": f"{home.copy.latest.source}.{home.copy.latest.id}",
    }
    return {**_pick(home, "id path user host system label clients"), "copy": copy}


def session(view: SessionView) -> JsonObject:
    record = view.session
    return {
        "id": record.id,
        "home": view.home.id,
        "user": view.home.user,
        **_pick(record, "client state"),
        "state_basis": record.verdict.basis,
        "only_missing": record.verdict.only_missing,
        "counts_inherited": record.counted_from < record.inherited,
        "reason": labels.state_reason(record.verdict),
        **_pick(record, "title earlier_titles forked_from"),
        **_pick(record, "version project general_chat cwd branch model archived synced"),
        "started": iso(record.started),
        "ended": iso(record.ended),
        "deleted": _deletion(record.deleted) if record.deleted else None,
        "renames": [_rename(rename) for rename in record.renames],
        "survival": [_pick(store, "store held detail recovered_only") for store in record.survival],
        "origins": origins(record.origins),
    }


def _rename(rename: Rename) -> JsonObject:
    bounds = {"earliest": iso(rename.earliest), "latest": iso(rename.latest)}
    return {**_pick(rename, "before after by"), **bounds, "origins": origins(rename.origins)}


def _deletion(deletion: Deletion) -> JsonObject:
    return {
        "earliest": iso(deletion.earliest),
        "latest": iso(deletion.latest),
        "basis": labels.deletion_basis(deletion),
        "origins": origins(deletion.origins),
    }


def item(view: ItemView) -> JsonObject:
    """There are millions of these, so the keys that format 1 does not require are written only when set."""
    record = view.item
    entry: JsonObject = {
        "kind": record.kind,
        **_dated(record.time, record.time_meaning),
        "text": record.text,
        "status": record.status,
        "origins": origins(record.origins),
    }
    for key, value in (
        ("number", view.number),
        ("label", record.label),
        ("role", record.role),
        ("removal", record.removal and asdict(record.removal)),
        ("rebuilt_from", record.provenance and asdict(record.provenance)),
        ("caveat", (record.removal or record.provenance) and record.note),
        ("event_id", record.event_id),
        ("model", record.model),
        ("agent", record.agent),
        ("note", labels.item_note(record)),
        ("time_is_bound", record.time_is_bound),
        ("removed", record.removed),
        ("sent", record.sent),
        ("partial", record.partial),
        ("inherited", record.inherited),
    ):
        if value:
            entry[key] = value
    if record.author:
        entry |= _author("author", record.author)
    if record.attachments:
        entry["attachments"] = [_pick(each, "name kind path mime_type size text") for each in record.attachments]
    if record.call:
        entry |= _call(record.call, view.action)
    if view.copy:
        entry |= other_copy(view.copy)
    if view.versions:
        entry["versions"] = list(map(item, view.versions))
    return entry


def other_copy(home: HomeView | None) -> JsonObject:
    return {"from_copy": {"home": home.id, "name": home.copy_name}} if home else {}


def decision(view: DecisionView, contents: Contents) -> JsonObject:
    return {
        "homes": [contents.home(ref.source, ref.id).id for ref in view.homes],
        **_pick(view, "same reason"),
        "decided": iso(view.decided),
        "text": view.words(),
    }


def _author(key: str, by: Authorship) -> JsonObject:
    more = {f"{key}_{name}": value for name, value in _pick(by, "name grounds").items() if value}
    return {key: by.author, f"{key}_basis": by.basis, **more}


def _call(call: ToolCall, action: Action | None) -> JsonObject:
    entry = {
        "tool_call_id": call.id,
        **_pick(call, "tool arguments output exit_code outcome outcome_basis decided_by decided_by_basis"),
        **({"decision": labels.decision(call)} if call.decision else {}),
        **{key: value for key, value in _pick(call, "refusal diff mcp_server by_user seconds").items() if value},
        **({"approved": True} if call.approved else {}),
        **{key: value for key, value in _pick(call, "rule advice stopped sandbox sandbox_reason").items() if value},
        **(_author("caller", call.caller) if call.caller else {}),
    }
    if proposal := call.proposal:
        entry["proposal"] = _pick(proposal, "text arguments") | _author("changed_by", proposal.changed_by)
    if action:
        entry["action"] = {
            **_pick(action, "kind paths"),
            "flags": [_pick(flag, "name reason") for flag in action.flags],
        }
    return entry


def checkpoint(point: Checkpoint) -> JsonObject:
    changed = [
        {**_pick(change, "path change text diff added removed note"), "origins": origins(change.origins)}
        for change in point.changed or ()
    ]
    return {
        **_pick(point, "seq commit event_id repository agreement"),
        **_dated(point.time, point.time_meaning),
        "changed": None if point.changed is None else changed,
        "origins": origins(point.origins),
    }


def fact(view: FactView) -> JsonObject:
    return {
        "home": view.home.id,
        **_pick(view.fact, "session_id topic kind text fields path status"),
        **_pick(view.fact, "role store explanation sent_in"),
        **_dated(view.fact.time, view.fact.time_meaning),
        "origins": origins(view.fact.origins),
    }


def secret(view: SecretView, session_ids: Mapping[Ref, str], *, masked: bool) -> JsonObject:
    occurrences = [
        {
            "home": occurrence.home.id,
            "session_id": session_ids.get(occurrence.session) if occurrence.session else None,
            "place": occurrence.place.name,
            **_pick(occurrence, "status sent_to_model outlived_deletion"),
            **_pick(occurrence.beside, "variable account host"),
            "role": occurrence.place.role,
            **_dated(occurrence.time, occurrence.time_meaning),
            "time_meaning": labels.time_meaning(occurrence.time_meaning),
            "origins": origins(occurrence.origins),
        }
        for occurrence in view.places
    ]
    return {
        **_pick(view, "kind label" if masked else "kind label value"),
        **_pick(view, "confidence rule advice identifier ordinary introduced_by introducer introducer_basis"),
        **_pick(view, "sent_to_model outlived_deletion"),
        "origins": origins(distinct(origin for occurrence in view.occurrences for origin in occurrence.origins)),
        "journey": occurrences,
    }


def web(view: WebView) -> JsonObject:
    return {
        "home": view.home.id,
        **_pick(view.entry, "store origin key value status draft note sent_in"),
        **_dated(view.entry.time, view.entry.time_meaning),
        "origins": origins(view.entry.origins),
    }


def mark(view: Mark, contents: Contents) -> JsonObject:
    within = contents.session_of(view.ref) if view.ref else None
    return {
        **_pick(view, "title excerpt tags"),
        "note": contents.mask(view.note),
        "reviewer": view.reviewer or None,
        "session_id": within.session.id if within else None,
        "attached": view.ref is not None,
        "edited": iso(view.changed),
        "origins": origins(view.origins),
    }


def problem(view: ProblemView) -> JsonObject:
    return {
        **_pick(view.problem, "kind message advice"),
        **_pick(view.problem.origin, "source file offset length where"),
        **({"also_in": origins(view.origins[1:])} if view.repeats else {}),
    }


def file(view: FileView) -> JsonObject:
    return {
        "source": view.ref.source,
        **_pick(view, "path size sha256 original_path read_by"),
        "modified": iso(view.modified),
        "created": iso(view.created),
    }
