"""The one question that drafting, probing and refactoring all end in: for this input, which is right?"""

from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.journal.texts import Text
from xpshifu.state.state import Event, State
from xpshifu.task.case import Case, Kind, leniency
from xpshifu.task.case_pairs import listed
from xpshifu.task.task import Task

if TYPE_CHECKING:
    from xpshifu.runners.answer import Answer


class Option(Struct, frozen=True, array_like=True):
    """`result` is as it would be typed after the arrow; `whose` says who thinks so."""

    result: str
    whose: str


class Question(Struct, frozen=True, omit_defaults=True):
    call: str
    options: tuple[Option, ...]
    why: str = ""
    name: str = ""
    kind: Kind = "normal"
    remark: str = ""
    # A sentence on a new feature, which joins the spec when one of its cases is accepted.
    feature: str = ""

    def case(self, task: Task, result: str) -> Case:
        """Raises a `Problem` if the result is not plain data."""
        from xpshifu.task.case_lines import parse_lines  # not needed for the first paint

        (typed,) = parse_lines(f"{self.call} -> {result}", task.settings.name)
        kind = typed.kind if self.kind == "normal" else self.kind
        tolerance, unordered = leniency(task.cases)
        output = listed(typed.output) if task.settings.cases_in_pairs else typed.output
        loosely = (tolerance if output is not None else None, unordered and isinstance(output, list))
        labels = {"name": self.name, "kind": kind, "why": self.why * bool(self.name)}
        return replace(typed, output=output, tolerance=loosely[0], unordered=loosely[1], **labels)


def options_from(*answers: tuple["Answer", str]) -> tuple[Option, ...]:
    """One for each distinct answer that a case could expect."""
    found: dict[str, str] = {}
    for answer, whose in answers:
        if not answer.trouble and answer.is_plain:
            found.setdefault(str(answer), whose)
    return tuple(Option(*each) for each in found.items())


class Questions(Struct, frozen=True):
    drafted: tuple[Question, ...] = ()
    # These are about one text of the code, and lapse with it.
    probed: tuple[Question, ...] = ()
    code: str = ""


class QuestionsRaised(Event, frozen=True):
    """New questions replace the open ones of the same origin."""

    origin: Literal["draft", "probe"]
    questions: tuple[Question, ...]
    code: Text = Text()

    def apply(self, state: State) -> State:
        old = state.part(Questions)
        if self.origin == "draft":
            return state.with_part(Questions(self.questions, old.probed, old.code))
        return state.with_part(Questions(old.drafted, self.questions, self.code))


class Dismissed(Event, frozen=True):
    call: str

    def apply(self, state: State) -> State:
        old = state.part(Questions)
        drafted, probed = (tuple(each for each in kind if each.call != self.call) for kind in (old.drafted, old.probed))
        return state.with_part(Questions(drafted, probed, old.code))


def open_questions(state: State) -> list[Question]:
    """One is answered once a case makes its call, so undoing that case opens it again."""
    part, task = state.part(Questions), state.task
    asked = [*part.drafted, *(part.probed if part.code == state.code else ())]
    if not asked or task.faults:
        return []
    entry = task.settings.name
    answered, starts = {case.call(entry) for case in task.calls}, (f"{entry}(", f"{entry.partition('.')[0]}(")
    return [each for each in asked if task.spelled(each.call) not in answered and each.call.startswith(starts)]
