"""Cases of several steps on one object, as one line and as YAML."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from strategies import values
from xpshifu.files.problem import Problem
from xpshifu.task.case import Case, Raises
from xpshifu.task.case_file import parse_cases, spliced, written
from xpshifu.task.case_lines import parse_lines

names = st.sampled_from(["add", "total", "no", "null", "größe", "_x"])
calls = st.builds(Case, st.lists(values, max_size=2).map(tuple), st.dictionaries(names, values, max_size=1))
texts = st.text(max_size=6) | st.sampled_from(["a; b", "x -> y", "# z", "):"])
checked = st.builds(replace, calls, method=names, output=values) | st.builds(
    replace, calls, method=names, raises=st.builds(Raises, st.sampled_from(["KeyError", "shop.Empty"]), texts)
)
steps = checked | st.builds(replace, calls, method=names, unchecked=st.just(True))
cases = st.builds(
    lambda made, between, last: replace(last, before=(replace(made, unchecked=True), *between)),
    calls,
    st.lists(steps, max_size=2),
    checked,
)


@given(cases)
def test_steps_survive_one_line_a_block_and_a_flow_list(case):
    assert [each.key for each in parse_lines(f"{case.call('Cart')} -> {case.expectation()}", "Cart")] == [case.key]
    assert [each.key for each in parse_cases(written(case), "f")] == [case.key]
    assert parse_cases(spliced("[{input: 1, output: 2}]\n", "f", 1, 1, written(case)), "f")[1].key == case.key


@pytest.mark.parametrize("entry", ["Cart", "Cart.total"])
@pytest.mark.parametrize(
    "line",
    [
        "Cart([2]); add(3); total() -> 5",
        "Cart([2]).add(3).total -> 5",
        "new Cart([2]); .add(3); total => 5;",
        "Cart([2])；add（3）；total（） -> 5  # a name; with -> signs",
    ],
)
def test_a_line_means_what_the_yaml_does(line, entry):
    (case,) = parse_cases("- {input: [[2]], steps: [{call: add, input: 3}, {call: total, output: 5}]}", "f")
    assert [each.key for each in parse_lines(line, entry)] == [case.key]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("Cart(); add(1)", "write a case as"),
        ("Cart() -> 1; total() -> 1", "takes no arrow"),
        ("add(1); total() -> 1", "not add"),
        ("Cart(); add(x); total() -> 1", "x is not a value"),
        ("- {steps: []}", "steps must be a list"),
        ("- {steps: [{output: 1}]}", "a step needs `call`"),
        ("- {steps: [{call: add}]}", "the last step needs"),
        ("- {output: 1, steps: [{call: a, output: 1}]}", "belongs to a step"),
        ("- {steps: [{call: a, output: 1, hidden: true}]}", "unknown key 'hidden'"),
    ],
)
def test_a_mistake_in_steps_is_named(typed, said):
    with pytest.raises(Problem, match=said):
        parse_cases(typed, "f") if typed.startswith("-") else parse_lines(typed, "Cart")
