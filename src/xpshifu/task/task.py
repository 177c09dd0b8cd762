"""A task, as a pure reading of its files' texts."""

from collections.abc import Mapping
from typing import TypeAlias

from msgspec import Struct

from xpshifu.files.problem import Problem
from xpshifu.task.case import Case
from xpshifu.task.case_file import parse_cases
from xpshifu.task.case_pairs import parse_pairs
from xpshifu.task.settings import SETTINGS, Settings, parse_settings

SPEC = "spec.md"
PROMPTS = "prompts"

# Texts by their path from the task's folder.
Files: TypeAlias = Mapping[str, str]


class Fault(Struct, frozen=True):
    """A `Problem` as data."""

    message: str
    file: str | None = None
    line: int | None = None

    @classmethod
    def of(cls, problem: Problem) -> "Fault":
        return cls(problem.message, problem.file, problem.line)

    def problem(self) -> Problem:
        return Problem(self.message, self.file, self.line)


class Task(Struct, frozen=True):
    """Whatever could be read. While there are faults, nothing runs and nothing is green."""

    files: Files
    settings: Settings
    cases: tuple[Case, ...]
    faults: tuple[Fault, ...]

    @property
    def spec(self) -> str:
        return self.files.get(SPEC, "").strip()

    @property
    def source(self) -> str | None:
        """What the target holds."""
        return self.files.get(self.settings.target)

    @property
    def context(self) -> dict[str, str]:
        return {path: self.files[path] for path in self.settings.context if path in self.files}

    def require_sound(self) -> None:
        if self.faults:
            raise self.faults[0].problem()


def parse_task(files: Files, faults: tuple[Fault, ...] = ()) -> Task:
    settings, cases = Settings("", ""), tuple[Case, ...]()
    try:
        if SETTINGS not in files:
            raise Problem("the file is missing. A task needs it, with `target` and `entry`", SETTINGS)
        settings = parse_settings(files[SETTINGS])
        if settings.cases_in_pairs:
            cases = parse_pairs(files, settings.cases)
        else:
            cases = parse_cases(files.get(settings.cases, ""), settings.cases)
    except Problem as problem:
        faults = (*faults, Fault.of(problem))
    return Task(files, settings, cases, faults)
