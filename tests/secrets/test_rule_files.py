import json

import pytest

from contrail.model.origin import ContrailError
from contrail.secrets import Scanner, load_rules

RULE = """\
rules:
  - id: acme
    kind: Acme badge
    pattern: 'ACME-[0-9]{8}'
    match: [ACME-20481934]
"""


@pytest.mark.parametrize("text", [RULE, "\ufeff" + RULE.replace("\n", " \t\r\n\r\n"), RULE.replace("\n", "\r")])
def test_an_examiners_rule_is_used_however_the_file_was_saved(text):
    scanner = Scanner(load_rules([("mine.yaml", text)]))
    assert [(match.value, match.kind) for match in scanner.find("is ACME-73920184?")] == [
        ("ACME-73920184", "Acme badge")
    ]
    assert scanner.suspects(json.dumps("a\nACME-73920184").encode())


def test_keywords_let_any_pattern_through_the_prefilter():
    text = "- {id: pin, kind: Door code, pattern: '(?i)door\\s+\"(\\pL{4}\\d+)\"', keywords: [door]}"
    scanner = Scanner(load_rules([("mine.yaml", text)]))
    record = {"content": 'DOOR\n"été\u00e941"'}
    assert [match.value for match in scanner.find_in(record)] == ["étéé41"]
    assert scanner.suspects(json.dumps(record).encode())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rules"),
        ("rules:\n\t- a", "line 2: not valid YAML"),
        ("a: \0", "character"),
        ("[" * 50 + "]" * 50, "nested more than"),
        ("a: &a [x, x]\nb: [*a, *a]", r"the alias \*a"),
        ("rules: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("rules: [plain]", "rule 1: Expected `object`"),
        (RULE.replace("kind", "knid"), "rule 'acme': .*unknown field `knid`"),
        (RULE + "    confidence: sure", "rule 'acme': .*'sure'"),
        (RULE + "    value: odd", "rule 'acme': 'value' must be one of"),
        (RULE + "    checksum: odd", "rule 'acme': 'checksum' must be one of"),
        (RULE + "    keywords: ['a\"b']", "rule 'acme': a keyword is"),
        (RULE.replace("ACME-[", "(?<=x)["), "rule 'acme': the pattern is not valid RE2"),
        (RULE.replace("ACME-[0-9]{8}", "a*"), "rule 'acme': the pattern matches empty text"),
        (RULE.replace("ACME-[", "["), "rule 'acme': it needs 'keywords'"),
        (RULE.replace("{8}", "{9}"), "rule 'acme': example 1 under 'match' does not match"),
        (RULE.replace("id: acme", "id: jwt"), "rule 'jwt': another rule has this id"),
    ],
    ids=range(17),
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(text, cause):
    with pytest.raises(ContrailError, match=f"^mine.yaml: .*{cause}"):
        load_rules([("mine.yaml", text)])
