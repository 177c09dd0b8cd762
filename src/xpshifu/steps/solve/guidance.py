"""What the Shifu and the model's limits add to the next request, and the question of which case is right."""

from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.journal.texts import Text
from xpshifu.state.records import Snapshot
from xpshifu.state.state import Event, State
from xpshifu.task.case import Case


class Steer(Struct, frozen=True):
    """What the Shifu adds to the next round. It lasts until a round after `given_after` gets its reply."""

    hint: str = ""
    # Their own wording of the request, its system prompt and its prompt, and the files and head that it was for.
    wording: tuple[str, str] | None = None
    worded_for: tuple[Snapshot, int] | None = None
    given_after: int = 0


class Guidance(Struct, frozen=True):
    # The most characters that a prompt may have, by model.
    room: dict[str, int] = {}
    # The keys of a case and of the one that breaks whenever it is fixed.
    question: tuple[str, str] | None = None
    settled: frozenset[str] = frozenset()


def steer(state: State) -> Steer:
    found = state.part(Steer)
    if found.hint or found.wording:
        if any(each.outcome not in ("open", "stopped") for each in state.rounds[found.given_after :]):
            return Steer()
        if found.worded_for != (state.snapshot, state.head):  # it would tell of old code, or of a case since hidden
            return replace(found, wording=None)
    return found


def unworded(state: State) -> State:
    """The state without the Shifu's wording, which was for a request that is no longer the next."""
    return state.with_part(replace(steer(state), wording=None))


def guidance(state: State) -> Guidance:
    return state.part(Guidance)


def _with(state: State, **changes: object) -> State:
    return state.with_part(replace(guidance(state), **changes))


def _steered(state: State, label: str, **changes: object) -> State:
    before = steer(state)
    return state.undoably(label, before, replace(before, given_after=len(state.rounds), **changes)).noting(label)


class Hinted(Event, frozen=True):
    hint: str

    def apply(self, state: State) -> State:
        label = f"hint for the next round: {self.hint}" if self.hint else "removed the hint"
        return _steered(state, label, hint=self.hint, wording=None)


class Reworded(Event, frozen=True):
    system: Text
    prompt: Text

    def apply(self, state: State) -> State:
        label = "reworded the next request, for as long as the files stay as they are"
        return _steered(state, label, wording=(self.system, self.prompt), worded_for=(state.snapshot, state.head))


class RoomFound(Event, frozen=True):
    characters: int

    def apply(self, state: State) -> State:
        model = state.rounds[-1].model if state.rounds else state.model
        return _with(unworded(state), room={**guidance(state).room, model: self.characters})


class Questioned(Event, frozen=True):
    fixed: str
    broken: str

    def apply(self, state: State) -> State:
        return _with(state, question=(self.fixed, self.broken))


class Answered(Event, frozen=True):
    answer: str

    def apply(self, state: State) -> State:
        before = guidance(state)
        return _with(state, question=None, settled=before.settled.union(before.question or ())).noting(self.answer)


def open_question(state: State) -> tuple[Case, Case] | None:
    """It lapses when either case changes, or the code is green."""
    keys = guidance(state).question
    cases = {case.key: case for case in state.task.cases if case.key in keys} if keys else {}
    return (cases[keys[0]], cases[keys[1]]) if keys and len(cases) == 2 and state.status == "red" else None


def question_text(state: State, question: tuple[Case, Case]) -> str:
    fixed, broken = (case.mention(state.task.settings.name) for case in question)
    return f"twice, fixing {fixed} broke {broken}"


def conflict(state: State) -> Questioned | None:
    """Whether the head round fixed one case and broke another, as an earlier one did."""
    latest, *earlier = islice(state.ancestry(), 20)
    settled = guidance(state).settled
    # An attempt that breaks every one of several cases is only a bad attempt.
    wrecks = latest.baseline and len(latest.broke) == len(latest.baseline.passed) > 2
    for each in earlier if latest.fixed and latest.broke and not wrecks else ():
        # A trade the other way round, after the Shifu kept one side of it by key, is the same conflict.
        for fixed, broke in ((each.fixed, each.broke), (each.broke, each.fixed)):
            fixed, broke = (latest.fixed & fixed) - settled, (latest.broke & broke) - settled
            keys = [case.key for case in state.task.cases]
            if fixed and broke:
                return Questioned(next(key for key in keys if key in fixed), next(key for key in keys if key in broke))
    return None
