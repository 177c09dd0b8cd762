"""A case or a round in full, as rows. The log pane and the tree both show these."""

from xpshifu.files.diff import around_changes, diff
from xpshifu.files.problem import count
from xpshifu.files.safe import shorten
from xpshifu.languages.reply import split_reasoning
from xpshifu.runners.verdict import Verdict
from xpshifu.state.records import Round
from xpshifu.state.wording import case_rows, round_result, round_title
from xpshifu.task.case import Case
from xpshifu.tui.panes.cases import mark
from xpshifu.tui.panes.code import CodeRows
from xpshifu.tui.rows import Row, cut, wrapped

OUTCOME_SIGNS = {"open": "◌", "kept": "●", "candidate": "○", "failed": "×", "stopped": "⊘"}
_PARTS = {
    "call": "plain",
    "expected": "good",
    "actual": "bad",
    "difference": "warning",
    "same": "plain",
    "detail": "muted",
}
_FAILURES = 5
_LONGEST = 30_000  # characters of a request or a reply
_DIFF_LINES = 300


def round_tone(round_: Round) -> str:
    if round_.run and round_.run.green:
        return "good" if round_.outcome == "kept" else "muted"
    return "bad" if round_.run else "warning"


def case_detail(case: Case, verdict: Verdict | None, entry: str, width: int, remark: str = "") -> list[Row]:
    sign, tone = mark(verdict)
    tags = [case.kind] * (case.kind != "normal") + ["hidden from the model"] * case.hidden
    name = cut(case.title(entry), width - 2)
    rows: list[Row] = [[(f"{sign} ", tone), (name, "plain bold"), (f"  {', '.join(tags)}", "muted")]]
    rows += wrapped(remark, width, "warning", "  ") if remark else []
    for part, text in case_rows(case, verdict, entry, width - 2):
        if (part, text) == ("call", name):
            continue
        style = "plain" if verdict and verdict.passed and part == "actual" else _PARTS[part]
        rows += wrapped(text, width, style, "  ", hang=min(len(text) - len(text.lstrip("−+ ")) + 4, width // 2))
    return rows


def round_summary(round_: Round, width: int) -> list[Row]:
    result, tone = round_result(round_)
    cost = f"  {round_.cost}, {round_.cost.seconds:.1f} s" if round_.cost.tokens else ""
    sign = OUTCOME_SIGNS[round_.outcome]
    title = f"{round_title(round_)}"
    heading = [
        (f"{sign} ", round_tone(round_)),
        (title, "plain bold"),
        (cost * (len(title + cost) + 2 <= width), "muted"),
    ]
    rows = [heading, *(wrapped(result, width, tone, "  ") if round_.outcome != "open" else [])]
    if thought := reasoning_of(round_.reasoning, round_.reply):
        rows.append([(f"  ▸ {count(len(thought.split()), 'word')} of reasoning, folded", "muted")])
    return [*rows, *(row for note in round_.notes for row in wrapped(note, width, "muted", "  "))]


def reasoning_of(reasoning: str, reply: str) -> str:
    return (reasoning + split_reasoning(reply)[0]).strip()


def round_detail(round_: Round, width: int, language: str, *, with_diff: bool) -> list[Row]:
    task, cost = round_.snapshot.task, round_.cost
    tokens = f"{'~' * cost.estimated}{cost.tokens_in:,} tokens in, {cost.tokens_out:,} out"
    dollars = "" if cost.dollars is None else f", ${cost.dollars:.4f}"
    rows = round_summary(round_, width)
    rows += wrapped(f"{round_.model}: {tokens}, {cost.seconds:.1f} s{dollars}", width, "muted", "  ")
    if with_diff and round_.code is not None:
        rows += [*section("Diff"), *diff_rows(round_.snapshot.code, round_.code, language, width)]
    if round_.run:
        broke = round_.broke
        failing = [case for case in task.cases if case.key not in round_.run.passed]
        rows += section(f"Verdicts: {len(task.cases) - len(failing)} of {len(task.cases)} pass")
        for case in sorted(failing, key=lambda case: case.key not in broke)[:_FAILURES]:
            remark = "REGRESSED: it passed before this round" * (case.key in broke)
            rows += case_detail(case, round_.run.verdicts.get(case.key), task.settings.name, width, remark)
    texts = {
        "Request": f"{round_.system}\n\n{round_.prompt}",
        "Reply": split_reasoning(round_.reply)[1],
        "Reasoning": reasoning_of(round_.reasoning, round_.reply),
    }
    for name, text in texts.items():
        rows += [*section(name), *wrapped(shorten(text.strip(), _LONGEST), width, hang=2)] if text.strip() else []
    return rows


def diff_rows(old: str, new: str, language: str, width: int) -> list[Row]:
    lines = around_changes(diff(old, new))[:_DIFF_LINES]
    return list(CodeRows(lines, old, new, language, width, tinted=True)) or [[("the code is the same", "muted")]]


def section(name: str) -> list[Row]:
    return [[], [(name, "accent bold")]]
