"""What the Source panel says of anything selected: its facts, its whole text, and its bytes."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import msgspec
from msgspec import structs

from contrail.formats.text import encoding_of
from contrail.index.schema import Listed
from contrail.index.texts import headline, kind_of, meaning_of, status_of
from contrail.model import labels
from contrail.model.basis import Basis
from contrail.model.origin import RECOVERED, ContrailError, Origin, Status, distinct
from contrail.model.records import Fact, WebEntry
from contrail.model.text import MASK_CLOSE, MASK_OPEN, count, one_line
from contrail.model.times import FILE_TIME, SESSION_START, UNDATED, TimeMeaning
from contrail.model.transcript import Item
from contrail.model.values import flatten
from contrail.query.contents import Contents, unmasked
from contrail.query.databases import database, unmasked_rows
from contrail.query.views import Detail, HexPage, Ref, RefKind, TextPage

PAGE = 100_000
NOT_INCLUDED = "A review package cites these bytes, and does not include them. The examiner has the evidence."
_MARGIN = 1024
_FIELD = 2000
_RECORDS = (RefKind.ITEM, RefKind.FACT, RefKind.WEB, RefKind.TEXT)
Fields = list[tuple[str, object]]


def detail(contents: Contents, ref: Ref) -> Detail:
    found = _record_detail(contents, ref) if ref.kind in _RECORDS else _other_detail(contents, ref)
    return contents.masking.limited(found, _FIELD)[0]


def _kept(fields: Fields) -> tuple[tuple[str, str], ...]:
    return tuple(
        (name, "yes" if value is True else str(value))
        for name, value in fields
        if value not in (None, "") and value is not False
    )


def _record_detail(contents: Contents, ref: Ref) -> Detail:
    record = unmasked(contents).record(ref)
    session = contents.session_at(ref.source, unmasked(contents).place(ref)[1])
    title = kind_of(record)
    title = title[:1].upper() + title[1:]
    fields: Fields = []
    if isinstance(record, Item):
        [view] = contents.items(ref.session, [ref.position], _FIELD)
        title += f": {record.label or record.call.tool}" if record.call else ""
        title += f" (message {view.number})" if view.number else ""
        title = record.label if record.checkpoint else title
        fields = [*_item_fields(record), ("Inherited from the parent", view.item.inherited)]
        fields += [(f"Flag: {flag.name}", flag.reason) for flag in (view.action.flags if view.action else ())]
    elif isinstance(record, Fact):
        fields = [("Path", record.path), *record.fields]
    elif isinstance(record, WebEntry):
        fields = [("Key", record.key), ("Store", f"{record.store} storage of {record.origin}"), ("Draft", record.note)]
    fields.append(("Session", session and f"{one_line(session.name, 60)} ({session.session.id})"))
    return Detail(
        ref,
        title,
        record.status,
        record.time,
        time_meaning=meaning_of(record),
        fields=_kept(fields),
        origins=record.origins,
        recovered=status_of(record, of_deleted=bool(session and session.session.deleted)) == RECOVERED,
    )


def _item_fields(item: Item) -> Fields:
    fields: Fields = [("Subagent", item.agent), ("Model", item.model)]
    if by := item.author or (item.call and item.call.caller):
        name = labels.author(structs.replace(by, basis=Basis.RECORDED)) if by.author else "not known"
        fields += [("Called by" if item.call else "Author", name), ("Basis of the author", labels.author_basis(by))]
    if call := item.call:
        fields += [("Outcome", labels.plain_outcome(call)), ("Basis of the outcome", labels.basis(call.outcome_basis))]
        fields += [("Exit code", call.exit_code), ("Decided by", labels.authority(call))]
        fields += [
            ("Basis of the decision", labels.basis(call.decided_by_basis, call.decision)),
            ("Advice", call.advice),
        ]
        if call.proposal:
            fields += [
                ("Model’s proposal", call.proposal.text),
                ("Changed by", labels.author(call.proposal.changed_by)),
            ]
        fields += [("Refusal", call.refusal), ("MCP server", call.mcp_server), ("Call id", call.id)]
    elif point := item.checkpoint:
        fields += [("Commit", point.commit), ("Agreement", point.agreement), ("Event id", point.event_id)]
    else:
        fields += [("Type", item.label), ("Event id", item.event_id)]
    return [*fields, ("Removed", item.removed), ("Cut short", item.partial), ("Note", labels.item_note(item))]


def _other_detail(contents: Contents, ref: Ref) -> Detail:
    fields: Fields
    match ref.kind:
        case RefKind.SESSION:
            view = contents.session(ref)
            session = view.session
            fields = [
                ("Id", session.id),
                ("State", f"{labels.state_with_basis(session.verdict)}. {labels.state_reason(session.verdict)}"),
            ]
            fields += [
                ("Deletion", session.deleted and labels.deletion_basis(session.deleted)),
                ("User account", view.home.name),
            ]
            fields += [("Client", session.software)]
            fields += [
                ("Project", session.project),
                ("Folder", session.cwd),
                ("Branch", session.branch),
                ("Model", session.model),
            ]
            fields += [
                ("Forked from", session.forked_from),
                ("Archived", session.archived),
                ("Synced to GitHub", session.synced),
            ]
            origins = distinct((*(session.deleted.origins if session.deleted else ()), *session.origins))
            return Detail(
                ref,
                f"Session: {one_line(view.name, 80)}",
                None,
                session.started,
                time_meaning=SESSION_START,
                fields=_kept(fields),
                origins=origins,
            )
        case RefKind.HOME:
            home = contents.home(ref.source, ref.id)
            [source] = (source for source in contents.sources if source.id == ref.source)
            fields = [
                ("Folder", home.path),
                ("Host", home.host),
                ("Layout", home.system),
                ("Clients", ", ".join(home.clients)),
            ]
            fields += [("Source", f"{source.path} ({source.kind})"), *source.details]
            return Detail(ref, f"Home: {home.name}", None, None, time_meaning=UNDATED, fields=_kept(fields), origins=())
        case RefKind.SECRET:
            secret = contents.secret(ref)
            fields = [("Confidence", secret.confidence), ("Rule", secret.rule), ("Introduced by", secret.introduced_by)]
            fields += [("Copies", len(secret.places)), ("False alarm", secret.false_alarm)]
            origins = distinct(occurrence.origins[0] for occurrence in secret.occurrences)
            time = secret.occurrences[0].time if secret.occurrences else None
            return Detail(
                ref,
                secret.label,
                None,
                time,
                time_meaning=TimeMeaning("its earliest dated copy"),
                fields=_kept(fields),
                origins=origins,
            )
        case RefKind.OCCURRENCE:
            secret = contents.secret(ref)
            occurrence = secret.occurrences[ref.position]
            fields = [
                ("Place", occurrence.place.name),
                ("Sent to the model", occurrence.sent_to_model),
                ("Outlived a deletion", occurrence.outlived_deletion),
            ]
            return Detail(
                ref,
                f"Copy of {secret.label}",
                occurrence.status,
                occurrence.time,
                time_meaning=occurrence.time_meaning,
                fields=_kept(fields),
                origins=occurrence.origins,
            )
        case RefKind.FILE:
            file = contents.file(ref)
            fields = [
                ("Size", count(file.size, "byte")),
                ("Read by", file.read_by),
                ("Original path", file.original_path),
            ]
            origin = Origin(ref.source, file.path, 0, file.size, file.sha256, "the whole file")
            return Detail(
                ref,
                f"File: {file.path.rpartition('/')[2]}",
                None,
                file.modified,
                time_meaning=FILE_TIME,
                fields=_kept(fields),
                origins=(origin,),
            )
        case RefKind.PROBLEM:
            problem = unmasked(contents)[ref.source].summary.problems[ref.id].problem
            fields = [("Problem", problem.message), ("Advice", problem.advice)]
            return Detail(
                ref,
                problem.kind.capitalize(),
                None,
                None,
                time_meaning=UNDATED,
                fields=_kept(fields),
                origins=(problem.origin,),
            )
    row = unmasked_rows(contents, ref)[ref.position]
    fields = [("Row id", row.row.rowid), ("Written in commit", row.row.written), ("Gone in commit", row.row.removed)]
    fields.append(("Lost values", ", ".join(sorted(row.lost))))
    return Detail(
        ref,
        f"Row of {row.table or 'an unknown table'}",
        Status(row.status),
        None,
        time_meaning=UNDATED,
        fields=_kept(fields),
        origins=row.origins,
    )


def excerpt(contents: Contents, ref: Ref) -> str:
    if ref.kind in _RECORDS:
        return contents.masking.line("".join(headline(unmasked(contents).record(ref))), 400)
    return (
        one_line(body(contents, ref).text, 400)
        if ref.kind in (RefKind.ROW, RefKind.PROBLEM, RefKind.OCCURRENCE)
        else ""
    )


def body(contents: Contents, ref: Ref, page: int = 0) -> TextPage:
    """The whole decoded text of anything, a page at a time."""
    return _page(contents, _text_of(contents, ref), page)


def body_pages(contents: Contents, ref: Ref) -> Iterator[TextPage]:
    """Every page of `body`, decoding the record only once."""
    text = _text_of(contents, ref)
    first = _page(contents, text, 0)
    yield first
    for number in range(1, first.pages):
        yield _page(contents, text, number)


def _page(contents: Contents, text: str, page: int) -> TextPage:
    pages = max(1, -(-len(text) // PAGE))
    page = min(max(page, 0), pages - 1)
    return TextPage(contents.masking.between(text, page * PAGE, (page + 1) * PAGE), page, pages)


def _text_of(contents: Contents, ref: Ref) -> str:
    if ref.kind in _RECORDS:
        return _whole_text(unmasked(contents).record(ref))
    if ref.kind is RefKind.ROW:
        return database(contents, ref).text_of(ref.position)
    if ref.kind is RefKind.OCCURRENCE and (target := contents.secret(ref).occurrences[ref.position].target):
        return _text_of(contents, target)
    return "\n".join(f"{name}: {value}" for name, value in detail(contents, ref).fields)


def _whole_text(record: Listed) -> str:
    if isinstance(record, WebEntry):
        return "(This version removes the key.)" if record.value is None else _laid_out(record.value)
    if isinstance(record, Fact):
        return record.text or "\n".join(f"{name}: {value}" for name, value in record.fields)
    if isinstance(record, Item) and (call := record.call):
        parts = (
            ("Input", flatten(call.arguments)),
            *([(labels.proposal(call.proposal), flatten(call.proposal.arguments))] if call.proposal else []),
            ("Output", call.output),
            (labels.PROPOSED_CHANGE.get(call.outcome, "Changes"), call.diff),
        )
        return "\n\n".join(f"{heading}\n{text}" for heading, text in parts if text)
    if isinstance(record, Item) and record.checkpoint:
        if record.checkpoint.changed is None:
            return "The git objects of this checkpoint were not collected."
        changes = (
            f"{change.path} ({change.change})\n{change.diff or change.note}" for change in record.checkpoint.changed
        )
        return "\n\n".join(changes) or "No file differs from the checkpoint before."
    attached = (
        [f"Attachment {one.name}\n{one.text}" for one in record.attachments if one.text]
        if isinstance(record, Item)
        else []
    )
    sent = [f"{labels.ALSO_SENT}\n{record.sent}"] if isinstance(record, Item) and record.sent else []
    return "\n\n".join([record.text, *sent, *attached])


def _laid_out(text: str) -> str:
    """JSON with indentation; its strings and escapes stay as they are."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return msgspec.json.format(text, indent=2)
    return text


