"""`xpshifu draft`: a test plan for one function. It runs nothing, and writes only the plan."""

import asyncio
import sys
from argparse import Namespace
from contextlib import aclosing
from pathlib import Path

from xpshifu.cli import output
from xpshifu.cli.options import config_of, model_source
from xpshifu.files import text
from xpshifu.files.problem import Problem, count
from xpshifu.languages.starting import task_at
from xpshifu.models.model import ModelProblem
from xpshifu.state.session_events import Noted
from xpshifu.steps.consult import Consultant, OutOfTokens, Purse
from xpshifu.steps.desk import events_of
from xpshifu.steps.draft.drafter import Drafter
from xpshifu.steps.draft.plan import read_plan
from xpshifu.steps.draft.self_test import DISCLAIMER, self_test


def main(options: Namespace) -> int:
    if options.self_test:
        checks = self_test()
        failed = [name for name, held in checks.items() if not held]
        summary = (
            f"self-test failed: {', '.join(failed)}" if failed else f"self-test passed: {count(len(checks), 'check')}"
        )
        output.finish(options, f"{summary}. {DISCLAIMER}", status="red" if failed else "done", checks=checks)
        return int(bool(failed))
    if options.source is None:
        raise Problem("name a function, as FILE:NAME. See `xpshifu draft --help`")
    if options.fewest > options.most:
        raise Problem("--fewest is more than --most")
    path = Path(options.output)
    before = text.read(path)
    try:
        if before:
            read_plan(before)
    except Problem:
        raise Problem("this file is not a test plan, so it is left alone. Choose another with -o", str(path)) from None
    drafter = Drafter(task_at(options.source), fewest=options.fewest, most=options.most)
    asyncio.run(_draft(drafter, options))
    if drafter.faults:
        raise ModelProblem(
            f"no draft passed the checks: {'; '.join(drafter.faults[:3])}. Try again, or a stronger model"
        )
    text.write(path, drafter.plan.model_dump_json(indent=2) + "\n", replacing=before)
    said = f"wrote {path}: {count(len(drafter.plan.cases), 'case')}, none of them run. Review it with d in the app"
    output.finish(options, said, status="done", path=str(path), **drafter.plan.model_dump())
    return 0


async def _draft(drafter: Drafter, options: Namespace) -> None:
    config = config_of(options)
    async with aclosing(model_source(options, config)()) as model:
        await model.prepare(
            lambda doing, done: None if done else output.say(f"{model.name}: {doing}", "dim", file=sys.stderr)
        )
        consultant = Consultant(model, config, Purse(config.max_calls, config.max_tokens))
        try:
            async with asyncio.timeout(config.max_seconds), aclosing(events_of(drafter.draft(consultant))) as events:
                async for event in events:
                    if isinstance(event, Noted):
                        output.say(event.text, event.tone, file=sys.stderr)
        except (TimeoutError, OutOfTokens):
            raise ModelProblem("the budget of time or tokens was spent before a draft passed the checks") from None
