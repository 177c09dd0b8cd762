"""A task's folder on disk: finding its files, reading them, and noticing that they changed."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem, os_problems
from xpshifu.files.safe import encodable
from xpshifu.task.case_pairs import INPUT, OUTPUT
from xpshifu.task.project import git_ignored, inside, is_task, project_root
from xpshifu.task.settings import IMPLIED, SETTINGS, Settings, line_of, parse_settings
from xpshifu.task.task import MANIFEST, PROMPTS, SCRIPTS, SPEC, Fault


class TaskFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.root = project_root(self.path)
        self._watched = [SETTINGS]
        self._not_ignored: set[Path] = set()
        self._implied = False

    def locate(self, relative: str) -> Path:
        return inside(self.root, self.path, relative)

    def read(self) -> tuple[dict[str, str], tuple[Fault, ...]]:
        """The texts of the task's files, and what stood in the way of reading any."""
        files: dict[str, str] = {}
        faults: list[Fault] = []
        watched = [PROMPTS]
        for key, relative in self._wanted(files, faults, watched):
            watched.append(relative)
            try:
                path = self.locate(relative)
                if key == "context":
                    with os_problems("read the context", relative):
                        self._check_context(relative, path, files)
                if (found := text.read(path)) is not None:
                    files[relative] = found
            except Problem as problem:
                named = key and not problem.file
                place = (SETTINGS, line_of(files.get(SETTINGS, ""), key)) if named else (relative, None)
                faults.append(Fault(problem.message, *place))
        self._watched = watched
        return files, tuple(faults)

    def settings(self) -> Settings:
        """As they are this instant, without reading the other files."""
        source = text.read(self.locate(SETTINGS))
        return parse_settings(IMPLIED if source is None else source)

    def quotable(self, relative: str) -> str | None:
        """A project file's text, unless the model may not see it."""
        with suppress(Problem, OSError):
            path = self.locate(relative)
            if os.path.isfile(path) and not self._is_ignored(path):
                return text.read(path)
        return None

    def stamp(self) -> list[object]:
        """Differs from the last stamp whenever `read` might."""
        return [stamp_of(f"{self.path}/{relative}") for relative in self._watched]

    def _wanted(self, files: dict[str, str], faults: list[Fault], watched: list[str]) -> Iterator[tuple[str, str]]:
        """Each path with the setting that names it. The settings are read by the time they are needed."""
        yield "", SETTINGS
        yield "", SPEC
        try:
            prompts = self._listed(PROMPTS, (".md",))
        except OSError as error:
            faults.append(Fault(f"cannot list the folder: {error.strerror}", PROMPTS))
        else:
            yield from (("", path) for path in prompts)
        # Once implied it stays so, or deleting the last case would end the task.
        self._implied = SETTINGS not in files and (self._implied or is_task(self.path))
        try:
            settings = parse_settings(files.get(SETTINGS, IMPLIED * self._implied))
        except Problem:
            return  # parsing the task reports it
        yield "target", settings.target
        if settings.target.endswith(SCRIPTS):
            yield from (("", path) for path in self._manifests(settings.target, watched))
        yield from (("context", path) for path in settings.context)
        watched.append(settings.cases)
        try:
            with os_problems("read the cases", settings.cases):
                paths = self._case_paths(settings)
            yield from (("cases", path) for path in paths)
        except Problem as problem:
            faults.append(Fault(problem.message, SETTINGS, line_of(files.get(SETTINGS, ""), "cases")))

    def _manifests(self, target: str, watched: list[str]) -> list[str]:
        """The nearest package.json, which says what kind of module a script is."""
        for folder in Path(os.path.normpath(self.path / target)).parents:
            relative = os.path.relpath(folder / MANIFEST, self.path)
            if folder.is_relative_to(self.root) and os.path.isfile(folder / MANIFEST):
                return [relative]
            watched += [relative] * folder.is_relative_to(self.root)
        return []

    def _case_paths(self, settings: Settings) -> list[str]:
        path = self.locate(settings.cases)
        if settings.cases_in_pairs and path.is_file():
            raise Problem(f"{settings.cases} must be a folder of JSON pairs, or a file whose name ends in .yaml")
        if settings.cases_in_pairs:
            return self._listed(settings.cases, (INPUT, OUTPUT))
        if not path.exists() and (other := path.with_suffix(".yml")).exists():
            raise Problem(f"found {other.name} but no {path.name}. Rename it, or add `cases: {other.name}`")
        return [settings.cases]

    def _listed(self, folder: str, endings: tuple[str, ...]) -> list[str]:
        names = map(encodable, os.listdir(self.path / folder)) if os.path.isdir(self.path / folder) else []
        wanted = (name for name in sorted(names) if name.endswith(endings) and not name.startswith("."))
        return [posixpath.normpath(f"{folder}/{name}") for name in wanted]

    def _check_context(self, relative: str, path: Path, files: dict[str, str]) -> None:
        cases = self.locate(parse_settings(files[SETTINGS]).cases)
        if not path.exists():
            raise Problem(f"the context file {relative} does not exist")
        if path == cases or path.name.endswith((INPUT, OUTPUT)):
            raise Problem(f"{relative} holds cases, so it cannot be context")
        if self._is_ignored(path):
            raise Problem(f"{relative} is git-ignored, so it may hold secrets and cannot be context")

    def _is_ignored(self, path: Path) -> bool:
        if path not in self._not_ignored and git_ignored(self.root, [path]):
            return True
        self._not_ignored.add(path)
        return False


def stamp_of(path: str) -> object:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
