import gzip
import json
import re
import threading

import pytest

from kit import CASES, RIGHT, chunk, fails, fenced, make_task, says
from xpshifu.bench.figures import share, sign_test, total
from xpshifu.cli import main

HELD_OUT = ("7001", "7002", "14002", "14004")


def rows(*names):
    """`twice` is sound; `thrice` has an extended test that is wrong."""
    for number, name in enumerate(names):
        factor = 3 if name == "thrice" else 2
        docstring = f"Multiply by {factor}.\n    >>> {name}(2)\n    {2 * factor}"
        yield {
            "task_id": f"Own/{number}",
            "entry_point": name,
            "prompt": f'def {name}(n: int) -> int:\n    """{docstring}\n    """\n',
            "canonical_solution": f"    return n * {factor}\n",
            "test": f"def check(candidate):\n    assert candidate(7001) == {7001 * factor}\n",
            "test_case_list": [f"assert {name}(-7002) == -14004"],
        }


@pytest.fixture
def bench(tmp_path, server, capsys):
    def run(*words, names=("twice",), source=None):
        path = tmp_path / "set.jsonl.gz"
        path.write_bytes(gzip.compress("".join(json.dumps(row) + "\n" for row in rows(*names)).encode()))
        data = [source] if source else [path, "--extended", path]
        words = ["bench", *data, "--out", tmp_path / "out", "--model", "small", "--base-url", server.url, *words]
        status = main(list(map(str, words)))
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return run


def writes(body):
    def answer(request):
        name = re.search(r"(twice|thrice|again|double)", request["messages"][-1]["content"])[1]
        return says(fenced(f"def {name}(n):\n    return {body}\n"))

    return answer


def test_the_references_pass_and_one_that_fails_is_set_apart(bench, server):
    status, printed = bench("-s", "reference", names=("twice", "thrice"))
    assert (status, server.requests) == (0, [])
    assert re.search(r"reference +2/2 \(34–100%\) +1/1 ", printed)
    assert "Left out of ET, which the reference fails: 1 task (1)" in printed


def test_held_out_tests_score_a_false_green_and_reach_no_request_or_log(bench, server, tmp_path):
    server.answers = [writes("n + 1"), says("1. Multiply."), writes("abs(n) * 2")]
    found = bench("-s", "direct", "-s", "team,interactions=1", "-s", "default,probe,calls=5", "--json")[1]
    assert [(each["status"], each["scores"]) for each in found["trials"]] == [
        ("red", [False, False]),
        *[("green", [True, False])] * 2,
    ]
    assert [each["false_greens"]["count"] for each in found["strategies"]] == [0, 1, 1]
    logs = [path.read_text() for path in (tmp_path / "out/sessions").iterdir()]
    seen = json.dumps(server.requests) + re.sub(r'"(at|hash|base)":[^,}]*|\b[0-9a-f]{16}\b', "", "".join(logs))
    seen = re.sub(r'"seed": \d+', "", seen)
    assert (len(logs), [each for each in HELD_OUT if re.search(rf"\b{each}\b", seen)]) == (3, [])


def test_false_greens_are_counted_again_among_those_that_a_probe_confirmed(bench, server):
    server.answers = [writes("abs(n) * 2"), says(""), writes("abs(n + n)"), writes("n * n"), says(""), writes("n * 2")]
    printed = bench("-s", "default,probe,calls=3", "--jobs", 1, names=("twice", "again"))[1]
    assert re.search(r" 2/2 \(34–100%\) +6 ", printed)
    assert "of the greens that the probe confirmed, 1/1 (21–100%) are false" in printed


def test_other_held_out_tests_change_no_request_and_no_choice(bench, server, tmp_path):
    runs = []
    for expected in (4, 6):  # the second attempt passes one, and the third would pass the other
        row = next(rows("twice")) | {"test": f"def check(candidate):\n    assert candidate(3) == {expected}\n"}
        row["canonical_solution"] = f"    return {expected}\n"
        (tmp_path / "a.jsonl").write_text(json.dumps(row))
        server.answers, server.requests = [writes("n"), writes("max(n + 1, 4)"), writes("n * 2")], []
        out = tmp_path / str(expected)
        (trial,) = bench("-s", "default", "--out", out, "--json", source=tmp_path / "a.jsonl")[1]["trials"]
        runs.append((server.requests, trial["code"], trial["scores"]))
    assert (runs[0][:2], runs[0][2], runs[1][2]) == (runs[1][:2], [True], [False])


def test_a_request_is_sent_once_whichever_strategy_makes_it_and_each_seed_samples_anew(bench, server):
    server.answers = [writes("n")]
    found = bench("-s", "direct", "-s", "default,calls=3", "-s", "default,calls=2", "--seeds", 2, "--json")[1]
    seeds = [each.get("seed") for each in server.requests]
    assert (seeds[0], len(seeds), len(set(seeds))) == (None, 5, 5)
    assert [each["costs"]["calls"]["total"] for each in found["strategies"]] == [1, 3, 2]
    assert found["comparisons"][0]["costs"]["tokens_out"]["total"] == 40


