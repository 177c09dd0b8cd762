"""The project around a task, and the paths in it that a task may name."""

import os
from collections.abc import Iterator
from pathlib import Path

from xpshifu.files.problem import Problem
from xpshifu.task.case_pairs import INPUT
from xpshifu.task.settings import IMPLIED_CASES, IMPLIED_TARGET, SETTINGS

STATE_FOLDER = ".xpshifu"
NOTE = "toolbox.md"  # makes a folder a toolbox


def project_root(folder: Path) -> Path:
    home = Path.home().resolve()
    if home.is_relative_to(folder):
        raise Problem("a task cannot be the home folder or one above it. Give it a folder of its own", str(folder))
    around = [each for each in (folder, *folder.parents) if not home.is_relative_to(each)]
    for markers in ((".git",), ("pyproject.toml", "package.json", NOTE)):
        for each in around:
            if any(os.path.exists(each / marker) for marker in markers):
                return each
    return folder


def is_private(name: str) -> bool:
    """Files and folders that neither the model nor its code may see."""
    return name.lower().startswith(".env") or name.lower() in (".git", STATE_FOLDER)


def inside(root: Path, folder: Path, relative: str) -> Path:
    """The real path of a file that a task names. Links are followed, and must stay in the project."""
    if "\0" in relative:
        raise Problem("a path cannot hold a NUL character")
    path = os.path.realpath(os.path.join(folder, relative))
    if not (path + os.sep).startswith(f"{root}{os.sep}"):
        raise Problem(f"{relative} leads outside the project, {root}. A task can only use files inside it")
    if any(map(is_private, path[len(str(root)) :].split(os.sep))):
        raise Problem(f"{relative} is private (.env*, .git, .xpshifu), so a task cannot use it")
    return Path(path)


def is_packages(folder: str) -> bool:
    """Whether a folder holds installed packages and not the project's own files."""
    return os.path.basename(folder) in ("node_modules", "site-packages") or os.path.exists(f"{folder}/pyvenv.cfg")


def is_task(folder: Path) -> bool:
    if (folder / SETTINGS).exists():
        return True
    return os.path.isfile(folder / IMPLIED_TARGET) and any((folder / IMPLIED_CASES).glob(f"*{INPUT}"))


def is_toolbox(folder: Path) -> bool:
    return os.path.isfile(folder / NOTE) and not is_task(folder)


def tasks_below(folder: Path, *, toolboxes: bool = False) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and not is_packages(f"{parent}/{name}")
        )
        if SETTINGS in files or (toolboxes and NOTE in files) or (IMPLIED_TARGET in files and is_task(Path(parent))):
            yield Path(parent)


def git_ignored(root: Path, paths: list[Path]) -> list[Path]:
    if not paths or not (root / ".git").exists():
        return []
    import subprocess

    # A repository's own config could otherwise name a program for git to run.
    command = ["git", "-c", "core.fsmonitor=false", "check-ignore", "-z", "--stdin"]
    environment = {name: os.environ[name] for name in ("PATH", "HOME", "XDG_CONFIG_HOME") if name in os.environ}
    names = b"\0".join(map(bytes, paths))
    try:
        answer = subprocess.run(command, input=names, cwd=root, env=environment, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Problem("git is needed to check that no file for the model is git-ignored. Install git") from error
    if answer.returncode > 1:
        raise Problem(f"git cannot say if a context file is ignored: {answer.stderr.decode(errors='replace').strip()}")
    return [Path(os.fsdecode(name)) for name in answer.stdout.split(b"\0") if name]
