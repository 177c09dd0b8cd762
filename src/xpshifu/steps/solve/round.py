"""One round: ask, try the attempt away from the user's files, and keep it only if it is better."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from xpshifu.files.merge import Collision, merge
from xpshifu.files.problem import Problem, count
from xpshifu.journal.texts import Text
from xpshifu.languages import language_of
from xpshifu.languages.language import Spliced, Unusable
from xpshifu.languages.reply import attempt_from, ends_in_talk
from xpshifu.models.model import Model, Request, TooLong, estimate_tokens
from xpshifu.state.file_events import Kept, as_texts
from xpshifu.state.progress import harm, tests_gained
from xpshifu.state.records import Snapshot
from xpshifu.state.round_events import Asked, Judged
from xpshifu.state.session_events import Noted, Stopped
from xpshifu.state.state import Event, State
from xpshifu.steps.check import MAX_RESTARTS, check, run_code, unsettled
from xpshifu.steps.consult import Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.listen import Listener
from xpshifu.steps.solve.guidance import RoomFound, conflict
from xpshifu.steps.solve.prompt import next_request
from xpshifu.steps.solve.tack import near_copy

MAX_REPLY_TOKENS = 16_384
_FIRST_REPLY_TOKENS = 4_096
_MAY_BE_TRUNCATED = 1_500  # tokens of prompt; Ollama's smallest default context is 2,048


class Weighing(NamedTuple):
    better: bool
    reason: str
    afterwards: Event | None = None


# Is given the state, and the attempt; or None for an attempt that collides with an edit.
Scales = Callable[[State, str | None], Awaitable[Weighing]]


async def solve_round(desk: Desk, purse: Purse) -> Step:
    model = await desk.model()
    yield check(desk)  # the files may have changed while the model loaded
    if desk.state.wants_code:
        tack, asked = next_request(desk.state)
        yield play_round(desk, model, asked, tack.code, purse, weigh)


async def play_round(desk: Desk, model: Model, asked: Asked, base: str, purse: Purse, scales: Scales) -> Step:
    """`base` is the code that the reply goes into: the kept code or the candidate."""
    state = desk.state
    request = _request(state, asked, purse)
    own = state.written_by_the_model().union(state.candidate[0].wrote if state.candidate and base != state.code else ())

    def attempt(reply: str) -> Spliced:
        return attempt_from(reply, state.task, base, own)

    # Stopping early loses the server's count of tokens, which is how a silent truncation shows.
    short = estimate_tokens(request.prompt) < _MAY_BE_TRUNCATED
    listener = Listener(
        request, desk.config.prices.get(model.name), lambda answer: short and _is_enough(answer, attempt, base)
    )
    yield asked
    try:
        yield listener.listen(model)
    except TooLong:
        yield listener.replied()
        yield Stopped("the prompt was too long for the model, so the next will be shorter")
        yield RoomFound(int(0.8 * len(request.text)))
        return
    except (Problem, asyncio.CancelledError):
        yield listener.replied()
        raise
    yield (replied := listener.replied())
    if room := _room_if_truncated(request, listener.finish.tokens_in if listener.finish else None):
        yield Noted("the server dropped part of the prompt without saying so; the next will be shorter", "warning")
        yield RoomFound(room)
    try:
        if listener.cut_off and not re.search(r"\n(```|~~~)[ \t]*(\n|$)", replied.text):
            raise Unusable(listener.cut_off)
        spliced = attempt(replied.text)
    except Unusable as unusable:
        yield Judged(listener.cut_off or str(unusable))
        return
    yield _try(desk, state.snapshot, spliced, scales)


def _request(state: State, asked: Asked, purse: Purse) -> Request:
    needs_more = any(each.reasoning or "<think>" in each.reply or each.cut_off for each in state.rounds[-3:])
    limit = MAX_REPLY_TOKENS if needs_more else _FIRST_REPLY_TOKENS
    return purse.afforded(Request(str(asked.system), str(asked.prompt), asked.temperature, limit))


def _is_enough(answer: str, attempt: Callable[[str], Spliced], old_code: str) -> bool:
    if not ends_in_talk(answer):
        return False
    try:
        spliced = attempt(answer)
    except Unusable:
        return False
    return not spliced.incomplete and spliced.code != old_code


def _room_if_truncated(request: Request, tokens_read: int | None) -> int | None:
    text = request.text
    estimate = estimate_tokens(text)
    if not tokens_read or tokens_read < 400:
        return None
    fills_a_context = any(abs(size - tokens_read) <= 4 for size in (2048, 4096, 8192))  # some cut to half of one
    if tokens_read < 0.55 * estimate or fills_a_context:
        return int(len(text) * 0.7 * min(tokens_read / estimate, 1))
    return None


async def _try(desk: Desk, base: Snapshot, spliced: Spliced, scales: Scales) -> Step:
    """Run the attempt over the files as they are now, again if they change meanwhile, and decide."""
    for _ in range(MAX_RESTARTS):
        desk.refresh()
        state = desk.state
        code = _carried_over(base, spliced.code, state)
        unrun = [each for each in (state.code, code or spliced.code) if each not in state.runs]
        if not unrun or state.status in ("broken", "unverified"):
            better, reason, afterwards = await scales(state, code)
            if better and state.run and (cost := harm(state.run, state.runs[code or ""])):
                better, reason = False, f"{reason}, but {cost}"
            desk.refresh()  # the weighing may have taken a while
            if (desk.state.snapshot, desk.state.era) == (state.snapshot, state.era):
                break
            continue
        yield run_code(desk, unrun[0])
    else:
        raise unsettled()
    repeats = 0 if better or code is None or state.task.faults else near_copy(state, code)
    tried = Text(code or spliced.code)
    yield Judged(reason, tried, Text(state.code), spliced.notes, spliced.wrote, repeats, code is None, better)
    if better:
        yield Kept(as_texts({state.task.settings.target: code}), desk.state.head)
    elif follow_up := afterwards or conflict(desk.state):
        yield follow_up


def _carried_over(base: Snapshot, code: str, state: State) -> str | None:
    """The attempt on top of what the target holds now, or None where someone has edited the entry since."""
    then, now = base.task, state.task
    if now.faults or (now.settings.target, now.settings.name) != (then.settings.target, then.settings.name):
        return None
    if now.source == then.source:
        return code
    language = language_of(now)
    if language.entry_text(state.code, now.settings.name) != language.entry_text(base.code, now.settings.name):
        return None
    try:
        merged = merge(base.code, code, state.code)
    except Collision:
        return None
    return merged if merged and language.parses(merged) else None


async def weigh(state: State, code: str | None) -> Weighing:
    if state.task.faults:
        return Weighing(False, "the task's files have a mistake, so it was not run")
    if code is None:
        return Weighing(False, "you edited the same code meanwhile, and your edit stays")
    if state.run is None or code not in state.runs:
        return Weighing(False, "there are no cases to judge it by")
    if grounds := state.runs[code].suspect:
        return Weighing(False, f"suspect, since {grounds}")
    before, after = state.run.passed, state.runs[code].passed

    def named(keys: frozenset[str]) -> str:
        cases = [case for case in state.task.cases if case.key in keys]
        return cases[0].mention(state.task.settings.name) if len(cases) == 1 else count(len(cases), "case")

    gained = tests_gained(state.run, state.runs[code])
    fixes = f"fixes {named(after - before)}" if after - before else "fixes nothing"
    fixes = f"fixes {count(gained, 'test')} of the check" if gained and not after - before else fixes
    if before - after:
        return Weighing(False, f"{fixes}{' but' if after - before else ' and'} breaks {named(before - after)}")
    if state.run.suspect and after == before:
        return Weighing(True, "passes the same cases without looking them up")
    return Weighing(bool(after - before or gained), fixes)
