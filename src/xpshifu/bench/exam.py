"""A task split in two: the files that a strategy is given, and the tests that score it afterwards."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from xpshifu.bench.sets import TARGET, Exercise, load_set
from xpshifu.files import text
from xpshifu.files.problem import Problem, count, os_problems, unknown
from xpshifu.languages.python.module import module_of
from xpshifu.session.revival import revival
from xpshifu.state.records import Snapshot
from xpshifu.task.case import Case
from xpshifu.task.case_edits import remove_case
from xpshifu.task.create import blank_files
from xpshifu.task.folder import TaskFolder
from xpshifu.task.project import is_packages, is_private, tasks_below
from xpshifu.task.settings import SETTINGS
from xpshifu.task.task import SPEC, Files, Task

_EXAMPLES = re.compile(r"^\s*>>>|\bfor examples?\s*:|^\W*(for )?examples?\b", re.IGNORECASE | re.MULTILINE)


class Exam(Struct, frozen=True):
    name: str
    files: Files
    description: Files  # the same task, with no signature or examples
    reference: str | None = None
    # A set's tests are programs. A task of the user's is scored on all its cases, and brings its folder.
    tests: tuple[str, ...] = ()
    whole: Files | None = None
    folder: Path | None = None

    def lay_out(self, place: Path, files: Files) -> None:
        with os_problems("copy the task", self.folder or place):
            if self.folder:
                shutil.copytree(self.folder, place, ignore=_left_out, copy_function=shutil.copyfile)
            for name in (self.whole or {}).keys() - files.keys():
                (place / name).unlink(missing_ok=True)
            for name, content in files.items():
                (place / name).parent.mkdir(parents=True, exist_ok=True)
                (place / name).write_bytes(content.encode())


def load_exams(path: Path, extended: Path | None, examples: Path | None) -> list[Exam]:
    if not path.is_dir():
        return [_of_exercise(each) for each in load_set(path, extended, examples)]
    if extended or examples:
        raise Problem("a folder of tasks takes no --extended or --examples. Its hidden cases are held out", str(path))
    if exams := [_of_folder(each, path) for each in tasks_below(path)]:
        return exams
    raise Problem("there is no task in this folder or below it", str(path))


def chosen(exams: list[Exam], words: str) -> list[Exam]:
    """`words` has names, the numbers that they end in, and slices such as 1::5, with commas between."""
    named = {name: each for each in exams for name in (each.name.rpartition("/")[2], each.name)}

    def meant(word: str) -> Iterator[Exam]:
        if re.fullmatch(r"(-?\d+)?:(-?\d+)?(:([1-9]\d*)?)?", word):
            yield from exams[slice(*(int(part) if part else None for part in word.split(":")))]
        elif word in named:
            yield named[word]
        else:
            raise Problem(unknown("task", word, [*(each.name for each in exams[:20]), "a slice such as 1::5"]))

    if found := {each.name: each for word in words.split(",") for each in meant(word.strip())}:
        return list(found.values())
    raise Problem(f"--tasks {words} chooses none of {count(len(exams), 'task')}")


def _of_exercise(exercise: Exercise) -> Exam:
    helpers = not all(piece.is_import for piece in module_of(exercise.preamble).pieces)
    quoted = f"\n\nThe file already holds:\n{exercise.preamble}" * helpers
    start = {TARGET: text.ended(exercise.preamble)} if exercise.preamble else {}
    files = exercise.files(exercise.examples) | start | {SPEC: text.ended(exercise.spec + quoted)}
    prose = _EXAMPLES.split(exercise.spec)[0].strip() or exercise.spec
    if not re.search(rf"{exercise.entry}\([a-z]\b", prose):  # in a recurrence, such lines are the definition
        prose = re.split(rf"\n\s*{exercise.entry}\(", prose)[0]
    description = blank_files(TARGET, exercise.entry, prose + quoted) | start
    return Exam(exercise.name, files, description, exercise.reference, exercise.tests)


def _of_folder(folder: Path, root: Path) -> Exam:
    try:
        snapshot = Snapshot(*TaskFolder(folder).read())
        snapshot.task.require_sound()
        settings = snapshot.task.settings
        if settings.check and os.path.normpath(settings.target).startswith("../"):
            said = "the bench copies only the task's folder, so its check would lack the rest of the project"
            raise Problem(f"{said}. Put the target and its tests in the folder", SETTINGS)
    except Problem as problem:
        raise Problem(problem.message, os.path.normpath(folder / (problem.file or "")), problem.line) from problem
    whole = Snapshot(revival(snapshot).files)
    name = os.path.relpath(folder, root) if folder != root else folder.resolve().name
    shown, none = _without(whole.task, lambda case: case.hidden), _without(whole.task, lambda case: True)
    return Exam(name, shown, none, whole=whole.files, folder=folder)


def _without(task: Task, is_held_out: Callable[[Case], bool]) -> Files:
    for index in reversed([index for index, case in enumerate(task.calls) if is_held_out(case)]):
        task = Snapshot(Snapshot(task.files).with_changes(remove_case(task, index))).task
    return task.files


def _left_out(parent: str, names: list[str]) -> list[str]:
    def is_copied(name: str, path: str) -> bool:
        plain = not os.path.islink(path) and (os.path.isfile(path) or os.path.isdir(path))
        return plain and not is_private(name) and not is_packages(path)

    return [name for name in names if not is_copied(name, os.path.join(parent, name))]
