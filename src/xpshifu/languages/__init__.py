"""One module a language. To add one, implement `Language` and name it in `_language`."""

from functools import lru_cache

from msgspec.structs import replace

from xpshifu.files.problem import Problem
from xpshifu.languages.language import Language
from xpshifu.task.task import SCRIPTS, Fault, Files, Task, parse_task


def language_of(task: Task) -> Language:
    target = task.settings.target
    if language := _language(target, bool(task.settings.entry)):
        return language
    known = ", ".join((".py", *SCRIPTS))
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
def _language(target: str, has_entry: bool) -> Language | None:
    """Each is imported only for a task that needs it."""
    if not has_entry:
        from xpshifu.languages.whole_file import WholeFile

        return WholeFile(target)
    if target.endswith(SCRIPTS):
        from xpshifu.languages.javascript import JavaScript

        return JavaScript(target)
    from xpshifu.languages.python import Python

    return Python() if target.endswith(".py") else None


def _as_script(task: Task) -> Task:
    from xpshifu.languages.javascript import JavaScript
    from xpshifu.languages.javascript.definitions import DEFAULT

    if task.settings.entry == DEFAULT:
        entry = JavaScript(task.settings.target).default_entry(task.source or "")
        task = replace(task, settings=replace(task.settings, entry=entry))
    return replace(task, cases=tuple(replace(case, javascript=True) for case in task.cases))
