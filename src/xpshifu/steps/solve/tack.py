"""Choosing how to ask: repair while that makes progress, and sample afresh when it does not."""

from itertools import islice, takewhile
from typing import Literal

from msgspec import Struct

from xpshifu.languages import language_of
from xpshifu.state.records import Round, Run
from xpshifu.state.state import State
from xpshifu.steps.solve.stated import only_names_entry
from xpshifu.task.case import Case

Shape = Literal["complete", "terse", "repair", "regression"]
MENDING: tuple[Shape, ...] = ("repair", "regression")
_MEMORY = 24  # rounds
_NEAR_COPY = 0.9
_TERSE_IN_A_ROW = 5  # they cost under half as much, but a completion solves some tasks that they miss
_NO_RUN = Run(None, {})


class Tack(Struct, frozen=True):
    """`shape` names the prompt. `code` is what the attempt goes on from, and `run` is how that code fared."""

    shape: Shape
    code: str
    run: Run
    failing: tuple[Case, ...]
    broken: tuple[Case, ...]
    rewritable: bool


def tack_on(state: State, shape: Shape, code: str) -> Tack:
    run, kept_run = state.runs.get(code, _NO_RUN), state.run or _NO_RUN
    failing = tuple(case for case in state.task.cases if case.key in run.verdicts and case.key not in run.passed)
    broken = tuple(case for case in failing if case.key in kept_run.passed or state.regressed(case))
    return Tack("regression" if broken and shape == "repair" else shape, code, run, failing, broken, rewritable(state))


def choose_tack(state: State) -> Tack:
    kept_run, afresh = state.run or _NO_RUN, rewritable(state)

    def tack(shape: Shape, code: str = state.code) -> Tack:
        return tack_on(state, shape, code)

    recent = list(islice(state.ancestry(), _MEMORY))
    # The rounds spent on today's problem: since the last one kept, and since the cases last changed.
    streak = list(takewhile(lambda each: each.outcome != "kept" and _same_problem(each, state), recent))
    if not streak and state.snapshot.is_stub:
        return tack("terse" if only_names_entry(state) else "complete")
    if afresh and (kept_run.suspect or (streak and streak[0].run and streak[0].run.suspect)):
        return tack("terse")  # shown a table, a model only extends it
    if not streak:
        # A kept round that left cases red made progress, but is worth repairing only if repairs have worked.
        partial = bool(recent) and _same_problem(recent[0], state)
        if not (partial and afresh and _repairs_stall(recent, state)):
            return tack("repair")
    elif state.candidate and state.candidate[1] in state.runs and _worth_mending(streak, recent, state):
        return tack("repair", state.candidate[1])
    if not afresh:
        return tack("repair")
    fresh = [each.tack for each in recent if each.tack not in MENDING]
    return tack("complete" if fresh[:_TERSE_IN_A_ROW] == ["terse"] * _TERSE_IN_A_ROW else "terse")


def _same_problem(each: Round, state: State) -> bool:
    then, now = each.snapshot.task, state.task
    return then.spec == now.spec and (
        then.cases is now.cases or [c.key for c in then.cases] == [c.key for c in now.cases]
    )


def _worth_mending(streak: list[Round], recent: list[Round], state: State) -> bool:
    latest = streak[0]
    if latest.run is None or latest.run.suspect or (latest.repeats and not latest.fixed):
        return False
    crashes = _crashes(latest.run)
    if latest.tack in MENDING:
        if crashes and not (latest.repeats or _crashes(streak[1].run if streak[1:] else state.run)):
            return True  # a new slip, such as one that a compiler finds
        earlier = [len(each.run.passed) for each in streak[1:] if each.run]
        if not earlier:
            return bool(latest.fixed and latest.broke)
        return len(latest.run.passed) > max(earlier) and bool(latest.fixed)
    return not latest.repeats and (bool(latest.fixed and latest.broke) or crashes) and not _repairs_stall(recent, state)


def _crashes(run: Run | None) -> bool:
    return any(verdict.status == "error" and verdict.traceback for verdict in (run or _NO_RUN).verdicts.values())


def _repairs_stall(recent: list[Round], state: State) -> bool:
    """Each repair in a row that came to nothing doubles the fresh samples before the next; a copy counts thrice."""
    own = [each for each in recent if each.model == state.model]
    repairs = [each for each in own if each.tack in MENDING]
    in_vain = sum(3 if each.repeats else 1 for each in takewhile(lambda each: each.outcome != "kept", repairs))
    since = len(list(takewhile(lambda each: each.tack not in MENDING, own)))
    return in_vain > 0 and since < 2 ** (in_vain + 1)


def rewritable(state: State) -> bool:
    """Code that a person wrote may do things that no case checks, so it is mended and never replaced unseen."""
    if state.snapshot.is_stub:
        return True
    kept = next((each for each in state.ancestry() if each.outcome == "kept"), None)
    if not (kept and kept.rewritable and kept.code):
        return False
    language, entry = language_of(state.task), state.task.settings.name
    return kept.code == state.code or language.excerpt(kept.code, entry) == language.excerpt(state.code, entry)


def near_copy(state: State, code: str) -> int:
    """The latest round whose attempt this one all but repeats, with the same verdicts; else 0."""
    from difflib import SequenceMatcher

    language, entry = language_of(state.task), state.task.settings.name
    run = state.runs.get(code)
    for each in islice(state.ancestry(), 8):
        if run and each.code and each.run and each.run.passed == run.passed:
            matcher = SequenceMatcher(None, language.shape(each.code, entry), language.shape(code, entry))
            if matcher.quick_ratio() >= _NEAR_COPY and matcher.ratio() >= _NEAR_COPY:
                return each.number
    return 0
