"""What every section writes from: the selection, and one way to name sessions, cite bytes and print times."""

from datetime import datetime
from string import ascii_uppercase

from contrail.case import Case
from contrail.model import labels
from contrail.model.basis import Basis
from contrail.model.origin import Origin, Origins
from contrail.model.progress import Progress
from contrail.model.session import State
from contrail.model.text import count, one_line
from contrail.model.times import UNDATED, TimeMeaning, show_known_time
from contrail.query import ExhibitReader
from contrail.query.views import EVERY_COPY, Ref, SessionView
from contrail.reports.blocks import Heading, ReportColumn, Text
from contrail.reports.examiner_work import ExaminerWork
from contrail.reports.options import Depth, Section
from contrail.reports.selection import Selection
from contrail.reports.spans import BREAK, DOT, heading, join, muted, spans


class ReportContext:
    def __init__(self, selection: Selection, progress: Progress, case: Case | None = None) -> None:
        self.selection, self.contents, self.options = selection, selection.contents, selection.options
        self.progress = progress
        self.work = ExaminerWork(selection, case)
        self.exhibit_reader = ExhibitReader(selection.whole_case, progress)
        self.printed_changes: set[int] = set()
        """Of the transcript in hand: the hashes of the diffs that its calls have shown."""
        # Numbered across the whole case, so that S3 and F12 are the same in every report of it.
        self._sessions = {view.ref: number for number, view in enumerate(selection.whole_case.sessions(EVERY_COPY), 1)}
        self._by_id = {(view.home.ref, view.session.id): view.ref for view in self.contents.sessions(EVERY_COPY)}
        files = enumerate(selection.whole_case.files(), 1)
        own = None if self.contents is selection.whole_case else {file.ref for file in self.contents.files()}
        self.files = {
            (file.ref.source, file.path): (f"F{n}", file) for n, file in files if own is None or file.ref in own
        }
        self.cited: set[tuple[int, str]] = set()
        self._selected = {view.ref for view in selection.sessions}
        self.quoted = {view.ref for view in selection.sessions if self._is_quoted(view)}
        """The sessions whose transcripts the report holds."""
        self._chapters = 0
        self._letters = iter(ascii_uppercase)

    @property
    def covered(self) -> str:
        """ "17 sessions", or "3 of 17 sessions"."""
        chosen, total = self.selection.session_count, len(self.contents.sessions())
        return count(total, "session") if chosen == total else part_of(chosen, total, "session")

    def has(self, section: Section) -> bool:
        return section in self.options.sections

    def chapter(self, title: str, anchor: str) -> Heading:
        self._chapters += 1
        self.progress(f"Writing the report: {title}", 0, 0)
        return heading(1, str(self._chapters), title, anchor)

    def appendix(self, title: str, anchor: str) -> Heading:
        return heading(1, next(self._letters), title, anchor)

    def see(self, section: Section) -> Text:
        """A sentence that points to a section, if the report has it."""
        return spans(" See ") + spans(section.heading, link=section) + spans(".") if self.has(section) else ()

    def time(self, moment: datetime | None, *, exact: bool = False) -> str:
        return show_known_time(moment, self.options.zone, exact=exact)

    def time_column(self, title: str = "Time recorded", width: int = 16) -> ReportColumn:
        if self._fixed_zone:
            return ReportColumn(f"{title} ({self.options.zone.tzname(None)})", width)
        return ReportColumn(title, max(width, 22))

    def time_cell(self, moment: datetime | None, meaning: TimeMeaning = UNDATED) -> Text:
        """A zone with summer time is named in each cell, and any other once, in the column's title."""
        shown = show_known_time(moment, self.options.zone, exact=False, named=not self._fixed_zone)
        doubt = labels.time_doubt(meaning)
        return join(BREAK, spans(shown), muted(doubt)) if shown else muted("not dated")

    def explained_time(self, moment: datetime | None, meaning: TimeMeaning) -> Text:
        """For a table whose rows' times mean different things."""
        words = meaning.event if meaning.basis is not Basis.UNKNOWN else meaning.event.rpartition(".")[2]
        said = muted(", ".join(filter(None, (labels.time_doubt(meaning), one_line(words)))) if moment else "")
        return join(BREAK, self.time_cell(moment), said)

    def period(self, first: datetime | None, last: datetime | None) -> str:
        return " to ".join(dict.fromkeys(self.time(moment) for moment in (first, last) if moment))

    def label(self, session: Ref) -> str:
        return f"S{self._sessions[self._listed(session)]}"

    def parent(self, fork: SessionView) -> Ref | None:
        parent = self._by_id.get((fork.home.ref, fork.session.forked_from or ""))
        return parent if parent is None or parent in self.quoted else self.contents.counted_as(parent)

    def anchor(self, ref: Ref) -> str:
        """Of a session or an item."""
        return f"s{self._sessions[ref.session]}" + (f"-{ref.position}" if ref.position >= 0 else "")

    def session(self, ref: Ref | None, title: int = 0) -> Text:
        """A session's label, with that much of its title, as a link if the report holds its transcript."""
        if ref is None:
            return ()
        ref = self._listed(ref)
        link = self.anchor(ref) if ref in self.quoted else ""
        name = " " + one_line(self.contents.session(ref).name, title) if title else ""
        return spans(self.label(ref), link=link) + spans(name)

    def call(self, ref: Ref) -> Text:
        """The label of a tool call's session, as a link to the call itself where that is printed."""
        if ref.session in self.quoted and self.options.detail is not Depth.CONVERSATION:
            return spans(self.label(ref), link=self.anchor(ref))
        return self.session(ref)

    def cite(self, origins: Origins) -> Text:
        """The short form, such as F12:4096+356, of the best origin."""
        if not origins:
            return ()
        origin = origins[0]
        key = origin.source, origin.file
        if key not in self.files:
            return muted(one_line(origin.file, 200))
        self.cited.add(key)
        span = "" if origin.offset is None else f":{origin.offset}+{origin.length}"
        return muted(self.files[key][0] + span + ("" if origin.image_offset is None else f" @{origin.image_offset}"))

    def cite_in_full(self, origins: Origins) -> Text:
        if not origins:
            return ()
        return join(DOT, muted(place(origins[0])), self.cite(origins))

    def _listed(self, ref: Ref) -> Ref:
        """Its session; or, if the report lists that only in another copy of the home, that copy."""
        own, counted = ref.session, self.contents.counted_as(ref.session)
        return counted if counted in self._selected and own not in self._selected and own not in self.quoted else own

    @property
    def _fixed_zone(self) -> bool:
        return self.options.zone.utcoffset(None) is not None

    def _is_quoted(self, view: SessionView) -> bool:
        if view.session.state is State.DELETED and self.has(Section.DELETED):
            return True
        return is_told(view) and self.has(Section.TRANSCRIPTS)


def is_told(view: SessionView) -> bool:
    """Whether there is a conversation to print, or a deletion to describe."""
    return view.session.state in (State.PRESENT, State.DELETED) or view.session.prompts > 0


def place(origin: Origin) -> str:
    """The file's name and the place in it. A row's history, which follows a semicolon, is left to the JSON export."""
    return one_line(", ".join(filter(None, (origin.file.rpartition("/")[2], origin.where.partition(";")[0]))), 160)


def part_of(shown: int, total: int, noun: str, plural: str = "") -> str:
    """ "12 of 340 items"."""
    return f"{shown:,} of {count(total, noun, plural)}"
