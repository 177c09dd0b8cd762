"""Importing the target with the attempt laid over it, and the rest of the project fresh from source."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType
    from typing import Any


class Overlay:
    def __init__(self, root: str, target: str, code: str, paths: list[str]) -> None:
        self.root, self.target, self.code = root + os.sep, target, code
        folder, name = os.path.split(os.path.splitext(target)[0])
        parts = [] if name == "__init__" else [name]
        while os.path.exists(f"{folder}/__init__.py") or not parts:
            if not (folder + os.sep).startswith(self.root):
                break
            folder, package = os.path.split(folder)
            parts.insert(0, package)
        self._name = ".".join(part.replace(".", "_") for part in parts)
        sys.path[:0] = self._paths = list(dict.fromkeys([folder, *paths, root]))
        sys.meta_path.insert(0, self)

    def load(self) -> ModuleType:
        # The project's own modules come first, even where the warm worker has loaded one of the same name.
        own = {self._name.partition(".")[0]}
        for folder in filter(os.path.isdir, self._paths):
            for name in {entry.removesuffix(".py") for entry in os.listdir(folder)} & sys.modules.keys():
                found = os.path.exists(f"{folder}/{name}.py") or os.path.exists(f"{folder}/{name}/__init__.py")
                if found and name not in (*sys.builtin_module_names, "os", "__main__"):
                    own.add(name)
        for name in [name for name in sys.modules if name.partition(".")[0] in own]:
            del sys.modules[name]
        return import_module(self._name)

    def owns(self, path: str) -> bool:
        return path.startswith(self.root) and "site-packages" not in path and not path.startswith(_WORKER)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = None if name == self._name else PathFinder.find_spec(name, path)
        origin = self.target if name == self._name else (spec and spec.origin) or ""
        if not (self.owns(origin) and origin.endswith(".py")):
            return None
        loader = _FromSource(name, origin)
        loader.code = self.code if os.path.realpath(origin) == self.target else None
        spec = ModuleSpec(name, loader, origin=origin)
        spec.has_location = True
        if origin.endswith("/__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(origin)]
        return spec


_WORKER = os.path.dirname(__file__)


class _FromSource(SourceFileLoader):
    """Ignores cached bytecode, which misses an edit made within the same second."""

    code: str | None = None

    def get_code(self, fullname: str) -> CodeType:
        return compile(
            self.get_data(self.path) if self.code is None else self.code, self.path, "exec", dont_inherit=True
        )

    def get_source(self, fullname: str) -> str | None:
        return super().get_source(fullname) if self.code is None else self.code
