import pytest

from contrail.secrets import Masker, Scanner, consolidate, load_rules
from tests.secrets.templates import expand

SCANNER = Scanner(load_rules())
TOKEN = expand("ghp_{crc:30}")
STRIPE = expand("sk_live_{alnum:24}")
RANDOM = expand("{alnum:15}7{alnum:15}7")
PEM = expand("{pem:PRIVATE KEY}")
JWT = expand("{jwt:deploy}")


def secrets_in(*texts):
    matches = [match for text in texts for match in SCANNER.find(text)]
    groups = consolidate(matches)
    assert groups == consolidate(reversed(matches))
    assert set(groups) == {match.value for match in matches}
    return {match.value for match in groups.values()}


@pytest.mark.parametrize(
    ("whole", "other"),
    [
        (TOKEN, TOKEN[:25]),
        (TOKEN, TOKEN.lower()),
        (TOKEN, TOKEN[:25].lower()),
        (TOKEN, TOKEN[:25] + "2026-01-05T10:00:00Z"),
        (TOKEN, f"TOKEN={TOKEN}2026-01-05T10:00:00Z"),
        (TOKEN, f"TOKEN={TOKEN}:x-oauth-basic-login"),
        (STRIPE, STRIPE + "Added"),
        (STRIPE, STRIPE + "2026-01-05"),
        (JWT, JWT[:70]),
        (JWT, JWT[:-10]),
        (JWT, JWT + "Done"),
        (PEM, PEM.replace("\n", "\r\n")),
        (PEM, PEM.replace("\n", "\\n")),
        (PEM, PEM.replace("\n", "\n+")),
        (PEM, "\n".join(f"{number}. {line}" for number, line in enumerate(PEM.split("\n"), 1))),
        (PEM, PEM[:150]),
    ],
    ids=range(16),
)
def test_other_forms_group_with_the_whole(whole, other):
    assert SCANNER.find(other)
    assert secrets_in(other, whole) == {whole}


@pytest.mark.parametrize("other", [RANDOM[:20], RANDOM + "Added", RANDOM[:20] + "2026-01-05T10:00:00Z"])
def test_a_value_of_no_known_format_groups_too(other):
    assert secrets_in(f"API_TOKEN={other}", f"API_TOKEN={RANDOM}") == {RANDOM}


def test_a_password_and_its_url_encoding_are_one():
    password = expand("{alnum:6}#{alnum:6}7")
    encoded = password.replace("#", "%23")
    (secret,) = secrets_in(f"DB_PASSWORD={password}", f"mysql://a:{encoded}@db")
    assert Masker([(secret, "S #1")]).mask(f"{password}, {encoded}") == "⟦S #1⟧, ⟦S #1⟧"


def test_the_most_specific_rule_names_the_secret():
    value = expand("{alnum:40}")
    matches = SCANNER.find(f"token: {value}") + SCANNER.find(f"aws_secret_access_key = {value}")
    assert [match.kind for match in matches] == ["Secret value", "AWS secret access key"]
    assert consolidate(matches)[value].kind == "AWS secret access key"


@pytest.mark.parametrize(
    "values",
    [
        {JWT, expand("{jwt:deploy}", 1)},
        {RANDOM + "1a", RANDOM + "2b"},
        {"Winter2031", "Winter2031!"},
        {"Winter2031", "WINTER2031"},
    ],
    ids=range(4),
)
def test_secrets_that_are_merely_alike_stay_apart(values):
    assert secrets_in(*(f"DB_PASSWORD={value}" for value in values)) == values
