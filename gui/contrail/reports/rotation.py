"""The list of credentials to rotate, as CSV. It names each secret by its label and never holds a value."""

from collections.abc import Iterable
from typing import BinaryIO

from contrail.case import Contents
from contrail.case.views import Scope, SecretView
from contrail.model.times import iso
from contrail.reports.csv_cells import write_rows

HEADER = (
    *("Secret", "Kind", "Confidence", "Advice", "Sent to model", "Outlived deletion", "Introduced by"),
    *("First seen", "Last seen", "Copies", "Places", "Users", "Hosts", "Files"),
)


def write_rotation_list(contents: Contents, scope: Scope, stream: BinaryIO) -> int:
    """Those sent to the model come first, and false alarms are left out. Returns the number of secrets."""
    secrets = [secret for secret in contents.secrets(scope) if not secret.false_alarm]
    secrets.sort(key=lambda secret: not secret.sent_to_model)
    return write_rows(stream, HEADER, map(_row, secrets))


def _row(secret: SecretView) -> list[str | int | None]:
    stops = secret.journey
    times = [stop.time for stop in stops if stop.time]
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
        len(stops),
        _distinct(stop.place for stop in stops),
        _distinct(stop.home.user for stop in stops),
        _distinct(stop.home.host for stop in stops),
        _distinct(origin.file for stop in stops for origin in stop.origins),
    ]


def _distinct(names: Iterable[str | None]) -> str:
    return " | ".join(dict.fromkeys(filter(None, names)))
