import random
import re

import pytest

from contrail.analysis import first_mentions
from contrail.analysis.first_mentions import MentionTracer, TracedCall, pattern_for
from contrail.model.transcript import Item, ItemKind

PARTS = ["www.", "a", "B", "é", ".net", ".", "..", "\\n", "-", " ", "  ", "/"]


def first_places(words, texts):
    tracer = MentionTracer({len(texts): TracedCall(len(texts), (), False, tuple(words))})
    items = [Item(ItemKind.REPLY, None, text, ()) for text in texts]
    for position, text in enumerate(texts):
        tracer.see(position, text.encode(), items.__getitem__)
    return {word: mention.position for word, mention in tracer.first.items()}


@pytest.mark.parametrize("few", [3, 100])
@pytest.mark.parametrize("seed", range(5))
def test_of_few_or_many_words_each_is_found_where_it_first_stands_whole(seed, few, monkeypatch):
    monkeypatch.setattr(first_mentions, "_FEW", few)
    chance = random.Random(seed)
    words = ["a" + "".join(chance.choices(PARTS, k=2)).lower().strip() for _ in range(40)]
    texts = ["".join(chance.choices(PARTS, k=40)) for _ in range(40)]
    patterns = {word: re.compile(b"(?i)" + pattern_for(word).replace(b"(?i)", b"")) for word in words}
    places = [(word, at) for at, text in enumerate(texts) for word in words if patterns[word].search(text.encode())]

    assert first_places(words, texts) == dict(reversed(places)) != {}


@pytest.mark.parametrize(("number", "length"), [(5000, 1), (50, 300), (1, 20_000)])
@pytest.mark.parametrize("letter", ["k", "é", "k "])
def test_a_set_has_room_for_the_most_and_the_longest_words(number, length, letter):
    words = [f"{at}{letter * length}x" for at in range(number)]

    assert first_places(words, ["none", words[-1]]) == {words[-1]: 1}
