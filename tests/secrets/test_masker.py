import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contrail.model.text import MASK
from contrail.secrets import Masker, label_for
from tests.secrets.templates import expand

TOKEN = expand("ghp_{crc:30}")
FINE = expand("github_pat_11{alnum:20}_{alnum:59}")
SYMBOLS = expand('{alnum:6}/{alnum:5}+"{alnum:7}\\{alnum:5}&=')
PEM = expand("{pem:PRIVATE KEY}")
JWT = expand("{jwt:deploy}")
RUSSIAN = "Пароль-для-базы-7"
VALUES = [TOKEN, FINE, SYMBOLS, PEM, JWT, RUSSIAN, "sunshine", "k9#Tq2x"]


def masker_of(values):
    return Masker([(value, f"S #{number}") for number, value in enumerate(values)])


FEW = masker_of(VALUES)
MANY = masker_of(VALUES + [expand("{alnum:60}", seed) for seed in range(600)])
either = pytest.mark.parametrize("masker", [FEW, MANY], ids=["few", "many"])


def test_without_secrets_nothing_changes():
    masker = Masker([])
    assert (masker.mask(TOKEN), masker.byte_spans(b"abc"), masker.locate(b"abc")) == (TOKEN, [], [])


@either
@pytest.mark.parametrize("number", [0, 1, 2, 4, 5, 6, 7])
def test_a_whole_value_is_replaced_by_its_label(masker, number):
    assert masker.mask(f"é😀\ud800 {VALUES[number]}, ok") == f"é😀\ud800 ⟦S #{number}⟧, ok"


@either
def test_every_piece_is_masked_at_every_alignment_and_in_any_case(masker):
    for at in range(len(TOKEN) - 11):
        for pad in range(9):
            assert masker.mask("|" * pad + TOKEN[at : at + 12].swapcase()) == "|" * pad + "⟦S #0⟧"


@either
def test_a_piece_is_found_across_the_chunks_of_a_long_text(masker):
    for pad in range(16384 - 20, 16384 + 8):
        assert masker.spans("|" * pad + TOKEN[9:21] + "|" * 20000) == [(pad, pad + 12, 0)]


@either
@pytest.mark.parametrize("gap", [" ", "\r\n    ", "\u00a0", "\u2028", "\u200b", "\0"])
def test_wrapping_does_not_hide_a_value(masker, gap):
    assert masker.mask(f"({gap.join(TOKEN[at : at + 5] for at in range(0, 40, 5))})") == "(⟦S #0⟧)"


@either
@pytest.mark.parametrize("number", [2, 5])
@pytest.mark.parametrize(
    "encode",
    [
        lambda v: json.dumps(v)[1:-1],
        lambda v: json.dumps(json.dumps(v, ensure_ascii=False), ensure_ascii=False)[3:-3],
        lambda v: quote(v, safe=""),
        str.upper,
    ],
)
def test_encoded_forms_are_masked(masker, number, encode):
    assert masker.mask(f"<{encode(VALUES[number])}>") == f"<⟦S #{number}⟧>"


@either
@pytest.mark.parametrize("user", ["a:", "ab:", "abc:"])
def test_base64_is_masked_at_each_alignment(masker, user):
    encoded = base64.b64encode(f"{user}{TOKEN}".encode()).decode()
    ((start, end, _),) = masker.spans(encoded)
    assert start <= 6 and end >= len(encoded.rstrip("=")) - 1


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", "\\r\\n"])
def test_a_key_is_masked_between_its_armour(line_end):
    first, *_, last = PEM.split("\n")
    assert FEW.mask(PEM.replace("\n", line_end)) == line_end.join((first, "⟦S #3⟧", last))


@pytest.mark.parametrize("ending", ["", "…", "... more"])
@pytest.mark.parametrize(("start", "number"), [(TOKEN[:7], 0), (FINE[:14], 1), (JWT[:20], 4), (JWT[:41], 4)])
def test_a_short_start_is_masked_where_it_is_plainly_cut(start, number, ending):
    assert FEW.mask(f"use {start}{ending}") == f"use ⟦S #{number}⟧{ending}"


