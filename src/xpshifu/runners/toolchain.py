"""Which Python and which Node run a project's code, and what of the system each must read.

A project's files are not trusted, so none of this runs anything, and nothing in the project can add to what is read.
"""

import glob
import os
import re
import site
import sys
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from xpshifu.files.problem import Problem

_OLDEST_PYTHON = 9
_PARTS = ("bin", "lib", "lib64", "share/zoneinfo", "pyvenv.cfg", "Python", "Resources")


class Program(Struct, frozen=True):
    path: str
    reads: tuple[str, ...]
    packages: tuple[str, ...] = ()  # the folders that an install changes


def own_python() -> Program:
    packages = (*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else []))
    parts = (f"{prefix}/{part}" for prefix in sorted({sys.prefix, sys.base_prefix}) for part in _PARTS)
    return Program(sys.executable, (*parts, *packages), packages)


def python_for(root: Path, folder: Path, target: Path, setting: str | None) -> Program:
    """The task's `python`, else the active environment, else the project's own, else ours."""
    if setting:
        return _python(root, _named(root, folder, setting))
    conda = os.environ.get("CONDA_PREFIX") if os.environ.get("CONDA_DEFAULT_ENV") != "base" else None
    active = os.environ.get("VIRTUAL_ENV") or conda
    # An environment that was activated only to start xpshifu gives way to the project's.
    if active and os.path.realpath(active) != os.path.realpath(sys.prefix):
        return _python(root, f"{active}/bin/python")
    for parent in (each for each in target.parents if each.is_relative_to(root)):
        for name in (".venv", "venv"):
            if os.path.exists(f"{parent}/{name}/pyvenv.cfg"):
                return _python(root, f"{parent}/{name}/bin/python")
    return own_python()


def node_for(root: Path, target: Path) -> Program:
    found = on_path("node", root)
    if found is None:
        raise Problem("JavaScript and TypeScript need Node 20.6 or later, and there is no `node` on PATH. Install it")
    prefix = os.path.dirname(os.path.dirname(path := os.path.realpath(found)))
    packages = tuple(f"{each}/node_modules" for each in target.parents if each.is_relative_to(root))
    return Program(path, (path, f"{prefix}/lib"), packages)


def on_path(name: str, root: Path) -> str | None:
    """Only outside the project."""
    import shutil

    folders = [each for each in os.get_exec_path() if os.path.isabs(each) and not Path(each).is_relative_to(root)]
    return None if "/" in name else shutil.which(name, path=os.pathsep.join(folders))


def _named(root: Path, folder: Path, setting: str) -> str:
    if re.fullmatch(r"python[\d.]*", setting):
        if found := on_path(setting, root):
            return found
        raise Problem(f"the task asks for {setting}, which is not on PATH. Install it, or change `python`")
    path = os.path.normpath(folder / setting)
    if "\0" in path or not Path(path).is_relative_to(root):
        raise Problem(f"`python` leads outside the project. To use {setting}, activate it before you start xpshifu")
    return f"{path}/bin/python" if os.path.isdir(path) else path


def _python(root: Path, path: str) -> Program:
    if not (os.path.isfile(path) and os.access(path, os.X_OK)):
        raise Problem(f"there is no Python at {path}. Make the environment again, or set `python` in xpshifu.yaml")
    prefix = os.path.dirname(os.path.dirname(path))
    if os.path.realpath(prefix) == os.path.realpath(sys.prefix):
        return own_python()
    homes = [os.path.dirname(os.path.realpath(path))]
    with suppress(OSError, ValueError):
        homes += re.findall(r"(?m)^home\s*=\s*(.*?)\s*$", Path(prefix, "pyvenv.cfg").read_text()[:10_000])
    bases = [os.path.dirname(os.path.realpath(home)) for home in homes]
    base = next((each for each in bases if glob.glob(f"{glob.escape(each)}/lib*/python*/os.py")), None)
    if base is None:
        raise Problem(f"{path} is not a Python with its library beside it, as a shim is not. Make a .venv with it")
    packages = tuple(glob.glob(f"{glob.escape(prefix)}/lib/python*/*-packages"))
    version = re.search(r"python(\d)\.(\d+)", f"{os.path.basename(os.path.realpath(path))} {' '.join(packages)}")
    if version and (int(version[1]), int(version[2])) < (3, _OLDEST_PYTHON):
        raise Problem(f"{path} is Python {version[1]}.{version[2]}, and cases need 3.{_OLDEST_PYTHON} or later")
    outside = (each for each in (prefix, base) if not Path(each).is_relative_to(root))
    return Program(path, tuple(f"{each}/{part}" for each in outside for part in _PARTS), packages)
