"""What generated code may read: its toolchain and the project, less the project's secrets and cases."""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.runners.toolchain import Program
from xpshifu.task.case_pairs import INPUT, OUTPUT
from xpshifu.task.project import is_packages, is_private
from xpshifu.task.settings import SETTINGS, parse_settings
from xpshifu.user.needs import NOTHING, Needs
from xpshifu.user.places import PACKAGE, config_folder

WORKER = PACKAGE / "runners" / "worker"
DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store"),
    *("/System/Library", "/Library/Frameworks", "/opt/homebrew", "/private/var/db/timezone", "/private/var/db/dyld"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/timezone", "/etc/mime.types", "/etc/os-release", "/etc/alternatives"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)
_FOR_THE_NETWORK = (
    *(f"/etc/{name}" for name in ("resolv.conf", "hosts", "host.conf", "nsswitch.conf", "gai.conf", "services")),
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates"),
    *("/etc/pki/tls/certs", "/etc/pki/tls/openssl.cnf", "/etc/pki/ca-trust", "/etc/crypto-policies"),
)
# Case files are matched anywhere in a name, to take in an editor's backups and swap files.
_CASE_FILES = "|".join(map(re.escape, ("cases.yaml", "cases.yml", INPUT, OUTPUT, "test-plan.json")))
_MATTERS = re.compile(rf"{_CASE_FILES}|^{re.escape(SETTINGS)}$|(?i:^\.env|^\.git$|^\.xpshifu$)")
_TEST_FILE = re.compile(r"(?i)(test|spec).*\.(py|[cm]?js)$")
EXPORTED = "Exported by xpshifu"  # in the first line of such a file
_SETTLED_NS = 2 * 10**9  # a folder changed more lately than this may change again within one tick of its clock


class Reach:
    def __init__(self, root: Path, *programs: Program, granted: Needs = NOTHING) -> None:
        """Only a tool is ever `granted` more, and only by the user."""
        self.root, self.granted = str(root), granted
        self.only: list[str] | None = None  # the parts of the project, if not all of it
        self.toolchain = _outermost(map(os.path.realpath, (*_SYSTEM, *(p for each in programs for p in each.reads))))
        # Any of these may lie inside the toolchain: a project under /usr/src, or our own samples with their cases.
        self.elsewhere = {os.path.realpath(each) for each in (Path.home(), config_folder(), root)}
        self.elsewhere |= {str(PACKAGE / "sample_projects"), str(PACKAGE / "recordings")}
        self._listings: dict[str, tuple[int, list[str], list[str]]] = {}

    def for_the_worker(self) -> list[str]:
        """The warm worker runs only installed code, and is confined in case that misbehaves."""
        return [*self._outside_the_project(self.elsewhere), self.root]

    def for_an_attempt(self) -> list[str]:
        """Worked out afresh each time, since files come and go while the worker is warm."""
        apart = {each for each in self.elsewhere if not each.startswith(str(PACKAGE))} | {self.root}
        return [*self._outside_the_project(apart), *self.in_the_project()]

    def in_the_project(self) -> list[str]:
        return list(_carved(self.root, self.secrets(exports=True))) if self.only is None else self.only

    def secrets(self, *, exports: bool = False) -> set[str]:
        """Exported cases are kept from a case's code, but a check has to run them."""
        found = {os.path.realpath(config_folder())}
        for folder, names in self._walk():
            found |= {
                f"{folder}/{name}" for name in names if name != SETTINGS and (exports or not _is_export(folder, name))
            }
            if SETTINGS in names:
                found |= _named_cases(folder)
        return found | set(map(os.path.realpath, filter(os.path.islink, found)))

    def tasks(self) -> list[str]:
        return sorted(folder for folder, names in self._walk() if SETTINGS in names)

    def _walk(self) -> Iterator[tuple[str, list[str]]]:
        """Each of the project's folders that holds secrets or settings, with their names."""
        folders = [self.root]
        while folders:
            inner, names = self._listing(folder := folders.pop())
            folders += inner
            if names:
                yield folder, names

    def _outside_the_project(self, holes: Collection[str]) -> list[str]:
        granted = map(os.path.realpath, (*self.granted.read, *_FOR_THE_NETWORK * self.granted.network))
        return [*(path for each in self.toolchain for path in _carved(each, holes)), str(WORKER), *granted]

    def _listing(self, folder: str) -> tuple[list[str], list[str]]:
        """The paths of a folder's own folders, and the names in it that matter here."""
        try:
            changed = os.stat(folder).st_ctime_ns
            known = self._listings.get(folder)
            if known and known[0] == changed:
                return known[1:]
            with os.scandir(folder) as entries:
                kinds = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries]
        except OSError:
            return [], []
        inner = [f"{folder}/{name}" for name, is_folder in kinds if is_folder and not is_private(name)]
        inner = [path for path in inner if not is_packages(path)]
        files = [
            name
            for name, is_folder in kinds
            if (is_private(name) if is_folder else _MATTERS.search(name) or _is_export(folder, name))
        ]
        if time.time_ns() - changed > _SETTLED_NS:
            self._listings[folder] = (changed, inner, files)
        return inner, files


def _is_export(folder: str, name: str) -> bool:
    if not _TEST_FILE.search(name) or _MATTERS.search(name):
        return False
    with suppress(OSError):
        descriptor = os.open(f"{folder}/{name}", os.O_RDONLY | os.O_NONBLOCK)
        try:
            return EXPORTED.encode() in os.read(descriptor, 200)
        finally:
            os.close(descriptor)
    return False


def _named_cases(folder: str) -> set[str]:
    with suppress(Problem, OSError, ValueError):
        source = text.read(Path(folder, SETTINGS)) or ""
        # First by a pattern, so that a mistake elsewhere in the file does not lay the cases open.
        named = re.search(r"""\bcases["']?\s*:\s*["']?([^"'#,}\n]+)""", source)
        written = [named[1].strip().replace("\\", "/")] if named else []
        with suppress(Problem):
            written = [parse_settings(source).cases]
        if written and os.path.isfile(path := os.path.realpath(f"{folder}/{written[0]}")):
            parent, name = os.path.split(path)
            return {f"{parent}/{each}" for each in os.listdir(parent) if name in each}
    return set()


def _outermost(paths: Iterable[str]) -> list[str]:
    existing = set(filter(os.path.exists, paths))
    return sorted(path for path in existing if not any(path.startswith(other + "/") for other in existing))


def _carved(path: str, holes: Collection[str]) -> Iterator[str]:
    """The fewest files and folders that cover `path` but none of the holes in it."""
    inner = {hole for hole in holes if hole.startswith(path + "/")}
    split = {str(parent) for hole in inner for parent in Path(hole).parents}
    stack = [path]
    while stack:
        each = stack.pop()
        if each not in split:
            yield each
            continue
        with suppress(OSError), os.scandir(each) as entries:
            stack += [entry.path for entry in entries if entry.path not in inner and not entry.is_symlink()]
