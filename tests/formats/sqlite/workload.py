"""Lets real SQLite write databases, and remembers every row that it ever held."""

import random
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

from contrail.formats.sqlite import Database

PAGE_SIZES = (512, 1024, 4096, 16384, 65536)
ENCODINGS = ("UTF-8", "UTF-16le", "UTF-16be")
MODES = ("wal", "persist", "delete")
WORDS = [
    "the",
    "audit",
    "log",
    "refund",
    "ledger",
    "export",
    "café",
    "naïve",
    "東京",
    "отчёт",
    "🙂",
    "commit",
    "branch",
]
WORDS += ["token,", "why?", "42", "/home/dev\n"]
TABLES = {
    "turns": "(id INTEGER PRIMARY KEY, session TEXT NOT NULL, number INTEGER NOT NULL, prompt TEXT, time TEXT)",
    "sessions": "(id TEXT PRIMARY KEY NOT NULL, title TEXT, tokens INTEGER NOT NULL, cost REAL, time TEXT NOT NULL)",
    "readings": "(number INT NOT NULL, tokens INT, cost REAL, count INT)",
    "items": "(name TEXT UNIQUE, data BLOB NOT NULL)",
    "links": "(title TEXT, session TEXT, number INTEGER, PRIMARY KEY (session, number)) WITHOUT ROWID",
}


class Store:
    """A database that is read while SQLite still has it open, as a running app's is."""

    def __init__(self, path, mode="delete", page_size=4096, encoding="UTF-8"):
        self.path = Path(path)
        self.connection = sqlite3.connect(path, isolation_level=None)
        self.run(
            f"PRAGMA page_size={page_size}; PRAGMA encoding='{encoding}'; PRAGMA auto_vacuum=NONE;"
            f"PRAGMA synchronous=OFF; PRAGMA secure_delete=OFF; PRAGMA journal_mode={mode}; PRAGMA wal_autocheckpoint=0"
        )

    def run(self, statements, *values):
        for statement in statements.split(";"):
            result = self.connection.execute(statement, values).fetchall()
        return result

    def files(self):
        paths = (Path(f"{self.path}{suffix}") for suffix in ("", "-wal", "-journal"))
        return [path.read_bytes() if path.exists() else b"" for path in paths]

    def read(self):
        return Database(*self.files())

    def close(self):
        self.connection.close()


class Workload:
    """Random inserts, updates, deletes, transactions and checkpoints on five kinds of table."""

    def __init__(self, store, seed):
        self.store = store
        self.random = random.Random(seed)
        self.page_size = store.run("PRAGMA page_size")[0][0]
        self.ever = {table: set() for table in TABLES}
        self.columns = {}
        for table, definition in TABLES.items():
            store.run(f"CREATE TABLE {table} {definition}")
            self.columns[table] = [column[1] for column in store.run(f"PRAGMA table_info({table})")]
        store.run("CREATE INDEX by_session ON turns (session, number)")

    def live(self, table):
        return self.store.run(f"SELECT * FROM {table}")

    def run(self, steps):
        while steps > 0:
            count = self.random.choice([1, 1, 1, 3, 12])
            steps -= count
            self.store.run("BEGIN")
            for _ in range(count):
                self.change(self.random.choice(list(TABLES)))
            self.store.run("ROLLBACK" if self.random.random() < 0.03 else "COMMIT")
            if self.random.random() < 0.03:
                self.store.run("PRAGMA wal_checkpoint")

    def change(self, table):
        pick, run, columns = self.random, self.store.run, self.columns[table]
        roll, key = pick.random(), "session" if table == "links" else "rowid"
        chosen = f"{key} IN (SELECT {key} FROM {table} LIMIT ? OFFSET ?)"
        offset = pick.randrange(run(f"SELECT count(*) FROM {table}")[0][0] or 1)
        if roll < 0.6:
            values = [None if (table, column) == ("turns", "id") else self.value(column) for column in columns]
            made = run(f"REPLACE INTO {table} VALUES ({','.join('?' * len(values))}) RETURNING *", *values)
        elif roll < 0.8:
            column = pick.choice([column for column in columns if column not in ("id", "session", "name")])
            made = run(f"UPDATE {table} SET {column} = ? WHERE {chosen} RETURNING *", self.value(column), 1, offset)
        else:
            made = run(f"DELETE FROM {table} WHERE {chosen}", pick.choice([1, 1, 1, 1, 2, 8]), offset)
        self.ever[table].update(made)

    def value(self, column):
        pick = self.random
        if column in ("title", "cost", "count") and pick.random() < 0.1:
            return None
        match column:
            case "id" | "session":
                return str(uuid.UUID(int=pick.getrandbits(128)))
            case "time":
                return f"2026-10-{pick.randint(10, 28)}T09:{pick.randint(10, 59)}:{pick.uniform(10, 59):.3f}Z"
            case "title" | "name":
                return self.text(pick.randint(5, 60))
            case "prompt":
                return self.text(pick.choice([20, 80, 300, 300, 3 * min(self.page_size, 4096)]) + pick.randrange(50))
            case "data":
                return self.text(pick.randint(5, 200)).encode("utf-16-le")
            case "cost":
                return pick.choice([pick.uniform(-1e6, 1e6), 2.0])
        return pick.randint(-5, 2 ** pick.choice([1, 7, 15, 15, 23, 40, 62]))

    def text(self, length):
        words = self.random.choices(WORDS, k=length // 6 + 1)
        return f"{self.random.getrandbits(24):06x} " + " ".join(words)

    def existed(self, row):
        """Whether every value that a recovered row gives was once in one row of its table."""
        ever = self.ever[row.table] if row.table else set().union(*self.ever.values())
        if not row.lost and row.values in ever:
            return True
        return any(_agrees(row, true) for true in ever if len(true) == len(row.values))


def _agrees(row, true):
    for column, value in enumerate(row.values):
        if column in row.lost:
            if not str(true[column]).startswith(row.fragments.get(column, "")):
                return False
        elif value != true[column] and (row.table or value is not None):  # Without a table, no rowid is filled in.
            return False
    return True


def random_database(folder, seed, steps):
    """The files, the workload that made them, and SQLite's own answer for each table."""
    pick = random.Random(seed)
    path = Path(folder, f"{seed}.db")
    with closing(Store(path, MODES[seed % 3], pick.choice(PAGE_SIZES), pick.choice(ENCODINGS))) as store:
        workload = Workload(store, seed)
        workload.run(steps)
        found = store.files(), workload, {table: workload.live(table) for table in TABLES}
    for made in Path(folder).glob(f"{seed}.db*"):
        made.unlink()
    return found


def note(number, length=60):
    """A text that differs from every other in all its parts."""
    return " ".join(f"note{number}.{word}" for word in range(length))[:length]


def notes(store, count, length=60):
    store.run("CREATE TABLE notes (id INTEGER PRIMARY KEY, session TEXT NOT NULL, body TEXT, size INT); BEGIN")
    for number in range(1, count + 1):
        store.run("INSERT INTO notes VALUES (?, ?, ?, ?)", *note_row(number, length))
    store.run("COMMIT")
    return store


def note_row(number, length=60):
    return number, str(uuid.UUID(int=number * 7919)), note(number, length), 1000 + number


def recovered(database):
    return [row for row in database.rows() if row.status != "live"]


def bytes_of(files, span):
    return files[["main", "wal", "journal"].index(span.part)][span.offset : span.offset + span.length]
