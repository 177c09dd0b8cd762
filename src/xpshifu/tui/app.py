"""The app. It composes the stage, and turns each key into its action's flow."""

import asyncio
import gc
import os
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from textual import events
from textual.app import App
from textual.screen import Screen

from xpshifu.files.problem import Problem
from xpshifu.files.safe import drawable
from xpshifu.state.records import Tone
from xpshifu.tui.actions import ACTIONS, Keymap
from xpshifu.tui.scene import Scene
from xpshifu.tui.stage import Stage
from xpshifu.tui.themes import Palette
from xpshifu.tui.wardrobe import Wardrobe
from xpshifu.tui.workbench import Work, Workbench

if TYPE_CHECKING:
    from xpshifu.session.replay import Player
    from xpshifu.toolbox.permission import Plea

T = TypeVar("T")
_LEAVING_KEYS = ("enter", "escape", "ctrl+s", "space")


class Shifu(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    TITLE = "xpshifu"

    def __init__(self, workbench: Workbench) -> None:
        colourless = bool(os.environ.get("NO_COLOR"))
        if not colourless:
            os.environ.pop("NO_COLOR", None)  # empty means unset, but Textual only asks whether it is there
        super().__init__(ansi_color=colourless or None)
        self.animation_level = "none"
        self.workbench = workbench
        self.keymap = Keymap(workbench.config.keys)
        self.palette = Palette(None)
        self.wardrobe = Wardrobe(self, colourless=colourless)
        # Text that was typed and not saved, by what it was for: what it started from, and the text.
        self.drafts: dict[str, tuple[Any, str]] = {}
        self.tasks: set[asyncio.Task[None]] = set()
        # Set while no flow is between a key and its dialog, so that keys typed ahead go where they were meant to.
        self.settled = asyncio.Event()
        self.settled.set()
        self.crash = ""
        self.function = ""  # the FILE:NAME that we were started for, if it has no task yet
        workbench.spawn, workbench.permit = self.spawn, self._permit

    def get_default_screen(self) -> Screen[None]:
        self.stage = Stage(self)
        self.scene: Scene = self.stage  # the one in front, dialogs aside
        self.workbench.on_change = lambda: self.scene.changed()
        return self.stage

    async def on_mount(self) -> None:
        await self.set_scene()

    async def set_scene(self) -> None:
        """Have the screen in front that goes with what is open."""
        if self.screen is not self.scene or (self.workbench.mode == "tools") == (self.scene is not self.stage):
            return
        if self.scene is self.stage:
            from xpshifu.tui.tool_stage import ToolStage

            self.scene = ToolStage(self)
            await self.push_screen(self.scene)
        else:
            self.scene = self.stage
            await self.pop_screen()
        self.scene.redraw()

    async def finished(self) -> None:
        """Wait for the job, with the keys working meanwhile."""
        self.settled.set()
        if self.workbench.job:
            await asyncio.wait([self.workbench.job])

    async def require_idle(self) -> None:
        """A run of the cases is over in a moment, so a key that came just too soon waits for it."""
        if not await self.workbench.finishes_within(0.5):
            raise Problem(f"still working; {self.keymap.key('stop')} stops it")

    def on_ready(self) -> None:
        gc.freeze()
        gc.enable()
        if not self.is_headless:  # SIGHUP is left to kill us, since a tidy exit would wait for a terminal that is gone
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit, None, 130)
        self.spawn(self._after_first_paint())

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif self.screen is self.scene and isinstance(event, events.Key):
            self._press(event)
            await self.settled.wait()
        elif self.screen is self.scene and isinstance(event, events.Paste):
            if self.workbench.session and self.workbench.mode == "task":
                self.flow(partial(self.flow_of("add"), start="\n".join(event.text.strip().splitlines())))
                await self.settled.wait()
        else:
            await super().on_event(event)
            if isinstance(event, events.Key) and event.key in _LEAVING_KEYS:
                await self._handled()

    async def on_unmount(self) -> None:
        await self.workbench.close()
        for task in self.tasks:
            task.cancel()

    def act(self, name: str) -> None:
        if self.screen is self.scene:
            self.flow(self.flow_of(name))

    def flow_of(self, name: str) -> Callable[..., Work | None]:
        flow: Callable[..., Work | None] = getattr(import_module(f"xpshifu.tui.flows.{ACTIONS[name].flow}"), name)
        return flow

    def flow(self, flow: Callable[["Shifu"], Work | None]) -> None:
        async def run() -> None:
            job = self.workbench.job
            try:
                if work := flow(self):
                    await work
            except Problem as problem:
                self.say(str(problem), "bad")
            finally:
                if self.stage.is_attached:
                    await self.set_scene()
                self.settled.set()
            if self.scene.is_attached and self.workbench.job is job:
                self.scene.redraw()  # a job that has just begun may be over before it is worth drawing

        self.settled.clear()
        self.spawn(run())

    async def ask(self, dialog: Screen[T]) -> T | None:
        """Show a dialog and wait for its answer; None if it was left."""
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()

        def answered(result: T | None) -> None:
            if not answer.cancelled():
                self.settled.clear()
                answer.set_result(result)

        await self.push_screen(dialog, answered)
        if not answer.done():
            self.settled.set()
        return await answer

    def replay(self, player: "Player") -> None:
        self.workbench.watch_replay(player)
        self.stage.look_at(None)
        self.workbench.play()
        if player.warning:
            self.say(player.warning, "warning")

    def say(self, text: str, tone: Tone = "plain") -> None:
        """On the key line until the next key, or as a toast if it does not fit there."""
        if len(text) < self.size.width - 1 and self.screen is self.scene:
            self.scene.message = (text, tone)
            self.scene.changed()
        else:
            self.notify(drawable(text), severity="error" if tone == "bad" else "information", markup=False, timeout=10)

    def later(self, seconds: float, callback: Callable[[], None]) -> None:
        asyncio.get_running_loop().call_later(seconds, self.stage.call_later, callback)

    def spawn(self, work: Work) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    async def _permit(self, plea: "Plea") -> bool:
        from xpshifu.tui.flows.tools import permit

        return await permit(self, plea)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            # Textual's own report would print local variables, and one of them may be a key.
            report = drawable("".join(traceback.format_exception(error)))
            self.crash = f"{report}xpshifu has a bug. Your files and the session's log are saved."
            self.exit(return_code=70)

    def _press(self, event: events.Key) -> None:
        self.scene.message = None
        self.clear_notifications()
        action = self.keymap.action(self.workbench.mode, event.key, event.character)
        if event.key == "ctrl+c" and not self.workbench.busy:
            self.exit(return_code=130)
        elif event.key == "ctrl+c":
            self.act("play" if self.workbench.player else "stop")
        elif action:
            self.act(action.name)

    async def _handled(self) -> None:
        """Wait until the dialog has dealt with a key that may close it."""
        dialog, done = self.screen, asyncio.Event()
        if (self.focused or dialog).call_later(dialog.call_later, done.set):
            with suppress(TimeoutError):  # a dialog that has closed answers nothing more
                await asyncio.wait_for(done.wait(), 0.1)
        await self.settled.wait()

    async def _after_first_paint(self) -> None:
        self.workbench.begin()
        if player := self.workbench.player:
            self.replay(player)
        elif self.workbench.session is None:
            self.act("tasks")
        self.spawn(self.wardrobe.watch())
        await asyncio.to_thread(_load_the_rest)
        self.stage.coloured = True
        self.scene.changed()


def _load_the_rest() -> None:
    """What no first paint needs, and no later key should wait for."""
    from xpshifu.tui.highlight import lexer_for

    lexer_for("python")
    for module in (
        "markdown_it",
        "difflib",
        *(f"xpshifu.tui.flows.{action.flow}" for action in ACTIONS.values() if action.flow != "tools"),
    ):
        import_module(module)
