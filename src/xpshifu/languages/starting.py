"""The files that a new task starts with, checked as any task's are."""

import keyword
import os
import re
from collections.abc import Mapping
from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.languages import language_of, read_task
from xpshifu.task.create import blank_files
from xpshifu.task.folder import TaskFolder
from xpshifu.task.settings import SETTINGS, Settings
from xpshifu.task.task import Task


def files_for(entry: str, spec: str = "", *, derived: bool = False) -> Mapping[str, str]:
    """A task for a function yet to be written. A `derived` entry is a folder's name, to be made into one."""
    if not entry.strip() and not derived:
        raise Problem("name the function")
    if derived:
        entry = re.sub(r"\W+", "_", entry).strip("_")
        entry = entry if entry.isidentifier() and not keyword.iskeyword(entry) else f"task_{entry}"
    files = blank_files(f"{Settings('', entry).name or 'code'}.py", entry.strip(), spec)
    _checked(files)
    return files


def task_at(source: str) -> Task:
    """The function at FILE:NAME as a task with no spec or cases, which is on no disk."""
    file, _, entry = source.rpartition(":")
    code = text.read(Path(file)) if file else None
    if code is None:
        raise Problem(f"{'there is no such file' if file else 'name a function'}: write FILE:NAME", file or source)
    target = Path(file).name
    task = _checked({**blank_files(target, entry), target: code})
    if not language_of(task).entry_text(code, entry):
        raise Problem(f"there is no top-level function named {entry}", file)
    return task


def files_around(folder: Path, source: str) -> Mapping[str, str]:
    """A task for the function at FILE:NAME, whose docstring is the first spec."""
    task, (file, _, entry) = task_at(source), source.rpartition(":")
    place = TaskFolder(folder)
    target = os.path.relpath(os.path.realpath(file), place.path)
    try:
        place.locate(target)
    except Problem as problem:
        way_out = "Put the task in the file's own folder, or run `git init` above both"
        raise Problem(f"{problem.message}. {way_out}", file) from problem
    return blank_files(target, entry, language_of(task).description(task.source or "", entry))


def _checked(files: Mapping[str, str]) -> Task:
    task = read_task(files)
    for fault in task.faults:
        raise fault.problem() if fault.file != SETTINGS else Problem(fault.message)
    return task
