"""Every strategy on every task with every seed, but for the trials that an earlier run finished."""

import asyncio
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from xpshifu import __version__
from xpshifu.bench.exam import Exam
from xpshifu.bench.ledger import Ledger, key_of
from xpshifu.bench.recording import Reply, Studio
from xpshifu.bench.strategy import Strategy
from xpshifu.bench.trial import Examiner, Trial
from xpshifu.models.choice import LOCAL, Choice, open_model
from xpshifu.session.loop import Budget
from xpshifu.session.model_slot import ModelSlot
from xpshifu.state.state import Event
from xpshifu.steps.templates import built_in
from xpshifu.user.config import Config

_HOSTED_JOBS = 8


class Campaign:
    def __init__(
        self,
        exams: Sequence[Exam],
        strategies: Sequence[Strategy],
        seeds: int,
        choice: Choice,
        config: Config,
        out: Path,
    ) -> None:
        self._choice, self._config, self._out = choice, config, out
        self._strategies = strategies
        self._ledger = Ledger(out / "trials.jsonl", Trial)
        setting = key_of(__version__, built_in(), choice, config.models, Budget.of(config))
        # A task's trials follow each other, so that each can reuse the replies of those before it.
        self._plan = [
            [
                (key_of(setting, replace(exam, folder=None), strategy, seed), exam, strategy, seed)
                for seed in range(seeds)
                for strategy in strategies
            ]
            for exam in exams
        ]
        self.size = len(exams) * len(strategies) * seeds

    @property
    def finished(self) -> list[Trial]:
        return [trial for group in self._plan for key, *_ in group if (trial := self._ledger.get(key))]

    def jobs(self, asked: int | None) -> int:
        """A local server only shares its cores among requests, and the embedded model takes one at a time."""
        named = {role.model for each in self._strategies if each.team for role in each.team.roles}
        served = {self._config.models[name].model if name in self._config.models else name for name in named}
        if not self._choice.base_url or any(name.partition(":")[0] == LOCAL for name in served):
            return 1
        return asked or (1 if _is_here(self._choice.base_url) else _HOSTED_JOBS)

    async def run(
        self, jobs: int, on_trial: Callable[[Trial], None], on_loading: Callable[[Event], None], *, confined: bool
    ) -> None:
        slot = ModelSlot(lambda: open_model(self._choice, self._config), on_loading)
        replies = Ledger(self._out / "replies.jsonl", Reply)
        examiner = Examiner(
            Studio(slot, self._config, repr(self._choice), replies), self._out / "sessions", confined=confined
        )
        groups = iter(self._plan)

        async def work() -> None:
            for key, exam, strategy, seed in (each for group in groups for each in group):
                if self._ledger.get(key) is None:
                    self._ledger.add(trial := await examiner.sit(key, exam, strategy, seed))
                    on_trial(trial)

        workers = [asyncio.create_task(work()) for _ in range(min(jobs, len(self._plan)))]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            await slot.close()


def _is_here(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_private
    except ValueError:
        return host == "localhost" or host.endswith((".local", ".internal"))
