import hashlib
from contextlib import closing

import pytest

from contrail.clients.shared import database
from contrail.clients.shared.areas import Area
from contrail.clients.shared.database import open_database
from contrail.clients.shared.reader import databases
from contrail.model.origin import ProblemKind, Status
from tests.formats.sqlite.workload import Store, note, note_row, notes
from tests.helpers import Evidence


@pytest.fixture
def home(tmp_path):
    return Evidence(tmp_path / "evidence")


def collect(home, mode, statements, length=60, suffixes=("", "-wal")):
    with closing(Store(home.root.parent / "made.db", mode)) as store:
        notes(store, 3, length).run(statements)
        for suffix, data in zip(suffixes, store.files(), strict=False):
            home.add(f"data.db{suffix}", data)
    (artefact,) = databases(Area.COPILOT, r"data\.db")(home.home)
    return artefact


@pytest.mark.parametrize("map_from", [1, database.MAP_FROM])
def test_a_deleted_row_is_read_by_name_and_cites_its_bytes(home, monkeypatch, map_from):
    monkeypatch.setattr(database, "MAP_FROM", map_from)
    monkeypatch.setattr(database, "FORGET_FROM", map_from)
    monkeypatch.setattr(database, "_REGIONS_KEPT", 0)
    artefact = collect(home, "wal", "DELETE FROM notes WHERE id = 2")

    with open_database(artefact) as store:
        (row,) = (row for row in store.rows(["notes"]) if row.status is Status.DELETED)
        origin = row.origins[0]
        assert not list(store.problems())

    assert row.items() == list(zip(("id", "session", "body", "size"), note_row(2), strict=True))
    assert (row.get("size"), row.text("size"), row.text("body"), row.get("absent")) == (1002, None, note(2), None)
    assert origin.where == "WAL frame 3, page 2, table notes, row 2; written in commit 2, gone in commit 3"
    assert note(2).encode() in home.bytes_at(origin)
    assert origin.sha256 == hashlib.sha256(home.bytes_at(origin)).hexdigest()
    assert all(file.used for file in home.home.files)


def test_a_partial_row_names_what_it_lost_and_the_rest_is_free_text(home):
    artefact = collect(home, "delete", "DELETE FROM notes WHERE id = 2", 8800)

    with open_database(artefact) as store:
        (row,) = (row for row in store.rows() if row.status is Status.CARVED)
        texts = list(store.free_text())

    assert (row.lost, row.get("body"), row.fragment("size")) == ({"id", "body"}, None, None)
    assert note(2, 8800).startswith(row.fragment("body"))
    assert {(text.label, text.status) for text in texts} == {("free space", Status.CARVED)}
    assert all(home.bytes_at(text.origins[0]).decode() == text.text for text in texts)


def test_a_database_without_its_log_is_a_gap(home):
    with open_database(collect(home, "wal", "SELECT 1", suffixes=[""])) as store:
        (problem,) = store.problems()

    assert problem.kind is ProblemKind.GAP
    assert "data.db-wal" in problem.advice


def test_a_checkpointed_database_needs_no_log(home):
    with open_database(collect(home, "wal", "PRAGMA wal_checkpoint", suffixes=[""])) as store:
        assert len(list(store.rows())) == 3
        assert not list(store.problems())


def test_a_zeroed_file_is_damage(home):
    home.add("data.db", bytes(8192))
    (artefact,) = databases(Area.COPILOT, r"data\.db")(home.home)

    with open_database(artefact) as store:
        assert not list(store.rows())
        (problem,) = store.problems()

    assert (problem.kind, problem.origin.offset) == (ProblemKind.DAMAGE, 0)
