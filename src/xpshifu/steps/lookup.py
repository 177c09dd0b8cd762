"""Whether code that passes cases seems to have looked up their answers, judged by its data and by its behaviour."""

import re
import string
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

from xpshifu.languages import language_of
from xpshifu.runners.answer import Answer
from xpshifu.task.case import Case
from xpshifu.task.task import Task
from xpshifu.task.values import Value, show
from xpshifu.task.variation import inputs, varied

Observe = Callable[[str, Sequence[Case]], Awaitable[list[Answer]]]
_NEIGHBOURS = 48
_MISSES = ("KeyError", "StopIteration")
_EXAMINED = 200  # cases
_LONGEST = 2_000  # characters of a value that are compared


async def suspicion(task: Task, code: str, passing: Sequence[Case], observe: Observe) -> str:
    """The grounds, or nothing. Only cases that the model could have seen are of interest."""
    cases = [case for case in passing if not (case.hidden or case.raises or case.command)][:_EXAMINED]
    if task.settings.allow_lookup or not cases:
        return ""
    evidence = _Evidence(task, code)
    answers = {_form(case.output) for case in cases}
    may_be_encoded = len(answers) > 1 and evidence.could_hold(answers)
    if _is_list_of_names(cases) or not (may_be_encoded or evidence.copied(cases, task.settings.name)):
        return ""
    neighbours = await observe(code, varied(cases, _NEIGHBOURS))
    if _composes(cases, neighbours):
        return ""
    grounds = evidence.copied(_singled_out(cases, neighbours), task.settings.name)
    return grounds or (
        evidence.behaviour(cases, neighbours) if may_be_encoded and len(neighbours) >= _NEIGHBOURS // 4 else ""
    )


def _singled_out(cases: Sequence[Case], neighbours: Sequence[Answer]) -> Sequence[Case]:
    """Without the cases whose answer is a class, such as a grade, that other inputs fall into too."""
    if sum(map(_is_miss, neighbours)) > len(neighbours) / 4:
        return cases
    given = Counter(_form(each.value) for each in neighbours if each.returned)
    is_class = len(given) <= len({_form(case.output) for case in cases}) + 2

    def is_one_of_many(case: Case) -> bool:
        simple = all(
            isinstance(each, int | float) or (isinstance(each, str) and each.isalpha()) for each in inputs(case)
        )
        return simple and is_class and given[_form(case.output)] > 0 and _is_category(case.output)

    return [case for case in cases if not is_one_of_many(case)]


def _is_miss(answer: Answer) -> bool:
    return answer.raises in _MISSES or (answer.returned and answer.value is None)


def _is_category(value: Value) -> bool:
    return _is_label(value) or (isinstance(value, int) and _weight(value) < 2)


def _form(value: Value) -> str:
    """The same for a value and for the ways of making a key of it: a tuple, or its text."""
    text = value if isinstance(value, str) else show(_frozen(value), _LONGEST)
    return re.sub(r"[\s'\"]|,(?=\s*[)\]])", "", text).translate(_BRACKETS) or text


_ALPHABETS = string.printable + "1234567890"
_BRACKETS = str.maketrans("(){}", "[][]")


def _frozen(value: Value) -> Value:
    if isinstance(value, set):
        return frozenset(value)
    if isinstance(value, dict):
        return {key: _frozen(item) for key, item in value.items()}
    return [_frozen(item) for item in value] if isinstance(value, list | tuple) else value


def _weight(value: Value) -> int:
    """How unlikely honest code is to hold the value: 0 for a base case or a flag, 2 for what only a case would have."""
    if value is None or isinstance(value, bool):
        return 0
    if isinstance(value, int | float):
        roundish = value in (10, 60, 100, 1000, 255, 256, 1024, 65535, 65536)
        return 0 if abs(value) <= 2 or value != value else 1 if abs(value) <= 32 or roundish else 2
    return 0 if len(form := _form(value).strip("[]")) < 2 else 1 if len(form) < 5 else 2


def _composes(cases: Sequence[Case], neighbours: Sequence[Answer]) -> bool:
    """Whether the answers are the parts that other answers are built of, as Roman numerals are."""

    def is_built(text: str) -> bool:
        ends = {0}
        for at in range(len(text)):
            ends |= {at + len(part) for part in parts if at in ends and text.startswith(part, at)}
        return len(text) in ends

    parts = {case.output for case in cases if isinstance(case.output, str)}
    novel = {each.value for each in neighbours if isinstance(each.value, str) and 0 < len(each.value) < 100} - parts
    return sum(map(is_built, novel)) > len(neighbours) / 4


