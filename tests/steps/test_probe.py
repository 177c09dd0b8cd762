import json
from functools import partial

import pytest
from hypothesis import given

from kit import RIGHT, check, fenced, make_task, says, step, task_of
from strategies import values
from xpshifu.cli import main
from xpshifu.languages import language_of
from xpshifu.models.model import ModelProblem
from xpshifu.session import answers
from xpshifu.session.next_action import next_action
from xpshifu.steps.probe.findings import agreement, findings
from xpshifu.steps.probe.step import probe
from xpshifu.steps.questions import open_questions
from xpshifu.steps.refactor import refactor
from xpshifu.task.case import Case
from xpshifu.task.variation import size, smaller, varied

ONE_CASE = "- {input: 2, output: 4}\n"
SQUARE, SUM, TWICE = (f"def double(n: int) -> int:\n    return {body}\n" for body in ("n * n", "n + n", "2 * n"))


async def probed(session, calls=20, **options):
    await check(session)
    return await step(session, partial(probe, **options), calls)


async def test_a_mutant_that_passes_every_case_gives_a_question_with_no_call_and_the_answer_catches_it(
    sessions, tmp_path
):
    state = await probed(session := sessions(make_task(tmp_path, maths_py=RIGHT)), calls=0)
    first, before = open_questions(state)[0], findings(state)
    assert (first.call, [each.result for each in first.options]) == ("double(0)", ["0", "raises ValueError"])
    assert (state.spent.calls, before.caught < before.mutants, next_action(state).kind) == (0, True, "review")
    session.change(lambda state: answers.accept(state, [first.case(state.task, "0")]))
    assert findings(await check(session)) is None  # the old count is no longer true
    assert findings(await probed(session, calls=0)).caught == before.mutants


async def test_lines_that_no_case_runs_are_found(sessions, tmp_path):
    assert findings(
        await probed(sessions(make_task(tmp_path, maths_py=RIGHT, cases_yaml=ONE_CASE)), calls=0)
    ).unrun_lines == {3}


async def test_another_green_attempt_that_disagrees_gives_the_first_question(sessions, tmp_path):
    session = sessions(
        make_task(tmp_path, maths_py=SQUARE, cases_yaml=ONE_CASE),
        "1. `double(9)` is 18",
        SUM,
        "def double(n): return 1",
    )
    first = open_questions(state := await probed(session))[0]
    assert [each.whose for each in first.options[:2]] == ["the kept code", "another attempt"]
    assert (state.code, len(state.rounds)) == (SQUARE, 0)
    session.change(lambda state: answers.accept(state, [first.case(state.task, first.options[1].result)]))
    assert (await check(session)).status == "red"


@pytest.mark.parametrize(
    ("attempts", "said"),
    [
        ((SUM,), "confirmed: it agrees with 3 other green attempts"),
        ((SUM, SQUARE, SUM), "disputed: it differs from 1 of 3 other green attempts"),
        ((SQUARE, "def double(n): return 1"), "disputed: it differs from 1 other green attempt;"),
        (("def double(n): return 1",), "unconfirmed: no other attempt was green"),
    ],
)
async def test_a_green_is_confirmed_only_by_other_greens_that_all_agree_with_it(sessions, tmp_path, attempts, said):
    state = await probed(session := sessions(make_task(tmp_path, maths_py=TWICE, cases_yaml=ONE_CASE), "", *attempts))
    assert (state.status, agreement(state), state.log.top.text[: len(said)]) == ("green", said.split(":")[0], said)
    (tmp_path / "maths.py").write_text(SQUARE)
    assert agreement(await check(session)) == "unconfirmed"


async def test_a_telling_input_is_shrunk_until_it_is_easy_to_read(sessions, tmp_path):
    cases = json.dumps([{"input": [list(range(100, 140))], "output": 139}])
    make_task(
        tmp_path, xpshifu_yaml="target: a.py\nentry: top(x)\n", a_py="def top(x):\n    return x[-1]\n", cases_yaml=cases
    )
    first = open_questions(await probed(sessions(tmp_path, "none", "def top(x):\n    return max(x)\n")))[0]
    assert (len(first.call) <= 30, len(first.options)) == (True, 2)


async def test_a_probe_stands_without_the_model_and_lapses_with_the_code(sessions, tmp_path):
    state = await probed(session := sessions(make_task(tmp_path, maths_py=RIGHT), [ModelProblem("down")]))
    assert open_questions(state)
    (tmp_path / "maths.py").write_text(RIGHT + "# more\n")
    assert (open_questions(await check(session)), next_action(session.state).kind) == ([], "probe")


async def test_a_mutant_that_never_ends_is_caught(sessions, tmp_path):
    code = "def double(n):\n    left, total = n, 0\n    while left != 0:\n        left -= 1\n"
    code += "        total += 2\n    return total\n"
    make_task(
        tmp_path, maths_py=code, cases_yaml=ONE_CASE, xpshifu_yaml="target: maths.py\nentry: double\ntimeout: 0.5\n"
    )
    found = findings(await probed(sessions(tmp_path), calls=0))
    assert found.caught == found.mutants > 8


def test_run_probe_keeps_the_majority_and_prints_the_questions(server, tmp_path, capsys):
    server.answers = [says(each) for each in (fenced(SQUARE), "double(7)", fenced(SUM), fenced(TWICE), fenced(SUM))]
    words = [
        "run",
        str(make_task(tmp_path, cases_yaml=ONE_CASE)),
        "--probe",
        "--json",
        "--model",
        "m",
        "--base-url",
        server.url,
    ]
    assert main(words) == 0
    result = json.loads(capsys.readouterr().out)
    assert ((tmp_path / "maths.py").read_text(), result["calls"], result["agreement"]) == (SUM, 5, "disputed")
    assert [each["whose"] for each in result["questions"][0]["options"]][:2] == ["the kept code", "another attempt"]


