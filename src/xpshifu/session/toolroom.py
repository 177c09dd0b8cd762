"""An open toolbox: a session on its files, with the chat and the runners of its tools."""

import asyncio
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from xpshifu.files.problem import Problem
from xpshifu.files.safe import encodable
from xpshifu.journal.log import NotALog
from xpshifu.models.model import Model
from xpshifu.session.logs import CHATS, latest_log, new_log
from xpshifu.session.loop import Budget, take_step
from xpshifu.session.session import Session
from xpshifu.steps.tools.caller import Caller, Permit
from xpshifu.steps.tools.chat import exchange
from xpshifu.steps.tools.transcript import Entry, Said, Transcript
from xpshifu.steps.tools.verdicts import toolbox_of
from xpshifu.toolbox.contents import Toolbox
from xpshifu.toolbox.folder import ToolboxFolder
from xpshifu.toolbox.permission import plea_of
from xpshifu.toolbox.tool import Tool
from xpshifu.user.config import Config


class Toolroom(Session):
    def __init__(
        self, path: Path, config: Config, model: Callable[[], Model], permit: Permit, *, confined: bool = True
    ) -> None:
        super().__init__(ToolboxFolder(path), config, model, log=latest_log(path), confined=confined)
        self.caller = Caller(self.folder, config, permit, confined=confined)
        self.hearers: list[Callable[[Entry], None]] = []
        self.transcript = Transcript(partial(new_log, self.folder.path, CHATS))
        self.transcript.listeners = self.hearers

    @property
    def toolbox(self) -> Toolbox:
        return toolbox_of(self.state)

    def open_chat(self, *, going_on: bool) -> None:
        """The last chat, or a new one."""
        new_path = partial(new_log, self.folder.path, CHATS)
        try:
            transcript = Transcript(new_path, latest_log(self.folder.path, CHATS) if going_on else None)
        except NotALog:
            transcript = Transcript(new_path)
        self.transcript.close()
        self.transcript, transcript.listeners = transcript, self.hearers

    async def say(self, text: str) -> None:
        """One exchange of the chat. The message is logged before any wait for the model."""
        if not text.strip():
            raise Problem("the message is empty")
        self.transcript.add(Said(text=encodable(text.strip())))
        step = partial(exchange, transcript=self.transcript, caller=self.caller)
        await take_step(self, Budget.of(self.config), step, needs_model=True)

    def permission(self, tool: Tool) -> str:
        """In a word or two, for a list."""
        if not tool.needs:
            return ""
        try:
            return "allowed" if plea_of(self.folder, tool, self.config).is_granted else "will ask"
        except Problem:
            return "asks too much"

    async def warm_runner(self) -> None:
        self.caller.warm_up()
        await asyncio.to_thread(import_module, "jsonschema")

    async def close(self) -> None:
        if not self._closed:
            self.caller.close()
            self.transcript.close()
        await super().close()
