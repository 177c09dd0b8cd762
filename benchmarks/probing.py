"""How many false greens a probe exposes: python benchmarks/probing.py sanitized-mbpp.json.gz RESULTS CALLS [JOBS]

RESULTS is the folder of `xpshifu bench sanitized-mbpp.json.gz --extended ET.jsonl.gz -s direct`, whose greens pass one
example. A false one is exposed if it is called suspect, or if the reference returns another value than it does for one
of the first three questions. An error from the reference exposes nothing. With CALLS above 0, the model is chosen as
for `xpshifu run`, and its replies are kept in RESULTS for the next time.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import msgspec

from xpshifu.bench.ledger import Ledger
from xpshifu.bench.recording import Meter, Recorded, Reply, Studio
from xpshifu.bench.sets import load_mbpp
from xpshifu.bench.trial import Trial
from xpshifu.models.choice import choose, open_model
from xpshifu.session.loop import Budget, go
from xpshifu.session.model_slot import ModelSlot
from xpshifu.session.session import Session
from xpshifu.steps.probe.step import probe
from xpshifu.steps.questions import open_questions
from xpshifu.task.create import create_task
from xpshifu.user.config import Config


async def exposed(exercise, code, studio, calls):
    with tempfile.TemporaryDirectory() as folder:
        create_task(Path(folder), exercise.files(exercise.examples) | {"solution.py": code})
        session = Session(Path(folder), Config(), lambda: Recorded(studio, Meter(0)), log=None)
        await go(session, Budget(calls, 10**5, 10**4), "run", probe)
        state = session.state
        asked = [each.case(state.task, "None") for each in open_questions(state)[:3]]
        pairs = zip(await session.observe(exercise.reference, asked), await session.observe(code, asked), strict=True)
        await session.close()
    found = state.status == "suspect" or any(right.returned and not right.agrees(kept) for right, kept in pairs)
    print(exercise.name, found, *(each.arguments(60) for each in asked), sep="\t", file=sys.stderr)
    return found, state.spent.tokens


async def main(exercises, results, calls, jobs=1):
    trials = msgspec.json.Decoder(Trial).decode_lines((results / "trials.jsonl").read_bytes())
    greens = [each for each in trials if (each.strategy, each.status) == ("direct", "green")]
    false = sorted((each for each in greens if each.solved is False), key=lambda each: each.task)
    slot = ModelSlot(lambda: open_model(choose(Config()), Config()), lambda event: None)
    studio, turns = Studio(slot, Config(), "", Ledger(results / "probes.jsonl", Reply)), asyncio.Semaphore(jobs)

    async def tried(trial):
        async with turns:
            return await exposed(exercises[trial.task], trial.code, studio, calls)

    found, tokens = zip(*await asyncio.gather(*map(tried, false)), strict=True)
    await slot.close()
    print(
        f"{len(false)} of {len(greens)} greens are false; {sum(found)} exposed, at {sum(tokens) // len(false)} tokens"
    )


if __name__ == "__main__":
    by_name = {each.name: each for each in load_mbpp(Path(sys.argv[1]))}
    asyncio.run(main(by_name, Path(sys.argv[2]), *map(int, sys.argv[3:])))
