"""How verdicts and rounds are put into words, the same for the screen, the commands and the reports."""

from collections.abc import Iterator
from itertools import islice

from xpshifu.files.diff import around_changes, diff
from xpshifu.runners.verdict import Verdict
from xpshifu.state.records import Round, Tone
from xpshifu.task.case import Case
from xpshifu.task.values import pretty

SIGNS = {"pass": "✓", "fail": "✗", "error": "!", "timeout": "∞"}
_TACKS = {"complete": "from the spec", "terse": "fresh sample", "repair": "repair", "regression": "regression"}
_MAX_ROWS = 200


def case_rows(case: Case, verdict: Verdict | None, entry: str, width: int) -> Iterator[tuple[str, str]]:
    """What there is to know of a case, each row with its part: call, expected, actual, difference, same or detail."""
    call, expected = case.call(entry, 2_000), case.expectation(2_000)
    long = not case.raises and (len(expected) + 10 > width or "\\n" in expected[:-3])
    mismatches = [("difference", str(each)) for each in (verdict.mismatches if verdict else ())]
    compared = _compared(case, verdict, width) if long and verdict and not verdict.passed else []
    yield from (mismatches + compared) * long  # first, since the rest may be pages long
    if len(call) <= width:
        yield "call", call
    else:
        yield "call", f"{entry}("
        for name, value in [*(("", each) for each in case.args), *case.kwargs.items()]:
            yield from (("call", row) for row in _spread(value, width, "  ", f"{name}=" if name else ""))
        yield "call", ")"
    if not compared:
        rows = _spread(case.output, width, "", "expected  ") if long else [f"expected  {expected}"]
        yield from (("expected", row) for row in rows)
        yield from [("actual", f"got       {verdict.actual}")] if verdict and not (long and verdict.passed) else ()
    if verdict:
        yield from mismatches * (not long)
        yield from (("detail", row) for row in (verdict.note, *verdict.traceback.split("\n")) if row)
        printed = verdict.printed.rstrip("\n").split("\n") if verdict.printed else []
        shown = printed if len(printed) <= 21 else [*printed[:15], "…", *printed[-5:]]
        yield from (("detail", f"{'' if number else 'printed':10}{row}") for number, row in enumerate(shown))
    if case.why:
        yield "detail", f"why       {case.why}"


def _spread(value: object, width: int, indent: str = "", label: str = "") -> list[str]:
    rows = [row[:2_000] for row in islice(pretty(value, width, indent, label), _MAX_ROWS + 1)]
    return [*rows[:_MAX_ROWS], *[f"{indent}…"] * (len(rows) > _MAX_ROWS)]


def _compared(case: Case, verdict: Verdict, width: int) -> list[tuple[str, str]]:
    """Both values spread out as one diff. The log has the actual one only as text, so that is read back."""
    from xpshifu.task.case_lines import parse_value

    try:
        actual = parse_value(verdict.actual)
    except ValueError:
        return []  # an error, or a value that was cut
    texts = ("".join(f"{row}\n" for row in _spread(value, width - 2)) for value in (case.output, actual))
    marks = {"-": ("expected", "− "), "+": ("actual", "+ "), " ": ("same", "  ")}
    rows = [
        (marks[line.mark][0], marks[line.mark][1] + case.spelled(line.text[:-1]))
        for line in around_changes(diff(*texts), 4)
    ]
    return rows and [("detail", "− expected  + got"), *rows]


def round_title(round_: Round) -> str:
    return f"round {round_.number} ({_TACKS.get(round_.tack, round_.tack)})"


def round_result(round_: Round) -> tuple[str, Tone]:
    score = f"{len(round_.run.passed)}/{len(round_.run.verdicts)}" if round_.run else ""
    copy = f"; a near-copy of round {round_.repeats}" if round_.repeats else ""
    match round_.outcome:
        case "kept" if round_.run and round_.run.green:
            return f"kept, green {score}: {round_.reason}", "good"
        case "kept" if not round_.run:
            return f"kept, unverified: {round_.reason}", "warning"
        case "kept":
            return f"kept, red {score}: {round_.reason}", "plain"
        case "candidate":
            return f"not kept{score and ', ' + score}: {round_.reason}{copy}", "plain"
        case "failed":
            return f"no attempt: {round_.reason}", "warning"
        case "stopped":
            return round_.reason, "warning"
    return "under way", "plain"
