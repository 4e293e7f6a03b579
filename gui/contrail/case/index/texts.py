"""The texts of a record: all of them for search and secret finding, and one line for lists."""

from collections.abc import Iterator

from contrail.case.index.schema import Listed
from contrail.model.records import Fact, Text, WebEntry
from contrail.model.transcript import Item, Kind
from contrail.model.values import leaves

_BOOKKEEPING, _PROMPT = Kind.BOOKKEEPING, Kind.PROMPT
_PLACES = {kind: kind.value for kind in Kind} | {
    Kind.SUBAGENT_PROMPT: "subagent prompt",
    Kind.SUBAGENT_REPLY: "subagent reply",
    Kind.INJECTED: "injected message",
    Kind.TOOL_CALL: "tool call",
    Kind.UNKNOWN: "unknown event",
}


def kind_of(record: Listed) -> str:
    """What a record is, in a word or two."""
    if isinstance(record, Item):
        if record.kind is _BOOKKEEPING and record.label.startswith("hook."):
            return "hook payload"
        return "system prompt" if record.label == "system.message" else _PLACES[record.kind]
    if isinstance(record, WebEntry):
        return "draft" if record.draft else "web storage"
    return record.kind if isinstance(record, Fact) else record.label


def texts_of(record: Listed) -> Iterator[tuple[str, str]]:
    """Each text, with the name of the place that it is in."""
    place = kind_of(record)
    if isinstance(record, WebEntry):
        yield from ((place, text) for text in (record.draft, record.value, record.key) if text)
        return
    yield place, record.text
    if isinstance(record, Fact):
        yield from ((place, text) for text in (record.path, *(value for _, value in record.fields)) if text)
    if not isinstance(record, Item):
        return
    if call := record.call:
        yield from ((place, leaf) for _, leaf in leaves(call.arguments) if isinstance(leaf, str))
        yield from (("tool output", call.output or ""), (place, call.diff), ("refusal", call.refusal))
    yield place, record.label
    for attachment in record.attachments:
        yield from (("attachment", text) for text in (attachment.text, attachment.path, attachment.name) if text)
    if checkpoint := record.checkpoint:
        yield place, checkpoint.commit
        yield from ((place, text) for change in checkpoint.changed or () for text in (change.text, change.diff) if text)


def headline(record: Listed) -> tuple[str, str]:
    """A short lead, and the text that follows it in a list."""
    if isinstance(record, Item):
        if call := record.call:
            return f"{call.tool} ({call.outcome!s}): ", record.text
        lead = "(removed) " if record.removed else ""
        if record.label and record.kind is not _PROMPT:
            lead += record.label + ": " * bool(record.text)
        return lead, record.text
    if isinstance(record, Fact):
        return "", record.path or record.text or "; ".join(f"{name}: {value}" for name, value in record.fields)
    if isinstance(record, WebEntry):
        return f"{record.key}: ", record.draft or ("(removed)" if record.value is None else record.value)
    return "", record.text


def meaning_of(record: Listed) -> str:
    if isinstance(record, Item):
        return f"no later than: {record.time_meaning}" if record.time_is_bound else record.time_meaning
    if isinstance(record, Text):
        return "the file's time, or its first line's" if record.time else ""
    return record.time_meaning
