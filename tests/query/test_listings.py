"""The quick ways to a table's first rows and counts must agree with the plain ones."""

from collections import Counter

import pytest

from contrail.case import Case
from contrail.index.schema import RecordType
from contrail.index.texts import headline, kind_of
from contrail.indexing.listing import SHOWN
from contrail.model import labels
from contrail.query import Listing, histogram, listing_table, paged, topic_counts
from contrail.query.contents import unmasked
from contrail.query.table import Query
from contrail.query.views import WHOLE_CASE, Scope
from tests.case.work import write_home
from tests.disks import LIVE, session
from tests.helpers import Evidence


@pytest.fixture(scope="module", params=[1, 2])
def contents(demo, tmp_path_factory, request):
    """Of one source, and of two."""
    second = write_home(Evidence(tmp_path_factory.mktemp("second")))
    with Case.open([demo.root, second][: request.param], workers=0) as case:
        yield case.contents


@pytest.mark.parametrize("listing", [Listing.ACTIONS, Listing.TIMELINE])
@pytest.mark.parametrize("descending", [False, True])
def test_the_first_rows_are_those_of_the_whole_order(contents, monkeypatch, listing, descending):
    monkeypatch.setattr(paged, "_FIRST", 7)
    for column in listing_table(contents, listing).columns:
        found = listing_table(contents, listing, query=Query(sort=column.title, descending=descending))

        first, every = found.rows(0, 7), found.rows(0, found.count)

        assert first == every[:7]
        assert len({row.ref for row in every}) == found.count > 7
        assert found.find(every[-1].ref) == found.count - 1


def test_the_timeline_is_in_time_order_either_way(contents):
    for descending in (False, True):
        found = listing_table(contents, Listing.TIMELINE, query=Query(sort="Time recorded", descending=descending))

        times = [row.cells[0] for row in found.rows(0, found.count)]

        assert times == sorted(times, reverse=descending)


def test_filters_see_the_words_that_the_timeline_shows(contents):
    for index in unmasked(contents).values():
        for pointer, *words in index.query(
            f"SELECT pointer, kind, text, meaning, status FROM timeline WHERE type = {RecordType.ITEM:d}"
        ):
            item = index.record(pointer)
            lead, text = headline(item)

            assert words[:3] == [kind_of(item), lead + text[:SHOWN], labels.time_meaning(item.time_meaning)]
            assert words[3] in (item.status, "recovered")


def test_a_few_far_entries_are_counted_and_do_not_squash_the_chart(evidence):
    log = session(LIVE, *"abcdefgh")
    log.clock.wait(300 * 86_400)
    log.shutdown()
    evidence.add(f"session-state/{LIVE}/events.jsonl", bytes(log))
    with Case.open([evidence.root], workers=0) as case:
        times = [moment.time for moment in case.contents.timeline()]
        whole, near = (histogram(case.contents, around=one) for one in ((times[0], times[-1]), (times[0], times[-2])))

    assert (whole.outside, sum(whole.counts)) == (0, len(times))
    assert (near.outside, sum(near.counts)) == (1, len(times) - 1)
    assert near.seconds < 3600 < whole.seconds


def test_each_bar_counts_the_moments_within_it(contents):
    times = [moment.time for moment in contents.timeline()]
    for period in ((None, None), (times[len(times) // 3], times[-len(times) // 3])):
        chart = histogram(contents, WHOLE_CASE, period)

        bars = Counter(
            int((moment.time - chart.start).total_seconds() // chart.seconds)
            for moment in contents.timeline(period=period)
        )

        assert {bar: number for bar, number in enumerate(chart.counts) if number} == bars


def test_topics_count_the_rows_that_their_tables_have(contents):
    for scope in (WHOLE_CASE, Scope(sessions=frozenset(view.ref for view in contents.sessions()))):
        facts = listing_table(contents, Listing.FACTS, scope)

        assert topic_counts(contents, scope) == Counter(row.cells[0] for row in facts.rows(0, facts.count))


def test_files_are_the_same_whether_or_not_they_are_filtered(contents):
    plain, filtered = (listing_table(contents, Listing.FILES, query=query) for query in (Query(), Query(text="/")))

    rows = plain.rows(0, plain.count)

    assert [row for row in rows if "/" in row.cells[0]] == filtered.rows(0, filtered.count)
    assert plain.find(rows[3].ref) == 3
