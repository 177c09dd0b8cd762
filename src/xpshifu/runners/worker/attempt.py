"""One attempt: confine further, import the code, then fork again for each case."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import ctypes
import json
import os
import re
import resource
import sys
from contextlib import suppress

from . import command, errors, wire
from .call import Caller
from .overlay import Overlay
from .stamps import Reads
from .wire import ENDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

MAX_PRINTED = 4_000
_LIBC = ctypes.CDLL(None, use_errno=True)
_PATTERN = re.compile(r"""\bre\.\w+\(\s*r?(?:"([^"\n]{1,300})"|'([^'\n]{1,300})')""")
_LINUX = sys.platform == "linux"
_PRCTL = _LIBC.prctl if _LINUX else None
_DIE_WITH_PARENT, _ADOPT_ORPHANS, _SET_SECCOMP, _LANDLOCK_RESTRICT_SELF = 1, 36, 22, 446


def main(channel: int, ruleset: int | None) -> None:
    os.setpgid(0, 0)
    if _PRCTL:
        _PRCTL(_DIE_WITH_PARENT, _signal.SIGKILL, 0, 0, 0)
    _send(channel, {"group": os.getpid()})
    with open(channel, "rb", closefd=False) as incoming:
        request = json.loads(incoming.readline())
    try:
        _confine(request, ruleset)
    except OSError as error:
        _send(channel, {"unconfined": str(error)})
        return
    _send(channel, {})
    if _PRCTL:
        _PRCTL(_ADOPT_ORPHANS, 1, 0, 0, 0)
    output = os.open("output", os.O_RDWR | os.O_CREAT | os.O_APPEND)
    os.unlink("output")
    if "command" in request:
        ending = command.run(request["command"], channel, output)
        _write(channel, b"\n" + json.dumps({"ended": ending}).encode() + b"\n")
    else:
        _Attempt(channel, request).run(output)


def _confine(request: dict[str, Any], ruleset: int | None) -> None:
    os.chdir(request["scratch"])
    os.environ["HOME"], os.environ["TMPDIR"] = request["home"], request["scratch"]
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
    done = os.write(descriptor, data)
    while done < len(data):
        done += os.write(descriptor, memoryview(data)[done:])


def _flush() -> None:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except Exception:
        pass  # the code closed or replaced them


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
    """Every page that a fork touches is copied, and that is most of a case's cost. So the usual path does little."""

    def __init__(self, channel: int, request: dict[str, Any]) -> None:
        self._channel = channel
        self._request = request
        self._timeout = request["timeout"]
        self._lines: set[int] | None = set() if request["trace"] else None
        self._overlay = Overlay(request["root"], request["target"], request["code"], request["paths"], self._cold)
        self._overlay.approved = request["approved"]
        self._reads = Reads(request["root"], request["target"])
        self._warm = set(sys.modules)

    def run(self, output: int) -> None:
        scratch = os.open(".", os.O_RDONLY)
        free = _lowest_free_descriptor()
        try:
            caller = Caller(self._overlay.load(), self._request["entry"], self._overlay)
        except BaseException as error:
            _send(self._channel, {"outcome": errors.raised(error, self._overlay, "import"), "read": self._reads.take()})
            return
        _compile_patterns(self._request["code"])
        _flush()
        _send(self._channel, {"read": self._reads.take(), "installed": self._installed()})
        # Forks would share a file that the import left open or wrote, so then each case needs a fresh import.
        shared = _lowest_free_descriptor() != free
        os.dup2(output, 1)
        os.dup2(output, 2)
        _signal.signal(_signal.SIGALRM, self._time_out)
        cases = wire.decode(self._request["calls"])
        for together in [cases] if self._request["hurried"] else zip(cases):
            pid = os.fork()
            if not pid:
                self._call(caller, together)
            status = os.waitpid(pid, 0)[1]
            strays = _has_children()
            size = os.lseek(output, 0, os.SEEK_END)
            if status or strays or size:
                ending = {"status": status, "strays": strays, "printed": _take_printed(output, size)}
                _write(self._channel, b"\n" + json.dumps({"ended": ending}).encode() + b"\n")
            else:
                os.write(self._channel, b"\n" + ENDED + b"\n")
            if strays or shared or os.listdir(scratch):
                return  # the other side ends the whole group, and starts afresh for the cases that are left

    def _cold(self, name: str) -> None:
        """Leave the import to the warm worker, so that it is paid for once. The other side then starts again."""
        if name not in self._request["warm"]:
            _write(self._channel, f"\n{json.dumps({'cold': name})}\n".encode())
            os._exit(0)

    def _installed(self) -> list[str]:
        """The modules from outside the project that are new since the last call."""
        names, self._warm = sys.modules.keys() - self._warm, set(sys.modules)
        files = {name: getattr(sys.modules.get(name), "__file__", None) for name in names}
        return [
            name for name in sys.modules if isinstance(path := files.get(name), str) and not self._overlay.owns(path)
        ]

    def _call(self, caller: Caller, cases: Any) -> None:
        """In a fork, which ends here. Unless the run is hurried, it has one case."""
        try:
            pid = os.getpid()
            if self._lines is not None:
                sys.settrace(self._trace)
            for number, steps in enumerate(cases):
                if number:
                    os.write(self._channel, b"\n" + ENDED + b"\n")
                _signal.setitimer(_signal.ITIMER_REAL, self._timeout)
                outcome = caller.outcome(steps)
                if os.getpid() != pid:  # a fork that the code made
                    return
                self._report(outcome)
            os._exit(0)
        finally:
            os._exit(1)

    def _trace(self, frame: FrameType, event: str, argument: object) -> Any:
        if self._lines is None or frame.f_code.co_filename != self._overlay.target:
            return None
        self._lines.add(frame.f_lineno)
        return self._trace

    def _time_out(self, number: int, frame: FrameType | None) -> None:
        self._report(json.dumps({"timed_out": True, "traceback": errors.listed(errors.stack(frame), self._overlay)}))
        os._exit(0)

    def _report(self, outcome: str) -> None:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
        _flush()
        read = self._reads.take()
        if self._lines:
            outcome = f'{outcome[:-1]},"lines":{sorted(filter(None, self._lines))}}}'
        if len(sys.modules) != len(self._warm):
            outcome += f',"installed":{json.dumps(self._installed())}'
        _write(self._channel, f'{{"outcome":{outcome},"read":{json.dumps(read) if read else "{}"}}}'.encode())


def _compile_patterns(code: str) -> None:
    """A process compiles a pattern once, but each fork would do it anew, at more than the cost of the fork."""
    for literals in _PATTERN.findall(code)[:50]:
        with suppress(Exception):
            re.compile("".join(literals))


def _take_printed(output: int, size: int) -> str:
    printed = os.pread(output, MAX_PRINTED, 0)
    os.ftruncate(output, 0)
    more = f"\n… and {size - len(printed):,} more bytes" if size > len(printed) else ""
    return printed.decode(errors="replace") + more
