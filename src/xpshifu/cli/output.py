"""What the commands print, and the status that they exit with."""

import json
import os
import sys
from argparse import Namespace
from typing import TextIO

from xpshifu.files.problem import Problem
from xpshifu.files.safe import drawable

_COLOURS = {"good": "32", "bad": "31", "warning": "33", "dim": "2"}


def say(text: str = "", tone: str = "plain", *, file: TextIO | None = None) -> None:
    file = file or sys.stdout
    encoding = file.encoding or "utf-8"
    text = drawable(text).encode(encoding, "backslashreplace").decode(encoding)
    if tone in _COLOURS and file.isatty() and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{_COLOURS[tone]}m{text}\x1b[0m"
    print(text, file=file, flush=True)


def print_json(result: object) -> None:
    print(json.dumps(result))


def finish(options: Namespace, said: str, **result: object) -> None:
    if options.json:
        print_json({**result, "message": said})
    else:
        say(said)


def error_object(problem: Problem) -> dict[str, object]:
    return {"message": problem.message, "file": problem.file, "line": problem.line}


def fail(problem: Problem, *, as_json: bool, **more: object) -> int:
    from xpshifu.models.model import ModelProblem

    if as_json:
        print_json({"status": "error", "error": error_object(problem), **more})
    else:
        say(f"xpshifu: {problem}", "bad", file=sys.stderr)
    return 3 if isinstance(problem, ModelProblem) else 2
