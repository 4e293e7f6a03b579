import json
import shutil

import pytest

from contrail import reports
from contrail.case import Case
from contrail.clients.shared.areas import Area
from contrail.model.finding import FindingKind
from contrail.query import Listing, listing_table, overview, ranked_findings, search_hits, successive_copies
from contrail.query.views import EVERY_COPY, Scope
from tests.copies import FOUR, add_session, march, opened, ran
from tests.databases import add_database
from tests.helpers import Evidence
from tests.homes import ONE, THREE, TWO, add_json, add_store, event, prompt, reply, stamp, turn
from tests.planted import TOKEN

BUILT = (prompt("Build it"), event("assistant.turn_start", turnId="0"), *ran("make"), reply("Built"))
TESTED = (prompt("Test it"), reply("Tested"))


def counts(contents):
    totals = {one.label: one.number for one in overview(contents).counts}
    timeline = listing_table(contents, Listing.TIMELINE)
    assert totals["Prompts"] == [row.cells[1] for row in timeline.rows(0, timeline.count)].count("prompt")
    assert totals["Commands"] == listing_table(contents, Listing.ACTIONS).count == len(list(contents.actions()))
    return totals["Prompts"], totals["Commands"]


def add_fork(evidence, id_, *copied):
    forked = event("session.info", infoType="fork", message=f"Forked from {ONE}.")
    add_session(evidence, id_, 0, *copied, forked, prompt(f"Only in {id_[:4]}"))


def homes(tmp_path):
    """With two sessions in common, of one prompt each."""
    both = Evidence(tmp_path / "march"), Evidence(tmp_path / "april")
    for evidence in both:
        for number in "45":
            add_session(evidence, FOUR.replace("4", number), 500, prompt("Hello"))
    return both


@pytest.mark.parametrize("later", [(), TESTED])
def test_a_forks_copied_turns_count_once_when_only_the_earlier_copy_has_its_parent(tmp_path, later):
    first, second = homes(tmp_path)
    add_session(first, ONE, 0, *BUILT)
    add_fork(second, TWO, *BUILT, *later)
    expected = 4 + bool(later), 1

    with opened(first, second) as case:
        assert counts(case.contents) == expected
        assert len(list(search_hits(case.contents, '"Only in"'))) == 1
        alone = overview(case.contents, Scope(home=case.contents.homes[1].ref))
        assert [one.number for one in alone.counts[:2]] == list(expected)
        reports.export(case, tmp_path / "out.json", reports.Options())
    with Case.open([tmp_path / "out.json"], workers=0) as package:
        assert counts(package.contents) == expected


def test_a_fork_whose_log_was_cut_before_it_says_so_counts_no_turn_again(tmp_path):
    first, second = homes(tmp_path)
    for evidence in (first, second):
        add_session(evidence, ONE, 0, *BUILT)
    add_fork(first, TWO, *BUILT)
    add_session(second, TWO, 0, *BUILT)

    with opened(first, second) as case:
        assert counts(case.contents) == (4, 1)
        reports.export(case, tmp_path / "out.json", reports.Options())
    with Case.open([tmp_path / "out.json"], workers=0) as package:
        assert counts(package.contents) == (4, 1)


def test_two_forks_that_each_stand_for_the_parent_in_one_copy(tmp_path):
    first, second = homes(tmp_path)
    add_fork(first, TWO, *BUILT)
    add_fork(second, THREE, *BUILT, *TESTED)

    with opened(first, second) as case:
        assert counts(case.contents) == (6, 1)


def test_a_copied_turn_that_the_parent_has_in_other_words_counts_in_the_fork(tmp_path):
    first, second = homes(tmp_path)
    add_session(first, ONE, 0, *BUILT)
    add_fork(second, TWO, prompt("Break it"), *BUILT[1:])

    with opened(first, second) as case:
        assert counts(case.contents) == (5, 1)


def signed_in(evidence, login="dev", token=TOKEN):
    path = evidence.root / "home/dev/.config/github-copilot/apps.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"github.com:Iv1.a": {"user": login, "oauth_token": token}}))


def launched(evidence, seconds=0, **more):
    add_json(evidence, "config.json", {"firstLaunchAt": stamp(seconds), **more})


def web_storage(evidence, **values):
    rows = (("INSERT INTO ItemTable VALUES (?, ?)", (key, text.encode("utf-16-le"))) for key, text in values.items())
    table = "CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB NOT NULL ON CONFLICT FAIL)"
    add_database(evidence, "localstorage/tauri_localhost_0.localstorage", Area.APP_DATA, table, *rows, wal=False)


