"""One strategy on one task with one seed: a session in a scratch folder, scored when it is over."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.bench.exam import Exam
from xpshifu.bench.recording import Meter, Recorded, Studio
from xpshifu.bench.scoring import scores
from xpshifu.bench.sets import TARGET
from xpshifu.bench.strategy import Strategy
from xpshifu.files.problem import os_problems
from xpshifu.session.loop import Budget, go, take_step
from xpshifu.session.session import Session
from xpshifu.state.records import Cost
from xpshifu.steps.consult import Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.probe.findings import agreement
from xpshifu.steps.probe.step import probe
from xpshifu.steps.solve.prompt import next_request
from xpshifu.steps.solve.round import play_round, weigh
from xpshifu.steps.team.board import TeamChosen


class Trial(Struct, frozen=True):
    """`scores` is on the base tests, then the extended. A score is None where the reference itself fails."""

    key: str
    task: str
    strategy: str
    seed: int
    status: str
    scores: tuple[bool | None, ...]
    cost: Cost
    reused: int
    code: str
    confirmed: bool = False  # by a probe

    @property
    def solved(self) -> bool | None:
        """By the strictest tests that can be trusted."""
        return next((score for score in reversed(self.scores) if score is not None), None)


class Examiner:
    def __init__(self, studio: Studio, logs: Path, *, confined: bool) -> None:
        self._studio, self._logs, self._confined = studio, logs, confined
        self._references: dict[str, list[bool]] = {}

    async def sit(self, key: str, exam: Exam, strategy: Strategy, seed: int) -> Trial:
        files = {**(exam.description if strategy.description_alone else exam.files), **strategy.prompts}
        files |= {TARGET: exam.reference} if strategy.is_reference and exam.reference else {}
        meter = Meter(seed)
        model = Recorded(self._studio, meter)
        with tempfile.TemporaryDirectory(prefix="xpshifu-bench-") as scratch:
            exam.lay_out(place := Path(scratch, exam.name.replace("/", "_").lstrip(".")), files)
            session = Session(place, self._studio.config, lambda: model, log=None, confined=self._confined)
            session.slot.open_colleague = lambda name, model, config: model.beside(name)
            try:
                await _work(session, strategy)
                if meter.failure:  # a probe goes on without the model, but that is not the strategy asked for
                    raise meter.failure
                state = session.state
                code = state.candidate[1] if state.candidate and state.snapshot.is_stub else state.code
                marks = await self._marks(session, exam, code)
            finally:
                await session.close()
            with os_problems("keep the log", self._logs):
                self._logs.mkdir(exist_ok=True)
                shutil.copy(session.journal.path, self._logs / f"{key}.jsonl")
        cost = replace(state.spent, seconds=round(meter.seconds, 2))
        confirmed = agreement(state) == "confirmed"
        return Trial(key, exam.name, strategy.name, seed, state.status, marks, cost, meter.reused, str(code), confirmed)

    async def _marks(self, session: Session, exam: Exam, code: str) -> tuple[bool | None, ...]:
        found = await scores(session, exam, code)
        if exam.reference is None:
            return tuple(found)
        if exam.name not in self._references:
            self._references[exam.name] = (
                found if code == exam.reference else await scores(session, exam, exam.reference)
            )
        return tuple(mark if sound else None for mark, sound in zip(found, self._references[exam.name], strict=True))


async def _work(session: Session, strategy: Strategy) -> None:
    budget = Budget.of(session.config)
    budget = budget if strategy.calls is None else replace(budget, calls=strategy.calls)
    if strategy.team:
        session.record(TeamChosen(strategy.team))
    if strategy.is_reference:
        await go(session, budget, "run")
    elif strategy.team or session.state.task.cases:
        await go(session, budget, "green", partial(probe, take_the_majority=True) if strategy.probe else None)
    elif budget.calls:
        await take_step(session, budget, _blind_round, needs_model=True)


async def _blind_round(desk: Desk, purse: Purse) -> Step:
    """With no cases there is nothing to choose by, so the first attempt stands."""
    tack, asked = next_request(desk.state)
    yield play_round(desk, await desk.model(), asked, tack.code, purse, weigh)
