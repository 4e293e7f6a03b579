from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contrail.formats.mutation_log import BadEntryError, Replay, Traced

keys = st.sampled_from(["a", "b", 0, 1, 3])
values = st.recursive(
    st.integers(0, 9), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner)
)
odd = st.sampled_from([None, True, -1, 1.5, "a", 10**30, [[]], {}])
entries = st.fixed_dictionaries(
    {"kind": st.integers(0, 4)},
    optional={"k": st.lists(keys | keys | odd, max_size=3) | odd, "v": values, "i": st.integers(0, 3) | odd},
)


def changes(old, new, path):
    """Entries that turn one value into the other, as VS Code writes them."""
    if isinstance(old, dict) and isinstance(new, dict):
        yield from ({"kind": 3, "k": [*path, key]} for key in old.keys() - new.keys())
        for key in new:
            yield from changes(old.get(key), new[key], [*path, key])
    elif isinstance(old, list) and isinstance(new, list):
        kept = min(len(old), len(new), 1)
        yield from changes(old[0], new[0], [*path, 0]) if kept else ()
        yield {"kind": 2, "k": path, "v": new[kept:]} | ({"i": kept} if kept < len(old) else {})
    elif old != new:
        yield {"kind": 1, "k": path, "v": new}


def rebuilt(node):
    if not node.below:
        return node.value
    if isinstance(node.value, list):
        return [rebuilt(element) for element in node.elements()]
    return {key: rebuilt(node[key]) for key in node.value}


@given(st.lists(st.fixed_dictionaries({"state": values}), min_size=1, max_size=5))
def test_replaying_the_changes_gives_each_state(states):
    replay, previous = Replay(Traced({}, "start")), {}
    for state in states:
        for entry in changes(previous, state, []):
            replay.apply(deepcopy(entry), "line")
        assert replay.state.value == rebuilt(replay.state) == state
        previous = state


@settings(max_examples=300)
@given(st.lists(entries | odd, max_size=8))
def test_any_entries_apply_or_are_refused(log):
    replay = Replay(Traced({"a": [{"b": []}]}, -1))
    for number, entry in enumerate(deepcopy(log)):
        with suppress(BadEntryError):
            assert all(displaced.by == number for displaced in replay.apply(entry, number))
    assert rebuilt(replay.state) == replay.state.value


def test_a_cut_hands_back_what_it_drops_with_its_source():
    replay = Replay(Traced({"a": [{"b": 1}]}, "first"))
    replay.apply({"kind": 1, "k": ["a", 0, "c"], "v": 2}, "second")

    (dropped,) = replay.apply({"kind": 2, "k": ["a"], "i": 0, "v": ["new"]}, "third")

    assert list(dropped.old.pieces()) == [("b", 1, "first"), ("c", 2, "second")]
    assert list(replay.state.pieces()) == [("a", "new", "third")]


def test_an_index_far_past_the_end_is_refused():
    with pytest.raises(BadEntryError, match="far past"):
        Replay(Traced({}, 0)).apply({"kind": 1, "k": ["a", 10**12], "v": 1}, 1)
