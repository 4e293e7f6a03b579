import pytest
from PySide6.QtCore import QSettings

from contrail.case import Case
from contrail.ui.context import Context
from contrail.ui.jobs import Jobs


@pytest.fixture
def settings(tmp_path):
    return QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)


@pytest.fixture
def demo_case(demo):
    with Case.open([demo.root], workers=0) as case:
        yield case


@pytest.fixture(scope="session")
def shared_case(demo):
    """A quicker `demo_case`, for tests that leave the case as they found it."""
    with Case.open([demo.root], workers=0) as case:
        yield case


@pytest.fixture
def context(qtbot, demo_case, settings):
    """A context on a fresh case of the demo. An error in any job fails the test."""
    jobs, errors = Jobs(), []
    jobs.failed.connect(errors.append)
    yield Context(demo_case, jobs, settings)
    jobs.shut_down()
    assert not errors


@pytest.fixture
def settle(qtbot):
    """Wait until the jobs of a context or window are done."""
    return lambda holder: qtbot.waitUntil(lambda: holder.jobs.idle, timeout=60_000)
