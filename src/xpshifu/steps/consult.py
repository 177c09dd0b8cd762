"""A call to the model that is not a round: for cases, inputs or a second opinion. It is logged and paid for."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from typing import ClassVar

from msgspec import Struct

from xpshifu.files.problem import Problem
from xpshifu.journal.texts import Text
from xpshifu.models.model import Model, ModelProblem, Request, TooLong, estimate_tokens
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

    def room_for(self, prompt: str) -> int:
        """The tokens that a reply to the prompt may have."""
        room = self.tokens - estimate_tokens(prompt)
        if room < 16:
            raise OutOfTokens
        return room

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
        self.reply, self.cost = "", Cost()

    async def ask(
        self, purpose: str, request: Request, is_enough: Callable[[str], bool] = lambda answer: False
    ) -> Step:
        """Afterwards `reply` holds the answer, and `cost` what it took."""
        limit = min(request.max_tokens, self.purse.room_for(request.system + request.prompt))
        request = Request(request.system, request.prompt, request.temperature, limit, request.shape)
        listener = Listener(request, self._price, is_enough)
        failure: BaseException | None = None
        yield Consulting(purpose)
        try:
            async with aclosing(listener.listen(self._model)) as events:
                async for event in events:
                    yield event
        except TooLong:
            failure = ModelProblem("the prompt is too long for the model. Shorten the spec")
        except (Problem, asyncio.CancelledError) as error:
            failure = error
        replied = listener.replied()
        self.reply, self.cost = replied.text, replied.cost
        self.purse.pay(replied.cost)
        yield Consulted(
            purpose, Text(request.system), Text(request.prompt), replied.text, replied.cost, replied.timings
        )
        if failure:
            raise failure
