"""Tables on disk behave as those in memory do."""

import errno
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrail.indexing.disk_scratch import DiskScratch
from contrail.scratch import IN_MEMORY

KEYS = st.sampled_from([None, 1, "1", b"1", ("\ud800", 2**70), ""])


def results(scratch, steps):
    mapping, other, groups = scratch.mapping(), scratch.mapping(), scratch.groups()
    for value, (key, rank, remove) in enumerate(steps):
        other[key] = None
        groups.add(key, value, (rank, 0))
        yield mapping.pop(key, None) if remove else mapping.update({key: value})
        groups.add(key, -value, (0.25, value))
        if remove:
            groups.remove(key, (0.25, value))
        yield list(groups.since(key, (rank, 0))), list(groups.since(key, (-1, 0))), 1 in groups
    yield list(mapping.items()), len(mapping), [(key, list(groups.of(key))) for key in groups], list(groups.of("no"))


@given(st.lists(st.tuples(KEYS, st.sampled_from([-(10**400), 0, 0.5, 1]), st.booleans())))
def test_they_give_the_same_and_leave_no_file(steps):
    with tempfile.TemporaryDirectory() as folder:
        with closing(DiskScratch(lambda: Path(folder, "scratch"))) as scratch:
            assert list(results(scratch, steps)) == list(results(IN_MEMORY, steps))
        assert not list(Path(folder).iterdir())


def test_tables_that_were_left_half_read_do_not_keep_the_file(tmp_path):
    """Only Windows refuses to remove an open file."""
    with closing(DiskScratch(lambda: tmp_path / "scratch")) as scratch:
        groups = scratch.groups()
        for value in range(9):
            groups.add(value % 3, value)
        keys, values = iter(groups), groups.of(1)
        assert (next(keys), next(values)) == (0, 1)

    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_not_blamed_on_the_evidence(tmp_path):
    with closing(DiskScratch(lambda: tmp_path / "scratch")) as scratch:
        scratch.run("PRAGMA max_page_count = 10")
        with pytest.raises(OSError, match="full") as raised:
            scratch.mapping()["key"] = bytes(10**6)

    assert raised.value.errno == errno.ENOSPC
