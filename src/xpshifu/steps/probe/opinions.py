"""What the model adds to a probe: inputs that it thinks of, and other attempts that are green too."""

import re
from contextlib import suppress

from xpshifu.files.problem import Problem
from xpshifu.languages import language_of
from xpshifu.languages.language import Unusable
from xpshifu.languages.reply import attempt_from, ends_in_talk, split_reasoning
from xpshifu.models.model import Request
from xpshifu.state.records import Run
from xpshifu.steps.consult import Consultant
from xpshifu.steps.desk import Desk, Step
from xpshifu.steps.lookup import suspicion
from xpshifu.steps.probe.mutants import passes
from xpshifu.steps.solve.prompt import slots
from xpshifu.steps.solve.tack import Tack
from xpshifu.steps.templates import fill, template
from xpshifu.task.case import Case
from xpshifu.task.case_lines import parse_lines
from xpshifu.task.task import Task

_INPUTS = 8
_RIVALS, _TRIES = 3, 6  # the harder a green is to come by, the more attempts are spent on doubting it


class Opinions:
    def __init__(self, desk: Desk, consultant: Consultant) -> None:
        self._desk, self._consultant = desk, consultant
        self.inputs: list[Case] = []
        self.rivals: list[str] = []

    async def think_of_inputs(self) -> Step:
        consultant, task = self._consultant, self._desk.state.task

        def has_enough(answer: str) -> bool:
            return answer.count(f"{task.settings.name.partition('.')[0]}(") > _INPUTS or ends_in_talk(answer)

        if consultant.purse.calls:
            request = Request("", self._prompt("inputs"), 0.7, 4_096)
            yield consultant.ask("thinking of inputs", request, has_enough)
            self.inputs = calls_in(consultant.reply, task)

    def _prompt(self, name: str) -> str:
        state = self._desk.state
        values = slots(state, Tack("terse", state.code, state.run or Run(None, {}), (), (), rewritable=True))
        return fill(template(state.task.files, name), values, name)

    async def gather(self) -> Step:
        desk, consultant, state = self._desk, self._consultant, self._desk.state
        task, system, for_code = state.task, self._prompt("system"), self._prompt("terse")
        yield self.think_of_inputs()
        own = state.written_by_the_model()
        for _ in range(min(_TRIES, consultant.purse.calls)):
            request = Request(system, for_code, 0.8, 8_192)
            yield consultant.ask("writing another attempt, to compare", request, ends_in_talk)
            with suppress(Unusable):
                code = attempt_from(consultant.reply, task, state.code, own).code
                if await passes(desk, code) and not await suspicion(task, code, task.cases, desk.observe):
                    self.rivals.append(code)
            if len(self.rivals) == _RIVALS:
                return


def calls_in(reply: str, task: Task) -> list[Case]:
    """Each call of the entry with plain values that fit its signature, whatever stands around it."""
    entry, found = task.settings.name, dict[str, Case]()
    for line in split_reasoning(reply)[1].split("\n")[:200]:
        start = re.search(rf"(?<![\w$]){re.escape(entry.partition('.')[0])}[.(]", line := line[:500])
        for end in [each.end() for each in re.finditer(r"\)", line)][::-1] if start else ():
            with suppress(Problem):
                cases = parse_lines(f"{line[start.start() if start else 0 : end]} -> None", entry)
                language_of(task).verify(Task(task.files, task.settings, cases, ()))
                found |= {case.key: case for case in cases}
                break
    known = {case.arguments() for case in task.cases}
    return [case for case in found.values() if case.arguments() not in known][:_INPUTS]
