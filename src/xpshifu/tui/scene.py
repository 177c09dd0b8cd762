"""What the screen of a task and that of a toolbox share: the bars around the panes, and when to redraw."""

import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Size
from textual.screen import Screen

from xpshifu.state.records import Tone
from xpshifu.tui.actions import ACTIONS
from xpshifu.tui.panes.bars import Bar, Piece
from xpshifu.tui.panes.task_pane import TaskPane

if TYPE_CHECKING:
    from xpshifu.tui.app import Shifu

_FRAME = 1 / 25  # seconds between redraws while events keep coming
_FRAME_OF_A_RUN = 1 / 8  # drawing takes a core from the cases
NARROW, WIDE, _TALL = 70, 170, 40


class Scene(Screen[None], inherit_bindings=False):
    def __init__(self, shifu: "Shifu", id: str) -> None:
        super().__init__(id=id)
        self.shifu = shifu
        self._status, self._next, self._keys = Bar("status"), Bar("next"), Bar("keys")
        self.message: tuple[str, Tone] | None = None
        self._drawn_at = 0.0
        self._due = False
        self._fit(shifu.size)

    @property
    def panes(self) -> tuple[TaskPane, ...]:
        """In the order of their numbers."""
        raise NotImplementedError

    def columns(self) -> tuple[Iterable[TaskPane], Iterable[TaskPane]]:
        raise NotImplementedError

    def draw(self, width: int) -> tuple[list[Piece], list[Piece], list[Piece]]:
        """Bring the panes up to date, and give the status line, the next step and the keys."""
        raise NotImplementedError

    @property
    def pane(self) -> TaskPane:
        return next((pane for pane in self.panes if pane is self.focused), self.panes[1])

    def compose(self) -> ComposeResult:
        left, right = self.columns()
        yield self._status
        yield Container(Container(*left, id="left"), Container(*right, id="right"), id="panes")
        yield self._next
        yield self._keys

    def changed(self) -> None:
        """Redraw at once if the work is over, and otherwise no more often than the eye needs."""
        busy = self.shifu.workbench.busy
        if self.is_attached and not (self._due and busy):
            self._due = True
            frame = _FRAME if self.shifu.workbench.state.live.running is None else _FRAME_OF_A_RUN
            due = max(self._drawn_at, self.shifu.workbench.started_at) + frame
            self.shifu.later(max(due - time.monotonic(), 0) * busy, self._redraw_if_due)

    def redraw(self) -> None:
        self._due, self._drawn_at = False, time.monotonic()
        status, following, keys = self.draw(self.shifu.size.width)
        self._status.set(status)
        self._next.set(following)
        self._keys.set([(f" {self.message[0]}", f"{self.message[1]} bold", None)] if self.message else keys)

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size)
        self.redraw()

    def on_descendant_focus(self) -> None:
        self.changed()

    def key_line(self, names: Iterable[str], labels: Mapping[str, str], width: int) -> list[Piece]:
        """As many of the actions as fit, and help."""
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

    def _fit(self, size: Size) -> None:
        self.set_class(size.width < NARROW, "narrow")
        self.set_class(size.width >= WIDE, "wide")
        self.set_class(size.height >= _TALL and NARROW <= size.width < WIDE, "tall")

    def _redraw_if_due(self) -> None:
        if self._due and self.is_attached:
            self.redraw()
