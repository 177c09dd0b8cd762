"""`xpshifu export`: the cases as a plain test file."""

from argparse import Namespace
from pathlib import Path

from xpshifu.cli import output
from xpshifu.cli.options import sound_task
from xpshifu.files.problem import count
from xpshifu.runners.export import export


def main(options: Namespace) -> int:
    folder, task = sound_task(options.path)
    export(folder, task, Path(options.output))
    runner = "node --test" if task.is_script else "pytest"
    said = f"wrote {options.output}: {count(len(task.calls), 'test')}, for {runner}"
    output.finish(options, said, status="done", path=options.output, tests=len(task.calls))
    return 0
