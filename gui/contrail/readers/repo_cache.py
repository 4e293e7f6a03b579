"""`repo-metadata-cache.db`: what the desktop app fetched from GitHub. Only its tables' names are known."""

from collections.abc import Iterator

from contrail.evidence.files import Area
from contrail.model.records import Record, Topic
from contrail.readers.database import NamedRow
from contrail.readers.reader import Artefact, Reader, databases
from contrail.readers.rows import read_rows, row_fact


def _row(row: NamedRow) -> Iterator[Record]:
    topic = Topic.ACCOUNTS if row.table == "github_metadata_account_lifecycle" else Topic.PROJECTS
    yield row_fact(row, topic, "cached GitHub metadata", row.table or "unknown table", None, None, "updated_at")


def _read(artefact: Artefact) -> Iterator[Record]:
    return read_rows(artefact, {}, other=_row)


READERS = (Reader("repo-metadata-cache.db", databases(Area.COPILOT, r"repo-metadata-cache\.db"), _read),)
