"""Pane 3: the kept code, a candidate, or a reply as it arrives. The title says which."""

from collections.abc import Sequence

from xpshifu.files.diff import DiffLine, diff
from xpshifu.languages import language_of
from xpshifu.languages.reply import code_so_far
from xpshifu.tui.highlight import highlighted
from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.rows import Lazy, Row, plain
from xpshifu.tui.view import View

_MARKS = {" ": (" ", "muted", ""), "+": ("+", "good", " added"), "-": ("−", "bad", " removed")}


def code_rows(lines: Sequence[DiffLine], old: str, new: str, language: str, *, tinted: bool) -> Lazy:
    digits = max(len(str(new.count("\n"))), 2)

    def row(index: int) -> Row:
        line = lines[index]
        sign, tone, tint = _MARKS[line.mark]
        if line.number < 0:
            return [(" " * digits + "⋮", "muted")]
        code = highlighted(old if line.mark == "-" else new, language).row(line.number)
        number = "" if line.mark == "-" else str(line.number + 1)
        pieces = [(number.rjust(digits), "muted"), (sign, tone), *code, ("", "plain")]
        return [(text, style + tint * tinted) for text, style in pieces]

    return Lazy(len(lines), row)


class CodePane(TaskPane):
    offers = ("edit", "diff", "keep", "copy")

    def __init__(self, id: str, number: int) -> None:
        super().__init__(id, number)
        self._code = ""
        self._lines: Sequence[DiffLine] = ()

    def inputs(self, view: View) -> tuple[object, ...]:
        shown = view.shown
        return view.snapshot, shown.code, shown.against, shown.label, view.diff, view.language, _arriving(view)

    def lay_out(self, view: View) -> None:
        task, shown = view.snapshot.task, view.shown
        if arriving := _arriving(view):
            self._set(arriving, arriving, view)
            self.top = len(self.rows)
            self.entitle([self.heading, (f"  round {len(view.state.rounds)}, arriving", "warning")])
            return
        is_new = shown.code != self._code
        self._set(shown.code if shown.against is None else shown.against, shown.code, view)
        marks = [line.mark for line in diff(shown.against, shown.code)] if shown.against is not None else []
        counts = [(f"  +{marks.count('+')}", "good"), (f" −{marks.count('-')}", "bad")] * bool(marks)
        label = [(f"  {shown.label}{', as a diff' * view.diff}", shown.tone)] * bool(task.files)
        self.entitle([self.heading, *label, *counts], [(task.settings.target, "muted")])
        if faults := self.fault_rows([fault for fault in task.faults if fault.file == task.settings.target]):
            rows = self.rows
            self.rows = Lazy(len(faults) + len(rows), lambda i: faults[i] if i < len(faults) else rows[i - len(faults)])
            self._lines, self.top = (), 0
        elif is_new and not task.faults:
            entry = language_of(task).entry_line(shown.code, task.settings.name) - 1
            at = next((i for i, line in enumerate(self._lines) if line.number >= entry), 0)
            self.top = at if at > self.size.height // 2 else 0

    def searchable(self, index: int) -> str:
        return self._lines[index].text if self._lines else plain(self.rows[index])

    def copyable(self) -> str:
        return self._code

    def _set(self, old: str, new: str, view: View) -> None:
        lines = diff(old, new)
        self._code, self._lines = (
            new,
            lines if view.diff or old is new else [line for line in lines if line.mark != "-"],
        )
        self.rows = code_rows(self._lines, old, new, view.language, tinted=view.diff)


def _arriving(view: View) -> str:
    return code_so_far(view.state.live.reply) if view.viewing is None and view.state.open_round else ""
