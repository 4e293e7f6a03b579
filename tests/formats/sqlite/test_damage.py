import random
import struct
from functools import cache
from tempfile import TemporaryDirectory

from hypothesis import given, settings
from hypothesis import strategies as st

from contrail.formats.sqlite import Database, Part
from contrail.formats.sqlite.schema import parse_table
from tests.formats.sqlite.workload import bytes_of, note_row, notes, random_database

FRAME = 24 + 4096


def live(database):
    return [row.values[0] for row in database.rows() if row.status == "live"]


def patched(data, at, new):
    return data[:at] + new + data[at + len(new) :]


def three_commits(store):
    db = notes(store("wal"), 1)
    for number in (2, 3):
        db.run("INSERT INTO notes VALUES (?, ?, ?, ?)", *note_row(number))
    return db.files()[:2]


def test_empty_files_are_not_damage(store):
    assert (list(Database(b"").rows()), Database(b"").damage) == ([], [])
    assert not Database(notes(store(), 1).files()[0], b"", b"").damage


def test_a_zeroed_main_file_with_a_good_log_is_read(store):
    main, wal = three_commits(store)

    database = Database(bytes(len(main)), wal)

    assert live(database) == [1, 2, 3]
    assert [part for part, _ in database.damage] == [Part.MAIN]


def test_without_its_first_page_a_file_still_gives_its_rows(store):
    main = notes(store(page_size=1024), 100).files()[0]

    database = Database(patched(main, 0, bytes(1024)))

    assert sorted(row.values[1:] for row in database.rows()) == sorted(note_row(n)[1:] for n in range(1, 101))
    assert database.damage


def test_a_bad_checksum_ends_the_live_history_and_its_frame_gives_no_rows(store):
    main, wal = three_commits(store)
    flipped = patched(wal, wal.index(b"note2.0"), b"X")

    database = Database(main, flipped)

    assert live(database) == [1]
    assert sorted(row.values for row in database.rows() if row.status == "carved") == [note_row(2), note_row(3)]
    ((part, damage),) = database.damage
    assert (part, damage.start, damage.end) == (Part.WAL, len(wal) - 2 * FRAME, len(wal) - FRAME)


def test_a_torn_log_is_read_up_to_its_last_whole_commit(store):
    main, wal = three_commits(store)

    database = Database(main, wal[:-100])

    assert live(database) == [1, 2]
    assert "middle of a frame" in database.damage[0][1].reason


def test_a_log_without_its_header_gives_rows_but_none_live(store):
    main, wal = three_commits(store)

    database = Database(main, patched(wal, 0, bytes(32)))

    assert sorted((row.values, row.status) for row in database.rows()) == [(note_row(n), "carved") for n in (1, 2, 3)]


def test_a_truncated_file_gives_the_pages_that_it_has(store):
    main = notes(store(), 200).files()[0]

    database = Database(main[: 4 * 4096])

    assert live(database) == list(range(1, len(live(database)) + 1))
    assert 50 < len(live(database)) < 200
    assert "cut short" in database.damage[0][1].reason


def test_a_row_of_a_damaged_table_is_not_called_deleted(store):
    db = notes(store("wal"), 200)
    db.run("PRAGMA wal_checkpoint; PRAGMA user_version=1")
    main, wal, _ = db.files()

    database = Database(patched(main, 3 * 4096, bytes(4096)), wal)

    assert {row.status for row in database.rows()} == {"live", "carved"}
    assert len(list(database.rows())) == 200


def test_a_page_that_is_its_own_child_is_read_once(store):
    main = notes(store(), 200).files()[0]

    database = Database(patched(main, 4096 + 8, struct.pack(">I", 2)))

    assert len(live(database)) == len(set(live(database))) > 150
    assert any("linked twice" in damage.reason for _, damage in database.damage)


def test_rows_below_too_many_levels_are_carved_and_reported(store):
    main = notes(store(), 3).files()[0]
    links = (struct.pack(">BHHHBI", 5, 0, 0, 4096, 0, child).ljust(4096, b"\0") for child in range(3, 25))

    database = Database(main[:4096] + b"".join(links) + main[4096:])

    assert [(row.status, row.values) for row in database.rows()] == [("carved", note_row(n)) for n in (1, 2, 3)]
    assert any("more than 20 levels deep" in damage.reason for _, damage in database.damage)


def test_an_overflow_loop_loses_the_value_and_keeps_its_start(store):
    main = notes(store(), 1, 20_000).files()[0]

    database = Database(patched(main, 3 * 4096, struct.pack(">I", 3)))
    (row,) = database.rows()

    assert (row.status, row.lost) == ("live", (2, 3))
    assert note_row(1, 20_000)[2].startswith(row.fragments[2])
    assert "overflow" in database.damage[0][1].reason


def test_a_freelist_loop_is_reported(store):
    db = notes(store(), 200)
    db.run("DELETE FROM notes WHERE id > 1")
    main = db.files()[0]
    trunk = main[32:36]

    database = Database(patched(main, (int.from_bytes(trunk) - 1) * 4096, trunk))

    assert live(database) == [1]
    assert "free pages" in database.damage[0][1].reason


def test_pointers_that_share_a_cell_give_no_more_than_a_page_holds(store):
    main = notes(store(), 1, 2100).files()[0]
    main = patched(main, 4096 + 3, struct.pack(">H", 500))

    database = Database(patched(main, 4096 + 8, main[4096 + 8 : 4096 + 10] * 500))

    assert live(database) == [1]
    assert "499 of its 500 rows" in database.damage[0][1].reason


@cache
def sample(seed):
    with TemporaryDirectory() as folder:
        return random_database(folder, seed, 80)[0]


def corrupt(files, pick):
    """Most changes go where the structure is: the starts and ends of pages."""
    files = [bytearray(data) for data in files]
    for _ in range(pick.choice([1, 3, 20, 200])):
        data = pick.choice([data for data in files if data] or [bytearray(1)])
        at = (pick.randrange(0, len(data), 512) + pick.choice([pick.randrange(16), pick.randrange(512)])) % len(data)
        other = pick.randrange(len(data))
        new = pick.choice([pick.randbytes(1), b"\0\0\0%c" % pick.randrange(40), b"\xff" * 9, data[other : other + 200]])
        data[at : at + len(new)] = new
        if pick.random() < 0.01:
            del data[at:]
    return [bytes(data) for data in files]


def read_all(files):
    """Only rows, texts and damage come out, and each cites bytes that exist."""
    database = Database(*files)
    spans = [span for row in database.rows() for copy in row.copies for span in copy.spans]
    spans += [span for span, _ in database.free_text()]
    assert all(len(bytes_of(files, span)) == span.length > 0 for span in spans)
    assert all(0 <= damage.start <= damage.end for _, damage in database.damage)
    assert database.facts


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 5), st.integers(0, 2**32))
def test_corrupt_files_never_raise(seed, changes):
    read_all(corrupt(sample(seed), random.Random(changes)))


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.binary(max_size=2000), st.binary(max_size=200), st.binary(max_size=200))
def test_arbitrary_bytes_never_raise(main, wal, journal):
    read_all([main, wal, journal])


WORDS = ["(", ")", ",", "a", "b", "'", '"', "[", "--", "-", "1e999", "x'z'", "PRIMARY KEY", "DEFAULT", "AS", "INTEGER"]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*WORDS, ") WITHOUT ROWID"])))
def test_any_definition_is_read_or_refused(words):
    definition = parse_table(f"CREATE TABLE t ({' '.join(words)})")

    assert definition is None or sorted(definition.stored) == list(range(len(definition.columns)))
