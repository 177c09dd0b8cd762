"""A toolbox's folder on disk, which a session watches and changes as it does a task's."""

import os
from contextlib import suppress

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.files.safe import encodable
from xpshifu.task.folder import TaskFolder, stamp_of
from xpshifu.task.project import NOTE
from xpshifu.task.task import Fault

REQUESTS, DESCRIPTIONS = "requests.yaml", "descriptions.yaml"
DRAFT = ".draft.py"  # ends the name of a tool that is not green yet
TASKS = "specs"
MAX_TOOLS = 5_000


class ToolboxFolder(TaskFolder):
    def read(self) -> tuple[dict[str, str], tuple[Fault, ...]]:
        files, faults = {}, []
        if len(names := self._names()) > MAX_TOOLS + 3:
            return {}, (Fault(f"a toolbox holds at most {MAX_TOOLS:,} tools", str(self.path)),)
        for name in names:
            try:
                if (found := text.read(self.locate(name))) is not None:
                    files[name] = found
            except Problem as problem:
                faults.append(Fault(problem.message, name))
        return files, tuple(faults)

    def stamp(self) -> list[object]:
        return [(name, stamp_of(f"{self.path}/{name}")) for name in self._names()]

    def _names(self) -> list[str]:
        names: list[str] = []
        with suppress(OSError):
            names = sorted(map(encodable, os.listdir(self.path)))
        return [NOTE, REQUESTS, DESCRIPTIONS, *filter(_is_tool, names)]


def _is_tool(name: str) -> bool:
    """Or a draft of one. A helper's name starts with an underscore."""
    return name.endswith(".py") and not name.startswith(("_", ".", "test_", "conftest."))
