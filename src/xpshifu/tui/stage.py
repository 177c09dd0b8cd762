"""The screen of a task or a replay."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from xpshifu.session.next_action import next_action
from xpshifu.state.state import State
from xpshifu.steps.team.board import team_of
from xpshifu.steps.team.order import present_job, readable
from xpshifu.tui.panes.bars import Piece, progress_bar, status_line, timeline
from xpshifu.tui.panes.blackboard import BlackboardPane
from xpshifu.tui.panes.cases import CasesPane
from xpshifu.tui.panes.code import CodePane
from xpshifu.tui.panes.log import LogPane
from xpshifu.tui.panes.spec import SpecPane
from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.rows import cut, width_of
from xpshifu.tui.scene import WIDE, Scene
from xpshifu.tui.view import View

if TYPE_CHECKING:
    from xpshifu.tui.app import Shifu

P = TypeVar("P", bound=TaskPane)
# The left and the right column, each from the top: a pane's class, its name and its number.
COLUMNS: tuple[list[tuple[type[TaskPane], str, int]], ...] = (
    [(SpecPane, "spec", 1), (CasesPane, "cases", 2)],
    [(CodePane, "code", 3), (BlackboardPane, "blackboard", 5), (LogPane, "log", 4)],
)


class Stage(Scene):
    AUTO_FOCUS = "#cases"

    def __init__(self, shifu: "Shifu") -> None:
        super().__init__(shifu, "_default")
        self._left, self._right = ([kind(name, number) for kind, name, number in each] for each in COLUMNS)
        self._all = sorted((*self._left, *self._right), key=lambda pane: pane.number)
        self.spec, self.cases, self.code = self._the(SpecPane), self._the(CasesPane), self._the(CodePane)
        self.log_pane, self.blackboard = self._the(LogPane), self._the(BlackboardPane)
        self.cases.on_choose = self.changed
        self.log_pane.selected = lambda: (self.cases.case, self.cases.chosen)
        self.viewing: int | None = None
        self.diff = False
        self.coloured = False  # until the lexer has loaded

    def columns(self) -> tuple[Iterable[TaskPane], Iterable[TaskPane]]:
        return self._left, self._right

    @property
    def panes(self) -> tuple[TaskPane, ...]:
        has_team = team_of(self.shifu.workbench.state) is not None
        return tuple(pane for pane in self._all if has_team or pane is not self.blackboard)

    @property
    def view(self) -> View:
        workbench = self.shifu.workbench
        if self.viewing is not None and self.viewing > len(workbench.state.rounds):
            self.viewing = None
        return View(State() if workbench.mode == "tools" else workbench.state, self.viewing, self.diff, self.coloured)

    def look_at(self, number: int | None) -> None:
        self.viewing, self.cases.chosen = number, False
        self.redraw()

    def draw(self, width: int) -> tuple[list[Piece], list[Piece], list[Piece]]:
        view = self.view
        self._arrange(view)
        for pane in self.panes:
            pane.show(view)
        workbench = self.shifu.workbench
        flag = "REPLAY" if workbench.player else "" if workbench.confined else "NO SANDBOX"
        return status_line(view, width, flag), self._next_line(view, width), self._key_line(view, width)

    def _the(self, kind: type[P]) -> P:
        return next(pane for pane in self._all if isinstance(pane, kind))

    def _arrange(self, view: View) -> None:
        """A team's blackboard takes the log's place, until the log has something that the Shifu has asked for."""
        has_team = self.blackboard in self.panes
        if not has_team and self.focused is self.blackboard:
            self.shifu.act("log")
        asked = self.pane is self.log_pane or view.viewing is not None or self.cases.chosen
        self.set_class(has_team, "team")
        self.set_class(has_team and asked and self.pane is not self.blackboard, "logging")

    def _next_line(self, view: View, width: int) -> list[Piece]:
        workbench, key = self.shifu.workbench, self.shifu.keymap.key
        if player := workbench.player:
            doing = "pauses" if workbench.busy else "plays again" if player.at_end else "plays"
            place = f"round {len(view.state.rounds)} of {len(player.final.rounds)}"
            words = f"{place}   {player.speed:g}x   {key('play')} {doing}"
            return [*progress_bar(player.progress, max(width - 46, 10), player.seek), (words, "plain", None)]
        if workbench.session is None or workbench.room:
            return []
        lead, words = f"next: {key('step')} ", ""
        if view.viewing is not None:
            place = f"round {view.viewing}" if view.viewing else "the start"
            words = "returns to the present" if view.viewing == view.state.head else f"goes back to {place}"
        elif workbench.busy:
            state = view.state
            waits = "waiting for the model" if state.model_doing else "working"
            doing = "running the cases" if state.live.running else state.live.purpose or waits
            lead, words = f"{f'round {len(state.rounds)}' if state.open_round else doing}… ", f"{key('stop')} stops"
        else:
            words = next_action(view.state).words
        rounds = timeline(view, max(width - 62, 14) if width < WIDE else width // 2, self.look_at)
        room = width - width_of([(text, "") for text, _, _ in rounds]) - len(lead) - 1
        return [*rounds, (lead, "accent bold", lambda: self.shifu.act("step")), (cut(words, room), "plain", None)]

    def _key_line(self, view: View, width: int) -> list[Piece]:
        workbench = self.shifu.workbench
        if workbench.player:
            names = ["play", "forward", "backward", "seek", "faster", "slower", "revive", "leave", "report", "tree"]
        elif workbench.session is None:
            names = ["tasks", "quit"]
        elif view.viewing is not None:
            names = ["earlier", "later", "back", "restore", "diff", "tree", "stop"]
        else:
            offers = [name for name in self.pane.offers if name != "keep"]
            keep = ["keep"] * bool(view.shown.round and not workbench.busy)
            names = [
                "step",
                "go",
                *["amend"] * bool(readable(present_job(view.state)) and not workbench.busy),
                *keep,
                *offers[:1],
                "draft",
                *offers[1:2],
                "hint",
                "undo",
                "earlier",
                *offers[2:],
                "tree",
                "prompt",
                "model",
                "team",
            ]
            names += ["run", "diff", "sessions", "search", "zoom", "palette", "quit"]
        labels = {"earlier": "rounds"} if view.viewing is None else {"stop": "present"}
        labels["play"] = "pause" if workbench.busy else "play"
        return self.key_line(names, labels, width)
