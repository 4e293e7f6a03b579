"""The card of each kind of transcript item, and of a remnant."""

import json
from collections.abc import Container, Iterator
from functools import partial
from pathlib import PureWindowsPath

from msgspec.structs import replace

from contrail.model import labels
from contrail.model.action import ActionKind
from contrail.model.origin import Status
from contrail.model.roles import Role
from contrail.model.session import State
from contrail.model.text import count, one_line, show_size
from contrail.model.times import TimeRelation
from contrail.model.transcript import Attachment, Author, Change, Checkpoint, Item, ItemKind, Outcome, ToolCall
from contrail.query import ExhibitKind, exhibit_name
from contrail.query.views import FactView, ItemView, Ref
from contrail.reports import words
from contrail.reports.blocks import Card, Picture, Quote, Text, TextColour
from contrail.reports.context import ReportContext, part_of
from contrail.reports.options import Depth
from contrail.reports.pictures import picture
from contrail.reports.spans import DOT, brief, code, diff, hunks, join, listing, muted, prose, spans, strong

message = partial(prose, lines=1000, characters=40_000)
_command = partial(listing, lines=200, characters=10_000)
_output = partial(listing, lines=40, characters=4000)
_change = partial(diff, lines=40, characters=4000)
_aside = partial(prose, lines=12, characters=1200)
_injected = partial(listing, lines=6, characters=600)
_FILES_A_CHECKPOINT = 20
_ATTACHMENTS = 20
_BEFORE = {ExhibitKind.EARLIER_FILE: ", before"}

_MESSAGES = frozenset(
    {ItemKind.PROMPT, ItemKind.REPLY, ItemKind.REASONING, ItemKind.QUESTION, ItemKind.ANSWER, ItemKind.INJECTED}
    | {ItemKind.SUBAGENT_PROMPT, ItemKind.SUBAGENT_REPLY}
)
_ASIDES = (ItemKind.REASONING, ItemKind.INJECTED, ItemKind.SUBAGENT_PROMPT, ItemKind.SUBAGENT_REPLY)
_EVENTS = {
    ItemKind.UNKNOWN: ("Event of an unknown type", TextColour.WARNING),
    ItemKind.FRAGMENT: ("Damaged bytes", TextColour.DANGER),
}
_CALLS = {
    ActionKind.COMMAND: "Command",
    ActionKind.READ: "Read or search",
    ActionKind.WRITE: "Write a file",
    ActionKind.URL: "Web request",
    ActionKind.MCP: "Outside tool",
}
_CALL_COLOURS = {Outcome.DENIED: TextColour.DANGER, Outcome.UNFINISHED: TextColour.WARNING}
_RECORDS = {Status.LIVE: "a surviving", Status.DELETED: "a deleted", Status.SUPERSEDED: "an overwritten"}


def item_card(view: ItemView, context: ReportContext, *, whole: bool = False, in_transcript: bool = False) -> Card:
    """Unless it is wanted `whole`, a long prompt is folded, and a checkpoint does not repeat a call's diff.

    A transcript says once what "carved" means.
    """
    item = view.item
    marked = in_transcript and is_carved(item)
    rebuilt = context.contents.session(view.ref).session.state is State.DELETED
    if item.kind in _MESSAGES or item.role is Role.QUESTION:
        card = _message(view, context.options.detail)
    elif item.call:
        card = _call(view, item.call, context.options.detail)
        if item.call.diff and item.call.outcome is Outcome.RAN and not whole:
            context.printed_changes.add(_changed_lines(item.call.diff))
    elif item.checkpoint:
        card = _checkpoint(item.checkpoint, context, whole=whole)
    elif item.role is Role.HOLE:
        card = Card(TextColour.WARNING, strong(f"{item.label}. ", TextColour.WARNING) + spans(one_line(item.text)))
    else:
        card = _event(item)
    if item.kind is ItemKind.PROMPT and card.body and not whole and context.options.detail is not Depth.OUTPUT:
        card = replace(card, body=message(item.text, fold=True))
    pictures = dict(_pictures(view, context))
    return replace(
        card,
        pictures=tuple(pictures.values()),
        colour=TextColour.DANGER if item.removed else card.colour,
        head=join(
            DOT,
            card.head,
            spans(item.agent and "subagent " + one_line(item.agent, 40), TextColour.AGENT),
            spans("carved" * marked, TextColour.DANGER),
            muted("copied from the parent session" * item.inherited),
            strong(labels.only_in_copy(one_line(view.copy.copy_name, 120)), TextColour.WARNING) if view.copy else (),
        ),
        time=_time(item, context),
        remarks=join(
            DOT,
            card.remarks,
            *_standing(item, rebuilt=rebuilt, marked=marked),
            *_attached(item.attachments, pictures),
            _exhibits(view.ref, context),
        ),
        extras=(*card.extras, *_selections(item.attachments)),
        citation=(context.cite_in_full if card.filled else context.cite)(item.origins),
        anchor=context.anchor(view.ref),
        depth=2 if item.agent else card.depth,
    )


def is_carved(item: Item) -> bool:
    return item.status is Status.CARVED and item.role is not Role.HOLE


