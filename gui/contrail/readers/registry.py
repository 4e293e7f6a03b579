"""Every reader. To add one: a module, its line here, and a test."""

from collections.abc import Iterator

from msgspec import structs

from contrail.evidence.files import Home
from contrail.readers import (
    app_database,
    checkpoints,
    editor_metadata,
    events,
    legacy,
    logs,
    repo_cache,
    rewind,
    session_folder,
    session_store,
    settings,
    vscode,
    web_storage,
    web_view,
)
from contrail.readers.other_files import OTHER_FILES
from contrail.readers.reader import Artefact, Reader

_MODULES = (
    events,
    legacy,
    session_folder,
    rewind,
    editor_metadata,
    session_store,
    app_database,
    repo_cache,
    checkpoints,
    logs,
    settings,
    web_storage,
    web_view,
    vscode,
)
_SPECIFIC: tuple[Reader, ...] = tuple(reader for module in _MODULES for reader in module.READERS)
READERS = {reader.label: reader for reader in (*_SPECIFIC, OTHER_FILES)}


def claim_all(home: Home) -> Iterator[tuple[Reader, Artefact]]:
    """Each artefact of a home, with its reader."""
    claimed: set[str] = set()
    for reader in _SPECIFIC:
        for artefact in reader.claim(home):
            claimed.update(file.path for file in (artefact.file, *artefact.companions.values()))
            yield reader, artefact
    rest = structs.replace(home, files=[file for file in home.files if file.path not in claimed])
    for artefact in OTHER_FILES.claim(rest):
        yield OTHER_FILES, artefact
