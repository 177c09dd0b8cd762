"""Messages from an attempt. It runs untrusted code, so each is checked and each wait is bounded."""

import asyncio
import json
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from xpshifu.runners.process import overrun
from xpshifu.runners.verdict import Outcome
from xpshifu.runners.worker.wire import ENDED

MAX_MESSAGE = 256 * 2**20
UNREADABLE = Outcome(died="no readable result")
_WATCH_EVERY = 0.03


class Ending(Struct, frozen=True):
    status: int = 0
    strays: bool = False
    printed: str = ""
    last: bool = False  # the attempt takes no more cases


class Message(Struct, frozen=True):
    """An attempt sends its `group`, then whether it is `unconfined`, then what its import `installed` or else the
    `outcome` of that. For each case there follow an `outcome`, if the case got so far, and how it `ended`. At any
    point it may give up over a `cold` module, which the worker should import first."""

    group: int = 0
    unconfined: str = ""
    installed: list[str] = []
    cold: str = ""
    outcome: Outcome | None = None
    read: dict[str, str] = {}
    ended: Ending | None = None


_ENDED_CLEANLY = Message(ended=Ending())


class Broken(Exception):
    """The attempt will say no more. `outcome` is what the case under way gets, if one was."""

    def __init__(self, outcome: Outcome | None) -> None:
        self.outcome = outcome


class Channel:
    def __init__(self, max_processes: int) -> None:
        self._max_processes = max_processes
        self._socket, self.theirs = socket.socketpair()
        self._socket.setblocking(False)
        self._buffer = bytearray()
        self._searched = 0
        self._deadline = 0.0
        self.group: int | None = None
        # While many cases are to come, waking for each would take a core from them.
        self.patience = 0.0

    async def send(self, request: Mapping[str, Any]) -> None:
        with suppress(OSError):  # `receive` will find it closed
            await asyncio.get_running_loop().sock_sendall(self._socket, json.dumps(request).encode() + b"\n")

    def allow(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    async def receive(self) -> Message:
        line = b""
        while not line:
            while (end := self._buffer.find(b"\n", self._searched)) < 0:
                self._searched = len(self._buffer)
                await self._fill()
            line = bytes(self._buffer[:end])
            del self._buffer[: end + 1]
            self._searched = 0
        try:
            return _ENDED_CLEANLY if line == ENDED else msgspec.convert(json.loads(line), Message)
        except (ValueError, RecursionError, msgspec.ValidationError):
            raise Broken(UNREADABLE) from None

    async def _fill(self) -> None:
        await asyncio.sleep(self.patience)  # also lets keys through while the attempt sends without pause
        while True:
            # Read before looking at the clock: we may have been the slow one.
            late = time.monotonic() > self._deadline
            try:
                data = self._socket.recv(1 << 18)
                break
            except BlockingIOError:
                if late:
                    raise Broken(Outcome(timed_out=True)) from None
                if not await self._readable() and self.group and (excess := overrun(self.group, self._max_processes)):
                    raise Broken(Outcome(died=excess)) from None
            except OSError:
                raise Broken(None) from None
        self._buffer += data
        if not data:
            raise Broken(None)
        if len(self._buffer) > MAX_MESSAGE or (late and not data.strip()):
            raise Broken(UNREADABLE)

    async def _readable(self) -> bool:
        loop = asyncio.get_running_loop()
        ready: asyncio.Future[bool] = loop.create_future()

        def settle(readable: bool) -> None:
            if not ready.done():
                ready.set_result(readable)

        loop.add_reader(self._socket.fileno(), settle, True)
        timer = loop.call_later(_WATCH_EVERY, settle, False)
        try:
            return await ready
        finally:
            timer.cancel()
            loop.remove_reader(self._socket.fileno())

    def close(self) -> None:
        self._socket.close()
        self.theirs.close()
