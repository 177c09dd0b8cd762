"""Pane 2: the cases, each with its verdict on the kept code and its history by round."""

from collections.abc import Callable, Mapping

from rich.cells import cell_len

from xpshifu.files.problem import count
from xpshifu.runners.verdict import Verdict
from xpshifu.state.records import newest_first
from xpshifu.state.wording import SIGNS
from xpshifu.steps.questions import Questions, open_questions
from xpshifu.task.case import Case
from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.rows import Lazy, Row, cut, fit, wrapped
from xpshifu.tui.view import View

_MEASURED = 60  # cases that set the columns' widths


def mark(verdict: Verdict | None) -> tuple[str, str]:
    return ("·", "muted") if verdict is None else (SIGNS[verdict.status], "good" if verdict.passed else "bad")


class CasesPane(TaskPane):
    offers = ("add", "edit", "clone", "delete")

    def __init__(self, id: str, number: int) -> None:
        super().__init__(id, number)
        self.on_choose: Callable[[], None] = lambda: None
        # Until the Shifu moves it, the cursor follows the failure that matters most.
        self.chosen = False
        self._cases: tuple[Case, ...] = ()
        self._followed: object = None

    @property
    def case(self) -> Case | None:
        return self._cases[self.cursor] if self.cursor is not None and self.cursor < len(self._cases) else None

    def inputs(self, view: View) -> tuple[object, ...]:
        state = view.state
        runs = view.shown.run, state.run, state.live.verdicts, state.live.running
        return view.snapshot, runs, view.history, state.part(Questions)

    def lay_out(self, view: View) -> None:
        task = view.snapshot.task
        faults = [
            fault for fault in task.faults if task.settings.cases and (fault.file or "").startswith(task.settings.cases)
        ]
        self._cases = () if faults else task.cases
        if not self._cases:
            advice = _advice(view) * (not task.faults)
            self.rows, self.cursor = self.fault_rows(faults) or wrapped(advice, self.width, "muted"), None
            self.entitle([self.heading])
            return
        rounds = view.history[-max(min(self.width // 10, 3) if self.width < 50 else self.width // 8, 1) :]
        self.rows = Lazy(
            len(self._cases), self._row_maker(view, [each.run.verdicts if each.run else {} for each in rounds])
        )
        self._follow(view)
        numbers = f"round{'s' * (len(rounds) > 1)} {' '.join(str(each.number) for each in rounds)}" if rounds else ""
        if len(rounds) > 4:
            numbers = f"rounds {rounds[0].number} … {rounds[-1].number}"
        self.entitle([self.heading, (f"  {len(self._cases):,}", "muted")], [(numbers, "muted")] * bool(rounds))

    def move(self, by: int) -> None:
        self.chosen = True
        super().move(by)
        self.on_choose()

    def shows_cursor(self) -> bool:
        return self.has_focus

    def on_focus(self) -> None:
        self.paint()

    def on_blur(self) -> None:
        self.call_later(self.paint)

    def searchable(self, index: int) -> str:
        case = self._cases[index] if self._cases else None
        return f"{case.name} {case.given(500)} {case.expectation(500)} {case.why}" if case else ""

    def copyable(self) -> str:
        entry = self.view.snapshot.task.settings.name if self.view else ""
        return f"{self.case.call(entry)} -> {self.case.expectation()}" if self.case else super().copyable()

    def _follow(self, view: View) -> None:
        run, attempt = view.shown.run, view.shown.round
        if self._followed != len(view.state.rounds):
            self._followed, self.chosen = len(view.state.rounds), False
        index = self.cursor or 0
        if run and not self.chosen:
            broke = attempt.broke if attempt else frozenset()
            passed = run.passed
            failing = [i for i, case in enumerate(self._cases) if case.key not in passed]
            index = next((i for i in failing if self._cases[i].key in broke), failing[0] if failing else index)
        self.select(index)

    def _row_maker(self, view: View, history: list[Mapping[str, Verdict]]) -> Callable[[int], Row]:
        state, cases = view.state, self._cases
        run = state.run if view.viewing is None else view.shown.run
        verdicts = run.verdicts if run else {}
        if view.viewing is None and state.live.running == state.code:
            verdicts = {key: each for batch in newest_first(state.live.verdicts) for key, each in batch.items()}
        room = self.width - 2 - 2 * len(history)
        sample = view.snapshot.task.calls[:_MEASURED] or cases
        names = longest = max(cell_len(case.name[:80]) for case in sample)
        inputs = max(cell_len(case.given(80)) for case in sample)
        results = max(cell_len(_result(case, 80)) for case in sample)
        if len(cases) > _MEASURED:
            inputs, results = inputs + 3, results + 3
        # Names show where the values leave room for them, or where the values are too long to say much.
        values_fit = inputs + results + 3 <= 2 * room
        names = (
            min(names, max(room - inputs - results - 5, room // 3))
            if room >= 44
            else min(names, room - inputs - results - 5)
        )
        names = (
            (names if names >= min(longest, 11) else 0)
            if values_fit or not all(case.name for case in sample)
            else min(room, 30)
        )
        room -= names + 2 * bool(names) + 3
        inputs = min(inputs, max(room - results, room * 3 // 5))

        def row(index: int) -> Row:
            case = cases[index]
            pieces = [mark(verdicts.get(case.key)), ("?" if case.hidden else " ", "muted")]
            if case.command:  # what its verdict rests on matters more than the command
                verdict, width = verdicts.get(case.key), self.width - 2 - 2 * len(history)
                tests = verdict.tests if verdict else None
                basis = "" if not tests else "ignores the code" if tests.blind else "exit status only"
                if tests and tests.counted and not tests.blind:
                    basis = verdict.actual.partition(" (")[0] if verdict else ""
                basis = cut(f" {basis}", width * 2 // 3)
                pieces += [(fit(case.given(200), width - cell_len(basis)), "plain"), (basis, "muted")]
            elif room < 10:
                pieces.append((fit(case.name or case.given(80), self.width - 2 - 2 * len(history)), "plain"))
            else:
                pieces += [(fit(case.name, names) + "  ", "muted")] * bool(names)
                pieces += [(fit(case.given(200), inputs), "plain"), (" → ", "muted")]
                pieces.append((fit(_result(case, 200), room - inputs), "builtin" if case.raises else "plain"))
            return [*pieces, *((" " + sign, tone) for sign, tone in (mark(each.get(case.key)) for each in history))]

        return row


def _advice(view: View) -> str:
    if waiting := len(open_questions(view.state)):
        return f"No cases yet. Press w to review {count(waiting, 'draft')}."
    call = f"{view.snapshot.task.settings.name}(…) -> result"
    return f"No cases yet. Press d to have some drafted, or a to type one as\n{call}"


def _result(case: Case, limit: int) -> str:
    return str(case.raises) if case.raises else case.expectation(limit)
