import asyncio
from contextlib import asynccontextmanager

import pytest
from textual import events

from kit import Scripted
from xpshifu.tui.app import Shifu
from xpshifu.tui.workbench import Workbench
from xpshifu.user.config import load_config


class User:
    """Works the app by key, and reads its screen."""

    def __init__(self, app, pilot, model):
        self.app, self.pilot, self.model = app, pilot, model

    @property
    def state(self):
        return self.app.workbench.state

    @property
    def rows(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        toasts = [each.message for each in self.app._notifications]
        return "\n".join([*self.rows, *toasts])

    async def press(self, keys, *, wait=True):
        for key in keys.split():
            await self.pilot.press(key)
            await self.settle(wait=wait)

    async def type(self, text):
        self.app.post_message(events.Paste(text))
        await self.settle(wait=False)

    async def settle(self, *, wait=True):
        await self.pilot.pause(0)
        workbench = self.app.workbench
        while wait and workbench.job and not workbench.job.done():
            await asyncio.wait([workbench.job])
            await self.pilot.pause(0)
        if self.app.is_running and self.app.stage.is_attached:
            self.app.stage.redraw()
            await self.pilot.pause(0)

    async def sees(self, text):
        async with asyncio.timeout(30):
            while text not in self.text:
                await self.pilot.pause()


@pytest.fixture
def opened():
    @asynccontextmanager
    async def open_(folder, *replies, size=(80, 24), player=None):
        workbench = Workbench(load_config(), None, None, True)
        model = Scripted(*replies)
        workbench.model_source = lambda: model
        app = Shifu(workbench)
        if player:
            workbench.folder = folder
            workbench.watch_replay(player)
        else:
            workbench.start_at(folder, new_session=False)
        async with app.run_test(size=size) as pilot:
            user = User(app, pilot, model)
            await user.settle()
            yield user
        assert not app.crash, app.crash

    return open_
