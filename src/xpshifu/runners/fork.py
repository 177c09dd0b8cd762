"""One attempt's processes: a fork of the warm worker, confined further, with a scratch folder of its own."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from xpshifu.files.problem import Problem, os_problems
from xpshifu.runners.channel import Broken, Channel
from xpshifu.runners.process import Worker
from xpshifu.runners.sandbox import unavailable

_START_SECONDS = 60  # the worker may be importing a large package


class Fork:
    def __init__(self, worker: Worker, scratch: Path | None = None) -> None:
        """A `scratch` folder that is given outlives the fork."""
        with os_problems("make a scratch folder", worker.scratch):
            self._own = None if scratch else Path(tempfile.mkdtemp(dir=worker.scratch))
        self._worker, self._scratch = worker, scratch or self._own or Path()
        self.channel = Channel(worker.max_processes)

    async def start(self, request: Mapping[str, Any]) -> None:
        """No generated code has run by the end of this, so what the fork says can be believed."""
        worker, channel = self._worker, self.channel
        seccomp = worker.fork(channel.theirs, self._scratch)
        folders = {"scratch": str(self._scratch), "home": worker.home or str(self._scratch)}
        await channel.send({**request, **folders, "limits": worker.limits, "filter": seccomp})
        channel.allow(_START_SECONDS)
        try:
            channel.group = (await channel.receive()).group
            cause = (await channel.receive()).unconfined
        except Broken:
            worker.spoiled = True
            raise Problem(f"{worker.python.path} did not start in the sandbox. Run `xpshifu doctor`") from None
        if cause:
            raise unavailable(cause)

    def close(self) -> None:
        self._worker.end(self.channel.group)
        self.channel.close()
        if self._own:
            shutil.rmtree(self._own, ignore_errors=True)