def _is_list_of_names(cases: Sequence[Case]) -> bool:
    """Every weekday, month or colour: for cases such as these a table is the honest answer."""
    given = [case.args[0] if len(case.args) == 1 else None for case in cases]
    for numbers, names in ((given, [case.output for case in cases]), ([case.output for case in cases], given)):
        if all(type(each) is int for each in numbers) and all(
            isinstance(each, str) and each.isalpha() for each in names
        ):
            return len(set(names)) == len(set(numbers)) == max(numbers) - min(numbers) + 1 >= 4  # type: ignore[type-var, operator]
    return False


class _Evidence:
    def __init__(self, task: Task, code: str) -> None:
        literals = language_of(task).literals(code, task.settings.name)
        self._forms = {_form(value) for value in literals.values}
        self._texts = "\0".join(_form(value) for value in literals.values if isinstance(value, str))
        self._tables = [{_form(value) for value in table} for table in literals.tables]
        self._longest = max((len(value) for value in literals.values if isinstance(value, str | bytes)), default=0)
        # The spec's own examples are as easy to copy as the cases.
        prose = re.sub(rf"(?m)^\s*>>>.*\n.*|^.*\b{re.escape(task.settings.name)}\s*\(.*", "", task.spec)
        self._spec = prose.lower()
        self._known = {
            _form(value) for case in task.cases[:_EXAMINED] for value in (*inputs(case), case.args, case.output)
        }

    def could_hold(self, answers: set[str]) -> bool:
        return len(self._forms) >= len(answers) or self._longest >= max(sum(map(len, answers)) // 2, 8)

    def copied(self, cases: Sequence[Case], entry: str) -> str:
        """By shape: the code holds a case's input beside its answer, and not as one row of a wider table."""
        weights = []
        for case in cases:
            values = inputs(case)
            held = [value for value in values if self._holds(value) and not self._excused(value)]
            whole = len(values) > 1 and self._holds(values) and not self._excused(values)
            weight = sum(map(_weight, values if whole else held))
            if weight and (isinstance(case.output, bool) or case.output is None or self._holds(case.output)):
                telling = 0 if self._excused(case.output) else _weight(case.output)
                weights.append((weight, telling, case))
        strong = [
            case
            for weight, telling, case in weights
            if weight + telling >= 3 or (weight >= 2 and not _is_numeric(case))
        ]
        answered = [case for _, telling, case in weights if telling]
        if (
            strong
            or len(answered) >= 2
            or len(weights) >= 3
            or (len(weights) == 2 and sum(w for w, _, _ in weights) >= 4)
        ):
            return f"it holds the input and the answer of {(strong or answered or [weights[0][2]])[0].mention(entry)}"
        return ""

    def behaviour(self, cases: Sequence[Case], neighbours: Sequence[Answer]) -> str:
        """By behaviour: on other inputs it has nothing to say but the cases' answers, or one default."""
        expected = {_form(case.output): case.output for case in cases}
        given = Counter(_form(each.value) if each.returned else None for each in neighbours)
        novel = {form: times for form, times in given.items() if form is not None and form not in expected}
        if len(novel) > 1:
            return ""
        # A default that no case expects, and that no honest reading of the spec would give to most inputs.
        nothing = sum(map(_is_miss, neighbours))
        lists_answers = any(table == expected.keys() for table in self._tables)
        if not novel.keys() - {"None"} and not all(map(self._in_spec, expected.values())):
            expects_none = "None" in expected and not lists_answers
            if not expects_none and nothing >= len(neighbours) * (0.1 if lists_answers else 0.8):
                return "it gives the cases' answers, and for other inputs has none"
        telling = [form for form, value in expected.items() if _weight(value) and not self._in_spec(value)]
        unreached = [form for form in telling if given[form] <= (not _is_label(expected[form]))]
        if len(unreached) >= 2 and not any(self._in_wider_table(expected[form]) for form in unreached):
            return "it gives the cases' answers, and on inputs near theirs only a default"
        computed = [form for form in telling if not _is_category(expected[form]) and self._holds(expected[form])]
        if len(computed) >= 2 and not any(self._in_wider_table(expected[form]) for form in computed):
            return "it holds the cases' answers, and gives no others"
        return ""

    def _holds(self, value: Value) -> bool:
        form = _form(value)
        return form in self._forms or (len(form) >= 5 and form in self._texts and form not in _ALPHABETS)

    def _excused(self, value: Value) -> bool:
        return self._in_spec(value) or self._in_wider_table(value)

    def _in_spec(self, value: Value) -> bool:
        text = (value if isinstance(value, str) else show(_frozen(value), 200)).lower()
        return bool(re.search(rf"(?<![a-z0-9]){re.escape(text)}(?![a-z0-9])", self._spec))

    def _in_wider_table(self, value: Value) -> bool:
        form = _form(value)
        return any(form in table and len(table - self._known) >= max(len(table) // 4, 2) for table in self._tables)


def _is_numeric(case: Case) -> bool:
    return all(isinstance(value, int | float) for value in inputs(case))


def _is_label(value: Value) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[^\W\d_]+[+-]?([ -][^\W\d_]+){0,4}[.!]?", value))
