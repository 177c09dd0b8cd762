"""Listing a toolbox's tools and their schemas."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from xpshifu.cli import output
from xpshifu.cli.options import located
from xpshifu.files.problem import Problem, unknown
from xpshifu.files.safe import one_line, shorten
from xpshifu.toolbox.contents import Toolbox, read_toolbox
from xpshifu.toolbox.folder import REQUESTS, ToolboxFolder
from xpshifu.toolbox.tool import Tool


def listing(options: Namespace) -> int:
    toolbox = read_toolbox(*ToolboxFolder(options.path).read())
    if options.json:
        tools = [
            {"name": each.name, "description": each.description, "needs": each.needs.listed()}
            for each in toolbox.tools.values()
        ]
        errors = [output.error_object(located(each.problem(), options.path)) for each in toolbox.faults]
        output.print_json({"status": "error" if errors else "done", "tools": tools, "errors": errors})
    else:
        rows = (
            f"{each.name}({', '.join(each.parameters)})  {shorten(one_line(each.description), 100)}"
            + "".join(f"\n    asks to {need}" for need in each.needs.listed())
            for each in toolbox.tools.values()
        )
        output.say("\n".join(rows) or "no tools yet. Make one with `xpshifu tools new FOLDER SENTENCE`")
        warn_of_faults(toolbox, options.path)
    return 2 * bool(toolbox.faults)


def schema(options: Namespace) -> int:
    """A list with a tool missing could pass for whole, so a mistake in any prints none."""
    toolbox = read_toolbox(*ToolboxFolder(options.path).read())
    for fault in (each for each in toolbox.faults if each.file != REQUESTS):
        raise located(fault.problem(), options.path)
    print(
        json.dumps(
            [each.schema(for_responses=options.responses) for each in toolbox.tools.values()],
            indent=None if options.json else 2,
        )
    )
    if lacking := [each.name for each in toolbox.lacking]:
        advice = "Write their docstrings, or have `xpshifu tools describe` fill them in"
        output.say(
            f"some description is missing in {shorten(', '.join(lacking), 200)}. {advice}", "dim", file=sys.stderr
        )
    return 0


def warn_of_faults(toolbox: Toolbox, path: Path) -> None:
    for fault in toolbox.faults:
        output.say(f"xpshifu: {located(fault.problem(), path)}", "warning", file=sys.stderr)


def named(toolbox: Toolbox, name: str, path: Path) -> Tool:
    for fault in (each for each in toolbox.faults if each.file == f"{name}.py"):
        raise located(fault.problem(), path)
    if name not in toolbox.tools:
        raise Problem(unknown("tool", name, toolbox.tools) if toolbox.tools else "there are no tools here", str(path))
    return toolbox.tools[name]
