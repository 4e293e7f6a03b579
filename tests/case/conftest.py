import tempfile

import pytest

from contrail.case import Case
from tests.case.work import write_home


@pytest.fixture(autouse=True)
def temp(tmp_path, monkeypatch):
    """The temporary folder, where unsaved cases go."""
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def root(evidence):
    return write_home(evidence)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "cases").mkdir()
    return tmp_path / "cases" / "one.contrail"


@pytest.fixture
def case(root, path):
    with Case.open([root], save_as=path, workers=0) as case:
        yield case
