"""A case: one call, and what it must give."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Literal

from msgspec import Struct

from xpshifu.files.safe import shorten
from xpshifu.task.values import Value, show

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

    @cached_property
    def key(self) -> str:
        """Follows the call and the expectation, so a case keeps its history under a new name."""
        meaning = f"{self.arguments()}\n{self.expectation()}\n{self.tolerance}\n{self.unordered}"
        return blake2b(meaning.encode(), digest_size=8).hexdigest()

    def arguments(self, limit: int | None = None) -> str:
        named = (f"{name}={show(value, limit)}" for name, value in self.kwargs.items())
        text = ", ".join([*(show(value, limit) for value in self.args), *named])
        return shorten(text, limit) if limit else text

    def call(self, entry: str, limit: int | None = None) -> str:
        return f"{entry}({self.arguments(limit)})"

    def expectation(self, limit: int | None = None) -> str:
        return f"raises {self.raises}" if self.raises else show(self.output, limit)

    def title(self, entry: str, limit: int = 80) -> str:
        return self.name or self.call(entry, limit)

    def mention(self, entry: str) -> str:
        """For use in a sentence."""
        return f'"{shorten(self.name, 50)}"' if self.name else self.call(entry, 40)


def leniency(cases: Sequence[Case]) -> tuple[float | None, bool]:
    """The tolerance and the freedom of order that the cases allow, which new ones like them should too."""
    tolerances = [case.tolerance for case in cases if case.tolerance is not None]
    return max(tolerances, default=None), any(case.unordered for case in cases)
