"""`NAME.contrail`: the examiner's own work, in one small SQLite file. Each edit is one transaction."""

import os
import sqlite3
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from contrail.case.log_chain import LogChain, follow, link
from contrail.model.origin import ContrailError

T = TypeVar("T")
SUFFIX = ".contrail"
APPLICATION_ID = 0x434E5452
MIGRATIONS = (
    """
    CREATE TABLE details (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE sources (id INTEGER PRIMARY KEY, path TEXT NOT NULL, added TEXT NOT NULL);
    CREATE TABLE files (
        source INTEGER NOT NULL, path TEXT NOT NULL, size INTEGER NOT NULL, sha256 TEXT NOT NULL,
        PRIMARY KEY (source, path)
    ) WITHOUT ROWID;
    CREATE TABLE marks (
        id INTEGER PRIMARY KEY, anchor TEXT NOT NULL, tags TEXT NOT NULL, note TEXT NOT NULL, changed TEXT NOT NULL
    );
    CREATE TABLE false_alarms (sha256 TEXT PRIMARY KEY);
    CREATE TABLE marked_secrets (value TEXT NOT NULL UNIQUE);
    CREATE TABLE rules (name TEXT PRIMARY KEY, text TEXT NOT NULL);
    CREATE TABLE activity (time TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL);
    """,
    """
    ALTER TABLE marks ADD COLUMN author TEXT NOT NULL DEFAULT '';
    ALTER TABLE activity ADD COLUMN hash TEXT NOT NULL DEFAULT '';
    CREATE TABLE custody (source INTEGER NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (source, name));
    CREATE TABLE exhibits (number INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, saved TEXT);
    CREATE TABLE withholdings (number INTEGER PRIMARY KEY, value TEXT NOT NULL, lifted TEXT);
    CREATE TABLE conclusions (number INTEGER PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE dismissed_findings (key TEXT PRIMARY KEY, reason TEXT NOT NULL, changed TEXT NOT NULL);
    """,
    """
    CREATE TABLE home_decisions (value TEXT NOT NULL);
    """,
)
"""The script at index N takes a file from version N to N + 1. A released one is never changed."""
VERSION = len(MIGRATIONS)

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_CAUSES = {
    "SQLITE_BUSY": "it is open in another window or program. Close it there first",
    "SQLITE_FULL": "the disk is full. Nothing that was saved is lost; free some space, or use Save as",
    "SQLITE_READONLY": "it, or its folder, is read-only. Copy it to a folder that you can write to",
    "SQLITE_CANTOPEN": "its folder is missing or read-only",
    "SQLITE_NOTADB": "it is not a Contrail case file",
    "SQLITE_CORRUPT": "it is damaged",
    "SQLITE_IOERR": "the disk refused to write it; it may be full or unplugged. Nothing that was saved is lost",
}


def explain(path: Path, error: sqlite3.Error) -> ContrailError:
    return ContrailError(f"{path} cannot be used: {_cause(error)}.")


def _cause(error: sqlite3.Error) -> str:
    return _CAUSES.get("_".join(getattr(error, "sqlite_errorname", "").split("_")[:2]), str(error))


def storable(text: str) -> str:
    """Half of a surrogate pair, which SQLite refuses, is spelt out."""
    return text.encode("utf-8", "backslashreplace").decode()


