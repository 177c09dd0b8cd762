"""Drafting, probing and refactoring, and answering the questions that they raise."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.session import answers
from xpshifu.steps.questions import Dismissed, Question, open_questions
from xpshifu.task import case_edits, case_file
from xpshifu.task.case import Case
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.editor import Subject
from xpshifu.tui.dialogs.form import Field, Form
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.dialogs.review import EDIT, ERROR, REJECT, Review
from xpshifu.tui.flows.saving import edit_text, make_change


async def draft(app: Shifu, *, ask: bool = True) -> None:
    from xpshifu.steps.draft import step
    from xpshifu.steps.draft.plan import PLAN_FILE, read_plan

    await app.require_idle()
    state = app.workbench.state
    state.task.require_entry()
    source = "the spec" if state.snapshot.is_stub or state.task.calls else "the code"
    plans = {
        path.resolve() for folder in (app.workbench.live.folder.path, Path()) if (path := folder / PLAN_FILE).is_file()
    }
    ways: list[Item[Any]] = [
        Item("more", f"From {source}", "cases that are not there yet"),
        Item("feature", "For a new feature", "from one sentence, which then joins the spec"),
        *(Item(path, f"Review {PLAN_FILE}", f"in {path.parent.name}") for path in sorted(plans)),
    ]
    way = await app.ask(Picker("Draft cases", ways)) if ask else "more"
    if isinstance(way, Path):
        try:
            plan = read_plan(text.read(way) or "")
        except Problem as problem:
            raise Problem(problem.message.replace("the reply", "the file"), PLAN_FILE) from problem
        app.workbench.start_step(lambda desk, purse: step.propose(desk, plan), needs_model=False)
    elif way == "more":
        app.workbench.start_step(step.draft)
    elif way and (feature := await app.ask(Form("A new feature", [Field("In one sentence")], str))):
        app.workbench.start_step(partial(step.draft, feature=feature))


async def probe(app: Shifu) -> None:
    from xpshifu.steps.probe import step

    await _require_green(app, "probed")
    app.workbench.state.task.require_entry()
    app.workbench.start_step(step.probe, needs_model=False)


async def refactor(app: Shifu) -> None:
    from xpshifu.steps import refactor as step

    await _require_green(app, "refactored")
    aim = await app.ask(Form("Refactor", [Field("An aim, if you have one", placeholder="such as: no nested ifs")], str))
    if aim is not None:
        app.workbench.start_step(partial(step.refactor, aim=aim))


async def review(app: Shifu) -> None:
    if not open_questions(app.workbench.live.state):
        raise Problem("there are no open questions")
    # Listed once, so that answering one does not hide the rest while the cases rerun.
    waiting = open_questions(app.workbench.state)
    while waiting and (key := await app.ask(Review(waiting[0], len(waiting), app.workbench.state.task.spelled))):
        question = waiting[0]
        if key == REJECT:
            app.workbench.live.record(Dismissed(question.call))
        elif not await _accept(app, question, key):
            continue
        del waiting[0]


async def overrule(app: Shifu, grounds: str) -> bool | None:
    """True if the Shifu says that the table is honest, which then holds for the task."""
    choices = [
        Item(False, "It is cheating: ask for general code"),
        Item(True, "The table is honest", "allow it for this task"),
    ]
    honest = await app.ask(Picker("Suspect", choices, f"The code seems to look up the answers: {grounds}."))
    if honest:
        await make_change(app, "allowing it", lambda state, _: answers.allow_lookup(state))
    return honest


async def _accept(app: Shifu, question: Question, key: str) -> bool:
    session, task = app.workbench.live, app.workbench.state.task
    if key != EDIT:
        result = question.options[int(key) - 1].result if key != ERROR else None
        field = Field(
            "Which error?",
            "Error" if task.is_script else "ValueError",
            check=lambda name: question.case(task, f"raises {name}"),
        )
        result = result or await app.ask(Form(question.call[:60], [field], lambda name: f"raises {name}"))
        try:
            if result:
                session.change(lambda state: answers.accept(state, [question.case(task, result)], question.feature))
        except Problem as problem:
            app.say(str(problem), "bad")
            return False
        return bool(result)
    guess = question.case(task, question.options[0].result if question.options else "None")
    line = task.spelled(f"{question.call} -> {guess.expectation() * bool(question.options)}")

    def cases(typed: str) -> list[Case]:
        typed_cases = case_edits.typed_cases(typed, task)
        if not typed_cases:
            raise Problem("type a case")
        return [replace(case, name=case.name or question.name) for case in typed_cases]

    def check(typed: str) -> str:
        answers.accept(session.state, cases(typed))  # only to see that it could be
        return f"expects {cases(typed)[0].expectation(50)}"

    async def save(_: None, typed: str) -> bool:
        session.change(lambda state: answers.accept(state, cases(typed), question.feature))
        session.record(Dismissed(question.call))  # the call itself may have been edited
        return True

    subject = Subject(
        "What is right?", line if len(line) < 300 else case_file.written(guess), "case.txt", check, brief=True
    )
    return await edit_text(app, question.call, None, lambda _: subject, save) == "ctrl+s"


async def _require_green(app: Shifu, done: str) -> None:
    await app.require_idle()
    app.workbench.live.refresh()
    app.stage.look_at(None)
    if app.workbench.state.status != "green":
        raise Problem(f"only green code can be {done}")