def test_an_endpoint_that_fails_leaves_the_finished_trials_and_a_torn_file_is_gone_on_from(bench, server, tmp_path):
    names = ("twice", "again")
    server.answers = [writes("n * 2"), [chunk("```python\ndef again(n):"), "die"], fails(500, "down")]
    status, printed = bench("-s", "direct", names=names)
    assert (status, "the server failed" in printed, "1 of 2 trials are kept" in printed) == (3, True, True)
    for name in ("trials", "replies"):
        with (tmp_path / f"out/{name}.jsonl").open("a") as file:
            file.write('{"key": "torn')
    server.answers, server.requests = [writes("n * 2")], []
    for _ in range(2):
        status, found = bench("-s", "direct", "--json", names=names)
        assert (status, len(server.requests), found["strategies"][0]["solved"]["extended"]["count"]) == (0, 1, 2)


def test_tasks_run_side_by_side_and_each_adapts_to_the_same_refusal(bench, server):
    together = threading.Barrier(2, timeout=20)

    def answer(request):
        if "max_tokens" in request:
            together.wait()
            return fails(400, "max_tokens is not supported. Use max_completion_tokens")
        return writes("n * 2")(request)

    server.answers = [answer]
    status, found = bench("-s", "direct", "--jobs", 2, "--json", names=("twice", "again"))
    assert (status, found["strategies"][0]["green"]["count"]) == (0, 2)
    assert ["max_completion_tokens" in each for each in server.requests] == [False, False, True, True]


def test_the_description_alone_has_no_signature_or_examples(bench, server):
    server.answers = [writes("n * 2")]
    found = bench("-s", "direct,given=description", "-s", "team,roles=coder,given=description", "--json")[1]
    assert [(each["status"], each["scores"]) for each in found["trials"]] == [("unverified", [True, True])] * 2
    for prompt in (each["messages"][-1]["content"] for each in server.requests):
        assert ("Multiply by 2." in prompt, "twice(" in prompt) == (True, False)


def test_a_folder_of_tasks_is_left_alone_and_its_hidden_cases_are_held_out(bench, server, tmp_path):
    task = make_task(tmp_path / "tasks/double", cases_yaml=CASES + "- {input: [7001], output: 14002, hidden: true}\n")
    before = sorted(task.iterdir())
    server.answers = [says(fenced(RIGHT.replace("n * 2", "n * 2 % 100")))]
    (trial,) = bench("-s", "default", "--json", source=tmp_path / "tasks")[1]["trials"]
    assert (trial["status"], trial["scores"], len(server.requests)) == ("green", [False], 1)
    assert sorted(task.iterdir()) == before


@pytest.mark.parametrize(
    ("words", "content", "message"),
    [
        ("", '{"id": 1}', "expected HumanEval's rows"),
        ("", '{"task_id": "a", "canonical_solution": 5}', "Expected `str`, got `int`"),
        ("", "task,prompt\n", "expected JSON or JSON Lines"),
        ("", "", "the file has no rows"),
        ("--tasks 9", None, "unknown task '9'"),
        ("--tasks 5:", None, "chooses none of 1 task"),
        ("-s teem", None, "Did you mean 'team'?"),
        ("-s team,interactions=x", None, "interactions takes a whole number"),
        ("-s team,roles=analyst+tester", None, "the team has no coder"),
        ("-s direct,probe", None, "unknown option 'probe'"),
        ("-s team=none.yaml", None, "there is no such team file"),
        ("--experiment role", None, "Did you mean 'roles'?"),
    ],
)
def test_bad_input_gets_a_message_before_any_request(bench, server, tmp_path, words, content, message):
    (tmp_path / "bad.json").write_text(content or "")
    status, printed = bench(*words.split(), source=None if content is None else tmp_path / "bad.json")
    assert (status, message in printed, server.requests) == (2, True, [])


def test_the_statistics_match_worked_values():
    assert (share(10, 33).low, share(10, 33).high, share(0, 10).high) == pytest.approx((0.174, 0.473, 0.278), abs=1e-3)
    assert [sign_test(*pair) for pair in ((0, 0), (6, 0), (2, 8))] == [1, 1 / 32, 112 / 1024]
    spread = total([0, 1] * 50)
    assert (spread.total, spread.low, spread.high) == pytest.approx((50, 40, 60), abs=1)


def test_a_check_that_needs_the_rest_of_the_project_is_refused_and_not_scored(tmp_path, capsys):
    (tmp_path / "pyproject.toml").write_text("")
    make_task(tmp_path / "task", xpshifu_yaml="target: ../a.c\ncheck: make test\n", cases_yaml=None)
    assert main(["bench", str(tmp_path), "-s", "reference", "--out", str(tmp_path / "out")]) == 2
    assert "copies only the task's folder" in capsys.readouterr().err
