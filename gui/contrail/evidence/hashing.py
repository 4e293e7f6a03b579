"""Hashes evidence without holding it in memory."""

import hashlib

from contrail.evidence.files import EvidenceFile
from contrail.model.progress import Progress, quiet

CHUNK = 2**20


def digests(file: EvidenceFile, also: str | None = None, progress: Progress = quiet) -> tuple[str, str | None]:
    """The file's SHA-256 and, in the same pass, its digest by the hashlib algorithm `also`."""
    main = hashlib.sha256()
    other = hashlib.new(also, usedforsecurity=False) if also and also != "sha256" else None
    step, done = f"Hashing {file.path}", 0
    with file.open() as stream:
        while chunk := stream.read(CHUNK):
            main.update(chunk)
            if other:
                other.update(chunk)
            done += len(chunk)
            progress(step, done, file.size)
    return main.hexdigest(), (other or main).hexdigest() if also else None
