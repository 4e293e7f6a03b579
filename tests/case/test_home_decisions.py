import json

import pytest

from contrail import reports
from contrail.case import Case
from contrail.model.finding import FindingKind
from contrail.model.origin import ContrailError
from contrail.query import compare, decisions, ranked_findings, successive_copies
from tests.case.work import reopen
from tests.copies import FOUR, add_session, april, march, opened
from tests.helpers import Evidence
from tests.homes import prompt
from tests.planted import TOKEN


def refs(case):
    return [home.ref for home in case.contents.homes]


def test_not_the_same_home_counts_each_and_is_kept_logged_and_reported(tmp_path):
    with opened(march(tmp_path / "march"), april(tmp_path / "april")) as case:
        case.home_decisions.decide(*refs(case), same=False, reason=f"Cloned for {TOKEN}")
        assert case.unsaved
        case.marks.set_note(case.contents.sessions()[0].ref, "For the brief")
        case.save_as(tmp_path / "one.contrail")

    with reopen(tmp_path / "one.contrail") as case:
        [logged] = [one.detail for one in case.activity() if one.action == "Decided on two homes"]
        kinds = {one.kind for one in ranked_findings(case.contents)}

        assert len(case.contents.sessions()) == 6
        assert kinds.isdisjoint((FindingKind.SAME_HOME_TWICE, FindingKind.DELETED_SESSION))
        assert "are not the same home. Reason: Cloned for ⟦" in logged
        for name, options in (("a.html", {}), ("b.html", {"brief": True}), ("c.md", {}), ("d.json", {})):
            [path] = reports.export(case, tmp_path / name, reports.Options(**options))
            text = path.read_text(encoding="utf-8")
            assert ("The examiner decided that" in text, TOKEN in text) == (True, False)
        assert [(one["homes"], one["same"]) for one in json.loads(text)["home_decisions"]] == [(["1.1", "2.1"], False)]
    with Case.open([path], workers=0) as package:
        assert "are not the same home" in dict(package.contents.sources[0].details)["Its homes"]


def test_the_same_home_counts_once_and_can_be_undone_or_withdrawn(tmp_path):
    wiped = Evidence(tmp_path / "april")
    add_session(wiped, FOUR, 90_000, prompt("Start afresh"))

    with opened(march(tmp_path / "march"), wiped) as case:
        assert not successive_copies(case.contents)
        case.home_decisions.decide(*refs(case), same=True, reason="One serial number")

        assert compare(case.contents, *refs(case)).grounds.startswith("The examiner decided that these are the same")
        assert sum(view.session.deleted is not None for view in case.contents.sessions()) == 3
        assert successive_copies(case.contents.only_homes(refs(case)))
        assert not decisions(case.contents.only_homes(refs(case)[:1]))
        case.marks.undo()
        assert not successive_copies(case.contents)
        case.marks.redo()
        case.home_decisions.withdraw(*refs(case)[::-1])
        assert not (successive_copies(case.contents) or decisions(case.contents))


def test_a_third_copy_does_not_join_two_that_were_set_apart(tmp_path):
    with opened(*(march(tmp_path / name) for name in "abc")) as case:
        a, b, c = refs(case)
        case.home_decisions.decide(a, b, same=False, reason="Two laptops")
        assert successive_copies(case.contents) == [(a, c)]

        case.home_decisions.decide(b, c, same=True, reason="One laptop")
        assert successive_copies(case.contents) == [(b, c)]

        with pytest.raises(ContrailError, match="would contradict"):
            case.home_decisions.decide(a, c, same=True, reason="One laptop")
        with pytest.raises(ContrailError, match="Give a reason"):
            case.home_decisions.decide(a, c, same=False, reason=" ")
        assert len(decisions(case.contents)) == 2
