"""The status line above the panes, and the timeline, the next step and the keys below them."""

from collections.abc import Callable, Sequence

from textual import events

from xpshifu.state.records import Round
from xpshifu.state.state import State
from xpshifu.steps.probe.findings import findings
from xpshifu.tui.panes.canvas import Canvas, spread
from xpshifu.tui.panes.details import OUTCOME_SIGNS, round_tone
from xpshifu.tui.rows import Row, cut, width_of
from xpshifu.tui.view import View

_STATUSES = {
    "green": ("✓ GREEN", "good"),
    "red": ("✗ RED", "bad"),
    "suspect": ("! SUSPECT", "warning"),
    "unverified": ("? UNVERIFIED", "warning"),
    "unrun": ("· NOT RUN", "muted"),
    "broken": ("! MISTAKE", "warning"),
}
# A piece of a bar: its text, its style, and what a click on it does.
Piece = tuple[str, str, Callable[[], object] | None]


class Bar(Canvas):
    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._pieces: Sequence[Piece] = ()

    def set(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self.rows = [[(text, style) for text, style, _ in pieces]]
        self.paint()

    def visible_rows(self) -> list[Row]:
        return list(self.rows)

    def on_click(self, event: events.Click) -> None:
        at = 0
        for text, style, clicked in self._pieces:
            at += width_of([(text, style)])
            if event.x < at:
                if clicked:
                    clicked()
                return


def status_line(view: View, width: int, flag: str) -> list[Piece]:
    state = view.state
    if not state.snapshot.files:
        return _still(_mark(flag))
    word, tone = _STATUSES[state.status]
    if state.run and state.task.cases:
        total = len(state.task.cases)
        passed = len(state.run.passed)
        if total != len(state.run.verdicts):  # some case is there twice
            passed = sum(case.key in state.run.passed for case in state.task.cases)
        word += f" {passed}/{total}"
    return status_of(state, width, flag, (word, tone))


def _mark(flag: str) -> Row:
    return [(" xpshifu ", "accent bold"), *[(f" {flag} ", "warning reverse")] * bool(flag)]


def status_of(state: State, width: int, flag: str, verdict: tuple[str, str]) -> list[Piece]:
    left, (word, tone) = _mark(flag), verdict
    loading = state.model_doing and (" …" if state.model_doing[1] is None else f" {state.model_doing[1]:.0%}")
    badge, spent = [(f" {word} ", f"{tone} bold reverse")], [(f"  {state.spent} ", "muted")]
    number = [(f"  round {state.head}" * bool(state.head and width >= 72), "plain")]
    if found := findings(state):  # it takes the round's place where there is no room for both
        number = [*number * (width >= 100), (f"  mutants {found.caught}/{found.mutants}", "plain")]
    room = width - width_of([*left, *badge, *number, *spent]) - 4
    name = cut(state.name, max(room // 2, room - len(state.model) - 6))
    model = cut(state.model, room - width_of([(name, "")]) - len(loading or "")) + (loading or "")
    return _still(
        spread([*left, (f" {name}", "plain bold")], [*badge, *number, (f"  {model}", "muted"), *spent], width)
    )


def timeline(view: View, room: int, choose: Callable[[int], object]) -> list[Piece]:
    """As many rounds of the branch as fit, around the one in view."""
    here = view.state.head if view.viewing is None else view.viewing
    branch = view.branch
    at = next((index for index, each in enumerate(branch) if each.number == here), 0)
    fitting = max(room // (len(str(len(view.state.rounds))) + 3), 1)
    start = max(min(at - fitting // 2, len(branch) - fitting), 0)

    def stop(each: Round) -> Piece:
        style = round_tone(each) if each.number <= view.state.head or each.number == here else "muted"
        label = f"{each.number}{OUTCOME_SIGNS[each.outcome]}"
        return label, f"{style} bold reverse" if each.number == here else style, lambda: choose(each.number)

    pieces: list[Piece] = [("…" if start else " ", "muted", None)]
    for index, each in enumerate(branch[start : start + fitting]):
        pieces += [("─", "border", None)] * bool(index) + [stop(each)]
    return [*pieces, ("…" * (start + fitting < len(branch)) + "  " * bool(branch), "muted", None)]


def progress_bar(done: float, room: int, seek: Callable[[float], object]) -> list[Piece]:
    def cell(index: int) -> Piece:
        passed = index <= done * (room - 1)
        return "━" if passed else "─", "accent" if passed else "border", lambda: seek(index / max(room - 1, 1))

    return [(" ", "plain", None), *map(cell, range(room)), ("  ", "plain", None)]


def _still(row: Row) -> list[Piece]:
    return [(text, style, None) for text, style in row]
