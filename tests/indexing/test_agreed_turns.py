import random

import pytest

from contrail.analysis import sessions
from contrail.analysis.conversation import Conversation
from contrail.indexing import agreed_turns
from contrail.model.transcript import ItemKind
from tests.homes import (
    ONE,
    Findings,
    add_app,
    add_json,
    add_log,
    add_store,
    event,
    insert,
    preview,
    prompt,
    reply,
    stamp,
    turn,
)

FULL_TEXT = "CREATE TABLE search_index_content (id INTEGER PRIMARY KEY, c0, c1, c2, c3)"
CHECKPOINTS = "CREATE TABLE IF NOT EXISTS session_checkpoints (session_id, commit_sha, event_id, created_at)"


def write_session(evidence, values, trouble, desktop=False, stored=True):
    """Sixty turns, of which about the share `trouble` are missing, repeated or changed in the log or the store."""
    events, rows, app, number = [], [FULL_TEXT], [CHECKPOINTS], 0
    for place in range(60):
        asked, answered = f"Question {place} of many\nin two lines", f"Answer {place} of as many as were asked"
        fault = values.randrange(11) if values.random() < trouble else None
        asked, answered = "Go on" if fault in (0, 1) else asked, "Done" if fault in (1, 2) else answered
        logged = [prompt(asked), event("assistant.turn_start"), reply("Looking."), reply(answered)]
        odd = values.randrange(8) if values.random() < trouble else None
        start = {0: "Answer 1", 1: answered.replace(" ", "  "), 2: "Not said", 3: "Looking."}.get(
            odd, f"{answered[:28]}…"
        )
        named = {4: None, 5: "lost", 6: f"e{len(events) + 3}"}.get(odd, f"e{len(events) + 1}")
        point = {"commit_sha": f"{place:040}", "event_id": named, "created_at": stamp(len(events) + 2)}
        app += preview(ONE, start, 10 * place), insert("session_checkpoints", session_id=ONE, **point)
        events += {3: [], 4: logged[1:], 5: logged[:1], 6: [*logged, event("session.snapshot_rewind")]}.get(
            fault, logged
        )
        asked, answered = {7: ("Other words", answered), 8: (asked, "Other words"), 9: (asked, None)}.get(
            fault, (asked, answered)
        )
        if fault != 10:
            indexed = {"c0": f"{asked}\n{answered or ''}", "c1": ONE, "c2": "turn", "c3": f"{ONE}:turn:{number}"}
            rows += turn(ONE, number, asked, answered, len(events)), insert("search_index_content", **indexed)
            number += 1
    add_log(evidence, ONE, *events)
    add_store(evidence, *rows if stored else ())
    if desktop:
        add_app(evidence, *app)
    add_json(evidence, "command-history-state.json", {"commandHistory": ["Question 30 of many\nin two lines"]})


@pytest.mark.parametrize("seed", range(12))
def test_a_long_session_is_joined_as_a_short_one_is(evidence, monkeypatch, seed):
    write_session(evidence, random.Random(seed), trouble=0.2, desktop=seed % 2, stored=seed % 3)
    short = Findings(evidence)

    monkeypatch.setattr(agreed_turns, "LONG", 0)
    long = Findings(evidence)

    assert long.items() == short.items()
    assert (long.sessions, long._facts) == (short.sessions, short._facts)


@pytest.mark.parametrize("desktop", [False, True])
def test_turns_that_agree_are_cited_and_not_held(evidence, monkeypatch, desktop):
    write_session(evidence, random.Random(0), trouble=0, desktop=desktop)
    held, join, expected = [], sessions.join, Findings(evidence).items(ItemKind.PROMPT)
    monkeypatch.setattr(agreed_turns, "LONG", 0)
    monkeypatch.setattr(sessions, "join", lambda rows, log, home: held.append(log.messages) or join(rows, log, home))

    prompts = Findings(evidence).items(ItemKind.PROMPT)

    assert prompts == expected
    assert all(len(item.origins) >= 3 for item in prompts)
    assert [item.text.split()[1] for _, item in held[0] if item.kind is ItemKind.PROMPT] == ["0", "30", "59"]


@pytest.mark.parametrize("seed", range(8))
def test_rows_that_are_cited_directly_give_what_weighing_them_gives(evidence, monkeypatch, seed):
    write_session(evidence, random.Random(seed), trouble=0.01 * (seed > 0))
    direct = Findings(evidence)

    monkeypatch.setattr(Conversation, "cite_if_same", lambda *_: False)
    weighed = Findings(evidence)

    assert direct.items() == weighed.items()
    assert (direct.sessions, direct._facts) == (weighed.sessions, weighed._facts)
