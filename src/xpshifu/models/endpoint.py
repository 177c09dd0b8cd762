"""Any server that speaks OpenAI's Chat Completions."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from xpshifu.models.model import Finish, ModelProblem, Progress, Request, Retry, Tokens

if TYPE_CHECKING:
    from xpshifu.models.connection import Connection, Refusal

PAUSES = (0.5, 2.0, 5.0)  # seconds before each retry
STALL_SECONDS = 120.0
_LONGEST_PAUSE = 30.0


class Endpoint:
    def __init__(self, name: str, base_url: str, key: str | None, *, retrying: bool = True) -> None:
        self.name = name
        self._pauses = PAUSES if retrying else ()
        self._base_url = base_url
        self._key = key
        self._connection: Connection | None = None
        # What each option is called here, or None once the server has refused it.
        self._options: dict[str, str | None] = {name: name for name in ("max_tokens", "temperature", "stream_options")}

    async def prepare(self, progress: Progress) -> None:
        await self._connected()

    async def listing(self) -> list[str]:
        """The names of the models that the server offers."""
        return await (await self._connected()).listing()

    async def stream(self, request: Request) -> AsyncGenerator[Tokens | Retry | Finish]:
        connection = await self._connected()
        from xpshifu.models.connection import Refusal, Trouble

        retries = 0
        while True:
            try:
                async with aclosing(connection.stream(self._body(request))) as parts:
                    async for part in parts:
                        yield part
                return
            except Refusal as refusal:
                self._adapt(refusal)
            except Trouble as trouble:
                if retries == len(self._pauses):
                    tries = f", after {retries + 1} tries" if retries else ""
                    raise ModelProblem(f"{trouble}{tries}. {trouble.way_out}") from trouble
                pause = min(self._pauses[retries] if trouble.wait is None else trouble.wait, _LONGEST_PAUSE)
                retries += 1
                yield Retry(f"{trouble}; retry {retries} of {len(self._pauses)} in {pause:g} s")
                await asyncio.sleep(pause)

    async def aclose(self) -> None:
        if self._connection:
            await self._connection.close()

    async def _connected(self) -> "Connection":
        def connect() -> "Connection":
            from xpshifu.models.connection import Connection  # the SDK takes longer to import than the app to start

            return Connection(self._base_url, self._key, STALL_SECONDS)

        self._connection = self._connection or await asyncio.to_thread(connect)
        return self._connection

    def _body(self, request: Request) -> dict[str, Any]:
        values = {
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "stream_options": {"include_usage": True},
        }
        options = {name: values[option] for option, name in self._options.items() if name}
        return {"model": self.name, "messages": request.messages(), "stream": True, **options}

    def _adapt(self, refusal: "Refusal") -> None:
        """Leave out the option that the server names, from now on."""
        said = str(refusal).replace("include_usage", "stream_options")
        for option, name in self._options.items():
            if name and name in said:
                renamed = name == "max_tokens" and "max_completion_tokens" in said
                self._options[option] = "max_completion_tokens" if renamed else None
                return
        if refusal.too_long and self._options["max_tokens"] and "completion" in said:
            self._options["max_tokens"] = None  # the room that we asked for may be all that did not fit
            return
        raise refusal.final()
