import json
import os
import signal
import subprocess
import sys

import pytest

from kit import CASES, RIGHT, SQUARE, TWICE, WRONG, chunk, command, fails, fenced, make_task, says
from xpshifu.task.create import samples


def using(server):
    return "--model", "small", "--base-url", server.url


@pytest.mark.parametrize(
    ("files", "status", "word"),
    [
        ({"maths_py": RIGHT}, 0, "green"),
        ({"maths_py": TWICE}, 1, "red"),
        ({}, 1, "red"),
        ({"cases_yaml": ""}, 1, "unverified"),
    ],
)
def test_test_exits_honestly_and_writes_nothing(cli, tmp_path, files, status, word):
    before = sorted(make_task(tmp_path, **files).iterdir())
    code, result = cli("test", tmp_path, "--json")
    assert (code, result["status"], result["tasks"][0]["status"]) == (status, word, word)
    assert sorted(tmp_path.iterdir()) == before


def test_the_json_lists_each_case_with_the_value_as_the_screen_shows_it(cli, tmp_path):
    cases = [("two", "pass", "4"), ("three", "fail", "9"), ("negative", "fail", "1")]
    listed = [dict(zip(("name", "status", "actual"), case, strict=True)) for case in cases]
    task = {"path": str(tmp_path), "status": "red", "cases": listed}
    assert cli("test", make_task(tmp_path, maths_py=SQUARE), "--json") == (1, {"status": "red", "tasks": [task]})


def test_a_failure_is_printed_in_full_with_no_escape_codes(cli, tmp_path):
    printed = cli(
        "test", make_task(tmp_path, maths_py="def double(n):\n    print('\\x1b[2J')\n    return 1 // (n - 3)\n")
    )[1]
    for part in (
        "✗ two  (cases.yaml:2)",
        "double(2)",
        "expected  4",
        "got       -1",
        "maths.py:3 in double",
        "printed   \\x1b[2J",
        "RED 0/3",
    ):
        assert part in printed


