"""One role's turn. The coder's is a round like any other, so only the cases can make it green."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial

from xpshifu.journal.texts import Text
from xpshifu.languages import language_of
from xpshifu.languages.reply import split_reasoning
from xpshifu.models.model import Model, Request
from xpshifu.state.round_events import Asked
from xpshifu.state.session_events import Noted
from xpshifu.state.state import State
from xpshifu.steps.check import check
from xpshifu.steps.consult import Consultant, Purse
from xpshifu.steps.desk import Desk, Step, events_of
from xpshifu.steps.solve.round import MAX_REPLY_TOKENS, Weighing, play_round, weigh
from xpshifu.steps.solve.tack import rewritable
from xpshifu.steps.team import notes
from xpshifu.steps.team.board import Posted, TurnBegan
from xpshifu.steps.team.order import Due, due, ending
from xpshifu.steps.team.prompt import turn_request


async def take_turn(desk: Desk, purse: Purse, model_named: Callable[[str], Awaitable[Model]]) -> Step:
    expected = due(desk.state)
    model = await model_named(expected.role.model if expected else "")
    yield check(desk)  # the files may have changed while the model loaded
    turn = due(desk.state)
    if not (turn and expected and turn.role == expected.role):
        return
    yield (_code if turn.role.does == "code" else _write)(desk, purse, model, turn)
    if words := ending(desk.state):
        yield Noted(words)


async def _code(desk: Desk, purse: Purse, model: Model, turn: Due) -> Step:
    tack, asked = turn_request(desk.state, turn, model.name)
    async with aclosing(events_of(play_round(desk, model, asked, tack.code, purse, _weigh))) as events:
        async for event in events:
            if isinstance(event, Asked):
                yield TurnBegan(turn.role.name, not turn.before)
            yield event


async def _write(desk: Desk, purse: Purse, model: Model, turn: Due) -> Step:
    tack, asked = turn_request(desk.state, turn, model.name)
    task, duty = desk.state.task, turn.role.duty(desk.state.task)
    consultant = Consultant(model, desk.config, purse)
    request = Request(str(asked.system), str(asked.prompt), asked.temperature, MAX_REPLY_TOKENS // 2)
    yield TurnBegan(turn.role.name, not turn.before)
    yield consultant.ask(desk.state.live.purpose, request, partial(notes.is_enough, duty, task))
    answer = split_reasoning(consultant.reply)[1]
    if duty == "calls":
        guesses = notes.guesses_in(answer, task)
        text, clean = notes.report_on(guesses, await desk.observe(tack.code, guesses), task.settings.name)
    else:
        text, clean = (notes.plan_in(answer, task), False) if duty == "plan" else notes.review_in(answer)
    yield Posted(Text(text), model.name, consultant.cost, clean)


async def _weigh(state: State, code: str | None) -> Weighing:
    """A repair may answer a report that no case shows, so green code gives way to other green code."""
    if code is not None and state.status == "unverified" and rewritable(state) and code != state.code:
        return Weighing(True, "there are no cases to judge it by")
    if code is not None and state.status == "green" and code in state.runs and state.runs[code].green:
        language, entry = language_of(state.task), state.task.settings.name
        changed = language.excerpt(code, entry) != language.excerpt(state.code, entry)
        return Weighing(changed, "every case still passes" if changed else "it changes nothing")
    return await weigh(state, code)
