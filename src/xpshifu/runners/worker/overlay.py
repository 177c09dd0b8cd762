"""Importing the target with the attempt laid over it, and the rest of the project fresh from source."""

from __future__ import annotations

import os
import re
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, ModuleType
    from typing import Any


def import_place(root: str, target: str, code: str) -> tuple[str, list[str]]:
    """The target's name as a module, and the folders that belong on the import path."""
    folder, name = os.path.split(os.path.splitext(target)[0])
    parts = [] if name == "__init__" else [name]
    # A package need have no __init__.py. Then `src`, or a relative import, says where it begins.
    levels = (
        max((len(dots) for dots in re.findall(r"(?m)^\s*from\s+(\.+)", code)), default=0) if "from ." in code else 0
    )
    sources = folder[: folder.rindex("/src/") + 4] if "/src/" in folder[len(root) :] else ""
    while (folder + os.sep).startswith(root + os.sep) and (
        os.path.exists(f"{folder}/__init__.py")
        or len(parts) + (name == "__init__") <= max(levels, not parts)
        or (sources and folder != sources and folder.startswith(sources) and os.path.basename(folder).isidentifier())
    ):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    others = [root, *filter(os.path.isdir, [f"{root}/src"])]
    return ".".join(part.replace(".", "_") for part in parts), list(dict.fromkeys([folder, *others]))


class Overlay:
    # For a tool that has permissions: the source of each project module that the user gave them to.
    approved: dict[str, str] | None = None

    def __init__(self, root: str, target: str, code: str, paths: list[str], cold: Callable[[str], None]) -> None:
        """`cold` is told of each installed module that the project is about to import."""
        self.root, self.target, self.code, self._cold = root + os.sep, target, code, cold
        self._name, (first, *others) = import_place(root, target, code)
        sys.path[:0] = self._paths = list(dict.fromkeys([first, *paths, *others]))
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
        try:
            return import_module(self._name)
        except ImportError as error:
            # Some circles of imports work only when they are entered at the other module.
            traceback = error.__traceback__
            while traceback and traceback.tb_next:
                traceback = traceback.tb_next
            other = traceback.tb_frame.f_globals.get("__name__") if traceback else None
            if error.name != self._name or not other or other == self._name or other.startswith("importlib"):
                raise
            import_module(other)
            return import_module(self._name)

    def owns(self, path: str) -> bool:
        return path.startswith(self.root) and "site-packages" not in path and not path.startswith(_WORKER)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = None if name == self._name else PathFinder.find_spec(name, path)
        origin = self.target if name == self._name else (spec and spec.origin) or ""
        if "-packages/" in origin and self.owns(_importer()):
            self._cold(name)
        if self.approved is not None and self.owns(origin) and origin not in self.approved:
            raise ImportError(f"{origin} is not part of the code that was given permissions", name=name)
        if not (self.owns(origin) and (origin.endswith(".py") or origin == self.target)):
            return None
        loader = _FromSource(name, origin)
        loader.code = self.code if os.path.realpath(origin) == self.target else (self.approved or {}).get(origin)
        spec = ModuleSpec(name, loader, origin=origin)
        spec.has_location = True
        if origin.endswith("/__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(origin)]
        return spec


_WORKER = os.path.dirname(__file__)


def _importer() -> str:
    frame = sys._getframe(2)
    while frame.f_back and "importlib" in frame.f_code.co_filename:
        frame = frame.f_back
    return frame.f_code.co_filename


class _FromSource(SourceFileLoader):
    """Ignores cached bytecode, which misses an edit made within the same second."""

    code: str | None = None

    def get_code(self, fullname: str) -> CodeType:
        return compile(
            self.get_data(self.path) if self.code is None else self.code, self.path, "exec", dont_inherit=True
        )

    def get_source(self, fullname: str) -> str | None:
        return super().get_source(fullname) if self.code is None else self.code
