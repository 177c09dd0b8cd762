"""Noting each project file that the code reads, so that the other side knows when a verdict is out of date."""

from __future__ import annotations

import os
import sys
from binascii import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_READS = frozenset(("open", "os.listdir", "os.scandir", "sqlite3.connect", "ctypes.dlopen"))


def stamp(path: str, target: str) -> str:
    """Changes when the file's content does, or the folder's list of names."""
    try:
        if not os.path.isdir(path):
            status = os.stat(path)
            return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        # The target comes and goes with undo, and editors leave files of their own around.
        names = (name for name in os.listdir(path) if name[0] not in ".#" and not name.endswith(("~", "__pycache__")))
        return str(crc32(os.fsencode("/".join(sorted(name for name in names if f"{path}/{name}" != target)))))
    except (OSError, ValueError):
        return ""


class Reads:
    def __init__(self, root: str, target: str) -> None:
        self._root = root + os.sep
        self._target = target
        self._seen = {target}
        self._fresh: dict[str, str] = {}
        sys.addaudithook(self._notice)
        for name in ("stat", "lstat", "access"):  # asking whether a file exists raises no audit event
            self._watch(name)

    def take(self) -> dict[str, str]:
        """The stamps that are new since the last call."""
        fresh, self._fresh = self._fresh, {}
        return fresh

    def _watch(self, name: str) -> None:
        real = getattr(os, name)

        def watched(path: Any, *args: Any, **kwargs: Any) -> Any:
            self._notice("open", (path,))
            return real(path, *args, **kwargs)

        setattr(os, name, watched)
        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if real in supported:
                supported.add(watched)

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _READS and isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if path not in self._seen and (path + os.sep).startswith(self._root) and "site-packages" not in path:
                self._seen.add(path)
                self._fresh[path] = stamp(path, self._target)
