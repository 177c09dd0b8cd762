"""How many false greens a probe exposes: python benchmarks/probing.py sanitized-mbpp.json.gz FALSE_GREENS.jsonl

The false greens come from false_greens.py. The reference solution answers the first three questions. One is exposed if
the reference returns a value that the kept code does not, or if it is called suspect. An error from the reference
exposes nothing. The model is chosen as for `xpshifu run`.
"""

import asyncio
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from false_greens import Shared

from xpshifu.bench.sets import load_mbpp
from xpshifu.session.loop import Budget, go
from xpshifu.session.session import Session
from xpshifu.steps.probe.step import probe
from xpshifu.steps.questions import open_questions
from xpshifu.task.create import create_task
from xpshifu.user.config import Config


async def exposed(exercise, code, model, calls):
    with tempfile.TemporaryDirectory() as folder:
        create_task(Path(folder), exercise.files(exercise.cases[:1]) | {"solution.py": code})
        session = Session(Path(folder), Config(), lambda: model, log=None)
        await go(session, Budget(calls, 1500, 300), "run", probe)
        state = session.state
        asked = [each.case(state.task, "None") for each in open_questions(state)[:3]]
        pairs = zip(await session.observe(exercise.reference, asked), await session.observe(code, asked), strict=True)
        await session.close()
    return state.status == "suspect" or any(
        right.returned and not right.agrees(kept) for right, kept in pairs
    ), state.spent


async def main(exercises, rows):
    model = await Shared.load()
    print("| probe | exposed | seconds each | tokens each |\n|---|---|---|---|")
    for name, calls in (("without the model", 0), (f"with {model.name}", 20)):
        totals, started = Counter(), time.perf_counter()
        for row in rows:
            found, spent = await exposed(exercises[row["name"]], row["code"], model, calls)
            totals.update(exposed=found, tokens=spent.tokens)
            print(name, row["name"], found, file=sys.stderr)
        seconds = (time.perf_counter() - started) / len(rows)
        print(
            f"| {name} | {totals['exposed']} of {len(rows)} | {seconds:.1f} | {totals['tokens'] // len(rows)} |",
            flush=True,
        )
    await model.model.aclose()


false_greens = [row for row in map(json.loads, Path(sys.argv[2]).read_text().splitlines()) if row["false"]]
asyncio.run(main({each.name: each for each in load_mbpp(Path(sys.argv[1]))}, false_greens))
