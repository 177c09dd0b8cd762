"""A call to the model that is not a round: for cases, inputs or a second opinion. It is logged and paid for."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.files.problem import Problem
from xpshifu.journal.texts import Text
from xpshifu.models.model import Model, ModelProblem, Request, ToolCall, TooLong, estimate_tokens
from xpshifu.state.records import Cost, Live
from xpshifu.state.state import Event, State
from xpshifu.steps.desk import Step
from xpshifu.steps.listen import Listener
from xpshifu.user.config import Config


class OutOfTokens(Exception):
    pass


class Purse(Struct):
    """What is left of a budget."""

    calls: int
    tokens: int

    def afforded(self, request: Request) -> Request:
        """The request, with no longer a reply than there are tokens for."""
        room = self.tokens - estimate_tokens(request.text)
        if room < 16:
            raise OutOfTokens
        return replace(request, max_tokens=min(request.max_tokens, room))

    def pay(self, cost: Cost) -> None:
        self.calls -= cost.calls
        self.tokens -= cost.tokens


class Consulting(Event, frozen=True):
    logged: ClassVar[bool] = False
    purpose: str

    def apply(self, state: State) -> State:
        return state.but(live=Live(purpose=self.purpose))


class Consulted(Event, frozen=True):
    purpose: str
    system: Text
    prompt: Text
    reply: Text
    cost: Cost
    timings: tuple[tuple[float, int], ...] = ()  # as of a round's reply

    def apply(self, state: State) -> State:
        return state.but(spent=state.spent + self.cost, live=Live())


class Consultant:
    def __init__(self, model: Model, config: Config, purse: Purse) -> None:
        self._model, self._price, self.purse = model, config.prices.get(model.name), purse
        self.reply, self.cost, self.cut_off = "", Cost(), ""
        self.calls: tuple[ToolCall, ...] = ()

    async def ask(
        self, purpose: str, request: Request, is_enough: Callable[[str], bool] = lambda answer: False
    ) -> Step:
        """Afterwards `reply` holds the answer, `calls` the tools that it calls, and `cost` what it took."""
        request = self.purse.afforded(request)
        listener = Listener(request, self._price, is_enough)
        failure: BaseException | None = None
        yield Consulting(purpose)
        try:
            yield listener.listen(self._model)
        except TooLong:
            way_out = "Start a new chat, or offer fewer tools" if request.turns else "Shorten the spec"
            failure = ModelProblem(f"the prompt is too long for the model. {way_out}")
        except (Problem, asyncio.CancelledError) as error:
            failure = error
        replied = listener.replied()
        self.reply, self.cost, self.cut_off = replied.text, replied.cost, listener.cut_off
        self.calls = listener.finish.calls if listener.finish else ()
        self.purse.pay(replied.cost)
        yield Consulted(
            purpose, Text(request.system), Text(request.prompt), replied.text, replied.cost, replied.timings
        )
        if failure:
            raise failure
