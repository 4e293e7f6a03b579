"""A chat that is read and joined in parts gives what it gives when it is held whole."""

import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrail.clients import registry
from contrail.clients.shared import database, long_documents, transcript_parts
from contrail.evidence.source import open_source
from contrail.formats.json_document import object_spans
from contrail.indexing import agreed_turns
from tests.benchmarks.editors import CASES, write_case
from tests.exporting import export

JSON = st.recursive(
    st.none() | st.text('"\\[]{},turns', max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["turns", "a"]), inner),
    max_leaves=6,
)


def in_parts(monkeypatch):
    monkeypatch.setattr(transcript_parts, "PART", 1)
    monkeypatch.setattr(agreed_turns, "LONG_TEXT", 0)
    for module in (database, long_documents):
        monkeypatch.setattr(module, "MAP_FROM", 1)


@pytest.mark.parametrize("name", CASES)
def test_the_sessions_are_the_same(name, root, monkeypatch):
    write_case(name, root, 25)
    whole = export(root)
    in_parts(monkeypatch)

    assert (export(root)["sessions"], whole["problems"]) == (whole["sessions"], [])
    assert sum(item["kind"] == "prompt" for one in whole["sessions"] for item in one["items"]) == 25


@pytest.mark.parametrize("name", [name for name in CASES if name.endswith("-long")])
def test_a_reader_holds_a_fraction_of_what_a_longer_chat_adds(name, tmp_path, monkeypatch):
    in_parts(monkeypatch)
    monkeypatch.setattr(long_documents, "digests", lambda *_: ("", None))  # Its buffer is as large as these files.
    peaks = []
    for run, turns in enumerate((2, 10, 50)):  # The first run imports the reader.
        size = write_case(name, root := tmp_path / str(run), turns)
        [home] = open_source(root, 1, tmp_path / "spool", registry.areas(), lambda *_: None, ()).homes
        tracemalloc.start()
        for reader, artefact in registry.claim_all(home):
            for _ in reader.read(artefact):
                pass
        peaks.append((size, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()

    assert peaks[2][1] - peaks[1][1] < (peaks[2][0] - peaks[1][0]) / 2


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


@given(st.lists(st.dictionaries(st.just("turns"), JSON), max_size=3), JSON, JSON)
def test_an_arrays_objects_are_found_whatever_lies_around_them(objects, before, after):
    for key, document in ((None, objects), ("turns", {"a": before, "turns": objects, "b": after})):
        data = json.dumps(document).encode()

        assert [json.loads(data[start:end]) for start, end in object_spans(data, key)] == objects
