"""What an event log says of its session as a whole, and of the machine."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from contrail.clients.shared.events import Event
from contrail.model.approvals import Approval
from contrail.model.client import Client, Store
from contrail.model.records import Fact, SessionInfo, Topic
from contrail.model.times import EVENT_LOGGED, parse_time
from contrail.model.usage import Usage
from contrail.model.values import UUID, as_dict, as_int, as_text

_FORKED_FROM = re.compile(rf"Forked from .*?\(?({UUID})\)?(?: as .*\(({UUID})\))?\.?\s*$", re.DOTALL)
_OFFSET = re.compile(r"<current_datetime>[^<]{10,40}([+-]\d\d:\d\d)</current_datetime>")


class LogFacts:
    def __init__(self, info: SessionInfo) -> None:
        self.info = info
        self._facts: dict[tuple[str, str], Fact] = {}
        self._usage: dict[str, Usage[Event]] = {}
        self._counted_calls = False

    def started(self, event: Event) -> None:
        data = event.data
        context = as_dict(data.get("context"))
        version = as_text(data.get("copilotVersion"))
        self.info = structs.replace(
            self.info,
            origins=(event.origin,),
            version=version,
            cwd=as_text(context.get("cwd")),
            repository=as_text(context.get("repository")) or as_text(context.get("gitRoot")),
            branch=as_text(context.get("branch")),
            model=as_text(data.get("selectedModel")),
            created=parse_time(data.get("startTime")) or event.time,
        )
        if version:
            in_editor = self.info.client == Client.VSCODE
            client, name = (Client.VSCODE, "Copilot Chat") if in_editor else (Client.CLI, "Copilot CLI")
            self._note(Topic.VERSIONS, name, version, event, client)

    def model(self, name: str | None) -> None:
        if name and name != self.info.model:
            self.info = structs.replace(self.info, model=name)

    def is_fork_point(self, event: Event) -> bool:
        """Whether this is the notice that ends the events copied from a parent."""
        match = _FORKED_FROM.match((as_text(event.data.get("message")) or "")[:4000])
        if match and match[1] != self.info.session_id:
            self.info = structs.replace(self.info, forked_from=match[1])
            return True
        return False

    def prompted(self, event: Event) -> None:
        if match := _OFFSET.search(as_text(event.data.get("transformedContent")) or "", 0, 400):
            self._note(Topic.MACHINE, "time-zone offset", f"UTC{match[1]}", event)

    def approved(self, approval: Approval) -> None:
        """One for a folder outlives the session."""
        if approval.folder:
            self._facts["approval", f"{approval.folder} {approval.subject}"] = Fact(
                Topic.PERMISSIONS,
                "standing approval given",
                approval.subject,
                approval.origins,
                fields=(("Folder", approval.folder), ("Session", self.info.session_id)),
                time=approval.time,
                time_meaning=EVENT_LOGGED,
                approval=approval,
            )

    def model_call(self, event: Event) -> None:
        usage = as_dict(event.data.get("usage"))
        self._counted_calls = True
        self._count(str(usage.get("model")), 1, usage, event)

    def closed(self, event: Event) -> None:
        """Older logs count tokens only at each shutdown."""
        if not self._counted_calls:
            for model, metrics in as_dict(event.data.get("modelMetrics")).items():
                calls = as_int(as_dict(as_dict(metrics).get("requests")).get("count")) or 0
                self._count(model, calls, as_dict(as_dict(metrics).get("usage")), event)

    def facts(self) -> Iterator[Fact]:
        info = self.info
        if info.store == Store.LOG_COPY:
            return  # They would count what the log counts again.
        yield from self._facts.values()
        for model, usage in self._usage.items():
            origins = usage.first.origin, usage.last.origin
            yield usage.fact(model, origins, info.store, info.session_id, usage.last.time)

    def _count(self, model: str, calls: int, usage: dict[str, Any], event: Event) -> None:
        total = self._usage.get(model) or self._usage.setdefault(model, Usage(event, event))
        total.add(event, calls, usage.get("inputTokens"), usage.get("outputTokens"))

    def _note(self, topic: Topic, kind: str, text: str, event: Event, client: str | None = None) -> None:
        if (kind, text) not in self._facts:
            self._facts[kind, text] = Fact(
                topic, kind, text, (event.origin,), time=event.time, time_meaning=EVENT_LOGGED, client=client
            )
