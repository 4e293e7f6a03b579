import pytest

from contrail.case import Case


@pytest.fixture(scope="session")
def demo_case(demo):
    """Shared, so a test that tags or edits opens its own."""
    with Case.open([demo.root], workers=0) as case:
        yield case
