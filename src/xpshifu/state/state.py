"""The state, and the event that every other event derives from."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeVar

import msgspec
from msgspec import Struct

from xpshifu.files.merge import Collision, merge
from xpshifu.languages import language_of
from xpshifu.runners.verdict import Verdict
from xpshifu.state.records import Cost, Live, Note, Round, Run, Snapshot, Stack, Tone, Undoable
from xpshifu.state.series import Series
from xpshifu.task.case import Case
from xpshifu.task.task import Task

P = TypeVar("P", bound=Struct)
Status = Literal["green", "red", "suspect", "unverified", "unrun", "broken"]


class Event(Struct, frozen=True, kw_only=True, tag=True, omit_defaults=True):
    """Something that happened. Its class name and fields are the log's format."""

    logged: ClassVar[bool] = True
    at: float = 0

    def apply(self, state: "State") -> "State":
        """Raises `ValueError` or `LookupError` if the event cannot follow the state, as in a damaged log."""
        raise NotImplementedError


class State(Struct, frozen=True, eq=False, dict=True):
    name: str = ""
    snapshot: Snapshot = Snapshot()
    rounds: Series[Round] = Series()
    head: int = 0
    done: Stack[Undoable] | None = None
    undone: Stack[Undoable] | None = None
    # A change to files that is logged but not yet known to be on disk.
    pending: Event | None = None
    last_run: Run | None = None
    # By the text of the code: the runs that still hold for today's cases and project files.
    runs: Mapping[str, Run] = {}
    # Counts the times that all runs ceased to hold, so that one under way can tell.
    era: int = 0
    # The latest few runs of kept code, whether or not they still hold.
    kept_runs: tuple[Run, ...] = ()
    # Notes, and the numbers of rounds.
    log: Stack[Note | int] | None = None
    model: str = ""
    model_doing: tuple[str, float | None] | None = None
    spent: Cost = Cost()
    live: Live = Live()
    # What a feature keeps for itself, by its class.
    parts: Mapping[type, Any] = {}

    def but(self, **changes: Any) -> "State":
        return msgspec.structs.replace(self, **changes)

    def noting(self, text: str, tone: Tone = "plain") -> "State":
        return self.but(log=Stack(Note(text, tone), self.log))

    def without_runs(self) -> "State":
        return self.but(runs={}, era=self.era + 1)

    def part(self, kind: type[P]) -> P:
        found: P | None = self.parts.get(kind)
        return kind() if found is None else found

    def with_part(self, part: Struct) -> "State":
        return self.but(parts={**self.parts, type(part): part})

    def round(self, number: int) -> Round:
        if not 1 <= number <= len(self.rounds):
            raise LookupError(f"there is no round {number}")
        return self.rounds[number - 1]

    def with_round(self, number: int, **changes: Any) -> "State":
        changed = msgspec.structs.replace(self.round(number), **changes)
        return self.but(rounds=self.rounds.replacing(number - 1, changed))

    def ancestry(self, number: int | None = None) -> Iterator[Round]:
        """From a round, by default the head, back to the first."""
        number = self.head if number is None else number
        while number:
            yield (found := self.round(number))
            number = found.parent

    def written_by_the_model(self) -> set[str]:
        """Digests of the pieces of the kept code that a later attempt may replace."""
        return {digest for each in self.ancestry() if each.outcome == "kept" for digest in each.wrote}

    def undoably(self, label: str, before: Struct, after: Struct) -> "State":
        """With a part changed in a way that undo can take back."""
        entry = Undoable(label, {}, {}, self.head, part=before)
        return self.with_part(after).but(done=Stack(entry, self.done), undone=None)

    @property
    def task(self) -> Task:
        return self.snapshot.task

    @property
    def code(self) -> str:
        return self.snapshot.code

    @property
    def run(self) -> Run | None:
        """The run of exactly the kept code, today's cases and today's project files."""
        return None if self.task.faults else self.runs.get(self.code)

    @property
    def open_round(self) -> Round | None:
        return self.rounds[-1] if self.rounds and self.rounds[-1].outcome == "open" else None

    @cached_property
    def status(self) -> Status:
        if self.task.faults:
            return "broken"
        if not self.task.cases:
            return "unverified"
        if self.run is None:
            return "unrun"
        if not self.run.passed.issuperset(case.key for case in self.task.cases):
            return "red"
        return "suspect" if self.run.suspect else "green"

    @property
    def wants_code(self) -> bool:
        return self.status in ("red", "suspect")

    @cached_property
    def candidate(self) -> tuple[Round, str] | None:
        """The latest attempt, unless it was kept, with its code carried over any edits made since."""
        latest = next((each for each in self.ancestry() if each.code is not None), None)
        if latest and latest.outcome == "candidate" and not self.task.faults:
            with suppress(Collision):
                code = merge(latest.snapshot.task.source, latest.code, self.task.source)
                if code == latest.code or language_of(self.task).parses(code or ""):
                    return (latest, code) if code and code != self.code else None
            return latest, latest.code or ""
        return None

    def verdict(self, case: Case) -> Verdict | None:
        return self.run.verdicts.get(case.key) if self.run else None

    def regressed(self, case: Case) -> bool:
        """Whether kept code passed the case not long ago, and fails it now."""
        return (
            self.run is not None
            and case.key not in self.run.passed
            and any(case.key in run.passed for run in self.kept_runs)
        )


def event_kinds() -> list[type[Event]]:
    """Every event that a log may hold, of the features that are imported."""
    found, unseen = [], list(Event.__subclasses__())
    while unseen:
        kind = unseen.pop()
        unseen += kind.__subclasses__()
        found += [kind] if kind.logged and not kind.__subclasses__() else []
    return found
