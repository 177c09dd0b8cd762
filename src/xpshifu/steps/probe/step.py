"""A probe from start to end. What needs no model comes first, and stands if the model fails."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from xpshifu.files.problem import count
from xpshifu.journal.texts import Text
from xpshifu.languages.language import Mutant
from xpshifu.models.model import ModelProblem
from xpshifu.runners.answer import Answer
from xpshifu.state.file_events import Edited, as_texts
from xpshifu.state.progress import harm
from xpshifu.state.session_events import Noted
from xpshifu.steps.check import check, run_code
from xpshifu.steps.consult import Consultant, OutOfTokens, Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.probe.disagreement import Other, differ, questions_from
from xpshifu.steps.probe.findings import Agreement, Compared
from xpshifu.steps.probe.mutants import survey
from xpshifu.steps.probe.opinions import Opinions
from xpshifu.steps.questions import Question, QuestionsRaised, options_from
from xpshifu.task.case import Case
from xpshifu.task.traits import known_traits, traits
from xpshifu.task.variation import size, varied

INPUTS = 80
_QUESTIONS, _FEWEST_QUESTIONS = 5, 3
_SURVIVORS = 12
_OUTDATED = Noted("the files changed during the probe, so it ends here", "warning")
_RIVAL_WEIGHT = 20  # against a mutant's 1: a real attempt's reading of the spec is far likelier to be the right one


class _Comparison(NamedTuple):
    questions: list[Question]
    differing: int  # of the rivals


async def probe(desk: Desk, purse: Purse, *, take_the_majority: bool = False) -> Step:
    """The kept code must be green. With `take_the_majority`, it gives way to an attempt that more others agree with."""
    before = desk.state
    if not before.task.settings.entry:
        yield Noted("with no entry to call, there is nothing to probe")
        return

    def is_outdated() -> bool:
        desk.refresh()
        return desk.state.era != before.era or desk.state.code != before.code or desk.state.status != "green"

    probed, survivors = await survey(desk)
    questions = [] if is_outdated() else (await _compare(desk, [], [], survivors)).questions
    if is_outdated():
        yield _OUTDATED
        return
    yield probed
    yield QuestionsRaised("probe", tuple(questions), Text(before.code))
    unrun = f"; no case runs {count(len(probed.unrun_lines), 'line')}" * bool(probed.unrun_lines)
    yield Noted(f"the cases catch {probed.caught} of {count(probed.mutants, 'mutant')}{unrun}")
    try:
        opinions = Opinions(desk, Consultant(await desk.model(), desk.config, purse)) if purse.calls else None
        if opinions and not is_outdated():
            yield opinions.gather()
    except (ModelProblem, OutOfTokens) as cause:
        yield Noted(f"probed without the model: {str(cause) or 'the budget of tokens is spent'}", "warning")
        return
    if opinions is None:
        return
    rivals = opinions.rivals
    best = await _most_agreed(desk, opinions.inputs, rivals) if take_the_majority and not is_outdated() else None
    if best:  # it passes the cases, but the check and other tasks have a say too
        yield run_code(desk, best)
    if is_outdated():
        yield _OUTDATED
        return
    if best and desk.state.run and (run := desk.state.runs.get(best)) and run.green and not harm(desk.state.run, run):
        yield Edited(
            as_texts({before.task.settings.target: best}), "kept the attempt that most green attempts agree with"
        )
        yield check(desk)
        rivals = [before.code if each == best else each for each in rivals]
        probed, survivors = await survey(desk)
        yield probed
    code = desk.state.code
    questions, differing = await _compare(desk, opinions.inputs, rivals, survivors)
    yield QuestionsRaised("probe", tuple(questions), Text(code))
    agreement, grounds = _agreement(len(rivals), differing)
    yield Compared(agreement)
    yield Noted(f"{agreement}: {grounds}; {count(len(questions), 'question')}", "warning" if differing else "plain")


def _agreement(rivals: int, differing: int) -> tuple[Agreement, str]:
    others = count(rivals, "other green attempt")
    if differing:
        return "disputed", f"it differs from {f'{differing} of ' * (differing < rivals)}{others}"
    if rivals:
        return "confirmed", f"it agrees with {others}"
    return "unconfirmed", "no other attempt was green"


async def observed(
    desk: Desk, inputs: Sequence[Case], code: str, whose: str = "", why: str = "", weight: int = 1
) -> Other:
    return Other(code, whose, why, await desk.observe(code, inputs), weight)


def _inputs(desk: Desk, proposed: Sequence[Case]) -> list[Case]:
    return [*proposed, *varied([*desk.state.task.cases, *proposed], INPUTS)]


async def _compare(
    desk: Desk, proposed: Sequence[Case], rivals: Sequence[str], survivors: Sequence[Mutant]
) -> _Comparison:
    inputs = _inputs(desk, proposed)
    kept = await observed(desk, inputs, desk.state.code, "the kept code")
    why = "Another attempt passes every case too, and differs here."
    others = [await observed(desk, inputs, each, "another attempt", why, _RIVAL_WEIGHT) for each in rivals]
    differing = sum(any(map(differ, kept.answers, each.answers)) for each in others)
    for each in survivors[:_SURVIVORS]:
        why = f"Every case also passes with {each.change}, on line {each.line}."
        others.append(await observed(desk, inputs, each.code, "a mutant", why))
    found = await questions_from(desk, inputs, kept, others, _QUESTIONS)
    return _Comparison(found + _spot_checks(desk, inputs, kept, found), differing)


def _spot_checks(desk: Desk, inputs: Sequence[Case], kept: Other, asked: Sequence[Question]) -> list[Question]:
    """Code can be wrong where nothing disagrees with it, so a few inputs are shown anyway, each of a new kind."""
    task, found = desk.state.task, list[Question]()
    expected_errors = {case.raises.type for case in task.cases if case.raises}
    seen = {case.expectation() for case in task.cases} | {each.options[0].result for each in asked if each.options}
    pairs = [
        (call, answer)
        for call, answer in zip(inputs, kept.answers, strict=True)
        if size(call) < 120 and answer.is_plain
    ]
    covered = known_traits(task.calls).union(*(traits(each.case(task, "None")) for each in asked))

    given = Counter(map(str, kept.answers))

    def novelty(pair: tuple[Case, Answer]) -> tuple[bool, int]:
        call, answer = pair
        is_rare = given[str(answer)] < len(inputs) / 2  # such as the few inputs that a predicate accepts
        return answer.returned, len(traits(call) - covered) + (str(answer) not in seen) + 3 * is_rare

    while pairs and len(asked) + len(found) < _FEWEST_QUESTIONS:
        call, answer = max(pairs, key=novelty)
        covered |= traits(call)
        pairs.remove((call, answer))
        seen.add(str(answer))
        text = call.call(task.settings.name)
        if not answer.trouble and all(text != each.call for each in asked):
            odd = answer.raises and answer.raises not in expected_errors
            why = "No case expects this error." if odd else "No case is like this one."
            found.append(Question(text, options_from((answer, kept.whose)), why))
    return found


async def _most_agreed(desk: Desk, proposed: Sequence[Case], rivals: Sequence[str]) -> str | None:
    inputs = _inputs(desk, proposed)
    kept, *others = everyone = [await observed(desk, inputs, code) for code in (desk.state.code, *rivals)]

    def support(one: Other) -> int:
        pairs = (pair for each in everyone if each is not one for pair in zip(one.answers, each.answers, strict=True))
        return sum(not mine.trouble and not differ(mine, theirs) for mine, theirs in pairs)

    best = max([kept, *others], key=support)
    return None if best is kept else best.code
