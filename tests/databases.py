"""Lets real SQLite write a database for a test."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path


def add_database(evidence, name, area, *statements, wal=True):
    """Each statement is SQL, or SQL and its parameters, and is committed alone. The WAL is left as it is."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(sqlite3.connect(Path(folder, "db"), isolation_level=None)) as connection,
    ):
        connection.execute("PRAGMA secure_delete=OFF")
        connection.execute("PRAGMA synchronous=OFF")
        connection.execute(f"PRAGMA journal_mode={'WAL' if wal else 'DELETE'}")
        for statement in statements:
            connection.execute(*((statement,) if isinstance(statement, str) else statement))
        for suffix in ("", "-wal") if wal else ("",):
            evidence.add(name + suffix, Path(folder, "db" + suffix).read_bytes(), area)
