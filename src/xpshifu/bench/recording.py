"""The model as one trial sees it: seeded, timed, and answered from the record where the request was made before."""

import time
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec import Struct
from msgspec.structs import replace

from xpshifu import __version__
from xpshifu.bench.ledger import Ledger, key_of
from xpshifu.models.model import Finish, Model, ModelProblem, Progress, Request, Retry, Tokens
from xpshifu.session.model_slot import ModelSlot
from xpshifu.user.config import Config


class Reply(Struct, frozen=True, omit_defaults=True):
    """One with no `finish` was ended by its listener, which will end it at the same place again."""

    key: str
    seconds: float
    limit: int
    parts: list[tuple[str, str]]
    finish: Finish | None = None

    def serves(self, request: Request) -> bool:
        spent = (self.finish and self.finish.tokens_out) or len(self.parts)
        return request.max_tokens == self.limit or spent < min(request.max_tokens, self.limit)


class Meter(Struct):
    """Of one trial, over all its models. A reused reply counts with the seconds that it first took."""

    seed: int
    seconds: float = 0
    reused: int = 0
    failure: ModelProblem | None = None


class Studio(Struct, frozen=True):
    """What all trials share. `place` tells this endpoint's models from others of the same name."""

    slot: ModelSlot
    config: Config
    place: str
    replies: Ledger[Reply]


class Recorded:
    def __init__(self, studio: Studio, meter: Meter, role_model: str = "") -> None:
        self.name = role_model
        self._studio, self._meter, self._role_model = studio, meter, role_model
        self._sent = Counter[str]()

    async def prepare(self, progress: Progress) -> None:
        self.name = (await self._model()).name

    def beside(self, name: str) -> "Recorded":
        return Recorded(self._studio, self._meter, name)

    async def stream(self, request: Request) -> AsyncGenerator[Tokens | Retry | Finish]:
        asked = key_of(request.system, request.prompt, request.temperature)
        if request.temperature:  # each sample of a prompt is another, and the same in every strategy
            request = replace(request, seed=int(key_of(self._meter.seed, asked, self._sent[asked])[:7], 16))
            self._sent[asked] += 1
        served = self._studio.config.models.get(self._role_model)
        key = key_of(__version__, self._studio.place, served, self.name, asked, request.seed)
        reply = self._studio.replies.get(key)
        if reply and reply.serves(request):
            self._meter.seconds += reply.seconds
            self._meter.reused += 1
            for part in reply.parts:
                yield Tokens(*part)
            if reply.finish:
                yield reply.finish
        else:
            async with aclosing(self._live(key, request)) as parts:
                async for each in parts:
                    yield each

    async def aclose(self) -> None:
        """The model outlives the trial."""

    async def _model(self) -> Model:
        return await self._studio.slot.named(self._role_model, self._studio.config)

    async def _live(self, key: str, request: Request) -> AsyncGenerator[Tokens | Retry | Finish]:
        model, started = await self._model(), time.monotonic()
        heard: list[tuple[str, str]] = []
        finish, is_whole = None, False
        try:
            async with aclosing(model.stream(request)) as parts:
                async for part in parts:
                    match part:
                        case Tokens(text, reasoning):
                            heard.append((text, reasoning))
                        case Retry():
                            heard = []
                        case Finish():
                            finish = part
                    is_whole = bool(heard or finish)  # if the listener leaves here, it has had enough
                    yield part
                    is_whole = False
            is_whole = True
        except ModelProblem as problem:
            self._meter.failure = problem
            raise
        finally:
            self._meter.seconds += (seconds := round(time.monotonic() - started, 2))
            if is_whole:
                self._studio.replies.add(Reply(key, seconds, request.max_tokens, heard, finish))
