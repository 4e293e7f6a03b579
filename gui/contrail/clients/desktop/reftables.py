"""A clone's stack of reftables, which newer git can keep in place of ref files and reflogs."""

import re
from collections.abc import Generator, Iterator
from functools import cache

from contrail.clients.desktop.reflogs import reflog_fact
from contrail.clients.shared.reader import Record
from contrail.evidence.files import EvidenceFile, UnreadableError
from contrail.formats.damage import MAX_DAMAGE, Damage
from contrail.formats.git.reftable import TableLog, TableRef, records
from contrail.formats.text import decode_text
from contrail.model.origin import Origin, Status
from contrail.model.records import Text

MAX_TABLE = 64 * 2**20
_TABLE = re.compile(r"((?:worktrees/[^/]+/)?)reftable/[^/]+\.(?:ref|log)")
_LIST = "reftable/tables.list"


class Reftables:
    """`files` holds the clone's files by their names below `.git`. Only refs that start with `prefix` are kept."""

    def __init__(self, clone: str, files: dict[str, EvidenceFile], prefix: str) -> None:
        self._clone, self._files, self._prefix = clone, files, prefix
        self._logged: set[tuple[str, int]] = set()
        self._found: list[tuple[TableRef, Origin, bool]] = []
        self.refs: dict[str, tuple[str, Origin]] = {}
        """The target of each ref that git would find. It is filled as the records are read."""

    def records(self) -> Iterator[Record]:
        """Reflog entries, problems, and as text the refs that were deleted or moved."""
        listed = yield from self._listed()
        for name, file in sorted(self._files.items()):
            if table := _TABLE.fullmatch(name):
                try:
                    yield from self._read(file, table[1], current=not table[1] and (listed is None or name in listed))
                except (OSError, UnreadableError) as error:
                    yield file.gap(f"the refs in it cannot be read: {getattr(error, 'strerror', error)}")
        self._found.sort(key=lambda found: found[0].update)
        newest = {ref.name: (ref.target, origin) for ref, origin, current in self._found if current}
        self.refs = {name: (target, origin) for name, (target, origin) in newest.items() if target}
        for ref, origin, _ in self._found:
            if ref.target and ref.target != self.refs.get(ref.name, ("",))[0]:
                yield Text("earlier git ref", f"{ref.name} {ref.target}", (origin,), status=Status.SUPERSEDED)

    def _listed(self) -> Generator[Record, None, set[str] | None]:
        """The tables that are in the stack, or None if that is not known."""
        if not (file := self._files.get(_LIST)):
            return None
        try:
            listed = {f"reftable/{name}" for name in decode_text(file.read(MAX_TABLE)).split()}
        except (OSError, UnreadableError) as error:
            yield file.gap(f"it cannot be read: {getattr(error, 'strerror', error)}")
            return None
        if missing := listed - self._files.keys():
            message = f"tables of refs that it lists are missing, so checkpoints may be too: {len(missing):,}"
            yield file.gap(message, "Collect the clone's whole .git/reftable folder.")
            return None
        return listed or None

    def _read(self, file: EvidenceFile, worktree: str, *, current: bool) -> Iterator[Record]:
        data = file.read(MAX_TABLE)

        @cache
        def cite(start: int, end: int, where: str) -> Origin:
            return file.origin(start, data[start:end], where)

        damaged = 0
        for record in records(data):
            if isinstance(record, Damage):
                if (damaged := damaged + 1) <= MAX_DAMAGE:
                    reason = record.reason + "; later damage is not listed" * (damaged == MAX_DAMAGE)
                    yield file.damage(reason, cite(record.start, record.end, "damaged bytes"))
            elif isinstance(record, TableLog):
                ref, entry = worktree + record.ref, record.entry
                if (ref, entry.number) not in self._logged:
                    self._logged.add((ref, entry.number))
                    yield reflog_fact(self._clone, ref, entry, cite(entry.start, entry.end, "compressed log block"))
            elif record.name.startswith(self._prefix):
                self._found.append((record, cite(record.start, record.end, "ref record"), current))
