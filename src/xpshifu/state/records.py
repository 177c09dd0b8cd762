"""The parts that the state is made of."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Annotated, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from xpshifu.languages import language_of, read_task
from xpshifu.runners.verdict import Verdict
from xpshifu.task.task import Fault, Files, Task

T = TypeVar("T")
Tone = Literal["plain", "good", "bad", "warning"]
_Count = Annotated[int, Meta(ge=0, le=2**53)]  # a log with any other is damaged
Outcome = Literal["open", "kept", "candidate", "failed", "stopped"]


class Stack(Struct, Generic[T], frozen=True, eq=False):
    """Pushing shares what lies below, so every past state stays cheap to hold."""

    top: T
    below: "Stack[T] | None"


def newest_first(stack: Stack[T] | None) -> Iterator[T]:
    while stack:
        yield stack.top
        stack = stack.below


class Snapshot(Struct, frozen=True, eq=False, dict=True):
    """The task's files at one moment. They are parsed only when someone looks."""

    files: Files = {}
    faults: tuple[Fault, ...] = ()

    @cached_property
    def task(self) -> Task:
        return read_task(self.files, self.faults)

    @cached_property
    def code(self) -> str:
        """The kept code: the target, with a stub if it lacks the entry."""
        return self.task.source or "" if self.task.faults else language_of(self.task).with_stub(self.task)

    @cached_property
    def is_stub(self) -> bool:
        return not self.task.faults and language_of(self.task).is_stub(self.code, self.task.settings.name)

    def with_changes(self, changes: Mapping[str, str | None]) -> Files:
        return {path: text for path, text in {**self.files, **changes}.items() if text is not None}


class Run(Struct, frozen=True, eq=False):
    """One run of every case, as its difference from the run before. None marks a case that is gone."""

    before: "Run | None"
    changes: Mapping[str, Verdict | None]
    suspect: str = ""  # the grounds for thinking that the code looks up the answers
    harm: str = ""  # what it would break in another task

    @property
    def verdicts(self) -> Mapping[str, Verdict]:
        """By the key of each case."""
        return _summary(self)[0]

    @property
    def passed(self) -> frozenset[str]:
        return _summary(self)[1]

    def ever_ran(self, key: str) -> bool:
        link: Run | None = self
        while link and key not in link.changes:
            link = link.before
        return link is not None

    @property
    def green(self) -> bool:
        return 0 < len(self.passed) == len(self.verdicts) and not self.suspect


@lru_cache(maxsize=32)
def _summary(run: Run) -> tuple[Mapping[str, Verdict], frozenset[str]]:
    chain = []
    link: Run | None = run
    while link:
        chain.append(link.changes)
        link = link.before
    merged: dict[str, Verdict | None] = {}
    for changes in reversed(chain):
        merged.update(changes)
    verdicts = {key: verdict for key, verdict in merged.items() if verdict}
    return verdicts, frozenset([key for key, verdict in verdicts.items() if verdict.status == "pass"])


class Cost(Struct, frozen=True, omit_defaults=True):
    calls: _Count = 0
    tokens_in: _Count = 0
    tokens_out: _Count = 0
    seconds: float = 0
    dollars: float | None = None
    estimated: bool = False

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out

    def __add__(self, other: "Cost") -> "Cost":
        priced = self.dollars is not None or other.dollars is not None
        return Cost(
            self.calls + other.calls,
            self.tokens_in + other.tokens_in,
            self.tokens_out + other.tokens_out,
            self.seconds + other.seconds,
            (self.dollars or 0) + (other.dollars or 0) if priced else None,
            self.estimated or other.estimated,
        )

    def __str__(self) -> str:
        tokens = f"{self.tokens / 1000:.1f}k" if self.tokens >= 1000 else str(self.tokens)
        dollars = "" if self.dollars is None else f"  ${self.dollars:.{4 if self.dollars < 0.1 else 2}f}"
        return f"{'~' * self.estimated}{tokens} tokens{dollars}"


class Round(Struct, frozen=True, eq=False):
    """One request to the model and what came of it. Rounds form a tree, whose root is number 0: the start."""

    number: int
    parent: int
    snapshot: Snapshot  # the files that the attempt was laid over
    baseline: Run | None  # of the code that was kept then
    tack: str
    model: str
    system: str
    prompt: str
    context: tuple[str, ...]  # the parts of the prompt that quote context files
    rewritable: bool  # whether the model wrote all of the entry, so that starting afresh loses nothing
    reply: str = ""
    reasoning: str = ""
    cut_off: bool = False
    cost: Cost = Cost()
    outcome: Outcome = "open"
    reason: str = ""
    notes: tuple[str, ...] = ()
    code: str | None = None
    wrote: tuple[str, ...] = ()
    run: Run | None = None
    repeats: int = 0  # the earlier round of which this is a near-copy

    @property
    def fixed(self) -> frozenset[str]:
        return self.run.passed - self.baseline.passed if self.run and self.baseline else frozenset()

    @property
    def broke(self) -> frozenset[str]:
        return self.baseline.passed - self.run.passed if self.run and self.baseline else frozenset()


class Undoable(Struct, frozen=True):
    """One of our own changes. A text of None is a file that does not exist."""

    label: str
    before: Mapping[str, str | None]
    after: Mapping[str, str | None]
    head_before: int
    keeps: int = 0  # the round that it turned from a candidate into kept code
    part: Struct | None = None  # of the state, as it was before


class Note(Struct, frozen=True):
    text: str
    tone: Tone = "plain"


class Live(Struct, frozen=True):
    """What is under way. None of it is in the log."""

    reply: str = ""
    reasoning: str = ""
    purpose: str = ""  # of a call that is not a round
    # The code whose cases are running, and the verdicts so far.
    running: str | None = None
    verdicts: Stack[Mapping[str, Verdict]] | None = None
