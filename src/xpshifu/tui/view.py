"""What the panes show: the state, and where in its rounds the Shifu is looking."""

from functools import cached_property
from itertools import islice

from msgspec import Struct

from xpshifu.languages import language_of
from xpshifu.state.records import Round, Run, Snapshot
from xpshifu.state.state import State
from xpshifu.steps.team.board import CODER


class Shown(Struct, frozen=True):
    """The code in the code pane, what it is, and the code that it is marked against."""

    code: str
    label: str
    tone: str = "muted"
    against: str | None = None
    run: Run | None = None
    round: Round | None = None


class View(Struct, frozen=True, eq=False, dict=True):
    state: State
    # A round being looked at instead of the present; 0 is the start.
    viewing: int | None = None
    diff: bool = False
    coloured: bool = True

    @property
    def round(self) -> Round | None:
        return self.state.round(self.viewing) if self.viewing else None

    @property
    def snapshot(self) -> Snapshot:
        if self.viewing is None or not self.state.rounds:
            return self.state.snapshot
        return (self.round or self.state.round(1)).snapshot

    @property
    def language(self) -> str:
        task = self.snapshot.task
        return language_of(task).fence if self.coloured and not task.faults else ""

    @cached_property
    def branch(self) -> list[Round]:
        """From the first round, through the head or the one in view, to the latest that follows from it."""
        state = self.state
        rounds = list(state.ancestry())[::-1]
        if self.viewing and self.round not in rounds:
            rounds = list(state.ancestry(self.viewing))[::-1]
        tip = rounds[-1].number if rounds else 0
        latest_child = {each.parent: each for each in state.rounds[tip:] if each.outcome != "stopped"}
        while tip in latest_child:
            rounds.append(latest_child[tip])
            tip = rounds[-1].number
        return rounds

    @cached_property
    def history(self) -> list[Round]:
        """The latest rounds up to the one in view, oldest first."""
        return list(islice(self.state.ancestry(self.viewing), 16))[::-1]

    @cached_property
    def shown(self) -> Shown:
        state, viewed = self.state, self.round
        if viewed and viewed.code is not None:
            label = f"round {viewed.number}, {'kept' if viewed.outcome == 'kept' else 'not kept'}"
            return Shown(viewed.code, label, "warning", viewed.snapshot.code, viewed.run, viewed)
        if self.viewing is not None:
            label = f"round {viewed.number} had no attempt" if viewed else "at the start"
            return Shown(
                self.snapshot.code, label, "warning", run=(viewed or state.round(1)).baseline if state.rounds else None
            )
        if state.candidate and (state.wants_code or state.candidate[0].tack in ("refactor", CODER)):
            attempt, code = state.candidate
            if state.status == "unverified":
                return Shown(code, "candidate, not kept", "warning", state.code, round=attempt)
            if code in state.runs:
                return Shown(
                    code,
                    "suspect, not kept" if state.runs[code].suspect else "candidate, not kept",
                    "warning",
                    state.code,
                    state.runs[code],
                    attempt,
                )
        last_kept = next((each for each in self.history[::-1] if each.outcome == "kept"), None)
        against = last_kept.snapshot.code if last_kept and last_kept.code == state.code else None
        return Shown(state.code, "stub" if state.snapshot.is_stub else "kept", "muted", against, state.run)
