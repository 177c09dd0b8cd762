"""Where a language's cases run: in a fork of the project's Python, or in a Node process of their own."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from xpshifu.files.problem import Problem
from xpshifu.runners.process import MAX_MEMORY, Worker
from xpshifu.runners.sandbox import Sandbox
from xpshifu.runners.sandbox.reach import WORKER, Reach
from xpshifu.runners.toolchain import Program, own_python

if TYPE_CHECKING:
    import asyncio

    from xpshifu.runners.fork import Fork

_MAX_WARM = 500  # modules


class Host(Protocol):
    program: Program
    worker: Worker
    cases_a_lane: int  # the fewest that are worth a process of their own

    async def begin(self, job: Mapping[str, Any]) -> "Fork":
        """A confined process that has been given the job."""

    def keep_warm(self, modules: Sequence[str]) -> None:
        """Have these installed modules loaded ahead of later attempts."""

    def import_first(self, module: str) -> bool:
        """The same for one that an attempt gave up over. False if that is not a reason to start again."""

    async def prepare(self, target: str) -> None:
        """Make ready for the next run."""

    def close(self) -> None: ...


async def started(worker: Worker, request: Mapping[str, Any]) -> "Fork":
    from xpshifu.runners.fork import Fork

    fork = Fork(worker)
    try:
        await fork.start(request)
    except BaseException:
        fork.close()
        raise
    return fork


class PythonHost:
    cases_a_lane = 4

    def __init__(self, program: Program, sandbox: Sandbox, reach: Callable[..., Reach]) -> None:
        self.program = program
        self.worker = Worker(sandbox, reach(program), program, {"RLIMIT_AS": MAX_MEMORY})
        self._warm: set[str] = set()

    async def begin(self, job: Mapping[str, Any]) -> "Fork":
        return await started(self.worker, {**job, "warm": list(self._warm)})

    def keep_warm(self, modules: Sequence[str]) -> None:
        self.worker.preload(modules)

    def import_first(self, module: str) -> bool:
        self.worker.preload([module])
        self._warm.add(module)
        return len(self._warm) < _MAX_WARM

    async def prepare(self, target: str) -> None:
        pass

    def close(self) -> None:
        self.worker.close()


class NodeHost:
    """Node cannot fork, so a spare process is started ahead, and loads the slow packages while nobody waits."""

    cases_a_lane = 200

    def __init__(self, program: Program, sandbox: Sandbox, reach: Callable[..., Reach]) -> None:
        self.program = program
        self._reach = reach(own_python(), program)
        # V8 reserves far more address space than it uses.
        self.worker = Worker(sandbox, self._reach, own_python(), {"RLIMIT_DATA": MAX_MEMORY}, program.packages)
        self._slow: dict[str, None] = {}
        self._spare: tuple[object, asyncio.Task[Fork]] | None = None

    async def begin(self, job: Mapping[str, Any]) -> "Fork":
        if self._spare and self._spare[0] == self._conditions(job["target"]):
            (_, spare), self._spare = self._spare, None
            fork = await spare
        else:
            fork = await self._start(job["target"])
        try:
            await fork.channel.send(job)
        except BaseException:
            fork.close()
            raise
        return fork

    def keep_warm(self, modules: Sequence[str]) -> None:
        self._slow |= dict.fromkeys(each for each in modules[:20] if "/node_modules/" in each and len(self._slow) < 50)

    def import_first(self, module: str) -> bool:
        return False

    async def prepare(self, target: str) -> None:
        import asyncio

        conditions = self._conditions(target)
        if not (self._spare and self._spare[0] == conditions):
            self._drop_spare()
            self._spare = conditions, asyncio.create_task(self._start(target))

    def close(self) -> None:
        self._drop_spare()
        self.worker.close()

    def _drop_spare(self) -> None:
        if self._spare and not self._spare[1].cancel() and not self._spare[1].cancelled():
            with suppress(Problem):
                self._spare[1].result().close()
        self._spare = None

    def _conditions(self, target: str) -> object:
        """A spare was confined to the project as it was then, and each grant is tied to a file and not to its name."""
        grants = []
        for path in self._reach.in_the_project():
            with suppress(OSError):
                grants += [(path, os.lstat(path).st_ino)] * (path != target)
        return target, tuple(self._slow), sorted(grants)

    async def _start(self, target: str) -> "Fork":
        flags = ["--experimental-vm-modules", "--experimental-import-meta-resolve", "--no-warnings"]
        ahead = json.dumps({"root": self._reach.root, "target": target, "slow": list(self._slow)})
        words = [self.program.path, *flags, f"--max-old-space-size={MAX_MEMORY * 3 // 4 >> 20}"]
        command = {"words": [*words, str(WORKER / "node" / "main.cjs"), ahead], "folder": "", "talks": True}
        return await started(self.worker, {"command": command | {"environment": {"OPENSSL_CONF": os.devnull}}})