def test_test_runs_every_task_below_even_past_a_broken_one(cli, tmp_path):
    make_task(tmp_path / "a", maths_py=RIGHT)
    make_task(tmp_path / "c/d", maths_py=TWICE)
    assert cli("test", tmp_path)[0] == 1
    make_task(tmp_path / "b", cases_yaml=CASES + "- input: [1]\n")
    status, result = cli("test", tmp_path, "--json")
    assert (status, result["status"], result["error"]["file"], result["error"]["line"]) == (
        2,
        "error",
        f"{tmp_path}/b/cases.yaml",
        13,
    )
    assert [task["status"] for task in result["tasks"]] == ["green", "red"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["test", "nowhere"], "no such folder"),
        (["test"], "no task here"),
        (["run"], "no task here"),
        (["run", "--max-calls", "-1"], "at least 0"),
        (["run", "--max-seconds", "nan"], "at least"),
        (["new", "a", "--sample", "slugfy"], "Did you mean 'slugify'"),
        (["new", "a", "--entry", "f("], "entry must be"),
        (["new", "a", "--from", "none.py:f"], "no such file"),
        (["replay", "none.jsonl"], "no such file"),
        (["replay", __file__], "not a session log"),
    ],
)
def test_bad_input_exits_2_with_a_message(cli, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    status, result = cli(*words, "--json")
    assert (status, result["status"], result["error"].keys()) == (2, "error", {"message", "file", "line"})
    assert message in result["error"]["message"]
    assert not list(tmp_path.iterdir())


def test_the_app_without_a_terminal_points_to_run(folder):
    done = command(folder)
    assert (done.returncode, "use `xpshifu run`" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", sorted(samples().keys() - {"mail"}))
def test_each_sample_starts_red_with_no_code(cli, tmp_path, name):
    assert cli("new", tmp_path / "a b", "--sample", name)[0] == 0
    status, result = cli("test", tmp_path / "a b", "--json")
    assert (status, {case["status"] for case in result["tasks"][0]["cases"]}) == (1, {"fail"})


def test_new_makes_an_empty_task_and_never_overwrites(cli, tmp_path):
    assert cli("new", tmp_path / "my-idea")[0] == 0
    assert (tmp_path / "my-idea/xpshifu.yaml").read_text() == "target: my_idea.py\nentry: my_idea\n"
    (tmp_path / "my-idea/spec.md").write_text("mine")
    assert cli("new", tmp_path / "my-idea", "--sample", "slugify")[0] == 2
    assert (tmp_path / "my-idea/spec.md").read_text() == "mine"


def test_new_builds_a_task_around_existing_code(cli, tmp_path):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "maths.py").write_text(RIGHT.replace("    if", '    """Twice n."""\n    if'))
    assert cli("new", tmp_path / "specs/double", "--from", f"{tmp_path}/maths.py:double")[0] == 0
    assert (tmp_path / "specs/double/spec.md").read_text() == "`double(n: int) -> int`\n\nTwice n.\n"
    (tmp_path / "specs/double/cases.yaml").write_text(CASES)
    assert cli("test", tmp_path)[0] == 0


def test_run_reaches_green_and_accounts_for_it(server, folder):
    server.answers = [says(fenced(WRONG)), says(fenced(RIGHT))]
    environment = os.environ | {"MODEL_NAME": "small", "OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "sk-secret"}
    done = command("run", folder, "--json", env=environment)
    result = json.loads(done.stdout)
    totals = {name: result[name] for name in ("status", "calls", "tokens_in", "tokens_out", "changed")}
    assert (done.returncode, totals) == (
        0,
        {"status": "green", "calls": 2, "tokens_in": 200, "tokens_out": 40, "changed": True},
    )
    assert (folder / "maths.py").read_text() == RIGHT
    assert "round 2 (fresh sample): kept, green 3/3" in done.stderr
    assert "round 2 (fresh sample): kept" in command("replay", result["session"]).stdout


def test_a_red_run_exits_1_and_says_that_it_kept_some_progress(cli, server, folder):
    server.answers = [says(fenced(TWICE))]
    status, result = cli("run", folder, "--max-calls", 3, "--json", *using(server))
    assert (status, result["status"], result["calls"], result["changed"], len(server.requests)) == (
        1,
        "red",
        3,
        True,
        3,
    )


def test_run_on_green_code_needs_no_model(cli, tmp_path):
    status, result = cli("run", make_task(tmp_path, maths_py=RIGHT), "--json", "--model", "local:none")
    assert (status, result["calls"], result["changed"]) == (0, 0, False)


def test_run_goes_on_in_the_last_log_unless_told_otherwise(cli, tmp_path):
    make_task(tmp_path, maths_py=RIGHT)
    first, second, third = (cli("run", tmp_path, "--json", *more)[1]["session"] for more in ([], [], ["--new-session"]))
    assert first == second != third


def test_a_model_that_cannot_be_used_exits_3(cli, server, folder):
    server.answers = [fails(401, "no")]
    status, result = cli("run", folder, "--json", *using(server))
    assert (status, result["status"]) == (3, "error")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_exits_130(server, folder, number):
    server.answers = [[chunk("```"), "hang"]]
    words = [sys.executable, "-m", "xpshifu", "run", folder, "--json", *using(server)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as running:
        assert server.hanging.wait(60)
        running.send_signal(number)
        out, err = running.communicate()
    assert (running.returncode, json.loads(out)["status"], "Traceback" in err) == (130, "error", False)


def test_replay_writes_a_report(cli, server, folder, tmp_path):
    server.answers = [says(fenced(RIGHT))]
    cli("run", folder, *using(server))
    assert cli("replay", folder, "--report", tmp_path / "r.md")[0] == 0
    assert "GREEN: 1 round with small" in (tmp_path / "r.md").read_text()


def test_doctor_tries_each_part_and_says_how_to_mend_one(cli, server):
    server.answers = [says("OK"), fails(404, "no such model")]
    status, printed = cli("doctor", *using(server))
    assert (status, printed.count("✓"), "could not read the cases" in printed) == (0, 6, True)
    status, result = cli("doctor", "--json", "--model", "other", "--base-url", server.url)
    assert (status, "It offers: big, small" in result["error"]["message"]) == (3, True)


def test_test_imports_neither_the_screen_nor_the_sdk(tmp_path):
    imported = command(
        "test", make_task(tmp_path, maths_py=RIGHT), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    ).stderr
    assert "xpshifu.runners" in imported
    assert not [name for name in ("textual", "openai", "pydantic", "pygments") if name in imported]
