"""Choosing a team, and supervising it."""

from xpshifu.files.problem import Problem
from xpshifu.journal.texts import Text
from xpshifu.steps.team.board import Amended, TeamChosen, Turn, team_of
from xpshifu.steps.team.order import present_job, readable
from xpshifu.steps.team.team_file import load_team, team_files
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.editor import Subject
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.flows.saving import edit_text


async def team(app: Shifu) -> None:
    session = app.workbench.live
    folder, present = session.folder.path, team_of(session.state)

    def about(name: str) -> str:
        try:
            found = load_team(name, folder)
        except Problem:
            return "its file has a mistake"
        return found.about or found.lineup

    items = [Item("", "no team", "the model works alone, which costs least")]
    items += [Item(name, name, about(name)) for name in team_files(folder)]
    at = next((place for place, item in enumerate(items) if present and item.value == present.name), 0)
    text = "Your own team is a team.yaml in the task's folder."
    if (name := await app.ask(Picker("Who does the work?", items, text, at=at))) is not None:
        chosen = load_team(name, folder) if name else None
        if chosen != present:
            await app.workbench.stop()
            session.record(TeamChosen(chosen))
        app.stage.look_at(None)


def reread(app: Shifu) -> None:
    """Take in any change to the team's file."""
    session = app.workbench.live
    present, folder = team_of(session.state), session.folder.path
    if present and present.name in team_files(folder) and (now := load_team(present.name, folder)) != present:
        session.record(TeamChosen(now))


async def amend(app: Shifu, *, outside: bool = False) -> None:
    await app.require_idle()
    session = app.workbench.live
    app.stage.look_at(None)
    if team_of(session.state) is None:
        raise Problem(f"there is no team; {app.keymap.key('team')} chooses one")
    written = readable(present_job(session.state))[::-1]
    if not written:
        raise Problem("the blackboard has no plan or report for the next role to read")
    items = [Item(each, f"the {each.role.name}'s {each.role.writes}", each.text[:200]) for each in written]
    picker = Picker("Edit on the blackboard", items)
    turn = await app.ask(picker) if len(items) > 1 else written[0]
    if turn is None:
        return

    def subject(base: Turn) -> Subject:
        title, tests = f"Edit the {base.role.name}'s {base.role.writes}", base.role.tests
        advice = "What must the coder change? Left empty, the report finds nothing." if tests else "No plan."
        return Subject(title, base.text, f"{base.role.writes}.md", placeholder=advice)

    async def save(base: Turn, typed: str) -> bool:
        if base not in readable(present_job(session.state)):
            raise Problem("the blackboard has changed meanwhile")
        if typed.strip() != subject(base).text or (base.role.tests and not typed.strip() and not base.clean):
            session.record(Amended(base.role.name, Text(typed.strip())))
        return True

    await edit_text(app, f"turn {id(turn)}", turn, subject, save, outside=outside)
