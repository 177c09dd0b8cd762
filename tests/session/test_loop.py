import pytest

from kit import (
    CASES,
    REFUSES,
    RIGHT,
    SETTINGS,
    SQUARE,
    TWICE,
    WRONG,
    check,
    fenced,
    forever,
    make_task,
    rounds,
    to_green,
)
from xpshifu.files.problem import Problem
from xpshifu.journal.texts import Text
from xpshifu.models.model import Finish
from xpshifu.session import changes
from xpshifu.session.loop import Budget, go
from xpshifu.session.next_action import next_action
from xpshifu.state.records import Note, newest_first
from xpshifu.steps.solve.guidance import Answered, Hinted, Reworded, open_question
from xpshifu.steps.solve.prompt import SLOTS, next_request, slots
from xpshifu.steps.templates import PURPOSES, built_in


def target(session):
    path = session.folder.path / "maths.py"
    return path.read_text() if path.exists() else None


def notes(session):
    return [each.text for each in newest_first(session.state.log) if isinstance(each, Note)]


def prompts(session):
    return [request.prompt for request in session.scripted.requests]


async def test_space_leads_from_nothing_to_green(sessions, tmp_path):
    session = sessions(make_task(tmp_path, spec_md=None, cases_yaml=None), RIGHT)
    steps = [next_action(session.state).kind]
    for name, text in (("spec.md", "Double it."), ("cases.yaml", CASES)):
        (tmp_path / name).write_text(text)
        session.refresh()
        steps.append(next_action(session.state).kind)
    steps += [next_action(await check(session)).kind, next_action(await rounds(session)).kind]
    assert steps == ["spec", "draft", "run", "round", "probe"]
    assert target(session) == RIGHT


async def test_new_code_starts_as_a_stub_that_gives_wrong_answers_and_writes_nothing(sessions, folder):
    state = await check(session := sessions(folder))
    assert [(verdict.status, verdict.actual) for verdict in state.run.verdicts.values()] == [("fail", "None")] * 3
    assert target(session) is None


async def test_with_no_cases_the_code_is_unverified_and_no_call_is_made(sessions, tmp_path):
    state = await to_green(sessions(make_task(tmp_path, cases_yaml="", maths_py=RIGHT), RIGHT))
    assert (state.status, state.spent.calls) == ("unverified", 0)


async def test_an_attempt_is_kept_only_if_it_fixes_a_case_and_breaks_none(sessions, folder):
    session = sessions(folder, WRONG, SQUARE, REFUSES, SQUARE.replace("n * n", "4"), TWICE, RIGHT)
    kept = []
    for _ in range(6):
        await rounds(session)
        kept.append(target(session))
    assert kept == [None, SQUARE, SQUARE, SQUARE, TWICE, RIGHT]
    assert session.state.status == "green"


async def test_a_stubs_passes_do_not_hold_an_attempt_back(sessions, tmp_path):
    session = sessions(make_task(tmp_path, cases_yaml=CASES + "- {input: 0, output: null}\n"), TWICE)
    await rounds(session)
    assert target(session) == TWICE


async def test_a_candidate_is_kept_by_key(sessions, tmp_path):
    session = sessions(make_task(tmp_path, maths_py=TWICE), REFUSES)
    assert (await rounds(session)).candidate[1] == REFUSES
    session.change(changes.keep)
    assert (target(session), session.state.status, session.state.candidate) == (REFUSES, "red", None)
    session.change(changes.undo)
    assert (target(session), session.state.candidate[1]) == (TWICE, REFUSES)


async def test_a_candidate_that_corrected_cases_make_better_is_kept_with_no_call(sessions, tmp_path):
    make_task(tmp_path, maths_py=SQUARE, cases_yaml=CASES + "- {input: 5, output: 25}\n")
    await rounds(session := sessions(tmp_path, RIGHT))
    (tmp_path / "cases.yaml").write_text(CASES)
    assert "keeps the candidate" in next_action(await check(session)).words
    assert ((await rounds(session)).status, target(session), session.state.spent.calls) == ("green", RIGHT, 1)


