"""What the trials come to. Tasks are the sample, so a task's seeds are averaged first."""

import math
import random
from collections.abc import Callable, Sequence
from statistics import NormalDist, fmean

from msgspec import Struct

from xpshifu.bench.trial import Trial

TESTS = ("base", "extended")
COSTS = ("calls", "tokens_in", "tokens_out", "seconds")
_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 2_000
Measure = Callable[[Trial], float | None]


class Share(Struct, frozen=True):
    """So many of so many, with the 95% Wilson interval of the share."""

    count: float
    of: float
    low: float
    high: float


class Total(Struct, frozen=True):
    """A sum over the tasks, with its 95% bootstrap interval."""

    total: float
    low: float
    high: float


class Standing(Struct, frozen=True):
    strategy: str
    green: Share
    false_greens: Share
    false_confirmed: Share  # of the greens that a probe confirmed
    solved: dict[str, Share]
    costs: dict[str, Total]
    tokens_estimated: bool
    reused_calls: int


class Comparison(Struct, frozen=True):
    """`p` is of the exact sign test on the tasks where the two differ."""

    strategy: str
    against: str
    wins: int
    losses: int
    p: float
    solved: Total
    costs: dict[str, Total]


class Figures(Struct, frozen=True):
    tasks: int
    seeds: int
    strategies: list[Standing]
    comparisons: list[Comparison]
    # By the kind of test: the tasks left out of that score, since their own reference fails it.
    set_apart: dict[str, list[str]]


def figures(trials: Sequence[Trial], strategies: Sequence[str], seeds: int) -> Figures:
    """Over the tasks whose trials are all finished, so that every strategy is scored on the same ones."""
    by_task: dict[str, list[Trial]] = {}
    for trial in trials:
        by_task.setdefault(trial.task, []).append(trial)
    groups = [group for group in by_task.values() if len(group) == len(strategies) * seeds]
    tests = TESTS[: max((len(group[0].scores) for group in groups), default=0)]

    def means(strategy: str, measure: Measure) -> list[float]:
        values = ([measure(trial) for trial in group if trial.strategy == strategy] for group in groups)
        return [fmean(map(float, each)) for each in values if None not in each]  # type: ignore[arg-type]

    def false_share(name: str, counts: Callable[[Trial], bool]) -> Share:
        scored = means(name, lambda trial: counts(trial) and trial.solved is not None)
        return share(sum(means(name, lambda trial: counts(trial) and trial.solved is False)), sum(scored))

    def standing(name: str) -> Standing:
        own = [trial for group in groups for trial in group if trial.strategy == name]
        solved = {kind: means(name, _score(index)) for index, kind in enumerate(tests)}
        return Standing(
            name,
            share(sum(means(name, lambda trial: trial.status == "green")), len(groups)),
            false_share(name, lambda trial: trial.status == "green"),
            false_share(name, lambda trial: trial.confirmed),
            {kind: share(sum(marks), len(marks)) for kind, marks in solved.items()},
            {cost: total(means(name, _cost(cost))) for cost in COSTS},
            any(trial.cost.estimated for trial in own),
            sum(trial.reused for trial in own),
        )

    def comparison(name: str, first: str) -> Comparison:
        def gains(measure: Measure) -> list[float]:
            return [mine - theirs for mine, theirs in zip(means(name, measure), means(first, measure), strict=True)]

        solved = gains(_score(max(len(tests) - 1, 0)))
        wins, losses = sum(gain > 0 for gain in solved), sum(gain < 0 for gain in solved)
        costs = {cost: total(gains(_cost(cost))) for cost in COSTS}
        return Comparison(name, first, wins, losses, sign_test(wins, losses), total(solved), costs)

    apart = {
        kind: [each[0].task for each in groups if each[0].scores[at : at + 1] == (None,)]
        for at, kind in enumerate(tests)
    }
    compared = [comparison(name, strategies[0]) for name in strategies[1:]]
    return Figures(len(groups), seeds, list(map(standing, strategies)), compared, apart)


def share(count: float, of: float) -> Share:
    if not of:
        return Share(0, 0, 0, 1)
    centre = (count + _Z**2 / 2) / (of + _Z**2)
    reach = _Z * math.sqrt(max(count * (of - count), 0) / of + _Z**2 / 4) / (of + _Z**2)
    return Share(round(count, 2), round(of, 2), round(max(centre - reach, 0), 4), round(min(centre + reach, 1), 4))


def total(values: Sequence[float]) -> Total:
    draw = random.Random(0).choices
    sums = sorted(sum(draw(values, k=len(values))) for _ in range(_RESAMPLES))
    return Total(*(round(each, 2) for each in (sum(values), sums[_RESAMPLES // 40], sums[-1 - _RESAMPLES // 40])))


def sign_test(wins: int, losses: int) -> float:
    tail = sum(math.comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(2 * tail / (1 << (wins + losses)), 1)


def _score(index: int) -> Measure:
    return lambda trial: trial.scores[index] if index < len(trial.scores) else None


def _cost(name: str) -> Measure:
    return lambda trial: float(getattr(trial.cost, name))
