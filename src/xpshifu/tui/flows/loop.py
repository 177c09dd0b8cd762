"""Stepping, going, stopping and keeping."""

from xpshifu.files.problem import Problem
from xpshifu.session import changes
from xpshifu.session.loop import Until
from xpshifu.session.next_action import next_action
from xpshifu.steps.solve.guidance import Answered, open_question, question_text
from xpshifu.task.task import SPEC
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.flows import editing, panes, rounds, sessions, start
from xpshifu.tui.flows.saving import make_change


async def step(app: Shifu) -> None:
    if app.bench.session is None:
        await start.tasks(app)
    elif app.stage.viewing is not None:
        await rounds.back(app)
    else:
        await _advance(app, "round")


async def go(app: Shifu) -> None:
    await _advance(app, "question")


async def run(app: Shifu) -> None:
    await _idle(app)
    app.bench.live.refresh()
    app.bench.state.task.require_sound()
    if not app.bench.state.task.cases:
        raise Problem(f"there are no cases to run; {app.keymap.key('add')} adds one")
    app.stage.look_at(None)
    app.bench.start("run")


async def stop(app: Shifu) -> None:
    if app.bench.busy:
        await app.bench.stop(by_key=True)
    elif not panes.back_out(app):
        app.stage.look_at(None)


async def keep(app: Shifu) -> None:
    if app.stage.viewing not in (None, app.bench.state.head):
        raise Problem(f"go back to this round first, with {app.keymap.key('back')}, and then keep its attempt")
    await app.bench.stop()
    await make_change(app, "keeping the candidate", lambda state, force: changes.keep(state, force=force))


async def _idle(app: Shifu) -> None:
    """A run of the cases is over in a moment, so a key that came just too soon waits for it."""
    if not await app.bench.finishes_within(0.5):
        raise Problem(f"still working; {app.keymap.key('stop')} stops it")


async def _advance(app: Shifu, until: Until) -> None:
    await _idle(app)
    app.bench.live.refresh()
    app.stage.look_at(None)
    match next_action(app.bench.state).kind:
        case "mend":
            await editing.mend(app)
        case "spec" if until == "round" or not app.bench.state.task.cases:
            await editing.edit_file(app, SPEC)
        case "add":
            await editing.add(app)
        case "run" if until == "round":
            app.bench.start("run")
        case "answer":
            if await _answer(app):
                app.bench.start(until)
        case "offer" if until == "round":
            await _offer(app)
        case "offer":
            app.say("it is green already", "good")
        case _:
            app.bench.start(until)


async def _answer(app: Shifu) -> bool:
    """True if the Shifu stands by both cases."""
    state = app.bench.state
    question = open_question(state)
    assert question
    entry = state.task.settings.name
    choices = [Item(-1, "Both are right: keep trying")]
    choices += [Item(i, f"This one is wrong: {case.title(entry, 40)}", "edit it") for i, case in enumerate(question)]
    stated = "\n".join(f"  {case.call(entry, 40)} → {case.expectation(24)}" for case in question)
    cause = question_text(state, question)
    choice = await app.ask(Picker("Which is right?", choices, f"{cause[0].upper()}{cause[1:]}.\n\n{stated}"))
    if choice == -1:
        app.bench.live.record(Answered(f"{cause}. You stand by both"))
    elif choice is not None:
        await editing.edit_case(app, question[choice])
    return choice == -1


async def _offer(app: Shifu) -> None:
    choices = [
        Item(0, "Add the next case", "one that the code may get wrong"),
        Item(1, "Extend the spec", "and then add a case for it"),
        Item(2, "Write a report", "of this session"),
        Item(3, "Open another task"),
    ]
    text = f"Every case passes, and the code is in {app.bench.state.task.settings.target}."
    choice = await app.ask(Picker("Green", choices, text))
    if choice is not None:
        flows = (editing.add, lambda app: editing.edit_file(app, SPEC), sessions.report, start.tasks)
        await flows[choice](app)
