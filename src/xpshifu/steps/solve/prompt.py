"""The request for a tack, cut to fit the model. Of hidden cases it tells only how many fail."""

from collections.abc import Callable, Iterable
from itertools import islice, takewhile

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.files.problem import count
from xpshifu.files.safe import drawable, shorten
from xpshifu.journal.texts import Text
from xpshifu.languages import language_of
from xpshifu.models.model import ModelProblem
from xpshifu.runners.verdict import Verdict
from xpshifu.state.progress import harm
from xpshifu.state.round_events import Asked
from xpshifu.state.state import State
from xpshifu.steps.solve.context import code_to_show, context
from xpshifu.steps.solve.guidance import guidance, steer
from xpshifu.steps.solve.stated import only_names_entry, spec_shows
from xpshifu.steps.solve.tack import MENDING, Tack, choose_tack
from xpshifu.steps.templates import fill, template
from xpshifu.task.case import Case
from xpshifu.task.task import Task

DEFAULT_ROOM = 48_000  # characters
SLOTS = (
    *("language", "fence", "kind", "entry", "signature", "spec", "examples", "opening"),
    *("code", "failures", "hidden", "context", "hint"),
)
SAMPLING = 0.8
_GENERAL = "Solve it for any input. Do not look up or special-case the examples."


class Fit(Struct, frozen=True):
    examples: int
    failures: int
    characters: int  # of one value
    whole_context: bool


_FITS = (
    Fit(12, 3, 2_000, True),
    Fit(12, 3, 2_000, False),
    Fit(5, 2, 600, False),
    Fit(2, 1, 200, False),
    Fit(1, 1, 80, False),
)


def next_request(state: State) -> tuple[Tack, Asked]:
    """Exactly what the next round will send."""
    tack = choose_tack(state)
    names = ("system", tack.shape if state.task.settings.entry else "whole")
    asked = fitted(
        state,
        tack,
        state.model,
        lambda values: (fill(template(state.task.files, name), values, name) for name in names),
    )
    tried = any(each.tack == tack.shape and each.outcome != "kept" for each in islice(state.ancestry(), 24))
    return tack, replace(asked, temperature=SAMPLING) if tried or tack.shape == "terse" else asked


def fitted(state: State, tack: Tack, model: str, worded: Callable[[dict[str, str]], Iterable[str]]) -> Asked:
    """`worded` makes the system prompt and the prompt from the slots."""
    given, known = steer(state), guidance(state).room
    for fit in _FITS:
        values = slots(state, tack, fit)
        system, prompt = given.wording or worded(values)
        fits = len(system) + len(prompt) <= known.get(model, DEFAULT_ROOM)
        if given.wording or fits or (fit is _FITS[-1] and model not in known):
            # A prompt's first try is greedy. Sent again, it would only bring the same reply.
            sent = any(each.prompt == prompt and each.outcome != "stopped" for each in state.rounds[-50:])
            context = (Text(values["context"]),) if values["context"] else ()
            return Asked(tack.shape, Text(system), Text(prompt), SAMPLING if sent else 0.0, context, tack.rewritable)
    way_out = "Shorten the spec or the context, or give the model a larger context (Ollama: OLLAMA_CONTEXT_LENGTH)"
    raise ModelProblem(f"even the shortest prompt is too long for {model}. {way_out}")


