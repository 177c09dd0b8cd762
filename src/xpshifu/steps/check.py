"""Running the cases."""

import time
from contextlib import aclosing

from xpshifu.files.problem import Problem
from xpshifu.journal.texts import Text
from xpshifu.languages import language_of
from xpshifu.runners.verdict import Verdict, obstacle_in
from xpshifu.state.run_events import CasesRan, Ran, Related, RelatedFound, Running
from xpshifu.state.session_events import Noted
from xpshifu.state.state import State
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.lookup import suspicion
from xpshifu.steps.questions import Questions

MAX_RESTARTS = 10


def unsettled() -> Problem:
    return Problem("the project's files keep changing while the cases run. Try again when they rest")


async def run_code(desk: Desk, code: str) -> Step:
    """Run every case on the code. If the task changes meanwhile, the verdicts are dropped and no `Ran` comes."""
    before, era = desk.state.snapshot, desk.state.era
    before.task.require_sound()
    is_kept = code == before.code
    verdicts: dict[str, Verdict] = {}
    yield Running(code)
    async with aclosing(desk.run_cases(code)) as results:
        async for batch in results:
            verdicts |= (latest := {case.key: verdict for case, verdict in batch})
            yield CasesRan(latest)
    passing = [case for case in before.task.cases if case.key in verdicts and verdicts[case.key].passed]
    suspect = await suspicion(before.task, code, passing, desk.observe)
    harm = "" if is_kept or not (passing or before.task.settings.check) else await desk.harm_elsewhere(code)
    desk.refresh()
    now = desk.state
    if now.era == era:
        last = now.last_run.verdicts if now.last_run else {}
        changes = {key: verdicts.get(key) for key in (*verdicts, *last) if verdicts.get(key) != last.get(key)}
        yield Ran(Text(code), changes, is_kept, suspect, harm)
    await desk.warm_runner()


async def check(desk: Desk, *, again: bool = False) -> Step:
    """See that the kept code has a run that holds, and say how it went."""
    desk.refresh()
    desk.state.task.require_sound()
    before = desk.state
    if not before.task.cases or (before.run and not (again or obstacle(before))):  # it may have been removed since
        return
    started = time.monotonic()
    for _ in range(MAX_RESTARTS):
        previous = desk.state.last_run
        yield run_code(desk, desk.state.code)
        if not desk.state.task.cases or (desk.state.run and desk.state.last_run is not previous):
            for note in _notes(before, desk.state, time.monotonic() - started):
                yield note
            break
    else:
        raise unsettled()
    if problem := obstacle(desk.state):
        raise problem
    if desk.state.wants_code:
        for event in related(desk):
            yield event
    # The candidate's verdicts lapsed with the kept code's, and under today's cases it may be the better one.
    if desk.state.wants_code and (candidate := desk.state.candidate) and candidate[1] not in desk.state.runs:
        yield run_code(desk, candidate[1])


def obstacle(state: State) -> Problem | None:
    """Something that the project lacks, so that asking the model would be in vain. Its own slips do not count."""
    found = state.run and obstacle_in(state.run.verdicts.values())
    own = found and next(
        (each for each in state.ancestry() if each.outcome == "kept" and each.code == state.code), None
    )
    return None if not found or (own and own.run and obstacle_in(own.run.verdicts.values())) else found


def related(desk: Desk) -> list[RelatedFound]:
    """Only if they are not as the state has them."""
    task = desk.state.task
    parts = language_of(task).related(desk.state.code, task.settings.name, task.settings.target, desk.quotable)
    return [RelatedFound({path: Text(text) for path, text in parts.items()})] * (
        parts != desk.state.part(Related).parts
    )


def _notes(before: State, state: State, seconds: float) -> list[Noted]:
    if state.run is None or obstacle(state):
        return []
    task, passed = state.task, state.run.passed
    score = f"{sum(case.key in passed for case in task.cases)}/{len(task.cases)}"
    if state.snapshot.is_stub:
        return [Noted(f"red {score} on the stub, as expected", "bad")]
    took = f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
    notes = [Noted(f"{state.status} {score} in {took}", "good" if state.status == "green" else "bad")]
    notes += [Noted(f"the code seems to look up the answers: {state.run.suspect}", "warning")] * bool(state.run.suspect)
    for verdict in (state.run.verdicts[case.key] for case in task.cases if case.command and case.key in passed):
        is_weak = verdict.note or not (verdict.tests and verdict.tests.counted)
        notes.append(Noted(verdict.note or f"the check: {verdict.actual}", "warning" if is_weak else "plain"))
    last = before.last_run
    new = [case for case in task.calls if case.key not in known] if last and (known := last.verdicts) else []
    asked = {task.spelled(each.call) for each in state.part(Questions).probed}  # each showed what the code gives
    never_red = [case for case in new if case.key in passed and last and not last.ever_ran(case.key)]
    never_red = [case for case in never_red if not asked or case.call(task.settings.name) not in asked]
    if never_red:
        which = never_red[0].mention(task.settings.name) if len(never_red) == 1 else f"{len(never_red)} new cases"
        notes.append(Noted(f"{which} passed at once: never red, so it may test nothing new", "warning"))
    return notes
