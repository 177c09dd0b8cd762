"""Drafting in a session: the proposals become questions, with what any existing code really does beside them."""

import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from xpshifu.files.problem import Problem, count
from xpshifu.languages import language_of
from xpshifu.runners.answer import Answer
from xpshifu.state.session_events import Noted
from xpshifu.state.state import State
from xpshifu.steps.consult import Consultant, Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.draft.drafter import Drafter
from xpshifu.steps.draft.plan import FEWEST, Plan, questions_of
from xpshifu.steps.probe.opinions import Opinions
from xpshifu.steps.questions import Option, Question, Questions, QuestionsRaised, open_questions
from xpshifu.task.case_lines import doctests, parse_lines
from xpshifu.task.task import Task
from xpshifu.task.traits import most_novel
from xpshifu.task.variation import varied


async def draft(desk: Desk, purse: Purse, feature: str = "") -> Step:
    task = desk.state.task
    task.require_entry()
    examples = [] if feature else documented(desk.state)
    yield _joined(desk.state, examples)  # these stand even if the model fails
    language = language_of(task)
    if language.kind(task) == "function" and re.search(r"^[^(]*\(\s*\)", language.signature(task)):
        only = Question(f"{task.settings.name}()", (), "It takes no arguments, so this is its only call.")
        yield propose(desk, Plan(cases=[]), feature, examples or [replace(only, feature=feature)])
        return
    drafter, consultant = Drafter(task, feature), Consultant(await desk.model(), desk.config, purse)
    yield drafter.draft(consultant)
    known = {case.call(task.settings.name) for case in task.calls}
    lacking = FEWEST - sum(task.spelled(each.call) not in known for each in questions_of(drafter.plan, task))
    if task.calls and not feature and lacking > 0:  # asked for bare inputs, a small model does think of new ones
        opinions = Opinions(desk, consultant)
        yield opinions.think_of_inputs()
        calls = most_novel([*opinions.inputs, *varied(task.calls, 40 * (len(opinions.inputs) < lacking))], task.calls)
        examples += [
            Question(each.call(task.settings.name), (), "No case is like this one.") for each in calls[:lacking]
        ]
    yield propose(desk, drafter.plan, feature, examples)


async def propose(desk: Desk, plan: Plan, feature: str = "", examples: Sequence[Question] = ()) -> Step:
    state = desk.state
    state.task.require_entry()
    questions = [
        *examples,
        *(each for each in questions_of(plan, state.task, feature) if all(each.call != e.call for e in examples)),
    ]
    if questions and not feature and not state.snapshot.is_stub:
        calls = [each.case(state.task, "None") for each in questions]
        first, second = [await desk.observe(state.code, calls, trace=True) for _ in range(2)]
        for index, (question, answer, again) in enumerate(zip(questions, first, second, strict=True)):
            questions[index] = _beside_the_code(question, state.task, answer, again)
    yield _joined(desk.state, questions)
    waiting = len(_waiting(desk.state))
    yield Noted(
        f"{count(waiting, 'case')} to review" if waiting else "no usable new case came of it",
        "plain" if waiting else "warning",
    )


def _waiting(state: State) -> list[Question]:
    return [each for each in open_questions(state) if each in state.part(Questions).drafted]


def _joined(state: State, questions: Sequence[Question]) -> QuestionsRaised:
    """Drafts that have not been reviewed stay."""
    return QuestionsRaised("draft", tuple({each.call: each for each in (*_waiting(state), *questions)}.values()))


def documented(state: State) -> list[Question]:
    """The examples in the entry's docstring and in the spec."""
    task, found = state.task, dict[str, Question]()
    entry = task.settings.name
    for source, whose in ((language_of(task).description(state.code, entry), "the docstring"), (task.spec, "the spec")):
        for example in doctests(source, entry):
            with suppress(Problem):
                for case in parse_lines(example, entry)[:1]:
                    found.setdefault(case.call(entry), Question(case.call(entry), (Option(case.expectation(), whose),)))
    return list(found.values())


def _beside_the_code(question: Question, task: Task, answer: Answer, again: Answer) -> Question:
    def remarking(remark: str, options: tuple[Option, ...] = question.options) -> Question:
        return replace(question, remark=remark, options=options)

    if answer.trouble:
        return remarking(f"The code {answer.trouble} on this input.")
    if not answer.agrees(again):
        return remarking(
            f"Two runs of the code differ here ({answer}, then {again}), so no case can expect one result.", ()
        )
    if not answer.is_plain:
        return remarking(f"The code gives {answer}, which is not plain data.")
    if not question.options:
        return remarking("", (Option(str(answer), "the code"),))
    (said,) = question.options
    expected = question.case(task, said.result)
    if answer.agrees(Answer(expected.output, expected.raises.type if expected.raises else "")):
        return remarking("", (Option(said.result, f"the code and {said.whose}"),))
    return remarking(
        f"The code and {said.whose} disagree, which may be a bug.", (Option(str(answer), "the code"), said)
    )
