import os
import sys

import pytest

from contrail.case.indexing.pool import Crash, Pool
from contrail.model.origin import ContrailError


def double(workshop, number):
    if number == 3:
        os._exit(1)
    workshop.tick(number)
    return 2 * number


@pytest.fixture
def pool(tmp_path, monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath)  # Workers import this module.
    pool = Pool(tmp_path, [])
    yield pool
    pool.close()


def test_a_crash_costs_only_its_task(pool):
    ticks = []
    pool.grow(1)

    assert list(pool.run(double, [2, 3, 4], ticks.append)) == [4, Crash(3), 8]
    assert sum(ticks) == 6


def test_workers_that_cannot_start_are_not_tried_for_every_file(pool, monkeypatch):
    monkeypatch.setattr(sys, "path", [])  # A worker takes over this list, and then finds nothing to import.
    pool.grow(1)
    monkeypatch.undo()

    with pytest.raises(ContrailError, match="could not be started"):
        list(pool.run(double, range(1000), lambda _: None))
