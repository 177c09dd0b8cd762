"""The files that a new task starts with, checked as any task's are; and finding the task of a function."""

import keyword
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.languages import language_of, read_task
from xpshifu.task.create import blank_files
from xpshifu.task.folder import TaskFolder
from xpshifu.task.project import project_root, tasks_below
from xpshifu.task.settings import SETTINGS, Settings
from xpshifu.task.task import Task


def files_for(entry: str, spec: str = "", target: str = "", *, derived: bool = False) -> Mapping[str, str]:
    """A task for a function yet to be written. A `derived` entry is a folder's name, to be made into one."""
    if not entry.strip() and not derived:
        raise Problem("name the function")
    if derived:
        entry = re.sub(r"\W+", "_", entry).strip("_")
        entry = entry if entry.isidentifier() and not keyword.iskeyword(entry) else f"task_{entry}"
    name = Settings("", entry).name
    files = blank_files(target or f"{(name.lower() if name[:1].isupper() else name) or 'code'}.py", entry.strip(), spec)
    _checked(files)
    return files


def files_for_check(target: str, check: str) -> Mapping[str, str]:
    files = blank_files(target, "", check=check)
    _checked(files)
    return files


def task_at(source: str) -> Task:
    """The function at FILE:NAME as a task with no spec or cases, which is on no disk."""
    file, _, entry = source.rpartition(":")
    code = text.read(Path(file)) if file and entry else None
    if code is None:
        raise Problem(
            f"{'there is no such file' if file and entry else 'name a function'}: write FILE:NAME", file or source
        )
    target = Path(file).name
    try:
        task = _checked({**blank_files(target, entry), target: code})
    except Problem as problem:
        raise Problem(problem.message.partition(". To have it")[0], file, problem.line) from problem
    if not language_of(task).entry_text(code, task.settings.name):
        what = "method" if "." in entry else "top-level function or class"
        raise Problem(f"there is no {what} named {entry}", file)
    return task


def files_around(folder: Path, source: str) -> Mapping[str, str]:
    """A task for the function at FILE:NAME, whose signature and docstring are the first spec."""
    task, file = task_at(source), source.rpartition(":")[0]
    language, entry = language_of(task), task.settings.name
    spec = f"`{language.signature(task)}`\n\n{language.description(task.source or '', entry)}"
    return blank_files(target_from(folder, file), entry, spec.strip())


def target_from(folder: Path, file: str) -> str:
    """A file's path as a task in the folder names it."""
    place = TaskFolder(folder)
    target = os.path.relpath(os.path.realpath(file), place.path)
    try:
        place.locate(target)
    except Problem as problem:
        if Path(os.path.abspath(file)).is_relative_to(place.root) and "outside" in problem.message:
            raise Problem("this is reached through a link out of the project, so no task can change it", file) from None
        way_out = "Put the task in the file's own folder, or run `git init` above both"
        raise Problem(f"{problem.message}. {way_out}", file) from problem
    return target


def task_for(source: str) -> Path | None:
    """The folder of the project's task for FILE:NAME."""
    entry, file = task_at(source).settings.name, Path(source.rpartition(":")[0])
    for path in tasks_below(project_root(file.absolute().parent.resolve())):
        with suppress(Problem):
            folder = TaskFolder(path)
            settings = folder.settings()
            if folder.locate(settings.target) == file.resolve() and entry == read_task(*folder.read()).settings.name:
                return Path(os.path.relpath(path))
    return None


def usual_folder(source: str) -> Path:
    file, _, entry = source.rpartition(":")
    return Path(os.path.relpath(project_root(Path(file).absolute().parent.resolve()) / "specs" / entry))


def _checked(files: Mapping[str, str]) -> Task:
    task = read_task(files)
    for fault in task.faults:
        raise fault.problem() if fault.file != SETTINGS else Problem(fault.message)
    return task
