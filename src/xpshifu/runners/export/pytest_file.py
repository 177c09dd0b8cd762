"""Cases as plain pytest tests."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from xpshifu.runners.worker import forms
from xpshifu.runners.worker.overlay import import_place
from xpshifu.task.case import Case
from xpshifu.task.folder import TaskFolder
from xpshifu.task.task import Task
from xpshifu.task.values import show

_SUPPORT = Path(__file__).with_name("support.py.txt")


def source(folder: TaskFolder, task: Task, path: Path, heading: str) -> str:
    settings = task.settings
    module, folders = import_place(str(folder.root), str(folder.locate(settings.target)), task.source or "")
    folders[1:1] = [str(folder.locate(each).parent) for each in settings.context]
    constants = {
        "MODULE": module,
        "ENTRY": settings.name,
        "FOLDERS": [os.path.relpath(each, path.parent) for each in dict.fromkeys(folders)],
        "SECONDS": settings.timeout,
    }
    imports, _, support = _SUPPORT.read_text("utf-8").partition("# TESTS\n")
    objects = Path(forms.__file__).read_text("utf-8")
    objects = objects[objects.index("_ONLY_PLAIN") :]
    names = _names(task)
    tests = "".join(f"\n\ndef {name}(entry):\n{_body(case)}" for name, case in zip(names, task.calls, strict=True))
    stated = "".join(f"{name} = {show(value)}\n" for name, value in constants.items())
    return f'"""{heading}"""\n\n{imports}{stated}{tests}\n\n{support}\n\n{objects}'


def _names(task: Task) -> Iterator[str]:
    seen = set()
    for number, case in enumerate(task.calls, 1):
        title = f"hidden {number}" if case.hidden else (case.name or case.arguments(40)).lower()[:60]
        name = "test_" + "".join(letter if f"_{letter}".isidentifier() else "_" for letter in title)
        name = re.sub("_+", "_", name).rstrip("_")
        while name == "test" or name in seen:
            name = f"{name}_{number}"
        seen.add(name)
        yield name


def _body(case: Case) -> str:
    rows = "".join(_rows(case))
    return "    with hidden():\n" + re.sub(r"(?m)^ ", "     ", rows) if case.hidden else rows


def _rows(case: Case) -> Iterator[str]:
    for step in case.steps:
        if case.before and not step.method:
            yield f"    it = call(entry.kind{_arguments(step)})\n"
            continue
        call = f"call({f'member(it, {show(step.method)})' if step.method else 'entry.function'}{_arguments(step)})"
        if step.raises:
            contains = f", {show(step.raises.contains)}" * bool(step.raises.contains)
            yield f"    with raises({show(step.raises.type)}{contains}):\n        {call}\n"
        elif step.unchecked:
            yield f"    {call}\n"
        else:
            loosely = (
                f", tolerance={step.tolerance}" * (step.tolerance is not None) + ", unordered=True" * step.unordered
            )
            yield f"    expect({call}, {show(step.output)}{loosely})\n"


def _arguments(step: Case) -> str:
    return "".join(f", {show(value)}" for value in step.args) + f", **{show(step.kwargs)}" * bool(step.kwargs)
