import os

import pytest
from hypothesis import settings

from tests.helpers import Evidence

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture
def evidence(tmp_path):
    return Evidence(tmp_path / "evidence")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's evidence. Tests share it, so one that changes evidence writes its own."""
    from contrail.demo import write_demo

    return write_demo(tmp_path_factory.mktemp("demo") / "evidence")
