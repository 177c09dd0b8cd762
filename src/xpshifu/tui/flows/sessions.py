"""The task's sessions, and reports of them."""

import time
from pathlib import Path

from xpshifu.files.problem import Problem, count
from xpshifu.session.logs import fold_log, logs_of
from xpshifu.session.replay import Player
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.form import Field, Form
from xpshifu.tui.dialogs.picker import Item, Picker

_SUMMED_UP = 2 * 2**20  # bytes of logs read for the list; the rest show only their size


async def sessions(app: Shifu) -> None:
    session = app.workbench.live
    folder, present = session.folder.path, session.journal.path
    items: list[Item[Path]] = []
    read = 0
    for log in logs_of(folder):
        status = log.stat()
        read += status.st_size
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(status.st_mtime))
        summary = _summary(log) if read < _SUMMED_UP else f"{status.st_size // 1024:,} kB"
        items.append(Item(log, when + " (open)" * (log == present), summary))
    log_or_new = await app.ask(
        Picker("Sessions", [*items, Item(folder, "Start a new session", "the files stay as they are")])
    )
    if log_or_new is None:
        return
    ways = [Item(True, "Replay it"), Item(False, "Go on in it", "with today's files")]
    replaying = log_or_new != folder and (log_or_new == present or await app.ask(Picker(log_or_new.name, ways)))
    if replaying:
        app.replay(Player(log_or_new))
    elif replaying is not None:
        await app.workbench.open_task(folder, None if log_or_new == folder else log_or_new)
        app.stage.look_at(None)


async def report(app: Shifu) -> None:
    from xpshifu.reports import write_report

    player = app.workbench.player
    state = player.final if player else app.workbench.live.state

    def write(typed: str) -> str:
        log = player.path if player else app.workbench.live.journal.path
        write_report(state, Path(typed).expanduser(), player.warning if player else "", log)
        return typed

    field = Field("A file ending in .html or .md", f"{Path(state.name).name.lstrip('.') or 'session'}-report.html")
    if written := await app.ask(Form("Write a report", [field], write)):
        app.say(f"wrote {written}", "good")


def _summary(log: Path) -> str:
    try:
        state, reading = fold_log(log)
    except Problem as problem:
        return problem.message
    status = "damaged" if reading.damaged_line else state.status
    return f"{count(len(state.rounds), 'round')}, {status}, {state.spent}  {state.model}"
