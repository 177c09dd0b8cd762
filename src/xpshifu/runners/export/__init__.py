"""A task's cases as a test file for the project's own runner, which needs nothing of xpshifu."""

import os
from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.languages.language import digest
from xpshifu.runners.export import node_test, pytest_file
from xpshifu.runners.sandbox.reach import EXPORTED
from xpshifu.task.folder import TaskFolder
from xpshifu.task.task import Task


def export(folder: TaskFolder, task: Task, path: Path) -> None:
    """An earlier export is replaced unless it was edited, and any other file is left alone."""
    task.require_entry()
    if not task.calls:
        raise Problem("there are no cases to export")
    if not (task.is_script or task.settings.target.endswith(".py")):
        raise Problem("only the cases of Python, JavaScript and TypeScript can be exported")
    endings = (".js", ".cjs", ".mjs") if task.is_script else (".py",)
    if not path.name.endswith(endings):
        raise Problem(f"the file's name must end in {' or '.join(endings)}", str(path))
    before = text.read(path)
    if before and EXPORTED not in before[:200]:
        raise Problem("this file is not an earlier export, so it is left alone. Choose another name", str(path))
    if before and f"Checksum {_checksum(before)}" not in before.partition("\n")[0]:
        raise Problem("this export was edited, so it is left alone. Delete it, or choose another name", str(path))
    place = Path(os.path.realpath(path))
    heading = f"{EXPORTED} from the cases of {task.settings.name}. Export again, or make this file your own. Checksum ?"
    source = (node_test if task.is_script else pytest_file).source(folder, task, place, heading)
    text.write(path, source.replace("Checksum ?", f"Checksum {_checksum(source)}", 1), replacing=before)


def _checksum(source: str) -> str:
    return digest(source.partition("\n")[2])


def usual_name(task: Task) -> str:
    name = task.settings.name.replace(".", "_").replace("$", "")
    return f"{name}.test.mjs" if task.is_script else f"test_{name.lower()}.py"
