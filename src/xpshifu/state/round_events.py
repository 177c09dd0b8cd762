"""Events of one round: the request, the reply, and the decision on it."""

from typing import ClassVar, Literal

from msgspec.structs import replace

from xpshifu.journal.texts import Text
from xpshifu.state.records import Cost, Live, Round, Stack, Undoable
from xpshifu.state.state import Event, State


def _open(state: State) -> int:
    if state.open_round is None:
        raise ValueError("no round is open")
    return state.open_round.number


class Asked(Event, frozen=True):
    tack: str
    system: Text
    prompt: Text
    temperature: float
    context: tuple[Text, ...] = ()
    rewritable: bool = False
    model: str = ""  # if it is not the session's

    def apply(self, state: State) -> State:
        number = len(state.rounds) + 1
        request = (self.tack, self.model or state.model, self.system, self.prompt, self.context, self.rewritable)
        opened = Round(number, state.head, state.snapshot, None, *request)
        return state.but(rounds=state.rounds.plus(opened), log=Stack(number, state.log), live=Live())


class Streamed(Event, frozen=True):
    logged: ClassVar[bool] = False
    text: str = ""
    reasoning: str = ""
    restart: bool = False

    def apply(self, state: State) -> State:
        live = Live(purpose=state.live.purpose) if self.restart else state.live
        return state.but(live=replace(live, reply=live.reply + self.text, reasoning=live.reasoning + self.reasoning))


class Replied(Event, frozen=True):
    text: Text
    reasoning: Text
    cost: Cost
    cut_off: bool = False
    # Seconds since the request, and how many characters of reasoning and text had come by then.
    timings: tuple[tuple[float, int], ...] = ()

    def apply(self, state: State) -> State:
        state = state.with_round(
            _open(state), reply=self.text, reasoning=self.reasoning, cut_off=self.cut_off, cost=self.cost
        )
        return state.but(spent=state.spent + self.cost, live=Live(self.text, self.reasoning))


class Judged(Event, frozen=True):
    """The round ends with a candidate, or with none. If it is `better` than the kept code, a `Kept` follows."""

    reason: str
    code: Text | None = None
    kept_code: Text | None = None
    notes: tuple[str, ...] = ()
    wrote: tuple[str, ...] = ()
    repeats: int = 0
    # The attempt was laid over files that have since changed in the same lines.
    collides: bool = False
    better: bool = False

    def apply(self, state: State) -> State:
        number = _open(state)
        outcome: Literal["failed", "candidate"] = "failed" if self.code is None else "candidate"
        state = state.with_round(
            number,
            outcome=outcome,
            reason=self.reason,
            notes=self.notes,
            code=self.code,
            wrote=self.wrote,
            repeats=self.repeats,
            run=None if self.code is None else state.runs.get(self.code),
            baseline=None if self.kept_code is None else state.runs.get(self.kept_code),
            snapshot=state.round(number).snapshot if self.collides else state.snapshot,
        )
        entry = Undoable(f"round {number}", {}, {}, state.head)
        return state.but(head=number, done=Stack(entry, state.done), undone=None, live=Live())
