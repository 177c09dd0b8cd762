"""One module a language. To add one, implement `Language` and name it in `BY_ENDING`."""

import posixpath
from functools import lru_cache
from importlib import import_module

from msgspec.structs import replace

from xpshifu.files.problem import Problem
from xpshifu.languages.language import Language
from xpshifu.task.task import SCRIPTS, Fault, Files, Task, parse_task

# Each class is imported only for a task that needs it, and is given the target's path.
BY_ENDING = {
    ".py": "xpshifu.languages.python:Python",
    **dict.fromkeys(SCRIPTS, "xpshifu.languages.javascript:JavaScript"),
}
_WITH_NO_ENTRY = "xpshifu.languages.whole_file:WholeFile"


def language_of(task: Task) -> Language:
    target = task.settings.target
    if kind := BY_ENDING.get(posixpath.splitext(target)[1]) if task.settings.entry else _WITH_NO_ENTRY:
        return _language(kind, target)
    known = ", ".join(BY_ENDING)
    way_out = "For another language, leave out `entry` and give a `check`"
    raise task.mistake(
        "target", f"the target's extension gives its language, and {target} has none of: {known}. {way_out}"
    )


def read_task(files: Files, faults: tuple[Fault, ...] = ()) -> Task:
    """The task in these texts, with every check made that needs no run."""
    task = parse_task(files, faults)
    try:
        if not task.faults:
            language_of(task).verify(task := _as_script(task) if task.is_script else task)
    except Problem as problem:
        return replace(task, faults=(Fault.of(problem),))
    return task


@lru_cache(maxsize=64)
def _language(kind: str, target: str) -> Language:
    module, _, name = kind.partition(":")
    language: Language = getattr(import_module(module), name)(target)
    return language


def _as_script(task: Task) -> Task:
    from xpshifu.languages.javascript import JavaScript
    from xpshifu.languages.javascript.definitions import DEFAULT

    if task.settings.entry == DEFAULT:
        entry = JavaScript(task.settings.target).default_entry(task.source or "")
        task = replace(task, settings=replace(task.settings, entry=entry))
    return replace(task, cases=tuple(replace(case, javascript=True) for case in task.cases))
