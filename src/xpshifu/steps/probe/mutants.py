"""Which mutants the cases catch, and which lines they never run. This needs no model."""

import asyncio
import os
from contextlib import aclosing

from xpshifu.journal.texts import Text
from xpshifu.languages import language_of
from xpshifu.languages.language import Mutant
from xpshifu.steps.desk import Desk
from xpshifu.steps.probe.findings import Probed

MOST = 60


async def survey(desk: Desk) -> tuple[Probed, list[Mutant]]:
    """Also gives the mutants that pass every case."""
    task, code = desk.state.task, desk.state.code
    language, entry = language_of(task), task.settings.name
    if not task.calls:
        return Probed(Text(code), 0, 0), []
    ran = {line for answer in await desk.observe(code, task.calls, trace=True) for line in answer.lines}
    unrun = [span.start for span in language.statement_lines(code, entry) if ran and ran.isdisjoint(span)]
    # Mutants are hurried only if the real code is quick enough, and keeps little enough state, for that to be fair.
    hurried = await passes(desk, code, hurried=True)
    mutants = language.mutants(code, entry, MOST)
    cores = asyncio.Semaphore(min(os.cpu_count() or 1, 4) + 1)

    async def survives(mutant: Mutant) -> bool:
        async with cores:
            return await passes(desk, mutant.code, hurried=hurried)

    trials = [asyncio.create_task(survives(each)) for each in mutants]
    try:
        survivors = [each for each, trial in zip(mutants, trials, strict=True) if await trial]
    finally:
        for trial in trials:
            trial.cancel()
        await asyncio.gather(*trials, return_exceptions=True)
    return Probed(Text(code), len(mutants), len(mutants) - len(survivors), tuple(unrun)), survivors


async def passes(desk: Desk, code: str, *, hurried: bool = False) -> bool:
    async with aclosing(desk.run_cases(code, hurried=hurried, with_check=False)) as batches:
        async for batch in batches:
            if not all(verdict.passed for _, verdict in batch):
                return False
    return True
