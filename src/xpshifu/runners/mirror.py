"""A copy of the project for its own tests to run in, without its secrets and cases."""

import os
import re
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress

from xpshifu.files.problem import Problem
from xpshifu.task.project import is_packages

MAX_FILES, MAX_BYTES = 200_000, 4 * 2**30
_MAX_REPORT = 64 * 2**20
_OF_TESTS = re.compile(r"test|spec|makefile", re.IGNORECASE)
Stamp = tuple[int, int, int, int]


class Mirror:
    def __init__(self, root: str, place: str) -> None:
        self.root, self.place = root, place
        # Each path below the root: its stamp there, and its stamp here when it was copied.
        self._copied: dict[str, tuple[Stamp, Stamp]] = {}
        self.originals: list[str] = []  # whatever a run may have read
        self.packages: list[str] = []  # linked and not copied

    def stage(self, secrets: Collection[str], target: str, code: bytes) -> None:
        """Afterwards nothing is left of an earlier run, so nothing built from an earlier attempt can pass for this."""
        wanted = dict(self._listing(secrets, target))
        self._sweep(self.place, wanted)
        os.makedirs(self.place, exist_ok=True)
        copied = {}
        for path, (status, link) in wanted.items():
            source, copy = self.root + path, self.place + path
            if link is None and stat.S_ISDIR(status.st_mode):
                os.makedirs(copy, exist_ok=True)
            elif os.path.lexists(copy):
                copied[path] = self._copied[path]
            else:
                with suppress(FileNotFoundError, PermissionError):
                    os.symlink(link, copy) if link else shutil.copy2(source, copy)
                    copied[path] = (_stamp(status), _stamp(os.lstat(copy)))
        self._copied = copied
        laid_over = self.place + target[len(self.root) :]
        os.makedirs(os.path.dirname(laid_over), exist_ok=True)
        with open(laid_over, "xb") as file:
            file.write(code)
        with suppress(FileNotFoundError):
            shutil.copymode(target, laid_over)

    def changed_test(self) -> str | None:
        """A text file of the tests that the run wrote to or removed."""
        for path, (_, stamp) in self._copied.items():
            if _OF_TESTS.search(path) and not path.endswith((".xml", ".log")) and _stamp_at(self.place + path) != stamp:
                with suppress(OSError), open(self.root + path, "rb") as original:
                    if b"\0" not in original.read(1024):
                        return path[1:]
        return None

    def reports(self, beside: str) -> list[bytes]:
        """The XML files that the run wrote, here or in a folder `beside`."""
        found = []
        for folder, _, names in (*os.walk(self.place), *os.walk(beside)):
            for path in (f"{folder}/{name}" for name in names if name.endswith(".xml")):
                known, status = self._copied.get(path[len(self.place) :]), os.lstat(path)
                is_new = not known or known[1] != _stamp(status)
                if is_new and stat.S_ISREG(status.st_mode) and status.st_size < _MAX_REPORT:
                    with suppress(OSError), open(os.open(path, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                        found.append(file.read(_MAX_REPORT))
        return found

    def _listing(
        self, secrets: Collection[str], target: str
    ) -> Iterator[tuple[str, tuple[os.stat_result, str | None]]]:
        """Each path, parents first, with what it should link to if it is not to be copied."""
        folders, size = [self.root], 0
        originals, packages = [], []
        while folders:
            folder = folders.pop()
            in_packages = "/node_modules" in folder[len(self.root) :]
            originals += [folder] * (not in_packages)
            for entry in _entries(folder):
                path, status = entry.path, entry.stat(follow_symlinks=False)
                if path in secrets or path == target or entry.name == "__pycache__":
                    continue
                link = None
                if entry.is_symlink():  # one that leads into the project leads into the mirror
                    real = os.path.realpath(path)
                    link = self.place + real[len(self.root) :] if real.startswith(f"{self.root}/") else real
                elif entry.is_dir() and (entry.name == "node_modules" or (in_packages and entry.name[0] == "@")):
                    folders.append(path)
                    packages.append(path)
                elif in_packages or (entry.is_dir() and is_packages(path)):
                    link = path
                    packages += [path] * (not in_packages)
                elif entry.is_dir():
                    if os.path.exists(f"{path}/CACHEDIR.TAG"):  # such as cargo's target
                        continue
                    folders.append(path)
                elif entry.is_file():
                    originals.append(path)
                    size += status.st_size
                else:
                    continue
                yield path[len(self.root) :], (status, link)
            if len(originals) > MAX_FILES or size > MAX_BYTES:
                limit = f"{MAX_FILES:,} files or {MAX_BYTES >> 30} GB"
                raise Problem(f"`check` runs in a copy of the project, and this one is past the limit of {limit}")
        self.originals, self.packages = originals, packages

    def _sweep(self, folder: str, wanted: dict[str, tuple[os.stat_result, str | None]]) -> None:
        if os.path.islink(folder) or os.path.isfile(folder):
            os.unlink(folder)
        for entry in _entries(folder):
            path = entry.path[len(self.place) :]
            status, link = wanted.get(path, (None, None))
            if not entry.is_dir(follow_symlinks=False):
                if not status or self._copied.get(path) != (_stamp(status), _stamp(entry.stat(follow_symlinks=False))):
                    os.unlink(entry.path)
            elif status and link is None and stat.S_ISDIR(status.st_mode):
                self._sweep(entry.path, wanted)
            else:
                shutil.rmtree(entry.path)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
        return list(entries)
    return []


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _stamp_at(path: str) -> Stamp | None:
    with suppress(OSError):
        return _stamp(os.lstat(path))
    return None
