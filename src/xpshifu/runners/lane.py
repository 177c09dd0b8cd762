"""A share of a run's cases, taken through as many attempts in the worker as they need."""

import os
import signal
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from xpshifu.runners.channel import UNREADABLE, Broken, Channel, Ending, Message
from xpshifu.runners.hosts import Host
from xpshifu.runners.verdict import Outcome
from xpshifu.runners.worker import wire
from xpshifu.task.case import Case

_ENDED_IN_IMPORT = Outcome(died="the process ended while the file was being imported")
_GRACE_SECONDS = 1  # for a case that cannot hear its own alarm


class _Cold(Exception):
    """The attempt stopped to let the worker import a package."""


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
        self._cold: set[str] = set()

    async def run(self, warm_host: Callable[[], Host]) -> None:
        batch = len(self._waiting)
        while left := len(self._waiting):
            host = warm_host()
            batch = min(batch, left)
            calls = ["list", *(_encoded(self._waiting[index]) for index in range(batch))]
            fork = await host.begin({**self._request, "calls": calls})
            try:
                await self._attempt(fork.channel, host, batch)
                # An attempt that ended early may do so again, so the next is not sent all that is left.
                batch = 2 * (left - len(self._waiting))
            except _Cold:
                pass
            finally:
                fork.close()

    async def _attempt(self, channel: Channel, host: Host, batch: int) -> None:
        """Settles at least one case."""
        if failure := await self._import(channel, host):
            while self._waiting:
                self._report(self._waiting.popleft(), failure)
        else:
            await self._cases(channel, host, batch)

    async def _receive(self, channel: Channel, host: Host) -> Message:
        message = await channel.receive()
        self._note(message.read)
        if message.cold:
            is_new, self._cold = message.cold not in self._cold, self._cold | {message.cold}
            raise _Cold if host.import_first(message.cold) and is_new else Broken(UNREADABLE)
        host.keep_warm(message.installed)
        return message

    async def _import(self, channel: Channel, host: Host) -> Outcome | None:
        channel.allow(self._request["import_timeout"] + _GRACE_SECONDS)
        try:
            message = await self._receive(channel, host)
        except Broken as broken:
            return broken.outcome or _ENDED_IN_IMPORT
        if message.ended:
            return replace(_ENDED_IN_IMPORT, printed=message.ended.printed)
        return UNREADABLE if message.outcome and message.outcome.returned else message.outcome

    async def _cases(self, channel: Channel, host: Host, batch: int) -> None:
        for number in range(batch):
            channel.allow(self._request["timeout"] + _GRACE_SECONDS)
            channel.patience = (
                min((batch - number - 1) * 0.0003, 0.01) if batch - number > 4 and not self._request["hurried"] else 0
            )
            try:
                result = await self._receive(channel, host)
                ending = result.ended or (await channel.receive()).ended
            except Broken as broken:
                if broken.outcome or not number:
                    self._report(
                        self._waiting.popleft(), broken.outcome or Outcome(died="the process ended with no result")
                    )
                return
            self._report(self._waiting.popleft(), _outcome(result, ending) if ending else UNREADABLE)
            if ending is None or ending.strays or ending.last:
                return


def _encoded(case: Case) -> object:
    return ["list", *(["list", step.method, wire.encode(step.args), wire.encode(step.kwargs)] for step in case.steps)]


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