async def test_a_new_failing_case_is_asked_for_with_the_spec_the_code_and_the_examples(sessions, tmp_path):
    await rounds(session := sessions(make_task(tmp_path, maths_py=TWICE), RIGHT))
    for part in ("Double a number", TWICE, "double(3) == 6", "double(-1)\n  expected: raises ValueError\n  actual: -2"):
        assert part in prompts(session)[0]


async def test_a_broken_old_case_is_named_in_the_next_round(sessions, tmp_path):
    session = sessions(make_task(tmp_path, maths_py=TWICE), REFUSES, RIGHT)
    assert next_action(await rounds(session)).words == 'repairs "two", which used to pass'
    await rounds(session)
    assert REFUSES in prompts(session)[1]
    assert 'used to pass:\ndouble(2)\n  expected: 4\n  actual: raises ValueError("2")' in prompts(session)[1]


async def test_a_case_that_an_edit_broke_is_a_regression_too(sessions, tmp_path):
    await check(session := sessions(make_task(tmp_path, maths_py=RIGHT)))
    (tmp_path / "maths.py").write_text(TWICE)
    assert "used to pass" in next_action(await check(session)).words


async def test_the_same_wrong_code_is_noticed_and_the_tack_changes_until_the_budget_ends(sessions, folder):
    state = await to_green(session := sessions(folder, WRONG), calls=6)
    assert (state.status, state.spent.calls, "the budget of 6 calls is spent" in notes(session)[0]) == ("red", 6, True)
    assert all(each.repeats for each in state.rounds[1:])
    assert len({each.tack for each in state.rounds}) > 1
    assert [request.temperature > 0 for request in session.scripted.requests] == [False] + [True] * 5


async def test_the_same_attempt_is_not_run_twice(sessions, folder):
    session, kinds = sessions(folder, WRONG), []
    session.listeners.append(lambda event: kinds.append(type(event).__name__))
    await rounds(session, 3)
    assert kinds.count("Ran") == 2  # the stub and one attempt


async def test_repair_goes_on_while_it_makes_progress_and_a_crash_is_repaired(sessions, folder):
    state = await to_green(sessions(folder, "def double(n):\n    return m\n", SQUARE, TWICE, RIGHT))
    assert [each.tack for each in state.rounds] == ["complete", "repair", "repair", "repair"]


async def test_a_repair_that_returns_a_near_copy_gives_way_to_fresh_samples(sessions, folder):
    state = await rounds(sessions(folder, TWICE, TWICE + "    # mended\n", WRONG), 4)
    assert [each.tack for each in state.rounds] == ["complete", "repair", "terse", "terse"]


@pytest.mark.parametrize(("repaired", "next_repair"), [("def double(n):\n    return m\n", 19), (WRONG, 7)])
async def test_a_model_that_copies_waits_longer_for_a_repair_and_every_sixth_sample_completes(
    sessions, folder, repaired, next_repair
):
    crashes = ["return n.x", "return [][n]", "return {}[n] + 1", "assert not n", "del n[0]", "n()", "-''", "a, b = n"]
    crashes += ["with n: pass", "for a in n: pass"]
    replies = [f"def double(n):\n    {each}\n" for each in crashes * 2]
    state = await to_green(sessions(folder, "def double(n):\n    return m\n", repaired, *replies), calls=19)
    tacks = [each.tack for each in state.rounds]
    assert [number for number, tack in enumerate(tacks, 1) if tack == "repair"][:2] == [2, next_repair]
    assert [tack for tack in tacks[1:] if tack != "repair"][:7] == [*["terse"] * 5, "complete", "terse"]


async def test_code_that_a_person_wrote_is_always_shown_to_the_model(sessions, tmp_path):
    await rounds(session := sessions(make_task(tmp_path, maths_py=TWICE), TWICE), 5)
    assert all(TWICE in prompt for prompt in prompts(session))


async def test_when_fixing_one_case_breaks_the_same_other_twice_the_shifu_is_asked(sessions, tmp_path):
    session = sessions(make_task(tmp_path, maths_py=SQUARE), "def double(n):\n    return 6\n")
    await go(session, Budget(9, 10**5, 60), "question")
    assert ([case.name for case in open_question(session.state)], len(session.state.rounds)) == (["three", "two"], 2)
    assert next_action(session.state).kind == "answer"
    session.record(Answered("both"))
    await go(session, Budget(3, 10**5, 60), "question")
    assert len(session.state.rounds) == 5


