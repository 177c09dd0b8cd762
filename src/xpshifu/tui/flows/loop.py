"""Stepping, going, stopping and keeping."""

from collections.abc import Awaitable, Callable

from xpshifu.files.problem import Problem
from xpshifu.session import changes
from xpshifu.session.loop import Until
from xpshifu.session.next_action import next_action
from xpshifu.steps.solve.guidance import Answered, open_question, question_text
from xpshifu.task.task import SPEC
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.flows import deciding, editing, panes, rounds, sessions, sharing, start, teams
from xpshifu.tui.flows.saving import make_change


async def step(app: Shifu) -> None:
    if app.workbench.session is None:
        await start.tasks(app)
    elif app.stage.viewing is not None:
        await rounds.back(app)
    else:
        await _advance(app, "round")


async def go(app: Shifu) -> None:
    await _advance(app, "question")


async def run(app: Shifu) -> None:
    await app.require_idle()
    app.workbench.live.refresh()
    app.workbench.state.task.require_sound()
    if not app.workbench.state.task.cases:
        raise Problem(f"there are no cases to run; {app.keymap.key('add')} adds one")
    app.stage.look_at(None)
    app.workbench.start("run")


async def stop(app: Shifu) -> None:
    if app.workbench.busy:
        await app.workbench.stop(by_key=True)
    elif not panes.back_out(app):
        app.stage.look_at(None)


async def keep(app: Shifu) -> None:
    if app.stage.viewing not in (None, app.workbench.state.head):
        raise Problem(f"go back to this round first, with {app.keymap.key('back')}, and then keep its attempt")
    await app.workbench.stop()
    state = app.workbench.state
    run = state.runs.get(state.candidate[1] if state.candidate else state.code)
    if run and run.suspect and not (await deciding.overrule(app, run.suspect) and state.candidate):
        return
    await make_change(app, "keeping the candidate", lambda state, force: changes.keep(state, force=force))


async def _advance(app: Shifu, until: Until) -> None:
    await app.require_idle()
    app.workbench.live.refresh()
    teams.reread(app)
    app.stage.look_at(None)
    match next_action(app.workbench.state).kind:
        case "mend":
            await editing.mend(app)
        case "spec" if until == "round" or not app.workbench.state.task.cases:
            await editing.edit_file(app, SPEC)
        case "review" if until == "round" or not app.workbench.state.task.cases:
            await deciding.review(app)
        case "draft":
            await deciding.draft(app, ask=False)
        case "probe" if until == "round":
            await deciding.probe(app)
        case "overrule":
            if (
                await deciding.overrule(app, app.workbench.state.run.suspect if app.workbench.state.run else "")
                is False
            ):
                app.workbench.start(until)
        case "turn" | "file":
            app.workbench.start(until)
        case "run" if until == "round":
            app.workbench.start("run")
        case "answer":
            if await _answer(app):
                app.workbench.start(until)
        case "offer" if until == "round":
            await _offer(app)
        case _ if app.workbench.state.status == "green":
            app.say("it is green already", "good")
        case _:
            app.workbench.start(until)


async def _answer(app: Shifu) -> bool:
    """True if the Shifu stands by both cases."""
    state = app.workbench.state
    question = open_question(state)
    assert question
    entry = state.task.settings.name
    choices = [Item(-1, "Both are right: keep trying")]
    choices += [Item(i, f"This one is wrong: {case.title(entry, 40)}", "edit it") for i, case in enumerate(question)]
    stated = "\n".join(f"  {case.call(entry, 40)} → {case.expectation(24)}" for case in question)
    cause = question_text(state, question)
    choice = await app.ask(Picker("Which is right?", choices, f"{cause[0].upper()}{cause[1:]}.\n\n{stated}"))
    if choice == -1:
        app.workbench.live.record(Answered(f"{cause}. You stand by both"))
    elif choice is not None:
        await editing.edit_case(app, question[choice])
    return choice == -1


async def _offer(app: Shifu) -> None:
    choices: list[Item[Callable[[Shifu], Awaitable[None]]]] = [
        Item(editing.add, "Add the next case", "one that the code may get wrong"),
        Item(deciding.draft, "Draft more cases", "from the spec, or for a new feature"),
        Item(deciding.refactor, "Refactor", "kept only if nothing changes but the text"),
        Item(deciding.probe, "Probe again"),
        Item(sharing.export, "Export the cases", "as a plain test file"),
        Item(sessions.report, "Write a report", "of this session"),
        Item(start.tasks, "Open another task"),
    ]
    text = f"Every case passes, and the code is in {app.workbench.state.task.settings.target}."
    if flow := await app.ask(Picker("Green", choices, text)):
        await flow(app)
