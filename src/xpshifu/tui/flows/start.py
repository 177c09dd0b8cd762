"""The first screen: the project's tasks, a new one, the samples and the recording."""

import os
from contextlib import suppress
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from xpshifu.files.problem import Problem
from xpshifu.files.text import ended
from xpshifu.languages.starting import files_around, files_for, task_at, task_for, usual_folder
from xpshifu.session.logs import latest_log
from xpshifu.session.replay import Player
from xpshifu.task.create import create_task, sample_files, samples
from xpshifu.task.project import NOTE, is_task, is_toolbox, project_root, tasks_below
from xpshifu.task.settings import SETTINGS, Settings
from xpshifu.toolbox.folder import TASKS
from xpshifu.tui.app import Shifu
from xpshifu.tui.dialogs.form import Field, Form
from xpshifu.tui.dialogs.picker import Item, Picker
from xpshifu.tui.flows import model
from xpshifu.user.places import PACKAGE

RECORDING = PACKAGE / "recordings" / "parse_port.jsonl"
_WELCOME = (
    "You give the spec and the cases, the model writes the code, and the cases decide. "
    "Space always takes the next step."
)
_LISTED = 200


async def tasks(app: Shifu) -> None:
    """With nothing open, it comes back until something is."""
    workbench = app.workbench
    if function := app.function:
        app.function = ""
        if await _around(app, function):
            return
    while True:
        nothing_open = workbench.session is None and workbench.player is None
        items: list[Item[Any]] = [
            *(
                Item(partial(open_task, app, path), f"Open {os.path.relpath(path, place(app).resolve())}")
                for path in _tasks_near(app)
            ),
            *(Item(partial(_sample, app, name), f"Try {name}", about) for name, about in samples().items()),
            Item(partial(_new, app), "New task", "a function or class, in Python or JavaScript"),
            Item(partial(_around, app), "Task for existing code", "a function, method or class in a file"),
            Item(partial(new_toolbox, app), "New toolbox", "functions for a model to call"),
            Item(partial(_recording, app), "Watch a recording", "of a real session; it needs no model"),
            Item(partial(model.model, app), "Choose the model", f"now: {model.present_name(app)}"),
        ]
        chosen = await app.ask(Picker("xpshifu", items, _WELCOME, leaving="quit" if nothing_open else "leave"))
        try:
            if chosen:
                await chosen()
        except Problem as problem:
            app.say(str(problem), "bad")
            continue
        if nothing_open and chosen is None:
            app.exit()
        if chosen is None or workbench.session or workbench.player:
            return


async def open_task(app: Shifu, folder: Path) -> None:
    await app.workbench.open_task(folder, latest_log(folder))
    await app.set_scene()
    app.stage.cases.cursor = None
    app.stage.set_focus(app.stage.cases)
    app.stage.look_at(None)


def free_folder(app: Shifu, name: str) -> Path:
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(folder for each in names if not os.path.lexists(folder := place(app) / each))


def place(app: Shifu) -> Path:
    """Where new tasks go: here, or beside the task that we were started in."""
    here = app.workbench.folder
    return here.resolve().parent if is_task(here) or is_toolbox(here) else here


def _tasks_near(app: Shifu) -> list[Path]:
    here = place(app).resolve()
    with suppress(Problem):
        if any((project_root(here) / marker).exists() for marker in (".git", "pyproject.toml", "package.json")):
            return list(islice(tasks_below(project_root(here), toolboxes=True), _LISTED))
    # Outside a project, as in the home folder, only the nearest are looked for.
    patterns = (f"*/{SETTINGS}", f"*/*/{SETTINGS}", f"*/{NOTE}", f"*/{TASKS}/*/{SETTINGS}")
    return sorted({each.parent for pattern in patterns for each in here.glob(pattern)})[:_LISTED]


async def _sample(app: Shifu, name: str) -> None:
    create_task(folder := free_folder(app, name), sample_files(name))
    await open_task(app, folder)


async def _new(app: Shifu) -> None:
    def create(entry: str, spec: str, typed: str, target: str) -> Path:
        files = files_for(entry, spec, target)
        folder = place(app) / Path(typed).expanduser() if typed else free_folder(app, Settings("", entry).name)
        create_task(folder, files)
        return folder

    fields = [
        Field("The function: its signature, or just a name", placeholder="initials(name: str) -> str", check=_is_entry),
        Field("What it should do", placeholder="The first letter of each word, in upper case."),
        Field("Its folder", placeholder="named after the function"),
        Field("Its file there, which may end in .py, .js or .ts", placeholder="named after the function, in Python"),
    ]
    typed, _ = app.drafts.pop("new task", ([""] * len(fields), ""))
    form = Form("New task", [field._replace(value=value) for field, value in zip(fields, typed, strict=True)], create)
    if folder := await app.ask(form):
        await open_task(app, folder)
    else:
        app.drafts["new task"] = (form.values, "")


async def new_toolbox(app: Shifu) -> None:
    def create(typed: str, note: str) -> Path:
        folder = place(app) / Path(typed).expanduser() if typed else free_folder(app, "tools")
        if is_task(folder):
            raise Problem("that folder is a task. Give the toolbox one of its own")
        if not is_toolbox(folder):
            create_task(folder, {NOTE: ended(note)})
        return folder

    fields = [
        Field("Its folder, which may hold functions already", placeholder="tools"),
        Field("A note on their domain", placeholder="These work on my mailbox; sign-in is done."),
    ]
    if folder := await app.ask(Form("New toolbox", fields, create)):
        await open_task(app, folder)


def _is_entry(entry: str) -> None:
    try:
        files_for(entry)
    except Problem:
        with suppress(Problem):
            files_for(entry, target="a.ts")
            return
        raise


async def _around(app: Shifu, function: str = "") -> bool:
    def create(source: str, typed: str) -> Path:
        if not typed and (found := task_for(source)):
            return found
        folder = Path(typed).expanduser() if typed else usual_folder(source)
        create_task(folder, files_around(folder, source))
        return folder

    fields = [
        Field("The code, as FILE:NAME", function, "src/shop/price.py:Cart.total", check=task_at),
        Field(
            "The task's folder", placeholder=str(usual_folder(function)) if function else "specs/NAME in the project"
        ),
    ]
    text = f"{function} has no task yet. Its signature and docstring will be the first spec." * bool(function)
    if folder := await app.ask(Form("Task for existing code", fields, create, text)):
        await open_task(app, folder)
    return bool(folder)


async def _recording(app: Shifu) -> None:
    app.replay(Player(RECORDING))
