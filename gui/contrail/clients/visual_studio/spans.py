"""OpenTelemetry spans in JSON Lines (OTLP), and where each lies, so that they can be read again in order of time."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from contrail.evidence.files import EvidenceFile
from contrail.formats.jsonl import JsonLine
from contrail.model.origin import Origin
from contrail.model.times import from_epoch
from contrail.model.values import as_dict, as_list, as_text, sanitise

_ERROR = (2, "STATUS_CODE_ERROR")


class _Scope(Struct):
    spans: list[msgspec.Raw] = []


class _Resource(Struct, rename="camel"):
    scope_spans: list[_Scope] = []


class _Batch(Struct, rename="camel"):
    resource_spans: list[_Resource]


_BATCH = msgspec.json.Decoder(_Batch)


class Span(Struct):
    fields: dict[str, Any]
    attributes: dict[str, Any]

    @classmethod
    def of(cls, value: Any) -> "Span":
        fields = as_dict(sanitise(value))
        return cls(fields, attributes_of(fields))

    def text(self, key: str) -> str | None:
        return as_text(self.attributes.get(key))

    @property
    def start(self) -> datetime | None:
        return from_epoch(number(self.fields.get("startTimeUnixNano")), 10**9)

    @property
    def end(self) -> datetime | None:
        return from_epoch(number(self.fields.get("endTimeUnixNano")), 10**9)

    @property
    def erred(self) -> bool:
        return as_dict(self.fields.get("status")).get("code") in _ERROR or "error.type" in self.attributes


class Located(Struct):
    origin: Origin
    held: Span | None
    """Only where its own bytes cannot be told from those of its line."""

    def read(self, file: EvidenceFile) -> Span:
        if self.held:
            return self.held
        with file.open() as stream:
            stream.seek(self.origin.offset or 0)
            return Span.of(msgspec.json.decode(stream.read(self.origin.length or 0)))


def attributes_of(holder: Any) -> dict[str, Any]:
    """A value is an object with one member, whose name is its type."""
    pairs = map(as_dict, as_list(as_dict(holder).get("attributes")))
    return {str(pair.get("key")): next(iter(as_dict(pair.get("value")).values()), None) for pair in pairs}


def spans_in(file: EvidenceFile, line: JsonLine) -> Iterator[tuple[Span, Located, str | None]]:
    """Each with the version of the program that wrote it."""
    where, raws, at = f"line {line.number}", iter(_raws(line)), 0
    of_line = file.origin(line.start, line.raw, where)
    for resource in map(as_dict, as_list(as_dict(line.value).get("resourceSpans"))):
        version = as_text(attributes_of(resource.get("resource")).get("service.version"))
        for scope in map(as_dict, as_list(resource.get("scopeSpans"))):
            for span in map(Span.of, as_list(scope.get("spans"))):
                if (raw := next(raws, None)) is None:
                    yield span, Located(of_line, span), version
                    continue
                at = line.raw.index(bytes(raw), at) + len(raw)
                yield span, Located(file.origin(line.start + at - len(raw), bytes(raw), where), None), version


def _raws(line: JsonLine) -> list[msgspec.Raw]:
    try:
        resources = _BATCH.decode(line.raw).resource_spans if line.strict else []
    except (ValueError, RecursionError):
        return []
    return [span for resource in resources for scope in resource.scope_spans for span in scope.spans]


def number(value: object) -> object:
    """A long integer can be written as its digits."""
    return int(value) if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 30 else value
