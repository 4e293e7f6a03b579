import json

import pytest

from contrail.case import Case
from contrail.model.origin import ContrailError
from contrail.reports import export
from contrail.reports.citations import check_export
from tests.reports.samples import as_json, case_of, new_log


@pytest.fixture
def made(evidence, tmp_path):
    """An export, and the log that it cites."""
    log = new_log()
    log.prompt("pay 100")
    log.tool("view", {"origins": [{"file": "not a citation"}]})
    with case_of(evidence, log) as case:
        export(case, tmp_path / "export.json")
    return tmp_path / "export.json", evidence.path(f"session-state/{log.id}/events.jsonl")


def check(path, evidence):
    with Case.open([evidence.root], workers=0) as case:
        return check_export(path, case)


def test_the_demo_bears_out_its_own_export_however_it_is_laid_out(demo_case, tmp_path):
    found = as_json(demo_case, tmp_path)
    (tmp_path / "pretty.json").write_text(json.dumps(found, indent=2, sort_keys=True), encoding="utf-8")
    result = check_export(tmp_path / "pretty.json", demo_case)
    assert result.differences == ()
    assert result.files == len(found["files"])
    assert result.ranges > sum(len(session["items"]) for session in found["sessions"])


def test_a_changed_byte_names_its_file_and_its_line(made, evidence):
    path, log = made
    log.write_bytes(log.read_bytes().replace(b"pay 100", b"pay 900", 1))
    whole, *ranges = check(path, evidence).differences
    assert (whole.change, whole.where, whole.file.endswith("events.jsonl")) == ("changed", "", True)
    assert {(each.change, each.where.partition(",")[0]) for each in ranges} == {("changed", "line 2")}


def test_a_cut_file_has_missing_ranges_and_an_added_file_is_new(made, evidence):
    path, log = made
    log.write_bytes(log.read_bytes().splitlines(keepends=True)[0])
    evidence.add("config.json", "{}")
    assert {each.change for each in check(path, evidence).differences} == {"changed", "missing", "new"}


@pytest.mark.parametrize("change", [{"offset": -5}, {"source": 9}, {"file": "../export.json"}])
def test_a_citation_that_points_nowhere_is_missing(made, evidence, change):
    path, _ = made
    found = json.loads(path.read_bytes())
    found["sessions"][0]["items"][0]["origins"][0] |= change
    path.write_text(json.dumps(found), encoding="utf-8")
    assert [each.change for each in check(path, evidence).differences] == ["missing"]


@pytest.mark.parametrize("content", [None, b"", b"[1]", b'{"format": 1', b"\xff\xfe"])
def test_what_is_not_an_export_is_refused_by_name(demo_case, tmp_path, content):
    if content is not None:
        (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(ContrailError, match=r"other\.json"):
        check_export(tmp_path / "other.json", demo_case)
