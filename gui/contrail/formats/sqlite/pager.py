"""Every surviving image of every page, and which of them was current when.

Time is counted in commits. The main file is time 0 and the write-ahead log's commits are 1, 2 and so on. What is left
of earlier logs and of finished journals has negative times, and what was never committed comes after the last commit.
"""

import re
from collections import Counter
from collections.abc import Iterator, MutableMapping
from enum import Enum
from itertools import chain, groupby, pairwise

from msgspec import Struct
from msgspec.structs import replace

from contrail.formats.damage import MAX_DAMAGE, Damage
from contrail.formats.sqlite.header import HEADER_SIZE, PAGE_SIZES, Header, read_header
from contrail.formats.sqlite.journal import JournalRecord, journal_page_size, read_journal
from contrail.formats.sqlite.results import Buffer, ByteRange, Part
from contrail.formats.sqlite.wal import Frame, read_wal, wal_page_size
from contrail.scratch import Appendable, Groups, Scratch

MAX_SEARCHED = 4 * 2**20
"""The bytes of damaged pages that are tried, in one pass, as the start of a cell."""
_USUAL_PAGE_SIZE = 4096
_SAMPLE, _SAMPLED_PAGES = 2**24, 500
_WIDE_TABLE = re.compile(rb"(\0?)t\0a\0b\0l\0e\0.{2,600}?C\0R\0E\0A\0T\0E\0 \0T", re.DOTALL)
_READS_PER_PAGE, _LEAST_ALLOWANCE = 64, 20_000
_IN_WAL, _IN_JOURNAL = 2**60, 2**61


class CommitState(Enum):
    """A page image's relation to the committed history, which says how far it can be trusted."""

    COMMITTED = "committed"
    """Part of the unbroken history from the main file to the last commit."""
    EARLIER = "earlier"
    """From before that history."""
    UNCOMMITTED = "uncommitted"
    CHECKPOINTED = "mirror"
    """A main-file page that a checkpoint has copied from the log, so it says nothing of time 0."""
    CORRUPT = "corrupt"


ImageId = int
"""Tells the images of one database apart, in tables."""


class PageImage(Struct, frozen=True, gc=False):
    """One version of one page."""

    id: ImageId
    number: int
    part: Part
    offset: int
    time: int
    commit_state: CommitState
    where: str
    generation: int = 0
    """Tells apart the earlier uses of the log or the journal: 1 is the most recent."""

    def span(self, start: int, end: int) -> ByteRange:
        return ByteRange(self.part, self.offset + start, end - start)


