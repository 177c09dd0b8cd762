"""A project's own tests, and its other tasks, as cases that an attempt must not break."""

import shutil

import pytest

from kit import RIGHT, SETTINGS, SQUARE, TWICE, check, fenced, make_task, rounds, to_green
from xpshifu.files.problem import Problem

TESTS = """\
import unittest
from maths import double

class Double(unittest.TestCase):
    def test_two(self): self.assertEqual(double(2), 4)
    def test_three(self): self.assertEqual(double(3), 6)
"""
TAP = """\
from maths import double
print("1..2", flush=True)
for number, n in enumerate((2, 3), 1):
    print("ok" if double(n) == 2 * n else "not ok", number, "- doubles", n, flush=True)
"""


def whole(path, command, target="maths.py", **files):
    return make_task(path, xpshifu_yaml=f"target: {target}\ncheck: {command}\n", cases_yaml=None, **files)


def verdict_of(state):
    return state.verdict(state.task.cases[-1])


async def test_a_suite_drives_the_loop_one_test_at_a_time(sessions, tmp_path):
    folder = whole(tmp_path, "pytest -q -p no:asyncio -p no:hypothesispytest", test_maths_py=TESTS)
    session = sessions(folder, SQUARE, "def double(n):\n    return 6\n", TWICE)
    state = await to_green(session)
    assert [each.reason for each in state.rounds] == [
        "fixes 1 test of the check",
        "fixes 1 test of the check, but breaks test_maths.Double.test_two, of the check",
        "fixes the check",
    ]
    assert (state.status, verdict_of(state).actual) == ("green", "2 tests passed (by JUnit XML)")
    assert "9 != 6" in session.scripted.requests[1].prompt
    assert {each.name for each in folder.iterdir()} == {
        ".xpshifu",
        "maths.py",
        "spec.md",
        "test_maths.py",
        "xpshifu.yaml",
    }


@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ("pytest -q", "import os\nos._exit(0)\n", "before it reported any test"),
        ("python tap.py", "def double(n):\n    raise SystemExit(0 * n)\n", "did not run to their end"),
        ("python -m unittest", "import unittest\ndef double(n):\n    raise unittest.SkipTest\n", "no test ran"),
        (
            "python -c 'import maths; assert maths.double(2) == 4'",
            "import sys\nsys.exit(0)\n",
            "could give that status",
        ),
        ("python -c 'import maths'; python tap.py", f"{TWICE}open('tests/a.txt', 'w')\n", "changed tests/a.txt"),
    ],
)
async def test_an_exit_status_of_zero_is_not_enough(sessions, tmp_path, command, code, said):
    files = {"test_maths_py": TESTS, "tap_py": TAP, "tests/a_txt": "the Shifu's"}
    state = await rounds(sessions(whole(tmp_path, f'"{command}"', **files), code))
    (verdict,) = state.rounds[0].run.verdicts.values()
    assert (state.status, verdict.passed) == ("red", False)
    assert said in verdict.actual + verdict.note
    assert (tmp_path / "tests/a.txt").read_text() == "the Shifu's"


async def test_a_green_says_when_it_rests_on_an_exit_status(sessions, tmp_path):
    state = await check(
        sessions(whole(tmp_path, "python -c 'import maths; assert maths.double(2) == 4'", maths_py=TWICE))
    )
    assert (state.status, state.log.top.text) == ("green", "the check: exit status 0, with no count of tests")


async def test_a_check_that_never_uses_the_target_is_found_out(sessions, tmp_path):
    session = sessions(whole(tmp_path / "whole", "'true'"), TWICE)
    with pytest.raises(Problem, match=r"passes even with maths\.py destroyed"):
        await to_green(session)
    assert not session.scripted.requests
    state = await check(
        sessions(make_task(tmp_path / "cases", xpshifu_yaml=f"{SETTINGS}check: 'true'\n", maths_py=RIGHT))
    )
    assert (state.status, state.log.top.tone) == ("green", "warning")


