"""A tool's permissions: what exactly it asks for, and the user's grants, which are kept outside every project."""

import ast
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.languages.python.module import parse
from xpshifu.task.folder import TaskFolder
from xpshifu.toolbox.tool import Tool
from xpshifu.user.config import Config
from xpshifu.user.keys import key_variables
from xpshifu.user.needs import Needs
from xpshifu.user.places import config_folder
from xpshifu.user.private import PrivateFile

_MOST_MODULES = 2_000
_GRANTS = PrivateFile("grants.json", "the grants cannot be read. Delete the file, and each tool asks again")


class Plea(Struct, frozen=True):
    """`needs` has real paths. `code` is the tool and every project module that it imports, by path."""

    tool: str
    path: str
    needs: Needs
    code: dict[str, str]

    @property
    def digest(self) -> str:
        return sha256(json.dumps([msgspec.to_builtins(self.needs), sorted(self.code.items())]).encode()).hexdigest()

    @property
    def is_granted(self) -> bool:
        return not self.needs or _GRANTS.read().get(self.path) == self.digest

    def question(self) -> str:
        changed = f"{self.tool} has changed since you allowed it. It" if self.path in _GRANTS.read() else self.tool
        files = ", ".join(os.path.relpath(path, os.path.dirname(self.path)) for path in self.code)
        asks = "".join(f"\n  - {each}" for each in self.needs.listed())
        return f"{changed} asks to:{asks}\nRead {files} first. The grant lasts until that code changes."

    def grant(self) -> None:
        _GRANTS.write(_GRANTS.read() | {self.path: self.digest})


def plea_of(folder: TaskFolder, tool: Tool, config: Config) -> Plea:
    """Raises a `Problem` for what can never be granted."""
    path, needs = folder.locate(tool.file), tool.needs
    if not needs:
        return Plea(tool.name, str(path), needs, {})
    for name in key_variables(config).intersection(needs.env):
        raise Problem(f"{name} is a model's key, which no tool may see. Give the tool a variable of its own", tool.file)

    def real(written: str) -> str:
        found, ours = Path(os.path.realpath(folder.path / os.path.expanduser(written))), config_folder().resolve()
        if found.is_relative_to(ours) or ours.is_relative_to(found) or found.is_relative_to("/proc"):
            raise Problem(f"{written} would lay xpshifu's own keys and grants open. Name less", tool.file)
        return str(found)

    needs = Needs(needs.network, tuple(map(real, needs.read)), tuple(map(real, needs.write)), needs.env)
    return Plea(tool.name, str(path), needs, _with_imports(path, tool.source, folder.root))


def revoke(folder: TaskFolder, file: str) -> bool:
    """Whether there was a grant."""
    grants = _GRANTS.read()
    had = grants.pop(str(folder.locate(file)), None) is not None
    if had:
        _GRANTS.write(grants)
    return had


def _with_imports(path: Path, source: str, root: Path) -> dict[str, str]:
    """The worker refuses any project module that this misses."""
    bases = [*(each for each in path.parents if each.is_relative_to(root.parent)), root / "src"]
    packages = [each / "__init__.py" for each in path.parents if each.is_relative_to(root)]
    code, waiting = {str(path): source}, [*packages, *_imported(path, source, bases)]
    while waiting:
        each = waiting.pop()
        if str(each) not in code and each.is_relative_to(root) and os.path.isfile(each):
            code[str(each)] = found = text.read(each) or ""
            waiting += _imported(each, found, bases)
        if len(code) > _MOST_MODULES:
            raise Problem(f"a tool with permissions may import {_MOST_MODULES:,} of the project's modules", path.name)
    return code


def _imported(path: Path, source: str, bases: list[Path]) -> Iterator[Path]:
    """Every file that one of its import statements could mean."""
    with suppress(SyntaxError):
        for node in ast.walk(parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
                for alias in node.names:
                    for place in path.parents[level - 1 : level] if level else bases:
                        for part in filter(None, f"{module}.{alias.name}".split(".")):
                            yield from (place / f"{part}.py", (place := place / part) / "__init__.py")
