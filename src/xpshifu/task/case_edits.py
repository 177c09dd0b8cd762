"""Adding, changing and removing cases, as changes to whichever files hold them."""

import re
from collections.abc import Sequence
from typing import TypeAlias

import msgspec

from xpshifu.task import case_file, case_pairs
from xpshifu.task.case import Case
from xpshifu.task.case_lines import parse_lines
from xpshifu.task.task import Task

# New texts by path; None deletes the file.
Changes: TypeAlias = dict[str, str | None]


def typed_cases(typed: str, task: Task) -> tuple[Case, ...]:
    """The cases in a dialog, which takes one-line cases, doctest lines or YAML."""
    return case_file.parse_cases(typed, "") if _is_yaml(typed) else parse_lines(typed, task.settings.name)


def case_source(task: Task, index: int) -> str:
    path = task.settings.cases
    if task.settings.cases_in_pairs:
        return case_file.written(task.cases[index])
    return case_file.item_source(task.files[path], path, index)


def add_cases(task: Task, typed: str, after: int | None = None) -> Changes:
    at = len(task.calls) if after is None else after + 1
    return _splice(task, at, at, typed, typed_cases(typed, task))


def append_cases(task: Task, cases: Sequence[Case]) -> Changes:
    return _splice(task, len(task.calls), len(task.calls), "", cases)


def change_case(task: Task, index: int, typed: str) -> Changes:
    cases = typed_cases(typed, task)
    if len(cases) == 1 and not _is_yaml(typed):  # one line cannot say these, so they stay
        old = task.cases[index]
        new = msgspec.structs.replace(cases[0], name=cases[0].name or old.name, why=old.why, hidden=old.hidden)
        if bool(new.raises) == bool(old.raises):
            unordered = old.unordered and isinstance(new.output, list)
            new = msgspec.structs.replace(new, kind=old.kind, tolerance=old.tolerance, unordered=unordered)
        cases = (new,)
    return _splice(task, index, index + 1, typed, cases)


def remove_case(task: Task, index: int) -> Changes:
    return _splice(task, index, index + 1, "", ())


def _is_yaml(typed: str) -> bool:
    first = re.search(r"^\s*([^#\s].*)", typed, re.MULTILINE)
    return bool(first and re.match(r"-(\s|$)", first[1]))


def _splice(task: Task, start: int, stop: int, typed: str, cases: Sequence[Case]) -> Changes:
    path = task.settings.cases
    if not task.settings.entry:
        task.require_entry()
    if not task.settings.cases_in_pairs:
        items = typed.strip("\n") + "\n" if _is_yaml(typed) else "".join(map(case_file.written, cases))
        return {path: case_file.spliced(task.files.get(path, ""), path, start, stop, items)}
    replaced = [case.file for case in task.cases[start:stop]]
    changes: Changes = {file: None for old in replaced for file in (old, case_pairs.output_path(old))}
    for case in cases:
        file = replaced.pop() if replaced else case_pairs.free_path({**task.files, **changes}, path)
        changes |= case_pairs.pair_files(case, file, task.files)
    return changes
