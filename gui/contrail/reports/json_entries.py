"""The entries of the JSON export. Scripts depend on these keys: add to them, and take none away."""

from collections.abc import Mapping
from typing import Any

from contrail.case import Contents
from contrail.case.views import (
    FactView,
    FileView,
    ItemView,
    Mark,
    ProblemView,
    Ref,
    SecretView,
    SessionView,
    SourceView,
    WebView,
)
from contrail.model.action import Action
from contrail.model.origin import Origins, distinct
from contrail.model.session import Deletion
from contrail.model.times import iso
from contrail.model.transcript import Checkpoint, ToolCall

Entry = dict[str, Any]


def _pick(record: object, names: str) -> Entry:
    return {name: getattr(record, name) for name in names.split()}


def origins(cited: Origins) -> list[Entry]:
    return [
        {
            "source": o.source,
            "file": o.file,
            "offset": o.offset,
            "length": o.length,
            "sha256": o.sha256,
            "where": o.where,
        }
        for o in cited
    ]


def source(view: SourceView) -> Entry:
    return {
        **_pick(view, "id path kind synthetic details"),
        "indexed": iso(view.indexed),
        "homes": [_pick(home, "id path user host system clients") for home in view.homes],
    }


def session(view: SessionView) -> Entry:
    record = view.session
    return {
        "id": record.id,
        "home": view.home.id,
        "user": view.home.user,
        **_pick(record, "client state reason title earlier_titles forked_from"),
        **_pick(record, "version project general_chat cwd branch model archived synced"),
        "started": iso(record.started),
        "ended": iso(record.ended),
        "deleted": _deletion(record.deleted) if record.deleted else None,
        "survival": [_pick(store, "store held detail") for store in record.survival],
        "origins": origins(record.origins),
    }


def _deletion(deletion: Deletion) -> Entry:
    return {
        "earliest": iso(deletion.earliest),
        "latest": iso(deletion.latest),
        "basis": deletion.basis,
        "origins": origins(deletion.origins),
    }


def item(view: ItemView) -> Entry:
    """There are millions of these, so the keys that format 1 does not require are written only when set."""
    record = view.item
    entry: Entry = {
        "kind": record.kind,
        "time": iso(record.time),
        "time_meaning": record.time_meaning,
        "text": record.text,
        "status": record.status,
        "origins": origins(record.origins),
    }
    for key, value in (
        ("number", view.number),
        ("label", record.label),
        ("event_id", record.event_id),
        ("model", record.model),
        ("agent", record.agent),
        ("note", record.note),
        ("time_is_bound", record.time_is_bound),
        ("removed", record.removed),
        ("partial", record.partial),
        ("inherited", record.inherited),
    ):
        if value:
            entry[key] = value
    if record.attachments:
        entry["attachments"] = [_pick(each, "name kind path mime_type size text") for each in record.attachments]
    if record.call:
        entry |= _call(record.call, view.action)
    return entry


def _call(call: ToolCall, action: Action | None) -> Entry:
    entry = {
        "tool_call_id": call.id,
        **_pick(call, "tool arguments output exit_code outcome decided_by"),
        **{
            key: value
            for key, value in _pick(call, "decision refusal diff mcp_server by_user seconds").items()
            if value
        },
    }
    if action:
        entry["action"] = {
            **_pick(action, "kind paths"),
            "flags": [_pick(flag, "name reason") for flag in action.flags],
        }
    return entry


def checkpoint(point: Checkpoint) -> Entry:
    changed = [
        {**_pick(change, "path change text diff added removed note"), "origins": origins(change.origins)}
        for change in point.changed or ()
    ]
    return {
        **_pick(point, "seq commit event_id repository agreement time_meaning"),
        "time": iso(point.time),
        "changed": None if point.changed is None else changed,
        "origins": origins(point.origins),
    }


def fact(view: FactView) -> Entry:
    return {
        "home": view.home.id,
        **_pick(view.fact, "session_id topic kind text fields path status time_meaning"),
        "time": iso(view.fact.time),
        "origins": origins(view.fact.origins),
    }


def secret(view: SecretView, session_ids: Mapping[Ref, str], *, masked: bool) -> Entry:
    journey = [
        {
            "home": stop.home.id,
            "session_id": session_ids.get(stop.session) if stop.session else None,
            **_pick(stop, "place status sent_to_model outlived_deletion time_meaning"),
            "time": iso(stop.time),
            "origins": origins(stop.origins),
        }
        for stop in view.journey
    ]
    return {
        **_pick(view, "kind label" if masked else "kind label value"),
        **_pick(view, "confidence rule advice introduced_by sent_to_model outlived_deletion"),
        "origins": origins(distinct(origin for stop in view.journey for origin in stop.origins)),
        "journey": journey,
    }


def web(view: WebView) -> Entry:
    return {
        "home": view.home.id,
        **_pick(view.entry, "store origin key value status draft note time_meaning"),
        "time": iso(view.entry.time),
        "origins": origins(view.entry.origins),
    }


def mark(view: Mark, contents: Contents) -> Entry:
    return {
        **_pick(view, "title excerpt tags"),
        "note": contents.mask(view.note),
        "attached": view.ref is not None,
        "edited": iso(view.changed),
        "origins": origins(view.origins),
    }


def problem(view: ProblemView) -> Entry:
    return {
        **_pick(view.problem, "kind message advice"),
        **_pick(view.problem.origin, "source file offset length where"),
    }


def file(view: FileView) -> Entry:
    return {
        "source": view.ref.source,
        **_pick(view, "path size sha256 original_path read_by"),
        "modified": iso(view.modified),
        "created": iso(view.created),
    }
