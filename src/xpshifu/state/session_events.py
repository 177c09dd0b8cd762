"""Events of the session itself."""

from typing import ClassVar

from xpshifu.state.records import Live, Tone
from xpshifu.state.state import Event, State


class Stopped(Event, frozen=True):
    """Whatever was under way ended early. A round that stops stays in the tree, but the head does not move to it."""

    reason: str
    tone: Tone = "warning"

    def apply(self, state: State) -> State:
        state = state.but(live=Live(), pending=None)
        if state.open_round:
            return state.with_round(state.open_round.number, outcome="stopped", reason=self.reason)
        return state.noting(self.reason, self.tone) if self.reason else state


class Opened(Event, frozen=True):
    """Anything may have changed while we were away, so no run holds."""

    name: str
    version: str

    def apply(self, state: State) -> State:
        if state.open_round:
            state = Stopped("xpshifu ended during this round").apply(state)
        return state.but(name=self.name, pending=None, live=Live()).without_runs()


class Noted(Event, frozen=True):
    text: str
    tone: Tone = "plain"

    def apply(self, state: State) -> State:
        return state.noting(self.text, self.tone)


class ModelChosen(Event, frozen=True):
    name: str

    def apply(self, state: State) -> State:
        return state.but(model=self.name)


class ModelDoing(Event, frozen=True):
    logged: ClassVar[bool] = False
    doing: str = ""
    done: float | None = None

    def apply(self, state: State) -> State:
        return state.but(model_doing=(self.doing, self.done) if self.doing else None)
