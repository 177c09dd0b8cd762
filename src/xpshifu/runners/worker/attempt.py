"""One attempt: confine further, import the code, then fork again for each case."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ctypes
import json
import os
import resource
import select
import sys
from contextlib import suppress

from . import errors, wire
from .overlay import Overlay
from .stamps import Reads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

MAX_PRINTED = 4_000
MAX_MESSAGE = 256 * 2**20
_LIBC = ctypes.CDLL(None, use_errno=True)
_LINUX = sys.platform == "linux"
_PRCTL = _LIBC.prctl if _LINUX else None
_DIE_WITH_PARENT, _ADOPT_ORPHANS, _SET_SECCOMP, _LANDLOCK_RESTRICT_SELF = 1, 36, 22, 446


def main(channel: int, ruleset: int | None) -> None:
    os.setpgid(0, 0)
    if _PRCTL:
        _PRCTL(_DIE_WITH_PARENT, _signal.SIGKILL, 0, 0, 0)
    with open(channel, "rb", closefd=False) as incoming:
        request = json.loads(incoming.readline())
    try:
        _confine(request, ruleset)
    except OSError as error:
        _send(channel, {"unconfined": str(error)})
        return
    _send(channel, {"group": os.getpid()})
    _Attempt(channel, request).run()


def _confine(request: dict[str, Any], ruleset: int | None) -> None:
    os.chdir(request["scratch"])
    os.environ["HOME"] = os.environ["TMPDIR"] = request["scratch"]
    for name, limit in request["limits"].items():
        with suppress(ValueError, OSError):  # a lower limit stands, and macOS has none on memory
            resource.setrlimit(getattr(resource, name), (limit, limit))
    if ruleset is not None:
        code = bytes.fromhex(request["filter"])
        program = (ctypes.c_size_t * 2)(len(code) // 8, ctypes.cast(ctypes.c_char_p(code), ctypes.c_void_p).value or 0)
        if _LIBC.syscall(_LANDLOCK_RESTRICT_SELF, ruleset, 0) or _LIBC.prctl(_SET_SECCOMP, 2, program, 0, 0):
            raise OSError(os.strerror(ctypes.get_errno()))
        os.close(ruleset)


def _send(descriptor: int, message: dict[str, Any]) -> None:
    _write(descriptor, json.dumps(message).encode() + b"\n")


def _write(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _lowest_free_descriptor() -> int:
    descriptor = os.dup(0)
    os.close(descriptor)
    return descriptor


class _Attempt:
    def __init__(self, channel: int, request: dict[str, Any]) -> None:
        self._channel = channel
        self._request = request
        self._overlay = Overlay(request["root"], request["target"], request["code"], request["paths"])
        self._reads = Reads(request["root"], request["target"])
        self._results = channel

    def run(self) -> None:
        if _PRCTL:
            _PRCTL(_ADOPT_ORPHANS, 1, 0, 0, 0)
        free = _lowest_free_descriptor()
        warm = set(sys.modules)
        try:
            function = getattr(self._overlay.load(), self._request["entry"])
        except BaseException as error:
            failure = errors.raised(error, self._overlay, "import")
            _send(self._channel, {"outcome": failure, "read": self._reads.take()})
            return
        _flush()
        _send(self._channel, {"read": self._reads.take(), "installed": self._installed(set(sys.modules) - warm)})
        # Forks would share a file that the import left open or wrote, so then each case needs a fresh import.
        shared = _lowest_free_descriptor() != free
        _signal.signal(_signal.SIGALRM, self._time_out)
        for arguments in self._request["calls"]:
            self._run_case(function, arguments)
            if shared or os.listdir(self._request["scratch"]):
                break

    def _installed(self, names: set[str]) -> list[str]:
        files = {name: getattr(sys.modules.get(name), "__file__", None) for name in names}
        return [
            name for name in sys.modules if isinstance(path := files.get(name), str) and not self._overlay.owns(path)
        ]

    def _run_case(self, function: Any, arguments: Any) -> None:
        results, self._results = os.pipe()
        output, printing = os.pipe()
        pid = os.fork()
        if not pid:
            try:
                os.close(self._channel)
                os.dup2(printing, 1)
                os.dup2(printing, 2)
                self._call(function, arguments)
            finally:
                os._exit(1)
        os.close(self._results)
        os.close(printing)
        result, printed = self._collect(results, output)
        status = os.waitpid(pid, 0)[1]
        os.close(results)
        os.close(output)
        ending: dict[str, Any] = {"printed": printed, "status": status, "strays": _has_children()}
        _write(self._channel, b'{"case":' + (result or b"{}") + b"," + json.dumps(ending).encode()[1:] + b"\n")
        if ending["strays"]:
            os._exit(0)  # the other side ends the whole group and starts afresh

    def _collect(self, results: int, output: int) -> tuple[bytes, str]:
        """Read until the result is whole or the case is gone. Output past the cap is only counted."""
        result, printed, total = bytearray(), b"", 0
        waiting = [results, output]
        while waiting:
            ready = select.select(waiting, [], [], None if results in waiting else 0)[0]
            if not ready:
                break
            for descriptor in ready:
                data = os.read(descriptor, 1 << 16)
                if descriptor == output:
                    printed += data[: MAX_PRINTED - len(printed)]
                    total += len(data)
                else:
                    result += data
                over = descriptor == results and (data.endswith(b"\n") or len(result) > MAX_MESSAGE)
                if not data or over:
                    waiting.remove(descriptor)
        more = f"\n… and {total - len(printed):,} more bytes" if total > len(printed) else ""
        whole = result.endswith(b"\n") and result.count(b"\n") == 1
        return bytes(result[:-1]) if whole else b"", printed.decode(errors="replace") + more

    def _call(self, function: Any, arguments: Any) -> None:
        """In the case's own fork."""
        pid = os.getpid()
        args, kwargs = wire.decode(arguments)
        _signal.setitimer(_signal.ITIMER_REAL, self._request["timeout"])
        try:
            value = function(*args, **kwargs)
            if hasattr(type(value), "__await__"):
                import asyncio

                value = asyncio.new_event_loop().run_until_complete(value)
            outcome = {"returned": [wire.encode(value)]}
        except BaseException as error:
            outcome = errors.raised(error, self._overlay)
        if os.getpid() == pid:  # and not a fork that the code made
            self._finish(outcome)

    def _time_out(self, number: int, frame: FrameType | None) -> None:
        self._finish({"timed_out": True, "traceback": errors.listed(errors.stack(frame), self._overlay)})

    def _finish(self, outcome: dict[str, Any]) -> None:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
        _flush()
        _send(self._results, {"outcome": outcome, "read": self._reads.take()})
        os._exit(0)
