"""The session's model, made ready in the background while the Shifu reads."""

import asyncio
from collections.abc import Callable

from xpshifu.files.problem import Problem
from xpshifu.models.model import Model
from xpshifu.state.session_events import ModelChosen, ModelDoing
from xpshifu.state.state import Event


class ModelSlot:
    def __init__(self, source: Callable[[], Model], record: Callable[[Event], None]) -> None:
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

    async def close(self) -> None:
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
        if self._model and self._model.name != self._name:
            self._name = self._model.name
            self._record(ModelChosen(self._name))
        self._record(ModelDoing(doing, done))
