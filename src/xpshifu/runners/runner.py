"""Runs a task's cases on any text of its target, away from the user's files."""

import os
import shutil
import signal
import tempfile
from collections import deque
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from pathlib import Path

import msgspec

from xpshifu.files.problem import Problem, os_problems
from xpshifu.languages import language_of
from xpshifu.runners.channel import Broken, Channel, Message
from xpshifu.runners.process import LIMITS, Worker
from xpshifu.runners.sandbox import NoSandbox, Sandbox, system_sandbox, unavailable
from xpshifu.runners.sandbox.reach import Reach
from xpshifu.runners.verdict import Outcome, Verdict, judge
from xpshifu.runners.worker import wire
from xpshifu.runners.worker.stamps import stamp
from xpshifu.task.case import Case
from xpshifu.task.folder import TaskFolder
from xpshifu.task.task import Task

_START_SECONDS = 60
_GRACE_SECONDS = 1  # for a case that cannot hear its own alarm
_IMPORT_TIMEOUTS = 5  # a first import of a large package takes longer than a case may


class Runner:
    """One for each project, since the worker's confinement is."""

    def __init__(self, root: Path, *, confined: bool = True) -> None:
        self.root = root
        self._confined = confined
        self._warm: tuple[Worker, Sandbox, Reach] | None = None
        self._preload: list[str] = []
        self._read: dict[tuple[str, str], str] = {}

    def warm_up(self) -> tuple[Worker, Sandbox, Reach]:
        if self._warm is None or not self._warm[0].usable:
            self.close()
            sandbox, reach = system_sandbox() if self._confined else NoSandbox(), Reach(self.root)
            self._warm = Worker(sandbox, reach), sandbox, reach
        return self._warm

    def close(self) -> None:
        if self._warm:
            self._warm[0].close()
        self._warm = None

    def take_changed(self) -> str | None:
        """A project file that some run read and that has changed since. All earlier runs are then forgotten."""
        changed = next((path for (path, target), was in self._read.items() if stamp(path, target) != was), None)
        if changed:
            self._read = {}
        return changed

    async def run(self, folder: TaskFolder, task: Task, code: str) -> AsyncGenerator[tuple[Case, Verdict]]:
        """Each case's verdict, in order, as soon as it is known. A case that is there twice runs once."""
        settings = task.settings
        request = {
            "root": str(self.root),
            "target": str(folder.locate(settings.target)),
            "paths": [str(folder.locate(path).parent) for path in settings.context],
            "code": code,
            "entry": settings.name,
            "timeout": settings.timeout,
        }
        is_stub = language_of(task).is_stub(code, settings.name)
        waiting = deque({case.key: case for case in task.cases}.values())
        batch = len(waiting)
        while waiting:
            # An attempt that ends early is followed by another, for the cases that are left.
            calls = [wire.encode([waiting[i].args, waiting[i].kwargs]) for i in range(min(batch, len(waiting)))]
            batch = 0
            async with aclosing(self._attempt(request | {"calls": calls}, len(calls), settings.timeout)) as outcomes:
                async for outcome, for_all in outcomes:
                    batch += 2
                    for _ in range(len(waiting) if for_all else 1):
                        case = waiting.popleft()
                        verdict = judge(case, outcome, settings.timeout)
                        if is_stub and verdict.passed:
                            verdict = msgspec.structs.replace(
                                verdict, status="fail", note="a stub's pass does not count"
                            )
                        yield case, verdict

    async def _attempt(
        self, request: Mapping[str, object], calls: int, timeout: float
    ) -> AsyncGenerator[tuple[Outcome, bool]]:
        """At least one outcome, each with whether it holds for all the cases left."""
        worker, sandbox, reach = self.warm_up()
        with os_problems("make a scratch folder", worker.scratch):
            scratch = Path(tempfile.mkdtemp(dir=worker.scratch))
        channel = Channel()
        try:
            narrowing = sandbox.narrowing(reach, scratch)
            rulesets = [] if narrowing.ruleset is None else [narrowing.ruleset]
            worker.fork([channel.theirs.fileno(), *rulesets], self._preload)
            self._preload = []
            channel.theirs.close()
            for ruleset in rulesets:
                os.close(ruleset)
            await channel.send({**request, "scratch": str(scratch), "limits": LIMITS, "filter": narrowing.filter.hex()})
            channel.group = await self._started(channel)
            try:
                imported = await channel.receive(timeout * _IMPORT_TIMEOUTS + _GRACE_SECONDS)
            except Broken as broken:
                yield broken.outcome or Outcome(died="the process ended while the file was being imported"), True
                return
            self._note(imported.read, request)
            self._preload = [name for name in imported.installed if _is_inert(name)]
            if imported.outcome:
                yield Outcome(died="no readable result") if imported.outcome.returned else imported.outcome, True
                return
            for number in range(calls):
                try:
                    message = await channel.receive(timeout + _GRACE_SECONDS)
                except Broken as broken:
                    if broken.outcome or not number:
                        yield broken.outcome or Outcome(died="the process ended with no result"), False
                    return
                self._note(message.case.read if message.case else {}, request)
                yield _outcome(message), False
                if message.strays:
                    return
        finally:
            worker.end(channel.group)
            channel.close()
            shutil.rmtree(scratch, ignore_errors=True)

    async def _started(self, channel: Channel) -> int:
        try:
            message = await channel.receive(_START_SECONDS)
        except Broken:
            self.close()
            raise Problem("the process that runs the cases did not start. Run `xpshifu doctor`") from None
        if message.unconfined:
            raise unavailable(message.unconfined)
        return message.group

    def _note(self, read: Mapping[str, str], request: Mapping[str, object]) -> None:
        for path, was in read.items():
            self._read.setdefault((path, str(request["target"])), was)


def _is_inert(module: str) -> bool:
    """Whether importing the module ahead of time is harmless. Some run a program instead."""
    parts = module.split(".")
    return all(map(str.isidentifier, parts)) and not {"__main__", "antigravity", "this", "idlelib"} & set(parts)


def _outcome(message: Message) -> Outcome:
    outcome = message.case and message.case.outcome
    if not outcome and os.WIFSIGNALED(message.status):
        number = os.WTERMSIG(message.status)
        outcome = Outcome(died=f"the process crashed: {signal.strsignal(number) if number < signal.NSIG else number}")
    elif not outcome:
        outcome = Outcome(died=f"the process exited with status {os.WEXITSTATUS(message.status)} and no result")
    elif message.strays and not outcome.timed_out:
        outcome = Outcome(died="it left a process running, which the sandbox ended")
    return msgspec.structs.replace(outcome, printed=message.printed)
