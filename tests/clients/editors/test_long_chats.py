"""A chat that is read and joined in parts gives what it gives when it is held whole."""

import json
import sqlite3
import tracemalloc
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from contrail.clients import registry
from contrail.clients.shared import database, long_documents, transcript_parts
from contrail.evidence.source import open_source
from contrail.formats.damage import MAX_DAMAGE
from contrail.formats.json_salvage import RecordShape, has_keys
from contrail.formats.sqlite import wal
from contrail.indexing import agreed_turns
from contrail.indexing.disk_scratch import DiskScratch
from tests.benchmarks.editors import CASES, DATABASES, write_case
from tests.exporting import export
from tests.fuzz.files import in_memory


def in_parts(monkeypatch):
    monkeypatch.setattr(transcript_parts, "PART", 1)
    monkeypatch.setattr(agreed_turns, "LONG_TEXT", 0)
    monkeypatch.setattr(database, "MAP_FROM", 1)
    monkeypatch.setattr(long_documents, "LONG", 1)


@pytest.mark.parametrize("name", CASES)
def test_the_sessions_are_the_same(name, root, monkeypatch):
    write_case(name, root, 25)
    whole = export(root)
    in_parts(monkeypatch)

    assert (export(root)["sessions"], whole["problems"]) == (whole["sessions"], [])
    assert sum(item["kind"] == "prompt" for one in whole["sessions"] for item in one["items"]) == 25


def cut(data):
    return data[: len(data) * 9 // 10]


def holed(data):
    return data[: len(data) // 2] + bytes(100) + data[len(data) // 2 + 100 :]


def accented(data):
    return data.replace(b"Question", "Qu\xe9stion".encode("cp1252"))


def zeroed(data):
    return data[: len(data) // 2].ljust(len(data), b"\0")


def wide(data):
    return data.decode().encode("utf-16")


def wide_and_holed(data):
    return holed(wide(data))


def rootless(data):
    """The table of turns has lost its first page, so every row is recovered."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(data)
        [(root,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'Turn'")
    return data[: (root - 1) * 4096] + bytes(4096) + data[root * 4096 :]


def test_recovered_rows_are_not_held(tmp_path, monkeypatch):
    in_parts(monkeypatch)

    assert growth("xcode-long", rootless, (4, 4, 16), 8000, tmp_path) < 1 / 2
    assert sum(item["kind"] == "reply" for item in export(tmp_path / "2")["sessions"][0]["items"]) == 16


@pytest.mark.parametrize("name", DATABASES)
def test_a_database_takes_no_memory_for_each_page(name, tmp_path, monkeypatch):
    """A page has 4,096 bytes. The decoder's caches, which have limits, are still filling at these sizes."""
    in_parts(monkeypatch)
    monkeypatch.setattr(wal, "_BATCH", 2**14)

    assert growth(name, bytes, (2, 10, 40), 3000, tmp_path) < 150 / 4096


def test_damage_in_every_turn_is_counted_past_the_limit_and_each_turn_is_kept(root):
    write_case("xcode-long", root, MAX_DAMAGE + 7, 1, lambda data: data.replace(b'"Question ', b"?Question "))

    found = export(root)

    assert [one["message"] for one in found["problems"]].count("7 more places are damaged") == 1
    assert len(found["problems"]) == MAX_DAMAGE + 1
    assert sum("?Question" in item["text"] for item in found["sessions"][0]["items"]) == MAX_DAMAGE + 7


LONG = [(name, bytes) for name in CASES if name.endswith("-long")]
CHANGES = (cut, holed, zeroed, accented, wide, wide_and_holed)
DAMAGED = [(name, change) for name in ("eclipse-long", "neovim-long") for change in CHANGES]


@pytest.mark.parametrize(("name", "change"), LONG + DAMAGED)
def test_a_reader_holds_no_more_of_a_longer_chat(name, change, tmp_path, monkeypatch):
    in_parts(monkeypatch)
    monkeypatch.setattr(long_documents, "digests", lambda *_: ("", None))  # Its buffer is as large as these files.

    assert growth(name, change, (30, 30, 120), 400, tmp_path) < 1 / 5


def growth(name, change, sizes, words, tmp_path):
    """The bytes of memory for each further byte of the file. The first run imports the reader."""
    peaks = []
    for run, turns in enumerate(sizes):
        size = write_case(name, root := tmp_path / str(run), turns, words, change)
        [home] = open_source(root, 1, tmp_path / "spool", registry.areas(), lambda *_: None, ()).homes
        tracemalloc.start()
        for reader, artefact in registry.claim_all(home):
            with closing(DiskScratch(partial(tmp_path.joinpath, "scratch"))) as scratch:
                for _ in reader.read(replace(artefact, scratch=scratch)):
                    pass
        peaks.append((size, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    return (peaks[2][1] - peaks[1][1]) / (peaks[2][0] - peaks[1][0])


@given(
    st.data(),
    st.sampled_from([(), ("turns",)]),
    st.sampled_from([None, 1]),
    st.sampled_from([b"", bytes(20_000), b'"', b"\xd8" * 4]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-be", "cp1252"]),
)
def test_a_long_document_gives_the_records_that_it_gives_held_whole(draws, path, indent, filling, codec):
    turns = [{"role": "é∢😀"[number % 3] * number, "parts": [{"text": '{"a'}] * (number % 3)} for number in range(20)]
    text = json.dumps({"id": 1, "turns": turns, "by": 2} if path else turns, indent=indent, ensure_ascii=False)
    start = draws.draw(st.integers(80, len(data := text.encode(codec, "replace"))))
    data = data[:start] + filling + data[start + draws.draw(st.sampled_from([0, 1, 4, 52, 10**6])) :]
    shape, file = RecordShape(path, has_keys({"role"})), in_memory("", "chat.json", data)
    whole, wanted = long_documents.open_array(file, shape)
    with pytest.MonkeyPatch.context() as patch:
        in_parts(patch)
        document, records = long_documents.open_array(file, shape)

    assert (list(records), bool(document.fault)) == (list(wanted), bool(whole.fault))


@pytest.mark.parametrize("codec", ["utf-16", "utf-32-be"])
@pytest.mark.parametrize("long", [1, 2**20])
def test_a_wide_document_cites_each_records_own_bytes(codec, long, monkeypatch):
    monkeypatch.setattr(long_documents, "LONG", long)
    turns = [{"role": "é😀" * number} for number in range(6)]
    data = json.dumps(turns, ensure_ascii=False).encode(codec)

    _, records = long_documents.open_array(in_memory("", "chat.json", data), RecordShape((), has_keys({"role"})))

    cited = [(value, json.loads(data[one.offset : one.offset + one.length])) for value, [one], _ in records]
    assert cited == [(turn, turn) for turn in turns]


@pytest.mark.parametrize("name", ["eclipse-long", "neovim-long"])
@pytest.mark.parametrize("change", [lambda data: data[:-3000], lambda data: data.replace(b"Question 2", b'"')])
def test_a_long_damaged_file_gives_its_whole_records_and_a_problem(name, change, root, monkeypatch):
    write_case(name, root, 5)
    [path] = root.rglob("*.json")
    path.write_bytes(change(path.read_bytes()))
    in_parts(monkeypatch)

    found = export(root)

    assert found["problems"]
    assert "Question 3" in [item["text"] for item in found["sessions"][0]["items"]]
