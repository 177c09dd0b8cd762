"""A test plan: the shape that the model must fill, and our own checks on what it sends."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from xpshifu.files.problem import Problem
from xpshifu.files.safe import encodable, one_line, shorten
from xpshifu.languages import language_of
from xpshifu.languages.reply import split_reasoning
from xpshifu.steps.questions import Option, Question
from xpshifu.steps.templates import template
from xpshifu.task.case import Case, Kind
from xpshifu.task.case_lines import parse_lines
from xpshifu.task.task import Task
from xpshifu.task.values import show

FEWEST, MOST = 3, 6
_SCRIPT_ERRORS = ("TypeError", "RangeError", "SyntaxError", "URIError")
REPEATED = "is there already"
PLAN_FILE = "test-plan.json"


class Planned(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    kind: Kind
    input: str
    expected: str
    reason: str


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cases: list[Planned]


def shape_for(entry: str, fewest: int, most: int) -> type[BaseModel]:
    """`Plan` with bounds for a decoder to hold the model to. They are only in the schema: the checks are `faults`."""

    def like(pattern: str) -> object:
        return Annotated[str, Field(json_schema_extra={"pattern": f"^{pattern}$"})]

    owner, _, method = entry.replace("$", r"\$").partition(".")
    start = f"{owner}[.(]" if method else rf"{owner}\("
    # Ollama holds a string's JSON to the pattern, and not its value, so a bare quote there would end it too soon.
    plain = r'[^"\\\x00-\x1f]'
    code = rf'({plain}|\\["\\nrt]){{0,400}}'
    fields = {
        "name": like(rf"{plain}{{1,40}}"),
        "input": like(rf"{start}{code}\)"),
        "expected": like(rf'[^"\\\x00-\x1f:,}}]{code}'),
        "reason": like(rf"{plain}{{1,100}}"),
    }
    case = create_model("Case", __base__=Planned, **fields)  # type: ignore[call-overload]
    bounds = Field(json_schema_extra={"minItems": fewest, "maxItems": most})
    return create_model("TestPlan", __base__=Plan, cases=(list[case], bounds))  # type: ignore[valid-type]


def read_plan(reply: str) -> Plan:
    """Raises a `Problem` that can be shown to the model."""
    answer = split_reasoning(reply)[1]
    if "{" not in answer:
        raise Problem(f"the reply holds no JSON: {shorten(one_line(answer).strip(), 80) or 'it is empty'}")
    try:
        return Plan.model_validate(json.JSONDecoder().raw_decode(answer, answer.index("{"))[0])
    except ValidationError as error:
        first = error.errors()[0]
        raise Problem(f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}") from error
    except (ValueError, RecursionError) as error:
        raise Problem("the JSON is cut off or not valid") from error


def faults(plan: Plan, task: Task, fewest: int = FEWEST, most: int = MOST, *, all_kinds: bool = True) -> Iterator[str]:
    if not fewest <= len(plan.cases) <= most:
        yield f"there are {len(plan.cases)} cases, and there must be {fewest} to {most}"
    names = [each.name.strip().lower() for each in plan.cases]
    if not all(names) or len(set(names)) < len(names):
        yield "each case needs a name of its own"
    if all_kinds and (missing := [kind for kind in get_args(Kind) if all(each.kind != kind for each in plan.cases)]):
        yield f"no case is of kind {' or '.join(missing)}"
    calls = {case.arguments() for case in task.calls if not case.hidden}  # the model is told of each fault
    for each in plan.cases:
        try:
            call = case_of(each, task).arguments()
        except Problem as problem:
            yield f"{shorten(each.input, 60)}: {problem.message.partition('. ')[0]}"
            continue
        if call in calls:
            yield f"{shorten(each.input, 60)} {REPEATED}"
        calls.add(call)


def case_of(planned: Planned, task: Task) -> Case:
    """The planned case as data. Raises a `Problem` if it is not plain data, or does not fit the signature."""
    entry, language = task.settings.name, language_of(task)
    call, expected = (encodable(each).strip().replace("\n", "\\n") for each in (planned.input, planned.expected))
    error = re.match(
        r"(?:(?i:raises?|throws?)\s+(?:an?\s+)?|(?=\w+(?:Error|Exception)(?:$|[:(])))(\w*(?:Error|Exception))\b",
        expected,
    )
    # Where the result is text, a model tends to leave out the quotes that JSON seems to have given it already.
    is_bare_text = language.signature(task).endswith(("-> str", ": string")) and not expected.startswith(("'", '"'))
    named = error and (error[1] if not task.is_script or error[1] in _SCRIPT_ERRORS else "Error")
    result = f"raises {named}" if named else show(expected) if is_bare_text else expected
    cases = parse_lines(f"{call} -> {result}", entry)
    if len(cases) != 1:
        raise Problem(f"input must be one call of {entry}")
    language.verify(Task(task.files, task.settings, cases, ()))
    return cases[0]


def questions_of(plan: Plan, task: Task, feature: str = "") -> list[Question]:
    """Whatever in the plan is usable. An expectation that is not data leaves its question without an option."""
    found: dict[str, Question] = {}
    for each in plan.cases:
        for planned in (each, each.model_copy(update={"expected": "None"})):
            try:
                case = case_of(planned, task)
            except Problem:
                continue
            options = (Option(case.expectation(), "the model"),) * (planned is each)
            why, name = (one_line(text).strip() for text in (each.reason, each.name))
            # A small model may copy the labels of the prompt's example, which say nothing of this function.
            is_copied = f'"reason": "{why}"' in template(task.files, "draft")
            labels: tuple[str, str, Kind] = ("", "", "normal") if is_copied else (why, name, each.kind)
            call = case.call(task.settings.name)
            found.setdefault(call, Question(call, options, *labels, feature=feature))
            break
    return list(found.values())
