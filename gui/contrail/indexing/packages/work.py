"""What an export holds besides records: where it comes from, the examiner's work, and the findings."""

from collections.abc import Iterator, Sequence

from contrail.evidence.package import PackedExhibit
from contrail.indexing.packages import entries
from contrail.indexing.packages.records import Converter, known
from contrail.model.finding import FindingKind
from contrail.model.labels import capital
from contrail.model.origin import Origin
from contrail.model.package import (
    EXHIBITS,
    Chapter,
    ExportedFinding,
    ExportedMark,
    PackageInfo,
    Quoted,
    Statement,
    conclusion_statement,
    mark_statement,
)
from contrail.model.text import count, show_size
from contrail.model.times import parse_time, show_time

Pairs = tuple[tuple[str, str], ...]
_FIRST_RELEASE = (
    "The first release made it, which gave no basis for a verdict. It could show a skipped command as run, and a "
    "program’s text as the user’s. Its findings were made on opening it."
)


def details(export: entries.ExportEntry, info: PackageInfo) -> Pairs:
    """A report that is made from it prints these."""
    log = export.activity_log
    broken = f"; broken at entry {log.broken_at:,}" if log and log.broken_at is not None else ""
    return _given(
        ("SHA-256", info.sha256),
        ("Exported", f"{show_time(info.exported, exact=False) or 'At an unknown time'}, with {export.generator}"),
        *((f"Its {_words(name).replace('number', 'case number')}", value) for name, value in export.case.items()),
        ("Caution", _FIRST_RELEASE * (export.findings is None)),
        ("Its scope", export.scope),
        ("It leaves out", export.left_out),
        ("Its homes", " ".join(one.text for one in export.home_decisions)),
        ("It withholds", count(info.withheld, "thing") * bool(info.withheld)),
        ("Evidence changed or lost", count(info.differences, "file") * bool(info.differences)),
        ("Its evidence", "; ".join(f"{one.path} ({one.kind})" for one in export.sources)),
        ("Its activity log", f"{count(log.entries, 'entry', 'entries')}, head {log.head}{broken}" if log else ""),
    )


def marks(export: entries.ExportEntry, convert: Converter) -> Iterator[ExportedMark]:
    for one in convert.each(export.marks, entries.MarkEntry, "marks"):
        marked = Quoted(one.title, one.session_id, convert.origins(one.origins), one.excerpt)
        yield ExportedMark(marked, one.tags, one.note, one.reviewer, parse_time(one.edited))


def chapters(
    export: entries.ExportEntry, convert: Converter, files: Sequence[PackedExhibit], marks: Sequence[ExportedMark]
) -> list[Chapter]:
    conclusions = [Statement("Summary", export.summary)] * bool(export.summary)
    for one in convert.each(export.conclusions, entries.ConclusionEntry, "conclusions"):
        cites = tuple(Quoted(cite.title, cite.session_id, convert.origins(cite.origins)) for cite in one.cites)
        conclusions.append(conclusion_statement(one.number, one.text, one.exhibits, cites))
    return [
        Chapter("Conclusions", tuple(conclusions)),
        Chapter("Tags and notes", tuple(mark_statement(m.tags, m.note, m.reviewer, m.marked) for m in marks)),
        Chapter("Exhibits", tuple(_exhibits(export, convert, files))),
        Chapter("Withheld", tuple(map(_withheld, convert.each(export.withheld, entries.WithheldEntry, "withheld")))),
        Chapter("Custody", tuple(map(_source, export.sources))),
    ]


def findings(export: entries.ExportEntry, convert: Converter) -> Iterator[ExportedFinding]:
    """Those that cite records. The counts are made again, of what is there."""
    for one in convert.each(export.findings or (), entries.FindingEntry, "findings"):
        if (kind := known(FindingKind, one.kind)) is None:
            convert.damage("findings", f"a finding is of the kind “{one.kind[:80]}”, which this version does not know")
        elif one.origins or one.session_id:
            yield ExportedFinding(
                kind,
                one.text + f" The examiner dismissed this: {one.dismissed}" * bool(one.dismissed),
                one.explanation,
                one.tone,
                session_id=one.session_id,
                time=parse_time(one.time),
                origins=convert.origins(one.origins),
                excerpts=tuple(
                    Quoted(each.of, one.session_id, convert.origins(each.origins), each.text, each.match)
                    for each in one.excerpts
                ),
            )


def _exhibits(export: entries.ExportEntry, convert: Converter, files: Sequence[PackedExhibit]) -> Iterator[Statement]:
    by_number = {file.name.partition("-")[0]: file for file in files}
    for one in convert.each(export.exhibits, entries.ExhibitEntry, "exhibits"):
        cites = [Quoted("Where it comes from", one.session_id, convert.origins(one.origins))]
        if file := by_number.get(f"{EXHIBITS}E{one.number:04}"):
            cites.append(Quoted(file.name, None, (Origin(convert.source, file.name, 0, file.size, None, ""),)))
        about = f"{one.description}, {show_size(one.size)}." + f"\nSHA-256 of the original: {one.sha256}" * bool(
            one.sha256
        )
        yield Statement(f"Exhibit {one.number}: {one.name}", about, tuple(cites))


def _withheld(one: entries.WithheldEntry) -> Statement:
    when = show_time(parse_time(one.time), exact=False)
    parts = (capital(one.kind), count(one.length, one.unit), when, one.session_id and f"session {one.session_id}")
    return Statement(f"Withheld {one.number}: {one.reason}", ", ".join(filter(None, parts)))


def _source(one: entries.SourceEntry) -> Statement:
    custody = ((capital(_words(name)), value) for name, value in one.custody.items())
    pairs = _given(("Path", one.path), ("Kind", one.kind), *one.details, *custody)
    return Statement(f"Source {one.id}", "\n".join(f"{name}: {value}" for name, value in pairs))


def _words(key: str) -> str:
    return key.replace("_", " ")


def _given(*pairs: tuple[str, str]) -> Pairs:
    return tuple(pair for pair in pairs if pair[1])
