"""Real SQLite runs random work, and the decoder's account of it is checked against what happened."""

from collections import Counter
from contextlib import closing
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contrail.formats.sqlite import Database
from contrail.indexing.disk_scratch import DiskScratch
from tests.formats.sqlite.workload import TABLES, random_database


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**6))
def test_live_rows_are_sqlites_and_intact_rows_once_existed(seed):
    with TemporaryDirectory() as folder:
        files, workload, live = random_database(folder, seed, 250)

    database = Database(*files)
    rows = list(database.rows())

    assert not database.damage
    for table in TABLES:
        own = [row for row in rows if row.table == table]
        assert Counter(row.values for row in own if row.status == "live") == Counter(live[table])
        keys = {row.key for row in own if row.status == "live"}
        assert all(row.key in keys for row in own if row.status == "superseded")
        assert not any(row.key in keys for row in own if row.status == "deleted")
    assert all(workload.existed(row) for row in rows if row.status in ("superseded", "deleted"))


def test_whole_carved_rows_once_existed(tmp_path):
    """A row that ends in text shows any overwriting. One that ends in numbers or a blob may not, but seldom."""
    carved, false = Counter(), Counter()
    for seed in range(30):
        files, workload, _ = random_database(tmp_path, seed, 250)
        for row in Database(*files).rows():
            if row.status == "carved" and not row.lost and len(row.copies[0].spans) == 1:
                carved[row.table] += 1
                false[row.table] += not workload.existed(row)

    assert carved["turns"] + carved["sessions"] + carved["links"] > 50
    assert false["turns"] + false["sessions"] + false["links"] == 0
    assert false.total() <= carved.total() / 100


@pytest.mark.parametrize("seed", range(9))
def test_tables_on_disk_give_the_same(seed, tmp_path):
    main, *logs = random_database(tmp_path, seed, 120)[0]
    if seed % 2:
        main = main[: len(main) // 3] + bytes(600) + main[len(main) // 3 + 600 :]

    with closing(DiskScratch(lambda: tmp_path / "scratch")) as scratch:
        databases = Database(main, *logs), Database(main, *logs, scratch=scratch)
        held, on_disk = ([*one.rows(), *one.free_text(), *one.damage, *one.facts] for one in databases)

    assert held == on_disk
