"""Reading a plan, a review or a list of calls out of a reply, and knowing when enough of one has come."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from xpshifu.files.problem import Problem, count
from xpshifu.files.safe import shorten
from xpshifu.languages import language_of
from xpshifu.steps.team.team import Duty
from xpshifu.task.case import Case
from xpshifu.task.case_lines import parse_lines
from xpshifu.task.task import Task

if TYPE_CHECKING:
    from xpshifu.runners.answer import Answer

_LONGEST = 3_000  # characters
_CALLS = 8
_VERDICT = re.compile(
    r"[*_#`\"]*\bverdict\b[ \t*_`]*(?:is)?[:：\s*_`\"-]*(pass|fail)(?:e[ds]|s)?\b[*_`\".]*"
    r"|^[ \t*_#`]*(pass|fail)(?:ed)?[ \t*_`.]*$",
    re.IGNORECASE | re.MULTILINE,
)
_BULLET = re.compile(r"^[\s`]*(?:[-*]\s|\d+[.)]\s|>>>)?[\s`]*")


def is_enough(duty: Duty, task: Task, answer: str) -> bool:
    if duty == "plan" and plan_in(answer, task) not in ("", answer.strip()):
        return True
    return len(answer) > _LONGEST or (duty == "calls" and answer.count(_call_start(task)) > _CALLS)


def plan_in(answer: str, task: Task) -> str:
    """Up to where the analyst starts on the coder's work."""
    return (answer.partition(f"```{language_of(task).fence}")[0].strip() or answer.strip())[:_LONGEST]


def review_in(answer: str) -> tuple[str, bool]:
    """The report without its verdict, and whether it finds nothing. One with no verdict goes to the coder."""
    verdicts = [(found[1] or found[2]).lower() for found in _VERDICT.finditer(answer)]
    return _VERDICT.sub("", answer).strip()[:_LONGEST], verdicts[-1:] == ["pass"]


def guesses_in(answer: str, task: Task) -> list[Case]:
    """Each line that is a new call with plain values and a result. None of them becomes a case."""
    found: dict[str, Case] = {}
    for line in answer.split("\n")[:200]:
        with suppress(Problem):
            cases = parse_lines(_BULLET.sub("", line[:500]).rstrip("`;, \r"), task.settings.name)
            if _call_start(task) in line:
                language_of(task).verify(Task(task.files, task.settings, cases, ()))
                found |= {case.arguments(): case for case in cases}
    known = {case.arguments() for case in task.cases if not case.hidden}
    return [case for arguments, case in found.items() if arguments not in known][:_CALLS]


def report_on(guesses: Sequence[Case], answers: Sequence["Answer"], entry: str) -> tuple[str, bool]:
    from xpshifu.runners.answer import Answer

    def agrees(guess: Case, answer: Answer) -> bool:
        expected = Answer(raises=guess.raises.type) if guess.raises else Answer(guess.output)
        return answer.trouble == Answer.UNTRIED or answer.agrees(expected)

    rows = [
        f"{guess.call(entry, 200)}\n  expected: {guess.expectation(200)}\n  actual: {shorten(str(answer), 200)}"
        for guess, answer in zip(guesses, answers, strict=True)
        if not agrees(guess, answer)
    ]
    if rows:
        return "\n".join(
            ["These calls were run. Each expectation is a guess, so check it against the requirement.", *rows]
        ), False
    agreed = "\n".join(f"{guess.call(entry, 200)} == {guess.expectation(200)}" for guess in guesses)
    return (
        f"{count(len(guesses), 'call')} ran as expected:\n{agreed}"
        if guesses
        else "It gave no new call, so nothing was tried.",
        True,
    )


def _call_start(task: Task) -> str:
    return f"{task.settings.name.partition('.')[0]}("
