"""A task, as a pure reading of its files' texts."""

from collections.abc import Mapping
from typing import TypeAlias

from msgspec import Struct

from xpshifu.files.problem import Problem
from xpshifu.task.case import Case
from xpshifu.task.case_file import parse_cases
from xpshifu.task.case_pairs import parse_pairs
from xpshifu.task.settings import IMPLIED, IMPLIED_TARGET, SETTINGS, Settings, line_of, parse_settings
from xpshifu.task.values import as_javascript

SPEC = "spec.md"
PROMPTS = "prompts"
MANIFEST = "package.json"
SCRIPTS = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")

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
    cases: tuple[Case, ...]  # the check, if there is one, comes last
    faults: tuple[Fault, ...]

    @property
    def calls(self) -> tuple[Case, ...]:
        """The cases without the check."""
        return self.cases[:-1] if self.cases and self.cases[-1].command else self.cases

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

    @property
    def is_script(self) -> bool:
        return self.settings.target.endswith(SCRIPTS)

    def spelled(self, shown: str) -> str:
        """Values in the words of the task's language."""
        return as_javascript(shown) if self.is_script else shown

    def mistake(self, key: str, message: str) -> Problem:
        """In one of the settings."""
        return Problem(message, SETTINGS, line_of(settings_text(self.files), key))

    def require_entry(self) -> None:
        self.require_sound()
        if not self.settings.entry:
            raise Problem(f"this task has only a check. To have cases too, name an `entry` in {SETTINGS}")

    def require_sound(self) -> None:
        if self.faults:
            raise self.faults[0].problem()


def settings_text(files: Files) -> str:
    return files.get(SETTINGS, IMPLIED * (IMPLIED_TARGET in files))


def parse_task(files: Files, faults: tuple[Fault, ...] = ()) -> Task:
    settings, cases = Settings("", ""), tuple[Case, ...]()
    try:
        if SETTINGS not in files and not settings_text(files):
            raise Problem("the file is missing. A task needs it, with `target` and `entry`", SETTINGS)
        settings = parse_settings(settings_text(files))
        if settings.cases_in_pairs:
            cases = parse_pairs(files, settings.cases)
        else:
            cases = parse_cases(files.get(settings.cases, ""), settings.cases)
        if cases and not settings.entry:
            raise Problem(f"cases need an `entry` to call. Name one in {SETTINGS}", cases[0].file, cases[0].line)
        if settings.check:
            cases += (Case(command=settings.check, file=SETTINGS, line=line_of(files[SETTINGS], "check")),)
    except Problem as problem:
        faults = (*faults, Fault.of(problem))
    return Task(files, settings, cases, faults)