def test_every_mutant_is_valid_and_differs():
    code = "def f(x):\n    '''Doc.'''\n    for y in sorted(x)[::-1]:\n"
    code += "        if not 0 < y <= 9 and y in (1, 'a'):\n            continue\n    return f'{x}'\n"
    language = language_of(task_of())
    mutants = language.mutants(code, "f", 100)
    assert len({each.code for each in mutants}) == len(mutants) > 12
    assert all(compile(each.code, "", "exec") and "Doc." in each.code for each in mutants)


@given(values)
def test_any_value_can_be_varied_and_shrunk(value):
    case = Case((value, 5))
    near = varied([case], 10)
    assert len({each.arguments() for each in (case, *near)}) == len(near) + 1
    assert all(type(each.args[0]) is type(value) for each in near)
    assert all(size(each) < size(case) for each in smaller(case))


def on_first_observation(session, act):
    real, acts = session.observe, [act]

    async def observe(code, calls, **options):
        if acts and len(calls) != 48:  # not the look-up check's
            acts.pop()()
        return await real(code, calls, **options)

    session.observe = observe


@pytest.mark.parametrize("file", ["maths.py", "cases.yaml"])
async def test_a_save_during_a_probe_ends_it(sessions, tmp_path, file):
    await check(session := sessions(make_task(tmp_path, maths_py=RIGHT), RIGHT))
    on_first_observation(session, lambda: (tmp_path / file).write_text((tmp_path / file).read_text() + "# more\n"))
    assert (open_questions(await step(session, probe)), session.state.spent.calls) == ([], 0)


async def test_a_save_while_a_refactoring_is_compared_stays(sessions, tmp_path):
    await check(session := sessions(make_task(tmp_path, maths_py=RIGHT), TIDY))
    on_first_observation(session, lambda: (tmp_path / "maths.py").write_text(RIGHT + "MINE = 1\n"))
    assert (await step(session, refactor)).code == TIDY + "MINE = 1\n"


async def test_a_probe_allows_what_the_cases_allow_and_leaves_hidden_ones_alone(sessions, tmp_path):
    cases = (
        "- {input: [[b, a]], output: [a, b], unordered: true}\n- {input: [[secret]], output: [secret], hidden: true}\n"
    )
    make_task(
        tmp_path, xpshifu_yaml="target: a.py\nentry: f(x)\n", a_py="def f(x):\n    return list(x)\n", cases_yaml=cases
    )
    questions = open_questions(state := await probed(sessions(tmp_path, "none", "def f(x):\n    return x[::-1]\n")))
    assert all(len(each.options) == 1 and "cre" not in each.call for each in questions)
    assert questions[0].case(state.task, "[1]").unordered


TIDY = RIGHT.replace("n * 2", "n + n")


@pytest.mark.parametrize(
    ("reply", "kept", "reason"),
    [
        (TIDY, TIDY, "agrees with the old code"),
        (RIGHT, RIGHT, "changes nothing"),
        (TWICE, RIGHT, 'breaks "negative"'),
        (RIGHT.replace("n < 0", "n <= 0"), RIGHT, "behaves otherwise for double(0)"),
    ],
)
async def test_a_refactoring_is_kept_only_if_all_stays_green_and_old_and_new_agree(
    sessions, tmp_path, reply, kept, reason
):
    await check(session := sessions(make_task(tmp_path, maths_py=RIGHT), reply))
    state = await step(session, partial(refactor, aim="no times"))
    assert (state.code, state.status, reason in state.rounds[0].reason) == (kept, "green", True)
    assert [each.call for each in open_questions(state)] == ["double(0)"] * ("otherwise" in reason)
    assert "The aim: no times" in session.scripted.requests[0].prompt


async def test_state_left_by_one_case_catches_no_mutant_in_the_next(sessions, tmp_path):
    code = "SEEN = []\ndef double(n):\n    SEEN.append(n)\n    unused = 7\n    return sum(SEEN) + n\n"
    cases = "- {input: 2, output: 4}\n- {input: 3, output: 6}\n"
    make_task(tmp_path, maths_py=code, cases_yaml=cases, xpshifu_yaml="target: maths.py\nentry: double\n")
    found = findings(await probed(sessions(tmp_path), calls=0))
    assert (found.mutants, found.caught) == (4, 2)


async def test_the_answer_to_a_probe_is_not_scolded_for_passing(sessions, tmp_path):
    await probed(session := sessions(make_task(tmp_path, maths_py=RIGHT)), calls=0)
    session.change(lambda state: answers.accept(state, [open_questions(state)[0].case(state.task, "0")]))
    assert (await check(session)).log.top.text.startswith("green 4/4")


@pytest.mark.parametrize(
    ("target", "code", "reply"),
    [
        ("maths.py", RIGHT.replace(":\n", ':\n    """Twice as much."""\n', 1), fenced(TIDY)),
        (
            "maths.js",
            "/** Twice as much. */\nfunction double(n) {\n  return n * 2;\n}\n",
            "```js\nfunction double(n) {\n  return n + n;\n}\n```",
        ),
    ],
)
async def test_documentation_that_the_spec_repeats_is_sent_once_and_stays(sessions, tmp_path, target, code, reply):
    settings = f"target: {target}\nentry: double\n"
    make_task(tmp_path, xpshifu_yaml=settings, spec_md="Twice as much.\n", cases_yaml=ONE_CASE)
    (tmp_path / target).write_text(code)
    await check(session := sessions(tmp_path, reply))
    assert (await step(session, refactor)).code == code.replace("n * 2", "n + n")
    assert session.scripted.requests[0].prompt.count("Twice as much.") == 1
