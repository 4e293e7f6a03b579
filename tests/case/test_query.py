import pytest

from contrail.case import Case, search
from tests.homes import ONE, add_log, prompt


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ('"git push"', "git\r\n   push"),
        ("r\u00e9sum\u00e9", "re\u0301sume\u0301"),
        ("re\u0301sume\u0301", "R\u00c9SUM\u00c9"),
        ("straße", "STRASSE"),
    ],
)
def test_a_text_is_found_however_it_is_wrapped_or_encoded(evidence, query, written):
    add_log(evidence, ONE, prompt("Nothing"), prompt(f"See {written} here"))
    with Case.open([evidence.root], workers=0) as case:
        assert [hit.match for hit in search(case.contents, query)] == [" ".join(written.split())]
