import pytest

from contrail.ui.zones import machine_zone, parse_zone


@pytest.mark.parametrize(
    ("typed", "name"),
    [("utc", "UTC"), (" +5:30 ", "UTC+05:30"), ("GMT-8", "UTC-08:00"), ("−0330", "UTC-03:30"), ("Europe/Oslo",) * 2],
)
def test_a_zone_is_read_and_reads_back_from_its_name(typed, name):
    assert str(parse_zone(typed)) == name
    assert parse_zone(name) == parse_zone(typed)


@pytest.mark.parametrize("typed", ["", "Europe", "Mars/Olympus", "+24:00", "+05:60", "../zone", "a\0b"])
def test_anything_else_is_no_zone(typed):
    assert parse_zone(typed) is None


def test_this_machines_zone_can_be_remembered_by_name():
    assert parse_zone(str(machine_zone())) == machine_zone()
