"""A share of a run's cases, taken through as many attempts in the worker as they need."""

import os
import shutil
import signal
import tempfile
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from xpshifu.files.problem import Problem, os_problems
from xpshifu.runners.channel import UNREADABLE, Broken, Channel, Ending, Message
from xpshifu.runners.process import LIMITS, Worker
from xpshifu.runners.sandbox import unavailable
from xpshifu.runners.verdict import Outcome
from xpshifu.runners.worker import wire
from xpshifu.task.case import Case

_START_SECONDS = 60
_GRACE_SECONDS = 1  # for a case that cannot hear its own alarm


class Lane:
    def __init__(
        self,
        cases: Sequence[Case],
        request: Mapping[str, Any],
        report: Callable[[Case, Outcome], None],
        note: Callable[[Mapping[str, str]], None],
    ) -> None:
        """`note` takes the stamps of the project files that the code reads."""
        self._waiting = deque(cases)
        self._request, self._report, self._note = request, report, note

    async def run(self, warm_worker: Callable[[], Worker]) -> None:
        batch = len(self._waiting)
        while left := len(self._waiting):
            await self._attempt(warm_worker(), min(batch, left))
            # An attempt that ended early may do so again, so the next is not sent all that is left.
            batch = 2 * (left - len(self._waiting))

    async def _attempt(self, worker: Worker, batch: int) -> None:
        """Settles at least one case."""
        with os_problems("make a scratch folder", worker.scratch):
            scratch = Path(tempfile.mkdtemp(dir=worker.scratch))
        channel = Channel()
        try:
            seccomp = worker.fork(channel.theirs, scratch)
            calls = ["list", *(wire.encode([self._waiting[i].args, self._waiting[i].kwargs]) for i in range(batch))]
            await channel.send(
                {**self._request, "calls": calls, "scratch": str(scratch), "limits": LIMITS, "filter": seccomp}
            )
            await self._start(channel)
            if failure := await self._import(channel, worker):
                while self._waiting:
                    self._report(self._waiting.popleft(), failure)
            else:
                await self._cases(channel, batch)
        finally:
            worker.end(channel.group)
            channel.close()
            shutil.rmtree(scratch, ignore_errors=True)

    async def _start(self, channel: Channel) -> None:
        """No generated code has run yet, so these two messages can be believed."""
        channel.allow(_START_SECONDS)
        try:
            channel.group = (await channel.receive()).group
            cause = (await channel.receive()).unconfined
        except Broken:
            raise Problem("the process that runs the cases did not start. Run `xpshifu doctor`") from None
        if cause:
            raise unavailable(cause)

    async def _import(self, channel: Channel, worker: Worker) -> Outcome | None:
        channel.allow(self._request["import_timeout"] + _GRACE_SECONDS)
        try:
            message = await channel.receive()
        except Broken as broken:
            return broken.outcome or Outcome(died="the process ended while the file was being imported")
        self._note(message.read)
        worker.preload(message.installed)
        return UNREADABLE if message.outcome and message.outcome.returned else message.outcome

    async def _cases(self, channel: Channel, batch: int) -> None:
        for number in range(batch):
            channel.allow(self._request["timeout"] + _GRACE_SECONDS)
            channel.patience = (
                min((batch - number - 1) * 0.0003, 0.01) if batch - number > 4 and not self._request["hurried"] else 0
            )
            try:
                result = await channel.receive()
                ending = result.ended or (await channel.receive()).ended
            except Broken as broken:
                if broken.outcome or not number:
                    self._report(
                        self._waiting.popleft(), broken.outcome or Outcome(died="the process ended with no result")
                    )
                return
            self._note(result.read)
            self._report(self._waiting.popleft(), _outcome(result, ending) if ending else UNREADABLE)
            if ending is None or ending.strays:
                return


def _outcome(result: Message, ending: Ending) -> Outcome:
    outcome = result.outcome
    status = ending.status & 0xFFFF
    if os.WIFSIGNALED(status):
        number = os.WTERMSIG(status)
        outcome = Outcome(died=f"the process crashed: {signal.strsignal(number) if number < signal.NSIG else number}")
    elif status or not outcome:
        outcome = Outcome(died=f"the process exited with status {os.WEXITSTATUS(status)} and no result")
    elif ending.strays and not outcome.timed_out:
        outcome = Outcome(died="it left a process running, which the sandbox ended")
    return replace(outcome, printed=ending.printed) if ending.printed else outcome
