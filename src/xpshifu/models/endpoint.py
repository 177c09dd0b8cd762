"""Any server that speaks OpenAI's Chat Completions."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from xpshifu.models.failures import Refusal, Trouble
from xpshifu.models.model import Finish, ModelProblem, Progress, Request, Retry, Tokens

if TYPE_CHECKING:
    from xpshifu.models.connection import Connection

PAUSES = (0.5, 2.0, 5.0)  # seconds before each retry
STALL_SECONDS = 120.0
_LONGEST_PAUSE = 30.0
_ABOUT_FORMAT = re.compile("response_format|json|schema|grammar", re.IGNORECASE)


class Endpoint:
    def __init__(self, name: str, base_url: str, key: str | None, *, retrying: bool = True) -> None:
        self.name = name
        self._pauses = PAUSES if retrying else ()
        self._base_url = base_url
        self._key = key
        self._connection: Connection | None = None
        # The ways to ask for JSON that the server has not yet refused or ignored, the strictest first.
        self._ways: tuple[str, ...] = ("responses", "json_schema", "json_object", "")
        # What each option is called here, or None once the server has refused it.
        self._options: dict[str, str | None] = {
            name: name for name in ("max_tokens", "temperature", "stream_options", "seed")
        }

    async def prepare(self, progress: Progress) -> None:
        await self._connected()

    async def listing(self) -> list[str]:
        """The names of the models that the server offers."""
        return await (await self._connected()).listing()

    async def stream(self, request: Request) -> AsyncGenerator[Tokens | Retry | Finish]:
        connection = await self._connected()
        retries = 0
        while True:
            # The SDK's `parse` takes only a class.
            ways = self._ways[isinstance(request.shape, dict) and self._ways[0] == "responses" :]
            way = ways[0] if request.shape else ""
            known = self._ways, dict(self._options)
            try:
                async with aclosing(self._parts(connection, request, way)) as parts:
                    async for part in parts:
                        yield part
                return
            except Refusal as refusal:
                if known != (self._ways, self._options):
                    continue  # a request beside this one has adapted meanwhile
                if way == "responses" or (way and _ABOUT_FORMAT.search(str(refusal))):
                    self._ways = ways[1:]
                else:
                    self._adapt(refusal)
            except Trouble as trouble:
                if retries == len(self._pauses):
                    tries = f", after {retries + 1} tries" if retries else ""
                    raise ModelProblem(f"{trouble}{tries}. {trouble.way_out}") from trouble
                pause = min(self._pauses[retries] if trouble.wait is None else trouble.wait, _LONGEST_PAUSE)
                retries += 1
                yield Retry(f"{trouble}; retry {retries} of {len(self._pauses)} in {pause:g} s")
                await asyncio.sleep(pause)

    def beside(self, name: str) -> "Endpoint":
        return Endpoint(name, self._base_url, self._key)

    async def aclose(self) -> None:
        if self._connection:
            await self._connection.close()

    async def _connected(self) -> "Connection":
        def connect() -> "Connection":
            from xpshifu.models.connection import Connection  # the SDK takes longer to import than the app to start

            return Connection(self._base_url, self._key, STALL_SECONDS)

        self._connection = self._connection or await asyncio.to_thread(connect)
        return self._connection

    def _parts(self, connection: "Connection", request: Request, way: str) -> AsyncGenerator[Tokens | Finish]:
        if way == "responses":
            return connection.parse(self.name, request)
        body = self._body(request)
        if way == "json_schema":
            body["response_format"] = {"type": way, way: {"name": "reply", "strict": True, "schema": request.schema}}
        elif way:
            body["response_format"] = {"type": way}
        return connection.stream(body)

    def _body(self, request: Request) -> dict[str, Any]:
        values: dict[str, Any] = {
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "stream_options": {"include_usage": True},
            "seed": request.seed,
        }
        options = {
            name: values[option] for option, name in self._options.items() if name and values[option] is not None
        }
        options |= {"tools": request.tools} if request.tools else {}
        return {"model": self.name, "messages": request.messages(), "stream": True, **options}

    def _adapt(self, refusal: Refusal) -> None:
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
