"""`xpshifu test`: run the cases. It writes nothing and needs no model."""

import asyncio
from argparse import Namespace
from pathlib import Path

from xpshifu.cli import output
from xpshifu.cli.options import folder_of, located, no_task
from xpshifu.cli.results import Result, overall
from xpshifu.files.problem import Problem
from xpshifu.languages import language_of, read_task
from xpshifu.runners.runner import Runner
from xpshifu.task.folder import TaskFolder
from xpshifu.task.project import tasks_below


def main(options: Namespace) -> int:
    start = folder_of(options.path)
    paths = list(tasks_below(start))
    if not paths:
        raise no_task(start)
    results, problems = asyncio.run(_test(paths, options))
    summary = {"tasks": [result.as_json() for result in results]} if options.json else {}
    if problems:
        return max(
            output.fail(each, as_json=options.json, **summary) for each in problems[: 1 if options.json else None]
        )
    if options.json:
        output.print_json({"status": overall(results), **summary})
    elif len(results) > 1:
        output.say(f"{sum(result.status == 'green' for result in results)} of {len(results)} tasks are green")
    return int(overall(results) != "green")


async def _test(paths: list[Path], options: Namespace) -> tuple[list[Result], list[Problem]]:
    """A mistake in one task does not keep the others from running."""
    results, problems = [], []
    runner: Runner | None = None
    try:
        for path in paths:
            try:
                folder = TaskFolder(path)
                if runner and runner.root != folder.root:
                    runner.close()
                if runner is None or runner.root != folder.root:
                    runner = Runner(folder.root, confined=not options.no_sandbox)
                runner.warm_up()  # on the other core, while the cases are read
                task = read_task(*folder.read())
                task.require_sound()
                run = runner.run(folder, task, language_of(task).with_stub(task))
                results.append(Result(path, task, {case.key: verdict async for case, verdict in run}))
            except Problem as problem:
                problems.append(located(problem, path))
                continue
            if not options.json:
                results[-1].show()
    finally:
        if runner:
            runner.close()
    return results, problems
