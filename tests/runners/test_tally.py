"""Each runner's account, in the form that it really prints."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpshifu.runners.suite_verdict import Ended, judge_suite, loss
from xpshifu.runners.tally import tally_of

RULE, DASHES = "=" * 70, "-" * 70


def junit(tests):
    inner = {"passed": "", "failed": '<failure message="no"/>', "skipped": "<skipped/>"}
    cases = "".join(f'<testcase name="{name}">{inner[ending]}</testcase>' for name, ending in tests)
    return [f"<testsuites><testsuite>{cases}</testsuite></testsuites>".encode()], ""


def tap(tests, numbered=True):
    forms = {"passed": "ok{} - {}\n", "failed": "not ok{} - {}\n# no\n", "skipped": "ok{} - {} # SKIP later\n"}
    rows = (forms[ending].format(f" {at}" * numbered, name) for at, (name, ending) in enumerate(tests, 1))
    return [], f"{''.join(rows)}1..{len(tests)}\n"


def bare_tap(tests):
    return tap(tests, numbered=False)


def cargo(tests):
    words = {"passed": "ok", "failed": "FAILED", "skipped": "ignored, slow"}
    rows = "".join(f"test {name} ... {words[ending]}\n" for name, ending in tests)
    return [], f"running {len(tests)} tests\n{rows}\ntest result: ok.\n"


def unittest(tests):
    failed = (f"{name} (m.C{at}.{name})" for at, (name, ending) in enumerate(tests) if ending == "failed")
    trace = 'Traceback (most recent call last):\n  File "m.py", line 1\n    f()\nm.Bad: no\n\n'
    reports = "".join(f"{RULE}\nERROR: {name} (i={i})\n{DASHES}\n{trace}" for name in failed for i in (1, 2))
    skipped = sum(ending == "skipped" for _, ending in tests)
    return [], f"{reports}{DASHES}\nRan {len(tests)} tests in 0.0s\n\nFAILED (skipped={skipped})\n"


RUNNERS = pytest.mark.parametrize("runner", [junit, tap, bare_tap, cargo, unittest])
tests = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["passed", "failed", "skipped"])), min_size=1)


def verdict_on(account, status=0):
    return judge_suite("check", Ended(status, account[1], tally_of(*account)), sees_target=True, own="m")


@RUNNERS
@given(tests=tests)
def test_every_test_is_counted_once_and_only_a_run_with_a_pass_and_no_failure_passes(runner, tests):
    tally, endings = tally_of(*runner(tests)), [ending for _, ending in tests]
    for ending in ("passed", "failed", "skipped"):
        assert len(set(getattr(tally, ending))) == endings.count(ending)
    assert verdict_on(runner(tests)).passed == ("passed" in endings and "failed" not in endings)


@RUNNERS
def test_a_broken_test_is_a_loss_though_others_of_its_name_are_fixed(runner):
    before, after, better = (
        verdict_on(runner([("a", {"p": "passed", "f": "failed"}[each]) for each in endings]), 1).tests
        for endings in ("pff", "fpp", "ppf")
    )
    assert loss(before, after).startswith("breaks a")
    assert not loss(before, better)


@pytest.mark.parametrize("runner", [tap, cargo])
@given(tests=tests, data=st.data())
def test_an_account_that_is_cut_short_never_passes(runner, tests, data):
    rows = runner(tests)[1].splitlines(keepends=True)
    assert not verdict_on(([], "".join(rows[: data.draw(st.integers(1, len(rows) - 1))]))).passed


@given(st.lists(st.sampled_from(["ok", "not ok", " 1", "1..2", "\n", " ", "#", "running 1 test", RULE, "FAIL: "])))
def test_any_output_gives_a_verdict(words):
    assert verdict_on(([b"<testsuite", b"\xff"], "".join(words)), 1).status in ("fail", "error")


def test_nodes_groups_and_silent_files_are_not_tests():
    printed = """\
    not ok 1 - three
      ---
      duration_ms: 0.2
      error: '0 == 6'
      ...
    ok 2 - zero
    1..2
not ok 1 - group
    ok 1 - set up
    1..1
not ok 2 - fails by itself
ok 3 - /my project/test/helper.js
1..3
"""
    tally = tally_of([], printed)
    assert (tally.passed, list(tally.failed)) == (["zero", "set up"], ["three", "fails by itself"])
    assert (tally.failed["three"].strip(), tally.silent, tally.whole) == ("error: '0 == 6'", 1, True)


def test_cargo_is_read_when_quiet_and_a_doctest_keeps_its_name_when_it_moves():
    quiet = (
        "running 3 tests\n..F\n---- a stdout ----\n\nleft: 1\n\nfailures:\ntest result: FAILED. 2 passed; 1 failed\n"
    )
    assert (len(tally_of([], quiet).passed), tally_of([], quiet).failed) == (2, {"a": "left: 1"})
    assert tally_of(*cargo([("src/lib.rs - f (line 3)", "passed")])).passed == ["src/lib.rs - f"]


def test_unittest_gives_the_error_whatever_its_name():
    assert tally_of(*unittest([("a", "failed")])).failed == {"a (m.C0.a)": "m.Bad: no"}


@pytest.mark.parametrize("printed", ["ok  \texample.com/pkg\t0.1s\n", "ok\n", "all is ok 1\n"])
def test_other_output_is_no_count(printed):
    assert tally_of([], printed) is None


def test_a_test_that_fails_in_its_teardown_too_is_one_test():
    cases = "".join(
        f'<testcase name="a">{each}</testcase>' for each in ("<failure/>", '<error message="failed on teardown"/>')
    )
    assert tally_of([f"<testsuite>{cases}</testsuite>".encode()], "").size == 1