def fact_card(view: FactView, context: ReportContext) -> Card:
    fact = view.fact
    time = context.time(fact.time, exact=True)
    return Card(
        TextColour.MUTED,
        join(DOT, strong(labels.capital(one_line(fact.kind))), code(one_line(fact.path or ""))),
        f"{time} ({one_line(fact.time_meaning.event)})" if time and fact.time_meaning.event else time,
        (_output if fact.path else message)(fact.text) if fact.text else None,
        join(DOT, words.recovered(fact.status), _exhibits(view.ref, context)),
        citation=context.cite_in_full(fact.origins),
    )


def _time(item: Item, context: ReportContext) -> str:
    """A time that is not the item's own says so."""
    time = context.time(item.time, exact=True)
    if time and item.time_is_bound:
        return f"no later than {time}"
    return f"no earlier than {time}" if time and item.time_meaning.relation is TimeRelation.NO_EARLIER_THAN else time


def _message(view: ItemView, detail: Depth) -> Card:
    item, name = view.item, labels.speaker(view.item)
    main = item.kind not in _ASIDES
    by_agent = item.call or item.kind is ItemKind.REPLY or (item.author and item.author.author is Author.AGENT)
    colour = TextColour.USER if main and item.by_user else TextColour.AGENT if main and by_agent else TextColour.MUTED
    head = strong(name if view.number is None else f"{view.number:,}  {name}", colour if main else TextColour.PLAIN)
    about = (item.author.name if item.author else "", item.label, "" if item.by_user else item.model or "")
    in_full = detail is Depth.OUTPUT
    sent = f"{labels.ALSO_SENT}: {one_line(item.sent, 160)}" if item.sent and not in_full else ""
    quote = message if main or item.stands_for_prompt else _injected if item.kind is ItemKind.INJECTED else _aside
    return Card(
        colour,
        join(DOT, head, *(muted(one_line(text, 80)) for text in about)),
        body=quote(item.text) if item.text.strip() else None,
        remarks=join(DOT, muted("" if item.text.strip() or item.kind is ItemKind.ANSWER else "No text"), muted(sent)),
        extras=(_output(item.sent, muted(labels.ALSO_SENT)),) if item.sent and in_full else (),
        depth=0 if main else 1,
    )


def _event(item: Item) -> Card:
    label = one_line(item.label, 60)
    if item.kind in _EVENTS:
        name, colour = _EVENTS[item.kind]
        body = listing(item.text, lines=6, characters=600) if item.text.strip() else None
        return Card(colour, join(DOT, strong(name), muted("" if label == name else label)), body=body, depth=1)
    head = strong(label or "Notice", TextColour.MUTED)
    if len(item.text) <= 50 and "\n" not in item.text:
        return Card(TextColour.MUTED, join(DOT, head, muted(item.text)), filled=False)
    return Card(TextColour.MUTED, head, body=_aside(item.text), filled=False)


def _call(view: ItemView, call: ToolCall, detail: Depth) -> Card:
    kind = _CALLS.get(view.action.kind if view.action else ActionKind.OTHER, "Tool call")
    name = (
        strong("User’s own command", TextColour.USER)
        if call.by_user
        else strong(kind) + spans(f" ({one_line(call.tool, 60)})")
    )
    server = muted(one_line(f"MCP server {call.mcp_server}", 80) if call.mcp_server else "")
    refusal = spans("Refusal: ", TextColour.DANGER) + brief(call.refusal, 400) if call.refusal else ()
    return Card(
        _CALL_COLOURS.get(call.outcome, TextColour.USER if call.by_user else TextColour.MUTED),
        join(DOT, name, server, words.outcome(call), muted(labels.authority_after_outcome(call))),
        body=_command(view.item.text) if view.item.text.strip() else None,
        remarks=join(DOT, refusal, words.flags(view.action), muted(one_line(words.grounds(call), 400))),
        extras=tuple(_call_extras(view, call, detail)),
        depth=0 if call.by_user else 1,
    )


def _call_extras(view: ItemView, call: ToolCall, detail: Depth) -> Iterator[Quote]:
    ran = call.outcome is Outcome.RAN
    if proposal := call.proposal:
        proposed = proposal.text if proposal.text != view.item.text else ""
        yield _output(proposed or _value(proposal.arguments), spans(labels.proposal(proposal), TextColour.WARNING))
    if arguments := _arguments(view, call, detail):
        yield _output(arguments, muted("Input"))
    if call.diff and ran:
        yield _change(call.diff, muted("Change"))
    elif call.diff:
        yield _output(hunks(call.diff), spans(labels.PROPOSED_CHANGE[call.outcome], TextColour.DANGER))
    if call.output and detail is Depth.OUTPUT:
        yield _output(call.output, muted("Output" if ran else "Returned to the model"))


