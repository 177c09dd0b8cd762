"""Whatever a file or a typed line holds, it gives cases that can be written back, or a `Problem`."""

from contextlib import suppress

import pytest
from hypothesis import example, given

from strategies import garbled
from xpshifu.files import yaml_nodes
from xpshifu.files.problem import Problem
from xpshifu.task import case_pairs
from xpshifu.task.case_file import parse_cases, written
from xpshifu.task.case_lines import MAX_LINE, parse_lines


def assert_written_back(read):
    cases = ()
    with suppress(Problem):
        cases = read()
    for case in cases:
        assert parse_cases(written(case), "cases.yaml")[0].key == case.key


@given(garbled('f("8", b=[1, {2: (3,)}]) -> {1} # name', "f(); add(2) -> 1; n() -> raises E: a; b", ">>> f(1)\n[1]"))
@example("f(1) -> 2 # \ud800")
@example("f(1) -> raises ²Error")
def test_any_typed_line(line):
    assert_written_back(lambda: parse_lines(line, "f"))


@given(
    garbled(
        '- &a {input: [!set [1], !bytes "a"], output: !tuple [1.5]}\n- <<: *a\n  name: x\n',
        "- steps:\n  - {call: b, raises: {type: E, contains: x}}\n",
    )
)
def test_any_case_file(source):
    assert_written_back(lambda: parse_cases(source, "cases.yaml"))


def test_yaml_is_refused_at_the_line_that_passes_the_limit_before_the_rest_is_built(monkeypatch):
    monkeypatch.setattr(yaml_nodes, "MAX_VALUES", 12)
    with pytest.raises(Problem, match="f:3: more than the limit of 12 values"):
        yaml_nodes.parse("- &a {x: 1, y: 2}\n" + "- *a\n" * 9, "f")


def test_json_has_the_limits_of_yaml(monkeypatch):
    assert case_pairs.load_json("[" * 100 + "]" * 100, "f")
    with pytest.raises(Problem, match="100 levels"):
        case_pairs.load_json("[" * 101 + "]" * 101, "f")
    monkeypatch.setattr(case_pairs, "MAX_VALUES", 5)
    with pytest.raises(Problem, match="limit of 5 values"):
        case_pairs.load_json('[{"a": 1, "b": 2}]', "f")


@pytest.mark.parametrize("line", [">>> f(" + "“" * MAX_LINE, f"f({'[' * 300}{']' * 300}) -> 1"], ids=["long", "deep"])
def test_a_typed_line_past_a_limit_is_told_so(line):
    with pytest.raises(Problem, match="than the limit"):
        parse_lines(line, "f")
