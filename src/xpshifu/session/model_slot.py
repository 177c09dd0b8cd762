"""The session's model, made ready in the background while the Shifu reads."""

import asyncio
from collections.abc import Callable

from xpshifu.files.problem import Problem
from xpshifu.models.choice import open_colleague
from xpshifu.models.model import Model
from xpshifu.state.session_events import ModelChosen, ModelDoing
from xpshifu.state.state import Event
from xpshifu.user.config import Config


class ModelSlot:
    def __init__(self, source: Callable[[], Model], record: Callable[[Event], None], *, is_own: bool = True) -> None:
        """A slot that is not the session's own holds the model of a team's role."""
        self._is_own = is_own
        self.open_colleague = open_colleague
        self._colleagues: dict[str, ModelSlot] = {}
        self._source = source
        self._record = record
        self._model: Model | None = None
        self._name = ""
        self._preparing: asyncio.Task[Model | Problem] | None = None

    async def ready(self) -> Model:
        """Cancelling this does not cancel the loading. After a failure, the next call tries again."""
        if self._preparing is None:
            self._preparing = asyncio.create_task(self._prepare())
        result = await asyncio.shield(self._preparing)
        if isinstance(result, Problem):
            self._preparing = None
            raise result
        return result

    async def named(self, name: str, config: Config) -> Model:
        """The model of a team's role; for no name, the session's own."""
        own = await self.ready()
        if name in ("", own.name) and name not in config.models:
            return own
        slot = ModelSlot(lambda: self.open_colleague(name, own, config), self._record, is_own=False)
        return await self._colleagues.setdefault(name, slot).ready()

    async def close(self) -> None:
        for slot in self._colleagues.values():
            await slot.close()
        preparing, self._preparing = self._preparing, None
        if preparing:
            preparing.cancel()
            await asyncio.wait([preparing])
        if self._model:
            await self._model.aclose()

    async def _prepare(self) -> Model | Problem:
        try:
            self._model = self._model or self._source()
            self._progress("", None)
            await self._model.prepare(self._progress)
            return self._model
        except Problem as problem:
            return problem
        finally:
            self._record(ModelDoing())

    def _progress(self, doing: str, done: float | None) -> None:
        if self._is_own and self._model and self._model.name != self._name:
            self._name = self._model.name
            self._record(ModelChosen(self._name))
        self._record(ModelDoing(doing, done))
