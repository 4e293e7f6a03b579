"""The JSON export, format 1 (docs/json-export.md). It is streamed, one entry to a line."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, BinaryIO

import msgspec

from contrail import __version__
from contrail.model.finding import Route
from contrail.model.package import FORMAT
from contrail.model.progress import Progress
from contrail.model.times import iso
from contrail.model.transcript import ItemKind
from contrail.model.values import sanitise
from contrail.query import decisions
from contrail.query.views import EVERY_COPY, HomeView, ItemView, Ref, SessionView, Verification
from contrail.reports import json_casework, json_findings
from contrail.reports import json_entries as entries
from contrail.reports.examiner_work import ExaminerWork
from contrail.reports.json_entries import JsonObject
from contrail.reports.selection import Selection

_REPORT_EVERY = 1000
_ENCODER = msgspec.json.Encoder()
_Placed = tuple[Ref, HomeView | None, int]
"""A checkpoint, the other copy that it is from, and its position among what is exported."""


def write_json(
    selection: Selection,
    changes: Verification,
    now: datetime,
    stream: BinaryIO,
    progress: Progress,
    work: ExaminerWork | None = None,
) -> None:
    contents, work = selection.contents, work or ExaminerWork(selection)
    head = {
        "format": FORMAT,
        "generator": f"Contrail {__version__}",
        "exported": iso(now),
        "masked": contents.masked,
        "scope": selection.words,
        "left_out": selection.left_out,
        "case": msgspec.structs.asdict(selection.details),
        "home_decisions": [entries.decision(one, contents) for one in decisions(contents)],
        "summary": work.summary if selection.options.notes else "",
        "activity_log": work.chain and msgspec.structs.asdict(work.chain),
    }
    opinions = work.conclusions if selection.options.notes else []
    session_ids = {view.ref: view.session.id for view in contents.sessions(EVERY_COPY)}
    writer = _JsonWriter(stream, progress)
    writer.begin(head)
    sources = (
        entries.source(one) | {"custody": msgspec.structs.asdict(work.custody(one.id))} for one in contents.sources
    )
    writer.array("sources", sources)
    writer.array("differences", map(msgspec.structs.asdict, changes.differences))
    writer.array("findings", (json_findings.finding(one, contents, work.dismissal(one)) for one in selection.findings))
    for key, is_host in (("destinations", True), ("destinations_without_host", False)):
        found = (one for one in selection.destinations if (one.route is Route.HOST) is is_host)
        writer.array(key, (json_findings.destination(one, contents) for one in found))
    writer.array("comparisons", (json_findings.comparison(one, contents) for one in selection.comparisons))
    writer.sessions(selection)
    writer.array("remnants", map(entries.fact, selection.facts(remnants=True)))
    writer.array("facts", map(entries.fact, selection.facts(remnants=False)))
    for key, false_alarm in (("secrets", False), ("false_alarms", True)):
        secrets = (secret for secret in selection.secrets if secret.false_alarm is false_alarm)
        writer.array(key, (entries.secret(secret, session_ids, masked=contents.masked) for secret in secrets))
    writer.array("web_storage", map(entries.web, selection.web_storage()))
    writer.array("marks", (entries.mark(mark, contents) for mark in selection.marks))
    writer.array("conclusions", (json_casework.conclusion(one, work, contents) for one in opinions))
    writer.array("exhibits", json_casework.exhibits(work, selection.whole_case))
    writer.array("withheld", (json_casework.withholding(one, contents) for one in work.withheld))
    writer.array("problems", map(entries.problem, contents.problems()))
    writer.array("files", map(entries.file, contents.files()))
    stream.write(b"}\n")


class _JsonWriter:
    def __init__(self, stream: BinaryIO, progress: Progress) -> None:
        self._write, self._progress = stream.write, progress
        self._done = self._total = 0

    def begin(self, members: JsonObject) -> None:
        """Start an object, and leave it open for arrays."""
        self._write(_encode(members)[:-1])

    def array(self, key: str, members: Iterable[JsonObject]) -> None:
        self._write(f',\n"{key}":['.encode())
        for number, member in enumerate(members):
            if number % _REPORT_EVERY == 0:
                self._progress("Writing JSON", self._done, self._total)
            self._write((b",\n" if number else b"\n") + _encode(member))
        self._write(b"]")

    def sessions(self, selection: Selection) -> None:
        self._total = len(selection.sessions)
        self._write(b',\n"sessions":[')
        for self._done, view in enumerate(selection.sessions):
            self._write(b",\n" if self._done else b"\n")
            self.begin(entries.session(view))
            checkpoints: list[_Placed] = []
            self.array("items", _items(view, selection.transcript(view.ref), checkpoints))
            self._checkpoints(selection, checkpoints)
            self._write(b"}")
        self._write(b"]")

    def _checkpoints(self, selection: Selection, places: list[_Placed]) -> None:
        """They can be large, so they are read again rather than kept while the items are written."""
        for key, numbered in (("checkpoints", True), ("unnumbered_checkpoints", False)):
            written = (
                entries.checkpoint(point) | {"position": position} | entries.other_copy(copy)
                for ref, copy, position in places
                for found in selection.contents.items(ref.session, [ref.position])
                if (point := found.item.checkpoint) and (point.seq is not None) is numbered
            )
            self.array(key, written)


def _items(session: SessionView, views: Iterable[ItemView], checkpoints: list[_Placed]) -> Iterator[JsonObject]:
    counted_from, inherited = session.session.counted_from, session.session.inherited
    for exported, view in enumerate(views):
        if view.item.kind is ItemKind.CHECKPOINT and view.item.checkpoint:
            checkpoints.append((view.ref, view.copy, exported))
        else:
            is_repeated = counted_from != inherited and view.ref.position < counted_from and not view.copy
            yield entries.item(view) | {"counted_elsewhere": True} if is_repeated else entries.item(view)


def _encode(value: Any) -> bytes:
    try:
        return _ENCODER.encode(value)
    except UnicodeEncodeError:  # A path that is not valid Unicode.
        return _ENCODER.encode(sanitise(value))
