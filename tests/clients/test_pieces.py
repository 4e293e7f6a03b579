import pytest

from contrail.clients.shared.documents import pieces
from tests.fuzz.files import in_memory


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "utf-16-be", "utf-32"])
def test_a_text_is_cut_only_at_line_ends(codec):
    lines = [f"The line of the number {number} \u0a0a\u0100\u0a05 😀\n" for number in range(400)]
    data = "".join(lines).encode(codec)

    found = list(pieces(in_memory("", "a.log", data), 4))

    assert [(number, text) for _, number, text in found] == list(enumerate(lines, 1))
    assert b"".join(data[one.offset : one.offset + one.length] for one, *_ in found) == data