class Pager:
    """The pages of a main file, its log and its journal, by number and commit."""

    def __init__(self, main: Buffer, wal: Buffer, journal: Buffer, scratch: Scratch) -> None:
        self.scratch = scratch
        """For every table that has an entry for each page or each row."""
        self.files = {Part.MAIN: main, Part.WAL: wal, Part.JOURNAL: journal}
        self.damage: list[tuple[Part, Damage]] = []
        self._reported: set[tuple[Part, Damage]] = set()
        stored = read_header(main[:HEADER_SIZE])
        declared = stored.page_size if stored else wal_page_size(wal) or journal_page_size(journal)
        self.page_size = declared or _guess_page_size(main)
        self.loose = stored is None and _starts_a_page(main, 0)
        """The first page is cut away, so the numbers of the others are not known. They are counted from 2."""
        self.wal = read_wal(wal, self.page_size, scratch)
        self.journal = read_journal(journal, self.page_size, scratch)
        self.now = 0
        """The last commit."""
        self.main_pages = -(-len(main) // self.page_size) + self.loose
        self.shared: MutableMapping[ImageId, None] = scratch.mapping()
        """The present pages that damaged links put in two tables."""
        self.unlisted: Appendable[tuple[PageImage, int, int]] = scratch.appendable()
        """The ranges of damaged pages that no row accounts for. It grows as rows are read."""
        self._later: MutableMapping[int, PageImage] = scratch.mapping()
        """The pages of the main file that are not as they were at time 0."""
        self._committed: Groups[int, PageImage] = scratch.groups()
        self._others: Groups[int, PageImage] = scratch.groups()
        self._add_wal()
        self._add_journal()
        self.header = self.header_at(self.now) or stored
        self.usable = self.page_size - (self.header.reserved if self.header else 0)
        self.encoding = self.header.encoding if self.header else _guess_encoding(main)
        self._check_files(stored)
        self.allow()

    def read(self, image: PageImage) -> bytes:
        """The usable bytes of a page; fewer if the file is cut short."""
        return self.files[image.part][image.offset : image.offset + self.usable]

    def peek(self, image: PageImage, start: int, end: int) -> bytes:
        return self.files[image.part][image.offset + start : image.offset + end]

    def at(self, number: int, time: int) -> PageImage | None:
        """The page as it was after a commit, if that is known."""
        image = next(self._versions(number, time), None)
        return image if image and image.time <= time else None

    def is_present(self, image: PageImage) -> bool:
        """Whether it is the page as it was after the last commit."""
        return image.commit_state is CommitState.COMMITTED and self.next_change(image.number, image.time) > self.now

    def during(self, number: int, start: int, end: int) -> Iterator[tuple[PageImage, int, int]]:
        """The versions of a page from time `start` up to `end`, each with its share of that period."""
        for image, following in pairwise(chain(self._versions(number, start), [None])):
            if image is None or image.time >= end:
                return
            yield image, max(start, image.time), min(end, following.time if following else end)

    def next_change(self, number: int, time: int) -> int:
        """The first commit after `time` that wrote a page; if none did, the time after the last commit."""
        for image in self._committed.since(number, (time, 0)) if time < self.now else ():
            if image.time > time:
                return image.time
        return self.now + 1

    def others(self, number: int) -> Iterator[PageImage]:
        """The versions of a page outside the committed history, oldest first."""
        return self._others.of(number)

    def main(self, number: int) -> PageImage | None:
        if not self.loose < number <= self.main_pages:
            return None
        return self._later.get(number) or self._main_image(number, 0, CommitState.COMMITTED)

    def images(self) -> Iterator[PageImage]:
        """Every image of every page."""
        yield from filter(None, map(self.main, range(1, self.main_pages + 1)))
        for versions in (self._committed, self._others):
            yield from (image for number in versions for image in versions.of(number) if image.part is not Part.MAIN)

    def allow(self) -> None:
        """Start a pass. Links that share pages could make its work grow as the square of the file, so it is bounded."""
        allowance = _LEAST_ALLOWANCE + _READS_PER_PAGE * sum(map(len, self.files.values())) // self.page_size
        self._allowances = [allowance, allowance]
        self._searchable = MAX_SEARCHED

    def may_search(self, length: int) -> bool:
        """Whether this many more bytes of damaged pages may be searched for cells."""
        self._searchable -= length
        if self._searchable < 0:
            self.report(Part.MAIN, Damage(0, 0, "it has too many damaged pages, so some were searched only for text"))
        return self._searchable >= 0

    def follow(self, live: bool) -> bool:
        """Whether one more link may be followed. Live rows have an allowance that recovery cannot use up."""
        self._allowances[live] -= 1
        if self._allowances[live] == -1:
            self.report(Part.MAIN, Damage(0, 0, "its pages link to one another too often, so some were not read"))
        return self._allowances[live] >= 0

    def header_at(self, time: int) -> Header | None:
        image = self.at(1, time)
        header = read_header(self.peek(image, 0, HEADER_SIZE)) if image else None
        return header if header and header.page_size == self.page_size else None

    def report(self, part: Part, damage: Damage) -> None:
        """Note damage once, however often its bytes are read."""
        if len(self.damage) > MAX_DAMAGE or (part, damage) in self._reported:
            return
        self._reported.add((part, damage))
        if len(self.damage) == MAX_DAMAGE:
            damage = Damage(damage.start, damage.end, f"there is more damage than the {MAX_DAMAGE} places listed")
        self.damage.append((part, damage))

    def report_page(self, image: PageImage, reason: str) -> None:
        end = min(image.offset + self.page_size, len(self.files[image.part]))
        self.report(image.part, Damage(image.offset, end, f"{image.where}: {reason}"))

    def report_missing_link(self, image: PageImage, reason: str) -> None:
        """A log that lies alone is expected to lack pages. Its reader reports the missing database instead."""
        if len(self.files[Part.MAIN]):
            self.report_page(image, reason)

    def _versions(self, number: int, time: int) -> Iterator[PageImage]:
        """The committed ones, from that which stood at a time."""
        if number in self._committed:
            return self._committed.since(number, (time, 0))
        image = self.main(number)
        return iter([image] if image and image.commit_state is CommitState.COMMITTED else [])

    def _main_image(self, number: int, time: int, commit_state: CommitState, note: str = "") -> PageImage:
        where = f"loose page {number - 1}" if self.loose else f"page {number}"
        offset = (number - 1 - self.loose) * self.page_size
        return PageImage(number, number, Part.MAIN, offset, time, commit_state, where + note)

    def _add_wal(self) -> None:
        for frame in self.wal.committed:
            time = self.now + 1
            first = next(self._committed.since(frame.page, (time, 0)), None)
            if first and first.time == time:  # Written twice in one transaction.
                self._committed.remove(frame.page, (time, 0))
                self._keep(replace(first, commit_state=CommitState.UNCOMMITTED))
            self._commit(_frame_image(frame, time, CommitState.COMMITTED))
            self.now += bool(frame.pages_after)
        self._place_main()
        time = self.now + 1
        note = " (not applied, because of damage)" if self.wal.damage else " (not committed)"
        for frame in self.wal.unapplied:
            self._keep(_frame_image(frame, time, CommitState.UNCOMMITTED, note))
            time += bool(frame.pages_after)
        time = 0
        for generation in self.wal.older:
            for count, frame in enumerate(self.wal.older.of(generation)):
                time -= bool(frame.pages_after) or not count
                self._keep(_frame_image(frame, time, CommitState.EARLIER, " (older salt)", generation))

    def _place_main(self) -> None:
        """Put the main file's pages before the log's versions of them, unless a checkpoint copied them from the log."""
        same_frames: Appendable[tuple[int, PageImage | None]] = self.scratch.appendable()
        same_frames.extend((number, self._same_frame(number)) for number in self._committed)
        # No checkpoint got past a page's last frame without copying it, so a later twin is only a coincidence.
        last_frames = (self.at(number, self.now) for number, same_frame in same_frames if not same_frame)
        reach = min((image.time for image in last_frames if image), default=self.now + 1)
        for number, same_frame in same_frames:
            if same_frame and same_frame.time < reach:
                self._later[number] = self._main_image(number, same_frame.time, CommitState.CHECKPOINTED)
            elif image := self.main(number):
                self._commit(image)

    def _same_frame(self, number: int) -> PageImage | None:
        size, wal = self.page_size, self.files[Part.WAL]
        data = self.files[Part.MAIN][(number - 1) * size : number * size]
        return next(
            (image for image in self._committed.of(number) if wal[image.offset : image.offset + size] == data), None
        )

    def _add_journal(self) -> None:
        """Roll back an unfinished transaction, as SQLite would."""
        journal = self.journal
        if journal.hot and not self.now:
            for record in journal.hot:
                if record.page not in self._committed:
                    self._commit(_record_image(record, CommitState.COMMITTED, 0))
            for number in range(1, self.main_pages + 1):
                if number in self._committed or number > journal.pages_before:
                    self._later[number] = self._main_image(number, 1, CommitState.UNCOMMITTED, " (not committed)")
                    self._keep(self._later[number])
        older = (run for _, run in groupby(journal.older, lambda record: record.nonce))
        for generation, run in enumerate(chain([iter(journal.hot)] if self.now else [], older), 1):
            for record in run:
                self._keep(_record_image(record, CommitState.EARLIER, generation))

    def _commit(self, image: PageImage) -> None:
        self._committed.add(image.number, image, (image.time, 0))

    def _keep(self, image: PageImage) -> None:
        self._others.add(image.number, image, (image.time, image.offset))

    def _check_files(self, stored: Header | None) -> None:
        size = len(self.files[Part.MAIN])
        if stored is None and size:
            reason = "the file does not start with a valid SQLite header: it is overwritten, encrypted or not SQLite"
            self.report(Part.MAIN, Damage(0, min(size, HEADER_SIZE), reason))
        elif size % self.page_size:
            self.report(Part.MAIN, Damage(size - size % self.page_size, size, "the file ends in the middle of a page"))
        elif stored and stored.pages and stored.pages > self.main_pages and not (self.now or self.journal.hot):
            reason = f"the file is cut short: it has {self.main_pages:,} of its {stored.pages:,} pages"
            self.report(Part.MAIN, Damage(size, size, reason))
        for part, found in ((Part.WAL, self.wal.damage), (Part.JOURNAL, self.journal.damage)):
            for damage in found:
                self.report(part, damage)


def _frame_image(frame: Frame, time: int, commit_state: CommitState, note: str = "", generation: int = 0) -> PageImage:
    if frame.corrupt:
        commit_state, note = CommitState.CORRUPT, " (bad checksum)"
    return PageImage(
        _IN_WAL + frame.index,
        frame.page,
        Part.WAL,
        frame.offset,
        time,
        commit_state=commit_state,
        where=f"WAL frame {frame.index}{note}, page {frame.page}",
        generation=generation,
    )


def _record_image(record: JournalRecord, commit_state: CommitState, generation: int) -> PageImage:
    return PageImage(
        _IN_JOURNAL + record.index,
        record.page,
        Part.JOURNAL,
        record.offset,
        -generation,
        commit_state=commit_state,
        where=f"journal record {record.index}, page {record.page}",
        generation=generation,
    )


def _starts_a_page(main: Buffer, at: int) -> bool:
    """Whether a b-tree page with cells could start here."""
    head = main[at : at + 8]
    return len(head) == 8 and head[0] in (2, 5, 10, 13) and 0 < int.from_bytes(head[3:5]) < 0x1000 and head[7] <= 60


def _guess_page_size(main: Buffer) -> int:
    """Without a header: of the sizes that suit the starts and cell pointers of most pages, the usual or largest."""
    step = PAGE_SIZES[0]
    starts = [at for at in range(0, min(len(main), _SAMPLE), step) if _starts_a_page(main, at)][:_SAMPLED_PAGES]
    votes: Counter[int] = Counter()
    for at in starts:
        first = at + (8 if main[at] >= 10 else 12)
        pointers = main[first : first + 2 * int.from_bytes(main[at + 3 : at + 5])]
        last = max((int.from_bytes(pointers[n : n + 2]) for n in range(0, len(pointers), 2)), default=0)
        votes.update(size for size in PAGE_SIZES if last < size and at % size == 0)
    likely = [size for size in votes if votes[size] >= 0.95 * max(votes.values())]
    return _USUAL_PAGE_SIZE if _USUAL_PAGE_SIZE in likely else max(likely, default=_USUAL_PAGE_SIZE)


def _guess_encoding(main: Buffer) -> str:
    """Without a header: the one in which a definition is spelt. Its type, `table`, follows a byte that is not 0."""
    head = main[:_SAMPLE]
    if b"CREATE TABLE" in head or not (found := _WIDE_TABLE.search(head)):
        return "utf-8"
    return "utf-16-be" if found[1] else "utf-16-le"
