"""Rounds until green, within a budget."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Literal

from msgspec import Struct

from xpshifu.files.problem import Problem, count
from xpshifu.session import changes
from xpshifu.session.filing import file_tool, is_due
from xpshifu.session.session import Session
from xpshifu.state.records import Cost
from xpshifu.state.session_events import Stopped
from xpshifu.steps.check import check
from xpshifu.steps.consult import OutOfTokens, Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.solve.guidance import Answered, open_question, question_text
from xpshifu.steps.solve.round import solve_round
from xpshifu.steps.team.board import team_of
from xpshifu.steps.team.order import due, ending
from xpshifu.user.config import Config

Until = Literal["run", "round", "question", "green"]
StepMaker = Callable[[Desk, Purse], Step]


class Budget(Struct, frozen=True):
    calls: int
    tokens: int
    seconds: float
    # Whether the seconds include the wait for the embedded model to download and load.
    includes_loading: bool = False

    @classmethod
    def of(cls, config: Config) -> "Budget":
        return cls(config.max_calls, config.max_tokens, config.max_seconds)

    def left(self, start: Cost, now: Cost) -> Purse:
        return Purse(self.calls - (now.calls - start.calls), self.tokens - (now.tokens - start.tokens))


async def go(session: Session, budget: Budget, until: Until, then: StepMaker | None = None) -> None:
    """Run the cases, then make rounds. It stops at green or when a team is done, or as the budget and `until` say.

    `then` follows a green, on what is left of the budget.
    """
    start = session.state.spent
    async with _bounded(session, budget) as clock:
        await session.perform(check(session, again=until == "run"))
        if until != "run":
            await _rounds(session, budget, until, clock)
        if then and session.state.status == "green":
            await session.perform(then(session, budget.left(start, session.state.spent)))
        if until != "run" and is_due(session.state):
            await session.perform(file_tool(session))


async def take_step(session: Session, budget: Budget, step: StepMaker, *, needs_model: bool) -> None:
    async with _bounded(session, budget) as clock:
        if needs_model:
            await _wait_for_model(session, clock)
        await session.perform(step(session, Purse(budget.calls, budget.tokens)))


@asynccontextmanager
async def _bounded(session: Session, budget: Budget) -> AsyncIterator[asyncio.Timeout]:
    """Cancelled with a message, the work is making way for something else, and ends without a word."""
    try:
        async with asyncio.timeout(budget.seconds) as clock:
            yield clock
    except TimeoutError:
        session.stopped(Stopped(f"stopped: the budget of {budget.seconds:g} s is spent"))
    except OutOfTokens:
        session.stopped(Stopped(f"stopped: the budget of {budget.tokens:,} tokens has no room for another call"))
    except asyncio.CancelledError as cancelled:
        session.stopped(Stopped("" if cancelled.args and not session.state.open_round else "stopped"))
        raise


async def _rounds(session: Session, budget: Budget, until: Until, clock: asyncio.Timeout) -> None:
    start = session.state.spent
    while True:
        state, turn = session.state, due(session.state)
        # A team does one job. Whether it starts another is for the Shifu to say.
        if not (state.wants_code or turn) or (turn and not turn.before and state.spent != start and ending(state)):
            return
        if changes.candidate_is_better(state):
            await session.perform(_keep(session))
            await session.perform(check(session))
            if until == "round":
                return
            continue
        if question := open_question(state):
            if until != "green":
                return
            session.record(Answered(f"{question_text(state, question)}. With nobody to ask, both are taken as right"))
        if state.spent.calls - start.calls >= budget.calls:
            advice = ". A clearer spec, a hint or a stronger model may help" * (budget.calls > 3)
            session.stopped(Stopped(f"stopped: the budget of {count(budget.calls, 'call')} is spent{advice}"))
            return
        await _wait_for_model(session, None if budget.includes_loading else clock, turn.role.model if turn else "")
        await session.perform(_next_step(session, budget.left(start, state.spent)))
        await session.perform(check(session))
        if until == "round" and (session.state.head != state.head or (turn and session.state.done is not state.done)):
            return


def _next_step(session: Session, purse: Purse) -> Step:
    if team_of(session.state) is None:
        return solve_round(session, purse)
    from xpshifu.steps.team.step import take_turn

    return take_turn(session, purse, lambda name: session.slot.named(name, session.config))


async def _keep(session: Session) -> Step:
    yield changes.keep(session.state)


async def _wait_for_model(session: Session, paused: asyncio.Timeout | None, name: str = "") -> None:
    now = asyncio.get_running_loop().time
    left = ((paused and paused.when()) or 0) - now()
    if paused:
        paused.reschedule(None)
    try:
        await session.slot.named(name, session.config)
    except Problem as problem:
        session.stopped(Stopped(str(problem), "bad"))
        raise
    if paused:
        paused.reschedule(now() + left)
