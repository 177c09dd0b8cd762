"""Moving between and within the panes."""

from xpshifu.files.problem import Problem, count
from xpshifu.files.safe import encodable
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.form import Field, Form
from xpshifu.tui.flows import editing, teams
from xpshifu.tui.panes.task_pane import TaskPane

_FAR = 10**9


def spec(app: Shifu) -> None:
    _focus(app, 0)


def cases(app: Shifu) -> None:
    _focus(app, 1)


def code(app: Shifu) -> None:
    _focus(app, 2)


def log(app: Shifu) -> None:
    _focus(app, 3)


def blackboard(app: Shifu) -> None:
    if app.stage.blackboard not in app.stage.panes:
        raise Problem("there is no team" + f"; {app.keymap.key('team')} chooses one" * (not app.workbench.player))
    _focus(app, 4)


async def edit(app: Shifu, *, outside: bool = False) -> None:
    await (teams.amend if app.stage.pane is app.stage.blackboard else editing.edit)(app, outside=outside)


async def editor(app: Shifu) -> None:
    await edit(app, outside=True)


def next_pane(app: Shifu) -> None:
    _focus(app, app.scene.panes.index(app.scene.pane) + 1)


def previous_pane(app: Shifu) -> None:
    _focus(app, app.scene.panes.index(app.scene.pane) - 1)


def down(app: Shifu) -> None:
    app.scene.pane.move(1)


def up(app: Shifu) -> None:
    app.scene.pane.move(-1)


def left(app: Shifu) -> None:
    app.scene.pane.shift(-8)


def right(app: Shifu) -> None:
    app.scene.pane.shift(8)


def page_down(app: Shifu) -> None:
    app.scene.pane.move(max(app.scene.pane.size.height - 1, 1))


def page_up(app: Shifu) -> None:
    app.scene.pane.move(-max(app.scene.pane.size.height - 1, 1))


def top(app: Shifu) -> None:
    app.scene.pane.move(-_FAR)


def bottom(app: Shifu) -> None:
    app.scene.pane.move(_FAR)


def diff(app: Shifu) -> None:
    app.stage.diff = not app.stage.diff
    if app.stage.diff and app.stage.view.shown.against is None:
        app.say("no round has changed this code, so there is no diff to show yet")


async def search(app: Shifu) -> None:
    pane = app.scene.pane
    needle = await app.ask(Form(f"Search the {pane.id}", [Field("", pane.needle)], str))
    if needle is not None and not pane.find(needle) and needle:
        app.say(f"no match for {needle}", "warning")


def next_match(app: Shifu, direction: int = 1) -> None:
    pane = app.scene.pane
    if not pane.find(pane.needle, direction):
        raise Problem(
            f"no match for {pane.needle}" if pane.needle else f"search first, with {app.keymap.key('search')}"
        )


def previous_match(app: Shifu) -> None:
    next_match(app, -1)


def zoom(app: Shifu) -> None:
    _zoom(app, None if app.scene.pane.has_class("zoomed") else app.scene.pane)


def copy(app: Shifu) -> None:
    text = encodable(app.scene.pane.copyable())
    app.copy_to_clipboard(text)
    app.say(f"sent {count(len(text.splitlines()), 'line')} to the terminal's clipboard")


def back_out(app: Shifu) -> bool:
    """Undo a search or else a zoom, and say whether there was one."""
    pane = app.scene.pane
    if pane.needle:
        pane.find("")
    elif pane.has_class("zoomed"):
        _zoom(app, None)
    else:
        return False
    return True


def _focus(app: Shifu, index: int) -> None:
    stage = app.scene
    pane = stage.panes[index % len(stage.panes)]
    if stage.pane.has_class("zoomed"):
        _zoom(app, pane)
    stage.set_focus(pane)


def _zoom(app: Shifu, chosen: TaskPane | None) -> None:
    stage = app.scene
    for widget in stage.query("TaskPane, #left, #right"):
        is_chosen = chosen is not None and widget in (chosen, chosen.parent)
        widget.set_class(is_chosen, "zoomed")
        widget.set_class(chosen is not None and not is_chosen, "beside-zoom")
    app.stage.spec.fit_height()
