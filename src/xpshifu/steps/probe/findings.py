"""What a probe learned of the kept code, for the status line and the code pane."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.journal.texts import Text
from xpshifu.state.state import Event, State

Agreement = Literal["confirmed", "disputed", "unconfirmed"]


class Findings(Struct, frozen=True):
    code: str | None = None
    # Of the cases at the time, since new ones may catch more.
    cases: int = 0
    mutants: int = 0
    caught: int = 0
    unrun_lines: frozenset[int] = frozenset()
    agreement: Agreement = "unconfirmed"


class Probed(Event, frozen=True):
    code: Text
    mutants: int
    caught: int
    unrun_lines: tuple[int, ...] = ()

    def apply(self, state: State) -> State:
        found = Findings(
            self.code,
            hash(run.passed) if (run := state.runs.get(self.code)) else 0,
            self.mutants,
            self.caught,
            frozenset(self.unrun_lines),
        )
        return state.with_part(found)


class Compared(Event, frozen=True):
    """Whether the other green attempts behave as the probed code does."""

    agreement: Agreement

    def apply(self, state: State) -> State:
        return state.with_part(replace(state.part(Findings), agreement=self.agreement))


def agreement(state: State) -> Agreement:
    return found.agreement if (found := findings(state)) else "unconfirmed"


def was_probed(state: State) -> bool:
    return state.part(Findings).code == state.code or not state.task.settings.entry


def findings(state: State) -> Findings | None:
    """Only while they are true of the code and the cases."""
    found = state.part(Findings)
    return found if found.code == state.code and state.run and found.cases == hash(state.run.passed) else None
