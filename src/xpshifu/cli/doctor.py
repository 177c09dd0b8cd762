"""`xpshifu doctor`: try each part for real, and say how to mend what fails."""

import asyncio
import os
import shutil
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from xpshifu.cli import output
from xpshifu.cli.options import config_of
from xpshifu.files.problem import Problem, os_problems
from xpshifu.languages import read_task
from xpshifu.models.choice import choose
from xpshifu.models.examine import examine
from xpshifu.models.model import ModelProblem
from xpshifu.runners.runner import Runner
from xpshifu.runners.sandbox import NoSandbox, system_sandbox
from xpshifu.runners.toolchain import python_for
from xpshifu.runners.verdict import Verdict
from xpshifu.task.create import blank_files, create_task
from xpshifu.task.folder import TaskFolder
from xpshifu.task.project import project_root
from xpshifu.user.config import config_path
from xpshifu.user.places import cache_folder, config_folder

_PROBE = """
import socket

def probe(what):
    if what == "read the cases":
        open(__file__.replace("probe.py", "cases.yaml"))
    if what == "write outside its folder":
        open(__file__, "w")
    if what == "open a socket":
        socket.socket(type=socket.SOCK_DGRAM).bind(("127.0.0.1", 0))
    return "done"
"""
_FORBIDDEN = ("read the cases", "write outside its folder", "open a socket")


def main(options: Namespace) -> int:
    checks, status = [], 0
    for name, check in (
        ("config", _config),
        ("paths", _paths),
        ("python", _python),
        ("node", _node),
        ("sandbox", _sandbox),
        ("model", _model),
    ):
        try:
            sound, detail = True, asyncio.run(check(options))
        except Problem as problem:
            sound, detail = False, str(problem)
            status = status or (3 if isinstance(problem, ModelProblem) else 2)
        checks.append({"name": name, "ok": sound, "detail": detail})
        if not options.json:
            output.say(f"{'✓' if sound else '✗'} {name:8}{detail}", "plain" if sound else "bad")
    if options.json:
        failed = [output.error_object(Problem(str(check["detail"]))) for check in checks if not check["ok"]]
        output.print_json(
            {"status": "error", "error": failed[0], "checks": checks} if failed else {"status": "ok", "checks": checks}
        )
    return status


async def _config(options: Namespace) -> str:
    config_of(options)
    return f"{config_path()}{'' if config_path().exists() else ' (not there, so the defaults hold)'}"


async def _paths(options: Namespace) -> str:
    for folder in (config_folder(), cache_folder()):
        nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise Problem("cannot write here. Set XPSHIFU_HOME to a folder of your own", str(folder))
    return f"cache in {cache_folder()}, scratch folders in {tempfile.gettempdir()}"


async def _python(options: Namespace) -> str:
    here = Path.cwd().resolve()
    root = here if Path.home().resolve().is_relative_to(here) else project_root(here)
    return f"{python_for(root, here, here / 'target.py', None).path} runs the cases of a Python task here"


async def _node(options: Namespace) -> str:
    if not shutil.which("node"):
        return "not installed; only JavaScript and TypeScript tasks need it"
    tried = {}
    for target in ("probe.cjs", "probe.ts"):
        code = "function probe(what) {\n  return process.version;\n}\n"
        tried[target] = (await _verdicts(target, code, ["run"], options))["run"]
    if not tried["probe.cjs"].actual.startswith('"v'):
        raise Problem(f"a trivial function does not run: {tried['probe.cjs'].note or tried['probe.cjs'].actual}")
    typed = "TypeScript too" if not tried["probe.ts"].blocked else "TypeScript only in a project that has amaro"
    return f"{tried['probe.cjs'].actual.strip(chr(34))} runs JavaScript; {typed}"


async def _verdicts(target: str, code: str, inputs: Sequence[str], options: Namespace) -> dict[str, Verdict]:
    with os_problems("make a scratch folder", tempfile.gettempdir()), tempfile.TemporaryDirectory() as scratch:
        cases = "".join(f"- {{input: {what}, output: done}}\n" for what in inputs)
        create_task(Path(scratch), blank_files(target, "probe") | {"cases.yaml": cases})
        folder = TaskFolder(Path(scratch))
        runner = Runner(folder.root, confined=not options.no_sandbox)
        try:
            task = read_task(*folder.read())
            found = await runner.verdicts(folder, task, code)
            return {case.args[0]: found[case.key] for case in task.cases}
        finally:
            runner.close()


async def _sandbox(options: Namespace) -> str:
    sandbox = NoSandbox() if options.no_sandbox else system_sandbox()
    verdicts = await _verdicts("probe.py", _PROBE, ("run", *_FORBIDDEN), options)
    if not verdicts["run"].passed:
        raise Problem(f"a trivial function does not run ({verdicts['run'].actual}). Try it with --no-sandbox")
    if options.no_sandbox:
        return sandbox.description
    if allowed := [what for what in _FORBIDDEN if verdicts[what].passed]:
        raise Problem(f"{sandbox.description} let code {' and '.join(allowed)}. Do not run generated code here")
    return f"{sandbox.description}; code could not {', '.join(_FORBIDDEN[:-1])} or {_FORBIDDEN[-1]}"


async def _model(options: Namespace) -> str:
    config = config_of(options)
    return await examine(choose(config, options.model, options.base_url), config)