def _arguments(view: ItemView, call: ToolCall, detail: Depth) -> str:
    """Those that the card does not show already. A plain command, read or write speaks for itself."""
    said = view.item.text
    if not isinstance(call.arguments, dict):
        text = "" if call.arguments is None else _value(call.arguments)
        return "" if text in (said, call.diff) or (call.diff and detail is not Depth.OUTPUT) else text
    obscure = view.action is None or view.action.kind in (ActionKind.MCP, ActionKind.OTHER)
    every = obscure or (detail is Depth.OUTPUT and not call.diff)
    values = ((name, _value(value)) for name, value in call.arguments.items() if every or name == "command")
    return "\n".join(f"{name}: {value}" for name, value in values if value not in (said, ""))


def _value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _checkpoint(point: Checkpoint, context: ReportContext, *, whole: bool) -> Card:
    changed = point.changed or ()
    if point.changed is None:
        summary = spans("objects not collected", TextColour.WARNING)
    else:
        summary = spans(f"{count(len(changed), 'file')} changed" if changed else "no file changed")
    shown = changed[:_FILES_A_CHECKPOINT]
    cut = part_of(len(shown), len(changed), "file") + " shown" if len(shown) < len(changed) else ""
    name = "Checkpoint" if point.seq is None else f"Checkpoint {point.seq}"
    return Card(
        TextColour.MUTED,
        join(DOT, strong(name), muted("snapshot of the working files"), summary),
        remarks=join(
            DOT,
            muted(f"Git commit {one_line(point.commit[:10])}"),
            muted(labels.capital(one_line(point.agreement, 400))),
            muted(cut),
        ),
        extras=tuple(_file_change(change, context, whole=whole) for change in shown),
        depth=1,
    )


def _file_change(change: Change, context: ReportContext, *, whole: bool) -> Quote:
    tally = f"+{change.added:,} −{change.removed:,}" if change.added or change.removed else ""
    about = (muted(one_line(text)) for text in (change.change, tally, change.note))
    caption = join(DOT, code(one_line(change.path, 300)), *about, context.cite(change.origins))
    if change.diff and not whole and _changed_lines(change.diff) in context.printed_changes:
        return Quote((), join(DOT, caption, muted("the same lines as a change above")))
    return _change(change.diff, caption) if change.diff else Quote((), caption)


def _changed_lines(changes: str) -> int:
    return hash(tuple(line for line in hunks(changes).split("\n") if line[:1] in "+-" and line[1:].strip()))


def _pictures(view: ItemView, context: ReportContext) -> Iterator[tuple[int, Picture]]:
    for at, each in enumerate(view.item.attachments[:_ATTACHMENTS] if context.options.pictures else ()):
        caption = muted(f"{one_line(each.name, 80)} · A picture is not searched for secrets.")
        if each.image and (shown := picture(each.image, caption)):
            yield at, shown


def _exhibits(ref: Ref, context: ReportContext) -> Text:
    contents, numbered = context.selection.whole_case, context.work.exhibits_of(ref)
    named = (
        strong(f"Exhibit {number}", TextColour.EXAMINER)
        + muted(
            f" ({one_line(PureWindowsPath(exhibit_name(contents, found)).name, 60)}{_BEFORE.get(found.part.kind, '')})"
        )
        for number, found in numbered[:_FILES_A_CHECKPOINT]
    )
    return join(DOT, *named, muted("and further exhibits" * (len(numbered) > _FILES_A_CHECKPOINT)))


def _standing(item: Item, *, rebuilt: bool, marked: bool) -> Iterator[Text]:
    """What a reader must know before relying on the item."""
    if item.role is Role.HOLE:
        return
    if item.removal:
        yield strong(labels.capital(one_line(labels.removal(item.removal), 600)), TextColour.DANGER)
    source, notes = item.provenance, [item.note]
    if source and source.row and not source.only_preview and item.status in _RECORDS:
        record = f" from {_RECORDS[item.status]} record in {source.store}{labels.corroboration(source)}"
        yield strong("Recovered", TextColour.DANGER) + muted(record)
    else:
        yield () if marked else words.recovered(item.status) or strong("Recovered" * rebuilt, TextColour.DANGER)
        notes += [labels.provenance(source, item.status)] if source else []
    known = item.author is None or item.author.author is not None
    yield spans(
        labels.capital(one_line(labels.author_doubt(item), 300)), TextColour.MUTED if known else TextColour.WARNING
    )
    yield strong("Only part of the text survives" * item.partial, TextColour.WARNING)
    yield muted(labels.capital(one_line("; ".join(filter(None, notes)), 600)))


def _attached(attachments: tuple[Attachment, ...], shown: Container[int]) -> Iterator[Text]:
    for at, each in enumerate(attachments[:_ATTACHMENTS]):
        about = (
            each.kind,
            "" if each.size is None else show_size(each.size),
            "not reproduced" if each.image and at not in shown else "",
        )
        yield muted(one_line(f"Attached: {each.path or each.name} ({', '.join(filter(None, about))})", 300))
    if len(attachments) > _ATTACHMENTS:
        yield muted(part_of(_ATTACHMENTS, len(attachments), "attachment") + " named")


def _selections(attachments: tuple[Attachment, ...]) -> Iterator[Quote]:
    for each in attachments[:_ATTACHMENTS]:
        if each.text:
            yield _output(each.text, muted("Attached text of " + one_line(each.name)))
