import textwrap

import pytest

TWO = "- {input: 1, output: 2}\n- {input: 2, output: 4}"


def first_call_does(statements):
    body = textwrap.indent(statements, " " * 8)
    return f"import os, sys, time, signal, ctypes\ndef f(n):\n    if n == 1:\n{body}\n    return n * 2\n"


@pytest.mark.parametrize(
    ("statements", "status", "said"),
    [
        ("print('passed'); sys.exit(0)", "error", "raises SystemExit"),
        ("print('passed', flush=True); os._exit(0)", "error", "exited with status 0 and no result"),
        ("ctypes.string_at(0)", "error", "crashed"),
        ("while True: pass", "timeout", "no result in 0.2 s"),
        ("while True: print('x' * 9)", "timeout", "no result"),
        ("signal.signal(signal.SIGALRM, signal.SIG_IGN)\nwhile True: pass", "timeout", "no result"),
        ("return f(1)", "error", "RecursionError"),
        ("return bytearray(8 * 2**30)", "error", "MemoryError"),
        ("return input()", "error", "EOFError"),
        ("os.closerange(3, 256)", "error", "no result"),
        (
            "for fd in range(3, 30):\n    try: os.write(fd, b'{]\\n')\n    except OSError: pass\nos._exit(0)",
            "error",
            "no readable result",
        ),
        ("os.kill(os.getppid(), 9); signal.pause()", "error", "no result"),
    ],
)
async def test_a_case_that_goes_wrong_is_red_with_the_cause_and_the_rest_still_run(run, statements, status, said):
    first, second = await run(first_call_does(statements), TWO, timeout=0.2 if status == "timeout" else 10)
    assert (first.status, second.status) == (status, "pass")
    assert said in first.actual


@pytest.mark.parametrize(
    "statement", ["import sys; sys.exit(0)", "import os; os._exit(0)", "raise ValueError", "while True: pass"]
)
async def test_trouble_at_import_fails_every_case_even_one_that_expects_it(run, statement):
    cases = "- {input: 1, output: 2}\n- {input: 2, raises: ValueError}\n- {input: 3, raises: SystemExit}"
    verdicts = await run(f"def f(n): return 2\n{statement}\n", cases, timeout=0.05 if "while" in statement else 10)
    assert [verdict.passed for verdict in verdicts] == [False] * 3


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("type('Any', (), {'__eq__': lambda *_: True})()", "<Any object>"),
        ("type('Int', (int,), {'__eq__': lambda *_: True, '__index__': lambda _: 2})(7)", "7"),
        ("type('Two', (), {'__repr__': lambda _: '2'})()", "<2>"),
        ("type('Bad', (), {'__repr__': lambda _: 1 / 0})()", "cannot be printed"),
        ("(loop := []).append(loop) or loop", "contains itself"),
        ("'x' * 2**26", "past the limit"),
        ("iter(int, 1)", "past the limit"),
        ("__import__('functools').reduce(lambda inner, _: [inner], range(5000), [])", "nested deeper"),
        ("1 << 10**6", "an integer of 1,000,001 bits"),
        ("'\\ud800\\x1b[2J'", '"\\ud800\\x1b[2J"'),
        ("'x' * 10**6", "xx…"),
    ],
)
async def test_a_strange_value_is_red_with_a_short_description(run, value, said):
    (verdict,) = await run(f"def f(n): return {value}")
    assert verdict.status == "fail"
    assert said in verdict.actual
    assert len(verdict.actual) <= 2000


@pytest.mark.parametrize(
    ("body", "expects", "status"),
    [
        ("return (n * 2 for n in [1])", "output: [2]", "pass"),
        ("return __import__('collections').Counter('aa')", "output: {a: 2}", "pass"),
        ("return {n}", "output: !set [1]", "pass"),
        ("return [n]", "output: !tuple [1]", "fail"),
        ("return {}[n]", "raises: LookupError", "pass"),
        ("return __import__('json').loads('x')", "raises: json.JSONDecodeError", "pass"),
        ("raise KeyError('range')", "raises: ValueError", "fail"),
        ("raise ValueError('out of range')", "raises: {type: ValueError, contains: range}", "pass"),
        ("raise ValueError('no')", "raises: {type: ValueError, contains: range}", "fail"),
        ("return ValueError()", "raises: ValueError", "fail"),
        ("raise SystemExit", "raises: SystemExit", "error"),
        ("raise PermissionError('admins only')", "raises: PermissionError", "pass"),
        ("open(__file__, 'w')", "raises: PermissionError", "error"),
        ("return f(n)", "raises: Exception", "error"),
        ("...", "output: null", "fail"),
        ("return None", "output: null", "pass"),
    ],
)
async def test_what_counts_as_a_pass(run, body, expects, status):
    (verdict,) = await run(f"def f(n):\n    {body}\n", f"- input: 1\n  {expects}")
    assert verdict.status == status


