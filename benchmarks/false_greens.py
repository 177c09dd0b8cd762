"""Collects real false greens: python benchmarks/false_greens.py sanitized-mbpp.json.gz ET.jsonl.gz OUT.jsonl COUNT

Each MBPP task gets one round with its first example as the only case. A green is false if it fails a held-out (ET)
test. Tasks whose reference fails those are skipped. The model is chosen as for `xpshifu run`; a second call goes on.
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from xpshifu.bench.sets import load_mbpp
from xpshifu.languages import read_task
from xpshifu.models.choice import choose, open_model
from xpshifu.session.loop import Budget, go
from xpshifu.session.session import Session
from xpshifu.task.create import create_task
from xpshifu.user.config import Config


class Shared:
    """One model for many sessions, none of which closes it."""

    def __init__(self, model):
        self.model, self.name, self.stream = model, model.name, model.stream

    @classmethod
    async def load(cls):
        model = open_model(choose(Config()), Config())
        await model.prepare(lambda doing, done: None)
        return cls(model)

    async def prepare(self, progress):
        pass

    async def aclose(self):
        pass


async def passes(session, exercise, code):
    task = read_task(exercise.files(exercise.held_out))
    if task.faults or not task.cases:
        return False
    async for batch in (run := session.runner.run(session.folder, task, code)):
        if not all(verdict.passed for _, verdict in batch):
            await run.aclose()
            return False
    return True


async def main(exercises, out, wanted):
    rows = [json.loads(line) for line in out.read_text().splitlines()] if out.exists() else []
    model = await Shared.load()
    for exercise in exercises:
        if sum(row["false"] for row in rows) >= wanted:
            break
        if not exercise.cases or any(row["name"] == exercise.name for row in rows):
            continue
        with tempfile.TemporaryDirectory() as folder:
            create_task(Path(folder), exercise.files(exercise.cases[:1]))
            session = Session(Path(folder), Config(), lambda: model, log=None)
            if await passes(session, exercise, exercise.reference):
                await go(session, Budget(1, 1000, 30), "green")
                green, code = session.state.status == "green", session.state.code
                false = green and not await passes(session, exercise, code)
                rows.append({"name": exercise.name, "model": model.name, "green": green, "false": false, "code": code})
                with out.open("a") as file:
                    print(json.dumps(rows[-1]), file=file)
            await session.close()
    await model.model.aclose()
    print(f"{len(rows)} tasks, {sum(row['green'] for row in rows)} green, {sum(row['false'] for row in rows)} falsely")


if __name__ == "__main__":
    asyncio.run(main(load_mbpp(Path(sys.argv[1]), Path(sys.argv[2])), Path(sys.argv[3]), int(sys.argv[4])))
