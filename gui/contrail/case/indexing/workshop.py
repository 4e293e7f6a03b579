"""What one worker keeps from task to task."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from contrail.case.index.shards import Shards, ShardWriter
from contrail.secrets import Masker, Scanner, load_rules

RuleFiles = Sequence[tuple[str, str]]


class Workshop:
    def __init__(self, folder: Path, number: int, rules: RuleFiles, tick: Callable[[int], None]) -> None:
        self.tick = tick
        """Reports an amount of work done."""
        self.searched = ShardWriter(folder, 2 * number)
        """For transcript items with text. Search scans it, so it holds nothing else."""
        self.other = ShardWriter(folder, 2 * number + 1)
        self.shards = Shards(folder)
        self._rules = rules
        self._masker: Masker | None = None

    @cached_property
    def scanner(self) -> Scanner:
        return Scanner(load_rules(self._rules))

    def masker(self, values: Sequence[str]) -> Masker:
        """For the source's secrets, which are the same in every task that asks."""
        if self._masker is None:
            self._masker = Masker([(value, "") for value in values])
        return self._masker

    def flush(self) -> None:
        self.searched.flush()
        self.other.flush()

    def close(self) -> None:
        self.searched.close()
        self.other.close()
        self.shards.close()
