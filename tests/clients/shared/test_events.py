import hashlib
import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings

from contrail.clients.shared.event_log import reading
from contrail.clients.shared.event_log.builder import TranscriptBuilder
from contrail.clients.shared.event_log.reading import read_log
from contrail.clients.shared.events import COMMON, CommonData, Event
from contrail.clients.shared.reader import Artefact
from contrail.formats import jsonl
from contrail.formats.damage import MAX_DAMAGE
from contrail.model.client import Store
from contrail.model.origin import Origin, Problem
from contrail.model.records import SessionInfo
from contrail.model.tools import ToolNames
from tests.corruption import corrupted
from tests.helpers import Evidence, only, singly

NAME = "session-state/s1/events.jsonl"


def event(content, kind="user.message", **more):
    value = {"type": kind, "data": {"content": content}, "id": "e1", "timestamp": "2026-10-01T09:00:00.000Z"} | more
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def read(evidence, data):
    """Also checks that every origin reads back."""
    session, *records = singly(reading.read_log(Artefact(evidence.add(NAME, data))))
    assert session.session_id == "s1"
    for origin in (record.origin for record in records if record.origin.offset is not None):
        cited = evidence.bytes_at(origin)
        assert len(cited) == origin.length
        assert origin.sha256 in (None, hashlib.sha256(cited).hexdigest())
    return only(records, Event), [problem.message for problem in only(records, Problem)]


def contents(found):
    return [one.data["content"] for one in found if one.type]


DAMAGED = b"".join(
    [
        b"\xef\xbb\xbf" + event("one\u2028"),
        event("lost")[:40] + bytes(300),
        event("two")[:-1],
        event("three\nlines").replace(b"\\n", b"\n"),
        event("four?").replace(b"?", b"\\ud83d"),
        event("five", "future.kind").replace(b"\n", b"\r\n"),
        event("cut")[:-9],
    ]
)
SURVIVORS = ["one\u2028", "two", "three\nlines", "four\\ud83d", "five"]


def test_an_event_cites_its_line(evidence):
    (_, found), problems = read(evidence, event("a") + b"\n" + event("é", agentId="sub"))

    assert (found.type, found.data, found.id, found.agent_id) == ("user.message", {"content": "é"}, "e1", "sub")
    assert found.time == datetime(2026, 10, 1, 9, tzinfo=UTC)
    assert (found.origin.where, evidence.bytes_at(found.origin)) == ("line 3", event("é", agentId="sub"))
    assert not problems


def test_every_whole_event_and_every_fragment_survives_damage(evidence):
    found, problems = read(evidence, DAMAGED)

    assert contents(found) == SURVIVORS
    assert [one.data["text"].encode() for one in found if not one.type] == [event("lost")[:40], event("cut")[:-9]]
    assert "line 2 has a run of 300 NUL bytes" in problems
    assert all(json.loads(one.raw) for one in found)


def test_a_repaired_copy_has_the_same_events_and_no_damage(evidence):
    repaired = b"".join(reading.repaired_lines(evidence.add(NAME, DAMAGED)))

    found, problems = read(evidence, repaired)

    assert (contents(found), problems) == (SURVIVORS, [])
    assert repaired.startswith(event("one\u2028"))


def test_an_event_quoted_in_a_cut_line_is_not_taken_for_one(evidence):
    quoted = json.loads(event("quoted"))

    found, _ = read(evidence, event([quoted, quoted, "the end"])[:-60] + b"\n" + event("real"))

    assert contents(found) == ["real"]


@pytest.mark.parametrize("raw", [b"[1]", b"null", b'{"type":7,"data":{}}', b'{"type":"","data":{}}'])
def test_json_that_is_no_event_stays_visible(evidence, raw):
    (found,), problems = read(evidence, raw)

    assert (found.data, problems) == ({"text": raw.decode()}, ["line 1 is JSON, but not an event"])


def test_members_of_the_wrong_type_are_missing_not_fatal(evidence):
    (found,), problems = read(evidence, b'{"type":"x","data":"text","id":7,"timestamp":"soon","agentId":[]}')

    assert (found.data, found.id, found.time, found.agent_id, problems) == ({"data": "text"}, None, None, None, [])


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", b"\r\n \n"])
def test_an_empty_log_is_a_problem(evidence, data):
    assert read(evidence, data) == ([], ["the log is empty"])


def test_damage_past_the_limit_is_counted_and_still_shown(evidence):
    places = MAX_DAMAGE + 5

    found, problems = read(evidence, (b"junk\n" + event("a")) * places)

    assert (len(found), len(problems)) == (2 * places, MAX_DAMAGE + 1)
    assert problems[-1] == "5 more places are damaged"


@settings(max_examples=150)
@given(corrupted(DAMAGED))
def test_corruption_gives_only_events_and_problems(data):
    with tempfile.TemporaryDirectory() as folder:
        evidence = Evidence(Path(folder))
        found, _ = read(evidence, event("first") + data + b"\n" + event("last"))
        repaired = [json.loads(line) for line in reading.repaired_lines(evidence.home.files[0])]

    assert (found[0].data, found[-1].data) == ({"content": "first"}, {"content": "last"})
    assert (repaired[0]["data"], repaired[-1]["data"]) == (found[0].data, found[-1].data)


@pytest.mark.parametrize("odd", [b"\n", b'{"type":"user.mess\n', b'{"type":"hook.start"}\n', b"\0" * 50])
def test_reading_in_batches_gives_what_reading_line_by_line_gives(evidence, monkeypatch, odd):
    usual = {"type": "user.message", "data": {"content": "é" * 300}, "timestamp": "2026-01-02T03:04:05Z"}
    lines = [json.dumps({**usual, "id": f"e{number}"}).encode() + b"\n" for number in range(200)]
    file = evidence.add("session-state/s1/events.jsonl", b"".join([*lines[:150], odd, *lines[150:]]))

    in_batches = singly(read_log(Artefact(file)))
    monkeypatch.setattr(jsonl, "sound_lines", lambda *_: ())

    assert in_batches == list(read_log(Artefact(file)))
    assert in_batches[-1].id == "e199"
    assert evidence.bytes_at(in_batches[-1].origin) == lines[-1]


class Watched(dict):
    """Notes which members are asked for."""

    def __init__(self, asked, members):
        super().__init__(members)
        self.asked = asked

    def get(self, key, default=None):
        self.asked.add(key)
        return super().get(key, default)

    def __contains__(self, key):
        self.asked.add(key)
        return super().__contains__(key)


@pytest.mark.parametrize("members", [{}, {"toolCallId": "c1", "success": False, "content": "Hi", "result": {}}])
def test_a_transcript_uses_no_member_of_a_common_event_that_is_not_decoded(members):
    asked, origin = set(), Origin(1, NAME, 0, 0, None, "")
    builder = TranscriptBuilder(SessionInfo("s1", Store.LOG, ()), lambda made: None, ToolNames())

    builder.feed([Event(kind, Watched(asked, members), None, None, None, origin, b"") for kind in sorted(COMMON)], 0)
    builder.finish()

    assert {"content", "toolCallId"} <= asked <= CommonData.__annotations__.keys()


def test_bad_utf8_in_a_member_that_is_not_decoded_is_still_reported(evidence):
    found, problems = read(evidence, event("Hi").replace(b'{"content"', b'{"unused":"\xff","content"'))

    assert (contents(found), problems) == (["Hi"], ["line 1 is not valid UTF-8; the value was recovered"])
