from datetime import UTC, datetime

import pytest

from contrail.model.times import from_epoch, parse_time


def test_seconds_where_milliseconds_belong_give_no_time_rather_than_1970():
    assert from_epoch(1_700_000_000_000, 1000) == datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)
    assert from_epoch(1_700_000_000, 1000) is None


@pytest.mark.parametrize("odd", ["0001-01-01T00:00:00Z", "9999-01-01T00:00:00Z", "", "x"])
def test_what_no_zone_can_show_is_no_time(odd):
    assert parse_time(odd) is None
