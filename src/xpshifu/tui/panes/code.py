"""Pane 3: the kept code, a candidate, or a reply as it arrives. The title says which."""

from collections.abc import Collection, Sequence

from rich.cells import chop_cells

from xpshifu.files.diff import DiffLine, diff
from xpshifu.languages import language_of
from xpshifu.languages.reply import code_so_far
from xpshifu.steps.probe.findings import findings
from xpshifu.task.task import Task
from xpshifu.tui.highlight import highlighted, shown_line
from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.rows import Lazy, Row, plain, sliced
from xpshifu.tui.view import View

_MARKS = {" ": (" ", "muted", ""), "+": ("+", "good", " added"), "-": ("−", "bad", " removed")}
_WHOLE = ((0, 10**6, 0),)


class CodeRows(Lazy):
    """Numbered, marked and coloured lines. One that is too long for the width goes on in the next row."""

    def __init__(
        self,
        lines: Sequence[DiffLine],
        old: str,
        new: str,
        language: str,
        width: int,
        *,
        tinted: bool,
        unrun: Collection[int] = (),
    ) -> None:
        self._texts, self._language, self._tinted = (old, new), language, tinted
        self._unrun = unrun
        self._digits = max(len(str(new.count("\n"))), 2)
        room = max(width - self._digits - 1, 12)
        # For each row: its line, the characters of it that the row has, and its indent.
        self.places = [(line, *place) for line in lines for place in _folds(line.text, room)]
        super().__init__(len(self.places), self._row)

    def _row(self, index: int) -> Row:
        line, start, end, indent = self.places[index]
        sign, tone, tint = _MARKS[line.mark]
        if line.mark != "-" and line.number + 1 in self._unrun:
            sign, tone = "!", "warning bold"
        if line.number < 0:
            return [(" " * self._digits + "⋮", "muted")]
        code = highlighted(self._texts[line.mark != "-"], self._language).row(line.number)
        number = "" if line.mark == "-" or start else str(line.number + 1)
        gutter = [
            (number.rjust(self._digits), "muted"),
            (" " * indent + "↪" if start else sign, "border" if start else tone),
        ]
        pieces = [*gutter, *sliced(code, start, end), ("", "plain")]
        return [(text, style + tint * self._tinted) for text, style in pieces]


def _folds(text: str, room: int) -> Sequence[tuple[int, int, int]]:
    if len(text) <= room and text.isascii() and text[:-1].isprintable():
        return _WHOLE
    text = shown_line(text.removesuffix("\n"))
    indent = min(len(text) - len(text.lstrip()) + 2, room // 3)
    folds: list[tuple[int, int, int]] = []
    start = 0
    while not folds or start < len(text):
        end = start + len((chop_cells(text[start : start + room], room - indent * bool(start)) or [""])[0])
        space = text.rfind(" ", start + (end - start) // 2, end) if end < len(text) else -1
        folds.append((start, end := space + 1 or end, indent))
        start = end
    return folds


class CodePane(TaskPane):
    offers = ("edit", "diff", "keep", "copy")

    def __init__(self, id: str, number: int) -> None:
        super().__init__(id, number)
        self._code = ""
        self._places: Sequence[tuple[DiffLine, int, int, int]] = ()

    def inputs(self, view: View) -> tuple[object, ...]:
        shown = view.shown
        return (
            view.snapshot,
            shown.code,
            shown.against,
            shown.label,
            view.diff,
            view.language,
            _arriving(view),
            _unrun(view),
        )

    def lay_out(self, view: View) -> None:
        task, shown = view.snapshot.task, view.shown
        if arriving := _arriving(view):
            self._set(arriving, arriving, view)
            self._code, self.top = "", len(self.rows)
            self.entitle([self.heading, (f"  round {len(view.state.rounds)}, arriving", "warning")])
            return
        is_new = shown.code != self._code
        self._set(shown.code if shown.against is None else shown.against, shown.code, view)
        marks = [line.mark for line in diff(shown.against, shown.code)] if shown.against is not None else []
        counts = [(f"  +{marks.count('+')}", "good"), (f" −{marks.count('-')}", "bad")] * bool(marks)
        label = [(f"  {shown.label}{', as a diff' * view.diff}", shown.tone)] * bool(task.files)
        legend = [("! no case runs it  ", "warning")] * bool(_unrun(view))
        self.entitle([self.heading, *label, *counts], [*legend, (task.settings.target, "muted")])
        if faults := self.fault_rows([fault for fault in task.faults if fault.file == task.settings.target]):
            rows = self.rows
            self.rows = Lazy(len(faults) + len(rows), lambda i: faults[i] if i < len(faults) else rows[i - len(faults)])
            self._places, self.top = (), 0
        elif is_new and not task.faults:
            self._reveal_entry(task, shown.code)

    def searchable(self, index: int) -> str:
        if not self._places:
            return plain(self.rows[index])
        line, start, _, _ = self._places[index]
        return "" if start else line.text

    def copyable(self) -> str:
        return self._code

    def _reveal_entry(self, task: Task, code: str) -> None:
        """From its first line, unless a long docstring would then hide its body."""
        language, name = language_of(task), task.settings.name
        first, text = language.entry_line(code, name) - 1, language.entry_text(code, name)

        def row_of(line: int) -> int:
            return next((i for i, place in enumerate(self._places) if place[0].number >= line), len(self._places))

        top = start = row_of(first)
        if (lowest := row_of(first + text.count("\n")) - self.size.height) > start:
            prose = text.count("\n") - language.entry_text(language.undocumented(code, name), name).count("\n")
            top = min(row_of(first + prose), lowest)
        self.top = top if top > start or top > self.size.height // 2 else 0

    def _set(self, old: str, new: str, view: View) -> None:
        lines = diff(old, new)
        lines = lines if view.diff else [line for line in lines if line.mark != "-"]
        self.rows = rows = CodeRows(
            lines,
            old,
            new,
            view.language,
            self.width,
            tinted=view.diff,
            unrun=_unrun(view) if new is view.shown.code else (),
        )
        self._code, self._places = new, rows.places


def _unrun(view: View) -> frozenset[int]:
    found = findings(view.state)
    return found.unrun_lines if found and view.shown.code == found.code else frozenset()


def _arriving(view: View) -> str:
    return code_so_far(view.state.live.reply) if view.viewing is None and view.state.open_round else ""
