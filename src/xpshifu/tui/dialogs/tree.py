"""Every round as a tree, beside the one under the cursor in full, or its difference from a marked one."""

from collections.abc import Iterable
from typing import NamedTuple

from textual.containers import Horizontal
from textual.widget import Widget

from xpshifu.session.changes import files_after
from xpshifu.state.records import Run
from xpshifu.state.state import State
from xpshifu.tui.dialogs.dialog import Dialog, Sheet, moved
from xpshifu.tui.panes.cases import mark
from xpshifu.tui.panes.details import OUTCOME_SIGNS, diff_rows, round_detail, round_tone, section
from xpshifu.tui.rows import Lazy, Row, cut, width_of, wrapped

_DEEPEST = 6
_CHANGES = 100


class Destination(NamedTuple):
    number: int
    everything: bool


def tree_order(state: State) -> list[tuple[int, str]]:
    """Each round with the lines to its left. The latest child goes straight on, and earlier ones branch off."""
    children: dict[int, list[int]] = {}
    for each in state.rounds:
        children.setdefault(each.parent, []).append(each.number)
    order, stack = [], [(0, 0, False)]
    while stack:
        number, depth, branches_off = stack.pop()
        lines = "│ " * (min(depth, _DEEPEST) - branches_off) + "├─" * branches_off
        order.append((number, lines))
        *earlier, latest = children.get(number) or [0]
        stack += [(latest, depth, False)] * bool(latest) + [(each, depth + 1, True) for each in reversed(earlier)]
    return order


class Tree(Dialog[Destination]):
    DEFAULT_CSS = """
    Tree > Vertical { padding: 0; }
    Tree #rounds { width: 35%; min-width: 26; max-width: 56; }
    Tree #round { width: 1fr; }
    """

    def __init__(self, state: State, at: int, language: str, *, live: bool) -> None:
        going = "enter go back · B restore all" if live else "enter go there"
        super().__init__("Rounds", f"tab pane · v compare with · {going} · esc leave")
        self._state, self._language = state, language
        self._order = tree_order(state)
        self._marked: int | None = None
        self._list, self._detail = Sheet(self._lay_out_list), Sheet(self._lay_out_detail)
        self._list.id, self._detail.id = "rounds", "round"
        self._list.rows = Lazy(len(self._order), self._row)
        self._list.cursor = next(index for index, (number, _) in enumerate(self._order) if number == at)
        self.add_class("whole")

    @property
    def _number(self) -> int:
        return self._order[self._list.cursor or 0][0]

    def parts(self) -> Iterable[Widget]:
        yield Horizontal(self._list, self._detail)

    def on_mount(self) -> None:
        self.set_focus(self._list)

    def on_click(self) -> None:
        self._detail.redraw()

    def pressed(self, key: str) -> bool:
        if key in ("enter", "B"):
            self.answer(Destination(self._number, key == "B"))
        elif key in ("q", "t"):
            self.leave()
        elif key in ("tab", "shift+tab"):
            self.set_focus(self._detail if self.focused is self._list else self._list)
        elif self.focused is self._detail and key != "v":
            return moved(self._detail, key)
        elif key == "v" or moved(self._list, key):
            if key == "v":
                self._marked = None if self._marked == self._number else self._number
            self._detail.top = 0
            self._list.paint()
            self._detail.redraw()
        else:
            return False
        return True

    def _lay_out_list(self, sheet: Sheet) -> None:
        sheet.select(sheet.cursor or 0)
        sheet.entitle([("● kept  ○ not kept", "muted")])

    def _row(self, index: int) -> Row:
        number, lines = self._order[index]
        tags = [
            (" ◂ now" * (number == self._state.head), "accent"),
            (" ◆" * (number == self._marked), "warning"),
        ]
        if not number:
            return [("◇ start", "plain"), *tags]
        each = self._state.round(number)
        score = f"{len(each.run.passed)}/{len(each.run.verdicts)}" if each.run else each.outcome
        sign = (f"{OUTCOME_SIGNS[each.outcome]} ", round_tone(each))
        label = (f"{number:<{len(str(len(self._order)))}} ", "plain bold")
        row = [(lines, "border"), sign, label, (score, "plain"), *tags]
        room = self._list.width - width_of(row) - 2
        return [*row, (f"  {cut(each.reason, room)}" * (room >= 12), "muted")]

    def _lay_out_detail(self, sheet: Sheet) -> None:
        number, marked = self._number, self._marked
        if marked is not None and marked != number:
            sheet.entitle([(f"From {_name(marked)} to {_name(number)}", "plain")])
            sheet.rows = self._comparison(marked, number, sheet.width)
            return
        sheet.entitle([(_name(number).capitalize(), "plain")])
        if number:
            sheet.rows = round_detail(self._state.round(number), sheet.width, self._language, with_diff=True)
        else:
            sheet.rows = wrapped("The code as it was before the first round.", sheet.width, "muted")

    def _comparison(self, first: int, second: int, width: int) -> list[Row]:
        (old, before), (new, after) = self._attempt(first), self._attempt(second)
        rows = [*diff_rows(old, new, self._language, width), *section("Verdicts that differ")]
        tasks = [files_after(self._state, number).task for number in (first, second)]
        differing: list[Row] = []
        for key, case in {case.key: case for task in tasks for case in task.cases}.items():
            was, now = (mark(run.verdicts.get(key) if run else None) for run in (before, after))
            if was != now and len(differing) < _CHANGES:
                differing.append(
                    [was, (" → ", "muted"), now, (" " + cut(case.title(tasks[1].settings.name), width - 7), "plain")]
                )
        costs = [
            f"{_name(n)}: {self._state.round(n).cost}, {self._state.round(n).cost.seconds:.1f} s"
            for n in (first, second)
            if n
        ]
        return [*rows, *(differing or [[("none", "muted")]]), *section("Cost"), *wrapped("\n".join(costs), width)]

    def _attempt(self, number: int) -> tuple[str, Run | None]:
        each = self._state.round(number or 1)
        return (each.code, each.run) if number and each.code is not None else (each.snapshot.code, each.baseline)


def _name(number: int) -> str:
    return f"round {number}" if number else "the start"
