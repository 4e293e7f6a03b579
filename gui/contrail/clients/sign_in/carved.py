"""Deleted sign-in files in a disk image."""

import re
from collections.abc import Iterator

from contrail.clients.shared import plugin_folder
from contrail.clients.shared.carved_files.candidates import Candidate
from contrail.clients.shared.carved_files.checks import DATABASE_STARTS, database_length, database_opening, whole_json
from contrail.clients.shared.carved_files.formats import CarvedFormat, Checked, always
from contrail.clients.shared.reader import Artefact, Record
from contrail.clients.sign_in import auth_database, json_files
from contrail.model.records import Credential, Fact
from contrail.model.values import as_dict

_COLUMN = b"token_ciphertext"
_ACCOUNTS = rb'\{\s*"[\w.:-]{1,200}":\s*\{[^{}]{0,300}"oauth_token"'
_FORMAT = CarvedFormat(
    folder="sign-in",
    area=plugin_folder.AREA.folder_name,
    paths=rf"/{plugin_folder.AREA.folder_name}/(?:apps\.json|hosts\.json|auth\.db(?:-wal)?)",
    opening=re.compile(_ACCOUNTS + b"|" + database_opening(_COLUMN), re.DOTALL),
    first_bytes=b"{" + DATABASE_STARTS,
)


def _check(candidate: Candidate) -> Checked | None:
    """A list of accounts must lie in one cluster, or have a record, since no part of it can be marked as partial."""
    if database := database_length(candidate, _COLUMN):
        return Checked(database[0], f"auth{database[1]}")
    value, length = whole_json(candidate, 0, most=2**14) or (None, 0)
    accounts = as_dict(value)
    if not accounts or not all({"user", "oauth_token"} <= as_dict(one).keys() for one in accounts.values()):
        return None
    if candidate.borders(0, length) and not candidate.ordered:
        return None
    return Checked(length, "apps.json" if any("githubAppId" in one for one in accounts.values()) else "hosts.json")


def _read(artefact: Artefact) -> Iterator[Record]:
    """A row of another database's page has no time in the right column."""
    if artefact.file.name.endswith(".json"):
        return json_files.ACCOUNTS.read(artefact)
    records = auth_database.READER.read(artefact)
    return (record for record in records if isinstance(record, Fact | Credential) and record.time)


CARVER = _FORMAT.carver(always(_check))
READER = _FORMAT.reader("Carved editor sign-in files", "", _read)
