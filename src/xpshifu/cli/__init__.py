"""The commands. Each is a module of its own, imported only when it runs."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module


def main(argv: Sequence[str] | None = None) -> int:
    """The process's entry point."""
    gc.disable()  # start-up only allocates; whatever runs for long turns this back on
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        return _dispatch(words)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        gc.freeze()  # so that the exit does not walk through everything once more
        gc.enable()


def _dispatch(words: list[str]) -> int:
    from xpshifu.cli import arguments, output
    from xpshifu.files.problem import Problem

    try:
        if sys.platform == "win32":
            raise Problem("on Windows, xpshifu runs inside WSL")
        options = arguments.parse(words)
        status: int = import_module(f"xpshifu.cli.{options.command}").main(options)
        sys.stdout.flush()
    except Problem as problem:
        return output.fail(problem, as_json="--json" in words)
    except KeyboardInterrupt:
        output.fail(Problem("interrupted"), as_json="--json" in words)
        return 130
    return status
