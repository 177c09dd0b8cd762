"""Whether one run is better than the kept code's, in what the cases' own verdicts do not show."""

from xpshifu.runners.verdict import Tests
from xpshifu.state.records import Run


def harm(kept: Run, run: Run) -> str:
    """To another task, or to single tests of the check. It completes the sentence "it …"."""
    before, after = _tests(kept), _tests(run)
    if run.harm or not (before and after):
        return run.harm
    from xpshifu.runners.suite_verdict import loss

    return loss(before, after)


def tests_gained(kept: Run, run: Run) -> int:
    before, after = _tests(kept), _tests(run)
    return len(after.passing - before.passing) if before and after else 0


def is_better(kept: Run, run: Run) -> bool:
    gains = run.passed > kept.passed or (run.passed == kept.passed and tests_gained(kept, run) > 0)
    return gains and not run.suspect and not harm(kept, run)


def _tests(run: Run) -> Tests | None:
    return next((verdict.tests for verdict in run.verdicts.values() if verdict.tests), None)
