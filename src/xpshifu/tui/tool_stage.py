"""The screen of a toolbox."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from xpshifu.session.next_for_tools import next_for_tools
from xpshifu.state.records import Note
from xpshifu.state.state import State
from xpshifu.steps.tools.verdicts import pick_for, toolbox_of
from xpshifu.tui.panes.bars import Piece, status_of
from xpshifu.tui.panes.chat import ChatPane
from xpshifu.tui.panes.task_pane import TaskPane
from xpshifu.tui.panes.toolbox import DetailPane, RequestsPane, ToolsPane
from xpshifu.tui.rows import cut
from xpshifu.tui.scene import Scene
from xpshifu.tui.view import View

if TYPE_CHECKING:
    from xpshifu.tui.app import Shifu

_KEYS = ("new_chat", "schema", "permissions", "describe", "note", "undo", "model", "tasks", "zoom", "palette", "quit")


class ToolStage(Scene):
    AUTO_FOCUS = "#tools"

    def __init__(self, shifu: "Shifu") -> None:
        super().__init__(shifu, "toolbox")
        self.tools, self.requests = ToolsPane("tools", 1), RequestsPane("requests", 2)
        self.detail, self.chat = DetailPane("detail", 3), ChatPane("chat", 4)
        self.tools.on_choose = self.requests.on_choose = self.changed
        self._told = shifu.workbench.state.log

    def changed(self) -> None:
        """A toolbox has no log pane, so what a log would hold is said."""
        log = self.shifu.workbench.state.log
        told, self._told = self._told, log
        if log and self.shifu.workbench.mode == "tools" and log.below is told and isinstance(log.top, Note):
            self.shifu.say(log.top.text, log.top.tone)
        super().changed()

    @property
    def panes(self) -> tuple[TaskPane, ...]:
        return self.tools, self.requests, self.detail, self.chat

    def columns(self) -> tuple[Iterable[TaskPane], Iterable[TaskPane]]:
        return self.panes[:2], self.panes[2:]

    def draw(self, width: int) -> tuple[list[Piece], list[Piece], list[Piece]]:
        workbench, key = self.shifu.workbench, self.shifu.keymap.key
        if workbench.room is None:
            return [], [], []
        state = workbench.room.state
        view = View(state, None, False, self.shifu.stage.coloured)
        self.tools.permission, self.chat.transcript, self.detail.key = (
            workbench.room.permission,
            workbench.room.transcript,
            key,
        )
        for pane in self.panes[:2]:
            pane.show(view)
        if self.focused in self.panes[:2]:
            self.detail.sample = self.requests.sample if self.focused is self.requests else None
        self.detail.file = self.tools.file
        for pane in self.panes[2:]:
            pane.show(view)
        lead, words = f" next: {key('tools_step')} ", next_for_tools(state).words
        if workbench.busy:
            doing = state.live.purpose or ("waiting for the model" if state.model_doing else "working")
            lead, words = f" {doing}… ", f"{key('stop')} stops"
        following: list[Piece] = [
            (lead, "accent bold", lambda: self.shifu.act("tools_step")),
            (cut(words, width - len(lead) - 1), "plain", None),
        ]
        keys = self.key_line(["tools_step", "chat", "new_tool", "check_calls", *self.pane.offers, *_KEYS], {}, width)
        return status_of(state, width, "" if workbench.confined else "NO SANDBOX", _badge(state)), following, keys


def _badge(state: State) -> tuple[str, str]:
    toolbox = toolbox_of(state)
    picks = [pick_for(state, each) for each in toolbox.samples]
    score = f"{sum(bool(each and each.passed) for each in picks)}/{len(picks)}"
    if toolbox.faults:
        return "! MISTAKE", "warning"
    if any(each and not each.passed for each in picks):
        return f"✗ RED {score}", "bad"
    return (f"✓ GREEN {score}", "good") if picks and all(picks) else ("· NOT CHECKED", "muted")
