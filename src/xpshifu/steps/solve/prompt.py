"""The request for a tack, cut to fit the model. Of hidden cases it tells only how many fail."""

from itertools import islice

from msgspec import Struct

from xpshifu.files.problem import count
from xpshifu.files.safe import drawable, shorten
from xpshifu.journal.texts import Text
from xpshifu.languages import language_of
from xpshifu.models.model import ModelProblem
from xpshifu.runners.verdict import Verdict
from xpshifu.state.round_events import Asked
from xpshifu.state.state import State
from xpshifu.steps.solve.guidance import guidance, steer
from xpshifu.steps.solve.tack import MENDING, Tack, choose_tack
from xpshifu.steps.templates import fill, template
from xpshifu.task.case import Case
from xpshifu.task.task import Task

DEFAULT_ROOM = 48_000  # characters
SLOTS = (
    *("language", "fence", "entry", "signature", "spec", "examples", "opening"),
    *("code", "failures", "hidden", "context", "hint"),
)
_SAMPLING = 0.8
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
    tack, given, known = choose_tack(state), steer(state), guidance(state).room
    room = known.get(state.model, DEFAULT_ROOM)
    for fit in _FITS:
        values = slots(state, tack, fit)
        system, prompt = given.wording or (
            fill(template(state.task.files, name), values, name) for name in ("system", tack.shape)
        )
        if given.wording or len(system) + len(prompt) <= room or (fit is _FITS[-1] and state.model not in known):
            # A prompt's first try is greedy. Sent again, it would only bring the same reply.
            tried = any(each.tack == tack.shape and each.outcome != "kept" for each in islice(state.ancestry(), 24))
            tried = tried or any(each.prompt == prompt and each.outcome != "stopped" for each in state.rounds[-50:])
            temperature = _SAMPLING if tried or tack.shape == "terse" else 0.0
            context = (Text(values["context"]),) if values["context"] else ()
            return tack, Asked(tack.shape, Text(system), Text(prompt), temperature, context, tack.rewritable)
    way_out = "Shorten the spec or the context, or give the model a larger context (Ollama: OLLAMA_CONTEXT_LENGTH)"
    raise ModelProblem(f"even the shortest prompt is too long for {state.model}. {way_out}")


def slots(state: State, tack: Tack, fit: Fit = _FITS[0]) -> dict[str, str]:
    task = state.task
    language, entry = language_of(task), task.settings.name
    shown = list({case.key: case for case in (*tack.broken, *tack.failing) if not case.hidden}.values())
    failures = shown[: fit.failures] if tack.shape in MENDING else []
    # Failing cases are sure of a place, and the rest keep the file's order so that the prompt's start is stable.
    chosen = {case.key for case in shown[: (fit.examples + 1) // 2]}
    for case in task.cases:
        if len(chosen) < fit.examples and not case.hidden:
            chosen.add(case.key)
    examples = list({case.key: case for case in task.cases if case.key in chosen and not case.hidden}.values())
    hidden = 0 if state.snapshot.is_stub and tack.code == state.code else sum(case.hidden for case in tack.failing)
    doctests = "\n".join(f">>> {case.call(entry, fit.characters)}\n{_expected(case, fit)}" for case in examples)
    return {
        "language": language.name,
        "fence": language.fence,
        "entry": entry,
        "signature": language.signature(task),
        "spec": task.spec,
        "examples": "\n".join(_example(case, entry, fit) for case in examples),
        "opening": language.opening(task, f"{task.spec}\n\n{doctests}"),
        "code": language.excerpt(tack.code, entry).rstrip(),
        "failures": "\n".join(_failure(case, tack.run.verdicts[case.key], entry, fit) for case in failures),
        "hidden": f"{count(hidden, 'more case')} that you cannot see fail{'s' * (hidden == 1)}." if hidden else "",
        "context": _context(task, fit),
        "hint": steer(state).hint
        or _GENERAL
        * any(run and run.suspect for run in (state.run, *(each.run for each in islice(state.ancestry(), 3)))),
    }


def _expected(case: Case, fit: Fit) -> str:
    if case.raises and case.raises.contains:
        return f"raises {case.raises.type} with {case.raises.contains!r} in its message"
    remarks = [*(["in any order"] * case.unordered), *([f"within {case.tolerance:g}"] if case.tolerance else [])]
    return case.expectation(fit.characters) + (f"  # {', '.join(remarks)}" if remarks else "")


def _example(case: Case, entry: str, fit: Fit) -> str:
    return f"{case.call(entry, fit.characters)} {'' if case.raises else '== '}{_expected(case, fit)}"


def _failure(case: Case, verdict: Verdict, entry: str, fit: Fit) -> str:
    rows = [
        case.call(entry, fit.characters),
        f"  expected: {_expected(case, fit)}",
        f"  actual: {shorten(verdict.actual, fit.characters)}",
    ]
    details = [*map(str, verdict.mismatches[:1]), *verdict.traceback.split("\n")[-1:], verdict.note]
    return drawable("\n".join(rows + [f"  {each.strip()}" for each in details if each]))


def _context(task: Task, fit: Fit) -> str:
    language = language_of(task)
    blocks = []
    for path, source in task.context.items():
        quoted = source if fit.whole_context else language.outline(source) or shorten(source, fit.characters)
        blocks.append(f"You may use {path}:\n```\n{quoted.rstrip()}\n```")
    return "\n\n".join(blocks)
