"""Asking the model for a plan until one passes the checks. This runs no code."""

import json

from xpshifu.files.problem import Problem
from xpshifu.files.safe import shorten
from xpshifu.languages import language_of
from xpshifu.models.model import Request
from xpshifu.state.session_events import Noted
from xpshifu.steps.consult import Consultant
from xpshifu.steps.desk import Step
from xpshifu.steps.draft.plan import FEWEST, MOST, REPEATED, Plan, faults, questions_of, read_plan, shape_for
from xpshifu.steps.templates import fill, template
from xpshifu.task.case import Case
from xpshifu.task.task import Task

TRIES = 3
_SOURCE_ROOM = 6_000  # characters
_SYSTEM = "You design test cases. Reply with JSON and nothing else."


class Drafter:
    """Afterwards `plan` is the best that came, and `faults` is what is still wrong with it."""

    def __init__(self, task: Task, feature: str = "", fewest: int = FEWEST, most: int = MOST) -> None:
        self._task, self._feature, self._bounds = task, feature, (fewest, most)
        # Beside existing cases, or for one feature, there may be no more of some kind to find.
        self._all_kinds = not (task.calls or feature)
        self.plan = Plan(cases=[])
        self.faults = ["the model was not asked"]

    async def draft(self, consultant: Consultant) -> Step:
        shape, complaint = shape_for(self._task.settings.name, *self._bounds), ""
        for number in range(min(TRIES, consultant.purse.calls)):
            request = Request(_SYSTEM, self.prompt(complaint), 0.7 if number else 0.2, 8_192, shape)
            yield consultant.ask("drafting cases", request)
            try:
                plan = read_plan(consultant.reply)
                found = list(faults(plan, self._task, *self._bounds, all_kinds=self._all_kinds))
            except Problem as problem:
                plan, found = Plan(cases=[]), [problem.message]
            if not found or len(questions_of(plan, self._task)) >= len(questions_of(self.plan, self._task)):
                self.plan, self.faults = plan, found
            if not found or (self._task.calls and not self._feature and all(each.endswith(REPEATED) for each in found)):
                return  # a model that copies the cases goes on copying them
            complaint = "; ".join(found[:3])
            yield Noted(f"draft {number + 1} of {TRIES} failed a check: {complaint}", "warning")

    def prompt(self, complaint: str = "") -> str:
        task = self._task
        language, entry = language_of(task), task.settings.name
        visible = [case for case in task.calls if not case.hidden][-8:]
        code = language.with_stub(task)
        # Code that was written to these cases would only lead the model to agree with it.
        shown = "" if language.is_stub(code, entry) or (task.spec and task.calls) else language.excerpt(code, entry)
        if len(shown) > _SOURCE_ROOM:
            shown = shorten(f"{language.entry_text(code, entry)}\n{language.outline(shown)}", _SOURCE_ROOM)
        owner = entry.partition(".")[0]
        steps = f"Each input makes an object and calls its methods, as in `{owner}(…); first(…); second(…)`."
        values = {
            "language": language.name,
            "fence": language.fence,
            "entry": entry,
            "signature": language.signature(task),
            "spec": task.spec if language.kind(task) == "function" else f"{task.spec}\n{steps}".strip(),
            "code": shown.rstrip(),
            "examples": "\n".join(_as_planned(case, entry) for case in visible),
            "feature": self._feature,
            "count": "{} to {}".format(*self._bounds),
            "hint": complaint,
        }
        return fill(template(task.files, "draft"), values, "draft")


def _as_planned(case: Case, entry: str) -> str:
    """In the reply's own form, since a small model copies the nearest form that it sees."""
    texts = {"input": case.call(entry, 400), "expected": case.expectation(400)}
    return json.dumps(
        {key: text if "'" in text else text.replace('"', "'") for key, text in texts.items()}, ensure_ascii=False
    )
