"""Undo, redo, and moving among the rounds."""

from xpshifu.files.problem import Problem
from xpshifu.session import changes
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.tree import Tree
from xpshifu.tui.flows.saving import make_change


async def undo(app: Shifu, *, redo: bool = False) -> None:
    await app.workbench.stop()
    await make_change(app, "redo" if redo else "undo", lambda state, force: changes.undo(state, redo=redo, force=force))


async def redo(app: Shifu) -> None:
    await undo(app, redo=True)


def earlier(app: Shifu) -> None:
    state = app.workbench.state
    here = state.head if app.stage.viewing is None else app.stage.viewing
    if not here:
        raise Problem("this is the start" if state.rounds else "there are no rounds yet")
    app.stage.look_at(state.round(here).parent)


def later(app: Shifu) -> None:
    view = app.stage.view
    here = view.state.head if view.viewing is None else view.viewing
    following = next((each.number for each in view.branch if each.parent == here), None)
    if not view.state.rounds:
        raise Problem("there are no rounds yet")
    app.stage.look_at(here if following is None and view.viewing is None else following)


async def back(app: Shifu, *, everything: bool = False) -> None:
    number = app.stage.viewing
    if number is None and everything:
        raise Problem(f"view a round first, with {app.keymap.key('earlier')} or {app.keymap.key('tree')}")
    if number is None or (number == app.workbench.state.head and not everything):
        app.stage.look_at(None)
        return
    await app.workbench.stop()
    await make_change(
        app, "going back", lambda state, force: changes.roll_back(state, number, everything=everything, force=force)
    )


async def restore(app: Shifu) -> None:
    await back(app, everything=True)


async def tree(app: Shifu) -> None:
    player, view = app.workbench.player, app.stage.view
    state = player.final if player else view.state
    if not state.rounds:
        raise Problem("there are no rounds yet")
    app.workbench.pause()
    at = view.state.head if view.viewing is None else view.viewing
    chosen = await app.ask(Tree(state, at, view.language, live=not player))
    if chosen and player:
        player.seek_round(chosen.number)
    elif chosen:
        app.stage.look_at(chosen.number)
        await back(app, everything=chosen.everything)
