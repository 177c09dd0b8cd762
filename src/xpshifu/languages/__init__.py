"""One module a language. To add one, implement `Language` and name it in `_LANGUAGES`."""

from pathlib import PurePosixPath

from xpshifu.files.problem import Problem
from xpshifu.languages.language import Language
from xpshifu.languages.python import Python
from xpshifu.task.settings import SETTINGS, line_of
from xpshifu.task.task import Fault, Files, Task, parse_task

_LANGUAGES: dict[str, Language] = {".py": Python()}


def language_of(task: Task) -> Language:
    target = task.settings.target
    if language := _LANGUAGES.get(PurePosixPath(target).suffix):
        return language
    message = f"the target's extension gives its language, and {target} has none of: {', '.join(_LANGUAGES)}"
    raise Problem(message, SETTINGS, line_of(task.files.get(SETTINGS, ""), "target"))


def read_task(files: Files, faults: tuple[Fault, ...] = ()) -> Task:
    """The task in these texts, with every check made that needs no run."""
    task = parse_task(files, faults)
    try:
        if not task.faults:
            language_of(task).verify(task)
    except Problem as problem:
        return Task(task.files, task.settings, task.cases, (Fault.of(problem),))
    return task
