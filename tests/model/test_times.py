from datetime import UTC, datetime

from contrail.model.times import from_epoch


def test_seconds_where_milliseconds_belong_give_no_time_rather_than_1970():
    assert from_epoch(1_700_000_000_000, 1000) == datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)
    assert from_epoch(1_700_000_000, 1000) is None
