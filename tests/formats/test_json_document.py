import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contrail.formats.json_document import load, spans
from tests.corruption import corrupted

texts = st.lists(st.sampled_from(["//", "/*", "*/", ",]", ":", "[", '"', "\\", "é", "\u2028", "1"]), max_size=4).map(
    "".join
)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@given(values, st.sampled_from(["\n", "\r\n", ' // a "note\n', ' /* "a",\n ] */ ']), st.sampled_from(["", "\ufeff"]))
def test_comments_marks_and_trailing_commas_change_nothing(value, end, mark):
    text = mark + f"[\n{json.dumps(value, indent=1, ensure_ascii=False)},\n]\n".replace("\n", end)

    assert load(text) == load(text.encode()) == [value]


def test_lone_surrogates_are_spelt_out():
    assert load(r'{"\ud800": ["\udc00", "\ud83d\ude42"]}') == {"\\ud800": ["\\udc00", "🙂"]}


def test_an_error_names_its_line_despite_comments():
    with pytest.raises(ValueError, match="line 4"):
        load('/* one\ntwo */\n{"a": 1\n"b": 2}')


def test_a_comment_does_not_join_two_numbers():
    with pytest.raises(ValueError, match="line 1"):
        load("[1/**/2]")


@pytest.mark.parametrize(
    "text", ["[" * 500_000 + "]" * 500_000, "// note\n" + '{"a":' * 500_000], ids=["arrays", "objects"]
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(ValueError, match="nested too deeply"):
        load(text)
    assert spans(text.encode(), ()) == []


@settings(max_examples=150)
@given(st.dictionaries(texts, values, max_size=3), texts, st.lists(values, max_size=3), st.sampled_from([None, 2]))
def test_each_element_reads_back_from_its_span(others, key, elements, indent):
    data = ("\ufeff" + json.dumps({"outer": others | {key: elements}}, indent=indent, ensure_ascii=False)).encode()

    assert [json.loads(data[start:end]) for start, end in spans(data, ("outer", key))] == elements


@pytest.mark.parametrize(
    "before", [b'"a:[1]":0', b'"list":[1,"x"],"b":0', b'"b":0,"list":7,"c":{"d":[1]}', b'"b":[1],"c":{"d":[1]},"b":0']
)
def test_a_span_is_never_that_of_a_lookalike(before):
    data = b'{%s,"list":[1]}' % before

    assert spans(data, ("list",)) in ([], [(len(data) - 3, len(data) - 2)])


@settings(max_examples=200)
@given(corrupted(b'{"list": [1, "two", {"a": null}], /* note */ "b": "\\ud800",}'))
def test_corruption_gives_a_value_that_can_be_stored_or_a_value_error(data):
    with suppress(ValueError):
        assert msgspec.json.encode(load(data))
    assert all(0 <= start < end <= len(data) for start, end in spans(data, ("list",)))
