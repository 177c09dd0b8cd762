"""Ways of asking again, on MBPP: python benchmarks/tuning.py sanitized-mbpp.json.gz ET.jsonl.gz OUT.jsonl COUNT

Each task has its three tests as cases. Where the first attempt is red, every way gets the same number of samples, and
each is scored on the ET tests. `mutants` asks no model: it tries small changes to the first attempt. It stops after
COUNT red tasks. The model is chosen as for `xpshifu run`; a second call goes on.
"""

import asyncio
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from xpshifu.bench.exam import Exam
from xpshifu.bench.scoring import scores
from xpshifu.bench.sets import load_mbpp
from xpshifu.languages import language_of
from xpshifu.languages.language import Unusable
from xpshifu.languages.reply import attempt_from, ends_in_talk
from xpshifu.models.choice import choose, open_model
from xpshifu.models.model import Request
from xpshifu.session.loop import Budget, go
from xpshifu.session.session import Session
from xpshifu.steps.consult import Consultant, Purse
from xpshifu.steps.solve.prompt import slots
from xpshifu.steps.solve.tack import tack_on
from xpshifu.steps.templates import fill, template
from xpshifu.task.create import create_task
from xpshifu.user.config import Config

SAMPLES = 2
# The prompt, the temperature and the hint, in which {} is a case that the first attempt failed.
WAYS = {
    "terse 0.8": ("terse", 0.8, ""),
    "terse 0.4": ("terse", 0.4, ""),
    "terse 1.2": ("terse", 1.2, ""),
    "terse 0.8, naming the failure": ("terse", 0.8, "{}"),
    "complete 0.8": ("complete", 0.8, ""),
    "complete 0.8, no docstring": ("complete", 0.8, "Leave out the docstring and write no comments."),
    "repair 0.8": ("repair", 0.8, ""),
}


async def marks(session, exam, code):
    found = await scores(session, exam, code) if code else [False, False]
    return {"green": found[0], "solved": found[1]}


async def samples(session, exam, first):
    state, language = session.state, language_of(session.state.task)
    entry, consultant = state.task.settings.name, Consultant(await session.model(), Config(), Purse(99, 10**6))
    for way, (shape, temperature, hint) in WAYS.items():
        tack = tack_on(state, shape, first)
        values, case = slots(state, tack), tack.failing[0]
        values["hint"] = hint.format(f"{case.call(entry)} must give {case.expectation()}.")
        system, prompt = (fill(template({}, name), values, name) for name in ("system", shape))
        for _ in range(SAMPLES):
            await session.perform(consultant.ask(way, Request(system, prompt, temperature, 500), ends_in_talk))
            code = None
            with suppress(Unusable):
                code = attempt_from(consultant.reply, state.task, first, state.rounds[0].wrote).code
            copy = bool(code) and language.shape(code, entry) == language.shape(first, entry)
            cost = {"tokens": consultant.cost.tokens_out, "seconds": consultant.cost.seconds}
            yield {"way": way, "copy": copy, **cost, **await marks(session, exam, code)}
    mended = None
    for mutant in language.mutants(first, entry, 60):
        verdicts = [each async for batch in session.run_cases(mutant.code, hurried=True) for _, each in batch]
        if all(each.passed for each in verdicts):
            mended = mutant.code
            break
    yield {"way": "mutants", "copy": False, "tokens": 0, "seconds": 0, **await marks(session, exam, mended)}


async def main(exercises, out, wanted):
    rows = [json.loads(line) for line in out.read_text().splitlines()] if out.exists() else []
    for exercise in exercises:
        if sum(bool(row["samples"]) for row in rows) >= wanted:
            break
        if len(exercise.cases) < 3 or any(row["name"] == exercise.name for row in rows):
            continue
        exam = Exam(exercise.name, {}, {}, tests=exercise.tests)
        with tempfile.TemporaryDirectory() as folder:
            create_task(Path(folder), exercise.files(exercise.cases))
            session = Session(Path(folder), Config(), lambda: open_model(choose(Config()), Config()), log=None)
            if all(await scores(session, exam, exercise.reference)):
                await go(session, Budget(1, 1500, 120), "green")
                first = session.state.rounds[0]
                is_red = first.run and len(first.run.passed) < len(first.run.verdicts)
                tried = [each async for each in samples(session, exam, first.code)] if is_red else []
                rows.append({"name": exercise.name, "first tokens": first.cost.tokens_out, "samples": tried})
                with out.open("a") as file:
                    print(json.dumps(rows[-1]), file=file)
            await session.close()
    print(f"{len(rows)} tasks, {sum(bool(row['samples']) for row in rows)} red at first")
    for way in (*WAYS, "mutants"):
        own = [each for row in rows for each in row["samples"] if each["way"] == way]
        totals = (
            f"{sum(each[key] for each in own):.0f} {key}" for key in ("green", "solved", "copy", "tokens", "seconds")
        )
        print(f"{way:30} {len(own)} samples: {', '.join(totals)}")


asyncio.run(main(load_mbpp(Path(sys.argv[1]), Path(sys.argv[2])), Path(sys.argv[3]), int(sys.argv[4])))
