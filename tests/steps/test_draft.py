import json
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import CASES, PLAN, RIGHT, TWICE, chunk, command, fails, make_task, plan, planned, says, step, task_of
from xpshifu.cli import main
from xpshifu.files.problem import Problem
from xpshifu.models.endpoint import Endpoint
from xpshifu.session import answers, changes
from xpshifu.steps.draft.drafter import Drafter
from xpshifu.steps.draft.plan import Plan, faults, questions_of, read_plan, shape_for
from xpshifu.steps.draft.step import draft
from xpshifu.steps.questions import open_questions


@pytest.fixture
def empty(tmp_path):
    return make_task(tmp_path / "task", cases_yaml="# none\n")


async def test_a_draft_only_proposes_and_an_accepted_case_is_saved_as_data(sessions, empty):
    session = sessions(empty, plan())
    first, *rest = open_questions(await step(session, draft))
    assert (len(rest), (empty / "cases.yaml").read_text()) == (2, "# none\n")
    session.change(lambda state: answers.accept(state, [first.case(state.task, first.options[0].result)]))
    assert (
        empty / "cases.yaml"
    ).read_text() == "# none\n- name: usual\n  input: [21]\n  output: 42\n  why: about usual\n"
    assert open_questions(session.state) == rest
    session.change(changes.undo)
    assert open_questions(session.state) == [first, *rest]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I cannot help with that.", "holds no JSON: I cannot help"),
        (plan()[:-20], "cut off"),
        (plan(PLAN[:2]), "must be 3 to 6"),
        (plan([*PLAN, PLAN[0] | {"input": "double(7)"}]), "a name of its own"),
        (plan([*PLAN[:2], PLAN[2] | {"kind": "normal"}]), "no case is of kind invalid"),
        (plan([*PLAN, planned("more", "normal", "double(7)", "14", weight=1)]), "weight: extra inputs"),
        (plan([*PLAN, planned("two", "normal", "double(1, 2)", "2")]), "double takes 1 argument"),
        (plan([*PLAN, planned("code", "normal", "double(__import__('os'))", "2")]), "only plain values"),
    ],
)
async def test_a_refusal_or_a_failed_check_is_asked_again_with_the_cause(sessions, empty, reply, cause):
    state = await step(session := sessions(empty, reply, f"<think>{{}}</think>```json\n{plan()}\n```"), draft)
    assert cause in session.scripted.requests[1].prompt
    assert (len(open_questions(state)), state.spent.calls) == (3, 2)


async def test_asking_again_is_bounded_and_what_is_usable_is_still_offered(sessions, empty):
    state = await step(sessions(empty, plan(PLAN[:2])), draft)
    assert (state.spent.calls, len(open_questions(state))) == (3, 2)


async def test_drafting_again_keeps_the_drafts_that_are_waiting(sessions, empty):
    await step(session := sessions(empty, plan(), "No."), draft)
    assert len(open_questions(await step(session, draft))) == 3


async def test_a_feature_is_drafted_in_the_shape_of_the_cases_and_joins_the_spec_when_accepted(sessions, tmp_path):
    make_task(tmp_path, cases_yaml=CASES + "- {input: 777, output: 1554, hidden: true}\n")
    cases = [planned(f"big {n}", "normal", f"double({n})", "100") for n in (2, 60, 70, 80)]
    session = sessions(tmp_path, plan(cases), plan(cases[1:]))
    first, *_ = open_questions(await step(session, partial(draft, feature="Cap it at 100.")))
    asked, again = (request.prompt for request in session.scripted.requests)
    assert ('"double(2)", "expected": "4"' in asked, "777" in asked, "double(2) is there already" in again) == (
        True,
        False,
        True,
    )
    session.change(lambda state: answers.accept(state, [first.case(state.task, "100")], first.feature))
    assert (tmp_path / "spec.md").read_text().endswith("negative.\n\nCap it at 100.\n")


