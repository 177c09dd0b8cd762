"""`xpshifu bench`: strategies scored on held-out tests."""

import sys
import time
from argparse import Namespace
from pathlib import Path

import msgspec

from xpshifu.bench.campaign import Campaign
from xpshifu.bench.exam import chosen, load_exams
from xpshifu.bench.figures import figures
from xpshifu.bench.strategy import strategies
from xpshifu.bench.table import table
from xpshifu.bench.trial import Trial
from xpshifu.cli import output
from xpshifu.cli.options import config_of
from xpshifu.cli.run import Loading, until_ended
from xpshifu.files.problem import Problem, count
from xpshifu.models.choice import Choice, choose


def main(options: Namespace) -> int:
    config, tried = config_of(options), strategies(options.strategy, options.experiment)
    exams = chosen(load_exams(options.path, options.extended, options.examples), options.tasks)
    needs_model = not all(each.is_reference for each in tried)
    choice = choose(config, options.model, options.base_url) if needs_model else Choice("no model")
    campaign = Campaign(exams, tried, options.seeds, choice, config, options.out)
    progress = _Progress(campaign, options.out)
    failure = None
    try:
        jobs = campaign.jobs(options.jobs)
        until_ended(campaign.run(jobs, progress.tell, Loading(choice.name).hear, confined=not options.no_sandbox))
    except Problem as problem:
        failure = problem
    except KeyboardInterrupt:
        output.say(progress.kept, "warning", file=sys.stderr)
        raise
    found = figures(campaign.finished, [each.name for each in tried], options.seeds)
    report = {"model": choice.name, **msgspec.to_builtins(found), "trials": msgspec.to_builtins(campaign.finished)}
    if found.tasks and not options.json:
        output.say("\n".join(table(found, choice.name)))
    if failure:
        failure.message += f". {progress.kept}"
        return output.fail(failure, as_json=options.json, **report)
    if options.json:
        output.print_json({"status": "done", **report})
    return 0


class _Progress:
    """A line for each trial, on stderr."""

    def __init__(self, campaign: Campaign, out: Path) -> None:
        self._size, self._out = campaign.size, out
        self._done = self._before = len(campaign.finished)
        self._started = time.monotonic()
        if self._before:
            output.say(f"{out} has {self._before} of the {count(self._size, 'trial')} already", "dim", file=sys.stderr)

    @property
    def kept(self) -> str:
        return (
            f"{self._done} of {count(self._size, 'trial')} are kept in {self._out}; the same command goes on from there"
        )

    def tell(self, trial: Trial) -> None:
        self._done += 1
        minutes = (time.monotonic() - self._started) / (self._done - self._before) * (self._size - self._done) / 60
        verdict = {True: "solved", False: "not solved", None: "not scored"}[trial.solved]
        calls = count(trial.cost.calls, "call") + f" ({trial.reused} reused)" * bool(trial.reused)
        left = f"; about {minutes:.0f} min left" * (minutes >= 1)
        words = f"[{self._done}/{self._size}] {trial.task}  {trial.strategy}: {trial.status}, {verdict}; {calls}{left}"
        output.say(words, "good" if trial.solved else "plain", file=sys.stderr)
