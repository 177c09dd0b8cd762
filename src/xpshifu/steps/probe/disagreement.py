"""Turning other code that also passes the cases into questions: the fewest inputs that tell it from the kept code."""

import math
from collections.abc import Sequence

from msgspec import Struct

from xpshifu.runners.answer import Answer
from xpshifu.steps.desk import Desk
from xpshifu.steps.questions import Question, options_from
from xpshifu.task.case import Case
from xpshifu.task.traits import known_traits, traits
from xpshifu.task.variation import size, smaller

_READABLE = 24  # characters of arguments
_SHRINKS = 6


class Other(Struct, frozen=True, eq=False):
    """Code that passes every case, and what it does for each of the probe's inputs."""

    code: str
    whose: str
    why: str
    answers: list[Answer]
    weight: int = 1


def differ(first: Answer, second: Answer) -> bool:
    return Answer.UNTRIED not in (first.trouble, second.trouble) and not first.agrees(second)


async def questions_from(
    desk: Desk, inputs: Sequence[Case], kept: Other, others: Sequence[Other], most: int
) -> list[Question]:
    """The most telling first: an input of a new kind, on which the most weight of other code gives another value."""
    left, found = list(others), list[Question]()
    kinds, covered = list(map(traits, inputs)), known_traits(desk.state.task.calls)

    def against(index: int) -> list[Other]:
        return [each for each in left if differ(kept.answers[index], each.answers[index])]

    def telling(index: int) -> tuple[float, int]:
        # Where one side only raises, the input may just be out of bounds, which says less.
        both = [each.weight * (1 if each.answers[index].returned else 0.25) for each in against(index)]
        weight = sum(both) * (1 if kept.answers[index].returned else 0.75)
        return math.sqrt(weight) * (0.25 + len(kinds[index] - covered)), -abs(size(inputs[index]) - _READABLE)

    while left and len(found) < most:
        best = max(range(len(inputs)), key=telling, default=None)
        if best is None or not (dissenters := against(best)):
            break
        first = max(dissenters, key=lambda each: (each.answers[best].returned, each.weight))
        call = await _shrunk(desk, inputs[best], kept, first, best, kinds[best] - covered)
        covered |= traits(call)
        answers = [((await desk.observe(each.code, [call]))[0], each.whose) for each in (kept, first, *dissenters[:3])]
        remark = f"The kept code {answers[0][0].trouble} here." * bool(answers[0][0].trouble)
        text = call.call(desk.state.task.settings.name)
        if all(text != each.call for each in found):
            found.append(Question(text, options_from(*answers)[:4], first.why, remark=remark))
        left = [each for each in left if each not in dissenters]
    return found


async def _shrunk(desk: Desk, call: Case, kept: Other, other: Other, index: int, novel: frozenset[str]) -> Case:
    """A simpler call with as many of the `novel` traits as may be, on which the two still differ in the same way."""
    kinds = [each.answers[index].returned for each in (kept, other)]
    for _ in range(_SHRINKS):
        if size(call) <= _READABLE or not (
            tries := sorted(smaller(call), key=lambda each: len(novel - traits(each)))[:16]
        ):
            break
        pairs = zip(tries, await desk.observe(kept.code, tries), await desk.observe(other.code, tries), strict=True)
        simpler = next((each for each, a, b in pairs if differ(a, b) and [a.returned, b.returned] == kinds), None)
        if simpler is None:
            break
        call = simpler
    return call
