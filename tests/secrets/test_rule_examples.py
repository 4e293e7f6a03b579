import json

import msgspec
import pytest

from contrail.model.text import MASK
from contrail.secrets import Masker, Scanner, label_for, load_rules
from tests.secrets.templates import example

RULES = load_rules()
SCANNER = Scanner(RULES)
each_rule = pytest.mark.parametrize("rule", RULES.all, ids=lambda rule: rule.id)


def test_there_are_sixty_rules_each_with_both_kinds_of_example():
    assert len({rule.id for rule in RULES.all}) == len(RULES) >= 60
    assert all(rule.match and rule.no_match for rule in RULES.all)


@each_rule
def test_examples_match_with_the_full_confidence_of_the_rule(rule):
    for template in rule.match:
        text, value = example(template)
        found = [(match.value, match.rule, match.confidence) for match in SCANNER.find(f"see {text}\nthen")]
        assert (value, rule.id, rule.confidence) in found, template


@each_rule
def test_counter_examples_do_not_match(rule):
    for template in rule.no_match:
        assert rule.id not in [match.rule for match in SCANNER.find(example(template)[0])], template


@each_rule
def test_examples_are_suspected_and_found_however_they_are_stored(rule):
    for template in rule.match:
        text, value = example(template)
        line = f"first line\n{text}\nlast line"
        for content in (line, json.dumps(line), json.dumps(json.dumps(line)), json.dumps(line).replace("/", "\\/")):
            record = {"content": content}
            assert value in [match.value for match in SCANNER.find_in(record)], template
            assert SCANNER.suspects(json.dumps(record).encode()), template
            assert SCANNER.suspects(msgspec.msgpack.encode(record)), template


@each_rule
def test_examples_are_masked(rule):
    text, value = example(rule.match[0])
    label = label_for(rule.kind, 1, value)
    masked = Masker([(value, label)]).mask(text)
    assert MASK.findall(masked) == [label]
    assert value[len(value) // 2 :][:6] not in masked
