"""Keeps a file with damage in every record from giving a problem for each."""

from contrail.evidence.files import EvidenceFile
from contrail.formats.damage import MAX_DAMAGE
from contrail.model.origin import Problem


class DamageLimit:
    """Further damage is counted, and its fragments are still kept."""

    def __init__(self, file: EvidenceFile) -> None:
        self._file, self._count = file, 0

    def listed(self, problem: Problem) -> list[Problem]:
        """The problem, unless it is past the limit."""
        self._count += 1
        return [problem] if self._count <= MAX_DAMAGE else []

    def rest(self) -> list[Problem]:
        """One that counts those which were not listed, if there are any."""
        more = self._count - MAX_DAMAGE
        return [self._file.damage(f"{more:,} more places are damaged")] if more > 0 else []
