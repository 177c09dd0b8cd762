"""What became of one case, decided here from what the worker saw."""

import re
from collections.abc import Iterable
from itertools import islice, zip_longest
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from xpshifu.files.problem import Problem
from xpshifu.files.safe import encodable, shorten
from xpshifu.files.text import lines
from xpshifu.runners.worker import wire
from xpshifu.task.case import Case
from xpshifu.task.compare import NOTHING, Difference, differences
from xpshifu.task.values import Forms, Opaque, Value, show

Status = Literal["pass", "fail", "error", "timeout"]
SHOWN = 2_000  # characters of a value
MAX_DIFFERENCES = 8


class Mismatch(Struct, frozen=True, array_like=True):
    path: str
    expected: str
    actual: str

    def __str__(self) -> str:
        if self.actual == "":
            return f"{self.path} lacks {self.expected}"
        if self.expected == "":
            return f"{self.path} has an extra {self.actual}"
        return f"{self.path} should be {self.expected}, is {self.actual}"


class Tests(Struct, frozen=True, omit_defaults=True):
    """Of a check. The tests that passed may be many, so each is there as a mark of eight letters."""

    marks: str = ""
    failed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    counted: bool = False  # else there is only an exit status
    blind: bool = False  # it passes with the target destroyed
    size: int = 0  # the number of tests, if the run reached its end
    silent: bool = False  # a file ended before it reported any test

    @property
    def passing(self) -> set[str]:
        return {self.marks[at : at + 8] for at in range(0, len(self.marks), 8)}


class Verdict(Struct, frozen=True, omit_defaults=True):
    status: Status
    actual: str
    mismatches: tuple[Mismatch, ...] = ()
    traceback: str = ""
    printed: str = ""
    note: str = ""
    # The `note` tells of something that the project lacks, and that no new entry could mend.
    blocked: bool = False
    tests: Tests | None = None

    @property
    def passed(self) -> bool:
        return self.status == "pass"


class Raised(Struct, frozen=True):
    types: list[str]  # the class first, then its bases
    message: str
    # Set when the error is not the function's own answer: import, call, sandbox, exit, limit or uncaught.
    origin: str = ""


class Outcome(Struct, frozen=True):
    """The worker's report on one call. It knows nothing of what was expected."""

    returned: list[Any] = []  # one encoded value, or none
    raised: Raised | None = None
    timed_out: bool = False
    died: str = ""
    traceback: str = ""
    printed: str = ""
    lines: list[int] = []
    earlier: list["Outcome"] = []  # of the steps before


_ORIGINS = {
    "import": "the file failed while it was being imported",
    "call": "the arguments do not fit the function",
    "sandbox": "the sandbox denied this",
    "exit": "the code tried to end the process",
    "uncaught": "nothing caught this, so Node would end",
    "limit": "the code went past a limit on memory or depth",
}


def judge(case: Case, outcome: Outcome, timeout: float, program: str = "", *, is_stub: bool = False) -> Verdict:
    """`program` is the Python or Node that ran it."""
    last = _judge(case, outcome, timeout, program, is_stub=is_stub)
    if len(outcome.earlier) != len(case.before):
        return replace(last, status="error", actual="no readable result") if last.passed else last
    for number, (step, earlier) in enumerate(zip(case.before, outcome.earlier, strict=True)):
        found = _judge(replace(step, javascript=case.javascript), earlier, timeout, program, is_stub=False)
        if not found.passed:
            which = f"step {number}, {step.step('', 80)}," if number else "making the object"
            wanted = f", not {step.expectation(200)}" * (not step.unchecked)
            actual = case.spelled(f"{which} {'gives ' * (not earlier.raised)}{found.actual}{wanted}")
            return replace(found, actual=actual, printed=last.printed)
    return last


def obstacle_in(verdicts: Iterable[Verdict]) -> Problem | None:
    return next((Problem(verdict.note) for verdict in verdicts if verdict.blocked), None)


