"""Which files of a folder are evidence, and the spelling of their names that readers expect."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase, translate
from functools import cached_property
from typing import NamedTuple


class FileGlob(NamedTuple):
    folders: tuple[str, ...]
    name: str
    deep: bool
    """It also takes such files from all the folders below."""

    def covers(self, other: "FileGlob") -> bool:
        reached = other.folders[: len(self.folders)] if self.deep else other.folders
        return (
            (self.deep or not other.deep)
            and len(reached) == len(self.folders)
            and all(map(fnmatchcase, (*reached, other.name), (*self.folders, self.name)))
        )


class FileRule:
    """What is taken from one folder. Names match in any case.

    `files` are names or globs. `folders` gives each subfolder's rule, None to leave it out, and "*" for the others.
    """

    def __init__(
        self, files: Sequence[str] = (), folders: Mapping[str, "FileRule | None"] | None = None, *, deep: bool = False
    ) -> None:
        folders = folders or {}
        self._spelling = {name.lower(): name for name in (*files, *folders)}
        self.folders = {name.lower(): rule for name, rule in folders.items()}
        self.other = self if deep else folders.get("*")
        self._every_file = "*" in files
        self.files = files

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(translate, self.files)) or "(?!)", re.IGNORECASE)

    def takes(self, name: str) -> bool:
        return self._every_file or bool(self._pattern.match(name))

    def inside(self, name: str) -> "FileRule | None":
        return self.folders.get(name.lower(), self.other)

    def leaves_out(self, name: str) -> bool:
        """Whether a subfolder is named as bulk."""
        return self.folders.get(name.lower(), self) is None

    def spelt(self, name: str) -> str:
        return self._spelling.get(name.lower(), name)

    def joined(self, other: "FileRule") -> "FileRule":
        """Takes what either takes."""
        deep = self.other is self and other.other is other
        folders: dict[str, FileRule | None] = {}
        for name in (*self.folders, *other.folders):
            own, theirs = self.inside(name), other.inside(name)
            spelt = self.spelt(name) if name in self.folders else other.spelt(name)
            folders[spelt] = own.joined(theirs) if own and theirs else own or theirs
        if not deep and "*" not in folders and (rest := self.other or other.other):
            folders["*"] = rest
        return FileRule([*self.files, *other.files], folders, deep=deep)

    def globs(self) -> list[FileGlob]:
        """For a collector: they take all that this rule takes, and the subfolders that it leaves out as bulk."""
        deep = self.other is self
        if self._every_file and (deep or (self.other and self.other.globs() == ALL.globs())):
            return [FileGlob((), "*", deep=True)]
        found = [FileGlob((), name, deep) for name in self.files]
        for folder, rule in self.folders.items():
            found += [
                glob._replace(folders=(self.spelt(folder), *glob.folders)) for glob in (rule.globs() if rule else ())
            ]
        return [glob for glob in dict.fromkeys(found) if not any(one != glob and one.covers(glob) for one in found)]

    def reaches(self, parts: Sequence[str]) -> bool:
        """Whether the file at `parts` below this folder is taken."""
        rule: FileRule | None = self
        for name in parts[:-1]:
            rule = rule and rule.inside(name)
        return rule is not None and rule.takes(parts[-1])


def with_sidecars(name: str) -> list[str]:
    """A SQLite file, the files that SQLite keeps beside it, and renamed copies."""
    return [name + suffix for suffix in ("", "-wal", "-shm", "-journal", "*")]


ALL = FileRule(["*"], deep=True)
