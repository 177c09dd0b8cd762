"""What `space` does now."""

from itertools import islice
from typing import Literal

from msgspec import Struct

from xpshifu.files.problem import count
from xpshifu.session.changes import candidate_is_better
from xpshifu.session.filing import is_due
from xpshifu.state.state import State
from xpshifu.steps.probe.findings import was_probed
from xpshifu.steps.questions import open_questions
from xpshifu.steps.solve.guidance import open_question, question_text, steer
from xpshifu.steps.solve.tack import choose_tack
from xpshifu.steps.team.order import Due, due, ending

Kind = Literal[
    "mend", "spec", "review", "draft", "run", "answer", "round", "turn", "file", "overrule", "probe", "offer"
]


class NextAction(Struct, frozen=True):
    """`words` completes the sentence "space …"."""

    kind: Kind
    words: str


def next_action(state: State) -> NextAction:
    task = state.task
    if task.faults:
        return NextAction("mend", f"opens {task.faults[0].file or 'the file'} at its mistake")
    if waiting := len(open_questions(state)):
        return NextAction("review", f"asks which is right, for {count(waiting, 'input')}")
    if not task.spec and state.snapshot.is_stub:
        return NextAction("spec", "opens the spec")
    turn = due(state)
    if turn and state.status in ("unverified", "green"):
        return _turn(state, turn)
    if not task.cases:
        return NextAction("draft", "drafts some cases for you to review")
    if state.status == "unrun":
        return NextAction("run", "runs the cases on a stub" if state.snapshot.is_stub else "runs the cases")
    if is_due(state):
        return NextAction("file", "files it in the toolbox")
    if state.status == "green":
        probed = was_probed(state)
        return (
            NextAction("offer", "offers the next step")
            if probed
            else NextAction("probe", "probes what the cases leave open")
        )
    if state.status == "suspect" and not any(
        each.baseline and each.baseline.suspect for each in islice(state.ancestry(), 1)
    ):
        return NextAction("overrule", "asks whether the code's table is honest")
    if candidate_is_better(state):
        return NextAction("round", "keeps the candidate, which is now the better code")
    if question := open_question(state):
        return NextAction("answer", f"asks which is right: {question_text(state, question)}")
    if turn:
        return _turn(state, turn)
    tack = choose_tack(state)
    aim = (tack.broken or tack.failing)[0].mention(task.settings.name) if tack.failing else "in general"
    words = {
        "complete": "asks the model for the code" if not state.head else "asks for a fresh attempt",
        "terse": "asks for a fresh attempt",
        "repair": f"asks for code that passes {aim}",
        "regression": f"repairs {aim}, which used to pass",
    }
    given = steer(state)
    return NextAction(
        "round", "sends your wording" if given.wording else words[tack.shape] + ", with your hint" * bool(given.hint)
    )


def _turn(state: State, turn: Due) -> NextAction:
    words = "starts the team again" if ending(state) else turn.words
    return NextAction("turn", "sends your wording" if steer(state).wording else words)
