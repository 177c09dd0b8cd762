import json

import pytest

from xpshifu.bench.sets import load_mbpp
from xpshifu.files.problem import Problem
from xpshifu.languages import read_task


def test_mbpp_rows_become_tasks_with_plain_cases_and_held_out_ones_apart(tmp_path):
    tests = ["assert add(1, 2) == 3", "assert set(add((1,), ())) == {1}", "assert add([1], [2])==[1, 2]"]
    (tmp_path / "a.json").write_text(
        json.dumps([{"task_id": 7, "prompt": "Add.", "code": "def add(a, b):\n  return a + b", "test_list": tests}])
    )
    (tmp_path / "et.jsonl").write_text(json.dumps({"task_id": 7, "test_list": ["assert add(5, 5) == 10"]}))
    (exercise,) = load_mbpp(tmp_path / "a.json", tmp_path / "et.jsonl")
    task = read_task(exercise.files(exercise.cases))
    assert (task.settings.entry, [case.output for case in task.cases], exercise.held_out[0].output) == (
        "add(a, b)",
        [3, [1, 2]],
        10,
    )


def test_a_file_of_another_shape_gets_a_message(tmp_path):
    (tmp_path / "a.json").write_text('[{"id": 1}]')
    with pytest.raises(Problem, match="expected MBPP's rows"):
        load_mbpp(tmp_path / "a.json")
