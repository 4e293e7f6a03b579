import pytest

from contrail.formats.sqlite import Database
from tests.formats.sqlite.workload import ENCODINGS, bytes_of, note, note_row, notes, recovered


def tails(rows):
    """A freeblock's header takes the rowid."""
    return sorted(row.values[1:] for row in rows)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(("number", "length"), [(2, 10), (2, 200), (200, 10), (200, 200)])
def test_a_freeblock_gives_its_row_whatever_the_four_lost_bytes_held(store, encoding, number, length):
    db = notes(store(encoding=encoding), 210, length)
    db.run("DELETE FROM notes WHERE id = ?", number)

    (row,) = recovered(db.read())

    assert row.values[1:] == note_row(number, length)[1:]
    assert row.status == "carved"


def test_a_lost_rowid_is_lost_and_not_guessed(store):
    db = notes(store(), 3)
    db.run("DELETE FROM notes WHERE id = 2")

    (row,) = recovered(db.read())

    assert (row.rowid, row.values[0], row.lost, row.key) == (None, None, (0,), None)
    assert row.copies[0].where == "page 2, freeblock"
    assert note(2).encode() in bytes_of(db.files(), row.copies[0].spans[0])


@pytest.mark.parametrize("order", [(3, 4, 5), (5, 4, 3), (3, 5, 4), (8, 7, 6)])
def test_merged_freeblocks_and_the_gap_give_every_cell(store, order):
    db = notes(store(), 8)
    for number in order:
        db.run("DELETE FROM notes WHERE id = ?", number)

    assert tails(recovered(db.read())) == sorted(note_row(number)[1:] for number in order)


def test_a_first_value_whose_type_is_lost_is_read_by_the_length_of_the_others(store):
    db = store()
    db.run("CREATE TABLE t (session TEXT PRIMARY KEY, title TEXT)")
    for number in range(5):
        db.run("INSERT INTO t VALUES (?, ?)", note_row(number)[1], note(number, 20 + number))
    db.run("DELETE FROM t WHERE rowid = 3")

    (row,) = recovered(db.read())

    assert (row.values, row.lost, row.key) == ((note_row(2)[1], note(2, 22)), (), (note_row(2)[1],))


def test_a_partly_overwritten_row_is_partial(store):
    db = notes(store(), 5, 300)
    db.run("DELETE FROM notes WHERE id = 3")
    db.run("INSERT INTO notes VALUES (?, ?, ?, ?)", *note_row(6))

    (row,) = recovered(db.read())

    assert (row.values, row.lost) == ((None, note_row(3)[1], None, None), (0, 2, 3))
    assert len(row.fragments[2]) > 150
    assert note(3, 300).startswith(row.fragments[2])


def test_free_pages_give_their_rows_to_the_table_that_they_resemble(store):
    db = notes(store(), 300)
    db.run("CREATE TABLE rival (id INTEGER PRIMARY KEY, a TEXT, b TEXT, c INT); DELETE FROM notes WHERE id > 5")

    rows = recovered(db.read())

    assert {row.table for row in rows} == {"notes"}
    assert len(rows) > 280
    assert set(tails(rows)) <= {note_row(number)[1:] for number in range(6, 301)}
    assert any("free page, table inferred" in row.copies[0].where for row in rows)


def test_a_dropped_table_comes_back_with_its_columns(store):
    db = notes(store(), 100)
    db.run("DROP TABLE notes")

    database = db.read()

    assert database.tables["notes"].dropped
    assert database.tables["notes"].columns == ("id", "session", "body", "size")
    assert sorted(row.values for row in database.rows(["notes"])) == [note_row(n) for n in range(1, 101)]


def test_rows_whose_definition_is_gone_have_no_table(store):
    db = notes(store(), 5)
    db.run("DROP TABLE notes")
    main = db.files()[0].replace(b"CREATE TABLE", bytes(12))

    rows = list(Database(main).rows())

    assert tails(rows) == sorted(note_row(number)[1:] for number in range(1, 6))
    assert {(row.table, row.status) for row in rows} == {(None, "carved")}


