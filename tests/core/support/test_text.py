import re

from hypothesis import given
from hypothesis import strategies as st

from hooks_core.support.text import unified_diff

LINES = st.lists(st.sampled_from("abc"), max_size=20)


def patched(lines, diff):
    result, position = [], 0
    for line in diff.splitlines():
        if hunk := re.match(r"@@ -(\d+)(?:,(\d+))?", line):
            start = int(hunk[1]) - (hunk[2] != "0")
            result, position = result + lines[position:start], start
            continue
        if line[0] != "+":
            assert lines[position] == line[1:]
            position += 1
        if line[0] != "-":
            result.append(line[1:])
    return result + lines[position:]


@given(LINES, LINES, LINES, LINES)
def test_a_diff_turns_the_old_text_into_the_new(start, old, new, end):
    before, after = start + old + end, start + new + end
    assert patched(before, unified_diff("\n".join(before), "\n".join(after))) == after


def test_one_changed_line_in_a_long_repetitive_file_is_one_small_hunk():
    half = "".join(f"line {number % 1000}\n" for number in range(150_000))
    diff = unified_diff(f"{half}old\n{half}", f"{half}new\n{half}", context=1)
    assert diff == "@@ -150000,3 +150000,3 @@\n line 999\n-old\n+new\n line 0"


def test_a_replacement_all_through_a_long_file_leaves_the_other_lines_alone():
    before = [f"v{number % 150} = 1" if number % 3 else "foo" for number in range(5000)]
    after = [line.replace("foo", "bar") for line in before]
    diff = unified_diff("\n".join(before), "\n".join(after))
    assert patched(before, diff) == after
    assert "\n-v" not in diff


def test_changes_far_apart_in_a_file_of_one_repeated_line_are_both_kept():
    before, after = (["same"] * 9 + [word] + ["same"] * 30_000 + [word] for word in ("old", "new"))
    assert patched(before, unified_diff("\n".join(before), "\n".join(after))) == after
