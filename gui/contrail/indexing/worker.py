"""What one worker keeps from task to task."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path

from contrail.clients import registry
from contrail.index.schema import RuleFiles
from contrail.index.shards import Shards, ShardWriter
from contrail.secrets import Masker, Scanner, load_rules


class WorkerContext:
    def __init__(self, folder: Path, number: int, rules: RuleFiles, tick: Callable[[int], None]) -> None:
        self.tick = tick
        """Reports an amount of work done."""
        self.searched = ShardWriter(folder, 3 * number)
        """For the texts of transcript items. Search scans it, so it holds nothing else."""
        self.items = ShardWriter(folder, 3 * number + 1)
        """For the items that have texts. The join reads them all."""
        self.other = ShardWriter(folder, 3 * number + 2)
        self.shards = Shards(folder)
        self._temporary = (folder / f"scratch-{number}-{serial}" for serial in count())
        self.readers, self.tool_names = registry.readers(), registry.tool_names()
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

    def temporary_path(self) -> Path:
        """A name for a file that whoever asked for the task will remove."""
        return next(self._temporary)

    def flush(self) -> None:
        self.searched.flush()
        self.items.flush()
        self.other.flush()

    def close(self) -> None:
        self.searched.close()
        self.items.close()
        self.other.close()
        self.shards.close()
