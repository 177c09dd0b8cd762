"""What became of one case, decided here from what the worker saw."""

from itertools import islice, zip_longest
from typing import Any, Literal

from msgspec import Struct

from xpshifu.files.safe import encodable, shorten
from xpshifu.files.text import lines
from xpshifu.runners.worker import wire
from xpshifu.task.case import Case
from xpshifu.task.compare import NOTHING, Difference, differences
from xpshifu.task.values import Opaque, Value, show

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


class Verdict(Struct, frozen=True, omit_defaults=True):
    status: Status
    actual: str
    mismatches: tuple[Mismatch, ...] = ()
    traceback: str = ""
    printed: str = ""
    note: str = ""

    @property
    def passed(self) -> bool:
        return self.status == "pass"


class Raised(Struct, frozen=True):
    types: list[str]  # the class first, then its bases
    message: str
    # Set when the error is not the function's own answer: import, call, sandbox, exit or limit.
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


_ORIGINS = {
    "import": "the file failed while it was being imported",
    "call": "the arguments do not fit the function",
    "sandbox": "the sandbox denied this",
    "exit": "the code tried to end the process",
    "limit": "the code went past a limit on memory or depth",
}


def judge(case: Case, outcome: Outcome, timeout: float, *, is_stub: bool = False) -> Verdict:
    def verdict(status: Status, actual: str, note: str = "", mismatches: tuple[Mismatch, ...] = ()) -> Verdict:
        if is_stub and status == "pass":
            status, note = "fail", "a stub's pass does not count"
        traceback = "" if status == "pass" else encodable(outcome.traceback[-4_000:])
        printed = encodable(shorten(outcome.printed, 5_000))
        return Verdict(status, encodable(actual), mismatches, traceback, printed, note)

    if outcome.timed_out:
        return verdict("timeout", f"no result in {timeout:g} s")
    if outcome.died:
        return verdict("error", shorten(outcome.died, 200))
    if raised := outcome.raised:
        name = shorten(raised.types[0] if raised.types else "an error", 80)
        actual = f"raises {name}({show(raised.message, 500)})" if raised.message else f"raises {name}"
        if raised.origin or not case.raises:
            return verdict("error", actual, _ORIGINS.get(raised.origin, ""))
        wanted = case.raises
        named = any(each == wanted.type or each.endswith("." + wanted.type) for each in raised.types)
        return verdict("pass" if named and wanted.contains in raised.message else "fail", actual)
    try:
        value = returned_value(outcome)
    except ValueError:
        return verdict("error", "no readable result")
    if case.raises:
        return verdict("fail", show(value, SHOWN))
    found = list(islice(differences(case.output, value, case.tolerance, unordered=case.unordered), MAX_DIFFERENCES))
    inner = tuple(mismatch for each in found if (mismatch := _mismatch(each)).path)
    return verdict("fail" if found else "pass", show(value, SHOWN), mismatches=inner)


def returned_value(outcome: Outcome) -> Value:
    """Raises `ValueError` if there is none that can be read."""
    try:
        (value,) = (wire.decode(each, Opaque, frozen=True) for each in outcome.returned)
    except (TypeError, LookupError, RecursionError) as error:
        raise ValueError from error
    return value


def _mismatch(difference: Difference) -> Mismatch:
    """Of two texts with several lines, only the first line that differs."""
    path, expected, actual = difference.path, difference.expected, difference.actual
    if isinstance(expected, str) and isinstance(actual, str) and "\n" in expected.rstrip("\n"):
        pairs = enumerate(zip_longest(lines(expected), lines(actual), fillvalue=NOTHING), 1)
        number, (expected, actual) = next(each for each in pairs if each[1][0] != each[1][1])
        path = f"{path} line {number}".lstrip()
    return Mismatch(path, _part(expected), _part(actual))


def _part(value: Value) -> str:
    return "" if value is NOTHING else encodable(show(value, 200))
