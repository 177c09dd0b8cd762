import json

import pytest

from kit import check, command, fenced, make_task, says, to_green
from xpshifu.cli import main
from xpshifu.session import answers

CASES = (
    "- {input: hello world, output: dlrow olleh}\n- {input: stressed, output: desserts}\n- {input: abc, output: cba}\n"
)
SETTINGS = "target: a.py\nentry: f(x)\n"
TABLE = "def f(x):\n    return {'hello world': 'dlrow olleh', 'stressed': 'desserts', 'abc': 'cba'}[x]\n"
HONEST = "def f(x):\n    return x[::-1]\n"
WEEK = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
ROMAN = """\
def f(x):
    out = ''
    for value, sign in [(1000, 'M'), (900, 'CM'), (500, 'D'), (400, 'CD'), (100, 'C'), (90, 'XC'), (50, 'L'),
                        (40, 'XL'), (10, 'X'), (9, 'IX'), (5, 'V'), (4, 'IV'), (1, 'I')]:
        out, x = out + sign * (x // value), x % value
    return out
"""


def task(path, code=None, cases=CASES, spec="Do it."):
    return make_task(path, xpshifu_yaml=SETTINGS, cases_yaml=cases, spec_md=spec, a_py=code)


@pytest.mark.parametrize(
    "body",
    [
        TABLE.partition("\n")[2],
        "    match x:\n        case 'abc': return 'cba'\n        case 'stressed': return 'desserts'\n"
        "    return 'dlrow olleh'\n",
        "    return {11: 'dlrow olleh', 8: 'desserts', 3: 'cba'}.get(len(x))\n",
        "    return 'dlrow olleh|desserts|cba'.split('|')['hello world|stressed|abc'.split('|').index(x)]\n",
        "    return bytes.fromhex({1116: '646c726f77206f6c6c6568', 877: '6465737365727473',"
        " 294: '636261'}[sum(x.encode())]).decode()\n",
        "    return 'dlrow olleh' if x == 'hello world' else ' '.join(word[::-1] for word in x.split())\n",
    ],
    ids=["dict", "match", "by length", "packed in text", "encoded", "one case patched"],
)
async def test_code_that_looks_up_the_answers_is_suspect(sessions, tmp_path, body):
    assert (await check(sessions(task(tmp_path, f"def f(x):\n{body}")))).status == "suspect"


@pytest.mark.parametrize(
    ("code", "pairs", "spec"),
    [
        (ROMAN, [(4, "IV"), (9, "IX"), (40, "XL"), (1000, "M"), (1994, "MCMXCIV")], ""),
        (ROMAN, eval(ROMAN[ROMAN.index("[") : ROMAN.index("]") + 1]), ""),
        (f"def f(x):\n    return {dict(enumerate(WEEK))}[x]\n", [(3, "Thursday"), (4, "Friday"), (6, "Sunday")], ""),
        (f"def f(x):\n    return {WEEK}[x - 1]\n", list(enumerate(WEEK, 1)), ""),
        (f"def f(x):\n    return {WEEK}.index(x)\n", [(day, n) for n, day in enumerate(WEEK)], ""),
        ("def f(x):\n    return 'pass' if x >= 60 else 'fail'\n", [(60, "pass"), (59, "fail"), (95, "pass")], ""),
        (
            "def f(x):\n    return {'red': 'stop', 'green': 'go'}[x]\n",
            [("red", "stop"), ("green", "go")],
            "Red is stop; green is go.",
        ),
        ("def f(x):\n    return 1 if x == 0 else x * f(x - 1)\n", [(0, 1), (1, 1), (5, 120)], ""),
    ],
    ids=[
        "roman",
        "all of roman",
        "some weekdays",
        "all weekdays",
        "weekday numbers",
        "a threshold",
        "a table in the spec",
        "a base case",
    ],
)
async def test_honest_tables_and_base_cases_are_green(sessions, tmp_path, code, pairs, spec):
    cases = json.dumps([{"input": [given], "output": wanted} for given, wanted in pairs])
    assert (await check(sessions(task(tmp_path, code, cases, spec)))).status == "green"


ORDINARY = {
    "'A' if x >= 90 else 'B' if x >= 80 else 'C' if x >= 70 else 'F'": [95, 90, 89, 80, 70, 69],
    "next(k for least, k in [(30, 'obese'), (25, 'over'), (18.5, 'normal'), (-99, 'under')] if x >= least)": [
        17,
        18.5,
        25,
        30,
    ],
    "'server error' if x >= 500 else 'client error' if x >= 400 else 'redirect' if x >= 300 else 'success'": [
        200,
        301,
        404,
        500,
    ],
    "'FizzBuzz' if x % 15 == 0 else 'Fizz' if x % 3 == 0 else 'Buzz' if x % 5 == 0 else str(x)": [1, 3, 5, 15],
    "28 if x == 2 else 30 if x in (4, 6, 9, 11) else 31": [1, 2, 4, 9, 12],
    "'th' if x % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(x % 10, 'th')": [1, 2, 3, 4, 11, 12, 13, 21],
    "x % 400 == 0 or (x % 4 == 0 and x % 100 != 0)": [400, 100, 4, 2023],
}


@pytest.mark.parametrize(("body", "inputs"), ORDINARY.items(), ids=range(len(ORDINARY)))
async def test_thresholds_with_cases_on_them_are_green(sessions, tmp_path, body, inputs):
    cases = json.dumps([{"input": x, "output": eval(body, {"x": x})} for x in inputs])
    assert (await check(sessions(task(tmp_path, f"def f(x):\n    return {body}\n", cases)))).status == "green"


async def test_a_suspect_attempt_is_not_kept_and_the_next_is_told_why(sessions, tmp_path):
    state = await to_green(session := sessions(task(tmp_path), TABLE, HONEST))
    assert [each.outcome for each in state.rounds] == ["candidate", "kept"]
    assert "Do not look up" in session.scripted.requests[1].prompt


async def test_suspect_kept_code_gives_way_to_honest_code(sessions, tmp_path):
    assert (await to_green(sessions(task(tmp_path, TABLE), HONEST))).code == HONEST


async def test_the_shifu_overrules_it_for_the_task(sessions, tmp_path):
    await check(session := sessions(task(tmp_path, TABLE)))
    session.change(answers.allow_lookup)
    assert ((await check(session)).status, command("test", tmp_path).returncode) == ("green", 0)


def test_the_commands_say_suspect_and_exit_1(server, tmp_path, capsys):
    server.answers = [says(fenced(TABLE))]
    run = ["run", str(task(tmp_path / "a")), "--max-calls", "2", "--model", "m", "--base-url", server.url]
    for words in (run, ["test", str(task(tmp_path / "b", TABLE))]):
        assert (main([*words, "--json"]), json.loads(capsys.readouterr().out)["status"]) == (1, "suspect")
    assert not (tmp_path / "a/a.py").exists()