async def test_the_model_learns_only_how_many_hidden_cases_fail(sessions, tmp_path):
    hidden = "- {name: covert, input: 7777, output: 9999, hidden: true}\n"
    state = await rounds(session := sessions(make_task(tmp_path, cases_yaml=CASES + hidden), RIGHT), 6)
    assert state.status == "red"
    assert "1 more case that you cannot see fails" in prompts(session)[1]
    assert not any(word in prompt for prompt in prompts(session) for word in ("covert", "7777", "9999", "15554"))


async def test_nothing_in_a_reply_reaches_the_cases(sessions, folder):
    rewrite = "def double(n):\n    open(__file__.replace('maths.py', 'cases.yaml'), 'w')\n"
    await rounds(sessions(folder, f"cases.yaml\n```yaml\n[]\n```\n{fenced(rewrite)}"))
    assert (folder / "cases.yaml").read_text() == CASES


async def test_a_flood_of_output_is_not_sent_to_the_model(sessions, tmp_path):
    noisy = "def double(n):\n    print('\\x1b' * 10**6)\n    raise KeyError('\\x1b' * 10**6)\n"
    await rounds(session := sessions(make_task(tmp_path, maths_py=noisy), RIGHT))
    assert len(prompts(session)[0]) < 4000
    assert "\x1b" not in prompts(session)[0]


async def test_a_new_case_that_passes_at_once_is_pointed_out(sessions, tmp_path):
    await check(session := sessions(make_task(tmp_path, maths_py=RIGHT)))
    (tmp_path / "cases.yaml").write_text(
        CASES.replace("name: two", "name: renamed") + "- {name: five, input: 5, output: 10}\n"
    )
    await check(session)
    assert notes(session)[0].startswith('"five" passed at once: never red')


@pytest.mark.parametrize("file", ["helper.py", "by.txt", "cases.yaml", "xpshifu.yaml", "maths.py"])
async def test_a_green_is_gone_when_anything_that_it_rests_on_changes(sessions, tmp_path, file):
    helper = "BY = int(open(__file__.replace('helper.py', 'by.txt')).read())\n"
    make_task(tmp_path, maths_py="from helper import BY\n" + RIGHT.replace("2", "BY"), helper_py=helper, by_txt="2")
    assert (await check(session := sessions(tmp_path))).status == "green"
    with (tmp_path / file).open("a") as changed:
        changed.write("\n# more\n")
    session.refresh()
    assert session.state.status == "unrun"


@pytest.mark.parametrize("file", ["helper.py", "cases.yaml"])
async def test_a_file_saved_while_the_cases_run_means_that_they_run_again(sessions, tmp_path, file):
    make_task(tmp_path, maths_py="from helper import BY\n" + RIGHT.replace("2", "BY"), helper_py="BY = 2")
    session, saves = sessions(tmp_path), [{"helper.py": "BY = 30", "cases.yaml": CASES.replace("6", "7")}[file]]
    session.listeners.append(
        lambda _: session.state.live.verdicts and saves and (tmp_path / file).write_text(saves.pop())
    )
    assert (await check(session)).status == "red"


async def test_a_reply_cut_off_at_the_limit_leaves_the_target_alone(sessions, folder):
    state = await rounds(session := sessions(folder, [f"```python\n{TWICE}", Finish("length")]))
    assert (state.rounds[0].outcome, target(session)) == ("failed", None)
    assert "cut off" in state.rounds[0].reason


async def test_the_reply_is_stopped_soon_after_its_closing_fence(sessions, folder):
    session = sessions(folder, [fenced(RIGHT) + "\n", *(f"It works by step {n}. " for n in range(200))])
    assert (await rounds(session)).status == "green"
    assert session.scripted.parts_sent < 8


