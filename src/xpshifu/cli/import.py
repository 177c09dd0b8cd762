"""`xpshifu import`: add cases from another file. An open app takes them in as it does any edit."""

import sys
from argparse import Namespace
from pathlib import Path

from xpshifu.cli import output
from xpshifu.cli.options import sound_task
from xpshifu.files import text
from xpshifu.languages.importing import import_cases
from xpshifu.task.case_edits import append_cases


def main(options: Namespace) -> int:
    folder, task = sound_task(options.path)
    found = import_cases(task, Path(options.source))
    changes = append_cases(task, found.cases) if found.cases else {}
    text.write_all([(folder.locate(path), new, task.files.get(path)) for path, new in changes.items()])
    for each in found.left_out[: 0 if options.json else 20]:
        output.say(f"left out {each}", "warning", file=sys.stderr)
    counts = {"added": len(found.cases), "known": found.known, "left_out": found.left_out}
    output.finish(options, f"added {found}", status="done", **counts)
    return 0
