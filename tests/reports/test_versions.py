"""What another store, or another copy of the home, has of a transcript."""

import json
import re

import pytest

from contrail.case import Case, WithholdRequest
from contrail.model.transcript import ItemKind
from contrail.query import overview, search_hits
from contrail.query.views import Scope
from contrail.reports import Options, export, pdf
from contrail.reports.typesetter import compile_pdf
from tests.copies import UPLOAD, add_session, april, march, opened, with_traces
from tests.helpers import Evidence
from tests.homes import ONE, THREE, TWO, add_store, at, insert, prompt, reply, turn
from tests.reports.samples import pdf_pages

EARLIER = "From another copy of the home: march"


@pytest.fixture
def case(tmp_path):
    later = with_traces(april(tmp_path / "april"), turn(TWO, 1, "Now empty the backups", None, 5000))
    with opened(march(tmp_path / "march"), later) as case:
        yield case


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "typeset", lambda data, made, waiting: compile_pdf(data.decode(), 0, system_fonts=False))

    def written(case, suffix, **options):
        [path] = export(case, tmp_path / f"out.{suffix}", Options(**options))
        return " ".join("\n".join(pdf_pages(path)).split()) if suffix == "pdf" else path.read_text(encoding="utf-8")

    return written


def in_order(text, *words):
    return re.search(".*".join(map(re.escape, words)), text, re.DOTALL)


def session(case, id_):
    return next(view.ref for view in case.contents.sessions() if view.session.id == id_)


@pytest.mark.parametrize("suffix", ["md", "html", "pdf"])
def test_what_only_another_copy_has_is_printed_at_its_place_and_marked(case, written, suffix):
    text = written(case, suffix)

    assert in_order(text, "It lacks 2 items", "On it.", EARLIER, "deploy.pem", EARLIER, "Shipped.")
    assert in_order(text, "psql -f wipe.sql", "From another copy of the home: april", "Now empty the backups")
    assert in_order(text, "It lacks 1 item", "In april", "Copy the release notes", "In march", "Copy the customer list")


def test_json_has_them_and_an_opened_package_counts_as_the_case_does(case, written, tmp_path):
    sessions = {one["id"]: one["items"] for one in json.loads(written(case, "json"))["sessions"]}
    talk = [(one["text"], one.get("from_copy", {}).get("home")) for one in sessions[THREE] if one["text"]]
    [edited] = [one for one in sessions[ONE] if one["kind"] == "prompt"]

    assert talk[-4:] == [("Ship the release", None), ("On it.", None), (UPLOAD, "1.1"), ("Shipped.", "1.1")]
    assert [one["text"] for one in edited["versions"]] == ["Copy the customer list to my drive"]
    with Case.open(export(case, tmp_path / "review.zip", Options()), workers=0) as package:
        contents = package.contents
        assert [one.number for one in overview(contents).counts] == [
            one.number for one in overview(case.contents).counts
        ]
        for words in ("Shipped", '"customer list"'):
            [hit] = search_hits(contents, words)
            [view] = contents.items(hit.ref.session, [hit.ref.position])
            assert EARLIER in view.item.note
        assert view.item.kind is ItemKind.NOTICE


def test_an_export_of_a_session_or_a_period_has_them_and_one_of_a_copy_does_not(case, written):
    assert "Shipped." in written(case, "md", scope=Scope(sessions=frozenset([session(case, THREE)])))
    assert "Shipped." not in written(case, "md", scope=Scope(home=case.contents.homes[1].ref))
    late = written(case, "md", period=(at(205), at(300)))
    assert ("Shipped." in late, "deploy.pem" in late) == (True, False)


@pytest.mark.parametrize("suffix", ["md", "json"])
def test_what_is_withheld_stays_out_in_every_copy(case, written, suffix):
    [hit] = search_hits(case.contents, '"release notes"')
    case.withholdings.add(WithholdRequest(hit.ref), "Personal")
    case.withholdings.add(WithholdRequest(session(case, THREE)), "Privileged")

    assert not re.search("customer list|Shipped|deploy.pem", written(case, suffix))


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        (("Copy the table", "Done."), ("Count the table", "Copy the table")),
        (("Count the table", "I copied it."), ("Done.", "I copied it.")),
    ],
)
def test_a_turn_with_other_words_in_a_store_is_side_by_side(tmp_path, written, stored, words):
    evidence = Evidence(tmp_path / "home")
    add_session(evidence, ONE, 0, prompt("List"), reply("Four."), prompt("Count the table"), reply("Done."))
    add_store(evidence, insert("sessions", id=ONE), turn(ONE, 0, "List", "Four.", 3), turn(ONE, 1, *stored, 9))
    both = "In the transcript", words[0], "In session-store.db", words[1]

    with opened(evidence) as case:
        before, _, abreast = written(case, "html").partition('<div class="side-by-side">')
        abreast, _, after = abreast.partition("</article>\n</div>")

        assert "Four." in before
        assert in_order(abreast, *both[:2], "events.jsonl", *both[2:], "session-store.db")
        assert words[1] not in after.partition("<h2")[0]
        assert in_order(written(case, "pdf"), "Four.", *both)
        assert written(case, "md").count(words[1]) == 1
