"""A case: one call, or the last of several on one object, and what it must give."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Literal

from msgspec import Struct

from xpshifu.files.safe import shorten
from xpshifu.task.values import Value, as_javascript, show

Kind = Literal["normal", "boundary", "invalid"]


class Raises(Struct, frozen=True):
    type: str
    contains: str = ""

    def __str__(self) -> str:
        return f"{self.type}({show(self.contains)})" if self.contains else self.type


class Case(Struct, frozen=True, dict=True):
    args: tuple[Value, ...] = ()
    kwargs: dict[str, Value] = {}
    output: Value = None
    raises: Raises | None = None
    tolerance: float | None = None
    unordered: bool = False
    name: str = ""
    kind: Kind = "normal"
    why: str = ""
    hidden: bool = False
    file: str = ""
    line: int = 1
    # In a case of steps, the first of those `before` makes the object, and each other one calls a `method` of it.
    before: tuple["Case", ...] = ()
    method: str = ""
    unchecked: bool = False  # a step that only must not raise
    # The task's `check`, which counts as a case and makes no call.
    command: str = ""
    javascript: bool = False  # how its values are spelled for a reader

    @property
    def steps(self) -> tuple["Case", ...]:
        return (*self.before, self)

    @cached_property
    def key(self) -> str:
        """Follows the call and the expectation, so a case keeps its history under a new name."""
        meaning = f"{self.arguments()}\n{self._expectation(None)}\n{self.tolerance}\n{self.unordered}"
        return blake2b("".join([meaning, *(step.key for step in self.before)]).encode(), digest_size=8).hexdigest()

    def arguments(self, limit: int | None = None) -> str:
        """What tells this call from any other of the entry."""
        if self.before:
            made, *steps = self.before
            calls = [each._step(limit) + f" -> {each._expectation(limit)}" * (not each.unchecked) for each in steps]
            text = ("; " if steps else ".").join([made._step(limit), *calls, self._step(limit)])
        else:
            text = self.command or self._listed(limit)
        return shorten(text, limit) if limit else text

    def given(self, limit: int) -> str:
        """The arguments, for a column beside others."""
        text = self.arguments(limit)
        return f"$ {text}" if self.command else self.spelled(text.removeprefix("(); ").removeprefix("().") or "()")

    def call(self, entry: str, limit: int | None = None) -> str:
        text = self.arguments(limit)
        if self.command:
            return text
        return self.spelled(entry.partition(".")[0] + text if self.before else f"{entry}({text})")

    def step(self, entry: str, limit: int | None = None) -> str:
        """This call alone, without those before it."""
        return self.spelled(entry.partition(".")[0] * (not self.method) + self._step(limit))

    def expectation(self, limit: int | None = None) -> str:
        return self.spelled(self._expectation(limit))

    def spelled(self, text: str) -> str:
        return as_javascript(text) if self.javascript else text

    def title(self, entry: str, limit: int = 80) -> str:
        return self.name or self.call(entry, limit)

    def mention(self, entry: str) -> str:
        """For use in a sentence."""
        return "the check" if self.command else f'"{shorten(self.name, 50)}"' if self.name else self.call(entry, 40)

    def _listed(self, limit: int | None) -> str:
        named = (f"{name}={show(value, limit)}" for name, value in self.kwargs.items())
        return ", ".join([*(show(value, limit) for value in self.args), *named])

    def _step(self, limit: int | None) -> str:
        return f"{self.method}({self._listed(limit)})"

    def _expectation(self, limit: int | None) -> str:
        if self.command or self.unchecked:
            return "passes" if self.command else "no error"
        return f"raises {self.raises}" if self.raises else show(self.output, limit)


def leniency(cases: Sequence[Case]) -> tuple[float | None, bool]:
    """The tolerance and the freedom of order that the cases allow, which new ones like them should too."""
    tolerances = [case.tolerance for case in cases if case.tolerance is not None]
    return max(tolerances, default=None), any(case.unordered for case in cases)
