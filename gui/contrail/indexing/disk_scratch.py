"""The tables of `contrail.scratch`, in a SQLite file. Nothing but this process writes what it unpickles."""

import errno
import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from contextlib import suppress
from hashlib import blake2b
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakSet

from contrail.scratch import Groups, Rank, Scratch, V

_LONGEST_NAME = 200
_SET_UP = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2048; BEGIN;
CREATE TABLE pairs (owner, key, pair, UNIQUE (owner, key));
CREATE INDEX pairs_in_order ON pairs (owner);
CREATE TABLE members (owner, key, major, minor, value);
CREATE INDEX members_in_order ON members (owner, key, major, minor);
"""
"""Every query is answered in an index's order, so SQLite needs no file of its own to sort in."""


class DiskScratch(Scratch):
    """The file is made when a table is first used, and written to only when the cache is full."""

    def __init__(self, new_path: Callable[[], Path]) -> None:
        self._new_path, self._owners = new_path, count()
        self._database: sqlite3.Connection | None = None
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def mapping(self) -> "_Mapping":
        return _Mapping(self, next(self._owners))

    def groups(self) -> "_Groups":
        return _Groups(self, next(self._owners))

    def appendable(self) -> "_List":
        return _List(self.groups())

    def sorted(self, values: Iterable[V], rank: Callable[[V], Rank]) -> Iterable[V]:
        ranked = self.groups()
        for value in values:
            ranked.add(None, value, rank(value))
        return ranked.of(None)

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        try:
            if not self._database:
                self._path = self._new_path()
                self._database = sqlite3.connect(self._path, isolation_level=None)
                self._database.executescript(_SET_UP)
            return self._database.execute(sql, values)
        except sqlite3.OperationalError as error:
            code = errno.ENOSPC if error.sqlite_errorcode == sqlite3.SQLITE_FULL else errno.EIO
            raise OSError(code, f"the index's folder could not be written to ({error})") from error

    def rows(self, sql: str, *values: object) -> sqlite3.Cursor:
        """For a query that its caller may leave half read."""
        self._cursors.add(cursor := self.run(sql, *values))
        return cursor

    def close(self) -> None:
        if self._database:
            while self._cursors:  # A half-read one keeps the file open, and Windows removes no open file.
                self._cursors.pop().close()
            self._database.close()
            with suppress(OSError):  # A virus scanner may have it open.
                self._path.unlink()


def _name(key: object) -> str | bytes:
    return name if len(name := ascii(key)) <= _LONGEST_NAME else blake2b(name.encode()).digest()


def _floats(rank: Rank) -> list[float]:
    return [float(max(-(2**63), min(one, 2**63))) for one in rank]


class _Mapping(MutableMapping[Any, Any]):
    def __init__(self, scratch: DiskScratch, owner: int) -> None:
        self._run, self._rows, self._owner = scratch.run, scratch.rows, owner
        self._used = False

    def __getitem__(self, key: object) -> Any:
        sql = "SELECT pair FROM pairs WHERE owner = ? AND key = ?"
        for (pair,) in self._run(sql, self._owner, _name(key)) if self._used else ():
            return pickle.loads(pair)[1]
        raise KeyError(key)

    def __setitem__(self, key: object, value: object) -> None:
        sql = "INSERT INTO pairs VALUES (?, ?, ?) ON CONFLICT (owner, key) DO UPDATE SET pair = excluded.pair"
        self._run(sql, self._owner, _name(key), pickle.dumps((key, value)))
        self._used = True

    def __delitem__(self, key: object) -> None:
        if not self._run("DELETE FROM pairs WHERE owner = ? AND key = ?", self._owner, _name(key)).rowcount:
            raise KeyError(key)

    def __iter__(self) -> Iterator[Any]:
        sql = "SELECT pair FROM pairs INDEXED BY pairs_in_order WHERE owner = ? ORDER BY rowid"
        return (pickle.loads(pair)[0] for (pair,) in self._rows(sql, self._owner))

    def __len__(self) -> int:
        return int(self._run("SELECT count(*) FROM pairs WHERE owner = ?", self._owner).fetchone()[0])


class _Groups(Groups[Any, Any]):
    def __init__(self, scratch: DiskScratch, owner: int) -> None:
        self._run, self._rows, self._owner, self._keys = scratch.run, scratch.rows, owner, scratch.mapping()
        self._last: str | bytes = ""

    def add(self, key: object, value: object, rank: Rank = (0, 0)) -> None:
        if (name := _name(key)) != self._last:
            self._keys[key], self._last = None, name
        self._run("INSERT INTO members VALUES (?, ?, ?, ?, ?)", self._owner, name, *_floats(rank), pickle.dumps(value))

    def remove(self, key: object, rank: Rank) -> None:
        sql = "DELETE FROM members WHERE owner = ? AND key = ? AND major = ? AND minor = ?"
        self._run(sql, self._owner, _name(key), *_floats(rank))

    def of(self, key: object) -> Iterator[Any]:
        sql = "SELECT value FROM members WHERE owner = ? AND key = ? ORDER BY major, minor, rowid"
        return (pickle.loads(value) for (value,) in self._rows(sql, self._owner, _name(key)))

    def since(self, key: object, rank: Rank) -> Iterator[Any]:
        members, group = "FROM members WHERE owner = ? AND key = ? AND (major, minor)", (self._owner, _name(key))
        sql = f"SELECT major, minor, rowid {members} <= (?, ?) ORDER BY major DESC, minor DESC, rowid DESC LIMIT 1"
        if not (first := self._run(sql, *group, *_floats(rank)).fetchall()):
            return self.of(key)
        sql = f"SELECT value {members} >= (?, ?) AND (major, minor, rowid) >= (?, ?, ?) ORDER BY major, minor, rowid"
        return (pickle.loads(value) for (value,) in self._rows(sql, *group, *first[0][:2], *first[0]))

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys)


class _List:
    def __init__(self, groups: _Groups) -> None:
        self._groups, self._length = groups, 0

    def append(self, value: object) -> None:
        self._groups.add(None, value)
        self._length += 1

    def extend(self, values: Iterable[object]) -> None:
        for value in values:
            self.append(value)

    def __iter__(self) -> Iterator[Any]:
        return self._groups.of(None)

    def __len__(self) -> int:
        return self._length