def _obstacle(raised: Raised, traceback: str, program: str) -> str:
    said, types = shorten(raised.message.partition("\n")[0], 200), set(raised.types)
    place = re.findall(r"(?m)^(\S.*:\d+) in ", traceback)[-1:]
    where = f", in {place[0]}" if place else ""
    if "ERR_XPSHIFU_SETUP" in types:
        return said
    if types & {"ModuleNotFoundError", "MODULE_NOT_FOUND", "ERR_MODULE_NOT_FOUND"}:
        return f"a dependency is missing for {program}: {said}{where}. Install it there, or mend the import"
    if raised.origin == "import" and types & {"SyntaxError", "ImportError"}:
        return f"the target cannot be imported by {program}: {raised.types[0]}: {said}{where}. Mend that first"
    return ""


def _judge(case: Case, outcome: Outcome, timeout: float, program: str, *, is_stub: bool) -> Verdict:
    def verdict(status: Status, actual: str, note: str = "", mismatches: tuple[Mismatch, ...] = ()) -> Verdict:
        if is_stub and status == "pass":
            status, note = "fail", "a stub's pass does not count"
        traceback = "" if status == "pass" else encodable(outcome.traceback[-4_000:])
        printed = encodable(shorten(outcome.printed, 5_000))
        return Verdict(status, case.spelled(encodable(actual)), mismatches, traceback, printed, note)

    if outcome.timed_out:
        return verdict("timeout", f"no result in {timeout:g} s")
    if outcome.died:
        return verdict("error", shorten(outcome.died, 200))
    if raised := outcome.raised:
        name = shorten(raised.types[0] if raised.types else "an error", 80)
        actual = f"raises {name}({show(raised.message, 500)})" if raised.message else f"raises {name}"
        if raised.origin or not case.raises:
            if obstacle := _obstacle(raised, outcome.traceback, program):
                return replace(verdict("error", actual, encodable(obstacle)), blocked=True)
            return verdict("error", actual, _ORIGINS.get(raised.origin, ""))
        wanted = case.raises
        named = any(each == wanted.type or each.endswith("." + wanted.type) for each in raised.types)
        return verdict("pass" if named and wanted.contains in raised.message else "fail", actual)
    if case.unchecked:
        return verdict("pass", "")
    try:
        value = returned_value(outcome)
    except ValueError:
        return verdict("error", "no readable result")
    if case.raises:
        return verdict("fail", show(value, SHOWN))
    found = list(islice(differences(case.output, value, case.tolerance, unordered=case.unordered), MAX_DIFFERENCES))
    inner = tuple(mismatch for each in found if (mismatch := _mismatch(each, case)).path)
    return verdict("fail" if found else "pass", show(value, SHOWN), mismatches=inner)


def returned_value(outcome: Outcome) -> Value:
    """Raises `ValueError` if there is none that can be read."""
    try:
        (value,) = (wire.decode(each, {"opaque": Opaque, "forms": Forms}, frozen=True) for each in outcome.returned)
    except (TypeError, LookupError, RecursionError) as error:
        raise ValueError from error
    return value


def _mismatch(difference: Difference, case: Case) -> Mismatch:
    """Of two texts with several lines, only the first line that differs."""
    path, expected, actual = difference.path, difference.expected, difference.actual
    if isinstance(expected, str) and isinstance(actual, str) and "\n" in expected.rstrip("\n"):
        pairs = enumerate(zip_longest(lines(expected), lines(actual), fillvalue=NOTHING), 1)
        number, (expected, actual) = next(each for each in pairs if each[1][0] != each[1][1])
        path = f"{path} line {number}".lstrip()
    return Mismatch(encodable(path), case.spelled(_part(expected)), case.spelled(_part(actual)))


def _part(value: Value) -> str:
    return "" if value is NOTHING else encodable(show(value, 200))