async def test_existing_code_fills_in_the_outputs_and_disagreement_and_chance_are_flagged(sessions, tmp_path):
    code = 'import os\ndef double(n):\n    """Twice.\n\n    >>> double(4)\n    8\n    """\n'
    code += "    return n * 2 if n else os.urandom(8)\n"
    state = await step(sessions(make_task(tmp_path, cases_yaml="", maths_py=code), plan()), draft)
    documented, usual, zero, below = open_questions(state)
    assert [tuple(map(str, (each.result, each.whose))) for each in documented.options] == [
        ("8", "the code and the docstring")
    ]
    assert [each.result for each in usual.options] == ["42"]
    assert (zero.options, "Two runs of the code differ" in zero.remark) == ((), True)
    assert ([each.result for each in below.options], "may be a bug" in below.remark) == (
        ["-10", "raises ValueError"],
        True,
    )


def test_a_long_source_is_cut_down_to_the_function_and_what_it_uses():
    others = "".join(f"def other{n}():\n    return {n}\n" for n in range(2000))
    prompt = Drafter(task_of("", maths_py=f"BY = 2\n{others}def double(n):\n    return n * BY + other7()\n")).prompt()
    assert ("BY = 2" in prompt, "def other7()" in prompt, len(prompt) < 1000) == (True, True, True)


@given(st.lists(st.builds(planned, st.text(), st.just("normal"), st.text("double(1)'\n,-> "), st.text()), max_size=3))
def test_any_plan_gives_faults_and_questions_and_no_error(cases):
    found = read_plan(plan(cases))
    assert list(faults(found, task_of("")))
    assert all(question.case(task_of(""), "None") for question in questions_of(found, task_of("")))


def responds(text):
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return (
        200,
        {"id": "r", "output": [message | {"content": content}], "usage": {"input_tokens": 9, "output_tokens": 7}},
        {},
    )


async def test_the_responses_api_is_used_where_the_endpoint_has_it(sessions, empty, server):
    server.answers = [responds(plan())]
    state = await step(sessions(empty, model=Endpoint("m", server.url, None)), draft)
    assert (server.paths, len(open_questions(state)), state.spent.tokens) == (["/v1/responses"], 3, 16)
    assert server.requests[0]["text"]["format"]["strict"]


@pytest.mark.parametrize(
    ("on_responses", "refused", "ways"),
    [
        (fails(404, "no such route"), (), ["json_schema"]),
        (responds("Sure, here you go"), (), ["json_schema"]),
        (fails(404, "no"), ("json_schema",), ["json_schema", "json_object"]),
        (fails(404, "no"), ("json_schema", "json_object"), ["json_schema", "json_object", None]),
    ],
    ids=["no /responses", "a schema accepted and ignored", "no json_schema", "neither"],
)
async def test_structured_output_steps_down_and_remembers(sessions, empty, server, on_responses, refused, ways):
    def way(request):
        return request.get("response_format", {}).get("type")

    def chat(request):
        return fails(400, "This response_format type is unavailable") if way(request) in refused else says(plan())

    server.answers = [on_responses, chat]
    session = sessions(empty, model=Endpoint("m", server.url, None))
    for _ in range(2):
        assert len(open_questions(await step(session, draft))) == 3
    assert [way(request) for request in server.requests[1:]] == [*ways, ways[-1]]
    assert server.paths.count("/v1/responses") == 1


def test_the_command_writes_a_plan_and_runs_and_changes_nothing(server, tmp_path):
    (tmp_path / "maths.py").write_text(source := f"open('ran', 'w')\n{RIGHT}")
    server.answers = [responds(plan())]
    done = command("draft", "maths.py:double", "--model", "m", "--base-url", server.url, cwd=tmp_path)
    assert (done.returncode, json.loads((tmp_path / "test-plan.json").read_text())) == (0, {"cases": PLAN})
    assert (sorted(each.name for each in tmp_path.iterdir()), (tmp_path / "maths.py").read_text()) == (
        ["maths.py", "test-plan.json"],
        source,
    )


