"""How verdicts and rounds are put into words, the same for the screen, the commands and the reports."""

from collections.abc import Iterator

from xpshifu.runners.verdict import Verdict
from xpshifu.state.records import Round, Tone
from xpshifu.task.case import Case
from xpshifu.task.values import pretty

SIGNS = {"pass": "✓", "fail": "✗", "error": "!", "timeout": "∞"}
_TACKS = {"complete": "from the spec", "terse": "fresh sample", "repair": "repair", "regression": "regression"}
_MAX_ROWS = 200


def case_rows(case: Case, verdict: Verdict | None, entry: str, width: int) -> Iterator[tuple[str, str]]:
    """What there is to know of a case, each row with its part: call, expected, actual, difference or detail."""
    call = case.call(entry, 2_000)
    expected = case.expectation(2_000)
    actual = verdict.actual if verdict else ""
    short = len(call) <= width and len(expected) + 10 <= width
    for mismatch in verdict.mismatches if verdict and not short else ():
        yield "difference", str(mismatch)
    if len(call) <= width:
        yield "call", call
    else:
        yield "call", f"{entry}("
        for name, value in [*(("", each) for each in case.args), *case.kwargs.items()]:
            yield from (("call", row) for row in _spread(value, width, "  ", f"{name}=" if name else ""))
        yield "call", ")"
    if case.raises or len(expected) + 10 <= width:
        yield "expected", f"expected  {expected}"
    else:
        yield from (("expected", row) for row in _spread(case.output, width, "", "expected  "))
    if verdict:
        yield from (("actual", row) for row in _reflowed(actual, width))
        yield from (("difference", str(each)) for each in (verdict.mismatches if short else ()))
        yield from (("detail", row) for row in (verdict.note, *verdict.traceback.split("\n")) if row)
        printed = verdict.printed.rstrip("\n").split("\n") if verdict.printed else []
        shown = printed if len(printed) <= 21 else [*printed[:15], "…", *printed[-5:]]
        yield from (("detail", f"{'' if number else 'printed':10}{row}") for number, row in enumerate(shown))
    if case.why:
        yield "detail", f"why       {case.why}"


def _spread(value: object, width: int, indent: str, label: str) -> Iterator[str]:
    for number, row in enumerate(pretty(value, width, indent, label)):
        yield row[:2_000] if number < _MAX_ROWS else f"{indent}…"
        if number == _MAX_ROWS:
            return


def _reflowed(actual: str, width: int) -> Iterator[str]:
    """The log has the actual value only as text, so a long one is read back to be spread like the expected."""
    from xpshifu.task.case_lines import parse_value

    if len(actual) + 10 > width:
        try:
            yield from _spread(parse_value(actual), width, "", "got       ")
            return
        except ValueError:
            pass  # an error, or a value that was cut
    yield f"got       {actual}"


def round_title(round_: Round) -> str:
    return f"round {round_.number} ({_TACKS.get(round_.tack, round_.tack)})"


def round_result(round_: Round) -> tuple[str, Tone]:
    score = f"{len(round_.run.passed)}/{len(round_.run.verdicts)}" if round_.run else ""
    copy = f"; a near-copy of round {round_.repeats}" if round_.repeats else ""
    match round_.outcome:
        case "kept" if round_.run and round_.run.green:
            return f"kept, green {score}: {round_.reason}", "good"
        case "kept":
            return f"kept, red {score}: {round_.reason}", "plain"
        case "candidate":
            return f"not kept{score and ', ' + score}: {round_.reason}{copy}", "plain"
        case "failed":
            return f"no attempt: {round_.reason}", "warning"
        case "stopped":
            return round_.reason, "warning"
    return "under way", "plain"
