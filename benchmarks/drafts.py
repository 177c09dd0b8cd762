"""How good the model's drafts are: python benchmarks/drafts.py sanitized-mbpp.json.gz COUNT

It drafts from the source of MBPP reference solutions, evenly spaced, as `xpshifu draft` does. An input is usable if it
is plain data that fits the signature, and an expected value is right if the reference gives it.
"""

import asyncio
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from shared_model import Shared

from xpshifu.bench.sets import load_mbpp
from xpshifu.languages import read_task
from xpshifu.runners.runner import Runner
from xpshifu.steps.consult import Consultant, Purse
from xpshifu.steps.desk import events_of
from xpshifu.steps.draft.drafter import Drafter
from xpshifu.steps.draft.plan import questions_of
from xpshifu.task import case_file
from xpshifu.task.folder import TaskFolder
from xpshifu.user.config import Config


async def main(exercises, folder):
    model, runner, totals = await Shared.load(), Runner(folder.root), Counter()
    for exercise in exercises:
        files = exercise.files([]) | {"spec.md": "", "solution.py": exercise.reference}
        drafter, purse, started = Drafter(task := read_task(files)), Purse(20, 100_000), time.perf_counter()
        async for _ in events_of(drafter.draft(Consultant(model, Config(), purse))):
            pass
        questions = questions_of(drafter.plan, task)
        cases = "".join(
            case_file.written(each.case(task, each.options[0].result)) for each in questions if each.options
        )
        verdicts = await runner.verdicts(folder, read_task(files | {"cases.yaml": cases}), exercise.reference)
        totals.update(drafts=1, passed=not drafter.faults, calls=20 - purse.calls, tokens=100_000 - purse.tokens)
        totals.update(
            cases=len(drafter.plan.cases), usable=len(questions), right=sum(each.passed for each in verdicts.values())
        )
        totals.update(seconds=round(time.perf_counter() - started))
        print(exercise.name, drafter.faults, dict(totals), file=sys.stderr)
    runner.close()
    await model.model.aclose()
    print(model.name, dict(totals))


with tempfile.TemporaryDirectory() as scratch:
    every, wanted = load_mbpp(Path(sys.argv[1])), int(sys.argv[2])
    asyncio.run(main(every[:: len(every) // wanted][:wanted], TaskFolder(Path(scratch))))
