"""What was examined: the sources, their verification, the sessions in them, and the manifest."""

import hashlib
from collections.abc import Iterator, Sequence

from contrail.case.views import FileView, SessionView, SourceView, Verification
from contrail.model.session import State
from contrail.model.text import count, one_line, show_size
from contrail.reports import words
from contrail.reports.blocks import Banner, Block, Column, Ink, Paragraph, Text
from contrail.reports.desk import Desk, part_of
from contrail.reports.options import Section
from contrail.reports.spans import BREAK, DOT, brief, code, fields, join, muted, spans, strong, subheading, tables

_DIFFERENCES = 500
_UNUSED = (State.UNPROMPTED, State.TRACE)


def verdict(verification: Verification) -> Text:
    files = count(verification.files, "file")
    if not verification.differences:
        return spans(f"Contrail hashed {files} again for this report, and found no change since it first read them.")
    differ = count(len(verification.differences), "file is", "files are")
    return strong("Verification failed. ", Ink.DANGER) + spans(
        f"Contrail hashed {files} again for this report: {differ} changed, missing or new since it first read them."
    )


def evidence(desk: Desk, verification: Verification) -> Iterator[Block]:
    yield desk.chapter("Evidence", "evidence", new_page=desk.has(Section.SUMMARY))
    failed = bool(verification.differences)
    when = muted(f"\nChecked {desk.time(verification.time)}.")
    yield Banner(verdict(verification) + when, Ink.DANGER if failed else Ink.GOOD)
    if len(verification.differences) > _DIFFERENCES:
        yield Paragraph(muted(f"The first {part_of(_DIFFERENCES, len(verification.differences), 'file')}."), small=True)
    rows = (
        (spans(each.source), code(desk.contents.mask(each.path)), strong(each.change, Ink.DANGER))
        for each in verification.differences[:_DIFFERENCES]
    )
    yield from tables((Column("Source", 10), Column("File", 76), Column("Difference", 14)), rows)
    for source in desk.contents.sources:
        yield from _source(source, desk)


def _source(source: SourceView, desk: Desk) -> Iterator[Block]:
    yield subheading(f"Source {source.id}")
    files = [file for _, file in desk.files.values() if file.ref.source == source.id]
    about = muted("One fingerprint of all the files read: the SHA-256 of their sorted lines “hash, two spaces, path”")
    yield fields(
        ("Path", code(source.path)),
        ("Kind", words.capital(source.kind) + (", synthetic: made by a program, not by use" * source.synthetic)),
        *((one_line(name, 40), one_line(value, 400)) for name, value in source.details),
        ("Read", f"{count(source.files, 'file')}, {show_size(source.size)}, at {desk.time(source.indexed)}"),
        ("Manifest hash", join(BREAK, code(manifest_hash(files)), about)),
    )
    columns = (Column("Account", 18), Column("Computer", 20), Column("Home folder", 32), Column("Copilot programs", 30))
    rows = (
        (
            brief(home.name, 80),
            join(DOT, brief(home.host or "", 80), brief(home.system or "", 80)) or muted("not recorded"),
            brief(home.path, 300, mono=True) or muted("the source itself"),
            brief(", ".join(home.clients), 300),
        )
        for home in source.homes
    )
    yield from tables(columns, rows)


def manifest_hash(files: list[FileView]) -> str:
    """One hash for a whole source, which `sha256sum` and `sort` can reproduce."""
    lines = sorted(f"{file.sha256}  {file.path}\n".encode(errors="backslashreplace") for file in files)
    return hashlib.sha256(b"".join(lines)).hexdigest()


def sessions(desk: Desk) -> Iterator[Block]:
    yield desk.chapter("Sessions", "sessions")
    views = desk.selection.sessions
    told = [view for view in views if view.session.state not in _UNUSED]
    yield Paragraph(spans(f"This report covers {desk.covered}, and calls each by its label here."), leads=bool(views))
    yield from session_list(desk, told)
    if len(told) < len(views):
        yield subheading("Sessions that show no use")
        lead = "No record shows a prompt in these. Copilot can make and discard unused sessions by itself."
        yield Paragraph(muted(lead), small=True, leads=True)
        columns = (*_naming(desk), Column("Program", 21))
        unused = (view for view in views if view.session.state in _UNUSED)
        yield from tables(columns, ((*_named(view, desk), _program(view, desk)) for view in unused))


def session_list(desk: Desk, views: Sequence[SessionView]) -> Iterator[Block]:
    columns = (*_naming(desk), Column("Prompts", 10, right=True), Column("Tool calls", 11, right=True))
    yield from tables(columns, (_session_row(view, desk) for view in views))


def _naming(desk: Desk) -> tuple[Column, ...]:
    return Column("Label", 7), Column("Title and id", 39), Column("State", 16), desk.time_column("Started")


def _named(view: SessionView, desk: Desk, below_state: Text = ()) -> tuple[Text, ...]:
    record = view.session
    title = record.title or record.opening
    ink = {State.PRESENT: Ink.PLAIN, State.DELETED: Ink.DANGER}.get(record.state, Ink.MUTED)
    return (
        desk.session(view.ref),
        join(BREAK, spans(one_line(title, 90)), spans(one_line(record.id), Ink.MUTED, mono=True)),
        join(BREAK, spans(words.STATES[record.state], ink), below_state),
        desk.time_cell(record.started),
    )


def _program(view: SessionView, desk: Desk) -> Text:
    account = one_line(view.home.name, 30) if len(desk.contents.homes) > 1 else ""
    return join(DOT, muted(view.session.client), muted(account))


def _session_row(view: SessionView, desk: Desk) -> tuple[Text, ...]:
    record = view.session
    counts = (record.prompts, record.tool_calls)
    return (
        *_named(view, desk, _program(view, desk)),
        *(spans(f"{n:,}") if n or record.state is State.PRESENT else muted("unknown") for n in counts),
    )


def manifest(desk: Desk) -> Iterator[Block]:
    """The cited files are always listed, or the citations would mean nothing."""
    yield desk.appendix(Section.MANIFEST.heading, "manifest")
    yield from file_list(desk, whole=desk.has(Section.MANIFEST))


def file_list(desk: Desk, *, whole: bool) -> Iterator[Block]:
    listed = [entry for key, entry in desk.files.items() if whole or key in desk.cited]
    if whole:
        lead = f"Every file that Contrail read: {len(listed):,} in all."
    else:
        lead = f"Only the files that this report cites: {part_of(len(listed), len(desk.files), 'file')} read."
    yield Paragraph(spans(f"{lead} Paths start at the source."), leads=bool(listed))
    several = len(desk.contents.sources) > 1
    rows = ((spans(label), _file(file, desk, several=several)) for label, file in listed)
    yield from tables((Column("Label", 7), Column("Path, SHA-256, size and time modified", 93)), rows, dense=True)


def _file(file: FileView, desk: Desk, *, several: bool) -> Text:
    about = " · ".join(filter(None, (count(file.size, "byte"), desk.time(file.modified))))
    source = f"Source {file.ref.source}: " * several
    return spans(f"{source}{file.path}\n") + spans(file.sha256, Ink.MUTED, mono=True) + muted(f" · {about}")