def raw(contents: Contents, origin: Origin, page: int = 0) -> TextPage:
    """The cited bytes as text."""
    file = contents.file_of(origin)
    if file is None or origin.offset is None or origin.length is None:
        return TextPage(f"This cites no bytes: it comes from {origin.where}.", 0, 1)
    if not has_bytes(contents, file.ref):
        return TextPage(NOT_INCLUDED, 0, 1)
    pages = max(1, -(-origin.length // PAGE))
    page = min(max(page, 0), pages - 1)
    shown = hex_page(contents, file.ref, origin.offset + page * PAGE, min(PAGE, origin.length - page * PAGE))
    codec, mark = encoding_of(read_bytes(contents, file.ref, 0, 4))
    codec = codec if mark else "utf-8"
    parts: list[str] = []
    at = 0
    for start, end, label in shown.masked:
        parts += shown.data[at:start].decode(codec, "backslashreplace"), f"{MASK_OPEN}{label}{MASK_CLOSE}"
        at = end
    text = "".join(parts) + shown.data[at:].decode(codec, "backslashreplace")
    return TextPage(contents.mask(_laid_out(text) if pages == 1 else text), page, pages)


def hex_page(contents: Contents, file: Ref, offset: int, length: int) -> HexPage:
    size = unmasked(contents).stored_file(file).file.size
    return masked_page(partial(read_bytes, contents, file), contents.masking.byte_spans, size, offset, length)


def masked_page(
    read: Callable[[int, int], bytes],
    secrets: Callable[[bytes], list[tuple[int, int, str]]],
    size: int,
    offset: int,
    length: int,
) -> HexPage:
    offset = min(max(offset, 0), size)
    lead = min(offset, _MARGIN)
    around = read(offset - lead, lead + length + _MARGIN)
    data = bytearray(around[lead : lead + length])
    masked = []
    for first, last, label in secrets(around):
        if (start := max(first - lead, 0)) < (end := min(last - lead, len(data))):
            data[start:end] = bytes(end - start)
            masked.append((start, end, label))
    return HexPage(offset, bytes(data), tuple(masked), size)


def range_digest(contents: Contents, origin: Origin) -> str | None:
    """The SHA-256 of the cited bytes as they are now, or None if they are not there."""
    file = contents.file_of(origin)
    if (
        file is None
        or origin.offset is None
        or origin.length is None
        or not 0 <= origin.offset <= file.size - origin.length
    ):
        return None
    digest = hashlib.sha256()
    for start in range(0, origin.length, 2**24):
        digest.update(read_bytes(contents, file.ref, origin.offset + start, min(2**24, origin.length - start)))
    return digest.hexdigest()


def citation(contents: Contents, origin: Origin) -> str:
    file = contents.file_of(origin)
    text = (
        contents.mask(origin.file) + (f" (SHA-256 {file.sha256})" if file else "") + f", {contents.mask(origin.where)}"
    )
    if origin.offset is not None and origin.length is not None:
        text += f", {count(origin.length, 'byte')} at offset {origin.offset:,}"
    return text if origin.image_offset is None else f"{text}, at offset {origin.image_offset:,} of the decoded disk"


def has_bytes(contents: Contents, file: Ref) -> bool:
    """A review package only lists the files of its evidence."""
    indexes = unmasked(contents)
    return not indexes[file.source].summary.package or bool(indexes.stored_file(file).file.location)


def read_bytes(contents: Contents, file: Ref, offset: int, length: int) -> bytes:
    """Unmasked."""
    if not has_bytes(contents, file):
        raise ContrailError(f"The bytes of {contents.file(file).path} are not included in the review package.")
    try:
        with unmasked(contents).stored_file(file).file.open() as stream:
            stream.seek(offset)
            return stream.read(length)
    except OSError as error:
        raise ContrailError(f"{contents.file(file).path} cannot be read now: {error.strerror}.") from error
