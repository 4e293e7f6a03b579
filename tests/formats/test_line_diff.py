import re
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from contrail.formats import line_diff
from contrail.formats.line_diff import unified

lines = st.lists(st.sampled_from(["a\n", "a\n", "a\n", "b\r\n", "-- c\n", "\u2028\n"]), max_size=30)


def applied(old, diff):
    new, at = [], 0
    for line in re.findall(".*\n", diff)[2:]:
        if hunk := re.match(r"@@ -(\d+),(\d+)", line):
            start = int(hunk[1]) - (hunk[2] != "0")
            new, at = new + old[at:start], start
            continue
        if line[0] != "+":
            assert old[at] == line[1:]
            at += 1
        if line[0] != "-":
            new.append(line[1:])
    return new + old[at:]


@settings(max_examples=200)
@given(lines, lines, lines, st.sampled_from([0, 10**6]))
def test_the_diff_turns_the_old_text_into_the_new(shared, old, new, limit):
    old, new = shared + old + shared, shared + new + shared
    with patch.object(line_diff, "MAX_PAIRS", limit):
        diff = unified("f", "".join(old), "".join(new))

    assert applied(old, diff.text) == new
    assert diff.added - diff.removed == len(new) - len(old)


def test_a_new_file_without_a_last_line_end():
    assert unified("f", None, "x").text == "--- /dev/null\n+++ f\n@@ -0,0 +1,1 @@\n+x\n\\ No newline at end of file\n"
