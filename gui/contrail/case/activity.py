"""The case's activity log: what was opened, verified, searched, revealed and exported. It only grows."""

from collections.abc import Callable
from datetime import UTC, datetime

from contrail.case.casefile import CaseFile, storable
from contrail.case.views import Activity


def record(file: CaseFile, action: str, masked_detail: str) -> None:
    file.write("INSERT INTO activity VALUES (?, ?, ?)", datetime.now(UTC).isoformat(), action, storable(masked_detail))


def entries(file: CaseFile, mask: Callable[[str], str]) -> list[Activity]:
    """Masked again, since an entry can hold a secret that was found after it was written."""
    rows = file.read("SELECT time, action, detail FROM activity ORDER BY rowid")
    return [Activity(datetime.fromisoformat(time), action, mask(detail)) for time, action, detail in rows]
