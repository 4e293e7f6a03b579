import pytest

from tests.formats.sqlite.workload import Store


@pytest.fixture
def store(tmp_path):
    """Makes databases with real SQLite, and closes them afterwards."""
    made = []

    def make(mode="delete", **options):
        made.append(Store(tmp_path / f"{len(made)}.db", mode, **options))
        return made[-1]

    yield make
    for each in made:
        each.close()