def test_the_command_exits_3_without_a_plan_and_never_overwrites_another_file(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "maths.py").write_text(TWICE)
    server.answers = [fails(404, "no"), [chunk("No.", "stop")]]
    using = ["--model", "m", "--base-url", server.url]
    assert main(["draft", "maths.py:double", *using]) == 3
    assert main(["draft", "maths.py:double", "-o", "maths.py", *using]) == 2
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("maths.py", TWICE)]


def test_the_self_test_works_offline_and_says_what_it_does_not_prove(capsys):
    assert main(["draft", "--self-test"]) == 0
    assert "does not prove" in capsys.readouterr().out


def test_text_may_be_expected_without_its_quotes():
    task = task_of("", 'target: a.py\nentry: "f(x) -> str"\n')
    said = {"a-b": '"a-b"', "terror": '"terror"', "Error 404": '"Error 404"', "": '""', "KeyError": "raises KeyError"}
    found = questions_of(Plan(cases=[planned("a", "normal", f"f({n})", text) for n, text in enumerate(said)]), task)
    assert [question.options[0].result for question in found] == list(said.values())
    with pytest.raises(Problem):
        read_plan("[1]")


def test_labels_copied_from_the_example_in_a_tasks_own_prompt_are_dropped():
    task = task_of(**{"prompts/draft_md": json.dumps(PLAN[1])})
    assert [each.why for each in questions_of(Plan(cases=PLAN[:2]), task)] == ["about usual", ""]


COPIES = plan([planned(str(n), "normal", f"double({n})", "0") for n in (2, 3, -1)])


@pytest.mark.parametrize("inputs", ["1. `double(10)`\ndouble(2)\ndouble(0) == 7\ndouble(1, 2)\ndouble(-50)", "No."])
async def test_a_draft_that_only_repeats_the_cases_gives_way_to_bare_inputs(sessions, tmp_path, inputs):
    session = sessions(make_task(tmp_path, maths_py=TWICE), COPIES, inputs)
    questions = open_questions(state := await step(session, draft))
    calls = {each.call for each in questions}
    assert (state.spent.calls, len(calls), (tmp_path / "cases.yaml").read_text()) == (2, 3, CASES)
    assert calls.isdisjoint({"double(2)", "double(3)", "double(-1)"})
    assert inputs == "No." or calls == {"double(10)", "double(0)", "double(-50)"}
    assert {option.whose for each in questions for option in each.options} == {"the code"}


async def test_bare_inputs_need_no_call_that_the_budget_lacks(sessions, folder):
    state = await step(sessions(folder, COPIES), draft, calls=1)
    assert (state.spent.calls, len(open_questions(state))) == (1, 3)


def test_a_guess_at_a_hidden_input_is_not_confirmed():
    task = task_of("- {input: 21, output: 42, hidden: true}")
    assert not list(faults(read_plan(plan()), task))


async def test_a_function_with_no_parameters_has_its_one_call_asked_about(sessions, tmp_path):
    folder = make_task(
        tmp_path, xpshifu_yaml="target: maths.py\nentry: pi\n", cases_yaml="", maths_py="def pi(): return 3\n"
    )
    session = sessions(folder)
    (question,) = open_questions(await step(session, draft))
    assert (question.call, question.options[0].result, session.scripted.requests) == ("pi()", "3", [])


@given(st.data())
def test_whatever_fits_a_pattern_is_a_whole_json_string(data):
    for field in shape_for("f", 3, 6).model_json_schema()["$defs"]["Case"]["properties"].values():
        written = data.draw(st.from_regex(field.get("pattern", "a").replace("400", "8"), fullmatch=True))
        assert isinstance(json.loads(f'"{written}"'), str)
