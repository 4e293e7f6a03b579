import struct

import pytest

from contrail.formats.sqlite import Database
from tests.formats.sqlite.workload import bytes_of, note, note_row, notes, recovered


def history(database):
    rows = sorted(database.rows(), key=lambda row: (row.key, row.order))
    return [(*row.values, row.status, row.written, row.removed) for row in rows]


def test_each_version_has_the_commits_that_wrote_and_removed_it(store):
    db = store("wal")
    db.run("CREATE TABLE t (id TEXT PRIMARY KEY, title TEXT)")
    db.run("INSERT INTO t VALUES ('a', 'first'); INSERT INTO t VALUES ('b', 'doomed')")
    db.run("UPDATE t SET title = 'second title' WHERE id = 'a'; DELETE FROM t WHERE id = 'b'")
    db.run("INSERT INTO t VALUES ('c', 'takes the rowid of b')")

    assert history(db.read()) == [
        ("a", "first", "superseded", 2, 4),
        ("a", "second title", "live", 4, None),
        ("b", "doomed", "deleted", 3, 5),
        ("c", "takes the rowid of b", "live", 6, None),
    ]


def test_stale_copies_are_origins_of_the_live_row(store):
    db = notes(store("wal", page_size=512), 1)
    for number in range(2, 30):
        db.run("INSERT INTO notes VALUES (?, ?, ?, ?)", *note_row(number))

    rows = list(db.read().rows())

    assert [(row.status, row.written) for row in rows] == [("live", commit) for commit in range(2, 31)]
    assert len(rows[0].copies) > 4
    assert all(note(1).encode() in bytes_of(db.files(), copy.spans[0]) for copy in rows[0].copies[:4])


def test_an_update_of_an_overflow_page_alone_is_a_version(store):
    db = notes(store("wal", page_size=512), 1, 2000)
    db.run("UPDATE notes SET size = 2001; UPDATE notes SET size = 2002")

    assert [row[3:] for row in history(db.read())] == [
        (1001, "superseded", 2, 3),
        (2001, "superseded", 3, 4),
        (2002, "live", 4, None),
    ]


def test_a_deleted_row_keeps_its_overflow_pages_after_they_are_reused(store):
    db = notes(store("wal", page_size=512), 1, 2000)
    db.run("DELETE FROM notes")
    db.run("INSERT INTO notes VALUES (?, ?, ?, ?)", *note_row(2, 2000))

    assert [(row.values, row.status) for row in recovered(db.read())] == [(note_row(1, 2000), "deleted")]


def test_the_main_file_holds_the_version_before_the_log(store):
    db = notes(store("wal"), 2)
    db.run("PRAGMA wal_checkpoint(TRUNCATE); DELETE FROM notes WHERE id = 1")

    (row,) = recovered(db.read())

    assert (row.status, row.written, row.removed, row.copies[0].where) == ("deleted", None, 1, "page 2")


def test_a_checkpoint_does_not_make_the_newest_pages_look_oldest(store):
    db = notes(store("wal"), 2)
    db.run("UPDATE notes SET size = 5 WHERE id = 1; PRAGMA wal_checkpoint")

    assert [row[3:] for row in history(db.read())][:2] == [(1001, "superseded", 2, 3), (5, "live", 3, None)]


@pytest.mark.parametrize(("length", "status"), [(60, "deleted"), (9000, "carved")])
def test_frames_with_an_older_salt_give_rows_and_no_damage(store, length, status):
    db = notes(store("wal"), 3, length)
    db.run("DELETE FROM notes WHERE id = 3; PRAGMA secure_delete=ON; DELETE FROM notes WHERE id = 2")
    db.run("PRAGMA wal_checkpoint; PRAGMA user_version=1")

    database = db.read()
    rows = recovered(database)

    assert sorted(row.values for row in rows) == [note_row(2, length), note_row(3, length)]
    assert all(row.status == status and "older salt" in row.copies[0].where for row in rows)
    assert not database.damage


def test_an_uncommitted_row_is_never_live_or_deleted(store):
    db = notes(store("wal"), 1)
    db.run("PRAGMA cache_size=2; BEGIN")
    for number in range(2, 400):
        db.run("INSERT INTO notes VALUES (?, ?, ?, ?)", *note_row(number, 300))

    database = db.read()
    first, *others = database.rows()

    assert (first.values, first.status) == (note_row(1), "live")
    assert len(others) > 100
    assert all(row.status == "carved" and "not committed" in row.copies[0].where for row in others)
    assert not database.damage


def test_a_hot_journal_is_rolled_back(store):
    db = notes(store(), 400, 300)
    db.run("PRAGMA synchronous=FULL; PRAGMA cache_size=2; BEGIN; UPDATE notes SET size = 7777")

    rows = list(db.read().rows())

    assert [row.values for row in rows if row.status == "live"] == [note_row(n, 300) for n in range(1, 401)]
    assert {row.values[3] for row in rows if row.status == "carved"} == {7777}


def test_a_kept_journal_holds_the_version_before_the_last_transaction(store):
    db = notes(store("persist"), 3)
    db.run("PRAGMA secure_delete=ON; DELETE FROM notes WHERE id = 2")

    (row,) = recovered(db.read())

    assert (row.values, row.status, row.copies[0].spans[0].part) == (note_row(2), "deleted", "journal")


def test_a_renamed_and_widened_table_is_one_table(store):
    db = notes(store("wal"), 2)
    db.run("DELETE FROM notes WHERE id = 1; ALTER TABLE notes ADD COLUMN flag DEFAULT 3")
    db.run("ALTER TABLE notes RENAME TO memos")

    database = db.read()

    assert list(database.tables) == ["memos"]
    assert [(row.table, row.values) for row in recovered(database)] == [("memos", (*note_row(1), 3))]


def test_a_table_made_again_with_other_columns_keeps_its_old_rows_apart(store):
    db = notes(store("wal"), 1)
    db.run("DROP TABLE notes; CREATE TABLE notes (other TEXT)")

    database = db.read()

    assert database.tables["notes (earlier)"].dropped
    assert [(row.table, row.values, row.removed) for row in database.rows()] == [("notes (earlier)", note_row(1), 3)]


def test_a_log_with_big_endian_checksums_is_read(store):
    main, wal, _ = notes(store("wal", page_size=512), 20).files()
    wal, sums = bytearray(wal), [0, 0]

    def sign(at, data):
        for x, y in struct.iter_unpack(">II", data):
            sums[0] = (sums[0] + x + sums[1]) % 2**32
            sums[1] = (sums[1] + y + sums[0]) % 2**32
        struct.pack_into(">II", wal, at, *sums)

    wal[3] |= 1
    sign(24, wal[:24])
    for at in range(32, len(wal), 536):
        sign(at + 16, wal[at : at + 8] + wal[at + 24 : at + 536])

    assert [row.values for row in Database(main, bytes(wal)).rows()] == [note_row(n) for n in range(1, 21)]


def test_a_long_value_beside_a_busy_row_is_followed_once(store):
    db = notes(store("wal", page_size=512), 1, 100_000)
    db.run("INSERT INTO notes VALUES (2, 'busy', '', 0)")
    for size in range(600):
        db.run("UPDATE notes SET size = ? WHERE id = 2", size)
    db.run("PRAGMA wal_checkpoint; PRAGMA user_version=1")

    database = db.read()

    assert [row.values for row in database.rows() if row.rowid == 1] == [note_row(1, 100_000)]
    assert not database.damage
