"""The screen with the panes."""

import time
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Size
from textual.screen import Screen

from xpshifu.session.next_action import next_action
from xpshifu.state.records import Tone
from xpshifu.steps.team.board import team_of
from xpshifu.steps.team.order import present_job, readable
from xpshifu.tui.actions import ACTIONS
from xpshifu.tui.panes.bars import Bar, Piece, progress_bar, status_line, timeline
from xpshifu.tui.panes.blackboard import BlackboardPane
from xpshifu.tui.panes.cases import CasesPane
from xpshifu.tui.panes.code import CodePane
from xpshifu.tui.panes.log import LogPane
from xpshifu.tui.panes.spec import SpecPane
from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.rows import cut, width_of
from xpshifu.tui.view import View

if TYPE_CHECKING:
    from xpshifu.tui.app import Shifu

_FRAME = 1 / 25  # seconds between redraws while events keep coming
_FRAME_OF_A_RUN = 1 / 8  # drawing takes a core from the cases
_NARROW, _WIDE, _TALL = 70, 170, 40


class Stage(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "#cases"

    def __init__(self, shifu: "Shifu") -> None:
        super().__init__(id="_default")
        self.shifu = shifu
        self.spec, self.cases = SpecPane("spec", 1), CasesPane("cases", 2)
        self.code, self.log_pane = CodePane("code", 3), LogPane("log", 4)
        self.blackboard = BlackboardPane("blackboard", 5)
        self.cases.on_choose = self.changed
        self.log_pane.selected = lambda: (self.cases.case, self.cases.chosen)
        self._status, self._next, self._keys = Bar("status"), Bar("next"), Bar("keys")
        self.viewing: int | None = None
        self.diff = False
        self.coloured = False  # until the lexer has loaded
        self.message: tuple[str, Tone] | None = None
        self._drawn_at = 0.0
        self._due = False
        self._fit(shifu.size)

    def compose(self) -> ComposeResult:
        yield self._status
        yield Container(
            Container(self.spec, self.cases, id="left"),
            Container(self.code, self.blackboard, self.log_pane, id="right"),
            id="panes",
        )
        yield self._next
        yield self._keys

    @property
    def panes(self) -> tuple[TaskPane, ...]:
        has_team = team_of(self.shifu.bench.state) is not None
        return (self.spec, self.cases, self.code, self.log_pane, *[self.blackboard] * has_team)

    @property
    def pane(self) -> TaskPane:
        return next((pane for pane in self.panes if pane is self.focused), self.cases)

    @property
    def view(self) -> View:
        bench = self.shifu.bench
        if self.viewing is not None and self.viewing > len(bench.state.rounds):
            self.viewing = None
        return View(bench.state, self.viewing, self.diff, self.coloured)

    def look_at(self, number: int | None) -> None:
        self.viewing, self.cases.chosen = number, False
        self.redraw()

    def changed(self) -> None:
        """Redraw at once if the work is over, and otherwise no more often than the eye needs."""
        busy = self.shifu.bench.busy
        if self.is_attached and not (self._due and busy):
            self._due = True
            frame = _FRAME if self.shifu.bench.state.live.running is None else _FRAME_OF_A_RUN
            due = max(self._drawn_at, self.shifu.bench.started_at) + frame
            self.shifu.later(max(due - time.monotonic(), 0) * busy, self._redraw_if_due)

    def redraw(self) -> None:
        self._due, self._drawn_at = False, time.monotonic()
        view, width = self.view, self.shifu.size.width
        self._arrange(view)
        for pane in self.panes:
            pane.show(view)
        bench = self.shifu.bench
        self._status.set(status_line(view, width, "REPLAY" if bench.player else "" if bench.confined else "NO SANDBOX"))
        self._next.set(self._next_line(view, width))
        self._keys.set(self._key_line(view, width))

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size)
        self.redraw()

    def on_descendant_focus(self) -> None:
        self.changed()

    def _fit(self, size: Size) -> None:
        self.set_class(size.width < _NARROW, "narrow")
        self.set_class(size.width >= _WIDE, "wide")
        self.set_class(size.height >= _TALL and _NARROW <= size.width < _WIDE, "tall")

    def _arrange(self, view: View) -> None:
        """A team's blackboard takes the log's place, until the log has something that the Shifu has asked for."""
        has_team = self.blackboard in self.panes
        if not has_team and self.focused is self.blackboard:
            self.shifu.act("log")
        asked = self.pane is self.log_pane or view.viewing is not None or self.cases.chosen
        self.set_class(has_team, "team")
        self.set_class(has_team and asked and self.pane is not self.blackboard, "logging")

    def _redraw_if_due(self) -> None:
        if self._due and self.is_attached:
            self.redraw()

    def _next_line(self, view: View, width: int) -> list[Piece]:
        bench, key = self.shifu.bench, self.shifu.keymap.key
        if player := bench.player:
            doing = "pauses" if bench.busy else "plays again" if player.at_end else "plays"
            place = f"round {len(view.state.rounds)} of {len(player.final.rounds)}"
            words = f"{place}   {player.speed:g}x   {key('play')} {doing}"
            return [*progress_bar(player.progress, max(width - 46, 10), player.seek), (words, "plain", None)]
        if bench.session is None:
            return []
        lead, words = f"next: {key('step')} ", ""
        if view.viewing is not None:
            place = f"round {view.viewing}" if view.viewing else "the start"
            words = "returns to the present" if view.viewing == view.state.head else f"goes back to {place}"
        elif bench.busy:
            state = view.state
            waits = "waiting for the model" if state.model_doing else "working"
            doing = "running the cases" if state.live.running else state.live.purpose or waits
            lead, words = f"{f'round {len(state.rounds)}' if state.open_round else doing}… ", f"{key('stop')} stops"
        else:
            words = next_action(view.state).words
        rounds = timeline(view, max(width - 62, 14) if width < _WIDE else width // 2, self.look_at)
        room = width - width_of([(text, "") for text, _, _ in rounds]) - len(lead) - 1
        return [*rounds, (lead, "accent bold", lambda: self.shifu.act("step")), (cut(words, room), "plain", None)]

    def _key_line(self, view: View, width: int) -> list[Piece]:
        if self.message:
            return [(f" {self.message[0]}", f"{self.message[1]} bold", None)]
        bench = self.shifu.bench
        if bench.player:
            names = ["play", "forward", "backward", "seek", "faster", "slower", "revive", "leave", "report", "tree"]
        elif bench.session is None:
            names = ["tasks", "quit"]
        elif view.viewing is not None:
            names = ["earlier", "later", "back", "restore", "diff", "tree", "stop"]
        else:
            offers = [name for name in self.pane.offers if name != "keep"]
            keep = ["keep"] * bool(view.shown.round and not bench.busy)
            names = [
                "step",
                "go",
                *["amend"] * bool(readable(present_job(view.state)) and not bench.busy),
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
        labels["play"] = "pause" if bench.busy else "play"
        pieces: list[Piece] = []
        for name in dict.fromkeys(["help", *names]):
            entry = self._key_entry(name, labels.get(name, ACTIONS[name].label))
            if sum(len(text) for text, _, _ in (*pieces, *entry)) <= width:
                pieces += entry
        return [*pieces[2:], *pieces[:2]]

    def _key_entry(self, name: str, label: str) -> list[Piece]:
        def act() -> None:
            self.shifu.act(name)

        keys = " ".join(map(self.shifu.keymap.key, ("earlier", "later") if label == "rounds" else (name,)))
        return [(f" {keys} ", "accent bold", act), (f"{label} ", "muted", act)]
