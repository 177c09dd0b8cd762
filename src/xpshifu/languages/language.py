"""What the loop needs from a programming language."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from hashlib import blake2b
from typing import Protocol

from msgspec import Struct

from xpshifu.files.safe import one_line, shorten
from xpshifu.task.case import Case
from xpshifu.task.task import Task
from xpshifu.task.values import Value

# Gives a project file's text by its path from the task, unless the model may not see it.
Read = Callable[[str], str | None]
# A comment that says nothing but that code is missing.
_PLACEHOLDER = re.compile(
    r"^[ \t]*(#|//|/\*)[ .…(\[]*(the |your )?"
    r"((rest|remainder|everything else)"
    r"( of (the |your )?(existing |original )?(code|function|logic|implementation|body))?"
    r"|(existing|previous|original|remaining|other) (code|logic|implementation)|same as before|unchanged"
    r"|其[余餘他](代码|代碼|部分)?(保持)?不[变變])"
    r"( (is|remains|stays|goes))?( (unchanged|the same|same|as before|here))?[ .…)\]。*/]*$",
    re.MULTILINE | re.IGNORECASE,
)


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

    def kind(self, task: Task) -> str:
        """What the model writes: a function, a method, a class or a file."""

    def signature(self, task: Task) -> str: ...

    def with_stub(self, task: Task) -> str:
        """The target, with a stub for the entry if it has none."""

    def is_stub(self, code: str, entry: str) -> bool: ...

    def excerpt(self, code: str, entry: str) -> str:
        """The entry and what it uses from the same file."""

    def entry_text(self, code: str, entry: str) -> str: ...

    def description(self, code: str, entry: str) -> str:
        """What the entry's own documentation says."""

    def undocumented(self, code: str, entry: str) -> str:
        """The code without the entry's documentation, where a model that is shown it would copy it out again."""

    def entry_line(self, code: str, entry: str) -> int: ...

    def opening(self, task: Task, description: str) -> str:
        """The start of the entry, documented, for a model to complete."""

    def outline(self, source: str) -> str:
        """A file cut down to its signatures."""

    def beside(self, code: str, entry: str, own: Collection[str]) -> str:
        """An outline of what else the user's file defines."""

    def related(self, code: str, entry: str, target: str, read: Read) -> dict[str, str]:
        """The parts of other project files that the code imports, by path."""

    def shape(self, code: str, entry: str) -> tuple[str, ...]:
        """The entry's structure without its comments, layout and local names."""

    def literals(self, code: str, entry: str) -> Literals: ...

    def mutants(self, code: str, entry: str, most: int) -> list[Mutant]: ...

    def statement_lines(self, code: str, entry: str) -> list[range]: ...

    def runnable(self, code: str, entry: str, *, traced: bool) -> str:
        """What the worker loads: JavaScript for Node's, or else Python. A `traced` run tells which lines ran."""

    def examples(self, source: str, entry: str) -> Iterator[str]:
        """Each assertion on the entry in a file of tests, as a one-line case if it is simple, or else as it stands."""

    def parses(self, code: str) -> bool: ...

    def splice(self, task: Task, into: str, blocks: Sequence[Block], own: Collection[str]) -> Spliced:
        """Put a reply's entry, and what it newly needs, into the code. Raises `Unusable`."""


def digest(text: str) -> str:
    return blake2b(text.strip().encode(), digest_size=6).hexdigest()


def has_placeholder(code: str) -> bool:
    comments = (found[0] for found in _PLACEHOLDER.finditer(code))
    return any(len(each.strip("/*").split()) > 2 or "..." in each or not each.isascii() for each in comments)


def no_entry(blocks: Sequence[Block], name: str) -> Unusable:
    if not blocks[-1].closed and not blocks[-1].code.strip():
        return Unusable("the reply was cut off before any code")
    said = shorten(one_line(" ".join(block.code.strip() for block in blocks).strip()), 80)
    return Unusable(f"the reply has no {'' if name[:1].isupper() else 'function named '}{name}: {said}")


def guessed_parameters(calls: Sequence[Case]) -> tuple[list[str], int]:
    """Names for the arguments of these calls, and how many of them every call has."""
    counts = [len(case.args) for case in calls] or [1]
    return ["value"] if max(counts) == 1 else [f"arg{number + 1}" for number in range(max(counts))], min(counts)
