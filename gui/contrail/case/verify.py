"""Compares the evidence with the hashes that the case recorded when it first read it."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from contrail.case.views import Difference
from contrail.evidence.hashing import digests
from contrail.evidence.source import open_source
from contrail.model.origin import ContrailError
from contrail.model.progress import Progress


def hash_again(path: Path, source: int, scratch: Path, progress: Progress) -> dict[str, str]:
    """The hash of each file that can be read now. A source that is gone has none."""
    hashes = {}
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
        try:
            opened = open_source(path, source, Path(folder, "spool"), progress)
        except ContrailError:
            return {}
        files = [*opened.records, *(file for home in opened.homes for file in home.files)]
        done, total = 0, sum(file.size for file in files)
        for file in files:

            def within(step: str, hashed: int, size: int, before: int = done) -> None:
                progress("Hashing the evidence again", before + hashed, total)

            within("", 0, 0)
            try:
                hashes[file.path] = digests(file, None, within)[0]
            except (OSError, ContrailError):
                continue
            done += file.size
    return hashes


def differences(source: int, recorded: Mapping[str, str], found: Mapping[str, str]) -> Iterator[Difference]:
    for path in sorted(recorded.keys() | found.keys()):
        if recorded.get(path) != found.get(path):
            yield Difference(source, path, "missing" if path not in found else "changed" if path in recorded else "new")
