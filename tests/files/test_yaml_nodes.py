import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpshifu.files.problem import Problem
from xpshifu.files.yaml_nodes import parse


@pytest.mark.parametrize(
    ("source", "value"),
    [
        *((word, word) for word in ("no", "yes", "on", "12:30", "2024-01-01", "1_000", "0b11")),
        *(("010", 10), ("0o10", 8), ("0x1F", 31), ("1e3", 1000.0), ("~", None), ("TRUE", True), ("'1'", "1")),
        ("!tuple [1, 2]", (1, 2)),
        ("!set [1, [2]]", frozenset([1, (2,)])),
        ('!bytes "a\\xff"', b"a\xff"),
        ("!!str 1", "1"),
        ("{1: a, [2, 3]: b}", {1: "a", (2, 3): "b"}),
        ("[&a {x: 1}, {<<: *a, y: 2}]", [{"x": 1}, {"x": 1, "y": 2}]),
    ],
)
def test_scalars_follow_yaml_1_2(source, value):
    assert repr(parse(source, "f").value) == repr(value)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a: 1\na: 2\n", "f:2: the key 'a' is given twice"),
        ("a:\n\t- 1\n", "f:2: .*spaces, not tabs"),
        ("a: 1\nb: 'open\nc: 2\n", "f:2: .*Close the quote"),
        ("a: b: c\n", "f:1: .*quotes around text"),
        ("a: 1\n---\nb: 2\n", "f:3: a second YAML document"),
        ("a: !python/object x\n", "f:1: the tag"),
        ("a: 1\nb: \x1b\n", "f:2: .*control characters"),
        ("&a [*a]", "f:1: .*no finished anchor"),
        pytest.param("[" * 100_000, "limit of 100 levels", id="deep"),
        pytest.param("1" * 100_001, "limit of 100,000 digits", id="long number"),
        pytest.param(BOMB, "limit of 2,000,000 values", id="alias bomb"),
    ],
)
def test_a_mistake_is_named_with_its_line(source, message):
    with pytest.raises(Problem, match=message):
        parse(source, "f")


@given(
    st.lists(st.sampled_from([*"[]{}:,-?&*!|>'\"#\n a1", "!set ", "!tuple ", "!bytes ", "!!float ", "<<: "])).map(
        "".join
    )
)
def test_any_text_parses_or_gets_a_message(source):
    try:
        assert parse(source, "f").line >= 1
    except Problem as problem:
        assert problem.file == "f"
