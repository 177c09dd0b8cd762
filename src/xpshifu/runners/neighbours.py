"""The project's other tasks on the same target. An attempt must not break their cases either."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from xpshifu.files.problem import Problem
from xpshifu.languages import read_task
from xpshifu.runners.runner import Runner
from xpshifu.runners.suite_verdict import loss
from xpshifu.task.folder import TaskFolder
from xpshifu.task.task import Task


async def harm_elsewhere(runner: Runner, folder: TaskFolder, task: Task, code: str) -> str:
    """What the code would break that the target passes now, if anything. It completes the sentence "it …"."""
    for other_folder, other in _neighbours(runner, folder, task):
        after = await runner.verdicts(other_folder, other, code)
        if all(verdict.passed for verdict in after.values()):
            continue
        before = await runner.verdicts(other_folder, other, task.source or "")
        whose = f"the task {os.path.relpath(other_folder.path, folder.path)}"
        for case in other.cases:
            was, now = before[case.key], after[case.key]
            if was.passed and not now.passed:
                stated = f"{case.call(other.settings.name, 200)} -> {case.expectation(200)}"
                return f"breaks {'a hidden case' if case.hidden else stated}, of {whose}"
            if was.tests and now.tests and (lost := loss(was.tests, now.tests)):
                return f"{lost} of {whose}"
    return ""


def _neighbours(runner: Runner, folder: TaskFolder, task: Task) -> Iterator[tuple[TaskFolder, Task]]:
    """One whose own files have a mistake passes nothing today, and so has nothing to lose."""
    target = folder.locate(task.settings.target)
    for path in map(Path, runner.reach.tasks()):
        with suppress(Problem):
            other_folder = TaskFolder(path)
            if path == folder.path or other_folder.locate(other_folder.settings().target) != target:
                continue
            other = read_task(*other_folder.read())
            runner.depend_on(target, (str(other_folder.locate(each)) for each in other.files))
            other.require_sound()
            yield (
                other_folder,
                replace(other, cases=other.calls) if other.settings.check == task.settings.check else other,
            )
