"""Messages from an attempt. It runs untrusted code, so each is checked and each wait is bounded."""

import asyncio
import json
import socket
import time
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from xpshifu.runners.process import overrun
from xpshifu.runners.verdict import Outcome
from xpshifu.runners.worker.attempt import MAX_MESSAGE

_WATCH_EVERY = 0.03


class Report(Struct, frozen=True):
    outcome: Outcome | None = None
    read: dict[str, str] = {}


class Message(Report, frozen=True):
    """First `group` or `unconfined`; then `installed`, or the `outcome` of a failed import; then each `case`."""

    group: int = 0
    unconfined: str = ""
    installed: list[str] = []
    case: Report | None = None
    printed: str = ""
    status: int = 0
    strays: bool = False


class Broken(Exception):
    """The attempt will say no more. `outcome` is what the case under way gets, if one was."""

    def __init__(self, outcome: Outcome | None) -> None:
        self.outcome = outcome


class Channel:
    def __init__(self) -> None:
        self._socket, self.theirs = socket.socketpair()
        self._socket.setblocking(False)
        self._buffer = bytearray()
        self._searched = 0
        self.group: int | None = None

    async def send(self, request: dict[str, Any]) -> None:
        with suppress(OSError):  # `receive` will find it closed
            await asyncio.get_running_loop().sock_sendall(self._socket, json.dumps(request).encode() + b"\n")

    async def receive(self, seconds: float) -> Message:
        deadline = time.monotonic() + seconds
        while (end := self._buffer.find(b"\n", self._searched)) < 0:
            self._searched = len(self._buffer)
            await self._fill(deadline)
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        self._searched = 0
        try:
            return msgspec.convert(json.loads(line), Message)
        except (ValueError, RecursionError, msgspec.ValidationError):
            raise Broken(Outcome(died="no readable result")) from None

    async def _fill(self, deadline: float) -> None:
        while True:
            try:
                data = self._socket.recv(1 << 18)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise Broken(Outcome(timed_out=True)) from None
                if not await self._readable() and self.group and (excess := overrun(self.group)):
                    raise Broken(Outcome(died=excess)) from None
            except OSError:
                raise Broken(None) from None
        self._buffer += data
        if not data:
            raise Broken(None)
        if len(self._buffer) > MAX_MESSAGE:
            raise Broken(Outcome(died="a result that is too large"))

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
