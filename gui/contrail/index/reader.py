"""An index, opened for reading from any thread."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec

from contrail.index.items import get_item
from contrail.index.layout import LAYOUT, TranscriptLayout
from contrail.index.schema import DATABASE, LISTED, OCCURRENCE, Listed, StoredFile, StoredSession, Summary
from contrail.index.shards import Shards
from contrail.model.transcript import Item

_SESSION = msgspec.msgpack.Decoder(StoredSession)
_FILE = msgspec.msgpack.Decoder(StoredFile)


class Index:
    def __init__(self, folder: Path, source: int) -> None:
        """Raises `sqlite3.Error` or `ValueError` if the index is incomplete or of another format."""
        self.folder = folder
        self.source = source
        self.homes: frozenset[int] | None = None
        """Set if it shows only these homes."""
        self.shards = Shards(folder)
        self._idle: list[sqlite3.Connection] = []
        self.layout = lru_cache(8)(self._layout)
        self.occurrence = lru_cache(5000)(partial(self.shards.get, decoder=OCCURRENCE))
        try:
            [(summary,)] = self.query("SELECT value FROM summary")
            self.summary = msgspec.msgpack.decode(summary, type=Summary)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = sqlite3.connect(self.folder / DATABASE, check_same_thread=False)
            connection.create_function("folded", 1, lambda value: str(value or "").casefold(), deterministic=True)
        try:
            yield connection
        finally:
            self._idle.append(connection)

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self.connection() as connection:
            return connection.execute(sql, parameters).fetchall()

    def stream(self, sql: str, parameters: Sequence[object] = ()) -> Iterator[Any]:
        with self.connection() as connection:
            cursor = connection.execute(sql, parameters)
            while rows := cursor.fetchmany(2000):
                yield from rows

    @cached_property
    def sessions(self) -> dict[int, StoredSession]:
        return {key: _SESSION.decode(value) for key, value in self.stream("SELECT key, value FROM sessions")}

    @cached_property
    def files(self) -> dict[int, StoredFile]:
        files = {key: _FILE.decode(value) for key, value in self.stream("SELECT id, value FROM files")}
        for stored in files.values():
            if stored.file.location.startswith("spool"):  # An archive's members move with the index.
                stored.file.location = str(self.folder / stored.file.location)
        return files

    def item(self, key: int, position: int) -> Item:
        layout = self.layout(key)
        return get_item(self.shards, layout.pointers[position], layout.texts[position])

    def record(self, pointer: int) -> Listed:
        """Enough for a list: a tool call lacks its output, and bookkeeping its text."""
        return self.shards.get(pointer, LISTED)

    def close(self) -> None:
        self.shards.close()
        while self._idle:
            self._idle.pop().close()

    def _layout(self, key: int) -> TranscriptLayout:
        return self.shards.get(self.sessions[key].layout, LAYOUT)
