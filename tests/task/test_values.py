import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strategies import values
from xpshifu.files.yaml_nodes import parse
from xpshifu.runners.worker import wire
from xpshifu.task.case import Case
from xpshifu.task.case_file import parse_cases, written
from xpshifu.task.case_lines import parse_lines
from xpshifu.task.compare import differences
from xpshifu.task.values import Opaque, pretty, show, to_yaml

NAN = float("nan")


def matches(expected, actual, tolerance=None, unordered=False):
    return not list(differences(expected, actual, tolerance, unordered=unordered))


@given(values)
def test_a_value_survives_yaml(value):
    assert show(parse(f"[{to_yaml(value)}]", "f").value) == show([value])


@given(values, st.lists(st.sampled_from(["a" * 30, "\n", " ", "# b", "- c: d"]), max_size=12).map("".join))
def test_a_long_case_survives_being_written_as_a_block(value, text):
    case = Case((value, {"text": text, "more": [text, value]}), output=[[text, value], {"k": [value] * 9}])
    assert parse_cases(written(case), "f")[0].key == case.key


@given(values)
def test_a_value_survives_a_typed_line(value):
    (case,) = parse_lines(f"f({show(value)}) -> {show(value)}", "f")
    assert (show(case.args), show(case.output)) == (show((value,)), show(value))


@given(values)
def test_a_value_survives_the_way_to_the_worker_and_back(value):
    there = wire.decode(json.loads(json.dumps(wire.encode(value))))
    back = wire.decode(json.loads(json.dumps(wire.encode(there))), Opaque, frozen=True)
    assert show(back) == show(value)
    assert matches(value, back)


@given(values)
def test_a_value_does_not_match_itself_wrapped(value):
    assert not matches(value, [value])


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (1, 1.0),
        (1.0, 1),
        (0.3, 0.1 + 0.2),
        (0.0, 1e-13),
        (NAN, NAN),
        ([1], (1,)),
        ({1: 2}, {1.0: 2}),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
    ],
)
def test_these_match(expected, actual):
    assert matches(expected, actual)


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        *((1, True), (True, 1), (0, False), (None, False), ("1", 1), ("a", b"a"), ("a ", "a"), ([], None), ([], "")),
        *((10**20, 10**20 + 1), (10**12 + 1, 1e12), (1e12, 10**12 + 1), (10**400, 1.0), (1.0, 1.00001), (1.0, NAN)),
        *(((1,), [1]), ([1], frozenset([1])), ([1], [1, 1]), ([1, 2], [2, 1]), ([None], []), ({"a": None}, {})),
        *(({1: 0}, {True: 0}), (frozenset([1]), frozenset([True])), ("<x>", Opaque("x")), (float("inf"), 1e308)),
    ],
    ids=lambda value: show(value, 20),
)
def test_these_do_not(expected, actual):
    assert not matches(expected, actual)


def test_a_tolerance_is_absolute_and_leaves_integers_exact():
    assert matches([3.14], [3.15], 0.01)
    assert not matches(1000.0, 1000.02, 0.01)
    assert not matches(3, 4, 5)


def test_unordered_frees_the_outermost_list_only_and_counts_repeats():
    assert matches([[1, 2], "a", 0.3], (0.1 + 0.2, "a", (1, 2)), unordered=True)
    assert not matches([[1, 2]], [[2, 1]], unordered=True)
    assert not matches([1, 1, 2], [1, 2, 2], unordered=True)


def test_differences_come_with_their_paths():
    found = differences([{"a": 1, "b": [1, 2]}], [{"a": 2, "b": [1], "c": 0}])
    assert [each.path for each in found] == ['[0]["a"]', '[0]["b"][1]', '[0]["c"]']


def test_a_nested_value_is_spread_over_lines():
    assert list(pretty([{"steps": 20, "prompt": "a cat,\nsmile,\n"}], 30)) == [
        *("[", "  {", '    "steps": 20,', '    "prompt": "a cat,\\n"', '              "smile,\\n",', "  },", "]"),
    ]
