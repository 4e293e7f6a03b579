import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrail.clients.jetbrains.chats import read_store
from contrail.clients.shared.areas import Area
from contrail.clients.shared.reader import Artefact
from contrail.demo.editors.java import java
from contrail.demo.editors.jetbrains import ENTITY, START, STORE, session, store, turn
from contrail.demo.editors.mvstore import mvstore
from contrail.formats import java_objects
from contrail.model.basis import Basis
from contrail.model.origin import Problem, ProblemKind, Status
from contrail.model.records import SessionInfo, Text, Transcript
from contrail.model.transcript import ItemKind, Outcome
from tests.fuzz.files import check_records, in_memory
from tests.helpers import facts, only
from tests.nitrite import chunk_starts

CHAT, FIRST, SECOND = session(), turn(1, "First question", "One"), turn(2, "Second question", "Two")
JSON = st.recursive(
    st.none() | st.integers(-(2**63), 2**63 - 1) | st.sampled_from(["", "text", "{", "completed", "file:///a"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["id", "text", "reply", "toolCalls", "input", "status", "contents", "value", "references"]),
            inner,
            max_size=4,
        )
    ),
    max_leaves=8,
)
KINDS = st.sampled_from(["Markdown", "Thinking", "AgentRound", "FixedContextPanel", "WorkingSet", "Error", "New"])


def read(data):
    records = list(read_store(Artefact(in_memory(Area.PLUGINS, STORE, data))))
    check_records(records, data)
    return records


def items(records, *kinds):
    [transcript] = only(records, Transcript)
    return [item for item in transcript.items if item.kind in kinds]


def said(records):
    return [item.text + " (removed)" * item.removed for item in items(records, ItemKind.PROMPT, ItemKind.REPLY)]


def calling(status, **more):
    call = {"id": "c", "name": "run_in_terminal", "status": status, "input": {"command": "make"}, **more}
    return "AgentRound", {"toolCalls": [call]}


def test_turns_are_in_the_order_of_their_times_and_cite_their_documents():
    data = store([CHAT, SECOND, FIRST])
    records = read(data)

    assert said(records) == ["First question", "One", "Second question", "Two"]
    prompt, reply = items(records, ItemKind.PROMPT, ItemKind.REPLY)[:2]
    assert java_objects.load(data[prompt.origins[0].offset :][: prompt.origins[0].length]) == FIRST
    assert (prompt.time.timestamp(), reply.model) == (START / 1000 + 10, "Model One")
    assert not only(records, Problem) and not any("question" in text.text for text in only(records, Text))


@pytest.mark.parametrize(
    ("status", "outcome"), [("completed", Outcome.RAN), ("error", Outcome.FAILED), ("cancelled", Outcome.UNFINISHED)]
)
def test_a_call_has_only_the_outcome_that_its_status_supports(status, outcome):
    [item] = items(read(store([CHAT, turn(1, "Build", calling(status))])), ItemKind.TOOL_CALL)

    assert (item.text, item.call.outcome, item.call.decided_by) == ("make", outcome, None)


def test_attached_files_edits_and_unknown_parts_are_kept():
    edit = {"file": "file:///C:/shop/A.java", "originalContent": "old\n", "newContent": "new\n"}
    panel = ("FixedContextPanel", {"references": ['{"type":"file","reference":{"uri":"file:///shop/B%20C.java"}}']})
    records = read(store([CHAT, turn(1, "Edit", ("WorkingSet", [edit]), ("Novel", {"a": "b"}), asked=[panel])]))

    [fact] = facts(records, "edit in the working set")
    assert (fact.path, fact.text.splitlines()[-2:]) == ("C:\\shop\\A.java", ["-old", "+new"])
    assert [fact.text for fact in facts(records, "content after the edit")] == ["new\n"]
    assert [one.path for one in items(records, ItemKind.PROMPT)[0].attachments] == ["/shop/B C.java"]
    assert [(item.label, item.text) for item in items(records, ItemKind.UNKNOWN)] == [("Novel", "a: b")]


def test_parts_with_the_same_key_are_all_read():
    both = turn(1, "Ask", "One", "Two")
    both["response"]["contents"] = both["response"]["contents"].replace('\\"1\\"', '\\"0\\"')

    assert said(read(store([CHAT, both]))) == ["Ask", "One", "Two"]


def test_a_marked_turn_is_recorded_as_removed_and_a_missing_one_inferred():
    marked = FIRST | {"deletedAt": START + 60_000, "_revision": 2}
    records = read(store([CHAT, FIRST, SECOND], [CHAT, marked]))

    assert [item.removal.basis for item in items(records, ItemKind.PROMPT)] == [Basis.RECORDED, Basis.INFERRED]
    assert [fact.time.timestamp() for fact in facts(records, "turn marked as deleted")] == [START / 1000 + 60]


def test_a_turn_that_was_saved_as_it_grew_is_one_turn():
    early = turn(1, "Build", calling("running"), "It is")
    records = read(store([CHAT, early], [CHAT, turn(1, "Build", calling("completed"), "It is built", revision=2)]))

    assert said(records) == ["Build", "It is built"]
    assert [item.call.outcome for item in items(records, ItemKind.TOOL_CALL)] == [Outcome.RAN]