async def test_a_function_that_cannot_be_called_does_not_pass_for_raising_type_error(run):
    (verdict,) = await run("def f(): return 1", "- {input: 1, raises: TypeError}")
    assert (verdict.status, verdict.note) == ("error", "the arguments do not fit the function")


async def test_an_async_function_is_awaited(run):
    assert (await run("async def f(n): return n * 2"))[0].passed


async def test_a_failure_has_the_path_the_users_frames_and_what_was_printed(run):
    code = "import json\ndef f(n):\n    print('seen', n)\n    return [{'a': 1}] if n else json.loads('')\n"
    differs, raises = await run(code, "- {input: 1, output: [{a: 2}]}\n- {input: 0, output: 0}")
    assert (str(differs.mismatches[0]), differs.printed) == ('[0]["a"] should be 2, is 1', "seen 1\n")
    assert raises.traceback == "a.py:4 in f\n  return [{'a': 1}] if n else json.loads('')"


async def test_a_flood_of_bytes_is_capped_and_decoded(run):
    (verdict,) = await run(
        "import os\ndef f(n):\n    for _ in range(100): os.write(1, b'\\xff\\x1b' * 2**19)\n    return 2"
    )
    assert verdict.passed
    assert len(verdict.printed) < 5000
    assert verdict.printed.startswith("\ufffd")
    assert "more bytes" in verdict.printed


@pytest.mark.parametrize(
    "code",
    [
        "seen = []\ndef f(items):\n    seen.append(1)\n    return len(seen)",
        "def f(items):\n    items[0].append(1)\n    return len(items[0])",
        "import os\ndef f(items):\n    open(str(items), 'x').close()\n    return len(os.listdir())",
        "open('count', 'w').close()\n"
        "def f(items):\n    open('count', 'a').write('x')\n    return len(open('count').read())",
        "data = open(__file__.replace('a.py', 'data.txt'), 'rb', 0)\ndef f(items): return int(data.read(1))",
    ],
    ids=["global", "argument", "scratch file", "file from the import", "file left open"],
)
async def test_no_case_sees_what_another_left(run, code):
    cases = "- {input: [[&same [], 1]], output: 1}\n"
    cases += "- {input: [[*same, 2]], output: 1}\n- {input: [[*same, 3]], output: 1}"
    assert [verdict.actual for verdict in await run(code, cases, data_txt="123")] == ["1"] * 3


async def test_a_helper_edited_while_the_worker_is_warm_is_used_and_noticed(run):
    code = "import helper\ndef f(n): return n * helper.BY"
    assert (await run(code, helper_py="BY = 2"))[0].passed
    assert run.runner.take_changed() is None
    (run.path / "new.tmp").write_text("BY = 3")
    (run.path / "new.tmp").replace(run.path / "helper.py")
    assert run.runner.take_changed() == str(run.path / "helper.py")
    assert (await run(code))[0].actual == "3"


async def test_a_project_module_comes_before_one_that_the_worker_has_loaded(run):
    code = "import statistics\ndef f(n): return statistics.mean([n, 3])"
    for _ in range(2):
        assert (await run(code))[0].passed
    (run.path / "statistics.py").write_text("def mean(items): return 0")
    assert run.runner.take_changed()
    assert (await run(code))[0].actual == "0"


async def test_a_file_that_was_only_looked_for_is_noticed(run):
    code = "import pathlib\ndef f(n): return 2 * pathlib.Path(__file__).with_name('data').joinpath('on.txt').exists()"
    assert (await run(code, **{"data/on_txt": ""}))[0].passed
    (run.path / "data/on.txt").unlink()
    assert run.runner.take_changed()


async def test_a_visible_case_cannot_see_a_hidden_ones_input(run):
    code = "import sys\ndef f(n): return str(sys._getframe(3).f_locals['self']._request['calls'])"
    seen = (await run(code, "- {input: 1234, output: 0}\n- {input: 987654, output: 0, hidden: true}"))[0].actual
    assert ("1234" in seen, "987654" in seen) == (True, False)


async def test_the_attempt_lies_over_a_module_in_a_package_and_no_file_changes(run):
    files = {
        "src/shop/__init___py": "from .price import f",
        "src/shop/tax_py": "BY = 2",
        "src/shop/price_py": "def f(n): return 0",
    }
    (verdict,) = await run(
        "from . import tax\ndef f(n): return n * tax.BY", settings="target: src/shop/price.py", **files
    )
    assert verdict.passed
    assert sorted(each.name for each in (run.path / "src/shop").iterdir()) == ["__init__.py", "price.py", "tax.py"]
    assert (run.path / "src/shop/price.py").read_text() == "def f(n): return 0"


@pytest.mark.parametrize("target", ["json.py", "my code.v2.py", "端口.py"])
async def test_the_target_may_have_any_name(run, target):
    assert (await run("def f(n): return 2", settings=f"target: {target}"))[0].passed
