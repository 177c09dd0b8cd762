"""`xpshifu run`: the loop with no screen."""

import asyncio
import gc
import os
import signal
import sys
import textwrap
from argparse import Namespace
from collections.abc import Coroutine
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import asdict

from xpshifu.cli import output
from xpshifu.cli.options import config_of, located, model_source, task_of
from xpshifu.cli.results import Result
from xpshifu.files.problem import Problem, count
from xpshifu.session.logs import latest_log
from xpshifu.session.loop import Budget, go
from xpshifu.session.session import Session
from xpshifu.state.file_events import Written
from xpshifu.state.records import Cost
from xpshifu.state.round_events import Judged, Replied
from xpshifu.state.session_events import ModelChosen, ModelDoing, Noted, Stopped
from xpshifu.state.state import Event, State
from xpshifu.state.wording import round_result, round_title
from xpshifu.steps.consult import Consulted, Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.probe.findings import agreement
from xpshifu.steps.probe.step import probe
from xpshifu.steps.questions import open_questions
from xpshifu.steps.solve.guidance import Answered
from xpshifu.steps.team.board import Posted, TeamChosen, job, summary, team_of
from xpshifu.steps.team.team import Team

T = TypeVar("T")


def main(options: Namespace) -> int:
    return until_ended(_run(task_of(options.path), options))


def until_ended(work: Coroutine[Any, Any, T]) -> T:
    """SIGTERM ends the work as ctrl+c does."""

    async def watched() -> T:
        if task := asyncio.current_task():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await work

    gc.enable()
    try:
        return asyncio.run(watched())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


async def _run(path: Path, options: Namespace) -> int:
    config, team = config_of(options), _team(options.team, path)
    log = None if options.new_session else latest_log(path)
    session = Session(path, config, model_source(options, config), log=log, confined=not options.no_sandbox)
    before = session.state
    narrator = _Narrator(session)
    failure = None
    try:
        if session.damage:
            narrator.say(session.damage, "warning")
        before.task.require_sound()
        session.listeners += [Loading().hear, narrator.hear]
        if team != team_of(before):
            session.record(TeamChosen(team))
        budget = Budget(config.max_calls, config.max_tokens, config.max_seconds, options.max_seconds is not None)

        def probing(desk: Desk, purse: Purse) -> Step:
            # Only code that this run wrote gives way to a majority.
            return probe(desk, purse, take_the_majority=narrator.wrote)

        await go(session, budget, "green", probing if options.probe else None)
    except Problem as problem:
        failure = located(problem, path)
    finally:
        await session.close()
    state = session.state
    spent = narrator.spent
    changed = narrator.wrote
    totals = {"calls": spent.calls, "tokens_in": spent.tokens_in, "tokens_out": spent.tokens_out}
    more: dict[str, object] = {
        **totals,
        "tokens_estimated": spent.estimated,
        "session": str(session.journal.path),
        "changed": changed,
    }
    if failure:
        return output.fail(failure, as_json=options.json, **more)
    result = Result(path, state.task, state.run.verdicts if state.run else {}, _suspicion(state))
    questions = open_questions(state) if options.probe else []
    if options.probe:
        more["agreement"] = agreement(state)
        more["questions"] = [
            {"call": each.call, "why": each.why, "options": [asdict(o) for o in each.options]} for each in questions
        ]
    if options.json:
        output.print_json({"status": result.status, "tasks": [result.as_json()], **more})
    else:
        for question in questions:
            output.say(f"? {question.call}  {question.remark or question.why}", "warning")
            output.say("\n".join(f"    {each.result}  ({each.whose})" for each in question.options))
        result.show()
        if spent.calls:
            wrote = f"{'wrote' if changed else 'did not change'} {os.path.normpath(path / state.task.settings.target)}"
            output.say(f"{state.model} {wrote}: {count(spent.calls, 'call')}, {spent}, {spent.seconds:.1f} s")
    return int(result.status != "green")


def _team(word: str | None, path: Path) -> Team | None:
    if word is None:
        return None
    from xpshifu.steps.team.team_file import load_team

    return load_team(word, path)


def _suspicion(state: State) -> str:
    """Of the kept code or, where that is not green, of a latest attempt that was turned down for it."""
    if state.status == "suspect" and state.run:
        return f"the code seems to look up the answers: {state.run.suspect}"
    run = state.runs.get(state.candidate[1]) if state.candidate and state.status == "red" else None
    passes_all = run and run.suspect and len(run.passed) == len(run.verdicts)
    return (
        f"the last attempt was not kept, as it seems to look up the answers: {run.suspect}"
        if run and passes_all
        else ""
    )


class Loading:
    """Tells of a model's download and loading, on stderr."""

    def __init__(self, name: str = "") -> None:
        self._name = name
        self._tenths = -1

    def hear(self, event: Event) -> None:
        match event:
            case ModelChosen(name):
                self._name = name
            case ModelDoing(doing, None) if doing:
                output.say(f"{self._name}: {doing}", "dim", file=sys.stderr)
            case ModelDoing(doing, done) if done is not None and int(done * 10) != self._tenths:
                self._tenths = int(done * 10)
                output.say(f"{self._name}: {doing} [{'#' * self._tenths:10}] {done:.0%}", "dim", file=sys.stderr)


class _Narrator:
    """Tells the session's log as it grows, on stderr."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.wrote = False
        self.spent = Cost()

    def say(self, text: str, tone: str) -> None:
        output.say(text, tone, file=sys.stderr)

    def hear(self, event: Event) -> None:
        state = self._session.state
        match event:
            case Posted(text):
                self.say(summary(job(state)[-1]), "plain")
                if text:
                    self.say(textwrap.indent(text, "    "), "dim")
            case Noted(text, tone):
                self.say(text, tone)
            case Replied(cost=cost) | Consulted(cost=cost):
                self.spent += cost
            case Written() if state.done and state.done.top.head_before == state.head and not state.done.top.keeps:
                self.say(state.done.top.label, "plain")
            case Answered(text):
                self.say(text, "warning")
            case Stopped(reason, "warning"):  # a bad one ends the command, which then says it
                self.say(reason, "warning")
            case Judged(better=False) | Written():
                self.wrote |= isinstance(event, Written)
                latest = next(each for each in state.ancestry() if each.code or isinstance(event, Judged))
                result, tone = round_result(latest)
                self.say(f"{round_title(latest)}: {'; '.join([result, *latest.notes])}", tone)
