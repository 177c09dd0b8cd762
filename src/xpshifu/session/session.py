"""An open task: every event passes through `record`, on its way to the log, the disk and the listeners."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from xpshifu import __version__
from xpshifu.files import text
from xpshifu.files.problem import Problem
from xpshifu.files.safe import encodable
from xpshifu.models.model import Model
from xpshifu.runners.verdict import Verdict
from xpshifu.session.logs import Lock, open_log
from xpshifu.session.model_slot import ModelSlot
from xpshifu.state.file_events import Change, FilesSeen, Kept, Written, as_texts
from xpshifu.state.run_events import Outdated
from xpshifu.state.session_events import Noted, Opened, Stopped
from xpshifu.state.state import Event, State
from xpshifu.steps.desk import Step, events_of
from xpshifu.task.case import Case
from xpshifu.task.folder import TaskFolder
from xpshifu.user.config import Config

if TYPE_CHECKING:
    from xpshifu.runners.answer import Answer
    from xpshifu.runners.runner import Runner

_POLL_SECONDS = 0.1


class Session:
    def __init__(
        self,
        path: Path | TaskFolder,
        config: Config,
        model: Callable[[], Model],
        *,
        log: Path | None,
        confined: bool = True,
    ) -> None:
        """Goes on in `log`, or starts a new one."""
        self.config = config
        self.folder = path if isinstance(path, TaskFolder) else TaskFolder(path)
        self._confined = confined
        self._runner: Runner | None = None
        self.listeners: list[Callable[[Event], None]] = []
        self.slot = ModelSlot(model, self._admit)
        self._stamp: list[object] = []
        self._unlogged: list[Event] = []
        self._closed = False
        self._lock = Lock(self.folder.path)
        try:
            self.journal, self.state, self.damage = open_log(self.folder.path, log)
            self._settle_pending()
            self.record(Opened(encodable(self.folder.path.name), __version__))
            if self.damage:
                self.record(Noted(self.damage, "warning"))
            self.refresh()
        except BaseException:
            self._lock.release()
            raise

    @property
    def runner(self) -> "Runner":
        from xpshifu.runners.runner import Runner  # not needed for the first paint

        self._runner = self._runner or Runner(self.folder.root, confined=self._confined)
        return self._runner

    def record(self, event: Event) -> None:
        """Log the event, then act on it. Raises a `Problem`, and changes nothing, if either cannot be done."""
        event = replace(event, at=round(time.time(), 2)) if event.logged else event
        before = self.state
        after = event.apply(before)
        if event.logged:
            while self._unlogged:
                self.journal.append(self._unlogged[0])
                del self._unlogged[0]
            self.journal.append(event, durable=isinstance(event, Change))
        self._show(event, after)
        if isinstance(event, Change):
            known = before.snapshot.files
            text.write_all([(self.folder.locate(path), new, known.get(path)) for path, new in event.files.items()])
            self._admit(Written())
            self.refresh()

    def change(self, make: Callable[[State], Change]) -> None:
        """Make one of the changes in `session.changes`, against the files as they are this instant."""
        self.refresh()
        self.record(make(self.state))

    def refresh(self) -> None:
        self._stamp = self.folder.stamp()
        files, faults = self.folder.read()
        known = self.state.snapshot
        paths = dict.fromkeys([*files, *known.files])
        changes = {path: files.get(path) for path in paths if files.get(path) != known.files.get(path)}
        if changes or faults != known.faults:
            self._admit(FilesSeen(as_texts(changes), faults))
        if self._runner and (changed := self._runner.take_changed()):
            self._outdate(changed)

    async def watch(self) -> None:
        """Take in edits from outside, for as long as this runs."""
        while True:
            started = time.monotonic()
            if self.folder.stamp() != self._stamp:
                self.refresh()
            elif self._runner and (changed := self._runner.take_changed()):
                self._outdate(changed)
            # A task of many thousand files is looked at less often, so that looking stays a small share of the time.
            await asyncio.sleep(min(max(_POLL_SECONDS, 20 * (time.monotonic() - started)), 2))

    async def perform(self, step: Step) -> None:
        try:
            async with aclosing(events_of(step)) as events:
                async for event in events:
                    try:
                        self.record(event)
                    except text.Changed:
                        self.refresh()
                        if not isinstance(event, Kept):
                            raise
        except Problem as problem:
            self.stopped(Stopped(str(problem), "bad"))
            raise

    def stopped(self, event: Stopped) -> None:
        """Close whatever was under way."""
        self._admit(replace(event, reason=encodable(event.reason)))

    def quotable(self, path: str) -> str | None:
        return self.folder.quotable(path)

    def run_cases(
        self, code: str, *, hurried: bool = False, with_check: bool = True
    ) -> AsyncGenerator[list[tuple[Case, Verdict]]]:
        self.state.task.require_sound()
        return self.runner.run(self.folder, self.state.task, code, hurried=hurried, with_check=with_check)

    async def harm_elsewhere(self, code: str) -> str:
        from xpshifu.runners.neighbours import harm_elsewhere

        return await harm_elsewhere(self.runner, self.folder, self.state.task, code)

    async def observe(self, code: str, calls: Sequence[Case], *, trace: bool = False) -> list["Answer"]:
        self.state.task.require_sound()
        return await self.runner.observe(self.folder, self.state.task, code, calls, trace=trace)

    async def warm_runner(self) -> None:
        if not self.state.task.faults:
            await self.runner.prepare(self.folder, self.state.task.settings)

    async def model(self) -> Model:
        return await self.slot.ready()

    async def use_model(self, model: Callable[[], Model]) -> None:
        old, self.slot = self.slot, ModelSlot(model, self._admit)
        await old.close()

    async def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        await self.slot.close()
        if self._runner:
            self._runner.close()
        self.journal.close()
        self._lock.release()

    def _outdate(self, path: str) -> None:
        relative = encodable(os.path.relpath(path, self.folder.path))
        self._admit(
            Outdated({".": "the task's folder"}.get(relative, relative if relative.strip("./") else "a folder above"))
        )

    def _admit(self, event: Event) -> None:
        """Record a fact that holds even if the log has no room for it: an old green must go, logged or not."""
        try:
            self.record(event)
        except Problem:
            self._unlogged.append(event)
            self._show(event, event.apply(self.state))

    def _show(self, event: Event, state: State) -> None:
        self.state = state
        for listener in self.listeners:
            listener(event)

    def _settle_pending(self) -> None:
        """We were killed during a write. If it reached the disk, it counts; we never finish it unasked."""
        change = self.state.pending
        if not isinstance(change, Change):
            return
        with suppress(Problem):
            wanted = {self.folder.locate(path): content for path, content in change.files.items()}
            for path in wanted:
                text.sweep(path)
            if all(text.read(path) == content for path, content in wanted.items()):
                self.record(Written())
