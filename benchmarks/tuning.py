"""Ways of asking again, on MBPP: python benchmarks/tuning.py sanitized-mbpp.json.gz ET.jsonl.gz OUT.jsonl COUNT [JOBS]

Each of the first COUNT tasks has its three tests as cases. Where the first attempt is red, every way is sampled, and
each sample is scored on the ET tests. `mutants` asks no model: it tries small changes to the first attempt. Then orders
of ways are played on shuffles of those samples. The model is chosen as for `xpshifu run`; a second call goes on.
"""

import asyncio
import itertools
import json
import random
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

# The prompt, the temperature, the number of samples, and the hint, in which {} is a case that the first attempt failed.
WAYS = {
    "terse, greedy": ("terse", 0, 1, ""),
    "terse": ("terse", 0.8, 16, ""),
    "terse 0.4": ("terse", 0.4, 3, ""),
    "terse 1.2": ("terse", 1.2, 3, ""),
    "terse, naming the failure": ("terse", 0.8, 3, "{}"),
    "complete": ("complete", 0.8, 6, ""),
    "repair": ("repair", 0.8, 2, ""),
}
ORDERS = (("terse",), ("terse", "terse", "complete"), (*["terse"] * 5, "complete"), ("complete",))
BUDGETS = (200, 400, 800)  # tokens out, for a task
SHUFFLES = 200


async def marks(session, exam, code):
    found = await scores(session, exam, code) if code else [False, False]
    return {"green": found[0], "solved": found[1]}


async def samples(session, exam, first):
    state, language = session.state, language_of(session.state.task)
    entry, consultant = state.task.settings.name, Consultant(await session.model(), Config(), Purse(99, 10**6))
    for way, (shape, temperature, number, hint) in WAYS.items():
        tack = tack_on(state, shape, first)
        values, case = slots(state, tack), tack.failing[0]
        values["hint"] = hint.format(f"{case.call(entry)} must give {case.expectation()}.")
        system, prompt = (fill(template({}, name), values, name) for name in ("system", shape))
        for _ in range(number):
            await session.perform(consultant.ask(way, Request(system, prompt, temperature, 500), ends_in_talk))
            code = None
            with suppress(Unusable):
                code = attempt_from(consultant.reply, state.task, first, state.rounds[0].wrote).code
            copy = bool(code) and language.shape(code, entry) == language.shape(first, entry)
            said = {"reply": consultant.reply, "tokens": consultant.cost.tokens_out}
            yield {"way": way, "copy": copy, **said, **await marks(session, exam, code)}
    mended = None
    for mutant in language.mutants(first, entry, 60):
        verdicts = [each async for batch in session.run_cases(mutant.code, hurried=True) for _, each in batch]
        if all(each.passed for each in verdicts):
            mended = mutant.code
            break
    yield {"way": "mutants", "copy": False, "tokens": 0, **await marks(session, exam, mended)}


async def row_of(exercise):
    exam, tried = Exam(exercise.name, {}, {}, tests=exercise.tests), []
    with tempfile.TemporaryDirectory() as folder:
        create_task(Path(folder), exercise.files(exercise.cases))
        session = Session(Path(folder), Config(), lambda: open_model(choose(Config()), Config()), log=None)
        if is_usable := len(exercise.cases) >= 3 and all(await scores(session, exam, exercise.reference)):
            await go(session, Budget(1, 1500, 1200), "green")
            first = session.state.rounds[0]
            if first.run and len(first.run.passed) < len(first.run.verdicts):
                tried = [each async for each in samples(session, exam, first.code)]
        await session.close()
    return {"name": exercise.name, "usable": is_usable, "samples": tried}


def played(pool, order, budget, draw):
    """The first green sample that ends within the budget, if any."""
    left = {way: draw.sample(own, len(own)) for way in order if (own := [each for each in pool if each["way"] == way])}
    for way in itertools.cycle(order):
        if not left[way] or (budget := budget - left[way][-1]["tokens"]) < 0:
            break
        if (sample := left[way].pop())["green"]:
            return sample
    return None


def report(rows):
    pools = [row["samples"] for row in rows if row["samples"]]
    print(f"{sum(row['usable'] for row in rows)} usable tasks, {len(pools)} red at first")
    for way in (*WAYS, "mutants"):
        own = [each for pool in pools for each in pool if each["way"] == way]
        totals = (f"{sum(each[key] for each in own)} {key}" for key in ("green", "solved", "copy", "tokens"))
        print(f"{way:30} {len(own)} samples: {', '.join(totals)}")
    draw = random.Random(0)
    for order, budget in itertools.product(ORDERS, BUDGETS):
        greens = [green for pool in pools * SHUFFLES if (green := played(pool, order, budget, draw))]
        solved = sum(each["solved"] for each in greens) / SHUFFLES
        print(f"{', '.join(order):45} in {budget} tokens: {len(greens) / SHUFFLES:.1f} green, {solved:.1f} solved")


async def main(exercises, out, jobs):
    rows = [json.loads(line) for line in out.read_text().splitlines()] if out.exists() else []
    left = iter([each for each in exercises if all(row["name"] != each.name for row in rows)])

    async def work():
        for exercise in left:
            rows.append(await row_of(exercise))
            with out.open("a") as file:
                print(json.dumps(rows[-1]), file=file)

    await asyncio.gather(*(work() for _ in range(jobs)))
    report(rows)


mbpp, extended, out, number, *jobs = sys.argv[1:]
asyncio.run(main(load_mbpp(Path(mbpp), Path(extended))[: int(number)], Path(out), int(*jobs or [1])))
