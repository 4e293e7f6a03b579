"""The list of credentials to rotate, as CSV. It names each secret by its label and never holds a value."""

from collections.abc import Iterable
from typing import BinaryIO

from contrail.model import labels
from contrail.model.times import iso
from contrail.query import Contents
from contrail.query.views import Scope, SecretView
from contrail.reports.csv_cells import write_rows

HEADER = (
    *("Secret", "Kind", "Confidence", "Advice", "Sent to model", "Outlived deletion", "Introduced by"),
    *("First seen", "Last seen", "Copies", "Places", "Users", "Hosts", "Files"),
    *("Variable", "Account", "Server", "Identifier"),
)


def write_rotation_list(contents: Contents, scope: Scope, stream: BinaryIO) -> int:
    """Those sent to the model come first, and false alarms are left out. Returns the number of secrets."""
    secrets = [secret for secret in contents.secrets(scope) if not secret.false_alarm]
    secrets.sort(key=lambda secret: not secret.sent_to_model)
    return write_rows(stream, HEADER, map(_row, secrets))


def _row(secret: SecretView) -> list[str | int | None]:
    occurrences = secret.places
    times = [occurrence.time for occurrence in occurrences if occurrence.time]
    return [
        secret.label,
        secret.kind,
        secret.confidence,
        secret.advice,
        "yes" if secret.sent_to_model else "not seen",
        "yes" if secret.outlived_deletion else "not seen",
        secret.introduced_by,
        iso(min(times, default=None)),
        iso(max(times, default=None)),
        len(occurrences),
        _distinct(occurrence.place.name for occurrence in occurrences),
        _distinct(occurrence.home.user for occurrence in occurrences),
        _distinct(occurrence.home.host for occurrence in occurrences),
        _distinct(origin.file for occurrence in occurrences for origin in occurrence.origins),
        *(names for _, names in labels.found_beside([occurrence.beside for occurrence in occurrences])),
        secret.identifier,
    ]


def _distinct(names: Iterable[str | None]) -> str:
    return " | ".join(dict.fromkeys(filter(None, names)))
