"""What the options that several commands share come to."""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from xpshifu.files.problem import Problem
from xpshifu.task.project import is_task, is_toolbox
from xpshifu.task.settings import SETTINGS

if TYPE_CHECKING:
    from xpshifu.models.model import Model
    from xpshifu.task.folder import TaskFolder
    from xpshifu.task.task import Task
    from xpshifu.user.config import Config


def names_a_function(word: str) -> bool:
    return ":" in word and not os.path.exists(word)


def folder_of(word: str) -> Path:
    """The folder that PATH means. It may name one of a task's files instead, or its function as FILE:NAME."""
    path = Path(word)
    if names_a_function(word):
        from xpshifu.languages.starting import task_for, usual_folder

        if found := task_for(word):
            return found
        raise Problem(f"it has no task. Make one with `xpshifu new {usual_folder(word)} --from {word}`", word)
    if os.path.isfile(path) and is_task(path.parent):
        return path.parent
    if not os.path.isdir(path):
        cause = "this file is not in a task's folder" if os.path.exists(path) else "there is no such folder or command"
        raise Problem(f"{cause}. See `xpshifu --help`", word)
    return path


def task_of(word: str) -> Path:
    """The same, where there must be a task."""
    if not is_task(path := folder_of(word)):
        raise no_task(path)
    return path


def sound_task(word: str) -> "tuple[TaskFolder, Task]":
    from xpshifu.languages import read_task
    from xpshifu.task.folder import TaskFolder

    folder = TaskFolder(path := task_of(word))
    task = read_task(*folder.read())
    if task.faults:
        raise located(task.faults[0].problem(), path)
    return folder, task


def no_task(folder: Path) -> Problem:
    if is_toolbox(folder):
        return Problem("this is a toolbox, and holds no task. See `xpshifu tools --help`", str(folder))
    if (folder / "xpshifu.yml").exists():
        return Problem(f"found xpshifu.yml. Rename it to {SETTINGS}", str(folder))
    return Problem(f"no task here: there is no {SETTINGS}. Make one with `xpshifu new DIR`", str(folder))


def located(problem: Problem, folder: Path) -> Problem:
    """The problem, with its file named as the user would type it."""
    if problem.file:
        problem.file = os.path.normpath(folder / problem.file)
    return problem


def config_of(options: Namespace) -> "Config":
    from msgspec.structs import replace

    from xpshifu.user.config import load_config

    budgets = {name: getattr(options, name, None) for name in ("max_calls", "max_tokens", "max_seconds")}
    return replace(load_config(), **{name: value for name, value in budgets.items() if value is not None})


def model_source(options: Namespace, config: "Config") -> "Callable[[], Model]":
    from xpshifu.models.choice import choose, open_model

    return lambda: open_model(choose(config, options.model, options.base_url), config)
