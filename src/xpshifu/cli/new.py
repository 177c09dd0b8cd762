"""`xpshifu new`: make a task."""

import os
import shlex
from argparse import Namespace
from pathlib import Path

from xpshifu.cli import output
from xpshifu.files.problem import Problem
from xpshifu.languages.starting import files_around, files_for, files_for_check, target_from
from xpshifu.task.create import create_task, sample_files


def main(options: Namespace) -> int:
    path = Path(options.path)
    if options.target and (options.sample or options.source):
        raise Problem("--target goes with --entry or --check")
    if options.check is not None and not options.target:
        raise Problem("say which file the model is to write, with --target")
    if options.target and os.path.isdir(options.target):
        raise Problem("this is a folder. --target names the one file that the model is to write", options.target)
    # A bare name of a file that is not here yet means one in the task's folder.
    is_bare = not (os.sep in (options.target or "") or os.path.exists(options.target or "") or options.check)
    target = options.target if is_bare else target_from(path, options.target)
    if options.check is not None:
        files = files_for_check(target, options.check)
    elif options.sample is not None:
        files = sample_files(options.sample)
    elif options.source is not None:
        files = files_around(path, options.source)
    else:
        files = files_for(
            options.entry or Path(os.path.abspath(path)).name, "", target or "", derived=not options.entry
        )
    create_task(path, files)
    if options.json:
        output.print_json({"status": "done", "path": str(path), "files": list(files)})
    else:
        output.say(f"made {path}: {', '.join(files)}\nopen it with: xpshifu {shlex.quote(str(path))}")
    return 0
