"""Granting and revoking a tool's permissions, and calling it by hand."""

import asyncio
import signal
import sys
from argparse import Namespace

from xpshifu.cli import output
from xpshifu.cli.options import config_of
from xpshifu.cli.tools.reading import named
from xpshifu.files.problem import Problem
from xpshifu.models.model import ToolCall
from xpshifu.steps.tools.caller import Caller
from xpshifu.toolbox import permission
from xpshifu.toolbox.contents import read_toolbox
from xpshifu.toolbox.folder import ToolboxFolder


def allow(options: Namespace) -> int:
    folder = ToolboxFolder(options.path)
    tool = named(read_toolbox(*folder.read()), options.name, options.path)
    plea = permission.plea_of(folder, tool, config_of(options))
    if not plea.needs:
        raise Problem(f"{tool.name} asks for nothing. A tool names what it needs in NEEDS")
    if not (options.yes or plea.is_granted or _agrees(plea)):
        raise Problem("nothing was granted" + ". With no terminal to ask in, add --yes" * (not sys.stdin.isatty()))
    plea.grant()
    output.finish(options, f"{tool.name} may now {'; '.join(plea.needs.listed())}", status="done")
    return 0


def revoke(options: Namespace) -> int:
    had = permission.revoke(ToolboxFolder(options.path), f"{options.name}.py")
    output.finish(
        options,
        f"{options.name} {'no longer has' if had else 'had'} {'its' if had else 'no'} permissions",
        status="done",
    )
    return 0


def call(options: Namespace) -> int:
    folder = ToolboxFolder(options.path)
    caller = Caller(folder, config_of(options), permit, confined=not options.no_sandbox)
    try:
        caller.warm_up()
        named(toolbox := read_toolbox(*folder.read()), options.name, options.path)
        result = asyncio.run(caller.call(toolbox, ToolCall(options.name, options.arguments)))
    finally:
        caller.close()
    if options.json:
        output.print_json({"status": "red" if result.failed else "done", "result": result.text})
    else:
        output.say(result.text, *["bad"] * result.failed, file=sys.stderr if result.failed else None)
    return int(result.failed)


async def permit(plea: permission.Plea) -> bool:
    agreed = _agrees(plea)
    if not sys.stdin.isatty():
        output.say(f"To grant that, run `xpshifu tools allow FOLDER {plea.tool}`", "warning", file=sys.stderr)
    return agreed


def _agrees(plea: permission.Plea) -> bool:
    output.say(plea.question(), "warning", file=sys.stderr)
    return sys.stdin.isatty() and (typed("Allow? [y/N] ") or "").strip().lower() in ("y", "yes")


def typed(prompt: str) -> str | None:
    """A line of input, or None at its end. asyncio would hold ctrl+c back until the line came."""
    print(prompt * sys.stdin.isatty(), end="", file=sys.stderr, flush=True)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return sys.stdin.buffer.readline().decode(errors="replace") or None
    finally:
        signal.signal(signal.SIGINT, before)