@either
@pytest.mark.parametrize(
    "text",
    [
        PEM.split("\n")[0],
        "tokens start with github_pat_",
        "tokens start with github_pat_11 or ghp_…",
        JWT.split(".")[0],
        JWT.split(".")[0] + "...",
        "sunshines, and the sun shine",
        "a day of sunshi",
        f"{TOKEN[:7]} is not cut",
    ],
)
def test_innocent_text_stays(masker, text):
    assert masker.mask(text) == text


def test_a_letter_of_the_next_word_is_not_taken_for_more_of_a_piece():
    value = expand("{alnum:16}a7{alnum:10}")
    assert masker_of([value]).mask(f"{value[:16]} and so") == "⟦S #0⟧ and so"


def test_a_shared_piece_gets_the_label_of_the_secret_that_stands_there():
    start = expand("{alnum:20}")
    values = [start + expand("1{alnum:20}"), start + expand("2{alnum:20}"), start]
    masker = masker_of(values)
    assert masker.mask("|".join([*values, values[1][:25]])) == "⟦S #0⟧|⟦S #1⟧|⟦S #2⟧|⟦S #1⟧"
    assert [index for _, index in masker.locate("|".join([*values, values[1][:25]]).encode())] == [0, 1, 2, 1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("number", [0, 5, 6, 7])
def test_bytes_are_covered_in_each_encoding(encoding, number):
    value = VALUES[number].encode(encoding)
    assert FEW.byte_spans(b"\xff\xfe\xfd" + value + b"\xff") == [(3, 3 + len(value), number)]


def test_locate_gives_whole_and_cut_values_but_not_words_within_words():
    parts = [TOKEN, FINE[:24], "sunshiney", "sunshine", JWT.split(".")[0], json.dumps(PEM)]
    block = b"\xff".join(part.encode() for part in parts)
    assert [(block[at : at + 8].decode(), index) for at, index in FEW.locate(block)] == [
        (TOKEN[:8], 0),
        (FINE[:8], 1),
        ("sunshine", 6),
        (PEM.split("\n")[1][:8], 3),
    ]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.text(max_size=6) | st.sampled_from([*VALUES, TOKEN[5:20], "...", " ", "\\"]), max_size=8))
def test_spans_are_ordered_and_leave_no_piece(parts):
    text = "".join(parts)
    edges = [edge for start, end, _ in FEW.spans(text) for edge in (start, end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
    masked = FEW.mask(text)
    assert not any(value[at : at + 12] in masked for value in (TOKEN, SYMBOLS) for at in range(len(value) - 11))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text(min_size=1, max_size=20), max_size=4), st.binary(max_size=60))
def test_any_values_and_bytes_are_accepted(values, data):
    masker = masker_of(values)
    data += "".join(values).encode()
    assert all(0 <= start < end <= len(data) for start, end, _ in masker.byte_spans(data))
    assert all(0 <= at < len(data) for at, _ in masker.locate(data))


@pytest.mark.parametrize(
    ("kind", "value", "label"),
    [
        ("GitHub token", TOKEN, "GitHub token #3 ghp_…"),
        ("Database password", TOKEN, "Database password #3"),
        ("WebSocket token", SYMBOLS, "WebSocket token #3"),
        ("Private key", PEM, "Private key #3"),
        ("⟦odd⟧\nname", SYMBOLS, "[odd] name #3"),
        (" ", SYMBOLS, "Secret #3"),
        ("n" * 200, TOKEN, "n" * 80 + " #3 ghp_…"),
    ],
)
def test_a_label_shows_only_a_public_prefix_and_fits_the_mask(kind, value, label):
    assert label_for(kind, 3, value) == label
    assert MASK.fullmatch(f"⟦{label}⟧")


@pytest.mark.parametrize("lead", ["", "Zk3"])
def test_a_whole_secret_inside_a_longer_one_does_not_end_the_search_for_its_wrapped_rest(lead):
    short = "q7Lm2Xv9" + "Rt4Bn8Kc" + "W1pZ6yHd"
    masker = Masker([(short, "short"), (f"{lead}{short}9fG3tY7u", "long")])

    assert masker.mask(f'"{lead}{short}" +\n    "9fG3tY7u"') == '"⟦long⟧"'