def test_words_that_only_an_earlier_version_has_are_shown_as_replaced():
    versions = [("Rude", "No"), ("Polite", "Maybe"), ("Polite", "Yes")]
    records = read(store(*([CHAT, turn(1, *words, revision=at)] for at, words in enumerate(versions))))

    assert said(records) == ["Rude (removed)", "No (removed)", "Polite", "Maybe (removed)", "Yes"]


def test_turns_that_moved_out_of_the_chats_record_are_not_doubled_or_removed():
    embedded = session(turns=[FIRST, SECOND])

    assert said(read(store([embedded]))) == said(read(store([embedded], [session(revision=2), FIRST, SECOND])))


def test_plain_chats_have_their_words_in_content():
    plain = FIRST | {"request": {"content": "Ask"}, "response": {"content": "Answer"}}

    assert said(read(store([CHAT | {"name": "Plain"}, plain]))) == ["Ask", "Answer"]


@given(st.data())
def test_a_cut_store_gives_its_whole_turns_and_calls_nothing_removed(data):
    whole = store([CHAT], [CHAT, FIRST], [CHAT, FIRST, SECOND])
    cut = whole[: data.draw(st.integers(chunk_starts(whole)[2], len(whole) - 1))]
    records = read(cut)

    assert said(records) == ["First question", "One", *["Second question", "Two"] * (java(SECOND) in cut)]
    assert [info.status for info in only(records, SessionInfo)] == [Status.LIVE]
    assert {problem.kind for problem in only(records, Problem)} == {ProblemKind.DAMAGE}


def test_a_newer_version_in_a_save_that_is_cut_is_not_called_earlier():
    data = store([CHAT, turn(1, "Ask", "It is")], [CHAT, turn(1, "Ask", "It is done", revision=2)])

    assert said(read(data[:-10])) == ["Ask", "It is done"]


def test_a_damaged_turn_is_reported_and_its_text_is_searched():
    records = read(store([CHAT, FIRST, SECOND]).replace(b"Two", b"T\0o"))

    assert said(records) == ["First question", "One"]
    assert "is not a whole Java object" in only(records, Problem)[0].message
    assert any("Second question" in text.text for text in only(records, Text))


def test_an_old_turn_that_is_partly_overwritten_is_text_and_no_damage():
    data = store([CHAT, SECOND], [CHAT, FIRST])
    records = read(data.replace(java(SECOND)[:400], bytes(400)))

    assert not only(records, Problem)
    assert any("Second question" in text.text and text.status is Status.CARVED for text in only(records, Text))


def test_an_unknown_format_and_an_unknown_collection_are_gaps():
    [version] = read(mvstore(format=4))
    records = read(mvstore({ENTITY + "NtNovel": [java({"words": "kept"})]}))

    assert (version.kind, bool(version.unexamined), "format 4" in version.message) == (ProblemKind.GAP, True, True)
    assert "NtNovel" in only(records, Problem)[0].message
    assert [text.text for text in only(records, Text)] == ["words: kept"]


@given(st.lists(st.tuples(KINDS, JSON), max_size=3), st.sampled_from([*FIRST, *CHAT, "turns", "input"]), JSON)
def test_any_shape_gives_records_that_can_be_stored(parts, member, value):
    odd = turn(2, "Ask", *parts, asked=parts)
    records = read(store([CHAT, odd], [CHAT | {member: value}, odd | {member: value}, FIRST]))

    assert any(item.text == "First question" for one in only(records, Transcript) for item in one.items)


OWN = "7c0a5be1-93d4-4f26-8a17-5e2b6c9d0f34"


def saved_twice():
    """A chat and a turn with two versions each, and a turn with two copies of one version."""
    first = turn(1, "First question", "One", chat=OWN, _id="201", id="turn-one")
    saves = [
        [session(OWN, revision=at, _id="100"), first, turn(2, "Next", "Two", chat=OWN, revision=at, _id="202", id="t")]
        for at in (1, 2)
    ]
    return store(*saves)


@pytest.mark.parametrize(
    "text", [OWN, "turn-one", "sessionId", "createdAt", "name", "request", "_id", "First question"]
)
def test_no_changed_bit_of_an_id_or_a_name_makes_anything_deleted(text):
    data, at = saved_twice(), 0
    while (at := data.find(text.encode(), at + 1)) > 0:
        records = read(data[: at + 1] + bytes([data[at + 1] ^ 2]) + data[at + 2 :])

        assert Status.DELETED not in {info.status for info in only(records, SessionInfo)}
        assert not [item for one in only(records, Transcript) for item in one.items if item.removed]


def test_versions_that_name_different_chats_are_damage_and_one_chat():
    data = saved_twice()
    at = data.index(OWN.encode())

    records = read(data[:at] + b"8" + data[at + 1 :])

    assert {info.session_id for info in only(records, SessionInfo)} == {OWN}
    assert [problem.message for problem in only(records, Problem)] == [
        "two versions of one document name different chats"
    ]


def test_a_removed_turn_whose_chats_id_is_damaged_makes_no_deleted_chat():
    records = read(store([session(OWN), turn(1, "Gone", chat=f"8{OWN[1:]}")], [session(OWN)]))

    assert Status.DELETED not in {info.status for info in only(records, SessionInfo)}
    assert "differs from another's by one character" in only(records, Problem)[0].message
