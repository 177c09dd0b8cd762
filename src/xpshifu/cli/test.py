"""`xpshifu test`: run the cases. It writes nothing and needs no model."""

from argparse import Namespace
from contextlib import suppress
from functools import partial
from pathlib import Path

from xpshifu.cli import output
from xpshifu.cli.options import folder_of, located, no_task
from xpshifu.cli.results import Result, overall
from xpshifu.files.problem import Problem
from xpshifu.runners.runner import Runner
from xpshifu.task.folder import TaskFolder
from xpshifu.task.project import tasks_below


def main(options: Namespace) -> int:
    start = folder_of(options.path)
    paths = list(tasks_below(start))
    if not paths:
        raise no_task(start)
    results, problems = _test_all(paths, options)
    if options.junit:
        from xpshifu.cli.junit import write_junit

        write_junit(Path(options.junit), results, problems)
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


def _test_all(paths: list[Path], options: Namespace) -> tuple[list[Result], list[Problem]]:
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
                results.append(_test(path, folder, runner))
            except Problem as problem:
                problems.append(located(problem, path))
                continue
            if not options.json:
                results[-1].show()
    finally:
        if runner:
            runner.close()
    return results, problems


def _test(path: Path, folder: TaskFolder, runner: Runner) -> Result:
    with suppress(Problem):  # it starts on the other core, while the rest is imported and the cases are read
        if (settings := folder.settings()).entry:
            runner.warm_up(folder, settings)
    import asyncio

    from xpshifu.languages import language_of, read_task
    from xpshifu.runners.verdict import obstacle_in
    from xpshifu.steps.lookup import suspicion

    task = read_task(*folder.read())
    task.require_sound()
    code = language_of(task).with_stub(task)

    async def result() -> Result:
        verdicts = await runner.verdicts(folder, task, code)
        if problem := obstacle_in(verdicts.values()):
            raise Problem(problem.message, task.settings.target)
        green = all(verdict.passed for verdict in verdicts.values())
        grounds = await suspicion(task, code, task.cases * green, partial(runner.observe, folder, task))
        return Result(path, task, verdicts, grounds and f"the code seems to look up the answers: {grounds}")

    return asyncio.run(result())
