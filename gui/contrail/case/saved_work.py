"""The examiner's work as a case file holds it, to be read while the evidence is away."""

from contextlib import closing
from datetime import datetime
from pathlib import Path

from contrail.case.anchors import Anchor
from contrail.case.cache import Cache
from contrail.case.casefile import CaseFile
from contrail.case.conclusions import SavedConclusion
from contrail.case.custody import Custody, read_custody
from contrail.case.exhibits import SavedExhibit
from contrail.case.home_decisions import saved_decisions
from contrail.case.marks import load_marks
from contrail.case.paths import folder_beside
from contrail.case.sources import Sources, is_gone
from contrail.case.verify import mask_without_evidence
from contrail.case.withholdings import SavedWithholding
from contrail.model.copies import HomeDecision
from contrail.model.labels import capital
from contrail.model.package import Chapter, Quoted, Statement, conclusion_statement, mark_statement
from contrail.model.text import count
from contrail.model.times import parse_time, show_time
from contrail.query.views import CaseDetails


def saved_chapters(path: Path) -> list[Chapter]:
    """Masked. The file is not changed, so this is not logged."""
    with closing(CaseFile(path, read_only=True)) as file:
        details = {name: str(value) for name, value in file.read("SELECT name, value FROM details") if value}
        named = (name for name in CaseDetails.__struct_fields__ if name in details)
        marks = (mark_statement(m.tags, m.note, m.author, _quoted(m.anchor)) for m in load_marks(file).values())
        chapters = [
            Chapter("Case", tuple(Statement(capital(name), details[name]) for name in named)),
            Chapter("Conclusions", _conclusions(file, details.get("summary", ""))),
            Chapter("Tags and notes", tuple(marks)),
            Chapter("Exhibits", _exhibits(file)),
            Chapter("Withheld", _withheld(file)),
            Chapter("Homes", tuple(map(_decision, saved_decisions(file)))),
            Chapter("Custody", _sources(file)),
            Chapter("Activity log", _log(file)),
        ]
        texts = (text for chapter in chapters for one in chapter.statements for text in (one.title, one.text))
        return mask_without_evidence(file, Cache(folder_beside(path), 0), texts).all(chapters)


def _quoted(anchor: Anchor) -> Quoted:
    return Quoted(anchor.title, None, anchor.origins, anchor.excerpt)


def _conclusions(file: CaseFile, summary: str) -> tuple[Statement, ...]:
    rows = file.read("SELECT value FROM conclusions ORDER BY number")
    saved = enumerate((file.decode(value, SavedConclusion, "conclusions") for (value,) in rows), 1)
    stated = (conclusion_statement(n, one.text, one.exhibits, map(_quoted, one.cited)) for n, one in saved)
    return (*[Statement("Summary", summary)] * bool(summary), *stated)


def _exhibits(file: CaseFile) -> tuple[Statement, ...]:
    rows = file.read("SELECT number, saved FROM exhibits WHERE saved != '' ORDER BY number")
    saved = ((number, file.decode(value, SavedExhibit, "exhibits")) for number, value in rows)
    return tuple(
        Statement(f"Exhibit {n}: {one.name}", f"SHA-256 of the original: {one.sha256}", (_quoted(one.anchor),))
        for n, one in saved
    )


def _withheld(file: CaseFile) -> tuple[Statement, ...]:
    rows = file.read("SELECT number, value FROM withholdings WHERE lifted IS NULL ORDER BY number")
    saved = ((number, file.decode(value, SavedWithholding, "withholdings")) for number, value in rows)
    return tuple(
        Statement(f"Withheld {n}: {one.reason}", f"{capital(one.kind)}, decided at {_time(one.decided)}")
        for n, one in saved
    )


def _decision(one: HomeDecision) -> Statement:
    homes = "\n".join(f"Source {source}: {path}" for source, path in one.homes)
    title = f"{'The same' if one.same else 'Not the same'} home: {one.reason}"
    return Statement(title, f"{homes}\nDecided at {_time(one.decided)}")


def _sources(file: CaseFile) -> tuple[Statement, ...]:
    sources, custody, statements = Sources(file), read_custody(file), []
    for source, path in sources.all().items():
        rows = [("Path", f"{path}{' (not there now)' * is_gone(path)}")]
        rows += [("Hashed", count(len(sources.hashes(source)), "file")), *custody.get(source, Custody()).rows]
        statements.append(Statement(f"Source {source}", "\n".join(f"{name}: {text}" for name, text in rows if text)))
    return tuple(statements)


def _log(file: CaseFile) -> tuple[Statement, ...]:
    chain = file.log_chain()
    broken = f"\nThe chain is broken at entry {chain.broken_at:,}." if chain.broken_at is not None else ""
    rows = file.read("SELECT time, action, detail FROM activity ORDER BY rowid DESC")
    entries = (Statement(f"{_time(parse_time(time))}: {action}", str(detail)) for time, action, detail in rows)
    return (Statement("Hash at its head", chain.head + broken), *entries)


def _time(moment: datetime | None) -> str:
    return show_time(moment, exact=False)
