"""A long deleted chat is checked, indexed and joined in parts, with the same result."""

import tracemalloc

import pytest

from contrail.analysis import sessions
from contrail.clients import registry
from contrail.clients.shared import transcript_parts
from contrail.clients.shared.carved_files import candidates, checks
from contrail.indexing import agreed_turns
from tests.benchmarks.editors import write_case, write_image
from tests.carvers import Space
from tests.disks import GONE, with_deleted
from tests.evidence.images.test_editors import CARVERS, long, whole
from tests.exporting import export

pytestmark = pytest.mark.usefixtures("in_process")


def in_parts(monkeypatch):
    monkeypatch.setattr(candidates, "_STEP", 512)
    monkeypatch.setattr(checks, "_WINDOW", 64)
    monkeypatch.setattr("contrail.clients.eclipse.carved._HEAD", 4096)
    monkeypatch.setattr(transcript_parts, "PART", 1)
    monkeypatch.setattr(agreed_turns, "LONG_TEXT", 0)


@pytest.mark.parametrize("make", CARVERS)
def test_the_sessions_are_the_same(make, tmp_path, monkeypatch):
    held = with_deleted(tmp_path, dict([make(tmp_path, GONE, long("a", 12))]))
    in_parts(monkeypatch)

    found = export(tmp_path / "evidence/disk.raw")

    assert (found["sessions"], whole(found, GONE)) == (held["sessions"], long("a", 12))


@pytest.mark.parametrize(("make", "name"), list(CARVERS.items()))
def test_a_check_holds_no_more_of_a_longer_chat(make, name, tmp_path_factory, monkeypatch):
    in_parts(monkeypatch)
    [carver], peaks = [one for one in registry.carvers() if one.name == name], []
    for turns in (5, 5, 40):  # The first run imports the check.
        path, content = make(tmp_path_factory.mktemp("file"), GONE, [text * 8 for text in long("a", turns)])
        tracemalloc.start()
        [carved] = carver.rebuild(Space(content, path), [])
        peaks.append((carved.size, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()

    assert peaks[2][1] - peaks[1][1] < (peaks[2][0] - peaks[1][0]) / 3


@pytest.mark.parametrize("name", ["eclipse-twice", "jetbrains-linked"])
def test_two_carved_transcripts_of_a_chat_confirm_each_other_a_turn_at_a_time(name, tmp_path, monkeypatch):
    size = write_case(name, root := tmp_path / "root", 12, 700)
    held, sizes, join = export(image := write_image(root, size, "deleted")), [], sessions.join
    in_parts(monkeypatch)
    monkeypatch.setattr(sessions, "join", lambda *given: sizes.append(len(given[1].messages)) or join(*given))

    assert export(image)["sessions"] == held["sessions"]
    assert 0 < max(sizes) <= 8
