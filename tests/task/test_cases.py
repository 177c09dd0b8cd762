import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import CASES, task_of
from xpshifu.files.problem import Problem
from xpshifu.languages import read_task
from xpshifu.task.case import Raises
from xpshifu.task.case_edits import add_cases, case_source, change_case, remove_case
from xpshifu.task.case_file import parse_cases
from xpshifu.task.case_lines import parse_lines


def fault(cases, settings="target: a.py\nentry: f(x)\n"):
    (found,) = task_of(cases, settings).faults
    return str(found.problem())


def test_a_list_is_the_arguments_and_anything_else_is_one():
    cases = parse_cases("- {input: [1, 2], output: 0}\n- {input: {a: 1}, output: 0}\n- {input: null, output: }", "f")
    assert [case.args for case in cases] == [(1, 2), ({"a": 1},), (None,)]


def test_history_follows_the_call_and_the_expectation():
    source = "[{name: a, input: 1, output: 2}, {name: b, input: [1], output: 2}, {name: a, input: true, output: 2}]"
    first, renamed, other = parse_cases(source, "f")
    assert first.key == renamed.key != other.key


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ("- input: [1]\n", "cases.yaml:1: a case needs exactly one of"),
        ("- input: [1]\n  output: 1\n  raises: KeyError\n", "cases.yaml:3: a case needs exactly one of"),
        ("- input: [1]\n  ouput: 1\n", "cases.yaml:2: unknown key 'ouput'. Did you mean 'output'?"),
        ("- input: [1]\n  expected: 1\n", "cases.yaml:2: unknown key 'expected'. Did you mean 'output'?"),
        ("- {input: 1, output: 1, kind: edge}", "cases.yaml:1: unknown kind 'edge'"),
        ("- {input: 1, output: 1, hidden: yes}", "cases.yaml:1: hidden must be true or false"),
        ("- {input: 1, output: 1, tolerance: -1}", "cases.yaml:1: tolerance must be"),
        ("- {input: 1, raises: {contains: x}}", "cases.yaml:1: write `raises: ValueError`"),
        ("input: 1\noutput: 2\n", "cases.yaml:1: the file must be a list"),
        (
            "\n- input: [1, 2, 3]\n  output: 1",
            "cases.yaml:2: f takes 1 argument, input has 3. To pass one list, write input: [[1, 2, 3]]",
        ),
        ("- {input: [], output: 1}", "cases.yaml:1: f needs a value for x. To pass one empty list"),
        ("- {kwargs: {y: 1}, output: 1}", "cases.yaml:1: unknown argument of f 'y'"),
    ],
)
def test_a_mistake_in_a_case_gives_file_line_cause_and_fix(cases, message):
    assert fault(cases).startswith(message)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("entry: f\n", "missing the key `target`"),
        ("target: a.py\nentry: f\ntimout: 3\n", "xpshifu.yaml:3: unknown key 'timout'. Did you mean 'timeout'?"),
        ("target: a.py\nentry: f\ntimeout: soon\n", "xpshifu.yaml:3: timeout: expected `float`"),
        ("target: a.py\nentry: f(\n", "xpshifu.yaml:2: entry must be"),
        ("target: a.cob\nentry: f\n", "xpshifu.yaml:1: the target's extension"),
        ("target: a.py\nentry: f\nversion: 2\n", "xpshifu.yaml:3: this task has format version 2"),
        ("target: a.py\nentry: f\nbase_url: http://127.0.0.1:1\n", "unknown key 'base_url'"),
        ('target: a.py\nentry: f\ncheck: " "\n', "xpshifu.yaml:3: check must be a command"),
    ],
)
def test_so_does_one_in_the_settings(settings, message):
    assert message in fault("", settings)


@pytest.mark.parametrize(
    ("line", "args", "output", "raises"),
    [
        ('f("80") -> 80', ("80",), 80, None),
        ('"a -> b # c" => "->"  # a name', ("a -> b # c",), "->", None),
        ("assert f([1], -2) == (true, null)", ([1], -2), (True, None), None),
        ("f（“你好”，2） → “好”", ("你好", 2), "好", None),
        ("f() -> raises ValueError", (), None, Raises("ValueError")),
        ('f(1) -> KeyError("gone")', (1,), None, Raises("KeyError", "gone")),
        (">>> f(1)\n[1,\n 2]", (1,), [1, 2], None),
        (
            ">>> f(1)\nTraceback (most recent call last):\n  ...\nValueError: bad",
            (1,),
            None,
            Raises("ValueError", "bad"),
        ),
    ],
)
def test_a_case_is_typed_as_one_line(line, args, output, raises):
    (case,) = parse_lines(line, "f")
    assert (case.args, case.output, case.raises) == (args, output, raises)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("f(1)", "write a case as"),
        ("g(1) -> 2", "this task's function is f, not g"),
        ("f(1) -> hello", 'write "hello"'),
        ("f(__import__('os')) -> 1", "only plain values"),
        ("f((1) -> 2", "never closed"),
        ("f(" + "[" * 150 + "]" * 150 + ") -> 1", "limit of 100 levels"),
    ],
)
def test_a_typed_mistake_says_how_to_mend_it(line, message):
    with pytest.raises(Problem, match=message):
        parse_lines(line, "f")


