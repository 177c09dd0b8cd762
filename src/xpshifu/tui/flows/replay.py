"""Steering a replay."""

from pathlib import Path

from xpshifu.session.replay import Player
from xpshifu.session.revival import revival
from xpshifu.state.wording import round_result
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.form import Field, Form
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.flows import panes, start


def play(app: Shifu) -> None:
    if app.workbench.busy:
        app.workbench.pause()
    else:
        app.workbench.play()


def forward(app: Shifu) -> None:
    _paused(app).step(1)


def backward(app: Shifu) -> None:
    _paused(app).step(-1)


def next_round(app: Shifu) -> None:
    _paused(app).skip_round(1)


def previous_round(app: Shifu) -> None:
    _paused(app).skip_round(-1)


def faster(app: Shifu) -> None:
    _player(app).change_speed(1)


def slower(app: Shifu) -> None:
    _player(app).change_speed(-1)


async def seek(app: Shifu) -> None:
    player = _paused(app)
    rounds = [Item(each.number, str(each.number), round_result(each)[0]) for each in player.final.rounds]
    items = [Item(0, "start"), *rounds, Item(len(rounds) + 1, "end")]
    number = await app.ask(Picker("Seek", items, filter="a round's number, start or end"))
    if number is not None:
        player.seek_round(number)


async def revive(app: Shifu) -> None:
    state = _paused(app).state
    task = revival(state.snapshot)
    names = ", ".join(list(task.files)[:12]) + (f" and {len(task.files) - 12} more" if len(task.files) > 12 else "")
    command = (
        f"holds this command, which its cases would run:\n  {task.command}" if task.command else "holds no command."
    )

    def create(typed: str) -> Path:
        task.create(folder := start.place(app) / Path(typed).expanduser())
        return folder

    field = Field(
        "A new folder", start.free_folder(app, f"{Path(state.name).name.lstrip('.') or 'task'}-continued").name
    )
    if folder := await app.ask(
        Form("Continue from here", [field], create, f"This writes {names}.\nThe task {command}")
    ):
        await start.open_task(app, folder)


async def leave(app: Shifu) -> None:
    if panes.back_out(app):
        return
    app.workbench.watch_replay(None)
    if app.workbench.session is None:
        await start.tasks(app)


def _player(app: Shifu) -> Player:
    assert app.workbench.player
    return app.workbench.player


def _paused(app: Shifu) -> Player:
    app.workbench.pause()
    return _player(app)
