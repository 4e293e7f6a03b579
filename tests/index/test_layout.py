import random
from array import array
from contextlib import closing

import pytest

from contrail.index import layout as layouts
from contrail.index.layout import NO_TEXTS, TranscriptLayout
from contrail.index.shards import Shards, ShardWriter


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("word", [b"a", b"ab", b"\0"])
def test_each_item_that_holds_a_word_is_named_once(tmp_path, seed, word, monkeypatch):
    monkeypatch.setattr(layouts, "_SORTED_AT_ONCE", 1 + 20 * seed)
    values = random.Random(seed)
    sizes = (0, 3, ord("a") - 1, int.from_bytes(b"ab", "little") - 1)  # The record's length can spell the word.
    texts = [b"x" * size + b"\xff" for size in values.choices(sizes, k=150)]
    texts = [text[:1] + word + text if values.random() < 0.3 else text for text in texts]
    with closing(ShardWriter(tmp_path, 1)) as writer, closing(Shards(tmp_path)) as shards:
        items = list(zip(writer.put_bytes(texts), texts, strict=True))
        items = [(NO_TEXTS, b"") if values.random() < 0.2 else item for item in values.sample(items, len(items))]
        layout = TranscriptLayout(b"", array("q", [pointer for pointer, _ in items]).tobytes(), b"").with_order()

        found = []
        for extent in writer.flush():
            block = shards.block(extent)
            held = layout.holders(block, extent[0], lambda block, start: block.find(word, start), block.find(word))
            found += [(position, block[start:end]) for position, start, end in held]

    assert sorted(found) == [(position, text) for position, (_, text) in enumerate(items) if word in text]
