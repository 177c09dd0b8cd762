"""`xpshifu new`: make a task."""

import os
import shlex
from argparse import Namespace
from pathlib import Path

from xpshifu.cli import output
from xpshifu.languages.starting import files_around, files_for
from xpshifu.task.create import create_task, sample_files


def main(options: Namespace) -> int:
    path = Path(options.path)
    if options.sample is not None:
        files = sample_files(options.sample)
    elif options.source is not None:
        files = files_around(path, options.source)
    else:
        files = files_for(options.entry or Path(os.path.abspath(path)).name, derived=not options.entry)
    create_task(path, files)
    if options.json:
        output.print_json({"status": "done", "path": str(path), "files": list(files)})
    else:
        output.say(f"made {path}: {', '.join(files)}\nopen it with: xpshifu {shlex.quote(str(path))}")
    return 0