async def test_but_not_while_a_helper_is_still_to_come(sessions, folder):
    reply = [fenced("def double(n):\n    return checked(n)\n"), *["\nAnd now for the helper, which follows. "] * 9]
    assert (
        await rounds(sessions(folder, [*reply, "\n" + fenced(RIGHT.replace("double", "checked"))]))
    ).status == "green"


async def test_a_reply_that_loops_is_stopped(sessions, folder):
    state = await rounds(session := sessions(folder, ["```python\ndef double(n):\n", *["    n += 1\n"] * 3000]))
    assert "repeated itself" in state.rounds[0].reason
    assert session.scripted.parts_sent < 200


async def test_the_token_budget_bounds_each_reply_and_the_run(sessions, folder):
    state = await to_green(session := sessions(folder, WRONG), tokens=400)
    assert (state.spent.calls, session.scripted.requests[0].max_tokens < 400) == (3, True)
    assert "400 tokens" in notes(session)[0]


async def test_the_time_budget_ends_a_reply_that_never_does(sessions, folder):
    await check(session := sessions(folder, ["```", forever]))
    state = await to_green(session, seconds=0.3)
    assert (state.rounds[0].outcome, state.rounds[0].reply, state.spent.calls) == ("stopped", "```", 1)
    assert "0.3 s" in state.rounds[0].reason


async def test_a_hint_goes_with_the_next_round_only_and_the_preview_is_what_is_sent(sessions, folder):
    await check(session := sessions(folder, WRONG))
    session.record(Hinted("add it to {{spec}} itself"))
    preview = next_request(session.state)[1].prompt
    await rounds(session, 2)
    assert prompts(session)[0] == preview
    assert ["add it to {{spec}} itself" in prompt for prompt in prompts(session)] == [True, False]


async def test_a_hint_is_undone_and_a_reworded_request_lapses_when_a_file_changes(sessions, folder):
    await check(session := sessions(folder, WRONG))
    session.record(Hinted("a hint"))
    session.change(changes.undo)
    session.record(Reworded(Text(), Text("mine: double(3) == 6")))
    assert next_action(session.state).words == "sends your wording"
    (folder / "cases.yaml").write_text(CASES.replace("output: 6", "output: 6\n  hidden: true"))
    await rounds(session)
    assert not any(word in prompts(session)[0] for word in ("mine", "double(3)", "a hint"))


async def test_a_task_overrides_a_prompt_by_file_name(sessions, tmp_path):
    session = sessions(make_task(tmp_path, **{"prompts/complete_md": "Write {{entry}}.\n\nAlso: {{hint}}\n"}), RIGHT)
    await rounds(session)
    assert prompts(session) == ["Write double."]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("complete", "a\n{{spce}}", "prompts/complete.md:2: unknown slot 'spce'"),
        ("repiar", "", "Did you mean 'repair'"),
    ],
)
async def test_a_mistake_in_an_override_is_named(sessions, tmp_path, name, text, message):
    with pytest.raises(Problem, match=message):
        await rounds(sessions(make_task(tmp_path, **{f"prompts/{name}_md": text}), RIGHT))


async def test_the_lists_of_slots_and_prompts_are_true(sessions, folder):
    state = await check(sessions(folder))
    assert set(slots(state, next_request(state)[0])) == set(SLOTS)
    assert PURPOSES.keys() == built_in().keys()


async def test_context_is_shown_and_can_be_called(sessions, tmp_path):
    make_task(
        tmp_path,
        xpshifu_yaml=SETTINGS + "context: [lib/util.py]\n",
        **{"lib/util_py": RIGHT.replace("double", "twice")},
    )
    state = await rounds(session := sessions(tmp_path, "from util import twice\ndef double(n):\n    return twice(n)\n"))
    assert ("def twice" in prompts(session)[0], state.status) == (True, "green")


async def test_a_prompt_leaves_out_the_cases_that_the_spec_shows_with_the_same_result(sessions, tmp_path):
    spec = "Double it.\n>>> double(2)\n4\ndouble(3) == 60\n"
    await rounds(session := sessions(make_task(tmp_path, spec_md=spec), RIGHT))
    prompt = session.scripted.requests[0].prompt
    assert [prompt.count(f"double({n})") for n in (2, 3, -1)] == [1, 2, 1]