@given(
    st.lists(st.sampled_from([*"()[]{},'\"#\\\n-*=1 “”", "f(", " -> ", ">>> ", "raises ", "set(", "float(", "\0"])).map(
        "".join
    )
)
def test_any_typing_gives_cases_or_a_message(typed):
    try:
        assert all(case.key for case in parse_lines(typed, "f"))
    except Problem as problem:
        assert problem.line


def test_changing_one_case_changes_only_its_lines():
    task = task_of()
    assert case_source(task, 1) == "- name: three   # and another\n  input: [3]\n  output: 6\n"
    changed = change_case(task, 1, case_source(task, 1).replace("6", "7"))
    assert changed == {"cases.yaml": CASES.replace("6", "7")}


def test_a_one_line_change_keeps_the_name():
    assert change_case(task_of(), 0, "double(5) -> 10") == {
        "cases.yaml": CASES.replace("[2]", "[5]").replace(": 4", ": 10")
    }


def test_new_cases_follow_the_layout_of_the_file():
    added = add_cases(task_of(), "double(0) -> 0  # zero")
    assert added == {"cases.yaml": CASES + "\n- name: zero\n  input: [0]\n  output: 0\n"}


LAYOUTS = [
    CASES,
    "# 注释 😀\n  - input: 1\n    output: |\n      a\n      - b\n  # between\n"
    "  -\n    input: 2\n    output: 2\n# end\n",
    "---\n- {input: 1, output: 1}\n- {input: 2, output: 2}  # two\n",
    '[\n  {"input": [1], "output": 1},\n  {"input": [2], "output": 2}\n]\n',
]


@pytest.mark.parametrize("source", LAYOUTS)
def test_any_layout_can_be_added_to_changed_and_cut(source):
    task = task_of(source)
    before = [case.args for case in task.cases]

    def after(changes):
        assert all(
            comment in changes["cases.yaml"] for comment in ("# end", "# between", "# 注释") if comment in source
        )
        return [case.args for case in task_of(changes["cases.yaml"]).cases]

    assert after(add_cases(task, "double(9) -> 9")) == [*before, (9,)]
    for index in range(len(before)):
        assert after(add_cases(task, "double(9) -> 9", index)) == [*before[: index + 1], (9,), *before[index + 1 :]]
        assert after(change_case(task, index, "double(9) -> 9")) == [*before[:index], (9,), *before[index + 1 :]]
        assert after(remove_case(task, index)) == [*before[:index], *before[index + 1 :]]
        assert after(change_case(task, index, case_source(task, index))) == before


@pytest.mark.parametrize("source", ["", "[]\n", "# nothing yet\n", "---\n"])
def test_the_first_case_goes_into_any_empty_file(source):
    assert len(task_of(add_cases(task_of(source), "double(1) -> 2")["cases.yaml"]).cases) == 1


def test_a_case_that_others_lean_on_is_not_cut_from_under_them():
    with pytest.raises(Problem, match="Edit the whole file"):
        remove_case(task_of("- {input: &a 1, output: 1}\n- {input: 2, output: *a}\n"), 0)


PAIRS = {
    "xpshifu.yaml": "target: a.py\nentry: f\ncases: test/cases/\n",
    "test/cases/10.input.json": '{"desc": "ten", "data": [1, 2]}',
    "test/cases/10.output.json": "3",
    "test/cases/2.input.json": '{"desc": "two", "data": {"a": 1}}',
    "test/cases/2.output.json": "null",
}


def test_pairs_are_read_in_number_order_with_data_as_the_one_argument():
    cases = read_task(PAIRS).cases
    assert [(case.name, case.args, case.output) for case in cases] == [
        ("two", ({"a": 1},), None),
        ("ten", ([1, 2],), 3),
    ]


def test_changing_a_pair_keeps_its_layout_and_leaves_the_other_half_alone():
    task = read_task(PAIRS | {"test/cases/2.input.json": '{\n    "desc": "two",\n    "data": 1\n}\n'})
    changed = change_case(task, 0, "f(1) -> None  # new")
    assert list(changed.values()) == ['{\n    "desc": "new",\n    "data": 1\n}\n', PAIRS["test/cases/2.output.json"]]


def test_a_new_case_is_saved_as_the_next_pair():
    task = read_task(PAIRS)
    assert list(add_cases(task, "f([5]) -> 5")) == ["test/cases/11.input.json", "test/cases/11.output.json"]
    assert remove_case(task, 0) == {"test/cases/2.input.json": None, "test/cases/2.output.json": None}
    with pytest.raises(Problem, match="one argument and one output"):
        add_cases(task, "f(1) -> raises KeyError")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"test/cases/3.input.json": "{}"}, "3.input.json: its other half, 3.output.json, is missing"),
        ({"test/cases/2.output.json": "[\n1 2]"}, "2.output.json:2: not valid JSON"),
        ({"test/cases/2.input.json": "[1]"}, '2.input.json:1: expected {"desc"'),
        ({"test/cases/2.output.json": "[" * 5000 + "]" * 5000}, "limit of 100 levels"),
    ],
)
def test_a_mistake_in_a_pair_names_its_file(files, message):
    assert message in str(read_task(PAIRS | files).faults[0].problem())
