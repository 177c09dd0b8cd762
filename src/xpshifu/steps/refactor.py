"""A round on green code, kept only if the cases stay green and nothing else that we can think of changes."""

from xpshifu.journal.texts import Text
from xpshifu.state.round_events import Asked
from xpshifu.state.state import Event, State
from xpshifu.steps.check import related
from xpshifu.steps.consult import Purse
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.probe.disagreement import questions_from
from xpshifu.steps.probe.step import INPUTS, observed
from xpshifu.steps.questions import Questions, QuestionsRaised, open_questions
from xpshifu.steps.solve.prompt import slots
from xpshifu.steps.solve.round import Weighing, play_round, weigh
from xpshifu.steps.solve.tack import Tack, rewritable
from xpshifu.steps.templates import fill, template
from xpshifu.task.variation import varied


async def refactor(desk: Desk, purse: Purse, aim: str = "") -> Step:
    model, state = await desk.model(), desk.state
    if state.run is None or state.status != "green":
        return
    for found in related(desk):
        yield found
    state = desk.state
    assert state.run
    values = slots(state, Tack("repair", state.code, state.run, (), (), rewritable(state))) | {"hint": aim}
    system, prompt = (Text(fill(template(state.task.files, name), values, name)) for name in ("system", "refactor"))
    is_retry = any(each.tack == "refactor" and each.snapshot.code == state.code for each in state.rounds[-50:])
    temperature = 0.7 if is_retry else 0.0
    asked = Asked(
        "refactor", system, prompt, temperature, (Text(values["context"]),) * bool(values["context"]), rewritable(state)
    )

    async def weigh_refactoring(state: State, code: str | None) -> Weighing:
        run = state.runs.get(code or "")
        if code is None or run is None or not run.green:
            return Weighing(False, (await weigh(state, code)).reason.removeprefix("fixes nothing and "))
        if code == state.code:
            return Weighing(False, "it changes nothing")
        asked_before = [each.case(state.task, "None") for each in open_questions(state)]
        inputs = [*asked_before, *varied(state.task.cases, 2 * INPUTS)]
        old = await observed(desk, inputs, state.code, "the kept code")
        new = await observed(
            desk, inputs, code, "the refactoring", "The refactoring passes every case, and differs here."
        )
        if questions := await questions_from(desk, inputs, old, [new], 1):
            raised: Event = QuestionsRaised(
                "probe",
                (*questions, *(each for each in open_questions(state) if each in state.part(Questions).probed)),
                Text(state.code),
            )
            return Weighing(False, f"it behaves otherwise for {questions[0].call[:60]}", raised)
        return Weighing(True, f"it agrees with the old code on {len(inputs)} more inputs")

    yield play_round(desk, model, asked, state.code, purse, weigh_refactoring)
