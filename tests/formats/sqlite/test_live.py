import pytest

from tests.formats.sqlite.workload import ENCODINGS, bytes_of, note, note_row, notes

VALUES = [None, 0, 1, -1, 300, -70_000, 2**30, -(2**40), 2**63 - 1, 0.5, "", "é東🙂", b"", b"\0\xff"]


def values(database):
    return [row.values for row in database.rows() if row.status == "live"]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_kind_of_value_reads_as_sqlite_reads_it(store, encoding):
    db = store(encoding=encoding)
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, anything, price REAL)")
    for number, value in enumerate(VALUES):
        db.run("INSERT INTO t VALUES (?, ?, 2)", (number - 3) * 2**59, value)

    assert repr(values(db.read())) == repr(db.run("SELECT * FROM t"))


@pytest.mark.parametrize(
    "definition",
    [
        "(a integer, b, c, CONSTRAINT k PRIMARY KEY (a DESC))",
        "(a INTEGER PRIMARY KEY DESC, b, c)",
        "(a INT PRIMARY KEY, b, c)",
        "(a, b, c, PRIMARY KEY (c, a)) WITHOUT ROWID",
        """("a, ""x"" (" TEXT, [b)] DECIMAL(10, 2) CHECK ("b)" IN (2, 3)), -- it's, a comment\n 'c' /* ) */ FLOAT)""",
        "(a, v AS (a + 1), b, s AS (b * 2) STORED, c)",
    ],
)
def test_columns_come_from_the_definition(store, definition):
    db = store()
    db.run(f"CREATE TABLE t {definition}; INSERT INTO t VALUES (7, 2, 3)")
    names = tuple(column[1] for column in db.run("PRAGMA table_xinfo(t)") if column[1] != "v")
    listed = ", ".join(f"`{name}`" for name in names)

    database = db.read()

    assert database.tables["t"].columns == names
    assert repr(values(database)) == repr(db.run(f"SELECT {listed} FROM t"))


def test_a_row_older_than_its_columns_takes_their_defaults(store):
    db = store()
    db.run("CREATE TABLE t (a); INSERT INTO t VALUES ('old')")
    added = ["TEXT", "INT NOT NULL DEFAULT -4", "TEXT DEFAULT 'it''s'", "REAL DEFAULT 1", "DEFAULT x'00ff'"]
    added += ["INT DEFAULT '5'", "TEXT DEFAULT 6", "DEFAULT TRUE", "DEFAULT (7)", "REFERENCES t ON DELETE SET DEFAULT"]
    for number, column in enumerate(added):
        db.run(f"ALTER TABLE t ADD COLUMN c{number} {column}")

    assert repr(values(db.read())) == repr(db.run("SELECT * FROM t"))


def test_a_long_row_cites_its_cell_and_then_each_overflow_piece(store):
    db = notes(store("wal", page_size=512), 1, 2000)

    (row,) = db.read().rows()

    assert row.values == note_row(1, 2000)
    cell, *pieces = (bytes_of(db.files(), span) for span in row.copies[0].spans)
    assert len(pieces) > 2
    assert note(1, 2000).encode() in cell[:-4] + b"".join(pieces)


def test_only_the_named_tables_are_read(store):
    db = notes(store(), 2)
    db.run("CREATE TABLE other (a); INSERT INTO other VALUES (1)")

    assert [row.table for row in db.read().rows(["other", "absent"])] == ["other"]
    assert [row.values[1] for row in db.read().rows(["sqlite_master"])] == ["notes", "other"]


def test_an_auto_vacuum_database_is_read(store):
    db = store(page_size=512)
    db.run("PRAGMA auto_vacuum=FULL; VACUUM")
    notes(db, 200, 700).run("DELETE FROM notes WHERE id % 3")

    database = db.read()

    assert values(database) == db.run("SELECT * FROM notes")
    assert ("Auto-vacuum", "on") in database.facts
    assert not database.damage


def test_facts_describe_the_header_and_the_log(store):
    db = notes(store("wal", page_size=1024, encoding="UTF-16le"), 1)
    db.run("PRAGMA user_version=194")

    facts = dict(db.read().facts)

    assert (facts["Page size"], facts["Text encoding"]) == ("1,024 bytes", "UTF-16LE")
    assert (facts["User version"], facts["WAL commits"]) == ("194", "3")
