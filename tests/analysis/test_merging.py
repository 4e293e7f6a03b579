import random

import pytest

from contrail.analysis.merging import Merge
from contrail.model.transcript import Item, ItemKind


class Kept(list):
    def put(self, item):
        self.append(item)
        return len(self) - 1

    get = list.__getitem__


def said(text):
    return Item(ItemKind.REPLY, None, text, ())


@pytest.mark.parametrize("seed", range(20))
def test_each_slot_is_found_again_among_what_was_added(seed):
    chance = random.Random(seed)
    texts = [f"own {slot}" for slot in range(chance.randrange(6))]
    merge, added = Merge([said(text) for text in texts], Kept()), []
    for number in range(8):
        added.append((slot := chance.randrange(-1, len(texts)), number))
        merge.add(slot, [said(f"added {number}")])
        if slot >= 0 and chance.random() < 0.5:
            texts[slot] += " again"
            merge[slot] = said(f"{merge[slot].text} again")

    merged = [item.text for item in merge.items()]

    assert [merged[position] for position in merge.positions()] == texts
    assert [text for text in merged if text not in texts] == [f"added {number}" for _, number in sorted(added)]


def test_each_slot_with_a_key_is_given_once_and_in_order():
    take = Merge([said(text) for text in "abaa"], Kept()).slots_by(lambda item: item.text)

    assert [take(text) for text in "acbabaa"] == [0, None, 1, 2, None, 3, None]
