"""Pane 4: what has happened, and below it the case that matters now. For a past round, that round in full."""

from collections.abc import Callable
from functools import lru_cache
from itertools import islice

from xpshifu.files.problem import count
from xpshifu.state.records import Note, Round, newest_first
from xpshifu.task.case import Case
from xpshifu.tui.panes.details import case_detail, reasoning_of, round_detail, round_summary
from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.rows import Row, wrapped
from xpshifu.tui.view import View

_ENTRIES = 200  # older rounds are in the tree
_SIGNS = {"plain": "· ", "good": "✓ ", "bad": "✗ ", "warning": "! "}


class LogPane(TaskPane):
    offers = ("hint", "prompt", "tree", "zoom")

    def __init__(self, id: str, number: int) -> None:
        super().__init__(id, number)
        # The case under the cursor, and whether the Shifu put the cursor there.
        self.selected: Callable[[], tuple[Case | None, bool]] = lambda: (None, False)

    def inputs(self, view: View) -> tuple[object, ...]:
        state = view.state
        if view.viewing is not None:
            return view.viewing, view.round
        case, chosen = self.selected()
        latest = state.rounds[-1:], state.head
        return state.log, latest, view.shown.run, id(case), chosen, self._activity(view), self.size.height

    def lay_out(self, view: View) -> None:
        if view.viewing is not None:
            start = wrapped("The code as it was before the first round.", self.width, "muted")
            self.rows = round_detail(view.round, self.width, view.language, with_diff=False) if view.round else start
            self.top = 0
            self.entitle([self.heading, (f"  round {view.viewing}" if view.viewing else "  the start", "warning")])
            return
        state = view.state
        entries = [
            each if isinstance(each, Note) else state.round(each) for each in islice(newest_first(state.log), _ENTRIES)
        ]
        blocks = [_entry_rows(each, self.width) for each in reversed(entries)]
        rows = [row for block in blocks for row in block]
        # The latest entry stays in sight, unless the Shifu has asked for a case.
        anchor = len(rows) if self.selected()[1] or not blocks else len(rows) - len(blocks[-1])
        case = [] if state.open_round else self._case(view)
        self.rows = [*rows, *self._activity(view), *[[]] * bool(case and rows and self.size.height > 11), *case]
        self.top = anchor if len(self.rows) - anchor > self.size.height else len(self.rows)
        self.entitle([self.heading])

    def _activity(self, view: View) -> list[Row]:
        state, rows = view.state, list[Row]()
        if state.open_round and not state.live.running:
            thought = reasoning_of(state.live.reasoning, state.live.reply)
            doing = "writing" if state.live.reply else "reading the prompt"
            rows.append(
                [(f"  ▸ reasoning: {count(len(thought.split()), 'word')}" if thought else f"  {doing}…", "muted")]
            )
        if state.live.purpose:
            rows += wrapped(
                f"{state.live.purpose}: {len(state.live.reply + state.live.reasoning):,} characters",
                self.width,
                "muted",
                "◌ ",
            )
        if state.model_doing:
            doing, done = state.model_doing
            rows += wrapped(f"{state.model}: {doing}", self.width, "muted", "◌ ")
            if done is not None:
                size = max(min(self.width - 8, 40), 1)
                bar = [("━" * round(done * size), "accent"), ("─" * (size - round(done * size)), "border")]
                rows.append([("  ", "plain"), *bar, (f" {done:.0%}", "muted")])
        return rows

    def _case(self, view: View) -> list[Row]:
        (case, chosen), shown = self.selected(), view.shown
        verdict = shown.run.verdicts.get(case.key) if shown.run and case else None
        if case is None or not (chosen or (verdict and not verdict.passed)):
            return []
        remark = "REGRESSED: it passed before" * view.state.regressed(case)
        if shown.round:
            remark = "REGRESSED in the candidate" if case.key in shown.round.broke else "on the candidate" * chosen
        return case_detail(case, verdict, view.state.task.settings.name, self.width, remark)


@lru_cache(maxsize=2 * _ENTRIES)
def _entry_rows(entry: Note | Round, width: int) -> list[Row]:
    if isinstance(entry, Round):
        return round_summary(entry, width)
    return wrapped(entry.text[:2_000], width, "muted" if entry.tone == "plain" else entry.tone, _SIGNS[entry.tone])
