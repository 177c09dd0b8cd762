"""What the loop needs from a programming language."""

from collections.abc import Collection, Sequence
from typing import Protocol

from msgspec import Struct

from xpshifu.task.task import Task
from xpshifu.task.values import Value


class Unusable(Exception):
    """A reply holds no code that can be tried. The message says why."""


class Block(Struct, frozen=True):
    """Code from a reply. One whose fence never closed may have been cut short."""

    code: str
    closed: bool = True


class Spliced(Struct, frozen=True):
    """The whole target with an attempt in it."""

    code: str
    # Digests of the pieces that the model added, which a later attempt may replace or remove.
    wrote: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # Whether it uses a name that nothing defines.
    incomplete: bool = False


class Literals(Struct, frozen=True):
    """The constant data in some code: each value, and the collections of them that could serve as tables."""

    values: list[Value]
    tables: list[list[Value]]


class Mutant(Struct, frozen=True):
    code: str
    line: int
    change: str


class Language(Protocol):
    name: str
    fence: str

    def verify(self, task: Task) -> None:
        """Raise a `Problem` if the entry, the target and the cases do not fit together."""

    def signature(self, task: Task) -> str: ...

    def with_stub(self, task: Task) -> str:
        """The target, with a stub for the entry if it has none."""

    def is_stub(self, code: str, entry: str) -> bool: ...

    def excerpt(self, code: str, entry: str) -> str:
        """The entry and what it uses from the same file."""

    def entry_text(self, code: str, entry: str) -> str: ...

    def description(self, code: str, entry: str) -> str:
        """What the entry's own documentation says."""

    def entry_line(self, code: str, entry: str) -> int: ...

    def opening(self, task: Task, description: str) -> str:
        """The start of the entry, documented, for a model to complete."""

    def outline(self, source: str) -> str:
        """A file cut down to its signatures."""

    def shape(self, code: str, entry: str) -> tuple[str, ...]:
        """The entry's structure without its comments, layout and local names."""

    def literals(self, code: str, entry: str) -> Literals: ...

    def mutants(self, code: str, entry: str, most: int) -> list[Mutant]: ...

    def statement_lines(self, code: str, entry: str) -> list[range]: ...

    def parses(self, code: str) -> bool: ...

    def splice(self, task: Task, into: str, blocks: Sequence[Block], own: Collection[str]) -> Spliced:
        """Put a reply's entry, and what it newly needs, into the code. Raises `Unusable`."""