async def test_the_check_is_confined_and_cannot_reach_the_real_target(sessions, tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("")
    project = tmp_path / "project"
    forbidden = [f"cat {project}/maths.py", "cat .env", "cat cases.yaml", f"touch {project}/new", f"chmod 0 {outside}"]
    script = "".join(f"{each} && exit 1\n" for each in forbidden) + "touch made && chmod +x made && python tap.py\n"
    make_task(project, xpshifu_yaml=f"{SETTINGS}check: sh all.sh\n", maths_py=RIGHT, tap_py=TAP, all_sh=script)
    (project / ".env").write_text("KEY=1")
    assert verdict_of(await check(sessions(project))).actual == "2 tests passed (by TAP)"
    assert outside.stat().st_mode & 0o400


async def test_a_green_lapses_when_a_test_changes(sessions, tmp_path):
    session = sessions(whole(tmp_path, "python tap.py", tap_py=TAP, maths_py=TWICE))
    assert (await check(session)).status == "green"
    (tmp_path / "tap.py").write_text(TAP.replace("2 * n", "3 * n"))
    session.refresh()
    assert session.state.status == "unrun"
    assert (await check(session)).status == "red"


@pytest.mark.parametrize("command", ["no-such-runner -q", "python -m no_such_runner"])
async def test_a_missing_runner_is_not_sent_to_the_model(sessions, tmp_path, command):
    session = sessions(whole(tmp_path, command), TWICE)
    with pytest.raises(Problem, match=r"the check needs no.such.runner"):
        await to_green(session)
    assert not session.scripted.requests


async def test_a_check_that_hangs_is_ended(sessions, tmp_path):
    folder = make_task(tmp_path, xpshifu_yaml=f"{SETTINGS}check: tail -f spec.md\ncheck_timeout: 0.1\n", maths_py=RIGHT)
    assert verdict_of(await check(sessions(folder))).status == "timeout"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
async def test_a_c_file_is_written_whole_and_nothing_built_outlives_its_attempt(sessions, tmp_path):
    tests = (
        '#include <stdio.h>\nint twice(int);\nint main() { printf("1..1\\n%sok 1\\n", twice(3) == 6 ? "" : "not "); }\n'
    )
    folder = whole(tmp_path, "cc t.c twice.c -o t; ./t", "twice.c", t_c=tests)
    session = sessions(
        folder, fenced("int twice(int n) { return n + m; }\n"), fenced("int twice(int n) { return 2 * n; }\n")
    )
    assert (await to_green(session)).status == "green"
    assert "undeclared" in session.state.rounds[0].run.verdicts[session.state.task.cases[0].key].traceback
    (folder / "twice.c").write_text("not C")
    assert (await check(session)).status == "red"


async def test_an_attempt_that_breaks_another_task_on_the_file_is_not_kept(sessions, tmp_path):
    (tmp_path / "pyproject.toml").write_text("")
    (tmp_path / "maths.py").write_text(
        "def double(n):\n    return n + n\n\n\ndef echo(text):\n    return double(text)\n"
    )
    make_task(
        tmp_path / "echo", xpshifu_yaml="target: ../maths.py\nentry: echo\n", cases_yaml="- {input: ab, output: abab}"
    )
    folder = make_task(tmp_path / "double", xpshifu_yaml="target: ../maths.py\nentry: double\n")
    session = sessions(folder, RIGHT, RIGHT.replace("n < 0", "isinstance(n, int) and n < 0"))
    state = await to_green(session)
    assert state.rounds[0].reason == 'fixes "negative", but breaks echo("ab") -> "abab", of the task ../echo'
    assert 'echo("ab") -> "abab"' in session.scripted.requests[1].prompt
    assert [each.outcome for each in state.rounds] == ["candidate", "kept"]


async def test_a_runner_that_names_only_failures_still_shows_what_an_attempt_breaks(sessions, tmp_path):
    tests = f"{TESTS}    def test_four(self): self.assertEqual(double(4), 8)\n"
    folder = whole(tmp_path, "python -m unittest", test_maths_py=tests, maths_py=SQUARE)
    state = await rounds(sessions(folder, "def double(n):\n    return max(2 * n, 5)\n"))
    assert "but breaks test_two" in state.rounds[0].reason
    assert (folder / "maths.py").read_text() == SQUARE


async def test_an_attempt_cannot_pass_by_leaving_out_a_test_of_the_target(sessions, tmp_path):
    code = SQUARE + TESTS.replace("from maths import double\n", "")
    folder = whole(tmp_path, "python -m unittest maths", maths_py=code)
    state = await rounds(sessions(folder, code.partition("    def test_three")[0]))
    assert (state.status, (folder / "maths.py").read_text()) == ("red", code)
    assert "leaves the check with 1 test, where it had 2" in state.rounds[0].reason


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
async def test_code_that_ends_one_of_nodes_test_files_early_is_red(sessions, tmp_path):
    test = 'require("node:test").test("it", () => require("node:assert").equal(%s, 4));'
    files = {"test/a_js": test % 'require("../twice")(2)', "test/b_js": test % 4}
    folder = whole(tmp_path, "node --test --test-reporter=tap", "twice.js", twice_js="process.exit(0);", **files)
    session = sessions(folder, fenced("module.exports = (n) => 2 * n;\n"))
    assert (await check(session)).status == "red"
    assert verdict_of(await to_green(session)).actual == "2 tests passed (by TAP)"


RUST_TESTS = """\
// Mine.
#[cfg(test)]
mod tests {
    #[test]
    fn three() { assert_eq!(super::twice(3), 6, "}}"); }
}
"""


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs Rust")
async def test_the_tests_in_a_rust_target_stay_the_shifus(sessions, tmp_path):
    square, twice = (f"pub fn twice(n: i32) -> i32 {{ n * {by} }}\n\n" for by in "n2")
    files = {"Cargo_toml": '[package]\nname = "a"\nedition = "2021"\n', "src/lib_rs": square + RUST_TESTS}
    folder = whole(tmp_path, "cargo test --lib", "src/lib.rs", **files)
    state = await to_green(sessions(folder, fenced(square + RUST_TESTS.replace("6", "9")), fenced(twice)))
    assert (state.status, len(state.rounds)) == ("green", 2)
    assert (folder / "src/lib.rs").read_text() == twice + RUST_TESTS


async def test_a_repair_that_crashes_anew_is_shown_its_own_error(sessions, folder):
    (folder / "maths.py").write_text(SQUARE)
    session = sessions(folder, "def double(n):\n    return n * tow\n", RIGHT)
    assert (await to_green(session)).status == "green"
    assert "'tow' is not defined" in session.scripted.requests[1].prompt
