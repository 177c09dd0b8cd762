"""Making a tool, describing it, and checking that a model calls it."""

import shlex
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from msgspec.structs import asdict

from xpshifu.cli import output, run
from xpshifu.cli.options import config_of, model_source
from xpshifu.cli.tools.chat import opened
from xpshifu.files.problem import Problem, count, os_problems
from xpshifu.session.loop import Budget, take_step
from xpshifu.session.session import Session
from xpshifu.state.state import Event
from xpshifu.steps.draft.step import draft
from xpshifu.steps.questions import open_questions
from xpshifu.steps.tools import describe as describing
from xpshifu.steps.tools.check import check_calling
from xpshifu.steps.tools.new import Namer, examples_for, new_task
from xpshifu.steps.tools.verdicts import Picked
from xpshifu.task.case_lines import parse_lines
from xpshifu.toolbox.folder import DESCRIPTIONS, REQUESTS


def new(options: Namespace) -> int:
    path = run.until_ended(_new_task(options))
    if options.case:
        return run.main(
            Namespace(**vars(options) | {"path": str(path), "team": None, "probe": False, "new_session": False})
        )
    waiting = run.until_ended(_drafted(path, options))
    said = f"{count(waiting, 'drafted case')} to review. It is filed once it is green: xpshifu {shlex.quote(str(path))}"
    output.finish(options, said, status="unverified", path=str(path))
    return 1


async def _new_task(options: Namespace) -> Path:
    if not (sentence := options.sentence.strip()):
        raise Problem("say in a sentence what the tool should do")
    if options.case:
        parse_lines("\n".join(options.case), options.case[0].partition("(")[0].strip())  # before any call is spent
    with os_problems("make the toolbox", options.path):
        options.path.mkdir(parents=True, exist_ok=True)
    async with opened(options) as room:
        examples, namer = (
            examples_for(room.toolbox, sentence, options.like),
            Namer(options.path, sentence, options.case),
        )
        if not options.entry:
            await take_step(room, Budget.of(room.config), namer.name, needs_model=True)
        path = new_task(options.path, sentence, signature := options.entry or namer.signature, examples, options.case)
    like = f", after {', '.join(each.name for each in examples)}" * bool(examples)
    output.say(f"made {path} for {signature}{like}", file=sys.stderr)
    return path


async def _drafted(path: Path, options: Namespace) -> int:
    config = config_of(options)
    session = Session(path, config, model_source(options, config), log=None, confined=not options.no_sandbox)
    try:
        await take_step(session, Budget.of(config), draft, needs_model=True)
    finally:
        await session.close()
    return len(open_questions(session.state))


def describe(options: Namespace) -> int:
    async def work() -> int:
        async with opened(options) as room:
            if before := len(room.toolbox.lacking):
                await take_step(room, Budget.of(room.config), describing.describe, needs_model=True)
        left = len(room.toolbox.lacking)
        said = (
            f"described {count(before - left, 'tool')} in {options.path / DESCRIPTIONS}"
            if before
            else "none is missing"
        )
        output.finish(options, said, status="red" if left else "done")
        return int(bool(left))

    return run.until_ended(work())


def check(options: Namespace) -> int:
    picks: list[Picked] = []

    def hear(event: Event) -> None:
        if isinstance(event, Picked):
            picks.append(event)
            said = (
                f"✓ {event.ask}" if event.passed else f"✗ {event.ask}\n    expected {event.wanted}\n    got {event.got}"
            )
            output.say(said, "good" if event.passed else "bad", file=sys.stderr if options.json else None)

    async def work() -> int:
        async with opened(options) as room:
            for fault in (each for each in room.toolbox.faults if each.file == REQUESTS):
                raise fault.problem()
            if not (samples := room.toolbox.samples):
                raise Problem("there are no requests to check. List some, each with `ask` and `call`", REQUESTS)
            room.listeners.append(hear)
            await take_step(room, Budget.of(room.config), partial(check_calling, samples=samples), needs_model=True)
        passed, right = sum(each.passed for each in picks), sum(each.right_tool for each in picks)
        status = "green" if passed == len(samples) else "red"
        said = f"{status.upper()} {passed}/{len(samples)}; {room.state.model} chose the right tool for {right}"
        keys = ("ask", "wanted", "got", "right_tool", "passed")
        output.finish(
            options, said, status=status, requests=[{key: asdict(each)[key] for key in keys} for each in picks]
        )
        return int(status != "green")

    return run.until_ended(work())
