"""What a report says, apart from its format. Context files are left out."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from xpshifu.files.diff import around_changes, diff
from xpshifu.files.problem import count
from xpshifu.languages import language_of
from xpshifu.state.records import Round, Run, Snapshot, Tone
from xpshifu.state.state import State
from xpshifu.state.wording import SIGNS, round_result, round_title
from xpshifu.steps.consult import Consulted
from xpshifu.steps.solve.context import context
from xpshifu.steps.team.board import Board, summary
from xpshifu.task.task import Task

_ROWS = 200
_LEFT_OUT = "[context files left out]"
_UNTOLD = "[left out, since it may quote context files]"


class Heading(Struct, frozen=True):
    level: int
    text: str


class Paragraph(Struct, frozen=True):
    text: str
    tone: Tone = "plain"


class Code(Struct, frozen=True):
    text: str
    language: str = "text"
    folded_under: str = ""


class Table(Struct, frozen=True):
    header: tuple[str, ...]
    rows: list[tuple[Tone, tuple[str, ...]]]


Part = Heading | Paragraph | Code | Table


def outline(state: State, warning: str = "", calls: Sequence[tuple[Consulted, State]] = ()) -> Iterator[Part]:
    """`calls` are those that were not rounds, each with the state that it left."""
    task = state.task
    yield Heading(1, state.name)
    if warning:
        yield Paragraph(warning, "warning")
    status = {"unrun": "not run on the final code", "broken": "the task's files have a mistake"}
    tone: Tone = "good" if state.status == "green" else "bad" if state.status == "red" else "warning"
    models = ", ".join(dict.fromkeys(each.model for each in state.rounds)) or "no model"
    totals = (
        f"{count(len(state.rounds), 'round')} with {models}; {state.spent}; {state.spent.seconds:.1f} s of model time"
    )
    yield Paragraph(f"{status.get(state.status, state.status.upper())}: {totals}.", tone)
    yield from (Heading(2, "Spec"), Code(task.spec), Heading(2, "Cases"), *_cases(task, state.run, only_failing=False))
    if not task.faults:
        language = language_of(task)
        yield Heading(2, f"Kept code, in {task.settings.target}")
        yield Code(language.excerpt(state.code, task.settings.name), language.fence)
    yield Heading(2, "Rounds")
    on_the_way = {each.number for each in state.ancestry()}
    yield from _turns(state, 0)
    for each in state.rounds:
        yield from _round(each, each.number in on_the_way)
        yield from _turns(state, each.number)
    yield from [Heading(2, "Other calls")] * bool(calls)
    for call, then in calls:
        yield from _call(call, then)


def _call(call: Consulted, then: State) -> Iterator[Part]:
    when = f"After round {len(then.rounds)}" if then.rounds else "Before any round"
    yield Heading(3, call.purpose.capitalize())
    yield Paragraph(f"{when}: {call.cost}, {call.cost.seconds:.1f} s.")
    # The log does not say which part of such a request is context.
    may_quote = then.task.faults or context(then, whole=True, characters=0)
    yield Code(_UNTOLD if may_quote else f"{call.system}\n\n{call.prompt}".strip(), folded_under="Request")
    yield Code(_without_files(call.reply, then.snapshot), folded_under="Reply")


def _turns(state: State, after: int) -> Iterator[Part]:
    """What a team's other roles wrote after a round."""
    for turn in state.part(Board).turns:
        if turn.round == after and turn.role.does != "code":
            edited = ", then edited by the Shifu" * turn.edited
            yield Heading(3, summary(turn).capitalize())
            yield Paragraph(f"With {turn.model}: {turn.cost}, {turn.cost.seconds:.1f} s{edited}.")
            yield from [Code(_without_files(turn.text, state.snapshot))] * bool(turn.text)


def _round(round_: Round, on_the_way: bool) -> Iterator[Part]:
    yield Heading(3, round_title(round_).capitalize())
    result, tone = round_result(round_)
    yield Paragraph("; ".join([result, *round_.notes]), tone)
    origin = f"round {round_.parent}" if round_.parent else "the start"
    aside = "" if on_the_way else " It is on a branch that was left."
    yield Paragraph(f"After {origin}, with {round_.model}: {round_.cost}, {round_.cost.seconds:.1f} s.{aside}")
    if round_.code is not None:
        changed = around_changes(diff(round_.snapshot.code, round_.code))
        yield Code("".join(line.mark + line.text for line in changed) or "no change", "diff")
        yield from _cases(round_.snapshot.task, round_.run, only_failing=True)
    yield Code(_without_context(f"{round_.system}\n\n{round_.prompt}", round_), folded_under="Request")
    if round_.reasoning:
        yield Code(_without_files(round_.reasoning, round_.snapshot), folded_under="Reasoning")
    yield Code(_without_files(round_.reply, round_.snapshot), folded_under="Reply")


def _cases(task: Task, run: Run | None, *, only_failing: bool) -> Iterator[Part]:
    verdicts = run.verdicts if run else {}
    cases = [case for case in task.cases if not only_failing or (run and case.key not in run.passed)]
    rows: list[tuple[Tone, tuple[str, ...]]] = []
    for case in cases[:_ROWS]:
        verdict = verdicts.get(case.key)
        mark = f"{SIGNS[verdict.status]} {verdict.status}" if verdict else "not run"
        cells = (mark, case.name, case.call(task.settings.name, 300), case.expectation(300))
        tone: Tone = "plain" if verdict is None else "good" if verdict.passed else "bad"
        rows.append((tone, (*cells, verdict.actual[:300] if verdict else "")))
    if rows:
        yield Table(("verdict", "case", "call", "expected", "actual"), rows)
    if len(cases) > _ROWS:
        yield Paragraph(f"And {count(len(cases) - _ROWS, 'more case')}.")


def _without_context(request: str, round_: Round) -> str:
    for quoted in round_.context:
        if quoted not in request:  # reworded, so we cannot tell which part it is
            return _UNTOLD
        request = request.replace(quoted, _LEFT_OUT)
    return _without_files(request, round_.snapshot)


def _without_files(text: str, snapshot: Snapshot) -> str:
    """A model may quote a context file back."""
    quoted = {line.strip() for source in snapshot.task.context.values() for line in source.split("\n")}
    return "\n".join(
        _LEFT_OUT if len(line.strip()) > 15 and line.strip() in quoted else line for line in text.split("\n")
    )