def test_a_deleted_row_shorter_than_the_schema_is_found(store):
    db = notes(store(), 5)
    db.run("ALTER TABLE notes ADD COLUMN flag INT NOT NULL DEFAULT 9; DELETE FROM notes WHERE id = 2")

    assert tails(recovered(db.read())) == [(*note_row(2)[1:], 9)]


def test_a_table_without_rowids_is_carved_and_an_index_is_not(store):
    db = store()
    db.run("CREATE TABLE t (body TEXT, number INT PRIMARY KEY) WITHOUT ROWID; CREATE INDEX by_body ON t (body)")
    for number in range(2, 7):
        db.run("INSERT INTO t VALUES (?, ?)", note(number, 200), number)
    db.run("DELETE FROM t WHERE number = 4")

    assert [row.values for row in recovered(db.read())] == [(note(4, 200), 4)]


def with_a_trunk(db):
    """The next page to be freed becomes a leaf of the freelist, and keeps all its bytes."""
    db.run("CREATE TABLE spare (a); DROP TABLE spare")
    return db


def test_an_overflow_chain_is_followed_through_free_pages(store):
    db = with_a_trunk(notes(store(), 3, 8800))
    db.run("DELETE FROM notes WHERE id = 2")

    (row,) = recovered(db.read())

    assert row.values[1:] == note_row(2, 8800)[1:]
    assert "overflow pages inferred" in row.copies[0].where


def test_a_trunk_in_a_chain_loses_one_value_and_its_text_is_free_text(store):
    db = notes(store(), 3, 8800)
    db.run("DELETE FROM notes WHERE id = 2")
    database = db.read()

    (row,) = recovered(database)

    assert row.values[1:] == (note_row(2)[1], None, 1002)
    assert note(2, 8800).startswith(row.fragments[2])
    assert any(note(2, 8800)[-500:] in text for _, text in database.free_text())


@pytest.mark.parametrize("deleted_too", [False, True])
def test_a_chain_that_another_row_took_is_not_joined(store, deleted_too):
    db = notes(store(), 3, 8500)
    db.run("CREATE TABLE other (id INTEGER PRIMARY KEY, session TEXT NOT NULL, body TEXT, size INT)")
    with_a_trunk(db).run("DELETE FROM notes WHERE id = 2")
    db.run("INSERT INTO other VALUES (?, ?, ?, ?)", *note_row(9, 8500))
    db.run("DELETE FROM other WHERE ?", deleted_too)

    (row,) = (row for row in recovered(db.read()) if row.values[1] == note_row(2)[1])

    assert (row.table, row.values[2:]) == ("notes", (None, None))
    assert note(2, 8500).startswith(row.fragments[2])


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_free_text_has_what_no_row_explains(store, encoding):
    db = with_a_trunk(notes(store(encoding=encoding), 3))
    db.run("INSERT INTO notes VALUES (?, ?, ?, ?)", *note_row(4, 9000))
    db.run("DELETE FROM notes WHERE id IN (2, 4)")
    main = db.files()[0].replace(note_row(4)[1].encode(encoding), bytes(len(note_row(4)[1].encode(encoding))))

    found = list(Database(main).free_text())

    assert any(note(4, 9000)[-100:] in text for _, text in found)
    assert not any("note2." in text or "note1." in text for _, text in found)
    assert all(bytes_of([main], span).decode(encoding) == text for span, text in found if "note4." in text)


def test_free_text_leaves_out_the_terms_of_a_full_text_index(store):
    db = store("wal")
    db.run("CREATE VIRTUAL TABLE search USING fts5(content)")
    for number in range(150):
        db.run("INSERT INTO search VALUES (?)", " ".join(f"{number}X{word}UPPERCASEWORD" for word in range(8)))
    db.run("INSERT INTO search(search) VALUES ('optimize')")

    assert not [text for _, text in db.read().free_text() if "uppercaseword" in text]
