"""Confinement: Landlock with seccomp on Linux, Seatbelt on macOS."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from xpshifu.files.problem import Problem
from xpshifu.runners.sandbox.reach import Reach


class Launch(Struct, frozen=True):
    """How to start the warm worker. `descriptors` are closed once it has started."""

    prefix: Sequence[str] = ()
    before_exec: Callable[[], None] | None = None
    descriptors: Sequence[int] = ()
    # Once it has started, gives the descriptor on which its calls to change modes and times arrive.
    listener: Callable[[], int | None] | None = None


class Narrowing(Struct, frozen=True):
    """What an attempt applies to itself before it reads any code."""

    ruleset: int | None = None
    filter: bytes = b""


class Sandbox(Protocol):
    description: str

    def launch(self, reach: Reach, scratch: Path, *, builds: bool) -> Launch: ...

    def narrowing(self, reach: Reach, scratch: Path) -> Narrowing: ...


class NoSandbox:
    description = "off (--no-sandbox): generated code can do anything that you can"

    def launch(self, reach: Reach, scratch: Path, *, builds: bool) -> Launch:
        return Launch()

    def narrowing(self, reach: Reach, scratch: Path) -> Narrowing:
        return Narrowing()


def unavailable(cause: str) -> Problem:
    return Problem(f"generated code cannot be confined here: {cause}. To run it unconfined, pass --no-sandbox")


def system_sandbox() -> Sandbox:
    """Raises a `Problem` where the system offers no confinement."""
    if sys.platform == "darwin":
        from xpshifu.runners.sandbox.seatbelt import Seatbelt

        return Seatbelt()
    if sys.platform != "linux":
        raise unavailable(f"{sys.platform} has neither Landlock nor Seatbelt")
    from xpshifu.runners.sandbox.landlock import Landlock

    return Landlock()
