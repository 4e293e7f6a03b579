"""Flips one bit in the structure of a table's page, and compares Contrail with SQLite's own integrity check."""

import random
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from contrail.formats.sqlite import Database
from contrail.formats.sqlite.btree import read_page
from contrail.formats.sqlite.catalogue import Catalogue
from contrail.formats.sqlite.pager import Pager
from contrail.scratch import IN_MEMORY
from tests.formats.sqlite.workload import TABLES, Store, Workload


def sound_database(folder, seed, steps):
    """Its bytes, the rows of its tables, and every row that they ever had."""
    with closing(Store(Path(folder, f"sound{seed}.db"), "delete", (512, 1024, 4096)[seed % 3])) as store:
        workload = Workload(store, seed)
        workload.run(steps)
        store.connection.commit()
        rows = {(table, tuple(row)) for table in TABLES for row in store.run(f"SELECT * FROM {table}")}
        return store.files()[0], rows, {(table, row) for table in TABLES for row in workload.ever[table]}


def structure(main):
    """The offsets of the header and the cell pointers of each page of a table, and of each link to a child."""
    pager = Pager(main, b"", b"", IN_MEMORY)
    for table in Catalogue(pager, {}).tables.values():
        for page in (read_page(pager, one.image) for one in table.tree.tree_pages):
            links = [] if page.is_leaf else [at + 3 for at in page.pointers]
            yield [page.image.offset + at for at in (*range(page.gap_start), *links)]


def sqlite_objects(folder, main):
    path = Path(folder, "flipped.db")
    path.write_bytes(main)
    with closing(sqlite3.connect(path)) as connection:
        try:
            return connection.execute("PRAGMA integrity_check").fetchall() != [("ok",)]
        except sqlite3.DatabaseError:
            return True


def compare(folder, seed, steps, flips):
    main, rows, ever = sound_database(folder, seed, steps)
    before = {(row.table, row.values) for row in Database(main).rows()}
    pages, pick, tally = list(structure(main)), random.Random(seed), Counter()
    for _ in range(flips):
        flipped = bytearray(main)
        flipped[pick.choice(pick.choice(pages))] ^= 1 << pick.randrange(8)
        database = Database(bytes(flipped))
        found = list(database.rows())
        objected, lost = sqlite_objects(folder, flipped), rows - {(row.table, row.values) for row in found}
        whole = [row for row in found if row.table and not row.lost and (row.table, row.values) not in before]
        tally["flips"] += 1
        tally["SQLite objects"] += objected
        tally["only SQLite objects"] += objected and not database.damage
        tally["only Contrail objects"] += bool(database.damage) and not objected
        tally["flips that lose a row"] += bool(lost)
        tally["flips that lose a row in silence"] += bool(lost) and not database.damage
        tally["flips that give a false whole row"] += any((row.table, row.values) not in ever for row in whole)
        tally["flips that make a dead row live"] += any(
            row.status == "live" and not row.lost and (row.table, row.values) not in rows for row in found
        )
    return tally
