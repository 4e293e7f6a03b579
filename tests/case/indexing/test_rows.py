import sqlite3
from contextlib import closing

import pytest

from contrail.case.index.rows import insert_rows
from contrail.case.index.schema import TABLES


@pytest.mark.parametrize("count", [0, 1, 49, 50, 51, 175])
def test_every_row_is_inserted_in_order(count):
    rows = [(1, 2, 0, number, 4, None, f"file {number}", "edit", "") for number in range(count)]
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(TABLES)

        insert_rows(database, "changes", [value for row in rows for value in row])

        assert database.execute("SELECT * FROM changes ORDER BY rowid").fetchall() == rows
