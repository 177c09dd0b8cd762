"""The figures as text."""

from collections.abc import Iterator, Sequence

from xpshifu.bench.figures import COSTS, Comparison, Figures, Share, Standing, Total
from xpshifu.files.problem import count

_NAMES = {"base": "base", "extended": "ET"}
_COSTS = tuple(name.replace("_", " ") for name in COSTS)
_NAMED = 80


def table(figures: Figures, model: str) -> Iterator[str]:
    means = f", the mean of {figures.seeds} seeds" * (figures.seeds > 1)
    yield f"{model}, {count(figures.tasks, 'task')}{means}; 95% intervals in brackets"
    tests = [_NAMES[kind] for kind in figures.set_apart]
    yield ""
    yield from _aligned([("strategy", *tests, "green", "false greens", *_COSTS), *map(_standing, figures.strategies)])
    for each in figures.strategies:
        if each.false_confirmed.of:
            yield f"{each.strategy}: of the greens that the probe confirmed, {_share(each.false_confirmed)} are false"
    if figures.comparisons:
        header = (f"against {figures.comparisons[0].against}", "".join(tests[-1:]) or "solved", "wins", "losses", "p")
        yield ""
        yield from _aligned([(*header, "tokens out", "seconds"), *map(_comparison, figures.comparisons)])
    for kind, tasks in figures.set_apart.items():
        if tasks:
            names = ", ".join(name.rpartition("/")[2] for name in tasks[:_NAMED]) + ", …" * (len(tasks) > _NAMED)
            yield ""
            yield f"Left out of {_NAMES[kind]}, which the reference fails: {count(len(tasks), 'task')} ({names})"


def _standing(each: Standing) -> tuple[str, ...]:
    costs = (f"{'~' * (each.tokens_estimated and 'tokens' in name)}{each.costs[name].total:,.0f}" for name in COSTS)
    solved = map(_share, each.solved.values())
    return (each.strategy, *solved, _number(each.green.count), _share(each.false_greens), *costs)


def _comparison(each: Comparison) -> tuple[str, ...]:
    costs = (_gain(each.costs[name], 0) for name in ("tokens_out", "seconds"))
    return (each.strategy, _gain(each.solved, 1), str(each.wins), str(each.losses), f"{each.p:.2g}", *costs)


def _share(share: Share) -> str:
    return f"{_number(share.count)}/{_number(share.of)} ({100 * share.low:.0f}–{share.high:.0%})" if share.of else "-"


def _gain(gain: Total, places: int) -> str:
    total, low, high = (f"{each:+z,.{places}f}".removesuffix(".0") for each in (gain.total, gain.low, gain.high))
    return f"{total} ({low} to {high})"


def _number(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0")


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
