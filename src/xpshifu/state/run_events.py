"""Events of running the cases."""

from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.journal.texts import Text
from xpshifu.runners.verdict import Verdict
from xpshifu.state.records import Live, Run, Stack
from xpshifu.state.state import Event, State

_RUNS_HELD = 16


class Running(Event, frozen=True):
    logged: ClassVar[bool] = False
    code: str

    def apply(self, state: State) -> State:
        return state.but(live=replace(state.live, running=self.code, verdicts=None))


class CasesRan(Event, frozen=True):
    logged: ClassVar[bool] = False
    verdicts: dict[str, Verdict]

    def apply(self, state: State) -> State:
        return state.but(live=replace(state.live, verdicts=Stack(self.verdicts, state.live.verdicts)))


class Ran(Event, frozen=True):
    """Every case ran on this code. Only the verdicts that differ from the last run's are given."""

    code: Text
    changes: dict[str, Verdict | None] = {}
    kept: bool = False
    suspect: str = ""
    harm: str = ""

    def apply(self, state: State) -> State:
        run = Run(state.last_run, self.changes, self.suspect, self.harm)
        # The kept code's run has to outlive any number of candidates.
        old = list(state.runs.items())
        runs = dict([each for each in old[:-_RUNS_HELD] if each[1] in state.kept_runs][:4] + old[-_RUNS_HELD:])
        kept_runs = (*state.kept_runs[-3:], run) if self.kept else state.kept_runs
        return state.but(last_run=run, runs={**runs, self.code: run}, kept_runs=kept_runs, live=Live())


class Related(Struct, frozen=True):
    """The parts of other project files that the kept code imports, by path."""

    parts: dict[str, Text] = {}


class RelatedFound(Event, frozen=True):
    parts: dict[str, Text]

    def apply(self, state: State) -> State:
        return state.with_part(Related(self.parts))


class Outdated(Event, frozen=True):
    """A project file that the code reads has changed, so no run holds any more."""

    file: str

    def apply(self, state: State) -> State:
        return state.without_runs().noting(f"{self.file} changed, so the cases must run again")
