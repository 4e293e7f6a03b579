from datetime import UTC, datetime

import pytest

from contrail.model.times import from_epoch, parse_time, parse_times


def test_seconds_where_milliseconds_belong_give_no_time_rather_than_1970():
    assert from_epoch(1_700_000_000_000, 1000) == datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)
    assert from_epoch(1_700_000_000, 1000) is None


@pytest.mark.parametrize(
    "odd", ["2026-01-02T03:04:05+02:00", "2026-01-02 03:04:05", "0001-01-01T00:00:00Z", "9999-01-01T00:00:00Z", "", "x"]
)
def test_many_times_are_read_as_each_is_alone(odd):
    texts = ["2026-01-02T03:04:05.678Z", odd]

    assert repr(parse_times(texts)) == repr([parse_time(text) for text in texts])