class CaseFile:
    """Holds the file's lock until it is closed, or the process ends.

    A read-only file is copied into memory instead, and an older format is upgraded only there.
    """

    def __init__(self, path: Path, *, create: bool = False, read_only: bool = False) -> None:
        self.path = path
        self._lock = threading.RLock()
        if create:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        elif not path.is_file():
            raise ContrailError(f"{path} does not exist.")
        self.read_only = read_only or (not create and is_read_only(path))
        with self._explained():
            self._connection = _connect(":memory:" if self.read_only else path)
        try:
            with self._explained():
                if self.read_only:
                    with closing(_connect(path)) as original:
                        original.executescript("PRAGMA query_only = ON; BEGIN; PRAGMA user_version")
                        original.backup(self._connection)
                self._prepare(create)
        except BaseException:
            self.close()
            raise

    def read(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def edit(self, *, may_be_lost: bool = False) -> Iterator[sqlite3.Connection]:
        """A read-only case takes only an edit that `may_be_lost`, and keeps it until it is closed."""
        if not may_be_lost:
            self.refuse_read_only()
        with self._lock, self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def refuse_read_only(self) -> None:
        if self.read_only:
            raise ContrailError(
                f"{self.path} is read-only, so it cannot be changed. Work on a copy, in a folder that you can write to."
            )

    def write(self, sql: str, *parameters: object) -> None:
        with self.edit() as connection:
            connection.execute(sql, parameters)

    def log(self, action: str, masked_detail: str) -> None:
        """Add to the activity log: what was opened, verified, searched, revealed and exported. It only grows."""
        if self.read_only:
            return
        with self.edit() as connection:
            self.log_within(connection, action, masked_detail)

    def log_within(self, edit: sqlite3.Connection, action: str, masked_detail: str) -> None:
        """In the transaction of the edit that it records, so that a crash leaves both or neither."""
        last = edit.execute("SELECT hash FROM activity ORDER BY rowid DESC LIMIT 1").fetchone()
        before = last[0] if last and last[0] else self.log_chain().head
        entry = datetime.now(UTC).isoformat(), action, storable(masked_detail)
        edit.execute("INSERT INTO activity VALUES (?, ?, ?, ?)", (*entry, link(before, *entry)))

    def log_chain(self) -> LogChain:
        return follow(self.read("SELECT time, action, detail, hash FROM activity ORDER BY rowid"))

    def decode(self, value: str, kind: type[T], what: str) -> T:
        """A column that holds JSON."""
        try:
            return msgspec.json.decode(value, type=kind)
        except (msgspec.DecodeError, TypeError) as error:
            raise ContrailError(f"{self.path} cannot be used: its {what} are damaged.") from error

    def move_to(self, path: Path) -> None:
        """Carry on in a copy at `path`. If that fails, this file is still the one in use."""
        if is_in_use(path):
            raise ContrailError(f"{path} cannot be used: {_CAUSES['SQLITE_BUSY']}.")
        partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
        with self._lock:
            try:
                os.close(os.open(partial, os.O_CREAT | os.O_TRUNC | os.O_WRONLY, 0o600))
                with closing(sqlite3.connect(partial)) as copy:
                    self._connection.backup(copy)
                path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
                partial.replace(path)
            except sqlite3.Error as error:
                raise explain(path, error) from error
            finally:
                partial.unlink(missing_ok=True)
            moved = CaseFile(path)
            self._connection.close()
            self.path, self._connection, self.read_only = path, moved._connection, moved.read_only

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _prepare(self, create: bool) -> None:
        run = self._connection.execute
        run("PRAGMA trusted_schema = OFF")
        run("PRAGMA secure_delete = ON")
        run("PRAGMA locking_mode = EXCLUSIVE")
        if not create and run("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise ContrailError(f"{self.path} cannot be used: {_CAUSES['SQLITE_NOTADB']}.")
        version = run("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise ContrailError(
                f"{self.path} was saved by a newer Contrail (case format {version}). Open it with that version."
            )
        stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"
        # A current file is only locked, not written: it may turn out to lie inside its evidence.
        upgrade = "".join((*MIGRATIONS[version:], stamp)) if version < VERSION else ""
        self._connection.executescript(f"BEGIN EXCLUSIVE; {upgrade} COMMIT;")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise explain(self.path, error) from error


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=0.2, check_same_thread=False, isolation_level=None)


def is_read_only(path: Path) -> bool:
    """Also for an administrator, who could write to it all the same."""
    if os.name != "nt":
        return not all(os.access(one, os.W_OK) and one.stat().st_mode & _WRITABLE for one in (path, path.parent))
    try:
        path.open("r+b").close()  # Only trying shows an access list or a write blocker.
    except OSError:
        return True
    return not os.access(path, os.W_OK)


def hold_lock(path: Path) -> sqlite3.Connection:
    """Lock a file until the connection is closed, or the process ends."""
    connection = _connect(path)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def reserved(path: Path) -> Iterator[None]:
    """Keep others from making a case of this name, and so from touching its index, until this one is in place."""
    lock = path.with_name(f".{path.name}.lock")
    try:
        connection = hold_lock(lock)
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise ContrailError(f"{path} is being made by another window or command. Let that finish first.") from error
        raise ContrailError(f"{path} cannot be written: {_cause(error)}.") from error
    try:
        yield
    finally:
        connection.close()
        with suppress(OSError):
            lock.unlink()


def is_in_use(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with closing(sqlite3.connect(path, timeout=0)) as connection:
            connection.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False
