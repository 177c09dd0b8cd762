import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpshifu.files.diff import diff
from xpshifu.files.merge import Collision, merge

texts = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n"]), max_size=12).map("".join)


def test_edits_to_different_lines_both_stay():
    assert merge("a\nb\nc\n", "A\nb\nc\n", "a\nB\nc\nd\n") == "A\nB\nc\nd\n"


@pytest.mark.parametrize(
    ("ours", "theirs"), [("a\nX\n", "a\nY\n"), ("a\nb\nX\n", "a\nb\nY\n"), ("a\nX\n", None), (None, "a\nY\n")]
)
def test_edits_to_the_same_place_collide(ours, theirs):
    with pytest.raises(Collision):
        merge("a\nb\n", ours, theirs)


def test_a_line_added_to_a_block_does_not_outlive_the_block():
    with pytest.raises(Collision):
        merge("- a: 1\n- b: 2\n", "- a: 1\n", "- a: 1\n- b: 2\n  hidden: true\n")
    assert merge("- a: 1\n- b: 2\n", "- a: 1\n", "- a: 1\n- b: 2\n- c: 3\n") == "- a: 1\n- c: 3\n"


@given(texts, texts, st.integers(0, 12))
def test_a_line_that_they_added_is_never_dropped(base, ours, at):
    rows = base.splitlines(keepends=True)
    try:
        merged = merge(base, ours, "".join([*rows[:at], "theirs\n", *rows[at:]]))
    except Collision:
        return
    assert "theirs\n" in merged
    assert merged.replace("theirs\n", "") == ours


@given(texts, texts)
def test_a_diff_holds_both_texts(old, new):
    assert "".join(line.text for line in diff(old, new) if line.mark != "+") == old
    assert "".join(line.text for line in diff(old, new) if line.mark != "-") == new