def server(evidence):
    add_json(evidence, "mcp-config.json", {"mcpServers": {"notes": {"url": "https://a.example", "env": {"K": TOKEN}}}})


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (signed_in, lambda one: (signed_in(one), server(one)), True),
        (launched, lambda one: launched(one, theme="dark"), True),
        (lambda one: web_storage(one, tab=ONE), lambda one: web_storage(one, tab=ONE, theme="dark"), True),
        (signed_in, lambda one: (signed_in(one), add_session(one, ONE, 0, prompt("Hello"))), True),
        (signed_in, lambda one: signed_in(one, token=TOKEN[:-4] + "Zq7x"), False),
        (signed_in, lambda one: signed_in(one, login="other"), False),
        (launched, lambda one: launched(one, 7), False),
        (server, server, False),
        (lambda one: web_storage(one, theme="dark"), lambda one: web_storage(one, theme="dark"), False),
    ],
)
def test_homes_without_a_session_are_one_only_by_what_no_other_would_have(tmp_path, first, second, same):
    both = Evidence(tmp_path / "march"), Evidence(tmp_path / "april")
    first(both[0])
    second(both[1])

    with opened(*both) as case:
        found = [one for one in ranked_findings(case.contents) if one.kind is FindingKind.SAME_HOME_TWICE]

        assert len(found) == len(successive_copies(case.contents)) == same
        for one in found:
            assert "is inferred: they have 1 sign-in token, id or dated record in common" in one.text
            assert {origin.source for origin in one.origins} == {1, 2}


def damaged(root):
    evidence = march(root)
    log = evidence.path(f"session-state/{TWO}/events.jsonl")
    log.write_bytes(log.read_bytes() + b'{"type":"user.mess\n' * 2)
    signed_in(evidence)
    return evidence


def every_count(case, folder):
    contents = case.contents
    [data] = reports.export(case, folder / f"{len(contents.sources)}.json", reports.Options())
    export, secrets = json.loads(data.read_bytes()), listing_table(contents, Listing.SECRETS)
    return (
        {one: listing_table(contents, one).count for one in Listing if one is not Listing.FILES},
        [row.cells[3] for row in secrets.rows(0, secrets.count)],
        [one.text for one in ranked_findings(contents) if one.kind is not FindingKind.SAME_HOME_TWICE],
        [(one.state, one.advice) for one in overview(contents).coverage],
        [len(one["journey"]) for one in export["secrets"]],
        len(export["problems"]),
    )


def test_damage_and_the_places_of_a_secret_count_once_and_each_copy_is_cited(tmp_path):
    first, second = damaged(tmp_path / "march"), damaged(tmp_path / "april")

    with opened(first) as once, opened(first, second) as twice:
        contents = twice.contents

        assert every_count(twice, tmp_path) == every_count(once, tmp_path)
        assert len(contents.problems(EVERY_COPY)) == 2 * len(contents.problems()) > 0
        assert len(contents.problems(Scope(home=contents.homes[0].ref))) == len(contents.problems())
        for one in (*contents.problems(), *contents.secrets()[0].places):
            assert {origin.source for origin in one.origins} == {1, 2}


def test_the_same_damage_counts_once_when_a_copy_was_opened_at_another_level(tmp_path):
    first = damaged(tmp_path / "march")
    shutil.copytree(first.root / "home/dev", tmp_path / "dev")

    with opened(first) as once, Case.open([first.root, tmp_path / "dev"], workers=0) as twice:
        assert len(twice.contents.problems()) == len(once.contents.problems())


def test_new_damage_and_a_new_place_are_counted(tmp_path):
    first, second = damaged(tmp_path / "march"), damaged(tmp_path / "april")
    add_session(second, FOUR, 900, prompt(f"Use {TOKEN}"))
    log = second.path(f"session-state/{ONE}/events.jsonl")
    log.write_bytes(log.read_bytes() + b'{"type":"user.mess\n')

    with opened(first) as once, opened(first, second) as twice:
        assert len(twice.contents.problems()) == len(once.contents.problems()) + 1
        assert len(twice.contents.secrets()[0].places) == len(once.contents.secrets()[0].places) + 1


def test_a_secret_in_a_prompt_that_the_later_copy_rebuilds_is_in_one_place(tmp_path):
    first, second = march(tmp_path / "march"), march(tmp_path / "april")
    shutil.rmtree(second.path(f"session-state/{TWO}"))
    add_store(second, turn(TWO, 0, f"Wipe the audit table with {TOKEN}", None, 102))

    with opened(first, second) as case:
        [place] = case.contents.secrets()[0].places

        assert (place.home.is_earlier_copy, place.outlived_deletion, len(place.repeats)) == (True, True, 1)
