"""What the app has open, a live task, a toolbox or a replay, and the one job that may be running on it."""

import asyncio
import gc
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from xpshifu.files.problem import Problem
from xpshifu.models.choice import Choice, choose, open_model
from xpshifu.models.model import Model
from xpshifu.session.logs import latest_log
from xpshifu.session.session import Session
from xpshifu.state.session_events import Noted
from xpshifu.state.state import State
from xpshifu.task.project import is_task, is_toolbox
from xpshifu.user.config import Config

if TYPE_CHECKING:
    from xpshifu.session.loop import StepMaker, Until
    from xpshifu.session.replay import Player
    from xpshifu.session.toolroom import Toolroom
    from xpshifu.steps.tools.caller import Permit

Work = Coroutine[Any, Any, None]


class Workbench:
    def __init__(self, config: Config, model: str | None, base_url: str | None, confined: bool) -> None:
        self.config = config
        self.confined = confined
        self.choice: Callable[[], Choice] = lambda: choose(config, model, base_url)
        self.model_source: Callable[[], Model] = lambda: open_model(self.choice(), config)
        self.folder = Path()
        self.session: Session | None = None
        self.player: Player | None = None
        # The app sets these three.
        self.permit: Permit
        self.on_change: Callable[[], None] = lambda: None
        self.spawn: Callable[[Work], asyncio.Task[None]] = asyncio.create_task
        self.job: asyncio.Task[None] | None = None
        self.started_at = 0.0
        self._playing: asyncio.Task[None] | None = None
        self._background: list[asyncio.Task[None]] = []
        self._rerun_for: object = None

    @property
    def state(self) -> State:
        return self.player.state if self.player else self.session.state if self.session else State()

    @property
    def live(self) -> Session:
        if self.session is None:
            raise Problem("no task is open")
        return self.session

    @property
    def room(self) -> "Toolroom | None":
        """The session, if it is a toolbox's. Its class is not imported for a task's sake."""
        return None if type(self.session) is Session else cast("Toolroom | None", self.session)

    @property
    def toolroom(self) -> "Toolroom":
        if self.room is None:
            raise Problem("no toolbox is open")
        return self.room

    @property
    def mode(self) -> str:
        return "replay" if self.player else "tools" if self.room else "task"

    @property
    def busy(self) -> bool:
        """Whether the job, or in a replay the playing, is under way."""
        running = self._playing if self.player else self.job
        return running is not None and not running.done()

    def start_at(self, folder: Path, *, new_session: bool) -> None:
        self.folder = folder
        if is_task(folder) or is_toolbox(folder):
            self._take(self._session_of(folder, None if new_session else latest_log(folder)))

    async def open_task(self, folder: Path, log: Path | None) -> None:
        """If another task cannot be opened, the present one stays."""
        if self.session and self.session.folder.path == folder.resolve():
            present = self.session.journal.path
            await self.close()
            try:
                self._take(self._session_of(folder, log))
            except Problem:
                self._take(self._session_of(folder, present))
                self.begin()
                raise
        else:
            session = self._session_of(folder, log)
            await self.close()
            self._take(session)
        self.begin()

    def begin(self) -> None:
        """Start what can wait until the panes are drawn."""
        if session := self.session:
            self._background = [self.spawn(session.watch()), self.spawn(self._warm_up(session))]
            self._heard(None)

    def watch_replay(self, player: "Player | None") -> None:
        self.pause()
        self.player = player
        if player:
            player.on_change = lambda: self.on_change()
        self.on_change()

    def play(self) -> None:
        if self.player:
            self._playing = self._tracked(self.player.play())

    def pause(self) -> None:
        if self._playing:
            self._playing.cancel()
        self._playing = None
        self.on_change()

    def start(self, until: "Until") -> None:
        from xpshifu.session.loop import Budget, go  # not needed for the first paint

        self.start_job(go(self.live, Budget.of(self.config), until))

    def start_step(self, step: "StepMaker", *, needs_model: bool = True) -> None:
        from xpshifu.session.loop import Budget, take_step

        self.start_job(take_step(self.live, Budget.of(self.config), step, needs_model=needs_model))

    def start_job(self, work: Work) -> None:
        async def job() -> None:
            with suppress(Problem):  # the session has put it in the log
                await work

        self.started_at = time.monotonic()
        self.job = self._tracked(job())
        self.job.add_done_callback(lambda _: work.close())

    async def finishes_within(self, seconds: float) -> bool:
        """Whether there is no job, after waiting so long for one that only runs the cases."""
        if self.job and not self.job.done() and not self.state.open_round:
            await asyncio.wait([self.job], timeout=seconds)
        return not self.busy

    async def stop(self, *, by_key: bool = False) -> None:
        if self.job and not self.job.done():
            self._rerun_for = self._rerun_for if by_key else None
            self.job.cancel(None if by_key else "making way")
            await asyncio.wait([self.job])

    async def use_model(self, choice: Choice, key: str | None) -> None:
        self.choice = lambda: choice
        self.model_source = lambda: open_model(choice, self.config, key)
        if self.session:
            await self.stop()
            await self.session.use_model(self.model_source)
            self._background.append(self.spawn(self._warm_up(self.session)))

    async def close(self) -> None:
        self.watch_replay(None)
        session, self.session = self.session, None
        await self.stop()
        for task in self._background:
            task.cancel()
        if session:
            await session.close()

    def _session_of(self, folder: Path, log: Path | None) -> Session:
        if not is_toolbox(folder):
            return Session(folder, self.config, lambda: self.model_source(), log=log, confined=self.confined)
        from xpshifu.session.toolroom import Toolroom

        room = Toolroom(folder, self.config, lambda: self.model_source(), self.permit, confined=self.confined)
        room.open_chat(going_on=log is not None)
        room.hearers.append(self._heard)
        return room

    def _take(self, session: Session) -> None:
        session.listeners.append(self._heard)
        self.session = session

    def _tracked(self, work: Work) -> asyncio.Task[None]:
        task = self.spawn(work)
        task.add_done_callback(self._heard)
        self.on_change()
        return task

    def _heard(self, _: object) -> None:
        self.on_change()
        if not self.busy:
            asyncio.get_running_loop().call_soon(self._rerun)

    def _rerun(self) -> None:
        """Once the cases have been run, they are run again after every change; but once for each."""
        if self.session and (self.job is None or self.job.done()):
            state = self.session.state
            if state.last_run and state.status == "unrun" and self._rerun_for != (state.snapshot, state.era):
                self._rerun_for = (state.snapshot, state.era)
                self.start("run")

    async def _warm_up(self, session: Session) -> None:
        for warm in (session.warm_runner, session.model):
            try:
                await warm()
            except Problem as problem:
                with suppress(Problem):
                    session.record(Noted(str(problem), "bad"))
        gc.freeze()  # a collection that walked the SDK's classes would hold up a key
