import json
import shutil
from zipfile import ZipFile

import pytest

from contrail.cli.app import run
from contrail.model.package import DATA
from tests.copies import FOUR, add_session, april, march
from tests.helpers import Evidence
from tests.homes import ONE, THREE, TWO, prompt
from tests.planted import TOKEN


@pytest.fixture
def cli(capsys):
    def cli(*words):
        status = run(list(map(str, words)))
        return status, *capsys.readouterr()

    return cli


@pytest.fixture
def copies(tmp_path):
    return march(tmp_path / "march").root, april(tmp_path / "april").root


def rows(output):
    return [tuple(line.split("\t")[:3]) for line in output.splitlines()]


def test_equal_copies_give_no_line(cli, copies, tmp_path):
    assert cli("compare", copies[0], march(tmp_path / "again").root)[:2] == (0, "")


def test_a_is_before_and_b_is_after_and_secrets_are_masked(cli, copies):
    status, forwards, _ = cli("compare", *copies)
    _, backwards, warning = cli("compare", *copies[::-1])

    assert status == 1
    assert {("gone", "session", TWO), ("new", "session", FOUR), ("altered", "prompt", ONE)} <= set(rows(forwards))
    assert {("new", "session", TWO), ("gone", "session", FOUR)} <= set(rows(backwards))
    assert "other order" in warning
    assert TOKEN not in forwards + backwards
    assert rows(cli("compare", *copies, "--session", ONE[:8])[1]) == [("altered", "prompt", ONE)]


@pytest.mark.parametrize("suffix", [".html", ".json"])
def test_what_is_withheld_is_in_no_line_and_no_report(cli, copies, tmp_path, suffix):
    case, report = tmp_path / "both.contrail", tmp_path / f"report{suffix}"
    cli("index", *copies, "--case", case)
    cli("withhold", case, "--session", THREE, "--reason", "Privileged")
    cli("withhold", case, "--text", "customer list", "--reason", "Personal")

    status, lines, _ = cli("compare", case, "-o", report)

    assert status == 1
    for text in (lines, report.read_text(encoding="utf-8")):
        assert "Withheld 1" in text
        assert "other.example.org" in text
        assert not any(words in text for words in ("deploy.pem", "Shipped", "customer", TOKEN))


def test_homes_are_paired_and_one_account_can_be_chosen(cli, copies, tmp_path):
    other = Evidence(tmp_path / "other")
    add_session(other, FOUR.replace("4", "5"), 0, prompt("Plan the party"))
    shutil.move(other.root / "home/dev", copies[1] / "home/robin")

    assert ("new", "home", "-") in rows(cli("compare", *copies)[1])
    _, lines, said = cli("compare", *copies, "--user", "dev", "-o", tmp_path / "dev.html")
    assert "robin" not in lines + said + (tmp_path / "dev.html").read_text(encoding="utf-8")


def test_a_package_of_both_has_each_session_once_and_cannot_be_compared(cli, copies, tmp_path):
    cli("export", *copies, "-o", tmp_path / "both.zip")
    cli("export", tmp_path / "both.zip", "-o", tmp_path / "again.json")
    again = json.loads((tmp_path / "again.json").read_bytes())

    assert sorted((one["id"], one["state"]) for one in again["sessions"]) == [
        (ONE, "present"),
        (TWO, "deleted"),
        (THREE, "present"),
        (FOUR, "present"),
    ]
    with ZipFile(tmp_path / "both.zip") as package:
        assert package.read(DATA).decode().count('"from_copy"') == 3
    assert again["sources"][0]["homes"][0]["label"].startswith("march")
    assert "same-home-twice" in {one["kind"] for one in again["findings"]}
    status, _, said = cli("compare", copies[0], tmp_path / "both.zip")
    assert (status, "both.zip is a review package" in said) == (2, True)


def test_one_source_without_copies_is_refused(cli, copies):
    assert [cli("compare", *words)[0] for words in (copies[:1], copies[:1] * 2)] == [2, 2]


def test_the_examiner_overrules_that_two_homes_are_one(cli, copies, tmp_path):
    case = tmp_path / "one.contrail"
    cli("index", *copies, "--case", case)

    def counted_with(*words):
        status, output, _ = cli("homes", case, *words)
        return status, [row[1] for row in rows(output)]

    assert counted_with() == (0, ["2.1", "2.1"])
    assert counted_with("--not-same", "1.1", "2.1")[0] == 2
    assert "No home has the id 3.1" in cli("homes", case, "--same", "1.1", "3.1", "--reason", "x")[2]
    assert counted_with("--not-same", "1.1", "2.1", "--reason", "Two laptops") == (0, ["-", "-"])
    assert "are not the same home. Reason: “Two laptops”" in cli("summary", case)[1]
    assert counted_with("--withdraw", "2.1", "1.1") == (0, ["2.1", "2.1"])