def slots(state: State, tack: Tack, fit: Fit = _FITS[0]) -> dict[str, str]:
    task = state.task
    language, entry = language_of(task), task.settings.name
    shown = list({case.key: case for case in (*tack.broken, *tack.failing) if not case.hidden}.values())
    failures = shown[: fit.failures] if tack.shape in MENDING else []
    # Failing cases are sure of a place, and the rest keep the file's order so that the prompt's start is stable.
    chosen = {case.key for case in shown[: (fit.examples + 1) // 2]}
    for case in task.calls:
        if len(chosen) < fit.examples and not case.hidden:
            chosen.add(case.key)
    examples = list({case.key: case for case in task.calls if case.key in chosen and not case.hidden}.values())
    examples = [case for case in examples if not spec_shows(task, case)]
    hidden = 0 if state.snapshot.is_stub and tack.code == state.code else sum(case.hidden for case in tack.failing)
    doctests = "\n".join(_doctest(case, entry, fit) for case in examples)
    return {
        "language": language.name,
        "fence": language.fence,
        "kind": language.kind(task),
        "entry": entry,
        "signature": entry if only_names_entry(state) else language.signature(task),
        "spec": task.spec,
        "examples": "\n".join(_example(case, entry, fit) for case in examples),
        "opening": language.opening(task, f"{task.spec}\n\n{doctests}"),
        "code": code_to_show(task, _without_the_spec(task, tack), whole=fit.whole_context).rstrip()
        * bool(entry or tack.shape in MENDING),
        "failures": "\n".join(_failure(case, tack.run.verdicts[case.key], entry, fit) for case in failures),
        "hidden": f"{count(hidden, 'more case')} that you cannot see fail{'s' * (hidden == 1)}." if hidden else "",
        "context": context(state, whole=fit.whole_context, characters=fit.characters),
        "hint": steer(state).hint or _warning(state),
    }


def _without_the_spec(task: Task, tack: Tack) -> str:
    """The user's documentation stays whatever the reply holds, so it is left out where the spec repeats it."""
    language, entry = language_of(task), task.settings.name
    is_repeated = not tack.rewritable and language.description(tack.code, entry) in task.spec
    return language.undocumented(tack.code, entry) if is_repeated else tack.code


def _warning(state: State) -> str:
    """Against what was wrong with a recent attempt, where the cases do not show that."""
    unkept = takewhile(lambda each: each.outcome != "kept", islice(state.ancestry(), 3))
    runs = [each.run for each in unkept if each.run]
    if any(run and run.suspect for run in (state.run, *runs)):
        return _GENERAL
    cost = next((cost for run in runs if state.run and (cost := harm(state.run, run))), "")
    return cost and f"An earlier attempt was wrong, since it {cost}."


def _calls(case: Case, entry: str, fit: Fit) -> list[tuple[str, Case]]:
    """As code: each call, with the step that says what it gives."""
    if not case.before:
        return [(case.call(entry, fit.characters), case)]
    made, *steps = (replace(step, javascript=case.javascript) for step in case.steps)
    making = f"it = {'new ' * (case.javascript and entry[0].isupper())}{made.step(entry, fit.characters)}"
    return [(making, made), *((f"it.{step.step(entry, fit.characters)}", step) for step in steps)]


def _doctest(case: Case, entry: str, fit: Fit) -> str:
    calls = _calls(case, entry, fit)
    return "\n".join(f">>> {call}" + f"\n{_expected(step, fit)}" * (not step.unchecked) for call, step in calls)


def _expected(case: Case, fit: Fit) -> str:
    if raises := case.raises:
        message = f" with {raises.contains!r} in its message" * bool(raises.contains)
        return f"{'throws' if case.javascript else 'raises'} {raises.type}{message}"
    remarks = [*(["in any order"] * case.unordered), *([f"within {case.tolerance:g}"] if case.tolerance else [])]
    return case.expectation(fit.characters) + (f"  # {', '.join(remarks)}" if remarks else "")


def _example(case: Case, entry: str, fit: Fit) -> str:
    return "\n".join(
        call + f" {'' if step.raises else '== '}{_expected(step, fit)}" * (not step.unchecked)
        for call, step in _calls(case, entry, fit)
    )


def _failure(case: Case, verdict: Verdict, entry: str, fit: Fit) -> str:
    if case.command:
        said = shorten(verdict.traceback or verdict.printed[-fit.characters :], fit.characters)
        return drawable("\n".join(filter(None, (f"$ {case.command}", said.strip(), verdict.actual, verdict.note))))
    rows = [
        case.call(entry, fit.characters),
        f"  expected: {_expected(case, fit)}",
        f"  actual: {shorten(verdict.actual, fit.characters)}",
    ]
    details = [*map(str, verdict.mismatches[:1]), *verdict.traceback.split("\n")[-1:], verdict.note]
    return drawable("\n".join(rows + [f"  {each.strip()}" for each in details if each]))
