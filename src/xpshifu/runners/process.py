"""The warm worker as a process: starting it confined, handing it attempts, and ending all that they start."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from xpshifu.files.problem import Problem, os_problems
from xpshifu.runners.sandbox import Sandbox, unavailable
from xpshifu.runners.sandbox.reach import WORKER, Reach
from xpshifu.runners.toolchain import Program

MAX_PROCESSES = 32
MAX_MEMORY = 2 * 2**30
_LIMITS = {"RLIMIT_FSIZE": 256 * 2**20, "RLIMIT_NOFILE": 256, "RLIMIT_CORE": 0}
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",  # the same code gives the same verdict, whatever order its sets have
    "PYTHONSAFEPATH": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "OMP_NUM_THREADS": "1",  # threads do not survive a fork
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",  # each arena counts against the limit on address space
}


class Worker:
    def __init__(
        self,
        sandbox: Sandbox,
        reach: Reach,
        python: Program,
        limits: Mapping[str, int],
        packages: Sequence[str] = (),
        *,
        max_processes: int = MAX_PROCESSES,
        builds: bool = False,
    ) -> None:
        """An attempt that `builds` may change modes and times in its scratch folder."""
        self.python, self.limits, self.max_processes = python, _LIMITS | dict(limits), max_processes
        self.spoiled = False
        # So that `~` means to a tool what it means in the paths that it was granted. It can open no more for that.
        self.home = str(Path.home()) if reach.granted.read or reach.granted.write else None
        with os_problems("make a scratch folder", tempfile.gettempdir()):
            self.scratch = Path(tempfile.mkdtemp(prefix="xpshifu-")).resolve()
        self._packages = (*python.packages, *packages)
        self._installed = self._installed_stamp()
        self._sandbox, self._reach = sandbox, reach
        self._over: list[int] = []
        self._preload: list[str] = []
        self._control, theirs = socket.socketpair()
        launch = sandbox.launch(reach, self.scratch, builds=builds)
        command = [*launch.prefix, python.path, str(WORKER / "__main__.py"), str(theirs.fileno()), reach.root]
        folders = {"HOME": str(self.scratch), "TMPDIR": str(self.scratch)}
        folders |= {"PATH": f"{os.path.dirname(python.path)}:/usr/local/bin:/usr/bin:/bin"}
        folders |= {"PYTHONUSERBASE": os.environ.get("PYTHONUSERBASE") or os.path.expanduser("~/.local")}
        granted = {name: os.environ[name] for name in reach.granted.env if name in os.environ}
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=self.scratch,
                env=granted | _ENVIRONMENT | folders,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                preexec_fn=launch.before_exec,
            )
        except (OSError, subprocess.SubprocessError) as error:
            self._control.close()
            self.scratch.rmdir()
            if isinstance(error, OSError):
                raise Problem(f"cannot start {python.path}: {error.strerror}. Run `xpshifu doctor`") from error
            raise unavailable("the kernel refused Landlock or seccomp") from error
        finally:
            theirs.close()
            for descriptor in launch.descriptors:
                os.close(descriptor)
        self._listener = launch.listener() if launch.listener else None

    @property
    def usable(self) -> bool:
        """False once packages that it may have loaded were installed or removed."""
        return self._process.poll() is None and not self.spoiled and self._installed == self._installed_stamp()

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Answer an attempt's calls to change modes and times."""
        import asyncio

        from xpshifu.runners.sandbox.metadata import serve

        loop = asyncio.get_running_loop()
        if self._listener is not None:
            loop.add_reader(self._listener, serve, self._listener, str(self.scratch))
        try:
            yield
        finally:
            if self._listener is not None:
                loop.remove_reader(self._listener)

    def preload(self, modules: Sequence[str]) -> None:
        """Have installed modules imported once, before the next attempt, and not again for each."""
        self._preload += filter(_is_inert, modules)

    def fork(self, channel: socket.socket, scratch: Path) -> str:
        """Start an attempt on the channel, and give the filter that it must apply."""
        narrowing = self._sandbox.narrowing(self._reach, scratch)
        rulesets = [] if narrowing.ruleset is None else [narrowing.ruleset]
        # The message also names the attempts that are over, for the worker to collect.
        words = ["fork", *map(str, self._over), *self._preload]
        self._over, self._preload = [], []
        with suppress(OSError):  # a dead worker shows as a closed channel
            socket.send_fds(self._control, [" ".join(words).encode()[:60_000]], [channel.fileno(), *rulesets])
        channel.close()
        for ruleset in rulesets:
            os.close(ruleset)
        return narrowing.filter.hex()

    def end(self, group: int | None) -> None:
        if group:
            self._over.append(group)
            with suppress(OSError):
                os.killpg(group, signal.SIGKILL)

    def close(self) -> None:
        self._control.close()
        with suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)
        if self._listener is not None:
            os.close(self._listener)

    def _installed_stamp(self) -> list[int]:
        return [os.stat(folder).st_mtime_ns for folder in self._packages if os.path.isdir(folder)]


def overrun(group: int, max_processes: int) -> str | None:
    """What an attempt's processes take together beyond the limits, which the kernel only holds each one to."""
    processes = pages = 0
    for name in os.listdir("/proc") if sys.platform == "linux" else ():
        with suppress(OSError, ValueError):
            if name.isdigit() and os.getpgid(int(name)) == group:
                processes += 1
                pages += int(Path("/proc", name, "statm").read_text().split()[1])
    if processes > max_processes:
        return f"the sandbox stopped it at more than {max_processes} processes"
    if pages * os.sysconf("SC_PAGE_SIZE") > 2 * MAX_MEMORY:
        return f"the sandbox stopped its processes at {2 * MAX_MEMORY >> 30} GB of memory"
    return None


def _is_inert(module: str) -> bool:
    """Whether importing the module ahead of time is harmless. Some run a program instead."""
    parts = module.split(".")
    plain = module.isascii() and all(map(str.isidentifier, parts))
    return plain and not {"__main__", "antigravity", "this", "idlelib"} & set(parts)
